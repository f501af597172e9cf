import type { Passage } from '../source.js';
import type { Token } from '../syntax/lexer.js';
import { closes, opens, spelling, tokensOf } from '../syntax/passage.js';
import { printString } from './print-xpath.js';

export interface PassageLayout {
  /** Keeps the line breaks, and indents each line by its bracket depth. Otherwise the output is one line. */
  readonly lines?: boolean;
  /** How far its first line is indented. */
  readonly within?: number;
  /** Words to print in lower case, unless they are part of a name or a path. */
  readonly keywords?: ReadonlySet<string>;
}

const CLOSING_WORDS =
  /^(asc|desc|true|false|empty|null|on|off|end|delete|api|timer|void|boolean|datetime|decimal|integer|long|string|\w+_\w+)$/;
const DEEPEST_INDENT = 20;

export const wordSet = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

/**
 * Whether a keyword is used as a name here. An attribute may be called From or Count, and its case matters to Mendix.
 */
function standsAsName(tokens: readonly Token[], index: number): boolean {
  const [before, after] = [tokens[index - 1]?.key, tokens[index + 1]?.key ?? ')'];
  if (before === '.' || before === '/' || /^([./:=<>]|[!<>]=|asc|desc)$/.test(after)) return true;
  return /^[,)\]]$/.test(after) && !CLOSING_WORDS.test(tokens[index]?.key ?? '');
}

function printToken(tokens: readonly Token[], index: number, { keywords }: PassageLayout): string {
  const token = tokens[index] as Token;
  if (token.kind === 'string') return printString(token.text);
  return keywords?.has(token.key) && !standsAsName(tokens, index) ? token.key : spelling(token);
}

/** Prints a passage in mdl 1, without comments and with normalized spacing. */
export function printPassage(passage: Passage, layout: PassageLayout = {}): string {
  const tokens = tokensOf(passage);
  /** The indentation of each line on which a bracket is still open. */
  const open: number[] = [];
  let level = layout.within ?? 0;
  let text = '';
  for (const [index, token] of tokens.entries()) {
    const closed = closes(token) ? open.pop() : undefined;
    const previous = tokens[index - 1];
    if (previous && token.startsLine && layout.lines) {
      const isBody = open.length === 0 && token.key === '{';
      level = closed ?? (isBody ? 0 : Math.min((open.at(-1) ?? 0) + 1, DEEPEST_INDENT));
      text += `\n${'  '.repeat(level)}`;
    } else if (previous && previous.end < token.at.offset) {
      text += ' ';
    }
    text += printToken(tokens, index, layout);
    if (opens(token)) open.push(level);
  }
  return text;
}
