import type { Value } from '../../common/scalar.js';
import { type Domain, hasType, type Member } from '../../mdl/model/domain.js';
import type { Image, Kept } from '../../storage/audit-format.js';

export type { Image, Kept };

/** In the image of a deleted record that had been changed. Its space tells it from a member's id. */
export const VERSION_KEY = 'record version';

function optionIds(domain: Domain, member: Member): ReadonlyMap<string, string> | undefined {
  const type = member.kind === 'attribute' ? member.definition.type : undefined;
  return type?.name === 'Enumeration' ? domain.model.find('enumeration', type.enumeration.text)?.memberIds : undefined;
}

/** Only a before-image is ever written back, so only it needs hashes and bytes. */
export function keep(domain: Domain, member: Member, value: Value, side: 'before' | 'after'): Kept {
  if (typeof value !== 'string') return value;
  if (hasType(member, 'HashedString')) return { hash: side === 'before' ? value : '' };
  if (member.storedAs === 'binary') return { bytes: side === 'before' ? value : '' };
  const option = optionIds(domain, member)?.get(value.toLowerCase());
  return option === undefined ? value : { option, name: value };
}

/** The before-image of a whole record. It names the empty members too, to tell them from those that are added later. */
export function imageOf(domain: Domain, values: ReadonlyMap<Member, Value>): Image {
  const image: Image = {};
  for (const [member, value] of values) image[member.id] = keep(domain, member, value, 'before');
  return image;
}

export const isIdList = (kept: Kept | undefined): kept is readonly string[] => Array.isArray(kept);

export const isOption = (kept: Kept): kept is Extract<Kept, { option: string }> =>
  typeof kept === 'object' && kept !== null && 'option' in kept;

/** Hashes and bytes go back only into their own type, and nothing else does. */
export function fitsType(kept: NonNullable<Kept>, typeName: string): boolean {
  const marked = typeof kept === 'object' ? kept : {};
  return 'hash' in marked === (typeName === 'HashedString') && 'bytes' in marked === (typeName === 'Binary');
}

/** The value as it was stored. */
export function plainValue(kept: Kept): Value {
  if (kept === null || typeof kept !== 'object') return kept;
  if (isIdList(kept)) return null;
  return 'hash' in kept ? kept.hash : 'bytes' in kept ? kept.bytes : kept.name;
}

/** The name that the value has today or, if it is gone, the one that it had. */
export function optionName(domain: Domain, member: Member, kept: { option: string; name: string }): string {
  const ids = optionIds(domain, member);
  const values = member.kind === 'attribute' ? domain.enumerationValues(member.definition) : undefined;
  return values?.find(({ name }) => ids?.get(name.text.toLowerCase()) === kept.option)?.name.text ?? kept.name;
}
