import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { purge } from '../../src/authoring/changes/purge.ts';
import { folderFormat } from '../../src/cli/formats/folder.ts';
import { localOwner } from '../../src/core/index.ts';
import { queryNumber } from '../../src/storage/database.ts';
import { connect } from '../../src/storage/open.ts';
import { raw } from '../../src/storage/sql.ts';
import { restore } from '../storage/support.js';
import { newApp, refusal } from '../support/app.js';
import { modelwright } from '../support/command.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';
import { cloneOf, withHistory, withRuntime } from './clones.js';
import { CRM, SPLIT } from './split-names.js';

async function pair(engine = sqlite, more = '', cloneEngine = sqlite) {
  const live = withHistory(await newApp(engine, CRM + more));
  await live.create('Customer', { FullName: 'Ada Lovelace', Points: 1 });
  const clone = await cloneOf(live, cloneEngine);
  await live.create('Customer', { FullName: 'Alan Turing', Points: 2 });
  return { live, clone, all: (field) => live.column('Customer', field) };
}

const greeting = (text) => `create or modify microflow Crm.Greet () returns String begin return '${text}'; end;`;

onEachEngine('promote', (engine) => {
  test('splits the names of newer records too, once, and a revert brings the old field back whole', async () => {
    const { live, clone, all } = await pair(engine);
    await clone.change(SPLIT);
    await clone.change(
      'alter entity Crm.Customer rename attribute Points to Score; rename entity Crm.Customer to Client;',
    );
    await clone.change('rename entity Crm.Client to Customer;');
    expect(await live.promote(clone, { dryRun: true })).toMatchObject({
      change: null,
      plan: [
        expect.stringMatching(/^Promoted changes 2 to 4 of /),
        'Modified entity: Crm.Customer',
        expect.any(String),
      ],
      values: [expect.stringMatching(/updates 2 records/)],
      losses: ['2 values of Crm.Customer.FullName'],
    });
    expect((await refusal(live.promote(clone, { confirm: false }))).code).toBe('CONFIRMATION_REQUIRED');
    const { change } = await live.promote(clone);
    expect([change, await all('Last'), await all('Score')]).toEqual([2, ['Lovelace', 'Turing'], [1, 2]]);
    expect(await live.documents()).toEqual(await clone.documents());
    expect(await live.promote(clone)).toMatchObject({ change: null, plan: [] });

    await live.revert(change);
    expect([await all('FullName'), await all('Points')]).toEqual([
      ['Ada Lovelace', 'Alan Turing'],
      [1, 2],
    ]);
    await clone.change('create entity Crm.Note (Text: String);');
    expect(await live.promote(clone)).toMatchObject({
      plan: [expect.stringMatching(/^Promoted change 5 of /), 'Created entity: Crm.Note'],
      warnings: [{ message: expect.stringContaining('changes 2 to 4 was reverted here') }],
    });
    await live.create('Customer', { FullName: 'Grace Hopper' });
    await live.promote(clone, { again: true });
    expect(await all('First')).toEqual(['Ada', 'Alan', 'Grace']);
  });

  test('takes a clone of an earlier release by their common history, and leaves it in its format', async () => {
    const change = `INSERT INTO sys_changes (id, made_at, author, summary)
        SELECT last_change + 1, '2026-02-01T00:00:00.000Z', 'dev', '[]' FROM sys_workspace;
      UPDATE sys_workspace SET last_change = last_change + 1, cursor_key = 'its own';
      INSERT INTO sys_documents (change_id, id, language, kind, name, text, member_ids)
        SELECT last_change, 'new', 'mdl', 'module', 'Extra', 'create module Extra;', '{}' FROM sys_workspace;
      INSERT INTO sys_revisions (change_id, document_id, language, kind, name, text, member_ids)
        SELECT change_id, id, language, kind, name, text, member_ids FROM sys_documents WHERE id = 'new';`;
    const source = await restore(engine, 5, change);
    const live = await newApp({ newTarget: () => restore(engine, 5) });
    expect((await live.workspace.promote(source)).plan.slice(1)).toEqual(['Created module: Extra']);
    const database = await connect(source);
    onTestFinished(() => database.close());
    expect(await queryNumber(database, raw('SELECT format FROM sys_workspace'))).toBe(5);
  });

  test("follows the clone's reverts with this workspace's own values", async () => {
    const { live, clone, all } = await pair(sqlite, '', engine);
    await clone.revert(await clone.change('update Crm.Customer set Points = 0;'));
    await clone.revert(await clone.change('alter entity Crm.Customer drop attribute Points;'));
    const tenfold = await clone.change(
      'update Crm.Customer set Points = $currentObject/Points * 10 where [Points > 1];',
    );
    expect((await live.promote(clone, { confirm: false })).losses).toEqual([]);
    expect(await all('Points')).toEqual([1, 20]);

    const [back, split] = [await clone.revert(tenfold), await clone.change(SPLIT)];
    await live.promote(clone);
    expect(await all('Points')).toEqual([1, 2]);
    await clone.revert(split);
    await clone.revert(back);
    await live.promote(clone);
    expect([await all('Points'), await all('FullName')]).toEqual([
      [1, 20],
      ['Ada Lovelace', 'Alan Turing'],
    ]);
    expect(await live.documents()).toEqual(await clone.documents());
  });
});

