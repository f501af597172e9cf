import type { ModelwrightError } from '../common/errors.js';
import { overLimit } from '../common/limits.js';
import { cannotRun } from '../core/index.js';

/** `docs/workflows.md` gives the same figures to users. */
export const WORKFLOW_LIMITS = {
  /** After this many steps an instance goes to the back of the queue. */
  stepsPerJob: 50,
  /** Steps in a row, without a wait for a person, a notification or a later moment. */
  stepsWithoutWaiting: 2000,
  /** The paths of one instance that are under way at once. */
  paths: 500,
  /** Workflows that have called each other. */
  depth: 10,
  /** The users or groups that one task targets. */
  targets: 10_000,
  /** The newest activities of an instance are kept. */
  history: 1000,
  reasonCharacters: 2000,
} as const;

/** It fails one step, where a limit of the run would fail the whole job. */
export const pastLimit = (what: string, limit: number): ModelwrightError => cannotRun(overLimit(what, limit));
