import type { Assets } from '../../common/assets.js';
import type { Diagnostic } from '../../common/diagnostic.js';
import { LIMITS } from '../../common/limits.js';
import type { Answer } from '../../common/results.js';
import { runAtOnce, runInTurns, type Steps } from '../../common/turns.js';
import { checkInSteps, checkMentions } from '../check/check-model.js';
import { checkModelsAtSteps, type ReachedStep, reachStep } from '../data-steps/check.js';
import { Domain } from '../model/domain.js';
import type { Model } from '../model/model.js';
import { Problem, Problems } from '../problems.js';
import { answer, type Engines } from '../query/answer.js';
import { summarize } from '../query/show.js';
import { withAdvice } from '../slips/advise.js';
import { Source } from '../source.js';
import {
  type ConnectTarget,
  isWrite,
  type Placed,
  type QueryStatement,
  type SessionStatement,
  type Statement,
} from '../syntax/statements.js';
import { execute } from './execute.js';
import { PendingModel } from './pending-model.js';
import { readStatements, type ScriptHost } from './session.js';
import { storeUsedBuiltIns } from './used-built-ins.js';

export interface ScriptResult {
  readonly model: Model;
  /** In the order of the statements: a line for each that writes, and an answer for each query. */
  readonly output: readonly (string | Answer)[];
  readonly warnings: readonly Diagnostic[];
  /** The passwords of demo users, by name. */
  readonly passwords: ReadonlyMap<string, string>;
  /** The new name of each renamed module, by its old one in lower case. Its flows have yet to follow. */
  readonly renamedModules: ReadonlyMap<string, string>;
  /** They are checked, and left to the caller to run. */
  readonly dataSteps: readonly ReachedStep[];
}

export interface ScriptOptions extends Engines {
  readonly newId: () => string;
  /** Refuses every statement that writes. */
  readonly queriesOnly?: boolean;
  /** Checks the script without its model, so a name that it does not define is not an error. */
  readonly namesMayBeElsewhere?: boolean;
  /** Also warns of what works here, but not in Mendix. */
  readonly forMendix?: boolean;
  /** The names of the workspace's flows, which a script may grant and call. */
  readonly flows?: Iterable<string>;
  /** Moves the credentials out of a model, so that a query shows none that the script has just written. */
  readonly withoutCredentials?: (model: Model) => Model;
}

interface Parsed {
  readonly sources: readonly Source[];
  readonly assets: Assets;
  readonly problems: Problems;
  readonly statements: readonly Statement[];
}

function* parse(given: readonly Source[], host?: ScriptHost): Steps<Parsed> {
  const sources = [...given];
  const problems = new Problems(sources);
  const assets = new Map<string, Uint8Array>();
  return { sources, assets, problems, statements: yield* readStatements(sources, assets, problems, host) };
}

/** One or more files, parsed. Running it does no I/O and leaves the given model as it was. */
export class Script {
  /** The script's sources, including the files that it executes. */
  readonly sources: readonly Source[];
  readonly statements: readonly Statement[];
  /** The images and fonts that its statements give. */
  readonly assets: Assets;
  readonly #syntaxProblems: Problems;
  readonly #session: readonly SessionStatement[];
  readonly #host: ScriptHost | undefined;

  /** Without a host, `connect`, `execute script` and the other statements of the command line are errors. */
  constructor(sources: readonly Source[], host?: ScriptHost, parsed = runAtOnce(parse(sources, host))) {
    this.sources = parsed.sources;
    this.assets = parsed.assets;
    this.#host = host;
    this.#syntaxProblems = parsed.problems;
    this.statements = parsed.statements;
    this.#session = this.statements.filter((one) => one.kind === 'session');
  }

  /** For a caller's text. Other calls get their turns while a long one is parsed. */
  static async parse(text: string): Promise<Script> {
    const sources = [new Source(text)];
    return new Script(sources, undefined, await runInTurns(parse(sources)));
  }

