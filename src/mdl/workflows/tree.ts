import type { LocatedText, Passage, Span } from '../source.js';

/** Such as `page Module.Task`. The key is in lower case, and empty for words that we do not know. */
export interface Clause {
  readonly key: string;
  readonly value: Passage;
}

/** What an outcome, a path or a boundary event leads to. */
export interface WorkflowBranch {
  readonly kind: 'outcome' | 'path' | 'boundary event';
  /** `'Approve'`, `true ->`, a path's number, or `interrupting timer '…'`. */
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
