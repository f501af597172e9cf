import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createDispatcher } from '../../src/app/table.ts';
import { SCOPES } from '../../src/common/scopes.ts';
import { json, modelwright } from '../support/command.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';
import { flow, newStudio } from './support.js';

const qname = 'Shop.Main';

onEachEngine('drafts', (engine) => {
  test('stand in for the saved flow until they are promoted or dropped', async () => {
    const studio = await newStudio({ engine });
    const saved = await studio.save(qname, flow('return 1'));
    const broken = await studio.call('flow-code-set', { qname, code: 'function (', revision: saved.revision });
    expect(broken).toMatchObject({ ok: false, written: true, oldRevision: saved.revision });
    expect((await studio.call('flow-code-set', { qname, code: '', baseRevision: saved.revision })).error.code).toBe(
      'FLOW_CODE_DRAFT_REVISION_MISMATCH',
    );
    expect((await studio.call('flow-code-promote', { qname })).error.diagnostics).toMatchObject([
      { line: 1, column: 10 },
    ]);
    expect((await studio.call('flow-set', { name: qname, flowSource: flow('nope({})') })).ok).toBe(false);
    expect(await studio.must('flow-code-status', { name: 'main' })).toMatchObject({
      dirty: true,
      workingRevision: broken.revision,
      officialRevision: saved.revision,
    });
    expect((await studio.must('flow-code-run', { qname, draft: false })).result).toBe(1);
    expect((await studio.must('flow-list')).flows).toMatchObject([
      { name: 'Main', file: 'libs/flows/Main.flow.js', draft: true, saved: true },
    ]);
    await studio.must('flow-code-patch', { qname, code: flow('return 1') });
    expect(await studio.must('flow-code-promote', { qname })).toMatchObject({ change: null });
    expect((await studio.call('flow-code-promote', { qname })).error.code).toBe('FLOW_CODE_DRAFT_MISSING');
    await studio.must('flow-source-patch', { name: qname, patch: '@@\n-return 1\n+return 2' });
    expect(await studio.must('flow-code-discard', { qname })).toMatchObject({
      discarded: true,
      revision: saved.revision,
    });
  });
});

test('every flow tool takes doc and hints, and says that register, autoSave and refresh do nothing', async () => {
  const studio = await newStudio();
  const common = { doc: false, hints: false, register: true, autoSave: true, refresh: true };
  const tools = createDispatcher({ toolsets: ['flow', 'flow-tree'] }).tools({ scopes: SCOPES });
  for (const { name } of tools.filter((tool) => tool.name !== 'read_guide'))
    expect((await studio.call(name, common)).error?.message ?? '', name).not.toContain('Unknown argument');
  const reply = await studio.must('flow-set', { name: 'Ping', project: 'Net', flowSource: flow(''), ...common });
  expect([reply.qname, reply.noEffect, reply.next]).toEqual([
    'Net.Ping',
    ['register', 'autoSave', 'refresh'],
    undefined,
  ]);
  expect((await studio.call('flow-list', { projectDir: '/a' })).error.message).toContain('project names a module');
  expect((await studio.call('flow-code-get', { qnme: 'a' })).error.message).toContain('Did you mean qname?');
});

test('the catalog is a summary by default, and pages', async () => {
  const studio = await newStudio();
  const { blocks, total } = await studio.must('flow-catalog');
  expect([blocks.length, Object.keys(blocks[0])]).toEqual([total, ['block', 'sig', 'desc']]);
  const first = await studio.must('flow-catalog', { namespace: 'http', detail: 'signature', limit: 3 });
  const rest = await studio.must('flow-catalog', { namespace: 'http', cursor: first.nextCursor });
  expect([first.blocks[0].props.url, rest.blocks.length, rest.nextCursor]).toEqual(['template:string', 2, undefined]);
});

test('search puts samples first, and needs every word', async () => {
  const studio = await newStudio();
  await studio.save('A.Weather', flow('const hot = list.filter({ items: [], where: current.weather })'));
  await studio.save('A.sample_one', flow('// weather filter'));
  const found = async (query) => (await studio.must('flow-search', { query })).matches.map(({ kind }) => kind);
  expect([await found('FILTER weather'), await found('weather absent')]).toEqual([['sample', 'flow', 'node'], []]);
  expect((await studio.must('flow-code-rg', { pattern: 'items: [', context: 0 })).extracts).toMatchObject([
    { qname: 'A.Weather', line: 2, endLine: 2 },
  ]);
});

