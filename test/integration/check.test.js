import { expect, test } from 'vitest';
import { fromDocument, toDocument } from '../../src/mdl/documents.ts';
import { bindMicroflow } from '../../src/mdl/microflow/bind.ts';
import { domainOf } from '../../src/mdl/model/domain.ts';
import { Model } from '../../src/mdl/model/model.ts';
import { errorsOf, run, stored, textsOf } from '../support/mdl.js';

const BASE = stored(`mdl 1;
create entity M.Shelf (Code: String, Size: Integer, No: AutoNumber, Pin: HashedString);
create entity M.Book (Title: String);
create association M.Book_Shelf from M.Book to M.Shelf;
create constant M.Url (Type: String, DefaultValue: 'https://books.example');
create microflow M.Trim ($Text: String) returns String begin return trim($Text); end;
create json structure M.Json sample '{"code": "A", "size": 1, "width": 1.5, "books": [{"title": "T"}]}';
create import mapping M.Read with json structure M.Json {
  find or create M.Shelf { Code = M.Trim(code) key, Size = size, create M.Book_Shelf/M.Book = books { Title = title } } };
create export mapping M.Write with json structure M.Json { M.Shelf { code = Code } };
create rest client M.Api (BaseUrl: @M.Url) {
  operation Get (Path: '/{id}', Parameters: ($id: Integer), Response: mapping M.Book { Title = Title })
  operation Put (Method: put, Body: mapping M.Write, Response: mapping M.Read) };
create microflow M.Use ($Json: String) returns String begin
  $In = import from mapping M.Read($Json);
  $Got = send rest request M.Api.Get with (id = $In/Size);
  return $Got/Title;
end;`);

const reading = (lines, root = 'create M.Shelf') =>
  `create import mapping M.X with json structure M.Json { ${root} { ${lines} } }`;
const writing = (lines) => `create export mapping M.X with json structure M.Json { M.Shelf { ${lines} } }`;
const operation = (properties) =>
  `create rest client M.X (BaseUrl: 'https://a.example') { operation O { ${properties} } }`;
const using = (activity) => `create microflow M.X ($Json: String, $Book: M.Book) begin ${activity}; end;`;

test.each([
  [`create json structure M.X sample '{"a": }'`, 'not valid JSON'],
  [`create json structure M.X smaple '{}'`, 'Did you mean sample?'],
  [`create json structure M.X sample '{"code": 1}' custom name map ('cod' as 'C')`, 'Did you mean code?'],
  [`create json structure M.X sample '${'['.repeat(70)}${']'.repeat(70)}'`, '64 levels'],
  [reading('Code = cdoe'), 'Unknown key cdoe in the JSON structure. Did you mean code?'],
  [reading("Code = 'code'"), 'goes in double quotes'],
  [reading('Cod = code'), 'Did you mean Code?'],
  [reading('Size = code'), 'a string here, which does not fit an Integer'],
  [reading('Size = width'), 'a number with a fraction'],
  [reading('Size = M.Trim(code)'), 'Size must be an Integer, but this is a String'],
  [reading('Code = books/title'), 'There may be several of title'],
  [reading('No = size'), 'cannot set it'],
  [reading('Code = code', 'find M.Shelf'), 'mark the members that identify it'],
  [reading('Code = code', 'fnid M.Shelf'), 'Did you mean find?'],
  [reading('create M.Book_Shelf/M.Shelf = books { }'), 'does not link'],
  [reading('create M.Book_Shelf/M.Shelf = books { }', 'create M.Book'), 'leads to one object only'],
  [writing('size = Code'), 'does not fit a String'],
  [writing('code = Pin'), 'is hashed'],
  [writing('code = Code, Code = Size'), 'An earlier line writes this member too'],
  [operation('method: fly'), 'but found "fly"'],
  [operation('Methd: get'), 'Did you mean method?'],
  [operation("Path: '/{isbn}'"), 'Unknown parameter isbn. Declare it'],
  [operation("Method: get, Body: template 'a'"), 'cannot have a body'],
  [operation('Response: mapping M.Book { Titel = title }'), 'Did you mean Title?'],
  [`create rest client M.X (BaseUrl: 'a.example')`, 'must start with https://'],
  ['alter rest client M.Api modify operation Gte (Timeout: 1)', 'Did you mean Get?'],
  [using('$S = import from mapping M.Raed($Json)'), 'Did you mean M.Read?'],
  [using('$S = import from mapping M.Read($Book)'), 'must be a String, a file document or an HTTP message'],
  [using('$S = import from mapping M.Read($Json) frist'), 'Did you mean first?'],
  [using('$S = import from mapping M.Read($Json); log $S/Title'), 'Title'],
  [using('$S = export to mapping M.Write($Book)'), 'exports an object of M.Shelf'],
  [using('send rest request M.Api.Gett'), 'Did you mean Get?'],
  [using('send rest request M.Api.Get'), 'needs a value'],
  [using("send rest request M.Api.Get with (id = 'a')"), 'must be an Integer'],
  [using('send rest request M.Api.Put'), 'needs a body'],
  [using("$B = call rest service get 'u' returns mapping M.Read as M.Book"), 'gives objects of M.Shelf'],
  ['drop json structure M.Json', 'still used by'],
  ['drop microflow M.Trim', 'still used by the import mapping M.Read'],
  ['drop rest client M.Api', 'still used by the microflow M.Use'],
  ['alter entity M.Book drop attribute Title', 'the import mapping M.Read, the rest client M.Api'],
  ['alter rest client M.Api drop operation Get', 'would break the microflow M.Use'],
  [`create or modify json structure M.Json sample '{"code": "A"}'`, 'would break the import mapping M.Read'],
  [
    `create or modify json structure M.Json sample '[{"code": "A", "size": 1, "books": [{"title": "T"}]}]'`,
    'would break the microflow M.Use',
  ],
])('refuses %s', (script, message) => {
  expect(errorsOf(`mdl 1; ${script}`, BASE).join('\n')).toContain(message);
});

