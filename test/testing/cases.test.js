import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
import { overStdio } from '../support/clients.js';
import { onEachEngine, sqlite } from '../support/engines.js';

const CLAIMS = readFileSync('test/testing/claims.mdl', 'utf8');
const MODEL = `${CLAIMS.replace(/create test.*/s, '')}
  alter entity Claims.Claim add attribute Number: AutoNumber;
  create entity Claims.Vault (Code: String, Label: String, Size: Integer not null default 1);
  create entity Claims.Person extends System.User (Desk: String);
  create non-persistent entity Claims.Form (Amount: Decimal, Hidden: String default 'x');
  create module role Claims.Boss;
  create user role Boss (ModuleRoles: (Claims.Boss), ManageAllRoles: true);
  grant create, read *, write * on entity Claims.Person to Claims.Boss;
  grant read (Label) on entity Claims.Vault to Claims.Finance;
  grant write (Amount) on entity Claims.Form to Claims.Staff;
  create microflow Claims.File ($Form: Claims.Form) returns Claims.Claim begin
    if $Form/Amount < 0 then validation feedback $Form/Amount message 'Not below zero'; return empty; end if;
    $Claim = create Claims.Claim (Amount = 10 div $Form/Amount) commit;
    return $Claim;
  end;
  create entity Claims.Line (Text: String(3));
  create association Claims.Line_Claim from Claims.Line to Claims.Claim;
  grant create, read *, write * on entity Claims.Line to Claims.Staff;
  create microflow Claims.Look ($Claim: Claims.Claim) begin end;
  grant execute on microflow Claims.Look to Claims.Staff;
  create microflow Claims.Notify () begin $Answer = rest call get 'http://127.0.0.1:9/' returns string; end;
  grant execute on microflow Claims.File to Claims.Staff;
  grant execute on microflow Claims.Notify to Claims.Staff;`;

const OWN = 'as new Staff $Ann; $C = create Claims.Claim (Amount = 1);';
const VAULT = "$V = create Claims.Vault (Code = 'c', Label = 'l');";
const GONE = `${OWN} as owner; delete $C; as new Staff;`;
const file = (amount) => `as new Staff; $F = create Claims.Form (Amount = ${amount});`;

const PASSING = [
  'as new Staff; expect refusal retrieve $All from Claims.Vault;',
  `${OWN} as new Staff; expect refusal retrieve $X from Claims.Claim where [id = $C] first; expect $X = empty;`,
  `${OWN} as new Staff; expect refusal create Claims.Line (Line_Claim = $C);`,
  `${OWN} as new Staff; $L = create Claims.Line; expect refusal change $L (Line_Claim = $C);`,
  `${OWN} as new Staff; expect refusal call microflow Claims.Look (Claim = $C);`,
  `${OWN} expect $C/System.owner = $Ann and $currentUser = $Ann; delete $C;`,
  `${OWN} as new Staff; expect refusal change $C (Amount = 2); expect refusal delete $C; as $Ann; change $C (Amount = 2);`,
  `${OWN} expect refusal 'outside the rules' change $C (State = Claims.State.Paid); expect $C/State = Claims.State.Draft;`,
  `${OWN} expect refusal change $C (Remark = 'r'); expect refusal create Claims.Claim (State = Claims.State.Paid);`,
  `${OWN} change $C (Amount = 7); as owner; expect $C/Amount = 7; change $C (Amount = 8); as $Ann; expect $C/Amount = 8;`,
  `${VAULT} as new Finance; expect $V/Label = 'l'; expect refusal declare $Code String = $V/Code;`,
  `${VAULT} as new Finance; retrieve $Found from Claims.Vault where [Code = 'c']; expect count($Found) = 0;`,
  `${VAULT} as 'ann'; expect refusal delete $V; as guest; retrieve $All from Claims.Vault; expect count($All) = 0;`,
  "$P = create Claims.Person (Name = 'p'); as $P with Staff; $C = create Claims.Claim; expect $C/System.owner = $P;",
  `${file(2)} $C = call microflow Claims.File (Form = $F); expect $C/Amount = 5;`,
  `${file(-1)} expect refusal 'below zero' call microflow Claims.File (Form = $F);`,
  `${file(2)} change $F (Hidden = 'y'); expect refusal call microflow Claims.File (Form = $F);`,
  "expect refusal 'Size' create Claims.Vault (Size = empty) commit;",
];

