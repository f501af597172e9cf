import type { Element } from '../mdl/model/elements.js';
import { JsonReader, JsonWriter } from '../objects/index.js';
import type { Action, ActionKind, Run } from '../run/index.js';
import { describeMicroflow } from './describe.js';
import { callProgram, newObjectContext } from './interpreter.js';
import { Programs } from './programs.js';

async function runMicroflow(
  run: Run,
  microflow: Element<'microflow'>,
  params: Readonly<Record<string, unknown>>,
): Promise<unknown> {
  const context = newObjectContext(run);
  const { rights, lifecycle } = context;
  const program = Programs.of(context.space.domain).get(microflow);
  const { parameters, returns } = program.flow;
  const args = await new JsonReader(context, rights).readAll(parameters, params);
  const value = await callProgram(context, program, args);
  const result = returns ? await new JsonWriter(context, rights).show(value, returns) : null;
  await lifecycle.finish();
  return result;
}

const toAction = (microflow: Element<'microflow'>): Action => ({
  kind: 'microflow',
  name: microflow.name.text,
  roles: microflow.roles.map(({ text }) => text),
  describe: (session) =>
    describeMicroflow(session, Programs.of(session.schema.domain).get(microflow).flow, microflow.documentation),
  run: (run, params) => runMicroflow(run, microflow, params),
});

export const microflowKind: ActionKind = {
  actions: ({ domain }) =>
    domain.model
      .all('microflow')
      .filter(({ excluded }) => !excluded)
      .map(toAction),
};
