import { expect, test } from 'vitest';
import { createDispatcher } from '../../src/app/table.ts';
import { SCOPES } from '../../src/common/scopes.ts';
import { forReaders } from '../../src/tools/tool.ts';
import { overHttp, overStdio } from '../support/clients.js';
import { sqlite } from '../support/engines.js';
import { servedNotes } from '../support/http.js';

const ALL = createDispatcher().tools({ scopes: SCOPES });
const namesOf = (tools) => tools.map(({ name }) => name);

/** A tool that is reached refuses the argument. One that is not is refused first. */
async function reachable(agent) {
  const refusalOf = ({ name }) => agent.refusal(name, { noSuchArgument: 1 }).catch(({ data }) => data);
  const codes = (await Promise.all(ALL.map(refusalOf))).map(({ code }) => code);
  return namesOf(ALL.filter((_, index) => !['UNKNOWN_TOOL', 'FORBIDDEN'].includes(codes[index])));
}

test.each([
  ['all toolsets', ['--toolsets', 'all'], (tool) => !tool.usesHost],
  [
    '--read-only',
    ['--toolsets', 'all', '--read-only'],
    (tool) => !tool.usesHost && forReaders(tool).effect === 'reads',
  ],
  [
    'the default and one more',
    ['--allow-tool', 'gnn_submit_job'],
    (tool) => tool.toolset === 'data' || tool.name === 'gnn_submit_job',
  ],
])('with %s, each scope lists and reaches exactly its own tools', async (_, flags, isServed) => {
  const { app, url, newKey } = await servedNotes(flags);
  await app.apply(`create entity M.Attachment extends System.FileDocument ();
    create microflow M.Tick () begin end; create scheduled event M.Nightly (Microflow: M.Tick, Repeat: Daily);
    create workflow M.Wait parameter $Note: M.Note begin wait for notification; end workflow;`);
  for (const scope of SCOPES) {
    const agent = await overHttp(url, await newKey({ scopes: [scope] }));
    const expected = namesOf(ALL.filter((tool) => isServed(tool) && [scope, 'any'].includes(tool.scope)));
    expect([await agent.toolNames(), await reachable(agent)]).toEqual([expected, expected]);
  }
});

test('no tool that changes anything hides behind a scope for reading', () => {
  const readers = ALL.filter(({ scope }) => ['any', 'data:read', 'model:read'].includes(scope));
  // These write files, not the workspace, and over HTTP every path is refused.
  const writesFiles = ({ usesHost, input }) => usesHost || 'output_directory' in input.shape;
  // The page engine asks for the other scopes itself, which the tests of pages hold it to.
  expect(namesOf(readers.filter((tool) => tool.effect !== 'reads' && !writesFiles(tool)))).toEqual([
    'open_page',
    'use_page',
  ]);
});

test("no scope gives a key more of the records than its user's rules do", async () => {
  const { app, url, newKey } = await servedNotes(['--toolsets', 'all']);
  const bob = await app.user('bob', ['U']);
  const { id: recordId } = await bob.create('Note', { Text: 'OnlyBobKnows' });
  const ann = await overHttp(url, await newKey({ scopes: SCOPES.filter((scope) => scope !== 'model:write') }));
  const objectName = 'Note';
  const [{ call }] = (await app.call('query_audit', { recordId })).entries;
  const code = `function Peek({ input, result }) { result.found = record.query({ objectName: 'Note' }); }`;
  const attempts = {
    query_records: { objectName },
    get_record: { objectName, recordId },
    aggregate_records: { objectName, aggregations: [{ function: 'max', field: 'Text' }] },
    update_record: { objectName, recordId, data: { Text: 'x' } },
    delete_record: { objectName, recordId },
    batch_records: { operations: [{ op: 'delete', objectName, recordId }] },
    query_audit: { recordId },
    restore_records: { call },
    query_mdl: { script: 'select * from m$note' },
    search_model: { query: 'OnlyBobKnows' },
    'flow-code-run': { code },
  };
  for (const [name, args] of Object.entries(attempts)) {
    expect(JSON.stringify(await ann.client.callTool({ name, arguments: args })), name).not.toContain('OnlyBobKnows');
  }
  expect((await bob.get('Note', recordId)).Text).toBe('OnlyBobKnows');
});

test('--allow-resource serves one resource of a toolset that is off', async () => {
  const { url, key } = await servedNotes(['--toolsets', 'none', '--allow-resource', 'modelwright://guide/mdl']);
  const { client, toolNames } = await overHttp(url, key);
  expect([await toolNames(), (await client.listResources()).resources.map(({ uri }) => uri)]).toEqual([
    [],
    ['modelwright://guide/mdl'],
  ]);
});

test('tools/list stays small', async () => {
  const { url, key } = await servedNotes();
  const bytes = async ({ client }) => Buffer.byteLength(JSON.stringify(await client.listTools()));
  const agent = await overHttp(url, key);
  const pageTools = (await agent.client.listTools()).tools.filter(({ name }) => name.endsWith('_page'));
  const pageBytes = JSON.stringify(pageTools).length;
  expect(pageBytes).toBeLessThan(1300);
  expect((await bytes(agent)) - pageBytes).toBeLessThan(9250);
  expect(await bytes(await overStdio(await sqlite.newTarget()))).toBeLessThan(25_000);
});
