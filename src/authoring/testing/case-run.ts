import { randomUUID } from 'node:crypto';
import { ModelwrightError } from '../../common/errors.js';
import { shorten } from '../../common/text.js';
import { type Caller, GUEST, isCatchable, SYSTEM } from '../../core/index.js';
import { addUser, findUserById, requireUser } from '../../identity/index.js';
import { type JobHost, nextDueWithin, runJobsWithin } from '../../jobs/index.js';
import type { BoundExpression, BoundMicroflow, BoundStep, BoundSteps } from '../../mdl/microflow/bound.js';
import { printSimpleActivity, type SimpleActivity } from '../../mdl/microflow/print-activity.js';
import { USER_ENTITY } from '../../mdl/model/domain.js';
import { printString } from '../../mdl/print/print-xpath.js';
import { Problem } from '../../mdl/problems.js';
import type { BoundActor, TestStep } from '../../mdl/tests/bind-test.js';
import type { Wait } from '../../mdl/tests/parse-test.js';
import { newObjectContext, toText, withoutLocation } from '../../microflows/index.js';
import { dateJson, LiveObject, type MicroflowValue, type ObjectRights, objectsOf } from '../../objects/index.js';
import { callerOf, updateRecord } from '../../records/index.js';
import type { Run } from '../../run/index.js';
import { personScopes } from '../../sign-in/sessions.js';
import { doorFor } from './doors.js';
import { isRefusalOfAccess, whyNotHidden } from './refusals.js';
import { evaluate, heldRecords, refresh, runSteps, type Scope } from './scope.js';

/** Something that the case expected did not happen. */
export class Unmet extends Error {}

export const textOfError = ({ message, hint }: ModelwrightError): string => (hint ? `${message} ${hint}` : message);

const quoteStep = ({ activity }: BoundStep): string =>
  `"${shorten(printSimpleActivity(activity as SimpleActivity), 200)}"`;

function describeValue(value: MicroflowValue): string {
  if (value === null) return 'empty';
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (value instanceof LiveObject) return `a ${value.entity.name.text} object`;
  if (typeof value === 'string') return printString(shorten(value, 500));
  return value instanceof Date ? dateJson(value) : toText(value);
}

/** Says what was expected and what was there, or nothing if the condition holds. */
export async function whyNot(
  scope: Scope,
  { text, condition }: { text: string; condition: BoundExpression },
  rights?: ObjectRights,
): Promise<string | undefined> {
  if ((await evaluate(scope, condition, rights)) === true) return undefined;
  if (condition.kind !== 'binary' || condition.operator === 'and' || condition.operator === 'or')
    return `Expected ${text}.`;
  const { left, right } = condition;
  return `Expected ${text}, but got ${describeValue(await evaluate(scope, left.kind === 'literal' ? right : left, rights))}.`;
}

/** Takes the steps of one case, as the owner and as its users, in the owner's run. */
export class CaseRun {
  readonly owner: Scope;
  readonly #host: JobHost;
  readonly #run: Run;
  /** Undefined while the owner acts. */
  #user: { readonly caller: Caller; readonly title: string } | undefined;

  constructor(host: JobHost, run: Run, flow: BoundMicroflow) {
    this.#host = host;
    this.#run = run;
    this.owner = { objects: newObjectContext(run), flow, slots: new Array<MicroflowValue>(flow.slots).fill(null) };
  }

  async take(step: TestStep): Promise<void> {
    // Each step starts at the present time, as a call does, so that the votes of two users are in order.
    this.#run.skipTime(0);
    if (step.kind === 'wait') return this.#wait(step);
    await this.#runJobs();
    if (step.kind === 'as') return this.#become(step.actor);
    if (step.kind === 'activities') return this.#perform(step.steps);
    if (step.kind === 'refusal') return this.#expectRefusal(step.steps, step.text);
    const why = await this.#inScope((scope) => whyNot(scope, step, this.#user && scope.objects.rights));
    if (why) throw this.#unmet(why);
  }

  async finish(): Promise<void> {
    await this.owner.objects.lifecycle.finish();
    await this.#runJobs();
    await refresh(this.owner);
  }

  #unmet(text: string): Unmet {
    return new Unmet(this.#user ? `As ${this.#user.title}: ${text}` : text);
  }

  async #runJobs(): Promise<void> {
    const [failure] = await runJobsWithin(this.#host, this.#run);
    if (failure)
      throw new ModelwrightError(failure.error.code, `The job ${failure.title} failed. ${failure.error.message}`);
  }

