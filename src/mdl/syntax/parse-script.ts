import { LIMITS, overLimit } from '../../common/limits.js';
import { didYouMean } from '../../common/near-name.js';
import { runAtOnce, type Steps } from '../../common/turns.js';
import { parseCallStep, parseUpdateStep } from '../data-steps/parse.js';
import { Problem, type Problems } from '../problems.js';
import type { Source } from '../source.js';
import { Cursor } from './cursor.js';
import { Lexer } from './lexer.js';
import { parseAlter, parseDrop, parseMove, parseRename, parseUpdateWidgets } from './parse-change.js';
import { type Preamble, parseCreate, parseFragment } from './parse-create.js';
import { parsePosition } from './parse-entity.js';
import { parseAccess } from './parse-grant.js';
import { parseDescribe, parseRefresh, parseSelect, parseShow, skipped } from './parse-query.js';
import { SESSION_STATEMENTS } from './parse-session.js';
import { takePassage } from './passage.js';
import { seesStatement, skipStatement } from './recovery.js';
import { isWrite, type Statement, type StatementBody } from './statements.js';

/** Commands of mxcli that work on a Mendix installation, or on another database. */
const MXCLI_COMMANDS = ['build', 'check', 'debug', 'execute runtime', 'import from', 'introspect', 'lint', 'sql'];

const STATEMENTS: Record<string, (cursor: Cursor, preamble: Preamble) => StatementBody> = {
  create: parseCreate,
  alter: parseAlter,
  drop: parseDrop,
  rename: parseRename,
  move: parseMove,
  grant: (cursor) => parseAccess(cursor, 'grant'),
  revoke: (cursor) => parseAccess(cursor, 'revoke'),
  ...SESSION_STATEMENTS,
  show: parseShow,
  list: parseShow,
  describe: parseDescribe,
  search: (cursor) => ({ kind: 'search', words: cursor.take('string', 'the words, in single quotes') }),
  select: parseSelect,
  refresh: parseRefresh,
  'define fragment': parseFragment,
  'update widgets': parseUpdateWidgets,
  'update security': (cursor) => {
    if (cursor.accept('in')) cursor.name("a module's name");
    return { kind: 'update-security' };
  },
  update: parseUpdateStep,
  'call microflow': parseCallStep,
  ...Object.fromEntries(MXCLI_COMMANDS.map((verb) => [verb, (cursor: Cursor) => skipped(cursor, verb)])),
};

export const VERBS = Object.keys(STATEMENTS);

const ANNOTATIONS: Record<string, (cursor: Cursor) => Preamble> = {
  position: (cursor) => ({ position: parsePosition(cursor) }),
  // Where an association's line meets its entities in Studio Pro's diagram.
  anchor: (cursor) => {
    cursor.parenthesized(() => takePassage(cursor, () => cursor.sees(',')));
    return {};
  },
  excluded: () => ({ excluded: true }),
  applyentityaccess: (cursor) => ({
    applyEntityAccess: !cursor.sees('(') || cursor.parenthesized(() => cursor.boolean()).every(Boolean),
  }),
};

function parsePreamble(cursor: Cursor): Preamble {
  let preamble: Preamble = { documentation: cursor.peek().documentation };
  while (cursor.sees('@')) {
    cursor.next();
    const annotation = cursor.expectOneOf(ANNOTATIONS)(cursor);
    preamble = { ...preamble, ...annotation, documentation: cursor.peek().documentation ?? preamble.documentation };
  }
  return preamble;
}

function parseTerminator(cursor: Cursor): void {
  // A workflow's step has already consumed its own `;`.
  const ended = cursor.accept(';') || cursor.previous?.key === ';';
  if (cursor.sees('/')) {
    if (cursor.strict)
      throw new Problem('syntax', cursor.peek().at, 'In mdl 1 a statement ends with ";", never with "/".');
    cursor.next();
  } else if (!ended && cursor.peek().kind !== 'end') {
    const followed = cursor.sees('@') || VERBS.some((verb) => cursor.sees(verb)) || seesStatement(cursor);
    if (cursor.strict || !followed) throw cursor.unexpected();
  }
}

