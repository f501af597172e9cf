import { beforeAll, describe, expect, test } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { refusal } from '../support/app.js';
import { CLIENTS, overHttp, overStdio } from '../support/clients.js';
import { json, serveHttp } from '../support/command.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { withQuickHashes } from '../support/hashes.js';
import { BASE, SHOP, sharedApp } from './support.js';

const MORE = `
create page Shop.Book (Title: 'Book', Layout: Atlas_Core.Atlas_Default) {
  datagrid lines (DataSource: database Shop.Line sort by Text, PageSize: 2, Selection: Multi) {
    column colText (Attribute: Text, Caption: 'Text') { textfilter byText }
    column colDo (Caption: 'Do', ShowContentAs: customContent) {
      actionbutton drop (Caption: 'Drop', Action: delete with (Confirmation: 'Sure?'))
    }
  }
};
create page Shop.Wall (Title: 'Wall', Layout: Atlas_Core.Atlas_Default) {
  listview posts (DataSource: database Shop.Post, PageSize: 100) { dynamictext post (Attribute: Body) }
  actionbutton last (Caption: 'Last', Action: close page)
};
create page Shop.Sales (Title: 'Sales', Layout: Atlas_Core.Atlas_Default) {
  columnchart counts {
    series all (dataSet: static, staticDataSource: database Shop.Order, staticXAttribute: Title, staticYAttribute: Count,
      staticOnClickAction: show page Shop.Order_Edit)
  }
};
create entity Shop.Post (Body: String(unlimited));
create entity Shop.Draft (Text: String(20)) on after rollback call Shop.Note_Rollback;
create microflow Shop.Note_Rollback () begin create Shop.Log () commit; end;
create page Shop.Draft_Edit (Title: 'Draft', Layout: Atlas_Core.PopupLayout, Params: { $Draft: Shop.Draft }) {
  dataview form (DataSource: $Draft) { textbox text (Attribute: Text) }
};
grant Shop.Clerk on Shop.Draft (read *, write *);
grant view on page Shop.Draft_Edit to Shop.Clerk;
grant view on page Shop.Book to Shop.Clerk;`;

