import { readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { createDispatcher } from '../../src/app/table.ts';
import { SCOPES } from '../../src/common/scopes.ts';
import { toErrorBody } from '../../src/tools/dispatcher.ts';
import { listingOf } from '../../src/tools/listing.ts';
import { refusal } from '../support/app.js';

const dispatcher = createDispatcher();
const everyone = { name: 'test', scopes: SCOPES };
const tools = dispatcher.tools(everyone);

function* nodesOf(value) {
  if (typeof value !== 'object' || value === null) return;
  yield value;
  for (const child of Object.values(value)) yield* nodesOf(child);
}

test.each(tools.map((tool) => [tool.name, tool]))('%s keeps its published form', async (name, tool) => {
  const published = { toolset: tool.toolset, scope: tool.scope, ...listingOf(tool) };
  await expect(`${JSON.stringify(published, null, 2)}\n`).toMatchFileSnapshot(`schemas/${name}.json`);
  // Strict clients refuse the whole list over one of these.
  const unfit = [...nodesOf(published.inputSchema)].filter(
    (node) => '$ref' in node || (node.type === 'array' && !node.items),
  );
  expect(unfit).toEqual([]);
});

test('no published tool has gone', () => {
  expect(readdirSync(new URL('schemas', import.meta.url)).sort()).toEqual(
    tools.map(({ name }) => `${name}.json`).sort(),
  );
});

test.each([
  ['query_records', { objectName: 'A', filter: {} }, 'Unknown argument "filter". Did you mean where?'],
  [
    'query_records',
    { objectname: 'A' },
    'Unknown argument "objectname". Did you mean objectName? objectName is required.',
  ],
  ['query_records', { objectName: 'A', where: 'a = 1' }, 'where must be a JSON object, not "a = 1".'],
  ['query_records', { objectName: 'A', limit: 'abc' }, 'limit must be a number, not "abc".'],
  ['query_records', { objectName: 'A', limit: 0 }, 'limit must be at least 1.'],
  [
    'query_records',
    { objectName: 'A', orderBy: [{ field: 'a', direction: 'asc' }] },
    'In orderBy[0]: Unknown argument "direction". Did you mean order?',
  ],
  ['aggregate_records', { objectName: 'A', aggregations: [] }, 'aggregations must not be empty.'],
  [
    'aggregate_records',
    { objectName: 'A', aggregations: [{ function: 'count' }], groupBy: [{ field: 'a', dateGranularity: 'hour' }] },
    'groupBy[0].dateGranularity must be one of day, week, month, quarter, year, not "hour".',
  ],
  ['create_record', { objectName: 'A' }, 'data is required.'],
  ['get_record', { objectName: 'A', id: '1' }, 'Unknown argument "id". Did you mean recordId? recordId is required.'],
  ['apply_mdl', { script: 'x', dry_run: true }, 'Unknown argument "dry_run". Did you mean dryRun?'],
  ['list_objects', [], 'The arguments must be a JSON object, not a list.'],
])('%s refuses %j', async (name, args, message) => {
  expect(await refusal(dispatcher.call(name, args, { caller: everyone }))).toEqual({
    code: 'INVALID_ARGUMENT',
    message,
  });
});

test('what is listed is exactly what can be called', async () => {
  for (const served of [
    { toolsets: ['data'] },
    { toolsets: ['model'] },
    { toolsets: ['data', 'model'], readOnly: true },
  ]) {
    for (const scope of SCOPES) {
      const [narrow, caller] = [createDispatcher(served), { name: 'test', scopes: [scope] }];
      const codes = await Promise.all(
        tools.map(async ({ name }) => (await refusal(narrow.call(name, { bogus: 1 }, { caller }))).code),
      );
      const called = tools.filter((_, index) => codes[index] === 'INVALID_ARGUMENT');
      expect(called.map(({ name }) => name)).toEqual(narrow.tools(caller).map(({ name }) => name));
    }
  }
  expect(
    createDispatcher({ toolsets: ['data', 'model'], readOnly: true })
      .tools(everyone)
      .map(({ scope }) => scope),
  ).not.toContainEqual(expect.stringContaining('write'));
});

test("a bug's text goes to the log and not to the caller", () => {
  const log = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const body = toErrorBody(new Error('at /secret/path'), 'test');
  const logged = log.mock.calls.join();
  log.mockRestore();
  expect(logged).toContain('/secret/path');
  expect(body).toEqual({ code: 'INTERNAL_ERROR', message: expect.not.stringContaining('secret') });
});
