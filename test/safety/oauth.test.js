import { describe, expect, onTestFinished, test } from 'vitest';
import { newApp } from '../support/app.js';
import { CLIENTS, overHttp, overStdio } from '../support/clients.js';
import { json } from '../support/command.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { serveAt } from '../support/http.js';
import { startIssuer } from '../support/issuer.js';

const DEFAULTS = 'data:read data:write actions:execute';
const MODEL = `create entity M.Note (Text: String); grant M.User on M.Note (create, write *);
  create user role Boss (M.User) manage all roles; create user role Clerk (M.User);
  create demo user 'ann' (Boss); create demo user 'bob' (Clerk);`;

async function withIssuer(engine, env) {
  const [app, { issuer, sign }] = await Promise.all([newApp(engine, MODEL), startIssuer()]);
  const subject = ['--issuer', issuer, '--subject', 'u-1'];
  const [server] = await Promise.all([
    serveAt(app.target, ['--oauth-issuer', issuer, '--toolsets', 'data,model,admin'], env),
    json(app.target, 'user', 'link', 'ann', ...subject),
  ]);
  return {
    ...server,
    app,
    issuer,
    subject,
    token: (scope, claims) => sign({ sub: 'u-1', aud: server.url, scope, ...claims }),
    makeKey: async (key, body) => (await server.at('/api/v1/keys', { key, body })).json,
    work: (...keys) => Promise.all(keys.map(async ({ key }) => (await server.at('/mcp', { key })).status === 200)),
  };
}

onEachEngine('a key that is made with an OAuth token', (engine) => {
  test('ends with the token, with its link and with its rights, and so do the keys made with it', async () => {
    const { app, subject, token, makeKey, work } = await withIssuer(engine);
    const exp = Math.floor(Date.now() / 1000) + 300;
    const admin = await token('admin data:read', { exp });
    const { data: child } = await makeKey(admin, { user: 'bob', scopes: ['admin', 'data:read'] });
    const { data: grandchild } = await makeKey(child.key, {});
    const own = await app.workspace.createKey('bob');
    expect([child.expires_at, grandchild.expires_at]).toEqual(Array(2).fill(new Date(exp * 1000).toISOString()));
    expect((await makeKey(admin, { expires_at: '1h' })).error.message).toContain('cannot outlive');
    expect((await makeKey(await token('admin data:read', { exp: 1e15 }), {})).data.expires_at).toMatch(/^9999/);
    expect(await work(child, grandchild, own)).toEqual([true, true, true]);

    const [ann] = await app.column('Account', 'id', { where: { Name: 'ann' } });
    for (const [taken, given] of [
      [{ Blocked: true }, { Blocked: false }],
      [{ UserRoles: [] }, { UserRoles: ['Boss'] }],
    ]) {
      await app.update('Account', ann, taken);
      expect(await work(child, grandchild, own)).toEqual([false, false, true]);
      await app.update('Account', ann, given);
    }
    await json(app.target, 'user', 'link', 'ann', ...subject);
    expect(await work(child, grandchild)).toEqual([true, true]);

    await json(app.target, 'user', 'unlink', ...subject);
    expect(await work(child, grandchild, own)).toEqual([false, false, true]);
    await json(app.target, 'user', 'link', 'ann', ...subject);
    expect(await work(child, grandchild, own)).toEqual([false, false, true]);
  });

  test("a dropped demo user's link returns with a revert, and not with its name", async () => {
    const { app, token, work } = await withIssuer(engine);
    const signedIn = { key: await token('data:read') };
    const again = await app.apply("drop demo user 'ann'; create demo user 'ann' (Clerk);");
    expect(await work(signedIn)).toEqual([false]);
    expect(again.plan).toContain('Ended 1 OAuth link');
    const back = await app.call('revert_change', { change: again.change, confirm: true });
    expect(back.plan).toContain('Brought back 1 OAuth link');
    expect(await work(signedIn)).toEqual([true]);
  });
});

