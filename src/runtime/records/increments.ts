import Big from 'big.js';
import { isNumeric, readScalar, Unfit, type Value } from '../../common/scalar.js';
import { isObject } from '../../common/text.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Input } from './input.js';

export const isIncrement = (given: unknown): given is { $inc: unknown } => isObject(given) && '$inc' in given;

/** The amount of `{"$inc": n}`, as a value of the member's type. */
export function readIncrement(member: Member, given: { $inc: unknown }): Value | Unfit {
  if (member.kind !== 'attribute' || !isNumeric(member.storedAs))
    return new Unfit('is no number, so $inc cannot add to it');
  if (Object.keys(given).length > 1) return new Unfit('takes $inc with nothing beside it');
  return readScalar(member.storedAs, given.$inc);
}

/**
 * Puts the sums in place of the amounts. An empty field counts as 0. No other write can come between the reading
 * of `held` and the storing of the sum, because write transactions are serializable.
 */
export function addIncrements(input: Input, held: ReadonlyMap<Member, Value>): void {
  for (const member of input.increments ?? []) {
    if (!input.values.has(member)) continue;
    const exact = new Big(String(held.get(member) ?? 0)).plus(String(input.values.get(member)));
    const sum = readScalar(member.storedAs, exact.toFixed());
    // The sum is not named, as a key that may not read would learn the value from it.
    if (sum instanceof Unfit) input.faults.set(member, `${member.name} cannot hold the sum that $inc gives.`);
    else input.values.set(member, sum);
  }
}
