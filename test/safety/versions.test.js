import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { overHttp } from '../support/clients.js';
import { serveHttp } from '../support/command.js';
import { onEachEngine } from '../support/engines.js';
import { matching, newLoadingApp } from '../transfer/support.js';

const MODEL = `create module role A.Clerk; create user role Clerk (A.Clerk);
  create entity A.Tag (Name: String);
  create entity A.Item (Name: String, Stock: Integer, Price: Decimal, Serial: Long unique, Cost: Decimal);
  create entity A.Gift extends A.Item (Note: String);
  create association A.Item_Tags from A.Item to A.Tag type ReferenceSet;
  create association A.Item_Tag from A.Item to A.Tag;
  create validation rule for A.Item.Price range from 0 to 1000;
  grant delete, write (Name, Stock, Price, Serial) on entity A.Item to A.Clerk;`;

const versionOf = async (app, objectName, id) => (await app.get(objectName, id)).$version;

onEachEngine('no write is lost', (engine) => {
  test('a record that is sent back stale is refused, with the values that its sender may see now', async () => {
    const app = await newApp(engine, MODEL);
    const clerk = await app.user('clerk', ['Clerk']);
    const { id } = await app.create('Item', { Name: 'Tea', Stock: 1, Cost: 7 });
    const read = await clerk.get('Item', id);
    await app.update('Item', id, { Stock: 5 });
    const error = await refusal(clerk.update('Item', id, { ...read, Name: 'Green tea' }));
    expect(error).toMatchObject({ code: 'CONFLICT' });
    expect(error.current).toEqual({
      id,
      $type: 'A.Item',
      $version: 2,
      Name: 'Tea',
      Stock: 5,
      Price: null,
      Serial: null,
    });

    const stale = [
      { op: 'update', objectName: 'Item', recordId: id, data: read },
      { op: 'delete', objectName: 'Item', recordId: id, version: 1 },
    ];
    for (const operation of stale) {
      const { code, current } = await refusal(clerk.call('batch_records', { operations: [operation] }));
      expect([code, current]).toEqual(['CONFLICT', error.current]);
    }
    const remove = (version) => clerk.call('delete_record', { objectName: 'Item', recordId: id, version });
    expect((await refusal(remove(1))).code).toBe('CONFLICT');
    for (const $version of [null, 0, 'new'])
      expect((await refusal(clerk.update('Item', id, { $version }))).code).toBe('VALIDATION_ERROR');
    const { record } = await clerk.update('Item', id, { ...error.current, Name: 'Green tea' });
    expect(record).toMatchObject({ $version: 3, Name: 'Green tea', Stock: 5 });
    await remove(3);
  });

  test('every change raises the version, by whatever way, and a write that changes nothing does not', async () => {
    const app = await newApp(
      engine,
      `${MODEL} create microflow A.Rename ($Item: A.Item) begin change $Item (Name = 'x') commit; end;`,
    );
    const [tag, other] = [(await app.create('Tag')).id, (await app.create('Tag')).id];
    const { id, $version } = await app.create('Gift', { Item_Tag: other });
    const seen = [$version];
    const lastCall = async () => (await app.call('query_audit', { limit: 1 })).entries[0].call;
    const restore = async () => app.call('restore_records', { call: await lastCall() });
    const changes = [
      () => app.update('Gift', id, { Note: 'a' }),
      () => app.update('Item', id, { Stock: 1 }),
      () => app.update('Item', id, { Item_Tags: [tag] }),
      () => app.call('run_action', { actionName: 'Rename', recordId: id }),
      () => app.delete('Tag', tag),
      () => app.delete('Tag', other),
      restore,
      () => app.delete('Item', id).then(restore),
    ];
    for (const change of changes) {
      await change();
      seen.push(await versionOf(app, 'Item', id));
      expect(await versionOf(app, 'Gift', id)).toBe(seen.at(-1));
    }
    expect(seen).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9]);
    expect((await app.update('Gift', id, await app.get('Gift', id))).record.$version).toBe(9);
    await app.apply(`create entity A.Thing (); create or modify entity A.Item extends A.Thing
      (Name: String, Stock: Integer, Price: Decimal, Serial: Long unique, Cost: Decimal);`);
    expect((await app.query('Thing', { fields: ['$version'] })).records).toEqual([{ $version: 9 }]);
  });

  test('concurrent clients of two servers lose no addition, by $inc or by reading and sending back', async () => {
    const app = await newApp(engine, MODEL);
    await app.user('clerk', ['Clerk']);
    const { key } = await app.workspace.createKey('clerk');
    const servers = await Promise.all([serveHttp(app.target), serveHttp(app.target)]);
    const clients = await Promise.all([...servers, ...servers].map(({ url }) => overHttp(url, key)));
    const which = { objectName: 'Item', recordId: (await app.create('Item', { Stock: 0 })).id };
    const inTurns = (times, work) =>
      Promise.all(
        clients.map(async (client) => {
          for (let done = 0; done < times; ) done += await work(client);
        }),
      );

    await inTurns(10, async (client) => {
      const record = await client.call('get_record', which);
      const data = { ...record, Stock: record.Stock + 1 };
      const reply = await client.client.callTool({ name: 'update_record', arguments: { ...which, data } });
      if (reply.isError) expect(reply.structuredContent.error.code).toBe('CONFLICT');
      return reply.isError ? 0 : 1;
    });
    expect((await app.get('Item', which.recordId)).Stock).toBe(40);
    await inTurns(40, async (client) => {
      await client.call('update_record', { ...which, data: { Stock: { $inc: 1 }, Price: { $inc: '0.1' } } });
      return 1;
    });
    expect(await app.get('Item', which.recordId)).toMatchObject({ Stock: 200, Price: '16' });
  });

  test('a sum is exact and obeys the constraints, and no refusal gives it away', async () => {
    const app = await newApp(engine, MODEL);
    await app.create('Item', { Serial: '9007199254740994' });
    const { id } = await app.create('Item', { Stock: 2147483647, Price: 1, Serial: '9007199254740992' });
    const add = (data) => app.update('Item', id, data);
    expect((await add({ Serial: { $inc: 1 }, Price: { $inc: -1 } })).record).toMatchObject({
      Serial: '9007199254740993',
      Price: '0',
    });
    const refused = [
      [{ Stock: { $inc: 1 } }, 'Stock cannot hold the sum that $inc gives.'],
      [{ Price: { $inc: -1 } }, 'Price must be at least 0.'],
      [{ Serial: { $inc: 1 } }, 'Serial must be unique, and another record has the same value.'],
      [{ Name: { $inc: 1 } }, 'Name is no number, so $inc cannot add to it.'],
      [{ Stock: { $inc: -1, $max: 3 } }, 'Stock takes $inc with nothing beside it.'],
      [{ Stock: { $inc: 0.5 } }, expect.stringMatching(/^Stock must be/)],
      [{ Stock: { $inc: null } }, expect.stringMatching(/^Stock must be/)],
    ];
    for (const [data, message] of refused) expect((await refusal(add(data))).message).toEqual(message);
    expect((await refusal(app.create('Item', { Stock: { $inc: 1 } }))).message).toMatch(/nothing for \$inc/);
  });

  test('a load refuses a row with a stale version', async () => {
    const app = await newLoadingApp(engine, MODEL);
    const record = await app.create('Item', { Stock: 1 });
    const { record: newer } = await app.update('Item', record.id, { Stock: 2 });
    const line = (data) => `${JSON.stringify({ ...data, Name: 'Tea' })}\n`;
    expect(await app.faults('Item', line(record), '--update')).toEqual(matching(/^1 .*has changed since you read it/));
    await app.load('Item', line(newer), '--update');
    const edited = (await app.dump('Item', '--versions')).replace('Tea', 'Coffee');
    await app.load('Item', edited, '--update');
    expect(await app.faults('Item', edited, '--update')).toEqual(matching(/^2 .*has changed since you read it/));
    expect(await app.rows('Item', 'Name', 'Stock')).toEqual([['Coffee', 2]]);
  });
});
