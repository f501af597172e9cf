import { didYouMean } from '../../common/near-name.js';
import { Problem } from '../problems.js';
import { parseQueueRetry } from '../queues/retry.js';
import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseLooseXPath, parseVariable, parseVariablePath } from '../syntax/parse-xpath.js';
import { takePassage } from '../syntax/passage.js';
import {
  parseAssignment,
  parseAssignments,
  parseNamedValue,
  parseTemplate,
  parseTemplateParameters,
  seesBlockEnd,
  skip,
} from './parse-clauses.js';
import { parseExpression } from './parse-expression.js';
import { parseAssignedValue } from './parse-list-operation.js';
import { parseRestCall } from './parse-rest.js';
import { parseWrittenType } from './parse-type.js';
import type { ActivityBody, ActivityOf, Callee, Commit, MicroflowLogLevel, Retrieve } from './tree.js';

type Parse = (cursor: Cursor, result: LocatedText | undefined) => ActivityBody;

const LOG_LEVELS: readonly MicroflowLogLevel[] = ['trace', 'debug', 'info', 'warning', 'error', 'critical'];
const MESSAGE_TYPES = { information: 'Information', info: 'Information', warning: 'Warning', error: 'Error' } as const;

/** The activities that are stored as written. Only those in `ONLY_OFFLINE` run. */
const OTHERS =
  `apply jump to, call external action, call ml model, call web service, call workflow, cancel synchronization,
  clear from device, delete external object, execute database query, export to mapping, generate document,
  generate jump to, get workflow activity records, get workflow data, get workflows, import from mapping, lock workflow,
  notify workflow, open user task, open workflow, send email, send external object, send rest request, set task outcome,
  synchronize, transform, unlock workflow, unsupported, workflow operation`.split(/,\s+/);

const parseEvents = (cursor: Cursor): boolean =>
  cursor.acceptOneOf({ 'with events': true, 'without events': false }) ?? true;

/** Where `;` is left out, a `commit` before a variable is the next activity. */
function parseCommitClause(cursor: Cursor): { commit: Commit; refresh: boolean } {
  const commits = cursor.peek(1).kind !== 'variable' && cursor.accept('commit');
  const commit = commits ? (parseEvents(cursor) ? 'with events' : 'without events') : 'no';
  return { commit, refresh: cursor.accept('refresh') };
}

function parseSet(cursor: Cursor): ActivityBody {
  const target = parseVariablePath(cursor);
  cursor.expect('=');
  return { kind: 'set', target, value: parseAssignedValue(cursor) };
}

export function parseSortKey(cursor: Cursor): Retrieve['sort'][number] {
  const path = [cursor.dottedName('an attribute')];
  while (cursor.seesName(1) && skip(cursor, '/')) path.push(cursor.dottedName('an attribute'));
  return { path, descending: cursor.acceptOneOf({ asc: false, desc: true }) ?? false };
}

function parseRetrieve(cursor: Cursor): ActivityBody {
  const result = parseVariable(cursor);
  cursor.expect('from');
  if (cursor.peek().kind === 'variable') return { kind: 'follow', result, path: parseVariablePath(cursor) };
  skip(cursor, 'database');
  const entity = cursor.qualifiedName('entity');
  const clauses = cursor.clauses<Retrieve>(() => {
    if (cursor.accept('where')) return { where: parseLooseXPath(cursor) };
    if (cursor.accept('sort by')) return { sort: cursor.separated(() => parseSortKey(cursor)) };
    if (cursor.accept('limit')) return { limit: parseExpression(cursor) };
    if (cursor.accept('offset')) return { offset: parseExpression(cursor) };
    return cursor.accept('first') ? { first: true } : undefined;
  });
  const { limit, offset } = clauses;
  const meansFirst = cursor.lexer.dialect === 0 && limit?.kind === 'number' && limit.text === '1' && !offset;
  const range = meansFirst && { first: true, limit: undefined };
  return { kind: 'retrieve', result, entity, sort: [], first: false, ...clauses, ...range };
}

function parseLog(cursor: Cursor): ActivityBody {
  const level = LOG_LEVELS.find((one) => cursor.accept(one)) ?? (skip(cursor, 'warn') ? 'warning' : 'info');
  const node = cursor.accept('node') ? parseExpression(cursor) : undefined;
  return { kind: 'log', level, node, message: parseTemplate(cursor) };
}

