import { expect, test } from 'vitest';
import { refusal } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { newApp } from './support.js';

const NOTES = `
create entity T.Note (Text: String(20) unique);
create microflow T.Write ($Text: String) begin $Note = create T.Note (Text = $Text) commit; end;
create microflow T.Fail ($Note: T.Note) begin
  change $Note (Text = 'spoiled') commit;
  call microflow T.Write (Text = 'inner');
  declare $N Integer = parseInteger('seven');
end;`;

const around = (handling) => `
  $Note = create T.Note (Text = 'before') commit;
  call microflow T.Fail (Note = $Note) ${handling};
  call microflow T.Write (Text = 'after');
  return $Note/Text;`;

onEachEngine('error handling', (engine) => {
  test('an error that nothing handles takes back everything, and names its place', async () => {
    const app = await newApp(engine, NOTES);
    const error = await refusal(app.perform('String', around('')));
    const line = Number(/\(in T\.Fail, line (\d+)\)$/.exec(error.message)[1]);
    const { results } = await app.workspace.apply('describe microflow T.Fail');
    expect(results[0].mdl.split('\n')[line - 1]).toContain('parseInteger');
    expect(error).toMatchObject({ code: 'ACTION_FAILED', message: expect.stringContaining('seven') });
    expect(await app.column('Note', 'Text')).toEqual([]);
  });

  test.each(['on error continue', 'on error without rollback begin log info $latestError/Message; end error'])(
    '%s takes back only the failed activity, in memory too',
    async (handling) => {
      const app = await newApp(engine, NOTES);
      expect((await app.perform('String', around(handling))).result).toBe('before');
      expect(await app.column('Note', 'Text')).toEqual(['before', 'after']);
    },
  );

  test('a view that cannot be worked out is handled after a write, and in a calculated attribute', async () => {
    const app = await newApp(
      engine,
      `${NOTES} create entity T.Report (Rows: Integer calculated by T.Count);
      create view entity T.Several (Text: String(20)) as (select (select b.Text from T.Note as b) as Text from T.Note as a);
      create microflow T.Count ($Report: T.Report) returns Integer begin
        retrieve $Rows from T.Several on error without rollback begin return -1; end error;
        return length($Rows);
      end;`,
    );
    const { result } = await app.perform(
      'Integer',
      `call microflow T.Write (Text = 'one');
      $Report = create T.Report () commit;
      $Before = call microflow T.Count (Report = $Report);
      call microflow T.Write (Text = 'two');
      $After = call microflow T.Count (Report = $Report);
      call microflow T.Write (Text = 'three');
      return 10 * $Before + $After;`,
    );
    expect([result, await app.column('Note', 'Text')]).toEqual([9, ['one', 'two', 'three']]);
    expect(await app.column('Report', 'Rows')).toEqual([-1]);
  });

  test('a handler with rollback takes back what came before, and what it writes stays', async () => {
    const app = await newApp(engine, NOTES);
    const handler = `on error begin
      call microflow T.Write (Text = $latestError/ErrorType);
      change $Note (Text = 'again') commit;
    end error`;
    await app.perform('String', around(handler));
    expect(await app.column('Note', 'Text')).toEqual(['ACTION_FAILED', 'again', 'after']);
  });

  test('raise error passes the error on to the next handler, whose savepoint bounds the rollback', async () => {
    const app = await newApp(
      engine,
      `${NOTES} create microflow T.Middle () begin
        call microflow T.Write (Text = 'middle');
        call microflow T.Write (Text = 'outer') on error begin raise error; end error;
      end;`,
    );
    const { result } = await app.perform(
      'String',
      `call microflow T.Write (Text = 'outer');
      call microflow T.Middle () on error without rollback begin return $latestError/ErrorType; end error;
      return 'no error';`,
    );
    expect(result).toBe('DUPLICATE_VALUE');
    expect(await app.column('Note', 'Text')).toEqual(['outer']);
  });

  test('a loop that continues on an error loses only that turn', async () => {
    const app = await newApp(engine, NOTES);
    await app.perform(
      'Boolean',
      `declare $I Integer = 0;
      while $I < 3 begin
        set $I = $I + 1;
        call microflow T.Write (Text = toString($I));
        declare $Ratio Decimal = 1 div ($I - 2);
      end while on error continue;
      return true;`,
    );
    expect(await app.column('Note', 'Text')).toEqual(['1', '3']);
  });
});

test('no handler catches a limit', async () => {
  const app = await newApp(sqlite, 'create microflow T.Deep () begin call microflow T.Deep () on error continue; end;');
  expect(await refusal(app.run('Deep'))).toMatchObject({
    code: 'LIMIT_EXCEEDED',
    message: expect.stringContaining('nested too deeply'),
  });
});

test.each([
  [
    'a list that doubles',
    '$L = create list of T.Row; $R = create T.Row; add $R to $L; while true begin add $L to $L; end while;',
    'too many objects',
  ],
  [
    'texts that pile up',
    `declare $S String = 'x'; while length($S) < 4000000 begin set $S = $S + $S; end while;
    while true begin $R = create T.Row (Text = $S); end while;`,
    'MiB',
  ],
])('%s end at a limit of memory', async (_, statements, reason) => {
  const app = await newApp(sqlite, 'create non-persistent entity T.Row (Text: String);');
  expect(await refusal(app.perform('Boolean', `${statements} return true;`))).toMatchObject({
    code: 'LIMIT_EXCEEDED',
    message: expect.stringContaining(reason),
  });
});

const JAVA = `
create entity T.Note (Text: String(20));
create java action T.Weigh (Note: T.Note, Factor: Decimal) returns Decimal as $$ return null; $$;
create microflow T.Use () returns Decimal begin
  $Note = create T.Note (Text = 'four');
  $Weight = call java action T.Weigh (Note = $Note, Factor = 1.5);
  return $Weight + 0.1;
end;`;

test('a Java action is an error when it is reached, unless a function stands in for it', async () => {
  expect(await refusal((await newApp(sqlite, JAVA)).run('Use'))).toMatchObject({
    code: 'UNSUPPORTED',
    message: expect.stringContaining('the Java action T.Weigh'),
  });
  const calls = [];
  const weigh = async ({ Note, Factor }) => calls.push(Factor) && Note.Text.length * Number(Factor);
  const app = await newApp(sqlite, JAVA, { javaActions: { 'T.Weigh': weigh } });
  expect(await app.result('Use')).toBe('6.1');
  expect((await app.run('Use', {}, { dryRun: true })).stopped).toContain('T.Weigh');
  expect(calls).toEqual(['1.5']);
});

test.each([
  ['throws', () => JSON.parse('{'), 'failed: '],
  ['returns another type', () => 'heavy', 'does not fit its type'],
])('a function that %s is an error of the activity', async (_, weigh, reason) => {
  const app = await newApp(sqlite, JAVA, { javaActions: { 'T.Weigh': weigh } });
  expect(await refusal(app.run('Use'))).toMatchObject({
    code: 'ACTION_FAILED',
    message: expect.stringContaining(reason),
  });
});
