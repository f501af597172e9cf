import { type ChildProcess, fork } from 'node:child_process';
import { join } from 'node:path';
import { HEAP_BYTES } from '../../common/heap.js';
import { PACKAGE_ROOT } from '../../common/package.js';
import { isObject } from '../../common/text.js';
import { storageFailure } from '../failures.js';
import type { Reply, Request } from './messages.js';

const IDLE_MS = 10_000;

const closed = (): Error => storageFailure('it has been closed');

/** Node under `--watch`, and modules that `NODE_OPTIONS` loads, send messages of their own. */
const isReply = (message: unknown): message is Reply => isObject(message) && 'inTransaction' in message;

/** The other options stay, as a package manager may need them to find the driver. */
const withoutDebugger = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv => ({
  ...env,
  NODE_OPTIONS: env.NODE_OPTIONS?.replace(/(^|\s)--inspect(-brk|-wait)?(=\S*)?(?!\S)/g, ''),
});

/** A process with connections of its own to the file. To kill it is the only way to stop any statement at any point. */
export class StatementProcess {
  readonly exited: Promise<void>;
  readonly #child: ChildProcess;
  #pending: { resolve(reply: Reply): void; reject(reason: unknown): void } | undefined;
  #endedBy: unknown;

  constructor(file: string) {
    const script = join(PACKAGE_ROOT, 'dist', 'statement.worker.js');
    // With the same heap, it has the same limit on the size of a result.
    const execArgv = [`--max-old-space-size=${Math.floor(HEAP_BYTES / 2 ** 20)}`];
    const options = {
      execArgv,
      env: withoutDebugger(process.env),
      serialization: 'advanced' as const,
      windowsHide: true,
    };
    this.#child = fork(script, [file, String(process.pid)], {
      ...options,
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    this.#child.on('message', (message) => this.isAlive && isReply(message) && this.#pending?.resolve(message));
    this.exited = new Promise((resolve) => {
      const end = (cause: unknown): void => {
        this.kill(storageFailure('the process that ran a long statement ended', cause));
        this.#pending?.reject(this.#endedBy);
        resolve();
      };
      this.#child.on('error', end).on('exit', (code, signal) => end(signal ?? code));
    });
  }

  get isAlive(): boolean {
    return this.#endedBy === undefined;
  }

  assertAlive(): void {
    if (!this.isAlive) throw this.#endedBy;
  }

  /** If the process is killed, this fails with the reason once it has gone, and its locks with it. */
  send(request: Request): Promise<Reply> {
    if (!this.isAlive) return Promise.reject(this.#endedBy);
    return new Promise<Reply>((resolve, reject) => {
      this.#pending = { resolve, reject };
      this.#child.send(request);
    }).finally(() => {
      this.#pending = undefined;
    });
  }

  kill(reason: unknown): void {
    this.#endedBy ??= reason;
    this.keepProgramAlive(true);
    this.#child.kill('SIGKILL');
  }

  keepProgramAlive(keeps: boolean): void {
    for (const handle of [this.#child, this.#child.channel]) handle?.[keeps ? 'ref' : 'unref']();
  }
}

/** Starts processes as they are needed, and ends each when it has been idle for a while. */
export class ProcessPool {
  readonly #file: string;
  readonly #all = new Set<StatementProcess>();
  readonly #idle = new Map<StatementProcess, NodeJS.Timeout>();
  #isClosed = false;

  constructor(file: string) {
    this.#file = file;
  }

  take(): StatementProcess {
    // The one that was used last, so that the others can end.
    const [idle, timer] = [...this.#idle].findLast(([process]) => process.isAlive) ?? [];
    if (!idle) return this.#start();
    clearTimeout(timer);
    this.#idle.delete(idle);
    idle.keepProgramAlive(true);
    return idle;
  }

  /** It must be outside any transaction. */
  giveBack(process: StatementProcess): void {
    if (!process.isAlive) return;
    process.keepProgramAlive(false);
    this.#idle.set(process, setTimeout(() => process.kill(new Error('The process was idle')), IDLE_MS).unref());
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const process of this.#all) process.kill(closed());
    await Promise.all([...this.#all].map(({ exited }) => exited));
  }

  #start(): StatementProcess {
    if (this.#isClosed) throw closed();
    const process = new StatementProcess(this.#file);
    this.#all.add(process);
    void process.exited.then(() => {
      clearTimeout(this.#idle.get(process));
      this.#idle.delete(process);
      this.#all.delete(process);
    });
    return process;
  }
}
