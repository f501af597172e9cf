import type { Cursor } from './cursor.js';
import { seesKind } from './kinds.js';
import { seesListing } from './parse-query.js';

const CREATE_WORDS = ['or', 'persistent', 'non-persistent', 'non_persistent', 'index'];

/** Whether a statement clearly starts here. Microflows and pages use some of the same verbs for other things. */
export function seesStatement(cursor: Cursor): boolean {
  if (cursor.peek(1).kind !== 'word' && cursor.peek(1).kind !== 'quoted') return false;
  switch (cursor.peek().key) {
    case 'create':
      return seesKind(cursor, 1) || CREATE_WORDS.some((word) => cursor.sees(word, 1));
    case 'drop':
    case 'move':
    case 'rename':
      return seesKind(cursor, 1);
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

/**
 * Moves past a broken statement. One that we know ends at the first `;`. One that we do not may have a body full of
 * them, so only the clear start of another statement ends it.
 */
export function skipStatement(cursor: Cursor, mayHaveBody: boolean): void {
  let inBody = false;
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
