import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TEST_LIMITS } from '../../src/authoring/testing/limits.ts';
import { openWorkspace } from '../../src/index.ts';
import { newApp, refusal } from '../support/app.js';
import { json } from '../support/command.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';

const CLAIMS = readFileSync('test/testing/claims.mdl', 'utf8');
const OPEN_UP = 'grant read * on entity Claims.Claim to Claims.Staff;';

onEachEngine('stored tests', (engine) => {
  test('refuse a script or a revert that breaks one, whatever records there are', async () => {
    const app = await newApp(engine, CLAIMS);
    await app.create('Claims.Claim', { Remark: 'private' });
    for (const dryRun of [true, false]) {
      expect(await refusal(app.apply(OPEN_UP, { dryRun, confirm: true }))).toMatchObject({
        code: 'TEST_FAILED',
        message: expect.stringContaining(
          'Claims.OnlyFinancePays: As a new Staff: Expected count($Seen) = 0, but got 1.',
        ),
        hint: expect.stringContaining('drop test Claims.OnlyFinancePays;'),
      });
    }
    const peek = 'create test Claims.Peek begin retrieve $C from Claims.Claim; expect count($C) = 0; end;';
    expect((await app.apply(peek)).details).toContain('2 tests passed');

    const { change } = await app.apply('grant delete on entity Claims.Claim to Claims.Finance;');
    await app.apply(
      'create test Claims.Deletes begin $C = create Claims.Claim (State = Claims.State.Sent); as new Finance; delete $C; end;',
    );
    expect((await refusal(app.call('revert_change', { change }))).message).toMatch(/Claims.Deletes.*may not delete/);
    expect((await app.apply(`drop test Claims.OnlyFinancePays; ${OPEN_UP}`)).change).toBe(change + 2);
  });
});

test('a stored test follows renames, holds on to what it names, and goes through a folder', async () => {
  const app = await newApp(sqlite, CLAIMS);
  await app.apply(`rename entity Claims.Claim to Expense; rename user role Staff to Worker;
    alter entity Claims.Expense rename attribute Amount to Sum; rename test Claims.OnlyFinancePays to Pays;`);
  const [described] = await app.mdl('describe test Claims.Pays');
  expect(described).toContain('begin\n  as new Worker;\n  $Claim = create Claims.Expense (Sum = 20);');
  expect((await app.apply(described)).change).toBeNull();
  expect((await refusal(app.apply('drop microflow Claims.Pay;'))).diagnostics[0].message).toContain('Claims.Pays');

  const [folder, copy] = [join(scratchFolder(), 'model'), await sqlite.newTarget()];
  await json(app.target, 'export', folder);
  await json(copy, 'import', folder);
  expect(await json(copy, 'test')).toMatchObject({ passed: 1, failed: 0 });
});

test('a module can still be called Test', async () => {
  const app = await newApp(
    sqlite,
    'create module Test; create entity Test.A (N: Integer); create test Test.T begin end;',
  );
  expect(await app.mdl('describe Test.A; describe module Test; show tests')).toHaveLength(3);
});

test('a test that time has broken blocks no other change, and those that get no time need confirm', async () => {
  const target = await sqlite.newTarget();
  const applyAt = async (clock, script, options) => {
    const workspace = await openWorkspace(target, { clock });
    return workspace.apply(script, options).finally(() => workspace.close());
  };
  await applyAt('2020-01-01', 'create test M.Early begin expect [%CurrentDateTime%] < dateTime(2021); end;');
  expect(await applyAt('2022-01-01', 'create entity M.A;')).toMatchObject({
    change: 2,
    warnings: [{ code: 'failing-test', message: expect.stringContaining('M.Early') }],
  });

  await applyAt('2020-01-01', 'create test M.Late begin end; @excluded create test M.Off begin end;');
  const { changeMs } = TEST_LIMITS;
  onTestFinished(() => Object.assign(TEST_LIMITS, { changeMs }));
  TEST_LIMITS.changeMs = 0;
  expect(await refusal(applyAt('2022-01-01', 'create entity M.B;'))).toMatchObject({
    code: 'CONFIRMATION_REQUIRED',
    message: expect.stringContaining('is not judged by M.Late, as the tests took'),
  });
  expect(await applyAt('2022-01-01', 'create entity M.B;', { confirm: true })).toMatchObject({
    change: 4,
    warnings: [{ code: 'failing-test' }],
  });
});

test('an edit of a flow that breaks a test is refused', async () => {
  const app = await newApp(sqlite, 'create module M;');
  const setFlow = (value) =>
    app.call('flow-code-set', {
      qname: 'M.Answer',
      code: `function Answer({ input, config, result }) { return ${value} }`,
    });
  await setFlow(42);
  await app.call('flow-code-promote', { qname: 'M.Answer' });
  await app.apply("create test M.Answers begin $A = call microflow M.Answer (); expect toString($A) = '42'; end;");
  await setFlow(41);
  const outcome = await app.call('flow-code-promote', { qname: 'M.Answer' }).catch((error) => error.toJSON());
  expect(JSON.stringify(outcome)).toContain("but got '41'");
});

test('a test can start a workflow, and decide its task as the users who may and may not', async () => {
  const approval = /```mdl\n(.*?)```/s.exec(readFileSync('docs/workflows.md', 'utf8'))[1];
  const app = await newApp(sqlite, `${approval} create user role Other (Office.Buyer);`);
  const approves = `create test Office.Approves begin
    as new Buyer $Buyer;
    as owner;
    call microflow Office.Request (Item = 'Desk', Price = 90);
    as $Buyer;
    retrieve $Task from System.WorkflowUserTask first;
    as new Other;
    expect refusal set task outcome $Task 'Yes';
    as $Buyer;
    set task outcome $Task 'Yes';
    retrieve $Desk from Office.Purchase first;
    expect $Desk/Ordered;
  end;`;
  expect((await app.apply(approves)).details).toContain('1 test passed');
  const emptied = 'create or modify microflow Office.PlaceOrder ($Purchase: Office.Purchase) begin end;';
  expect((await refusal(app.apply(emptied))).message).toContain('Expected $Desk/Ordered.');
});
