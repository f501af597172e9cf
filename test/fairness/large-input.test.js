import { expect, test } from 'vitest';
import { servedNotes } from '../support/http.js';

const numbered = (count, make, separator = '') => Array.from({ length: count }, (_, n) => make(n)).join(separator);
const MANY_ATTRIBUTES = numbered(900, (n) => `A${n}: Long`, ',');
const script = (text) => ['apply_mdl', { script: text }];
const view = (oql) => script(`create view entity M.V (N: Integer) as (${oql});`);
const flow = (body) => ['flow-code-run', { code: `function Main() {\n${body}\n}` }];
const doubling = (start, step, times) =>
  `let v = ${start}\nlet n = 0\nwhile (n < ${times}) { v = ${step}\nn = n + 1 }\n`;

/** Each fits in one request, and would fill the heap if it were carried out. */
const FAR_PAST = [
  ['words, values and signs', () => view(`select ${'('.repeat(2e6)}1${')'.repeat(2e6)} as N from M.Note`)],
  ['words, values and signs', () => view(numbered(3e5, () => 'select 1 from M.Note', ' union '))],
  ['words, values and signs', () => script(numbered(2e5, (n) => `create entity M.E${n};`))],
  ['too many entities', () => script(numbered(6e4, (n) => `create entity M.E${n};`))],
  ['too many statements', () => script(numbered(3e4, (n) => `create constant M.C${n} type Integer default 1;`))],
  ['words, values and signs', () => script(numbered(800, (n) => `create entity M.E${n} (${MANY_ATTRIBUTES});`))],
  ['1000 queries', () => ['query_mdl', { script: 'show modules;'.repeat(1e5) }]],
  ['too many lines', () => ['flow-code-patch', { qname: 'M.F', codepatch: '@@ -1 +1 @@\n-a\n+b\n'.repeat(6e5) }]],
  [
    'too many variables',
    () => [
      'validate_gnn_content',
      { content: `## StateSpaceBlock\n${numbered(49e4, (n) => `s${n}[2,type=float]\n`)}` },
    ],
  ],
  ["the server's memory", () => flow(`${doubling('"{},"', 'v + v', 23)}return JSON.parse("[" + v + "{}]")`)],
  ["the server's memory", () => flow(`${doubling('[1]', '[v, v]', 40)}return v`)],
];

test('input far past the limits of scripts, patches, models and flows is refused in a heap of 256 MB', async () => {
  const env = { NODE_OPTIONS: '--max-old-space-size=256' };
  const { app, rpc, newKey } = await servedNotes(['--toolsets', 'all'], { env });
  await app.call('flow-set', { name: 'M.F', flowSource: 'function Main() { return 1 }' });
  const key = await newKey({ scopes: ['model:read', 'model:write'] });
  for (const [reason, call] of FAR_PAST) expect(JSON.stringify((await rpc(key, ...call())).error)).toContain(reason);
});
