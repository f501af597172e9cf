import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { queueClause, queueText } from '../../src/mendix/decode/queue.ts';
import { Part } from '../../src/mendix/part.ts';
import { newApp, refusal } from '../support/app.js';
import { overHttp } from '../support/clients.js';
import { json, modelwright, serveHttp } from '../support/command.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';

const MODEL = `
  create enumeration Q.Size (Small, Large);
  create entity Q.Item (Name: String(100));
  create entity Q.Note (Text: String(200));
  create non-persistent entity Q.Draft (Name: String(100));
  create constant Q.Width type Integer default 4;
  create queue Q.Slow (Parallelism: '@Q.Width', ClusterWide: true);
  create module role Q.User; create user role Clerk (Q.User);
  create java action Q.Ping (Text: String) returns Boolean;
  create microflow Q.Write ($Text: String) begin create Q.Note (Text = $Text) commit; end;
  create microflow Q.Name ($Item: Q.Item) begin create Q.Note (Text = $Item/Name) commit; end;
  create microflow Q.Who () begin create Q.Note (Text = $currentUser/Name) commit; end;
  create microflow Q.Fail () begin create Q.Note (Text = 'lost') commit; throw 'Salary 900 is wrong'; end;
  create microflow Q.All ($Size: Enumeration(Q.Size), $Sum: Decimal, $Id: Long, $Day: Date, $Items: List of Q.Item, $None: Q.Item) begin
    $Count = count($Items);
    create Q.Note (Text = getKey($Size) + ' ' + toString($Sum) + ' ' + toString($Id) + ' '
      + formatDateTime($Day, 'yyyy-MM-dd') + ' ' + toString($Count) + ' ' + toString($None = empty)) commit;
  end;
  create microflow Q.Go () begin end;`;

const go = (body) => `create or modify microflow Q.Go () begin ${body} end; grant execute on microflow Q.Go to Q.User;`;
const later = (call) => `call microflow Q.${call} in queue Q.Slow`;

