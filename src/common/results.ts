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
  /** Stored values that go out of use. Any of them needs `confirm`. */
  readonly losses: readonly string[];
  readonly warnings: readonly Diagnostic[];
  /** The answers to the script's queries, in order. */
  readonly results: readonly Answer[];
}
