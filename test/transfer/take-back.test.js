import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runSql } from '../support/app.js';
import { json, modelwright } from '../support/command.js';
import { scratchFolder, sqlite } from '../support/engines.js';

test('a load of 60,000 rows is taken back, and redone, in a heap of 64 MB', async () => {
  const [target, file] = [await sqlite.newTarget(), join(scratchFolder(), 'rows.csv')];
  writeFileSync(file, `N\n${Array.from({ length: 60_000 }, (_, n) => n).join('\n')}`);
  await json(target, '-c', 'create entity S.Row (N: Integer);');
  const restore = async ({ call }) => {
    const args = ['-p', target, '--json', 'call', 'restore_records', '--params', JSON.stringify({ call })];
    const env = { NODE_OPTIONS: '--max-old-space-size=64 --max-semi-space-size=4' };
    return JSON.parse((await modelwright(args, { env })).stdout);
  };
  const rows = () => runSql(target, 'SELECT count(*), sum(n) FROM "s$row"');

  const undone = await restore(await json(target, 'load', 'Row', file));
  expect([undone.deleted, await rows()]).toEqual([60_000, [['0', null]]]);
  expect([(await restore(undone)).recreated, await rows()]).toEqual([60_000, [['60000', '1799970000']]]);
});
