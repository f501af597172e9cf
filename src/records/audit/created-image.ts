import { cached } from '../../common/collections.js';
import { memoizeByObject } from '../../common/memoize.js';
import type { Value } from '../../common/scalar.js';
import type { Schema } from '../../core/index.js';
import { hasType, type Member } from '../../mdl/model/domain.js';
import { packValue } from '../../storage/audit-format.js';
import { type Image, toImageValue } from './images.js';
import { imageKey } from './numbering.js';

/** Gives a member's key and value, as they stand in a stored image. */
type Packer = (value: Value) => string;

function packerOf(schema: Schema, member: Member): Packer {
  const key = `"${imageKey(schema, member.id)}":`;
  const pack: Packer = (value) => key + packValue(toImageValue(schema.domain, member, value, 'after'));
  if (hasType(member, 'HashedString') || member.storedAs === 'binary') return pack;
  if (!hasType(member, 'Enumeration')) return (value) => key + JSON.stringify(value);
  const options = new Map<Value, string>();
  return (value) => cached(options, value, () => pack(value));
}

const packersIn = memoizeByObject((schema: Schema) => memoizeByObject((member: Member) => packerOf(schema, member)));

/** The stored after-image of a new record. Every create and every loaded row needs one, so no `Image` is made on the way. */
export function packCreated(schema: Schema, values: ReadonlyMap<Member, Value>, sets?: Image): string {
  const packerFor = packersIn(schema);
  const pairs: string[] = [];
  for (const [member, value] of values) {
    if (value !== null) pairs.push(packerFor(member)(value));
  }
  for (const id in sets) pairs.push(`"${imageKey(schema, id)}":${JSON.stringify(sets[id])}`);
  return `{${pairs.join()}}`;
}
