import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { CLIENTS, overHttp, overStdio } from '../support/clients.js';
import { json, serveHttp } from '../support/command.js';
import { scratchFolder, sqlite } from '../support/engines.js';

const MODEL = `create entity T.Site (Name: String(100), Size: Long, Opened: Date not null default '2020-01-01');
create entity T.Plan extends System.FileDocument;
create module role T.Staff; create user role Staff (T.Staff); grant T.Staff on T.Site (create, delete, read *, write *);
create page T.Home { };
create workflow T.Check parameter $Site: T.Site begin user task Look 'Look' targeting role Staff outcomes 'Done' { }; end workflow;`;

test('the default list on stdio is under 14,000 bytes, and flow tools that it leaves out can be called', async () => {
  const agent = await overStdio((await newApp(sqlite, MODEL)).target);
  const list = await agent.client.listTools();
  expect(Buffer.byteLength(JSON.stringify(list))).toBeLessThan(14_000);
  const names = list.tools.map(({ name }) => name);
  const needed = 'open_page use_page list_tasks complete_task get_file put_file read_guide run_tests explain_access';
  expect(names).toEqual(expect.arrayContaining(needed.split(' ')));
  expect(names.filter((name) => name.startsWith('flow-'))).toEqual([]);
  expect(agent.client.getInstructions()).toMatch(/read_guide.*flow-\*.*--toolsets data,model,flow/s);

  const code = 'function Hello({ input, result }) { result.text = "hello"; return result; }';
  await agent.call('flow-code-set', { qname: 'T.Hello', code, hints: 'false' });
  await agent.call('flow-code-promote', { qname: 'T.Hello', message: null });
  expect(await agent.toolNames()).toContain('flow-code-set');
});

test('read_guide gives every resource whole, several at once, and only those that the caller may read', async () => {
  const app = await newApp(sqlite, MODEL);
  const agent = await overStdio(app.target, ['--toolsets', 'all']);
  const { resources } = await agent.client.listResources();
  const names = (await agent.call('read_guide')).guides.map(({ name }) => name);
  expect(new Set(names).size).toBe(resources.length);
  const texts = {};
  for (let next = { names }; next; ) {
    const reply = await agent.call('read_guide', next);
    for (const { name, text } of reply.guides) texts[name] = (texts[name] ?? '') + text;
    next = reply.next;
  }
  for (const [index, { uri }] of resources.entries())
    expect(texts[names[index]]).toBe((await agent.client.readResource({ uri })).contents[0].text);
  const some = await agent.call('read_guide', { names: ['modelwright://guide/mdl', 'microflows.md#tests', 'page'] });
  expect(some).toMatchObject({
    guides: [{ name: 'mdl' }, { name: 'microflows#tests' }],
    note: expect.stringContaining('pages'),
  });

  const ann = await app.user('ann', ['Staff']);
  expect((await refusal(ann.call('read_guide', { names: ['mdl'] }))).code).toBe('NOT_FOUND');
});

test('arguments as JSON text, and null, are understood over stdio and HTTP', async () => {
  const app = await newApp(sqlite, MODEL);
  await app.user('ann', ['Staff']);
  const { key } = await json(app.target, 'key', 'create', '--user', 'ann');
  const { url } = await serveHttp(app.target);
  for (const agent of [await overStdio(app.target), await overHttp(url, key), await overHttp(url, key, CLIENTS[2])]) {
    const data = '{"Name": "[1]", "Size": 9007199254740993}';
    const { record } = await agent.call('create_record', { objectName: 'Site', data, idempotencyKey: null });
    expect(record).toMatchObject({ Name: '[1]', Size: '9007199254740993' });
    const found = await agent.call('query_records', {
      objectName: 'Site',
      where: null,
      limit: '1',
      fields: '["Name"]',
      total: 'false',
    });
    expect([found.records, found.total]).toEqual([[{ Name: '[1]' }], undefined]);
    expect((await agent.call('read_guide', { names: '["records"]' })).guides).toMatchObject([{ name: 'records' }]);
  }
});

test('loose arguments mean what strict ones do, and lift no guard', async () => {
  const app = await newApp(sqlite, MODEL);
  const { id: recordId } = await app.create('Site', { Name: 'North' });
  const update = { op: 'update', objectName: 'Site', recordId };
  const data = { Name: null, Size: { $inc: 1 } };
  await app.update('Site', recordId, { Size: 0 });
  for (const operations of [
    [{ ...update, data }],
    JSON.stringify([{ ...update, version: null, data: JSON.stringify(data) }]),
    [JSON.stringify({ ...update, data })],
  ])
    await app.call('batch_records', { operations, idempotencyKey: 'once' });
  expect(await app.get('Site', recordId)).toMatchObject({ Name: null, Size: '1' });

  expect(await app.call('apply_mdl', { script: 'create entity T.More;', dryRun: 'true' })).toMatchObject({
    dryRun: true,
  });
  for (const [tool, args, message] of [
    ['delete_record', { objectName: 'Site', recordId, version: null }, 'version is null'],
    ['batch_records', { operations: [{ ...update, op: 'delete', version: null }] }, 'version is null'],
    ['delete_record', { objectName: 'Site', recordId, as: null }, "as must be a user's name"],
    ['apply_mdl', { script: 'create entity T.More;', baseChange: null }, 'baseChange is null'],
    ['apply_mdl', { script: 'create entity T.More;', dryRun: 'yes' }, 'dryRun must be true or false'],
    ['create_record', { objectName: 'Site', data: null }, 'data must be a JSON object'],
    ['create_record', { objectName: 'Site', data: '['.repeat(5000) }, 'nests too deeply'],
  ])
    expect((await refusal(app.call(tool, args))).message).toContain(message);
});

test('what tripped an agent is named', async () => {
  const app = await newApp(
    sqlite,
    `create entity T.Rental (Starts: Date not null, Ends: Date not null) on before commit call T.Check raise error;
    create microflow T.Check ($R: T.Rental) returns Boolean begin return $R/Starts <= $R/Ends; end;`,
  );
  expect((await refusal(app.create('Rental', { Ends: '2030-01-01' }))).message).toMatch(/Starts.*required/);
  expect((await app.call('search_model', { query: 'Check', kind: 'microflows' })).note).toMatch(
    /kinds here:.*microflow/,
  );
});

test('check warns of what only Mendix refuses when it is asked to', async () => {
  const [target, file] = [await sqlite.newTarget(), join(scratchFolder(), 'a.mdl')];
  writeFileSync(file, 'create entity M.C (CreatedDate: DateTime);');
  expect((await json(target, 'check', file)).diagnostics).toEqual([]);
  expect((await json(target, 'check', '--mendix', file)).diagnostics).toMatchObject([{ code: 'reserved-name' }]);
});
