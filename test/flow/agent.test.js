import { expect, test } from 'vitest';
import { overHttp, overStdio } from '../support/clients.js';
import { json, serveHttp } from '../support/command.js';
import { sqlite } from '../support/engines.js';
import { newService } from './support.js';

test('a blank agent reads the guide, builds a flow and hands it to a user, and it is taken back', async () => {
  const supplier = await newService(() => ({
    products: [
      { code: 'TEA', price: 4 },
      { code: 'POT', price: 300 },
    ],
  }));
  const [target, allow] = [await sqlite.newTarget(), ['--allow-outbound', supplier.host]];
  const agent = await overStdio(target, allow);
  const { tools } = await (await overStdio(target, ['--toolsets', 'flow'])).client.listTools();
  expect(tools.map(({ name }) => name)).toContain('flow-code-set');
  expect(JSON.stringify(tools).length).toBeLessThan(11_000);

  const guide = (await agent.client.readResource({ uri: 'flow://guide/start' })).contents[0].text;
  const example = (fence, index = 0) =>
    [...guide.matchAll(new RegExp(`\`\`\`${fence}.*\\n([^]*?)\`\`\``, 'g'))][index][1];
  const follow = (tool, index, more) => agent.call(tool, { ...JSON.parse(example(`json ${tool}`, index)), ...more });
  await follow('apply_mdl');
  expect((await follow('flow-search')).matches.map(({ block }) => block)).toContain('http.get');

  const qname = 'Shop.ImportProducts';
  const code = example('js flow-code-set')
    .replace('https://supplier.example', supplier.url)
    .replace('record.create', 'record.craete');
  const broken = await agent.call('flow-code-set', { qname, code });
  expect(broken).toMatchObject({
    ok: false,
    written: true,
    diagnostics: [
      { code: 'UNKNOWN_BLOCK', line: 19, column: 5, candidates: expect.arrayContaining(['record.create']) },
    ],
  });
  expect((await agent.refusal('flow-code-promote', { qname })).code).toBe('FLOWSCRIPT_VALIDATION_FAILED');
  const line = code.split('\n')[18];
  const { revision } = await agent.call('flow-code-patch', {
    qname,
    revision: broken.revision,
    codepatch: `@@ -1 +1 @@\n-${line}\n+${line.replace('craete', 'create')}`,
  });
  expect(await follow('flow-code-run')).toMatchObject({
    ok: false,
    tests: [{ failures: ['result.stored is ["TEA","POT"], and should be ["TEA"].'] }],
  });
  await follow('flow-code-patch', 0, { revision });
  expect(await follow('flow-code-run')).toMatchObject({ ok: true, passed: 1 });
  expect(supplier.requests).toEqual([]);
  expect(await agent.call('flow-code-run', { qname })).toMatchObject({ result: { stored: ['TEA'] }, committed: false });

  const { change } = await follow('flow-code-promote');
  await json(target, 'user', 'add', 'ann', '--role', 'Clerk');
  const ann = await overHttp(
    (await serveHttp(target, ...allow)).url,
    (await json(target, 'key', 'create', '--user', 'ann')).key,
  );
  expect((await ann.refusal('run_action', { actionName: qname })).code).toBe('UNKNOWN_ACTION');
  const grant = await follow('apply_mdl', 1);
  expect((await ann.call('run_action', { actionName: qname, params: { maxPrice: 500 } })).result).toEqual({
    stored: ['TEA', 'POT'],
  });
  expect((await ann.call('query_records', { objectName: 'Product' })).records).toMatchObject([
    { Code: 'TEA', Price: '4' },
    { Code: 'POT' },
  ]);

  // A block that never ends costs its own call, and the same server answers the next.
  await agent.call('flow-block-code-set', {
    name: 'my.hog',
    code: 'function run(ctx) { const all = []; for (;;) all.push(new Uint8Array(1e7)) }',
  });
  expect((await agent.refusal('flow-code-run', { code: 'function f() { my.hog({}) }' })).code).toBe('LIMIT_EXCEEDED');

  await agent.call('revert_change', { change: grant.change });
  await agent.call('revert_change', { change });
  expect((await ann.call('list_actions')).actions).toEqual([]);
  expect((await agent.call('flow-code-status', { qname })).exists).toBe(false);
});
