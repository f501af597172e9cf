import type { LocatedText, Passage, Span } from '../source.js';

// A workflow is parsed only into its outline, and the binder reads the passages. So a stored one always opens.

export const STEP_KINDS = [
  'multi user task',
  'user task',
  'call microflow',
  'call agent microflow',
  'call workflow',
  'decision',
  'parallel split',
  'jump to',
  'wait for timer',
  'wait for notification',
  'notification',
  'annotation',
  'end workflow',
  'event subprocess',
];
export const HANDLER_KEYS = ['on any workflow event', 'on workflow events'];
export const HEADER_KEYS = [
  ...['parameter', 'display', 'description', 'export level', 'overview page', 'due date', 'folder', 'annotation'],
  ...HANDLER_KEYS,
];
export const TASK_KEYS = [
  'page',
  'targeting',
  'entity',
  'due date',
  'task name',
  'on created',
  'auto assign single user',
];
export const VOTING_KEYS = ['participants', 'decide by', 'await all users'];
/** Every step may have these. */
export const COMMON_KEYS = ['description', 'comment', 'caption'];
/** The note before a step. */
export const NOTE_KEY = '@annotation';

/** Such as `page Module.Task`. The key is in lower case, and empty for words that we do not know. */
export interface Clause {
  readonly key: string;
  readonly value: Passage;
}

/** What an outcome, a path, a boundary event or the start of an event subprocess leads to. */
export interface WorkflowBranch {
  readonly kind: 'outcome' | 'path' | 'boundary event' | 'start';
  /** `'Approve'`, `true ->`, a path's number, `interrupting timer '…'`, or the same after `on`. */
  readonly label: Passage;
  readonly steps: readonly WorkflowStep[];
}

export interface WorkflowStep {
  /** Such as `user task`. Empty for a kind that we do not know, whose words are then its subject. */
  readonly kind: string;
  /** What follows the kind: a name and a caption, a microflow, an expression. */
  readonly subject: Passage;
  readonly clauses: readonly Clause[];
  readonly branches: readonly WorkflowBranch[];
  readonly at: Span;
}

export interface WorkflowDefinition {
  readonly kind: 'workflow';
  readonly name: LocatedText;
  readonly documentation?: string;
  readonly folder?: string;
  readonly excluded?: boolean;
  readonly clauses: readonly Clause[];
  readonly steps: readonly WorkflowStep[];
  readonly roles: readonly LocatedText[];
}

/** A step's name or caption, with an ordinal if several steps have it. */
export interface StepAddress extends LocatedText {
  readonly ordinal?: number;
}

export type WorkflowOperation =
  /** Without a step, this sets clauses of the workflow itself. */
  | { readonly kind: 'set'; readonly step?: StepAddress; readonly clauses: readonly Clause[] }
  | {
      readonly kind: 'before' | 'after' | 'replace';
      readonly step: StepAddress;
      readonly steps: readonly WorkflowStep[];
    }
  | { readonly kind: 'add-branch'; readonly step: StepAddress; readonly branch: WorkflowBranch }
  /** Without a label, this drops the last branch of that kind. */
  | {
      readonly kind: 'drop-branch';
      readonly step: StepAddress;
      readonly of: WorkflowBranch['kind'];
      readonly label?: string;
    };

export const clauseOf = ({ clauses }: Pick<WorkflowStep, 'clauses'>, key: string): Passage | undefined =>
  clauses.find((clause) => clause.key === key)?.value;

/** Lists all steps, each before those of its branches. */
export function stepsIn({ steps }: Pick<WorkflowBranch, 'steps'>, all: WorkflowStep[] = []): WorkflowStep[] {
  for (const step of steps) {
    all.push(step);
    for (const branch of step.branches) stepsIn(branch, all);
  }
  return all;
}
