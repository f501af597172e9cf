import { setTimeout as sleep } from 'node:timers/promises';
import { cached, groupBy } from '../../common/collections.js';
import { bareName } from '../../mdl/model/elements.js';
import { Problem, type Problems } from '../../mdl/problems.js';
import type { Span } from '../../mdl/source.js';
import { documentKey, type UnitName } from '../project.js';
import { checkDocuments, type StudioError } from '../studio/check-errors.js';
import type { Studio } from '../studio/studio.js';
import type { Task } from '../write/task.js';
import type { StudioWriter } from '../write/writer.js';
import type { ApplyProgress } from './progress.js';

/** Studio Pro's check lags a write by some 130 ms, for new errors and for cleared ones. */
const CHECK_LAG_MS = 500;

function placeOf(
  { document, path, message }: StudioError,
  tasks: readonly Task[],
  writer: StudioWriter,
): Span | undefined {
  const own = tasks.filter(({ change }) => documentKey(change.document) === documentKey(document));
  const live = writer.live(document);
  const located = live && path ? own.map((task) => task.locate?.(live, path)).find(Boolean) : undefined;
  const words = new Set(message.split(/\W+/));
  const named = own.findLast(({ change }) => words.has(bareName(change.element.name.text)));
  return located ?? (named ?? own[0])?.change.at;
}

/** Runs Studio Pro's own check on the documents that a run writes. Errors that they already had are ignored. */
export class StudioCheck {
  readonly #studio: Studio;
  readonly #writer: StudioWriter;
  readonly #documents: readonly UnitName[];
  /** The messages, by `documentKey`. */
  readonly #earlier = new Map<string, string[]>();

  private constructor(studio: Studio, writer: StudioWriter, documents: readonly UnitName[]) {
    this.#studio = studio;
    this.#writer = writer;
    this.#documents = documents;
  }

  static async before(studio: Studio, progress: ApplyProgress, writer: StudioWriter): Promise<StudioCheck> {
    const { documents } = progress;
    const verdict = new StudioCheck(studio, writer, documents);
    for (const document of documents) verdict.earlierErrors(document).push(...(progress.errorsBefore(document) ?? []));
    const unknown = documents.filter((one) => writer.live(one) && !progress.errorsBefore(one));
    for (const { document, message } of await checkDocuments(studio, unknown))
      verdict.earlierErrors(document).push(message);
    return verdict;
  }

  earlierErrors(document: UnitName): string[] {
    return cached(this.#earlier, documentKey(document), () => []);
  }

  async report(tasks: readonly Task[], problems: Problems): Promise<void> {
    await sleep(CHECK_LAG_MS);
    const findings = await checkDocuments(this.#studio, this.#documents);
    for (const alike of groupBy(findings, ({ document, message }) => `${documentKey(document)} ${message}`).values()) {
      for (const [index, finding] of alike.entries()) {
        const { document, message, severity } = finding;
        const isOld = index < this.earlierErrors(document).filter((one) => one === message).length;
        const text = `Studio Pro ${isOld ? 'already reported' : 'reports'} in ${document.name}: ${message}`;
        const problem = new Problem('invalid-definition', placeOf(finding, tasks, this.#writer), text);
        if (severity === 'error' && !isOld) problems.error(problem);
        else if (severity === 'error' || !isOld) problems.warn(problem);
      }
    }
  }
}
