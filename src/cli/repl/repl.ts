import { createInterface, type Interface } from 'node:readline';
import type { ApplyOptions } from '../../authoring/index.js';
import { reportOf } from '../../authoring/index.js';
import { ModelwrightError } from '../../common/errors.js';
import { log } from '../../common/log.js';
import { builtInModel } from '../../mdl/built-ins.js';
import type { Model } from '../../mdl/model/model.js';
import { Script } from '../../mdl/script/script.js';
import { Source } from '../../mdl/source.js';
import type { Runtime } from '../../runtime/index.js';
import { displayName } from '../../storage/target.js';
import { newDocumentId } from '../../workspace/documents.js';
import { printApplied } from '../commands/apply.js';
import { type Globals, owner } from '../globals.js';
import { inMemory, isMissingFile, withRuntime } from '../open.js';
import { logDiagnostics, printJson } from '../output.js';
import { HISTORY_SIZE, readHistory, writeHistory } from './history.js';
import { COMMAND_LINE, connectedBy } from './host.js';
import { complete, isComplete } from './input.js';

const addressOf = ({ target, mcp }: Globals): string => `${target} ${mcp.url}`;

/** Reads statements one at a time, from a terminal or from a pipe, and applies each as a change of its own. */
class Repl {
  failed = false;
  readonly #first: Globals;
  readonly #options: ApplyOptions;
  readonly #isTerminal = process.stdin.isTTY === true;
  readonly #terminal: Interface;
  readonly #lines: AsyncIterator<string>;
  #globals: Globals;
  #model: Model = builtInModel();
  #typed = '';
  /** A script that has been read, and will run once its workspace is open. */
  #waiting: Script | undefined;

  constructor(globals: Globals, options: ApplyOptions) {
    [this.#first, this.#globals, this.#options] = [globals, globals, options];
    this.#terminal = createInterface({
      input: process.stdin,
      output: this.#isTerminal ? process.stderr : undefined,
      completer: (line: string) => complete(line, this.#model),
      history: this.#isTerminal ? readHistory() : [],
      historySize: HISTORY_SIZE,
    });
    this.#lines = this.#terminal[Symbol.asyncIterator]();
    this.#terminal.on('history', writeHistory).on('SIGINT', () => this.#interrupt());
  }

  async run(): Promise<void> {
    if (this.#isTerminal) log(`MDL on ${displayName(this.#globals.target)}. Type "help" for help, or "exit" to leave.`);
    try {
      while (await this.#runInWorkspace());
    } finally {
      this.#terminal.close();
    }
  }

  /** Keeps one workspace open while the statements are for it. Returns false at the end of the input. */
  async #runInWorkspace(): Promise<boolean> {
    const globals = this.#globals;
    // A file is made only by a statement that writes to it.
    const isUnmade = isMissingFile(globals.target) && !this.#makesFile();
    const serve = async (runtime: Runtime): Promise<boolean> => {
      for (;;) {
        this.#model = await runtime.read(owner(), ({ schema }) => schema.domain.model);
        const script = this.#waiting ?? (await this.#read());
        this.#waiting = script;
        if (!script) return false;
        if (addressOf(this.#globals) !== addressOf(globals) || (isUnmade && this.#makesFile())) return true;
        this.#waiting = undefined;
        await this.#attempt(() => this.#apply(runtime, script));
        if (script.has('exit')) return false;
      }
    };
    try {
      return await withRuntime(isUnmade ? inMemory(globals) : globals, 'create', serve);
    } catch (error) {
      if (addressOf(globals) === addressOf(this.#first) || !(error instanceof ModelwrightError)) throw error;
      this.#report(error);
      [this.#globals, this.#waiting] = [this.#first, undefined];
      log(`Back on ${displayName(this.#first.target)}.`);
      // Stop if the input is piped, because the remaining statements were meant for the other project.
      return this.#isTerminal;
    }
  }

  #makesFile(): boolean {
    if (!this.#waiting?.writes || this.#options.dryRun) return false;
    try {
      return Boolean(this.#waiting.run(builtInModel(), { newId: newDocumentId }));
    } catch {
      return false;
    }
  }

  async #ask(prompt: string): Promise<string | undefined> {
    this.#terminal.setPrompt(prompt);
    if (this.#isTerminal) this.#terminal.prompt();
    const { value, done } = await this.#lines.next();
    return done ? undefined : value;
  }

  /** Reads the next complete statement or, at the end of the input, whatever is left. */
  async #read(): Promise<Script | undefined> {
    for (;;) {
      const line = await this.#ask(this.#typed ? '...> ' : 'mdl> ');
      if (line === undefined && !this.#typed) return undefined;
      const text = `${this.#typed}${line ?? ''}\n`;
      const isWhole = line === undefined || isComplete(text);
      this.#typed = isWhole || text.trim() === '' ? '' : text;
      const script =
        isWhole && (await this.#attempt(() => new Script([new Source(text, { dialect: 1 })], COMMAND_LINE)));
      if (!script || text.trim() === '/') continue;
      this.#globals = connectedBy(
        script,
        script.has('disconnect') ? { ...this.#first, json: this.#globals.json } : this.#globals,
      );
      return script;
    }
  }

  async #apply(runtime: Runtime, script: Script, options = this.#options): Promise<void> {
    try {
      const applied = await runtime.apply(owner(), script, options);
      if (script.has('connect') || script.has('disconnect') || script.has('status'))
        log(`On ${displayName(this.#globals.target)}.`);
      if (script.isEmpty || (script.isSessionOnly && applied.output.length === 0)) return;
      const [only, ...more] = applied.output;
      if (!this.#globals.json) printApplied(script, applied, options.dryRun);
      else
        printJson(
          typeof only === 'object' && 'rows' in only && more.length === 0
            ? only.rows
            : reportOf(applied, options.dryRun),
        );
    } catch (error) {
      if (!this.#isTerminal || !(error instanceof ModelwrightError) || error.code !== 'CONFIRMATION_REQUIRED')
        throw error;
      log(error.message);
      if (/^y(es)?$/i.test((await this.#ask('Go ahead? (y/N) ')) ?? ''))
        await this.#apply(runtime, script, { ...options, confirm: true });
    }
  }

  async #attempt<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof ModelwrightError)) throw error;
      this.#report(error);
      return undefined;
    }
  }

  #report(error: ModelwrightError): void {
    this.failed = !this.#isTerminal;
    if (this.#globals.json) printJson({ error });
    else if (error.diagnostics) logDiagnostics(error.diagnostics);
    else log(`error: ${error.message}${error.hint ? `\n${error.hint}` : ''}`);
  }

  /** Ctrl-C clears what was typed or, if nothing was, exits. */
  #interrupt(): void {
    if (this.#typed === '' && this.#terminal.line === '') {
      this.#terminal.close();
      return;
    }
    this.#typed = '';
    this.#terminal.write(null, { ctrl: true, name: 'e' });
    this.#terminal.write(null, { ctrl: true, name: 'u' });
    this.#terminal.write('\n');
  }
}

/** From a pipe, a statement that fails makes the exit status 1. */
export async function runRepl(globals: Globals, options: ApplyOptions): Promise<void> {
  const repl = new Repl(globals, options);
  await repl.run();
  if (repl.failed) process.exitCode = 1;
}
