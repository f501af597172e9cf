import { expect, onTestFinished, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { newApp } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';

const COUNT = [{ function: 'count', alias: 'count' }];

onEachEngine('date buckets', (engine) => {
  test.each([
    ['9999-12-31T23:59:59Z', 'Europe/Berlin', ['9999-12-31', '9999-W52', '9999-12', '9999-Q4', '9999']],
    ['0001-01-01T00:00:00Z', 'America/Chicago', ['0001-01-01', '0001-W01', '0001-01', '0001-Q1', '0001']],
    [null, 'Europe/Berlin', [null, null, null, null, null]],
  ])('%s stays within the range of dates in %s', async (Until, timezone, buckets) => {
    const app = await newApp(engine, 'create entity A.Deal (Until: DateTime);');
    await app.create('Deal', { Until });
    const units = ['day', 'week', 'month', 'quarter', 'year'];
    const groupBy = units.map((unit) => ({ field: 'Until', dateGranularity: unit, alias: unit }));
    const { rows } = await app.aggregate('Deal', { aggregations: COUNT, groupBy, timezone });
    expect(units.map((unit) => rows[0][unit])).toEqual(buckets);
  });

  test.each([
    ['Europe/Berlin', '2026-12-31T23:30:00Z', '2026-12-31T23:00:00.000Z'],
    ['America/Chicago', '2026-03-08T20:00:00Z', '2026-03-08T06:00:00.000Z'],
    // Its clocks went from midnight straight to one.
    ['America/Sao_Paulo', '2018-11-04T15:00:00Z', '2018-11-04T03:00:00.000Z'],
  ])('{today} begins when the day does in %s', async (timezone, clock, start) => {
    const app = await newApp(engine, 'create entity A.Deal (Until: DateTime);');
    for (const ms of [-1, 0]) await app.create('Deal', { Until: new Date(Date.parse(start) + ms).toISOString() });
    const workspace = await openWorkspace(app.target, { clock });
    onTestFinished(() => workspace.close());
    const query = { objectName: 'Deal', aggregations: COUNT, where: { Until: { $gte: '{today}' } }, timezone };
    expect((await workspace.call('aggregate_records', query)).rows).toEqual([{ count: 1 }]);
  });
});
