import { join } from 'node:path';
import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads';
import { overLimit } from '../../common/limits.js';
import { PACKAGE_ROOT } from '../../common/package.js';
import { shorten } from '../../common/text.js';
import { cannotRun, isCatchable } from '../../core/index.js';
import { FlowError } from '../errors.js';
import { FLOW_LIMITS } from '../limits.js';
import { type PlainObject, parseJson, toText } from '../values.js';
import type { FromWorker, SandboxJob, Setup, ToWorker } from './protocol.js';

/** Handles a script's call to the host. It may return a promise. */
export type SandboxHost = (name: string, values: unknown[]) => unknown;

export interface SandboxRequest {
  readonly job: SandboxJob;
  readonly host: SandboxHost;
  /** Jobs with the same owner are nested in one another, so they share a worker. */
  readonly owner: object;
  /** Awaits a promise within the owner's time limit. */
  readonly wait?: <T>(outcome: Promise<T>) => Promise<T>;
}

const tooMuchMemory = (file: string) =>
  overLimit(`${file} needs too many MiB of memory`, FLOW_LIMITS.sandboxBytes / 2 ** 20);

/** A worker thread that runs QuickJS. Terminating it enforces the time limit, even inside a built-in function. */
class Thread {
  readonly #worker: Worker;
  readonly #port: MessagePort;
  readonly #wakeSignal = new Int32Array(new SharedArrayBuffer(4));
  #take: ((message: FromWorker) => void) | undefined;
  readonly ready: Promise<FromWorker>;
  isBroken = false;
  depth = 0;

  constructor() {
    const { port1, port2 } = new MessageChannel();
    const workerData: Setup = {
      port: port2,
      wakeSignal: this.#wakeSignal,
      memoryBytes: FLOW_LIMITS.sandboxBytes,
      stackBytes: FLOW_LIMITS.sandboxStackBytes,
    };
    this.#port = port1;
    this.ready = this.#next();
    this.#worker = new Worker(join(PACKAGE_ROOT, 'dist', 'sandbox.worker.js'), {
      workerData,
      transferList: [port2],
      env: {},
      execArgv: [],
      resourceLimits: { stackSizeMb: 32 },
    });
    port1.on('message', (message: FromWorker) => this.#take?.(message));
    this.#worker.on('error', (error) => this.#take?.({ died: String(error) }));
    this.#worker.unref();
  }

  #next(): Promise<FromWorker> {
    return new Promise((resolve) => {
      this.#take = resolve;
    });
  }

  /** Sends a message, and returns the reply or undefined after the timeout. */
  async exchange(message: ToWorker, milliseconds: number): Promise<FromWorker | undefined> {
    const reply = this.#next();
    this.#port.postMessage(message);
    Atomics.add(this.#wakeSignal, 0, 1);
    Atomics.notify(this.#wakeSignal, 0);
    let timer: NodeJS.Timeout | undefined;
    // After the event loop was blocked, timers fire before messages. Wait one more turn for a reply that has arrived.
    const late = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => setImmediate(resolve, undefined), milliseconds);
    });
    return Promise.race([reply, late]).finally(() => clearTimeout(timer));
  }

  /** An idle thread does not keep the process alive. */
  setBusy(isBusy: boolean): void {
    if (isBusy) this.#port.ref();
    else this.#port.unref();
  }

  end(): void {
    this.#port.close();
    void this.#worker.terminate();
  }
}

const idle: Thread[] = [];
const leases = new WeakMap<object, Thread>();
const waiting: (() => void)[] = [];
let busy = 0;

function release(): void {
  const next = waiting.shift();
  if (next) next();
  else busy--;
}