test('a rename reaches mappings, clients and the microflows that use their results, and leaves the keys alone', () => {
  const texts = textsOf(
    run(
      `alter entity M.Book rename attribute Title to Name; alter entity M.Shelf rename attribute Size to Room;
      rename microflow M.Trim to Tidy; rename association M.Book_Shelf to On; rename rest client M.Api to Shop;
      rename import mapping M.Read to In; rename constant M.Url to Base; rename module M to N;`,
      BASE,
    ).model,
  );
  expect(texts['import mapping N.In']).toContain(
    'Code = N.Tidy(code) key, Room = size, create N.On/N.Book = books { Name = title }',
  );
  expect(texts['rest client N.Shop']).toMatch(/@N.Base.*mapping N.Book \{ Name = Title \}.*mapping N.In/s);
  expect(texts['microflow N.Use']).toMatch(/N.In\(\$Json\).*N.Shop.Get with \(id = \$In\/Room\).*\$Got\/Name/s);
});

test('what an earlier format stored with faults opens, says why it cannot run, and blocks no change', () => {
  const model = new Model(BASE);
  const put = (kind, name, change) => {
    const document = toDocument(BASE.find(kind, name));
    model.put(fromDocument({ ...document, text: change(document.text) }));
  };
  put('import mapping', 'M.Read', (text) => text.replace('= size', '= sighs'));
  put('rest client', 'M.Api', (text) => text.replace('put', 'fly'));
  put('microflow', 'M.Use', (text) =>
    text.replace('return $Got', 'export to mapping M.Write($Json) somehow; return $Got'),
  );
  const { errors, body } = bindMicroflow(domainOf(model), model.find('microflow', 'M.Use'));
  expect(errors).toEqual([]);
  expect(body.slice(0, 3).map(({ what }) => what)).toEqual([
    'the import mapping M.Read, which has an error',
    'the rest client M.Api, which has an error',
    expect.stringContaining('but found "somehow"'),
  ]);
  const texts = textsOf(
    run('alter entity M.Shelf add attribute X: String; rename entity M.Shelf to Rack; rename module M to N', model)
      .model,
  );
  expect(texts['import mapping N.Read']).toContain('find or create N.Rack');
  expect(errorsOf('drop entity M.Book', model).join()).toContain('import mapping M.Read');
});
