import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';

// Reverts and restores after other changes and writes have happened in between.

const READER = 'create module role M.Reader; create user role Reader (M.Reader);';
const FAMILY = 'create entity M.Base (Name: String); create entity M.Sub extends M.Base (Secret: String);';
const MOVE_UP = 'alter entity M.Sub drop attribute Secret; alter entity M.Base add attribute Secret: String;';

async function start(engine, script) {
  const app = await newApp(engine, script);
  return {
    ...app,
    change: async (text) => (await app.apply(text, { confirm: true })).change,
    revert: (change, confirm = true) => app.call('revert_change', { change, confirm }),
    restore: (call) => app.call('restore_records', { call }),
    /** Returns the call that deleted it. */
    async remove(entity, id) {
      await app.delete(entity, id);
      return (await app.call('query_audit', { limit: 1 })).entries[0].call;
    },
  };
}

onEachEngine('a revert out of order', (engine) => {
  test('brings an attribute back beside what its entity has gained since', async () => {
    const app = await start(
      engine,
      `${READER} create entity M.T (A: String, Secret: String, B: String) index (Secret);
      grant M.Reader on M.T (read *); revoke M.Reader on M.T (read (Secret));`,
    );
    const reader = await app.user('ann', ['Reader']);
    const { id } = await app.create('T', { A: 'a', Secret: 's', B: 'b' });
    const dropped = await app.change('alter entity M.T drop attribute Secret;');
    await app.change(`alter entity M.T add attribute C: String default 'c', rename attribute A to Z;
      revoke M.Reader on M.T (read (Z)); rename entity M.T to U;`);
    await app.revert(dropped, false);
    expect(JSON.stringify(await app.get('U', id))).toBe(
      JSON.stringify({ id, $version: 1, Z: 'a', Secret: 's', B: 'b', C: 'c' }),
    );
    expect(await reader.get('U', id)).toEqual({ id, $version: 1, B: 'b', C: 'c' });
    expect((await app.mdl('describe M.U')).join()).toContain('index (Secret)');
  });

  test('passes a later rename, and a later value of an enumeration', async () => {
    const app = await start(engine, 'create enumeration M.E (A, B); create entity M.T (Code: String, Kind: M.E);');
    const { id } = await app.create('T', { Code: '007', Kind: 'A' });
    const change = await app.change(
      'alter entity M.T modify attribute Code: Integer; alter enumeration M.E rename value A to Z;',
    );
    await app.change('alter entity M.T rename attribute Code to No; alter enumeration M.E add value C;');
    await app.revert(change);
    expect(await app.get('T', id)).toEqual({ id, $version: 1, No: '007', Kind: 'A' });
    expect((await app.create('T', { Kind: 'C' })).Kind).toBe('C');
  });

  test.each([
    ['alter entity M.T drop attribute A;', 'alter entity M.T add attribute A: Long;'],
    ['alter entity M.T add attribute C: Long;', 'alter entity M.T modify attribute C: String;'],
    ['alter entity M.T add attribute C: Long;', 'revoke M.Reader on M.T (read (C));'],
    ["grant M.Reader on M.T (write *) where [A = 'a'];", 'alter entity M.T rename attribute A to C;'],
    ['grant M.Reader on M.T (delete);', 'rename module role M.Reader to Viewer;'],
  ])('of "%s" is refused after "%s"', async (first, second) => {
    const app = await start(
      engine,
      `${READER} create entity M.T (A: String, B: Long); grant M.Reader on M.T (read *);`,
    );
    const [change, later] = [await app.change(first), await app.change(second)];
    expect((await refusal(app.revert(change))).message).toContain(`change ${later} (M.T)`);
  });

  test.each([
    ['drop entity M.Sub;', 'rename module role M.Reader to Boss; create module role M.Reader;'],
    ['alter entity M.Base drop attribute Name;', 'create module role M.Guest; grant M.Guest on M.Sub (read *);'],
    ['alter entity M.Sub drop attribute Secret;', 'create module role M.Guest; grant M.Guest on M.Sub (read *);'],
  ])('of "%s" asks before it shows the values to a role that never had them', async (drop, later) => {
    const app = await start(engine, `${READER} ${FAMILY} grant M.Reader on M.Sub (read *);`);
    const change = await app.change(drop);
    await app.change(later);
    expect((await refusal(app.revert(change, false))).message).toMatch(/widens access: M\.(Reader|Guest) .*gains read/);
  });

  test.each([
    ['alter entity M.T drop attribute createdDate;', 'alter entity M.T add attribute createdDate: AutoCreatedDate;'],
    ['create or modify non-persistent entity M.T (A: String);', 'create or modify entity M.T (A: String);'],
  ])('of "%s" finds its values behind those of "%s"', async (first, second) => {
    const app = await start(engine, 'create entity M.T (A: String, createdDate: AutoCreatedDate);');
    const record = await app.create('T', { A: 'a' });
    for (const change of [await app.change(first), await app.change(second)].reverse()) await app.revert(change);
    expect((await app.query('T')).records).toEqual([record]);
  });

  test('of an earlier drop holds the values to the definition that returns', async () => {
    const app = await start(
      engine,
      'create enumeration M.E (A, B); create entity M.K (Kind: M.E); create entity M.T (N: Integer);',
    );
    await app.create('K', { Kind: 'A' });
    const dropAgain = async (drop, between) => {
      const first = await app.change(drop);
      await app.revert(first);
      await between();
      await app.change(drop);
      return first;
    };
    const swap = 'alter enumeration M.E rename value A to C, rename value B to A, rename value C to B;';
    await app.revert(await dropAgain('drop entity M.K; drop enumeration M.E;', () => app.change(swap)));
    expect(await app.column('K', 'Kind')).toEqual(['A']);

    const narrow = await dropAgain('alter entity M.T drop attribute N;', async () => {
      await app.change('alter entity M.T modify attribute N: Long;');
      await app.create('T', { N: '9007199254740993' });
    });
    expect((await refusal(app.revert(narrow))).message).toContain('do not fit Integer');
  });

  test('of a conversion to Boolean leaves empty what was empty', async () => {
    const app = await start(engine, 'create entity M.T (A: String);');
    await app.create('T');
    const change = await app.change('alter entity M.T modify attribute A: Boolean;');
    await app.create('T');
    await app.revert(change);
    expect(await app.column('T', 'A')).toEqual([null, 'false']);
  });

  test("brings a specialization's records back, whatever became of those around them", async () => {
    const app = await start(
      engine,
      `${FAMILY} create entity M.X; create association M.X_Base from M.X to M.Base;
      create association M.One from M.Sub to M.X; create association M.Many from M.Sub to M.X type ReferenceSet;`,
    );
    const [gone, moved, kept] = [(await app.create('X')).id, (await app.create('X')).id, (await app.create('X')).id];
    const { id } = await app.create('Sub', { Secret: 's', One: gone, Many: [gone, kept] });
    for (const x of [gone, moved, kept]) await app.update('X', x, { X_Base: id });
    const change = await app.change('drop entity M.Sub;');
    const other = await app.create('Base');
    await app.update('X', moved, { X_Base: other.id });
    await app.delete('X', gone);
    await app.revert(change);
    expect(await app.get('Sub', id)).toMatchObject({ Secret: 's', One: null, Many: [kept] });
    expect(await app.column('X', 'X_Base')).toEqual([other.id, id]);
  });
});

