import { printString } from '../print/print-xpath.js';
import { Problem } from '../problems.js';
import type { Passage } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { passageOf, passageSince, takePassage } from '../syntax/passage.js';
import {
  BRANCH_KINDS,
  NEXT_OPERATION,
  parseBlock,
  parseBranch,
  parseClauses,
  parseStep,
  STEP_KEYS,
  seesAny,
} from './parse-workflow.js';
import {
  type Clause,
  HEADER_KEYS,
  type StepAddress,
  type WorkflowBranch,
  type WorkflowOperation,
  type WorkflowStep,
} from './tree.js';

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

const parseInsertion =
  (kind: 'before' | 'after') =>
  (cursor: Cursor): WorkflowOperation => ({ kind, step: parseAddress(cursor), steps: parseSteps(cursor) });

function parseReplacement(cursor: Cursor): WorkflowOperation {
  const step = parseAddress(cursor);
  cursor.expect('with');
  return { kind: 'replace', step, steps: parseSteps(cursor) };
}

const OPERATIONS: Record<string, (cursor: Cursor) => WorkflowOperation> = {
  'set activity': (cursor) => parseSet(cursor, parseAddress(cursor)),
  set: (cursor) => parseSet(cursor, undefined),
  'insert after': parseInsertion('after'),
  'insert before': parseInsertion('before'),
  'drop activity': (cursor) => ({ kind: 'replace', step: parseAddress(cursor), steps: [] }),
  'replace activity': parseReplacement,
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

/** `(DueDate: …, Page: …) [on Step]`. A key is a clause's words without their spaces. */
function parseAssignments(cursor: Cursor): WorkflowOperation {
  const keys = Object.fromEntries([...HEADER_KEYS, ...STEP_KEYS].map((key) => [key.replaceAll(' ', ''), key]));
  const clauses = cursor.parenthesized((): Clause => {
    const key = cursor.expectOneOf(keys);
    cursor.expect(':');
    const value = takePassage(cursor, () => cursor.sees(','));
    if (value.text === '') throw cursor.unexpected('a value');
    return { key, value };
  });
  return { kind: 'set', clauses, step: cursor.sees('on') ? parseOn(cursor) : undefined };
}

function parseInsertedBranches(cursor: Cursor): WorkflowOperation[] {
  const step = parseAddress(cursor);
  const operations: WorkflowOperation[] = [];
  let kind: WorkflowBranch['kind'] | undefined;
  cursor.expect('{');
  while (!cursor.accept('}')) {
    kind = cursor.acceptOneOf(BRANCH_KINDS) ?? kind;
    if (!kind) throw cursor.unexpected();
    const isUnnumbered = kind === 'path' && cursor.sees('{');
    const branch = isUnnumbered
      ? { kind, label: passageOf('1'), steps: parseBlock(cursor, 1) }
      : parseBranch(cursor, kind, 0);
    operations.push({ kind: 'add-branch', step, branch });
  }
  return operations;
}

function parseDropped(cursor: Cursor): WorkflowOperation {
  const step = parseAddress(cursor);
  const of = cursor.acceptOneOf({ outcome: 'outcome', path: 'path', 'boundary event': 'boundary event' } as const);
  if (!of) return { kind: 'replace', step, steps: [] };
  const isLast = of === 'boundary event' && cursor.peek().kind !== 'number';
  const word = of === 'outcome' && cursor.seesName() ? cursor.next().text : undefined;
  const label = isLast ? undefined : of === 'outcome' ? (word ?? cursor.string()) : cursor.number().text;
  return { kind: 'drop-branch', step, of, label };
}

const OPERATIONS_IN_BRACES: Record<string, (cursor: Cursor) => WorkflowOperation | WorkflowOperation[]> = {
  set: parseAssignments,
  'insert after': parseInsertion('after'),
  'insert before': parseInsertion('before'),
  'insert into': parseInsertedBranches,
  replace: parseReplacement,
  drop: (cursor) => cursor.separated(() => parseDropped(cursor)),
};

function parseInBraces(cursor: Cursor): WorkflowOperation[] {
  const operations: WorkflowOperation[] = [];
  while (!cursor.accept('}')) {
    operations.push(...[cursor.expectOneOf(OPERATIONS_IN_BRACES)(cursor)].flat());
    cursor.accept(';');
  }
  return operations;
}

/** What follows `alter workflow Module.Name`. An inserted step brings its own `;`. */
export function parseWorkflowOperations(cursor: Cursor): WorkflowOperation[] {
  if (cursor.accept('{')) return parseInBraces(cursor);
  const operations = [cursor.expectOneOf(OPERATIONS)(cursor)];
  while (!cursor.sees('set format')) {
    const parse = cursor.acceptOneOf(OPERATIONS);
    if (!parse) break;
    operations.push(parse(cursor));
  }
  return operations;
}
