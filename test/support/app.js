import { onTestFinished } from 'vitest';
import { ModelwrightError, openWorkspace } from '../../src/index.ts';
import { openDatabase } from '../../src/storage/open.ts';
import { raw } from '../../src/storage/sql.ts';
import { transact } from '../../src/storage/transaction.ts';

/** The record tools as one caller, with less to type. */
function toolsFor(nextReplica, as) {
  const call = (tool, args) => nextReplica().call(tool, args, { as });
  const query = (objectName, args) => call('query_records', { objectName, ...args });
  return {
    call,
    query,
    create: async (objectName, data = {}) => (await call('create_record', { objectName, data })).record,
    get: (objectName, recordId, args) => call('get_record', { objectName, recordId, ...args }),
    update: (objectName, recordId, data) => call('update_record', { objectName, recordId, data }),
    delete: (objectName, recordId) => call('delete_record', { objectName, recordId }),
    describe: (objectName) => call('describe_object', { objectName }),
    aggregate: (objectName, args) => call('aggregate_records', { objectName, ...args }),
    /** One field of every match. */
    column: async (objectName, field, args) => (await query(objectName, args)).records.map((record) => record[field]),
  };
}

/** A new workspace with the script applied, closed when the test ends. Its own tools are the owner's. */
export async function newApp(engine, script) {
  const target = await engine.newTarget();
  const replicas = [];
  onTestFinished(() => Promise.all(replicas.map((replica) => replica.close())));
  while (replicas.length < (engine.replicas ?? 1)) replicas.push(await openWorkspace(target));
  const [workspace] = replicas;
  let calls = 0;
  const nextReplica = () => replicas[++calls % replicas.length];
  if (script) await workspace.apply(script);
  return {
    ...toolsFor(nextReplica),
    target,
    workspace,
    apply: workspace.apply,
    async user(name, roles, options) {
      const { id } = await workspace.addUser(name, { roles, ...options });
      return { id, ...toolsFor(nextReplica, name) };
    },
    mdl: async (query) => (await workspace.apply(query)).results.map((result) => result.mdl ?? result.rows),
    sql: (text) => runSql(target, text),
  };
}

/** Looks into the database behind the product's back. */
export async function runSql(target, text) {
  const database = await openDatabase(target);
  try {
    const rows = await transact(database, { mode: 'write' }, (tx) => tx.execute(raw(text)));
    return rows.map((row) => row.map((cell) => (cell === null ? null : String(cell))));
  } finally {
    await database.close();
  }
}

/** For comparing records across a restore, which raises their versions. */
export const withoutVersions = (records) => records.map(({ $version, ...record }) => record);

/** The coded error that the work ends in. Success, or any other exception, fails the test. */
export async function refusal(work) {
  const outcome = await work.then(
    (result) => new Error(`Expected a refusal, but got ${JSON.stringify(result)}`),
    (error) => error,
  );
  if (!(outcome instanceof ModelwrightError)) throw outcome;
  return outcome.toJSON();
}
