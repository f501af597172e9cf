import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { HostList } from '../../src/run/outbound/hosts.ts';
import { refusal } from '../support/app.js';
import { sqlite } from '../support/engines.js';
import { loopback, newApp } from './support.js';

const MODEL = `
create entity T.Note (Text: String);
create microflow T.Send ($Url: String, $Token: String) returns String begin
  $Note = create T.Note (Text = 'sending') commit;
  $Answer = rest call post $Url header 'X-Token' = $Token header 'Content-Type' = 'application/json'
    auth basic 'ann' password 'pw' body '{{"n": {1}}' with ({1} = 7) timeout 60 returns string;
  return $Answer;
end;`;

const allowing = (...servers) => newApp(sqlite, MODEL, { allowOutbound: servers.map(({ host }) => host) });
const send = (app, Url, options) => app.run('Send', { Url, Token: 'key-1' }, options);
const answering = (text) => loopback((_, response) => response.end(text));
const redirecting = (status, location) => loopback((_, response) => response.writeHead(status, { location }).end());

test('a request carries its headers and body, and its answer is read in its charset', async () => {
  const server = await loopback((_, response) =>
    response.setHeader('content-type', 'text/plain; charset=iso-8859-1').end(Buffer.from('café', 'latin1')),
  );
  expect((await send(await allowing(server), `${server.url}/a?b=1`)).result).toBe('café');
  const headers = { 'x-token': 'key-1', authorization: `Basic ${btoa('ann:pw')}`, 'content-type': 'application/json' };
  expect(server.requests).toMatchObject([{ method: 'POST', url: '/a?b=1', headers, body: '{"n": 7}' }]);
});

test('no host is allowed by default, and allowing one port allows no other', async () => {
  const [server, other] = [await answering('a'), await answering('b')];
  for (const app of [await allowing(), await allowing(other)]) {
    expect(await refusal(send(app, `${server.url}/private`))).toMatchObject({
      code: 'FORBIDDEN',
      message: expect.stringContaining(`${server.host} is not an allowed host`),
    });
    expect(await app.column('Note', 'id')).toEqual([]);
  }
  expect(server.requests).toEqual([]);
});

test('a user is not told the host, which may come from a hidden record', async () => {
  const [server, app] = [await answering('a'), await allowing()];
  await app.apply(`create module role T.Member; create user role Member ( ModuleRoles: (T.Member) );
    grant execute on microflow T.Send to T.Member;`);
  const { message } = await refusal(send(await app.user('ann', ['Member']), server.url));
  expect(message).toMatch(/^The request was not sent: its host is not an allowed host/);
});

test('each redirect is checked, and another origin gets no credentials', async () => {
  const far = await answering('far');
  const near = await redirecting(307, `${far.url}/next`);
  expect((await refusal(send(await allowing(near), near.url))).code).toBe('FORBIDDEN');
  expect(far.requests).toEqual([]);
  expect((await send(await allowing(near, far), near.url)).result).toBe('far');
  expect(far.requests).toMatchObject([{ method: 'POST', body: '{"n": 7}' }]);
  expect(JSON.stringify(far.requests)).not.toMatch(/key-1|Basic/);
});

test.each([
  [
    'redirects without end',
    (_, response) => response.writeHead(302, { location: '/again' }).end(),
    'more than 5 times',
  ],
  ['hangs up', (request) => request.socket.destroy(), 'failed'],
  ['answers with an error', (_, response) => response.writeHead(503).end(), 'status 503'],
  [
    'answers with too much, compressed',
    (_, response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(Buffer.alloc(17 * 2 ** 20))),
    'too many bytes',
  ],
])('a service that %s is an error that holds no query', async (_, answer, reason) => {
  const server = await loopback(answer);
  const error = await refusal(send(await allowing(server), `${server.url}/?key=hush`));
  expect(error).toMatchObject({ code: 'REQUEST_FAILED', message: expect.stringContaining(reason) });
  expect(JSON.stringify(error)).not.toContain('hush');
});

test('a service that never finishes its answer is given up after the timeout', async () => {
  const server = await loopback((_, response) => response.write('a'));
  const app = await newApp(sqlite, MODEL.replace('timeout 60', 'timeout 1'), { allowOutbound: [server.host] });
  expect(await refusal(send(app, server.url))).toMatchObject({
    code: 'REQUEST_FAILED',
    message: expect.stringContaining('within 1 s'),
  });
});

test('a header stays one header, and an address must be HTTP', async () => {
  const server = await answering('a');
  const app = await allowing(server);
  expect((await refusal(app.run('Send', { Url: server.url, Token: 'a\r\nX-Other: b' }))).message).toContain(
    '"X-Token"',
  );
  expect((await refusal(send(app, 'data:text/plain,a'))).message).toContain('no http:// or https:// address');
  expect(server.requests).toEqual([]);
});

test('a handler can read the response of a failed request', async () => {
  const server = await loopback((_, response) => response.writeHead(404).end('no such thing'));
  const { result } = await (await allowing(server)).perform(
    'String',
    `$Response = rest call get '${server.url}' returns response on error without rollback begin
      return toString($latestHttpResponse/StatusCode) + ' ' + $latestHttpResponse/Content;
    end error;
    return $Response/Content;`,
  );
  expect(result).toBe('404 no such thing');
});

test('a dry run stops before a request', async () => {
  const server = await answering('a');
  const app = await allowing(server);
  expect(await send(app, server.url, { dryRun: true })).toMatchObject({
    result: null,
    stopped: `The dry run stopped before a POST request to ${server.host}.`,
    changes: [{ op: 'create', after: { Text: 'sending' } }],
  });
  expect([server.requests, await app.column('Note', 'id')]).toEqual([[], []]);
});

test.each([
  [
    'Example.COM',
    ['http://example.com', 'https://example.com:8443/a'],
    ['http://a.example.com', 'http://example.com.org'],
  ],
  ['*.example.com', ['https://a.b.example.com'], ['https://example.com', 'https://badexample.com']],
  ['example.com:443', ['https://example.com'], ['http://example.com', 'https://example.com@example.org']],
  ['https://example.com/', ['https://example.com:443'], ['http://example.com:443', 'https://example.com:8443']],
  ['[::1]:8080', ['http://[0:0:0:0:0:0:0:1]:8080'], ['http://[::1]']],
  ['bücher.example', ['http://xn--bcher-kva.example'], ['http://bucher.example']],
])('the entry %s matches only its own addresses', (entry, inside, outside) => {
  const matches = (address) => new HostList([entry]).includes(new URL(address));
  expect([...inside, ...outside].filter(matches)).toEqual(inside);
});

test.each([
  { allowOutbound: ['*'] },
  { allowOutbound: ['example.com/api'] },
  { clock: '2026-02-30' },
  { files: 'no/such/folder' },
])('the setting %j is refused', async (settings) => {
  expect((await refusal(openWorkspace(await sqlite.newTarget(), settings))).code).toBe('INVALID_ARGUMENT');
});
