import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type AnyErrorCode, ModelwrightError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { isFailure } from '../../common/results.js';
import { quote } from '../../common/text.js';
import type { Caller } from '../../core/index.js';
import type { Session } from '../../records/index.js';
import type { Database } from '../../storage/database.js';
import { cancelled } from '../../storage/failures.js';
import { type BeginOptions, type Transaction, transact } from '../../storage/transaction.js';
import { conflictAfterSending } from '../failures.js';
import type { CallWatcher } from '../runner.js';
import { Arguments } from './arguments.js';
import { LateCommit } from './late-commit.js';
import { IDEMPOTENCY_LIMITS } from './limits.js';
import { FailureAfterActing, type Outcome, outcomeOf, shownTo } from './outcome.js';
import type { Quota } from './quota.js';
import { addCall, endCall, type KeptCall, type KeptCalls } from './store.js';

export interface KeyedRequest {
  readonly key: string;
  readonly caller: Caller;
  readonly tool: string;
  readonly args: unknown;
  /** The arguments hold source text, in which no name shows a secret. */
  readonly mayHoldSecrets?: boolean;
  /** Whether the tool is a program's own code, which may do anything at any moment. */
  readonly isOpaque?: boolean;
  readonly signal?: () => AbortSignal;
  /** Takes out of a stored reply what the caller can no longer read. */
  narrow?(reply: object): Promise<object>;
}

/** Does the call's work: through the view of the database, if there is one. */
type Perform = (holdsKey: boolean, view?: [Database, CallWatcher]) => Promise<object>;

const LONGEST_PAUSE_MS = 500;
const STORAGE_FAILURES: readonly AnyErrorCode[] = ['BUSY', 'STORAGE_ERROR', 'OUTCOME_UNKNOWN'];

/** These end an attempt. They are no `ModelwrightError`, so no handler of an action catches them. */
class KeyTaken extends Error {}
class KeyNeeded extends Error {}

const ignore = (): undefined => undefined;

/** By user, not by API key, because a token may be renewed between a call and its retry. */
function holderOf(caller: Caller): string {
  if (caller.kind === 'user') return caller.userId;
  if (caller.kind === 'owner' || caller.kind === 'system') return caller.kind;
  // Guests cannot be told apart, so one would get another's reply.
  throw new ModelwrightError('FORBIDDEN', 'An idempotencyKey needs a caller who has signed in.');
}

/**
 * One call with an idempotency key. The key and the reply are stored in the transaction of the work, so of two calls
 * only one commits. What is sent out cannot be rolled back: before its first such step the call starts again, having
 * committed the key as running.
 */
export class KeyedCall {
  readonly #calls: KeptCalls;
  readonly #request: KeyedRequest;
  readonly #perform: Perform;
  readonly #id: string;
  readonly #holder: string;
  readonly #quota: Quota;
  readonly #args: Arguments;
  readonly #sessions: Session[] = [];
  #holdsKey = false;
  #hasActedOutside = false;

  constructor(calls: KeptCalls, request: KeyedRequest, perform: Perform) {
    const { caller, key, args, mayHoldSecrets = false } = request;
    this.#calls = calls;
    this.#request = request;
    this.#perform = perform;
    this.#holder = holderOf(caller);
    this.#id = createHash('sha256').update(`${this.#holder} ${key}`).digest('base64url');
    this.#quota = calls.quotaOf(this.#holder);
    this.#args = new Arguments(key, args, mayHoldSecrets);
  }

