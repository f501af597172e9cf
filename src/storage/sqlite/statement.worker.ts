// Runs the statements that are too long for the event loop of its parent, which kills it to stop one.
import { Worker } from 'node:worker_threads';
import { runAll } from '../database.js';
import { raw } from '../sql.js';
import { DURABLE_COMMITS, SqliteConnection } from './connection.js';
import { packError, type Reply, type Request, unpackStatement } from './messages.js';

/** While a statement runs, only another thread can see that the parent has gone. On Windows, Node sees to that itself. */
const WATCHDOG = `
const parent = require('node:worker_threads').workerData;
setInterval(() => process.ppid === parent || process.kill(process.pid, 'SIGKILL'), 100);`;

const [file = '', parent] = process.argv.slice(2);
let reader: SqliteConnection | undefined;
let writer: SqliteConnection | undefined;

async function openWriter(): Promise<SqliteConnection> {
  const connection = new SqliteConnection(file, { readonly: false, fileMustExist: true });
  await runAll(connection, [...DURABLE_COMMITS, raw('PRAGMA foreign_keys = ON')]);
  return connection;
}

async function connectionFor({ writes }: Request): Promise<SqliteConnection> {
  if (writes) writer ??= await openWriter();
  else reader ??= new SqliteConnection(file, { readonly: true });
  return (writes ? writer : reader) as SqliteConnection;
}

async function answer(request: Request): Promise<Reply> {
  let connection: SqliteConnection | undefined;
  try {
    connection = await connectionFor(request);
    const started = performance.now();
    let rows: Reply['rows'] = [];
    for (const statement of request.statements ?? []) rows = await connection.execute(unpackStatement(statement));
    if (request.ending === 'commit') connection.commit();
    if (request.ending === 'rollback') connection.rollBack();
    return { rows, ms: performance.now() - started, inTransaction: connection.inTransaction };
  } catch (error) {
    return { rows: [], ms: Infinity, inTransaction: connection?.inTransaction ?? false, error: packError(error) };
  }
}

// A terminal or a supervisor signals the whole group, and the parent still needs this process while it winds down.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => {});
process.on('message', async (request: Request) => process.send?.(await answer(request)));
new Worker(WATCHDOG, { eval: true, workerData: Number(parent) }).unref();
