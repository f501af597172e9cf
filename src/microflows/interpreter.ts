import { cannotRun } from '../core/index.js';
import type { BoundExpression, BoundMicroflow } from '../mdl/microflow/bound.js';
import type { MicroflowValue } from '../objects/index.js';
import { actionFailed, type CallHandler, ObjectContext, recordHandlers } from '../objects/index.js';
import type { RecordHandlers, Run } from '../run/index.js';
import { Activation, type Program, runProgram } from './activation.js';
import { compileExpression } from './expressions/compile.js';
import { compileProgram, Programs } from './programs.js';

/** Runs a microflow over the context's objects. A rollback inside it goes back to how they were when it began. */
export async function callProgram(
  context: ObjectContext,
  program: Program,
  args: readonly MicroflowValue[],
): Promise<MicroflowValue> {
  const programs = Programs.of(context.space.domain);
  return (await context.run.savepoint(() => runProgram(context, programs, program, args))).result;
}

const callHandler: CallHandler = (context, name, object) => {
  const program = Programs.of(context.space.domain).find('microflow', name);
  if (!program) throw cannotRun(actionFailed(`The microflow ${name} does not exist, or is excluded.`));
  return callProgram(context, program, program.flow.parameters.length > 0 ? [object] : []);
};

/** An empty set of objects, whose event handlers and calculated attributes are the model's microflows. */
export const newObjectContext = (run: Run): ObjectContext => new ObjectContext(run, callHandler);

export const RECORD_HANDLERS: RecordHandlers<Run> = {
  ...recordHandlers(callHandler),
  beforeDeleting: async ({ session }, doomed) =>
    (await import('../workflows/deletions.js')).beforeDeleting(session, doomed),
  checkTasks: async ({ session }, ids) => (await import('../workflows/stranded-tasks.js')).checkTasks(session, ids),
};

/** Runs statements that are not part of the model, and returns their variables. */
export async function runStatements(context: ObjectContext, flow: BoundMicroflow): Promise<MicroflowValue[]> {
  return (await runProgram(context, Programs.of(context.space.domain), compileProgram(flow), [])).slots;
}

export async function evaluateExpression(
  context: ObjectContext,
  expression: BoundExpression,
  slots: MicroflowValue[],
): Promise<MicroflowValue> {
  const call = new Activation(context, Programs.of(context.space.domain), { name: '' }, slots);
  return call.value(compileExpression(expression));
}
