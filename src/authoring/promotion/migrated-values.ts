import { groupBy } from '../../common/collections.js';
import { listSome } from '../../common/text.js';
import type { Slot } from '../../core/index.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { Session } from '../../records/index.js';
import { revisionsOf } from '../../workspace/history.js';
import { revisionOf } from '../../workspace/revision.js';
import { listStages, type StageFacts, type StoredStep } from '../../workspace/stages.js';
import { labelOf, type WantedSlot, wantedSlots } from '../migration/wanted-slots.js';
import { MovesByHand, sampleOf } from './moved-by-hand.js';
import { readStamps } from './stamps.js';

// A workspace may have moved values elsewhere before it dropped their element. Another that takes only the drop from
// it would be left without them.

export interface MigratedValues {
  /** Each name that the dropped entity, attribute or association has had, in lower case. */
  readonly dropped: readonly string[];
  /** The digests of the data steps that read it. */
  readonly steps?: readonly string[];
  /** The later members that were filled by hand while it was still there. */
  readonly into?: readonly string[];
}

const digestOf = (text: string): string => revisionOf(text).slice(0, 16);
const holdsValues = ({ kind }: Pick<Slot, 'kind'>): boolean => kind !== 'sequence' && kind !== 'index';

const slotsInUse = (domain: Domain): WantedSlot[] =>
  [...wantedSlots(domain, domain.storedEntities()).values()].filter(holdsValues);

/** The steps that have run and have not been taken back, by their digests. */
function stepsInEffect(stages: readonly Pick<StageFacts, 'step'>[]): Map<string, StoredStep> {
  const steps = new Map<string, StoredStep>();
  for (const { step } of stages) {
    if (step?.isUndone) steps.delete(digestOf(step.text));
    else if (step) steps.set(digestOf(step.text), step);
  }
  return steps;
}

/** A step that wrote nothing but the element itself has moved none of its values. */
function mayHaveMoved({ uses, writes }: StoredStep, element: string): boolean {
  const written = Object.values(writes?.entities ?? {});
  const staysInside =
    writes && written.every(({ created, updated }) => !created && updated.every((id) => id === element));
  return uses?.includes(element) === true && !staysInside;
}

/** Each name that the slot's element has had, in lower case. */
export async function namesOf({ tx, schema: { layout } }: Session, { element, table }: Slot): Promise<string[]> {
  const own = (await revisionsOf(tx, element)).map(({ document }) => document.name);
  const holder = [...layout.live(), ...layout.parked()].find(({ kind, name }) => kind === 'table' && name === table);
  const asMember = (holder ? await revisionsOf(tx, holder.element) : []).flatMap(({ document }) =>
    Object.entries(document.memberIds).flatMap(([key, id]) => (id === element ? `${document.name}.${key}` : [])),
  );
  return [...new Set([...own, ...asMember].map((name) => name.toLowerCase()))];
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
  const stages = await listStages(tx, 0, schema.version);
  const [ran, byHand] = [[...stepsInEffect(stages)], new MovesByHand(session, await readStamps(tx), stages)];
  const found: MigratedValues[] = [];
  for (const [element, slots] of groupBy(gone, (slot) => slot.element)) {
    const slot = slots.reduce((a, b) => (a.number > b.number ? a : b));
    const [madeIn, droppedIn] = [Math.min(...slots.map((one) => one.madeIn)), slot.parking?.change ?? 0];
    const steps = ran.flatMap(([digest, step]) => (mayHaveMoved(step, element) ? digest : []));
    const newer = inUse.flatMap((wanted) => {
      const made = wanted.member && !wanted.member.system ? layout.find(wanted.kind, wanted.element) : undefined;
      return made && made.madeIn > madeIn && made.madeIn < droppedIn ? { ...wanted, slot: made } : [];
    });
    const into = slot.kind === 'table' ? [] : await byHand.targetsOf(slot, newer);
    const dropped = steps.length + into.length > 0 ? await namesOf(session, slot) : [];
    if (dropped.length > 0)
      found.push({ dropped, ...(steps.length > 0 && { steps }), ...(into.length > 0 && { into }) });
  }
  return found;
}

/**
 * Describes the values that a change of the session's model to `next` would park, and that are not migrated here.
 * `coming` are the stages that the change replays.
 */
export async function unmigratedValues(
  session: Session,
  next: Domain,
  migrated: readonly MigratedValues[],
  coming: readonly StageFacts[] = [],
): Promise<string[]> {
  if (migrated.length === 0) return [];
  const { tx, schema: previous } = session;
  const ran = stepsInEffect([...(await listStages(tx, 0, previous.version)), ...coming]);
  const staying = slotsInUse(next);
  const shapes = new Map(staying.map(({ element, shape }) => [element, shape]));
  const byLabel = new Map(staying.map((slot) => [labelOf(slot).toLowerCase(), slot]));
  const isFilled = async (name: string): Promise<boolean> => {
    const wanted = byLabel.get(name.toLowerCase());
    const slot = wanted && previous.layout.find(wanted.kind, wanted.element);
    return slot !== undefined && (await sampleOf(session, slot, 1)).length > 0;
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
    const isMissed = empty.length > 0 || steps.some((digest) => !ran.has(digest));
    if (isMissed && (await sampleOf(session, slot, 1)).length > 0) lines.push(`${labelOf(held)} (${how})`);
  }
  return lines;
}
