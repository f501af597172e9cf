import { cached } from '../../common/collections.js';
import { listSome, plural } from '../../common/text.js';
import { AUDITED_OPERATIONS, type AuditedOperation } from '../../storage/audit-format.js';
import type { Writes } from '../../workspace/stages.js';
import type { Session } from '../session.js';
import { entriesOfCall } from './read-entries.js';

/** What became of each record of one entity, by its id. A record that was created and then updated counts as created. */
type Outcomes = Map<number, AuditedOperation>;

function describe({ schema }: Session, byEntity: ReadonlyMap<string, Outcomes>): string {
  const parts = AUDITED_OPERATIONS.flatMap((op) =>
    [...byEntity].flatMap(([id, outcomes]) => {
      let count = 0;
      for (const outcome of outcomes.values()) if (outcome === op) count++;
      return count > 0 ? `${op}s ${plural(count, 'record')} of ${schema.domain.model.byId(id)?.name.text}` : [];
    }),
  );
  return parts.length > 0 ? listSome(parts) : 'changes no record';
}

/** What the session's call has written, if anything, and that in words, such as "updates 3 records of Shop.Order". */
export async function summarizeCall(session: Session): Promise<{ writes?: Writes; text: string }> {
  const call = session.auditCall.id;
  const entities = new Map<string, Writes['entities'][string]>();
  const byEntity = new Map<string, Outcomes>();
  let count = 0;
  for await (const entries of entriesOfCall(session, call, 'oldest first')) {
    count += entries.length;
    for (const { op, entityId, recordId, before = {} } of entries) {
      const written = cached(entities, entityId, (): Writes['entities'][string] => ({ updated: [] }));
      if (op === 'update') written.updated.push(...Object.keys(before).filter((id) => !written.updated.includes(id)));
      else written[`${op}d`] = true;
      const [outcomes, id] = [cached(byEntity, entityId, (): Outcomes => new Map()), Number(recordId)];
      if (outcomes.get(id) !== 'create') outcomes.set(id, op);
      else if (op === 'delete') outcomes.delete(id);
    }
  }
  const writes = count > 0 ? { call, entries: count, entities: Object.fromEntries(entities) } : undefined;
  return { writes, text: describe(session, byEntity) };
}
