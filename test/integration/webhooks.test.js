import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { refusal, runSql } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';

const KEY = Buffer.from('a key of twenty-four bytes or more');

const MODEL = `
create entity M.Claim (Amount: Decimal);
create microflow M.Approve ($Url: String) begin
  $Claim = create M.Claim (Amount = 12.5) commit;
  call java action Modelwright.SendWebhook(Url = $Url + '?t=[secret PATH]', Secret = '[secret HOOK]', Type = 'claim.approved', Data = $Claim);
end;
create microflow M.Raw ($Url: String, $With: String, $Json: String) begin
  call java action Modelwright.SendWebhook(Url = $Url, Secret = if $With = empty then '[secret HOOK]' else $With, Type = 'raw', Json = $Json);
end;`;

const FLOW = `function Hook({ input }) {
  return webhook.send({ url: input.url, secret: "[secret HOOK]", type: "flow.ran", data: { n: 1 } });
}`;

const isSigned = ({ headers, body }) =>
  headers['webhook-signature'] ===
  `v1,${createHmac('sha256', KEY).update(`${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`).digest('base64')}`;

onEachEngine('a webhook', (engine) => {
  let [target, app, url, requests, answer, now] = [];
  const receiver = createServer(async (request, response) => {
    requests.push({ path: request.url, headers: request.headers, body: await text(request) });
    response.writeHead(await answer(), { location: '/moved' }).end();
  });
  const act = (actionName, params) => app.call('run_action', { actionName, params });
  const jobs = async () => (await app.call('list_jobs')).jobs;

  beforeAll(async () => {
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
    [target, url, now] = [
      await engine.newTarget(),
      `http://127.0.0.1:${receiver.address().port}`,
      Date.parse('2030-01-01'),
    ];
    app = await openWorkspace(target, { allowOutbound: [url], clock: new Date(now) });
    await app.apply(MODEL);
    expect(await app.call('flow-set', { name: 'M.Hook', flowSource: FLOW })).toMatchObject({ ok: true });
  });
  beforeEach(async () => {
    [requests, answer] = [[], () => 204];
    await runSql(target, 'DELETE FROM sys_jobs');
    vi.stubEnv('MODELWRIGHT_SECRET_HOOK', `whsec_${KEY.toString('base64')}`);
    vi.stubEnv('MODELWRIGHT_SECRET_PATH', 'Zk39dkQp01xx');
    const quiet = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    return () => [quiet.mockRestore(), vi.unstubAllEnvs()];
  });
  afterAll(() => Promise.all([app.close(), once(receiver.close(), 'close')]));

  test('is signed, and tried again under one id after a 503 or a redirect, while the caller keeps its writes', async () => {
    await act('M.Approve', { Url: url });
    await act('M.Hook', { url: `${url}/flow` });
    expect(JSON.stringify(await runSql(target, 'SELECT payload FROM sys_jobs'))).not.toMatch(/whsec|Zk39/);
    for (const status of [503, 302, 200]) {
      // A write of the receiver's shows that the sender holds no lock.
      answer = () => app.call('create_record', { objectName: 'Claim', data: {} }).then(() => status);
      await app.runJobs();
      now += 60_000;
      app.setClock(new Date(now));
    }
    expect(requests.map(isSigned)).toEqual(Array(6).fill(true));
    const own = requests.filter(({ path }) => path === '/?t=Zk39dkQp01xx');
    expect([own.length, new Set(own.map(({ headers, body }) => headers['webhook-id'] + body)).size]).toEqual([3, 1]);
    const { data, ...event } = JSON.parse(own[0].body);
    expect(event).toEqual({ type: 'claim.approved', timestamp: '2030-01-01T00:00:00.000Z' });
    expect(await app.call('get_record', { objectName: 'Claim', recordId: data.id })).toMatchObject({
      Amount: data.Amount,
    });
    expect(await jobs()).toMatchObject([{ state: 'done' }, { state: 'done' }]);
  });

  test('keeps numbers exact, and ends at a 410', async () => {
    answer = () => 410;
    await act('M.Raw', { Url: url, With: null, Json: '[9007199254740993]' });
    expect(await app.runJobs()).toMatchObject({ failed: 1 });
    expect(requests[0].body).toContain('"data":[9007199254740993]');
  });

  test.each([
    ['its host is not allowed', (own) => own.replace('127.0.0.1', 'localhost'), {}, '--allow-outbound'],
    ['its secret is not set', String, { HOOK: '' }, 'secret set HOOK'],
    ['its secret is too short', String, { HOOK: 'whsec_c2hvcnQ=' }, 'random bytes'],
    ['its secret is bound to another host', String, { HOOK_HOSTS: 'example.com' }, 'not bound'],
  ])('is held while %s', async (_, address, variables, why) => {
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(`MODELWRIGHT_SECRET_${name}`, value);
    await act('M.Approve', { Url: address(url) });
    await app.runJobs();
    expect([await jobs(), requests]).toMatchObject([[{ state: 'held', error: expect.stringContaining(why) }], []]);
  });

  test.each([
    [{ Json: '1, "type": "forged"' }, 'not valid JSON'],
    [{ With: '[secret HOOK]' }, 'signed with one of the secrets'],
    [{ Url: 'file:///x' }, 'no http://'],
  ])('is refused with %j', async (params, message) => {
    expect((await refusal(act('M.Raw', { Url: url, With: null, Json: null, ...params }))).message).toContain(message);
  });
});
