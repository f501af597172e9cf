import { LRUCache } from 'lru-cache';
import { userIdOf } from '../core/index.js';
import { findUser } from '../identity/index.js';
import { decoyHash, inHashTurn, matchesHash, type Session, type User } from '../records/index.js';
import type { Transaction } from '../storage/transaction.js';
import { accountById, foldName } from './accounts.js';
import { SIGN_IN_LIMITS } from './limits.js';
import { SignInKey } from './secrets.js';
import {
  assertAllowed,
  type Counter,
  countFailure,
  passwordCounter,
  readTallies,
  type Tally,
  throttledAs,
} from './throttle.js';

/** What this process has counted. A call's own transaction may not see the failures that were stored after it began. */
const counted = new LRUCache<string, Tally>({ max: 10_000 });

async function countersOf({ tx, caller }: Session, name: string, user: User | undefined): Promise<Counter[]> {
  const [key, account] = [await SignInKey.read(tx), throttledAs(caller)];
  const own = passwordCounter(key, SIGN_IN_LIMITS.nameAtAddress, 'name for caller', name, account);
  // Strangers must not keep a user from changing their own password.
  if (user && user.id === userIdOf(caller)) return [own];
  return [
    own,
    passwordCounter(key, SIGN_IN_LIMITS.name, 'name', name),
    passwordCounter(key, SIGN_IN_LIMITS.address, 'caller', account),
  ];
}

function tallyOf({ id, windowMs }: Counter, stored: ReadonlyMap<string, Tally>): Tally {
  const now = Date.now();
  const live = [counted.get(id), stored.get(id)].flatMap((one) => (one && one.expiresAt > now ? one : []));
  return live.sort((a, b) => b.failures - a.failures)[0] ?? { failures: 0, expiresAt: now + windowMs };
}

/**
 * Gives the user, if the password is theirs. Failures are throttled as at sign-in, with the caller in place of an address.
 * `writeApart` stores them where no rollback of the call takes them back.
 */
export async function verifyPassword(
  session: Session,
  name: string,
  password: string,
  writeApart: (work: (tx: Transaction) => Promise<void>) => Promise<void>,
): Promise<User | undefined> {
  const user = await findUser(session.tx, session.schema, name);
  const hash = (await accountById(session, user?.id ?? '0'))?.passwordHash ?? decoyHash();
  // The owner can read every hash anyway.
  const counters = session.caller.kind === 'owner' ? [] : await countersOf(session, foldName(name), user);
  const stored = await readTallies(session, counters);
  // A caller has one turn at a time, so none of its attempts starts before the last has been counted.
  const isRight = await inHashTurn(session, async () => {
    assertAllowed(counters, (counter) => tallyOf(counter, stored));
    if (await matchesHash(password, hash)) return true;
    for (const counter of counters) {
      const { failures, expiresAt } = tallyOf(counter, stored);
      counted.set(counter.id, { failures: failures + 1, expiresAt });
    }
    return false;
  });
  if (isRight) return user;
  if (counters.length > 0) await writeApart((tx) => countFailure({ tx }, counters));
  return undefined;
}