test('an edit of a property changes only its value', async () => {
  const studio = await newStudio();
  const code = flow(
    '\tconst rows = [3, 1]; // two\n\tconst top = list.sort({\n\t\titems: rows, // all\n\t\tby: current\n\t});\n\tif (top) result.top = top',
  );
  await studio.save(qname, code);
  const mutations = [
    { nodeId: 'rows', property: 'value', value: [5] },
    { op: 'merge', path: 'nodes[1]', value: { by: '-current', direction: 'desc' } },
    { nodeId: 'if7', property: 'condition', value: 'local.top.length > 0' },
  ];
  expect((await studio.must('flow-edit', { name: qname, mutations })).code).toBe(
    code
      .replace('[3, 1]', '[5]')
      .replace('by: current', 'direction: "desc",\n\t\tby: -current')
      .replace('\tif (top)', '\t// @id if7\n\tif (top.length > 0)'),
  );
});

test.each([
  [[], 'MISSING_MUTATION'],
  [[{ op: 'swap' }], 'UNKNOWN_MUTATION_OP'],
  [
    [
      { op: 'delete', nodeId: 'b' },
      { op: 'delete', nodeId: 'b' },
    ],
    'UNKNOWN_NODE_ID',
  ],
  [[{ op: 'delete', nodeId: 'a' }], 'AMBIGUOUS_NODE_ID'],
  [[{ path: '/nodes/9/x', value: 1 }], 'INVALID_MUTATION_PATH'],
  [[{ path: '/__proto__/x', value: 1 }], 'INVALID_MUTATION_PATH'],
  [[{ op: 'insert', parentNodeId: 'b', value: { block: 'log' } }], 'INVALID_MUTATION_TARGET'],
  [[{ op: 'append', value: { block: 'log({}); throw' } }], 'INVALID_DEFINITION'],
])('the mutations %j are refused whole', async (mutations, code) => {
  const studio = await newStudio();
  await studio.save(qname, flow('let a = 1\na = 2\nconst b = 3'));
  expect((await studio.call('flow-edit', { name: qname, mutations })).error.code).toBe(code);
  expect((await studio.must('flow-code-status', { qname })).workingCopy).toBe(false);
});

test('a test asserts, and a mock that nothing uses fails it', async () => {
  const tests = {
    good: { expect: { n: 1, 'rows.length': 2 } },
    wrapped: { expect: { result: { n: 1 } } },
    wrong: { expect: { n: '1' } },
    short: { expect: { rows: [1] } },
    noError: { expect: { error: 'X' } },
    unused: { mock: { 'http.get': {} } },
  };
  const studio = await newStudio();
  const reply = await studio.call('flow-test', {
    flowSource: flow('return { n: 1, rows: [1, 2] }', `const _flow = ${JSON.stringify({ tests })}\n`),
  });
  expect([reply.ok, reply.tests.filter(({ ok }) => ok).map(({ name }) => name)]).toEqual([false, ['good', 'wrapped']]);
  expect(
    (await studio.call('flow-code-check', { code: flow('', 'const _flow = { tests: { a: { expects: 1 } } }\n') }))
      .diagnostics,
  ).toMatchObject([{ severity: 'error', candidates: ['expect'] }]);
});

test('a large result is a preview, and a failed run has its trace', async () => {
  const studio = await newStudio();
  const [code, input] = [flow('return input.rows'), { rows: Array.from({ length: 5000 }, (_, index) => index) }];
  expect(await studio.must('flow-code-run', { code, input })).toMatchObject({
    resultCompacted: true,
    result: { length: 5000, items: [0, 1], last: 4999 },
  });
  expect(await studio.run(code, input, { detail: 'full' })).toEqual(input.rows);
  const failed = await studio.call('flow-code-run', {
    code: flow('const a = 1\nconst b = json.parse({ text: "{" })'),
    includeTrace: true,
  });
  expect(failed).toMatchObject({
    error: { code: 'INVALID_JSON', path: 'b', line: 3 },
    trace: { nodes: [{ id: 'a', block: 'set', result: 1 }] },
  });
});

test('a contract goes to the nearest binding', async () => {
  const studio = await newStudio();
  for (const name of ['Fallback', 'OfModule', 'OfConfig', 'OfFlow'])
    await studio.save(`App.${name}`, flow(`return "${name}"`));
  const used = (settings, config) =>
    studio
      .call('flow-code-run', {
        code: flow('return use({ contract: "rate@1" })', `const _flow = ${JSON.stringify(settings)}\n`),
        config,
      })
      .then(({ result, error }) => result ?? error.code);
  const contracts = { 'rate@1': { defaultImplementation: 'Fallback' } };
  expect([await used({}), await used({ contracts })]).toEqual(['NO_IMPLEMENTATION_FOR_CONTRACT', 'Fallback']);
  await studio.must('flow-resource-patch', {
    path: 'libs/flow/engine.yaml',
    patch: '@@\n-bindings: {}\n+bindings: { rate: OfModule }',
  });
  const config = { bindings: { 'rate@1': 'OfConfig' } };
  expect([
    await used({ contracts }),
    await used({}, config),
    await used({ bindings: { rate: 'OfFlow' } }, config),
  ]).toEqual(['OfModule', 'OfConfig', 'OfFlow']);
});

