import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { accessibilityFaults } from '../support/axe.js';
import { hasChromium, launchChromium } from '../support/browser.js';
import { overHttp } from '../support/clients.js';
import { sqlite } from '../support/engines.js';
import { withQuickHashes } from '../support/hashes.js';
import { startMailServer } from '../support/mail-server.js';

const PASSWORD = 'a long enough password';
const KEY = Buffer.from('a key of twenty-four bytes or more');
const USERS = { ann: 'Approver', bob: 'Approver', cy: 'Approver', dan: 'Employee' };
const [MINUTE, DAY] = [60_000, 86_400_000];

withQuickHashes();

/** It refuses a wrong signature, and is down at first. */
async function startPayroll() {
  const [statuses, accepted] = [[], []];
  const server = createServer(async (request, response) => {
    const [{ headers }, body] = [request, await text(request)];
    const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
    const isSigned = headers['webhook-signature'] === `v1,${createHmac('sha256', KEY).update(signed).digest('base64')}`;
    statuses.push(!isSigned ? 401 : statuses.length === 0 ? 503 : 204);
    if (statuses.at(-1) === 204) accepted.push(JSON.parse(body));
    response.writeHead(statuses.at(-1)).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { statuses, accepted, url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}

const firm = { users: {} };
let [mail, payroll, now] = [undefined, undefined, Date.parse('2030-03-04T09:00Z')];

beforeAll(async () => {
  [mail, payroll] = [await startMailServer(), await startPayroll()];
  const settings = { mail: mail.settings, allowOutbound: [payroll.url], clock: new Date(now) };
  const app = await openWorkspace(await sqlite.newTarget(), settings);
  await app.apply(readFileSync('examples/expenses/expenses.mdl', 'utf8'));
  await app.apply(`create or modify constant Expenses.PayrollUrl type String default '${payroll.url}';`);
  for (const [name, role] of Object.entries(USERS))
    firm.users[name] = await app.addUser(name, { roles: [role], data: { Email: `${name}@example.com` } });
  const server = await app.serveHttp({ port: 0, web: true, worker: false });
  Object.assign(firm, { app, url: server.url });
  return async () => {
    await server.close();
    await Promise.all([app.close(), mail.close(), payroll.close()]);
  };
});

beforeEach(() => {
  vi.stubEnv('MODELWRIGHT_SECRET_PAYROLL_HOOK', `whsec_${KEY.toString('base64')}`);
  for (const received of [mail.received, payroll.statuses, payroll.accepted]) received.length = 0;
});

function pass(milliseconds) {
  now += milliseconds;
  firm.app.setClock(new Date(now));
  return firm.app.runJobs();
}

const mails = () => mail.received.map(({ to, header }) => `${to} ${header('Subject')}`);

async function expectReminderOnlyFor(name) {
  await pass(2 * DAY - MINUTE);
  expect(mails()).toEqual([]);
  await pass(MINUTE);
  expect(mails()).toEqual([`${name}@example.com Reminder: Taxi`]);
}

async function expectApproval() {
  await pass(0);
  expect(payroll.statuses).toEqual([503]);
  await pass(2 * DAY);
  expect(payroll.statuses).toEqual([503, 204]);
  expect(payroll.accepted).toMatchObject([{ type: 'claim.approved', data: { Amount: '42.5', Status: 'Approved' } }]);
  expect(mails().slice(1)).toEqual(['ann@example.com Approved: Taxi']);
  expect(mail.received[1].raw).toContain('Take the train next time');
  const { instances } = await firm.app.call('manage_workflows', { state: 'Completed' });
  expect(instances.map(({ context }) => context.id)).toContain(payroll.accepted[0].data.id);
}

test('agents take an expense claim to its end over MCP, and the rules hold on the way', async () => {
  const connect = async (name) => overHttp(firm.url, (await firm.app.createKey(name)).key);
  const [ann, bob, cy, dan] = await Promise.all(Object.keys(USERS).map(connect));
  const create = (objectName, data) => ann.call('create_record', { objectName, data });
  const { id } = await create('Claim', { Title: 'Taxi', Amount: '42.50' });
  const claim = { objectName: 'Claim', recordId: id };
  const submit = { actionName: 'Expenses.Submit', params: { Claim: id } };
  expect((await ann.refusal('run_action', submit)).message).toContain('needs a receipt');
  const { id: receipt } = await create('Receipt', { Receipt_Claim: id });
  await ann.call('put_file', { recordId: receipt, name: 'taxi.txt', text: 'Fare 42.50' });
  await ann.refusal('update_record', { ...claim, data: { Status: 'Approved' } });
  await bob.refusal('run_action', submit);
  await ann.call('run_action', submit);
  await pass(0);

  const [task] = (await bob.call('list_tasks')).tasks;
  expect(task).toMatchObject({ outcomes: ['Approve', 'Reject'], record: { Title: 'Taxi' } });
  const approve = { taskId: task.id, outcome: 'Approve' };
  for (const [who, tool, args] of [
    [ann, 'complete_task', approve],
    [ann, 'run_action', submit],
    [ann, 'update_record', { ...claim, data: { Amount: 4250 } }],
    [ann, 'update_record', { ...claim, data: { ApproverComment: 'Fine' } }],
    [ann, 'delete_record', claim],
    [ann, 'put_file', { recordId: receipt, text: 'Fare 4250' }],
    [ann, 'create_record', { objectName: 'Receipt', data: { Receipt_Claim: id } }],
    [ann, 'delete_record', { objectName: 'Receipt', recordId: receipt }],
    [bob, 'update_record', { ...claim, data: { Amount: 1 } }],
    [dan, 'complete_task', approve],
    [dan, 'get_record', claim],
    [dan, 'get_file', { recordId: receipt }],
  ])
    expect((await who.refusal(tool, args)).code, tool).toMatch(/FORBIDDEN|NOT_FOUND|ACTION_FAILED/);
  const { content } = await bob.client.callTool({ name: 'get_file', arguments: { recordId: receipt } });
  expect(content[1].resource.text).toBe('Fare 42.50');
  await bob.call('complete_task', approve);
  await bob.refusal('complete_task', approve);
  await expectReminderOnlyFor('cy');

  const { tab, outline } = await cy.call('open_page', { page: 'p/my-tasks' });
  expect(outline.join('\n')).toContain("'Claim Taxi'");
  const steps = [
    { do: 'click', row: 1 },
    { do: 'type', widget: 'Approver comment', value: 'Take the train next time' },
    { do: 'click', widget: 'Approve' },
  ];
  expect(JSON.stringify(await cy.call('use_page', { tab, steps }))).toContain('Your decision is recorded: Approve.');
  await expectApproval();
});

test.skipIf(!hasChromium)('people take an expense claim to its end in a browser', { timeout: 120_000 }, async () => {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const button = (page, name) => page.getByRole('button', { name, exact: true }).last();
  const poll = (page) => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
  async function signIn(name, width = 1100) {
    const user = { objectName: 'System.User', recordId: firm.users[name].id };
    await firm.app.call('update_record', { ...user, data: { Password: PASSWORD } });
    const page = await browser.newPage({ viewport: { width, height: 800 } });
    page.setDefaultTimeout(20_000);
    await page.goto(new URL('/login.html', firm.url).href);
    await page.fill('#usernameInput', name);
    await page.fill('#passwordInput', PASSWORD);
    await page.click('#loginButton');
    await page.getByRole('heading', { name: 'My tasks' }).waitFor();
    return page;
  }

  const [ann, bob] = await Promise.all([signIn('ann'), signIn('bob')]);
  await bob.click('.mx-navigationtree >> text=My tasks');
  await ann.click('.mx-navigationtree >> text=Claims');
  await button(ann, 'New claim').click();
  await ann.getByRole('textbox', { name: 'Title' }).fill('Taxi');
  await ann.getByLabel('Amount').fill('42.50');
  await button(ann, 'Save').click();
  await button(ann, 'Add receipt').click();
  await ann.setInputFiles('input[type=file]', {
    name: 'taxi.txt',
    mimeType: 'text/plain',
    buffer: Buffer.from('Fare'),
  });
  await ann.getByRole('dialog').getByRole('button', { name: 'Save' }).click();
  await ann.getByRole('dialog').waitFor({ state: 'hidden' });
  await button(ann, 'Submit').click();
  await ann.getByText('Approval: In progress').waitFor();
  await bob.getByText('No task is waiting for you.').waitFor();
  await pass(0);
  await Promise.all([poll(ann), poll(bob)]);
  await ann.getByText('Waiting for: Review the claim').waitFor();
  expect(await button(ann, 'Open task').count()).toBe(0);
  await ann.close();

  await bob.getByText('Claim Taxi').waitFor();
  expect(await accessibilityFaults(bob)).toEqual([]);
  await bob.getByText('Claim Taxi').click();
  const link = await bob
    .getByRole('link', { name: /taxi\.txt|Download/ })
    .first()
    .evaluate(({ href }) => href);
  expect(await bob.evaluate(async (url) => (await fetch(url)).text(), link)).toBe('Fare');
  await button(bob, 'Approve').dblclick({ delay: 60 });
  await bob.getByText('No task is waiting for you.').waitFor();
  expect(await bob.getByText('Nothing was done').count()).toBe(0);
  await bob.close();
  await expectReminderOnlyFor('cy');

  const cy = await signIn('cy', 375);
  await cy.getByText('Claim Taxi').click();
  await cy.getByText('Decisions so far: 1 of 2.').waitFor();
  await cy.getByText('bob: Approve').waitFor();
  expect(await accessibilityFaults(cy)).toEqual([]);
  expect(await cy.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  await cy.getByLabel('Approver comment').fill('Take the train next time');
  await button(cy, 'Approve').click();
  await cy.getByText('Your decision is recorded: Approve.').waitFor();
  await expectApproval();
});
