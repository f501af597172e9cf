import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newService, newStudio } from '../flow/support.js';
import { newApp, refusal } from '../support/app.js';
import { modelwright } from '../support/command.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';
import { serveAt } from '../support/http.js';

const MODEL = `
create entity N.Row (D: Decimal, L: Long, I: Integer, S: String(100));
create module role N.User; create user role U (N.User); grant create, read *, write * on entity N.Row to N.User;
create microflow N.Add ($D: Decimal, $L: Long) begin $R = create N.Row (D = $D, L = $L); commit $R; end;
grant execute on microflow N.Add to N.User;`;

const [DECIMAL, LONG] = ['999999999999.99999999', '9007199254740993'];
const BARE = `{"D": ${DECIMAL}, "L":${LONG}}`;
const EXACT = { D: DECIMAL, L: LONG };

const creating = (data) => ['create_record', `{"objectName":"Row","data":${data}}`];
const message = (method, params, id = 1) => `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":${params}}`;
const toolCall = ([name, args], id, more = '') =>
  message('tools/call', `{"name":"${name}","arguments":${args}${more}}`, id);
const stored = async (app) => (await app.query('Row', { fields: ['D', 'L'] })).records;

/** Each takes calls as JSON text, and gives the text of their replies. */
const DOORS = {
  async stdio(app, calls) {
    const hello = '{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}';
    const input = [message('initialize', hello, 99), ...calls.map((call, id) => toolCall(call, id)), ''].join('\r\n');
    const { stdout } = await modelwright(['-p', app.target, 'serve'], { input });
    return calls.map((_, id) => stdout.split('\n').find((line) => JSON.parse(line).id === id));
  },
  call: (app, calls) =>
    Promise.all(
      calls.map(async ([name, args]) => (await modelwright(['-p', app.target, 'call', name, '--params', args])).stdout),
    ),
  async HTTP(app, calls) {
    await app.user('ann', ['U']);
    const [{ key }, { at }] = [await app.workspace.createKey('ann'), await serveAt(app.target)];
    const ask = async (path, body) => (await at(path, { key, body })).text;
    // An unusual _meta takes a call off the direct path, and through the SDK.
    const ways = (call) => [
      ask('/rpc', message(...call)),
      ask('/mcp', toolCall(call)),
      ask('/mcp', toolCall(call, 1, ',"_meta":{"a":1}')),
    ];
    return Promise.all(calls.map((call) => Promise.all(ways(call))));
  },
};

onEachEngine('A JSON number', (engine) => {
  test.each(engine === sqlite ? Object.keys(DOORS) : ['HTTP'])('is stored exactly or refused over %s', async (door) => {
    const app = await newApp(engine, MODEL);
    await app.create('Row', EXACT);
    const cases = [
      [creating(BARE), /"id"/],
      [['run_action', `{"actionName":"N.Add","params":${BARE}}`], /"ok": ?true/],
      [creating('{"I":1.00000000000000001}'), /I must be a whole number, not 1\.00000000000000001/],
      [creating('{"D":1e-400}'), /D holds 20 digits/],
      [creating(`{"S":${LONG}}`), /S must be text, not 9007199254740993/],
      [
        ['query_records', `{"objectName":"Row","where":{"D":{"$in":[${DECIMAL}]},"L":{"$gt":9007199254740992}}}`],
        /"D": ?"999999999999\.9{8}"/,
      ],
    ];
    const replies = await DOORS[door](
      app,
      cases.map(([call]) => call),
    );
    for (const [index, [, expected]] of cases.entries())
      for (const reply of [replies[index]].flat()) expect(reply).toMatch(expected);
    expect(await stored(app)).toEqual(Array(door === 'HTTP' ? 7 : 3).fill(EXACT));
  });

  test('is stored exactly or refused by a load of JSON Lines', async () => {
    const [app, file] = [await newApp(engine, MODEL), join(scratchFolder(), 'rows.jsonl')];
    const load = (text) => {
      writeFileSync(file, text);
      return modelwright(['-p', app.target, 'load', 'Row', file]);
    };
    const text = `\\": ${LONG}, \\\\`;
    await load(`${BARE}\n{"S": "${text}", "D": 1, "D": 12345678.12345678, "L": -1.5e18}\n`);
    expect(await stored(app)).toEqual([EXACT, { D: '12345678.12345678', L: '-1500000000000000000' }]);
    expect(await app.column('Row', 'S')).toEqual([null, JSON.parse(`"${text}"`)]);
    expect((await load('{"I": 1.00000000000000001}')).stderr).toMatch(/must be a whole number/);
    expect((await load(`{"__proto__": {"L": ${LONG}}}`)).stderr).toMatch(/__proto__/);
  });
});

test('a flow keeps the digits of a number that it receives, parses, passes on and stores', async () => {
  const service = await newService(() => ({
    body: `{"name": "\\u00e9", "D": ${DECIMAL}, "L": ${LONG}, "x": 0.10000000000000001}`,
  }));
  const studio = await newStudio({ script: MODEL, allowOutbound: [service.host] });
  const code = `function Main({ input, result }) {
    const got = http.get({ url: input.url }).body
    for (const one of [got, JSON.parse(input.text), json.safeParse({ text: input.text }).value, yaml.parse({ text: input.text })]) {
      record.create({ objectName: "N.Row", data: { D: one.D, L: one.L } })
    }
    action.call({ action: "N.Add", params: { D: got.D, L: got.L } })
    http.post({ url: input.url + "/" + got.L, body: { L: got.L } })
    result.seen = [got.L, got.x, got.x + got.x, got.D > 5, typeof got.L, [JSON.parse(input.text).L].includes(got.L), got.L == JSON.parse("9007199254740992")]
  }`;
  expect(await studio.run(code, { url: service.url, text: BARE }, { commit: true })).toEqual({
    seen: [LONG, 0.1, 0.2, true, 'number', true, false],
  });
  expect((await studio.call('query_records', { objectName: 'Row', fields: ['D', 'L'] })).records).toEqual(
    Array(5).fill(EXACT),
  );
  expect(service.requests.at(-1)).toMatchObject({ url: `/${LONG}`, body: `{"L":${LONG}}` });
});

