import { memoizeByObject } from '../../common/memoize.js';
import type { Problem } from '../problems.js';
import type { Source, Span } from '../source.js';
import { Lexer, type Token } from '../syntax/lexer.js';
import { SLIPS, type Slip } from './table.js';

/** The script is read again for this, so a very long one gets no advice. */
const LONGEST_SCRIPT = 200_000;
/** These bound the time that a pattern can take. */
const [TOKENS_AROUND, LONGEST_CONTEXT] = [50, 500];
/** No script can hold this character. */
const HERE = '\0';

const patternOf = memoizeByObject(
  ({ written }: Slip): RegExp =>
    new RegExp(
      written
        .replaceAll('^^', HERE)
        .replaceAll('NAME', String.raw`(?<![\w.])[\w.]+(?![\w.])`)
        .replaceAll('VALUE', String.raw`(?:'…'|(?<![\w$./])[\w$./]+)`),
      'i',
    ),
);

const tokensIn = memoizeByObject((source: Source): Token[] => {
  const lexer = new Lexer(source.text, source.dialect, (offset) => ({ source, offset }));
  const tokens: Token[] = [];
  for (let token = lexer.next(); token.kind !== 'end'; token = lexer.next()) {
    if (tokens.at(-1)?.key === 'mdl' && token.text === '1') lexer.dialect = 1;
    tokens.push(token);
  }
  return tokens;
});

/** The statement or activity around a place, without its comments, and without its strings, which may be passwords. */
function textAround({ source, offset }: Span): string {
  const all = tokensIn(source);
  const index = all.findIndex(({ at }) => at.offset === offset);
  if (index < 0) return '';
  const tokens = all.slice(Math.max(0, index - TOKENS_AROUND), index + TOKENS_AROUND);
  const text = tokens.map(({ kind, at, end }, place) => {
    const isHidden = kind === 'string' || kind === 'block' || kind === 'quoted' || kind === 'invalid';
    const space = tokens[place - 1]?.end === at.offset ? '' : ' ';
    return space + (at.offset === offset ? HERE : '') + (isHidden ? "'…'" : source.text.slice(at.offset, end));
  });
  const parts = text.join('').split(';');
  return parts.find((part) => part.includes(HERE))?.trim() ?? '';
}

/** An error's message, with what was meant if it is a common slip. */
export function withAdvice({ at, code, text }: Problem): string {
  if (!at || at.source.stored || at.source.text.length > LONGEST_SCRIPT) return text;
  const around = textAround(at);
  if (around.length > LONGEST_CONTEXT) return text;
  const isOfSyntax = code === 'syntax' || text.startsWith('Unknown statement');
  for (const slip of SLIPS) {
    const found = (slip.says ? slip.says.test(text) : isOfSyntax) && patternOf(slip).exec(around);
    if (!found) continue;
    const advice = slip.advice.replace(/\$([$\d])/g, (_, group) => (group === '$' ? '$' : (found[group] ?? '')));
    // A keyword that is guessed by its spelling would point elsewhere.
    const fault = isOfSyntax ? text.replace(/ (Did you mean|Write one of:) .*$/, '') : text;
    return `${fault} ${advice}`;
  }
  return text;
}
