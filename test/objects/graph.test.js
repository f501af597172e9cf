import Big from 'big.js';
import { expect, test, vi } from 'vitest';
import { GUEST, localOwner, SYSTEM } from '../../src/core/caller.ts';
import { newObjectContext } from '../../src/microflows/interpreter.ts';
import { attachObjects } from '../../src/objects/graph/attach.ts';
import { OBJECT_LIMITS } from '../../src/objects/limits.ts';
import { loopback } from '../actions/support.js';
import { refusal } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { newServers } from './support.js';

const RULE =
  "grant T.Clerk on T.Order (create, delete, read (Total), write (Note, Count, State, Order_Customer, Order_Tags)) where '[Open = true]';";
const MODEL = `
create module role T.Clerk;
create user role Clerk (T.Clerk);
create enumeration T.State (Draft, Sent);
create entity T.Customer (Name: String(20), Listed: Boolean default true);
create entity T.Order (Note: String(50), Count: Integer, State: T.State, Total: Decimal, Margin: Decimal, Open: Boolean default true);
create association T.Order_Customer from T.Order to T.Customer;
create association T.Order_Tags from T.Order to T.Customer type ReferenceSet;
create non-persistent entity T.Form (Text: String, Pin: HashedString);
create non-persistent entity T.Row (N: Integer);
create association T.Row_Form from T.Row to T.Form;
${RULE}
grant T.Clerk on T.Customer (read *) where '[Listed = true]';
grant T.Clerk on T.Form (create, read *, write *);
grant T.Clerk on T.Row (create, read *, write *);
create microflow T.Price ($Order: T.Order) begin change $Order (Total = $Order/Count * 2.5, Margin = 7); end;
create microflow T.Fail ($Order: T.Order) begin change $Order (Note = 'failed'); throw 'no'; end;
create microflow T.Recover ($Order: T.Order) begin call microflow T.Fail (Order = $Order) on error begin return; end error; end;
grant execute on microflow T.Price to T.Clerk;`;

/** Ann has a stored order open, and has changed its note. */
async function editing(engine, values = { Note: 'mine' }) {
  const app = await newServers(engine, MODEL);
  await app.user('ann', ['Clerk']);
  const { id } = await app.create('Order', { Note: 'stored', Count: 1 });
  const tab = app.newTab('ann');
  await tab.request(async (roots, page) => {
    roots.order = await page.set(await page.load('Order', id), values);
  });
  const stored = () => app.call('get_record', { objectName: 'Order', recordId: id });
  return { app, tab, id, stored };
}

const show = ({ order }, page) => page.show(order);
const save = ({ order }, page) => page.commit(order);
const codeOf = async (work) => (await refusal(work)).code;

