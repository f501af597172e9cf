import { overLimit } from '../../common/limits.js';
import { GNN_LIMITS } from '../limits.js';
import { readLiteral } from './literal.js';
import { GNN_NAME, splitComment } from './names.js';
import type { GnnAssignment, GnnSection, UnreadableLine } from './tree.js';

const TARGET = String.raw`(${GNN_NAME}(?:\.${GNN_NAME})*(?:\[[^[\]\n]*\])*)[ \t]*`;
const START = new RegExp(String.raw`[ \t]*(?:[-*] +)?${TARGET}[=:]`, 'uy');
const NEXT_ASSIGNMENT = new RegExp(`${TARGET}=`, 'uy');
const BRACKET_BELOW = /\s*(?:#[^\n]*\n\s*)*[([{]/y;
const STRUCTURE = /[()[\]{}#\n]|"[^"\n]*"/g;
const CLOSERS: Readonly<Record<string, string>> = { '(': ')', '[': ']', '{': '}' };

function execAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function endOfLine(text: string, from: number): number {
  const end = text.indexOf('\n', from);
  return end < 0 ? text.length : end;
}

/** A value runs to the end of the line on which its brackets balance. Its comments are taken out. */
function readValue(text: string, start: number): { value: string; end: number; fault?: string } {
  const awaited: string[] = [];
  const first = execAt(BRACKET_BELOW, text, start) ? BRACKET_BELOW.lastIndex - 1 : start;
  let [value, copied, end] = ['', first, text.length];
  let fault: string | undefined;
  for (let match = execAt(STRUCTURE, text, first); match; match = STRUCTURE.exec(text)) {
    const [mark] = match;
    const closer = CLOSERS[mark];
    if (closer) awaited.push(closer);
    else if (mark === '#') {
      value += text.slice(copied, match.index);
      copied = endOfLine(text, match.index);
      STRUCTURE.lastIndex = copied;
    } else if (mark === '\n') {
      // One missing bracket must not swallow the values below it.
      if (awaited.length > 0 && !execAt(NEXT_ASSIGNMENT, text, match.index + 1)) continue;
      end = match.index;
      break;
    } else if (mark.length === 1 && mark !== awaited.pop()) fault ??= `has a "${mark}" that matches no bracket`;
  }
  if (awaited.length > 0) fault ??= `lacks its closing "${awaited.at(-1)}"`;
  value = (value + text.slice(copied, end)).trim();
  return { value: value.endsWith(';') ? value.slice(0, -1) : value, end, fault };
}

function countLines(text: string, from: number, to: number): number {
  let count = 1;
  for (let at = endOfLine(text, from); at < to; at = endOfLine(text, at + 1)) count++;
  return count;
}

export function parseAssignments(section: GnnSection, unreadable: UnreadableLine[]): GnnAssignment[] {
  const { text } = section;
  const assignments: GnnAssignment[] = [];
  for (let at = 0, line = section.line + 1; at < text.length; ) {
    const name = execAt(START, text, at)?.[1];
    let end = endOfLine(text, at);
    if (name === undefined) {
      const { code } = splitComment(text.slice(at, end));
      if (code) unreadable.push({ section: section.name, text: code, line });
    } else {
      const { value, fault, ...place } = readValue(text, START.lastIndex);
      const isBroken = fault !== undefined && Object.hasOwn(CLOSERS, value[0] ?? '');
      assignments.push({ name, text: value, ...(isBroken ? { fault } : readLiteral(value)), line });
      if (assignments.length > GNN_LIMITS.variables)
        throw overLimit(`${section.name} has too many values`, GNN_LIMITS.variables);
      end = place.end;
    }
    line += countLines(text, at, end);
    at = end + 1;
  }
  return assignments;
}
