import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { ANY_TEXT, likePattern } from '../../src/storage/text-pattern.ts';
import { newApp } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';

/** Letters whose cases are not simple pairs, and signs that are special to LIKE, GLOB or a regular expression. */
const CHARACTERS = [...'aAsSſkK\u212aiIıİéÉσςΣßẞ1.*[\n'];
const word = (characters, maxLength) => fc.string({ unit: fc.constantFrom(...characters), minLength: 1, maxLength });
const PADDING = '-'.repeat(70_000);

function fits(pattern, text) {
  const part = (one) =>
    typeof one === 'symbol' ? (one === ANY_TEXT ? '.*' : '.') : `[${one.join('').replace('[', '\\[')}]`;
  return new RegExp(`^${pattern.map(part).join('')}$`, 'su').test(text);
}

onEachEngine('text patterns', (engine) => {
  test('a pattern finds exactly the texts that it spells, short or long', async () => {
    const app = await newApp(engine, 'create entity M.Note (Text: String(unlimited));');
    const short = [...CHARACTERS, ...fc.sample(word(CHARACTERS, 3), { seed: 1, numRuns: 300 })];
    const texts = [...short, ...CHARACTERS.slice(0, 12).map((last) => PADDING + last)];
    const operations = texts.map((Text) => ({ op: 'create', objectName: 'Note', data: { Text } }));
    await app.call('batch_records', { operations });
    const singles = CHARACTERS.map((character) => `%${character}`);
    const pairs = ['σς%', '%ςσ', 'sſ%', 'ıi%', 'k\u212a%', 'ßẞ%', 'a%s'];
    for (const text of [
      ...singles,
      ...pairs,
      ...fc.sample(word([...CHARACTERS, ...'%%%%__'], 3), { seed: 2, numRuns: 40 }),
    ]) {
      for (const operator of ['$like', '$ilike']) {
        const pattern = likePattern(text, operator === '$ilike');
        const { total } = await app.query('Note', { where: { Text: { [operator]: text } }, fields: ['id'], limit: 1 });
        expect(total, `${operator} ${text}`).toBe(texts.filter((one) => fits(pattern, one)).length);
      }
    }
  });

  test('a filter with too many characters in its patterns is refused', async () => {
    const app = await newApp(engine, 'create entity M.Note (Text: String(100));');
    const query = (length) =>
      app.query('Note', { where: { $or: Array(length).fill({ Text: { $icontains: 'é'.repeat(1000) } }) } });
    expect((await query(32)).total).toBe(0);
    await expect(query(33)).rejects.toThrow('patterns of the filter have too many characters: the limit is 32,000');
  });

  // With LIKE alone, which PostgreSQL cannot interrupt, this would run for minutes past the limit.
  test('patterns that nearly match a huge text end at the limit', async () => {
    const app = await newApp(engine, 'create entity M.Note (Text: String(unlimited));');
    await app.call('create_record', { objectName: 'Note', data: { Text: 'a'.repeat(8_000_000) } });
    const limited = await openWorkspace(app.target, { statementTimeout: 0.3 });
    onTestFinished(() => limited.close());
    const where = { $or: Array.from({ length: 30 }, (_, n) => ({ Text: { $contains: `${'a'.repeat(990)}${n}` } })) };
    await expect(limited.call('query_records', { objectName: 'Note', where })).rejects.toThrow('too many milliseconds');
  });
});
