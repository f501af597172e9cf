import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { refusal } from '../support/app.js';
import { json } from '../support/command.js';
import { scratchFolder, sqlite } from '../support/engines.js';
import { servedLibrary } from './support.js';

const PETS = `
openapi: 3.1.0
servers: [{ url: 'https://{host}/v2/', variables: { host: { default: pets.example } } }]
security: [{ key: [] }]
paths:
  /pets/{pet-id}:
    parameters: [{ $ref: '#/components/parameters/Id' }]
    get:
      operationId: find pet
      parameters:
        - { name: page-size, in: query, schema: { type: [integer, 'null'], format: int32 } }
        - { name: "it's", in: query }
      responses: { 200: { content: { application/xml: {}, application/json: { schema: { $ref: '#/components/schemas/Pet' } } } } }
    put: { operationId: find-pet, security: [], requestBody: { content: { image/png: {} } }, responses: { 204: {} } }
    delete: { security: [] }
components:
  parameters: { Id: { name: pet-id, in: path, schema: { type: integer } } }
  schemas: { Pet: { properties: { mother: { $ref: '#/components/schemas/Pet' } } } }
  securitySchemes: { key: { type: apiKey, in: header, name: X-Key } }
`;

let workspace;
beforeAll(async () => {
  workspace = await openWorkspace(await sqlite.newTarget(), { allowOutbound: ['127.0.0.1'] });
});
afterAll(() => workspace.close());

const inline = (description, name = 'Zoo.Pets') =>
  `create or modify rest client ${name} (OpenAPI: $$${typeof description === 'string' ? description : JSON.stringify(description)}$$);`;
const described = async (name) =>
  (await workspace.apply(`describe rest client ${name}`)).results[0].mdl.replace(/\s+/g, ' ');

test('a description becomes an ordinary client, and a second import changes nothing', async () => {
  expect((await workspace.apply(inline(PETS))).warnings).toEqual([]);
  const text = await described('Zoo.Pets');
  for (const part of [
    "(BaseUrl: 'https://pets.example/v2')",
    "operation find_pet { Method: get, Path: '/pets/{pet_id}', Parameters: ($pet_id: Long, $X_Key: String)",
    "Query: ($page_size: Integer as 'page-size', $it_s: String as 'it''s')",
    "Headers: ('Accept': 'application/json', 'X-Key': '{X_Key}'), Response: json",
    "operation find_pet_2 { Method: put, Path: '/pets/{pet_id}', Parameters: ($pet_id: Long), Headers: ('Content-Type': 'image/png'), Body: file",
    'operation delete_pets_pet_id {',
  ])
    expect(text).toContain(part);
  expect((await workspace.apply(inline(PETS))).change).toBeNull();
});

const withPath = (item, more) => ({
  openapi: '3.0.3',
  servers: [{ url: 'https://a.example' }],
  paths: { '/a': item },
  ...more,
});
const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join('\n');

test.each([
  [inline({ swagger: '2.0' }), /Swagger 2.0/],
  [inline('{"openapi": '), /not valid JSON/],
  [inline(`openapi: 3.0.0\na0: &a0 [x]\n${bomb}`), /alias/],
  [inline(withPath({ $ref: '#/paths/~1a' })), /leads in a circle/],
  [inline(withPath({ $ref: 'other.yaml#/a' })), /another file/],
  [inline(withPath({ $ref: '#/constructor' })), /leads nowhere/],
  [inline(withPath({ get: {} }, { servers: [{ url: '/api' }] })), /no absolute server/],
  [inline(withPath({ get: { parameters: [{ name: '[secret ZOO_KEY]', in: 'query' }] } })), /placeholder of a secret/],
  ["create rest client Zoo.Other (OpenAPI: 'package.json')", /Only the command line reads files/],
])('a description that cannot be used is refused with its cause (%#)', async (script, message) => {
  expect((await refusal(workspace.apply(script))).diagnostics[0].message).toMatch(message);
});

test('the command line reads a file beside the script, and the statement may write operations itself', async () => {
  const [folder, target] = [scratchFolder(), await sqlite.newTarget()];
  writeFileSync(join(folder, 'pets.yaml'), `\uFEFF${PETS.replaceAll('\n', '\r\n')}`);
  writeFileSync(
    join(folder, 'app.mdl'),
    `create rest client Zoo.Pets (OpenAPI: 'pets.yaml', BaseUrl: 'https://test.example') { operation find_pet { Method: get, Path: '/own' } };
     describe rest client Zoo.Pets;`,
  );
  const [{ mdl }] = (await json(target, 'apply', join(folder, 'app.mdl'))).results;
  expect(mdl).toMatch(/test.example.*find_pet \{ Method: get, Path: '\/own'.*find_pet_2/s);
  expect(mdl).not.toMatch(/OpenAPI|page-size/);
});

async function servedDescription(description) {
  const served = { requests: 0 };
  const server = createServer((_, response) => response.end(JSON.stringify(description), () => served.requests++));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(served, { origin: `http://127.0.0.1:${server.address().port}` });
}

test('a host that is not allowed is not asked, and the client stays as it was', async () => {
  const served = await servedDescription(withPath({ get: {} }));
  const closed = await openWorkspace(await sqlite.newTarget());
  onTestFinished(() => closed.close());
  await closed.apply(inline(PETS));
  const { change, warnings } = await closed.apply(
    `create or modify rest client Zoo.Pets (OpenAPI: '${served.origin}/a.json')`,
  );
  expect([change, served.requests, warnings[0].message]).toEqual([
    null,
    0,
    expect.stringContaining('--allow-outbound'),
  ]);
});

test.runIf(inject('corpus'))("the corpus's sample imports from a server of the test's own", async () => {
  const { origin } = await servedDescription(
    withPath({ get: { operationId: 'listPets' } }, { servers: [{ url: '/api/v3' }] }),
  );
  const sample = readFileSync(join(inject('corpus'), 'mendix/mdl/features/20-openapi-import-examples.mdl'), 'utf8');
  await workspace.apply(sample.replace(/https:\/\/[^/]+/g, origin));
  expect(await described('OpenApiTest.PetStoreV4')).toMatch(/api\/v4.*operation listPets/);
});

test('our own description imports, and calls our own service', async () => {
  const lib = await servedLibrary(sqlite);
  onTestFinished(lib.close);
  await workspace.apply(`${inline((await lib.call('GET /rest-doc/rest/lib/v1/openapi.json')).text, 'Zoo.Library')}
    create rest client Zoo.Open (OpenAPI: '${lib.base}/rest-doc/open/openapi.json');
    create microflow Zoo.Try ($Key: String) returns String begin
      declare $Book String = '{"isbn": "a/1", "title": "Emma"}';
      send rest request Zoo.Library.PutBook with ($token = $Key) body $Book;
      send rest request Zoo.Library.GetBook with ($token = $Key, $isbn = 'a/1');
      declare $Found String = $latestHttpResponse/Content;
      send rest request Zoo.Open.Count;
      return $Found + $latestHttpResponse/Content;
    end;`);
  const { result } = await workspace.call('run_action', { actionName: 'Zoo.Try', params: { Key: lib.key } });
  expect(result).toMatch(/^\{"isbn":"a\/1","title":"Emma".*\}\{"books":1\}$/);
});
