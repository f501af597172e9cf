import { beforeAll, describe, expect, test } from 'vitest';
import { newApp } from '../actions/support.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { withQuickHashes } from '../support/hashes.js';
import { newVisitor } from '../support/visitor.js';
import { BASE, nodesIn, sharedApp, sharedClub, sharedOffice, textOf } from './support.js';

withQuickHashes();

const ofKind = (tab, pattern) => nodesIn(tab.top).filter(({ kind }) => pattern.test(kind));
const menuOf = (tab) => nodesIn(ofKind(tab, /^menu$/)[0]).map(({ caption }) => caption);
const buttonsOf = (tab) => ofKind(tab, /^button$/).map(({ caption }) => caption);
const fieldsOf = (tab) =>
  ofKind(tab, /-input$/).map(({ label, isRequired, readOnly }) =>
    readOnly ? `(${label})` : label + (isRequired ? '*' : ''),
  );
const gridOf = (tab) => ofKind(tab, /^grid$/)[0];
const rowsOf = (tab) => gridOf(tab).items.map(textOf);
const search = (tab, value) => tab.event('filter', { key: gridOf(tab).header[0].key, value });

async function fill(tab, values) {
  for (const [name, value] of Object.entries(values)) await tab.type(name, value);
  return tab;
}

const GREET = `const _flow = { inputs: { "guest-name": { type: "string", required: true }, times: "integer", tags: "array" } }
function Greet({ input, result }) {
  if (input.times > 3) throw { code: "TOO_MANY", message: "Three is the most." }
  result.greetingText = "Hello " + input["guest-name"]
  result.tags = input.tags
  return result
}`;

