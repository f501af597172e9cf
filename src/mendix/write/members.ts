import { sameName } from '../../common/text.js';
import type { Identity } from '../../mdl/model/elements.js';
import type { LocatedText } from '../../mdl/source.js';
import type { RequireFeature } from '../capabilities.js';
import { findNamed, type LocatedPart, remove, type StudioEdit, set } from './task.js';

type Holder = Pick<LocatedPart, 'part' | 'path'>;

interface Named {
  readonly name: LocatedText;
}

export interface Pair<Member> {
  readonly before: Member | undefined;
  readonly after: Member;
}

interface Side<Member> {
  readonly owner: Identity | undefined;
  readonly members: readonly Member[];
}

export function renameIn(
  holder: Holder | undefined,
  list: string,
  from: string,
  to: LocatedText & { readonly subject: string },
): StudioEdit[] {
  const found = findNamed(holder, list, from);
  const isTaken = !sameName(from, to.text) && findNamed(holder, list, to.text);
  return found && !isTaken && found.part.name !== to.text
    ? [set(`the new name of ${to.subject}`, `${found.path}/name`, to.text, to.at)]
    : [];
}

export function removeNamed(holder: Holder | undefined, list: string, name: string, subject: string): StudioEdit[] {
  const found = findNamed(holder, list, name);
  return found ? [remove(subject, `${holder?.path}/${list}`, found.index)] : [];
}

/** Pairs an entity's attributes, or an enumeration's values, before and after a change, by id or by name. */
export class Members<Member extends Named> {
  readonly pairs: readonly Pair<Member>[];
  readonly dropped: readonly Member[];
  readonly #owner: string;
  readonly #list: string;

  constructor(owner: string, list: string, before: Side<Member>, after: Side<Member>, need: RequireFeature) {
    const idIn = (side: Side<Member>, { name }: Member): string | undefined =>
      side.owner?.memberIds.get(name.text.toLowerCase());
    const byId = new Map(before.members.map((one) => [idIn(before, one), one]));
    const byName = new Map(before.members.map((one) => [one.name.text.toLowerCase(), one]));
    const keptIds = new Set(after.members.map((one) => idIn(after, one)));
    this.pairs = after.members.map((member) => {
      const [same, namesake] = [byId.get(idIn(after, member)), byName.get(member.name.text.toLowerCase())];
      if (same && namesake && same !== namesake) need('name-swaps', member.name.at, `${owner}.${member.name.text}`);
      return {
        before: same ?? (namesake && !keptIds.has(idIn(before, namesake)) ? namesake : undefined),
        after: member,
      };
    });
    const kept = new Set(this.pairs.map((pair) => pair.before));
    this.dropped = before.members.filter((one) => !kept.has(one));
    this.#owner = owner;
    this.#list = list;
  }

  renames(holder: Holder): StudioEdit[] {
    return this.pairs.flatMap(({ before, after: { name } }) =>
      before && before.name.text !== name.text
        ? renameIn(holder, this.#list, before.name.text, { ...name, subject: `${this.#owner}.${name.text}` })
        : [],
    );
  }

  /** Removes only what the script dropped, not a member that someone else has added since. */
  removals(holder: Holder | undefined): StudioEdit[] {
    return this.dropped.flatMap(({ name }) =>
      removeNamed(holder, this.#list, name.text, `${this.#owner}.${name.text}`),
    );
  }
}
