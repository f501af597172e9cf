// Jobs and workflows in `serve` on SQLite: their pace, how soon one starts, and what waiting instances cost.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import Sqlite from 'better-sqlite3';
import { openWorkspace } from '../dist/index.js';
import { median, repeat, resultOf, round, startServer, toolCall } from './harness.js';

const here = (file) => fileURLToPath(new URL(file, import.meta.url));
// Not the system's temporary folder, which may be in memory.
const { DISK_FOLDER = here('..'), INSTANCES = '100000', ROUNDS = '3' } = process.env;
const [JOBS, STEPS, STARTS_PER_CALL, OWN_TASKS, IDLE_MS] = [4000, 5, 1000, 5, 5000];

const forEachOrder = (name, body) => `
create microflow Shop.${name} ($Count: Integer) begin
  retrieve $Orders from Shop.Order limit $Count;
  loop $Order in $Orders begin ${body} end loop;
end;
grant execute on microflow Shop.${name} to Shop.Staff;`;

const approval = (name, role) => `
create workflow Shop.${name} parameter $Order: Shop.Order begin
  user task Judge 'Approve it?' targeting role ${role} outcomes 'Yes' { } 'No' { }
    boundary event non interrupting timer addDays([%CurrentDateTime%], 2) { call microflow Shop.Bill; };
end workflow;
${forEachOrder(`Start${name}`, `call workflow Shop.${name}($Order);`)}`;

const MODEL = `
create entity Shop.Order (Total: Decimal);
create entity Shop.Invoice (Amount: Decimal);
create association Shop.Invoice_Order from Shop.Invoice to Shop.Order;
create entity Shop.Start (DelayMs: Decimal);
create module role Shop.Staff;
create user role Clerk (Shop.Staff);
create user role Manager (Shop.Staff);
grant create, read *, write * on entity Shop.Order to Shop.Staff;
grant read * on entity Shop.Start to Shop.Staff;
create queue Shop.Billing (Parallelism: 1);
create queue Shop.Wide (Parallelism: 64);
create microflow Shop.Bill ($Order: Shop.Order) begin
  create Shop.Invoice (Amount = $Order/Total, Invoice_Order = $Order) commit;
end;
${forEachOrder('BillInOrder', 'call microflow Shop.Bill(Order = $Order) in queue Shop.Billing;')}
${forEachOrder('BillWide', 'call microflow Shop.Bill(Order = $Order) in queue Shop.Wide;')}
create workflow Shop.Steps parameter $Order: Shop.Order begin
  ${Array.from({ length: STEPS }, (_, at) => `call microflow Shop.Bill as Step${at};`).join(' ')}
end workflow;
${forEachOrder('StartSteps', 'call workflow Shop.Steps($Order);')}
${approval('ForClerk', 'Clerk')}
${approval('ForManager', 'Manager')}
create microflow Shop.NoteStart ($Asked: DateTime) begin
  create Shop.Start (DelayMs = millisecondsBetween($Asked, [%CurrentDateTime%])) commit;
end;
create microflow Shop.Ask () begin call microflow Shop.NoteStart(Asked = [%CurrentDateTime%]) in queue Shop.Billing; end;
grant execute on microflow Shop.Ask to Shop.Staff;`;

