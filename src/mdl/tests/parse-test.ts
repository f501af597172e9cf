import { parseSimpleActivity } from '../microflow/parse-activity.js';
import { parseExpression } from '../microflow/parse-expression.js';
import { parseBlock } from '../microflow/parse-microflow.js';
import type { Activity, Block, Expression } from '../microflow/tree.js';
import { Problem } from '../problems.js';
import type { LocatedText, Passage, Span } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseVariable } from '../syntax/parse-xpath.js';
import { cursorOver, passageSince } from '../syntax/passage.js';

/** Who takes the next steps of a case. */
export type Actor =
  | { readonly kind: 'owner' | 'guest' }
  | { readonly kind: 'named'; readonly name: string }
  | { readonly kind: 'new'; readonly roles: readonly LocatedText[]; readonly variable?: LocatedText }
  /** A user that the case holds in a variable. It gets the roles on top of its own. */
  | { readonly kind: 'held'; readonly roles: readonly LocatedText[]; readonly variable: LocatedText };

const UNITS = ['second', 'minute', 'hour', 'day', 'week', 'month', 'year'] as const;
const MOST_UNITS = 100_000;

export interface Wait {
  readonly kind: 'wait';
  readonly amount: number;
  readonly unit: (typeof UNITS)[number];
}

export type TestStatement =
  | Wait
  | { readonly kind: 'activities'; readonly block: Block }
  | { readonly kind: 'as'; readonly actor: Actor; readonly at: Span }
  | { readonly kind: 'expect'; readonly text: string; readonly condition: Expression }
  | { readonly kind: 'refusal'; readonly text?: string; readonly activity: Activity };

const parseRoles = (cursor: Cursor): LocatedText[] => cursor.separated(() => cursor.name("a user role's name"));

function parseActor(cursor: Cursor): Actor {
  const { kind, text, at } = cursor.peek();
  if (kind === 'string') return { kind: 'named', name: cursor.string() };
  if (kind === 'variable')
    return { kind: 'held', variable: parseVariable(cursor), roles: cursor.accept('with') ? parseRoles(cursor) : [] };
  if (cursor.accept('new')) {
    const roles = parseRoles(cursor);
    return { kind: 'new', roles, variable: cursor.peek().kind === 'variable' ? parseVariable(cursor) : undefined };
  }
  const plain = cursor.acceptOneOf({ owner: 'owner', guest: 'guest' } as const);
  if (plain) return { kind: plain };
  const name = kind === 'word' ? text : 'Name';
  throw new Problem(
    'syntax',
    at,
    `Write "as new ${name}" for a new user with that role, or "as '${name}'" for a user.`,
  );
}

function parseExpectation(cursor: Cursor): TestStatement {
  const first = cursor.peek();
  if (!cursor.accept('refusal')) {
    const condition = parseExpression(cursor);
    return { kind: 'expect', condition, text: passageSince(cursor, first).text };
  }
  const text = cursor.peek().kind === 'string' ? cursor.string() : '';
  const { at } = cursor.peek();
  return {
    kind: 'refusal',
    text: text || undefined,
    activity: { ...parseSimpleActivity(cursor), at, annotations: [] },
  };
}

function parseWait(cursor: Cursor): Wait {
  const { text, at } = cursor.number('how long to wait, such as "4 hours"');
  const amount = Number(text);
  if (!Number.isInteger(amount) || amount < 1 || amount > MOST_UNITS)
    throw new Problem('syntax', at, `A wait takes a whole number from 1 to ${MOST_UNITS}, such as "wait 90 minutes".`);
  const words = UNITS.flatMap((unit) => [`${unit}s`, unit].map((word) => [word, unit] as const));
  return { kind: 'wait', amount, unit: cursor.expectOneOf(Object.fromEntries(words)) };
}

/** Parses a case's activities, with the `as`, `expect` and `wait` statements between them. */
export function parseTestStatements(cursor: Cursor): TestStatement[] {
  const statements: TestStatement[] = [];
  const seesOwn = (): boolean => cursor.sees('as') || cursor.sees('expect') || cursor.sees('wait');
  for (;;) {
    statements.push({ kind: 'activities', block: parseBlock(cursor, seesOwn) });
    if (!seesOwn()) return statements;
    const { key, at } = cursor.next();
    if (key === 'as') statements.push({ kind: 'as', actor: parseActor(cursor), at });
    else statements.push(key === 'wait' ? parseWait(cursor) : parseExpectation(cursor));
    cursor.expect(';');
  }
}

/** Parses what follows the name in `create test`. */
export function parseStoredTest(body: Passage): TestStatement[] {
  const cursor = cursorOver(body);
  cursor.expect('begin');
  const statements = parseTestStatements(cursor);
  cursor.expect('end');
  cursor.take('end', 'the end of the test');
  return statements;
}