test("the list of keys shows which were made with the owner's token", async () => {
  const secret = 'a-long-enough-token-of-the-owner-0123456789';
  const { app, makeKey } = await withIssuer(sqlite, { MODELWRIGHT_TOKEN: secret });
  await app.workspace.createKey('ann');
  await makeKey(secret, { user: 'bob' });
  const keys = await json(app.target, 'key', 'list');
  expect(keys.filter(({ madeBy }) => madeBy === 'MODELWRIGHT_TOKEN')).toMatchObject([{ user: 'bob' }]);
});

/** The official client with its own OAuth flow, up to the point where it would open a browser. */
function signingIn(kind, url, { issuer, accessToken }) {
  const asked = [];
  const authProvider = {
    redirectUrl: 'http://127.0.0.1/callback',
    clientMetadata: { redirect_uris: ['http://127.0.0.1/callback'] },
    clientInformation: () => ({ client_id: 'test-agent', issuer }),
    tokens: () => accessToken && { access_token: accessToken, token_type: 'Bearer', issuer },
    saveTokens() {},
    saveCodeVerifier() {},
    redirectToAuthorization: (address) => asked.push(address.searchParams.get('scope')),
  };
  const client = kind.make();
  onTestFinished(() => client.close());
  return { client, asked, connect: () => client.connect(new kind.Http(new URL(url), { authProvider })) };
}

describe('the official clients', () => {
  test('ask for the default scopes, and for another only when a call needs it', async () => {
    const { url, issuer, token, get } = await withIssuer(sqlite);
    for (const kind of CLIENTS) {
      const stranger = signingIn(kind, url, { issuer });
      await expect(stranger.connect()).rejects.toThrow();
      expect(stranger.asked, kind.name).toEqual([DEFAULTS]);

      const { client, asked, connect } = signingIn(kind, url, { issuer, accessToken: await token('data:read') });
      await connect();
      const listed = (await client.listTools()).tools.map(({ name }) => name);
      const some = ['list_keys', 'query_mdl', 'apply_mdl', 'create_record'];
      expect(some.filter((name) => listed.includes(name))).toEqual(['list_keys']);
      await expect(client.callTool({ name: 'list_keys', arguments: {} })).rejects.toThrow();
      expect(asked, kind.name).toEqual(['data:read admin']);

      const admin = signingIn(kind, url, { issuer, accessToken: await token(asked[0]) });
      await admin.connect();
      expect((await admin.client.callTool({ name: 'list_keys', arguments: {} })).structuredContent.keys).toEqual([]);
    }
    expect((await get('/.well-known/oauth-protected-resource/mcp')).json.scopes_supported.join(' ')).toBe(DEFAULTS);
  });

  test('get the protocol error for an unknown tool, with the nearest name', async () => {
    const app = await newApp(sqlite, MODEL);
    const [{ url }, { key }] = await Promise.all([serveAt(app.target), app.workspace.createKey('ann')]);
    const agents = await Promise.all(
      CLIENTS.flatMap((kind) => [overHttp(url, key, kind), overStdio(app.target, [], kind)]),
    );
    for (const { client } of agents) {
      await expect(client.callTool({ name: 'query_record', arguments: {} })).rejects.toMatchObject({
        code: -32602,
        message: expect.stringContaining('query_records'),
        data: { code: 'UNKNOWN_TOOL' },
      });
    }
  });
});

test('a missing scope is a challenge only where a wider token could be had, and then nothing runs', async () => {
  const { app, at, base, url, token } = await withIssuer(sqlite);
  const call = (id, name, args) => ({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } });
  const body = [call(1, 'create_record', { objectName: 'Note', data: {} }), call(2, 'list_changes', {})];
  const { status, headers } = await at('/api/v1/mcp', { key: await token('data:write'), body });
  expect([status, headers['www-authenticate']]).toEqual([
    403,
    `Bearer realm="modelwright", error="insufficient_scope", scope="data:write model:read", resource_metadata="${base}/.well-known/oauth-protected-resource/api/v1/mcp"`,
  ]);
  expect(await app.column('Note', 'id')).toEqual([]);

  const [withToken, withKey] = [await token('data:read'), (await app.workspace.createKey('ann')).key];
  expect((await (await overHttp(url, withToken)).refusal('apply_mdl')).message).toContain('model:write scope');
  expect((await (await overHttp(url, withKey)).refusal('list_keys')).message).toContain('admin scope');
});
