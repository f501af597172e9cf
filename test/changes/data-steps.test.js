import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { newApp, refusal } from '../support/app.js';
import { overHttp } from '../support/clients.js';
import { modelwright } from '../support/command.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';
import { CRM, SPLIT } from './split-names.js';

async function crm(engine, more = '') {
  const app = await newApp(engine, CRM + more);
  const ada = await app.create('Customer', { FullName: 'Ada Lovelace', Tier: 'Gold', Points: 1 });
  const alan = await app.create('Customer', { FullName: 'Alan Turing', Tier: 'Gold', Points: 2 });
  await app.create('Customer', { FullName: 'Grace Hopper', Tier: 'Basic', Points: 3 });
  return {
    ...app,
    ada,
    alan,
    change: async (script) => (await app.apply(script, { confirm: true })).change,
    revert: (change, options) => app.call('revert_change', { change, ...options }),
    all: (field) => app.column('Customer', field),
  };
}

onEachEngine('data steps', (engine) => {
  test('split a field in one change, which a revert takes back and a second revert brings again', async () => {
    const app = await crm(engine);
    const plan = await app.apply(SPLIT, { dryRun: true });
    expect(plan).toMatchObject({
      plan: ['Modified entity: Crm.Customer', expect.stringMatching(/^Data step: update Crm.Customer set First/)],
      values: [expect.stringMatching(/updates 3 records of Crm.Customer$/)],
      losses: ['3 values of Crm.Customer.FullName'],
    });
    expect(await app.all('FullName')).toHaveLength(3);
    const change = await app.change(SPLIT);
    expect([change, await app.all('Last')]).toEqual([2, ['Lovelace', 'Turing', 'Hopper']]);
    expect((await app.all('changedDate'))[0]).toBe(app.ada.changedDate);
    expect((await app.call('show_change', { change })).documents).toMatchObject([
      { kind: 'entity' },
      { kind: 'data step', diff: expect.stringContaining('+update Crm.Customer set First = substring(') },
    ]);

    // What the step wrote is parked with its attributes, so neither an edit nor a pruning is in the way.
    await app.update('Customer', app.ada.id, { Last: 'King' });
    const pruning = await app.call('prune_audit', { before: new Date().toISOString(), confirm: true });
    expect(pruning.risks.join()).not.toContain('revert');
    const back = await app.revert(change, { confirm: true });
    expect(await app.all('FullName')).toEqual(['Ada Lovelace', 'Alan Turing', 'Grace Hopper']);
    await app.update('Customer', app.ada.id, { Points: 5 });
    await app.update('Customer', app.alan.id, { FullName: 'Alan M. Turing' });
    expect((await refusal(app.revert(back.change))).message).toContain(
      `parks newer values in 1 record (id ${app.alan.id}) without running the data step`,
    );
    await app.revert(back.change, { confirm: true });
    expect(await app.all('Last')).toEqual(['King', 'Turing', 'Hopper']);
  });

  test('turn an enumeration into an entity with a microflow that the script makes and drops', async () => {
    const app = await crm(engine);
    const report = await app.apply(
      `create entity Crm.Level (Name: String(20) not null unique);
      create association Crm.Customer_Level from Crm.Customer to Crm.Level not null;
      create microflow Crm.LevelNamed ($Name: String) returns Crm.Level begin
        retrieve $Level from Crm.Level where [Name = $Name] first;
        if $Level != empty then return $Level; end if;
        $New = create Crm.Level (Name = $Name) commit;
        return $New;
      end;
      update Crm.Customer set Customer_Level = call microflow Crm.LevelNamed(Name = getKey($currentObject/Tier));
      drop microflow Crm.LevelNamed;
      alter entity Crm.Customer drop attribute Tier;
      drop enumeration Crm.Tier;`,
      { confirm: true },
    );
    expect(report.values[0]).toMatch(/creates 2 records of Crm.Level, updates 3 records of Crm.Customer$/);
    expect(report.plan.join()).not.toContain('microflow: ');
    const [gold, basic] = await app.column('Level', 'id');
    expect(await app.all('Customer_Level')).toEqual([gold, gold, basic]);
    const back = await app.revert(report.change, { confirm: true });
    expect(await app.all('Tier')).toEqual(['Gold', 'Gold', 'Basic']);
    await app.revert(back.change, { confirm: true });
    expect(await app.all('Customer_Level')).toEqual([gold, gold, basic]);
  });

  test('alone are a change, whose revert leaves later edits and asks first', async () => {
    const app = await crm(engine);
    const change = await app.change('update Crm.Customer set Points = Points * 10 where [Points < 3];');
    await app.update('Customer', app.ada.id, { Points: 77 });
    expect(await refusal(app.revert(change))).toMatchObject({
      code: 'CONFIRMATION_REQUIRED',
      message: expect.stringContaining(`1 record (id ${app.ada.id}), whose later edits stay`),
    });
    const back = await app.revert(change, { confirm: true });
    expect(await app.all('Points')).toEqual([77, 2, 3]);
    const again = await app.revert(back.change);
    expect(await app.all('Points')).toEqual([77, 20, 3]);

    const drop = await app.change('alter entity Crm.Customer drop attribute Points;');
    expect((await refusal(app.revert(again.change))).message).toMatch(/a field of Crm.Customer that it wrote is gone/);
    await app.revert(drop);
    const pruning = await app.call('prune_audit', { before: new Date().toISOString(), confirm: true });
    expect(pruning.risks.at(-1)).toMatch(/no revert can take back change 2, change 3, change 4$/);
    expect((await refusal(app.revert(again.change, { confirm: true }))).message).toMatch(/pruned or purged/);
  });

  test('take back what a microflow created and deleted, each in the model of its time', async () => {
    const app = await crm(engine);
    const change = await app.change(`alter entity Crm.Customer add attribute Old: Boolean default true;
      create microflow Crm.Renew () begin
        retrieve $Old from Crm.Customer where [Old and Points = 1];
        delete $Old;
        create Crm.Customer (FullName = 'New', Points = 9) commit;
      end;
      call microflow Crm.Renew();
      drop microflow Crm.Renew;
      alter entity Crm.Customer drop attribute Old, modify attribute Points: String(10);
      update Crm.Customer set Points = $currentObject/Points + ' points';`);
    expect(await app.all('Points')).toEqual(['2 points', '3 points', '9 points']);
    const back = await app.revert(change);
    expect([await app.all('Points'), (await app.all('id'))[0]]).toEqual([[1, 2, 3], app.ada.id]);
    await app.revert(back.change);
    expect(await app.all('Points')).toEqual(['2 points', '3 points', '9 points']);
  });

  test('hold to the rules at their end, and read records as they were, past the first 1,000', async () => {
    const app = await crm(
      engine,
      `create entity Crm.Seat (Place: Integer unique, Depth: Integer default 0);
      create association Crm.Seat_Before from Crm.Seat to Crm.Seat;
      create microflow Crm.Seats () begin
        declare $N Integer = 2;
        $Seats = create list of Crm.Seat;
        $First = create Crm.Seat (Place = 1) commit;
        $Second = create Crm.Seat (Place = 2, Seat_Before = $First) commit;
        while $N < 1002 begin
          set $N = $N + 1;
          $Seat = create Crm.Seat (Place = $N, Seat_Before = $Second);
          add $Seat to $Seats;
        end while;
        commit $Seats;
      end;
      call microflow Crm.Seats();`,
    );
    const sums = async () => (await app.sql('SELECT sum(place), max(depth) FROM "crm$seat"'))[0].map(Number);
    const shift = await app.change('update Crm.Seat set Place = $currentObject/Place + 1;');
    await app.change('update Crm.Seat set Depth = $currentObject/Seat_Before/Depth + 1 where [Seat_Before != empty];');
    expect(await sums()).toEqual([503_505, 1]);
    await app.revert(shift);
    expect(await sums()).toEqual([502_503, 1]);
    expect((await refusal(app.create('Seat', { Place: 5 }))).code).toBe('DUPLICATE_VALUE');

    const refused = [
      ['update Crm.Seat set Place = 1 where [Place < 3];', /line 1 .*cannot be unique while values repeat: 2 records/],
      ["update Crm.Customer set FullName = '' where [Points = 2];", `at record ${app.alan.id}. FullName is required`],
      ['update Crm.Customer set Points = 6 mod ($currentObject/Points - 2);', `at record ${app.alan.id}.`],
      [
        "alter entity Crm.Customer add attribute Code: String not null; update Crm.Customer set Code = 'x' where [Points > 1];",
        `Code cannot be required while it is empty: 1 record (id ${app.ada.id})`,
      ],
    ];
    for (const [script, message] of refused) expect((await refusal(app.apply(script))).message).toMatch(message);
    expect([await app.all('Points'), (await app.call('list_changes')).total]).toEqual([[1, 2, 3], 4]);
  });

  test('a new not null fills the empty values with its default, until it is reverted', async () => {
    const app = await crm(engine, 'alter entity Crm.Customer add attribute City: String(40);');
    await app.update('Customer', app.ada.id, { City: 'London' });
    const report = await app.apply("alter entity Crm.Customer modify attribute City: String(40) not null default '?';");
    expect(report.values).toEqual(['Gives 2 records the default of Crm.Customer.City']);
    await app.update('Customer', app.alan.id, { City: 'Wilmslow' });
    const back = await app.revert(report.change);
    expect(await app.all('City')).toEqual(['London', 'Wilmslow', null]);
    await app.revert(back.change);
    expect(await app.all('City')).toEqual(['London', 'Wilmslow', '?']);
  });
});

