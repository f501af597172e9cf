import Big from 'big.js';
import type { Calendar } from '../../common/calendar.js';
import { Numeral } from '../../common/numeral.js';
import { InvalidValue } from '../../common/scalar.js';
import { isObject } from '../../common/text.js';
import { EACH, type JsonPath, ONE_OR_EACH } from '../../mdl/mappings/bound.js';
import type { ValueType } from '../../mdl/microflow/bound.js';
import type { Domain } from '../../mdl/model/domain.js';
import { type DataType, STORED_AS, wallClockOf } from '../../mdl/model/elements.js';
import { readValue } from '../../mdl/model/values.js';
import { fromStored, type MicroflowValue, toStored } from '../../objects/index.js';
import type { Refusal } from './parse-message.js';

/** A value in a message, and the way to it. A missing one is undefined. */
export interface Place {
  readonly json: unknown;
  readonly outer?: Place;
  readonly step?: string | number;
}

export const pathStep = (step: string | number): string =>
  typeof step === 'string' && /^[A-Za-z_]\w*$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;

/** Such as `$.books[2].isbn`. */
export const pathOf = ({ outer, step }: Place): string =>
  outer && step !== undefined ? pathOf(outer) + pathStep(step) : '$';

const isNumber = (json: unknown): boolean => typeof json === 'number' || json instanceof Numeral;
const isAbsent = ({ json }: Place): boolean => json === undefined || json === null;

function describeJson(json: unknown): string {
  if (Array.isArray(json)) return 'an array';
  if (isNumber(json)) return 'a number';
  return typeof json === 'object' ? 'an object' : typeof json === 'string' ? 'text' : 'a Boolean';
}

const DECIMAL = /^-?\d{1,100}(\.\d{1,100})?(e[+-]?\d{1,3})?$/i;

/** The type in which a microflow's parameter is read. Its Integer has 64 bits. */
export function dataTypeOf(type: ValueType): DataType {
  if (type.kind === 'enumeration') return { name: 'Enumeration', enumeration: type.enumeration.name };
  if (type.kind === 'DateTime') return { name: 'DateTime', wallClock: type.wallClock };
  if (type.kind === 'Integer' || type.kind === 'Long') return { name: 'Long' };
  const isPlain = type.kind === 'Decimal' || type.kind === 'Boolean' || type.kind === 'Binary';
  return isPlain ? { name: type.kind } : { name: 'String', length: 0 };
}

/** Finds the values of a parsed message, and gives them their types. */
export class MessageReader {
  constructor(
    readonly domain: Domain,
    readonly calendar: Calendar,
    readonly refuse: Refusal,
  ) {}

  #wrongKind(place: Place, wanted: string): Error {
    return this.refuse(`${pathOf(place)} must be ${wanted}, not ${describeJson(place.json)}.`);
  }

  requireObject(place: Place): Readonly<Record<string, unknown>> {
    if (isObject(place.json) && !isNumber(place.json)) return place.json;
    throw this.#wrongKind(place, 'an object');
  }

  member(outer: Place, key: string): Place {
    const object = isAbsent(outer) ? undefined : this.requireObject(outer);
    // A `null` on the way empties what lies beyond it.
    return { outer, step: key, json: object ? (Object.hasOwn(object, key) ? object[key] : undefined) : outer.json };
  }

  at(start: Place, keys: readonly string[]): Place {
    return keys.reduce((place, key) => this.member(place, key), start);
  }

  /** The values at the end of the path, without those that are missing. A `null` counts only as an array's item. */
  *follow(place: Place, path: JsonPath, from = 0): Generator<Place> {
    const step = path[from];
    if (isAbsent(place)) {
      if (step === undefined && typeof place.step === 'number') yield place;
    } else if (step === undefined) yield place;
    else if (step !== EACH && step !== ONE_OR_EACH) yield* this.follow(this.member(place, step), path, from + 1);
    else if (Array.isArray(place.json)) {
      for (const [index, json] of place.json.entries())
        yield* this.follow({ json, outer: place, step: index }, path, from + 1);
    } else if (step === ONE_OR_EACH) yield* this.follow(place, path, from + 1);
    else throw this.#wrongKind(place, 'an array');
  }

  value(place: Place, type: DataType): MicroflowValue {
    const { json } = place;
    if (isAbsent(place) || (json === '' && (type.name === 'DateTime' || type.name === 'Enumeration')))
      return type.name === 'Boolean' ? false : null;
    if (typeof json === 'object' && !isNumber(json)) throw this.#wrongKind(place, 'a single value');
    // A Decimal keeps all its places until it is stored, like any that a microflow works out.
    const decimal = type.name === 'Decimal' && DECIMAL.test(String(json)) ? new Big(String(json)) : undefined;
    const value = decimal
      ? toStored('decimal', decimal)
      : readValue(this.domain, type, type.name === 'String' ? String(json) : json, this.calendar);
    if (value instanceof InvalidValue)
      throw this.refuse(`${pathOf(place)} does not fit the type ${type.name}.`, value.about(pathOf(place)));
    return decimal ?? fromStored(STORED_AS[type.name], value, wallClockOf(type));
  }
}
