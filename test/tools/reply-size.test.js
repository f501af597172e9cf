import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { estimateTokens } from '../../src/tools/reply-tokens.ts';
import { newApp } from '../support/app.js';
import { sqlite } from '../support/engines.js';
import { SAMPLES } from './samples.js';

/** What the o200k tokenizer makes of each sample's JSON. It is too large to be a dependency. */
const TOKENS = {
  digits: 1002,
  amounts: 2001,
  dates: 3201,
  uuids: 2315,
  base64: 2743,
  letters: 1044,
  ascii: 1505,
  controls: 5382,
  russian: 1789,
  arabic: 1882,
  devanagari: 2722,
  thai: 2464,
  cherokee: 6002,
  kana: 2382,
  han: 3847,
  hangul: 4471,
  hieroglyphs: 7976,
  emoji: 5096,
};

test.each(Object.keys(SAMPLES))(
  'the estimate for %s is no less than its tokens, and under three times as many',
  (name) => {
    const estimate = estimateTokens(JSON.stringify(SAMPLES[name]));
    expect(estimate).toBeGreaterThan(0.99 * TOKENS[name]);
    expect(estimate).toBeLessThan(3 * TOKENS[name]);
  },
);

test('English is not cut before the limit on characters', () => {
  const text = readFileSync(new URL('../../LICENSE', import.meta.url), 'utf8')
    .toLowerCase()
    .replace(/\s+/g, ' ');
  expect(estimateTokens(text)).toBeLessThan(text.length / 3);
});

test('pages of records and parts of a value stay under 25,000 tokens, and lose nothing', async () => {
  const app = await newApp(sqlite, 'create entity T.Note (Kind: String(20), Body: String(unlimited));');
  for (const name of ['digits', 'dates', 'base64', 'han', 'emoji', 'hieroglyphs']) {
    const sample = SAMPLES[name];
    const copies = Math.ceil(40_000 / TOKENS[name]);
    const create = (data) => ({ op: 'create', objectName: 'Note', data });
    const operations = [
      create({ Body: sample.repeat(copies) }),
      ...Array(copies).fill(create({ Kind: name, Body: sample })),
    ];
    const [{ id: recordId }] = (await app.call('batch_records', { operations })).results;

    const pages = [];
    for (let cursor; pages.length === 0 || cursor; ) {
      const page = await app.call('query_records', { objectName: 'Note', where: { Kind: name }, limit: 1000, cursor });
      pages.push(page.records.map(({ id }) => id));
      cursor = page.nextCursor;
    }
    expect(pages[0].length * TOKENS[name]).toBeLessThan(25_000);
    expect([pages.flat().length, new Set(pages.flat()).size]).toEqual([copies, copies]);

    const parts = [];
    for (let offset = 0; offset !== undefined; ) {
      const part = await app.call('get_record', { objectName: 'Note', recordId, part: { field: 'Body', offset } });
      parts.push(part.text);
      offset = part.nextOffset;
    }
    expect((parts[0].length / sample.length) * TOKENS[name]).toBeLessThan(25_000);
    expect(parts.every((part) => part.isWellFormed()) && parts.join('') === sample.repeat(copies)).toBe(true);
  }
});
