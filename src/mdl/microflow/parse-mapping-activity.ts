import { expectEnd, parseForeignName } from '../mappings/parse-parts.js';
import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseVariable } from '../syntax/parse-xpath.js';
import { parseAssignments, skip } from './parse-clauses.js';
import { parseExpression } from './parse-expression.js';
import type { Assignment, Commit, Expression } from './tree.js';

// These activities are stored as they were written, and parsed when they are bound. So a microflow that an earlier
// format stored with any words after them still opens.

export interface WrittenImport {
  readonly mapping: LocatedText;
  readonly source: LocatedText;
  readonly parameter?: LocatedText;
  readonly range?: 'all' | 'first';
  readonly limit?: Expression;
  readonly offset?: Expression;
  readonly commit?: Commit;
}

/** Without such a clause, an import commits without events, as Mendix does by default. */
export const IMPORT_COMMITS = {
  'commit without events': 'without events',
  'commit with events': 'with events',
  'without commit': 'no',
} as const;

export function parseImport(cursor: Cursor): WrittenImport {
  const mapping = cursor.qualifiedName('import mapping');
  cursor.expect('(');
  const source = parseVariable(cursor);
  const parameter = cursor.accept(',') ? parseVariable(cursor) : undefined;
  cursor.expect(')');
  const clauses = cursor.clauses<WrittenImport>(() => {
    const range = cursor.acceptOneOf({ all: 'all', first: 'first' } as const);
    if (range) return { range };
    if (cursor.accept('limit')) return { limit: parseExpression(cursor) };
    if (cursor.accept('offset')) return { offset: parseExpression(cursor) };
    const commit = cursor.acceptOneOf(IMPORT_COMMITS);
    return commit && { commit };
  });
  expectEnd(cursor);
  return { ...clauses, mapping, source, parameter };
}

export function parseExport(cursor: Cursor): { mapping: LocatedText; value: LocatedText; file?: LocatedText } {
  const mapping = cursor.qualifiedName('export mapping');
  cursor.expect('(');
  const value = parseVariable(cursor);
  cursor.expect(')');
  const file = cursor.accept('into') ? parseVariable(cursor) : undefined;
  expectEnd(cursor);
  return { mapping, value, file };
}

export interface WrittenRequest {
  readonly client: LocatedText;
  readonly operation: LocatedText;
  readonly arguments: readonly Assignment[];
  readonly body?: LocatedText;
}

export function parseRequest(cursor: Cursor): WrittenRequest {
  const what = 'the operation, as Module.Client.Operation';
  const { text: module, at } = cursor.name(what);
  if (!skip(cursor, '.')) throw cursor.unexpected(what);
  const client = { text: `${module}.${cursor.name(what).text}`, at };
  if (!skip(cursor, '.')) throw cursor.unexpected('a dot and the name of an operation');
  const operation = parseForeignName(cursor, 'the name of an operation');
  const given = cursor.accept('with') ? parseAssignments(cursor) : [];
  const body = cursor.accept('body') ? parseVariable(cursor) : undefined;
  expectEnd(cursor);
  return { client, operation, arguments: given, body };
}