const click = (widget, more) => ({ do: 'click', widget, ...more });
const type = (widget, value) => ({ do: 'type', widget, value });
const choose = (widget, value) => ({ do: 'choose', widget, value });
const rowsOf = ({ outline }) => outline.filter((line) => /^ #/.test(line)).map((line) => line.split(' | ')[1]);

withQuickHashes();

function sharedTools(engine) {
  const app = sharedApp(engine, SHOP + MORE, { ann: ['Clerk'], bob: ['Clerk'], boss: ['Boss'] });
  app.call = (tool, args) => app.workspace.call(tool, args);
  app.tab = async (as, page, params) => {
    const opened = await app.call('open_page', { as, page, params });
    const use = (steps, more) => app.call('use_page', { as, tab: opened.tab, steps, ...more });
    return { ...opened, use };
  };
  return app;
}

onEachEngine('the page tools', (engine) => {
  const app = sharedTools(engine);

  test('fill in a form and save it, once for a call that is repeated', async () => {
    const operations = Array.from({ length: 60 }, (_, n) => ({
      op: 'create',
      objectName: 'Customer',
      data: { Name: `Customer ${n}` },
    }));
    const { results } = await app.call('batch_records', { operations });
    const { use } = await app.tab('ann');
    const steps = [
      click('New'),
      type('Title', 'Kettles'),
      type('count', 4),
      type('rush', true),
      type('due', '2026-03-09T14:30'),
      choose('customer', 'customer 59'),
      click('Save'),
    ];
    const replies = [await use(steps, { idempotencyKey: 'one' }), await use(steps, { idempotencyKey: 'one' })];
    expect(replies.map(({ ok, replayed, outline }) => [ok, replayed, Boolean(outline)])).toEqual([
      [true, undefined, true],
      [true, true, false],
    ]);
    const [order, ...others] = await app.find('Order', { Title: 'Kettles' });
    expect([order, others]).toMatchObject([{ Count: 4, Rush: true, Due: expect.stringContaining('2026-03-') }, []]);
    expect([Number(order.Total), JSON.stringify(order.Order_Customer)]).toEqual([
      10,
      expect.stringContaining(results[59].id),
    ]);
    const { entries } = await app.call('query_audit', { objectName: 'Order', recordId: order.id });
    expect(entries).toMatchObject([
      { author: 'ann', keyId: expect.stringMatching(/^owner:./), tool: 'page Shop.Order_Edit' },
    ]);
  });
});

describe('the page tools', () => {
  const app = sharedTools(sqlite);
  let order;
  beforeAll(async () => {
    order = await app.create('Order', { Title: 'Pans', Count: 3, Note: "it's\n[save 'Save']\u2028\\" });
    await app.create('Customer', { Name: 'Acme' });
    await app.create('Customer', { Name: 'Hidden', Listed: false });
  });

  test('leave out a menu that the steps have not changed', async () => {
    const { use } = await app.tab('ann');
    const menus = async (steps) => (await use(steps)).outline.filter((line) => line.startsWith('menu'));
    expect(await menus([{ do: 'filter', widget: 'byTitle', value: 'Pa' }])).toEqual([]);
    expect(await menus([])).toHaveLength(1);
  });

  test('outline the home page, and a pop-up with only what its user may read', async () => {
    const { outline, use } = await app.tab('ann');
    expect(outline).toEqual([
      "page 'Orders' at 'p/orders' for 'ann'",
      "menu ['Orders'] current ['Find']",
      'grid orders, rows 1-1 of 1, select one, click a row',
      expect.stringMatching(/^ \[new 'New'\]/),
      expect.stringMatching(/^ filter byTitle 'Title' contains ''/),
      expect.stringMatching(/^ row \| colTitle 'Title'/),
      ` #${order.id} | 'Pans'`,
    ]);
    const form = (await use([click('orders', { row: 'Pans' })])).outline;
    expect(form.slice(1, 3)).toEqual(["popup 'Edit order'", "text title 'Title' = 'Pans' required"]);
    expect(form).toContain("text note = 'it''s\\n[save ''Save'']\\u2028\\\\'");
    expect(form).toContain("choice customer = '' of ('Acme')");
    expect(form.join()).not.toMatch(/classified|Approve/);
  });

  test.each([
    [
      [click('Sav')],
      'INVALID_ARGUMENT',
      'Step 1, click "Sav": There is no "Sav" to click on the top page. Did you mean "save"?',
    ],
    [[click('New')], 'INVALID_ARGUMENT', 'There is no "New"'],
    [[click('approve')], 'INVALID_ARGUMENT', 'There is no "approve"'],
    [[choose('customer', 'Acne')], 'INVALID_ARGUMENT', 'There is no choice "Acne". Did you mean "Acme"?'],
    [[choose('customer', '#999')], 'VALIDATION_ERROR', 'Choose one of the options'],
    [[type('fixed', 'x')], 'FORBIDDEN', '"fixed" is read-only.'],
    [[type('count', 'many'), click('save')], 'VALIDATION_ERROR', 'Those after it were not tried.'],
    [[type('count', 0.1 + 0.2)], 'INVALID_ARGUMENT', 'so many digits as a text'],
    [[type('title', ''), click('save')], 'VALIDATION_ERROR', 'title: "Give a title." The steps before it were done.'],
    [[click('fail'), click('save')], 'ACTION_FAILED', 'The page gave an error'],
    [[{ do: 'close' }, { do: 'close' }], 'INVALID_ARGUMENT', 'Step 2, close: No pop-up is open.'],
  ])('stop at %j, and say why', async (steps, code, text) => {
    const { use } = await app.tab('ann', 'Shop.Order_Edit', { Order: order.id });
    expect(await use(steps)).toMatchObject({
      ok: false,
      error: { code, message: expect.stringContaining(text) },
      outline: expect.arrayContaining([expect.stringMatching(/^page 'Orders'/)]),
    });
    expect((await app.get('Order', order.id)).$version).toBe(order.$version);
  });

  test('sort, filter, page and select, and delete the row that was meant after a confirmation', async () => {
    const ids = {};
    for (const Text of ['a', 'b', 'c', 'd', 'e']) ids[Text] = (await app.create('Line', { Text })).id;
    const { use } = await app.tab('ann', 'Shop.Book');
    expect(rowsOf(await use([{ do: 'sort', widget: 'Text', value: 'desc' }, { do: 'page' }]))).toEqual(["'c'", "'b'"]);
    expect(rowsOf(await use([{ do: 'page', value: 'last' }]))).toEqual(["'a'"]);
    expect((await use([{ do: 'page' }])).error.message).toContain('no page 4');
    const selected = await use([
      { do: 'filter', value: 'c', operator: 'smaller' },
      { do: 'select', value: ['a', 1] },
    ]);
    expect(selected.outline.filter((line) => line.includes(' selected |'))).toHaveLength(2);
    expect((await use([click('drop')])).error.message).toContain(`Give one as row: #${ids.b}, #${ids.a}.`);
    expect((await use([click('drop', { row: 'b' })])).error.message).toContain('It asks "Sure?"');
    const drop = click('drop', { row: `#${ids.b}`, confirm: true });
    expect((await use([drop, drop])).error.message).toContain(`Step 2, click "drop": No shown row "#${ids.b}"`);
    expect((await app.find('Line')).map(({ Text }) => Text).sort()).toEqual(['a', 'c', 'd', 'e']);
  });

  test.each([
    [[{ do: 'click', row: 'Pans' }], "popup 'Edit order'"],
    [[click('Pans')], "popup 'Edit order'"],
    [[type('Title', 'Pots')], 'grid orders, no rows'],
    [[{ do: 'search', value: 'Pots' }], 'grid orders, no rows'],
    [[click('New'), click('rush')], 'checkbox rush = true'],
    [[click('New'), { do: 'select', widget: 'customer', value: 'Acme' }], "choice customer = 'Acme'"],
  ])('take %j as it is meant', async (steps, text) => {
    const { error, outline } = await (await app.tab('ann', 'orders')).use(steps);
    expect([error, outline.join()]).toEqual([undefined, expect.stringContaining(text)]);
  });

  test('follow the menu, open a tab and go back', async () => {
    const { use } = await app.tab('ann');
    const found = await use([click('Find'), type('word', 'pots'), click('Apply'), click('Second')]);
    expect(found.outline.join('\n')).toMatch(/'for pots'[\s\S]*not shown '.*No hits today/);
    expect((await use([{ do: 'back' }])).outline[0]).toContain("'Orders'");
  });

  test('give a chart as its data, and click one of its points', async () => {
    const { outline, use } = await app.tab(undefined, 'Shop.Sales');
    expect(outline.slice(-2)).toEqual(['chart [counts], 1 point', " 'Pans: 3'"]);
    expect((await use([click('counts', { value: 'Pens' })])).error.message).toContain('Did you mean "Pans"?');
    expect((await use([click('counts', { value: 'Pans' })])).outline[2]).toContain("= 'Pans'");
  });

  test('give a long page in parts', async () => {
    const operations = Array(30).fill({ op: 'create', objectName: 'Post', data: { Body: '\u0001"'.repeat(5000) } });
    await app.call('batch_records', { operations });
    const tab = await app.tab(undefined, 'Shop.Wall');
    const parts = [tab];
    while (parts.at(-1).nextOffset) parts.push(await tab.use([], { offset: parts.at(-1).nextOffset }));
    expect(Math.max(...parts.map((part) => JSON.stringify(part).length))).toBeLessThan(LIMITS.replyCharacters);
    const lines = parts.flatMap(({ outline }) => outline);
    expect([lines.filter((line) => /^ #/.test(line)).length, lines.at(-1)]).toEqual([30, "[last 'Last']"]);
  });

  test("keep other users' pages and tabs closed", async () => {
    const opening = async (as, page) => (await refusal(app.call('open_page', { as, page }))).message;
    expect(await opening('boss', 'Shop.Ofice')).toContain('Did you mean Shop.Office?');
    expect(await opening('ann', 'Shop.Office')).toBe('There is no page "Shop.Office" that you may open.');
    const { tab } = await app.tab('ann');
    for (const as of ['bob', undefined])
      expect((await refusal(app.call('use_page', { tab, as }))).code).toBe('NOT_FOUND');
  });

  test('let the local owner act as a user in the record and action tools too', async () => {
    const names = async (as) => (await app.call('query_records', { objectName: 'Customer', as })).records.length;
    expect([await names(undefined), await names('ann')]).toEqual([2, 1]);
    const approve = { actionName: 'Approve', recordId: order.id, dryRun: true };
    expect((await app.call('run_action', { ...approve, as: 'boss' })).ok).toBe(true);
    expect((await refusal(app.call('run_action', { ...approve, as: 'ann' }))).code).toBe('UNKNOWN_ACTION');
    expect((await refusal(app.call('list_objects', { as: 'anm' }))).message).toContain('Did you mean ann?');
    expect((await refusal(app.workspace.call('list_objects', { as: 'boss' }, { as: 'ann' }))).code).toBe('FORBIDDEN');
    expect((await refusal(app.call('query_mdl', { script: 'show entities', as: 'ann' }))).code).toBe(
      'INVALID_ARGUMENT',
    );
  });

  test('go on with a tab in another process, and list as for the owner', async () => {
    const { client, call } = await overStdio(app.target, [], CLIENTS[2]);
    const withAs = (await client.listTools()).tools.filter(({ inputSchema }) => inputSchema.properties?.as);
    expect(withAs.map(({ name }) => name)).toEqual(expect.arrayContaining(['get_record', 'run_action', 'use_page']));
    const { tab } = await call('open_page', { as: 'ann' });
    const params = JSON.stringify({ tab, as: 'ann', steps: [click('new'), type('title', 'Passed on')] });
    await json(app.target, 'call', 'use_page', '--params', params);
    expect((await call('use_page', { tab, as: 'ann' })).outline).toContain("text title 'Title' = 'Passed on' required");
  });

  test('hold a key to its scopes and its user over HTTP, and a read-only server to reading', async () => {
    const { url } = await serveHttp(app.target);
    const { key } = await app.workspace.createKey('ann', { scopes: ['data:read'] });
    const reader = await overHttp(url, key);
    expect(JSON.stringify(await reader.client.listTools())).not.toContain('"as"');
    expect((await reader.refusal('open_page', { as: 'boss' })).code).toBe('FORBIDDEN');
    const { tab, outline } = await reader.call('open_page', { page: 'Shop.Order_Edit', params: { Order: order.id } });
    expect([outline[2], outline.at(-1)]).toEqual([
      "read-only title 'Title' = 'Pans'",
      "[cancel 'Cancel'] [visit 'Visit']",
    ]);
    expect((await reader.refusal('use_page', { tab, steps: [type('title', 'x')] })).code).toBe('FORBIDDEN');
    const sorting = [{ do: 'close' }, { do: 'sort', widget: 'Title', value: 'desc' }];
    expect((await reader.call('use_page', { tab, steps: sorting })).outline.join()).toContain("'Title' descending");

    const writer = await overHttp(
      url,
      (await app.workspace.createKey('ann', { scopes: ['data:read', 'data:write'] })).key,
    );
    expect((await writer.refusal('use_page', { tab })).code).toBe('NOT_FOUND');
    const own = {
      tab: (await writer.call('open_page')).tab,
      steps: [click('new'), type('title', 'By key'), click('log')],
    };
    expect((await writer.refusal('use_page', own)).message).toContain('Step 3, click "log": There is no "log"');
    await writer.call('use_page', { tab: own.tab, steps: [click('save')] });
    expect(await app.find('Order', { Title: 'By key' })).toHaveLength(1);

    // The boss's home is a microflow that writes.
    const logs = (await app.find('Log')).length;
    const readOnly = await overStdio(app.target, ['--read-only']);
    await readOnly.call('open_page', { as: 'boss' });
    const adding = { as: 'ann', tab: (await readOnly.call('open_page', { as: 'ann' })).tab, steps: [click('new')] };
    expect((await readOnly.refusal('use_page', adding)).message).toContain('There is no "new"');
    expect(await app.find('Log')).toHaveLength(logs);
    await app.tab('boss');
    expect(await app.find('Log')).toHaveLength(logs + 1);

    const hintsOf = async ({ client }) =>
      (await client.listTools()).tools.flatMap((one) => (/_page$/.test(one.name) ? one.annotations.readOnlyHint : []));
    expect(await Promise.all([reader, readOnly, writer].map(hintsOf))).toEqual([
      [true, true],
      [true, true],
      [false, false],
    ]);
  });

  test('run no rollback handler for a caller who may only read', async () => {
    await app.addUser('reader', ['Clerk'], ['data:read']);
    const opening = { page: 'Shop.Draft_Edit', params: { Draft: (await app.create('Draft', {})).id } };
    const logs = (await app.find('Log')).length;
    for (const [user, added] of Object.entries({ reader: 0, ann: 1 })) {
      const tab = await app.open(user, opening);
      await tab.event('dismiss', { key: tab.top.key });
      expect([tab.titles, (await app.find('Log')).length]).toEqual([['Orders'], logs + added]);
    }
  });

  test('are closed to a read-only plug-in, as a page may write when it opens', async () => {
    const handle = (_, { call }) => call('open_page', { as: 'boss' });
    await app.workspace.addToolset({
      name: 'peek',
      tools: [{ name: 'peek', description: '', readOnly: true, handle }],
    });
    expect((await refusal(app.call('peek', {}))).message).toContain('cannot call open_page');
  });

  test("must be served, or a key cannot send a browser's requests either", async () => {
    const { key } = await app.workspace.createKey('ann');
    const statusWith = async (allowTools) => {
      const handle = await app.workspace.createHandler({ web: true, publicUrl: BASE, toolsets: [], allowTools });
      const headers = { 'content-type': 'application/json', authorization: `Bearer ${key}` };
      const body = JSON.stringify({ event: { kind: 'open' } });
      return (await handle(new Request(`${BASE}/api/v1/page`, { method: 'POST', headers, body }))).status;
    };
    expect([await statusWith(['get_record', 'open_page']), await statusWith(['use_page'])]).toEqual([403, 200]);
  });

  test('quote nothing in an error that the user may no longer read', async () => {
    const { id } = await app.create('Customer', { Name: 'Withdrawn' });
    const { use } = await app.tab('ann', 'Shop.Order_Edit', { Order: order.id });
    const misspelt = [choose('customer', 'Withdrawm')];
    expect((await use(misspelt, { idempotencyKey: 'two' })).error.message).toContain('Did you mean "Withdrawn"?');
    await app.update('Customer', id, { Listed: false });
    const replies = [await use(misspelt, { idempotencyKey: 'two' }), await use(misspelt)];
    expect(replies).toMatchObject([
      { replayed: true, ok: false, stepsDone: 0 },
      { error: { code: 'INVALID_ARGUMENT' } },
    ]);
    expect(JSON.stringify(replies)).not.toContain('Withdrawn');
  });
});

describe('the page tools on default pages', () => {
  const app = sharedApp(
    sqlite,
    `create entity Crm.Customer (Name: String(20));
    create microflow Crm.Greet (Customer: Crm.Customer) begin show message 'Hello, ' + $Customer/Name; end;
    create module role Crm.Host; grant execute on microflow Crm.Greet to Crm.Host;`,
  );

  test('create a record through the menu', async () => {
    const { tab } = await app.workspace.call('open_page', {});
    const steps = [click('Customers'), click('New customer'), type('Name', 'Acme'), click('Save')];
    expect((await app.workspace.call('use_page', { tab, steps })).error).toBeUndefined();
    expect(await app.find('Customer')).toMatchObject([{ Name: 'Acme' }]);
  });

  test("take a caption for the form's button, and a path for the menu item", async () => {
    const { id } = await app.create('Customer', { Name: 'Bolt' });
    const { tab } = await app.workspace.call('open_page', { page: 'Customer_Edit', params: { Customer: id } });
    const use = (widget) => app.workspace.call('use_page', { tab, steps: [click(widget)] });
    expect((await use('Greet')).messages).toEqual([{ type: 'information', text: 'Hello, Bolt' }]);
    expect((await use('Actions > Greet')).outline.join()).toMatch(/(page|popup) 'Greet'/);
  });

  test('list the pages for a name that is near none', async () => {
    expect((await refusal(app.workspace.call('open_page', { page: 'Clients' }))).hint).toContain(
      'Crm.Customer_Overview',
    );
  });
});
