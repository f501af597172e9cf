import type { ConstantDefinition, EnumerationDefinition, EnumerationValue } from '../model/elements.js';
import { Problem } from '../problems.js';
import type { Cursor } from './cursor.js';
import { parseActions, parseMemberRename } from './parse-actions.js';
import { asDefault, parseDataType, parseLiteral, skipMendixClause } from './parse-attribute.js';
import type { EnumerationAction, MemberRename } from './statements.js';

type Head = Pick<ConstantDefinition, 'name' | 'documentation'>;

function parseValue(cursor: Cursor, documentation = cursor.peek().documentation): EnumerationValue {
  const name = cursor.name("a value's name");
  const captioned = cursor.accept('caption') || cursor.peek().kind === 'string';
  return { name, documentation, caption: captioned ? cursor.string('a caption in single quotes') : undefined };
}

function parseFiling(cursor: Cursor): { documentation?: string; folder?: string } | undefined {
  if (skipMendixClause(cursor)) return {};
  if (cursor.accept('comment')) return { documentation: cursor.string() };
  return cursor.accept('folder') ? { folder: cursor.string() } : undefined;
}

export function parseEnumeration(cursor: Cursor, head: Head): EnumerationDefinition {
  const filing = (): Partial<EnumerationDefinition> => cursor.clauses<EnumerationDefinition>(() => parseFiling(cursor));
  return {
    kind: 'enumeration',
    ...head,
    ...filing(),
    values: cursor.parenthesized(() => parseValue(cursor)),
    ...filing(),
  };
}

type ActionParser = (cursor: Cursor, documentation: string | undefined) => EnumerationAction | MemberRename;

const ACTIONS: Record<string, ActionParser> = {
  'add value': (cursor, documentation) => ({
    kind: 'add-value',
    ifMissing: cursor.accept('if not exists'),
    value: parseValue(cursor, documentation),
  }),
  'drop value': (cursor) => ({
    kind: 'drop-value',
    ifExists: cursor.accept('if exists'),
    name: cursor.name("a value's name"),
  }),
  'modify value': (cursor) => {
    const name = cursor.name("a value's name");
    cursor.accept('caption');
    return { kind: 'set-caption', name, caption: cursor.string() };
  },
  'rename value': parseMemberRename,
  'set comment': (cursor) => ({ kind: 'set', documentation: cursor.string() }),
  'set documentation': (cursor) => ({ kind: 'set', documentation: cursor.string() }),
};

export const parseEnumerationActions = (cursor: Cursor): (EnumerationAction | MemberRename)[] =>
  parseActions(cursor, ACTIONS);

export function parseConstant(cursor: Cursor, head: Head): ConstantDefinition {
  const type = (): Partial<ConstantDefinition> => ({ type: parseDataType(cursor) });
  const defaultValue = (): Partial<ConstantDefinition> => ({ defaultValue: parseLiteral(cursor) });
  const clauses = cursor.clauses<ConstantDefinition>(() => {
    if (cursor.sees('(')) {
      return cursor.properties<ConstantDefinition>({
        type,
        defaultvalue: defaultValue,
        exposedtoclient: () => ({ exposedToClient: cursor.boolean() }),
      });
    }
    const parse = cursor.acceptOneOf({
      type,
      default: defaultValue,
      'exposed to client': () => ({ exposedToClient: true }),
    });
    return parse ? parse() : parseFiling(cursor);
  });
  if (!clauses.type) {
    if (cursor.peek().kind === 'word') throw cursor.unexpected();
    throw new Problem('syntax', head.name.at, `${head.name.text} needs a type, as in: type String default 'x'.`);
  }
  const typed = { type: clauses.type, defaultValue: asDefault(clauses.type, clauses.defaultValue) };
  return { kind: 'constant', ...head, exposedToClient: false, ...clauses, ...typed };
}
