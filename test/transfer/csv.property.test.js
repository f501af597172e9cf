import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitRecords } from '../../src/operations/transfer/files/csv-records.js';

const { SEED = 1, RUNS = 2000 } = process.env;
const SETTINGS = { seed: Number(SEED), numRuns: Number(RUNS) };

const textOf = (pieces, maxLength) => fc.array(fc.constantFrom(...pieces), { maxLength }).map((all) => all.join(''));
const PIECES = [...'a1é ",;\t\r\n\u00a0', '😀', '\r\n', '""'];
const delimiter = fc.constantFrom(',', ';', '\t');
const spaces = textOf([' '], 2);
const cell = fc.oneof(
  textOf([...'a1é \u00a0"', '😀'], 4).filter((text) => !text.trim().startsWith('"')),
  fc.tuple(spaces, textOf(PIECES, 4), spaces).map(([a, text, b]) => `${a}"${text.replaceAll('"', '""')}"${b}`),
);
const lines = fc.array(fc.tuple(fc.array(cell, { maxLength: 4 }), fc.constantFrom('\n', '\r\n', '\r')));
const filled = (records) => records.filter((cells) => cells.some(Boolean));

test('well-formed CSV gives the cells that csv-parse gives', () => {
  fc.assert(
    fc.property(lines, delimiter, fc.boolean(), (rows, delimiter, endsLine) => {
      const whole = rows.map(([cells, end]) => cells.join(delimiter) + end).join('');
      const text = endsLine ? whole : whole.replace(/[\r\n]+$/, '');
      const options = { record_delimiter: ['\r\n', '\n', '\r'], relax_column_count: true, relax_quotes: true };
      const { records, fault } = splitRecords(text, delimiter, true);
      expect([filled(records), fault]).toEqual([filled(parse(text, { ...options, delimiter, trim: true })), undefined]);
    }),
    SETTINGS,
  );
});

test('any text gives the same records and the same fault wherever it is cut in two', () => {
  fc.assert(
    fc.property(textOf(PIECES, 12), delimiter, (text, delimiter) => {
      const whole = splitRecords(text, delimiter, true);
      for (let cut = 0; cut <= text.length; cut++) {
        const first = splitRecords(text.slice(0, cut), delimiter, false);
        const second = splitRecords(text.slice(first.end), delimiter, true);
        expect([[...first.records, ...second.records], first.fault ?? second.fault]).toEqual([
          whole.records,
          whole.fault,
        ]);
      }
    }),
    SETTINGS,
  );
});