function parseShowMessage(cursor: Cursor): ActivityBody {
  const leading = Object.hasOwn(MESSAGE_TYPES, cursor.peek().key) ? cursor.acceptOneOf(MESSAGE_TYPES) : undefined;
  const { text, parameters } = parseTemplate(cursor);
  const type = leading ?? (cursor.accept('type') ? cursor.expectOneOf(MESSAGE_TYPES) : 'Information');
  const message = { text, parameters: parameters.length > 0 ? parameters : parseTemplateParameters(cursor) };
  return { kind: 'show-message', message, type, blocking: skip(cursor, 'blocking') };
}

const parseCall =
  (callee: Callee): Parse =>
  (cursor, result) => ({
    kind: 'call',
    result,
    callee,
    name: cursor.dottedName(`the ${callee}'s name`),
    arguments: parseAssignments(cursor),
    ...(skip(cursor, 'in queue') && { queue: cursor.qualifiedName('queue'), retry: parseQueueRetry(cursor) }),
  });

const parseMembership =
  (kind: 'add' | 'remove', word: string): Parse =>
  (cursor) => {
    const value = parseExpression(cursor);
    cursor.expect(word);
    return { kind, value, list: parseVariablePath(cursor) };
  };

const parseMeter =
  (operation: ActivityOf<'meter'>['operation'], word: string): Parse =>
  (cursor) => {
    const name = parseExpression(cursor);
    cursor.expect(word);
    const value = parseExpression(cursor);
    const tags = cursor.accept('tags') ? cursor.parenthesized(() => parseNamedValue(cursor)) : [];
    return { kind: 'meter', operation, name, value, tags };
  };

const parseRemoval =
  (kind: 'delete' | 'rollback'): Parse =>
  (cursor) => ({ kind, variable: parseVariable(cursor), refresh: cursor.accept('refresh') });

/** These may follow `$Result =`. */
const WITH_RESULT: Record<string, Parse> = {
  'create list of': (cursor, result) => {
    if (result) return { kind: 'create-list', result, entity: cursor.qualifiedName('entity') };
    throw new Problem('syntax', cursor.peek().at, 'A list needs a name: $List = create list of Module.Entity.');
  },
  create: (cursor, result) => ({
    kind: 'create',
    result,
    entity: cursor.qualifiedName('entity'),
    members: parseAssignments(cursor),
    ...parseCommitClause(cursor),
  }),
  'call microflow': parseCall('microflow'),
  'call nanoflow': parseCall('nanoflow'),
  'call java action': parseCall('java action'),
  'call javascript action': parseCall('javascript action'),
  'call rest service': parseRestCall,
  'rest call': parseRestCall,
  cast: (cursor, result) =>
    result
      ? { kind: 'cast', result, variable: parseVariable(cursor) }
      : { kind: 'cast', result: parseVariable(cursor) },
};