onEachEngine('objects that are kept for a later call', (engine) => {
  test('keep their changes until a commit, and a rollback goes back to the record', async () => {
    const { tab, stored } = await editing(engine);
    expect(await tab.request(show)).toMatchObject({ value: { Note: 'mine' }, losses: [] });
    await tab.request(({ order }, page) => page.run('Recover', order));
    expect([(await tab.request(show)).value.Note, (await stored()).Note]).toEqual(['mine', 'stored']);
    await tab.request(({ order }, page) => page.rollBack(order));
    expect((await tab.request(show)).value.Note).toBe('stored');
    await tab.request(({ order }, page) => page.set(order, { Note: 'saved' }));
    await tab.request(save);
    await tab.request(({ order }, page) => page.set(order, { Count: 2 }));
    await tab.request(save);
    expect(await stored()).toMatchObject({ Note: 'saved', Count: 2 });
  });

  test("keep a form's rows in order, without a name for each, and let go of what nothing leads to", async () => {
    const tab = (await newServers(engine, MODEL)).newTab();
    const { saved: small } = await tab.request(async (roots, page) => {
      roots.form = await page.create('Form');
      const rows = [];
      for (const N of [1, 2, 3]) rows.push(await page.set(await page.create('Row'), { N }));
      for (const at of [2, 0, 1]) await page.set(rows[at], { Row_Form: roots.form });
    });
    const { value, saved } = await tab.request(async ({ form }, page) => {
      await page.set(await page.create('Form'), { Text: 'x'.repeat(1000) });
      return page.show(form);
    });
    expect([value.Row_Form.map(({ N }) => N), saved.length]).toEqual([[3, 1, 2], small.length]);
  });

  test('keep the changes of a record that has no name any more', async () => {
    const { tab, id } = await editing(engine);
    await tab.request((roots) => delete roots.order);
    expect((await tab.request(async (_, page) => page.show(await page.load('Order', id)))).value.Note).toBe('mine');
  });

  test('keep what a microflow set with its own rights, without showing it', async () => {
    const { tab, stored } = await editing(engine, { Count: 4 });
    await tab.request(({ order }, page) => page.run('Price', order));
    const { value, losses } = await tab.request(show);
    expect([value.Total, 'Margin' in value, losses]).toEqual(['10', false, []]);
    await tab.request(save);
    expect(await stored()).toMatchObject({ Count: 4, Total: '10', Margin: '7' });
  });

  test('keep what a microflow changed in a record that the caller never saw', async () => {
    const { app, tab, id, stored } = await editing(engine, {});
    await app.change(`
      create microflow T.Rename ($Order: T.Order) begin
        retrieve $Customer from $Order/T.Order_Customer;
        change $Customer (Name = 'renamed');
        change $Order (Note = 'renamed');
      end;
      create microflow T.Save ($Order: T.Order) begin
        retrieve $Customer from $Order/T.Order_Customer;
        commit $Customer;
        commit $Order;
      end;`);
    await app.update('Order', id, { Order_Customer: (await app.create('Customer', { Listed: false })).id });
    await tab.request(({ order }, page) => page.run('Rename', order));
    expect((await tab.request(({ order }, page) => page.run('Save', order))).losses).toEqual([]);
    expect([(await stored()).Note, await app.column('Customer', 'Name')]).toEqual(['renamed', ['renamed']]);
  });

  test('are refused once the caller may no longer run a microflow that worked on them', async () => {
    const { app, tab } = await editing(engine);
    await tab.request(({ order }, page) => page.run('Price', order));
    await tab.request();
    await app.change('revoke execute on microflow T.Price from T.Clerk;');
    expect(await refusal(tab.request(save))).toMatchObject({
      code: 'FORBIDDEN',
      message: expect.stringContaining('no longer run'),
    });
  });

  test('are refused to another user and to a guest, but not to the system', async () => {
    const { app, tab, stored } = await editing(engine);
    await app.user('bob', ['Clerk']);
    for (const other of ['bob', GUEST]) expect(await codeOf(app.newTab(other, tab.saved).request())).toBe('FORBIDDEN');
    await app.newTab(SYSTEM, tab.saved).request(save);
    expect((await stored()).Note).toBe('mine');
  });

  test('lose a change that the caller may no longer make, and then cannot be committed in part', async () => {
    const { app, tab, stored } = await editing(engine, { Count: 4 });
    await tab.request(({ order }, page) => page.run('Price', order));
    await app.change('revoke T.Clerk on T.Order (write (Count));');
    const { value, losses } = await tab.request(show);
    expect([value.Count, losses]).toEqual([
      1,
      [{ reason: 'may not write', message: expect.stringContaining('Count') }],
    ]);
    expect(await codeOf(tab.request(save))).toBe('CONFLICT');
    expect(await stored()).toMatchObject({ Count: 1, Total: null });
  });

  test('lose a new object that the caller may no longer create', async () => {
    const { app, tab } = await editing(engine, {});
    await tab.request(async (roots, page) => {
      roots.order = await page.create('Order');
    });
    await tab.request();
    await app.change('revoke T.Clerk on T.Order; grant T.Clerk on T.Order (read *, write *);');
    expect(await tab.request(show)).toMatchObject({ value: null, reasons: ['may not create'] });
  });

  test('treat a record that has become hidden exactly as a deleted one', async () => {
    const outcomes = [];
    for (const [tool, args] of [['update_record', { data: { Open: false } }], ['delete_record']]) {
      const { app, tab, id } = await editing(engine);
      await app.call(tool, { objectName: 'Order', recordId: id, ...args });
      const { value, losses } = await tab.request(({ order }, { context }) => [order, context.space.changedRecords()]);
      outcomes.push({ value, losses });
    }
    expect(outcomes[0]).toMatchObject({ value: [null, []], losses: [{ reason: 'not found' }] });
    expect(outcomes[1]).toEqual(outcomes[0]);
  });

  test('link the caller only to records that it still sees, and unlink none that it does not', async () => {
    const { app, tab, id, stored } = await editing(engine, {});
    const ids = [];
    for (const Name of ['kept', 'hidden', 'deleted', 'old']) ids.push((await app.create('Customer', { Name })).id);
    await app.update('Order', id, { Order_Tags: [ids[3]] });
    await tab.request();
    await tab.request(async ({ order }, page) => {
      const customers = await Promise.all(ids.slice(0, 3).map((one) => page.load('Customer', one)));
      await page.set(order, { Order_Customer: customers[1], Order_Tags: customers });
    });
    for (const hidden of [ids[1], ids[3]]) await app.update('Customer', hidden, { Listed: false });
    await app.call('delete_record', { objectName: 'Customer', recordId: ids[2] });
    expect((await tab.request(save)).reasons).toEqual(['target not found', 'target not found']);
    expect(await stored()).toMatchObject({ Order_Customer: null, Order_Tags: [ids[0], ids[3]] });
  });

  test("do not overwrite someone else's change, in that call or a later one, until they are rolled back", async () => {
    const { app, tab, id, stored } = await editing(engine);
    await app.update('Order', id, { Note: 'theirs' });
    expect(await codeOf(tab.request(save))).toBe('CONFLICT');
    expect(await tab.request(show)).toMatchObject({ value: { Note: 'mine' }, reasons: ['record changed'] });
    expect(await codeOf(tab.request(save))).toBe('CONFLICT');
    expect(await codeOf(tab.request(({ order }, page) => page.delete(order)))).toBe('CONFLICT');
    await tab.request(({ order }, page) => page.rollBack(order));
    expect((await tab.request(show)).value.Note).toBe('theirs');
    await tab.request(async ({ order }, page) => page.commit(await page.set(order, { Note: 'agreed' })));
    expect((await stored()).Note).toBe('agreed');
  });

  test('refuse an edit of a record that changed since it was shown, but let a microflow work on it', async () => {
    const { app, tab, id, stored } = await editing(engine, {});
    await app.update('Order', id, { Count: 2 });
    const edit = async ({ order }, page) => page.commit(await page.set(order, { Count: 9 }));
    expect(await codeOf(tab.request(edit))).toBe('CONFLICT');
    await tab.request(({ order }, page) => page.run('Price', order).then(() => page.commit(order)));
    expect(await stored()).toMatchObject({ Count: 2, Total: '5' });
  });

  test('notice a change that was made while their call waited for a request', async () => {
    let change;
    const server = await loopback((_, response) => change().then(() => response.end()));
    const app = await newServers(engine, MODEL, { allowOutbound: [server.host] });
    await app.change(`create microflow T.Ask () begin rest call get '${server.url}' returns nothing; end;`);
    const { id } = await app.create('Order');
    change = () => app.update('Order', id, { Note: 'theirs' });
    const request = app.newTab().request(async (roots, page) => {
      roots.order = await page.set(await page.load('Order', id), { Note: 'mine' });
      await page.run('Ask');
    });
    expect(await codeOf(request)).toBe('CONFLICT');
  });

  test('survive renames', async () => {
    const { app, tab } = await editing(engine, { Note: 'mine', State: 'Sent' });
    await tab.request(({ order }, page) => page.run('Price', order));
    await app.change(`alter entity T.Order rename attribute Note to Remark;
      alter enumeration T.State rename value Sent to Posted;
      rename entity T.Order to Purchase; rename microflow T.Price to Quote; rename module T to U;`);
    expect((await tab.request(save)).losses).toEqual([]);
    const { records } = await app.call('query_records', { objectName: 'U.Purchase' });
    expect(records).toMatchObject([{ Remark: 'mine', State: 'Posted', Total: '2.5' }]);
  });

  test.each([
    ['alter entity T.Item drop attribute Size;', 'member gone', true],
    ['alter entity T.Item drop attribute Size; alter entity T.Item add attribute Size: Integer;', 'member gone', true],
    ['alter entity T.Item modify attribute Size: String(10);', 'type changed', false],
    ['alter enumeration T.State drop value Sent;', 'type changed', false],
    ['drop entity T.Item;', 'entity gone', null],
  ])('say what is lost by: %s', async (script, reason, canCommit) => {
    const app = await newServers(
      engine,
      `${MODEL} create entity T.Item (Name: String(9), Size: Integer, State: T.State);`,
    );
    const tab = app.newTab();
    await tab.request(async (roots, page) => {
      roots.order = await page.set(await page.create('Item'), { Name: 'kept', Size: 3, State: 'Sent' });
    });
    await app.change(script);
    const { value, reasons } = await tab.request(show);
    expect([reasons, value?.Name]).toEqual([[reason], canCommit === null ? undefined : 'kept']);
    if (canCommit === false) expect(await codeOf(tab.request(save))).toBe('CONFLICT');
    if (canCommit) expect((await tab.request(save).then(() => tab.request(show))).value.id).toMatch(/^\d+$/);
  });
});