describe.each(['made on demand', 'written out'])('default pages that are %s', (how) => {
  const app = sharedOffice(sqlite);
  beforeAll(async () => {
    await app.workspace.call('flow-code-set', { qname: 'Office.Greet', code: GREET });
    await app.workspace.call('flow-code-promote', { qname: 'Office.Greet' });
    await app.workspace.apply('grant execute on flow Office.Greet to Office.Sales;');
    if (how === 'made on demand') return;
    const { results } = await app.workspace.call('query_mdl', { script: 'describe default pages' });
    expect((await app.workspace.apply(results[0].mdl)).warnings).toEqual([]);
  });

  test('give each role a menu of what it may use, and nothing of the runtime', async () => {
    const actions = ['Actions', 'Add charge', 'Find customers', 'Greet', 'Pay', 'Ship order'];
    const home = await app.open('ann');
    expect(menuOf(home)).toEqual(['Home', 'Customers', 'Orders', 'Order lines', 'Photos', ...actions]);
    expect(textOf(home.top)).toContain('Someone who buys from us {in bulk}.');
    expect(menuOf(await app.open('boss'))).toEqual(['Home', 'City counts', 'Customers', 'Orders', 'Users']);
    expect((await app.open('ann', { url: 'p/users' })).titles).toEqual(['Home']);
  });

  test('can be described one by one, and applied as they are printed', async () => {
    const describePage = (name) => app.workspace.call('query_mdl', { script: `describe page Office.${name}` });
    for (const name of ['Customer_Edit', 'Order_Overview', 'Greet_Run']) {
      const [{ mdl }] = (await describePage(name)).results;
      expect(mdl.match(/(?<=create or modify page )[\w.]+/g)).toEqual([`Office.${name}`]);
      const { warnings = [] } = await app.workspace.call('apply_mdl', { script: mdl, dryRun: true });
      expect(warnings).toEqual([]);
    }
    await expect(describePage('Nothing_Edit')).rejects.toMatchObject({
      diagnostics: [{ message: expect.stringContaining('Unknown page') }],
    });
  });

  test('show the columns, fields and buttons that the rules allow', async () => {
    const { id } = await app.create('Customer', {
      FirstName: 'Ida',
      LastName: 'Ek',
      City: 'Lund',
      CreditLimit: '1200.125',
    });
    const [ann, boss] = [await app.open('ann', { url: 'p/customers' }), await app.open('boss', { url: 'p/customers' })];
    expect([rowsOf(ann), buttonsOf(ann)]).toEqual([['Ida|Ek|Lund'], ['New customer']]);
    expect([rowsOf(boss), buttonsOf(boss)]).toEqual([['Ida|Ek|Lund|1,200.125'], []]);
    await ann.event('click', { key: gridOf(ann).items[0].key });
    expect([ann.view.url, ...ann.titles]).toEqual([`p/customers/${id}`, 'Customer Ida Ek']);
    expect(fieldsOf(ann)).toEqual(['First name', 'Last name*', 'City']);
    const counts = await app.open('boss', { url: 'p/city-counts' });
    expect([rowsOf(counts), buttonsOf(counts), gridOf(counts).items[0].click]).toEqual([['Lund|1'], [], undefined]);
  });

  test('open a record that the rules lock read-only, with its lines', async () => {
    const { tab, id } = await app.editing({ Status: 'Open' });
    await app.create('OrderLine', { Product: 'Tea', UnitPrice: 2, OrderLine_Order: id });
    expect((await tab.click('Office_ShipOrder')).messages).toEqual(['Ship order: done.']);
    expect(fieldsOf(tab).filter((field) => !field.startsWith('('))).toEqual([]);
    expect(buttonsOf(tab)).toEqual(['Cancel', 'Add charge', 'Ship order']);
    expect([tab.get('owner').chosen[0].caption, ...rowsOf(tab)]).toEqual(['ann', 'Tea|2.00']);
  });

  test('add and remove the lines of a new order, and keep its edits meanwhile', async () => {
    const tab = await (await app.open('ann', { url: 'p/orders' })).click('New order');
    expect(fieldsOf(tab)).toEqual(['Status', 'Ordered on', 'Total', 'Code', 'Customer', 'Note']);
    expect(buttonsOf(tab)).toEqual(['Save', 'Cancel']);
    await (await (await tab.click('Save')).type('Note', 'Rush')).click('Add order line');
    expect((await tab.click('Save')).get('UnitPrice').feedback).toBe('Unit price is required.');
    await (await fill(tab, { Product: 'Jam', UnitPrice: '3' })).click('Save');
    expect([rowsOf(tab), tab.get('Note').value]).toEqual([['Jam|3.00|Remove'], 'Rush']);
    // The line's delete handler commits its order.
    expect(rowsOf(await tab.click('Remove', { isConfirmed: true }))).toEqual([]);
    expect([await app.find('Order', { Note: 'Rush' }), tab.get('Note').value]).toEqual([[], 'Rush']);
  });

  test('keep a write inside its rule', async () => {
    const { tab, stored } = await app.editing();
    expect((await (await tab.type('Status', 'Shipped')).click('Save')).messages).toHaveLength(1);
    expect((await tab.click('Office_ShipOrder')).messages).toEqual(['Save or cancel your changes first.']);
    expect((await stored()).Status).toBe('Draft');
  });

  test('run an action with a form, and say its result or why it declines', async () => {
    const { tab, id, stored } = await app.editing({ Total: 10 });
    expect((await tab.click('Office_ShipOrder')).messages).toEqual(['Only an open order can be shipped.']);
    await (await (await tab.click('Office_AddCharge')).type('AmountInput', '2.5')).click('runButton');
    expect([tab.messages, tab.titles.length, tab.get('Total').value]).toEqual([['Add charge: 12.50'], 1, '12.50']);

    const ship = await (await app.open('ann', { url: 'p/ship-order' })).click('runButton');
    expect([ship.messages, ship.get('OrderInput').feedback]).toEqual([[], 'This field is required.']);

    const pay = await (await (await app.open('ann', { url: 'p/pay' })).type('Payment_Payment_Order', [id])).click(
      'runButton',
    );
    expect([pay.messages, pay.get('Payment_Amount').feedback]).toEqual([[], 'Say how much.']);
    await (await pay.type('Payment_Amount', '12')).click('runButton');
    expect([pay.messages, pay.titles, (await stored()).Total]).toEqual([['Pay: done.'], ['Home'], '0.5']);

    const find = await (await (await app.open('ann', { url: 'p/find-customers' })).type('CityInput', 'Lund')).click(
      'runButton',
    );
    expect(find.messages).toEqual(['Find customers: 1 result\nFirst name: Ida, Last name: Ek, City: Lund']);
  });

  test('run a flow', async () => {
    const tab = await app.open('ann', { url: 'p/greet' });
    await (await fill(tab, { guest_nameInput: 'Bo', timesInput: '4', tagsInput: '["a", "b"]' })).click('runButton');
    expect(tab.messages).toEqual([expect.stringContaining('Three is the most.')]);
    await (await tab.type('timesInput', '')).click('runButton');
    expect([tab.messages, tab.titles]).toEqual([['Greet: done.\nGreeting text: Hello Bo\nTags: a; b'], ['Home']]);
  });

  test('still run a flow once its module is renamed', async () => {
    await app.workspace.apply('rename module Office to Bureau;');
    const tab = await (await (await app.open('ann', { url: 'p/greet' })).type('guest_nameInput', 'Al')).click(
      'runButton',
    );
    expect(tab.messages).toEqual([expect.stringContaining('Hello Al')]);
  });
});

