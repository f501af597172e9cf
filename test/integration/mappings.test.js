import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RunTransaction } from '../../src/run/transaction.ts';
import { newApp } from '../actions/support.js';
import { refusal } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';

/** A microflow that imports its text, and exports the result again. */
const echo = (name, read, write, { clauses = '', annotation = '' } = {}) => `
${annotation} create microflow T.${name} ($Json: String) returns String begin
  $In = import from mapping T.${read}($Json) ${clauses};
  $Out = export to mapping T.${write}($In);
  return $Out;
end;`;

const SHOP = `
create enumeration T.State (Open, Closed);
create entity T.Customer (Code: String(20) not null unique, Name: String(10));
create entity T.Order (No: Long, Total: Decimal, Paid: Boolean, At: DateTime, Day: Date, State: Enumeration(T.State), Note: String(unlimited));
create entity T.Line (Qty: Integer);
create entity T.Tag (Text: String(unlimited));
create association T.Order_Customer from T.Order to T.Customer;
create association T.Line_Order from T.Line to T.Order;
create association T.Order_Tags from T.Order to T.Tag type ReferenceSet;
create json structure T.Orders sample '[{"no": 1, "sum": {"total": 1.5, "paid": true}, "at": "2020-01-01T00:00:00Z", "day": "2020-01-01",
  "state": "Open", "__proto__": "a", "customer": {"code": "c", "full name": "n"}, "lines": [{"qty": 1}], "tags": ["a"]}]';
create import mapping T.Read with json structure T.Orders {
  find or create T.Order { No = no key, Total = sum/total, Paid = sum/paid, At = at, Day = day, State = State, Note = __proto__,
    find or create T.Order_Customer/T.Customer = customer { Code = code key, Name = "full name" },
    create T.Line_Order/T.Line = lines { Qty = qty },
    create T.Order_Tags/T.Tag = tags { Text = Value } } };
create export mapping T.Write with json structure T.Orders null values SendAsNil {
  T.Order { no = No, sum/total = Total, sum/paid = Paid, at = At, day = Day, state = State, __proto__ = Note,
    T.Order_Customer/T.Customer as customer { code = Code, "full name" = Name },
    T.Line_Order/T.Line as lines { qty = Qty },
    T.Order_Tags/T.Tag as tags { Value = Text } } };
${echo('Echo', 'Read', 'Write')}`;

const echoOf = (app, name) => (json) =>
  app.result(name, { Json: typeof json === 'string' ? json : JSON.stringify(json) });
