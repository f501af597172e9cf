import { serveAt } from './http.js';

/**
 * Adds records by SQL, with the ids `first + 1` to `first + count`. The values are SQL too, and may use `n`, which
 * counts from 1. The workspace's sequence of ids stays where it is, so keep `first` far above it.
 */
export async function insertMany(app, table, first, count, values = {}) {
  const [[type]] = await app.sql(`SELECT number FROM sys_storage WHERE kind = 'table' AND name = '${table}'`);
  const columns = { id: `${first} + n`, sys_type: type, ...values };
  await app.sql(`INSERT INTO "${table}" (${Object.keys(columns)})
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})
    SELECT ${Object.values(columns)} FROM numbers`);
}

/** SQL for a text of `length` letters that follow `n` as three digits. */
export const longText = (engine, length) =>
  `substr(CAST(1000 + n AS text), 2) || ${engine.name === 'SQLite' ? `printf('%.*c', ${length}, 'x')` : `repeat('x', ${length})`}`;

export const heapOf = (mib) => ({ NODE_OPTIONS: `--max-old-space-size=${mib}` });

/** Serves the application in a small heap. `call` acts as a user with the role `U`, and gives the JSON-RPC reply. */
export async function serveInHeap(app, mib, args = []) {
  await app.user('ann', ['U']);
  const { key } = await app.workspace.createKey('ann');
  const server = await serveAt(app.target, args, heapOf(mib));
  return { ...server, call: (tool, args) => server.rpc(key, tool, args) };
}
