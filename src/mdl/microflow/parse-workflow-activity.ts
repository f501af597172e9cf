import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseVariablePath } from '../syntax/parse-xpath.js';
import { cursorOver, takePassage } from '../syntax/passage.js';
import { parseParameterName, parseTemplate } from './parse-clauses.js';
import { parseExpression } from './parse-expression.js';
import type { ActivityOf, Expression, Template } from './tree.js';

// These activities are stored as written, and parsed when they are bound. So a microflow opens whatever its text is.
// An import of an .mpr gives some of their settings in parentheses, under Mendix's names.

export type WorkflowActivity =
  | {
      readonly name: 'start';
      readonly workflow: LocatedText;
      readonly parameter?: LocatedText;
      readonly context: Expression;
    }
  | { readonly name: 'set-outcome'; readonly task: Expression; readonly outcome: LocatedText }
  | { readonly name: 'open-task'; readonly task: Expression }
  | {
      readonly name: 'open' | 'pause' | 'unpause' | 'retry' | 'continue' | 'restart' | 'get-records';
      readonly instance: Expression;
    }
  | { readonly name: 'abort'; readonly instance: Expression; readonly reason?: Template }
  | { readonly name: 'notify'; readonly instance: Expression; readonly target?: LocatedText }
  | { readonly name: 'get-context'; readonly instance: Expression; readonly workflow: LocatedText }
  | { readonly name: 'get-instances'; readonly context: Expression }
  | {
      readonly name: 'lock' | 'unlock';
      readonly definition?: Expression;
      readonly workflow?: LocatedText;
      readonly withInstances: boolean;
    };

type Parse = (cursor: Cursor) => WorkflowActivity;

/** `(key: value, …)`, by the keys in lower case. */
function parseSettings(cursor: Cursor): Map<string, Cursor> {
  const parseSetting = (): [string, Cursor] => {
    const key = cursor.name("a setting's name").text.toLowerCase();
    cursor.expect(':');
    return [key, cursorOver(takePassage(cursor, () => cursor.sees(',')))];
  };
  return new Map(cursor.sees('(') && cursor.sees(':', 2) ? cursor.parenthesized(parseSetting) : []);
}

function parseStart(cursor: Cursor): WorkflowActivity {
  const workflow = cursor.qualifiedName('workflow');
  cursor.expect('(');
  const isNamed = cursor.sees('=', 1) || cursor.sees(':', 1);
  const parameter = isNamed ? parseParameterName(cursor) : undefined;
  if (isNamed) cursor.next();
  const context = parseExpression(cursor);
  cursor.expect(')');
  return { name: 'start', workflow, parameter, context };
}

function parseOperation(cursor: Cursor): WorkflowActivity {
  const names = ['pause', 'unpause', 'retry', 'continue', 'restart', 'abort'] as const;
  const name = cursor.expectOneOf(Object.fromEntries(names.map((one) => [one, one])));
  const instance = parseVariablePath(cursor);
  if (name !== 'abort') return { name, instance };
  const reason = cursor.accept('reason') ? cursor : parseSettings(cursor).get('reason');
  return { name, instance, reason: reason && parseTemplate(reason) };
}

function parseTarget(cursor: Cursor): LocatedText | undefined {
  const settings = parseSettings(cursor);
  const inner = settings.get('notifytarget');
  if (inner) return parseTarget(inner);
  const target = cursor.accept('target') ? cursor : (settings.get('activity') ?? settings.get('boundaryevent'));
  return target?.dottedName("a notification's name");
}

const parseLock =
  (name: 'lock' | 'unlock', words: string, key: string): Parse =>
  (cursor) => {
    const definition = cursor.peek().kind === 'variable' ? parseVariablePath(cursor) : undefined;
    const workflow = definition || cursor.accept('all') ? undefined : cursor.qualifiedName('workflow');
    return {
      name,
      definition,
      workflow,
      withInstances: cursor.accept(words) || parseSettings(cursor).get(key)?.sees('true') === true,
    };
  };

const PARSERS: Readonly<Record<string, Parse>> = {
  'call workflow': parseStart,
  'set task outcome': (cursor) => ({
    name: 'set-outcome',
    task: parseVariablePath(cursor),
    outcome: cursor.take('string', "an outcome in quotes, such as 'Approve'"),
  }),
  'open user task': (cursor) => ({ name: 'open-task', task: parseVariablePath(cursor) }),
  'open workflow': (cursor) => ({ name: 'open', instance: parseVariablePath(cursor) }),
  'notify workflow': (cursor) => ({
    name: 'notify',
    instance: parseVariablePath(cursor),
    target: parseTarget(cursor),
  }),
  'workflow operation': parseOperation,
  'get workflow data': (cursor) => {
    const instance = parseVariablePath(cursor);
    cursor.expect('as');
    return { name: 'get-context', instance, workflow: cursor.qualifiedName('workflow') };
  },
  'get workflows': (cursor) => {
    cursor.expect('for');
    return { name: 'get-instances', context: parseVariablePath(cursor) };
  },
  'get workflow activity records': (cursor) => ({ name: 'get-records', instance: parseVariablePath(cursor) }),
  'lock workflow': parseLock('lock', 'pause all', 'pauseallworkflows'),
  'unlock workflow': parseLock('unlock', 'unpause all', 'resumeallpausedworkflows'),
};

export const isWorkflowActivity = ({ what }: ActivityOf<'other'>): boolean => Object.hasOwn(PARSERS, what);

export function parseWorkflowActivity({ passage }: ActivityOf<'other'>): WorkflowActivity {
  const cursor = cursorOver(passage);
  const activity = cursor.expectOneOf(PARSERS)(cursor);
  parseSettings(cursor);
  if (cursor.peek().kind !== 'end') throw cursor.unexpected('";"');
  return activity;
}
