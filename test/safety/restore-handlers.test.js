import { expect, onTestFinished, test } from 'vitest';
import { loopback, newApp } from '../actions/support.js';
import { refusal } from '../support/app.js';
import { overHttp } from '../support/clients.js';
import { onEachEngine, sqlite } from '../support/engines.js';

const handler = (entity, event, body, moment = 'before') => `
create microflow T.${moment}${event}${entity} ($It: T.${entity}) returns Boolean begin ${body} return true; end;
alter entity T.${entity} add event handler on ${moment} ${event} call T.${moment}${event}${entity} raise error;`;
const refuseIf = (condition, reason) => `if ${condition} then show message '${reason}'; return false; end if;`;

const RENTAL = 'create entity T.Rental (Slot: Integer, Note: String(20));';
const taken = (xpath) =>
  `retrieve $Other from T.Rental where ${xpath} first; ${refuseIf('$Other != empty', 'The slot is taken.')}`;
const ONE_PER_SLOT = {
  'leaves itself out': taken('[Slot = $It/Slot and id != $It]'),
  'takes itself to be unsaved': taken('[Slot = $It/Slot]'),
  'looks only at new records': `if isNew($It) then ${taken('[Slot = $It/Slot]')} end if;`,
};

async function start(engine, script, settings) {
  const app = await newApp(engine, script, settings);
  const lastCall = async () => (await app.call('query_audit', { limit: 1 })).entries[0].call;
  return {
    ...app,
    lastCall,
    remove: (objectName, { id }) => app.call('delete_record', { objectName, recordId: id }).then(lastCall),
    restore: (call, dryRun) => app.call('restore_records', { call, dryRun }),
  };
}

/** Once anything has been written since, the handlers are asked about a deleted record. */
async function removeAndGoOn(app, objectName, record) {
  const call = await app.remove(objectName, record);
  await app.workspace.addUser(`later${record.id}`, { roles: [] });
  return call;
}

onEachEngine('a restore', (engine) => {
  test.each(Object.keys(ONE_PER_SLOT))('obeys a before-commit handler that %s', async (style) => {
    const app = await start(engine, RENTAL + handler('Rental', 'commit', ONE_PER_SLOT[style]));
    const call = await app.remove('Rental', await app.create('Rental', { Slot: 1, Note: 'first' }));
    const second = await app.create('Rental', { Slot: 1, Note: 'second' });
    const refused = await refusal(app.restore(call));
    expect(refused).toMatchObject({ code: 'CONFLICT', message: expect.stringContaining('The slot is taken.') });
    expect(await refusal(app.restore(call, true))).toEqual(refused);
    expect(await app.column('Rental', 'Note')).toEqual(['second']);
    await app.remove('Rental', second);
    await app.restore(call, true);
    await app.restore(call);
    expect(await app.column('Rental', 'Note')).toEqual(['first']);
  });

  test('brings back related records together, and keeps nothing that a handler does', async () => {
    const app = await start(
      engine,
      `create entity T.Order (Sent: Boolean, Stamp: Integer default 0); create entity T.Line (N: Integer);
      create entity T.Log (N: Integer); create association T.Line_Order from T.Line to T.Order on delete cascade;
      ${handler('Line', 'commit', refuseIf('$It/T.Line_Order = empty', 'No order.'))}
      ${handler(
        'Order',
        'commit',
        `retrieve $Line from T.Line where [T.Line_Order = $It] first; ${refuseIf('$It/Sent and $Line = empty', 'No lines.')}
        change $It (Stamp = $It/Stamp + 1); create T.Log (N = 1) commit;`,
      )}`,
    );
    const order = await app.create('Order');
    for (const N of [1, 2]) await app.create('Line', { N, Line_Order: order.id });
    await app.update('Order', order.id, { Sent: true });
    const { call } = await app.restore(await removeAndGoOn(app, 'Order', order));
    expect(await app.column('Order', 'Stamp')).toEqual([2]);
    expect(await app.column('Line', 'N')).toEqual([1, 2]);
    expect(await app.column('Log', 'N')).toHaveLength(2);
    expect((await app.call('query_audit', { call })).entries).toHaveLength(3);
  });

  test('obeys a before-delete handler about what the call created', async () => {
    const app = await start(
      engine,
      `create entity T.Book (Closed: Boolean); create entity T.Entry (N: Integer);
      create association T.Entry_Book from T.Entry to T.Book;
      ${handler('Entry', 'delete', refuseIf('$It/T.Entry_Book/T.Book/Closed', 'The book is closed.'))}
      ${handler('Book', 'delete', `retrieve $Any from T.Entry where [T.Entry_Book = $It] first; ${refuseIf('$Any != empty', 'In use.')}`)}`,
    );
    const operations = [
      { op: 'create', objectName: 'Book', data: {} },
      { op: 'create', objectName: 'Entry', data: { N: 1, Entry_Book: '{operation_0}' } },
    ];
    expect((await app.restore(await app.call('batch_records', { operations }).then(app.lastCall))).deleted).toBe(2);

    const book = await app.create('Book');
    const call = await app.create('Entry', { N: 2, Entry_Book: book.id }).then(app.lastCall);
    await app.update('Book', book.id, { Closed: true });
    expect(await refusal(app.restore(call))).toMatchObject({
      code: 'CONFLICT',
      message: expect.stringContaining('is closed'),
    });
    expect(await app.column('Entry', 'N')).toEqual([2]);
  });
});

