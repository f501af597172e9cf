import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { parseXml } from '@rgrove/parse-xml';
import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { PATTERN_LIMITS } from '../../src/common/regex/patterns.ts';
import { MICROFLOW_LIMITS } from '../../src/mdl/microflow/limits.ts';
import { EXPRESSION_LIMITS } from '../../src/microflows/expressions/limits.ts';
import { newApp } from '../support/app.js';
import { json, modelwright } from '../support/command.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';

const GUIDE = readFileSync('docs/microflows.md', 'utf8');
const MODEL = `${/```mdl\n(.*?)```/s.exec(GUIDE)[1]}
  create microflow Library.Seed () begin create Library.Book (Title = 'Kim') commit; end;`;

const CASES = `/** @setup Library.Seed */
/** @test sees only its own setup
  * @expect count($Books) = 1 */
retrieve $Books from Library.Book;
create Library.Book commit;
/
/**
 * @test <wrong> & "quoted"
 * @expect $Book/Title = 'Emma'
 * @verify select count(*) from Library.Book where Copies = 1 > 1
 */
retrieve $Book from Library.Book limit 1;
/
/** @test throws
  * @throws 'by zero' */
declare $X Decimal = 1 div 0;
/
/** @test does not throw
  * @throws */
/
/** @test throws by surprise */
throw 'Oops';
/
/** @test has a slip
  * @expect $Nothing = 1 */
/
/** @test has a misspelt tag
  * @expct false */
/
/** @test cannot be read */
if true then
`;

function write(name, text) {
  const file = join(scratchFolder(), name);
  writeFileSync(file, text);
  return file;
}

onEachEngine('modelwright test', (engine) => {
  test('says how each case went, fails, and leaves no record', async () => {
    const app = await newApp(engine, MODEL);
    const report = join(scratchFolder(), 'reports/junit.xml');
    const file = write('a.test.mdl', `\uFEFF${CASES.replaceAll('\n', '\r\n')}`);
    const { status, stdout } = await modelwright(['-p', app.target, '--json', 'test', file, '--junit', report]);
    expect(status).toBe(1);
    expect(JSON.parse(stdout).tests.map(({ line, status, message }) => [line, status, message])).toEqual([
      [2, 'passed', undefined],
      [7, 'failed', expect.stringMatching(/= 'Emma', but got 'Kim'\.\nExpected select .* > 1, but got 1\.$/)],
      [14, 'passed', undefined],
      [18, 'failed', 'Expected an error, but there was none.'],
      [21, 'failed', expect.stringContaining('Oops')],
      [24, 'error', 'line 25: Unknown variable $Nothing.'],
      [27, 'error', 'line 28: Unknown tag @expct. Did you mean expect?'],
      [30, 'error', expect.stringContaining('"end if"')],
    ]);
    expect(await app.column('Library.Book', 'Title')).toEqual([]);

    const { root } = parseXml(readFileSync(report, 'utf8'));
    const [suite] = root.children.filter(({ name }) => name === 'testsuite');
    expect(suite.attributes).toMatchObject({ tests: '8', failures: '3', errors: '3' });
    expect(suite.children.filter(({ name }) => name === 'testcase')[1].attributes.name).toBe('<wrong> & "quoted"');
  });

  test('sends requests to the hosts that its own flag allows, and still leaves no record', async () => {
    const server = createServer((_, response) => response.end('Emma')).listen(0, '127.0.0.1');
    onTestFinished(() => server.close());
    await once(server, 'listening');
    const [app, host] = [await newApp(engine, MODEL), `127.0.0.1:${server.address().port}`];
    const file = write(
      'a.test.mdl',
      `/** @test asks */ $Book = create Library.Book (Title = 'Kim') commit;
      $Title = rest call get 'http://${host}/' returns string; expect $Title = 'Emma';`,
    );
    expect(await json(app.target, '--allow-outbound', host, 'test', file)).toMatchObject({ passed: 1 });
    expect(await app.column('Library.Book', 'Title')).toEqual([]);
  });
});

