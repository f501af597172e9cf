import { type Connection, runAll } from '../../storage/database.js';
import { raw } from '../../storage/sql.js';

/** Does the work and takes its writes back. If it throws, the whole transaction must be rolled back. */
export async function onTrial<T>(tx: Connection, work: () => Promise<T>): Promise<T> {
  await tx.query(raw('SAVEPOINT trial'));
  const result = await work();
  await runAll(tx, [raw('ROLLBACK TO trial'), raw('RELEASE trial')]);
  return result;
}
