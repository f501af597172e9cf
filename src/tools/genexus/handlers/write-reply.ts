import { validate } from '../../../genexus/analysis/validate.js';
import type { GxObject } from '../../../genexus/model/gx-object.js';
import type { KbWriteResult, Store } from '../../../genexus/store/store.js';
import { identityOf } from './replies.js';

const RECENT_VERSIONS = 3;
const MOST_LISTED = 100;

export const labelsOf = (objects: readonly GxObject[]): string[] =>
  objects.slice(0, MOST_LISTED).map(({ label }) => label);

/** Builds the reply of every write: its author as read back, and what else it changed. */
export async function writeReply(
  store: Store,
  op: string,
  receipt: KbWriteResult<unknown>,
  subject?: GxObject,
): Promise<object> {
  const { kb, plan, change, userId, expectedUserId, userName } = receipt;
  const stored = subject && kb.counterpartOf(subject);
  const others = [...plan.written.values()].filter(({ id }) => id !== subject?.id);
  const findings = stored ? validate(kb, stored).slice(0, MOST_LISTED) : [];
  return {
    op,
    ...(subject && identityOf(stored ?? subject)),
    source: store.source,
    change,
    changed: change !== null || (store.source === 'live' && plan.written.size + plan.removed.size > 0),
    userId,
    expectedUserId,
    kbUserName: userName,
    userIdOk: expectedUserId !== null && userId === expectedUserId,
    recentVersions: stored ? (await store.versions(stored)).slice(0, RECENT_VERSIONS) : [],
    ...(others.length > 0 && subject && { alsoChanged: labelsOf(others), alsoChangedCount: others.length }),
    ...(findings.length > 0 && { findings }),
  };
}
