import type { Diagnostic } from './diagnostic.js';

export type TableRow = Readonly<Record<string, string | number | boolean | null>>;

/** `show` gives rows; `describe` gives MDL that can be applied again. */
export type Answer = { readonly rows: readonly TableRow[] } | { readonly mdl: string };

/** What applying a script did or, in a dry run, would do. */
export interface ApplyReport {
  /** The recorded change. Null after a dry run, and when there was nothing to change. */
  readonly change: number | null;
  readonly dryRun: boolean;
  /** A line for each element that differs. */
  readonly plan: readonly string[];
  /** What differs inside the modified elements. */
  readonly details: readonly string[];
  /** Stored values that are converted, filled in or brought back, with their counts. */
  readonly values: readonly string[];
  /** Who gains or loses access. */
  readonly access: readonly string[];
  /** The stored values that the change parks. If there are any, it needs `confirm`. */
  readonly losses: readonly string[];
  /** Other reasons why it needs `confirm`, such as a revert that widens access. */
  readonly risks: readonly string[];
  readonly warnings: readonly Diagnostic[];
  /** The answers to the script's queries, in order. */
  readonly results: readonly Answer[];
}

/** A tool may return a failure as its result instead of throwing, so that it can add details. */
export const isFailure = (result: object): result is { ok: false; error: unknown } =>
  'ok' in result && result.ok === false && 'error' in result;
