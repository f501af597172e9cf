import { cached } from '../common/collections.js';
import { LIMITS, overLimit } from '../common/limits.js';

export const ANY_TEXT = Symbol('any text');
export const ANY_CHARACTER = Symbol('any character');

/** A wildcard, or one character as the list of its accepted spellings. */
export type PatternPart = typeof ANY_TEXT | typeof ANY_CHARACTER | readonly string[];

/**
 * A pattern for a whole text. Ignoring case is spelled out per character because neither engine folds case
 * beyond ASCII in every installation.
 */
export type TextPattern = readonly PatternPart[];

function allCases(character: string): readonly string[] {
  const cases = [character, character.toLowerCase(), character.toUpperCase(), character.toUpperCase().toLowerCase()];
  return [...new Set(cases)].filter((spelling) => [...spelling].length === 1);
}

/** One request may hold tens of thousands of characters in its patterns. */
const knownCases = new Map<string, readonly string[]>();

function spellings(character: string, ignoreCase: boolean): readonly string[] {
  const isCaseless = !ignoreCase || character.toLowerCase() === character.toUpperCase();
  return isCaseless ? [character] : cached(knownCases, character, () => allCases(character));
}

export type TextPosition = 'contains' | 'starts-with' | 'ends-with';

/** Literal text at a position: no character in it is special. */
export function literalPattern(position: TextPosition, text: string, ignoreCase: boolean): TextPattern {
  if (text.length > LIMITS.patternCharacters)
    throw overLimit('The text to search for is too long', LIMITS.patternCharacters);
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
  let text = '';
  for (const part of pattern) {
    if (typeof part !== 'symbol') text += character(part);
    else text += part === ANY_TEXT ? wildcards.anyText : wildcards.anyCharacter;
  }
  return text;
}
