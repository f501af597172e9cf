import { groupBy } from '../../common/collections.js';
import { listSome } from '../../common/text.js';
import type { Slot } from '../../core/index.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { Session } from '../../records/index.js';
import { entriesOfRecords, hasOp, startOfCall } from '../../records/index.js';
import { type Connection, queryColumn } from '../../storage/database.js';
import { raw, sql } from '../../storage/sql.js';
import { revisionsOf } from '../../workspace/history.js';
import { revisionOf } from '../../workspace/revision.js';
import { listStages } from '../../workspace/stages.js';
import { idsWithValues } from '../migration/park.js';
import { labelOf, type WantedSlot, wantedSlots } from '../migration/wanted-slots.js';
import { readStamps } from './stamps.js';

// A workspace may have moved values elsewhere before it dropped their element. Another that takes only the drop from
// it would be left without them.

export interface MigratedValues {
  /** Each name that the dropped entity, attribute or association has had, in lower case. */
  readonly dropped: readonly string[];
  /** The digests of the data steps that read it. */
  readonly steps?: readonly string[];
  /** Without steps: the later members that were filled by hand while it was still there. */
  readonly into?: readonly string[];
}

const SAMPLE = 200;

const digestOf = (text: string): string => revisionOf(text).slice(0, 16);
const holdsValues = ({ kind }: Pick<Slot, 'kind'>): boolean => kind !== 'sequence' && kind !== 'index';

const slotsInUse = (domain: Domain): WantedSlot[] =>
  [...wantedSlots(domain, domain.storedEntities()).values()].filter(holdsValues);

const sampleOf = (tx: Connection, slot: Slot, size: number): Promise<string[]> =>
  queryColumn(tx, sql`SELECT DISTINCT id FROM (${idsWithValues(slot)}) held ORDER BY id LIMIT ${raw(size)}`);

async function namesOf({ tx, schema: { layout } }: Session, { element, table }: Slot): Promise<string[]> {
  const own = (await revisionsOf(tx, element)).map(({ document }) => document.name);
  const holder = [...layout.live(), ...layout.parked()].find(({ kind, name }) => kind === 'table' && name === table);
  const asMember = (holder ? await revisionsOf(tx, holder.element) : []).flatMap(({ document }) =>
    Object.entries(document.memberIds).flatMap(([key, id]) => (id === element ? `${document.name}.${key}` : [])),
  );
  return [...new Set([...own, ...asMember].map((name) => name.toLowerCase()))];
}

/** The members, newer than the slot, that were updated before its drop in at least half of the records with a value. */
async function filledByHand(session: Session, slot: Slot, newer: readonly WantedSlot[], at: string): Promise<string[]> {
  const ids = newer.length > 0 ? await sampleOf(session.tx, slot, SAMPLE) : [];
  if (ids.length === 0) return [];
  const updated = new Map(newer.map(({ element }) => [element, new Set<string>()]));
  for await (const entries of entriesOfRecords(session, ids, hasOp('update'))) {
    for (const { call, recordId, after = {} } of entries)
      if (startOfCall(call) <= new Date(at)) for (const id of Object.keys(after)) updated.get(id)?.add(recordId);
  }
  return newer.filter(({ element }) => 2 * (updated.get(element)?.size ?? 0) >= ids.length).map(labelOf);
}

/** What the session's workspace has migrated and then dropped, in the changes after `since`. */
export async function migratedValues(session: Session, since = 0): Promise<MigratedValues[]> {
  const { tx, schema } = session;
  const { layout } = schema;
  const inUse = slotsInUse(schema.domain);
  const live = new Set(inUse.map(({ element }) => element));
  const gone = [...layout.parked(), ...layout.purged()].filter(
    (slot) => holdsValues(slot) && !live.has(slot.element) && (slot.parking?.change ?? 0) > since,
  );
  if (gone.length === 0) return [];
  const [stages, changes] = [await listStages(tx, 0, schema.version), await readStamps(tx)];
  const parked = new Set(layout.parked());
  const found: MigratedValues[] = [];
  for (const [element, slots] of groupBy(gone, (slot) => slot.element)) {
    const slot = slots.reduce((a, b) => (a.number > b.number ? a : b));
    const [madeIn, droppedIn] = [Math.min(...slots.map((one) => one.madeIn)), slot.parking?.change ?? 0];
    const steps = stages.flatMap(({ step }) => (step?.uses?.includes(element) ? digestOf(step.text) : []));
    const newer = inUse.filter(({ kind, element, member }) => {
      const made = layout.find(kind, element)?.madeIn ?? 0;
      return member && !member.system && made > madeIn && made < droppedIn;
    });
    const isByHand = steps.length === 0 && parked.has(slot) && slot.kind !== 'table';
    const into = isByHand ? await filledByHand(session, slot, newer, changes[droppedIn - 1]?.madeAt ?? '') : [];
    const dropped = steps.length + into.length > 0 ? await namesOf(session, slot) : [];
    if (dropped.length > 0) found.push(steps.length > 0 ? { dropped, steps: [...new Set(steps)] } : { dropped, into });
  }
  return found;
}

/** Describes the values that a change of the session's model to `next` would park, and that are not migrated here. */
export async function unmigratedValues(
  { tx, schema: previous }: Session,
  next: Domain,
  migrated: readonly MigratedValues[],
): Promise<string[]> {
  if (migrated.length === 0) return [];
  const ran = new Set<string>();
  for (const { step } of await listStages(tx, 0, previous.version))
    if (step) ran[step.isUndone ? 'delete' : 'add'](digestOf(step.text));
  const staying = slotsInUse(next);
  const shapes = new Map(staying.map(({ element, shape }) => [element, shape]));
  const byLabel = new Map(staying.map((slot) => [labelOf(slot).toLowerCase(), slot]));
  const isFilled = async (name: string): Promise<boolean> => {
    const wanted = byLabel.get(name.toLowerCase());
    const slot = wanted && previous.layout.find(wanted.kind, wanted.element);
    return slot !== undefined && (await sampleOf(tx, slot, 1)).length > 0;
  };
  const lines: string[] = [];
  for (const held of slotsInUse(previous.domain)) {
    const { kind, element, entity, member } = held;
    const slot = previous.slot(kind, member ?? entity);
    if (shapes.get(element) === slot.shape) continue;
    const name = (member && member.kind !== 'attribute' ? member.definition.name.text : labelOf(held)).toLowerCase();
    const { steps = [], into = [] } = migrated.findLast(({ dropped }) => dropped.includes(name)) ?? {};
    const empty: string[] = [];
    for (const one of into) if (!(await isFilled(one))) empty.push(one);
    const how = empty.length > 0 ? `by hand, into ${listSome(empty)}` : 'by a data step';
    const isMissed = empty.length > 0 || (steps.length > 0 && !steps.some((digest) => ran.has(digest)));
    if (isMissed && (await sampleOf(tx, slot, 1)).length > 0) lines.push(`${labelOf(held)} (${how})`);
  }
  return lines;
}
