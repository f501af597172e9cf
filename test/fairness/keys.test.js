import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SqliteConnection } from '../../src/storage/sqlite/connection.ts';
import { newApp } from '../support/app.js';
import { overHttp } from '../support/clients.js';
import { sqlite } from '../support/engines.js';

// A lead knows only some users, so each call with a key that a lead made has to ask whether its user is among them.
const MODEL = `
create entity M.Note (Text: String);
create module role M.Lead;
create module role M.Clerk;
create user role Clerk (M.Clerk);
create user role Lead (M.Lead, M.Clerk);
grant read * on entity M.Note to M.Clerk;
grant read * on entity Administration.Account to M.Lead where [starts-with(Name, 'c')];`;

test('to use, make or revoke a key never goes through all the keys', async () => {
  const app = await newApp(sqlite, MODEL);
  await app.user('lead', ['Lead']);
  await app.user('clerk', ['Clerk']);
  const { key } = await app.workspace.createKey('lead', { scopes: ['admin', 'data:read'] });
  const server = await app.workspace.serveHttp({ port: 0, toolsets: ['data', 'admin'] });
  onTestFinished(() => server.close());
  const lead = await overHttp(server.url, key);

  const ran = vi.spyOn(SqliteConnection.prototype, 'runNow');
  const made = await lead.call('create_key', { user: 'clerk' });
  await (await overHttp(server.url, made.key)).call('query_records', { objectName: 'Note' });
  await lead.call('revoke_key', { id: made.prefix });
  const aboutKeys = ran.mock.calls.map(([statement]) => statement).filter(({ text }) => text.includes('sys_keys'));

  const file = new Sqlite(app.target, { readonly: true });
  onTestFinished(() => file.close());
  for (const name of ['mw_check_time', 'mw_large_value']) file.function(name, { varargs: true }, () => 1);
  const steps = aboutKeys.flatMap(({ text, params }) => file.prepare(`EXPLAIN QUERY PLAN ${text}`).all(params));
  const onKeys = steps.map(({ detail }) => detail).filter((step) => /^\w+ (main\.)?(sys_keys|k|p|heir)\b/.test(step));
  expect(onKeys.length).toBeGreaterThan(5);
  expect(onKeys.filter((step) => /^SCAN|AUTOMATIC/.test(step))).toEqual([]);
});
