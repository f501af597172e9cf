import { ModelwrightError } from '../common/errors.js';
import type { StepOf } from '../mdl/microflow/bound.js';
import { JsonWriter, mayRun } from '../objects/index.js';
import { type PageToShow, performActivity } from '../workflows/index.js';
import type { Activation } from './activation.js';
import { compileExpression } from './expressions/compile.js';
import { workflowLogic } from './workflow-logic.js';

async function showPage({ context, run }: Activation, shown: PageToShow): Promise<void> {
  if (context.pageHost) return context.pageHost.send({ kind: 'show page', ...shown });
  const { page, arguments: args } = shown;
  const writer = new JsonWriter(context, context.rights);
  const params: Record<string, unknown> = {};
  for (const [name, object] of args)
    params[name] = await writer.show(object, { kind: 'object', entity: object.entity });
  run.pages.add({ activity: 'show page', page, ...(args.size > 0 && { params }) });
}

export async function performWorkflowStep(call: Activation, { action, result }: StepOf<'workflow'>): Promise<void> {
  const { context: objects, rights, run } = call;
  if (rights && action.name === 'start' && action.workflow.roles.length > 0 && !mayRun(run.session, action.workflow))
    throw new ModelwrightError('FORBIDDEN', 'You may not start this workflow.');
  const value = await performActivity(
    {
      logic: workflowLogic(call.programs),
      objects,
      rights,
      value: async (expression) => call.value(compileExpression(expression)),
      showPage: (page) => showPage(call, page),
    },
    action,
  );
  if (result) call.slots[result.slot] = value;
}