test('merges changes to different parts, names a conflict, and goes on when one side wins or both agree', async () => {
  const { live, clone } = await pair(sqlite, greeting('Hello'));
  const hotfix = 'create entity Ops.Log (Line: String); alter entity Crm.Customer add attribute Vip: Boolean;';
  await live.change(`${hotfix} ${greeting('Hi')} alter entity Crm.Customer add attribute City: String;`);
  await live.create('Log', { Line: 'kept' });
  await clone.change(`${hotfix} ${greeting('Hey')} alter entity Crm.Customer add attribute Phone: String;`);
  await clone.change('rename entity Ops.Log to Journal;');
  expect(await refusal(live.promote(clone))).toMatchObject({
    code: 'CONFLICT',
    message: expect.stringMatching(/: the microflow Crm.Greet was changed on both sides\.$/),
  });
  const changed = async (prefer) => (await live.promote(clone, { prefer, dryRun: true })).plan;
  expect(await changed('source')).toContain('Modified microflow: Crm.Greet');
  expect(await changed('here')).not.toContain('Modified microflow: Crm.Greet');
  await clone.change(greeting('Hi'));
  await live.promote(clone, { confirm: false });
  expect((await live.mdl('describe entity Crm.Customer;'))[0]).toMatch(/Vip.*City.*Phone|Vip.*Phone.*City/s);
  await clone.change('alter entity Ops.Journal rename attribute Line to Entry;');
  await live.promote(clone, { confirm: false });
  expect(await live.column('Journal', 'Entry')).toEqual(['kept']);

  await live.change('create microflow Crm.Score ($C: Crm.Customer) returns Integer begin return $C/Points; end;');
  const drop = 'alter entity Crm.Customer drop attribute Points;';
  await clone.change(drop);
  expect((await refusal(live.promote(clone))).message).toMatch(/Points is still used by the microflow Crm.Score/);
  await live.change(`drop microflow Crm.Score; ${drop}`);
  expect((await live.promote(clone, { confirm: false })).plan).toHaveLength(1);
});

test('runs a step that the clone gave up and took up again, and never parks values without it', async () => {
  const { live, clone, all } = await pair();
  const back = await clone.revert(await clone.change(SPLIT.replace(' not null', '')));
  await live.promote(clone);
  const again = await clone.revert(back);
  await live.promote(clone);
  expect(await all('Last')).toEqual(['Lovelace', 'Turing']);
  await clone.revert(again);
  await live.promote(clone);
  expect(await all('FullName')).toEqual(['Ada Lovelace', 'Alan Turing']);

  const tenfold = await clone.change('update Crm.Customer set Points = Points * 10;');
  const copy = await clone.change('update Crm.Customer set FullName = toString(Points);');
  await clone.revert(tenfold);
  expect((await refusal(live.promote(clone))).message).toContain(`a data step of change ${copy} used the values`);
  await live.revert((await live.promote(clone, { until: copy })).change);
  await clone.change('alter entity Crm.Customer drop attribute Points;');
  expect((await refusal(live.promote(clone))).message).toMatch(/Crm.Customer.Points \(by a data step\).*--again/);
});

