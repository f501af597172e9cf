import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loopback, newApp } from '../actions/support.js';
import { overStdio } from '../support/clients.js';
import { json } from '../support/command.js';
import { sqlite } from '../support/engines.js';

const TO_BUILD = ['mdl', 'microflows', 'access', 'workflows', 'pages'];

const blocks = (text, fence) =>
  [...text.matchAll(new RegExp(`^\`\`\`${fence}\n(.*?)^\`\`\``, 'gms'))].map(([, block]) => block);
const bytes = (value) => Buffer.byteLength(JSON.stringify(value));

test('an agent builds and tries an application from the guides, in 12 calls and 50 kB', async () => {
  const agent = await overStdio(await sqlite.newTarget());
  const replies = [];
  const call = async (tool, args) => replies[replies.push(await agent.call(tool, args)) - 1];
  const { guides, next } = await call('read_guide', { names: TO_BUILD });
  expect([next, bytes(guides) < 24_000]).toEqual([undefined, true]);
  const text = guides.map((guide) => guide.text).join('');
  const example = (tool) => JSON.parse(blocks(text, `json ${tool}`)[0]);

  const script = blocks(text, 'mdl').toSpliced(1, 1).join('');
  const report = await call('apply_mdl', { script });
  expect(report).toMatchObject({ details: ['1 test passed'], warnings: [] });
  expect(bytes(report)).toBeLessThan(1500);
  expect(report.access).toContainEqual(expect.stringMatching(/^Claims.Manager \(held by Manager\) gains rights on /));
  expect(await call('run_tests', { cases: blocks(text, 'mdl-test')[0] })).toEqual({ passed: 1, failed: 0 });

  const params = { Claim: (await call('batch_records', example('batch_records'))).results[0].id };
  await call('run_action', { actionName: 'Claims.Submit', params, as: 'ann' });
  await vi.waitFor(async () => expect((await agent.call('list_tasks', { as: 'max' })).tasks).toHaveLength(1), 10_000);
  const [task] = (await call('list_tasks', { as: 'max' })).tasks;
  await call('complete_task', { taskId: task.id, outcome: 'Approve', as: 'max' });
  const claim = () => agent.call('get_record', { objectName: 'Claim', recordId: params.Claim });
  await vi.waitFor(async () => expect(JSON.stringify(await claim())).toContain('Approved'), 10_000);
  expect(JSON.stringify(await call('run_action', { actionName: 'Claims.Pay', params, as: 'max' }))).toContain(
    'Paid to ann',
  );

  const { tab } = await call('open_page', example('open_page'));
  const { outline } = await call('use_page', { ...example('use_page'), tab });
  expect(outline.join('\n')).toMatch(/'Train' \| '(Waiting|Approved)' \| 'ann'/);
  expect(replies.length).toBeLessThanOrEqual(12);
  expect(bytes([agent.client.getInstructions(), await agent.client.listTools(), replies])).toBeLessThan(50_000);
});

test("the guides' scripts apply one by one, and what they build works", async () => {
  const erp = await loopback((_, response) => response.end('[{"name": "Meals", "active": false}]'));
  const text = [...TO_BUILD, 'integration'].map((name) => readFileSync(`docs/guides/${name}.md`, 'utf8')).join('');
  const [model, ...rest] = blocks(text.replace('https://erp.example.com/v1', erp.url), 'mdl');
  const app = await newApp(sqlite, model, { allowOutbound: [erp.url] });
  const category = await app.create('Category', { Name: 'Travel' });
  const warnings = [];
  for (const script of rest) warnings.push(...(await app.workspace.apply(script, { confirm: true })).warnings);
  expect(warnings.map(({ code }) => code)).toEqual(['secret-not-set']);

  const run = (name, params, as) => app.call('run_action', { actionName: `Claims.${name}`, params, as });
  const { id } = await app.call('create_record', { objectName: 'Claim', data: { Title: 'Bus' }, as: 'max' });
  await app.create('Line', { Line_Claim: id, Line_Category: category.id, Day: '2020-03-02', Quantity: 2, Price: 30 });
  expect((await run('Repeat', { Claim: id, Days: 7 }, 'max')).result).toMatchObject({ Title: 'Bus (7 days on)' });
  expect(await app.column('Line', 'Day')).toEqual(['2020-03-02', '2020-03-09']);
  expect((await app.column('Spending', 'Total')).map(Number)).toEqual([120]);

  await app.user('eve', ['Manager']);
  await run('Submit', { Claim: id }, 'max');
  await app.workspace.runJobs();
  expect((await app.call('list_tasks', { as: 'max' })).tasks).toEqual([]);
  const [task] = (await app.call('list_tasks', { as: 'eve' })).tasks;
  await app.call('complete_task', { taskId: task.id, outcome: 'Approve', as: 'eve' });
  await app.workspace.runJobs();
  await run('AnnounceAll');
  await app.workspace.runJobs();
  expect((await app.call('list_mail')).mail).toMatchObject([{ subject: 'To pay: Bus' }]);

  await run('FetchCategories', { Year: 2030 });
  const server = await app.workspace.serveHttp({ port: 0, worker: false });
  onTestFinished(() => server.close());
  const { key } = await json(app.target, 'key', 'create', '--user', 'ann');
  const response = await fetch(new URL('/rest/claims/v1/categories', server.url), {
    headers: { authorization: `Bearer ${key}` },
  });
  expect(await response.json()).toEqual([
    { name: 'Meals', active: false },
    { name: 'Travel', active: true },
  ]);
});

