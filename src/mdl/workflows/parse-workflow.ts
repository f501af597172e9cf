import { MDL_LIMITS } from '../limits.js';
import { Problem } from '../problems.js';
import type { Cursor } from '../syntax/cursor.js';
import { passageSince, stringOf, takePassage } from '../syntax/passage.js';
import {
  type Clause,
  COMMON_KEYS,
  clauseOf,
  HEADER_KEYS,
  NOTE_KEY,
  STEP_KINDS,
  TASK_KEYS,
  VOTING_KEYS,
  type WorkflowBranch,
  type WorkflowDefinition,
  type WorkflowStep,
} from './tree.js';

export const STEP_KEYS = [...TASK_KEYS, ...VOTING_KEYS, ...COMMON_KEYS, 'with'];
const FLAGS = ['auto assign single user', 'await all users'];
export const BRANCH_KINDS = { outcomes: 'outcome', 'boundary event': 'boundary event', path: 'path' } as const;
const BRANCH_WORDS = [...Object.keys(BRANCH_KINDS), '{'];
export const NEXT_OPERATION = ['set', 'insert', 'drop', 'replace'];

/** A word in a name or a path is no keyword, nor is the `with` that fills in a text. */
export function seesAny(cursor: Cursor, phrases: readonly string[]): boolean {
  const { previous } = cursor;
  const { kind, at } = cursor.peek();
  const touches = previous?.end === at.offset;
  const isInPath = touches && (kind === 'word' ? previous.key === '/' : cursor.sees('/') && cursor.seesName(1));
  return previous?.key !== '.' && !isInPath && !cursor.sees('with ( {') && phrases.some((one) => cursor.sees(one));
}

/** A value has at least one token, since a name may be spelled like a key. */
export function parseClauses(cursor: Cursor, keys: readonly string[], endsHere: () => boolean): Clause[] {
  const clauses: Clause[] = [];
  while (!endsHere()) {
    const key = keys.find((one) => cursor.accept(one)) ?? '';
    const first = cursor.peek();
    const value = takePassage(
      cursor,
      () =>
        cursor.sees(';') || ((cursor.peek() !== first || FLAGS.includes(key)) && (endsHere() || seesAny(cursor, keys))),
    );
    if (value.text === '' && key === '') throw cursor.unexpected();
    clauses.push({ key, value });
  }
  return clauses;
}

export function parseBlock(cursor: Cursor, depth: number): WorkflowStep[] {
  if (depth > MDL_LIMITS.nesting) {
    throw new Problem('limit', cursor.peek().at, `A workflow's branches may be nested ${MDL_LIMITS.nesting} deep.`);
  }
  cursor.expect('{');
  const steps: WorkflowStep[] = [];
  while (!cursor.accept('}')) steps.push(parseStep(cursor, depth));
  return steps;
}

/** An event may do without a block. */
export function parseBranch(cursor: Cursor, kind: WorkflowBranch['kind'], depth: number): WorkflowBranch {
  const label = takePassage(cursor, () => seesAny(cursor, [';', ...BRANCH_WORDS, ...NEXT_OPERATION]));
  if (label.text === '') throw cursor.unexpected(kind === 'path' ? "the path's number" : `the ${kind}`);
  const mayBeBare = kind === 'boundary event' || kind === 'start';
  return { kind, label, steps: mayBeBare && !cursor.sees('{') ? [] : parseBlock(cursor, depth + 1) };
}

function parseNotes(cursor: Cursor): Clause[] {
  const notes: Clause[] = [];
  while (cursor.sees('@')) {
    cursor.expect('@ annotation');
    const first = cursor.peek();
    cursor.string();
    notes.push({ key: NOTE_KEY, value: passageSince(cursor, first) });
  }
  return notes;
}

export function parseStep(cursor: Cursor, depth: number): WorkflowStep {
  const notes = parseNotes(cursor);
  const { at } = cursor.peek();
  const kind = STEP_KINDS.find((one) => cursor.accept(one)) ?? '';
  const first = cursor.peek();
  if (kind === '' && first.kind !== 'word') throw cursor.unexpected();
  const isNamed = kind === '' || /task|jump|event/.test(kind);
  const seesStart = (): boolean => kind === 'event subprocess' && seesAny(cursor, ['on interrupting', 'on non']);
  const endsHead = (): boolean =>
    cursor.peek().kind === 'end' || seesAny(cursor, [';', '}', ...BRANCH_WORDS]) || seesStart();
  const subject = takePassage(
    cursor,
    () => !(isNamed && cursor.peek() === first && cursor.seesName()) && (endsHead() || seesAny(cursor, STEP_KEYS)),
  );
  const clauses = [...notes, ...parseClauses(cursor, STEP_KEYS, endsHead)];
  const branches = seesStart() ? [parseBranch(cursor, 'start', depth)] : [];
  let within: WorkflowBranch['kind'] | undefined;
  while (!cursor.accept(';') && !cursor.sees('}') && cursor.peek().kind !== 'end') {
    within = cursor.acceptOneOf(BRANCH_KINDS) ?? within;
    if (!within) throw cursor.unexpected();
    branches.push(parseBranch(cursor, within, depth));
  }
  return { kind, subject, clauses, branches, at };
}

export function parseWorkflow(
  cursor: Cursor,
  head: Pick<WorkflowDefinition, 'name' | 'documentation' | 'excluded'>,
): WorkflowDefinition {
  const stated = parseClauses(cursor, HEADER_KEYS, () => cursor.sees('begin'));
  cursor.expect('begin');
  const steps: WorkflowStep[] = [];
  while (!cursor.accept('end workflow')) steps.push(parseStep(cursor, 0));
  const clauses = stated.filter(({ key }) => key !== 'folder');
  return {
    kind: 'workflow',
    ...head,
    folder: stringOf(clauseOf({ clauses: stated }, 'folder')),
    clauses,
    steps,
    roles: [],
  };
}
