import { readFileSync } from 'node:fs';
import { OpenAPIClientAxios } from 'openapi-client-axios';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { turnStoredServicesOff } from '../../src/authoring/upgrade/published-services.ts';
import { openWorkspace } from '../../src/index.ts';
import { openDatabase } from '../../src/storage/open.ts';
import { transact } from '../../src/storage/transaction.ts';
import { newApp, runSql } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { withQuickHashes } from '../support/hashes.js';
import { newVisitor } from '../support/visitor.js';
import { LIBRARY, servedLibrary } from './support.js';

const basic = (password) => ({ key: null, headers: { authorization: `Basic ${btoa(`ann:${password}`)}` } });

onEachEngine('a published service', (engine) => {
  let lib;
  beforeAll(async () => {
    lib = await servedLibrary(engine);
    for (const data of [
      { Isbn: 'a/1', Title: 'Emma', Cost: '3' },
      { Isbn: 'hidden', Title: 'Diary', Secret: true },
    ])
      await lib.workspace.call('create_record', { objectName: 'Book', data });
    return lib.close;
  });

  test("exports only what the caller's rules let it read", async () => {
    expect((await lib.call('GET books')).data).toEqual([{ isbn: 'a/1' }]);
    expect((await lib.call('GET books/a%2F1')).data).not.toHaveProperty('cost');
    const [hidden, missing] = [await lib.call('GET books/hidden'), await lib.call('GET books/none')];
    expect([hidden.status, hidden.text]).toEqual([404, missing.text]);
    expect((await lib.call('GET /open/books', { key: null })).data).toEqual([]);
    expect((await lib.call('GET /open/count', { key: null })).data).toEqual({ books: 2 });
  });

  test('imports exactly, as the caller, and names it in the audit trail', async () => {
    const body = '{"isbn": "2", "title": "Café", "price": 12345678901234567.89}';
    expect((await lib.call('PUT books', { body })).text).toBe(body.replaceAll(' ', ''));
    const { entries } = await lib.workspace.call('query_audit', {
      objectName: 'Book',
      recordId: (await lib.book('2')).id,
    });
    expect(JSON.stringify(entries)).toMatch(/"ann".*rest:Lib\.Api.*Lib\.PutBook/);
  });

  test.each([
    [{ isbn: 'hidden', title: 'Mine' }, 409, /^\$\.isbn: Isbn must be unique/],
    [{ isbn: 'a/1', cost: 0 }, 403, /may not set/],
    [{ isbn: '3' }, 422, /^\$\.title: Title is required/],
    [{ isbn: '3', title: 'Bad' }, 422, /Choose another/],
    [{ isbn: '3', title: 'Dear', price: 'much' }, 400, /\$\.price/],
  ])('refuses %j with %i, and keeps nothing', async (json, status, message) => {
    const before = await lib.book(json.isbn);
    expect(await lib.call('PUT books', { json })).toMatchObject({ status, message: expect.stringMatching(message) });
    expect(await lib.book(json.isbn)).toEqual(before);
  });

  test('does the work of an idempotency key once, and replays only what the caller can still read', async () => {
    const stamp = (isbn) => lib.call(`POST books/${isbn}/stamp`, { headers: { 'idempotency-key': 'k' } });
    const [first, second] = await Promise.all([stamp('once'), stamp('once')]);
    expect([first.status, second.status, second.text]).toEqual([201, 201, 'once']);
    expect([first, second].filter(({ headers }) => headers.has('idempotent-replayed'))).toHaveLength(1);
    expect((await stamp('other')).status).toBe(422);

    const put = () =>
      lib.call('PUT books', { json: { isbn: '9', title: 'Gone' }, headers: { 'idempotency-key': 'p' } });
    expect([(await put()).status, (await put()).data.title]).toEqual([200, 'Gone']);
    await lib.workspace.call('update_record', {
      objectName: 'Book',
      recordId: (await lib.book('9')).id,
      data: { Secret: true },
    });
    expect(await put()).toMatchObject({ status: 409, text: expect.not.stringContaining('Gone') });
  });

  test('shows no nested record or field that is hidden, at first or in a replay', async () => {
    const { workspace } = lib;
    await workspace.apply(`create entity Lib.Copy (Label: String, Note: String, IsLent: Boolean, IsLost: Boolean);
      create association Lib.Copy_Book from Lib.Copy to Lib.Book;
      grant Lib.Clerk on Lib.Copy (read (Label, Copy_Book)) where [IsLost = false];
      grant Lib.Clerk on Lib.Copy (read (Note)) where [IsLost = false and IsLent = false];
      create microflow Lib.AllCopies () returns list of Lib.Copy begin retrieve $All from Lib.Copy; return $All; end;
      create export mapping Lib.WithCopies { Lib.Book {
        Lib.Copy_Book/Lib.Copy as own { note = Note }, Lib.Copy by Lib.AllCopies() as all { label = Label } } };
      alter published rest service Lib.Api add resource 'copies' { post '' microflow Lib.GetBook export mapping Lib.WithCopies; };`);
    const Copy_Book = (await lib.book('a/1')).id;
    const add = (data) => workspace.call('create_record', { objectName: 'Copy', data });
    const { id: recordId } = await add({ Label: 'A', Note: 'Torn', Copy_Book });
    await add({ Label: 'B', IsLost: true, Copy_Book });
    const post = (key) => lib.call('POST copies?isbn=a/1', { headers: { 'idempotency-key': key } });
    expect((await post('fresh')).data).toEqual({ own: [{ note: 'Torn' }], all: [{ label: 'A' }] });
    for (const change of ['IsLent', 'IsLost']) {
      expect([(await post(change)).status, (await post(change)).status]).toEqual([200, 200]);
      await workspace.call('update_record', { objectName: 'Copy', recordId, data: { [change]: true } });
      expect((await post(change)).status).toBe(409);
    }
  });

  test('takes and gives a file', async () => {
    const headers = { 'content-type': 'text/html', 'content-disposition': 'attachment; filename="../a.html"' };
    const scan = await lib.call('POST tools/scan', { body: '<b>hi</b>', headers });
    expect([scan.text, scan.headers.get('content-disposition')]).toEqual([
      '<b>hi</b>',
      expect.stringMatching(/^attachment; filename="a.html"/),
    ]);
    expect((await lib.workspace.call('query_records', { objectName: 'Scan' })).records).toMatchObject([{ Size: '9' }]);
  });

  test('that an earlier format stored stays off until a script turns it on', async () => {
    const target = await engine.newTarget();
    const old = await openWorkspace(target);
    await old.apply(LIBRARY);
    await old.close();
    const database = await openDatabase(target);
    await transact(database, { mode: 'write' }, turnStoredServicesOff).finally(() => database.close());
    for (const table of ['sys_documents', 'sys_revisions'])
      await runSql(target, `UPDATE ${table} SET text = replace(text, 'post ''scan''', 'fly ''scan''')`);
    const workspace = await openWorkspace(target);
    const handler = await workspace.createHandler();
    const status = async () => (await handler(new Request('http://localhost/open/count'))).status;
    expect(await status()).toBe(404);
    expect(JSON.stringify(await workspace.call('list_unsupported'))).toContain('Lib.Open set Enabled = true');
    await workspace.apply(
      'rename microflow Lib.Count to Tally; alter published rest service Lib.Open set Enabled = true',
    );
    expect(await status()).toBe(200);
    await expect(workspace.apply('alter published rest service Lib.Api set Enabled = true')).rejects.toMatchObject({
      diagnostics: [{ message: expect.stringContaining('"fly"') }],
    });
    await workspace.close();
  });
});