async function withThread<T>(
  { owner, wait = (outcome) => outcome }: SandboxRequest,
  work: (thread: Thread) => Promise<T>,
): Promise<T> {
  const held = leases.get(owner);
  if (held) return work(held);
  if (busy < FLOW_LIMITS.sandboxWorkers) busy++;
  else {
    const turn = new Promise<void>((resolve) => waiting.push(resolve));
    await wait(turn).catch((error) => {
      void turn.then(release);
      throw error;
    });
  }
  const thread = idle.pop() ?? new Thread();
  leases.set(owner, thread);
  thread.setBusy(true);
  try {
    const first = await thread.ready;
    thread.isBroken = 'died' in first;
    if ('died' in first) throw new Error(`The sandbox did not start: ${first.died}`);
    return await work(thread);
  } finally {
    leases.delete(owner);
    thread.setBusy(false);
    if (thread.isBroken) thread.end();
    else idle.push(thread);
    release();
  }
}

function failureOf({ name, code, message, hint, status, details, stack }: PlainObject, file: string): Error {
  const text = shorten(toText(message), 2000);
  if (/out of memory|^null$/.test(text) && !code) return tooMuchMemory(file);
  if (text === 'stack overflow')
    return overLimit(
      `${file} needs too many KiB of stack`,
      FLOW_LIMITS.sandboxStackBytes / 1024,
      'Look for a recursion that never ends.',
    );
  if (code === 'INVALID_BLOCK') return cannotRun(new FlowError(code, text));
  if (typeof code === 'string')
    return new FlowError(code, text, {
      hint: toText(hint) || undefined,
      status: typeof status === 'number' ? status : undefined,
      details,
    });
  const line = /\.js:(\d+)/.exec(toText(stack))?.[1];
  const reason = `${file}${line ? `, line ${line}` : ''}: ${name ? `${toText(name)}: ` : ''}${text}`;
  if (name !== 'ReferenceError') return new FlowError('BLOCK_FAILED', reason);
  return cannotRun(
    new FlowError('BLOCK_FAILED', reason, {
      hint: 'A block has plain JavaScript and ctx, and nothing of Node or of a browser.',
    }),
  );
}

async function answer(request: string, host: SandboxHost): Promise<string> {
  const { name, values } = parseJson(request, JSON.parse) as { name: string; values: unknown[] };
  try {
    return JSON.stringify({ value: await host(name, values) });
  } catch (error) {
    if (!isCatchable(error)) throw error;
    return JSON.stringify({ error: error.toJSON() });
  }
}

async function runJob(thread: Thread, { job, host }: SandboxRequest): Promise<string> {
  let left: number = FLOW_LIMITS.sandboxMs;
  for (let message: ToWorker = { job }; ; ) {
    const started = performance.now();
    const reply = await thread.exchange(message, left);
    left -= performance.now() - started;
    if (reply && 'done' in reply) return reply.done;
    if (reply && 'died' in reply)
      throw /stack/i.test(reply.died) ? failureOf({ message: 'stack overflow' }, job.file) : tooMuchMemory(job.file);
    if (!reply || !('ask' in reply) || left <= 0)
      throw overLimit(
        `${job.file} ran for too many milliseconds`,
        FLOW_LIMITS.sandboxMs,
        'Look for a loop that never ends.',
      );
    message = { answer: await answer(reply.ask, host) };
  }
}

/** Runs a script that can reach nothing but `host`. Time spent in the host does not count against the script. */
export function runInSandbox(request: SandboxRequest): Promise<unknown> {
  return withThread(request, async (thread) => {
    if (thread.depth >= FLOW_LIMITS.sandboxDepth)
      throw overLimit('JavaScript blocks are nested too deeply', FLOW_LIMITS.sandboxDepth);
    thread.depth++;
    try {
      const { value, error } = parseJson(await runJob(thread, request), JSON.parse) as {
        value?: unknown;
        error?: PlainObject;
      };
      if (error) throw failureOf(error, request.job.file);
      return value;
    } catch (error) {
      // After a limit was hit, the thread's state is unknown, so it is not reused.
      thread.isBroken ||= !isCatchable(error);
      throw error;
    } finally {
      thread.depth--;
    }
  });
}
