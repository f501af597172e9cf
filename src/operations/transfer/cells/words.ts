import { groupBy } from '../../../common/collections.js';
import type { EnumerationValue } from '../../../mdl/model/elements.js';

/** Without case, width or accents. */
export const plainLetters = (text: string): string =>
  text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .toLowerCase();

/** As people type them, and as spreadsheets in some languages save them. Access saves true as -1. */
const TRUE = 'true t yes y 1 -1 on x ✓ ✔ wahr ja j waar vrai oui verdadero si vero verdadeiro sim sant sand prawda tak';
const FALSE = 'false f no n 0 off ✗ ✘ falsch nein onwaar nee faux non falso nao falskt falsk nej nei fałsz nie';
const TRUTHS = new Map([
  ...TRUE.split(' ').map((word) => [word, true] as const),
  ...FALSE.split(' ').map((word) => [word, false] as const),
]);

export const truthOf = (cell: string): boolean | undefined => TRUTHS.get(cell) ?? TRUTHS.get(plainLetters(cell));

const MONTH_LOCALES = ['en-US', 'en-GB', 'de', 'de-AT', 'nl', 'fr', 'es', 'it', 'pt', 'sv', 'da', 'nb'];
let monthNames: (readonly [name: string, month: number])[] | undefined;
const months = new Map<string, number>();

function listMonthNames(): (readonly [string, number])[] {
  const formats = MONTH_LOCALES.flatMap((locale) =>
    (['long', 'short'] as const).map((month) => new Intl.DateTimeFormat(locale, { month, timeZone: 'UTC' })),
  );
  const names = formats.flatMap((format) =>
    Array.from({ length: 12 }, (_, at) => [plainLetters(format.format(Date.UTC(2000, at, 15))), at + 1] as const),
  );
  // Excel's German for March.
  return [...names, ['mrz', 3]];
}

/** Returns 1 to 12 if the word has three letters or more and starts the name of exactly one month. */
export function monthNamed(word: string): number | undefined {
  if (months.has(word)) return months.get(word);
  monthNames ??= listMonthNames();
  const start = plainLetters(word);
  const [month, other] = new Set(monthNames.flatMap(([name, number]) => (name.startsWith(start) ? [number] : [])));
  if (month === undefined || other !== undefined || start.length < 3) return undefined;
  months.set(word, month);
  return month;
}

/** Signs are kept: A+ is not A. */
const looseWords = (text: string): string => plainLetters(text).replace(/[\s_]+|(?<=\p{L})-(?=\p{L})/gu, '');

/** Finds an enumeration's values by name or caption: as written, or else in any case and spacing. */
export function optionFinder(values: readonly EnumerationValue[]): (cell: string) => readonly string[] {
  const labels = values.flatMap(({ name, caption }) =>
    [name.text, caption ?? name.text].map((label) => ({ label, name: name.text })),
  );
  const namesBy = (spell: (label: string) => string): Map<string, string[]> =>
    new Map(
      [...groupBy(labels, ({ label }) => spell(label))].map(([key, own]) => [
        key,
        [...new Set(own.map(({ name }) => name))],
      ]),
    );
  const [written, loose] = [namesBy((label) => label), namesBy(looseWords)];
  return (cell) => written.get(cell) ?? loose.get(looseWords(cell)) ?? [];
}
