import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';

const refusedFor = async (work, text) =>
  expect(await refusal(work)).toMatchObject({ code: 'MIGRATION_REFUSED', message: expect.stringContaining(text) });

onEachEngine('renames', (engine) => {
  test('keep values, tables and rights, and a hidden field stays hidden', async () => {
    const app = await newApp(
      engine,
      `create entity M.Staff (Name: String, Salary: Decimal); create module role M.Peer; create user role Peer (M.Peer);
      grant M.Peer on M.Staff (read *) where [Salary > 0]; revoke M.Peer on M.Staff (read (Salary));`,
    );
    const { id } = await app.create('Staff', { Name: 'Ann', Salary: 5 });
    await app.create('Staff', { Name: 'Bob', Salary: 0 });
    const peer = await app.user('peer', ['Peer']);
    const report = await app.apply(
      `alter entity M.Staff rename attribute Salary to Pay; rename entity M.Staff to Person; rename module M to Hr;`,
    );
    expect(report).toMatchObject({ values: [], losses: [], access: [] });
    expect(report.plan).toContain('Renamed entity: M.Staff to Hr.Person');
    expect(report.details).toContain('Hr.Person: renames attribute Salary to Pay');
    expect(await app.get('Hr.Person', id)).toEqual({ id, $version: 1, Name: 'Ann', Pay: '5' });
    expect((await peer.query('Hr.Person')).records).toEqual([{ id, $version: 1, Name: 'Ann' }]);
    expect(await app.sql('SELECT count(salary) FROM m$staff')).toEqual([['2']]);
  });

  test('of enumeration values respell what is stored, parked values too', async () => {
    const app = await newApp(engine, 'create enumeration M.E (A, B, C); create entity M.Item (V: M.E unique, W: M.E);');
    for (const value of ['A', 'B']) await app.create('Item', { V: value, W: value });
    const { change } = await app.apply('alter entity M.Item drop attribute W;', { confirm: true });
    const swap = ['A to X', 'B to A', 'X to B'].map((names) => `alter enumeration M.E rename value ${names};`).join('');
    expect((await app.apply(swap)).values).toEqual(['Respells 2 values of M.E']);
    await app.call('revert_change', { change });
    expect([await app.column('Item', 'V'), await app.column('Item', 'W')]).toEqual([
      ['B', 'A'],
      ['B', 'A'],
    ]);
  });

  test('a parked value whose option was dropped never passes for a later one of that name', async () => {
    const app = await newApp(engine, 'create enumeration M.E (A, B); create entity M.Item (V: M.E);');
    await app.create('Item', { V: 'B' });
    const drop = await app.apply('alter entity M.Item drop attribute V;', { confirm: true });
    const shrink = await app.apply('alter enumeration M.E drop value B;');
    const rename = await app.apply('alter enumeration M.E rename value A to B;');
    await refusedFor(app.call('revert_change', { change: drop.change }), '1 record');
    for (const { change } of [rename, shrink, drop]) await app.call('revert_change', { change });
    expect(await app.column('Item', 'V')).toEqual(['B']);
  });

  test('an enumeration becomes text as it was spelled, though the same change drops the value', async () => {
    const app = await newApp(engine, 'create enumeration M.E (A, B); create entity M.Item (V: M.E);');
    await app.create('Item', { V: 'B' });
    await app.apply('alter entity M.Item modify attribute V: String; alter enumeration M.E drop value B;');
    expect(await app.column('Item', 'V')).toEqual(['B']);
  });
});

onEachEngine('associations', (engine) => {
  async function linked() {
    const app = await newApp(
      engine,
      'create entity M.A; create entity M.B; create entity M.Sub extends M.B; create association M.L from M.A to M.B;',
    );
    const [b, sub] = [(await app.create('B')).id, (await app.create('Sub')).id];
    const ids = [(await app.create('A', { L: b })).id, (await app.create('A', { L: sub })).id];
    return { app, b, sub, ids };
  }

  test('change their multiplicity while the links fit', async () => {
    const { app, b, sub, ids } = await linked();
    expect((await app.apply('alter association M.L set type ReferenceSet;')).values).toEqual([
      'Converts 2 links of M.A.L',
    ]);
    expect(await app.column('A', 'L')).toEqual([[b], [sub]]);
    await app.update('A', ids[0], { L: [b, sub] });
    await refusedFor(app.apply('alter association M.L set type Reference;'), `several links: 1 record (id ${ids[0]})`);
    await app.update('A', ids[0], { L: [sub] });
    await refusedFor(app.apply('create or modify association M.L from M.A to M.B owner Both;'), '2 records');
    await app.apply('alter association M.L set type Reference;');
    expect(await app.column('A', 'L')).toEqual([sub, sub]);
  });

  test('change their ends while the links fit, and can be turned round', async () => {
    const { app, sub, ids } = await linked();
    const narrow = 'create or modify association M.L from M.A to M.Sub;';
    await refusedFor(app.apply(narrow), `new ends: 1 record (id ${ids[0]})`);
    await app.update('A', ids[0], { L: sub });
    await app.apply(narrow);
    await app.apply('create or modify association M.L from M.Sub to M.A type ReferenceSet;');
    expect(await app.column('Sub', 'L')).toEqual([ids]);
  });
});

