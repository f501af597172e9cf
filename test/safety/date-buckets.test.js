import { expect, test } from 'vitest';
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
});