test("carries the clone's renames into what was made here, and refuses a step whose name has moved on", async () => {
  const { live, clone } = await pair();
  await live.change('create microflow Crm.Score ($C: Crm.Customer) returns Integer begin return $C/Points; end;');
  const code =
    'function Count({ result }) { const all = record.query({ objectName: "Crm.Customer" }); result.n = all.total; }';
  await live.call('flow-code-set', { qname: 'Crm.Count', code });
  await live.call('flow-code-promote', { qname: 'Crm.Count' });
  const reuse = (name, to) => `alter entity Crm.Customer rename attribute ${name} to ${to};
    alter entity Crm.Customer add attribute ${name}: Integer;`;
  await clone.change(reuse('Points', 'Credit'));
  await clone.change('rename entity Crm.Customer to Client; rename module Crm to Sales;');
  await live.promote(clone);
  expect((await live.mdl('describe microflow Sales.Score;'))[0]).toMatch(/Sales.Client.*\$C\/Credit/s);
  expect((await live.call('run_action', { actionName: 'Sales.Count' })).result).toEqual({ n: 2 });

  await live.change(reuse('Credit', 'Old').replaceAll('Crm.Customer', 'Sales.Client'));
  await clone.change('update Sales.Client set Points = Credit;');
  expect((await refusal(live.promote(clone))).message).toContain('that name has gone to another element here');
});

test('refuses a new microflow whose name for an attribute has gone to another here, until the clone renames it too', async () => {
  const { live, clone } = await pair();
  const rename = 'alter entity Crm.Customer rename attribute Points to Credit;';
  await live.change(`${rename} alter entity Crm.Customer add attribute Points: Integer;`);
  await clone.change('create microflow Crm.Score ($C: Crm.Customer) returns Integer begin return $C/Points; end;');
  expect((await refusal(live.promote(clone))).message).toContain('Crm.Score names Crm.Customer.Points');
  await clone.change(rename);
  await live.promote(clone);
  expect((await live.mdl('describe microflow Crm.Score;'))[0]).toContain('$C/Credit');
});

test('lets running workflows go on at their own steps, and starts no schedule that is paused on the clone', async () => {
  const workflow = (...tasks) => `create or modify workflow Crm.Check parameter $C: Crm.Customer begin
    ${tasks.map((name) => `user task ${name} '${name}' targeting role Clerk outcomes 'Done' { };`).join(' ')} end workflow;`;
  const { live, clone } = await pair(
    sqlite,
    `create user role Clerk; ${workflow('Call', 'File')}
    create microflow Crm.Start () begin retrieve $C from Crm.Customer first; call workflow Crm.Check($C); end;`,
  );
  const ann = await live.user('ann', ['Clerk']);
  const start = async () => [
    await live.call('run_action', { actionName: 'Crm.Start' }),
    await live.workspace.runJobs(),
  ];
  await start();
  await clone.change(`${workflow('Call', 'Sign', 'File')}
    create scheduled event Crm.Nightly (Microflow: Crm.Start, Repeat: Daily, HourOfDay: 4, Enabled: true);`);
  await clone.call('control_schedule', { name: 'Crm.Nightly', action: 'pause' });
  expect(await live.promote(clone)).toMatchObject({
    risks: [],
    warnings: [{ message: 'The schedule Crm.Nightly is paused, as on the clone.' }],
  });
  expect((await live.call('list_schedules')).schedules).toMatchObject([{ state: 'paused' }]);

  // Each side puts another task in one place, and an instance waits at the one that loses.
  const tasks = async () => (await ann.call('list_tasks')).tasks;
  const finishCall = async () => {
    const { id } = (await tasks()).find(({ name }) => name === 'Call');
    await ann.call('complete_task', { taskId: id, outcome: 'Done' });
    await live.workspace.runJobs();
  };
  await live.change(workflow('Call', 'Mine', 'Sign', 'File'));
  await finishCall();
  await start();
  await clone.change(workflow('Call', 'Theirs', 'Sign', 'File'));
  expect((await live.promote(clone, { prefer: 'source' })).risks).toEqual([
    expect.stringMatching(/^strands 1 instance.*Mine, has been removed/),
  ]);
  await finishCall();
  expect((await tasks()).map(({ name }) => name)).toEqual(['Theirs']);
});