test('the saved text shows no value, and is refused if it is altered or comes with another key', async () => {
  const app = await newServers(sqlite, MODEL);
  const tab = app.newTab();
  const { saved } = await tab.request(async (roots, page) => {
    roots.form = await page.set(await page.create('Form'), { Text: 'correct horse', Pin: 'correct horse' });
  });
  expect(saved + Buffer.from(saved, 'base64url')).not.toContain('horse');
  expect((await tab.request(({ form }) => [...form.values.values()])).value).toEqual([
    'correct horse',
    'correct horse',
  ]);
  const altered = saved.slice(0, 40) + (saved[40] === 'A' ? 'B' : 'A') + saved.slice(41);
  for (const text of [altered, saved.slice(0, -9), '{}'])
    expect((await refusal(app.newTab(undefined, text).request())).message).toContain('damaged');
  const withOtherKey = app.runtimes[0].run(localOwner(), {}, (run) =>
    attachObjects(newObjectContext(run), saved, 'other'),
  );
  expect((await refusal(withOtherKey)).message).toContain('another key');
});

test("a short secret that an object holds stays out of a later call's messages", async () => {
  vi.stubEnv('MODELWRIGHT_SECRET_PIN', 'tulip');
  const app = await newServers(
    sqlite,
    `${MODEL}
    create microflow T.Fill ($Form: T.Form) begin change $Form (Text = '[secret PIN]'); end;
    create microflow T.Tell ($Form: T.Form) begin show message 'It is ' + $Form/Text; end;`,
  );
  const tab = app.newTab();
  await tab.request(async (roots, page) => {
    roots.form = await page.create('Form');
    await page.run('Fill', roots.form);
  });
  await tab.request();
  expect((await tab.request(({ form }, page) => page.run('Tell', form))).messages).toMatchObject([
    { text: 'It is [secret]' },
  ]);
});

