import { isObject } from '../common/text.js';
import type { Action, ActionDescription, ActionKind, NativeBlock } from '../run/index.js';
import type { Document } from '../workspace/documents.js';
import { FlowRun } from './engine/flow-run.js';
import { inputDefinitions } from './engine/inputs.js';
import { finishFlow, startFlow } from './engine/run-flow.js';
import { FlowProjects } from './project/project.js';
import { readShape } from './shape.js';
import { attempt } from './syntax/tree.js';
import { toText } from './values.js';

/**
 * Describes only what the flow declares. A shape inferred from its nodes could name fields that the caller may not see.
 */
function describe(projects: FlowProjects, document: Document): ActionDescription {
  // A flow that no longer loads, because a block changed, must not make the whole list of actions fail.
  const program = attempt(() => projects.program(document));
  if (!program) return { params: [] };
  const { description, outputs } = program.source.definition.flow ?? {};
  const params = Object.entries(inputDefinitions(program.setting('inputs'))).map(([name, input]) => ({
    ...input,
    name,
    type: toText(input.type) || 'any',
    required: input.required === true && input.default === undefined,
  }));
  return {
    description: toText(description) || undefined,
    params,
    returns: isObject(outputs) ? { ...readShape(outputs) } : undefined,
  };
}

/** Every saved flow is an action. */
export const flowActions = (natives: readonly NativeBlock[]): ActionKind => ({
  actions(schema) {
    const projects = FlowProjects.of(schema, natives);
    return projects.all('flow').map(
      (document): Action => ({
        kind: 'flow',
        name: document.name,
        roles: schema.domain.model.find('flow access', document.name)?.roles.map(({ text }) => text) ?? [],
        describe: () => describe(projects, document),
        run: async (run, params) => finishFlow(startFlow(new FlowRun(run), projects.program(document), params)),
      }),
    );
  },
});