const faultOf = async (work) => (await refusal(work)).message.replace(/ \(in T\..*/, '');

onEachEngine('mappings', (engine) => {
  test('whatever is imported and stored is exported as it came', async () => {
    const app = await newApp(
      engine,
      `${SHOP} create microflow T.Stored ($No: Long) returns String begin
        retrieve $Orders from T.Order where [No = $No]; $Out = export to mapping T.Write($Orders); return $Out; end;`,
    );
    const or = (value) => fc.oneof(value, value, fc.constant('null'));
    const text = fc.string({ unit: 'binary' }).map((one) => JSON.stringify(one.replaceAll('\0', '')));
    const list = (item) => fc.array(item, { maxLength: 4 }).map((items) => `[${items}]`);
    const date = fc.date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true });
    const order = fc.record({
      no: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
      total: or(
        fc
          .tuple(fc.bigInt(1n - 10n ** 20n, 10n ** 20n - 1n), fc.stringMatching(/^\d{0,7}[1-9]$/))
          .map((parts) => parts.join('.')),
      ),
      paid: fc.boolean(),
      at: or(date.map((one) => `"${one.toJSON()}"`)),
      day: or(date.map((one) => `"${one.toJSON().slice(0, 10)}"`)),
      state: or(fc.constantFrom('"Open"', '"Closed"')),
      note: or(text),
      customer: or(fc.nat(3).map((code) => `{"code":"c${code}","full name":"n${code}"}`)),
      lines: list(or(fc.integer()).map((qty) => `{"qty":${qty}}`)),
      tags: list(or(text)),
    });
    const seed = Number(process.env.SEED ?? 5);
    const orders = new Map(
      fc.sample(order, { seed, numRuns: Number(process.env.RUNS ?? 60) }).map((one) => [one.no, one]),
    );
    const texts = [...orders.values()].map(
      ({ no, total, paid, at, day, state, note, customer, lines, tags }) =>
        `{"no":${no},"sum":{"total":${total},"paid":${paid}},"at":${at},"day":${day},"state":${state},"__proto__":${note},"customer":${customer},"lines":${lines},"tags":${tags}}`,
    );
    expect(await echoOf(app, 'Echo')(`[${texts}]`)).toBe(`[${texts}]`);
    for (const [index, no] of [...orders.keys()].slice(0, 20).entries())
      expect(await app.result('Stored', { No: String(no) })).toBe(`[${texts[index]}]`);
  });

  test('keys find records and earlier elements, and what a message lacks stays as it is', async () => {
    const app = await newApp(engine, SHOP);
    const send = echoOf(app, 'Echo');
    const customer = (code, name) => ({ code, 'full name': name });
    await send([
      { no: 1, state: 'open', sum: { total: 2 }, customer: customer('a', 'Ann'), tags: ['x'], unknown: [{}] },
      { no: 2, customer: customer('a', 'Anna') },
      { no: 1, lines: [{ qty: 3 }, null] },
    ]);
    const [first] = JSON.parse(await send('\uFEFF[{"no": 1e0, "sum": {"total": null}, "tags": ["y"], "lines": []}]'));
    expect(first).toMatchObject({ state: 'Open', sum: { total: null }, lines: [{ qty: 3 }], tags: ['x', 'y'] });
    expect([await app.column('Order', 'No'), await app.column('Customer', 'Name')]).toEqual([['1', '2'], ['Anna']]);

    expect(await send('[{"no": 3, "sum": {"total": 1.2345678901234567890E+19}}]')).toContain(
      '"total":12345678901234567890,',
    );
    expect(await send('[{"no": 3, "sum": {"total": 0.30000000000000004}}]')).toContain('"total":0.3,');
    await app.create('Order', { No: 2 });
    expect(await faultOf(send([{ no: 4 }, { no: 2 }]))).toBe('$[1] matches several objects.');
    expect(await app.column('Order', 'No')).toEqual(['1', '2', '3', '2']);
  });

  test('with entity access, a hidden record is not found and a hidden member not exported', async () => {
    const app = await newApp(
      engine,
      `create module role T.User; create user role Member (T.User);
      create entity T.Item (Code: String, Name: String, Cost: Integer, Public: Boolean default true);
      grant T.User on T.Item (create, read (Code, Name), write (Code, Name)) where [Public];
      create import mapping T.Read { find or create T.Item { Code = code key, Name = name, Cost = cost } };
      create export mapping T.Write null values SendAsNil { T.Item { code = Code, name = Name, cost = Cost } };
      ${echo('Guarded', 'Read', 'Write', { annotation: '@applyentityaccess' })} ${echo('Free', 'Read', 'Write')}
      grant execute on microflow T.Guarded to T.User; grant execute on microflow T.Free to T.User;`,
    );
    await app.create('Item', { Code: 'open', Name: 'A', Cost: 1 });
    await app.create('Item', { Code: 'hidden', Name: 'B', Cost: 2, Public: false });
    const ann = await app.user('ann', ['Member']);
    const [guarded, free] = [echoOf(ann, 'Guarded'), echoOf(ann, 'Free')];
    expect(await free({ code: 'hidden' })).toBe('{"code":"hidden","name":"B","cost":2}');
    expect(await guarded({ code: 'open', name: 'C' })).toBe('{"code":"open","name":"C"}');
    expect(await guarded({ code: 'hidden' })).toBe('{"code":"hidden","name":null}');
    expect((await refusal(guarded({ code: 'open', cost: 5 }))).code).toBe('FORBIDDEN');
    expect(await app.column('Item', 'Cost')).toEqual([1, 2, null]);
    // The message may have come from a service that the user cannot ask.
    expect(await faultOf(free({ code: 'open', cost: 'classified' }))).toBe('$.cost does not fit the type Integer.');
  });
});

