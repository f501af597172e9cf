export const ANY_TEXT = Symbol('any text');
export const ANY_CHARACTER = Symbol('any character');

/** A wildcard, or one character as the list of its accepted spellings. */
export type PatternPart = typeof ANY_TEXT | typeof ANY_CHARACTER | readonly string[];

/**
 * A pattern for a whole text. Ignoring case is spelled out per character because neither engine folds case
 * beyond ASCII in every installation.
 */
export type TextPattern = readonly PatternPart[];

function spellings(character: string, ignoreCase: boolean): string[] {
  if (!ignoreCase) return [character];
  const cases = [character, character.toLowerCase(), character.toUpperCase(), character.toUpperCase().toLowerCase()];
  return [...new Set(cases)].filter((spelling) => [...spelling].length === 1);
}

export type TextPosition = 'contains' | 'starts-with' | 'ends-with';

/** Literal text at a position: no character in it is special. */
export function literalPattern(position: TextPosition, text: string, ignoreCase: boolean): TextPattern {
  const parts: PatternPart[] = [...text].map((character) => spellings(character, ignoreCase));
  if (position !== 'starts-with') parts.unshift(ANY_TEXT);
  if (position !== 'ends-with') parts.push(ANY_TEXT);
  return parts;
}

/** An SQL pattern: `%` and `_` are wildcards, and a backslash makes the next character literal. */
export function likePattern(pattern: string, ignoreCase: boolean): TextPattern {
  return [...pattern.matchAll(/\\(.)|./gsu)].map(([character, escaped]): PatternPart => {
    if (character === '%') return ANY_TEXT;
    return character === '_' ? ANY_CHARACTER : spellings(escaped ?? character, ignoreCase);
  });
}

export function renderPattern(
  pattern: TextPattern,
  wildcards: { readonly anyText: string; readonly anyCharacter: string },
  character: (spellings: readonly string[]) => string,
): string {
  const render = (part: PatternPart): string => {
    if (part === ANY_TEXT) return wildcards.anyText;
    return part === ANY_CHARACTER ? wildcards.anyCharacter : character(part);
  };
  return pattern.map(render).join('');
}