onEachEngine('a move by hand', (engine) => {
  test('is seen beside a data step, in other entities, and after a pruning or a purge', async () => {
    const { live, clone } = await pair(sqlite, '', engine);
    const [{ id }] = (await clone.query('Customer')).records;
    await clone.change(`update Crm.Customer set FullName = FullName + '!';
      alter entity Crm.Customer add attribute Last: String(50), add attribute Vip: Boolean;
      create entity Crm.Card (Holder: String(100), Remark: String(100));
      create entity Crm.Visit (Day: Integer); create association Crm.Visit_Customer from Crm.Visit to Crm.Customer;`);
    await clone.update('Customer', id, { Last: 'Lovelace' });
    await clone.create('Card', { Holder: 'Ada Lovelace!', Remark: 'other' });
    await clone.create('Visit', { Day: 3, Visit_Customer: id });
    await clone.change('alter entity Crm.Customer drop attribute FullName;');
    const targets = async () =>
      /by hand, into (.*)\)/
        .exec((await refusal(live.promote(clone))).message)[1]
        .split(', ')
        .sort();
    const all = ['Crm.Card.Holder', 'Crm.Customer.Last', 'Crm.Visit.Visit_Customer'];
    expect(await targets()).toEqual(all);
    await clone.call('prune_audit', { before: new Date().toISOString(), confirm: true });
    expect(await targets()).toEqual(all);
    await withRuntime(clone, (runtime) => purge(runtime, localOwner(), { confirm: true }));
    expect(await targets()).toEqual(all.slice(1));
  });
});

test('is all or nothing when the records here do not fit', async () => {
  const { live, clone, all } = await pair();
  await live.create('Customer', { FullName: 'Plato', Points: 2 });
  await clone.change("update Crm.Customer set FullName = 'x';");
  await clone.change('alter entity Crm.Customer modify attribute Points: Integer unique;');
  expect((await refusal(live.promote(clone))).message).toMatch(
    /^The clone's change 3 cannot be made here.*values repeat/,
  );
  expect(await all('FullName')).toEqual(['Ada Lovelace', 'Alan Turing', 'Plato']);
});

test('is refused if it breaks a test that is stored here', async () => {
  const { live, clone } = await pair(sqlite, greeting('Hello'));
  await live.change("create test Crm.Greets begin $Text = call microflow Crm.Greet(); expect $Text = 'Hello'; end;");
  await clone.change(greeting('Hi'));
  expect((await refusal(live.promote(clone))).code).toBe('TEST_FAILED');
});

test('brings flows and images, and names the secrets that it leaves', async () => {
  const { live, clone } = await pair();
  const image = 'data:image/svg+xml,<svg xmlns="http://www.w3.org/2000/svg"/>';
  await clone.change(`create image collection Crm.Icons (image Logo from data '${image}');
    create constant Crm.ApiKey type String default 'vR7-plum-Tiger-92';`);
  await clone.call('flow-code-set', { qname: 'Crm.Hello', code: 'function Hello({ result }) { result.n = 1; }' });
  await clone.call('flow-code-promote', { qname: 'Crm.Hello' });
  const { warnings } = await live.promote(clone);
  expect(warnings.map(({ message }) => message)).toEqual([expect.stringMatching(/^The secret CRM_APIKEY is not set/)]);
  expect(await live.documents()).toEqual(await clone.documents());
  expect(await live.sql('SELECT (SELECT count(*) FROM sys_assets), count(*) FROM sys_secrets')).toEqual([['1', '0']]);
  expect((await live.call('run_action', { actionName: 'Crm.Hello' })).result).toEqual({ n: 1 });
  await clone.change("create or modify constant Crm.ApiKey type String default 'kT4-pear-Otter-17';");
  await clone.change('create entity Crm.Note (Text: String);');
  expect((await live.promote(clone)).warnings[0].message).toMatch(/CRM_APIKEY was set on the clone/);
});