  /** The same script with other statements before its own. Those must parse. */
  precededBy(source: Source): Script {
    const { sources, statements } = new Script([source]);
    return new Script([], this.#host, {
      sources: [...sources, ...this.sources],
      assets: this.assets,
      problems: this.#syntaxProblems,
      statements: [...statements, ...this.statements],
    });
  }

  /** The same script with what `change` makes of each statement. That may add to the script's problems. */
  async mapStatements(
    change: (statement: Statement, problems: Problems) => Statement | Promise<Statement>,
  ): Promise<Script> {
    const { sources, assets } = this;
    const problems = new Problems(sources, { earlier: this.#syntaxProblems });
    const statements: Statement[] = [];
    for (const statement of this.statements) statements.push(await change(statement, problems));
    return new Script([], this.#host, { sources, assets, problems, statements });
  }

  /** Undefined for a tool's script, which may not reach files. */
  get readBytes(): ScriptHost['readBytes'] | undefined {
    return this.#host?.readBytes;
  }

  /** Whether one of its REST clients may be given as an OpenAPI description. */
  get mentionsOpenApi(): boolean {
    return this.statements.some(
      (one) =>
        one.kind === 'create' && one.definition.kind === 'rest client' && /openapi/i.test(one.definition.body.text),
    );
  }

  /** Whether it has no statements, which is also the case if none could be parsed. */
  get isEmpty(): boolean {
    return this.statements.length === 0;
  }

  get writes(): boolean {
    return this.statements.some(isWrite);
  }

  /** Whether no statement concerns the model, so that no workspace is needed. */
  get isSessionOnly(): boolean {
    return this.statements.every((one) => one.kind === 'session' && one.command !== 'status');
  }

  /** Returns the target of its `connect`. A Mendix project has two kinds: its file, and Studio Pro's server. */
  connection(kind: ConnectTarget['kind']): string | undefined {
    const connections = this.#session.flatMap((one) => (one.command === 'connect' && one.connection) || []);
    return connections.find((one) => one.kind === kind)?.target;
  }

  /** What its last `set format` asks for. */
  get wantsJson(): boolean | undefined {
    return this.#session.flatMap((one) => (one.command === 'set format' ? [one.json] : [])).at(-1);
  }

  has(command: SessionStatement['command']): boolean {
    return this.#session.some((one) => one.command === command);
  }

  /** Throws one error that lists every problem: of syntax, of statements and of the model that results. */
  run(base: Model, options: ScriptOptions): ScriptResult {
    return runAtOnce(this.steps(base, options));
  }

  /** The same as `run`, with a pause after each statement. */
  *steps(base: Model, options: ScriptOptions): Steps<ScriptResult> {
    const { newId, queriesOnly, namesMayBeElsewhere, forMendix, flows = [], withoutCredentials } = options;
    const problems = new Problems(this.sources, { namesMayBeElsewhere, forMendix, earlier: this.#syntaxProblems });
    const pending = new PendingModel(base, problems, newId, [...flows]);
    const output: (string | Answer)[] = [];
    const dataSteps: ReachedStep[] = [];
    let queries = 0;
    const preview = (): Domain => {
      const domain = pending.preview();
      const model = withoutCredentials?.(domain.model) ?? domain.model;
      return model === domain.model ? domain : new Domain(model);
    };
    const ask = (query: Placed<QueryStatement>): (string | Answer)[] => {
      if (++queries > LIMITS.queriesPerScript) {
        throw new Problem('limit', query.at, `A script may hold ${LIMITS.queriesPerScript} queries.`);
      }
      if (query.kind === 'refresh') return ['The catalog is always up to date'];
      if (query.kind !== 'skipped') return [answer(preview(), query, options)];
      problems.warn(new Problem('not-run', query.at, `"${query.what}" is not run: it needs Mendix's own tools.`));
      return [];
    };
    for (const statement of this.statements) {
      if (problems.full) break;
      problems.attempt(() => {
        if (statement.kind === 'session') output.push(...this.#runSessionStatement(pending, statement));
        else if (!isWrite(statement)) output.push(...ask(statement));
        else if (!queriesOnly) {
          if (statement.kind === 'data-step') dataSteps.push(reachStep(pending, statement, dataSteps.length));
          output.push(execute(pending, statement));
        } else
          throw new Problem(
            'not-a-query',
            statement.at,
            'Only show, describe, search and select run here. Use apply_mdl.',
          );
      });
      yield;
    }
    pending.finish();
    if (this.writes && !queriesOnly) {
      storeUsedBuiltIns(pending);
      yield* checkInSteps(pending);
      checkMentions(pending);
      yield* checkModelsAtSteps(pending, dataSteps);
    }
    problems.throwIfFailed(withAdvice);
    const { model, passwords, renamedModules } = pending;
    return { model, output, warnings: problems.diagnostics(), passwords, renamedModules, dataSteps };
  }

  /** Runs a session statement. Those not handled here are read from the script's properties by whoever runs it. */
  #runSessionStatement(pending: PendingModel, statement: Placed<SessionStatement>): string[] {
    if (statement.command === 'status') return [summarize(pending.model)];
    if (statement.command === 'help') return this.#host ? [this.#host.help(statement.topic)] : [];
    if (statement.command !== 'connect') return [];
    if (!statement.connection) {
      pending.problems.warn(new Problem('not-run', statement.at, 'This form of "connect" does nothing.'));
    } else if (statement.connection.target !== this.connection(statement.connection.kind)) {
      throw new Problem('unsupported', statement.at, 'A script is one change to one project, so it connects once.');
    }
    return [];
  }
}
