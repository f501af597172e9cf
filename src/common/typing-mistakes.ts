import { codePointName } from './text.js';

// Hints for typing mistakes that word processors, chats and other locales cause in source text.

export const DECIMAL_COMMA = 'A number has a decimal point and no thousands separators, as in 1234.5.';

/** Explains a character that is invisible or looks like another one. Returns undefined for any other character. */
export function explainCharacter(character: string): string | undefined {
  const code = codePointName(character);
  if (/[‘’“”„]/.test(character))
    return 'These are typographic quotes, as word processors write them. Use straight ones.';
  if (/[−–—]/.test(character)) return `This is a typographic dash (${code}). Type a plain - in its place.`;
  if (character === '\u001b') return "This starts a terminal's colour code. Copy the text without colours.";
  return /[\p{Cf}\p{Cc}]/u.test(character) && !/\s/.test(character)
    ? `An invisible character (${code}) stands here. Delete it.`
    : undefined;
}
