import { memoizeByObject } from '../../common/memoize.js';
import { isObject } from '../../common/text.js';
import type { Span } from '../../mdl/source.js';
import type { RequireFeature } from '../capabilities.js';
import type { PartIdentity, WantedPart } from '../encode/wanted.js';
import { type Json, Part, valueAt } from '../part.js';
import { differences } from './compare.js';
import { matchParts } from './match-parts.js';
import { add, type LocatedPart, remove, type StudioEdit, set, type Update } from './task.js';

type Held = Pick<LocatedPart, 'part' | 'path'>;

/** Gives the identity of each element of a holder's list, or undefined for one that stays whatever a script says. */
export type Identify = (parts: readonly Part[], list: string, holder: Part) => (PartIdentity | undefined)[];

const isOrdered = (list: string): boolean => /(activities|items)$/.test(list);
const isEqual = (a: unknown, b: unknown): boolean => JSON.stringify(a || null) === JSON.stringify(b || null);

const contentOf: (part: WantedPart) => string = memoizeByObject(
  ({ kind, keys, fields, pointers, gaps, lists = {} }: WantedPart) =>
    JSON.stringify([kind, keys, fields, pointers, gaps]) +
    Object.values(lists).map((list) => `[${list.map(contentOf)}]`),
);

const isSameList = (a: readonly WantedPart[], b: readonly WantedPart[] | undefined): boolean =>
  a.length === b?.length && a.every((one, index) => b[index] && contentOf(one) === contentOf(b[index]));

const changedFields = ({ fields = {} }: WantedPart, before: WantedPart | undefined): [string, unknown][] =>
  Object.entries(fields).filter(([key, value]) => !before?.fields || !isEqual(before.fields[key], value));

/** An element that loses a field, or gets another type, must be replaced as a whole. */
const needsReplacing = (held: unknown, wanted: unknown): boolean =>
  differences(held, wanted).some(({ isLeaf, wanted: value }) => !isLeaf || value === null);

const withoutNulls = (value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).filter(([, one]) => one !== null)) : value;

/** Reports all that cannot be written of what the script changes. `at` is the script's statement. */
export function requireForPart(
  wanted: WantedPart,
  before: WantedPart | undefined,
  need: RequireFeature,
  at: Span,
): void {
  const place = wanted.at.source === at.source ? wanted.at : at;
  for (const [feature, subject, value] of [...(wanted.gaps ?? []), ...((!before && wanted.constructorGaps) || [])])
    if (!isEqual(value, before?.gaps?.find((gap) => gap[1] === subject)?.[2])) need(feature, place, subject);
  for (const [key, value] of changedFields(wanted, before)) {
    const earlier = before?.fields?.[key];
    if (isObject(earlier) && needsReplacing(earlier, value))
      need('replace-elements', place, `The ${key} of ${wanted.what}`);
  }
  for (const [key, list] of Object.entries(wanted.lists ?? {})) {
    const earlier = before?.lists?.[key] ?? [];
    for (const [index, place] of matchParts(list, earlier, isOrdered(key)).entries())
      if (list[index]) requireForPart(list[index], earlier[place], need, at);
  }
}

/**
 * Finds the edits that take an element of Studio Pro from what a script found to what it wants. It leaves alone
 * whatever is the same in both, so that keeps its identity and all that we do not understand in it.
 */
export class PartEditor {
  readonly removals: Update[] = [];
  readonly removed: Part[] = [];
  readonly changes: Update[] = [];
  readonly pointers: Update[] = [];
  readonly additions: Update[] = [];
  readonly #identify: Identify;
  /** Whether the script states the whole document, so that elements which it has not seen go too. */
  readonly #isWhole: boolean;

  constructor(identify: Identify, isWhole: boolean) {
    this.#identify = identify;
    this.#isWhole = isWhole;
  }

  /** The edits to send next. Elements are added one at a time, because the server does not keep the order of several. */
  next(choose: (additions: readonly Update[]) => Update | undefined = ([first]) => first): StudioEdit[] {
    const addition = choose(this.additions);
    return [this.removals, this.changes, this.pointers].find(({ length }) => length) ?? (addition ? [addition] : []);
  }

  compare(held: Held, wanted: WantedPart, before: WantedPart | undefined, subject = wanted.what): this {
    const { part, path } = held;
    for (const [key, value] of changedFields(wanted, before)) {
      const [now, what] = [valueAt(part.json, `/${key}`), `the ${key} of ${subject}`];
      const all = needsReplacing(now, value) ? [{ path: '', wanted: withoutNulls(value) }] : differences(now, value);
      this.changes.push(...all.map((one) => set(what + one.path, `${path}/${key}${one.path}`, one.wanted)));
    }
    for (const [key, value] of Object.entries(wanted.pointers ?? {})) {
      const index = part.parts('outcomes').findIndex((one) => one.text('value') === value);
      const idOf = `${path}/outcomes/${index}`;
      if (index >= 0 && valueAt(part.json, `/${key}`) !== `$id(${idOf})`)
        this.pointers.push({ ...set(`the ${key} of ${subject}`, `${path}/${key}`, undefined), idOf });
    }
    for (const [key, list] of Object.entries(wanted.lists ?? {}))
      if (!isSameList(list, before?.lists?.[key])) this.#compareList(held, key, list, before?.lists?.[key], subject);
    return this;
  }

  #compareList(
    { part, path: holderPath }: Held,
    key: string,
    wanted: readonly WantedPart[],
    before: readonly WantedPart[] | undefined,
    subject: string,
  ): void {
    const path = `${holderPath}/${key}`;
    const parts = new Part({ list: valueAt(part.json, `/${key}`) }).parts('list');
    const identities = this.#identify(parts, key, part);
    const places = matchParts(wanted, identities, isOrdered(key));
    const seen = before && !this.#isWhole ? matchParts(before, identities, false) : undefined;
    for (const [index, one] of parts.entries()) {
      const identity = identities[index];
      if (!identity || places.includes(index) || seen?.includes(index) === false) continue;
      this.removals.push(remove(`the ${identity.kind} ${identity.keys[0] ?? ''} of ${subject}`, path, index));
      this.removed.push(one);
    }
    const earlier = matchParts(wanted, before ?? [], isOrdered(key));
    // The first step comes after the start.
    let next = !isOrdered(key) ? parts.length : Number(/Start/.test(parts[0]?.kind ?? ''));
    for (const [index, one] of wanted.entries()) {
      const [place = -1, was, what] = [places[index], before?.[earlier[index] ?? -1], `${one.what} of ${subject}`];
      const found = parts[place];
      if (found && isOrdered(key)) next = place + 1;
      if (found && !(was && contentOf(was) === contentOf(one)))
        this.compare({ part: found, path: `${path}/${place}` }, one, was, what);
      if (!found) this.additions.push(addition(`${what} (${index + 1})`, part, holderPath, key, one.made, next));
    }
  }
}

/** An outcome that Studio Pro has made may have no flow yet. */
function addition(what: string, holder: Part, path: string, list: string, value: Json, index: number): Update {
  if (list.startsWith('flow/') && !holder.has('flow'))
    return set(what, `${path}/flow`, { $Type: 'Workflows$Flow', activities: [value] });
  return { ...add(what, `${path}/${list}`, value), operation: { type: 'add', value, index } };
}