test('a fault in a message is named with its path, and nothing is stored', async () => {
  const app = await newApp(sqlite, SHOP);
  for (const [json, fault] of [
    ['{"no": 1}', '$ must be an array, not an object.'],
    ['[{"no": 1}, 12345678901234567890]', '$[1] must be an object, not a number.'],
    ['[{"no": 1}, {}]', '$[1].no is a key, and has no value.'],
    ['[{"no": 9223372036854775808}]', '$[0].no must be from -9223372036854775808 to'],
    ['[{"no": 1, "lines": [{"qty": 1}, {"qty": 1.5}]}]', '$[0].lines[1].qty must be a whole number, not 1.5.'],
    ['[{"no": 1, "sum": {"total": 1e20}}]', '$[0].sum.total holds 20 digits before the point'],
    ['[{"no": 1, "sum": {"total": 1e999999999}}]', '$[0].sum.total has too many digits'],
    ['[{"no": 1, "sum": 5}]', '$[0].sum must be an object, not a number.'],
    ['[{"no": 1, "state": "Opne"}]', 'Did you mean Open?'],
    ['[{"no": 1, "at": "2021-02-30"}]', '$[0].at must be a date that exists'],
    ['[{"no": 1, "tags": [["a"]]}]', '$[0].tags[0] must be a single value, not an array.'],
    [
      '[{"no": 1, "customer": {"code": "a", "full name": "Bartholomew"}}]',
      '$[0].customer["full name"] holds at most 10',
    ],
    ['[{"no": 1},', 'The text is not valid JSON'],
    ['['.repeat(101), 'nested too deeply: the limit is 100 levels'],
    [`[${'0,'.repeat(1_000_000)}0]`, 'too many values'],
  ])
    expect(await faultOf(echoOf(app, 'Echo')(json))).toContain(fault);
  expect(await app.column('Order', 'No')).toEqual([]);
});

test('an import commits without events unless it says otherwise, and rules hold all the same', async () => {
  const app = await newApp(
    sqlite,
    `create entity T.Item (Code: String not null unique, Mark: String);
    create microflow T.Stamp ($Item: T.Item) returns Boolean begin change $Item (Mark = 'event'); return true; end;
    alter entity T.Item add event handler on before commit call T.Stamp($currentObject);
    create import mapping T.Read { create T.Item { Code = code } };
    create export mapping T.Write { T.Item { code = Code, mark = Mark } };
    ${echo('One', 'Read', 'Write')} ${echo('First', 'Read', 'Write', { clauses: 'first commit with events' })}
    ${echo('Some', 'Read', 'Write', { clauses: 'limit 1 + 1 offset 1 without commit' })}`,
  );
  const items = (codes) => [...codes].map((code) => ({ code }));
  expect(await echoOf(app, 'One')({ code: 'a' })).toBe('{"code":"a"}');
  expect(await echoOf(app, 'One')('')).toBe('null');
  expect(await echoOf(app, 'First')(items('bc'))).toBe('{"code":"b","mark":"event"}');
  expect(await echoOf(app, 'Some')(items('defg'))).toBe('[{"code":"e"},{"code":"f"}]');
  expect(await faultOf(echoOf(app, 'One')(items('xy')))).toBe('$[1] is a second object, where only one is expected.');
  expect(await faultOf(echoOf(app, 'One')({}))).toBe('$.code: Code is required.');
  expect(await faultOf(echoOf(app, 'One')({ code: 'a' }))).toMatch(/Code/);
  expect(await app.column('Item', 'Code')).toEqual(['a', 'b']);
});

