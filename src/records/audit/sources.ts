import { LRUCache } from 'lru-cache';
import { memoizeByObject } from '../../common/memoize.js';
import { authorOf, type Schema } from '../../core/index.js';
import { sourcesToPreload, storeSource } from '../../storage/audit-sources.js';
import type { Connection } from '../../storage/database.js';
import type { Session } from '../session.js';

const MOST_REMEMBERED = 10_000;

// Only a pruning removes sources, and it makes a new version of the workspace. So within one, a committed id stays good.
const committedIn = memoizeByObject(
  (_: Schema) => new LRUCache<string, number>({ maxSize: MOST_REMEMBERED, sizeCalculation: () => 1 }),
);

const keyOf = (source: readonly string[]): string => source.join('\0');

/** Keeps a new process from adding its sources again. Call it in a transaction that only reads. */
export async function preloadSources(tx: Connection, schema: Schema): Promise<void> {
  for (const { id, source } of await sourcesToPreload(tx)) committedIn(schema).set(keyOf(source), id);
}

/** The id of the row that says who writes in this session, and through what. */
export async function sourceOf({ tx, schema, caller, auditCall }: Session): Promise<number> {
  const { name, userId = '', keyId = '', client = '' } = authorOf(caller);
  // A client names itself, and PostgreSQL cannot store NUL.
  const source = [name, userId, keyId, client.replaceAll('\0', ''), caller.tool ?? '', auditCall.action ?? ''];
  const key = keyOf(source);
  const ids = committedIn(schema);
  const known = ids.get(key);
  if (known !== undefined) return known;
  const id = await storeSource(tx, source, auditCall.sources.get(key));
  auditCall.sources.set(key, id);
  await tx.afterCommit(() => ids.set(key, id));
  return id;
}
