import { expect, test } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';

const MODEL = `
create entity M.Customer (Name: String); create entity M.Order (Name: String); create entity M.Line (Name: String);
create entity M.Tag (Name: String); create entity M.Invoice (Name: String); create entity M.Rush extends M.Order (Fee: Decimal);
create association M.Order_Customer from M.Order to M.Customer on delete cascade;
create association M.Line_Order from M.Line to M.Order on delete cascade;
create association M.Line_Customer from M.Line to M.Customer on delete restrict;
create association M.Invoice_Order from M.Invoice to M.Order owner Both on delete restrict error message 'It is invoiced';
create association M.Order_Tags from M.Order to M.Tag type ReferenceSet;
create association M.Order_MainTag from M.Order to M.Tag;
create association M.Tag_Parent from M.Tag to M.Tag on delete cascade;`;

onEachEngine('associations', (engine) => {
  test('references and sets can be written, filtered and expanded, in both directions', async () => {
    const app = await newApp(engine, MODEL);
    const customer = await app.create('Customer', { Name: 'c' });
    const red = await app.create('Tag', { Name: 'red' });
    const pink = await app.create('Tag', { Name: 'pink', Tag_Parent: red.id });
    const order = await app.create('Order', {
      Name: 'o',
      'M.Order_Customer': customer.id,
      Order_Tags: [pink.id, red.id, red.id],
    });
    const line = await app.create('Line', { Line_Order: Number(order.id) });
    await app.create('Order', { Name: 'bare' });
    expect(order).toMatchObject({ Order_Customer: customer.id, Order_Tags: [red.id, pink.id] });

    for (const where of [
      { Order_Customer: customer.id },
      { 'Order_Customer.Name': 'c' },
      { 'M.Order_Customer/Name': 'c' },
      { Order_Customer: { Name: 'c' } },
      { Order_Tags: red.id },
      { Order_Tags: { $exists: true } },
      { 'Order_Tags.Tag_Parent.Name': 'red' },
      { Line_Order: { $in: [line.id] } },
    ]) {
      expect(await app.column('Order', 'Name', { where })).toEqual(['o']);
      expect(await app.column('Order', 'Name', { where: { $not: where } })).toEqual(['bare']);
    }
    expect(
      await app.get('Customer', customer.id, {
        expand: ['Order_Customer.Line_Order', 'Order_Customer.Order_Tags', 'Order_Customer.Invoice_Order'],
      }),
    ).toEqual({
      ...customer,
      Order_Customer: [{ ...order, Line_Order: [line], Order_Tags: [red, pink], Invoice_Order: null }],
    });
    expect(await app.get('Tag', red.id, { expand: ['Tag_Parent', 'Tag_Parent_reverse'] })).toEqual({
      ...red,
      Tag_Parent_reverse: [pink],
    });

    const tagsAfter = async (Order_Tags) => (await app.update('Order', order.id, { Order_Tags })).record.Order_Tags;
    expect(await tagsAfter({ remove: [red.id] })).toEqual([pink.id]);
    expect(await tagsAfter({ add: [red.id, pink.id] })).toEqual([red.id, pink.id]);
    expect(await tagsAfter([red.id])).toEqual([red.id]);
    expect(await tagsAfter(null)).toEqual([]);
  });

  test('a reference must point at a record of its target, and one-to-one at a free one', async () => {
    const app = await newApp(engine, MODEL);
    const order = await app.create('Order');
    for (const data of [
      { Order_Customer: '999' },
      { Order_Customer: order.id },
      { Order_Tags: [order.id] },
      { Order_Customer: 'x' },
    ]) {
      expect((await refusal(app.create('Order', data))).code).toBe('VALIDATION_ERROR');
    }
    await app.create('Invoice', { Invoice_Order: order.id });
    expect((await refusal(app.create('Invoice', { Invoice_Order: order.id }))).code).toBe('DUPLICATE_VALUE');
  });

  test('deleting cascades, restricts or empties references', async () => {
    const app = await newApp(engine, MODEL);
    const [customer, tag] = [await app.create('Customer'), await app.create('Tag')];
    const order = await app.create('Rush', {
      Order_Customer: customer.id,
      Order_Tags: [tag.id],
      Order_MainTag: tag.id,
    });
    // This line forbids deleting the customer, but goes with it.
    await app.create('Line', { Line_Order: order.id, Line_Customer: customer.id });
    const invoice = await app.create('Invoice', { Invoice_Order: order.id });
    const totals = () =>
      Promise.all(['Customer', 'Order', 'Rush', 'Line'].map(async (name) => (await app.query(name)).total));

    await app.update('Tag', tag.id, { Tag_Parent: (await app.create('Tag', { Tag_Parent: tag.id })).id });
    await app.delete('Tag', tag.id);
    expect((await app.query('Tag')).total).toBe(0);
    expect(await app.get('Order', order.id)).toMatchObject({ Order_Tags: [], Order_MainTag: null });

    expect(await refusal(app.delete('Customer', customer.id))).toEqual({
      code: 'DELETE_PREVENTED',
      message: 'It is invoiced',
    });
    expect(await totals()).toEqual([1, 1, 1, 1]);
    await app.delete('Invoice', invoice.id);
    expect(await app.delete('Customer', customer.id)).toEqual({ object: 'M.Customer', id: customer.id, success: true });
    expect(await totals()).toEqual([0, 0, 0, 0]);
    expect(await app.sql('SELECT id FROM m$rush')).toEqual([]);
  });

  test('a query on a generalization returns its specializations', async () => {
    const app = await newApp(engine, MODEL);
    const plain = await app.create('Order', { Name: 'plain' });
    const rush = await app.create('Rush', { Name: 'rush', Fee: 5 });
    expect(await app.column('Order', '$type')).toEqual(['M.Order', 'M.Rush']);
    await app.update('Order', rush.id, { Name: 'faster' });
    expect((await app.query('Rush', { where: { Name: 'faster' } })).records).toEqual([
      { ...rush, $version: 2, Name: 'faster' },
    ]);
    expect((await refusal(app.get('Rush', plain.id))).code).toBe('NOT_FOUND');
  });

  test.each([
    [LIMITS.xpathDepth - 2, 2],
    [5, LIMITS.filterAssociations],
  ])('a rule over %i associations works with a filter over %i', async (inRule, inFilter) => {
    const steps = Array(inRule).fill('M.Tag_Parent');
    const app = await newApp(
      engine,
      `${MODEL} grant M.User on M.Tag (read *) where [${steps.join('/')}/Name = 'loop']; create user role U (M.User);`,
    );
    const { id } = await app.create('Tag', { Name: 'loop' });
    await app.update('Tag', id, { Tag_Parent: id });
    const user = await app.user('u', ['U']);
    const through = (count) => ({ where: { [`${'Tag_Parent.'.repeat(count)}Name`]: 'loop' } });
    expect(await user.column('Tag', 'id', through(inFilter))).toEqual([id]);
    expect((await refusal(user.query('Tag', through(LIMITS.filterAssociations + 1)))).code).toBe('LIMIT_EXCEEDED');
  });

  test("expand works whatever the far entity's attributes are called", async () => {
    const app = await newApp(engine, `${MODEL} alter entity M.Customer add attribute Near_Place: Integer default 99;`);
    const customer = await app.create('Customer');
    const { id } = await app.create('Order', { Order_Customer: customer.id });
    expect((await app.get('Order', id, { expand: ['Order_Customer'] })).Order_Customer).toEqual(customer);
  });

  test('a batch is all or nothing, and can refer to its own records', async () => {
    const app = await newApp(engine, MODEL);
    const operations = [
      { op: 'create', objectName: 'Customer', data: { Name: 'c' } },
      ...Array(60).fill({ op: 'create', objectName: 'Order', data: { Order_Customer: '{operation_0}' } }),
      { op: 'update', objectName: 'Customer', recordId: '{operation_0}', data: { Name: 'd' } },
    ];
    const failing = [...operations, { op: 'delete', objectName: 'Tag', recordId: '999' }];
    expect(await refusal(app.call('batch_records', { operations: failing }))).toMatchObject({
      code: 'NOT_FOUND',
      message: expect.stringMatching(/^operations\[62\]/),
    });
    expect((await app.query('Order')).total).toBe(0);

    const { results } = await app.call('batch_records', { operations });
    const customer = await app.get('Customer', results[0].id, { expand: ['Order_Customer'] });
    expect([customer.Name, customer.Order_Customer.length, customer.$notes.Order_Customer]).toEqual([
      'd',
      50,
      expect.stringContaining('first 50 of 60'),
    ]);
  });
});