test("the guide's case passes, found in a folder", async () => {
  const app = await newApp(sqlite, MODEL);
  const { status, stdout } = await modelwright(['-p', app.target, 'test', join(write('guide.test.md', GUIDE), '..')]);
  expect([status, stdout]).toEqual([0, 'PASS  the last copy can be lent only once\n1 test: 1 passed, 0 failed.\n']);
});

test('a file without a case fails', async () => {
  const app = await newApp(sqlite, MODEL);
  const { status, stdout } = await modelwright(['-p', app.target, 'test', write('script.mdl', MODEL)]);
  expect([status, stdout]).toEqual([1, expect.stringContaining('There is no case')]);
});

test('the guide gives the limits that the code uses', () => {
  const documented = [...GUIDE.matchAll(/\| ([\d,]+) \|$/gm)].map(([, figure]) => Number(figure.replaceAll(',', '')));
  expect(documented).toEqual(
    Object.values({ ...MICROFLOW_LIMITS, ...EXPRESSION_LIMITS, ...PATTERN_LIMITS, regexMs: LIMITS.regexMs }),
  );
});

describe.skipIf(!inject('corpus'))('the corpus', () => {
  const feature = (name) => join(inject('corpus'), 'mendix/mdl/features', name);

  onEachEngine("mxcli's own tests", (engine) => {
    test('of microflows pass', async () => {
      const target = await engine.newTarget();
      await json(target, 'apply', feature('02-microflow-examples.mdl'));
      expect(await json(target, 'test', feature('microflow-spec.test.mdl'))).toMatchObject({ passed: 41, failed: 0 });
    });

    test('of arithmetic pass', async () => {
      const scripts = ['04-math-examples.mdl', '04-math-examples.tests.mdl'].map((name) =>
        readFileSync(feature(name), 'utf8'),
      );
      const app = await newApp(engine, scripts.join('\n'));
      const names = [...scripts[1].matchAll(/^create microflow (\w+\.UT_\w+)/gm)].map(([, name]) => name);
      expect(names).toHaveLength(11);
      for (const actionName of names) expect((await app.call('run_action', { actionName })).result).toMatch(/^PASS/);
    });
  });
});

test('activities that the check rewrites as others keep their meaning', async () => {
  const app = await newApp(
    sqlite,
    `${MODEL}
    create entity Library.Atlas extends Library.Book (Maps: Integer default 7);
    create association Library.Loan_Extras from Library.Loan to Library.Book type ReferenceSet;
    create microflow Library.Refill ($Books: list of Library.Book, $With: list of Library.Book) begin set $Books = $With; end;`,
  );
  const cases = {
    "$S = '0a1b0a1b'":
      'loop $X in $L begin loop $Y in $L begin set $S = $S + $currentIndex + $Y/Title; end loop; end loop;',
    'length($M) = 2 and $L = empty':
      '$M = create list of Library.Book; call microflow Library.Refill(Books = $M, With = $L); set $M = $M; clear $L;',
    'length($Loan/Loan_Extras) = 1':
      '$Loan = create Library.Loan; add $L to $Loan/Loan_Extras; remove $A from $Loan/Loan_Extras;',
    '$N = 7':
      'loop $X in $L begin split type $X when Library.Atlas then cast $Atlas; set $N = $N + $Atlas/Maps; else end split; end loop;',
    '$N = 2': "set $N = 1 + sum(filter($L, Title = 'b'), Copies);",
    '$N = 3': 'merge again; set $N = $N + 1; if $N < 3 then join again; end if;',
    '$N = 0': '@excluded set $N = 1;',
    "$S = 'none'":
      "$Loan = create Library.Loan (State = empty); case $Loan/State when Open, Closed then when (empty) then set $S = 'none'; end case;",
  };
  const start = `declare $N Integer; declare $S String; $L = create list of Library.Book;
    $A = create Library.Atlas (Title = 'a'); $B = create Library.Book (Title = 'b'); add $A to $L; add $B to $L;`;
  const text = Object.entries(cases).map(
    ([expected, body]) => `/** @test a\n @expect ${expected} */\n${start}\n${body}\n`,
  );
  expect(await json(app.target, 'test', write('a.test.mdl', text.join('')))).toMatchObject({ passed: 8, failed: 0 });
});
