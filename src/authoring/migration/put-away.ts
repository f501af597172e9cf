import { groupBy } from '../../common/collections.js';
import type { AssociationMember } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { RecordWrite, Session } from '../../records/index.js';
import {
  loadByIds,
  loadColumns,
  modelInTheWay,
  readEntries,
  runsOf,
  type Step,
  undoingWrite,
  withIds,
  withOriginals,
  writeBack,
} from '../../records/index.js';
import { sql } from '../../storage/sql.js';

// Records that a change of the model put away return as those of a parked table do: whatever has been written since,
// and without the links whose other end has been deleted or points elsewhere.

function targetsOf({ values, links }: RecordWrite): { member: AssociationMember; id: string }[] {
  return [
    ...[...values].flatMap(([member, id]) =>
      member.kind === 'attribute' || id === null ? [] : { member, id: String(id) },
    ),
    ...[...(links ?? [])].flatMap(([member, { add }]) => add.map((id) => ({ member, id }))),
  ];
}

async function withoutDeadLinks(session: Session, writes: readonly RecordWrite[]): Promise<RecordWrite[]> {
  const returning = new Set(writes.map(({ id }) => id));
  const gone = new Map<unknown, Set<string>>();
  for (const [member, targets] of groupBy(writes.flatMap(targetsOf), ({ member }) => member)) {
    const ids = new Set(targets.map(({ id }) => id).filter((id) => !returning.has(id)));
    for (const { id } of await loadColumns(session, member.target, [], withIds(session, [...ids]))) ids.delete(id);
    gone.set(member, ids);
  }
  return writes.map(({ values, links, ...write }) => ({
    ...write,
    values: new Map([...values].filter(([member, id]) => !gone.get(member)?.has(String(id)))),
    links: new Map(
      [...(links ?? [])].map(([member, { add }]) => [
        member,
        { add: add.filter((id) => !gone.get(member)?.has(id)), remove: [] },
      ]),
    ),
  }));
}

/** The writes that point records at the returning ones again, where their references are still empty. */
async function pointingAgain(session: Session, run: readonly Step[]): Promise<RecordWrite[]> {
  const writes: RecordWrite[][] = [];
  for (const [type, own] of groupBy(run, ({ type }) => type)) {
    const records = await loadByIds(
      session,
      type,
      own.map(({ recordId }) => recordId),
    );
    const held = new Map(records.map(({ id, values }) => [id, values]));
    const members = session.schema.domain.members(type);
    writes.push(
      own.flatMap((step) => {
        const values = held.get(step.recordId);
        const taken = new Set(members.filter((member) => (values?.get(member) ?? null) !== null).map(({ id }) => id));
        const before = Object.fromEntries(Object.entries(step.before ?? {}).filter(([id]) => !taken.has(id)));
        return values ? undoingWrite(session, type, { ...step, before }) : [];
      }),
    );
  }
  return writes.flat();
}

interface BroughtBack {
  readonly records: number;
  /** The other records that point at them again. */
  readonly pointing: number;
  readonly deadLinks: number;
}

/** Brings back the records of the types that the call holds. */
export async function restorePutAway(session: Session, call: string, types: readonly Entity[]): Promise<BroughtBack> {
  const { domain } = session.schema;
  const entries = await readEntries(session.tx, sql`call_id = ${call} ORDER BY id`);
  const steps = entries.flatMap((entry) => {
    const type = domain.model.byId(entry.entityId);
    if (entry.op === 'delete' && !types.some((one) => one === type)) return [];
    if (type?.kind !== 'entity' || !domain.isStored(type)) throw modelInTheWay('an entity that it wrote is gone');
    return { ...entry, type };
  });
  session.trail.restores = call;
  const returning = new Set(steps.flatMap(({ op, recordId }) => (op === 'delete' ? [recordId] : [])));
  const pointing = new Set<string>();
  let deadLinks = 0;
  for (const { op, run } of runsOf(await withOriginals(session, steps))) {
    const writes =
      op === 'update' ? await pointingAgain(session, run) : run.map((step) => undoingWrite(session, step.type, step));
    const alive = await withoutDeadLinks(session, writes);
    await writeBack(session, run, alive);
    deadLinks += writes.flatMap(targetsOf).length - alive.flatMap(targetsOf).length;
    for (const write of alive) if (!returning.has(write.id) && targetsOf(write).length > 0) pointing.add(write.id);
  }
  return { records: returning.size, pointing: pointing.size, deadLinks };
}