/** The same job by hand: it reads its order, and writes an invoice, an audit row and its end. Fifty share a sync. */
function floorOf(file) {
  const db = new Sqlite(file);
  db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    CREATE TABLE purchase (id INTEGER PRIMARY KEY, total REAL);
    CREATE TABLE invoice (id INTEGER PRIMARY KEY, amount REAL, purchase INTEGER);
    CREATE TABLE audit (id INTEGER PRIMARY KEY, at TEXT, record INTEGER, image TEXT);
    CREATE TABLE job (id INTEGER PRIMARY KEY, state TEXT, payload TEXT);
    CREATE INDEX by_purchase ON invoice (purchase); CREATE INDEX by_record ON audit (record); CREATE INDEX by_state ON job (state);
    WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${JOBS}) INSERT INTO purchase SELECT i, i FROM n`);
  const [due, read, insert, audit, end] = [
    "SELECT id, payload FROM job WHERE state = 'waiting' ORDER BY id LIMIT 50",
    'SELECT * FROM purchase WHERE id = ?',
    'INSERT INTO invoice (amount, purchase) VALUES (?, ?) RETURNING *',
    'INSERT INTO audit (at, record, image) VALUES (?, ?, ?)',
    "UPDATE job SET state = 'done', payload = NULL WHERE id = ?",
  ].map((text) => db.prepare(text));
  const runSome = db.transaction(() =>
    due.all().map(({ id, payload }) => {
      const order = read.get(JSON.parse(payload).order);
      const invoice = insert.get(order.total, order.id);
      audit.run(new Date().toISOString(), invoice.id, JSON.stringify(invoice));
      return end.run(id);
    }),
  );
  return {
    close: () => db.close(),
    cpuMsPerJob() {
      db.exec("INSERT INTO job (state, payload) SELECT 'waiting', json_object('order', id) FROM purchase");
      const before = process.cpuUsage();
      while (runSome().length > 0);
      const { user, system } = process.cpuUsage(before);
      return (user + system) / 1000 / JOBS;
    },
  };
}

async function serve(target) {
  const workspace = await openWorkspace(target);
  await workspace.apply(`${MODEL}
    create microflow Shop.Fill () begin
      declare $Total Integer = 0;
      while $Total < ${JOBS} begin set $Total = $Total + 1; create Shop.Order (Total = $Total) commit; end while;
    end;`);
  await workspace.call('run_action', { actionName: 'Shop.Fill' });
  await workspace.addUser('manager', { roles: ['Manager'] });
  await workspace.addUser('clerk', { roles: ['Clerk'] });
  const { key } = await workspace.createKey('clerk');
  await workspace.close();
  const server = await startServer(here('../dist/cli.js'), ['-p', target, '--json', 'serve', '--http', '--port', '0']);
  const db = new Sqlite(target, { readonly: true });
  const due = db.prepare("SELECT 1 FROM sys_jobs WHERE state IN ('waiting', 'running') AND due_at <= ? LIMIT 1");
  const call = async (name, args) => resultOf(await server.post(toolCall('2025-11-25', key, name, args)));
  return {
    call,
    perform: (name, params) => call('run_action', { actionName: `Shop.${name}`, params }),
    cpuMs: async () => (await server.usage()).cpuMs,
    async settle() {
      while (due.get(Date.now())) await sleep(10);
    },
    count: (rows) => db.prepare(`SELECT count(*) FROM ${rows}`).pluck().get(),
    async stop() {
      db.close();
      await server.stop();
    },
  };
}

async function measurePace(app, floor) {
  const table = {};
  for (const [name, action, Count] of [
    ['a default queue', 'BillInOrder', JOBS],
    ['a queue of 64', 'BillWide', JOBS],
    ['workflow steps', 'StartSteps', JOBS / STEPS],
  ]) {
    const rounds = [];
    // The first round warms up.
    while (rounds.length <= Number(ROUNDS)) {
      const doneBefore = app.count("sys_jobs WHERE state = 'done'");
      await app.perform(action, { Count });
      const [started, before] = [performance.now(), await app.cpuMs()];
      await app.settle();
      const [ms, cpuMs] = [performance.now() - started, ((await app.cpuMs()) - before) / JOBS];
      assert.equal(app.count("sys_jobs WHERE state = 'done'") - doneBefore, JOBS);
      rounds.push({ perSecond: (1000 * JOBS) / ms, cpuMs, floorMs: floor.cpuMsPerJob() });
    }
    const figure = (of, digits) => round(median(rounds.slice(1).map(of)), digits);
    table[name] = {
      'jobs/s': figure(({ perSecond }) => perSecond),
      'CPU ms': figure(({ cpuMs }) => cpuMs, 3),
      "the floor's": figure(({ floorMs }) => floorMs, 3),
      ratio: figure(({ cpuMs, floorMs }) => cpuMs / floorMs, 1),
    };
  }
  console.table(table);
}

async function measureDelay(app) {
  await repeat(100, 1, () => app.perform('Ask').then(() => sleep(25)));
  await app.settle();
  const { records } = await app.call('query_records', { objectName: 'Start', limit: 100 });
  const delays = records.map(({ DelayMs }) => Number(DelayMs));
  console.log(`From queueing a job to its start: ${median(delays)} ms at the median, ${Math.max(...delays)} at most.`);
}

/** The two servers take turns. Each figure is the CPU time of one call. */
async function measureWaiting(few, many) {
  for (const app of [few, many]) await app.perform('StartForClerk', { Count: OWN_TASKS });
  const started = performance.now();
  for (let left = Number(INSTANCES); left > 0; left -= STARTS_PER_CALL) {
    await many.perform('StartForManager', { Count: Math.min(left, STARTS_PER_CALL) });
    await many.settle();
  }
  assert.equal(many.count("sys_jobs WHERE state = 'waiting'"), Number(INSTANCES) + OWN_TASKS);
  console.log(`${INSTANCES} instances came to their tasks in ${round((performance.now() - started) / 1000)} s.`);

  const calls = {
    get_record: (app, n) => app.call('get_record', { objectName: 'Order', recordId: app.orders[n % 20].id }),
    create_record: (app, n) => app.call('create_record', { objectName: 'Order', data: { Total: n } }),
    list_tasks: async (app) => assert.equal((await app.call('list_tasks', {})).tasks.length, OWN_TASKS),
    async 'start one, and complete its task'(app) {
      await app.perform('StartForClerk', { Count: 1 });
      await app.settle();
      await app.call('complete_task', { taskId: (await app.call('list_tasks', {})).tasks[0].id, outcome: 'Yes' });
    },
  };
  const table = {};
  const note = (name, [alone, beside]) => {
    const ratio = round(beside / alone, 2);
    table[name] = { [`CPU ms, with ${OWN_TASKS}`]: round(alone, 2), [`with ${INSTANCES}`]: round(beside, 2), ratio };
  };
  for (const app of [few, many]) app.orders = (await app.call('query_records', { objectName: 'Order' })).records;
  for (const [name, call] of Object.entries(calls)) {
    const measure = async (app) => {
      const before = await app.cpuMs();
      const count = await repeat(Infinity, 1, (n) => call(app, n), performance.now() + 300);
      return ((await app.cpuMs()) - before) / count;
    };
    const rounds = [];
    while (rounds.length < 7) rounds.push([await measure(few), await measure(many)]);
    note(
      name,
      [0, 1].map((at) => median(rounds.slice(2).map((pair) => pair[at]))),
    );
  }
  const idle = async (app) => {
    const seconds = [];
    for (let before = await app.cpuMs(); seconds.length < IDLE_MS / 1000; before += seconds.at(-1))
      seconds.push((await sleep(1000).then(app.cpuMs)) - before);
    return median(seconds);
  };
  note('an idle second', await Promise.all([few, many].map(idle)));
  console.table(table);
}

const folder = mkdtempSync(join(DISK_FOLDER, '.bench-'));
const [floor, apps] = [floorOf(join(folder, 'floor.db')), []];
try {
  for (const name of ['few', 'many']) apps.push(await serve(join(folder, `${name}.db`)));
  await measurePace(apps[0], floor);
  await measureDelay(apps[0]);
  await measureWaiting(...apps);
} finally {
  floor.close();
  await Promise.all(apps.map((app) => app.stop()));
  rmSync(folder, { recursive: true, force: true });
}
