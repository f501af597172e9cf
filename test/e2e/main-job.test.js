import { userInfo } from 'node:os';
import { expect, test } from 'vitest';
import { CLIENTS, overHttp, overStdio } from '../support/clients.js';
import { json, serveHttp } from '../support/command.js';
import { onEachEngine } from '../support/engines.js';

const SHOP = `
create entity Shop.Customer (Name: String(100) not null);
create entity Shop.Order (Title: String(100), Total: Decimal, owner: AutoOwner);
create association Shop.Order_Customer from Shop.Order to Shop.Customer;
create module role Shop.Seller;
create user role Seller (Shop.Seller);
grant Shop.Seller on Shop.Customer (read *);
grant Shop.Seller on Shop.Order (create, delete, read *, write *) where '[System.owner = ''[%CurrentUser%]'']';`;

onEachEngine('the main job', (engine) => {
  test.each(CLIENTS)('with the $name client', async (kind) => {
    const target = await engine.newTarget();
    const { url } = await serveHttp(target);

    // A blank agent finds the guide through the instructions, and builds the application over stdio.
    const builder = await overStdio(target, [], kind);
    const [guide] = /modelwright:\/\/guide\/mdl/.exec(builder.client.getInstructions());
    expect((await builder.client.readResource({ uri: guide })).contents[0].text).toContain('create entity ');
    expect(
      (await builder.refusal('apply_mdl', { script: `${SHOP}\ncreate entity Shop.X (N: Strin);` })).diagnostics,
    ).toMatchObject([{ line: 9, column: 26 }]);
    expect((await builder.call('apply_mdl', { script: SHOP })).change).toBe(1);
    const { id: customer } = await builder.call('create_record', { objectName: 'Customer', data: { Name: 'Shared' } });

    const signIn = async (name, totals) => {
      await json(target, 'user', 'add', name, '--role', 'Seller');
      const agent = await overHttp(url, (await json(target, 'key', 'create', '--user', name)).key, kind);
      const ids = [];
      for (const Total of totals) {
        ids.push(
          (
            await agent.call('create_record', {
              objectName: 'Shop.Order',
              data: { Title: name, Total, Order_Customer: customer },
            })
          ).id,
        );
      }
      return { ...agent, name, ids };
    };
    const [alice, bob] = await Promise.all([signIn('alice', ['0.1', '0.2']), signIn('bob', ['100', '200', '300'])]);

    for (const [me, other, sum] of [
      [alice, bob, '0.3'],
      [bob, alice, '600'],
    ]) {
      const objectName = 'Shop.Order';
      const idsOf = (records) => records.map(({ id }) => id);
      expect((await me.call('get_record', { objectName, recordId: me.ids[0] })).Title).toBe(me.name);
      expect((await me.refusal('get_record', { objectName, recordId: other.ids[0] })).code).toBe('NOT_FOUND');
      expect(idsOf((await me.call('query_records', { objectName })).records)).toEqual(me.ids);
      expect((await me.call('query_records', { objectName, limit: 1 })).total).toBe(me.ids.length);
      const aggregations = [{ function: 'sum', field: 'Total', alias: 'sum' }];
      expect((await me.call('aggregate_records', { objectName, aggregations, groupBy: ['Title'] })).rows).toEqual([
        { Title: me.name, sum },
      ]);
      const customersWithOrdersOf = async ({ name }) =>
        (await me.call('query_records', { objectName: 'Customer', where: { 'Order_Customer.Title': name } })).total;
      expect([await customersWithOrdersOf(me), await customersWithOrdersOf(other)]).toEqual([1, 0]);
      const expanded = await me.call('get_record', {
        objectName: 'Customer',
        recordId: customer,
        expand: ['Order_Customer'],
      });
      expect(idsOf(expanded.Order_Customer)).toEqual(me.ids);
    }

    const rush = { objectName: 'Order', recordId: alice.ids[0], data: { Rush: true } };
    expect((await alice.refusal('update_record', rush)).code).toBe('UNKNOWN_FIELD');
    await builder.call('apply_mdl', { script: 'alter entity Shop.Order add attribute Rush: Boolean;' });
    expect((await alice.call('update_record', rush)).record.Rush).toBe(true);

    expect(await alice.toolNames()).toEqual(
      (await builder.toolNames()).filter((name) => /_(page|objects?|records?|actions?|guide)$/.test(name)),
    );
    await expect(alice.call('apply_mdl', { script: SHOP })).rejects.toMatchObject({ code: -32602 });
    expect(await json(target, 'history')).toMatchObject(
      [2, 1].map((change) => ({ change, author: userInfo().username, client: 'test-agent' })),
    );
  });
});