onEachEngine('default pages', (engine) => {
  const app = sharedOffice(engine);
  const asAnn = (tool, more) =>
    app.workspace.call(tool, more, { as: 'ann' }).then(
      () => true,
      () => false,
    );
  const outcome = (order) => ({ ...order, id: 0, Number: 0, $version: 0 });
  beforeAll(() => app.create('Order', { Code: 'taken' }));

  test.each([
    [{ Total: '5' }, true],
    [{ Status: 'Open', Note: 'Soon' }, true],
    [{ Status: 'Shipped' }, false],
    [{ Total: '-1' }, false],
    [{ Code: 'taken' }, false],
  ])('create and update %j as the record tools do', async (data, isAllowed) => {
    const [{ tab, stored }, other] = [await app.editing(), await app.editing()];
    await (await fill(tab, data)).click('Save');
    expect(await asAnn('update_record', { objectName: 'Order', recordId: other.id, data })).toBe(isAllowed);
    expect(outcome(await stored())).toEqual(outcome(await other.stored()));
    expect(tab.titles[0] === 'Home').toBe(isAllowed);

    const known = new Set((await app.find('Order')).map(({ id }) => id));
    await (await fill(await (await app.open('ann', { url: 'p/orders' })).click('New order'), data)).click('Save');
    expect(await asAnn('create_record', { objectName: 'Order', data })).toBe(isAllowed);
    const [byPage, byTool, third] = (await app.find('Order')).filter(({ id }) => !known.has(id)).map(outcome);
    expect([byPage, byPage?.Stamp, third]).toEqual([byTool, isAllowed ? 'new' : undefined, undefined]);
  });

  test('neither move a line to a locked order nor delete a customer with orders, as the record tools', async () => {
    const customer = await app.create('Customer', { LastName: 'Busy' });
    const [open, locked] = [await app.editing({ Order_Customer: customer.id }), await app.editing()];
    await app.update('Order', locked.id, { Status: 'Shipped' });
    const { id } = await app.create('OrderLine', { Product: 'Tea', UnitPrice: 2, OrderLine_Order: open.id });
    const line = await (await app.open('ann', { url: `p/order-lines/${id}` })).type('OrderLine_Order', [locked.id]);
    expect((await line.click('Save')).messages).toHaveLength(1);
    expect(
      await asAnn('update_record', { objectName: 'OrderLine', recordId: id, data: { OrderLine_Order: locked.id } }),
    ).toBe(false);
    expect((await app.get('OrderLine', id)).OrderLine_Order).toBe(open.id);
    const tab = await app.open('ann', { url: `p/customers/${customer.id}` });
    expect((await tab.click('Delete', { isConfirmed: true })).messages).toEqual([
      expect.stringContaining('It has orders.'),
    ]);
  });

  test("put a handler's feedback under its field", async () => {
    const { tab } = await app.editing();
    await (await tab.type('Total', '-1')).click('Save');
    expect([tab.messages, tab.get('Total').feedback]).toEqual([[], 'A total cannot be negative.']);
  });

  test('tell the second of two who save, keep what was typed, and run no action on a stale copy', async () => {
    const { tab, id, stored } = await app.editing({ Status: 'Open' });
    const [second, third] = [
      await app.open('ann', { url: `p/orders/${id}` }),
      await app.open('ann', { url: `p/orders/${id}` }),
    ];
    await (await tab.type('Note', 'First')).click('Save');
    await (await second.type('Note', 'Second')).click('Save');
    expect([second.messages[0], second.get('Note').value]).toEqual([expect.stringContaining('Someone else'), 'Second']);
    expect((await third.click('Office_ShipOrder')).messages[0]).toContain('Someone else');
    expect(await stored()).toMatchObject({ Note: 'First', Status: 'Open' });
  });

  test('create one record when the reply to Save is lost', async () => {
    const tab = await (await app.open('ann', { url: 'p/customers' })).click('New customer');
    await (await tab.type('LastName', 'Once')).click('Save');
    expect((await app.post('ann', tab.request)).json).toEqual(tab.reply);
    expect(await app.find('Customer', { LastName: 'Once' })).toHaveLength(1);
  });

  test('search, filter and sort by what a list shows, and tell people apart in a picker', async () => {
    const people = [
      ['Mary', 'Zorn', 'Ayr'],
      ['Mary', 'Abel', 'Ayr'],
      ['Mary', 'Abel', 'Bath'],
    ];
    const orders = [];
    for (const [index, [FirstName, LastName, City]] of people.entries()) {
      const { id } = await app.create('Customer', { FirstName, LastName, City });
      const data = { Order_Customer: id, Status: index ? 'Draft' : 'Open', Total: 4321 + index * 1000 };
      orders.push(await app.create('Order', { ...data, OrderedOn: `2031-03-0${index + 1}T12:00:00` }, 'bob'));
    }
    const tab = await app.open('bob', { url: 'p/orders' });
    const shown = () => gridOf(tab).items.map(({ key }) => orders.findIndex(({ id }) => key.endsWith(`:${id}`)));
    for (const text of ['zorn', 'Mary Zorn', 'in progress', '4,32'])
      expect([text, await search(tab, text).then(shown)]).toEqual([text, [0]]);
    await search(tab, '');
    await tab.event('sort', {
      key: gridOf(tab).columns.find(({ caption }) => caption === 'Customer').key,
      order: 'ascending',
    });
    expect(gridOf(tab).columns.find(({ sorted }) => sorted).caption).toBe('Customer');
    expect(await tab.event('filter', { key: tab.get('OrderedOnFilter').key, value: '3/2/2031' }).then(shown)).toEqual([
      1,
    ]);
    await tab.event('click', { key: gridOf(tab).items[0].key });
    await tab.event('search', { key: tab.get('Order_Customer').key, text: 'Mary' });
    expect(
      tab
        .get('Order_Customer')
        .choices.map(({ caption }) => caption)
        .sort(),
    ).toEqual(['Mary Abel (Ayr)', 'Mary Abel (Bath)', 'Mary Zorn']);
  });

  test('show page 1 once the last row of page 2 is deleted', async () => {
    const operations = Array.from({ length: 21 }, () => ({
      op: 'create',
      objectName: 'Customer',
      data: { LastName: 'Paged' },
    }));
    await app.workspace.call('batch_records', { operations });
    const tab = await search(await app.open('ann', { url: 'p/customers' }), 'Paged');
    await tab.event('page', { key: gridOf(tab).key, offset: 20 });
    await (await tab.event('click', { key: gridOf(tab).items[0].key })).click('Delete', { isConfirmed: true });
    expect([gridOf(tab).items.length, gridOf(tab).paging]).toMatchObject([20, { offset: 0, total: 20 }]);
  });

  test('store an image with its record', async () => {
    const tab = await (await app.open('ann', { url: 'p/photos' })).click('New photo');
    await (await tab.type('Contents', await app.upload('ann', 'cat.png', 'meow'))).click('Save');
    expect(rowsOf(tab)[0]).toContain('cat.png');
    await tab.event('click', { key: gridOf(tab).items[0].key });
    expect(await app.download('ann', tab.get('Contents').url)).toBe('meow');
  });

  test('let whoever manages users add one, who can then sign in', async () => {
    await app.addUser('admin', ['Boss'], ['data:read', 'data:write', 'actions:execute', 'admin']);
    const [tab, password] = [
      await (await app.open('admin', { url: 'p/users' })).click('New user'),
      'a long enough password',
    ];
    expect(fieldsOf(tab)).toEqual(['User name*', 'Password', 'Active', 'Blocked', 'Full name', 'Email', 'Roles']);
    const sales = tab.get('UserRoles').choices.find(({ caption }) => caption === 'Sales').value;
    await (await fill(tab, { Name: 'cy', Password: password, UserRoles: [sales] })).click('Save');
    expect((await app.find('System.User', { Name: 'cy' }))[0].UserRoles).toEqual([sales]);
    const response = await newVisitor(BASE, { send: app.handle }).signIn('cy', password);
    expect(response.status).toBe(303);
  });
});