onEachEngine('a queue', (engine) => {
  let [app, now] = [undefined, Date.parse('2030-01-01')];
  const pings = [];
  const perform = async (body, as, more) => {
    await app.apply(go(body));
    return app.call('run_action', { actionName: 'Q.Go', ...more }, { as });
  };
  const records = async (objectName) => (await app.call('query_records', { objectName })).records;
  const notes = async () => (await records('Note')).map(({ Text }) => Text).sort();
  const jobs = async (state) => (await app.call('list_jobs', { state })).jobs;
  const runAfter = (ms) => {
    now += ms;
    app.setClock(new Date(now));
    return app.runJobs();
  };

  beforeAll(async () => {
    app = await openWorkspace(await engine.newTarget(), { javaActions: { 'Q.Ping': (...given) => pings.push(given) } });
    await app.apply(MODEL);
    for (const name of ['ann', 'bob']) await app.addUser(name, { roles: ['Clerk'] });
  });
  beforeEach(async () => {
    const quiet = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    await runAfter(100 * 86_400_000);
    await perform('retrieve $N from Q.Note; delete $N; retrieve $I from Q.Item; delete $I;');
    return () => quiet.mockRestore();
  });
  afterAll(() => app.close());

  test.each([
    [`${later("Write(Text = 'a')")};`, ['a']],
    [`$I = create Q.Item; ${later('Name(Item = $I)')}; change $I (Name = 'late') commit;`, ['late']],
    [
      `$I = create Q.Item commit; $L = create list of Q.Item; add $I to $L; ${later(
        'All(Size = Q.Size.Large, Sum = 0.10000000001, Id = 9007199254740993, Day = dateTime(2031, 2, 3), Items = $L, None = empty)',
      )};`,
      ['Large 0.10000000001 9007199254740993 2031-02-03 1 true'],
    ],
    [`$I = create Q.Item; ${later('Name(Item = $I)')}; call microflow Q.Fail() on error begin return; end error;`, []],
    [
      `$I = create Q.Item (Name = 'x') commit;
       call java action CommunityCommons.executeMicroflowInBackground(microflow = Q.Name, contextObject = $I);
       call java action CommunityCommons.executeMicroflowInBatches(xpath = '//Q.Item', microflow = Q.Name, waitUntilFinished = false);`,
      ['x', 'x'],
    ],
  ])('runs after the commit: %s', async (body, expected) => {
    await perform(body);
    expect(await notes()).toEqual([]);
    expect(await app.runJobs()).toMatchObject({ done: expected.length, failed: 0 });
    expect(await notes()).toEqual(expected);
  });

  test.each([
    [`$I = create Q.Item; ${later('Name(Item = $I)')};`, 'must be committed'],
    [`$I = create Q.Item commit; change $I (Name = 'x'); ${later('Name(Item = $I)')};`, 'must be committed'],
    [`${later('Who()')}; throw 'No';`, 'No'],
  ])('is left empty by a call that fails: %s', async (body, message) => {
    expect((await refusal(perform(body))).message).toContain(message);
    expect(await jobs()).toEqual([]);
  });

  test('runs as the user, and the audit trail says so', async () => {
    await perform(`${later('Who()')};`, 'ann', { dryRun: true });
    await perform(`${later('Who()')}; call java action Q.Ping(Text = 'hi') in queue Q.Slow;`, 'ann');
    await app.runJobs();
    expect([await notes(), pings]).toEqual([['ann'], [[{ Text: 'hi' }, { user: 'ann' }]]]);
    const { call } = (await jobs('done')).find(({ title }) => title === 'Q.Who');
    const { entries } = await app.call('query_audit', { call });
    expect(entries).toMatchObject([{ author: 'ann', tool: 'job', action: 'Q.Who' }]);
  });

  test('retries as its call says, and then waits for a person', async () => {
    await perform(`${later('Fail()')} retry fixed (Retries: 2, Interval: 1, IntervalType: Minutes);`);
    const seen = [];
    for (const ms of [0, 59_000, 1000, 60_000]) seen.push(await runAfter(ms));
    expect(seen.map(({ retried, failed }) => `${retried} ${failed}`)).toEqual(['1 0', '0 0', '1 0', '0 1']);
    const list = await app.call('list_jobs', { queue: 'q.slow' });
    expect(list.queues).toMatchObject([{ name: 'Q.Slow', failed: 1, waiting: 0 }]);
    expect(list.jobs).toMatchObject([{ state: 'failed', attempts: 3, error: expect.stringContaining('Salary 900') }]);
    await app.call('retry_job', { jobId: list.jobs[0].id });
    expect(await jobs()).toMatchObject([{ state: 'waiting', attempts: 0 }]);
    expect((await refusal(app.call('retry_job', { jobId: list.jobs[0].id }))).code).toBe('CONFLICT');
    for (let attempt = 0; attempt < 3; attempt++) await runAfter(60_000);
    expect([await jobs(), await notes()]).toMatchObject([[{ state: 'failed', attempts: 3 }], []]);
  });

  test('follows a rename, and a job whose microflow was dropped runs after a revert', async () => {
    await app.apply("create microflow Q.Old () begin create Q.Note (Text = 'old') commit; end;");
    await perform(`${later('Old()')};`);
    await app.apply('rename microflow Q.Old to New;');
    const { change, warnings } = await app.apply(`${go('')} drop microflow Q.New;`, { confirm: true });
    expect(warnings).toMatchObject([{ message: expect.stringMatching(/^1 waiting job of Q.New will fail/) }]);
    await app.runJobs();
    const [{ id, error }] = await jobs('failed');
    expect(error).toContain('Q.Old no longer exists');
    await app.call('revert_change', { change, confirm: true });
    await app.call('retry_job', { jobId: id });
    await app.runJobs();
    expect(await notes()).toEqual(['old']);
  });

  test('follows the rename of a parameter, and of a flow', async () => {
    const pair = (first) => `create or modify microflow Q.Pair ($${first}: String, $B: String)
      begin create Q.Note (Text = $${first} + $B) commit; end;`;
    const flowSource = 'function Main() { record.create({ objectName: "Q.Note", data: { Text: "flow" } }) }';
    await app.apply(`${pair('A')} create module Far;`);
    await app.call('flow-set', { name: 'Far.Job', flowSource });
    await perform(`${later("Pair(B = 'b', A = 'a')")}; call microflow Far.Job() in queue Q.Slow;`);
    const { warnings } = await app.apply(`${go('')} ${pair('First')} rename module Far to Near;`);
    expect(warnings).toMatchObject([{ message: '1 waiting job of Q.Pair will pass $A as $First.' }]);
    await app.runJobs();
    expect(await notes()).toEqual(['ab', 'flow']);
  });

  test('a change warns of the jobs whose argument no longer fits its parameter', async () => {
    const take = (type) => `create or modify microflow Q.Take ($N: ${type}) begin end;`;
    await app.apply(take('Integer'));
    await perform(`${later('Take(N = 1)')};`);
    expect((await app.apply(`${go('')} ${take('Decimal')}`, { dryRun: true })).warnings).toEqual([]);
    const { warnings } = await app.apply(`${go('')} ${take('String')}`);
    expect(warnings).toMatchObject([
      { message: expect.stringMatching(/^1 waiting job of Q.Take .*\$N.* a String.* fail/) },
    ]);
    expect(await app.runJobs()).toMatchObject({ failed: 1 });
  });

  test("a job ends with its user's access, and an administrator cannot read or repeat another's", async () => {
    await app.apply(go(`${later('Fail()')};`));
    const server = await app.serveHttp({ port: 0, worker: false, toolsets: ['data', 'admin'] });
    const [ann, bob] = [await app.createKey('ann'), await app.createKey('bob', { scopes: ['admin'] })];
    const [asAnn, asBob] = [await overHttp(server.url, ann.key), await overHttp(server.url, bob.key)];
    await asAnn.call('run_action', { actionName: 'Q.Go' });
    await app.runJobs();
    const [{ id: jobId, error }] = (await asBob.call('list_jobs')).jobs;
    expect([error, (await asBob.refusal('retry_job', { jobId })).code]).toEqual(['ACTION_FAILED', 'FORBIDDEN']);
    await server.close();
    const retry = async () => {
      await app.call('retry_job', { jobId });
      await app.runJobs();
      return (await jobs())[0].error;
    };
    await app.revokeKey(ann.id);
    expect(await retry()).toContain('has lost its access');
    const { id } = (await records('System.User')).find(({ Name }) => Name === 'ann');
    await app.call('update_record', { objectName: 'System.User', recordId: id, data: { Blocked: true } });
    expect(await retry()).toContain('is blocked');
  });
});

