import { expect, test } from 'vitest';
import { overHttp } from '../support/clients.js';
import { json, modelwright } from '../support/command.js';
import { LIST, servedNotes } from '../support/http.js';

test('discovery names only what is on, and each route that it names answers', async () => {
  const { get, base, key, newKey } = await servedNotes(['--read-only']);
  const { json: found } = await get('/api/v1/discovery/');
  expect(found).toMatchObject({
    routes: { mcp: '/api/v1/mcp' },
    toolsets: ['data'],
    readOnly: true,
    authentication: ['key'],
  });
  expect(JSON.stringify(found)).not.toMatch(/oauth|Note/i);
  expect((await get('/.well-known/oauth-protected-resource')).status).toBe(404);
  const answers = await Promise.all(
    Object.entries(found.routes).map(async ([name, path]) => [name, (await get(path, { key })).status]),
  );
  expect(Object.fromEntries(answers)).toEqual({
    mcp: 405,
    rpc: 405,
    skill: 200,
    keys: 200,
    discovery: 200,
    health: 200,
    ready: 200,
    metrics: 403,
  });

  const skill = await get(found.routes.skill);
  expect(skill.headers['content-type']).toMatch(/^text\/markdown/);
  expect(skill.text).toMatch(/^---\nname: modelwright\ndescription: ".{50,1024}"\n---\n/);
  expect([
    skill.text.includes(`${base}/api/v1/mcp`),
    /query_records/.test(skill.text),
    /update_record/.test(skill.text),
  ]).toEqual([true, true, false]);

  await (await overHttp(`${base}/mcp`, key)).refusal('get_record', { objectName: 'Note', recordId: '1' });
  const { text } = await get('/metrics', { key: await newKey({ scopes: ['admin'] }) });
  expect(text).toContain('modelwright_tool_errors_total{tool="get_record"} 1\n');
  expect(text).toContain('modelwright_tool_duration_seconds_bucket{tool="get_record",le="+Inf"} 1\n');
  expect(text.split('\n').filter((line) => !/^(# (HELP|TYPE) \w+ .+|\w+(\{.+\})? [\d.e-]+|)$/.test(line))).toEqual([]);
});

test('a key made over HTTP is shown once, and never outlives or outranks its maker', async () => {
  const { app, at, get, newKey, key: sibling } = await servedNotes();
  await app.user('bob', ['U']);
  const maker = await newKey({ scopes: ['data:read'], expires: '1d' });
  const make = (body, key = maker) => at('/api/v1/keys', { key, body });
  const made = await make('');
  expect(made).toMatchObject({ status: 201, headers: { 'cache-control': 'no-store' } });
  expect(made.json).toMatchObject({
    success: true,
    data: { name: 'API Key', scopes: ['data:read'], expires_at: expect.any(String) },
  });
  const soon = Math.floor(Date.now() / 1000) + 60;
  for (const expiry of [soon, soon * 1000])
    expect((await make({ expires_at: expiry })).json.data.expires_at).toBe(new Date(soon * 1000).toISOString());
  for (const body of [{ scopes: ['data:write'] }, { expires_at: '2999-01-01' }, { user: 'bob' }])
    expect((await make(body)).status).toBe(403);
  for (const body of [{ expires_at: '2001-01-01' }, { expires_at: 'soon' }, { scope: [] }, { name: 5 }]) {
    expect((await make(body)).json.error).toMatchObject({ code: 'VALIDATION_ERROR', httpStatus: 400 });
  }

  const listed = await get('/api/v1/keys', { key: maker });
  expect([listed.json.data.length, listed.text.includes(made.json.data.key)]).toEqual([4, false]);
  const revoke = async (id, key) => (await at(`/api/v1/keys/${id}`, { method: 'DELETE', key })).status;
  expect([await revoke(listed.json.data[0].id, made.json.data.key), await revoke(made.json.data.id, sibling)]).toEqual([
    404, 404,
  ]);
  expect(await revoke(listed.json.data[0].id, maker)).toBe(200);
  expect((await at('/mcp', { key: made.json.data.key })).status).toBe(401);
});

test('/rpc calls tools plainly, with the standard codes', async () => {
  const { at, rpc, key, newKey } = await servedNotes(['--toolsets', 'data,meta', '--plugin', 'missing.js']);
  const { id } = (await rpc(key, 'create_record', { objectName: 'Note', data: { Text: 'hi' } })).result;
  const get = { name: 'get_record', params: { objectName: 'Note', recordId: id } };
  expect(await rpc(key, 'mcp.tool.execute', get)).toMatchObject({ jsonrpc: '2.0', id: 1, result: { Text: 'hi' } });
  expect((await rpc(key, 'mcp.resource.get', { uri: 'modelwright://guide/records' })).result.text).toContain(
    '# Records',
  );
  const { tools } = (await rpc(key, 'mcp.capabilities')).result;
  expect(tools[0]).toMatchObject({ name: 'list_objects', module: 'data', schema: { type: 'object' } });

  const code = async (method, params, as = key) => (await rpc(as, method, params)).error.code;
  expect([
    await code('nope'),
    await code('mcp.tool.execute', { name: 'nope' }),
    await code('mcp.resource.get', { uri: 'x:y' }),
  ]).toEqual([-32601, -32601, -32601]);
  expect([await code('get_record', {}), await code('get_record', [1]), await code('mcp.tool.execute', {})]).toEqual([
    -32602, -32602, -32602,
  ]);
  expect([
    await code('apply_mdl', {}),
    await code('delete_record', get.params, await newKey({ scopes: ['data:read'] })),
  ]).toEqual([-32001, -32001]);
  expect((await rpc(key, 'get_record', { objectName: 'Note', recordId: '999' })).error).toMatchObject({
    code: -32001,
    data: { tool: 'get_record', details: { code: 'NOT_FOUND' } },
  });
  expect(await code('mcp.resource.get', { uri: 'modelwright://guide/mdl' })).toBe(-32002);
  expect(await code('get_mcp_module_info', { module_name: 'missing' })).toBe(-32003);
  expect(await at('/rpc', { key, body: '{' })).toMatchObject({ status: 400, json: { error: { code: -32700 } } });
  expect(await at('/rpc', { key, body: { id: 2, method: 'x' } })).toMatchObject({
    status: 400,
    json: { id: 2, error: { code: -32600 } },
  });

  const notification = { jsonrpc: '2.0', method: 'delete_record', params: get.params };
  const batch = await at('/rpc/', {
    key,
    body: [notification, { ...LIST, id: 'a', method: 'query_records', params: { objectName: 'Note' } }, 7],
  });
  expect(batch.json).toMatchObject([
    { id: 'a', result: { total: 0 } },
    { id: null, error: { code: -32600 } },
  ]);
  expect((await at('/rpc', { key, body: notification })).status).toBe(202);
});

test('the meta tools tell of live state, and only of what the caller may use', async () => {
  const { url, newKey } = await servedNotes(['--toolsets', 'data,model,meta', '--rate-limit', '500']);
  const [reader, admin] = [
    await overHttp(url, await newKey({ scopes: ['data:read'] })),
    await overHttp(url, await newKey({ scopes: ['admin', 'model:read'] })),
  ];
  await reader.call('list_objects');
  await expect(reader.call('no_such_tool')).rejects.toMatchObject({ code: -32602 });
  await admin.call('list_changes');
  const names = await reader.toolNames();
  expect((await reader.call('get_mcp_server_capabilities')).tools.map(({ name }) => name)).toEqual(names);
  expect(Object.values((await reader.call('get_mcp_tool_categories')).categories).flat()).toEqual(names);
  expect(await reader.call('get_mcp_server_status')).toMatchObject({
    engine: 'sqlite',
    lastChange: 1,
    transport: 'http',
    calls: 5,
    errors: 1,
  });
  expect(await reader.call('get_mcp_server_auth_status')).toMatchObject({
    required: true,
    rateLimitPerMinute: 500,
    caller: { name: 'ann' },
  });
  expect((await reader.call('get_mcp_server_encryption_status')).tls).toBe(false);
  expect((await reader.call('get_mcp_module_info', { module_name: 'data' })).tools).toHaveLength(8);
  expect((await reader.refusal('get_mcp_module_info', { module_name: 'model' })).code).toBe('NOT_FOUND');
  const metrics = await reader.call('get_mcp_performance_metrics');
  expect([metrics.tools.list_objects.calls, metrics.tools.list_changes, metrics.recent]).toEqual([
    1,
    undefined,
    undefined,
  ]);
  expect((await admin.call('get_mcp_performance_metrics')).recent.at(-2)).toMatchObject({
    tool: 'unknown',
    errorCode: 'UNKNOWN_TOOL',
  });
});

test("a plain call is answered in the SDK's own bytes", async () => {
  const { at, key } = await servedNotes();
  const envelope = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  for (const name of ['list_objects', 'nope']) {
    for (const [revision, meta] of [
      ['2026-07-28', envelope],
      ['2025-11-25', {}],
      [undefined, {}],
    ]) {
      const headers = { 'mcp-protocol-version': revision, 'mcp-method': 'tools/call', 'mcp-name': name };
      const call = async (_meta) => {
        const reply = await at('/mcp', {
          key,
          headers,
          body: { ...LIST, id: 'a"\u2028', method: 'tools/call', params: { name, _meta } },
        });
        return [reply.status, reply.headers['content-type'], reply.text];
      };
      // A key that it does not know makes the shortcut leave the request to the SDK.
      expect(await call(meta)).toEqual(await call({ ...meta, 'example.com/other': 1 }));
    }
  }
});

test('status and doctor tell the truth about a workspace', async () => {
  const { app } = await servedNotes();
  expect(await json(app.target, 'status')).toMatchObject({
    engine: 'sqlite',
    lastChange: { change: 1 },
    users: 1,
    activeKeys: 1,
    parked: 0,
  });
  expect((await json(app.target, 'doctor')).ok).toBe(true);
  await app.sql('ALTER TABLE m$note DROP COLUMN text');
  expect(await modelwright(['-p', app.target, 'doctor'])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('m$note.text is missing'),
  });
});
