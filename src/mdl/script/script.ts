import type { Diagnostic } from '../../common/diagnostic.js';
import { LIMITS } from '../../common/limits.js';
import type { Answer } from '../../common/results.js';
import { checkModel } from '../check/check-model.js';
import type { Model } from '../model/model.js';
import { Problem, Problems } from '../problems.js';
import { answer } from '../query/answer.js';
import type { Source } from '../source.js';
import { parseScript } from '../syntax/parse-script.js';
import { isQuery, type Statement } from '../syntax/statements.js';
import { Draft } from './draft.js';
import { execute } from './execute.js';

export interface ScriptResult {
  readonly model: Model;
  /** In the order of the statements: a line for each that writes, and an answer for each query. */
  readonly output: readonly (string | Answer)[];
  readonly warnings: readonly Diagnostic[];
  /** By the demo user's name. */
  readonly passwords: ReadonlyMap<string, string>;
}

export interface RunOptions {
  readonly newId: () => string;
  /** Makes a statement that writes an error. */
  readonly queriesOnly?: boolean;
  /** For checking a script apart from its model: a name that it does not define is no error. */
  readonly namesMayBeElsewhere?: boolean;
}

/** One or more files, parsed. Running it does no I/O and leaves the given model as it was. */
export class Script {
  readonly #sources: readonly Source[];
  readonly #statements: readonly Statement[];
  readonly #syntaxProblems: Problems;

  constructor(sources: readonly Source[]) {
    this.#sources = sources;
    this.#syntaxProblems = new Problems(sources);
    this.#statements = sources.flatMap((source) => parseScript(source, this.#syntaxProblems));
  }

  /** True also where no statement could be read. */
  get isEmpty(): boolean {
    return this.#statements.length === 0;
  }

  get writes(): boolean {
    return !this.#statements.every(isQuery);
  }

  /** Throws one error that lists every problem: of syntax, of statements and of the model that results. */
  run(base: Model, { newId, queriesOnly, namesMayBeElsewhere }: RunOptions): ScriptResult {
    const problems = new Problems(this.#sources, { namesMayBeElsewhere, earlier: this.#syntaxProblems });
    const draft = new Draft(base, problems, newId);
    const output: (string | Answer)[] = [];
    let queries = 0;
    for (const statement of this.#statements) {
      if (problems.full) break;
      problems.attempt(() => {
        if (!isQuery(statement)) {
          if (queriesOnly)
            throw new Problem('not-a-query', statement.at, 'Only show and describe run here. Use apply_mdl.');
          output.push(execute(draft, statement));
        } else if (++queries <= LIMITS.queriesPerScript) {
          output.push(answer(draft.preview(), statement));
        } else {
          throw new Problem('limit', statement.at, `A script may hold ${LIMITS.queriesPerScript} queries.`);
        }
      });
    }
    draft.finish();
    if (this.writes && !queriesOnly) checkModel(draft);
    problems.throwIfFailed();
    return { model: draft.model, output, warnings: problems.diagnostics(), passwords: draft.passwords };
  }
}