test('a restored update is judged like a commit, and records that changed places go back together', async () => {
  const app = await start(sqlite, RENTAL + handler('Rental', 'commit', ONE_PER_SLOT['takes itself to be unsaved']));
  const [a, b] = [await app.create('Rental', { Slot: 1 }), await app.create('Rental', { Slot: 2 })];
  const move = ({ id }, Slot) => ({ op: 'update', objectName: 'Rental', recordId: id, data: { Slot } });
  await app.call('batch_records', { operations: [move(a, 9), move(b, 1), move(a, 2)] });
  await app.restore(await app.lastCall());
  expect(await app.column('Rental', 'Slot')).toEqual([1, 2]);

  const call = await app.update('Rental', a.id, { Slot: 3 }).then(app.lastCall);
  await app.create('Rental', { Slot: 1 });
  expect((await refusal(app.restore(call))).message).toContain('The slot is taken.');
});

test.each([
  ['no handler', ''],
  ['a check of its own', handler('Item', 'commit', refuseIf('$It/Stock < 0', 'Below zero.'))],
])('a handler that books stock does not count the restored booking twice, where the item has %s', async (_, own) => {
  const book = (sign) => `$Item = head($Items); change $Item (Stock = $Item/Stock ${sign} 1) commit;`;
  const app = await start(
    sqlite,
    `create entity T.Item (Stock: Integer); create entity T.Sale (N: Integer); ${own}
    ${handler('Sale', 'commit', `retrieve $Items from T.Item where [Stock > 0]; ${refuseIf('$Items = empty', 'Sold out.')} ${book('-')}`)}
    ${handler('Sale', 'delete', `retrieve $Items from T.Item; ${book('+')}`, 'after')}`,
  );
  await app.create('Item', { Stock: 1 });
  await app.restore(await removeAndGoOn(app, 'Sale', await app.create('Sale', { N: 1 })));
  expect([await app.column('Sale', 'N'), await app.column('Item', 'Stock')]).toEqual([[1], [0]]);
});

test('records that each fit are refused if they do not fit together', async () => {
  const others = 'retrieve $Others from T.Rental where [Slot = $It/Slot and id != $It]; $Count = count($Others);';
  const app = await start(sqlite, RENTAL + handler('Rental', 'commit', others + refuseIf('$Count >= 2', 'Full.')));
  const pair = [await app.create('Rental', { Slot: 1 }), await app.create('Rental', { Slot: 1 })];
  const operations = pair.map(({ id }) => ({ op: 'update', objectName: 'Rental', recordId: id, data: { Slot: 2 } }));
  const call = await app.call('batch_records', { operations }).then(app.lastCall);
  await app.create('Rental', { Slot: 1 });
  expect((await refusal(app.restore(call))).message).toContain('Full.');
});

