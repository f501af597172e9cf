import type { Cursor } from '../syntax/cursor.js';
import { parseVariablePath } from '../syntax/parse-xpath.js';
import { parseExpression, withDirection } from './parse-expression.js';
import { parseWrittenType } from './parse-type.js';
import type { Call, Expression } from './tree.js';

type Rest = (cursor: Cursor, list: Expression) => Pick<Call, 'arguments' | 'fold'>;

const alone: Rest = (_, list) => ({ arguments: [list] });

const after =
  (...words: string[]): Rest =>
  (cursor, list) => {
    if (!words.some((word) => cursor.accept(word))) throw cursor.unexpected();
    return { arguments: [list, parseExpression(cursor)] };
  };

/** `subtract $B from $A` and `contains $Object in $List` name the list last. */
const before =
  (word: string): Rest =>
  (cursor, first) => ({ arguments: after(word)(cursor, first).arguments.toReversed() });

const range: Rest = (cursor, list) => {
  const { offset, limit } = cursor.clauses<{ offset: Expression; limit: Expression }>(() => {
    if (cursor.accept('offset')) return { offset: parseExpression(cursor) };
    return cursor.accept('limit') ? { limit: parseExpression(cursor) } : undefined;
  });
  return { arguments: [list, offset ?? { kind: 'number', text: '0', at: list.at }, ...(limit ? [limit] : [])] };
};

const reduce: Rest = (cursor, list) => {
  cursor.expect('from');
  const initial = parseExpression(cursor);
  cursor.expect('as');
  const fold = { initial, type: parseWrittenType(cursor) };
  return { ...after('using')(cursor, list), fold };
};

const sort: Rest = (cursor, list) => {
  cursor.expect('by');
  return { arguments: [list, ...cursor.separated(() => withDirection(cursor, parseExpression(cursor)))] };
};

const OPERATIONS = new Map<string, Rest>([
  ...['head', 'tail', 'count'].map((name) => [name, alone] as const),
  ...['find', 'filter', 'all', 'any'].map((name) => [name, after('where', 'by')] as const),
  ...['sum', 'average', 'minimum', 'maximum', 'min', 'max'].map((name) => [name, after('by', 'of')] as const),
  ...['union', 'intersect'].map((name) => [name, after('with')] as const),
  ['equals', after('and')],
  ['subtract', before('from')],
  ['contains', before('in')],
  ['sort', sort],
  ['range', range],
  ['reduce', reduce],
]);

/** Parses what follows `$Name =`. List operations of mdl 1, such as `head $List`, become the calls of mdl 0. */
export function parseAssignedValue(cursor: Cursor): Expression {
  const rest = cursor.peek(1).kind === 'variable' ? OPERATIONS.get(cursor.peek().key) : undefined;
  if (!rest) return parseExpression(cursor);
  const { key, at } = cursor.next();
  return { kind: 'call', name: { text: key, at }, ...rest(cursor, parseVariablePath(cursor)), at };
}
