import { sameName } from '../../common/text.js';
import { parseParameterName } from '../microflow/parse-clauses.js';
import { HTTP_METHODS } from '../microflow/parse-rest.js';
import { parseWrittenType } from '../microflow/parse-type.js';
import type { HttpMethod, WrittenType } from '../microflow/tree.js';
import type { KeptDefinition } from '../model/elements.js';
import { Problem, unknownName } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseVariable } from '../syntax/parse-xpath.js';
import { cursorOver } from '../syntax/passage.js';
import { type ObjectLine, parseExportObject, parseImportObject, parsePath } from './parse-mapping.js';
import { expectEnd, parseBraced, parseForeignName, parseText } from './parse-parts.js';

/** The parts of `'Bearer ' + @Module.Token + $Name`. */
export type WrittenText = readonly (LocatedText & { readonly kind: 'text' | 'constant' | 'variable' })[];

export interface WrittenParameter {
  readonly name: LocatedText;
  readonly type: WrittenType;
  /** Its name in the query, from `$pageSize: Integer as 'page-size'`. */
  readonly key?: string;
}

/** `mapping Module.Name` without lines names a mapping document. */
export type WrittenMapping = { readonly kind: 'mapping'; readonly line: ObjectLine };

export interface WrittenOperation {
  readonly name: LocatedText;
  readonly method?: HttpMethod;
  readonly path?: LocatedText;
  readonly parameters?: readonly WrittenParameter[];
  readonly query?: readonly WrittenParameter[];
  readonly headers?: readonly { readonly name: LocatedText; readonly value: WrittenText }[];
  readonly timeout?: LocatedText;
  readonly body?:
    | { readonly kind: 'none' | 'json' | 'string' | 'file' }
    | { readonly kind: 'template'; readonly text: LocatedText }
    | WrittenMapping;
  readonly response?: { readonly kind: 'none' | 'json' | 'string' | 'file' | 'status' } | WrittenMapping;
}

interface ClientProperties {
  readonly baseUrl?: WrittenText;
  readonly credentials?: { readonly user?: WrittenText; readonly password?: WrittenText };
  readonly openApi?: string;
  readonly folder?: string;
}

export interface WrittenClient extends ClientProperties {
  readonly operations: readonly WrittenOperation[];
}

function parseJoinedText(cursor: Cursor): WrittenText {
  const parts: WrittenText[number][] = [];
  do {
    if (cursor.accept('@')) parts.push({ kind: 'constant', ...cursor.qualifiedName('constant') });
    else if (cursor.peek().kind === 'variable') parts.push({ kind: 'variable', ...parseVariable(cursor) });
    else parts.push({ kind: 'text', ...parseText(cursor) });
  } while (cursor.sees('+') && cursor.accept('+'));
  return parts;
}

function parseCredentials(cursor: Cursor): ClientProperties['credentials'] {
  if (!cursor.expectOneOf({ none: false, basic: true })) return undefined;
  return cursor.properties<NonNullable<ClientProperties['credentials']>>({
    username: () => ({ user: parseJoinedText(cursor) }),
    password: () => ({ password: parseJoinedText(cursor) }),
  });
}

const parseClientProperties = (cursor: Cursor): ClientProperties =>
  cursor.properties<ClientProperties>({
    baseurl: () => ({ baseUrl: parseJoinedText(cursor) }),
    authentication: () => ({ credentials: parseCredentials(cursor) }),
    openapi: () => ({ openApi: parseText(cursor).text }),
    folder: () => ({ folder: cursor.string() }),
  });

const parseParameters = (cursor: Cursor): WrittenParameter[] =>
  cursor.parenthesized(() => {
    const name = parseParameterName(cursor);
    cursor.expect(':');
    return { name, type: parseWrittenType(cursor), key: cursor.accept('as') ? cursor.string() : undefined };
  });

function parseHeader(cursor: Cursor): NonNullable<WrittenOperation['headers']>[number] {
  const name = parseForeignName(cursor, "a header's name");
  cursor.expectOneOf({ ':': true, '=': true });
  return { name, value: parseJoinedText(cursor) };
}

