import type { Calendar } from '../common/calendar.js';
import type { ModelwrightError } from '../common/errors.js';
import { cannotRun } from '../core/index.js';
import type { BoundMicroflow } from '../mdl/microflow/bound.js';
import type { AttributeMember, Domain, Link, Member } from '../mdl/model/domain.js';
import { isCalculated, leadsToMany, USER_ENTITY } from '../mdl/model/domain.js';
import type { Element } from '../mdl/model/elements.js';
import type { RoundingMode } from '../mdl/model/settings.js';
import type { MicroflowObject, MicroflowValue, ObjectContext } from '../objects/index.js';
import {
  actionFailed,
  forbidden,
  type LiveObject,
  linkedObjects,
  NotLoaded,
  type ObjectRights,
  UNREAD,
  whenLoaded,
} from '../objects/index.js';
import type { Run } from '../run/index.js';
import { constantValue } from './constants.js';
import type { ExpressionHost, Frame } from './expressions/frame.js';

/** How a step ends: it falls through, leaves a loop or the microflow, or goes on at the merge with this label. */
// biome-ignore lint/suspicious/noConfusingVoidType: a step that falls through returns nothing at all.
export type StepOutcome = void | typeof BREAK | typeof CONTINUE | typeof RETURN | string;
export const BREAK = Symbol('break');
export const CONTINUE = Symbol('continue');
export const RETURN = Symbol('return');

/** A compiled activity. It returns a promise only if it has to wait. */
export type CompiledStep = (call: Activation) => StepOutcome | Promise<StepOutcome>;

/** A compiled block of activities. */
export type CompiledBlock = (call: Activation) => Promise<StepOutcome>;

/** A compiled microflow. */
export interface Program {
  /** Absent for statements that are not part of the model. */
  readonly element?: Element;
  readonly flow: BoundMicroflow;
  readonly appliesEntityAccess: boolean;
  readonly body: CompiledBlock;
}

/** Finds the microflows that a running one calls. */
export interface ProgramLookup {
  find(kind: 'microflow' | 'nanoflow', name: string): Program | undefined;
}

/** One call of one microflow: its variables, and what its expressions see of the objects. */
export class Activation implements Frame, ExpressionHost {
  readonly host: ExpressionHost = this;
  readonly context: ObjectContext;
  readonly programs: ProgramLookup;
  readonly run: Run;
  readonly domain: Domain;
  readonly slots: MicroflowValue[];
  readonly flow: Pick<BoundMicroflow, 'name' | 'latestError' | 'latestHttpResponse'>;
  /** Set where entity access applies. */
  readonly rights: ObjectRights | undefined;
  isNanoflow = false;
  result: MicroflowValue = null;
  /** The error that is being handled. */
  caught: ModelwrightError | undefined;
  /** Set while a REST request is built. It collects the marks that stand for secrets which are bound to hosts. */
  requestMarks: Set<string> | undefined;
  #defersSecrets = false;
  /** Calculated and large values, kept only while one expression is evaluated. */
  #calculated: { object: LiveObject; member: Member; value: MicroflowValue }[] = [];
  /** The results that the same expression has waited for. */
  #awaited: Map<object, MicroflowValue> | undefined;

  constructor(
    context: ObjectContext,
    programs: ProgramLookup,
    flow: Activation['flow'],
    slots: MicroflowValue[],
    rights?: ObjectRights,
  ) {
    this.context = context;
    this.programs = programs;
    this.run = context.run;
    this.domain = context.space.domain;
    this.flow = flow;
    this.slots = slots;
    this.rights = rights;
  }

  /** Evaluates an expression. The result is a promise only if something had to be loaded. */
  value<T>(evaluate: (frame: Frame) => T): T | Promise<T> {
    try {
      return evaluate(this);
    } catch (signal) {
      if (!(signal instanceof NotLoaded)) throw signal;
      return this.#afterLoading(signal, evaluate);
    }
  }

  get calendar(): Calendar {
    return this.run.session.calendar;
  }

  get roundingMode(): RoundingMode {
    return this.run.session.schema.settings.roundingMode;
  }

  now(): Date {
    return this.run.now();
  }

