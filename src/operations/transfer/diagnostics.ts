import type { Diagnostic } from '../../common/diagnostic.js';
import { ModelwrightError } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import { LOAD_LIMITS } from './limits.js';
import { placeInSheet } from './workbook/places.js';

/** How often the same fault is shown, so that one bad column does not hide the other faults. */
const MOST_REPEATS = 3;

export interface Place {
  /** Where the row starts. */
  readonly line?: number;
  /** The cell's number in its row, from 1. */
  readonly column?: number;
}

export interface Fault extends Place {
  readonly message: string;
  readonly hint?: string;
}

/** Collects the faults and the warnings of one load. */
export class Diagnostics {
  /** The sheet of a workbook that is being read. */
  sheet: string | undefined;
  readonly #file: string;
  readonly #faults: Fault[] = [];
  readonly #warnings = new Map<string, Fault>();

  constructor(file: string) {
    this.#file = file;
  }

  get hasFaults(): boolean {
    return this.#faults.length > 0;
  }

  get warnings(): Diagnostic[] {
    return [...this.#warnings.values()].map((warning) => this.#diagnostic('warning', warning));
  }

  add(fault: Fault): void {
    this.#faults.push(fault);
  }

  /** Only the first warning on a topic is kept. */
  warn(topic: string, warning: Fault): void {
    if (!this.#warnings.has(topic)) this.#warnings.set(topic, warning);
  }

  warnOfTitle(line: number): void {
    this.warn('title', { line, message: 'This is the header. What stands above it was skipped.' });
  }

  stopIfFull(): void {
    if (this.#faults.length >= LOAD_LIMITS.faults) throw this.#refusal(false);
  }

  stopIfAny(): void {
    if (this.hasFaults) throw this.#refusal(true);
  }

  /** Ends the load at a fault after which the file cannot be read. */
  stopAt(fault: Fault): never {
    this.add(fault);
    throw this.#refusal(true);
  }

  #refusal(isWhole: boolean): ModelwrightError {
    const faults = this.#faults
      .toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0))
      .slice(0, LOAD_LIMITS.faults);
    const repeats = new Map<string, number>();
    const shown = faults.filter(({ column, message, hint }) => {
      const kind = `${column} ${hint ?? message}`;
      repeats.set(kind, (repeats.get(kind) ?? 0) + 1);
      return (repeats.get(kind) ?? 0) <= MOST_REPEATS;
    });
    const count = `${isWhole ? '' : 'at least '}${plural(isWhole ? this.#faults.length : faults.length, 'fault')}`;
    const hint = shown.length < faults.length ? `One that repeats is shown ${MOST_REPEATS} times.` : undefined;
    return new ModelwrightError('INVALID_FILE', `Nothing was loaded: ${this.#file} has ${count}.`, {
      hint,
      diagnostics: shown.map((fault) => this.#diagnostic('error', fault)),
    });
  }

  #diagnostic(severity: Diagnostic['severity'], { line, column, message, hint }: Fault): Diagnostic {
    const code = severity === 'error' ? 'bad-row' : 'assumed';
    const cell = this.sheet !== undefined && line !== undefined ? `${placeInSheet(this.sheet, line, column)}: ` : '';
    return { severity, code, file: this.#file, line, column, message: cell + message, hint };
  }
}
