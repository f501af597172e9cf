import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { loopback, newApp } from '../actions/support.js';
import { refusal } from '../support/app.js';
import { sqlite } from '../support/engines.js';

const client = (url) => `
create constant T.Token (Type: String, DefaultValue: 'k-1');
create non-persistent entity T.Book (Title: String, Pages: Long);
create non-persistent entity T.Author (Name: String);
create entity T.Doc extends System.FileDocument;
create association T.Author_Book from T.Author to T.Book;
create import mapping T.Read { create T.Book { Title = title, Pages = pages } };
create export mapping T.Write { T.Book { title = Title, pages = Pages } };
create rest client T.Api (BaseUrl: '${url}/v1/', Authentication: basic (Username: 'ann', Password: 'hush-hush')) {
  operation Find (Method: get, Path: '/books/{isbn}/info', Parameters: ($isbn: String),
    Query: ($q: String, $max: Decimal as 'max-price', $since: DateTime), Headers: ('X-Key': 'Key ' + @T.Token, 'X-Note': $note),
    Response: mapping T.Book { Title = title, create T.Author_Book/T.Author = authors { Name = name } })
  operation Add (Method: post, Path: 'books', Body: mapping T.Book { name = Title, T.Author_Book/T.Author as by { $value = Name } }, Response: status)
  operation List (Path: '/list', Response: mapping list of T.Book { Title = title })
  operation Json (Method: post, Parameters: ($a: String, $n: Long), Body: template '{"in": "<{a}>", "out": {a}, "n": {n}}')
  operation Form (Method: post, Parameters: ($a: String), Body: template 'a={a}&b=1')
  operation Xml (Method: post, Parameters: ($a: String), Body: template '<a>{a}</a>')
  operation Download (Path: '/file', Response: file)
  operation Upload (Method: put, Body: file from $File, Response: string as $Text)
};`;

async function connected(
  answer = '{"title": "Emma", "pages": 9007199254740993, "authors": [{"name": "A"}, {"name": "B"}]}',
) {
  const server = await loopback(({ url }, response) => {
    response.statusCode = url.includes('missing') ? 404 : 200;
    response.setHeader('content-disposition', 'attachment; filename="a.json"');
    response.end(url.endsWith('list') ? `[${answer}, ${answer}]` : answer);
  });
  const app = await newApp(sqlite, client(server.url), { allowOutbound: [server.host] });
  return { app, server, sent: server.requests };
}

test('an operation sends its values as text, and maps its body and its answer', async () => {
  const { app, sent } = await connected();
  const { result } = await app.perform(
    'String',
    `$Book = send rest request T.Api.Find with (isbn = '../a/b?c#d %2e', $q = 'x&y=é', max = 0.0000001, since = empty, note = '{isbn}');
    $Status = send rest request T.Api.Add body $Book;
    $Books = send rest request T.Api.List; $Count = count($Books);
    return $Book/Title + $Status + $Count + $latestHttpResponse/ReasonPhrase;`,
  );
  expect(result).toBe('Emma2002OK');
  expect(sent).toMatchObject([
    {
      url: '/v1/books/..%2Fa%2Fb%3Fc%23d%20%252e/info?q=x%26y%3D%C3%A9&max-price=0.0000001',
      headers: { authorization: `Basic ${btoa('ann:hush-hush')}`, 'x-key': 'Key k-1', 'x-note': '{isbn}' },
    },
    {
      method: 'POST',
      url: '/v1/books',
      headers: { 'content-type': 'application/json' },
      body: '{"name":"Emma","by":["A","B"]}',
    },
    { url: '/v1/list' },
  ]);
  expect(JSON.stringify(await app.apply('describe rest client T.Api'))).not.toContain('hush-hush');
});

test('a value cannot leave its place in a template, a path or a header', async () => {
  const { app, sent } = await connected();
  const value = 'x", "admin": "<&{n}\\';
  await app.apply(`create microflow T.Post ($A: String) begin
      send rest request T.Api.Json with (a = $A); send rest request T.Api.Form with (a = $A); send rest request T.Api.Xml with (a = $A); end;
    create microflow T.Get ($Isbn: String, $Note: String) begin send rest request T.Api.Find with (isbn = $Isbn, note = $Note); end;`);
  await app.run('Post', { A: value });
  expect(JSON.parse(sent[0].body)).toEqual({ in: `<${value}>`, out: value, n: null });
  expect(Object.fromEntries(new URLSearchParams(sent[1].body))).toEqual({ a: value, b: '1' });
  expect(sent[2].body).toBe('<a>x&#34;, &#34;admin&#34;: &#34;&#60;&#38;{n}\\</a>');
  for (const [Isbn, Note, fault] of [
    ['..', '', 'would lead to another address'],
    ['.', '', 'would lead to another address'],
    ['', '', 'path is empty'],
    ['1', 'a\r\nX-Admin: yes', 'character that HTTP does not allow'],
  ])
    expect((await refusal(app.run('Get', { Isbn, Note }))).message).toContain(fault);
  expect(sent).toHaveLength(3);
});