describe('an application with pages but no navigation', () => {
  const script = `create entity Club.Member (Name: String(50), "End": Date);
    create entity Other.Member (Name: String(50));
    create module role Club.User; create user role User (Club.User);
    grant create, write * on entity Club.Member to Club.User;
    create page Club.Rules (Title: 'House rules', Url: 'members-club') { dynamictext text (Content: 'No running') };
    create page Club.Member_Edit (Title: 'Ours', Params: ($Member: Club.Member)) { };
    grant view on page Club.Rules to Club.User; grant view on page Club.Member_Edit to Club.User;`;
  const app = sharedApp(sqlite, script, { ann: ['User'] });

  test('reaches its pages, which go before default ones, until it has a navigation', async () => {
    const tab = await app.open('ann');
    expect(menuOf(tab)).toEqual(['Home', 'House rules', 'Members (Club)']);
    expect(textOf((await tab.click('House rules')).top)).toContain('No running');
    await tab.click('Members (Club)');
    expect([tab.view.url, ...gridOf(tab).columns.map(({ caption }) => caption)]).toEqual([
      'p/club-members',
      'Name',
      'End',
    ]);
    expect((await tab.click('New member')).titles).toEqual(['Ours']);
    await app.workspace.apply('create navigation Responsive home page Club.Rules;');
    expect((await app.open('ann', { url: 'p/club-members' })).titles).toEqual(['House rules']);
  });
});