  /** The clock stops at each job, so that the job sees its own time, and the timers that it sets count from there. */
  async #wait({ amount, unit }: Wait): Promise<void> {
    const run = this.#run;
    const start = run.now();
    // Days are as long as they are for a timer, also when the clocks change.
    let leftMs = run.session.schema.calendarFor(SYSTEM).add(start, amount, unit).getTime() - start.getTime();
    for (;;) {
      const reached = run.now();
      await this.#runJobs();
      if (leftMs <= 0) return;
      const ms = Math.min(leftMs, Math.max(0, (await nextDueWithin(run, reached)) - run.now().getTime()));
      run.skipTime(ms);
      leftMs -= ms;
    }
  }

  /** For a user this is one call, at whose end its writes must be inside their rules. */
  #inScope<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
    const enter = async (scope: Scope): Promise<T> => {
      await refresh(scope);
      return work(scope);
    };
    if (!this.#user) return enter(this.owner);
    return this.#run.as(this.#user.caller, (run) => enter({ ...this.owner, objects: newObjectContext(run) }));
  }

  async #perform(steps: BoundSteps): Promise<void> {
    const user = this.#user;
    if (!user) return this.#inScope((scope) => runSteps(scope, steps));
    for (const step of steps) {
      await this.#inScope(async (scope) => (await doorFor(scope, step))()).catch((error: unknown) => {
        if (!isCatchable(error)) throw error;
        const { message } = withoutLocation(error);
        throw new ModelwrightError(error.code, `As ${user.title}: ${quoteStep(step)} failed: ${message}`);
      });
      await this.#runJobs();
    }
  }

  /** Returns the step's error, or the validation feedback with which it declined. */
  async #attempt(step: BoundStep): Promise<ModelwrightError | undefined> {
    let hasBegun = false;
    try {
      return await this.#inScope(async (scope) => {
        const { run } = scope.objects;
        const door = this.#user ? await doorFor(scope, step) : () => run.savepoint(() => runSteps(scope, [step]));
        const earlier = run.validation.items.length;
        hasBegun = true;
        await door();
        const feedback = run.validation.items.slice(earlier).map(({ message }) => message);
        return feedback.length > 0 ? new ModelwrightError('VALIDATION_ERROR', feedback.join(' ')) : undefined;
      });
    } catch (error) {
      if (!hasBegun || !isCatchable(error)) throw error;
      if ('result' in step && step.result) this.owner.slots[step.result.slot] = null;
      return error;
    }
  }

  async #expectRefusal(steps: BoundSteps, text: string | undefined): Promise<void> {
    const step = steps.at(-1);
    if (!step) return;
    await this.#perform(steps.slice(0, -1));
    const error = await this.#attempt(step);
    const expected = `Expected a refusal of ${quoteStep(step)}${text ? ` with ${printString(text)}` : ''}, but`;
    if (!error) {
      const mayHide = step.kind === 'retrieve' && this.#user && !text;
      const why = mayHide ? await this.#inScope((scope) => whyNotHidden(scope, step)) : 'it was allowed.';
      if (why) throw this.#unmet(`${expected} ${why}`);
      return;
    }
    const cause = withoutLocation(error);
    if (text ? textOfError(cause).includes(text) : await isRefusalOfAccess(this.#run.session, error, step)) return;
    const advice = text
      ? ''
      : " That is no refusal of access. To expect it, write: expect refusal 'part of its text' …";
    throw this.#unmet(`${expected} got: ${cause.message}${advice}`);
  }

  async #become(actor: BoundActor): Promise<void> {
    const { objects, slots } = this.owner;
    await refresh(this.owner);
    // Users see only what is stored.
    const unsaved = heldRecords(slots).filter((one) => one.isNew || (one.hasRow && one.original));
    await objects.lifecycle.commit(unsaved, true);
    if (actor.kind === 'owner') this.#user = undefined;
    else if (actor.kind === 'guest') this.#user = { caller: GUEST, title: 'a guest' };
    else {
      const caller = await this.#userOf(actor).catch((error: unknown) => {
        throw isCatchable(error) ? new Problem('unknown-name', actor.at, error.message) : error;
      });
      const title = actor.variable ? `$${actor.variable.name}` : (actor.name ?? `a new ${actor.roles.join(', ')}`);
      this.#user = { caller, title };
    }
  }

  async #userOf({ kind, name, roles, variable }: BoundActor): Promise<Caller> {
    const { session } = this.#run;
    const { tx, schema } = session;
    const [{ objects, slots }, users] = [this.owner, schema.domain.builtIn(USER_ENTITY)];
    let id = kind === 'held' && variable ? objectsOf(slots[variable.slot] ?? null)[0]?.id : undefined;
    if (name !== undefined) ({ id } = await requireUser(tx, schema, name));
    else if (kind === 'new')
      id = await addUser(session, { name: `test-${randomUUID().slice(-8)}`, roles }, { allowMissing: true });
    else if (id && roles.length > 0)
      await updateRecord(session, users, id, { UserRoles: { add: roles } }, { allowMissing: true });
    const user = id === undefined ? undefined : await findUserById(tx, schema, id);
    if (!user?.enabled)
      throw new ModelwrightError('NOT_FOUND', `The user is ${user ? 'blocked or inactive' : 'empty'}.`);
    if (variable) slots[variable.slot] = (await objects.space.load(users, [user.id]))[0] ?? null;
    // With only a key's scopes, a case would see refusals that a manager of users does not get in the browser.
    return { ...callerOf(user, personScopes(session, user)), callTimeZone: session.caller.callTimeZone };
  }
}
