import { shorten } from '../common/text.js';
import { RUN_LIMITS } from './limits.js';

export interface TraceStep {
  readonly action: string;
  readonly line?: number;
  readonly step: string;
  readonly detail?: unknown;
}

/** The first and the last steps of a run: a fault shows at the end, and its cause often at the start. */
export class Trace {
  readonly #first: TraceStep[] = [];
  readonly #last: TraceStep[] = [];
  #later = 0;

  add(step: TraceStep): void {
    const half = RUN_LIMITS.traceSteps / 2;
    if (this.#first.length < half) this.#first.push(step);
    else this.#last[this.#later++ % half] = step;
  }

  get steps(): TraceStep[] {
    const omitted = this.#later - this.#last.length;
    if (omitted === 0) return [...this.#first, ...this.#last];
    const oldest = this.#later % this.#last.length;
    const gap = { action: '', step: 'left out', detail: `${omitted} steps` };
    return [...this.#first, gap, ...this.#last.slice(oldest), ...this.#last.slice(0, oldest)];
  }
}

export interface Message {
  readonly type: string;
  readonly text: string;
}

/** The object and the field are named only if the caller may know of them. */
export interface Feedback {
  readonly object?: string;
  readonly recordId?: string;
  readonly field?: string;
  readonly message: string;
}

/** What a client with pages would have been asked to do. */
export interface PageActivity {
  readonly activity: string;
  readonly page?: string;
  readonly params?: Readonly<Record<string, unknown>>;
}

/** A list that stops growing, so that a loop cannot fill a reply. */
export class Notices<T> {
  readonly items: T[] = [];
  omitted = 0;

  get isFull(): boolean {
    return this.items.length >= RUN_LIMITS.notices;
  }

  add(item: T): void {
    if (this.isFull) this.omitted++;
    else this.items.push(item);
  }
}

export const noticeText = (text: string): string => shorten(text, RUN_LIMITS.noticeCharacters);

/** A run's value, and what else it did. */
export interface RunReport<T> {
  /** Undefined if the run was stopped. */
  readonly value?: T;
  readonly messages: Notices<Message>;
  readonly validation: Notices<Feedback>;
  readonly pages: Notices<PageActivity>;
  readonly trace?: readonly TraceStep[];
  /** After a dry run: the record changes that were taken back, as far as the caller may read them. */
  readonly changes?: readonly object[];
  /** True if there were more changes than the list may hold. */
  readonly hasMoreChanges?: boolean;
  /** What a dry run stopped before, such as a request. */
  readonly stopped?: string;
}