test('values come back exactly, even those that no column could hold', async () => {
  const app = await newServers(
    sqlite,
    'create entity T.Any (A: Decimal, B: Long, C: DateTime, D: String(1), E: Binary, F: Boolean);',
  );
  const values = { A: new Big('1e-30'), B: 2n ** 70n, C: new Date(-8e15), D: '\0\ud800🙂', E: 'AP8A', F: true };
  const tab = app.newTab();
  await tab.request(async (roots, page) => {
    roots.any = await page.set(await page.create('Any'), values);
  });
  const { value } = await tab.request(({ any }) =>
    Object.fromEntries([...any.values].map(([{ name }, one]) => [name, one])),
  );
  expect(value).toEqual(values);
});

test('an object that was stored only along with another must be valid before it is kept', async () => {
  const app = await newServers(
    sqlite,
    `create entity T.Head (Name: String(9) not null); create entity T.Line ();
    create association T.Line_Head from T.Line to T.Head;`,
  );
  const request = app.newTab().request(async (_, page) => {
    await page.commit(await page.set(await page.create('Line'), { Line_Head: await page.create('Head') }));
  });
  expect([(await refusal(request)).message, await app.column('Line', 'id')]).toEqual(['Name is required.', []]);
});

test('the rows of a view are read again', async () => {
  const app = await newServers(
    sqlite,
    `${MODEL} create view entity T.Name (Name: String(20)) as (select c.Name as Name from T.Customer as c);`,
  );
  const customer = await app.create('Customer', { Name: 'before' });
  const [id] = await app.column('T.Name', 'id');
  const tab = app.newTab();
  await tab.request(async (roots, { context: { space }, entity }) => {
    roots.order = (await space.loadRows(entity('Name'), [id]))[0];
  });
  await app.update('Customer', customer.id, { Name: 'after' });
  expect((await tab.request(show)).value.Name).toBe('after');
});

test('too many objects, or too much text, are refused by name', async () => {
  const app = await newServers(sqlite, MODEL);
  const keeping = (count, Text) =>
    app.newTab().request(async (roots, page) => {
      roots.forms = [];
      while (roots.forms.length < count) roots.forms.push(await page.set(await page.create('Form'), { Text }));
    });
  const { saved } = await keeping(OBJECT_LIMITS.graphObjects, '');
  expect((await app.newTab(undefined, saved).request(({ forms }) => forms.length)).value).toBe(
    OBJECT_LIMITS.graphObjects,
  );
  expect((await refusal(keeping(OBJECT_LIMITS.graphObjects + 1, ''))).message).toContain('Too many objects are kept');
  for (const letter of ['x'.repeat(3), '€'])
    expect((await refusal(keeping(3, letter.repeat(2 ** 20)))).message).toContain('Too many MiB of objects');
});
