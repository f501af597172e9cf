import type { LiveObject } from '../../objects/index.js';

/** The object of a line, and those of the lines around it. */
export interface Scope {
  readonly object: LiveObject | null;
  readonly outer?: Scope;
}

/** 1 is the scope's own object. */
export const objectAbove = (scope: Scope | undefined, levels: number): LiveObject | null =>
  levels > 1 ? objectAbove(scope?.outer, levels - 1) : (scope?.object ?? null);
