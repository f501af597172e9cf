import { readFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { json, modelwright } from '../support/command.js';
import { onEachEngine, sqlite } from '../support/engines.js';

const SHOP = `create entity M.Item (Name: String, Code: String unique, Stock: Integer default 5);
  create module role M.Clerk; create user role Clerk (M.Clerk); grant M.Clerk on M.Item (read (Name, Code));`;

async function shop(engine) {
  const app = await newApp(engine, SHOP);
  await app.create('Item', { Name: 'Tea', Code: '007', Stock: null });
  await app.create('Item', { Name: 'Jam', Code: '012' });
  const change = async (script) => (await app.apply(script, { confirm: true })).change;
  return { ...app, change, revert: (change, options) => app.call('revert_change', { change, ...options }) };
}

onEachEngine('revert', (engine) => {
  test('brings back a dropped attribute with its values, rights and index; only newer records get the default', async () => {
    const app = await shop(engine);
    const clerk = await app.user('ann', ['Clerk']);
    const change = await app.change('alter entity M.Item drop attribute Code, drop attribute Stock;');
    await app.create('Item', { Name: 'Oil' });
    expect(await app.revert(change, { dryRun: true })).toMatchObject({
      change: null,
      values: expect.arrayContaining(['Brings back 2 values of M.Item.Code']),
    });
    expect(await app.revert(change)).toMatchObject({ change: change + 1, plan: ['Modified entity: M.Item'] });
    expect([await clerk.column('Item', 'Code'), await app.column('Item', 'Stock')]).toEqual([
      ['007', '012', null],
      [null, 5, 5],
    ]);
    expect((await refusal(app.create('Item', { Code: '007' }))).code).toBe('DUPLICATE_VALUE');
    expect(await app.call('show_change', { change: change + 1 })).toMatchObject({
      reverts: change,
      message: `Revert change ${change}`,
    });
    expect((await app.revert(change)).change).toBe(null);
  });

  test('of a conversion restores the originals, and keeps what was written since', async () => {
    const app = await shop(engine);
    const change = await app.change('alter entity M.Item modify attribute Code: Integer;');
    await app.update('Item', (await app.column('Item', 'id'))[1], { Code: 13 });
    await app.create('Item', { Code: 99 });
    await app.revert(change);
    expect(await app.column('Item', 'Code')).toEqual(['007', '13', '99']);
  });

  test('of an addition parks it, and a name made again starts empty', async () => {
    const app = await shop(engine);
    const change = await app.change("alter entity M.Item add attribute Note: String default 'n';");
    expect((await refusal(app.revert(change))).message).toContain('2 values of M.Item.Note');
    const undo = await app.revert(change, { confirm: true });
    const again = await app.change('alter entity M.Item add attribute Note: String;');
    expect(await app.column('Item', 'Note')).toEqual([null, null]);
    await app.revert(again);
    await app.revert(undo.change);
    expect(await app.column('Item', 'Note')).toEqual(['n', 'n']);
  });

  test('that widens access needs confirm', async () => {
    const app = await shop(engine);
    const clerk = await app.user('ann', ['Clerk']);
    for (const script of [
      'revoke M.Clerk on M.Item (read (Code));',
      "revoke M.Clerk on M.Item; grant M.Clerk on M.Item (read (Name, Code)) where [Name = 'Tea'];",
      'alter user role Clerk remove module roles (M.Clerk);',
      'drop user role Clerk;',
    ]) {
      const change = await app.change(script);
      expect(await refusal(app.revert(change))).toMatchObject({
        code: 'CONFIRMATION_REQUIRED',
        message: expect.stringMatching(/widens access: .*Clerk.* gains/),
      });
      await app.revert(change, { confirm: true });
      expect(await clerk.column('Item', 'Code')).toEqual(['007', '012']);
    }
    await app.revert(await app.change('grant M.Clerk on M.Item (write *);'));
  });

  test('names the later changes that are in its way', async () => {
    const app = await shop(engine);
    const inTheWay = async (change) =>
      (await refusal(app.revert(change, { confirm: true }))).message.match(/change \d+ \(.*?\)/g);
    const added = await app.change('create entity M.Shelf;');
    await app.change('create entity M.Unrelated;');
    const used = await app.change('create association M.Item_Shelf from M.Item to M.Shelf;');
    expect(await inTheWay(added)).toEqual([`change ${used} (M.Item_Shelf)`]);

    const first = await app.change('alter entity M.Item add attribute X: Long;');
    const second = await app.change('alter entity M.Item rename attribute X to Y;');
    expect(await inTheWay(first)).toEqual([`change ${second} (M.Item)`]);

    const dropped = await app.change('drop entity M.Unrelated;');
    const remade = await app.change('create entity M.Unrelated;');
    expect(await inTheWay(dropped)).toEqual([`change ${remade} (M.Unrelated)`]);
    for (const change of [remade, dropped, second, first, used, added]) await app.revert(change);
  });

  test('of a required attribute asks before it leaves newer records without it', async () => {
    const app = await newApp(engine, 'create entity M.A (V: String not null, N: AutoNumber);');
    await app.create('A', { V: 'x' });
    const { change } = await app.apply('create or modify entity M.A;', { confirm: true });
    const { id } = await app.create('A');
    expect((await refusal(app.call('revert_change', { change }))).message).toContain(
      `required M.A.V empty in 1 record (id ${id})`,
    );
    await app.call('revert_change', { change, confirm: true });
    await app.create('A', { V: 'y' });
    expect(await app.column('A', 'V')).toEqual(['x', null, 'y']);
    // PostgreSQL leaves a gap for the attempt that was rolled back.
    expect((await app.column('A', 'N')).join()).toMatch(/^1,(2,3|3,4)$/);
  });

  test('takes back a whole first script, users and built-ins included, and brings it all back', async () => {
    const app = await newApp(
      engine,
      `${SHOP} create entity M.Member extends System.User (Card: Long); grant M.Clerk on Administration.Account (read *);
      create demo user 'demo' password 'secret' entity M.Member (Clerk);`,
    );
    const model = () => app.mdl('show structure; describe Administration.Account');
    const before = await model();
    await app.create('Item', { Name: 'Tea' });
    const undo = await app.call('revert_change', { change: 1, confirm: true });
    expect(undo.losses).toEqual(['1 record of M.Item']);
    expect(await model()).toEqual(await (await newApp(engine)).mdl('show structure; describe Administration.Account'));
    await app.call('revert_change', { change: undo.change, confirm: true });
    expect(await model()).toEqual(before);
    expect((await app.workspace.call('query_records', { objectName: 'Item' }, { as: 'demo' })).total).toBe(1);
  });

  test('purge erases what is parked, after which a revert brings back only the structure', async () => {
    const app = await shop(engine);
    await app.change(`create entity M.A (N: AutoNumber); create entity M.B; create association M.A_B from M.A to M.B;
      create association M.B_A from M.B to M.A; create association M.Set from M.Item to M.A type ReferenceSet;
      create association M.Item_B from M.Item to M.B;`);
    await app.create('B', { B_A: (await app.create('A')).id });
    await app.create('Item', { Code: 'EraseThisValue' });
    await app.change(
      'drop association M.Set; drop association M.Item_B; drop association M.B_A; drop entity M.A; drop entity M.B;',
    );
    const change = await app.change('alter entity M.Item drop attribute Code;');
    expect((await modelwright(['-p', app.target, 'purge'])).stderr).toMatch(
      /erases for good.*3 values in m\$item.code/s,
    );
    await json(app.target, 'purge', '--confirm');
    await expect(app.sql('SELECT code FROM m$item')).rejects.toThrow();
    await expect(app.sql('SELECT 1 FROM m$a')).rejects.toThrow();
    expect((await json(app.target, 'purge')).plan).toEqual([]);
    expect((await app.revert(change)).values).toEqual(['M.Item.Code comes back empty: it was purged']);
    expect(await app.column('Item', 'Code')).toEqual([null, null, null]);
    expect(await app.column('Item', 'Name')).toEqual(['Tea', 'Jam', null]);
    await app.workspace.close();
    if (engine === sqlite) expect(readFileSync(app.target).includes('EraseThisValue')).toBe(false);
  });
});

test('a purge that a reader keeps from clearing the file says so, and can be repeated', async () => {
  const app = await shop(sqlite);
  await app.create('Item', { Code: 'EraseThisValue' });
  await app.change('alter entity M.Item drop attribute Code;');
  const reader = new Sqlite(app.target).exec('BEGIN; SELECT count(*) FROM sys_audit');
  const { status, stderr } = await modelwright(['-p', app.target, 'purge', '--confirm']);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/may linger in its files.*PURGE_INCOMPLETE/)]);
  reader.close();
  await json(app.target, 'purge', '--confirm');
  for (const file of [app.target, `${app.target}-wal`]) expect(readFileSync(file).includes('EraseThis')).toBe(false);
});

