// Estimates from above how many tokens a text takes. The costs are measured with the o200k tokenizer.
// A script's cost is that of its letters in random order, so real words cost less.

/** The first and the last code point of a range, and the tokens for each. Any other takes at most one for each UTF-8 byte. */
const SCRIPTS: readonly (readonly [number, number, number])[] = [
  [0x03ac, 0x03ce, 1.1], // Greek
  [0x0410, 0x044f, 1], // Russian
  [0x0561, 0x0586, 1.1], // Armenian
  [0x05d0, 0x05ea, 1], // Hebrew
  [0x0621, 0x064a, 1], // Arabic
  [0x0900, 0x097f, 1.6], // Devanagari
  [0x0980, 0x0e7f, 2], // The other scripts of India, and Thai
  [0x1000, 0x109f, 2], // Myanmar
  [0x10d0, 0x10f0, 1], // Georgian
  [0x1e80, 0x1eff, 2], // Vietnamese
  [0x2000, 0x206f, 2], // Punctuation
  [0x3000, 0x30ff, 1.5], // Kana
  [0x4e00, 0x9fff, 2.1], // Han
  [0xac00, 0xd7a3, 2.4], // Hangul
  [0x1f300, 0x1faff, 3], // Emoji
];

/** For each letter from a to z, those that often follow it in English. Other pairs tend to start a new token. */
const FOLLOWERS =
  'bcdgiklmnprstuvy aeloruy acehiklortu aeiosu acdelmnprstvwx aefioru aehior aeiot acdefglmnorstv u ei adeilosuy aeiopu acdegiost cdflmnoprstuvw aeloprtu u adeimnorstuy aehiopstu aehiorstuy celmnprst aeio ahieo tx eos e';
const USUAL_PAIRS = FOLLOWERS.split(' ').map((letters) =>
  [...letters].reduce((bits, letter) => bits | (1 << (letter.charCodeAt(0) - 97)), 0),
);

const SHORT_WORD = 7;
const COST = {
  inShortWord: 0.09,
  inLongWord: 1 / 3,
  indent: 0.2,
  capital: 0.7,
  oddPair: 0.9,
  inJsonSyntax: 0.35,
  symbol: 0.85,
};

const isLower = (code: number): boolean => code >= 97 && code <= 122;
const isUpper = (code: number): boolean => code >= 65 && code <= 90;
const isLetter = (code: number): boolean => isLower(code) || isUpper(code);
const isDigit = (code: number): boolean => code >= 48 && code <= 57;
const isJsonSyntax = (code: number): boolean =>
  code === 34 || code === 44 || code === 58 || code === 123 || code === 125;
const SPACE = 32;

function costOfScript(point: number): number {
  for (const range of SCRIPTS) if (point <= range[1] && point >= range[0]) return range[2];
  return point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
}

/** For a letter that has `before` letters of its word before it. */
function costInWord(previous: number, code: number, before: number): number {
  const isUsual = ((USUAL_PAIRS[(previous | 32) - 97] ?? 0) >> ((code | 32) - 97)) & 1;
  if (!isUsual) return COST.oddPair;
  return isUpper(code) ? COST.capital : before < SHORT_WORD ? COST.inShortWord : COST.inLongWord;
}

export function estimateTokens(text: string): number {
  let tokens = 0;
  let previous = 0;
  /** How many letters of this word, or digits of this number, came before. */
  let run = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 127) {
      const point = text.codePointAt(at) ?? code;
      if (point > 0xffff) at++;
      tokens += costOfScript(point);
    } else if (isLetter(code)) {
      run = isUpper(previous) || (isLower(previous) && isLower(code)) ? run + 1 : 0;
      // A space is one token with the word after it.
      tokens += run > 0 ? costInWord(previous, code, run) : previous === SPACE ? 0 : 1;
    } else if (isDigit(code)) {
      run = isDigit(previous) ? run + 1 : 0;
      if (run % 3 === 0) tokens++;
    } else if (code === SPACE) tokens += previous === SPACE && text.charCodeAt(at + 1) === SPACE ? COST.indent : 1;
    else if (isJsonSyntax(previous) && isJsonSyntax(code) && (previous === 34) !== (code === 34))
      tokens += COST.inJsonSyntax;
    else tokens += previous > 127 || isLetter(previous) || isDigit(previous) ? 1 : COST.symbol;
    previous = code;
  }
  return tokens;
}