test('nested arrays, containers, converters, look-ups, microflows that supply objects, and files', async () => {
  const app = await newApp(
    sqlite,
    `create entity T.Unit (Code: String, Factor: Long);
    create entity T.Doc extends System.FileDocument;
    create non-persistent entity T.Grid (Title: String);
    create non-persistent entity T.Rows;
    create non-persistent entity T.Row;
    create non-persistent entity T.Cell (N: Decimal);
    create association T.Rows_Grid from T.Rows to T.Grid owner Both;
    create association T.Row_Rows from T.Row to T.Rows;
    create association T.Cell_Row from T.Cell to T.Row;
    create association T.Grid_Unit from T.Grid to T.Unit;
    create microflow T.Upper ($Text: String) returns String begin return toUpperCase($Text); end;
    create microflow T.Titled ($Id: Integer) returns T.Grid begin $Grid = create T.Grid (Title = 'no. ' + $Id); return $Grid; end;
    create microflow T.Units ($Grid: T.Grid) returns list of T.Unit begin retrieve $All from T.Unit; return $All; end;
    create json structure T.Json sample '{"data": {"id": 1, "title": "", "rows": [[1.5]], "unit": {"code": "m", "factor": "1"}, "all": ["m"]}}'
      custom name map (item of 'rows' as 'Row');
    create import mapping T.Read with json structure T.Json root data {
      find T.Grid by T.Titled(Id: id) {
        create T.Rows_Grid/T.Rows = rows { create T.Row_Rows/T.Row = Row { create T.Cell_Row/T.Cell = [] { N = Value } } },
        find T.Grid_Unit/T.Unit or error = unit { Code = T.Upper(code) key } } };
    create export mapping T.Write with json structure T.Json root data {
      T.Grid { title = T.Upper(Title),
        T.Rows_Grid/T.Rows as rows { T.Row_Rows/T.Row as Row { T.Cell_Row/T.Cell as RowItem { Value = N } } },
        T.Grid_Unit/T.Unit as unit { factor = Factor },
        T.Unit by T.Units(Grid: parent) as all { Value = Code } } };
    ${echo('Echo', 'Read', 'Write')}
    create export mapping T.WriteUnits { T.Unit { code = Code } };
    create import mapping T.ReadUnits { find T.Unit { Code = code key } };`,
  );
  await app.create('Unit', { Code: 'KM', Factor: '9007199254740993' });
  const send = echoOf(app, 'Echo');
  expect(await send({ data: { id: 7, rows: [[1e-12, 2], [], [3]], unit: { code: 'km' } } })).toBe(
    '{"data":{"title":"NO. 7","rows":[[0.000000000001,2],[],[3]],"unit":{"factor":"9007199254740993"},"all":["KM"]}}',
  );
  expect(await faultOf(send({ data: { id: 7, unit: { code: 'mile' } } }))).toBe('$.data.unit matches no object.');
  const { result } = await app.perform(
    'Long',
    `retrieve $All from T.Unit; $Other = create T.Unit (Code = 'unstored'); add $Other to $All;
    $Doc = create T.Doc; export to mapping T.WriteUnits($All) into $Doc;
    $Found = import from mapping T.ReadUnits($Doc) all; $Count = count($Found); return $Count;`,
  );
  expect(result).toBe('1');
});

test('a long message needs a few queries, in each direction', async () => {
  const app = await newApp(sqlite, SHOP);
  const orders = Array.from({ length: 600 }, (_, no) => ({ no, customer: { code: `c${no % 100}` }, tags: ['a'] }));
  await echoOf(app, 'Echo')(orders);
  const query = vi.spyOn(RunTransaction.prototype, 'query');
  onTestFinished(() => query.mockRestore());
  expect(await echoOf(app, 'Echo')(orders)).toContain('"tags":["a","a"]');
  expect(query.mock.calls.length).toBeGreaterThan(0);
  expect(query.mock.calls.length).toBeLessThan(30);
});
