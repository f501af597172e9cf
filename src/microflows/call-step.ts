import Big from 'big.js';
import { ModelwrightError } from '../common/errors.js';
import { Numeral } from '../common/numeral.js';
import { InvalidValue, readScalar } from '../common/scalar.js';
import { sameName, shorten } from '../common/text.js';
import { cannotRun, isCannotRun, isCatchable, unsupported } from '../core/index.js';
import { findBuiltInAction } from '../mdl/built-in-actions/catalog.js';
import { whySkipped } from '../mdl/built-in-actions/request-handlers.js';
import type { StepOf, ValueType } from '../mdl/microflow/bound.js';
import { portingScript } from '../mdl/microflow/porting-script.js';
import type { ActivityOf } from '../mdl/microflow/tree.js';
import type { MicroflowValue } from '../objects/index.js';
import { actionFailed, JsonReader, JsonWriter, mayRun } from '../objects/index.js';
import { type Activation, type CompiledStep, runProgram } from './activation.js';
import { callBuiltIn, requireGrants } from './built-in/call-built-in.js';
import { compileExpression } from './expressions/compile.js';

type CallStep = Pick<StepOf<'call'>, 'callee' | 'name' | 'arguments' | 'result'>;

const isNative = ({ callee }: CallStep): boolean => callee === 'microflow' || callee === 'nanoflow';
const builtInOf = (step: CallStep) => (isNative(step) ? undefined : findBuiltInAction(step.name));

/** A flow gets the id of a record, since it reads records under the caller's rights. */
async function jsonArguments(
  call: Activation,
  step: CallStep,
  values: readonly MicroflowValue[],
): Promise<Record<string, unknown>> {
  const writer = new JsonWriter(call.context, undefined, { recordsAsIds: step.callee === 'microflow' });
  const entries: [string, unknown][] = [];
  for (const [index, { name, value }] of step.arguments.entries()) {
    entries.push([name, await writer.show(values[index] ?? null, value.type)]);
  }
  return Object.fromEntries(entries);
}

async function fromJson(call: Activation, step: CallStep, json: unknown, type: ValueType): Promise<MicroflowValue> {
  if (json === undefined || json === null) return null;
  if (type.kind === 'unknown') {
    if (json instanceof Numeral) {
      const digits = readScalar('decimal', json);
      return digits instanceof InvalidValue ? fromJson(call, step, Number(json), type) : new Big(String(digits));
    }
    if (typeof json === 'number')
      return Number.isSafeInteger(json) ? json : Number.isFinite(json) ? new Big(json) : null;
    return typeof json === 'string' || typeof json === 'boolean' ? json : JSON.stringify(json);
  }
  try {
    return await new JsonReader(call.context, undefined).read('It', type, json);
  } catch (error) {
    if (!isCatchable(error)) throw error;
    const why = call.run.session.permissions.isUnrestricted ? ` ${error.message}` : '';
    throw actionFailed(`The result of ${step.name} does not fit its type.${why}`);
  }
}

async function callFlow(call: Activation, step: CallStep, values: readonly MicroflowValue[]): Promise<unknown> {
  const { run, context } = call;
  const action = (await run.actions()).named(step.name);
  if (!action) throw cannotRun(actionFailed(`The ${step.callee} ${step.name} does not exist, or is excluded.`));
  const params = await jsonArguments(call, step, values);
  try {
    return await run.nested(action.name, () => action.run(run, params));
  } catch (error) {
    const mayRepeatHidden = values.length > 0 && !call.rights && !run.session.permissions.isUnrestricted;
    if (!mayRepeatHidden || !(isCatchable(error) || isCannotRun(error))) throw error;
    run.log({ level: 'error', node: action.name, message: error.message });
    throw new ModelwrightError(error.code, `The flow ${action.name} failed. The server's log has the reason.`, {
      cause: error,
    });
  } finally {
    context.space.invalidate();
  }
}

