import { ModelwrightError } from '../common/errors.js';
import { plural } from '../common/text.js';
import { accountOf, type Caller } from '../core/index.js';
import type { Session } from '../records/index.js';
import { raw, sql, VolatileSql } from '../storage/sql.js';
import { long } from './accounts.js';
import type { Allowance } from './limits.js';
import type { SignInKey } from './secrets.js';

/** A count of failures that all replicas share. Its id is a signature, because people type passwords as names. */
export interface Counter extends Allowance {
  readonly id: string;
}

export interface Tally {
  readonly failures: number;
  readonly expiresAt: number;
}

/** The guests at one network address count as one caller. */
export const throttledAs = (caller: Caller): string =>
  caller.kind === 'guest' && caller.address ? `guest ${caller.address}` : accountOf(caller);

export const passwordCounter = (key: SignInKey, allowance: Allowance, ...parts: string[]): Counter => ({
  ...allowance,
  id: key.sign('failures', ...parts),
});

/** By the id of the counter. */
export async function readTallies({ tx }: Session, counters: readonly Counter[]): Promise<Map<string, Tally>> {
  const ids = counters.map(({ id }) => id);
  const { text, params } = sql`SELECT id, failures, expires_at FROM sys_sign_in_failures
    WHERE ${tx.dialect.isIn(raw('id'), 'text', ids)}`;
  const rows = await tx.query(new VolatileSql(text, params));
  return new Map(
    rows.map(([id, failures, end]) => [String(id), { failures: Number(failures), expiresAt: Number(end) }]),
  );
}

function waitMsOf(counters: readonly Counter[], tallyOf: (counter: Counter) => Tally | undefined): number {
  const waits = counters.map((counter) => {
    const tally = tallyOf(counter);
    return tally && tally.failures >= counter.failures ? tally.expiresAt - Date.now() : 0;
  });
  return Math.max(0, ...waits);
}

/** Refuses an attempt if any of its counters has no failure left. */
export function assertAllowed(counters: readonly Counter[], tallyOf: (counter: Counter) => Tally | undefined): void {
  const waitMs = waitMsOf(counters, tallyOf);
  if (waitMs === 0) return;
  const wait = plural(Math.ceil(waitMs / 60_000), 'minute');
  throw new ModelwrightError('RATE_LIMITED', `Too many attempts have failed. Try again in ${wait}.`);
}

export async function assertNotThrottled(session: Session, counters: readonly Counter[]): Promise<void> {
  const tallies = await readTallies(session, counters);
  assertAllowed(counters, ({ id }) => tallies.get(id));
}

export async function countFailure(
  session: Pick<Session, 'tx'>,
  counters: readonly Counter[],
  count = 1,
): Promise<void> {
  const [{ tx }, now] = [session, Date.now()];
  await tx.execute(sql`DELETE FROM sys_sign_in_failures WHERE expires_at <= ${long(session, now)}`);
  for (const { id, windowMs } of counters) {
    await tx.execute(sql`INSERT INTO sys_sign_in_failures AS held (id, failures, expires_at)
      VALUES (${id}, ${long(session, count)}, ${long(session, now + windowMs)})
      ON CONFLICT (id) DO UPDATE SET failures = held.failures + excluded.failures`);
  }
}

/** For what is limited even when it succeeds. False, and nothing is counted, if any of the counters is used up. */
export async function useAllowance(session: Session, counters: readonly Counter[], count = 1): Promise<boolean> {
  const tallies = await readTallies(session, counters);
  if (waitMsOf(counters, ({ id }) => tallies.get(id)) > 0) return false;
  await countFailure(session, counters, count);
  return true;
}
