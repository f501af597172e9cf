import { toDocument } from '../../mdl/documents.js';
import type { Script } from '../../mdl/script/script.js';
import { documentKey, type UnitName } from '../project.js';
import type { Attempt, Journal } from '../studio/journal.js';
import type { StudioChange } from '../write/task.js';
import { digestOf, isNamed } from './end-state.js';
import { documentOf, statementTargets } from './script-scope.js';

interface Work {
  readonly document: UnitName;
  readonly attempt: Attempt;
  /** Absent for work that an earlier run began. */
  readonly change?: StudioChange;
}

/** Tracks in the journal what this run is about to write, and what earlier runs of the script left unfinished. */
export class ApplyProgress {
  readonly documents: readonly UnitName[];
  readonly #journal: Journal;
  readonly #work: Work[];

  constructor(script: Script, pending: Iterable<StudioChange>, journal: Journal) {
    const changed = [...pending].map((change) => {
      const { document, before, element } = change;
      const attempt = {
        kind: element.kind,
        name: element.name.text,
        before: before && toDocument(before),
        finished: false,
        script: digestOf(script),
      };
      return { document, attempt, change };
    });
    const named = [...statementTargets(script), ...changed.map(({ attempt }) => attempt)];
    const resumed = named.flatMap((element) => {
      const document = documentOf(element.kind, element.name);
      const attempt =
        document && journal.entryFor(document)?.attempts.find((one) => !one.finished && isNamed(one, element));
      return document && attempt ? [{ document, attempt }] : [];
    });
    this.#work = [
      ...new Map([...changed, ...resumed].map((one) => [`${one.attempt.kind} ${one.attempt.name}`, one])).values(),
    ];
    this.documents = [...new Map(this.#work.map(({ document }) => [documentKey(document), document])).values()];
    this.#journal = journal;
  }

  /** Whether an earlier run began it. */
  isResumed({ element }: StudioChange): boolean {
    return this.#work.some(
      ({ attempt, change }) => !change && isNamed(attempt, { kind: element.kind, name: element.name.text }),
    );
  }

  /** Returns the errors that the document had before the run that is being resumed, or undefined if none is. */
  errorsBefore(document: UnitName): readonly string[] | undefined {
    return this.#workOn(document).some(({ change }) => !change)
      ? this.#journal.entryFor(document)?.errorsBefore
      : undefined;
  }

  /** Call this before the first write, so that the journal has a record even if the process is killed. */
  begin(errorsIn: (document: UnitName) => readonly string[]): void {
    for (const document of this.documents) {
      this.#journal.record(
        document,
        this.#workOn(document).map(({ attempt }) => attempt),
        errorsIn(document),
      );
    }
  }

  finish(): void {
    this.#close(() => true);
  }

  /** Forgets the changes that a failed run never began, so that a later run does not resume them. */
  forgetUnstarted(begun: ReadonlySet<StudioChange>): void {
    this.#close(({ change }) => change !== undefined && !begun.has(change));
  }

  #workOn(document: UnitName): Work[] {
    return this.#work.filter((one) => documentKey(one.document) === documentKey(document));
  }

  #close(isOver: (work: Work) => boolean): void {
    for (const document of this.documents) {
      this.#journal.record(
        document,
        this.#workOn(document)
          .filter(isOver)
          .map(({ attempt }) => ({ ...attempt, finished: true })),
      );
    }
  }
}