async function callJava(call: Activation, step: CallStep, values: readonly MicroflowValue[]): Promise<unknown> {
  const { run } = call;
  const { caller, permissions } = run.session;
  const title = `the ${step.callee === 'java action' ? 'Java' : 'JavaScript'} action ${step.name}`;
  const implementation = run.settings.javaActions.get(step.name.toLowerCase());
  const skipped = implementation ? undefined : whySkipped(step.name);
  if (skipped) {
    const message = `${step.name} was skipped: ${skipped}.`;
    run.log({ level: 'warning', node: 'Modelwright', message });
    run.warn(message);
    return true;
  }
  if (!implementation) {
    const { domain } = run.session.schema;
    const startup = domain.model.find('settings', 'app')?.afterStartup?.text;
    const isStartup = startup !== undefined && sameName(startup, run.session.auditCall.action ?? '');
    // The script shows parts of the model, which a user may not see.
    const script = permissions.isUnrestricted && portingScript(domain, step, call.flow.name, isStartup);
    const hint = script
      ? `This script puts a microflow in its place. It ${isStartup ? 'does nothing' : 'fails'} until you write its body:\n${script}`
      : 'The owner can put a microflow or a flow in its place.';
    throw unsupported(`Modelwright cannot run ${title}.`, hint);
  }
  const args = await jsonArguments(call, step, values);
  await run.actOutside(title);
  const outcome = (async () => implementation(args, { user: caller.name }))().catch((error: unknown) => {
    const reason = shorten(error instanceof Error ? error.message : String(error), 500);
    run.log({ level: 'error', node: step.name, message: reason });
    // The error's text may hold values that the user may not read.
    throw actionFailed(`The function for ${title} failed${permissions.isUnrestricted ? `: ${reason}` : '.'}`);
  });
  return run.wait(outcome);
}

/** Calls what is no microflow of the model: a flow, a built-in action or the owner's function. */
export async function callOutside(
  call: Activation,
  step: CallStep,
  values: readonly MicroflowValue[],
  builtIn = builtInOf(step),
): Promise<MicroflowValue> {
  if (builtIn && !call.run.settings.javaActions.has(step.name.toLowerCase()))
    return callBuiltIn(call, builtIn, step.arguments, values);
  const json = await (isNative(step) ? callFlow : callJava)(call, step, values);
  return step.result ? fromJson(call, step, json, step.result.type) : null;
}

async function callLater(call: Activation, step: CallStep, values: readonly MicroflowValue[], how: ActivityOf<'call'>) {
  const builtIn = builtInOf(step);
  if (builtIn) await requireGrants(call, builtIn, step.arguments, values);
  const given = step.arguments.map(({ name, value }, at) => ({ name, type: value.type, value: values[at] ?? null }));
  const { queueCall } = await import('./queues/queue-call.js');
  await queueCall(call, { ...step, arguments: given, queue: how.queue?.text, retry: how.retry });
  return null;
}

export function callStep(step: StepOf<'call'>): CompiledStep {
  const { callee, name, result, activity } = step;
  const [builtIn, queued] = [builtInOf(step), activity.kind === 'call' && activity.queue ? activity : undefined];
  const inputs = step.arguments.map(({ value }) => compileExpression(value));
  const defersSecrets = builtIn?.name === 'Modelwright.SendWebhook' && !queued;
  return async (call) => {
    const values: MicroflowValue[] = [];
    for (const evaluate of inputs)
      values.push(await call.value(defersSecrets ? () => call.withMarks(evaluate) : evaluate));
    const program = callee === 'microflow' || callee === 'nanoflow' ? call.programs.find(callee, name) : undefined;
    if (call.isNanoflow && program?.element?.kind === 'microflow' && !mayRun(call.run.session, program.element))
      throw new ModelwrightError('FORBIDDEN', 'The nanoflow calls a microflow that you may not run.');
    let value: MicroflowValue;
    if (queued) value = await callLater(call, step, values, queued);
    else if (program) value = (await runProgram(call.context, call.programs, program, values)).result;
    else value = await callOutside(call, step, values, builtIn);
    if (result) call.slots[result.slot] = value;
  };
}
