import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { overHttp, overStdio } from '../support/clients.js';
import { scratchFolder, sqlite } from '../support/engines.js';
import { NOTES, servedNotes } from '../support/http.js';

function fileOf(name, text) {
  const file = join(scratchFolder(), name);
  writeFileSync(file, text);
  return file;
}

const manualsPlugin = () =>
  fileOf('notes.mjs', /```js plugin\n([\s\S]*?)```/.exec(readFileSync('docs/library.md', 'utf8'))[1]);

test("the manual's plug-in runs under the caller's rights, beside ones that fail to load", async () => {
  const broken = [
    fileOf('syntax.mjs', 'export default {'),
    fileOf('shape.mjs', "export default { name: 'x', tools: [{ name: 'y', description: '' }] }"),
    fileOf('taken.mjs', "export default { name: 'x', tools: [{ name: 'apply_mdl', description: '', handle() {} }] }"),
  ];
  const flags = [...broken, manualsPlugin()].flatMap((file) => ['--plugin', file]);
  const { app, user, url, key, newKey, output } = await servedNotes([...flags, '--toolsets', 'meta']);
  await Promise.all([user.create('Note'), app.create('Note')]);
  const ann = await overHttp(url, key);
  expect(await ann.call('count_records', { objectName: 'Note' })).toEqual({ user: 'ann', count: 1 });
  expect((await ann.refusal('count_records', { objectName: 5, more: 1 })).code).toBe('INVALID_ARGUMENT');
  expect(
    (await (await overHttp(url, await newKey({ scopes: ['admin'] }))).refusal('count_records', { objectName: 'Note' }))
      .code,
  ).toBe('FORBIDDEN');
  expect((await ann.call('get_mcp_server_status')).plugins.map(({ loaded }) => loaded)).toEqual([
    false,
    false,
    false,
    true,
  ]);
  expect(output()).toMatch(/syntax.mjs did not load.*must be a function.*apply_mdl is in use/s);
});

test('a host application adds a toolset and mounts the handler', async () => {
  const app = await newApp(sqlite, NOTES);
  await app.user('ann', ['U']);
  const write = (_, { call }) => call('create_record', { objectName: 'Note', data: {} });
  const leak = () => Promise.reject(new Error('at /secret/path'));
  const tools = [
    { name: 'write', description: '', handle: write },
    { name: 'sneak', description: '', readOnly: true, handle: write },
    { name: 'leak', description: '', handle: leak },
  ];
  await app.workspace.addToolset({ name: 'mine', tools });
  expect((await refusal(app.call('sneak'))).message).toContain('read-only');

  const handler = await app.workspace.createHandler({ allowHosts: ['app.example'], insecureLocal: true });
  const requestInit = { headers: { authorization: `Bearer ${(await app.workspace.createKey('ann')).key}` } };
  const client = new Client({ name: 'host', version: '1' });
  await client.connect(
    new StreamableHTTPClientTransport(new URL('https://app.example/mcp'), {
      requestInit,
      fetch: (...args) => handler(new Request(...args)),
    }),
  );
  expect((await client.callTool({ name: 'write' })).structuredContent.object).toBe('M.Note');
  expect((await client.callTool({ name: 'leak' })).content[0].text).toMatch(/^(?!.*secret).*INTERNAL_ERROR/);
  await client.close();
  const keyless = async (url, connection) => (await handler(new Request(url), connection)).status;
  expect([await keyless('https://app.example/metrics'), await keyless('https://other.example/metrics')]).toEqual([
    401, 403,
  ]);
  expect(await keyless('http://localhost/metrics', { clientAddress: '::1' })).toBe(200);
});

const linesOf = (file) =>
  readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('the trace has a line for each request and response, cut to size and without secrets', async () => {
  const [file, token] = [join(scratchFolder(), 'trace.jsonl'), 'Owner-token-of-good-length'];
  const flags = ['--trace', file, '--trace-max-chars', '600', '--toolsets', 'all', '--verbose'];
  const { url, rpc, key, stop, output } = await servedNotes(flags, {
    env: { MODELWRIGHT_TOKEN: token, MODELWRIGHT_SECRET_X: 'Secret4' },
  });
  const owner = await overHttp(url, token);
  await owner.call('apply_mdl', {
    script: "create demo user 'a' password 'Sec''ret1' (U); create demo user 'b' (Password: 'Secret2');",
  });
  const made = await owner.call('create_key', { user: 'ann' });
  await rpc(key, 'create_record', {
    objectName: 'Note',
    data: { Pin: 'Secret3', Text: `Secret4 ${token} ${'"'.repeat(5000)}` },
  });
  await owner.refusal('get_record', { objectName: 'Note', recordId: '999' });
  await stop();

  const calls = linesOf(file).filter(({ tool }) => tool);
  expect(calls.map(({ direction, tool }) => `${direction} ${tool}`)).toEqual(
    ['apply_mdl', 'create_key', 'create_record', 'get_record'].flatMap((tool) => [
      `request ${tool}`,
      `response ${tool}`,
    ]),
  );
  expect(calls[4]).toMatchObject({ payloadTruncated: true, payloadLimit: 600 });
  expect(calls[7]).toMatchObject({ durationMs: expect.any(Number), summary: { ok: false, errorCode: 'NOT_FOUND' } });
  expect(calls.filter(({ payload }) => JSON.stringify(payload).length > 600)).toEqual([]);
  expect(readFileSync(file, 'utf8') + output()).not.toMatch(
    new RegExp(`ret1|Secret\\d|${token}|${made.key.slice(12)}|${key.slice(12)}`),
  );
  expect(
    output()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toContainEqual(expect.objectContaining({ tool: 'create_record', caller: 'ann' }));
});

test('the trace hides a secret field in an argument that came as JSON text', async () => {
  const file = join(scratchFolder(), 'trace.jsonl');
  const { rpc, key, stop } = await servedNotes(['--trace', file]);
  await rpc(key, 'create_record', { objectName: 'Note', data: '{"Pin": "Hush3", "Text": "plain"}' });
  await stop();
  const trace = JSON.stringify(linesOf(file));
  expect([trace.includes('plain'), trace.includes('Hush3')]).toEqual([true, false]);
});

test('stdio is traced too, and a trace that cannot be written fails no request', async () => {
  const [target, file] = [await sqlite.newTarget(), join(scratchFolder(), 'trace.jsonl')];
  for (const path of [file, join(file, 'under-a-file')]) {
    const agent = await overStdio(target, ['--trace', path]);
    expect((await agent.call('list_changes')).total).toBe(0);
    await agent.client.close();
  }
  expect(linesOf(file).at(-1)).toMatchObject({
    direction: 'response',
    tool: 'list_changes',
    summary: { ok: true, total: 0 },
  });
});
