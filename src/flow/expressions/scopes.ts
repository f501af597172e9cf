import type { Bag } from '../values.js';

/** What an expression may ask of the run around it. */
export interface Surroundings {
  /** Counts work, and throws once the run is out of time or memory. */
  spend(units: number): void;
  now(): Date;
  /** Text that stands for a secret until a request is sent. */
  secretMark(name: string): string;
  /** For the placeholders in the flow's own text, never for those in a value. */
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