describe("an application's own logic", () => {
  const script = `create entity Club.Card (Team: String(9), Shown: Integer calculated by Club.Keep)
      on before rollback call Club.KeepToo($currentObject);
    create microflow Club.Keep ($Card: Club.Card) returns Integer begin commit $Card; return 1; end;
    create microflow Club.KeepToo ($Card: Club.Card) returns Boolean begin commit $Card; return true; end;
    create module role Club.User; create user role User (Club.User);
    grant read *, write (Team) on entity Club.Card to Club.User where [Team = 'ours'];`;
  const app = sharedApp(sqlite, script, { ann: ['User'] });

  test('cannot store what was typed on a default page, from a calculation or at Cancel', async () => {
    const { id } = await app.create('Card', { Team: 'ours' });
    const tab = await (await app.open('ann', { url: `p/cards/${id}` })).type('Team', 'theirs');
    expect([tab.get('Team').value, tab.get('Shown').value]).toEqual(['theirs', '1']);
    await tab.click('Cancel');
    expect((await app.get('Card', id)).Team).toBe('ours');
  });
});

onEachEngine('default pages beside logic that commits all it finds', (engine) => {
  const app = sharedClub(engine);
  const UNSAVED = ['Save or cancel your changes first.'];

  test('calculate from the stored record, and not from a value that its rule refuses', async () => {
    const { tab } = await app.editing();
    expect((await tab.type('Team', 'theirs')).get('Plan').value).toBe('Win');
  });

  test("run no create handler of an action's form while there are edits", async () => {
    const { tab, stored } = await app.editing();
    await (await tab.type('Team', 'theirs')).click('Club_Ask');
    expect([tab.messages, tab.titles.length]).toEqual([UNSAVED, 1]);
    expect((await tab.event('open', { url: 'p/ask' })).messages).toEqual(UNSAVED);
    expect((await stored()).Team).toBe('ours');
  });

  test('let no action store a new line into which nothing was typed', async () => {
    const tab = await (await (await app.editing()).tab.click('Add visit')).event('open', { url: 'p/tidy' });
    expect([(await tab.click('runButton')).messages, await app.find('Visit')]).toEqual([UNSAVED, []]);
  });

  test('take a one-to-one target from no other record', async () => {
    const [taken, free] = [await app.create('Locker', { Name: 'A' }), await app.create('Locker', { Name: 'B' })];
    const [holder, { tab, stored }] = [await app.editing({ Card_Locker: taken.id }), await app.editing()];
    await (await tab.type('Card_Locker', [taken.id])).click('Save');
    expect(tab.get('Card_Locker').feedback).toBe('Locker is taken by another record.');
    await (await tab.type('Card_Locker', [free.id])).click('Save');
    expect([(await holder.stored()).Card_Locker, (await stored()).Card_Locker]).toEqual([taken.id, free.id]);
  });

  test('do not save an empty reference in place of a choice that has become hidden', async () => {
    const [old, chosen] = [await app.create('Team', { Name: 'Old' }), await app.create('Team', { Name: 'New' })];
    const { tab, stored } = await app.editing({ Card_Rival: old.id });
    await tab.type('Card_Rival', [chosen.id]);
    await app.update('Team', chosen.id, { IsOpen: false });
    expect((await tab.click('Save')).messages).toEqual([expect.stringContaining('no longer exists')]);
    expect((await stored()).Card_Rival).toBe(old.id);
  });

  test("edit a specialization's fields on the general form, a Binary among them", async () => {
    const { tab, id, stored } = await app.editing({}, 'GoldCard');
    await fill(tab, { GoldCard_Lounge: 'East', GoldCard_Photo: await app.upload('ann', 'me.png', 'smile') });
    await tab.click('Save');
    expect(await stored()).toMatchObject({ Lounge: 'East', Photo: btoa('smile') });
    const again = await app.open('ann', { url: `p/gold-cards/${id}` });
    expect(again.get('Photo').url).toBe(`data:application/octet-stream;base64,${btoa('smile')}`);
    expect(fieldsOf((await app.editing()).tab)).not.toContain('Lounge');
  });

  test('offer only the roles and the users that one manages', async () => {
    await app.addUser('warden', ['Warden'], ['data:read', 'data:write', 'admin']);
    await app.addUser('chair', ['Chair']);
    const formOf = async (Name) =>
      app.open('warden', { url: `p/users/${(await app.find('System.User', { Name }))[0].id}` });
    const [ann, chair] = [await formOf('ann'), await formOf('chair')];
    expect(ann.get('UserRoles').choices.map(({ caption }) => caption)).toEqual(['Member']);
    expect([buttonsOf(ann), buttonsOf(chair)]).toEqual([
      ['Save', 'Cancel', 'Delete'],
      ['Save', 'Cancel'],
    ]);
    expect(fieldsOf(chair).filter((field) => !field.startsWith('('))).toEqual(['Full name', 'Email']);
  });

  test('list users for a manager whose rule only blocks them', async () => {
    await app.workspace.apply(`create module role Club.Guard; create user role Guard (Club.Guard) manage all roles;
      grant read *, write (Blocked) on entity Administration.Account to Club.Guard;`);
    await app.addUser('guard', ['Guard'], ['data:read', 'data:write', 'admin']);
    expect(menuOf(await app.open('guard'))).toEqual(['Home', 'Users']);
  });
});

