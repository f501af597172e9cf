import { statSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
import { modelwright } from '../support/command.js';
import { sqlite } from '../support/engines.js';
import { servedNotes } from '../support/http.js';

test('an empty file does not pass for a workspace, and stays as it is', async () => {
  const target = await sqlite.newTarget();
  writeFileSync(target, '');
  const { status, stderr } = await modelwright(['-p', target, 'history']);
  expect([status, statSync(target).size]).toEqual([1, 0]);
  expect(stderr).toContain('the file is empty');
  expect((await modelwright(['-p', target, '-c', 'create module A;'])).status).toBe(0);
});

test('a search in a kind that no document has says so, and names the kinds', async () => {
  const app = await newApp(sqlite, 'create microflow A.Pay () begin end;');
  const search = (kind) => app.call('search_model', { query: 'refund', kind });
  expect((await search('microflows')).note).toContain('The kinds here: microflow');
  expect(await search('microflow')).toEqual({ results: [], total: 0 });
});

test('--insecure-local admits no one who came by the public name', async () => {
  const { at } = await servedNotes(['--insecure-local', '--public-url', 'https://app.example.com']);
  const statuses = [(await at('/mcp')).status, (await at('/mcp', { headers: { host: 'app.example.com' } })).status];
  expect(statuses).toEqual([200, 401]);
});

test('stdio answers a line that it cannot read, and goes on', async () => {
  const { target } = await newApp(sqlite);
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'raw', version: '1' } };
  const hello = JSON.stringify({ jsonrpc: '2.0', id: 2, method: 'initialize', params });
  const input = `{"jsonrpc": "2.0", "id": 0,\n\n{"id": 1, "method": "tools/list"}\n${hello}\n`;
  const { stdout } = await modelwright(['-p', target, 'serve'], { input });
  expect(stdout.trim().split('\n').map(JSON.parse)).toMatchObject([
    { error: { code: -32700 } },
    { id: 1, error: { code: -32600 } },
    { id: 2, result: {} },
  ]);
});
