import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { CLIENTS, overHttp } from '../support/clients.js';
import { json, modelwright } from '../support/command.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { LIST, send, servedNotes } from '../support/http.js';

const bearer = (key) => ({ headers: { authorization: `Bearer ${key}` } });
const served = (engine, ...flags) => servedNotes(flags, { engine });

test('the guards answer before any tool runs', async () => {
  const { url, newKey, stop } = await served(sqlite, '--allow-host', 'App.example:8443');
  const key = await newKey();
  const status = async (options, at = url) =>
    (await send(at, { ...options, headers: { 'x-api-key': key, ...options.headers } })).status;
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);

  for (const options of [{}, { method: 'GET' }, { body: 'not json' }, bearer('mwk_wrong'), bearer('')]) {
    const { status, headers, text } = await send(url, options);
    expect([status, headers['www-authenticate'], JSON.parse(text).error.code]).toEqual([
      401,
      expect.stringMatching(/^Bearer /),
      'UNAUTHENTICATED',
    ]);
  }
  for (const scheme of ['Bearer', 'ApiKey'])
    expect((await send(url, { headers: { authorization: `${scheme} ${key}` } })).status).toBe(200);
  expect(await status({}, url.replace('/mcp', '/api/v1/mcp'))).toBe(200);
  expect(await status({ headers: { host: 'app.example', origin: 'http://localhost:3000' } })).toBe(200);
  expect(await status({ headers: { host: 'other.example' } })).toBe(403);
  expect(await status({ headers: { origin: 'https://other.example' } })).toBe(403);
  expect(await status({}, url.replace('/mcp', '/other'))).toBe(404);
  expect(await status({ method: 'GET' })).toBe(405);
  expect(await status({ body: '{' })).toBe(400);
  expect(await status({ headers: { 'content-type': 'text/plain' } })).toBe(415);
  expect(await status({ headers: { 'content-length': LIMITS.requestBytes + 1 } })).toBe(413);
  expect(await status({ body: JSON.stringify(Array(LIMITS.messagesPerRequest + 1).fill(LIST)) })).toBe(413);
  // Windows has no signal that a process can handle.
  if (process.platform !== 'win32') expect(await stop()).toBe(0);
});

test('a key that can only write still gets the guide to its tools', async () => {
  const { url, newKey } = await served(sqlite, '--toolsets', 'data,model');
  const { client } = await overHttp(url, await newKey({ scopes: ['model:write'] }));
  expect((await client.listResources()).resources).toMatchObject(
    ['mdl', 'microflows', 'access', 'integration', 'workflows', 'pages'].map((name) => ({
      uri: `modelwright://guide/${name}`,
    })),
  );
});

test.each(['2025-03-26', '2025-06-18', '2025-11-25'])(
  'a client of %s is answered in its own revision',
  async (protocolVersion) => {
    const { url, newKey } = await served(sqlite);
    const params = { protocolVersion, capabilities: {}, clientInfo: { name: 'test', version: '1' } };
    const { text } = await send(url, {
      ...bearer(await newKey()),
      body: JSON.stringify({ ...LIST, method: 'initialize', params }),
    });
    expect(text).toContain(`"protocolVersion":"${protocolVersion}"`);
  },
);

onEachEngine('keys', (engine) => {
  test('are stored hashed, and fail from the call after they are revoked, expire or lose their user', async () => {
    const { app, user, url, newKey } = await served(engine);
    const status = async (key) => (await send(url, bearer(key))).status;
    const [kept, revoked] = [
      await newKey(),
      await json(app.target, 'key', 'create', '--user', 'ann', '--expires', '90d'),
    ];
    expect(
      JSON.stringify([await app.sql('SELECT * FROM sys_keys'), await json(app.target, 'key', 'list')]),
    ).not.toContain(kept.slice(13));

    expect(await status(revoked.key)).toBe(200);
    await json(app.target, 'key', 'revoke', revoked.id);
    expect(await status(revoked.key)).toBe(401);

    const brief = await newKey({ expires: '1s' });
    await sleep(1100);
    expect(await status(brief)).toBe(401);
    expect((await json(app.target, 'key', 'list')).map((key) => key.status)).toEqual([
      'active',
      'active',
      'revoked',
      'expired',
    ]);

    await json(app.target, 'user', 'revoke', 'ann');
    expect(await status(kept)).toBe(401);
    await app.update('Account', user.id, { Blocked: false });
    expect(await status(kept)).toBe(200);
    await app.delete('Account', user.id);
    await app.user('ann', ['U']);
    expect(await status(kept)).toBe(401);
  });

  test('are narrowed by their scopes, and author their own changes', async () => {
    const { app, user, url, newKey } = await served(engine, '--toolsets', 'data,model');
    const withScopes = async (...scopes) => overHttp(url, await newKey({ scopes }));
    const note = { objectName: 'Note', data: { Text: 'private' } };

    const reader = await withScopes('data:read');
    expect(await reader.toolNames()).toEqual([
      'list_objects',
      'describe_object',
      'query_records',
      'aggregate_records',
      'get_record',
      'open_page',
      'use_page',
      'read_guide',
    ]);
    expect((await reader.refusal('create_record', note)).message).toBe('create_record needs the data:write scope.');
    expect((await reader.call('describe_object', { objectName: 'Note' })).operations).toEqual(['read']);
    expect((await reader.client.listResources()).resources.map(({ uri }) => uri)).toEqual([
      'modelwright://guide/records',
      'modelwright://guide/actions',
      'modelwright://guide/page-tools',
    ]);
    await expect(reader.client.readResource({ uri: 'modelwright://guide/mdl' })).rejects.toThrow(/not found/i);

    const writer = await withScopes('data:write');
    expect(Object.keys((await writer.call('create_record', note)).record)).toEqual(['id']);

    const promote = { objectName: 'Account', recordId: user.id, data: { UserRoles: ['Other'] } };
    await writer.refusal('update_record', promote);
    await (await withScopes('data:write', 'admin')).call('update_record', promote);
    expect((await reader.refusal('query_records', { objectName: 'Note' })).code).toBe('UNKNOWN_OBJECT');

    const { id: keyId, key } = await app.workspace.createKey('ann', { scopes: ['model:write'] });
    await (await overHttp(url, key, CLIENTS[0])).call('apply_mdl', { script: 'create entity M.More;' });
    expect((await app.call('list_changes')).changes[0]).toMatchObject({
      author: 'ann',
      userId: user.id,
      keyId,
      client: 'test-agent',
    });
  });
});

test('a port in use is named', async () => {
  const { app, url } = await served(sqlite);
  const { port } = new URL(url);
  expect(await modelwright(['-p', app.target, 'serve', '--http', '--port', port])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`Port ${port} is in use`),
  });
});