test('takes only a clone, and runs a step once, by whichever way it comes', async () => {
  const { live, clone: staging, all } = await pair();
  const [dev, sibling] = [await cloneOf(staging, sqlite), await cloneOf(live, sqlite)];
  const refused = [
    [live, await newApp(sqlite, CRM), /no change in common/],
    [staging, live, /this workspace is a clone of it/],
    [staging, sibling, /both are clones of another/],
    [live, live, /it is this workspace/],
    [live, { target: join(scratchFolder(), 'none.db') }, /There is no workspace/],
  ];
  for (const [here, source, message] of refused) expect((await refusal(here.promote(source))).message).toMatch(message);
  await dev.change('update Crm.Customer set Points = $currentObject/Points + 10;');
  await staging.promote(dev);
  await live.promote(staging);
  expect([(await live.promote(dev)).change, await all('Points')]).toEqual([null, [11, 12]]);
  await dev.change(SPLIT);
  await live.promote(dev);
  await staging.revert((await staging.promote(dev)).change);
  await live.promote(staging);
  expect(await all('FullName')).toEqual(['Ada Lovelace', 'Alan Turing']);

  const empty = withHistory(await newApp(sqlite));
  const first = await cloneOf(empty, sqlite);
  await first.change(CRM);
  const restored = await cloneOf(empty, sqlite, { withKeys: true });
  expect((await restored.promote(first)).change).toBe(1);
});

test('a folder cannot drop what its workspace had migrated, by a data step or by hand, and promote says how', async () => {
  const { live, clone, all } = await pair();
  const byHand = await cloneOf(live, sqlite);
  await clone.change(SPLIT);
  const added = await byHand.change('alter entity Crm.Customer add attribute Last: String(50);');
  const fill = async (app) => {
    for (const { id, FullName } of (await app.query('Customer')).records)
      await app.update('Customer', id, { Last: FullName.split(' ')[1] });
  };
  await fill(byHand);
  await byHand.change('alter entity Crm.Customer drop attribute FullName;');
  const importFrom = async (origin, addedScript) => {
    const folder = join(scratchFolder(), 'model');
    await withRuntime(origin, (runtime) => folderFormat.export(runtime, folder, {}));
    if (addedScript) writeFileSync(join(folder, 'mdl', 'added.mdl'), addedScript);
    return refusal(withRuntime(live, (runtime) => folderFormat.import(runtime, folder, { confirm: true })));
  };
  expect(await importFrom(clone)).toMatchObject({
    message: expect.stringContaining('Crm.Customer.FullName (by a data step)'),
    hint: expect.stringContaining('modelwright promote'),
  });
  expect((await importFrom(byHand)).message).toContain('Crm.Customer.FullName (by hand, into Crm.Customer.Last)');
  expect((await importFrom(live, 'update Crm.Customer set Points = 0;')).diagnostics).toMatchObject([
    { message: expect.stringContaining('holds documents, and no data steps') },
  ]);
  expect((await refusal(live.promote(byHand))).hint).toContain('--until');
  const before = readFileSync(byHand.target);
  expect((await live.promote(byHand, { until: added })).change).toBe(2);
  await fill(live);
  await live.promote(byHand);
  expect([await all('Last'), readFileSync(byHand.target).equals(before)]).toEqual([['Lovelace', 'Turing'], true]);
});

test("the manual's commands work", async () => {
  const [cwd, [, block]] = [scratchFolder(), /```console\n(.*?)\n```/s.exec(readFileSync('docs/promote.md', 'utf8'))];
  let last;
  for (const line of block.split('\n')) {
    const words = Array.from(line.matchAll(/'(.*?)'|(\S+)/g), (match) => match.findLast(Boolean));
    last = await modelwright(words.slice(1), { cwd });
  }
  expect(last.stdout).toMatch(/^Promoted change 2 of trial.db\n.*Data step: update.*Applied as change 2/s);
});