test('the plan tells what changes, how many values it touches, and who gains or loses access', async () => {
  const app = await shop(sqlite);
  const script = `alter entity M.Item modify attribute Code: Decimal, add attribute Live: Boolean;
    revoke M.Clerk on M.Item (read (Name)); grant M.Clerk on M.Item (write (Stock)) where [Live];`;
  expect(await app.apply(script, { dryRun: true })).toMatchObject({
    details: ['M.Item.Code: type String(unlimited) -> Decimal', 'M.Item: adds attribute Live: Boolean'],
    values: ['Converts 2 values of M.Item.Code to Decimal', 'Gives 2 records the default of M.Item.Live'],
    access: [
      expect.stringMatching(/^M.Clerk \(held by Clerk\) gains read \(Stock\), write \(Stock\) on M.Item where \[Live/),
      'M.Clerk (held by Clerk) loses read (Name) on M.Item',
    ],
    losses: ['the leading zeros or plus sign of 2 values of M.Item.Code'],
  });
  const { stdout } = await modelwright(['-p', app.target, '--dry-run', '-c', script]);
  expect(stdout).toMatch(/Details:.*Values:.*Access:.*needs --confirm.*Nothing was changed/s);
});

test('a grant that only looks narrowing is warned of, on its line', async () => {
  const app = await shop(sqlite);
  const narrow = "\ngrant M.Clerk on M.Item (read (Name)) where [Name = 'Tea'];";
  expect((await app.apply(narrow, { dryRun: true })).warnings).toMatchObject([{ code: 'open-rule', line: 2 }]);
  expect((await app.apply(`revoke M.Clerk on M.Item; ${narrow}`)).warnings).toEqual([]);
  const design =
    "create entity M.Post (T: String); grant M.Clerk on M.Post (read *); grant M.Clerk on M.Post (write *) where [T = 'a'];";
  expect((await app.apply(design)).warnings).toEqual([]);
});

test('a definition that swaps one attribute for another of its type suggests the rename, which keeps the values', async () => {
  const app = await shop(sqlite);
  const script = 'create or modify entity M.Item (Title: String, Code: String unique, Stock: Integer default 5);';
  const [rename] = /alter entity .*?;/.exec((await refusal(app.apply(script))).hint);
  expect(await app.apply(rename + script)).toMatchObject({ losses: [], warnings: [] });
  expect(await app.column('Item', 'Title')).toEqual(['Tea', 'Jam']);
});

test('history, diff and revert work from the command line', async () => {
  const app = await shop(sqlite);
  const run = (...args) => modelwright(['-p', app.target, ...args], { input: 'create entity M.Later;' });
  await app.change('rename entity M.Item to Product;');
  await app.change('create entity M.Other;');
  await app.change('alter entity M.Product drop attribute Stock;');
  expect((await json(app.target, 'history', 'm.item')).map(({ change }) => change)).toEqual([4, 2, 1]);
  expect((await run('diff')).stdout).toMatch(
    /^--- entity M.Product\n\+\+\+ entity M.Product\n@@.*\n- {2}Stock: Integer default 5\n/s,
  );
  expect(await json(app.target, 'diff', '1..')).toMatchObject([
    { name: 'M.Other', action: 'created' },
    { name: 'M.Product', action: 'modified', renamedFrom: 'M.Item' },
  ]);
  expect((await run('diff', '-')).stdout).toContain('+++ entity M.Later');
  expect(await run('revert', '9')).toMatchObject({ status: 1, stderr: expect.stringContaining('The last is 4') });
  expect((await run('revert', '4')).stdout).toMatch(/Brings back 1 value of M.Product.Stock\nApplied as change 5/);
});
