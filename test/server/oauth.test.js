import { generateKeyPair, UnsecuredJWT } from 'jose';
import { expect, test } from 'vitest';
import { overHttp } from '../support/clients.js';
import { json } from '../support/command.js';
import { onEachEngine } from '../support/engines.js';
import { servedNotes } from '../support/http.js';
import { startIssuer } from '../support/issuer.js';

onEachEngine('OAuth', (engine) => {
  test("admits the issuer's tokens for this server, as the linked user and within their scopes", async () => {
    const state = await startIssuer();
    const { issuer } = state;
    const { app, at, get, url } = await servedNotes(
      ['--oauth-issuer', issuer, '--public-url', 'https://app.example/', '--toolsets', 'data,model'],
      { engine },
    );
    await json(app.target, 'user', 'link', 'ann', '--issuer', issuer, '--subject', 'u-1');
    await json(app.target, 'user', 'link', 'ann', '--issuer', 'https://other.example', '--subject', 'u-2');
    const claims = {
      iss: issuer,
      sub: 'u-1',
      aud: 'https://app.example/mcp',
      exp: Math.floor(Date.now() / 1000) + 600,
      scope: 'openid data:read model:write',
    };
    const sign = (changes, ...signing) => state.sign({ ...claims, ...changes }, ...signing);
    const status = async (token) => (await at('/mcp', { key: await token })).status;

    const metadataUrl = /resource_metadata="(.+?)"/.exec((await at('/mcp')).headers['www-authenticate'])[1];
    expect(metadataUrl).toBe('https://app.example/.well-known/oauth-protected-resource/mcp');
    expect((await get(new URL(metadataUrl).pathname)).json).toMatchObject({
      resource: claims.aud,
      authorization_servers: [issuer],
    });

    state.isDown = true;
    expect(await status(sign())).toBe(503);
    state.isDown = false;
    const ann = await overHttp(url, await sign());
    expect((await ann.call('list_objects')).user.name).toBe('ann');
    expect(await ann.toolNames()).toEqual([
      'list_objects',
      'describe_object',
      'query_records',
      'aggregate_records',
      'get_record',
      'open_page',
      'use_page',
      'read_guide',
    ]);
    expect((await at('/api/v1/keys', { key: await sign(), body: {} })).status).toBe(403);
    expect(await at('/mcp', { key: await sign({ scope: 'openid' }) })).toMatchObject({
      status: 403,
      headers: { 'www-authenticate': expect.stringContaining('insufficient_scope') },
    });

    const refused = [
      ...[{ aud: 'https://other.example/mcp' }, { aud: url }, { aud: undefined }, { exp: 1 }, { exp: undefined }].map(
        (changes) => sign(changes),
      ),
      ...[{ sub: 'ann' }, { sub: 'u-2' }, { sub: 'u-2', iss: 'https://other.example' }].map((changes) => sign(changes)),
      sign({}, (await generateKeyPair('ES256')).privateKey),
      sign({}, new Uint8Array(32), 'HS256'),
      new UnsecuredJWT(claims).encode(),
    ];
    expect(await Promise.all(refused.map(status))).toEqual(refused.map(() => 401));
    await json(app.target, 'user', 'unlink', '--issuer', issuer, '--subject', 'u-1');
    expect(await status(sign())).toBe(401);
  });
});