function parseBody(cursor: Cursor, preamble: Preamble): StatementBody {
  const parse = cursor.acceptOneOf(STATEMENTS);
  if (parse) return parse(cursor, preamble);
  const { kind, key, text, at } = cursor.peek();
  if (kind === 'invalid' || VERBS.some((verb) => verb.startsWith(`${key} `))) throw cursor.unexpected();
  if (kind === 'variable') throw new Problem('syntax', at, 'A variable can only stand inside a microflow.');
  // Text in quotes may be a password.
  const found = kind === 'word' || kind === 'symbol' ? `"${text}"` : 'a value';
  const suggestion = kind === 'word' ? didYouMean(text, VERBS) : '';
  throw new Problem(
    'syntax',
    at,
    `Expected a statement, such as create, alter or show, but found ${found}.${suggestion}`,
  );
}

function parseHeader(cursor: Cursor): void {
  cursor.next();
  const { text, at } = cursor.take('number', 'the number of a dialect');
  if (text !== '1' && (text !== '0' || cursor.strict)) {
    throw new Problem('syntax', at, `The header must read "mdl 1;"${cursor.strict ? ', like the earlier one' : ''}.`);
  }
  cursor.strict = text === '1';
  cursor.lexer.dialect = cursor.strict ? 1 : 0;
  cursor.expect(';');
}

function parseStatement(cursor: Cursor): Statement | undefined {
  if (cursor.sees('mdl')) {
    parseHeader(cursor);
    return undefined;
  }
  if (cursor.sees(';') || cursor.sees('/')) {
    parseTerminator(cursor);
    return undefined;
  }
  const preamble = parsePreamble(cursor);
  const { at } = cursor.peek();
  const body = parseBody(cursor, preamble);
  parseTerminator(cursor);
  return { ...body, at };
}

function checkText(source: Source): void {
  const offset = source.text.search(/\0|\p{Surrogate}/u);
  if (offset < 0) return;
  throw new Problem(
    'syntax',
    { source, offset },
    'Here is a NUL or half a character, which text cannot hold. If the file was saved as UTF-16, save it as UTF-8.',
  );
}

function checkScriptSize(what: string, count: number, limit: number): void {
  if (count <= limit) return;
  const hint = 'Split it into several. On the command line, files that are applied together make one change.';
  throw overLimit(`The script has too many ${what}`, limit, hint);
}

const lexerOf = (source: Source): Lexer => new Lexer(source.text, source.dialect, (offset) => ({ source, offset }));

/** Counting takes a fraction of the time of parsing, so a script that is too long is refused at once. */
function* checkLength(source: Source): Steps<void> {
  checkScriptSize('characters', source.text.length, LIMITS.scriptCharacters);
  if (source.text.length <= LIMITS.tokensPerScript) return;
  const lexer = lexerOf(source);
  let [count, previous] = [0, ''];
  for (let token = lexer.next(); token.kind !== 'end'; token = lexer.next()) {
    checkScriptSize('words, values and signs', ++count, LIMITS.tokensPerScript);
    if (previous === 'mdl' && token.kind === 'number' && token.text === '1') lexer.dialect = 1;
    previous = token.key;
    if (count % 1000 === 0) yield;
  }
}

function* readInto(statements: Statement[], source: Source, problems: Problems): Steps<void> {
  checkText(source);
  const cursor = new Cursor(lexerOf(source), problems);
  let [queries, entities] = [0, 0];
  while (cursor.peek().kind !== 'end' && !problems.full) {
    const first = cursor.peek();
    cursor.startStatement();
    try {
      const statement = parseStatement(cursor);
      if (statement) statements.push(statement);
      if (statement?.kind === 'create' && statement.definition.kind === 'entity') entities++;
      // Running the script refuses this query, so the rest need not be read.
      if (statement && statement.kind !== 'session' && !isWrite(statement) && ++queries > LIMITS.queriesPerScript)
        return;
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      problems.error(error);
      for (const name of cursor.defining) problems.suppress(name);
      if (cursor.peek() === first) cursor.next();
      skipStatement(cursor);
    }
    if (source.stored) continue;
    checkScriptSize('entities', entities, LIMITS.entitiesPerScript);
    checkScriptSize('statements', statements.length, LIMITS.statementsPerScript);
    yield;
  }
}

/** Returns the statements that could be read, and reports the others to `problems`. */
export function* parseInSteps(source: Source, problems: Problems): Steps<Statement[]> {
  if (!source.stored) yield* checkLength(source);
  const statements: Statement[] = [];
  try {
    yield* readInto(statements, source, problems);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    problems.error(error);
  }
  return statements;
}

export const parseScript = (source: Source, problems: Problems): Statement[] =>
  runAtOnce(parseInSteps(source, problems));