test("a flow's inputs keep their digits", async () => {
  const studio = await newStudio({ script: MODEL });
  await studio.save(
    'N.Store',
    `const _flow = { inputs: { D: "number", L: "string" } }
    function Store({ input }) { record.create({ objectName: "N.Row", data: { D: input.D, L: input.L } }) }`,
  );
  const calls = [BARE, JSON.stringify(EXACT)].map((params) => [
    'run_action',
    `{"actionName":"N.Store","params":${params}}`,
  ]);
  await DOORS.call(studio, [...calls, ['flow-run', `{"name":"N.Store","input":${BARE},"commit":true}`]]);
  expect((await studio.call('query_records', { objectName: 'Row', fields: ['D', 'L'] })).records).toEqual(
    Array(3).fill(EXACT),
  );
});

test('a number in the code of a flow is stored exactly or refused', async () => {
  const studio = await newStudio({ script: MODEL });
  const storing = (data) => `const _flow = { inputs: { D: { type: "number", default: ${DECIMAL} } } }
    const FIXED = { D: -${DECIMAL} }
    function Main({ input, result }) { result.D = record.create({ objectName: "N.Row", data: ${data} }).D }`;
  for (const number of [DECIMAL, `true ? ${DECIMAL} : 0`, 'input.D', '-FIXED.D', '999_999_999_999.999_999_99'])
    expect(await studio.run(storing(`{ D: ${number} }`))).toEqual({ D: DECIMAL });
  for (const D of [`-${LONG}`, '12345678.12345678']) expect(await studio.run(storing(`{ D: ${D} }`))).toEqual({ D });
  expect((await studio.failure(storing('{ I: 1.00000000000000001 }'))).message).toMatch(/must be a whole number/);

  const node = `{ "block": "record.create", "objectName": "N.Row", "data": ${BARE}, "out": "result.row" }`;
  await studio.save('N.Store', `{ "version": 1, "nodes": [${node}] }`);
  expect((await studio.must('flow-run', { name: 'N.Store' })).result.row).toMatchObject(EXACT);
  expect(await studio.code('N.Store')).toContain(`D: ${DECIMAL}`);
});

test('a long number is still a number to calculate with, in a flow and in a JavaScript block', async () => {
  const studio = await newStudio({ script: MODEL });
  await studio.block(
    'number.twice',
    `const _meta = { description: "Doubles.", properties: { of: { kind: "expression", type: "number" } }, outputs: { out: { type: "number" } } }
    (function () { return { run: (ctx, node) => ctx.expr(node.of) + ctx.expr(node.of) } }())`,
  );
  const code = `function Main({ input, result }) {
    const pi = JSON.parse(input.pi)
    const id = JSON.parse("${LONG}")
    result.numbers = [pi, number.twice({ of: pi }), number.twice({ of: id })]
    result.same = [compare.notEqual({ left: id, right: ${LONG} }), pi == JSON.parse(input.pi + "0"), 0.10000000000000001 == "0.1"]
    result.kinds = [Number.isFinite(pi), Number.isInteger(pi), Number.isInteger(id), Number.isFinite(input.pi)]
  }`;
  expect(await studio.run(code, { pi: '3.14159265358979323846' })).toEqual({
    numbers: [Math.PI, 2 * Math.PI, 2 ** 54],
    same: [false, true, true],
    kinds: [true, false, true, false],
  });
});

test('a plug-in is not handed a rounded number', async () => {
  const [app, file] = [await newApp(sqlite, MODEL), join(scratchFolder(), 'plugin.mjs')];
  const input = { type: 'object', properties: { D: { type: 'number' } } };
  writeFileSync(
    file,
    `export default { name: 'own', tools: [{ name: 'store', description: 'Stores.', input: ${JSON.stringify(input)},
      handle: (data, { call }) => call('create_record', { objectName: 'Row', data }) }] };`,
  );
  const store = async (args) =>
    (await modelwright(['-p', app.target, '--plugin', file, 'call', 'store', '--params', args])).stdout;
  for (const args of [`{"D":${DECIMAL}}`, `{"D":${DECIMAL},"idempotencyKey":"a"}`])
    expect(await store(args)).toMatch(/send it as a string/);
  await store('{"D":1.50000000000000000}');
  expect(await app.column('Row', 'D')).toEqual(['1.5']);
});

test('a tool that takes floating-point numbers takes 17 digits', async () => {
  const app = await newApp(sqlite, MODEL);
  const [reply] = await DOORS.call(app, [['execute_gnn_model', '{"name":"Missing","gamma":0.12345678901234568}']]);
  expect(JSON.parse(reply).error.code).toBe('NOT_FOUND');
});

test('a JavaScript number that may have been rounded is refused', async () => {
  const app = await newApp(sqlite, MODEL);
  for (const data of [{ L: 2 ** 53 }, { D: 12345678.12345678 }])
    expect((await refusal(app.create('Row', data))).message).toMatch(/send it as a string/);
});
