import { MDL_LIMITS } from '../limits.js';
import { Problem } from '../problems.js';
import type { LocatedText, Span } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import type { ImportObject } from './bound.js';
import { parseBraced, parseForeignName } from './parse-parts.js';

/** A key or an exposed name. `[]` is an array's item, and `$value` the value itself. */
export interface WrittenStep extends LocatedText {
  readonly kind: 'name' | 'item' | 'self';
}

export interface WrittenSource {
  readonly microflow: LocatedText;
  readonly arguments: readonly { readonly name: LocatedText; readonly path: WrittenStep[]; readonly levels?: number }[];
}

export interface ValueLine {
  readonly kind: 'value';
  readonly attribute: LocatedText;
  readonly path: readonly WrittenStep[];
  readonly converter?: LocatedText;
  readonly isKey: boolean;
}

export interface ObjectLine {
  readonly kind: 'object';
  readonly at: Span;
  readonly association?: LocatedText;
  /** An export's `group` has none. */
  readonly entity?: LocatedText;
  readonly path: readonly WrittenStep[];
  readonly finds?: boolean;
  readonly ifNotFound?: ImportObject['ifNotFound'];
  readonly source?: WrittenSource;
  readonly lines: readonly Line[];
}

export type Line = ValueLine | ObjectLine;

function parseStep(cursor: Cursor): WrittenStep {
  const { kind, text, at } = cursor.peek();
  if (cursor.sees('[ ]') && cursor.accept('[ ]')) return { kind: 'item', text: '[]', at };
  if (kind === 'variable' && text.toLowerCase() === '$value') return { kind: 'self', text: cursor.next().text, at };
  // A string after a name such as Password would be taken for a credential, and moved into a secret.
  if (kind === 'string' && !/["`\r\n]/.test(text)) throw new Problem('syntax', at, 'A JSON key goes in double quotes.');
  return { kind: 'name', ...parseForeignName(cursor, 'a JSON key') };
}

export function parsePath(cursor: Cursor): WrittenStep[] {
  const path = [parseStep(cursor)];
  while (cursor.sees('/') && cursor.accept('/')) path.push(parseStep(cursor));
  return path;
}

function inParentheses<T>(cursor: Cursor, parse: () => T): T {
  cursor.expect('(');
  const value = parse();
  cursor.expect(')');
  return value;
}

function parseSource(cursor: Cursor): WrittenSource {
  const microflow = cursor.qualifiedName('microflow');
  const given = cursor.parenthesized(() => {
    const name = cursor.name("a parameter's name");
    cursor.expect(':');
    const path = parsePath(cursor);
    const levels = cursor.sees('(') ? inParentheses(cursor, () => Number(cursor.number().text)) : undefined;
    return { name, path, levels };
  });
  return { microflow, arguments: given };
}

/** `[Association/]Entity [by Microflow(…)]` */
function parseTarget(cursor: Cursor): Pick<ObjectLine, 'association' | 'entity' | 'source'> {
  const first = cursor.qualifiedName('entity or association');
  const second = cursor.accept('/') ? cursor.qualifiedName('entity') : undefined;
  const source = cursor.sees('by') && cursor.sees('.', 2) && cursor.accept('by') ? parseSource(cursor) : undefined;
  return { association: second && first, entity: second ?? first, source };
}

function parseLines(cursor: Cursor, line: (cursor: Cursor) => Line): Line[] {
  if (cursor.depth > MDL_LIMITS.nesting)
    throw new Problem('limit', cursor.peek().at, `A mapping may be nested ${MDL_LIMITS.nesting} levels deep at most.`);
  return cursor.sees('{') ? parseBraced(cursor, () => line(cursor)) : [];
}

/** `x` or `Module.Converter(x)` */
function parseConverted<T>(cursor: Cursor, parse: () => T): [T, LocatedText?] {
  if (!cursor.sees('.', 1)) return [parse()];
  const converter = cursor.qualifiedName('microflow');
  return [inParentheses(cursor, parse), converter];
}

const BACKUPS = { 'or create': 'create', 'or ignore': 'ignore', 'or error': 'error' } as const;

/** A REST operation's mapping may leave `create` out. */
export function parseImportObject(cursor: Cursor, isRoot: boolean): ObjectLine {
  const { at } = cursor.peek();
  const verb = cursor.sees('.', 1)
    ? 'create'
    : cursor.expectOneOf({ create: 'create', 'find or create': 'either', find: 'find' });
  const target = parseTarget(cursor);
  const backup = cursor.acceptOneOf(BACKUPS);
  // It only matters to Studio Pro.
  if (backup && cursor.sees('overridable')) cursor.next();
  if (!isRoot) cursor.expect('=');
  const path = isRoot ? [] : parsePath(cursor);
  const isCreated = verb === 'create' && !target.source;
  const ifNotFound = isCreated ? 'create' : (backup ?? (verb === 'find' ? 'ignore' : 'create'));
  const lines = parseLines(cursor, parseImportLine);
  return { kind: 'object', at, ...target, path, finds: verb !== 'create', ifNotFound, lines };
}

function parseImportLine(cursor: Cursor): Line {
  if (!cursor.sees('=', 1)) return parseImportObject(cursor, false);
  const attribute = cursor.name('an attribute');
  cursor.expect('=');
  const [path, converter] = parseConverted(cursor, () => parsePath(cursor));
  const isKey = !cursor.sees('=', 1) && cursor.accept('key');
  return { kind: 'value', attribute, path, converter, isKey };
}

export function parseExportObject(cursor: Cursor, isRoot: boolean): ObjectLine {
  const { at } = cursor.peek();
  const target = cursor.accept('group') ? {} : parseTarget(cursor);
  if (!isRoot) cursor.expectOneOf({ as: true, '=': true });
  const path = isRoot ? [] : parsePath(cursor);
  return { kind: 'object', at, ...target, path, lines: parseLines(cursor, parseExportLine) };
}

function parseExportLine(cursor: Cursor): Line {
  // A REST operation's body is written like its response.
  if (cursor.sees('create') && cursor.sees('.', 2)) cursor.next();
  if (cursor.sees('.', 1) || cursor.sees('group as')) return parseExportObject(cursor, false);
  const path = parsePath(cursor);
  cursor.expect('=');
  const [attribute, converter] = parseConverted(cursor, () => cursor.name('an attribute'));
  return { kind: 'value', attribute, path, converter, isKey: false };
}
