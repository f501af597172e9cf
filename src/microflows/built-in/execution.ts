import { sameName } from '../../common/text.js';
import { ExpressionError, isCatchable } from '../../core/index.js';
import { findUser } from '../../identity/index.js';
import type { EXECUTION } from '../../mdl/built-in-actions/community-commons.js';
import type { Variable } from '../../mdl/microflow/bound.js';
import { fits } from '../../mdl/microflow/types.js';
import { actionFailed, type LiveObject, type MicroflowValue, type ObjectContext } from '../../objects/index.js';
import { callerOf } from '../../records/index.js';
import { type Activation, type Program, runProgram } from '../activation.js';
import { toText } from '../expressions/text.js';
import type { Implementations } from './implementation.js';
import { shareParameters, withOwnParameters } from './oql-parameters.js';
import { retrieveByXPath } from './query.js';

const takes = ({ domain }: Activation, { type }: Variable, object: LiveObject): boolean =>
  fits(domain, type, { kind: 'object', entity: object.entity });

/** The object goes to the first parameter of its type. */
function argumentsWith(call: Activation, { flow }: Program, object: LiveObject | null): (LiveObject | null)[] {
  const { name, parameters } = flow;
  const parameter = object && parameters.find((one) => takes(call, one, object));
  if (object && !parameter && parameters.length > 0)
    throw new ExpressionError('The microflow takes no such object.', name);
  return parameters.map((one) => (one === parameter ? object : null));
}

/** Work that Mendix does apart from the call. If it fails, it is taken back and reported, and the call goes on. */
async function apart({ run, context }: Activation, name: string, work: () => Promise<unknown>): Promise<boolean> {
  try {
    await withOwnParameters(run, () => run.savepoint(work));
    return true;
  } catch (error) {
    if (!isCatchable(error)) throw error;
    context.space.invalidate();
    run.log({ level: 'error', node: 'CommunityCommons', message: `${name} failed: ${error.message}` });
    run.warn(
      `${name} failed. ${run.session.permissions.isUnrestricted ? error.message : "The server's log has the reason."}`,
    );
    return false;
  }
}

async function inBackground(call: Activation, program: Program, object: LiveObject | null): Promise<true> {
  const [{ queueCall }, values] = [await import('../queues/queue-call.js'), argumentsWith(call, program, object)];
  const given = program.flow.parameters.map(({ name, type }, at) => ({ name, type, value: values[at] ?? null }));
  await queueCall(call, { callee: 'microflow', name: program.flow.name, arguments: given, allowsChanges: true });
  return true;
}

interface Batches {
  readonly xpath: string;
  readonly waitUntilFinished: boolean | null;
  readonly ascending: boolean | null;
}

/**
 * Stops at the first object that fails, and keeps the work on those before it. Without a microflow, it commits them. If
 * the call need not wait, each object gets a job instead.
 */
async function inBatches(
  call: Activation,
  { xpath, waitUntilFinished, ascending }: Batches,
  program?: Program,
): Promise<boolean> {
  const objects = await retrieveByXPath(call, xpath);
  for (const object of ascending === false ? objects.reverse() : objects) {
    if (call.run.step()) await call.run.pause();
    const work = async () =>
      program
        ? runProgram(call.context, call.programs, program, argumentsWith(call, program, object))
        : call.context.lifecycle.commit([object], true);
    if (object.state === 'deleted') continue;
    if (program && waitUntilFinished === false) await inBackground(call, program, object);
    else if (!(await apart(call, 'A batch', work))) return waitUntilFinished === false;
  }
  return true;
}

interface AsUser {
  readonly username: string;
  readonly arg1name?: string | null;
  readonly arg1value?: LiveObject | null;
  readonly arg2name?: string | null;
  readonly arg2value?: LiveObject | null;
}

