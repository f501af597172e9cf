import { sameName } from '../../common/text.js';
import { readOverride, variableOf } from '../../core/index.js';
import type { Job, JobKind } from '../../jobs/index.js';
import { fits, literal } from '../../mdl/microflow/types.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { Element } from '../../mdl/model/elements.js';
import { bindQueue } from '../../mdl/queues/bind-queue.js';
import { LiveObject, type MicroflowValue, type ObjectContext } from '../../objects/index.js';
import type { Run } from '../../run/index.js';
import { Activation, type Program } from '../activation.js';
import { callOutside } from '../call-step.js';
import { callProgram, newObjectContext } from '../interpreter.js';
import { Programs } from '../programs.js';
import { isShortWrite } from '../short-write.js';
import { type Argument, incompatible, restoreArgument } from './arguments.js';
import type { QueuedCall } from './queue-call.js';

const shortWrites = new WeakMap<Program, boolean>();

async function argumentsOf(context: ObjectContext, queued: QueuedCall): Promise<Argument[]> {
  const given: Argument[] = [];
  for (const saved of queued.arguments) given.push(await restoreArgument(context, saved));
  return given;
}

function valuesFor(domain: Domain, { flow }: Program, given: readonly Argument[]): MicroflowValue[] {
  const isLeftOver = ({ name }: Argument): boolean => !flow.parameters.some((one) => sameName(one.name, name));
  return flow.parameters.map(({ name, type }, index) => {
    // A parameter that has been renamed is known by its place.
    const argument = given.find((one) => sameName(one.name, name)) ?? given.slice(index, index + 1).find(isLeftOver);
    const value = argument?.value ?? null;
    const own = value instanceof LiveObject ? ({ kind: 'object', entity: value.entity } as const) : argument?.type;
    if (own && fits(domain, type, own)) return value;
    throw incompatible(`The parameter ${name} of ${flow.name} is new, or has another type now.`);
  });
}

async function runCall(run: Run, { payload: queued }: Job<QueuedCall | null>): Promise<void> {
  if (!queued) throw incompatible('The arguments of the call were never committed.');
  const [{ domain, documents }, context] = [run.session.schema, newObjectContext(run)];
  const element = queued.id === undefined ? undefined : domain.model.byId(queued.id);
  const document = queued.id === undefined ? undefined : documents.get(queued.id);
  if (queued.id !== undefined && (!(element ?? document) || (element && 'excluded' in element && element.excluded)))
    throw incompatible(`The ${queued.callee} ${queued.name} no longer exists, or is excluded.`);
  const [name, programs] = [element?.name.text ?? document?.name ?? queued.name, Programs.of(domain)];
  run.session.auditCall.action ??= name;
  if (element?.kind === 'microflow' || element?.kind === 'nanoflow') {
    const program = programs.get(element);
    if (!shortWrites.has(program)) shortWrites.set(program, isShortWrite(domain, program));
    if (shortWrites.get(program)) await run.startWriting();
    await callProgram(context, program, valuesFor(domain, program, await argumentsOf(context, queued)));
  } else {
    const given = await argumentsOf(context, queued);
    const isLimited = queued.hasEntityAccess && !run.session.permissions.isUnrestricted;
    const call = new Activation(context, programs, { name }, [], isLimited ? context.lastingRights : undefined);
    const bound = given.map((one) => ({ name: one.name, value: literal(one.type, null) }));
    const values = given.map(({ value }) => value);
    await callOutside(call, { callee: queued.callee, name, arguments: bound }, values);
  }
  await context.lifecycle.finish();
}

function numberIn(domain: Domain, constant: Element<'constant'>): number {
  const override = process.env[variableOf(constant)];
  return Math.max(1, Number(override ? readOverride(domain, constant, override) : constant.defaultValue?.text) || 1);
}

/** A call in a queue, or in the background. The jobs of a queue that has been dropped still run, one at a time. */
export const callJobs: JobKind<QueuedCall | null> = {
  run: runCall,
  mayBatch: true,
  queues: ({ domain }) => domain.model.all('queue').map(({ id }) => id),
  queue({ domain }, id) {
    const queue = id === undefined ? undefined : domain.model.byId(id);
    if (queue?.kind !== 'queue') return { name: 'background', parallelism: 1 };
    const { parallelism, isClusterWide } = bindQueue(domain, queue);
    const most = typeof parallelism === 'number' ? parallelism : numberIn(domain, parallelism);
    return { name: queue.name.text, parallelism: most, isClusterWide };
  },
};
