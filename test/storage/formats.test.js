import { readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { FORMAT_MIGRATIONS } from '../../src/storage/format.ts';
import { refusal, runSql } from '../support/app.js';
import { overHttp } from '../support/clients.js';
import { json } from '../support/command.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { codeFor } from '../support/totp.js';
import { newVisitor } from '../support/visitor.js';
import { restore } from './support.js';

const FORMATS = FORMAT_MIGRATIONS.map((_, step) => step + 1);

async function open(target) {
  const workspace = await openWorkspace(target);
  onTestFinished(() => workspace.close());
  return workspace;
}

/** Makes a dump as if the user who runs the tests had made it a minute ago. */
function asIfRecent(format) {
  const [earlier, later] = [Date.now() - 60_000, Date.now() + 600_000];
  const drafts = `UPDATE sys_drafts SET holder = 'owner ${userInfo().username}';`;
  const signIns = `UPDATE sys_second_factors SET last_step = 0;
    UPDATE sys_grants SET created_at = ${earlier}, renewed_at = ${earlier}, expires_at = ${later};`;
  return (format >= 2 ? drafts : '') + (format >= 6 ? signIns : '');
}

const builtInsOf = (target) =>
  runSql(
    target,
    "SELECT kind, element, shape FROM sys_storage WHERE element LIKE 'built-in:%' AND parked_in IS NULL ORDER BY 1, 2",
  );

onEachEngine('stored formats', (engine) => {
  const fresh = {};
  beforeAll(async () => {
    const target = await engine.newTarget();
    const workspace = await openWorkspace(target);
    fresh.plain = await builtInsOf(target);
    await workspace.apply(
      'create entity W.Case (); create workflow W.Empty parameter $Case: W.Case begin end workflow;',
    );
    fresh.withWorkflow = await builtInsOf(target);
    await workspace.close();
  });

  // An upgrade is slow, so the tests of a format share one workspace, in this order.
  describe.each(FORMATS)('a workspace of format %i', (format) => {
    const since = (first) => (format >= first ? test : () => {});
    let target;
    let owner;
    beforeAll(async () => {
      target = await restore(engine, format, asIfRecent(format));
      owner = await openWorkspace(target);
    });
    afterAll(() => owner?.close());
    const jobs = async (state) => (await owner.call('list_jobs', { state })).jobs;

    test('gets every built-in table and column that a new workspace has', async () => {
      expect(await builtInsOf(target)).toEqual(format < 7 ? fresh.plain : fresh.withWorkflow);
    });

    test('keeps its records, rules, keys and history', async () => {
      const demo = await overHttp((await owner.serveHttp({ port: 0, worker: false })).url, 'sample-key');
      const { user } = await demo.call('list_objects');
      const [item, gift] = (await demo.call('query_records', { objectName: 'Item' })).records;
      expect(await demo.call('get_record', { objectName: 'Item', recordId: item.id })).toEqual({
        id: item.id,
        $type: 'S.Item',
        $version: 1,
        Name: 'Café',
        Count: -3,
        Big: '9007199254740993',
        Price: '-12.34',
        Paid: true,
        Due: '2026-01-31T09:30:00.123Z',
        State: 'Open',
        Number: '10',
        Bytes: 'AP8A',
        Item_Parent: null,
        Item_Viewers: [],
        owner: user.id,
      });
      expect(gift).toEqual({ id: gift.id, $type: 'S.Gift', $version: format < 3 ? 1 : 2, Name: 'Gift' });
      const create = { objectName: 'Item', data: { Name: 'New' } };
      expect((await demo.call('create_record', create)).record).toMatchObject({
        id: `${Number(gift.id) + 1}`,
        Number: '12',
      });
      expect((await demo.refusal('create_record', create)).code).toBe('DUPLICATE_VALUE');

      expect((await refusal(owner.call('delete_record', { objectName: 'Item', recordId: item.id }))).code).toBe(
        'DELETE_PREVENTED',
      );
      expect((await owner.call('list_changes')).changes.slice(-2)).toMatchObject([
        { change: 2 },
        { author: 'owner', message: 'Start' },
      ]);
    });

    since(2)('keeps logic, drafts, other languages and the audit trail', async () => {
      expect((await owner.call('run_action', { actionName: 'S.Twice', params: { N: 4 } })).result).toBe(8);
      expect((await owner.call('query_records', { objectName: 'S.Names' })).total).toBe(3);
      expect((await owner.call('query_mdl', { script: 'describe page S.Start' })).results[0].mdl).toContain('Hello');
      expect((await owner.call('run_action', { actionName: 'S.Answer' })).result).toEqual({ value: 1 });
      expect((await owner.call('flow-code-run', { qname: 'S.Answer' })).result).toEqual({ value: 2 });
      expect((await owner.call('execute_gnn_model', { name: 'Cart', steps: 2, seed: 1 })).steps).toHaveLength(2);
      expect(JSON.stringify(await owner.call('gx_read', { name: 'Greet' }))).toContain("msg('Olá')");

      const [update] = (await owner.call('query_audit', { objectName: 'Gift', op: 'update' })).entries;
      await owner.call('restore_records', { call: update.call });
      expect((await owner.call('get_record', { objectName: 'Gift', recordId: update.recordId })).Note).toBe('Hidden');
    });

    since(3)('keeps checks, managed roles and secrets', async () => {
      const { results } = await owner.call('query_mdl', {
        script: 'describe S.Gift; describe user role Lead; describe S.ApiKey',
      });
      expect(results.map(({ mdl }) => mdl)).toEqual([
        expect.stringContaining('with check [Count = 2]'),
        expect.stringContaining('ManageableRoles: (Buyer)'),
        expect.stringContaining('[secret S_APIKEY]'),
      ]);
      expect((await owner.call('run_action', { actionName: 'S.KeyLength' })).result).toBe('sample-secret'.length);
    });

    since(4)('keeps the guest role', async () => {
      const { results } = await owner.call('query_mdl', { script: 'describe app security' });
      expect(results[0].mdl).toContain('GuestUserRole: Lead');
    });

    since(5)('keeps its zone, dates, keys, order and replacements', async () => {
      expect((await owner.call('list_objects', {})).timeZone.name).toBe('America/Chicago');
      const [{ Day, Opens, Visit_Room }] = (await owner.call('query_records', { objectName: 'Visit' })).records;
      expect([Day, Opens]).toEqual(['2026-06-01', '2026-06-01T09:00:00.000']);
      const create = (objectName, data) => owner.call('create_record', { objectName, data });
      await expect(create('Visit', { Day, Visit_Room })).rejects.toMatchObject({ code: 'DUPLICATE_VALUE' });
      await expect(create('Visit', { Day })).rejects.toThrow('Visit_Room');
      await create('Room', { Name: 'Ärmel' });
      const { records } = await owner.call('query_records', { objectName: 'Room', orderBy: [{ field: 'Name' }] });
      expect(records.map(({ Name }) => Name)).toEqual(['Ärmel', 'Élysée', 'foyer']);
      expect((await owner.call('run_action', { actionName: 'S.Six' })).result).toBe(6);
    });

    since(6)('keeps files, styles, second factors and connected agents', async () => {
      const members = JSON.parse(readFileSync(new URL(`formats/${format}.json`, import.meta.url), 'utf8'));
      const { password, setupKey, client_id, refresh_token } = members[engine === sqlite ? 'sqlite' : 'postgres'];
      const [{ id: recordId }] = (await owner.call('query_records', { objectName: 'Receipt' })).records;
      const contents = async () =>
        atob((await owner.call('get_record', { objectName: 'Receipt', recordId, fields: ['Contents'] })).Contents);
      expect(await contents()).toBe('Second');
      const [last] = (await owner.call('query_audit', { objectName: 'Receipt', op: 'update' })).entries;
      await owner.call('restore_records', { call: last.call });
      expect(await contents()).toBe('First');

      const { request, submit, signIn } = newVisitor('http://localhost', {
        send: await owner.createHandler({ web: true, worker: false }),
      });
      expect((await request('assets/theme.css')).text).toContain('.late');
      expect((await request('img/S.Images.Dot')).text).toContain('<svg');
      const body = new URLSearchParams({ grant_type: 'refresh_token', client_id, refresh_token });
      expect((await request('oauth/token', { method: 'POST', body })).text).toContain('access_token');
      await submit(await signIn('member', password), { code: codeFor(setupKey) });
      expect((await request('account')).text).toContain('Sample');
    });

    since(7)('keeps the states of its jobs and schedules', async () => {
      const titles = async (state) => (await jobs(state)).map(({ title }) => title).sort();
      expect(await titles('waiting')).toEqual([expect.stringMatching(/^Timer/), 'W.Note']);
      expect([await titles('failed'), await titles('held')]).toEqual([['W.Divide'], ['Mail from W.Place']]);
      expect((await owner.call('list_schedules', {})).schedules).toMatchObject([{ state: 'paused' }]);
    });

    since(7)('keeps its data steps and stored tests', async () => {
      const total = async () => (await owner.call('query_records', { objectName: 'Order' })).records[0].Total;
      expect(await total()).toBe(3);
      await owner.call('revert_change', { change: 3, confirm: true });
      expect(await total()).toBe(1);
      await owner.apply('update W.Order set Total = 4;', { confirm: true });
      const widened = owner.apply('grant create, write * on entity W.Order to W.Judge;');
      await expect(widened).rejects.toThrow('W.JudgesOnlyRead');
    });

    since(7)('goes on with its jobs and workflows', async () => {
      const order = async () => (await owner.call('query_records', { objectName: 'Order' })).records[0];
      const [failed] = await jobs('failed');
      owner.setClock(new Date('2100-01-01T01:00Z'));
      await owner.runJobs();
      await owner.call('retry_job', { jobId: failed.id });
      await owner.runJobs();
      expect(await order()).toMatchObject({ Log: 'asked;billed;', Total: 2 });
      expect(await jobs('failed')).toEqual([]);
      await owner.call('retry_job', { jobId: (await jobs('held'))[0].id });
      expect(await owner.runJobs()).toMatchObject({ held: 1, failed: 0 });

      const { values } = await owner.apply(
        "alter workflow W.Approval { insert after Vote { call microflow W.Note(Text = 'ended'); } };",
      );
      expect(values).toEqual(['Lets 1 instance of W.Approval go on']);
      owner.setClock(new Date('2100-01-03'));
      await owner.runJobs();
      const tasksOf = async (as) => (await owner.call('list_tasks', {}, { as })).tasks;
      expect(await tasksOf('ann')).toEqual([]);
      await owner.call('complete_task', { taskId: (await tasksOf('bob'))[0].id, outcome: 'Yes' }, { as: 'bob' });
      await owner.runJobs();
      expect((await order()).Log).toBe('asked;billed;reminded;approved;ended;');
      expect((await jobs('done')).filter(({ title }) => title.includes('W.Nightly'))).toEqual([]);
    });

    test('keeps the values of a dropped attribute apart from a new one, and brings them back', async () => {
      const [{ mdl }] = (await owner.call('query_mdl', { script: 'describe module S with all' })).results;
      const script = `${mdl} create or modify demo user 'demo' password 'sample' (Buyer); alter entity S.Item add attribute Gone: String;`;
      const { plan, change } = await owner.call('apply_mdl', { script });
      expect(plan).toEqual(['Modified entity: S.Item']);
      expect(await runSql(target, 'SELECT gone, gone_2 FROM s$item WHERE gone IS NOT NULL')).toEqual([
        ['parked', null],
      ]);
      for (const one of [change, 2]) await owner.call('revert_change', { change: one, confirm: true });
      const { records } = await owner.call('query_records', { objectName: 'Item', fields: ['Gone'] });
      expect(records.map(({ Gone }) => Gone)).toEqual(['parked', null, null]);
    });
  });

  test('of the keys of format 2, those that a token made end with its link', async () => {
    const linked = `INSERT INTO sys_identities VALUES ('https://issuer.example', 'u-1', 2);
      INSERT INTO sys_keys (hash, id, prefix, user_id, scopes, created_at, created_by)
      SELECT 'other', 'key_by_token', prefix, user_id, scopes, created_at, 'demo' FROM sys_keys;`;
    const target = await restore(engine, 2, linked);
    const states = async () =>
      (await json(target, 'key', 'list')).map(({ madeBy, status }) => `${madeBy} ${status}`).sort();
    expect(await states()).toEqual(['demo active', 'owner active']);
    await json(target, 'user', 'unlink', '--issuer', 'https://issuer.example', '--subject', 'u-1');
    expect(await states()).toEqual(['demo revoked', 'owner active']);
  });

  test.each([
    ['apply_mdl', true],
    ['update_record', false],
  ])('switching demo users on, where %s deactivated one in format 2, makes Active %s', async (tool, active) => {
    const deactivated = `UPDATE "system$user" SET active = FALSE;
      UPDATE sys_audit SET tool = '${tool}', record_id = 2, after_image = '{"built-in:entity:System.User.Active":false}'
      WHERE id = 4;`;
    const workspace = await open(await restore(engine, 2, deactivated));
    for (const state of ['off', 'on']) await workspace.apply(`alter project security demo users ${state};`);
    expect((await workspace.call('list_users', {})).users).toMatchObject([{ enabled: active }]);
  });
});
