import type { InvalidValue, Value } from '../../common/scalar.js';
import { type AttributeMember, type Domain, hasType } from '../../mdl/model/domain.js';
import { readDefault, readValue } from '../../mdl/model/values.js';

/** An attribute as one version of the model defines it. */
export interface Definition {
  readonly domain: Domain;
  readonly member: AttributeMember;
}

/** Converts a value to the attribute's type, as if it had been typed in. A Boolean is never empty. */
export function convertValue(value: Value, { domain, member }: Definition): Value | InvalidValue {
  if (value !== null) return readValue(domain, member.definition.type, String(value));
  return hasType(member, 'Boolean') ? readDefault(domain, member.definition, new Date()) : null;
}

export const isSame = (a: Value | InvalidValue, b: Value): boolean =>
  a === null || b === null ? a === b : String(a) === String(b);

/** If the original converts to what is held, nothing has been written over it since. */
export const convertsTo = (original: Value, definition: Definition, held: Value): boolean =>
  isSame(convertValue(original, definition), held);
