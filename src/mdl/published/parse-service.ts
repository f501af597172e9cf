import { sameName } from '../../common/text.js';
import type { Commit } from '../microflow/tree.js';
import type { Element } from '../model/elements.js';
import { catchProblem, type Problem, unknownName } from '../problems.js';
import type { LocatedText, Passage } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { cursorOver } from '../syntax/passage.js';
import {
  type Authentication,
  METHODS,
  type ServiceProperties,
  type WrittenOperation,
  type WrittenResource,
  type WrittenService,
  type WrittenSource,
} from './tree.js';

const METHOD_WORDS = Object.fromEntries(METHODS.map((method) => [method.toLowerCase(), method]));
const COMMITS: Readonly<Record<string, Commit>> = { yes: 'with events', yeswithoutevents: 'without events', no: 'no' };

const text = (cursor: Cursor): LocatedText => cursor.take('string', 'text in single quotes');

function parseSources(cursor: Cursor): WrittenSource[] {
  return cursor.parenthesized(() => {
    const { text: variable, at } = cursor.take('variable', "a microflow's parameter, such as $Name");
    cursor.expect(':');
    const from = cursor.expectOneOf({ path: 'path', query: 'query', header: 'header', body: 'body' } as const);
    const name = from !== 'body' && cursor.peek().kind === 'string' ? text(cursor) : undefined;
    return { parameter: { text: variable.replace('$', ''), at }, from, name };
  });
}

function parseAuthentication(cursor: Cursor): Authentication {
  if (cursor.accept('none')) return { admitsGuests: true, takesSession: false };
  const methods = cursor.parenthesized((): Partial<Authentication> => {
    if (cursor.accept('basic')) return {};
    if (cursor.accept('session')) return { takesSession: true };
    cursor.expect('microflow');
    const microflow = cursor.qualifiedName('microflow');
    return { microflow: { microflow, sources: cursor.accept('parameters') ? parseSources(cursor) : [] } };
  });
  return Object.assign({ admitsGuests: false, takesSession: false }, ...methods);
}

const propertyParsers = (cursor: Cursor): Record<string, () => ServiceProperties> => ({
  path: () => ({ path: text(cursor) }),
  version: () => ({ version: cursor.string() }),
  servicename: () => ({ title: cursor.string() }),
  folder: () => ({ folder: cursor.string() }),
  enabled: () => ({ isEnabled: cursor.boolean() }),
  authentication: () => ({ authentication: parseAuthentication(cursor) }),
});

function parseOperation(cursor: Cursor): WrittenOperation {
  const { at } = cursor.peek();
  const method = cursor.expectOneOf(METHOD_WORDS);
  if (cursor.sees('/')) cursor.next();
  const path = cursor.peek().kind === 'string' ? text(cursor) : { text: '', at };
  cursor.expect('microflow');
  const microflow = cursor.qualifiedName('microflow');
  const clauses = cursor.clauses<WrittenOperation>(() =>
    cursor.acceptOneOf<() => Partial<WrittenOperation>>({
      parameters: () => ({ sources: parseSources(cursor) }),
      deprecated: () => ({ isDeprecated: true }),
      'import mapping': () => ({ importMapping: cursor.qualifiedName('import mapping') }),
      'export mapping': () => ({ exportMapping: cursor.qualifiedName('export mapping') }),
      commit: () => ({ commit: cursor.expectOneOf(COMMITS) }),
    })?.(),
  );
  cursor.accept(';');
  return { method, path, microflow, ...clauses };
}

function parseResource(cursor: Cursor): WrittenResource {
  const name = text(cursor);
  const operations: WrittenOperation[] = [];
  cursor.expect('{');
  while (!cursor.accept('}')) operations.push(parseOperation(cursor));
  return { name, operations };
}

function parseBody(cursor: Cursor): WrittenService {
  if (cursor.accept('folder')) cursor.string();
  const properties = cursor.properties(propertyParsers(cursor));
  const resources: WrittenResource[] = [];
  if (!cursor.accept('{')) return { ...properties, resources };
  while (!cursor.accept('}')) {
    cursor.expect('resource');
    resources.push(parseResource(cursor));
  }
  return { ...properties, resources };
}

function parseChange(cursor: Cursor, service: WrittenService): WrittenService {
  const { resources } = service;
  if (cursor.accept('add resource')) return { ...service, resources: [...resources, parseResource(cursor)] };
  if (cursor.accept('drop resource')) {
    const dropped = text(cursor);
    const kept = resources.filter(({ name }) => !sameName(name.text, dropped.text));
    // A repeated `add` moves behind the `drop` that followed it, so a stored one may find nothing.
    if (kept.length < resources.length || dropped.at.source.lenient) return { ...service, resources: kept };
    throw unknownName('resource', dropped, () => resources.map(({ name }) => name.text));
  }
  cursor.expect('set');
  if (cursor.sees('(')) return { ...service, ...cursor.properties(propertyParsers(cursor)) };
  const changes = cursor.separated(() => {
    const parse = cursor.expectOneOf(propertyParsers(cursor));
    cursor.expect('=');
    return parse();
  });
  return Object.assign({ ...service }, ...changes);
}

/** A part that cannot be read is left out, and gives a problem. */
export function parseService({ body, amendments }: Element<'published rest service'>): [WrittenService, Problem[]] {
  let service: WrittenService = { resources: [] };
  const problems: Problem[] = [];
  const read = (passage: Passage, parse: (cursor: Cursor) => void): void =>
    catchProblem(
      () => parse(cursorOver(passage)),
      (problem) => problems.push(problem),
    );
  read(body, (cursor) => {
    service = parseBody(cursor);
    if (cursor.peek().kind !== 'end') throw cursor.unexpected('the end of the statement');
  });
  for (const amendment of amendments) {
    read(amendment.text, (cursor) => {
      while (cursor.peek().kind !== 'end') service = parseChange(cursor, service);
    });
  }
  return [service, problems];
}
