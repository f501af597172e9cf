import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
import { modelwright } from '../support/command.js';
import { scratchFolder, sqlite } from '../support/engines.js';

const flow = (body) => `function Run({ input, config, result }) {\n  ${body}\n}\n`;

test("a time without an offset is UTC, whatever the machine's zone", async () => {
  const { target } = await newApp(sqlite, 'create module A;');
  const texts = [
    '2026-01-31T09:30',
    '2026-01-31 09:30:00',
    'January 31, 2026 09:30',
    'Sat, 31 Jan 2026 10:30:00 +0100',
    '31 Jan 2026 10:30 AM +0100',
    '2026-01-31T09:30:00.0000000000',
  ];
  const code = flow(
    `return { moments: ${JSON.stringify(texts)}.map(text => new Date(text)), ms: '${texts[0]}'.getTime() }`,
  );
  const call = ['-p', target, 'call', 'flow-code-run', '--params', JSON.stringify({ code })];
  const { stdout } = await modelwright(call, { env: { TZ: 'Asia/Tokyo' } });
  const moment = '2026-01-31T09:30:00.000Z';
  expect(JSON.parse(stdout).result).toEqual({ moments: texts.map(() => moment), ms: Date.parse(moment) });
});

test('an export replaces an earlier version of a flow, but not one that was edited in the folder', async () => {
  const [app, folder] = [await newApp(sqlite, 'create module A;'), scratchFolder()];
  const file = join(folder, 'libs/flows/Run.flow.js');
  const exportVersion = async (number, ...flags) => {
    await app.call('flow-code-set', { qname: 'A.Run', code: flow(`return { n: ${number} }`) });
    await app.call('flow-code-promote', { qname: 'A.Run' });
    const { status } = await modelwright(['-p', app.target, 'export', folder, '--type', 'flow', ...flags]);
    return [status, readFileSync(file, 'utf8')];
  };
  await exportVersion(1);
  expect(await exportVersion(2)).toEqual([0, flow('return { n: 2 }')]);
  writeFileSync(file, flow('return { mine: true }'));
  expect(await exportVersion(3)).toEqual([1, flow('return { mine: true }')]);
  expect(await exportVersion(4, '--force')).toEqual([0, flow('return { n: 4 }')]);
});

test('a run of code that joins Decimals where it means to add them says so', async () => {
  const app = await newApp(sqlite, 'create entity A.Order (Total: Decimal);');
  const code = flow(`let sum = 0
  for (const order of record.query({ objectName: "A.Order" }).records) sum += order.Total
  return { sum }`);
  expect((await app.call('flow-code-run', { code })).warnings).toMatchObject([{ code: 'FLOWSCRIPT_NUMBER_AS_TEXT' }]);
});

test('a flow reads a text that is longer than a reply whole', async () => {
  const app = await newApp(sqlite, 'create entity A.Note (Body: String(unlimited));');
  const { id } = await app.create('Note', { Body: 'x'.repeat(100_000) });
  const code = flow(`const one = record.get({ objectName: "A.Note", recordId: "${id}" })
  const { records } = record.query({ objectName: "A.Note" })
  return { got: one.Body.length, found: records[0].Body.length }`);
  expect((await app.call('flow-code-run', { code })).result).toEqual({ got: 100_000, found: 100_000 });
});
