import type { Diagnostic } from '../common/diagnostic.js';
import { ModelwrightError } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import { didYouMean } from '../common/near-name.js';
import { plural } from '../common/text.js';
import type { LocatedText, Source, Span } from './source.js';

export type ProblemCode =
  | 'already-exists'
  | 'built-in'
  | 'duplicate-name'
  | 'in-use'
  | 'invalid-definition'
  | 'invalid-expression'
  | 'invalid-microflow'
  | 'invalid-oql'
  | 'invalid-page'
  | 'invalid-workflow'
  | 'invalid-xpath'
  | 'limit'
  | 'misleading'
  | 'no-effect'
  | 'not-a-query'
  | 'not-run'
  | 'reserved-name'
  | 'syntax'
  | 'unknown-name'
  | 'unsupported';

/** One error or warning in a script. It is thrown if it ends work on a statement, and collected otherwise. */
export class Problem {
  constructor(
    readonly code: ProblemCode,
    readonly at: Span | undefined,
    /** A function if the text is costly to build, because only the first problems are shown. */
    readonly message: string | (() => string),
    /** The name that could not be found, if that is the problem. */
    readonly missing?: string,
  ) {}

  get text(): string {
    return typeof this.message === 'string' ? this.message : this.message();
  }
}

/** A warning about something that works here. It is given only where Mendix is the target. */
export class OnlyForMendix extends Problem {}

export class UnknownName extends Problem {
  constructor(
    /** Such as "entity". */
    readonly what: string,
    readonly name: LocatedText,
    readonly candidates: () => Iterable<string>,
    where: string,
  ) {
    const message = (): string => `Unknown ${what} ${name.text}${where}.${didYouMean(name.text, candidates())}`;
    super('unknown-name', name.at, message, name.text);
  }
}

export const unknownName = (what: string, name: LocatedText, candidates: () => Iterable<string>, where = ''): Problem =>
  new UnknownName(what, name, candidates, where);

export function catchProblem(work: () => void, report: (problem: Problem) => void): void {
  try {
    work();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    report(error);
  }
}

/** Returns a name's last segment in lower case, which is the same for its qualified and bare forms. */
export const bareKey = (name: string): string => name.slice(name.lastIndexOf('.') + 1).toLowerCase();

/** A grant to several roles makes several rules, whose errors must be reported only once. */
function addOnce(problems: Problem[], problem: Problem): void {
  const isRepeat = (other: Problem): boolean =>
    other.at === problem.at && other.code === problem.code && other.text === problem.text;
  if (!problems.some(isRepeat)) problems.push(problem);
}

const LACKS_STARTER =
  /^Unknown (module role (Atlas_\w+|DataWidgets|MyFirstModule|NanoflowCommons)\.|user role (Administrator|User)\.|demo user demo_(administrator|user)\.)/i;
const STARTER_HINT =
  "A script for Mendix's starter app needs a workspace that has its roles. Make one with: modelwright init --template mendix";

interface ProblemsOptions {
  /** The script is checked without the model that it belongs to. */
  readonly namesMayBeElsewhere?: boolean;
  readonly forMendix?: boolean;
  readonly earlier?: Problems;
}

/** Collects a script's errors and warnings, so that one pass reports them all. */
export class Problems {
  readonly #sources: readonly Source[];
  readonly #namesMayBeElsewhere: boolean;
  readonly forMendix: boolean;
  readonly #errors: Problem[];
  readonly #warnings: Problem[];
  readonly #brokenNames: Set<string>;

  constructor(sources: readonly Source[], options: ProblemsOptions = {}) {
    const { earlier } = options;
    this.#sources = sources;
    this.#errors = earlier ? [...earlier.#errors] : [];
    this.#warnings = earlier ? [...earlier.#warnings] : [];
    this.#brokenNames = new Set(earlier ? earlier.#brokenNames : []);
    this.#namesMayBeElsewhere = options.namesMayBeElsewhere ?? false;
    this.forMendix = options.forMendix ?? false;
  }

  get failed(): boolean {
    return this.#errors.length > 0;
  }

  /** Whether the limit on errors is reached, so that checking can stop. */
  get full(): boolean {
    return this.#errors.length >= LIMITS.diagnostics;
  }

  /** Suppresses "unknown name" errors for a name whose definition has an error. */
  suppress(name: string): void {
    this.#brokenNames.add(bareKey(name));
  }

  error(problem: Problem): void {
    if (this.full || this.#isSuppressed(problem)) return;
    addOnce(this.#errors, problem);
  }

  warn(problem: Problem): void {
    if (problem instanceof OnlyForMendix && !this.forMendix) return;
    if (this.#warnings.length >= LIMITS.diagnostics || problem.at?.source.stored || this.#isSuppressed(problem)) return;
    addOnce(this.#warnings, problem);
  }

  /** Runs `work`, and collects the problem if it throws one. */
  attempt(work: () => void): void {
    catchProblem(work, (problem) => this.error(problem));
  }

  /** Compares two positions by file order, then by offset. */
  isAfter(a: Span, b: Span): boolean {
    return (this.#sources.indexOf(a.source) - this.#sources.indexOf(b.source) || a.offset - b.offset) >= 0;
  }

  /** Returns the errors, then the warnings, each in text order. */
  diagnostics(): Diagnostic[] {
    return [...this.#describe('error', this.#errors), ...this.#describe('warning', this.#warnings)];
  }

  /** `explain` gives an error's message. */
  throwIfFailed(explain = (error: Problem): string => error.text): void {
    if (!this.failed) return;
    const count = `${this.full ? 'at least ' : ''}${plural(this.#errors.length, 'error')}`;
    const errors = this.#errors.map((error) => new Problem(error.code, error.at, explain(error)));
    const diagnostics = [...this.#describe('error', errors), ...this.#describe('warning', this.#warnings)];
    throw new ModelwrightError('INVALID_SCRIPT', `The script has ${count}. Nothing was changed.`, {
      diagnostics,
      hint: diagnostics.some(({ message }) => LACKS_STARTER.test(message)) ? STARTER_HINT : undefined,
    });
  }

  #isSuppressed({ missing }: Problem): boolean {
    return missing !== undefined && (this.#namesMayBeElsewhere || this.#brokenNames.has(bareKey(missing)));
  }

  #describe(severity: Diagnostic['severity'], problems: readonly Problem[]): Diagnostic[] {
    const fileOrder = ({ at }: Problem): number => (at ? this.#sources.indexOf(at.source) : this.#sources.length);
    return problems
      .toSorted((a, b) => fileOrder(a) - fileOrder(b) || (a.at?.offset ?? 0) - (b.at?.offset ?? 0))
      .map(({ code, at, text }) => ({
        severity,
        code,
        ...(at?.source.file !== undefined && { file: at.source.file }),
        ...at?.source.locate(at.offset),
        message: text,
      }));
  }
}

/** It holds through a rename, which changes a problem's text and place. */
export const keyOfProblem = ({ code, missing = '' }: Problem): string => `${code} ${bareKey(missing)}`;
