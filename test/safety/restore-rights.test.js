import { expect, onTestFinished, test } from 'vitest';
import { newApp } from '../support/app.js';
import { overHttp } from '../support/clients.js';
import { onEachEngine } from '../support/engines.js';

const MODEL = `create module role A.Clerk; create user role Clerk (A.Clerk);
  create entity A.Expense (Amount: Decimal, Note: String);
  create entity A.Tag (Name: String);
  create entity A.Pin (Name: String);
  create association A.Pin_Tag from A.Pin to A.Tag on from delete cascade;
  grant create, write * on entity A.Expense to A.Clerk with check [Amount < 10];
  grant write (Note) on entity A.Expense to A.Clerk;
  grant read * on entity A.Tag to A.Clerk;
  grant create, delete, write * on entity A.Pin to A.Clerk;`;

/** `lastCall` is what a clerk's admin key would name to take back the newest write. */
async function served(engine) {
  const app = await newApp(engine, MODEL);
  await app.user('clerk', ['Clerk']);
  const server = await app.workspace.serveHttp({ port: 0, toolsets: ['admin'] });
  onTestFinished(() => server.close());
  const clerk = await overHttp(server.url, (await app.workspace.createKey('clerk', { scopes: ['admin'] })).key);
  const lastCall = async () => ({ call: (await app.call('query_audit')).entries[0].call });
  return { app, clerk, lastCall };
}

onEachEngine('a restore by a key', (engine) => {
  test('is no way round a check', async () => {
    const { app, clerk, lastCall } = await served(engine);
    const { id } = await app.create('Expense', { Amount: 500 });
    await app.update('Expense', id, { Note: 'open to all' });
    await clerk.call('restore_records', await lastCall());
    await app.update('Expense', id, { Amount: 50 });
    expect((await clerk.refusal('restore_records', await lastCall())).code).toBe('FORBIDDEN');
    await app.delete('Expense', id);
    expect((await clerk.refusal('restore_records', await lastCall())).code).toBe('FORBIDDEN');
  });

  test('puts no record that its user cannot delete in the way of a cascade', async () => {
    const { app, clerk, lastCall } = await served(engine);
    const pin = await app.create('Pin', { Pin_Tag: (await app.create('Tag')).id });
    await app.update('Pin', pin.id, { Pin_Tag: null });
    expect((await clerk.refusal('restore_records', await lastCall())).message).toMatch(/records that you may delete/);
  });
});
