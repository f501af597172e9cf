import { InvalidValue, isNumeric, readScalar, type Value } from '../../common/scalar.js';
import { isObject } from '../../common/text.js';
import type { Member } from '../../mdl/model/domain.js';

export const isIncrement = (given: unknown): given is { $inc: unknown } => isObject(given) && '$inc' in given;

/** The amount of `{"$inc": n}`, as a value of the member's type. */
export function readIncrement(member: Member, given: { $inc: unknown }): Value | InvalidValue {
  if (member.kind !== 'attribute' || !isNumeric(member.storedAs))
    return new InvalidValue('is no number, so $inc cannot add to it');
  if (Object.keys(given).length > 1) return new InvalidValue('takes $inc with nothing beside it');
  return readScalar(member.storedAs, given.$inc);
}
