import { MDL_LIMITS } from '../limits.js';
import { printString } from '../print/print-xpath.js';
import { Problem } from '../problems.js';
import type { Passage } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { passageOf, passageSince, stringOf, takePassage } from '../syntax/passage.js';
import {
  type Clause,
  COMMON_KEYS,
  clauseOf,
  HEADER_KEYS,
  NOTE_KEY,
  STEP_KINDS,
  type StepAddress,
  TASK_KEYS,
  VOTING_KEYS,
  type WorkflowBranch,
  type WorkflowDefinition,
  type WorkflowOperation,
  type WorkflowStep,
} from './tree.js';

const STEP_KEYS = [...TASK_KEYS, ...VOTING_KEYS, ...COMMON_KEYS, 'with'];
const FLAGS = ['auto assign single user', 'await all users'];
const BRANCH_WORDS = ['outcomes', 'boundary event', 'path', '{'];
const NEXT_OPERATION = ['set', 'insert', 'drop', 'replace'];

/** A word in a name or a path is no keyword, nor is the `with` that fills in a text. */
function seesAny(cursor: Cursor, phrases: readonly string[]): boolean {
  const { previous } = cursor;
  const { kind, at } = cursor.peek();
  const touches = previous?.end === at.offset;
  const isInPath = touches && (kind === 'word' ? previous.key === '/' : cursor.sees('/') && cursor.seesName(1));
  return previous?.key !== '.' && !isInPath && !cursor.sees('with ( {') && phrases.some((one) => cursor.sees(one));
}

/** A value has at least one token, since a name may be spelled like a key. */
function parseClauses(cursor: Cursor, keys: readonly string[], endsHere: () => boolean): Clause[] {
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

function parseBlock(cursor: Cursor, depth: number): WorkflowStep[] {
  if (depth > MDL_LIMITS.nesting) {
    throw new Problem('limit', cursor.peek().at, `A workflow's branches may be nested ${MDL_LIMITS.nesting} deep.`);
  }
  cursor.expect('{');
  const steps: WorkflowStep[] = [];
  while (!cursor.accept('}')) steps.push(parseStep(cursor, depth));
  return steps;
}

/** An event may do without a block. */
function parseBranch(cursor: Cursor, kind: WorkflowBranch['kind'], depth: number): WorkflowBranch {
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

function parseStep(cursor: Cursor, depth: number): WorkflowStep {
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
    within =
      cursor.acceptOneOf({ outcomes: 'outcome', 'boundary event': 'boundary event', path: 'path' } as const) ?? within;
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

function parseAddress(cursor: Cursor): StepAddress {
  const name = cursor.peek().kind === 'string' ? cursor.take('string', 'a caption') : cursor.name("an activity's name");
  return { ...name, ordinal: cursor.accept('@') ? Number(cursor.take('number', 'a number').text) : undefined };
}

function parseOn(cursor: Cursor): StepAddress {
  cursor.expect('on');
  return parseAddress(cursor);
}

const parseSteps = (cursor: Cursor): WorkflowStep[] =>
  cursor.sees('{') ? parseBlock(cursor, 1) : [parseStep(cursor, 0)];

function parseSet(cursor: Cursor, step: StepAddress | undefined): WorkflowOperation {
  const endsHere = (): boolean => cursor.peek().kind === 'end' || seesAny(cursor, [';', '/', '}', ...NEXT_OPERATION]);
  const clauses = parseClauses(cursor, step ? STEP_KEYS : HEADER_KEYS, endsHere);
  const unknown = clauses.find(({ key }) => key === '');
  if (!unknown) return { kind: 'set', step, clauses };
  throw new Problem(
    'syntax',
    unknown.value.at,
    `What can be set here is: ${(step ? STEP_KEYS : HEADER_KEYS).join(', ')}.`,
  );
}

function addBranch(cursor: Cursor, kind: WorkflowBranch['kind'], label: Passage): WorkflowOperation {
  return { kind: 'add-branch', step: parseOn(cursor), branch: { kind, label, steps: parseBlock(cursor, 1) } };
}

function dropBranch(cursor: Cursor, of: WorkflowBranch['kind']): WorkflowOperation {
  const label = cursor.sees('on') ? undefined : cursor.string();
  return { kind: 'drop-branch', of, label, step: parseOn(cursor) };
}

const OPERATIONS: Record<string, (cursor: Cursor) => WorkflowOperation> = {
  'set activity': (cursor) => parseSet(cursor, parseAddress(cursor)),
  set: (cursor) => parseSet(cursor, undefined),
  'insert after': (cursor) => ({ kind: 'after', step: parseAddress(cursor), steps: parseSteps(cursor) }),
  'insert before': (cursor) => ({ kind: 'before', step: parseAddress(cursor), steps: parseSteps(cursor) }),
  'drop activity': (cursor) => ({ kind: 'replace', step: parseAddress(cursor), steps: [] }),
  'replace activity': (cursor) => {
    const step = parseAddress(cursor);
    cursor.expect('with');
    return { kind: 'replace', step, steps: parseSteps(cursor) };
  },
  'insert outcome': (cursor) => {
    const first = cursor.peek();
    cursor.string('an outcome');
    return addBranch(cursor, 'outcome', passageSince(cursor, first));
  },
  'insert condition': (cursor) => {
    const value = cursor.string('a condition');
    const label = /^(true|false|default)$/i.test(value) ? value.toLowerCase() : printString(value);
    return addBranch(cursor, 'outcome', passageOf(`${label} ->`));
  },
  'insert path': (cursor) => addBranch(cursor, 'path', passageOf('1')),
  'insert boundary event': (cursor) => ({
    kind: 'add-branch',
    step: parseOn(cursor),
    branch: parseBranch(cursor, 'boundary event', 0),
  }),
  'drop outcome': (cursor) => dropBranch(cursor, 'outcome'),
  'drop condition': (cursor) => dropBranch(cursor, 'outcome'),
  'drop path': (cursor) => dropBranch(cursor, 'path'),
  'drop boundary event': (cursor) => dropBranch(cursor, 'boundary event'),
};

/** What follows `alter workflow Module.Name`. An inserted step brings its own `;`. */
export function parseWorkflowOperations(cursor: Cursor): WorkflowOperation[] {
  const operations = [cursor.expectOneOf(OPERATIONS)(cursor)];
  while (!cursor.sees('set format')) {
    const parse = cursor.acceptOneOf(OPERATIONS);
    if (!parse) break;
    operations.push(parse(cursor));
  }
  return operations;
}