/** The variable after `from` or `as` only documents the content. The activity names the real one. */
function parseContent<Kind extends string>(
  cursor: Cursor,
  kinds: Readonly<Record<string, Kind>>,
  parseObject: typeof parseImportObject,
): { kind: Kind } | WrittenMapping {
  if (cursor.accept('mapping')) {
    const { at } = cursor.peek();
    const items = cursor.accept('list of') ? [{ kind: 'item', text: '[]', at } as const] : [];
    const path = items.length === 0 && cursor.accept('root') ? parsePath(cursor) : items;
    return { kind: 'mapping', line: { ...parseObject(cursor, true), path } };
  }
  const kind = cursor.expectOneOf(kinds);
  if (cursor.accept('from') || cursor.accept('as')) parseVariable(cursor);
  return { kind };
}

const BODIES = { none: 'none', json: 'json', string: 'string', file: 'file' } as const;

function parseOperation(cursor: Cursor): WrittenOperation {
  cursor.expect('operation');
  const name = parseForeignName(cursor, "the operation's name");
  const parsers: Record<string, () => Partial<WrittenOperation>> = {
    method: () => ({ method: cursor.expectOneOf(HTTP_METHODS) }),
    path: () => ({ path: parseText(cursor) }),
    parameters: () => ({ parameters: parseParameters(cursor) }),
    query: () => ({ query: parseParameters(cursor) }),
    headers: () => ({ headers: cursor.parenthesized(() => parseHeader(cursor)) }),
    timeout: () => ({ timeout: cursor.take('number', 'a number of seconds') }),
    body: () => ({
      body: cursor.accept('template')
        ? { kind: 'template', text: parseText(cursor) }
        : parseContent(cursor, BODIES, parseExportObject),
    }),
    response: () => ({ response: parseContent(cursor, { ...BODIES, status: 'status' } as const, parseImportObject) }),
  };
  if (!cursor.accept('{')) return { ...cursor.properties(parsers), name };
  const properties = cursor.clauses<WrittenOperation>(() => {
    if (cursor.accept('}')) return undefined;
    const parse = cursor.expectOneOf(parsers);
    cursor.expect(':');
    const property = parse();
    if (!cursor.sees('}')) cursor.expect(',');
    return property;
  });
  return { ...properties, name };
}

type Alteration =
  | { readonly kind: 'set'; readonly properties: ClientProperties }
  | { readonly kind: 'add' | 'modify' | 'drop'; readonly operation: WrittenOperation };

function parseAlteration(cursor: Cursor): Alteration {
  const kind = cursor.expectOneOf({ set: 'set', add: 'add', modify: 'modify', 'drop operation': 'drop' } as const);
  if (kind === 'set') return { kind, properties: parseClientProperties(cursor) };
  const operation =
    kind === 'drop' ? { name: parseForeignName(cursor, "the operation's name") } : parseOperation(cursor);
  return { kind, operation };
}

function altered(client: WrittenClient, alteration: Alteration, all: readonly Alteration[]): WrittenClient {
  if (alteration.kind === 'set') return { ...client, ...alteration.properties };
  const { kind, operation } = alteration;
  const isIt = ({ name }: WrittenOperation): boolean => sameName(name.text, operation.name.text);
  const held = client.operations.find(isIt);
  const others = client.operations.filter((one) => one !== held);
  if (kind === 'add') return { ...client, operations: [...others, operation] };
  if (held) return { ...client, operations: kind === 'drop' ? others : [...others, { ...held, ...operation }] };
  // An `alter` that is repeated moves to the end, so the `add` of this operation may now come later.
  if (all.some((one) => one.kind === 'add' && isIt(one.operation))) return client;
  throw unknownName('operation', operation.name, () => others.map(({ name }) => name.text));
}

/** The client as its `alter` statements have left it. */
export function parseRestClient({ body, amendments }: KeptDefinition): WrittenClient {
  const cursor = cursorOver(body);
  if (cursor.accept('folder')) cursor.string();
  const properties = parseClientProperties(cursor);
  const operations = cursor.sees('{') ? parseBraced(cursor, () => parseOperation(cursor)) : [];
  expectEnd(cursor);
  const names = new Set<string>();
  for (const { text, at } of operations.map(({ name }) => name)) {
    if (names.has(text.toLowerCase())) throw new Problem('duplicate-name', at, `Two operations are named ${text}.`);
    names.add(text.toLowerCase());
  }
  const alterations = amendments.flatMap(({ text }) => {
    const words = cursorOver(text);
    const list = words.separated(() => parseAlteration(words));
    expectEnd(words);
    return list;
  });
  return alterations.reduce<WrittenClient>((client, one) => altered(client, one, alterations), {
    ...properties,
    operations,
  });
}
