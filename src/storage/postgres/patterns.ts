import { and, raw, type Sql, sql } from '../sql.js';
import { ANY_TEXT, renderPattern, type TextPattern } from '../text-pattern.js';

// A regular expression says exactly what a pattern means, in time that is linear in the text. But the server keeps only
// 32 of them compiled, and with more it compiles each again for every row. LIKE needs no compiling, but it can take the
// text's length times the pattern's, and nothing interrupts it. So LIKE gets the short texts.

const MOST_LIKE_STEPS = 100_000;

const escapeIf = (special: string, character: string): string =>
  special.includes(character) ? `\\${character}` : character;
const isAscii = (character: string): boolean => character < '\x80';
const lowerAscii = (character: string): string => (isAscii(character) ? character.toLowerCase() : character);

function like(expression: Sql, pattern: TextPattern, fold = (character: string) => character): Sql {
  const text = renderPattern(pattern, { anyText: '%', anyCharacter: '_' }, (spellings) =>
    escapeIf('%_\\', fold(spellings[0] ?? '')),
  );
  return sql`${expression} LIKE ${text}::text`;
}

function regularExpression(expression: Sql, pattern: TextPattern): Sql {
  // Only letters have several spellings, and none is special in brackets.
  const text = renderPattern(pattern, { anyText: '.*', anyCharacter: '.' }, (spellings) =>
    spellings.length > 1 ? `[${spellings.join('')}]` : escapeIf('$()*+.?[\\]^{|}', spellings[0] ?? ''),
  );
  return sql`${expression} ~ ${`^${text}$`}::text`;
}

/** For each spelling, all that the pattern or the lowering of ASCII makes equal to it. */
function equalSpellings(characters: readonly (readonly string[])[]): Map<string, readonly string[]> {
  const classes = new Map<string, readonly string[]>();
  for (const spellings of characters.filter(({ length }) => length > 1)) {
    const cases = spellings.flatMap((one) => (isAscii(one) ? [one.toLowerCase(), one.toUpperCase()] : [one]));
    // Sorted, an ASCII letter comes first, and stands for the rest.
    const joined = [...new Set(cases.flatMap((one) => classes.get(one) ?? [one]))].sort();
    for (const one of joined) classes.set(one, joined);
  }
  return classes;
}

/** Brings the text and the pattern to one case. Under the C collation, `lower` changes only ASCII. */
function likeInAnyCase(expression: Sql, pattern: TextPattern): Sql {
  const lowered = sql`lower((${expression}) COLLATE "C")`;
  if (pattern.every((part) => typeof part === 'symbol' || part.length === 1 || part.every(isAscii)))
    return like(lowered, pattern, lowerAscii);
  const characters = [...new Set(pattern)].filter((part) => typeof part !== 'symbol');
  const classes = equalSpellings(characters);
  const fold = (character: string): string => lowerAscii(classes.get(character)?.[0] ?? character);
  const others = [...classes.keys()].filter((one) => !isAscii(one) && fold(one) !== one);
  const folded =
    others.length > 0
      ? sql`translate(${lowered}, ${others.join('')}::text, ${others.map(fold).join('')}::text)`
      : lowered;
  const test = like(folded, pattern, fold);
  // A few letters, such as the two small sigmas, share some of their spellings and not all.
  const isExact = characters.every(
    (spellings) => (classes.get(spellings[0] ?? '') ?? spellings).length === spellings.length,
  );
  return isExact ? test : sql`CASE WHEN ${test} THEN ${regularExpression(expression, pattern)} ELSE FALSE END`;
}

export function matches(expression: Sql, pattern: TextPattern): Sql {
  const ignoresCase = pattern.some((part) => typeof part !== 'symbol' && part.length > 1);
  const firstGap = pattern.indexOf(ANY_TEXT);
  if (!ignoresCase && (firstGap === -1 || firstGap === pattern.length - 1)) return like(expression, pattern);
  const forShort = ignoresCase ? likeInAnyCase(expression, pattern) : like(expression, pattern);
  // A power of two, so that like requests keep the same text.
  const longest = raw(2 ** Math.floor(Math.log2(MOST_LIKE_STEPS / pattern.length)));
  const test = sql`CASE WHEN octet_length(${expression}) <= ${longest} THEN ${forShort}
    ELSE ${regularExpression(expression, pattern)} END`;
  // An index can find a fixed start only outside the CASE.
  return !ignoresCase && firstGap > 0 ? and([like(expression, pattern.slice(0, firstGap + 1)), test]) : test;
}