const ACTIVITIES: Record<string, Parse> = {
  ...WITH_RESULT,
  declare: (cursor) => {
    const variable = parseVariable(cursor);
    if (!skip(cursor, ':')) skip(cursor, 'as');
    const type = parseWrittenType(cursor);
    return { kind: 'declare', variable, type, value: cursor.accept('=') ? parseExpression(cursor) : undefined };
  },
  'increase counter': parseMeter('increase counter', 'by'),
  'set gauge': parseMeter('set gauge', 'to'),
  set: parseSet,
  change: (cursor) => ({
    kind: 'change',
    variable: parseVariable(cursor),
    members: parseAssignments(cursor),
    ...parseCommitClause(cursor),
  }),
  commit: (cursor) => ({
    kind: 'commit',
    variable: parseVariable(cursor),
    events: parseEvents(cursor),
    refresh: cursor.accept('refresh'),
  }),
  delete: parseRemoval('delete'),
  rollback: parseRemoval('rollback'),
  retrieve: parseRetrieve,
  add: parseMembership('add', 'to'),
  remove: parseMembership('remove', 'from'),
  clear: (cursor) => ({ kind: 'clear', list: parseVariable(cursor) }),
  return: (cursor) => ({
    kind: 'return',
    value: cursor.sees(';') || seesBlockEnd(cursor) ? undefined : parseExpression(cursor),
  }),
  break: () => ({ kind: 'break' }),
  continue: () => ({ kind: 'continue' }),
  merge: (cursor) => ({ kind: 'merge', label: cursor.name('a label') }),
  join: (cursor) => ({ kind: 'join', label: cursor.name('a label') }),
  'raise error': () => ({ kind: 'raise' }),
  throw: (cursor) => ({ kind: 'throw', value: parseExpression(cursor) }),
  log: parseLog,
  'show page': (cursor) => ({
    kind: 'show-page',
    page: cursor.qualifiedName('page'),
    arguments: parseAssignments(cursor),
    object: skip(cursor, 'for') ? parseVariable(cursor) : undefined,
    settings: skip(cursor, 'with') ? cursor.separated(() => parseAssignment(cursor)) : [],
  }),
  'show home page': () => ({ kind: 'show-home-page' }),
  'show message': parseShowMessage,
  'close page': () => ({ kind: 'close-page' }),
  'validation feedback': (cursor) => {
    const target = parseVariablePath(cursor);
    cursor.expect('message');
    return { kind: 'validation', target, message: parseTemplate(cursor) };
  },
  'download file': (cursor) => ({
    kind: 'download',
    variable: parseVariable(cursor),
    inBrowser: cursor.accept('show in browser'),
  }),
};

const PHRASES = [...Object.keys(ACTIVITIES), ...OTHERS, 'if', 'case', 'split type', 'loop', 'while'];

export const seesActivity = (cursor: Cursor): boolean =>
  cursor.sees('@') || cursor.peek().kind === 'variable' || PHRASES.some((phrase) => cursor.sees(phrase));

function parseOther(cursor: Cursor, what: string, result: LocatedText | undefined): ActivityBody {
  const first = cursor.peek();
  const seesNext = (): boolean => !cursor.strict && cursor.peek().startsLine && seesActivity(cursor);
  const passage = takePassage(
    cursor,
    () =>
      cursor.peek() !== first && (cursor.sees(';') || cursor.sees('on error') || seesBlockEnd(cursor) || seesNext()),
  );
  return { kind: 'other', result, what, passage };
}

function unknownActivity(cursor: Cursor): Problem {
  const { kind, key, text, at } = cursor.peek();
  if (kind === 'invalid') return new Problem('syntax', at, text);
  if (kind !== 'word') return new Problem('syntax', at, 'Expected an activity, such as declare, set, if or return.');
  const begun = PHRASES.filter((phrase) => phrase.startsWith(`${key} `));
  const advice = begun.length > 0 ? ` Write one of: ${begun.join(', ')}.` : didYouMean(text, PHRASES);
  return new Problem('syntax', at, `No activity starts like this "${text}".${advice}`);
}

/** Parses an activity that has no blocks of its own, up to its error handling. */
export function parseSimpleActivity(cursor: Cursor): ActivityBody {
  const startsWithVariable = cursor.peek().kind === 'variable';
  const afterSet = cursor.sees('set') && cursor.peek(1).kind === 'variable' ? 1 : 0;
  const assigns = (startsWithVariable || afterSet > 0) && cursor.sees('=', afterSet + 1);
  const distance = assigns ? afterSet + 2 : 0;
  const table = assigns ? WITH_RESULT : ACTIVITIES;
  const what = OTHERS.find((phrase) => cursor.sees(phrase, distance));
  const found = Object.entries(table).find(([phrase]) => cursor.sees(phrase, distance));
  if (!what && !found) {
    if (assigns && cursor.sees('call', distance)) for (let n = 0; n < distance; n++) cursor.next();
    else if (assigns || startsWithVariable) {
      skip(cursor, 'set');
      return parseSet(cursor);
    }
    throw unknownActivity(cursor);
  }
  if (assigns) skip(cursor, 'set');
  const result = assigns ? parseVariable(cursor) : undefined;
  if (assigns) cursor.next();
  if (what || !found) return parseOther(cursor, what ?? '', result);
  cursor.expect(found[0]);
  return found[1](cursor, result);
}
