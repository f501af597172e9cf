import { createContext, Script } from 'node:vm';

let runner: { readonly script: Script; readonly context: { work?: () => unknown } } | undefined;

/**
 * Ends synchronous work at a deadline, and then returns undefined. Nothing
 * else in Node can interrupt a regular expression that backtracks.
 */
export function withinTime<T>(milliseconds: number, work: () => T): T | undefined {
  runner ??= { script: new Script('work()'), context: createContext({}) };
  const { script, context } = runner;
  context.work = work;
  try {
    return script.runInContext(context, { timeout: milliseconds }) as T;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    return undefined;
  } finally {
    context.work = undefined;
  }
}