function namedArguments(call: Activation, { flow }: Program, given: AsUser): (LiveObject | null)[] {
  const values = flow.parameters.map((): LiveObject | null => null);
  for (const [name, value] of [
    [given.arg1name, given.arg1value],
    [given.arg2name, given.arg2value],
  ] as const) {
    if (!name) continue;
    const parameter = flow.parameters.find((one) => sameName(one.name, name));
    if (!parameter || (value && !takes(call, parameter, value)))
      throw new ExpressionError('The microflow has no parameter of that name and type.', `${name} of ${flow.name}`);
    values[parameter.slot] = value ?? null;
  }
  return values;
}

/** Another user's run has objects of its own, so only what is stored can be handed to it. */
async function storedIn({ space }: ObjectContext, object: LiveObject | null): Promise<MicroflowValue> {
  if (!object) return null;
  if (!object.hasRow || object.original?.size)
    throw actionFailed("An object must be committed before another user's microflow gets it.");
  return (await space.loadRows(object.entity, [String(object.id)]))[0] ?? null;
}

/** The user's roles apply, but the scopes stay the caller's, and the audit trail names both. */
async function asUser(call: Activation, program: Program, given: AsUser): Promise<string | null> {
  const { run, context, programs } = call;
  const { tx, schema, caller } = run.session;
  const args = namedArguments(call, program, given);
  const textOf = ({ result }: Activation): string | null => (result === null ? null : toText(result, call.calendar));
  const user = await findUser(tx, schema, given.username);
  if (!user?.enabled) throw new ExpressionError('The user to run as does not exist, or is blocked.', given.username);
  if (caller.kind === 'user' && caller.userId === user.id)
    return textOf(await runProgram(context, programs, program, args));
  try {
    return await run.as(
      { ...callerOf(user, caller.scopes), client: `run by ${caller.name}`, tool: caller.tool },
      async (other) => {
        shareParameters(run, other);
        const objects = context.forRun(other);
        const values: MicroflowValue[] = [];
        for (const object of args) values.push(await storedIn(objects, object));
        const finished = await runProgram(objects, programs, program, values);
        await objects.lifecycle.finish();
        return textOf(finished);
      },
    );
  } finally {
    context.space.invalidate();
  }
}

export const EXECUTION_ACTIONS: Implementations<typeof EXECUTION> = {
  async commitInSeparateDatabaseTransaction({ mxObject }, { run, context }) {
    await context.lifecycle.commit([mxObject], true);
    run.remember(
      {},
      () => () => run.warn('A rollback also took back what commitInSeparateDatabaseTransaction had committed.'),
    );
    return true;
  },
  async EndTransaction(_, { run }) {
    await run.moveSavepoint();
    return true;
  },
  // A call always has its transaction.
  StartTransaction: () => true,
  executeMicroflowAsUser: (given, call) => asUser(call, given.microflow, given),
  executeMicroflowAsUser_1: (given, call) => asUser(call, given.microflow, given),
  executeMicroflowAsUser_2: (given, call) => asUser(call, given.microflow, given),
  executeUnverifiedMicroflowAsUser: (given, call) => asUser(call, given.microflowName, given),
  executeUnverifiedMicroflowAsUser_1: (given, call) => asUser(call, given.microflowName, given),
  executeUnverifiedMicroflowAsUser_2: (given, call) => asUser(call, given.microflowName, given),
  executeMicroflowInBackground: ({ microflow, contextObject }, call) => inBackground(call, microflow, contextObject),
  executeUnverifiedMicroflowInBackground: ({ microflowName, contextObject }, call) =>
    inBackground(call, microflowName, contextObject),
  RunMicroflowAsyncInQueue: ({ microflow }, call) => inBackground(call, microflow, null),
  executeMicroflowInBatches: (given, call) => inBatches(call, given, given.microflow),
  executeUnverifiedMicroflowInBatches: (given, call) => inBatches(call, given, given.microflowName),
  recommitInBatches: (given, call) => inBatches(call, given),
};
