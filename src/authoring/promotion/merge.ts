import { isDeepStrictEqual } from 'node:util';
import { fromDocument, MDL_LANGUAGE, toDocument } from '../../mdl/documents.js';
import { undoWithin } from '../../mdl/plan/undo.js';
import { carryStepIds } from '../../mdl/workflows/step-ids.js';
import { type Document, newDocumentId } from '../../workspace/documents.js';
import type { Difference } from '../../workspace/history.js';
import type { Library } from '../../workspace/library.js';
import { idOfDifference } from '../../workspace/stages.js';
import { orBuiltIn } from '../insight/diffs.js';

/** The side that wins where both have changed one part. */
export type Side = 'source' | 'here';

/** For what both workspaces made under one name: the id that it has here, by the id that it has on the clone. */
export type Ids = Readonly<Record<string, string>>;

export function withIds({ before, after }: Difference, ids: Ids): Difference {
  const here = (id: string): string => (Object.hasOwn(ids, id) ? (ids[id] ?? id) : id);
  const translate = (document: Document | undefined): Document | undefined =>
    document && {
      ...document,
      id: here(document.id),
      memberIds: Object.fromEntries(Object.entries(document.memberIds).map(([key, id]) => [key, here(id)])),
    };
  return { before: translate(before), after: translate(after) };
}

/** Pairs each document and member that the differences create with one of that name that was made here meanwhile. */
export function namesakeIds(library: Library, differences: readonly Difference[]): Ids {
  const touched = new Set(differences.map(idOfDifference));
  const ids: Record<string, string> = {};
  for (const { before, after } of differences) {
    if (!after) continue;
    const namesake = before ? undefined : library.find(after);
    const current = library.get(after.id) ?? (namesake && !touched.has(namesake.id) ? namesake : undefined);
    if (current && current.id !== after.id) ids[after.id] = current.id;
    // A workflow's steps are keyed by position, which says nothing of their being the same.
    if (current?.language !== MDL_LANGUAGE || current.kind === 'workflow') continue;
    const [had, has, held] = [before, after, current].map((one) => new Set(Object.values(one?.memberIds ?? {})));
    for (const [key, id] of Object.entries(after.memberIds)) {
      const own = Object.hasOwn(current.memberIds, key) ? current.memberIds[key] : undefined;
      if (own && !had?.has(id) && !held?.has(id) && !had?.has(own) && !has?.has(own)) ids[id] = own;
    }
  }
  return ids;
}

/** Returns what becomes of the document, which is absent if it goes, or undefined if both sides changed the same part. */
function mergeDocument(
  held: Document | undefined,
  difference: Difference,
  prefer?: Side,
): Pick<Difference, 'after'> | undefined {
  if (isDeepStrictEqual(held, difference.before)) return difference;
  if (isDeepStrictEqual(held, difference.after)) return { after: held };
  const some = difference.before ?? difference.after;
  const [current, before, after] = [held, difference.before, difference.after].map(
    (one) => some && orBuiltIn(one, some),
  );
  if (current?.language === MDL_LANGUAGE && before && after) {
    const kept = new Set([current, after].flatMap(({ memberIds }) => Object.values(memberIds)));
    const droppedOnBoth = new Set(Object.values(before.memberIds).filter((id) => !kept.has(id)));
    // To make a change is to undo its opposite.
    const winner = prefer && (prefer === 'here' ? 'current' : 'before');
    const element = undoWithin(fromDocument(current), fromDocument(after), fromDocument(before), {
      winner,
      without: droppedOnBoth,
    });
    if (element) return { after: toDocument(element) };
  }
  return prefer && { after: prefer === 'here' ? held : difference.after };
}

/** Running instances know their steps by the ids that these have here, which differ once both sides have changed a workflow. */
function withStepIdsOf(
  held: Document | undefined,
  { before }: Difference,
  merged: Document | undefined,
): Document | undefined {
  if (held?.language !== MDL_LANGUAGE || held.kind !== 'workflow' || !merged || isDeepStrictEqual(held, before))
    return merged;
  const [current, next] = [fromDocument(held), fromDocument(merged)];
  if (current.kind !== 'workflow' || next.kind !== 'workflow') return merged;
  return { ...merged, memberIds: Object.fromEntries(carryStepIds(next, [current], newDocumentId)) };
}

function describeConflict(held: Document | undefined, { before, after }: Difference): string {
  const { kind, name } = held ?? before ?? after ?? {};
  if (!held) return `the ${kind} ${name} was changed there, and is gone here`;
  if (!after) return `the ${kind} ${name} was dropped there, and changed here`;
  return `the ${kind} ${name} was ${before ? 'changed' : 'made'} on both sides`;
}

/** What the clone's differences do to the documents here, and the conflicts that keep them from it. */
export function mergeDifferences(
  library: Library,
  differences: readonly Difference[],
  prefer?: Side,
): { merged: Difference[]; conflicts: string[] } {
  const [merged, conflicts]: [Difference[], string[]] = [[], []];
  for (const difference of differences) {
    const held = library.get(idOfDifference(difference));
    const outcome = mergeDocument(held, difference, prefer);
    if (outcome) merged.push({ before: held, after: withStepIdsOf(held, difference, outcome.after) });
    else conflicts.push(describeConflict(held, difference));
  }
  return { merged, conflicts };
}
