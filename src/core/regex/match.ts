import { runRegex } from '../../common/regex/run-regex.js';
import { type Arguments, type Result, runTask } from '../../common/regex/tasks.js';
import { ExpressionError } from '../failures.js';
import { translateRegex } from './java-regex.js';
import { memoizePattern } from './patterns.js';

const regexOf = memoizePattern(translateRegex);
/** Setting a deadline costs more than most matches, so those that cannot be slow go without. */
const HARMLESS_STEPS = 1_000_000;

function run<Name extends 'test' | 'replace'>(
  pattern: string,
  name: Name,
  ...args: Arguments<Name>
): Result<Name> | Promise<Result<Name>> {
  if (regexOf(pattern).cost(args[1].length) <= HARMLESS_STEPS) return runTask(name, args);
  const explain = (error: unknown): never => {
    if (!(error instanceof RangeError || error instanceof SyntaxError)) throw error;
    throw new ExpressionError('A regular expression is too involved for a text of this length.', pattern);
  };
  try {
    const result = runRegex(name, ...args);
    return result instanceof Promise ? result.catch(explain) : result;
  } catch (error) {
    return explain(error);
  }
}

/** Whether the whole text matches. A slow match gives a promise. */
export const isMatch = (text: string, pattern: string): boolean | Promise<boolean> =>
  run(pattern, 'test', regexOf(pattern).whole, text);

/** The text with the replacement, or only its length if that is more than `longest`. A slow match gives a promise. */
export function replaceMatches(
  text: string,
  pattern: string,
  replacement: string,
  { all, longest }: { all: boolean; longest: number },
): string | number | Promise<string | number> {
  const { anywhere } = regexOf(pattern);
  const regex = all ? anywhere : new RegExp(anywhere, anywhere.flags.slice(1));
  return run(pattern, 'replace', regex, text, replacement, longest);
}
