import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { describeModel } from '../../src/gnn/describe.ts';
import { readLiteral } from '../../src/gnn/syntax/literal.ts';
import { isModel, parseGnn } from '../../src/gnn/syntax/parse.ts';
import { checked, example, modelOf } from './support.js';

const parsed = (text) => describeModel(checked(text));
const SEEDED = { seed: 8, numRuns: 300 };

test.each([
  ['A[2,3,type=float]', 'A', [2, 3], 'float'],
  ['  γ_A [ 1 , type = int ]  ### why', 'γ_A', [1], 'int'],
  ["s'[2,1]", "s'", [2, 1], null],
  ['s_t+1[3,T,type=categorical]', 's_t+1', [3, 'T'], 'categorical'],
  ['s_{t-1}[3]', 's_{t-1}', [3], null],
  ['G[len(π),type=float,default=zeros]', 'G', ['len(π)'], 'float'],
  ['C=[2,1]', 'C', [2, 1], null],
  ['B[3,3],float', 'B', [3, 3], 'float'],
  ['X[2][3]', 'X', [2, 3], null],
  ['X[type=A]', 'X', [], 'A'],
])('the declaration %s', (line, name, dimensions, type) => {
  expect(parsed(modelOf({}, { StateSpaceBlock: line })).variables).toMatchObject([{ name, dimensions, type }]);
});

test.each([
  ['a>b', ['a directed b']],
  ['a -> b  # c>d', ['a directed b']],
  ['a<->b', ['a bidirectional b']],
  ['a|b', ['a conditional b']],
  ['(a, b)>c', ['a directed c', 'b directed c']],
  ['a, b - c', ['a undirected c', 'b undirected c']],
  ['(a)->(B)-c:seen twice', ['a directed B seen twice', 'B undirected c seen twice']],
  ['s[t-1] > s[t]', ['s directed s']],
  ['s_t-1>s_t+1', ['s_t-1 directed s_t+1']],
  ['s_t-ω', ['s_t undirected ω']],
  ['t=Time', []],
  ['(a, b)', []],
  ['(a, ..., z)>b', []],
  ['a>', []],
])('the connection %s', (line, expected) => {
  const { edges, unreadableLines } = parsed(modelOf({}, { Connections: line }));
  expect(edges.map(({ source, kind, target, label = '' }) => `${source} ${kind} ${target} ${label}`.trim())).toEqual(
    expected,
  );
  expect(unreadableLines).toEqual(expected.length > 0 ? [] : [10]);
});

describe('values', () => {
  test.each([
    ['{(1,2),(3,4)}', '[[1,2],[3,4]]'],
    ['{ # rows (first\n (1, 2), # one }\n\n (3, 4),\n}', '[[1,2],[3,4]]'],
    ['\n  {{1,2}\n{3,4}};', '[[1,2],[3,4]]'],
    ['{(.5),(-5e-1)}', '[[0.5],[-0.5]]'],
    ['(0.5)', '[0.5]'],
    ['[1/4, −0.75]', '[0.25,-0.75]'],
    ['4.0 # four', '4'],
  ])('%j is numbers', (text, json) => {
    expect(parsed(modelOf({ x: text, y: '1' })).parameters).toEqual({ x: JSON.parse(json), y: 1 });
  });

  test.each([
    'word',
    '"a # (b"',
    'false',
    '{ }',
    '(0.1, ..., 0.1)',
    'ln(1/8.4)',
    'eye(2)',
    '(1 2)',
    '0,5',
    '(1,,2)',
    '(1e999)',
    '[{"a":[1]}]',
  ])('%s stays text in the parsed model', (text) =>
    expect(parsed(modelOf({ x: text, y: '1' })).parameters).toEqual({ x: text, y: 1 }),
  );

  test('a decimal is read just as JavaScript reads it', () => {
    fc.assert(
      fc.property(
        fc.stringMatching(/^\d{1,10}\.\d{0,12}$/),
        (text) => readLiteral(`(${text})`).tensor.data[0] === Number(text),
      ),
      { ...SEEDED, numRuns: 3000 },
    );
  });
});

test('comments, front matter and unknown sections are kept', () => {
  const model = parsed(
    `---\nauthor: X\n---\n# Title\n${modelOf({}, { StateSpaceBlock: 's[2] # why', 'Field Notes': 'It rained.' })}`,
  );
  expect(model).toMatchObject({
    frontMatter: 'author: X',
    comments: [
      { text: 'Title', line: 4 },
      { text: 'why', line: 12 },
    ],
    otherSections: [{ name: 'Field Notes', text: 'It rained.' }],
  });
});

test('a rule separates models only where their sections come again', () => {
  const decorated = example('greenhouse').replaceAll('\n## ', '\n---\n## ');
  const names = parseGnn(`${decorated}\n-----\n${example('cart')}`).map(({ modelName, variables }) => [
    modelName,
    variables.length,
  ]);
  expect(names).toEqual([
    ['Greenhouse', 9],
    ['Cart', 6],
  ]);
});

test('prose that quotes a model is none, but a model may fence its own lines', () => {
  expect(parseGnn(`## Usage\n\`\`\`gnn\n${example('cart')}\`\`\`\n`).some(isModel)).toBe(false);
  expect(parsed(modelOf({}, { StateSpaceBlock: '```\ns[2]\n```' }))).toMatchObject({
    variables: [{ name: 's' }],
    unreadableLines: [],
  });
});

test.each([
  ['CRLF and a byte order mark', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ['no last newline', (text) => text.trimEnd()],
  ['spaces at the ends of lines', (text) => text.replaceAll('\n', ' \t\n')],
  [
    'headings as people spell them',
    (text) => text.replace('## StateSpaceBlock', '##state space block').replace('## Connections', '## Connections:'),
  ],
])('%s changes nothing', (_, vary) => {
  expect(parsed(vary(example('greenhouse')))).toEqual(parsed(example('greenhouse')));
});

test('no damage to a model makes the checker throw', () => {
  const damage = fc.array(
    fc.tuple(fc.nat(), fc.nat(12), fc.constantFrom('', '(', ')', '{', '}', '\n', '#', '-', '0', ',', '"', '=')),
    { maxLength: 4 },
  );
  const holds = fc.property(fc.constantFrom('greenhouse', 'courier', 'cart'), damage, (name, edits) => {
    const text = edits.reduce(
      (whole, [at, cut, put]) => whole.slice(0, at % whole.length) + put + whole.slice((at % whole.length) + cut),
      example(name),
    );
    const { discrete, gaussian, obstacles } = checked(text);
    return Boolean(discrete.model ?? gaussian) || obstacles.length > 0;
  });
  fc.assert(holds, SEEDED);
});

test('what would explode is refused', () => {
  const group = Array.from({ length: 400 }, (_, index) => `v${index}`).join(',');
  expect(() => parseGnn(modelOf({}, { Connections: `${group}>${group}` }))).toThrow('too many edges');
  expect(() => parseGnn('\n'.repeat(600_000))).toThrow('too many lines');
  expect(checked(modelOf({ A: `${'('.repeat(50_000)}1${')'.repeat(50_000)}` })).diagnostics[0].message).toContain(
    '32 levels',
  );
  expect(checked(modelOf({}, { StateSpaceBlock: 'A[90000,90000,default=ones]' })).obstacles[0]).toContain(
    'too many elements',
  );
});
