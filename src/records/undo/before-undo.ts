import type { Value } from '../../common/scalar.js';
import { hasType, isUnique, type Member } from '../../mdl/model/domain.js';
import { and, not, sql } from '../../storage/sql.js';
import { IS_BATCH, idsOfCall, isEntryOf, isOfCall } from '../audit/batches.js';
import { writtenAmong } from '../audit/of-records.js';
import { entriesOfRecords, hasOp } from '../audit/read-entries.js';
import { startOfCall } from '../audit/trail.js';
import type { Session } from '../session.js';
import { storedType, undoingWrite } from './undo.js';

// How things stood before the session undid `call`. Event handlers are asked about that.

/** Whether nothing at all had been written since the call, to a record or to the model. */
export async function wasLatest({ tx, trail }: Session, call: string): Promise<boolean> {
  const { param } = tx.dialect;
  const { value: [firstId = 0] = [] } = await idsOfCall(tx, call, 'oldest first').next();
  const isLater = and([
    sql`b.id > ${param('long', firstId)}`,
    IS_BATCH,
    not(isOfCall(tx, call)),
    not(isOfCall(tx, trail.call)),
  ]);
  const later = await tx.query(sql`SELECT 1 FROM sys_audit b WHERE ${isLater}
    UNION ALL SELECT 1 FROM sys_changes WHERE made_at >= ${param('instant', startOfCall(call).toISOString())} LIMIT 1`);
  return later.length === 0;
}

/**
 * What the record held in the members that the undo has updated. It leaves out what could not be put back for a moment:
 * a unique value, a hash, or a reference to a record that the undo has deleted.
 */
export async function replacedValues(session: Session, call: string, id: string): Promise<Map<Member, Value>> {
  const values = new Map<Member, Value>();
  const isOwnUpdate = and([hasOp('update'), isEntryOf(session.tx, session.trail.call)]);
  // The oldest entry comes last, so its values stay.
  for await (const entries of entriesOfRecords(session, [id], isOwnUpdate)) {
    for (const entry of entries) {
      for (const [member, value] of undoingWrite(session, storedType(session, entry.entityId), entry).values)
        if (!isUnique(member) && !hasType(member, 'HashedString')) values.set(member, value);
    }
  }
  const references = [...values].filter(([member, target]) => member.kind !== 'attribute' && target !== null);
  const targets = await writtenAmong(
    session,
    call,
    references.map(([, target]) => String(target)),
  );
  for (const [member, target] of references)
    if (targets.get(String(target))?.first.op === 'create') values.delete(member);
  return values;
}
