import pg from 'pg';
import { expect, inject, onTestFinished, test } from 'vitest';
import { newApp } from '../support/app.js';
import { json, modelwright } from '../support/command.js';
import { postgres } from '../support/engines.js';
import { administer } from '../support/postgres-server.js';

test.skipIf(!inject('postgresUrl'))(
  "a purge leaves nothing in PostgreSQL's table files, though a reader was open",
  async () => {
    const app = await newApp(postgres, 'create entity M.T (Name: String, Code: String);');
    await app.create('T', { Name: 'KeepThis', Code: 'EraseThisColumn' });
    await app.delete('T', (await app.create('T', { Name: 'EraseThisRecord' })).id);
    await app.apply('alter entity M.T drop attribute Code;', { confirm: true });
    const holding = async (text) =>
      (
        await administer(
          app.target,
          'CHECKPOINT',
          `SELECT relname FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
          AND position('${text}'::bytea IN pg_read_binary_file(pg_relation_filepath(oid))) > 0 ORDER BY 1`,
        )
      ).flat();
    expect(await holding('EraseThis')).toEqual(['m$t', 'sys_audit']);

    const reader = new pg.Client(app.target);
    await reader.connect();
    onTestFinished(() => reader.end());
    await reader.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
    const purging = json(app.target, 'purge', '--confirm');
    await expect
      .poll(() => app.sql('SELECT 1 FROM sys_audit WHERE after_image IS NOT NULL'), { timeout: 20_000 })
      .toEqual([]);
    await reader.query('SELECT pg_sleep(0.5); COMMIT');
    await purging;
    expect([await holding('EraseThis'), await holding('KeepThis')]).toEqual([[], ['m$t']]);
  },
);

test.skipIf(!inject('postgresUrl'))(
  'a role that may not write the tables anew is told that values linger',
  async () => {
    const app = await newApp(postgres, 'create entity M.T (Name: String);');
    await app.delete('T', (await app.create('T', { Name: 'EraseThis' })).id);
    const [[username]] = await administer(app.target, 'SELECT current_schema()');
    await administer(app.target, `CREATE ROLE ${username} LOGIN IN ROLE pg_read_all_data, pg_write_all_data`);
    const target = Object.assign(new URL(app.target), { username }).href;
    const { status, stderr } = await modelwright(['-p', target, 'purge', '--confirm']);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/must be owner.*PURGE_INCOMPLETE/)]);
  },
);
