import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { writeHistory } from '../../src/cli/repl/history.ts';
import { complete, isComplete } from '../../src/cli/repl/input.ts';
import { MDL_LIMITS } from '../../src/mdl/limits.ts';
import { selectInScratch } from '../../src/storage/scratch.ts';
import { overStdio } from '../support/clients.js';
import { json, modelwright } from '../support/command.js';
import { scratchFolder } from '../support/engines.js';
import { CLINIC, CLINIC_FILE } from './clinic.js';

function folderWith(files) {
  const cwd = scratchFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return cwd;
}

test('check reports in text, JSON and SARIF, and takes each file on its own', async () => {
  const cwd = folderWith({
    'a b.mdl': 'create entity M.A (\n  N: Intger\n);',
    'c.mdl': 'create entity M.A (Type: Long);',
  });
  const check = (...args) => modelwright(['check', '--mendix', ...args], { cwd });
  const [text, asJson, sarif, clean] = await Promise.all([
    ...['text', 'json', 'sarif'].map((format) => check('a b.mdl', 'c.mdl', '--format', format)),
    check('c.mdl', 'c.mdl', '--format', 'sarif'),
  ]);
  expect([text, asJson, sarif, clean].map(({ status }) => status)).toEqual([1, 1, 1, 0]);
  expect(text.stderr).toContain('a b.mdl:2:6: error: Unknown type Intger.');
  expect(JSON.parse(asJson.stdout)).toMatchObject({
    ok: false,
    diagnostics: [{ line: 2 }, { file: 'c.mdl', severity: 'warning' }],
  });
  const location = { artifactLocation: { uri: 'a%20b.mdl' }, region: { startLine: 2, startColumn: 6 } };
  expect(JSON.parse(sarif.stdout)).toMatchObject({
    version: '2.1.0',
    runs: [
      {
        results: [
          { ruleId: 'syntax', level: 'error', locations: [{ physicalLocation: location }] },
          { level: 'warning' },
        ],
      },
    ],
  });
});

test("the mendix template has the starter app's names", async () => {
  const target = join(scratchFolder(), 'app.db');
  await json(target, 'init', '--template', 'mendix');
  const { results } = await json(target, '-c', 'show user roles; show demo users; show module roles in MyFirstModule;');
  expect(results.flatMap(({ rows }) => rows.map(({ Name }) => Name))).toEqual([
    'Administrator',
    'User',
    'demo_administrator',
    'demo_user',
    'User',
  ]);
  const { change } = await json(
    target,
    '-c',
    'create user role Agent (System.User, Atlas_Core.User, FeedbackModule.User);',
  );
  expect(change).toBe(2);
});