test('a handler that cannot say no is not run, and one that throws in a sub-microflow is', async () => {
  const app = await start(
    sqlite,
    `${RENTAL} create entity T.Log (Slot: Integer unique);
    ${handler('Rental', 'commit', 'if isNew($It) then create T.Log (Slot = $It/Slot) commit; end if;')}`,
  );
  const rental = await app.create('Rental', { Slot: 1 });
  await app.restore(await removeAndGoOn(app, 'Rental', rental));
  const call = await app.remove('Rental', rental);
  await app.apply(`create microflow T.Check () begin throw 'Closed.'; end;
    create or modify microflow T.beforecommitRental ($It: T.Rental) returns Boolean begin call microflow T.Check (); return true; end;`);
  expect((await refusal(app.restore(call))).message).toContain('Closed.');
  const { change } = await app.apply('alter entity T.Rental drop event handler on before commit;');
  await app.restore(call);
  await app.call('revert_change', { change });
  expect((await refusal(app.create('Rental'))).message).toContain('Closed.');
});

onEachEngine('the latest delete', (engine) => {
  test('is taken back although the record could not be made as it is', async () => {
    const rule = refuseIf('isNew($It) and $It/Slot != empty', 'A rental starts without a slot.');
    const app = await start(engine, RENTAL + handler('Rental', 'commit', rule));
    const rental = await app.create('Rental', { Slot: null });
    await app.update('Rental', rental.id, { Slot: 1 });
    await app.restore(await app.remove('Rental', rental));
    expect(await app.column('Rental', 'Slot')).toEqual([1]);
  });
});

test.each([
  ['ignores the outcome', (call) => `${call} returns nothing;`, /taken/],
  ['logs a failure', (call) => `$R = ${call} returns string on error begin log 'failed'; end error;`, /taken/],
  ['needs the answer', (call) => `$R = ${call} returns string;`, /POST request/],
])('a restore sends no request for a handler that %s', async (style, statement, reason) => {
  const service = await loopback((_, response) => response.end());
  const body = statement(`call rest service post '${service.url}'`) + ONE_PER_SLOT['leaves itself out'];
  const app = await start(sqlite, RENTAL + handler('Rental', 'commit', body), { allowOutbound: [service.host] });
  const call = await app.remove('Rental', await app.create('Rental', { Slot: 1 }));
  const second = await app.create('Rental', { Slot: 1 });
  expect(await refusal(app.restore(call))).toMatchObject({ code: 'CONFLICT', message: expect.stringMatching(reason) });
  await app.remove('Rental', second);
  if (style !== 'needs the answer') expect((await app.restore(call)).recreated).toBe(1);
  expect(service.requests).toHaveLength(2);
});

test("a handler's failure shows a restoring admin no value of a hidden field", async () => {
  const app = await start(
    sqlite,
    `create entity T.Rental (Slot: Integer, Note: String(20));
    create module role T.Clerk; create user role Clerk (T.Clerk); grant T.Clerk on T.Rental (read (Slot), write (Slot));
    ${handler('Rental', 'commit', refuseIf('$It/Slot = 1 and parseInteger($It/Note) > 0', 'No.'))}`,
  );
  const { id } = await app.create('Rental', { Slot: 1, Note: '0' });
  const call = await app.update('Rental', id, { Slot: 2 }).then(app.lastCall);
  await app.update('Rental', id, { Note: 'hidden' });
  await app.user('clerk', ['Clerk']);
  const { key } = await app.workspace.createKey('clerk', { scopes: ['admin'] });
  const server = await app.workspace.serveHttp({ port: 0, toolsets: ['admin'] });
  onTestFinished(() => server.close());
  const refused = await (await overHttp(server.url, key)).refusal('restore_records', { call });
  expect(refused.code).toBe('CONFLICT');
  expect(JSON.stringify(refused)).not.toContain('hidden');
  expect((await refusal(app.restore(call))).message).toContain('hidden');
});