describe('the routes of published services', () => {
  let lib;
  withQuickHashes();
  beforeAll(async () => {
    lib = await servedLibrary(sqlite, { web: true, allowOrigins: ['https://shop.example'] });
  });
  afterAll(() => lib.close());

  test('admit only the right callers', async () => {
    const scoped = async (...scopes) => ({ key: await lib.keyOf('ann', { scopes }) });
    const json = { isbn: '1', title: 'A' };
    for (const [line, options, status] of [
      ['GET books', { key: null }, 401],
      ['GET nothing', { key: null }, 401],
      ['GET books', basic(lib.key), 200],
      ['GET books', basic('wrong'), 401],
      ['GET books', { key: await lib.keyOf('bob') }, 403],
      ['GET books', await scoped('data:read'), 403],
      ['GET books', await scoped('actions:execute'), 403],
      ['GET books/count', await scoped('actions:execute'), 200],
      ['PUT books', { json, ...(await scoped('actions:execute', 'data:read')) }, 403],
      ['GET books', { headers: { origin: 'https://other.example' } }, 403],
      ['GET /open/count', { key: 'mwk_revoked' }, 401],
      ['GET /token/count', { key: null, headers: { 'x-token': 'ann' } }, 200],
      ['GET /token/count', { key: null, headers: { 'x-token': 'bob' } }, 403],
      ['GET /token/count', { key: null, headers: { 'x-token': 'nobody' } }, 401],
      ['HEAD books', {}, 200],
      ['GET nothing', {}, 404],
      ['DELETE books', {}, 405],
    ])
      expect((await lib.call(line, options)).status, `${line} ${JSON.stringify(options)}`).toBe(status);
  });

  test('ask no authentication microflow without its headers, which would find a user who has no token', async () => {
    await lib.workspace.apply(`create microflow Lib.ByMail ($Mail: String) returns System.User begin
        retrieve $Account from Administration.Account where [Email = $Mail] first; return $Account; end;
      create published rest service Lib.Mailed (Path: 'mailed', Authentication: (microflow Lib.ByMail)) {
        resource 'count' { get microflow Lib.Count export mapping Lib.WriteFigures; } };
      grant access on published rest service Lib.Mailed to Lib.Clerk, Lib.Visitor;`);
    expect((await lib.call('GET /mailed/count', { key: null })).status).toBe(401);
  });

  test("throttle an authentication microflow's guesses at a password, for each address apart", async () => {
    await lib.workspace.addUser('fay', { roles: ['Clerk'], data: { Password: 'a long password 2' } });
    await lib.workspace.apply(`create microflow Lib.ByPassword ($Guess: String) returns System.User begin
        $IsRight = call java action System.VerifyPassword (userName = 'fay', password = $Guess);
        retrieve $User from System.User where [Name = 'fay'] first; return if $IsRight then $User else empty; end;
      create published rest service Lib.Guessed (Path: 'guessed', Authentication: (microflow Lib.ByPassword)) {
        resource 'count' { get microflow Lib.Count export mapping Lib.WriteFigures; } };
      grant access on published rest service Lib.Guessed to Lib.Clerk;`);
    const send = await lib.workspace.createHandler({ worker: false });
    const statusOf = async (address, guess) =>
      (await newVisitor('http://localhost', { send, address }).request('guessed/count', { headers: { guess } })).status;
    const statuses = [];
    while (statuses.length < 6) statuses.push(await statusOf('127.3.0.1', 'wrong'));
    expect([...statuses.slice(-2), await statusOf('127.3.0.2', 'a long password 2')]).toEqual([401, 429, 200]);
  });

  test('let no authentication microflow stand for a user with a second factor', async () => {
    const { id } = await lib.workspace.addUser('di', { roles: ['Clerk'] });
    const status = async () => (await lib.call('GET /token/count', { key: null, headers: { 'x-token': 'di' } })).status;
    expect(await status()).toBe(200);
    const columns = 'user_id, secret, last_step, recovery_hashes';
    await runSql(lib.target, `INSERT INTO sys_second_factors (${columns}) VALUES (${id}, 'x', 0, '[]')`);
    expect(await status()).toBe(401);
  });

  test('fill parameters from the path, the query, a header and the body, and hide our credentials', async () => {
    const echo = await lib.call('POST tools/echo/41?ON=true&the-genre=Poetry', {
      body: 'ü',
      headers: { 'x-trace': 't' },
    });
    expect(echo.text).toBe('42 true Poetry t ü');
    const { text } = await lib.call('GET tools/headers?a=1', { headers: { cookie: 'a=b', 'x-own': '1' } });
    expect(text).toMatch(/^\/rest\/lib\/v1\/tools\/headers\?a=1 .*x-own/);
    expect(text).not.toMatch(/cookie|authorization/);
  });

  test.each([
    ['POST tools/echo/x', {}, 400, /path parameter n must be a number/],
    ['POST tools/echo/1?the-genre=Novl', {}, 400, /Did you mean Novel/],
    ['POST tools/echo/1?on=true&on=false', {}, 400, /more than once/],
    ['GET books/%ff', {}, 400, /percent-encoded/],
    ['PUT books', {}, 400, /needs a body/],
    ['PUT books', { body: 'null' }, 400, /empty, or null/],
    ['PUT books', { body: '{"isbn": ' }, 400, /not valid JSON/],
    ['PUT books', { body: new Uint8Array([34, 255, 34]) }, 400, /not text in UTF-8/],
    ['PUT books', { body: '{}', headers: { 'content-type': 'text/plain' } }, 400, /Content-Type/],
    ['PUT books', { body: '['.repeat(100_000) }, 413, /too deeply/],
    ['PUT books', { body: ' '.repeat(2 ** 24 + 1) }, 413, /too many bytes/],
    ['GET tools/fail?by=0', {}, 500, /^(?!.*Lib\.).*zero/],
    ['GET /open/fail?by=0', { key: null }, 500, /^The operation failed/],
    ['GET tools/respond?name=X-A&value=a%0D%0Ab:c', {}, 500, /holds a character/],
  ])('answer %s with a named cause (%#)', async (line, options, status, message) => {
    expect(await lib.call(line, options)).toMatchObject({ status, message: expect.stringMatching(message) });
  });

  test.each([
    ['Location', '/next', '/next'],
    ['Content-Type', 'text/html', 'text/html'],
    ['Content-Type', 'application/subscription+json', 'application/subscription+json'],
    ['Content-Type', 'text/javascript', 'text/plain; charset=utf-8'],
    ['Set-Cookie', 'a=b', null],
    ['Access-Control-Allow-Origin', '*', null],
  ])('send the header %s: %s as %s, in a sandbox', async (name, value, sent) => {
    const { status, headers } = await lib.call(`GET tools/respond?${new URLSearchParams({ name, value })}`);
    expect([status, headers.get(name)]).toEqual([202, sent]);
    expect(headers.get('content-security-policy')).toMatch(/^sandbox;/);
  });

  test('take a session from our own pages, and let no link write with it', async () => {
    await lib.workspace.addUser('cy', { roles: ['Clerk'], data: { Password: 'a long password 1' } });
    const browser = newVisitor(lib.base);
    await browser.signIn('cy', 'a long password 1');
    const status = async (path, headers, method) => (await browser.request(path, { headers, method })).status;
    const stamp = 'rest/lib/v1/books/s/stamp';
    expect(await status('rest/lib/v1/books')).toBe(200);
    expect(await status('token/count')).toBe(401);
    expect(await status(stamp, { 'sec-fetch-site': 'same-site' }, 'POST')).toBe(403);
    expect(await status(stamp, { origin: 'https://shop.example' }, 'POST')).toBe(401);
    expect(await status(stamp, { 'sec-fetch-site': 'same-origin' })).toBe(403);
    expect(await lib.book('s')).toBeUndefined();
    expect(await status(stamp, { 'x-csrf-token': '1' })).toBe(201);
    const headers = { authorization: `Basic ${btoa('cy:a long password 1')}` };
    expect((await lib.call('GET books', { key: null, headers })).status).toBe(401);
  });

  test('answer the pages of an allowed origin, and count the calls', async () => {
    const headers = { origin: 'https://shop.example' };
    for (const line of ['OPTIONS books', 'GET books'])
      expect((await lib.call(line, { headers })).headers.get('access-control-allow-origin')).toBe(headers.origin);
    const { text } = await lib.call('GET /metrics', { key: await lib.keyOf('ann', { scopes: ['admin'] }) });
    expect(text).toContain('rest:Lib.Api');
  });

  test('follow a change of the model at once', async () => {
    await lib.workspace.apply(
      "alter published rest service Lib.Open add resource 'more' { get '' microflow Lib.Headers; }",
    );
    expect((await lib.call('GET /open/more/', { key: null })).status).toBe(200);
    await lib.workspace.apply("alter published rest service Lib.Open drop resource 'more'");
    expect((await lib.call('GET /open/more', { key: null })).status).toBe(404);
  });

  test('write nothing on a read-only server, and name the public address', async () => {
    const handler = await lib.workspace.createHandler({ readOnly: true, publicUrl: 'https://app.example/lib' });
    const send = (path, method) =>
      handler(new Request(`https://app.example/${path}`, { method, headers: { authorization: `Bearer ${lib.key}` } }));
    expect([
      (await send('rest/lib/v1/books')).status,
      (await send('rest/lib/v1/books/r/stamp', 'POST')).status,
    ]).toEqual([200, 403]);
    expect(await lib.book('r')).toBeUndefined();
    const { servers } = await (await send('rest-doc/open/openapi.json')).json();
    expect(servers).toEqual([{ url: 'https://app.example/lib/open' }]);
  });

  test('are described only to those who may call them', async () => {
    const path = 'GET /rest-doc/rest/lib/v1/openapi.json';
    const bob = { key: await lib.keyOf('bob') };
    expect([(await lib.call(path, { key: null })).status, (await lib.call(path, bob)).status]).toEqual([401, 404]);
    expect((await lib.call('GET /rest-doc/')).text).toContain('Library &lt;b&gt; 1.2.0');
    for (const options of [{ key: null }, bob])
      expect((await lib.call('GET /rest-doc/', options)).text).toMatch(/^(?!.*Library).*GET \/open\/count/s);
  });

  test('can be called by a client that is made from the description', async () => {
    const { data: definition } = await lib.call('GET /rest-doc/rest/lib/v1/openapi.json');
    expect(definition.components.schemas.ReadBook).toMatchObject({
      required: ['isbn'],
      properties: { isbn: { type: 'string', maxLength: 20 }, price: { type: 'number' } },
    });
    const axiosConfigDefaults = { proxy: false, auth: { username: 'any', password: lib.key } };
    const client = await new OpenAPIClientAxios({ definition, axiosConfigDefaults }).init();
    const book = { isbn: 'g 1', title: 'Generated', price: 9.5 };
    await client.PutBook(null, book);
    expect((await client.GetBook({ isbn: book.isbn })).data).toEqual(book);
    const parameters = { n: 1, on: true, 'the-genre': 'Novel', 'X-Trace': 't' };
    expect((await client.Echo(parameters, 'x')).data).toBe('2 true Novel t x');
  });
});

test("the manual's service works as written", async () => {
  const app = await newApp(sqlite);
  const [, script] = /```mdl\n(.*?)```/s.exec(readFileSync('docs/published-rest.md', 'utf8'));
  expect((await app.apply(script)).warnings).toEqual([]);
  await app.user('ann', ['Clerk']);
  const headers = {
    authorization: `Bearer ${(await app.workspace.createKey('ann')).key}`,
    'content-type': 'application/json',
  };
  const [handler, url, body] = [
    await app.workspace.createHandler(),
    'http://localhost/rest/lib/v1/books',
    '{"isbn":"7","title":"Emma"}',
  ];
  expect((await handler(new Request(url, { method: 'POST', headers, body }))).status).toBe(201);
  expect(await (await handler(new Request(`${url}/7`, { headers }))).text()).toBe(body);
});
