import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LOAD_LIMITS } from '../../src/operations/transfer/limits.ts';
import { modelwright } from '../support/command.js';
import { scratchFolder } from '../support/engines.js';

const PAGE = readFileSync('docs/load.md', 'utf8');

test("the loading guide's files and commands work as written", async () => {
  const cwd = scratchFolder();
  for (const [, name, text] of PAGE.matchAll(/^```csv (.+)\n([\s\S]*?)^```/gm)) writeFileSync(join(cwd, name), text);
  for (const [, command] of PAGE.matchAll(/^modelwright (.+)/gm)) {
    const { status, stderr } = await modelwright(command.split(' '), { cwd });
    expect(status, stderr).toBe(0);
  }
  const orders = readFileSync(join(cwd, 'orders.jsonl'), 'utf8').trim().split('\n');
  expect(orders.map((line) => JSON.parse(line))).toMatchObject([
    { Number: '1001', OrderedOn: '2026-04-03T00:00:00.000Z', Total: '19.9', Status: 'Open', 'owner.Name': 'alice' },
    { Number: '1002', OrderedOn: '2026-04-05T00:00:00.000Z', Total: '-5', Status: 'Draft', 'owner.Name': 'alice' },
  ]);
});

test('it gives the limits that the code uses', () => {
  const documented = [...PAGE.matchAll(/\| ([\d,]+) \|$/gm)].map(([, figure]) => Number(figure.replaceAll(',', '')));
  expect(documented).toEqual(Object.values(LOAD_LIMITS));
});
