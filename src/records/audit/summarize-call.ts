import { cached } from '../../common/collections.js';
import { listSome, plural } from '../../common/text.js';
import type { AuditedOperation } from '../../storage/audit-format.js';
import type { Writes } from '../../workspace/stages.js';
import type { Session } from '../session.js';
import { entriesOfCall } from './read-entries.js';
import { recordsOfCall } from './written-records.js';

/** What the session's call has written. Undefined if that is nothing. */
export async function writesOf(session: Session): Promise<Writes | undefined> {
  const call = session.auditCall.id;
  const entities = new Map<string, Writes['entities'][string]>();
  let count = 0;
  for await (const entries of entriesOfCall(session, call, 'oldest first')) {
    count += entries.length;
    for (const { op, entityId, before = {} } of entries) {
      const written = cached(entities, entityId, (): Writes['entities'][string] => ({ updated: [] }));
      if (op === 'update') written.updated.push(...Object.keys(before).filter((id) => !written.updated.includes(id)));
      else written[`${op}d`] = true;
    }
  }
  return count > 0 ? { call, entries: count, entities: Object.fromEntries(entities) } : undefined;
}

/** Such as "updates 3 records of Shop.Order". A record that was created and then updated counts as created. */
export async function describeWrites(session: Session): Promise<string> {
  const counts = new Map<AuditedOperation, Map<string, number>>();
  for await (const records of recordsOfCall(session, session.auditCall.id)) {
    for (const { entityId, first, last } of records) {
      if (first.op === 'create' && last.op === 'delete') continue;
      const byEntity = cached(counts, last.op === 'delete' ? 'delete' : first.op, () => new Map<string, number>());
      byEntity.set(entityId, (byEntity.get(entityId) ?? 0) + 1);
    }
  }
  const { model } = session.schema.domain;
  const parts = [...counts].flatMap(([op, byEntity]) =>
    [...byEntity].map(([id, count]) => `${op}s ${plural(count, 'record')} of ${model.byId(id)?.name.text}`),
  );
  return parts.length > 0 ? listSome(parts) : 'changes no record';
}
