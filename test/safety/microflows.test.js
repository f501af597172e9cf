import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { modelwright } from '../support/command.js';
import { sqlite } from '../support/engines.js';

const ITEM = 'create entity A.Item (Code: String(20), Price: Decimal);';

test("a microflow's comments are kept, also through a rename", async () => {
  const app = await newApp(sqlite, ITEM);
  await app.apply(`-- Of the script.
    create microflow A.Make ($Net: Decimal) returns Decimal begin
      -- The rate is the customer's, not ours.
      declare $Rate Decimal = 0.2; -- Until June.
      if $Net > 0 then
        create A.Item (
          Price = $Net /* Without
                        * tax. */
        );
      else
        -- Nothing to do.
      end if;
      return $Rate;
    end;`);
  await app.apply('rename entity A.Item to Article;');
  const [text] = await app.mdl('describe microflow A.Make');
  expect(text.slice(text.indexOf('begin')).trim().split('\n')).toEqual([
    'begin',
    "  -- The rate is the customer's, not ours.",
    '  -- Until June.',
    '  declare $Rate Decimal = 0.2;',
    '  if $Net > 0 then',
    '    -- Without',
    '    -- tax.',
    '    create A.Article (Price = $Net);',
    '  else',
    '    -- Nothing to do.',
    '  end if;',
    '  return $Rate;',
    'end;',
  ]);
  expect((await app.apply(text)).change).toBe(null);
  expect(await app.mdl('show microflows')).toMatchObject([[{ Activities: 4 }]]);
});

test('a comment is kept without the credential in it', async () => {
  const app = await newApp(sqlite);
  const { warnings } = await app.apply(`create microflow A.Call () begin
      -- call rest service get 'https://example.com' auth basic 'me' password 'hunter2' returns nothing;
      log 'off';
    end;`);
  expect(warnings).toMatchObject([{ line: 2, message: expect.stringContaining('not kept') }]);
  const [text] = await app.mdl('describe microflow A.Call');
  expect(text).toContain("password '***' returns nothing;");
  expect(await app.apply(text)).toMatchObject({ change: null, warnings: [] });
});

/** What a microflow with this body returns on the last day of 2026. */
async function resultOf(body) {
  const { target } = await newApp(sqlite, `${ITEM} create microflow A.Run () returns String begin ${body} end;`);
  const run = ['-p', target, '--clock', '2026-12-31', 'call', 'run_action', '--params', '{"actionName": "A.Run"}'];
  const { result, error } = JSON.parse((await modelwright(run)).stdout);
  return result ?? error.message;
}

test.each([
  ['$Item', 0],
  ['$Gone', 0],
  ['$Gone', 20],
])('an object that is in a list twice is removed once, by %s with %i others', async (what, others) => {
  const body = `$Item = create A.Item (); $List = create list of A.Item; add $Item to $List; add $Item to $List;
    $Other = create A.Item (); $Gone = create list of A.Item; add $Item to $Gone; ${'add $Other to $Gone;'.repeat(others)}
    remove ${what} from $List; $Count = count($List); return toString($Count);`;
  expect(await resultOf(body)).toBe('1');
});

test('a year of two digits is up to 20 years ahead, to the day', async () => {
  const year = (text) => `formatDateTime(parseDateTime('${text}', 'dd/MM/yy'), 'yyyy ')`;
  expect(await resultOf(`return ${['05/01/46', '31/12/46', '05/01/47'].map(year).join(' + ')};`)).toBe(
    '2046 1946 1947 ',
  );
});

test("an amount has the currency of its locale's region", async () => {
  const amounts = (...locales) =>
    `return ${locales.map((one) => `formatDecimal(5, '¤0.00 ¤¤ ', '${one}')`).join(' + ')};`;
  expect(await resultOf(amounts('nl-NL', 'en_GB', 'en-CA'))).toBe('€5,00 EUR £5.00 GBP $5.00 CAD ');
  expect(await resultOf(amounts('nl'))).toContain('whose currency is known');
});

test('a pattern passes the empty text', async () => {
  const app = await newApp(
    sqlite,
    `${ITEM} create regular expression A.Digits ( Expression: '[0-9]+' );
    create validation rule for A.Item.Code regex A.Digits;`,
  );
  expect((await app.create('Item', { Code: '' })).Code).toBe('');
  expect((await refusal(app.create('Item', { Code: 'x' }))).code).toBe('VALIDATION_ERROR');
});
