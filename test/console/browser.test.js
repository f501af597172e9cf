import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { newApp } from '../support/app.js';
import { hasChromium, launchChromium } from '../support/browser.js';
import { overHttp } from '../support/clients.js';
import { sqlite } from '../support/engines.js';
import { serveAt } from '../support/http.js';
import { inHours, openOffice, say, workflow } from '../workflows/support.js';
import { callerAt, OWNER_TOKEN, startDemo } from './served.js';

const PATIENCE = 20_000;
const soon = (read) => expect.poll(read, { timeout: PATIENCE });

describe.skipIf(!hasChromium)('the console', { timeout: 120_000 }, () => {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  }, 120_000);
  afterAll(() => browser?.close(), 60_000);

  /** The test fails on a script's error, a breach of the policy, or a request that leaves the server or names the key. */
  async function signIn(base, key, place, options) {
    const page = await browser.newPage(options);
    const faults = [];
    page.setDefaultTimeout(PATIENCE);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on('request', (request) => {
      const url = request.url();
      if (!(url.startsWith(base) || url.startsWith('data:')) || url.includes(key)) faults.push(url);
    });
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(`${base}/console#/${place}`);
    await page.getByLabel('Key or owner token').fill(key);
    await page.keyboard.press('Enter');
    return {
      page,
      click: (name, role = 'button') => page.getByRole(role, { name, exact: true }).first().click(),
      rows: () => page.locator('tbody tr').allInnerTexts(),
    };
  }

  async function served(script) {
    const app = await newApp(sqlite, script);
    return { app, ...(await serveAt(app.target, ['--console'], { MODELWRIGHT_TOKEN: OWNER_TOKEN })) };
  }

  test('runs an action once on a double click, and not on Enter in a search', async () => {
    const { app, base } = await served(`create entity A.Item (Name: String(20)); create entity A.Run (N: Integer);
      create microflow A.Ship ($Item: A.Item) begin create A.Run () commit; end;`);
    const operations = Array.from({ length: 51 }, (_, n) => ({
      op: 'create',
      objectName: 'Item',
      data: { Name: `i${n}` },
    }));
    await app.call('batch_records', { operations });
    const { page } = await signIn(base, OWNER_TOKEN, 'data');
    const runs = [];
    page.on('request', (request) => request.postData()?.includes('run_action') && runs.push(request));
    await page.getByRole('link', { name: /Ship/ }).click();
    await page.getByLabel('Find Item').fill('i7');
    await page.keyboard.press('Enter');
    await page.getByLabel('Item', { exact: true }).selectOption({ label: 'i7' });
    expect(runs.length).toBe(0);
    await page.getByRole('button', { name: 'Run', exact: true }).click();
    await page.getByText('It has run').waitFor();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await page.getByRole('button', { name: 'Dry run' }).click();
    await page.getByText('Dry run: nothing was changed').waitFor();
    expect((await app.query('Run')).total).toBe(1);
  });

  test('filters by a date that has no time', async () => {
    const { app, base } = await served('create entity A.Visit (Name: String(20), Day: DateTime);');
    await app.create('Visit', { Name: 'early', Day: '2026-01-01' });
    await app.create('Visit', { Name: 'late', Day: '2026-03-03' });
    const { page, rows } = await signIn(base, OWNER_TOKEN, 'data/A.Visit');
    await page.getByLabel('Add a filter').selectOption('Day');
    await page.getByLabel('Day value').pressSequentially('02022026');
    await soon(rows).toEqual([expect.stringContaining('late')]);
  });

  test("shows and edits a moment in the browser's zone, and a Date in none", async () => {
    const { app, base } = await served(
      'create entity A.Visit (Day: Date, Opens: DateTime not localized, At: DateTime);',
    );
    await app.create('Visit', { Day: '2025-06-01', Opens: '2025-06-01T01:00', At: '2025-06-01T01:00Z' });
    const { page, click, rows } = await signIn(base, OWNER_TOKEN, 'data/A.Visit', { timezoneId: 'America/Chicago' });
    await soon(rows).toEqual([expect.stringMatching(/2025-06-01\s+2025-06-01 01:00\s+2025-05-31 20:00 CDT/)]);
    await page.locator('tbody tr').getByRole('button').click();
    const inputs = ['Day', 'Opens', 'At'].map((name) => page.getByRole('dialog').locator(`[aria-label=${name}]`));
    const typed = await Promise.all(inputs.map((input) => input.inputValue()));
    expect(typed.map((text) => text.slice(0, 16))).toEqual(['2025-06-01', '2025-06-01T01:00', '2025-05-31T20:00']);
    for (const [at, text] of ['2026-01-01', '2026-01-01T23:30', '2026-01-01T23:30'].entries())
      await inputs[at].fill(text);
    await click('Save');
    await soon(async () => (await app.query('Visit')).records).toMatchObject([
      { Day: '2026-01-01', Opens: '2026-01-01T23:30:00.000', At: '2026-01-02T05:30:00.000Z' },
    ]);
  });

  test('makes a key that a client can use, and revokes it', async () => {
    const { base, ownerToken } = await startDemo();
    const { page, click } = await signIn(base, ownerToken, 'connect');
    await page.getByLabel('Acts as').selectOption('bob');
    await page.getByLabel('What it is for').fill('laptop');
    await click('Make key');
    const key = await page.getByLabel('New key').locator('pre').innerText();
    const { url, headers } = JSON.parse(await page.getByLabel('Configuration').locator('pre').innerText()).mcpServers
      .modelwright;
    expect(headers).toEqual({ Authorization: `Bearer ${key}` });
    const client = await overHttp(url, key);
    expect((await client.call('list_objects')).user.name).toBe('bob');

    await page.reload();
    await page
      .getByRole('row', { name: /laptop/ })
      .getByRole('button')
      .click();
    expect(await page.content()).not.toContain(key);
    expect(await page.evaluate(() => [localStorage.length, document.cookie])).toEqual([0, '']);
    await click('Revoke key');
    await page.getByRole('row', { name: /laptop.*revoked/ }).waitFor();
    expect((await callerAt(base, key)('list_objects')).error.code).toBe('UNAUTHENTICATED');
    await click('Sign out');
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
    await page.getByLabel('Key or owner token').fill(key);
    await click('Sign in');
    expect(await page.getByRole('alert').innerText()).toContain('revoked');
  });

  test("edits a record by keyboard under a user's rights, and shows markup as text", async () => {
    const { base, key, owner } = await startDemo();
    const markup = '<script>document.title="ran"</script><img src=x onerror="document.title=\'ran\'">';
    const { record } = await owner('create_record', { objectName: 'Customer', data: { Name: markup, City: 'Oslo' } });
    const { page, click, rows } = await signIn(base, key, 'data/object/CRM.Customer');
    await page.getByLabel('Search records').fill('<SCRIPT>');
    await soon(rows).toEqual([expect.stringContaining(markup)]);
    await page.getByRole('button', { name: `#${record.id}` }).press('Enter');
    await page.getByLabel('Name', { exact: true }).fill('');
    expect(await page.getByLabel('Credit Limit').count()).toBe(0);
    await page.keyboard.press('Enter');
    expect(await page.getByRole('alert').innerText()).toContain('A customer needs a name');

    await page.getByLabel('Name', { exact: true }).fill(markup);
    await owner('update_record', { objectName: 'Customer', recordId: record.id, data: { Email: 'new@example.com' } });
    await page.getByLabel('City').fill('Tromsø');
    await page.keyboard.press('Enter');
    await soon(rows).toEqual([expect.stringContaining('Tromsø')]);
    expect(await owner('get_record', { objectName: 'Customer', recordId: record.id })).toMatchObject({
      Name: markup,
      City: 'Tromsø',
      Email: 'new@example.com',
    });
    expect(await page.locator('main script, main img').count()).toBe(0);
    expect(await page.title()).toBe('Data · Modelwright');
    await click('Changes', 'link');
    await page.getByText('This needs the model:read scope').waitFor();
  });

  test("shows another's change of the same field before it saves over it, or deletes", async () => {
    const { app, base } = await served('create entity M.Item (Name: String(50), Colour: String(50));');
    const { id } = await app.create('Item', { Name: 'Kite', Colour: 'red' });
    const { page, click, rows } = await signIn(base, OWNER_TOKEN, 'data/object/M.Item');
    const alert = () => page.getByRole('alert').innerText();
    await click(`#${id}`);
    await page.getByLabel('Colour', { exact: true }).fill('green');
    await app.update('Item', id, { Name: 'Drone', Colour: 'blue' });
    await click('Delete…');
    await click('Delete record');
    expect(await alert()).toContain('Someone else has changed this record');
    await click('Cancel');
    await click('Save');
    expect(await alert()).toContain('Someone else has changed Colour to "blue"');
    expect(await app.column('Item', 'Colour')).toEqual(['blue']);
    await click('Save');
    await soon(rows).toEqual([expect.stringMatching(/Drone\s+green/)]);
  });

  test('undoes a dropped attribute after showing the plan, and its values return', async () => {
    const { app, base } = await served('create entity M.Item (Name: String(50), Colour: String(50));');
    await app.create('Item', { Name: 'Kite', Colour: 'vermilion' });
    await app.apply('alter entity M.Item drop attribute Colour;', { confirm: true });
    const { page, click, rows } = await signIn(base, OWNER_TOKEN, 'data/object/M.Item');
    await soon(rows).toEqual([expect.stringMatching(/Kite\s*$/)]);
    await click('Changes', 'link');
    expect(await page.locator('.removed').last().innerText()).toContain('Colour');
    await click('Undo…');
    await page.getByRole('dialog').getByText('Stored values').waitFor();
    expect(await app.query('Item')).not.toHaveProperty('records.0.Colour');
    await click('Undo change');
    await page.getByText('It undoes change 2.').waitFor();
    await click('Data', 'link');
    await soon(rows).toEqual([expect.stringContaining('vermilion')]);
  });

  test('shows fewer rows and no way to write as a user, and puts that on record', async () => {
    const { base, ownerToken, owner, key } = await startDemo();
    const totalFor = async (call) => (await call('query_records', { objectName: 'Order' })).total;
    const [all, hers] = [await totalFor(owner), await totalFor(callerAt(base, key))];
    expect(hers).toBeLessThan(all);
    const { page, click, rows } = await signIn(base, ownerToken, 'data/object/CRM.Order');
    await soon(rows).toHaveLength(all);
    expect(await page.getByRole('button', { name: 'New record' }).count()).toBe(1);
    await page.getByLabel('View as').selectOption('alice');
    await soon(rows).toHaveLength(hers);
    expect(await page.getByRole('button', { name: 'New record' }).count()).toBe(0);
    await click('on record', 'link');
    await soon(rows).toContainEqual(expect.stringMatching(/alice\s+query_records\s+CRM.Order/));
  });

  test("takes an agent's call back from the audit trail", async () => {
    const { base, ownerToken, owner, key } = await startDemo();
    const order = { objectName: 'Order', where: { Number: 1002 } };
    const [before] = (await owner('query_records', order)).records;
    const shipping = { actionName: 'CRM.ShipOrder', params: { Order: before.id } };
    expect((await callerAt(base, key)('run_action', shipping)).result.Status).toBe('Shipped');
    const { page, click, rows } = await signIn(base, ownerToken, 'activity/audit');
    await soon(async () => (await rows())[0]).toMatch(/alice.*Open → Shipped/s);
    await click('Take back…');
    await page.getByText('1 record will be set back.').waitFor();
    await click('Take back');
    await soon(async () => (await rows())[0]).toContain('Shipped → Open');
    expect((await owner('query_records', order)).records[0].Status).toBe('Open');
  });

  test('fits a phone, follows the keyboard, and says when the server is gone', async () => {
    const { base, stop } = await served(readFileSync('examples/crm/crm.mdl', 'utf8'));
    const { page, click } = await signIn(base, OWNER_TOKEN, 'data', { viewport: { width: 360, height: 700 } });
    await page.getByRole('link', { name: 'Customer' }).press('ArrowDown');
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'CRM.Order' }).waitFor();
    await page.keyboard.press('Tab');
    expect(await page.locator(':focus').innerText()).toBe('← Objects and actions');
    const places = { model: '.entity', 'model/access': 'td', 'changes/1': '.added', activity: 'td', connect: 'form' };
    for (const [place, part] of Object.entries(places)) {
      await page.goto(`${base}/console#/${place}`);
      await page.locator(part).first().waitFor();
      expect([place, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([place, 360]);
    }
    await stop();
    await click('Changes', 'link');
    await page.getByText('The server cannot be reached.').waitFor();
  });

  test('draws no entity over another', async () => {
    const entities = Array.from({ length: 40 }, (_, n) => `create entity M.E${'e'.repeat(n % 9)}${n};`);
    const links = [1, 2, 3, 4, 5].map((n) => `create association M.L${n} from M.E${'e'.repeat(n)}${n} to M.E0;`);
    const { base } = await served([...entities, ...links].join('\n'));
    const { page } = await signIn(base, OWNER_TOKEN, 'model');
    await page.getByText('40 entities').waitFor();
    const boxes = await page
      .locator('.entity')
      .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()));
    const covers = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    expect(boxes).toHaveLength(40);
    expect(boxes.filter((a) => boxes.some((b) => covers(a, b)))).toEqual([]);
  });

  test('filters, sorts and pages', async () => {
    const { app, base } = await served('create entity M.Item (Size: Integer);');
    const operations = Array.from({ length: 40 }, (_, Size) => ({ op: 'create', objectName: 'Item', data: { Size } }));
    await app.call('batch_records', { operations });
    const { page, click } = await signIn(base, OWNER_TOKEN, 'data/object/M.Item');
    const sizes = () => page.locator('td.number').allInnerTexts();
    await page.getByLabel('Add a filter').selectOption('Size');
    await page.getByLabel('Size test').selectOption('$gte');
    await page.getByLabel('Size value').fill('13');
    await page.getByText('1–25 of 27').waitFor();
    await click('Size');
    await click('Size');
    await soon(async () => (await sizes())[0]).toBe('39');
    await click('Next');
    await soon(sizes).toEqual(['14', '13']);
  });

  test('draws where instances stand, and steers one, for administrators alone', async () => {
    const steps = `multi user task Vote 'Worth it?' targeting role Judge outcomes 'Yes' { } 'No' { }
      boundary event non interrupting timer ${inHours(1)} { ${say('reminder')} };`;
    const { app, target, start } = await openOffice(sqlite, workflow('Ask', steps));
    onTestFinished(() => app.close());
    const [first] = [await start('Ask'), await start('Ask')];
    await first.decide('ann', 'Yes');
    const { key } = await app.createKey('ann', { scopes: ['admin'] });
    const { base } = await serveAt(target, ['--console'], { MODELWRIGHT_TOKEN: OWNER_TOKEN });
    const calls = { list_instances: {}, get_instance: { id: first.id }, get_workflow_graph: { workflow: 'W.Ask' } };
    for (const call of Object.entries(calls)) expect((await callerAt(base, key)(...call)).error.code).toBe('FORBIDDEN');

    const { page, click } = await signIn(base, OWNER_TOKEN, 'workflows');
    const marked = () => page.locator('.step:has(.note)').allTextContents();
    await soon(marked).toEqual(['Vote: Worth it?2 in progress']);
    await click(`Ask #${first.id}`, 'link');
    await soon(() => page.locator('main').innerText()).toMatch(/Timer of Worth it.*bob, cy.*1 of 3\s+ann: Yes/s);
    await click('Pause');
    await soon(marked).toEqual(['Vote: Worth it?paused']);
    await click('Abort');
    await page.getByRole('dialog').getByRole('button', { name: 'Abort' }).click();
    await soon(marked).toEqual(['Vote: Worth it?aborted']);
  });

  test('draws the model, finds a microflow, and runs it from its form', async () => {
    const { app, base } = await served(readFileSync('examples/bank/bank.mdl', 'utf8'));
    const from = await app.create('Bank.Account', { Number: 'A-1', Balance: '100' });
    await app.create('Bank.Account', { Number: 'B-1' });
    const balances = () => app.column('Bank.Account', 'Balance', { orderBy: [{ field: 'Number' }] });
    const { page, click } = await signIn(base, OWNER_TOKEN, 'model');
    await click('Bank.Account', 'link');
    expect(await page.locator('pre').innerText()).toContain('Balance: Decimal');
    await page.getByLabel('Search the model').fill('Transfer');
    await page.getByRole('link', { name: /^Bank.Transfer microflow/ }).click();
    await page.locator('.step.choice').first().waitFor();

    await click('Data', 'link');
    await click('Transfer', 'link');
    await page.getByLabel('Payment_From').selectOption(from.id);
    await page.getByLabel('ToNumber').fill('B-1');
    await page.getByLabel('Amount').fill('12.50');
    await click('Dry run');
    await page.getByText('Dry run: nothing was changed').waitFor();
    expect(await balances()).toEqual(['100', '0']);
    await click('Run');
    await page.getByText('It has run').waitFor();
    expect(await balances()).toEqual(['87.5', '12.5']);
  });
});
