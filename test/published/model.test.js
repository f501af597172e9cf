import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { line, microflow, parameter, stored, writeProject } from '../mendix/project-file.js';
import { newApp } from '../support/app.js';
import { json } from '../support/command.js';
import { sqlite } from '../support/engines.js';
import { errorsOf, run, stored as storedModel, textsOf } from '../support/mdl.js';
import { LIBRARY } from './support.js';

const model = storedModel(LIBRARY);
const service = (operations, properties = "Path: 'new'") =>
  `create published rest service Lib.New (${properties}) { resource 'r' { ${operations} } }`;

test.each([
  [service('gett microflow Lib.Fail'), /Did you mean get/],
  [service('', "Pth: 'x'"), /Did you mean path/],
  [service('', "Version: '1'"), /needs a Path/],
  [service('', "Path: 'files/x'"), /server itself answers at \/files/],
  [service('', "Path: 'forgot-password'"), /server itself answers/],
  [
    "create published rest service Lib.New (Path: 'api/v1') { resource 'keys' { get microflow Lib.Fail } }",
    /at \/api\/v1\/keys/,
  ],
  [service('', "Path: '/open/'"), /Lib.New and Lib.Open are both published at \/open/],
  [service("get '{by}' microflow Lib.Fail; get '{isbn}' microflow Lib.Stamp"), /Two operations answer GET/],
  [service("get 'a?b={c}' microflow Lib.Fail"), /no query/],
  [service("get '{isbm}' microflow Lib.Stamp"), /Unknown parameter isbm .* Did you mean isbn/],
  [service('get microflow Lib.Fial'), /Did you mean Lib.Fail/],
  [service('put microflow Lib.PutBook export mapping Lib.WriteBook'), /\$Book .* which nothing fills/],
  [service('get microflow Lib.SameScan'), /which a GET request lacks/],
  [service('get microflow Lib.GetBook'), /needs an "export mapping"/],
  [service('get microflow Lib.ListBooks export mapping Lib.WriteBook'), /takes an object of Lib.Book, but .* a list/],
  [service('post microflow Lib.SameScan import mapping Lib.ReadBook'), /makes an object of Lib.Book, but/],
  [service('post microflow Lib.Fail import mapping Lib.ReadBook'), /no parameter for what Lib.ReadBook makes/],
  [service('post microflow Lib.Fail commit Maybe'), /"yes", "yeswithoutevents" or "no"/],
  [service('', "Path: 'new', Authentication: (microflow Lib.Fail)"), /must return a System.User/],
  ["alter published rest service Lib.Api drop resource 'boks'", /Did you mean books/],
  ['drop export mapping Lib.WriteBooks', /still used by the published rest service Lib.Api/],
  ['create or modify microflow Lib.Stamp () begin end', /would break the published rest service Lib.Api/],
])('apply refuses: %s', (script, message) => {
  expect(errorsOf(script, model)[0]).toMatch(message);
});

test('apply warns of a service that nobody, or anybody, may call', () => {
  const warningsOf = (script) => run(script, model).warnings.map(({ message }) => message);
  const list = 'get microflow Lib.ListBooks export mapping Lib.WriteBooks';
  expect(warningsOf(service(list))).toEqual([expect.stringMatching(/^No role may call Lib.New/)]);
  expect(warningsOf(service(list, "Path: 'new', Authentication: none"))).toEqual([
    expect.stringContaining('anyone who reaches the server'),
    expect.stringContaining('guests have no rule on Lib.Book'),
  ]);
});

test('a service follows renames', () => {
  const renamed = run(
    'rename microflow Lib.WhoIs to Caller; rename export mapping Lib.WriteFigures to Sums',
    model,
  ).model;
  expect(JSON.stringify(textsOf(renamed))).toMatch(/microflow Lib.Caller parameters.*?export mapping Lib.Sums/);
});

test("an .mpr's service comes in closed, without the operations that cannot run", async () => {
  const source = (Name, ParameterType) =>
    stored('Rest$RestOperationParameter', { Name, ParameterType, MicroflowParameter: 'Shop.Greet.Name' });
  const operation = (HttpMethod, Path, ...Parameters) =>
    stored('Rest$PublishedRestServiceOperation', {
      HttpMethod,
      Path,
      Microflow: 'Shop.Greet',
      Parameters,
      Commit: 'Yes',
    });
  const Operations = [operation('Get', '{who}', source('who', 'Path')), operation('Post', '', source('Name', 'Form'))];
  const documents = [
    microflow('Greet', line([], '$Name'), { returns: 'String', others: [parameter('Name', 'String')] }),
    stored('Rest$PublishedRestService', {
      Name: 'Api',
      Path: 'rest/shop/v1',
      AllowedRoles: ['Shop.User'],
      Resources: [stored('Rest$PublishedRestServiceResource', { Name: 'hello', Operations })],
    }),
  ];
  const app = await newApp(sqlite);
  const { warnings } = await json(
    app.target,
    'import',
    writeProject({ modules: { Shop: { roles: ['User'], documents } } }),
  );
  expect(JSON.stringify(warnings)).toMatch(/closed here.*Left out .* the operation post hello/);
  const handler = await app.workspace.createHandler({ ownerToken: 'the token of the owner' });
  const greet = (headers) => handler(new Request('http://localhost/rest/shop/v1/hello/Ada', { headers }));
  expect([(await greet()).status, await (await greet({ 'x-api-key': 'the token of the owner' })).text()]).toEqual([
    401,
    'Ada',
  ]);
  expect(String(await app.mdl('describe published rest service Shop.Api'))).toContain('to Shop.User');
});

test.runIf(inject('corpus'))("the corpus's services answer", async () => {
  const sample = (path) => readFileSync(join(inject('corpus'), 'mendix/mdl', path), 'utf8');
  const app = await newApp(sqlite, sample('features/22-published-rest-service-examples.mdl'));
  await app.apply(sample('edge-cases/510-create-or-modify.mdl'));
  const handler = await app.workspace.createHandler({ ownerToken: 'owner' });
  const get = (path) => handler(new Request(`http://localhost/rest/${path}`, { headers: { 'x-api-key': 'owner' } }));
  expect((await get('orders/v1/orders')).status).toBe(404);
  for (const [path, text] of [
    ['crm/v2/orders/7', '{}'],
    ['crm/v2/customers', '[]'],
    ['orders/v2/orders', '[]'],
  ])
    expect(await (await get(path)).text()).toBe(text);
});
