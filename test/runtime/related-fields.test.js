import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';

const MODEL = `
create module role S.Clerk;
create user role Clerk (S.Clerk);
create entity S.Employee extends System.User (FullName: String(40), Salary: Integer);
create entity S.Region (Name: String(20));
create entity S.Customer (Name: String(20), Rating: Integer, Secret: Boolean, Rated: Boolean, Since: Date, Margin: Integer);
create entity S.Order (Code: String(5), Total: Decimal, Private: Boolean, Owner: AutoOwner, ChangedBy: AutoChangedBy);
create association S.Customer_Region from S.Customer to S.Region;
create association S.Order_Customer from S.Order to S.Customer;
grant S.Clerk on S.Employee (read (FullName));
grant S.Clerk on S.Region (read *);
grant S.Clerk on S.Customer (read (Name, Since, Customer_Region)) where '[Secret = false()]';
grant S.Clerk on S.Customer (read (Rating)) where '[Secret = false() and Rated = true()]';
grant S.Clerk on S.Order (create, read (Code, Total), write (Code));
grant S.Clerk on S.Order (read *) where '[Private = false()]';`;

onEachEngine('related fields', (engine) => {
  test('records sort and group by them, and what is hidden counts as empty', async () => {
    const app = await newApp(engine, MODEL);
    const north = await app.create('Region', { Name: 'North' });
    const customer = async (data) => (await app.create('Customer', data)).id;
    const zoe = await customer({ Name: 'Zoe', Rating: 2, Rated: true, Since: '2020-05-01', Customer_Region: north.id });
    const emile = await customer({ Name: 'émile', Rating: 1, Since: '2021-01-01' });
    const hidden = await customer({ Name: 'Abel', Rating: 0, Rated: true, Secret: true, Customer_Region: north.id });
    const orders = { a: zoe, b: emile, c: hidden, d: null, e: zoe, f: emile };
    for (const [Code, Order_Customer] of Object.entries(orders))
      await app.create('Order', { Code, Total: 10, Order_Customer, Private: Code === 'f' });
    const clerk = await app.user('ann', ['Clerk']);

    const paged = async (caller, ...orderBy) => {
      let [codes, cursor] = ['', undefined];
      do {
        const page = await caller.query('Order', { orderBy, limit: 1, cursor });
        [codes, cursor] = [codes + page.records[0].Code, page.nextCursor];
      } while (cursor);
      return codes;
    };
    const name = { field: 'Order_Customer.Name' };
    expect(await paged(app, name)).toBe('cbfaed');
    expect(await paged(clerk, name)).toBe('baecdf');
    expect(await paged(clerk, { ...name, order: 'desc' }, { field: 'Code' })).toBe('cdfaeb');
    expect(await paged(clerk, { field: 'Order_Customer/Rating' })).toBe('aebcdf');
    expect(await paged(clerk, { field: 'Order_Customer.id', order: 'desc' })).toBe('fdcbea');

    const revenue = async (caller, by) => {
      const aggregations = [{ function: 'sum', field: 'Total' }];
      const { rows } = await caller.aggregate('Order', { aggregations, groupBy: [by] });
      return rows.map((row) => `${row[by.field ?? by]} ${row.sum_Total}`);
    };
    expect(await revenue(app, name.field)).toEqual(['Abel 10', 'émile 20', 'Zoe 20', 'null 10']);
    expect(await revenue(clerk, name.field)).toEqual(['émile 10', 'Zoe 20', 'null 30']);
    expect(await revenue(clerk, 'Order_Customer.Customer_Region.Name')).toEqual(['North 20', 'null 40']);
    const year = { field: 'Order_Customer.Since', dateGranularity: 'year' };
    expect(await revenue(clerk, year)).toEqual(['2020 20', '2021 10', 'null 30']);

    const { nextCursor: cursor } = await clerk.query('Order', { orderBy: [name], limit: 1 });
    await app.update('Customer', zoe, { Name: 'Zara' });
    expect((await clerk.query('Order', { orderBy: [name], cursor })).note).toMatch(/may come twice or be missed/);
    for (const [object, field, message, more] of [
      ['Order', 'Order_Customer.Margin', /has no field "Margin"/],
      ['Order', 'Code.Name', /is no association/],
      ['Customer', 'Order_Customer.Total', /leads to many records/],
      ['Order', 'Order_Customer.Customer_Region.Name', /belongs to another query/, { cursor }],
    ])
      expect((await refusal(clerk.query(object, { orderBy: [{ field }], ...more }))).message).toMatch(message);
  });

  test("an expanded owner shows what the caller may read of the user's specialization", async () => {
    const app = await newApp(engine, MODEL);
    const data = { Name: 'eve', FullName: 'Eve Adams', Salary: 5, UserRoles: ['Clerk'], Password: 'Long-enough-1234' };
    const { id } = await app.create('Employee', data);
    await app.workspace.call('create_record', { objectName: 'Order', data: { Code: 'a' } }, { as: 'eve' });
    const clerk = await app.user('ann', ['Clerk']);
    const expand = ['owner', 'changedBy'];
    const [order] = (await clerk.query('Order', { expand })).records;
    const shown = { id, $type: 'S.Employee', $version: 1, FullName: 'Eve Adams' };
    expect([order.owner, order.changedBy]).toEqual([shown, shown]);
    expect((await app.get('Order', order.id, { expand })).owner).toMatchObject({ Name: 'eve', Salary: 5 });
  });
});