test('every link in what is served is a name that read_guide takes, also for a user', async () => {
  const app = await newApp(sqlite, 'create module role T.Staff; create user role Staff (T.Staff);');
  for (const reader of [app, await app.user('ann', ['Staff'])]) {
    const { guides, manual } = await reader.call('read_guide');
    const names = [...guides.map(({ name }) => name), ...manual];
    let text = '';
    for (let next = { names }; next; ) {
      const reply = await reader.call('read_guide', next);
      text += reply.guides.map((guide) => guide.text).join('');
      next = reply.next;
    }
    const links = [...text.replace(/```.*?```|`[^`\n]*`/gs, '').matchAll(/\]\((?!https?:)([^)#]+)/g)];
    expect(links.length).toBeGreaterThan(100);
    expect(links.map(([, name]) => name).filter((name) => !names.includes(name))).toEqual([]);
  }
});

test("the guides' links to the manual name sections that exist", async () => {
  const app = await newApp(sqlite, 'create module T;');
  const { guides } = await app.call('read_guide', { names: TO_BUILD });
  const links = guides.flatMap(({ text }) => text.match(/manual\/[\w-]+#[\w-]+/g) ?? []);
  expect(links.length).toBeGreaterThan(10);
  for (const link of links)
    expect((await app.call('read_guide', { names: [link] })).guides[0].text, link).toMatch(/^##/);
});

test("the guides' lines on who decided and on ending a workflow work", async () => {
  const text = TO_BUILD.map((name) => readFileSync(`docs/guides/${name}.md`, 'utf8')).join('');
  const [vote, abort] = [/`(retrieve \$Vote .*?)`/, /`(\$All = get workflows .*?)`/].map((line) => line.exec(text)[1]);
  const app = await newApp(
    sqlite,
    `${blocks(text, 'mdl')
      .toSpliced(1, 1)
      .join('')
      .replace(/'Reject' \{/, '$& call microflow Claims.Note;')}
    create microflow Claims.Note ($Claim: Claims.Claim, $W: System.Workflow) begin
      ${vote}
      change $Claim (Remark = $Vote/System.WorkflowEndedUserTaskOutcome_User/System.User/Name) commit;
    end;
    create microflow Claims.Withdraw ($Claim: Claims.Claim) begin ${abort} end;
    grant execute on microflow Claims.Withdraw to Claims.Staff;`,
  );
  const [submit] = blocks(text, 'mdl-test')[0].split("as 'max';");
  const task = "as 'max'; retrieve $Task from System.WorkflowUserTask first;";
  const withdraw = 'call microflow Claims.Withdraw (Claim = $Claim);';
  const ended = (state) =>
    `${task} expect $Task = empty; as owner; retrieve $W from System.Workflow where [State = '${state}']; expect count($W) = 1;`;
  for (const rest of [
    `${task} set task outcome $Task 'Reject'; expect $Claim/Remark = 'max'; as 'ann'; ${withdraw}`,
    `${withdraw} ${withdraw} ${ended('Aborted')}`,
    `as owner; delete $Claim; ${ended('Incompatible')}`,
  ])
    expect(await app.call('run_tests', { cases: submit + rest }), rest).toEqual({ passed: 1, failed: 0 });
});

test('a link to a section serves that section alone', async () => {
  const app = await newApp(sqlite, 'create module T;');
  const [{ text }] = (await app.call('read_guide', { names: ['manual/workflows#writing-one'] })).guides;
  expect(text.match(/^#{1,2} .*/gm)).toEqual(['## Writing one']);
  expect(text).toContain('### User tasks');
});

test("the manual's pages are resources, and no other file is", async () => {
  const { client } = await overStdio(await sqlite.newTarget());
  const [{ uriTemplate }] = (await client.listResourceTemplates()).resourceTemplates;
  const read = (page) => client.readResource({ uri: uriTemplate.replace('{+page}', page) });
  expect((await read('mdl')).contents[0].text).toContain('[a query](manual/views)');
  await expect(read('../README')).rejects.toThrow(/not found/i);
});
