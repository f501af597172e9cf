import { createHash } from 'node:crypto';
import type { Diagnostic } from '../../common/diagnostic.js';
import { ModelwrightError } from '../../common/errors.js';
import { memoizeByObject } from '../../common/memoize.js';
import { sameName } from '../../common/text.js';
import { fromDocument } from '../../mdl/documents.js';
import { bareName } from '../../mdl/model/elements.js';
import { Model } from '../../mdl/model/model.js';
import type { Script, ScriptResult } from '../../mdl/script/script.js';
import type { Statement } from '../../mdl/syntax/statements.js';
import { newDocumentId } from '../../workspace/documents.js';
import type { ElementText } from '../decode/element-text.js';
import { moduleName } from '../project.js';
import type { Attempt, Journal } from '../studio/journal.js';
import { withCredentials, withoutCredentials } from './credentials.js';
import { documentOf, type StatementTarget, statementTargets } from './script-scope.js';

export type ElementName = Pick<StatementTarget, 'kind' | 'name'>;

export interface EndState {
  readonly base: Model;
  readonly result: ScriptResult;
  /** Set if the script runs only after its own earlier work is removed from the model. */
  readonly repeat?: {
    /** The error that the script got on the unchanged model, if it has been run on that. */
    readonly refusal?: ModelwrightError;
    /** The removed elements that no unfinished run explains. They must not be written again. */
    readonly settled: readonly ElementName[];
  };
}

export const isNamed = (a: ElementName, b: ElementName): boolean => a.kind === b.kind && sameName(a.name, b.name);

export const digestOf = memoizeByObject(({ sources }: Script) =>
  createHash('sha256')
    .update(JSON.stringify(sources.map(({ text }) => text)))
    .digest('hex'),
);

function attempt(script: Script, base: Model, texts: readonly ElementText[]): EndState | ModelwrightError {
  const filled = (model: Model): Model => withCredentials(model, base, texts);
  try {
    const result = script.run(base, {
      newId: newDocumentId,
      forMendix: true,
      withoutCredentials: (model) => withoutCredentials(filled(model)),
    });
    return { base, result: { ...result, model: filled(result.model) } };
  } catch (error) {
    if (error instanceof ModelwrightError && error.code === 'INVALID_SCRIPT') return error;
    throw error;
  }
}

function statementAt({ statements }: Script, { file, line = 0, column = 0 }: Diagnostic): Statement | undefined {
  return statements.findLast(({ at: { source, offset } }) => {
    const start = source.locate(offset);
    return source.file === file && (start.line < line || (start.line === line && start.column <= column));
  });
}

/** Restores elements to the state in which the script first found them. */
class Rewinder {
  readonly model: Model;
  readonly settled: ElementName[] = [];
  readonly #subjects: readonly StatementTarget[];
  readonly #journal: Journal;
  readonly #tried = new Set<StatementTarget>();

  constructor(script: Script, live: Model, journal: Journal) {
    this.model = new Model(live);
    this.#subjects = statementTargets(script);
    this.#journal = journal;
  }

  /** Restores the element of a failed statement. Returns false if there is nothing more to restore for it. */
  rewindFor(failed: Statement | undefined): boolean {
    const subject = this.#subjects.find(({ statement }) => statement === failed);
    const first = subject && this.#subjects.find((one) => isNamed(one, subject));
    if (!first || this.#tried.has(first)) return false;
    this.#tried.add(first);
    const { kind, name, statement } = first;
    const atEnd = { kind, name: this.#finalName(first) };
    const last = this.#lastAttempt(atEnd);
    const isNew = statement.kind === 'create' && (statement.ifExists === 'fail' || (last && !last.before));
    const before = isNew ? undefined : last?.before;
    const held = [name, atEnd.name].filter((one) => this.model.find(kind, one));
    if (!before && !(isNew && held.length > 0)) return false;
    for (const one of held) this.model.remove(kind, one);
    if (before) this.model.put(fromDocument(before));
    if (last?.finished !== false) this.settled.push(atEnd);
    return true;
  }

  /** Restores the pages and workflows that this very script has altered. Returns false if there are none. */
  rewindAltered(script: Script): boolean {
    const altered = this.#subjects.filter(
      (one) =>
        /^alter-(page|workflow)$/.test(one.statement.kind) && this.#lastAttempt(one)?.script === digestOf(script),
    );
    return altered.map(({ statement }) => this.rewindFor(statement)).includes(true);
  }

  #finalName({ kind, name }: StatementTarget): string {
    let current = name;
    for (const { statement, ...one } of this.#subjects) {
      if (!isNamed(one, { kind, name: current })) continue;
      if (statement.kind === 'rename') current = `${moduleName(current)}.${bareName(statement.to.text)}`;
      if (statement.kind === 'move' && statement.to.module)
        current = `${statement.to.module.text}.${bareName(current)}`;
    }
    return current;
  }

  #lastAttempt(element: ElementName): Attempt | undefined {
    const document = documentOf(element.kind, element.name);
    return document && this.#journal.entryFor(document)?.attempts.find((one) => isNamed(one, element));
  }
}

/**
 * Computes the model after the script. Studio Pro has no transactions, so a repeated script may find some or all of its
 * own work, on which `create` and `alter` fail. It is then run from the state in which it first found those elements.
 * Inserting a widget or a step without a name would not fail but repeat, so `rewindsAltered` does that from the start.
 */
export function endStateOf(
  script: Script,
  live: Model,
  texts: readonly ElementText[],
  journal: Journal,
  rewindsAltered: boolean,
): EndState | ModelwrightError {
  const rewinder = new Rewinder(script, live, journal);
  const isRewound = rewindsAltered && rewinder.rewindAltered(script);
  let outcome = attempt(script, isRewound ? new Model(rewinder.model) : live, texts);
  const refusal = outcome instanceof ModelwrightError && !isRewound ? outcome : undefined;
  if (!refusal && !isRewound) return outcome;
  while (outcome instanceof ModelwrightError) {
    const errors = outcome.diagnostics?.filter(({ severity }) => severity === 'error') ?? [];
    if (!errors.map((error) => rewinder.rewindFor(statementAt(script, error))).includes(true)) return outcome;
    outcome = attempt(script, new Model(rewinder.model), texts);
  }
  return { ...outcome, repeat: { refusal, settled: rewinder.settled } };
}
