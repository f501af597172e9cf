import { ModelwrightError } from '../../common/errors.js';
import { listSome, quote } from '../../common/text.js';
import { isComputed } from '../../core/index.js';
import type { Entity } from '../../mdl/model/elements.js';
import { afterWrite } from '../../mdl/model/rules.js';
import { packCall } from '../../storage/audit-format.js';
import { startOfCall } from '../audit/audit-call.js';
import { type Pruning, readPruning } from '../audit/pruning.js';
import { entriesOfCall, type StoredEntry } from '../audit/read-entries.js';
import type { Session } from '../session.js';
import { type LaterCall, laterCalls } from './later-writes.js';
import { cannotRestore } from './reverser.js';
import { storedType } from './undoing-write.js';
import { changesDetails, isLeftAsItIs, movedWorkflow, onlyClears } from './workflow-entries.js';

export interface UndoableCall {
  /** Its first entry. */
  readonly start: Pick<StoredEntry, 'id' | 'call'>;
  readonly types: ReadonlySet<Entity>;
  /** Whether other calls have updated some of its records since, in other fields. */
  readonly hasLaterWrites: boolean;
}

/** No XPath can be tested on a record that is not restored yet, so only rules with neither an XPath nor a check count. */
function mayUndo({ permissions, schema }: Session, type: Entity, { op, before = {} }: StoredEntry): boolean {
  const onAll = permissions.grantsOfType(type).filter(({ xpath }) => !xpath);
  if (op === 'create') return onAll.some(({ rights }) => rights.delete);
  const grants = onAll.filter((grant) => !afterWrite(grant));
  const written = schema.domain.members(type).filter((one) => one.id in before && !one.system && !isComputed(one));
  const writesAll = written.every((member) => grants.some((grant) => permissions.writes(grant, member)));
  return writesAll && grants.some(({ rights }) => op === 'update' || rights.create);
}

const pruned = ({ before }: Pruning): ModelwrightError =>
  cannotRestore(
    `The audit trail before ${before} has been pruned, and this call with it.`,
    'Only a backup can bring it back.',
  );

function requireUndoable(session: Session, entry: StoredEntry, pruning: Pruning | undefined): Entity {
  // All entries of a call have one time. If they are not consecutive, a pruning can leave the last of them.
  if (pruning && entry.id <= pruning.lastId && entry.madeAt < pruning.before) throw pruned(pruning);
  if (!entry.before && !entry.after)
    throw cannotRestore('The values that this call wrote over have been purged.', 'Only a backup can bring them back.');
  const type = storedType(session, entry.entityId);
  if (session.schema.domain.isKeptByWorkflows(type) && !changesDetails(session, type, entry)) {
    if (onlyClears(session, type, entry)) return type;
    throw movedWorkflow();
  }
  if (session.permissions.isUnrestricted || mayUndo(session, type, entry)) return type;
  throw new ModelwrightError('FORBIDDEN', 'You may not make all the writes that take this call back.', {
    hint: 'That needs rules without an XPath or a check on every object that the call wrote, or the local owner.',
  });
}

function notFound(call: string, pruning: Pruning | undefined): ModelwrightError {
  if (pruning && packCall(call) && startOfCall(call) < new Date(pruning.before)) return pruned(pruning);
  return new ModelwrightError('NOT_FOUND', `No call ${quote(call)} has written records.`, {
    hint: 'Each entry of query_audit names its call.',
  });
}

/** Reads all entries of the call, and throws if it cannot be taken back as far as they tell. */
export async function checkCall(session: Session, call: string): Promise<UndoableCall> {
  const pruning = await readPruning(session.tx);
  const types = new Set<Entity>();
  const obstacles = new Map<string, NonNullable<LaterCall['obstacle']>>();
  let start: UndoableCall['start'] | undefined;
  let restoredBy: string | undefined;
  let [hasLaterWrites, deletes, unlinksTask] = [false, false, false];
  for await (const entries of entriesOfCall(session, call, 'oldest first')) {
    start ??= { id: entries[0]?.id ?? 0, call };
    const undone = entries.filter((entry) => {
      const type = requireUndoable(session, entry, pruning);
      const isLeft = isLeftAsItIs(session, type, entry);
      if (!isLeft) types.add(type);
      deletes ||= entry.op === 'delete';
      unlinksTask ||= isLeft;
      return !isLeft;
    });
    for (const later of restoredBy || undone.length === 0 ? [] : await laterCalls(session, start, undone)) {
      hasLaterWrites = true;
      if (later.restores === call) restoredBy = later.call;
      if (later.obstacle) obstacles.set(later.call, later.obstacle);
    }
  }
  if (!start) throw notFound(call, pruning);
  if (unlinksTask && !deletes) throw movedWorkflow();
  if (restoredBy)
    throw cannotRestore(`${restoredBy} has taken this call back already.`, 'Restore that call to redo it.');
  if (obstacles.size === 0) return { start, types, hasLaterWrites };
  const newestFirst = [...obstacles.values()]
    .sort((a, b) => b.entryId - a.entryId)
    .map(({ description }) => description);
  throw cannotRestore(
    `Later writes are in the way: ${listSome(newestFirst, 10)}.`,
    'Restore those first, in this order.',
  );
}
