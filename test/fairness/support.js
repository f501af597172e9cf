import { execFileSync } from 'node:child_process';
import { expect, inject } from 'vitest';
import { newApp } from '../support/app.js';
import { pastPooler, sqlite } from '../support/engines.js';
import { administer } from '../support/postgres-server.js';

const ITEMS = `
create entity M.Item (Name: String(100), Size: Integer) index (Size, Name);
create entity M.Note (Text: String(100), Body: String(unlimited));
create view entity M.Endless (Count: Integer) as (
  select count(*) as Count from M.Item as a, M.Item as b, M.Item as c, M.Item as d where a.Size + b.Size + c.Size + d.Size < 0);
create microflow M.Count () returns Integer begin
  retrieve $Notes from M.Note;
  retrieve $Row from M.Endless limit 1;
  return 1;
end;
create microflow M.WriteAndCount () begin
  $Note = create M.Note (Text = 'never stored');
  commit $Note;
  retrieve $Row from M.Endless limit 1;
end;
create user role U (M.User);
grant M.User on M.Item (read *); grant M.User on M.Endless (read *); grant M.User on M.Note (create, read *, write *);
grant execute on microflow M.Count to M.User; grant execute on microflow M.WriteAndCount to M.User;`;

/** It would run for hours. */
export const ENDLESS = { objectName: 'Endless' };

/** An application with 1,000 items, and the users ann and bob. */
export async function itemsApp(engine, script = '') {
  const app = await newApp(engine, ITEMS + script);
  const operations = Array.from({ length: 1000 }, (_, Size) => ({
    op: 'create',
    objectName: 'Item',
    data: { Name: `item ${Size}`, Size },
  }));
  await app.call('batch_records', { operations });
  const keyOf = async (name) => (await app.workspace.createKey(name)).key;
  for (const name of ['ann', 'bob']) await app.user(name, ['U']);
  return { app, keyOf, ann: await keyOf('ann'), bob: await keyOf('bob') };
}

/** The ids and states of a process's children that have not ended. */
export function childrenOf(pid) {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, parent, state]) => Number(parent) === pid && !state.startsWith('Z'))
    .map(([id, , state]) => ({ id: Number(id), isRunning: state.startsWith('R') }));
}

/** How many long statements run for the server, as its operating system or its database sees it. */
export async function longStatements(engine, app, server) {
  if (engine === sqlite) return childrenOf(server.child.pid).filter(({ isRunning }) => isRunning).length;
  const schema = /test_\w+/.exec(decodeURIComponent(app.target))[0];
  const [[count]] = await administer(
    inject('isPooled') ? pastPooler(app.target) : app.target,
    `SELECT count(DISTINCT pid) FROM pg_stat_activity JOIN pg_locks USING (pid)
      WHERE state = 'active' AND relation = '${schema}.m$item'::regclass AND query_start < now() - interval '0.1 s'`,
  );
  return Number(count);
}

export const untilLongStatements = (count, ...where) =>
  expect.poll(() => longStatements(...where), { timeout: 20_000 }).toBe(count);
