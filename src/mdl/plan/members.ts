import { type Element, memberNamesById } from '../model/elements.js';
import type { LocatedText } from '../source.js';
import { type ElementChange, sidesOf } from './plan.js';

/** An attribute or an enumeration value, by its name before a change and after it. */
export interface MemberPair {
  readonly before?: LocatedText;
  readonly after?: LocatedText;
}

/** A name that a change removes from the model. Members are written `Module.Element.Member`. */
export interface RemovedName {
  readonly kind: string;
  readonly from: string;
  /** Its new name. Absent if it is dropped. */
  readonly to?: string;
}

export function pairMembers(previous: Element, next: Element): MemberPair[] {
  const [before, after] = [memberNamesById(previous), memberNamesById(next)];
  return [...new Set([...before.keys(), ...after.keys()])].map((id) => ({
    before: before.get(id),
    after: after.get(id),
  }));
}

export const memberKindOf = ({ kind }: Element): string => (kind === 'entity' ? 'attribute' : 'enumeration value');

export function removedBetween(previous: Element, next: Element | undefined): RemovedName[] {
  const own = { kind: previous.kind, from: previous.name.text, to: next?.name.text };
  const members = (next ? pairMembers(previous, next) : []).flatMap(({ before, after }) =>
    before && before.text !== after?.text
      ? [{ kind: memberKindOf(previous), from: `${own.from}.${before.text}`, to: after && `${own.to}.${after.text}` }]
      : [],
  );
  return own.from === own.to ? members : [own, ...members];
}

export function removedNames(changes: readonly ElementChange[]): RemovedName[] {
  return changes.map(sidesOf).flatMap(([previous, next]) => (previous ? removedBetween(previous, next) : []));
}
