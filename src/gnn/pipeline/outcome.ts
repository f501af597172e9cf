import type { PipelineStep } from '../choices.js';
import type { Summary } from '../describe.js';

/** The result for one model, or for one file that could not be read. */
export interface PipelineOutcome extends Partial<Summary> {
  readonly file: string;
  /** `faulty` has errors or, in a strict run, warnings. */
  readonly status: 'sound' | 'faulty' | 'unreadable';
  readonly ran?: boolean;
  /** The path of its page in the output folder. */
  readonly page?: string;
  readonly folder?: string;
  readonly problems: readonly { readonly step?: PipelineStep; readonly message: string }[];
}
