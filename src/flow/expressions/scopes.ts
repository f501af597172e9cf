import type { Bag } from '../values.js';

/** The services that a running flow gives to its expressions. */
export interface Surroundings {
  /** Counts work, and throws once the run is out of time or memory. */
  spend(units: number): void;
  now(): Date;
  /** Returns a marker that stands for a secret until a request is sent. */
  secretMark(name: string): string;
  /** Fills in placeholders. Use it only on the flow's own text, never on a value. */
  fillSecrets(text: string): string;
}

export interface Scopes {
  input: Bag;
  config: Bag;
  local: Bag;
  result: unknown;
  current: unknown;
  readonly request: Bag;
  readonly trace: Bag;
  readonly run: Surroundings;
}

export type Evaluate = (scopes: Scopes) => unknown;
