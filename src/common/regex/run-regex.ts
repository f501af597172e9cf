import { once } from 'node:events';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { LIMITS, overLimit } from '../limits.js';
import { PACKAGE_ROOT } from '../package.js';
import { withinTime } from '../time-limit.js';
import { isTurnOver } from '../turns.js';
import { type Arguments, type Result, runTask, type TaskName } from './tasks.js';

/** A match that takes longer than this on the event loop starts again in the worker. */
const ON_LOOP_MS = 10;
const IDLE_MS = 10_000;

let idle: { readonly worker: Worker; readonly timer: NodeJS.Timeout } | undefined;
/** Slow matches take turns, so together they use one core. */
let lastInLine: Promise<unknown> = Promise.resolve();

async function inWorker<Name extends TaskName>(name: Name, args: Arguments<Name>): Promise<Result<Name>> {
  clearTimeout(idle?.timer);
  const worker = idle?.worker ?? new Worker(join(PACKAGE_ROOT, 'dist', 'regex.worker.js'), { env: {}, execArgv: [] });
  idle = undefined;
  worker.ref();
  worker.postMessage([name, args]);
  // An error ends the worker, and is thrown here.
  const [result] = await once(worker, 'message');
  worker.unref();
  const end = (): void => {
    idle = undefined;
    void worker.terminate();
  };
  idle = { worker, timer: setTimeout(end, IDLE_MS).unref() };
  if (result === undefined) throw overLimit('A regular expression took too many milliseconds', LIMITS.regexMs);
  return result;
}

function runNow<Name extends TaskName>(name: Name, args: Arguments<Name>): Result<Name> | Promise<Result<Name>> {
  const result = withinTime(ON_LOOP_MS, () => runTask(name, args));
  if (result !== undefined) return result;
  const slow = lastInLine.then(() => inWorker(name, args));
  lastInLine = slow.catch(() => {});
  return slow;
}

/** Runs a task without holding the event loop. The result is a promise only if the task had to wait or was slow. */
export const runRegex = <Name extends TaskName>(
  name: Name,
  ...args: Arguments<Name>
): Result<Name> | Promise<Result<Name>> =>
  isTurnOver() ? nextTurn().then(() => runNow(name, args)) : runNow(name, args);
