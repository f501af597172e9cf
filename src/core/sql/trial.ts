import type { Transaction } from '../../storage/transaction.js';

/** Does the work and takes its writes back. If it throws, the whole transaction must be rolled back. */
export async function onTrial<T>(tx: Transaction, work: () => Promise<T>): Promise<T> {
  const savepoint = await tx.savepoint();
  const result = await work();
  await savepoint.rollBack();
  await savepoint.release();
  return result;
}
