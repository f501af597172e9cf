import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { checkGnnModel } from '../../src/gnn/check/check.ts';
import { parseGnn } from '../../src/gnn/syntax/parse.ts';
import { ROOT } from '../support/command.js';

export const EXAMPLES = join(ROOT, 'examples/gnn');
export const example = (name) => readFileSync(join(EXAMPLES, `${name}.md`), 'utf8');

export const checked = (text) => checkGnnModel(parseGnn(text)[0]);

/** A model of these values, which are nested lists or text. `sections` adds to it or replaces parts. */
export function modelOf(values, sections = {}) {
  const lines = Object.entries(values).map(
    ([name, value]) => `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  const all = {
    GNNSection: 'Test',
    GNNVersionAndFlags: 'GNN v1',
    ModelName: 'Test',
    StateSpaceBlock: '',
    Connections: '',
    InitialParameterization: lines.join('\n'),
    ...sections,
  };
  return Object.entries(all)
    .map(([name, text]) => `## ${name}\n${text}\n`)
    .join('');
}

/** Every number of `expected`, wherever it stands, within the tolerance. */
export function expectClose(actual, expected, tolerance = 1e-9, path = 'value') {
  if (typeof expected === 'number') return expect(Math.abs(actual - expected), path).toBeLessThan(tolerance);
  if (Array.isArray(expected)) expect(actual.length, path).toBe(expected.length);
  for (const [key, value] of Object.entries(expected)) expectClose(actual[key], value, tolerance, `${path}.${key}`);
}

/** The JSON that a Python program prints. */
export const python = (program, ...args) =>
  JSON.parse(
    execFileSync(process.platform === 'win32' ? 'python' : 'python3', ['-c', `import json, sys\n${program}`, ...args]),
  );

/** Would break out of every format that is written, were it not kept as text. */
export const HOSTILE = String.raw`</script><img src=x onerror="alert(1)"> & ]]> """ \ $(run) ${'`'} π😀`;

export const hostileModel = () =>
  example('greenhouse')
    .replace('\nGreenhouse', () => `\n${HOSTILE}`)
    .replace('What the probe says about each soil', () => `${HOSTILE} \u0001`)
    .replace('0:dry', '0:</script><b>')
    .replace('D>s', () => `D>s:${HOSTILE}\n__proto__>constructor`)
    .replace('o=Observation', () => `o=${HOSTILE}`)
    .replace('C={', () => `__proto__={(1, 2)}\nnote=<i>\nC={`);