describe.each(['made on demand', 'written out'])('default pages that are %s, with names that pages use too', (how) => {
  const entities = ['currentObject', 'CurrentUser', 'recordForm', 'recordGrid', 'specialFields'];
  const script = `create module role Odd.Clerk; create user role Clerk (Odd.Clerk);
    ${entities.map((name) => `create entity Odd.${name} (Name: String(20), saveButton: String(20)); grant Odd.Clerk on Odd.${name} (create, write *);`).join('\n')}
    create microflow Odd.Label ($Subject: Odd.recordForm, $ContextRecord: String, $contextRecord_: String, $currentObject: String)
    begin change $Subject (Name = $ContextRecord + $contextRecord_ + $currentObject) commit; end;
    grant execute on microflow Odd.Label to Odd.Clerk;`;
  const app = sharedApp(sqlite, script, { ann: ['Clerk'] });
  beforeAll(async () => {
    for (const [name, input] of [
      ['a-b', 'one'],
      ['a_b', 'other'],
    ]) {
      const code = `const _flow = { inputs: { ${input}: "string" } }\nfunction Run({ result }) { return result }`;
      await app.workspace.call('flow-code-set', { qname: `Odd.${name}`, code });
      await app.workspace.call('flow-code-promote', { qname: `Odd.${name}` });
      await app.workspace.apply(`grant execute on flow 'Odd.${name}' to Odd.Clerk;`);
    }
    if (how === 'made on demand') return;
    const { results } = await app.workspace.call('query_mdl', { script: 'describe default pages' });
    expect((await app.workspace.apply(results[0].mdl)).warnings).toEqual([]);
  });

  test.each(entities)('edit a record of %s', async (entity) => {
    const { id } = await app.create(entity, { Name: 'old' });
    const tab = await app.open('ann', { page: `${entity}_Overview` });
    await tab.event('click', { key: gridOf(tab).items[0].key });
    expect(tab.top.title).toContain('old');
    await (await tab.type('Name', 'new')).click('Save');
    expect((await app.get(entity, id)).Name).toBe('new');
  });

  test('give each of two flows with nearly one name its own form', async () => {
    const pages = [await app.open('ann', { page: 'a_b_Run' }), await app.open('ann', { page: 'a_b_Run2' })];
    expect(pages.map(({ top }) => /"label":"(\w+)"/.exec(JSON.stringify(top))?.[1]).sort()).toEqual(['One', 'Other']);
  });

  test('run an action', async () => {
    const { id } = await app.create('recordForm', {});
    const tab = await (await app.open('ann', { page: 'recordForm_Edit', params: { recordForm: id } })).click(
      'Odd_Label',
    );
    for (const [index, { key }] of ofKind(tab, /^text-input$/).entries())
      await tab.send({ edits: [{ key, value: String(index) }] });
    await tab.click('runButton');
    expect((await app.get('recordForm', id)).Name).toBe('012');
  });
});

