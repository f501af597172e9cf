import { userInfo } from 'node:os';
import { expect, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';

const CATALOG = {
  SQLite: 'SELECT coalesce(sql, name) FROM sqlite_schema ORDER BY name',
  PostgreSQL: `SELECT table_name || '.' || column_name FROM information_schema.columns WHERE table_schema = current_schema()
    UNION SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema() ORDER BY 1`,
};
const catalog = async (app, engine) => (await app.sql(CATALOG[engine.name])).flat();

async function items(engine, attributes, ...values) {
  const app = await newApp(engine, `create enumeration M.E (A, B); create entity M.Item (${attributes});`);
  const ids = [];
  for (const V of values) ids.push((await app.create('Item', { V })).id);
  return { ...app, ids };
}

onEachEngine('model changes', (engine) => {
  test('a script whose last statement fails leaves no trace', async () => {
    const app = await items(engine, 'V: String', 'same', 'same');
    const everything = () =>
      Promise.all([
        catalog(app, engine),
        ...[
          'sys_workspace',
          'sys_changes',
          'sys_documents',
          'sys_revisions',
          'sys_storage',
          'm$item',
          'system$user',
          'system$userrole',
        ].map((table) => app.sql(`SELECT * FROM ${table} ORDER BY 1, 2`)),
        app.call('list_objects'),
      ]);
    const before = await everything();
    const start = `create entity N.Fresh (X: AutoNumber); create user role U; create demo user 'd' (U); alter entity M.Item add attribute W: Long default 1;`;
    for (const [last, code] of [
      ['create entity M.Item;', 'INVALID_SCRIPT'],
      ['create entity (', 'INVALID_SCRIPT'],
      ['alter entity M.Item modify attribute V: String unique;', 'MIGRATION_REFUSED'],
      ['alter entity M.Item drop attribute V;', 'CONFIRMATION_REQUIRED'],
    ]) {
      expect((await refusal(app.apply(start + last))).code).toBe(code);
    }
    expect(await app.apply(start, { dryRun: true })).toMatchObject({
      change: null,
      dryRun: true,
      plan: expect.arrayContaining(['Modified entity: M.Item']),
    });
    expect(await everything()).toEqual(before);
    expect((await app.apply(start)).change).toBe(2);
  });

  test('each change has its author, and reading or repeating makes none', async () => {
    const script = 'create or modify entity M.A (N: Long);';
    const app = await newApp(engine);
    expect(await app.apply(script, { message: 'First' })).toMatchObject({
      change: 1,
      plan: ['Created module: M', 'Created entity: M.A'],
    });
    expect(await app.apply(`${script} show entities;`)).toMatchObject({ change: null, plan: [] });
    expect(await app.call('list_changes')).toMatchObject({
      total: 1,
      changes: [{ change: 1, author: userInfo().username, client: 'library', message: 'First' }],
    });
  });

  test('baseChange refuses only a write to what has changed since', async () => {
    const app = await newApp(engine, 'create entity M.A; create entity M.B;');
    await app.apply('alter entity M.A add attribute X: Long;');
    expect(await refusal(app.apply('create or modify entity M.A (Y: Long);', { baseChange: 1 }))).toMatchObject({
      code: 'CONFLICT',
      message: expect.stringContaining('M.A'),
    });
    expect((await app.apply('create or modify entity M.B (Y: Long);', { baseChange: 1 })).change).toBe(3);
  });

  test('existing records get the defaults and numbers of new attributes', async () => {
    const app = await items(engine, 'V: String', 'a', 'b');
    await app.apply(`alter entity M.Item add attribute N: AutoNumber default 10, add attribute F: Boolean,
      add attribute P: Decimal not null default -1.5, add attribute O: Long, add attribute owner: AutoOwner;`);
    await app.create('Item', { V: 'c', P: 2 });
    expect((await app.query('Item', { fields: ['N', 'F', 'P', 'O', 'owner'] })).records.map(Object.values)).toEqual([
      ['10', false, '-1.5', null, null],
      ['11', false, '-1.5', null, null],
      ['12', false, '2', null, null],
    ]);
  });

  test('a drop needs confirm, parks the values, and the name starts empty again', async () => {
    const app = await items(engine, 'V: String not null unique, W: Long', 'a', 'b');
    const drop = 'create or modify entity M.Item ();';
    expect((await refusal(app.apply(drop))).message).toContain('2 values of M.Item.V.');
    expect((await app.apply(drop, { dryRun: true })).losses).toEqual(['2 values of M.Item.V']);
    await app.apply(drop, { confirm: true });
    await app.apply('alter entity M.Item add attribute V: String unique;');
    await app.create('Item', { V: 'a' });
    expect(await app.column('Item', 'V')).toEqual([null, null, 'a']);
    expect(await app.sql('SELECT v FROM m$item ORDER BY id')).toEqual([['a'], ['b'], [null]]);

    const again = 'drop entity M.Item; create entity M.Item (V: String);';
    expect((await refusal(app.apply(again))).message).toContain('3 records of M.Item.');
    await app.apply(again, { confirm: true });
    expect((await app.query('Item')).total).toBe(0);
    expect(await app.sql('SELECT count(*) FROM m$item')).toEqual([['3']]);
  });

  test('a parked association neither blocks nor cascades', async () => {
    const app = await newApp(
      engine,
      `create entity M.A; create entity M.B;
      create association M.Keep from M.B to M.A on delete restrict; create association M.Go from M.B to M.A on delete cascade;`,
    );
    const { id } = await app.create('A');
    await app.create('B', { Keep: id, Go: id });
    await app.apply('drop association M.Keep; drop association M.Go;', { confirm: true });
    await app.delete('A', id);
    expect((await app.query('B')).total).toBe(1);
  });

  test.each([
    ['Integer', [1, null], 'Decimal', ['1', null]],
    ['Integer', [1], 'Long', ['1']],
    ['Decimal', ['-2', '10'], 'Integer', [-2, 10]],
    ['Long', ['7', null], 'AutoNumber', ['7', '8']],
    ['String', ['a', 'B'], 'M.E', ['A', 'B']],
    ['String', ['true', null], 'Boolean', [true, false]],
    ['String', ['2026-01-31'], 'DateTime', ['2026-01-31T00:00:00.000Z']],
    ['Decimal', ['-0.5'], 'String(4)', ['-0.5']],
  ])('%s %j converts to %s', async (from, values, to, converted) => {
    const app = await items(engine, `V: ${from}`, ...values);
    await app.apply(`alter entity M.Item modify attribute V: ${to};`);
    expect(await app.column('Item', 'V')).toEqual(converted);
  });

  test.each([
    ['String', ['1', 'x'], 'alter entity M.Item modify attribute V: Integer'],
    ['String', ['ab', 'abc'], 'alter entity M.Item modify attribute V: String(2)'],
    ['Long', ['1', '3000000000'], 'alter entity M.Item modify attribute V: Integer'],
    ['String', ['a', ''], 'alter entity M.Item modify attribute V: String not null'],
    ['HashedString', [null, 'x'], 'alter entity M.Item modify attribute V: String'],
    ['M.E', ['A', 'B'], 'alter enumeration M.E drop value B'],
  ])('%s %j is in the way of: %s', async (type, values, statement) => {
    const app = await items(engine, `V: ${type}`, ...values);
    expect(await refusal(app.apply(statement, { confirm: true }))).toMatchObject({
      code: 'MIGRATION_REFUSED',
      message: expect.stringContaining(`1 record (id ${app.ids[1]})`),
    });
  });

  test('hierarchies and association types change only while they are empty', async () => {
    const app = await newApp(
      engine,
      'create entity M.A; create entity M.B extends M.A; create association M.L from M.A to M.A;',
    );
    const { id } = await app.create('B');
    await app.update('B', id, { L: id });
    const changes = [
      'create or modify entity M.B;',
      'drop entity M.B;',
      'alter association M.L set type ReferenceSet;',
    ];
    for (const script of changes)
      expect((await refusal(app.apply(script, { confirm: true }))).code).toBe('MIGRATION_REFUSED');
    await app.delete('B', id);
    for (const script of changes) await app.apply(script);
    expect((await app.create('A')).L).toEqual([]);
  });

  test('names that SQL reserves, or that collide once shortened, get tables and columns of their own', async () => {
    const long = 'L'.repeat(80);
    const app = await newApp(
      engine,
      `create entity sqlite_x.Select (xmin: Long, rowid: Long, sys_type: Long, "from": Long, ${long}1: Long unique, ${long}2: Long unique);
      create entity Sys.Keys; create entity M.${long}1; create entity M.${long}2;`,
    );
    const data = { xmin: '1', rowid: '2', sys_type: '3', from: '4', [`${long}1`]: '5', [`${long}2`]: '6' };
    expect(await app.create('Select', data)).toMatchObject(data);
    await app.create(`${long}1`);
    expect([(await app.query(`${long}2`)).total, (await app.query('Sys.Keys')).total]).toEqual([0, 0]);
  });

  test('references and rules get their indexes, which go when the rule does', async () => {
    const app = await newApp(
      engine,
      `create entity M.A (Region: String(20), Other: Long, owner: AutoOwner); create entity M.B;
      create association M.B_A from M.B to M.A; grant M.User on M.B (read *) where [M.B_A/M.A/Region = 'x'];`,
    );
    const indexed = async () =>
      (await catalog(app, engine))
        .flatMap((text) => /^CREATE INDEX .*m\$[ab]"? .*\("?(\w+)/.exec(text)?.[1] ?? [])
        .sort();
    expect(await indexed()).toEqual(['b_a', 'owner', 'region']);
    await app.apply('revoke M.User on M.B;');
    expect(await indexed()).toEqual(['b_a', 'owner']);
    await expect(app.sql('INSERT INTO m$b (id, b_a) VALUES (50, 51)')).rejects.toThrow(/foreign key/i);
  });

  test('changes and writes from two connections interleave, and each sees the other at once', async () => {
    const app = await items(engine, 'V: Long');
    const other = await openWorkspace(app.target);
    await Promise.all(
      Array.from({ length: 10 }, async (_, n) => {
        const [changer, writer] = n % 2 ? [app.workspace, other] : [other, app.workspace];
        await writer.call('create_record', { objectName: 'Item', data: {} });
        await changer.apply(`alter entity M.Item add attribute A${n}: Integer not null default 1;`);
        await writer.call('create_record', { objectName: 'Item', data: { [`A${n}`]: 1 } });
      }),
    );
    await other.close();
    const filled = Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`A${n}`, 1]));
    expect((await app.query('Item', { where: filled })).total).toBe(20);
  });

  test('demo users become users, and their passwords reach no document or history', async () => {
    const script = (password) =>
      `create or modify user role U; create or modify demo user 'dee' password '${password}' (U);`;
    const app = await newApp(engine, script('hunter2'));
    const dee = () => app.workspace.call('list_objects', {}, { as: 'dee' });
    expect((await dee()).user.name).toBe('dee');
    expect((await app.apply(script('hunter2'))).change).toBe(null);
    expect((await app.apply(script('hunter3'))).plan).toEqual(['Changed the password of demo user: dee']);
    const tables = await Promise.all(
      ['sys_documents', 'sys_revisions', 'sys_changes', 'system$user'].map((table) =>
        app.sql(`SELECT * FROM ${table}`),
      ),
    );
    expect(JSON.stringify([tables, await app.mdl("describe demo user 'dee'; show demo users;")])).not.toContain(
      'hunter',
    );

    await app.apply('alter project security demo users off;');
    expect((await refusal(dee())).code).toBe('UNAUTHENTICATED');
    await app.apply("alter project security demo users on; drop demo user 'dee'; drop user role U;");
    expect((await refusal(dee())).code).toBe('UNAUTHENTICATED');
    await app.apply(script('hunter3'));
    expect((await dee()).user.name).toBe('dee');

    await app.user('real', ['U']);
    expect((await refusal(app.apply("create demo user 'real' (U);"))).message).toContain('another user has that name');
  });

  test('a user role that is dropped and made again has no users', async () => {
    const app = await newApp(engine, 'create entity M.A; grant M.User on M.A (read *); create user role U (M.User);');
    const user = await app.user('u', ['U']);
    const again = 'drop user role U; create user role U (M.User);';
    expect((await refusal(app.apply(again))).message).toContain('the role U of 1 user');
    await app.apply(again, { confirm: true });
    expect((await user.call('list_objects')).objects).toEqual([]);
    expect(await app.column('UserRole', 'Name')).toEqual(['U']);
  });
});

test('query_mdl refuses writes, and pages a long answer', async () => {
  const entities = Array.from(
    { length: 700 },
    (_, n) => `/** ${'Words. '.repeat(20)} */ create non-persistent entity M.E${n};`,
  );
  const app = await newApp(sqlite, entities.join('\n'));
  expect(
    (await refusal(app.call('query_mdl', { script: 'show modules; drop entity M.E1;' }))).diagnostics,
  ).toMatchObject([{ code: 'not-a-query', column: 15 }]);
  for (const [script, key] of [
    ['show entities', 'rows'],
    ['describe module M with all', 'mdl'],
  ]) {
    const pages = [];
    for (let offset = 0; offset !== undefined; offset = pages.at(-1).nextOffset)
      pages.push((await app.call('query_mdl', { script, offset })).results[0]);
    expect(pages.length).toBeGreaterThan(1);
    expect(pages.map((page) => page[key]).reduce((all, page) => all.concat(page))).toEqual((await app.mdl(script))[0]);
  }
});