const FAILING = [
  [`${OWN} expect refusal retrieve $All from Claims.Claim;`, /it found records/],
  ['as new Staff; expect refusal retrieve $All from Claims.Claim where [Amount = 99];', /nothing to hide/],
  ['expect refusal retrieve $All from Claims.Vault;', /it was allowed/],
  [`${OWN} as new Staff; expect refusal create Claims.Line (Line_Claim = $C, Text = 'long');`, /no refusal of access/],
  [`${OWN} delete $C; expect refusal create Claims.Line (Line_Claim = $C);`, /it was allowed/],
  [`${GONE} expect refusal create Claims.Line (Line_Claim = $C);`, /has been deleted/],
  [`${GONE} expect refusal change $C (Amount = 2);`, /has been deleted/],
  [`${GONE} expect refusal call microflow Claims.Look (Claim = $C);`, /has been deleted/],
  [`${OWN} expect refusal change $C (Amount = 2);`, /^As \$Ann: Expected a refusal of "change \$C.*it was allowed/],
  [`${OWN} expect refusal change $C (Amuont = 2);`, /Did you mean Amount/],
  ['as new Staff; expect refusal call microflow Claims.Pya ();', /Did you mean Claims.Pay/],
  ['as new Staf; expect refusal create Claims.Vault;', /Did you mean Staff/],
  ["as 'nobody'; expect refusal create Claims.Vault;", /There is no user/],
  // In the browser it can.
  ["as new Boss; expect refusal create Claims.Person (Name = 'p');", /it was allowed/],
  ['as Staff;', /as new Staff/],
  [`${OWN} delete $C; expect refusal change $C (Amount = 2);`, /the variable is empty/],
  [`${OWN} expect refusal change $C (Remark = toString(1 div 0));`, /by zero/],
  [`${file(0)} expect refusal call microflow Claims.File (Form = $F);`, /by zero.*no refusal of access/],
  ['as new Staff; expect refusal call microflow Claims.Notify ();', /no refusal of access/],
  [`${OWN} expect refusal 'frozen' change $C (Remark = 'r');`, /with 'frozen', but got: You may not set Remark/],
  [`${OWN} expect $C/Amount = 2;`, /Expected \$C\/Amount = 2, but got 1\./],
  ['as new Finance; create Claims.Claim;', /^As a new Finance: "create Claims.Claim.*You may not create/],
  [`${OWN} if true then change $C (Remark = 'r'); end if;`, /Put "as owner;" before this/],
];

onEachEngine('cases that act as users', (engine) => {
  test('pass and fail as the tools would answer, and leave nothing, not even a gap in the numbers', async () => {
    const app = await newApp(engine, MODEL);
    const state = () => app.sql('SELECT (SELECT count(*) FROM sys_audit), (SELECT count(*) FROM "system$user")');
    const [first, before] = [await app.create('Claims.Claim'), await state()];
    for (const cases of PASSING)
      expect(await app.call('run_tests', { cases }), cases).toEqual({ passed: 1, failed: 0 });
    for (const [cases, message] of FAILING)
      expect((await app.call('run_tests', { cases })).failures?.[0].message, cases).toMatch(message);
    expect(await state()).toEqual(before);
    expect(Number((await app.create('Claims.Claim')).Number)).toBe(Number(first.Number) + 1);
  });
});

test('an agent on default stdio builds a model, tries a role, learns why, and runs the test', async () => {
  const { client, call, refusal } = await overStdio(await sqlite.newTarget());
  expect(await call('apply_mdl', { script: CLAIMS })).toMatchObject({ change: 1, warnings: [] });
  const { tools } = await client.listTools();
  const withoutAs = tools.filter(({ inputSchema }) => !inputSchema.properties.as).map(({ name }) => name);
  expect(withoutAs.filter((name) => /record|object|action|page|task|file|access/.test(name))).toEqual([]);

  const { id: recordId } = await call('create_record', { objectName: 'Claim', data: {} });
  expect((await call('query_records', { objectName: 'Claim', as: 'ann' })).records).toEqual([]);
  expect(await call('explain_access', { objectName: 'Claim', recordId, as: 'ann' })).toMatchObject({
    roles: { Staff: ['Claims.Staff'] },
    rules: [{ matches: false, check: "[State != 'Paid']", checkHolds: true }, { matches: false }],
    may: { read: [], write: [], create: true, delete: false },
  });
  expect((await refusal('list_objects', { as: 'Staff' })).hint).toContain('create demo user');
  expect(await call('run_tests', {})).toEqual({ passed: 1, failed: 0 });
});
