import type { DiscreteModel } from '../generative.js';

/** How the levels or agents of a model act on each other. */
export interface Coupling {
  /** The model to run. Absent if the file couples nothing, or leaves open how. */
  readonly model?: DiscreteModel;
  /** What is coupled, and what is missing. */
  readonly notes: readonly string[];
}
