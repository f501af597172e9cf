import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseVariable } from '../syntax/parse-xpath.js';
import { parseNamedValue, parseTemplate, skip } from './parse-clauses.js';
import { parseExpression } from './parse-expression.js';
import { IMPORT_COMMITS } from './parse-mapping-activity.js';
import type { RestCall } from './tree.js';

export const HTTP_METHODS = {
  get: 'get',
  post: 'post',
  put: 'put',
  patch: 'patch',
  delete: 'delete',
  head: 'head',
  options: 'options',
} as const;
const RESULTS = { string: 'string', response: 'response', nothing: 'nothing', none: 'nothing' } as const;

function parseBody(cursor: Cursor): RestCall['body'] {
  if (skip(cursor, 'binary')) return { kind: 'binary', value: parseExpression(cursor) };
  if (skip(cursor, 'form')) return { kind: 'form', parts: cursor.parenthesized(() => parseNamedValue(cursor)) };
  if (!skip(cursor, 'mapping')) {
    skip(cursor, 'template');
    return { kind: 'text', template: parseTemplate(cursor) };
  }
  const mapping = cursor.qualifiedName('mapping');
  cursor.expect('from');
  return { kind: 'mapping', mapping, variable: parseVariable(cursor), isXml: skip(cursor, 'in xml') };
}

function parseAuth(cursor: Cursor): RestCall['auth'] {
  const user = parseExpression(cursor);
  cursor.expect('password');
  return { user, password: parseExpression(cursor) };
}

function parseReturns(cursor: Cursor): RestCall['returns'] {
  if (cursor.sees('.', 1)) return { kind: 'file', entity: cursor.qualifiedName('entity') };
  if (!cursor.accept('mapping')) return { kind: cursor.expectOneOf(RESULTS) };
  const mapping = cursor.qualifiedName('mapping');
  const [parameter] = cursor.sees('(') ? cursor.parenthesized(() => parseVariable(cursor)) : [];
  const [list, entity] = cursor.accept('as') ? [cursor.accept('list of'), cursor.qualifiedName('entity')] : [false];
  const commit = cursor.acceptOneOf(IMPORT_COMMITS);
  return { kind: 'mapping', mapping, parameter, list, entity, commit, isXml: skip(cursor, 'in xml') };
}

function parseCredentials(cursor: Cursor): RestCall['auth'] {
  cursor.expect('basic');
  const { at } = cursor.peek();
  const { user, password } = cursor.properties<NonNullable<RestCall['auth']>>({
    username: () => ({ user: parseExpression(cursor) }),
    password: () => ({ password: parseExpression(cursor) }),
  });
  if (user && password) return { user, password };
  throw new Problem('syntax', at, 'Basic authentication needs a Username and a Password.');
}

/** The clauses as mdl 1 may write them: `(Headers: (…), Body: …)`. */
const parseProperties = (cursor: Cursor): Partial<RestCall> =>
  cursor.properties<RestCall>({
    headers: () => ({ headers: cursor.parenthesized(() => parseNamedValue(cursor)) }),
    authentication: () => ({ auth: parseCredentials(cursor) }),
    body: () => ({ body: parseBody(cursor) }),
    timeout: () => ({ timeout: parseExpression(cursor) }),
  });

export function parseRestCall(cursor: Cursor, result: LocatedText | undefined): RestCall {
  const method = cursor.expectOneOf(HTTP_METHODS);
  const url = parseTemplate(cursor);
  const headers: RestCall['headers'][number][] = [];
  const clauses = cursor.clauses<RestCall>(() => {
    if (headers.length === 0 && cursor.sees('(')) return parseProperties(cursor);
    while (cursor.accept('header')) headers.push(parseNamedValue(cursor));
    if (cursor.accept('auth basic')) return { auth: parseAuth(cursor) };
    if (cursor.accept('body')) return { body: parseBody(cursor) };
    return cursor.accept('timeout') ? { timeout: parseExpression(cursor) } : undefined;
  });
  cursor.expect('returns');
  return {
    kind: 'rest',
    result,
    method,
    url,
    ...clauses,
    headers: [...(clauses.headers ?? []), ...headers],
    returns: parseReturns(cursor),
  };
}