test('wrong words about queues are refused', async () => {
  const app = await newApp(sqlite, `${MODEL} ${go(`${later('Who()')} retry exponential (Retries: 2);`)}`);
  expect((await app.mdl('describe microflow Q.Go'))[0]).toContain(
    'retry exponential (Retries: 2, InitialInterval: 1, MaximumInterval: 86400, IntervalType: Seconds)',
  );
  for (const [script, message] of [
    ['create queue Q.A (Paralelism: 2);', /Did you mean parallelism/i],
    ['create queue Q.A (Parallelism: 0);', 'from 1'],
    ["create queue Q.A (Parallelism: '@Q.Widht');", 'Q.Width'],
    ['create queue Q.A (ClusterWide: maybe);', 'true'],
    ['drop queue Q.Slow;', 'still used by the microflow Q.Go'],
    ['drop constant Q.Width;', 'still used by the queue Q.Slow'],
    [go('call microflow Q.Who() in queue Q.Slwo;'), 'Q.Slow'],
    [go(`${later('Who()')} retry fixed (Retrys: 1);`), /Did you mean retries/i],
    [`create microflow Q.Take ($D: Q.Draft) begin ${later('Take(D = $D)')}; end;`, 'only persistent objects'],
  ])
    expect(JSON.stringify(await refusal(app.apply(script))), script).toMatch(message);
  await app.apply('rename constant Q.Width to Span; rename queue Q.Slow to Quick;');
  expect((await app.mdl('describe queue Q.Quick; describe microflow Q.Go')).join()).toMatch(
    /@Q.Span.*in queue Q.Quick/s,
  );
});

test("a Mendix project's queues and retries become MDL", () => {
  const config = { parallelismExpression: '@Q.Width', clusterWide: true };
  expect(queueText({ name: 'Q.Slow', folder: '', root: new Part({ config }) }).write()[0].text).toContain(
    "queue Q.Slow (Parallelism: '@Q.Width', ClusterWide: true);",
  );
  const retry = { $Type: 'Queues$QueueFixedRetry', retries: 5, interval: 10, intervalType: 'Minutes' };
  expect(queueClause(new Part({ queueSettings: { queue: 'Q.Slow', retry } }))).toBe(
    ' in queue Q.Slow retry fixed (Retries: 5, Interval: 10, IntervalType: Minutes)',
  );
});

test('commands leave jobs to a server, and a copy runs none until it is told to', async () => {
  const { target, workspace } = await newApp(sqlite, `${MODEL} ${go(`${later("Write(Text = 'a')")};`)}`);
  const [clone, backup, cases] = ['clone.db', 'backup.db', 'a.test.mdl'].map((name) => join(scratchFolder(), name));
  const called = await modelwright(['-p', target, 'call', 'run_action', '--params', '{"actionName": "Q.Go"}']);
  expect(called.stderr).toContain('modelwright jobs run');
  writeFileSync(cases, '/** @test later\n@verify select count(*) from Q.Note = 1 */\ncall microflow Q.Go();\n/');
  const [tested, ...copies] = await Promise.all([
    modelwright(['-p', target, 'test', cases]),
    json(target, 'clone', clone),
    json(target, 'backup', backup),
  ]);
  expect([tested.status, ...copies.map(({ jobsPaused }) => jobsPaused)], tested.stdout).toEqual([0, true, true]);

  const server = await serveHttp(clone, '--insecure-local');
  await vi.waitFor(() => expect(server.output()).toContain('this workspace is a clone'), 20_000);
  const metrics = async () => (await fetch(new URL('/metrics', server.url))).text();
  expect(await metrics()).toContain('modelwright_jobs{queue="Q.Slow",state="waiting"} 1');
  await json(clone, 'jobs', 'resume');
  await vi.waitFor(async () => expect(await metrics()).toContain('{kind="call",outcome="done"} 1'), 20_000);

  await json(target, 'jobs', 'pause', '--queue', 'Q.Slow');
  expect((await workspace.runJobs()).done).toBe(0);
  expect((await json(target, 'jobs', 'cancel', '--all', 'waiting')).jobs).toHaveLength(1);

  await workspace.apply(go('call java action CommunityCommons.RunMicroflowAsyncInQueue(microflow = Q.Fail);'));
  await workspace.call('run_action', { actionName: 'Q.Go' });
  expect(await modelwright(['-p', target, 'jobs', 'run'])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('1 failed'),
  });
  expect((await json(target, 'purge', '--confirm')).plan).toContain('Purged 1 failed job');
});
