import { expect, test } from 'vitest';
import { errorsOf, run } from '../support/mdl.js';

const { model } = run(`create enumeration A.State (Open, Closed); create entity A.C (Name: String(50));
create entity A.S (Total: Decimal, Due: Date, Name: String(50), State: Enumeration(A.State), owner: AutoOwner);
create association A.S_C from A.S to A.C; create module role A.Clerk; create user role Clerk (A.Clerk);
create microflow A.Do ($S: A.S) begin end; create page A.Home { };`);

const activity = (text) => `create microflow A.M ($S: A.S, $L: list of A.S) begin ${text} end;`;
const condition = (text) => activity(`if ${text} then return; end if;`);
const step = (text) => `create workflow A.W parameter $S: A.S begin ${text} end workflow;`;

// In «wrong→right», the error must end in the right text, and the script must apply with it.
test.each([
  '«create table A.T→create entity A.T» (Name: String(10));',
  'create entity A.T (N: Integer, «Name String→Name: String»(10));',
  'create entity A.T (Code: Integer «primary key→not null unique»);',
  'create association A.X from A.S to A.C «many to many→type ReferenceSet»;',
  'create association A.X from A.S to A.C «type OneToMany→type Reference»;',
  'create association A.X from A.S to A.C «one-to-one→type Reference owner Both»;',
  'create «association A.X between A.S and A.C→association A.X from A.S to A.C»;',
  'create «association A.X (A.S, A.C)→association A.X from A.S to A.C»;',
  '«create validation rule for A.S.S_C required;→alter association A.S_C set not null;»',
  "create enumeration A.E «('Open', 'On hold')→(Open, OnHold 'On hold')»;",
  "create enumeration A.E («X = 'x'→X '…'»);",
  '«create role A.Boss→create module role A.Boss»;',
  'grant «select, insert→create, delete, read *, write *» on A.S to A.Clerk;',
  'grant «read→read *» on A.S to A.Clerk;',
  'grant A.Clerk on A.S (read *) «where Total > 5→where [Total > 5]»;',
  "grant A.Clerk on A.S (read *) where [System.owner = «currentUser→'[%CurrentUser%]'»];",
  'grant «execute on A.Do→execute on microflow A.Do» to A.Clerk;',
  'grant «view on A.Home→view on page A.Home» to A.Clerk;',
  '«grant A.Clerk to Clerk→alter user role Clerk add module roles (A.Clerk)»;',
  '«create function A.F→create microflow A.F» () begin end;',
  'create microflow A.M («$N Integer→$N: Integer») begin end;',
  'create microflow A.M ($L: «A.S[]→list of A.S») begin end;',
  activity("«raise error 'text'→throw '…'»;"),
  activity("«throw new Error('text')→throw '…'»;"),
  activity('declare $X Integer «:=→=» 1;'),
  activity('«$X = select * from A.S→retrieve $X from A.S»;'),
  activity('retrieve $X from A.S «order by→sort by» Name;'),
  activity("retrieve $X from A.S where [«Name like 'a%'→contains(Name, '…')»];"),
  activity('retrieve $X from A.S where [Name «is null→= empty»];'),
  activity('$X = «new A.S→create A.S» (Total = 1);'),
  activity("«update $S set Total = $S/Total + 1, Name = 'x'→change $S (Total = $S/Total + 1, Name = '…')»;"),
  activity('«change $S set Total = 1→change $S (Total = 1)»;'),
  activity('«save $S→commit $S»;'),
  activity('call microflow A.Do(«$S→S = $S»);'),
  condition('true «&&→and» false'),
  condition('true «||→or» false'),
  condition('«!true→not(true)»'),
  condition('$S/Name «is not null→!= empty»'),
  condition('«$S/Total between 1 and 2→$S/Total >= 1 and $S/Total <= 2»'),
  condition('«$S/State in (Open, Closed)→($S/State = Open or $S/State = Closed)»'),
  condition('$S/Due < «today→[%BeginOfCurrentDay%]»'),
  condition('«coalesce($S/Total, 0)→(if $S/Total = empty then 0 else $S/Total)» = 1'),
  condition("«upper→toUpperCase»($S/Name) = 'A'"),
  condition('«$L.length→length($L)» > 0'),
  "create «page A.P 'Title'→page A.P (Title: '…')» { };",
  "create page A.P { actionbutton b («Caption =→Caption:» 'x', Action: close page) };",
  'create «workflow A.W ($S: A.S)→workflow A.W parameter $S: A.S» begin end workflow;',
  step("user task T 'x' «assign to Clerk→targeting role Clerk» outcomes 'A' { };"),
  step("user task T 'x' targeting role Clerk «outcomes 'Yes', 'No'→outcomes 'Yes' { } 'No' { }»;"),
  step('«if $S/Total > 1 then end if;→decision $S/Total > 1 outcomes true -> { } false -> { };»'),
  step('«wait 2 days;→wait for timer addDays([%CurrentDateTime%], 2);»'),
])('%s', (script) => {
  const [slip, wrong, right] = /«(.*)→(.*)»/.exec(script);
  const [error] = errorsOf(
    script.replace(slip, () => wrong),
    model,
  );
  expect(error.slice(-right.length - 2)).toBe(`: ${right}`);
  expect(
    errorsOf(
      script.replace(slip, () => right),
      model,
    ),
  ).toEqual([]);
});

test.each([
  ['create entity A.T (C: A.C);', 'create association A.T_C from A.T to A.C;'],
  ['create entity A.T (C: Integer references C);', 'create association A.T_C from A.T to A.C;'],
  ['create entity A.T (N: Integer check (N > 0));', 'create validation rule for A.T.N range from 0 to 100;'],
  [activity('$X = addDays([%CurrentDateTime%], 1);'), 'declare $X DateTime = …'],
  [activity('$X = 1 div 3;'), 'declare $X Decimal = …'],
  [activity('$X = $S;'), 'retrieve $X from'],
  [activity('declare $Total Integer; if true then $Totl = 1; end if;'), 'Did you mean $Total?'],
  [activity('let x = 1;'), 'declare $x Integer = …'],
  [activity('for (const item of L) { }'), 'loop $item in $L begin … end loop;'],
  [activity('if (true) { return; }'), 'if … then … elsif … then … else … end if;'],
  [activity('A.Do($S);'), 'call microflow A.Do(Parameter = …)'],
])('%s is shown the form that it needs', (script, form) => {
  expect(errorsOf(script, model)[0]).toContain(form);
});

test('advice repeats no string, which may be a password', () => {
  const [error] = errorsOf(activity("update $S set Name = 'Hush;1' /* Hush */;"), model);
  expect(error).toContain('change $S');
  expect(error).not.toContain('Hush');
});

test.each([
  'create entity A.T (CreatedDate: DateTime);',
  activity('declare $X Integer; declare $X Integer;'),
  activity('change $S (State = $S/Name);'),
  activity('raise error;'),
  activity("change $S (Name = 'Due ' + $S/Due);"),
  condition('count($L) > 0'),
  condition('5 % 2 = 1'),
  'create page A.P (Params: ($S: A.S)) { dataview f (DataSource: $S) { checkbox n (Attribute: Name) } };',
])('%s is warned of only where Mendix is the target', (script) => {
  expect(run(script, model).warnings).toEqual([]);
  expect(run(script, model, { forMendix: true }).warnings).toMatchObject([
    { message: expect.stringContaining('Mendix') },
  ]);
});