test('resource tools reach only their own files, check them, and keep those in use', async () => {
  const studio = await newStudio();
  const codeOf = async (tool, path, more) =>
    (await studio.call(`flow-resource-${tool}`, { path, ...more })).error?.code;
  const fragment = 'libs/flow/fragments/A.fragment.yaml';
  const content = 'nodes: [{ block: fragment.use, fragment: A }]';
  await studio.must('flow-resource-patch', { path: fragment, content: 'nodes: []' });
  await studio.save('App.Main', flow('fragment.use({ fragment: "A" })'));
  expect([
    await codeOf('get', 'libs/flow/../../a'),
    await codeOf('get', 'libs/flows/Main.flow.js'),
    await codeOf('patch', 'libs/flow/engine.yaml', { content: 'config: [' }),
    await codeOf('patch', fragment, { content, baseHash: 'ab' }),
    (await studio.call('flow-resource-patch', { path: fragment, content })).error.diagnostics[0].code,
    await codeOf('delete', fragment),
  ]).toEqual([
    'INVALID_RESOURCE_PATH',
    'RESOURCE_PATH_NOT_ALLOWED',
    'FLOWSCRIPT_VALIDATION_FAILED',
    'RESOURCE_BASE_HASH_MISMATCH',
    'RECURSIVE_FRAGMENT',
    'CONFLICT',
  ]);
  await studio.file('resources/notes/a.md', '# Tea éé');
  expect(await studio.must('flow-resource-get', { uri: 'flow://notes/a', maxBytes: 9 })).toMatchObject({
    content: '# Tea é',
    truncated: true,
  });
  expect(await studio.run(flow('return asset.read({ path: "notes/a.md" })'))).toBe('# Tea éé\n');
  expect(await studio.must('flow-resource-delete', { path: 'libs/flow/resources/notes/a.md' })).toMatchObject({
    deleted: true,
  });
});

test('a block is made from a descriptor and a body, and either can be replaced', async () => {
  const studio = await newStudio();
  const made = {
    name: 'my.add',
    descriptorSource: 'props: { n: { type: number, default: 1 } }',
    implementationSource: 'nodes: [{ block: return, value: "{{ input.n + 1 }}" }]',
  };
  await studio.must('flow-block-create', made);
  expect((await studio.call('flow-block-create', made)).error.code).toBe('DUPLICATE_BLOCK');
  await studio.must('flow-block-edit', {
    name: 'my.add',
    descriptorSource: 'props: { n: { type: number, default: 5 } }',
  });
  expect(await studio.run(flow('return my.add({})'))).toBe(6);
  await studio.must('flow-block-edit', {
    name: 'my.add',
    implementationSource: 'function add({ n }) { return n > 7 ? n : my.add({ n: n + 2 }) }',
  });
  expect(await studio.run(flow('return my.add({})'))).toBe(9);
});

test("a project's folder is imported as one change, and exported as it was", async () => {
  const files = {
    'libs/flows/Hello.flow.js': flow('return greet.hello({ name: config.who })'),
    'libs/flow/blocks/greet/hello.block.js':
      'const _meta = { properties: { name: { type: "string" } } }\nfunction hello({ input }) { return "Hi " + input.name }\n',
    'libs/flow/engine.yaml': 'config:\n  who: Ada\n',
    'libs/flow/schemas/Hello/result.out.schema.json': '{\n  "type": "string"\n}\n',
  };
  const [from, to, target] = [join(scratchFolder(), 'my-project'), scratchFolder(), await sqlite.newTarget()];
  for (const [path, text] of Object.entries({ ...files, 'libs/flows/Bad.flow.js': flow('nope({})') })) {
    mkdirSync(dirname(join(from, path)), { recursive: true });
    writeFileSync(join(from, path), text.replaceAll('\n', '\r\n'));
  }
  expect(await modelwright(['-p', target, 'import', from])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('my_project.Bad:2:1'),
  });
  writeFileSync(join(from, 'libs/flows/Bad.flow.js'), flow(''));
  expect((await json(target, 'import', from)).change).toBe(1);
  expect((await json(target, 'call', 'run_action', '--params', '{"actionName":"my_project.Hello"}')).result).toBe(
    'Hi Ada',
  );
  await json(target, 'export', to, '--type', 'flow');
  for (const [path, text] of Object.entries(files)) expect(readFileSync(join(to, path), 'utf8')).toBe(text);
  expect((await json(target, 'import', to)).change).toBe(null);
});

test('a folder of loose flows is imported without the layout of a project', async () => {
  const [from, target] = [scratchFolder(), await sqlite.newTarget()];
  writeFileSync(join(from, 'One.flow.js'), flow('return 1'));
  writeFileSync(join(from, 'Two.flow.js'), flow('return flow.call({ flow: "One" }) + 1'));
  writeFileSync(join(from, '._One.flow.js'), '\0');
  await json(target, 'import', from);
  expect((await json(target, 'call', 'run_action', '--params', '{"actionName":"Two"}')).result).toBe(2);
});