onEachEngine('hierarchies', (engine) => {
  test('an entity with records gains a generalization, takes its values up, and comes back down', async () => {
    const app = await newApp(engine, 'create entity M.Customer (Name: String(20) not null unique, Credit: Long);');
    for (const Name of ['Ann', 'Bob']) await app.create('Customer', { Name, Credit: 1 });
    const before = (await app.query('Customer')).records;
    const report =
      await app.apply(`create entity M.Party (Name: String(20) not null unique, No: AutoNumber, Live: Boolean default true);
      create or modify entity M.Customer extends M.Party (Credit: Long);`);
    expect(report.losses).toEqual([]);
    expect(report.values).toContain('Moves 2 values of M.Customer.Name to M.Party.Name');
    await app.create('Customer', { Name: 'Cy' });
    expect((await app.query('Party')).records).toMatchObject(
      ['Ann', 'Bob', 'Cy'].map((Name, index) => ({ Name, No: `${index + 1}`, Live: true })),
    );

    const undo = await app.call('revert_change', { change: report.change, confirm: true });
    expect((await app.query('Customer')).records).toMatchObject([...before, { Name: 'Cy' }]);
    await app.delete('Customer', before[0].id);
    await app.create('Customer', { Name: 'Di' });
    await app.call('revert_change', { change: undo.change });
    expect((await app.query('Party')).records.map(({ Name, No }) => Name + No)).toEqual(['Bob2', 'Cy3', 'Di4']);
  });

  test("a generalization's own rules are checked on the records that join it", async () => {
    const app = await newApp(
      engine,
      "create entity M.P (Code: String not null); create entity M.Q (K: String unique default 'k'); create entity M.C;",
    );
    const ids = [(await app.create('C')).id, (await app.create('C')).id].join(', ');
    await refusedFor(app.apply('create or modify entity M.C extends M.P;'), `while it is empty: 2 records (id ${ids})`);
    await refusedFor(app.apply('create or modify entity M.C extends M.Q;'), `values repeat: 2 records (id ${ids})`);
  });

  test('records leave a generalization only if they hold nothing of it', async () => {
    const app = await newApp(
      engine,
      `create entity M.P (Note: String, Flag: Boolean); create entity M.C extends M.P (Own: Long);
      create entity M.X; create association M.X_P from M.X to M.P;`,
    );
    const { id } = await app.create('C', { Note: 'keep', Own: 1 });
    const x = await app.create('X', { X_P: id });
    const leave = 'create or modify entity M.C (Own: Long);';
    await refusedFor(app.apply(leave, { confirm: true }), `1 record (id ${id})`);
    await app.update('C', id, { Note: null });
    await refusedFor(app.apply(leave, { confirm: true }), `1 record (id ${id})`);
    await app.delete('X', x.id);
    await app.apply(leave);
    expect([(await app.query('P')).total, (await app.query('C')).records]).toEqual([
      0,
      [{ id, $version: 2, Own: '1' }],
    ]);
  });

  test("a dropped specialization's records are seen nowhere, and return with their references", async () => {
    const app = await newApp(
      engine,
      `create entity M.P (Name: String); create entity M.C extends M.P (Own: String);
      create entity M.X; create association M.X_P from M.X to M.P on delete cascade;`,
    );
    const record = await app.create('C', { Name: 'secret', Own: 'secret too' });
    await app.create('X', { X_P: record.id });
    expect((await refusal(app.apply('drop entity M.C;'))).message).toContain('1 record of M.C');
    const { change } = await app.apply('drop entity M.C;', { confirm: true });
    expect([(await app.query('P')).total, await app.column('X', 'X_P')]).toEqual([0, [null]]);
    expect(JSON.stringify(await app.call('query_audit'))).not.toContain('secret');
    await app.call('revert_change', { change });
    expect([await app.get('C', record.id), await app.column('X', 'X_P')]).toEqual([
      { ...record, $version: 2 },
      [record.id],
    ]);
  });
});