  async reply(): Promise<object> {
    const patienceEnds = Date.now() + LIMITS.lockWaitMs;
    for (let pause = 10; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const earlier = await this.#calls.find(this.#id);
      if (earlier && earlier.tool !== this.#request.tool) throw this.#reused(`for ${earlier.tool}`);
      if (earlier?.state === 'running') {
        this.#refuseToWait(earlier, patienceEnds);
        await sleep(pause);
      } else {
        const reply = await (earlier ? this.#replay(earlier) : this.#attempt());
        if (reply) return reply;
      }
    }
  }

  /** Undefined if another call has taken the key meanwhile. */
  async #attempt(): Promise<object | undefined> {
    await this.#quota.assertRoom();
    await this.#args.prepare(this.#quota);
    if (this.#request.isOpaque) return this.#attemptHoldingKey();
    // The work of a twin that came first can make this one fail, as when both delete a record.
    const isTaken = async (): Promise<boolean> => (await this.#calls.find(this.#id)) !== undefined;
    try {
      const reply = await this.#run();
      return isFailure(reply) && (await isTaken()) ? undefined : reply;
    } catch (error) {
      if (error instanceof KeyNeeded) return this.#attemptHoldingKey();
      // Where the database itself has failed, another look would only delay the answer.
      const mayBeTwin = error instanceof ModelwrightError && !STORAGE_FAILURES.includes(error.code);
      if (error instanceof KeyTaken || (mayBeTwin && (await isTaken()))) return undefined;
      throw error;
    }
  }

  async #attemptHoldingKey(): Promise<object | undefined> {
    if (!(await this.#write((tx) => addCall(tx, this.#entry('running'))))) return undefined;
    this.#holdsKey = true;
    this.#hasActedOutside = this.#request.isOpaque === true;
    // Where the end cannot be stored, the key stays running, and a retry is told that the outcome is unknown.
    try {
      const reply = await this.#run();
      if (isFailure(reply) && !this.#hasActedOutside) await this.#calls.release(this.#id).catch(ignore);
      return reply;
    } catch (error) {
      if (!this.#hasActedOutside) {
        await this.#calls.release(this.#id).catch(ignore);
        throw error;
      }
      const body = error instanceof ModelwrightError ? error.toJSON() : undefined;
      // If the commit did take effect, a retry finds its reply.
      if (body?.code === 'OUTCOME_UNKNOWN') throw error;
      // A storage failure's hint says to try again, which no longer helps.
      const failure = body && STORAGE_FAILURES.includes(body.code) ? { ...body, hint: undefined } : body;
      await this.#write((tx) => this.#keep(tx, 'failed', failure ?? { code: 'INTERNAL_ERROR' })).catch(ignore);
      throw failure ? new FailureAfterActing(failure) : error;
    }
  }

  async #run(): Promise<object> {
    const keep = async (tx: Transaction, reply: object): Promise<void> => {
      if (this.#hasActedOutside || !isFailure(reply)) await this.#keep(tx, 'done', reply);
    };
    const { database } = this.#calls;
    const begin = async (options: BeginOptions): Promise<LateCommit> => {
      const late = new LateCommit(database, () => this.#hasActedOutside);
      if (!options.conflicts) return late;
      // The call has gone on with a value that no longer holds, so all of it runs again.
      if (this.#hasActedOutside) throw conflictAfterSending();
      late.tx = await database.begin(options);
      return late;
    };
    const { reply, isKept } = await transact({ begin }, { mode: 'write' }, async (late) => {
      const reply = await this.#perform(
        this.#holdsKey,
        this.#request.isOpaque ? undefined : [late, this.#watcher(late)],
      );
      if (late.tx) await keep(late.tx, reply);
      return { reply, isKept: late.tx !== undefined };
    });
    if (isKept) return reply;
    const kept = this.#write((tx) => keep(tx, reply));
    // What was done outside has succeeded, whether or not that can be stored.
    await (this.#hasActedOutside ? kept.catch(ignore) : kept);
    return reply;
  }

  #watcher(database: LateCommit): CallWatcher {
    return {
      hasUncommittedWork: () => database.tx !== undefined,
      sessionStarted: (session) => this.#sessions.push(session),
      beforeActingOutside: () => {
        if (!this.#holdsKey) throw new KeyNeeded();
        this.#hasActedOutside = true;
      },
    };
  }

  async #keep(tx: Transaction, state: KeptCall['state'], reply: object): Promise<void> {
    // The model knows a password that its name does not show.
    this.#args.mayHoldSecrets ||= this.#sessions.some(({ spent }) => spent.hashes > 0);
    const fingerprint = await this.#args.fingerprint();
    const secrets = this.#sessions.at(-1)?.schema.secrets.scrubber();
    const outcome = JSON.stringify(await outcomeOf(tx, this.#request.caller, this.#args, reply, secrets));
    const call = { ...this.#entry(state), fingerprint, outcome };
    if (!(await (this.#holdsKey ? endCall : addCall)(tx, call))) throw new KeyTaken();
    await tx.afterCommit(() => this.#quota.add(outcome.length));
  }

  #entry(state: KeptCall['state']): KeptCall {
    return { id: this.#id, holder: this.#holder, tool: this.#request.tool, state, savedAt: Date.now() };
  }

  #write<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return transact(this.#calls.database, { mode: 'write' }, work);
  }

  async #replay({ tool, state, fingerprint, outcome }: KeptCall): Promise<object> {
    if (fingerprint === undefined || outcome === undefined)
      throw this.#reused(
        `by a call of ${tool} that ${state === 'done' ? 'succeeded' : 'failed'}, and whose reply was purged`,
      );
    if (!(await this.#args.match(fingerprint, this.#quota))) throw this.#reused(`for ${tool} with other arguments`);
    const { caller, narrow } = this.#request;
    const { reply, note } = await shownTo(this.#calls.database, caller, JSON.parse(outcome) as Outcome);
    const ended = state === 'done' && !isFailure(reply) ? 'succeeded' : 'failed';
    const marks = { replayed: true as const, ...(note && { replayNote: `The earlier call ${ended}. ${note}` }) };
    if (state === 'failed') throw new FailureAfterActing({ ...reply, ...marks });
    return { ...(narrow && caller.kind === 'user' ? await narrow(reply) : reply), ...marks };
  }

  #reused(how: string): ModelwrightError {
    const message = `The idempotencyKey ${quote(this.#request.key)} was already used ${how}.`;
    return new ModelwrightError('IDEMPOTENCY_KEY_REUSED', message, {
      hint: 'This call did nothing. Give each new call a new key, such as a UUID.',
    });
  }

  #refuseToWait({ savedAt }: KeptCall, patienceEnds: number): void {
    const began = `A call with this idempotencyKey began at ${new Date(savedAt).toISOString()}`;
    if (Date.now() > savedAt + IDEMPOTENCY_LIMITS.runningMs) {
      throw new ModelwrightError(
        'OUTCOME_UNKNOWN',
        `${began} and has not reported its end. It may have acted outside.`,
        {
          hint: 'Its server has probably stopped. This key will not run it again: check what it did before you use a new one.',
        },
      );
    }
    if (Date.now() > patienceEnds)
      throw new ModelwrightError('BUSY', `${began} and has not ended yet.`, { hint: 'Try again with the same key.' });
    if (this.#request.signal?.().aborted) throw cancelled();
  }
}
