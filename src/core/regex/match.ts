import { withinTime } from '../../common/time-limit.js';
import { ExpressionError } from '../failures.js';
import { type JavaRegex, translateRegex } from './java-regex.js';
import { memoizePattern, PATTERN_LIMITS } from './patterns.js';

const regexOf = memoizePattern(translateRegex);
/** Setting a deadline costs more than most matches, so those that cannot be slow go without. */
const HARMLESS_STEPS = 10_000_000;

export function matching<T>(pattern: string, text: string, work: (regex: JavaRegex) => T): T {
  const regex = regexOf(pattern);
  if (regex.cost(text.length) <= HARMLESS_STEPS) return work(regex);
  try {
    return withinTime(PATTERN_LIMITS.matchMs, 'A regular expression', () => work(regex));
  } catch (error) {
    if (!(error instanceof RangeError || error instanceof SyntaxError)) throw error;
    throw new ExpressionError('A regular expression is too involved for a text of this length.', pattern);
  }
}

export const isMatch = (text: string, pattern: string): boolean =>
  matching(pattern, text, ({ whole }) => whole.test(text));
