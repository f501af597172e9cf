import { cached, groupBy } from '../../../common/collections.js';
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

const EMPTY_WORD = /^([-–—?./]{1,3}|#?n[./]?a\.?|nan|null|nil|none|unknown|tbd|k\. ?a\.|n\.v\.t\.|\(blank\)|\\N)$/i;

/** The end of an error about a cell that looks like a word for no value. */
export const emptyWordAdvice = (cell: unknown): string =>
  typeof cell === 'string' && EMPTY_WORD.test(cell) ? ` If that means no value, pass --empty "${cell}".` : '';

const MONTH_LOCALES = ['en-US', 'en-GB', 'de', 'de-AT', 'nl', 'fr', 'es', 'it', 'pt', 'sv', 'da', 'nb'];

function monthNamesOf(locale: string): (readonly [name: string, month: number])[] {
  // Some languages inflect the name after a day.
  const formats = (['long', 'short'] as const).flatMap((month) =>
    ([undefined, 'numeric'] as const).map(
      (day) => new Intl.DateTimeFormat(locale, { month, day, timeZone: 'UTC', calendar: 'gregory' }),
    ),
  );
  return formats.flatMap((format) =>
    Array.from({ length: 12 }, (_, at) => {
      const name = format.formatToParts(Date.UTC(2000, at, 15)).find(({ type }) => type === 'month')?.value;
      return [plainLetters(name ?? ''), at + 1] as const;
    }),
  );
}

/** Finds the month whose name, alone among the months, starts with a word of three letters or more. */
function monthFinder(
  listNames: () => (readonly [name: string, month: number])[],
): (word: string) => number | undefined {
  let names: ReturnType<typeof listNames> | undefined;
  const found = new Map<string, number>();
  return (word) => {
    if (found.has(word)) return found.get(word);
    names ??= listNames();
    const start = plainLetters(word);
    const [month, other] = new Set(names.flatMap(([name, number]) => (name.startsWith(start) ? [number] : [])));
    if (month === undefined || other !== undefined || start.length < 3) return undefined;
    found.set(word, month);
    return month;
  };
}

// Mrz is Excel's German for March.
const commonMonth = monthFinder(() => [...MONTH_LOCALES.flatMap(monthNamesOf), ['mrz', 3]]);
const finders = new Map<string, ReturnType<typeof monthFinder>>();

/** Returns 1 to 12. The caller's language comes last, so that `Mar` is March even where marraskuu is November. */
export function monthNamed(word: string, locale?: string): number | undefined {
  const month = commonMonth(word);
  if (month !== undefined || locale === undefined) return month;
  return cached(finders, locale, () => monthFinder(() => monthNamesOf(locale)))(word);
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