test('a revert leaves a record that a step deleted, and that has been restored since', async () => {
  const app = await crm(sqlite);
  const change =
    await app.change(`create microflow Crm.Clear () begin retrieve $All from Crm.Customer; delete $All; end;
    call microflow Crm.Clear();`);
  const [{ call }] = (await app.call('query_audit')).entries;
  await app.call('restore_records', { call });
  await app.update('Customer', app.ada.id, { Points: 77 });
  await app.delete('Customer', app.alan.id);
  await app.revert(change);
  expect(await app.all('Points')).toEqual([77, 2, 3]);
});

test('a script with a wrong step says where, and changes nothing', async () => {
  const app = await crm(
    sqlite,
    'create microflow Crm.Name ($C: Crm.Customer) returns String begin return $C/FullName; end;',
  );
  const cases = [
    ['update Crm.Customer set Point = 1;', /Did you mean Points/],
    ['update Crm.Customer set Points = 1, Points = 2;', /set twice/],
    ["update Crm.Customer set Points = 'a';", /Points/],
    ['update Crm.Customer set Points = 1 where [Points = $currentObject/Points];', /Unknown variable/],
    ['update Crm.Customer set City = 1; alter entity Crm.Customer add attribute City: Integer;', /City/],
    [
      'create microflow Crm.None () begin end; update Crm.Customer set Points = call microflow Crm.None();',
      /returns no value/,
    ],
    ['call microflow Crm.Nam();', /Did you mean Crm.Name/],
    ['update widgets.Gone set A = 1;', /Unknown entity widgets.Gone/],
    [
      'alter entity Crm.Customer drop attribute FullName; update Crm.Customer set Points = 0; drop microflow Crm.Name;',
      /still used by the microflow Crm.Name.*must be valid at a data step/,
    ],
  ];
  for (const [script, message] of cases) {
    const { diagnostics } = await refusal(app.apply(script));
    expect(diagnostics.map((one) => one.message).join(), script).toMatch(message);
  }
  expect((await refusal(app.call('query_mdl', { script: 'update Crm.Customer set Points = 0;' }))).code).toBe(
    'INVALID_SCRIPT',
  );
  expect(await app.all('Points')).toEqual([1, 2, 3]);
});

