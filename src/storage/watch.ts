import { LIMITS } from '../common/limits.js';
import type { DatabaseOptions } from './database.js';
import { reasonToCancel, type WaitOptions } from './fair-queue.js';
import type { TransactionMode } from './transaction.js';

const LOOK_EVERY_MS = 50;

/** A change of the model may have to rewrite a whole table. */
export const timeLimitOf = (mode: TransactionMode, { statementMs = LIMITS.statementMs }: DatabaseOptions): number =>
  mode === 'exclusive' ? Math.max(statementMs, LIMITS.migrationStatementMs) : statementMs;

/** Calls `stop` once, when a statement's caller has left or its time is up. Returns a function that ends the watch. */
export function watchStatement(
  options: WaitOptions,
  stop: (reason: Error) => void,
  overtime?: (ms: number) => Error | undefined,
): () => void {
  const started = performance.now();
  const timer = setInterval(() => {
    const reason = overtime?.(performance.now() - started) ?? reasonToCancel(options);
    if (!reason) return;
    clearInterval(timer);
    stop(reason);
  }, LOOK_EVERY_MS);
  return () => clearInterval(timer);
}
