import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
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
});

test('a comment that may hold a credential is left out, with a warning', async () => {
  const app = await newApp(sqlite);
  const { warnings } = await app.apply(`create microflow A.Call () begin
      -- call rest service get 'https://example.com' auth basic 'me' password 'hunter2' returns nothing;
      log 'off';
    end;`);
  expect(warnings).toMatchObject([{ line: 2, message: expect.stringContaining('not kept') }]);
  expect((await app.mdl('describe microflow A.Call'))[0]).not.toContain('hunter2');
});