test('check reads a test file as cases, and a flow as FlowScript', async () => {
  const cwd = scratchFolder();
  const files = {
    'good.test.mdl': '/** @test adds\n * @expect $N = 2 */\ndeclare $N Integer = 1 + 1;\n/\n',
    'bad.test.mdl': '/** @test adds */\ndeclare $N Integer = 1 +;\n/\n',
    'script.test.mdl': 'create entity Vet.Pet;',
    'Good.flow.js': 'function Good({ result }) {\n  result.n = 1\n}\n',
    'Bad.flow.js': 'function Bad({ result }) {\n  list.sotr({ items: [] })\n}\n',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const { status, stdout } = await modelwright(['--json', 'check', ...Object.keys(files)], { cwd });
  const places = JSON.parse(stdout).diagnostics.map(({ file, line }) => `${file}:${line}`);
  expect([status, places]).toEqual([1, ['bad.test.mdl:2', 'Bad.flow.js:2']]);
  expect(readdirSync(cwd).sort()).toEqual(Object.keys(files).sort());
});

test('a script connects, executes others and exits, as one change', async () => {
  const cwd = folderWith({
    'main.mdl':
      "connect local 'other.db';\nexecute script 'part.mdl';\nset format = json;\nexit;\ncreate entity M.Never;",
    'part.mdl': 'create entity M.A;',
    'loop.mdl': "execute script 'loop.mdl'; execute script 'loop.mdl';",
  });
  const [applied, loop] = await Promise.all(
    ['main.mdl', 'loop.mdl'].map((file) => modelwright(['apply', file], { cwd })),
  );
  expect(JSON.parse(applied.stdout)).toMatchObject({
    change: 1,
    plan: ['Created module: M', 'Created entity: M.A'],
    warnings: [{ line: 4 }],
  });
  expect(['other.db', 'modelwright.db'].map((file) => existsSync(join(cwd, file)))).toEqual([true, false]);
  expect(loop).toMatchObject({ status: 1, stderr: expect.stringContaining('Does this one execute itself?') });
});

describe('the catalog and search', () => {
  test('answer over MCP, see the pending model, and reach nothing else', async () => {
    const target = join(scratchFolder(), 'app.db');
    await json(target, 'apply', CLINIC_FILE);
    const client = await overStdio(target);
    const rows = async (script) => (await client.call('query_mdl', { script })).results[0].rows;
    expect(
      await rows(`select e.Name, count(*) as Required from CATALOG.entities e
        join catalog.ATTRIBUTES a on a.EntityQualifiedName = e.QualifiedName where a.IsRequired group by e.Name`),
    ).toEqual([{ Name: 'Animal', Required: 1 }]);
    expect(
      await rows(
        "select RefKind from catalog.refs where TargetName = 'Vet.Card' and SourceType = 'NAVIGATION' order by 1",
      ),
    ).toEqual([{ RefKind: 'home_page' }, { RefKind: 'menu_item' }]);
    expect(
      await rows(
        "select ModuleRoleName from catalog.permissions where MemberName = 'Remarks' and ElementName = 'Vet.Animal' and AccessType = 'MEMBER_READ'",
      ),
    ).toEqual([{ ModuleRoleName: 'Vet.Nurse' }]);
    expect(await rows("search 'care ANIMAL'")).toEqual([expect.objectContaining({ Name: 'Vet.Animal', Line: 1 })]);
    const pending = "create entity Vet.Yak; select Name from catalog.entities where Name like 'y%'; search 'yak';";
    expect((await client.call('apply_mdl', { script: pending, dryRun: true })).results).toMatchObject([
      { rows: [{ Name: 'Yak' }] },
      { rows: [{ Name: 'Vet.Yak' }] },
    ]);

    for (const [script, complaint] of [
      ['select * from catalog.modules, sys_keys', 'no such table: sys_keys'],
      ['select Nmae from catalog.modules', 'Did you mean Name?'],
      [`select 1 from ${'catalog.refs, '.repeat(2)}catalog.refs`, MDL_LIMITS.catalogRows.toLocaleString('en-US')],
    ]) {
      expect((await client.refusal('query_mdl', { script })).message).toContain(complaint);
    }
  });

  test('a select that would never end, or fill the memory, is stopped', async () => {
    const limits = { schema: 'CATALOG', tables: [], mostRows: 10, mostBytes: 2 ** 24 };
    const endless =
      'select count(*) from (with recursive n(i) as (select 1 union all select i + 1 from n) select i from n)';
    expect(await selectInScratch({ ...limits, sql: endless, mostMs: 500 })).toEqual({ failure: 'time' });
    expect(await selectInScratch({ ...limits, sql: 'select length(hex(randomblob(1e8)))', mostMs: 30_000 })).toEqual({
      failure: 'memory',
    });
  });
});

describe('the REPL', () => {
  test('applies each whole statement, and goes on after an error', async () => {
    const cwd = scratchFolder();
    const input = `help entity
      create entity M.A (
        N: Integer
      );
      create entity M.B (N: Intger);
      create microflow M.Go () begin
        log info 'a; b';
      end;
      set format = json
      show microflows
      exit
      create entity M.Never;`;
    const { status, stdout, stderr } = await modelwright([], { cwd, input });
    expect([status, stderr]).toEqual([1, expect.stringContaining('Unknown type Intger')]);
    expect(stdout).toMatch(
      /^## Entities.*Applied as change 1.*Created microflow: M.Go\nApplied as change 2.*"QualifiedName": "M.Go"/s,
    );
    expect(stdout).not.toContain('M.Never');
  });

  test('makes no file until something is written', async () => {
    const cwd = scratchFolder();
    await modelwright([], { cwd, input: 'show modules\ndrop entity M.A;\n' });
    expect(existsSync(join(cwd, 'modelwright.db'))).toBe(false);
  });

  test.each([
    ['create entity M.A (N: Long', false],
    ["create constant M.C type String default 'a;", false],
    ['create microflow M.F () begin while true begin break; end while;', false],
    ['create microflow M.F () begin while true begin break; end;', false],
    ['create microflow M.F () begin oops; end;', true],
    ['create workflow M.W begin wait for notification; end workflow;', true],
    ['describe M.A', true],
  ])('%s is complete: %s', (text, expected) => expect(isComplete(text)).toBe(expected));

  test.each([
    ['desc', ['describe']],
    ['show mi', ['microflows']],
    ['create or modify published re', ['rest']],
    ['describe microflow vet.a', ['Vet.Admit', 'Vet.Animal', 'Vet.Api']],
    ['show impact of Vet.Visit.C', ['Vet.Visit.Charge']],
  ])('completes %s', (line, expected) => expect(complete(line, CLINIC)[0]).toEqual(expected));

  test('keeps no password in its history', () => {
    vi.stubEnv('MODELWRIGHT_HISTORY', join(scratchFolder(), 'history'));
    writeHistory([
      'show modules',
      "'hunter2' (U);",
      "create demo user 'a' password",
      "connect local 'postgres://u:hunter2@h/d'",
      'help',
    ]);
    expect(readFileSync(process.env.MODELWRIGHT_HISTORY, 'utf8')).toBe('help\nshow modules\n');
  });
});