onEachEngine('an attribute that moves within its hierarchy', (engine) => {
  test('stays hidden, or readable, as it was', async () => {
    const app = await start(
      engine,
      `${READER} ${FAMILY} grant M.Reader on M.Sub (read *); revoke M.Reader on M.Sub (read (Secret));
      create module role M.Boss; create user role Boss (M.Boss); grant M.Boss on M.Sub (read (Secret));`,
    );
    const [reader, boss] = [await app.user('ann', ['Reader']), await app.user('bob', ['Boss'])];
    const { id } = await app.create('Sub', { Name: 'n', Secret: 's' });
    await app.apply(MOVE_UP);
    expect([await reader.get('Sub', id), await boss.get('Sub', id)]).toEqual([
      { id, $version: 1, Name: 'n' },
      { id, $version: 1, Secret: 's' },
    ]);
  });

  test('has its value in a record that is restored afterwards', async () => {
    const app = await start(engine, FAMILY);
    const [first, second] = [await app.create('Sub', { Secret: 'one' }), await app.create('Sub', { Secret: 'two' })];
    const before = await app.remove('Sub', first.id);
    const change = await app.change(MOVE_UP);
    await app.restore(before);
    await app.update('Sub', second.id, { Secret: 'newer' });
    const after = await app.remove('Sub', second.id);
    await app.revert(change);
    await app.restore(after);
    expect(await app.column('Sub', 'Secret')).toEqual(['one', 'newer']);
  });
});

test("a rename onto a dropped name asks before that name's users get the values", async () => {
  const app = await start(
    sqlite,
    `${READER} create entity M.T (Label: String, Note: String, Secret: String); grant M.Reader on M.T (read (Label, Note));
    create view entity M.V (Shown: String) as (select t.Label as Shown from M.T t);`,
  );
  const replace = (name) => app.apply(`alter entity M.T drop attribute ${name}, rename attribute Secret to ${name};`);
  expect((await refusal(replace('Label'))).message).toContain(
    'entity M.V use M.T.Secret in place of the dropped M.T.Label',
  );
  expect((await replace('Note')).risks).toEqual([]);
});

