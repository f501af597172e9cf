import { expect, test } from 'vitest';
import { newApp } from '../actions/support.js';
import { refusal } from '../support/app.js';
import { sqlite } from '../support/engines.js';

test("a String given for an enumeration is read as a value's name", async () => {
  const app = await newApp(sqlite, 'create enumeration T.Size (Small, Large); create entity T.Box (Size: T.Size);');
  const { warnings } = await app.apply(`create microflow T.Pack ($Size: String) returns T.Box
    begin $Box = create T.Box (Size = $Size) commit; return $Box; end;`);
  expect(warnings).toEqual([]);
  expect((await app.result('T.Pack', { Size: 'large' })).Size).toBe('Large');
  expect((await app.result('T.Pack', { Size: '' })).Size).toBeNull();
  expect((await refusal(app.run('T.Pack', { Size: 'Huge' }))).message).toContain('names no value of T.Size');
  expect(await app.column('Box', 'Size')).toEqual(['Large', null]);
});

test('an external entity is described and dropped as an entity too', async () => {
  const external = "create external entity T.Far from odata client T.Api (EntitySet: 'Fars') (Code: String(9));";
  const app = await newApp(sqlite, external);
  expect((await app.apply('describe entity T.Far;')).results[0].mdl).toContain('external entity T.Far');
  expect((await app.apply('drop entity T.Far;')).plan).toEqual([expect.stringContaining('Dropped')]);
});
