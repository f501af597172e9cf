import { ModelwrightError } from '../../common/errors.js';
import { heapHasRoom } from '../../common/heap.js';
import { listSome, plural, quote } from '../../common/text.js';
import { isComputed } from '../../core/index.js';
import { afterWrite } from '../../mdl/model/rules.js';
import type { RecordWrite, Session } from '../../records/index.js';
import {
  conflict,
  deleteRecords,
  type Entry,
  firstDependent,
  modelInTheWay,
  readEntries,
  runsOf,
  type Step,
  type StoredEntry,
  undoingWrite,
  withOriginals,
  writeBack,
} from '../../records/index.js';
import type { InPart } from '../../run/index.js';
import { type Sql, sql } from '../../storage/sql.js';
import { Handlers } from './handlers.js';
import { inTheWay, isStamp, laterWrites } from './later-writes.js';

export interface Restored {
  /** Records that the call had deleted, updated and created, in this order. */
  readonly recreated: number;
  readonly updated: number;
  readonly deleted: number;
}

/** The records are not there, or not yet as they were, to be put to an XPath: only rules without one, or a check, count. */
function mayUndo({ permissions, schema }: Session, { type, op, before = {} }: Step): boolean {
  const onAll = permissions.grantsOfType(type).filter(({ xpath }) => !xpath);
  if (op === 'create') return onAll.some(({ rights }) => rights.delete);
  const grants = onAll.filter((grant) => !afterWrite(grant));
  const written = schema.domain.members(type).filter((one) => one.id in before && !one.system && !isComputed(one));
  const writesAll = written.every((member) => grants.some((grant) => permissions.writes(grant, member)));
  return writesAll && grants.some(({ rights }) => op === 'update' || rights.create);
}

/** What a restore holds in memory, as measured. */
const [BYTES_PER_ENTRY, BYTES_PER_CHARACTER] = [3000, 6];

async function requireRoom({ tx }: Session, isOfCall: Sql): Promise<void> {
  const [[entries, characters] = []] = await tx.query(sql`SELECT count(*),
    sum(coalesce(length(before_image), 0) + coalesce(length(after_image), 0)) FROM sys_audit WHERE ${isOfCall}`);
  const bytes = Number(entries) * BYTES_PER_ENTRY + Number(characters) * BYTES_PER_CHARACTER;
  if (heapHasRoom(bytes)) return;
  const megabytes = Math.ceil(bytes / 2 ** 20);
  throw new ModelwrightError(
    'LIMIT_EXCEEDED',
    `Taking back ${plural(Number(entries), 'write')} needs about ${megabytes} MB of memory, more than this process has left.`,
    { hint: `Run "modelwright call restore_records" with NODE_OPTIONS=--max-old-space-size=${2 * megabytes + 256}.` },
  );
}

async function readSteps(session: Session, call: string): Promise<Step[]> {
  const isOfCall = sql`call_id = ${call.replaceAll('\0', ' ')}`;
  await requireRoom(session, isOfCall);
  const entries = await readEntries(session.tx, sql`${isOfCall} ORDER BY id`);
  if (entries.length === 0) {
    throw new ModelwrightError('NOT_FOUND', `No call ${quote(call)} has written records.`, {
      hint: 'Each entry of query_audit names its call.',
    });
  }
  if (entries.some(({ before, after }) => !before && !after)) {
    throw conflict('The values that this call wrote over have been purged.', 'Only a backup can bring them back.');
  }
  const types = new Map(session.schema.domain.storedEntities().map((entity) => [entity.id, entity]));
  const steps = entries.map((entry) => {
    const type = types.get(entry.entityId);
    if (!type) throw modelInTheWay('an entity that it wrote is gone');
    const step = { ...entry, type };
    if (session.permissions.isOwner || mayUndo(session, step)) return step;
    throw new ModelwrightError('FORBIDDEN', 'You may not make all the writes that take this call back.', {
      hint: 'That needs rules without an XPath or a check on every object that the call wrote, or the local owner.',
    });
  });
  return withOriginals(session, steps);
}

function refuseIfOvertaken(call: string, steps: readonly Step[], later: readonly StoredEntry[]): void {
  const restore = later.find(({ restores }) => restores === call);
  if (restore) throw conflict(`${restore.call} has taken this call back already.`, 'Restore that call to redo it.');
  const blocking = inTheWay(steps, later).toReversed();
  if (blocking.length === 0) return;
  const byCall = new Map(
    blocking.map((one) => [one.call, `${one.call} (${one.op} of ${one.recordId} by ${one.author})`]),
  );
  throw conflict(
    `Later writes are in the way: ${listSome([...byCall.values()], 10)}.`,
    'Restore those first, in this order.',
  );
}

async function undoCreates(session: Session, run: readonly Step[], handlers: Handlers): Promise<void> {
  const doomed = new Map(run.map(({ recordId, type }) => [recordId, type]));
  const dependent = await firstDependent(session, doomed);
  if (dependent) {
    const { id, type, member, target } = dependent;
    const who = session.permissions.isOwner ? `${type.name.text} ${id} (through ${member.name})` : 'another record';
    throw conflict(
      `Later writes are in the way: ${who} points at ${target}, which the call created.`,
      'Take that back first.',
    );
  }
  await handlers.requireDeletable(run);
  await deleteRecords(session, doomed);
}

/**
 * Takes back all that one call wrote, or nothing. The restore is a call like any other. Event handlers are asked in
 * `offline`, which must keep them from acting outside.
 */
export async function restoreCall(session: Session, call: string, offline: InPart): Promise<Restored> {
  const steps = await readSteps(session, call);
  const later = await laterWrites(session.tx, steps);
  refuseIfOvertaken(call, steps, later);
  session.trail.restores = call;
  const handlers = await Handlers.of(session, offline, steps);
  const writtenSince = new Set(later.map(({ recordId }) => recordId));
  const undoing = (step: Step): RecordWrite => {
    const write = undoingWrite(session, step.type, step);
    const values = [...write.values].filter(([{ id }]) => !isStamp(id) || !writtenSince.has(write.id));
    return { ...write, values: new Map(values) };
  };
  for (const { op, run } of runsOf(steps)) {
    await (op === 'create' ? undoCreates(session, run, handlers) : writeBack(session, run, run.map(undoing)));
  }
  await handlers.requireCommittable();
  const count = (kind: Entry['op']): number =>
    new Set(steps.flatMap(({ op, recordId }) => (op === kind ? [recordId] : []))).size;
  return { recreated: count('delete'), updated: count('update'), deleted: count('create') };
}
