import type { Member } from '../../mdl/model/domain.js';
import { isInUniqueKey } from '../../mdl/model/unique-keys.js';
import type { Session } from '../../records/index.js';
import { createIndex, dropIndex } from '../../storage/indexes.js';
import { refuseDuplicates } from './indexes.js';
import { Migration } from './migration.js';
import { defineIndex, wantedIndexes } from './wanted-indexes.js';

/** Lets the values of these members repeat during `work`, so that records can exchange them, and checks them after it. */
export async function deferringUnique<S extends Session, T>(
  session: S,
  members: readonly Member[],
  work: (session: S) => Promise<T>,
): Promise<T> {
  const { tx, schema } = session;
  const deferredUnique = new Set(members.filter((member) => isInUniqueKey(schema.domain, member)));
  const tables = [...deferredUnique].flatMap(({ declaredIn }) => schema.domain.family(declaredIn));
  const suspended = [...wantedIndexes(schema, tables)].flatMap(([element, index]) => {
    const [{ unique }, slot] = [index, schema.layout.find('index', element)];
    const isDeferred = slot && unique?.members.some((member) => deferredUnique.has(member));
    return unique && isDeferred ? { unique, index: { ...defineIndex(schema, index), name: slot.name } } : [];
  });
  for (const { index } of suspended) await dropIndex(tx, index);
  const result = await work({ ...session, deferredUnique });
  const migration = new Migration(tx, schema, schema, {});
  for (const { unique } of suspended) await refuseDuplicates(migration, unique);
  migration.throwIfRefused();
  for (const { index } of suspended) await createIndex(tx, index);
  return result;
}