test('a user goes by a FullName that is readable, and a row by its first column', async () => {
  const app = await newApp(
    sqlite,
    `create entity T.Member extends Administration.Account (); create entity T.Loan (Title: String(20), Remark: String(20));
    create association T.Loan_Member from T.Loan to T.Member;
    create module role T.Staff; create user role Staff (T.Staff);
    grant read (Name, FullName) on entity T.Member to T.Staff; grant write * on entity T.Loan to T.Staff;`,
  );
  const sara = await app.create('Member', { Name: 'sara', FullName: 'Sara Bos' });
  const tom = await app.create('Member', { Name: 'tom' });
  await app.create('Loan', { Title: 'Atlas', Remark: 'Bible', Loan_Member: tom.id });
  await app.create('Loan', { Title: 'Bible', Loan_Member: sara.id });
  const ann = await app.user('ann', ['Staff']);
  const { tab, outline } = await ann.call('open_page', { page: 'T.Loan_Overview' });
  expect(outline.join('\n')).toMatch(/'Atlas' \| 'tom' .*\n.*'Bible' \| 'Sara Bos' /);
  const form = await ann.call('use_page', { tab, steps: [{ do: 'click', row: 'Bible' }] });
  expect(form.outline.join('\n')).toMatch(/= 'Sara Bos' of \('Sara Bos', 'tom'\)/);
});

