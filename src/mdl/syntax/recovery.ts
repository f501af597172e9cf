import { livesInModule } from '../model/kinds.js';
import { Problem } from '../problems.js';
import type { Passage, Span } from '../source.js';
import type { Cursor } from './cursor.js';
import { kindAhead } from './kinds.js';
import { seesListing } from './listings.js';
import { takePassage } from './passage.js';

const OTHER_STARTS = [
  '@ applyentityaccess',
  '@ excluded',
  'connect local',
  'connect mcp',
  'define fragment',
  'drop folder',
  'execute script',
  'exit ;',
  'move folder',
  'refresh catalog',
  'update security',
  'update widgets',
];
const BLOCK_ENDS = ['if', 'loop', 'while', 'case', 'split', 'error'];

/**
 * Whether an element's name follows the verb. Clauses of an `alter` use the same verbs, but with names that have no
 * module.
 */
function seesElement(cursor: Cursor): boolean {
  const [phrase, kind = ''] = kindAhead(cursor, 1) ?? [];
  if (!phrase) return false;
  const name = 1 + phrase.split(' ').length;
  return !livesInModule(kind) || cursor.sees('if exists', name) || cursor.sees('.', name + 1);
}

/** Whether a statement clearly starts here. Microflows and pages use some of the same verbs for other things. */
export function seesStatement(cursor: Cursor): boolean {
  if (OTHER_STARTS.some((phrase) => cursor.sees(phrase))) return true;
  if (cursor.peek(1).kind !== 'word' && cursor.peek(1).kind !== 'quoted') return false;
  switch (cursor.peek().key) {
    case 'create':
      // A microflow creates `Module.Entity` or a `list of` them.
      return !cursor.sees('.', 2) && !cursor.sees('list of', 1);
    case 'drop':
    case 'move':
    case 'rename':
      return seesElement(cursor);
    case 'show':
    case 'list':
      return seesListing(cursor, 1);
    case 'alter':
    case 'describe':
    case 'grant':
    case 'revoke':
      return true;
    default:
      return false;
  }
}

/** mdl 0 needs no terminator, so the start of another statement ends one too. Stored text always has its `;`. */
export function seesStatementEnd(cursor: Cursor): boolean {
  const { key, startsLine, at } = cursor.peek();
  if (key === ';') return true;
  if (at.source.stored) return false;
  if (key === '/') return cursor.peek(1).startsLine || cursor.peek(1).kind === 'end';
  return startsLine && (seesStatement(cursor) || cursor.sees('@ position'));
}

/** Takes the rest of a statement that we do not parse. A `;` inside `begin … end` does not end it. */
export function takeRest(cursor: Cursor): Passage {
  let begin: Span | undefined;
  const rest = takePassage(cursor, () => {
    if (cursor.sees('begin') && cursor.previous?.key !== '.') begin = cursor.peek().at;
    else if (cursor.sees('end') && !BLOCK_ENDS.includes(cursor.peek(1).key)) begin = undefined;
    return !begin && seesStatementEnd(cursor);
  });
  if (begin) throw new Problem('syntax', begin, 'This "begin" has no "end".');
  return rest;
}

/**
 * Skips a broken statement. Most end at the first `;`. A body can contain many, so a statement with a body ends only
 * where another statement clearly starts.
 */
export function skipStatement(cursor: Cursor): void {
  const mayHaveBody = cursor.defining.length === 0;
  let inBody = cursor.hasBody;
  while (cursor.peek().kind !== 'end') {
    if (cursor.peek().startsLine && seesStatement(cursor)) return;
    const { key } = cursor.next();
    inBody ||= mayHaveBody && key === 'begin';
    const nested = inBody || (mayHaveBody && cursor.depth > 0);
    if (key === ';' && (!nested || seesStatement(cursor))) {
      if (cursor.sees('/')) cursor.next();
      return;
    }
  }
}