test('an update runs no event handler, and no step acts outside or leaves a job', async () => {
  const app = await crm(
    sqlite,
    `create microflow Crm.Few ($C: Crm.Customer) returns Boolean begin return $C/Points < 5; end;
    alter entity Crm.Customer add event handler on before commit call Crm.Few($currentObject) raise error;
    create microflow Crm.Touch () begin retrieve $C from Crm.Customer first; change $C (Points = 50) commit; end;`,
  );
  await app.apply('update Crm.Customer set Points = 9;');
  expect(await app.all('Points')).toEqual([9, 9, 9]);
  expect((await refusal(app.apply('call microflow Crm.Touch();'))).message).toMatch(/before-commit rule refused/);

  const queueing = `create queue Crm.Later;
    create microflow Crm.Defer () begin call microflow Crm.Touch() in queue Crm.Later; end;
    call microflow Crm.Defer();`;
  expect((await refusal(app.apply(queueing))).message).toMatch(/cannot leave work for later/);

  const requests = [];
  const server = createServer((request, response) => response.end(String(requests.push(request.url))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const allowed = await openWorkspace(app.target, { allowOutbound: [host] });
  onTestFinished(() => Promise.all([allowed.close(), server.close()]));
  const fetching = `create microflow Crm.Fetch () begin $Text = rest call get 'http://${host}/' returns string; end;
    call microflow Crm.Fetch();`;
  expect([(await refusal(allowed.apply(fetching))).message, requests]).toEqual([
    expect.stringContaining('Nothing may act outside'),
    [],
  ]);
});

test('a script that is applied again asks before its step changes records again, and keeps what it leaves out for a while', async () => {
  const app = await crm(sqlite);
  const script = `create or modify entity Crm.Note (Text: String(20));
    update Crm.Customer set Points = $currentObject/Points * 2;
    alter entity Crm.Note add attribute if not exists Day: Integer;`;
  await app.apply(script);
  await app.create('Note', { Day: 4 });
  expect((await refusal(app.apply(script))).message).toMatch(
    /^This change changes records again with a data step of change 2/,
  );
  await app.change(script);
  expect([await app.all('Points'), await app.column('Note', 'Day')]).toEqual([[4, 8, 12], [4]]);
});

test('a key that may only change the model can neither run a step nor take one back', async () => {
  const app = await crm(sqlite, 'create user role Dev;');
  const change = await app.change('update Crm.Customer set Points = 0;');
  await app.user('dev', ['Dev']);
  const { url, close } = await app.workspace.serveHttp({ port: 0, toolsets: ['model'] });
  const withScopes = async (...scopes) => overHttp(url, (await app.workspace.createKey('dev', { scopes })).key);
  const script =
    "update Crm.Customer set Points = parseInteger($currentObject/FullName) where [FullName = 'Ada Lovelace'];";
  try {
    const dev = await withScopes('model:write', 'data:read', 'data:write');
    for (const [tool, args] of [
      ['apply_mdl', { script, dryRun: true }],
      ['revert_change', { change }],
    ])
      expect((await dev.refusal(tool, args)).code).toBe('FORBIDDEN');
    const admin = await withScopes('model:write', 'data:read', 'data:write', 'actions:execute', 'admin');
    await admin.call('revert_change', { change });
  } finally {
    await close();
  }
  expect(await app.all('Points')).toEqual([1, 2, 3]);
});

test('a credential in a step reaches the record, and not the history', async () => {
  const app = await crm(sqlite, 'alter entity Crm.Customer add attribute Password: String(40);');
  const change = await app.change("update Crm.Customer set Password = 'vR7-plum-Tiger-92' where [Points = 1];");
  expect(await app.all('Password')).toEqual(['vR7-plum-Tiger-92', null, null]);
  const stored = [await app.call('show_change', { change }), await app.sql('SELECT about FROM sys_stages')];
  expect(JSON.stringify(stored)).not.toContain('plum');
});

test('check and diff take a script with steps, and run none', async () => {
  const app = await crm(sqlite);
  const file = join(scratchFolder(), 'split.mdl');
  writeFileSync(file, SPLIT);
  expect((await modelwright(['check', file])).stdout).toMatch(/^No errors/);
  expect((await modelwright(['-p', app.target, 'diff', file])).stdout).toContain('+++ data step (change 2, step 1)');
  expect(await app.all('FullName')).toHaveLength(3);
});

test("the manual's scripts do what it says", async () => {
  const blocks = readFileSync('docs/data-steps.md', 'utf8').matchAll(/^```mdl\n([\s\S]*?)^```/gm);
  const [start, ...scripts] = Array.from(blocks, ([, script]) => script);
  const app = await newApp(sqlite, start);
  await app.create('Customer', { FullName: 'Ada King Lovelace', Tier: 'Gold' });
  await app.create('Customer', { FullName: 'Plato' });
  for (const script of scripts) await app.apply(script, { confirm: true });
  expect((await app.query('Customer')).records).toMatchObject([
    { First: 'Ada', Last: 'King Lovelace', Customer_Level: (await app.column('Level', 'id'))[0] },
    { First: null, Last: 'Plato', Customer_Level: null },
  ]);
});
