import { type Connection, runAll } from './database.js';
import { raw } from './sql.js';

const PREFER_INDEXES = { sqlite: [], postgres: [raw('SET LOCAL enable_seqscan = off')] };

/**
 * For a transaction that makes a table grow by much. PostgreSQL keeps the plan that it made while the table was nearly empty,
 * and would read all of it for each look-up.
 */
export const preferIndexes = (tx: Connection): Promise<void> => runAll(tx, tx.dialect.byEngine(PREFER_INDEXES));
