import { expect, test } from 'vitest';
import { loopback, newApp } from '../actions/support.js';
import { refusal } from '../support/app.js';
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
    const { call } = await app.restore(await app.remove('Order', order));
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

test('a handler that books stock does not count the restored booking twice', async () => {
  const book = (sign) => `$Item = head($Items); change $Item (Stock = $Item/Stock ${sign} 1) commit;`;
  const app = await start(
    sqlite,
    `create entity T.Item (Stock: Integer); create entity T.Sale (N: Integer);
    ${handler('Sale', 'commit', `retrieve $Items from T.Item where [Stock > 0]; ${refuseIf('$Items = empty', 'Sold out.')} ${book('-')}`)}
    ${handler('Sale', 'delete', `retrieve $Items from T.Item; ${book('+')}`, 'after')}`,
  );
  await app.create('Item', { Stock: 1 });
  await app.restore(await app.remove('Sale', await app.create('Sale', { N: 1 })));
  expect([await app.column('Sale', 'N'), await app.column('Item', 'Stock')]).toEqual([[1], [0]]);
});

test('a restore lets no handler send a request', async () => {
  const service = await loopback((_, response) => response.end());
  const tell = `call rest service post '${service.url}' returns nothing on error continue;`;
  const app = await start(sqlite, RENTAL + handler('Rental', 'commit', tell), { allowOutbound: [service.host] });
  const call = await app.remove('Rental', await app.create('Rental'));
  expect(await refusal(app.restore(call))).toMatchObject({
    code: 'CONFLICT',
    message: expect.stringContaining('POST request'),
  });
  expect(service.requests).toHaveLength(1);
});
