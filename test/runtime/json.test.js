import fc from 'fast-check';
import { expect, test } from 'vitest';
import { asWritten, parseExactJson, parseRequest } from '../../src/common/json.ts';
import { valueOfInput } from '../../src/web/console/data/inputs.ts';

const LONG = ['-9007199254740993', '0.10000000000000001', '1E+400', '1.5e-30', '12345678.12345678'];

const text = fc.array(fc.constantFrom('"', '\\', ':', ',', '[', ...LONG)).map((parts) => parts.join(''));
const space = fc.constantFrom('', ' ', '\n\t');

/** JSON text, and the same with each long number in quotes. */
const { spelled } = fc.letrec((tie) => {
  const same = (arbitrary) => arbitrary.map((one) => [JSON.stringify(one), JSON.stringify(one)]);
  const joined = (open, close) => (items) =>
    [0, 1].map((side) => open + items.map((item) => item[side]).join() + close);
  const key = fc.oneof(text, fc.constantFrom('__proto__', 'a', '1'));
  const entry = fc
    .tuple(key, tie('spelled'))
    .map(([name, pair]) => pair.map((one) => `${JSON.stringify(name)}:${one}`));
  return {
    spelled: fc.oneof(
      { maxDepth: 3 },
      same(fc.oneof(text, fc.integer(), fc.constantFrom(true, false, null, 0.25))),
      fc.tuple(space, fc.constantFrom(...LONG)).map(([gap, digits]) => [gap + digits + gap, `"${digits}"`]),
      fc.array(tie('spelled'), { maxLength: 4 }).map(joined('[', ']')),
      fc.array(entry, { maxLength: 4 }).map(joined('{', '}')),
    ),
  };
});

test('exact parsing differs from JSON.parse only in the long numbers, whatever the keys and the strings hold', () => {
  const agrees = ([bare, quoted]) => {
    expect(JSON.stringify(parseExactJson(bare, String))).toBe(JSON.stringify(JSON.parse(quoted)));
    expect(JSON.stringify(parseRequest(bare))).toBe(JSON.stringify(JSON.parse(bare)));
  };
  fc.assert(fc.property(spelled, agrees), { seed: 1, numRuns: 500 });
});

test('a long number is found at any depth, and is no key', () => {
  let value = parseRequest(`${'['.repeat(50_000)}{"n":${LONG[0]}}${']'.repeat(50_000)}`);
  while (Array.isArray(value)) [value] = value;
  expect(String(asWritten(value).n)).toBe(LONG[0]);
  expect(() => parseRequest(`{${LONG[0]}: 1}`)).toThrow(SyntaxError);
});

test("the console's forms send no number that they have rounded", () => {
  const typed = (draft) => valueOfInput({ kind: 'number', asText: false }, draft);
  expect(['0', '010.50', '1.00000000000000001'].map(typed)).toEqual([0, 10.5, '1.00000000000000001']);
  expect(valueOfInput({ kind: 'json' }, `[1e3, "${LONG[0]}"]`)).toEqual([1000, LONG[0]]);
  expect(() => valueOfInput({ kind: 'json' }, `[${LONG[0]}]`)).toThrow(/too many digits/);
});