describe('a claim that its rules show only while it is a draft', () => {
  const app = sharedApp(
    sqlite,
    `create enumeration T.Status (Draft, Paid);
    create entity T.Claim (Title: String(20), Status: Enumeration(T.Status) default Draft, Rank: Integer default 7);
    create entity T.Note (Text: String(20));
    create module role T.Staff; create user role Staff (T.Staff);
    grant create, write (Title) on entity T.Claim to T.Staff where [Status = 'Draft'];
    grant read (Status) on entity T.Claim to T.Staff where [Status != 'Paid'];
    grant write * on entity T.Note to T.Staff;
    create microflow T.Pay ($Claim: T.Claim) begin change $Claim (Status = T.Status.Paid); commit $Claim; end;
    create microflow T.PayAs ($Claim: T.Claim, $Title: String) begin call microflow T.Pay (Claim = $Claim); end;
    create microflow T.Fresh () returns T.Claim begin $New = create T.Claim; return $New; end;
    create microflow T.Copy ($From: T.Claim, $To: T.Claim) begin change $To (Status = $From/Status); end;
    grant execute on microflow T.Pay to T.Staff; grant execute on microflow T.PayAs to T.Staff;
    grant execute on microflow T.Fresh to T.Staff; grant execute on microflow T.Copy to T.Staff;
    create page T.Start (Title: 'Start', Url: 'claims/new') { dataview form (DataSource: microflow T.Fresh) {
      textbox Title (Attribute: Title)
      dynamictext draft (Content: 'Is a draft', Visible: Status = T.Status.Draft)
      dynamictext rank (Content: 'Is seventh', Visible: Rank = 7)
      actionbutton take (Caption: 'Take over', Action: call microflow T.Copy(From = $currentObject, To = $currentObject)) } };
    create page T.Note_Edit (Title: 'Own note', Url: 'notes/{Note/Id}', Params: ($Note: T.Note)) { title heading };
    create page T.Paying (Title: 'Paying', Url: '/Pay') { title heading };
    grant view on page T.Start to T.Staff; grant view on page T.Note_Edit to T.Staff;`,
    { ann: ['Staff'] },
  );

  test('shows a readable default before it is saved, but no value that logic has set', async () => {
    const tab = await (await app.open('ann', { url: 'p/claims/new' })).type('Title', 'Taxi');
    expect(textOf(tab.top).match(/Is [\w ]+/g)).toEqual(['Is a draft']);
    expect([(await tab.click('Take over')).messages, tab.get('Title').value]).toEqual([[], 'Taxi']);
    await tab.type('Title', 'Bus');
    expect([tab.messages, textOf(tab.top).match(/Is [\w ]+/g)]).toEqual([[], null]);
  });

  test('keeps a default address unless an own page has the very same', async () => {
    const urlOf = async (page) => (await app.open('ann', { page })).view.url;
    expect([await urlOf('Claim_Overview'), await urlOf('Note_Overview')]).toEqual(['p/claims', 'p/notes']);
    expect((await app.open('ann', { url: 'p/pay-2' })).titles.at(-1)).toBe('Pay');
  });

  test.each([
    [['T_Pay'], 'Pay: done.'],
    [['T_PayAs', 'runButton'], 'Pay as: done.'],
  ])('has its form closed when %j hides it', async (buttons, message) => {
    await app.create('Claim', { Title: 'Train' });
    const tab = await app.open('ann', { page: 'Claim_Overview' });
    await tab.event('click', { key: gridOf(tab).items[0].key });
    for (const button of buttons) await tab.click(button);
    expect([tab.messages, tab.titles]).toEqual([[message], ['Claims']]);
  });
});