onEachEngine('a deleted record', (engine) => {
  test.each([
    'create or modify entity M.Sub (Secret: String);',
    'create or modify association M.Link from M.X to M.Sub type ReferenceSet;',
  ])('is not restored without the values that have no place after "%s"', async (script) => {
    const app = await start(
      engine,
      `${FAMILY} create entity M.X; create association M.Link from M.Sub to M.X type ReferenceSet;`,
    );
    const record = await app.create('Sub', { Name: 'n', Link: [(await app.create('X')).id] });
    const call = await app.remove('Sub', record.id);
    const change = await app.change(script);
    expect((await refusal(app.restore(call))).message).toContain('The model has changed');
    await app.revert(change);
    await app.restore(call);
    expect(await app.get('Sub', record.id)).toEqual({ ...record, $version: 2 });
  });

  test("follows the renames of a parked attribute's enumeration", async () => {
    const app = await start(engine, 'create enumeration M.E (A, B); create entity M.T (Kind: M.E);');
    const [first, second] = [await app.create('T', { Kind: 'A' }), await app.create('T', { Kind: 'A' })];
    const before = await app.remove('T', first.id);
    const change = await app.change('alter entity M.T drop attribute Kind;');
    const after = await app.remove('T', second.id);
    await app.change('alter enumeration M.E rename value A to Z, rename value B to A;');
    for (const call of [before, after]) await app.restore(call);
    await app.revert(change);
    expect(await app.column('T', 'Kind')).toEqual(['Z', 'Z']);
  });
});

onEachEngine('a record that is deleted around a conversion', (engine) => {
  const TEXT = 'create enumeration M.E (Open, Done); create entity M.T (Code: String);';
  const convertTo = (type) => `alter entity M.T modify attribute Code: ${type};`;
  const CONVERSIONS = [
    ['007', 'Integer', 7],
    ['1.50', 'Decimal', '1.5'],
    ['TRUE', 'Boolean', true],
    ['2026-03-04', 'DateTime', '2026-03-04T00:00:00.000Z'],
    ['open', 'M.E', 'Open'],
  ];

  test.each(CONVERSIONS)('has "%s" again when the conversion to %s was reverted meanwhile', async (Code, type) => {
    const app = await start(engine, TEXT);
    const record = await app.create('T', { Code });
    const change = await app.change(convertTo(type));
    const call = await app.remove('T', record.id);
    await app.revert(change);
    await app.restore(call);
    expect(await app.get('T', record.id)).toEqual({ ...record, $version: 2 });
  });

  test.each(CONVERSIONS)('keeps "%s" for the revert of a conversion to %s that it missed', async (Code, type, now) => {
    const app = await start(engine, TEXT);
    const call = await app.remove('T', (await app.create('T', { Code })).id);
    const change = await app.change(convertTo(type));
    await app.restore(call);
    expect(await app.column('T', 'Code')).toEqual([now]);
    await app.revert(change);
    expect(await app.column('T', 'Code')).toEqual([Code]);
  });

  test('keeps what was written over its original', async () => {
    const app = await start(engine, TEXT);
    const { id } = await app.create('T', { Code: '007' });
    const change = await app.change(convertTo('Integer'));
    await app.update('T', id, { Code: 13 });
    const call = await app.remove('T', id);
    await app.revert(change);
    await app.restore(call);
    expect(await app.column('T', 'Code')).toEqual(['13']);
  });

  test('keeps its original through a drop of the converted attribute', async () => {
    const app = await start(engine, TEXT);
    const call = await app.remove('T', (await app.create('T', { Code: '007' })).id);
    const converted = await app.change(convertTo('Integer'));
    const dropped = await app.change('alter entity M.T drop attribute Code;');
    await app.restore(call);
    await app.revert(dropped);
    expect(await app.column('T', 'Code')).toEqual([7]);
    await app.revert(converted);
    expect(await app.column('T', 'Code')).toEqual(['007']);
  });

  test("never has a password's hash as its text", async () => {
    const app = await start(engine, 'create entity M.T (Code: HashedString);');
    const call = await app.remove('T', (await app.create('T', { Code: 'a long secret' })).id);
    await app.change(convertTo('String'));
    const dropped = await app.change('alter entity M.T drop attribute Code;');
    await app.restore(call);
    await app.revert(dropped);
    expect(await app.column('T', 'Code')).toEqual([null]);
  });
});
