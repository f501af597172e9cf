import { expect, test } from 'vitest';
import { hashValue } from '../../src/records/write/hash.ts';
import { newApp, refusal } from '../support/app.js';
import { sqlite } from '../support/engines.js';

const MODEL = `create entity M.Word (Text: String(100)); create entity M.Lock (Pin: HashedString);
  create regular expression M.Slow ( Expression: '(a+)+b|a+' );
  create validation rule for M.Word.Text regex M.Slow;
  create microflow M.Both ($Text: String) returns String begin
    return toString(isMatch($Text, '(a+)+b|a+')) + replaceAll($Text + '!', '(a+)+b|!', '?');
  end;
  /** ${'a'.repeat(60)} */ create entity M.Documented;`;
/** The first backtracks for too long to stay on the event loop, and the second for ever. */
const [SLOW, ENDLESS] = [18, 60].map((length) => 'a'.repeat(length));

test.each([
  ['a microflow', 'run_action', { actionName: 'M.Both', params: { Text: ENDLESS } }],
  ['a validation rule', 'create_record', { objectName: 'Word', data: { Text: ENDLESS } }],
  ['a search', 'search_model', { query: '(a+)+b', regex: true }],
])('other calls are answered while a regular expression of %s runs to its limit', async (_, tool, args) => {
  const app = await newApp(sqlite, MODEL);
  let error;
  const slow = refusal(app.call(tool, args)).then((refused) => (error = refused));
  let answered = 0;
  for (; !error; answered++) await Promise.all([app.query('Lock'), new Promise((resolve) => setTimeout(resolve, 1))]);
  expect((await slow).message).toContain('A regular expression took too many milliseconds');
  expect(answered).toBeGreaterThan(10);
});

test('a slow regular expression that ends in time gives its answer', async () => {
  const app = await newApp(sqlite, MODEL);
  expect((await app.call('run_action', { actionName: 'M.Both', params: { Text: SLOW } })).result).toBe(`true${SLOW}?`);
  expect((await app.create('Word', { Text: SLOW })).Text).toBe(SLOW);
  expect((await refusal(app.create('Word', { Text: `${SLOW}c` }))).code).toBe('VALIDATION_ERROR');
});

test('a batch with too many passwords is refused before its first operation runs', async () => {
  const app = await newApp(sqlite, MODEL);
  const failing = { op: 'delete', objectName: 'Lock', recordId: '999' };
  const locks = Array(51).fill({ op: 'create', objectName: 'Lock', data: { pin: 'secret' } });
  const { message } = await refusal(app.call('batch_records', { operations: [failing, ...locks] }));
  expect(message).toContain('operations[51]: The call sets too many hashed values');
});

test("one user's hashes are made one at a time, so another's does not wait for them", async () => {
  const done = [];
  const hashAs = (userId) =>
    hashValue({ caller: { kind: 'user', userId }, spent: { hashes: 0 } }, 'secret').then(() => done.push(userId));
  await Promise.all([...Array(8).fill('1'), '2'].map(hashAs));
  expect(done.indexOf('2')).toBeLessThan(4);
});
