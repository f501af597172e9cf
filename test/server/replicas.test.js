import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, inject, onTestFinished, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { serveAt } from '../support/http.js';
import { startPgBouncer } from '../support/pgbouncer.js';
import { createGermanDatabase, startPostgres } from '../support/postgres-server.js';

const USERS = ['ann', 'bob', 'cy'];
const MOST_CALLS = 20_000;
const NOTES = `create entity Bank.Note (Writer: String, owner: AutoOwner);
  grant Bank.Customer on Bank.Note (create, read *, write *) where [System.owner = '[%CurrentUser%]'];`;

async function openBank(url) {
  const workspace = await openWorkspace(url);
  await workspace.apply(readFileSync('examples/bank/bank.mdl', 'utf8'));
  await workspace.apply(NOTES);
  const customers = [];
  for (const name of USERS) {
    const { id } = await workspace.addUser(name, { roles: ['Customer'] });
    const account = await workspace.call('create_record', {
      objectName: 'Bank.Account',
      data: { Number: name, Balance: 1000, Account_Holder: id },
    });
    customers.push({ name, account: account.id, key: (await workspace.createKey(name)).key, notes: [], transfers: [] });
  }
  return { workspace, customers };
}

test.skipIf(!inject(inject('isPooled') ? 'pooledUrl' : 'postgresUrl'))(
  'two replicas keep every acknowledged write through a change, a kill and a database restart',
  async () => {
    // A server of its own, because the other suites would not survive its restart.
    const database = await startPostgres();
    onTestFinished(() => database.stop());
    const pooler = inject('isPooled') && (await startPgBouncer(await createGermanDatabase(database.url, 'bank')));
    if (pooler) onTestFinished(() => pooler.stop());
    const { url } = pooler || database;
    const { workspace, customers } = await openBank(url);
    const replicas = [await serveAt(url), await serveAt(url)];
    let [calls, acknowledged, isRunning] = [0, 0, true];
    const [strays, faults] = [[], []];

    async function work(customer, index) {
      while (isRunning && calls++ < MOST_CALLS) {
        const serial = `${customer.name}-${calls}`;
        const call = async (method, params) => {
          const reply = await replicas[calls % 2].rpc(customer.key, method, params).catch(() => sleep(10));
          if (reply?.error?.code === -32603 || reply?.error?.code === 'INTERNAL_ERROR') faults.push(reply.error);
          return reply?.result;
        };
        const note = await call('create_record', { objectName: 'Note', data: { Writer: customer.name } });
        if (note) customer.notes.push(note.id);
        const Payment = {
          Payment_From: customer.account,
          ToNumber: USERS[(index + 1) % USERS.length],
          Amount: '0.07',
          Note: serial,
        };
        if ((await call('run_action', { actionName: 'Bank.Transfer', params: { Payment } }))?.result) {
          customer.transfers.push(serial);
          acknowledged++;
        }
        const seen = await call('query_records', {
          objectName: 'Note',
          orderBy: [{ field: 'id', order: 'desc' }],
          limit: 10,
        });
        strays.push(...(seen?.records ?? []).filter(({ Writer }) => Writer !== customer.name));
      }
    }
    const progress = async () => {
      const goal = acknowledged + 15;
      await expect.poll(() => acknowledged, { timeout: 60_000 }).toBeGreaterThan(goal);
    };

    const load = Promise.all([...customers, ...customers].map(work));
    try {
      await progress();
      await workspace.apply('alter entity Bank.Note add attribute Later: Integer default 7;');
      for (const { rpc } of replicas) {
        expect(
          (await rpc(customers[0].key, 'query_records', { objectName: 'Note', limit: 1 })).result.records[0].Later,
        ).toBe(7);
      }
      await progress();
      replicas[0].child.kill('SIGKILL');
      await progress();
      database.crash();
      expect([(await replicas[1].get('/healthz')).status, (await replicas[1].get('/readyz')).status]).toEqual([
        200, 503,
      ]);
      database.start();
      await progress();
    } finally {
      isRunning = false;
      await load;
    }

    const count = async (objectName, where) =>
      (await workspace.call('query_records', { objectName, where, limit: 1 })).total;
    const sum = async (objectName, field) =>
      (
        await workspace.call('aggregate_records', {
          objectName,
          aggregations: [{ function: 'sum', field, alias: 'sum' }],
        })
      ).rows[0].sum;
    for (const { notes, transfers } of customers) {
      expect(await count('Note', { id: { $in: notes } })).toBe(notes.length);
      expect(await count('Entry', { Note: { $in: transfers } })).toBe(2 * transfers.length);
    }
    expect([await sum('Bank.Account', 'Balance'), await sum('Entry', 'Amount'), strays, faults]).toEqual([
      '3000',
      '0',
      [],
      [],
    ]);
    expect((await replicas[1].get('/readyz')).status).toBe(200);
    await workspace.close();
  },
  300_000,
);