test('a REST call takes mappings and files, and a failure can be handled', async () => {
  const { app, server, sent } = await connected('{"title": "É", "pages": 9007199254740993}');
  const { result } = await app.perform(
    'String',
    `$Books = call rest service get '${server.url}/list' returns mapping T.Read as list of T.Book;
    $Book = call rest service post '${server.url}' body mapping T.Write from $Books returns mapping T.Read as T.Book;
    $File = send rest request T.Api.Download;
    send rest request T.Api.Upload body $File;
    $Doc = call rest service put '${server.url}' body binary $File/Contents returns T.Doc;
    send rest request T.Api.Find with (isbn = 'missing') on error without rollback begin
      return $Doc/Name + $Book/Pages + $latestHttpResponse/StatusCode; end error;
    return 'found';`,
  );
  expect(result).toBe('a.json9007199254740993404');
  expect(sent[5].headers).not.toHaveProperty('x-note');
  expect(sent[1].body).toBe(`[${Array(2).fill('{"title":"É","pages":9007199254740993}')}]`);
  expect([sent[3].body, sent[4].body]).toEqual(Array(2).fill('{"title": "É", "pages": 9007199254740993}'));
});

test('an alter changes what is sent, and only to a host that is allowed', async () => {
  const { app, sent } = await connected();
  const other = await loopback((_, response) => response.end());
  await app.apply(`alter rest client T.Api add operation Ping (Path: '/a'), modify operation Ping (Method: delete), drop operation Xml;
    create microflow T.Ping () begin send rest request T.Api.Ping; end;`);
  await app.run('Ping');
  expect(sent).toMatchObject([{ method: 'DELETE', url: '/v1/a' }]);
  await app.apply(`alter rest client T.Api set (BaseUrl: '${other.url}')`);
  expect((await refusal(app.run('Ping'))).code).toBe('FORBIDDEN');
  expect(other.requests).toEqual([]);
});

const corpus = inject('corpus');

test.skipIf(!corpus)("the corpus's mappings and REST clients run", async () => {
  const server = await loopback((_, response) => response.end('{"id": 1, "name": "Fido", "status": "sold"}'));
  const logged = [];
  const app = await newApp(sqlite, '', { allowOutbound: [server.host], log: ({ message }) => logged.push(message) });
  for (const file of ['06-rest-client', '20-json-structure', '21-import-export-mapping']) {
    const script = readFileSync(join(corpus, `mendix/mdl/features/${file}-examples.mdl`), 'utf8');
    // The samples double their first brace and escape their quotes, as only a template would need.
    const mended = script.replace(/'\{(\{\\".*)/g, (_, json) => `'${json.replaceAll('\\"', '"')}`);
    const { warnings } = await app.workspace.apply(mended.replace(/https:\/\/[\w.-]+/g, server.url));
    expect(warnings.filter(({ code }) => code === 'not-run')).toEqual([]);
  }
  expect(await app.result('RestTest.ACT_RunAllRestTests')).toBe(true);
  expect(await app.result('RestTest.ACT_RestMappingSingleObject')).toMatchObject({ PetId: 1, Name: 'Fido' });
  expect([await app.result('RestTest.ACT_ImportFromMapping'), await app.result('MapTest.ACT_ImportPet')]).toEqual([
    true,
    true,
  ]);
  await app.run('MapTest.ACT_RoundTrip');
  expect(logged.at(-1)).toBe('Round-trip result: {"id":42,"name":"Rex","status":"pending"}');
  expect(server.requests.map(({ url }) => url)).toEqual(expect.arrayContaining(['/echo', '/headers', '/pets/1']));

  const order = '{"orderId":1,"customer":{"name":"A","email":"a@b"},"items":[{"sku":"s","quantity":2,"price":9.99}]}';
  const { result } = await app.perform(
    'String',
    `$In = import from mapping MapTest.IMM_Order($Json); retrieve $Items from $In/MapTest.OrderItem_OrderResponse; $Item = head($Items);
    $Root = create MapTest.ExRoot (OrderId = $In/OrderId); $All = create MapTest.ExItems (ExItems_ExRoot = $Root);
    create MapTest.ExCustomer (Name = 'A', Email = 'a@b', ExCustomer_ExRoot = $Root);
    create MapTest.ExItemsItem (Sku = $Item/Sku, Quantity = $Item/Quantity, Price = $Item/Price, ExItemsItem_ExItems = $All);
    $Out = export to mapping MapTest.EMM_Order($Root); return $Out;`.replace(/^/, `declare $Json String = '${order}';`),
  );
  expect(result).toBe(order);
});

test("the guide's example works as written", async () => {
  const server = await loopback((_, response) =>
    response.end('{"code": "A1", "books": [{"isbn": "7", "price": 1.10}]}'),
  );
  const [, script] = /```mdl\n(.*?)```/s.exec(readFileSync('docs/integration.md', 'utf8'));
  const app = await newApp(sqlite, script.replace('https://depot.example', server.url), {
    allowOutbound: [server.host],
  });
  expect(await app.result('Fetch', { Code: 'A1' })).toBe('{"code":"A1","books":[{"isbn":"7","price":1.1}]}');
});
