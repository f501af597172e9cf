import { Problem } from '../problems.js';
import type { Cursor } from './cursor.js';
import { skipped } from './parse-query.js';
import type { SessionStatement, StatementBody } from './statements.js';

function parseConnect(cursor: Cursor): StatementBody {
  if (cursor.sees('to project') || cursor.sees('runtime')) {
    skipped(cursor, 'connect');
    return { kind: 'session', command: 'connect' };
  }
  const kind = cursor.expectOneOf({ local: 'local', mcp: 'mcp' } as const);
  return { kind: 'session', command: 'connect', connection: { kind, target: cursor.string('a path or a URL') } };
}

function parseSet(cursor: Cursor): SessionStatement {
  cursor.expect('format');
  cursor.accept('=');
  const { kind, text, at } = cursor.next();
  const format = kind === 'word' || kind === 'string' ? text.toLowerCase() : '';
  if (/^(json|table|text|human)$/.test(format))
    return { kind: 'session', command: 'set format', json: format === 'json' };
  throw new Problem('syntax', at, 'The formats are json and table.');
}

function parseHelp(cursor: Cursor): SessionStatement {
  const words: string[] = [];
  while (cursor.peek().kind === 'word' && !cursor.peek().startsLine) words.push(cursor.next().key);
  return { kind: 'session', command: 'help', topic: words.join(' ') };
}

const plain = (command: 'disconnect' | 'status' | 'exit') => (): SessionStatement => ({ kind: 'session', command });

/** The statements that control the command-line session, and not the model. */
export const SESSION_STATEMENTS: Record<string, (cursor: Cursor) => StatementBody> = {
  connect: parseConnect,
  disconnect: plain('disconnect'),
  status: plain('status'),
  'show status': plain('status'),
  exit: plain('exit'),
  quit: plain('exit'),
  help: parseHelp,
  set: parseSet,
  'execute script': (cursor) => ({ kind: 'session', command: 'execute script', path: cursor.string("a file's path") }),
};
