import { ModelwrightError } from '../common/errors.js';
import { failForGood, type Job, type JobKind } from '../jobs/index.js';
import type { Session } from '../records/index.js';
import { fillMarks, type Run } from '../run/index.js';
import { throttledAs, useAllowance } from '../sign-in/throttle.js';
import { sql } from '../storage/sql.js';
import { DELIVERY_LIMITS } from './delivery-limits.js';

// What mail and webhooks share.

const mapTexts = <T>(json: T, change: (text: string) => string): T =>
  JSON.parse(JSON.stringify(json), (_, value) => (typeof value === 'string' ? change(value) : value)) as T;

/** JSON in whose texts each secret is a mark with this key. */
export interface Marked<T> {
  readonly content: T;
  readonly markKey: string;
}

/** For a job's payload, which must hold no secret. */
export const withoutSecrets = <T>({ secrets }: Run, content: T): Marked<T> => ({
  content: mapTexts(content, (text) => secrets.toMarks(text)),
  markKey: secrets.markKey,
});

export const withSecrets = <T>({ content, markKey }: Marked<T>, fill: (name: string) => string): T =>
  mapTexts(content, (text) => fillMarks(text, markKey, fill));

/** Keeps one user, or the guests at one address, from flooding others through the application. */
export async function countDelivery(session: Session, what: 'mails' | 'webhooks', count = 1): Promise<void> {
  const { caller, permissions } = session;
  if (permissions.isUnrestricted) return;
  const { perUser, perGuest } = DELIVERY_LIMITS;
  const allowance = caller.kind === 'guest' ? perGuest : perUser;
  if (await useAllowance(session, [{ ...allowance, id: `${what} ${throttledAs(caller)}` }], count)) return;
  throw new ModelwrightError('RATE_LIMITED', `You have sent too many ${what} this hour. Try again later.`);
}

/** Whoever sets a server up, or allows a host, weeks later must not set off all that has piled up. */
export function assertNotStale(run: Run, { createdAt }: Job): void {
  const { staleDays } = DELIVERY_LIMITS;
  if (run.now().getTime() - createdAt.getTime() <= staleDays * 86_400_000) return;
  const hint = '"modelwright jobs retry" sends it all the same.';
  throw failForGood(new ModelwrightError('REQUEST_FAILED', `It could not leave within ${staleDays} days.`, { hint }));
}

export const SENDING_JOB = {
  onlySends: true,
  /** One that the owner starts again is no longer stale. */
  async onRetry(run, { id }) {
    await run.session.tx.execute(sql`UPDATE sys_jobs SET created_at = ${run.now().getTime()} WHERE id = ${id}`);
  },
} satisfies Partial<JobKind>;

/** A job that only sends has no transaction that commits. False if the write failed, which the log shows. */
export async function writeApart(run: Run, work: (session: Session) => Promise<void>): Promise<boolean> {
  let isStored = false;
  await run.writeApart(async (tx) => {
    await work({ ...run.session, tx });
    await tx.afterCommit(() => {
      isStored = true;
    });
  });
  return isStored;
}
