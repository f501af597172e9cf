import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { refusal, runSql } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';
import { withQuickHashes } from '../support/hashes.js';
import { startMailServer } from '../support/mail-server.js';
import { newVisitor } from '../support/visitor.js';
import { noticeIn, PASSWORD } from './site.js';

const BASE = 'https://shop.example';
const MODEL = `
create module M; create module role M.User; create user role Staff (M.User);
grant M.User on Administration.Account (read *, write (Email)) where [id = '[%CurrentUser%]'];
create microflow M.Copy () begin
  retrieve $Account from Administration.Account where [Name = 'copied'] first;
  change $Account (Email = 'by-a-job@example.com') commit;
end;
create scheduled event M.Sync (Microflow: M.Copy, Repeat: Daily);`;

onEachEngine('a password link by mail', (engine) => {
  let [target, app, server, send] = [];
  let visitors = 0;
  const visitor = (options) => newVisitor(BASE, { send, address: `127.2.0.${++visitors}`, ...options });
  const addUser = (name, data = { Password: PASSWORD }) =>
    app.addUser(name, { roles: ['Staff'], data: { Email: `${name}@example.com`, ...data } });
  const forgot = async (username, who = visitor()) => who.submit(await who.request('forgot-password'), { username });
  const linksIn = () => server.received.map(({ raw }) => /^https?:\S+/m.exec(raw)[0]);
  async function use(link) {
    const [who, password] = [visitor(), 'another long password'];
    const fields = { link: link.split('#')[1], password, repeated: password };
    return noticeIn(await who.submit(await who.request('password'), fields));
  }

  withQuickHashes();
  beforeAll(async () => {
    [target, server] = [await engine.newTarget(), await startMailServer()];
    app = await openWorkspace(target, { mail: server.settings });
    await app.apply(MODEL);
    send = await app.createHandler({ web: true, publicUrl: BASE, allowHosts: ['other.example'], worker: false });
  });
  beforeEach(() => void server.received.splice(0));
  afterAll(() => Promise.all([app.close(), server.close()]));

  test("leads to the server's own address whatever the Host, works once, and is stored nowhere", async () => {
    await addUser('ann');
    const { url: fromOwner } = await app.call('create_password_link', { user: 'ann' });
    expect((await visitor().request('login.html')).text).toContain('Forgot your password?');
    await forgot('ANN@example.com', newVisitor('https://other.example', { send }));
    let stored;
    server.onMessage = async () => {
      stored = JSON.stringify([
        await runSql(target, 'SELECT * FROM sys_jobs'),
        await runSql(target, 'SELECT * FROM sys_sign_in_links'),
      ]);
    };
    await app.runJobs();
    server.onMessage = undefined;
    const [link] = linksIn();
    expect([server.received[0].to, link.split('#')[0]]).toEqual([['ann@example.com'], `${BASE}/password`]);
    expect(stored).toContain('password link');
    expect(stored).not.toContain(link.split('#')[1]);
    // The owner's, the one that stood for the mail, and the mail's.
    expect(await runSql(target, 'SELECT count(*) FROM sys_sign_in_links')).toEqual([['3']]);
    expect(await use(link)).toContain('Your password is set');
    for (const ended of [link, fromOwner]) expect(await use(ended)).toContain('has been used');
  });

  test('is answered alike for everyone, and sent only to a trusted address of someone who has a password', async () => {
    const { id: recordId } = await addUser('self');
    const change = { objectName: 'Administration.Account', recordId, data: { Email: 'mine@example.com' } };
    await app.call('update_record', change, { as: 'self' });
    await Promise.all([addUser('copied'), addUser('keyed', {}), addUser('fine')]);
    await addUser('blocked', { Password: PASSWORD, Blocked: true });
    await app.call('control_schedule', { name: 'M.Sync', action: 'run' });
    expect(await app.runJobs()).toMatchObject({ done: 1 });
    const answers = new Set();
    for (const name of ['self', 'mine@example.com', 'copied', 'keyed', 'blocked', 'nobody', 'a\0b', 'fine']) {
      const { status, text } = await forgot(name);
      answers.add(status + text);
    }
    expect(await app.runJobs()).toMatchObject({ failed: 0 });
    expect([answers.size, server.received.map(({ to }) => to)]).toEqual([1, [['fine@example.com']]]);
    expect((await refusal(app.call('create_password_link', { user: 'self', send: true }))).message).toContain(
      'trusted',
    );
  });

  test('cannot flood a user, or the job table', async () => {
    await addUser('bob');
    const [who, statuses] = [visitor(), []];
    const page = await who.request('forgot-password');
    while (statuses.length < 21) statuses.push((await who.submit(page, { username: 'bob' })).status);
    await app.runJobs();
    expect([statuses.slice(-2), server.received.length]).toEqual([[200, 429], 3]);
  });

  test('invites a user for an administrator, who does not get to see it', async () => {
    await addUser('cy', {});
    expect(await app.call('create_password_link', { user: 'cy', send: true })).not.toHaveProperty('url');
    await app.runJobs();
    expect(await use(linksIn()[0])).toContain('Your password is set');
  });

  test('that is late neither ends a newer link nor outlives a new password', async () => {
    await Promise.all([addUser('di', {}), addUser('ed')]);
    for (const user of ['di', 'ed']) await app.call('create_password_link', { user, send: true });
    const { url } = await app.call('create_password_link', { user: 'di' });
    const [{ id: recordId }] = (await app.call('query_records', { objectName: 'Account', where: { Name: 'ed' } }))
      .records;
    await app.call('update_record', { objectName: 'Account', recordId, data: { Password: 'a newer long password' } });
    expect([await app.runJobs(), server.received]).toMatchObject([{ failed: 2 }, []]);
    expect(await use(url)).toContain('Your password is set');
  });

  test('is not offered by a server that does not know its own address', async () => {
    const who = newVisitor('http://localhost', { send: await app.createHandler({ web: true, worker: false }) });
    expect((await who.request('login.html')).text).not.toContain('Forgot');
    expect((await who.request('forgot-password')).status).toBe(303);
  });
});
