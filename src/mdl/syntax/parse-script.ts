import { LIMITS, overLimit } from '../../common/limits.js';
import { Problem, type Problems } from '../problems.js';
import type { Source } from '../source.js';
import { Cursor } from './cursor.js';
import { expectKind, parseElementName, refuseOtherKind } from './kinds.js';
import { Lexer } from './lexer.js';
import { parseAssociationChanges } from './parse-association.js';
import { type Preamble, parseCreate } from './parse-create.js';
import { parseEntityActions, parsePosition } from './parse-entity.js';
import { parseDescribe, parseShow } from './parse-query.js';
import { parseAccess, parseSecurityChange, parseUserRoleChange } from './parse-security.js';
import { parseEnumerationActions } from './parse-values.js';
import { seesStatement, skipStatement } from './recovery.js';
import type { Alter, Drop, Statement, StatementBody } from './statements.js';

const ALTERS: Record<string, (cursor: Cursor) => Alter> = {
  entity: (cursor) => ({
    kind: 'alter-entity',
    name: cursor.qualifiedName('entity'),
    actions: parseEntityActions(cursor),
  }),
  association: (cursor) => ({
    kind: 'alter-association',
    name: cursor.qualifiedName('association'),
    properties: parseAssociationChanges(cursor),
  }),
  enumeration: (cursor) => ({
    kind: 'alter-enumeration',
    name: cursor.qualifiedName('enumeration'),
    actions: parseEnumerationActions(cursor),
  }),
  'user role': parseUserRoleChange,
  'project security': parseSecurityChange,
  'app security': parseSecurityChange,
};

function parseAlter(cursor: Cursor): Alter {
  refuseOtherKind(cursor, 'alter');
  return cursor.expectOneOf(ALTERS)(cursor);
}

function parseDrop(cursor: Cursor): Drop {
  refuseOtherKind(cursor, 'drop');
  const target = expectKind(cursor);
  return { kind: 'drop', target, ifExists: cursor.accept('if exists'), name: parseElementName(cursor, target) };
}

const STATEMENTS: Record<string, (cursor: Cursor, preamble: Preamble) => StatementBody> = {
  create: parseCreate,
  alter: parseAlter,
  drop: parseDrop,
  grant: (cursor) => parseAccess(cursor, 'grant'),
  revoke: (cursor) => parseAccess(cursor, 'revoke'),
  show: parseShow,
  list: parseShow,
  describe: parseDescribe,
  'update security': (cursor) => {
    if (cursor.accept('in')) cursor.name("a module's name");
    return { kind: 'update-security' };
  },
};

const OTHER_STATEMENTS = [
  'alter module',
  'define',
  'exit',
  'help',
  'lint',
  'move',
  'refresh',
  'rename',
  'search',
  'select',
  'set',
  'status',
  'update widgets',
];
const OUTSIDE_STATEMENTS = ['connect', 'disconnect', 'execute script'];

function refuseOtherStatement(cursor: Cursor): void {
  const outside = OUTSIDE_STATEMENTS.find((phrase) => cursor.sees(phrase));
  if (outside) {
    const message = `"${outside}" is refused: a script reaches only the workspace that it is applied to.`;
    throw new Problem('unsupported', cursor.peek().at, message);
  }
  const other = OTHER_STATEMENTS.find((phrase) => cursor.sees(phrase));
  if (other) throw cursor.unsupported(`"${other}"`);
}

function parsePreamble(cursor: Cursor): Preamble {
  let { documentation } = cursor.peek();
  let position: Preamble['position'];
  while (cursor.sees('@')) {
    cursor.next();
    if (cursor.sees('excluded') || cursor.sees('applyentityaccess')) throw cursor.unsupported(`@${cursor.peek().text}`);
    cursor.expect('position');
    position = parsePosition(cursor);
    documentation = cursor.peek().documentation ?? documentation;
  }
  return { documentation, position };
}

function parseTerminator(cursor: Cursor): void {
  const ended = cursor.accept(';');
  if (cursor.sees('/')) {
    if (cursor.strict)
      throw new Problem('syntax', cursor.peek().at, 'In mdl 1 a statement ends with ";", never with "/".');
    cursor.next();
  } else if (!ended && cursor.peek().kind !== 'end') {
    const followed =
      cursor.sees('@') || Object.keys(STATEMENTS).some((verb) => cursor.sees(verb)) || seesStatement(cursor);
    if (cursor.strict || !followed) throw cursor.unexpected();
  }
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
  refuseOtherStatement(cursor);
  const { at } = cursor.peek();
  const body = cursor.expectOneOf(STATEMENTS)(cursor, preamble);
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

/** Returns the statements that could be read, and reports the others to `problems`. */
export function parseScript(source: Source, problems: Problems): Statement[] {
  if (!source.stored && source.text.length > LIMITS.scriptCharacters) {
    throw overLimit('The script has too many characters', LIMITS.scriptCharacters, 'Split it into several.');
  }
  const statements: Statement[] = [];
  problems.attempt(() => {
    checkText(source);
    const cursor = new Cursor(new Lexer(source.text, source.dialect, (offset) => ({ source, offset })), problems);
    while (cursor.peek().kind !== 'end' && !problems.full) {
      const first = cursor.peek();
      cursor.defining = [];
      cursor.depth = 0;
      try {
        const statement = parseStatement(cursor);
        if (statement) statements.push(statement);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        problems.error(error);
        for (const name of cursor.defining) problems.excuse(name);
        if (cursor.peek() === first) cursor.next();
        skipStatement(cursor, cursor.defining.length === 0);
      }
    }
  });
  return statements;
}
