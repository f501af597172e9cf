import { didYouMean } from '../../common/near-name.js';
import { quote, sameName } from '../../common/text.js';
import { Problem } from '../problems.js';
import type { LocatedText, Passage, Span } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { cursorOver } from '../syntax/passage.js';

export const TIMING_FIELDS = [
  'Multiplier',
  'MinuteOffset',
  'MonthOffset',
  'HourOfDay',
  'MinuteOfHour',
  'Weekdays',
  'Weekday',
  'DaySelector',
  'DayOfMonth',
  'Month',
] as const;

const FIELDS = [
  'Microflow',
  'Repeat',
  ...TIMING_FIELDS,
  'TimeZone',
  'StartDateTime',
  'OnOverlap',
  'Enabled',
  'Excluded',
  'Documentation',
  'ExportLevel',
  'Folder',
] as const;

export type Field = (typeof FIELDS)[number];

export const invalid = (at: Span, message: string): Problem => new Problem('invalid-definition', at, message);

/** The one of the words that was written, in any case. */
export function wordAmong<Word extends string>(what: string, written: LocatedText, words: readonly Word[]): Word {
  const word = words.find((one) => sameName(one, written.text));
  if (word) return word;
  const advice = `${didYouMean(written.text, words)} It takes ${words.join(', ')}.`;
  throw invalid(written.at, `${what} has no ${quote(written.text)}.${advice}`);
}

function parseValue(cursor: Cursor): LocatedText {
  if (cursor.peek().kind === 'string') return cursor.take('string', 'a value');
  if (!cursor.seesName()) return cursor.number('a value');
  const name = cursor.dottedName('a value');
  if (cursor.sees('/')) throw invalid(name.at, "A zone's name needs quotes, as in 'Europe/Berlin'.");
  return name;
}

/** The `Key: value` list of a scheduled event. Each reader throws a Problem for a value that does not fit. */
export class Fields {
  readonly #values = new Map<Field, LocatedText>();
  readonly #at: Span;

  constructor(body: Passage) {
    this.#at = body.at;
    const cursor = cursorOver(body);
    if (cursor.accept('folder')) cursor.string();
    cursor.parenthesized(() => {
      const key = cursor.name("a field's name");
      const field = wordAmong('A scheduled event', key, FIELDS);
      if (this.#values.has(field)) throw invalid(key.at, `${field} is given twice.`);
      cursor.expect(':');
      this.#values.set(field, parseValue(cursor));
    });
    if (cursor.peek().kind !== 'end') throw cursor.unexpected('";"');
  }

  find(field: Field): LocatedText | undefined {
    return this.#values.get(field);
  }

  require(field: Field): LocatedText {
    const value = this.find(field);
    if (value) return value;
    throw invalid(this.#at, `The scheduled event needs its ${field}.`);
  }

  /** Without `otherwise`, the field is required. The same holds for `number`. */
  word<Word extends string>(field: Field, words: readonly Word[], otherwise?: Word): Word {
    return otherwise && !this.find(field) ? otherwise : wordAmong(field, this.require(field), words);
  }

  flag(field: Field): boolean {
    return this.word(field, ['true', 'false'], 'false') === 'true';
  }

  number(field: Field, least: number, most: number, otherwise?: number): number {
    if (otherwise !== undefined && !this.find(field)) return otherwise;
    const { text, at } = this.require(field);
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw invalid(at, `${field} must be a whole number from ${least} to ${most}, not ${quote(text)}.`);
  }

  /** Periods that do not divide the hour, the day or the year would drift. */
  multiplier(whole: number): number {
    const divisors = Array.from({ length: whole }, (_, index) => index + 1).filter((one) => whole % one === 0);
    const written = this.find('Multiplier');
    if (!written || divisors.includes(Number(written.text))) return Number(written?.text ?? 1);
    throw invalid(written.at, `Multiplier must divide ${whole}, so it is one of ${divisors.join(', ')}.`);
  }
}