  currentUser(): LiveObject | null {
    return this.context.space.currentUser();
  }

  /** Evaluates with a mark for each secret. A job fills those in, so none need be set yet. */
  withMarks<T>(evaluate: (frame: Frame) => T): T {
    this.#defersSecrets = true;
    try {
      return evaluate(this);
    } finally {
      this.#defersSecrets = false;
    }
  }

  secret(name: string): string {
    const { secrets } = this.run;
    if (this.#defersSecrets) return secrets.mark(name);
    if (!this.requestMarks || !secrets.isBound(name)) return secrets.value(name);
    const mark = secrets.mark(name);
    this.requestMarks.add(mark);
    return mark;
  }

  constant(constant: Element<'constant'>): MicroflowValue {
    return constantValue(this.run, this, constant, this.requestMarks !== undefined || this.#defersSecrets);
  }

  attribute(subject: MicroflowObject, member: AttributeMember): MicroflowValue {
    const object = subject as LiveObject;
    if (this.rights) this.#requireRead(this.rights, object, member);
    const held = isCalculated(member) ? UNREAD : object.values.get(member);
    if (held !== UNREAD) return (held ?? null) as MicroflowValue;
    const known = this.#calculated.find((one) => one.object === object && one.member === member);
    if (known) return known.value;
    throw new NotLoaded(async () => {
      this.#calculated.push({ object, member, value: await this.load(object, member) });
    });
  }

  /** For a value that is calculated, or too large to be read with its row. */
  protected load(object: LiveObject, member: AttributeMember): Promise<MicroflowValue> {
    return this.context.attribute(object, member);
  }

  follow(subject: MicroflowObject, link: Link): MicroflowObject | MicroflowObject[] | null {
    const [object, { rights }] = [subject as LiveObject, this];
    if (rights && !link.reversed) this.#requireRead(rights, object, link.member);
    const all = linkedObjects(this.context.space, object, link);
    const far = rights ? rights.reachable(all, link) : all;
    return leadsToMany(link) ? far : (far[0] ?? null);
  }

  awaited(key: object, work: () => MicroflowValue | Promise<MicroflowValue>): MicroflowValue {
    const result = this.#awaited?.get(key) ?? work();
    if (!(result instanceof Promise)) return result;
    throw new NotLoaded(async () => {
      const value = await result;
      this.#awaited = new Map(this.#awaited).set(key, value);
    });
  }

  #requireRead(rights: ObjectRights, object: LiveObject, member: Member): void {
    const isOwnAccount = member.declaredIn.name.text === USER_ENTITY && rights.isOwnUser(object);
    if (!isOwnAccount && !rights.reads(object, member))
      throw forbidden(this.run.session, 'read', object.entity, member);
  }

  async #afterLoading<T>(first: NotLoaded, evaluate: (frame: Frame) => T): Promise<T> {
    try {
      await first.load();
      return await whenLoaded(() => evaluate(this));
    } finally {
      this.#calculated = [];
      this.#awaited = undefined;
    }
  }
}

/** Runs a microflow to its end, and returns the finished call. */
export async function runProgram(
  context: ObjectContext,
  programs: ProgramLookup,
  { element, flow, body, appliesEntityAccess }: Program,
  args: readonly MicroflowValue[],
): Promise<Activation> {
  const { run, lastingRights } = context;
  const { isUnrestricted } = run.session.permissions;
  const [fault] = flow.errors;
  if (fault)
    throw cannotRun(actionFailed(`${flow.name} no longer fits the model.${isUnrestricted ? ` ${fault.text}` : ''}`));
  if (appliesEntityAccess) await run.session.pendingWrites.beforeReading(run.session);
  if (element) context.microflows.add(element);
  const slots = new Array<MicroflowValue>(flow.slots).fill(null);
  for (const [slot, value] of args.entries()) slots[slot] = value;
  const call = new Activation(
    context,
    programs,
    flow,
    slots,
    appliesEntityAccess && !isUnrestricted ? lastingRights : undefined,
  );
  call.isNanoflow = element?.kind === 'nanoflow';
  await run.nested(flow.name, () => body(call));
  return call;
}
