import { ModelwrightError } from '../../common/errors.js';
import { requireGxName } from '../model/names.js';
import { memberElementsOf, memberNameOf, type StructureMember } from '../model/structure.js';
import { append, remove, replace, type Splice } from '../xml/splice.js';
import { childOf, type SourceElement } from '../xml/tree.js';
import { addChild, innerMargin } from './parts.js';

/** Returns a member's XML, by editing its old element or by making a new one. */
export type MemberWriter = (member: StructureMember, old: SourceElement | undefined, margin: string) => string;

export const invalidStructure = (message: string, hint?: string): ModelwrightError =>
  new ModelwrightError('INVALID_ARGUMENT', message, { hint });

/** Refuses bad and repeated names, and the fields that mean nothing in such a structure. */
export function checkMembers(
  members: readonly StructureMember[],
  unused: {
    readonly byLevels: readonly (keyof StructureMember)[];
    readonly byOthers: readonly (keyof StructureMember)[];
  },
): void {
  const seen = new Set<string>();
  for (const member of members) {
    const { name, structure } = member;
    requireGxName(name, 'a member');
    if (seen.has(name.toLowerCase())) throw invalidStructure(`${name} stands twice in one level.`);
    seen.add(name.toLowerCase());
    const stray = (structure ? unused.byLevels : unused.byOthers).find((field) => member[field]);
    if (stray) throw invalidStructure(`${name} is ${structure ? 'a level' : 'a member'} that cannot have ${stray}.`);
    if (structure) checkMembers(structure, unused);
  }
}

/** Sets a level's members. An existing member keeps its element, with its GUID and any content that we do not know. */
export function setMembers(level: SourceElement, members: readonly StructureMember[], write: MemberWriter): Splice[] {
  const old = memberElementsOf(level);
  const keyOf = (name: string, isLevel: boolean): string => `${isLevel} ${name.toLowerCase()}`;
  const byKey = new Map(old.map((one) => [keyOf(memberNameOf(one), one.name === 'Level'), one]));
  const margin = innerMargin(level);
  const written = members.map((one) => write(one, byKey.get(keyOf(one.name, one.structure !== undefined)), margin));
  if (old.length === 0) return written.length > 0 ? [append(level, written)] : [];
  return old.map((element, index) => {
    const here = written.slice(index, index === old.length - 1 ? undefined : index + 1);
    return here.length > 0 ? replace(element, here.join(margin)) : remove(element);
  });
}

export function setRootLevel(part: SourceElement, root: StructureMember, write: MemberWriter): Splice {
  const old = childOf(part, 'Level');
  const xml = write(root, old, innerMargin(part));
  return old ? replace(old, xml) : addChild(part, xml);
}
