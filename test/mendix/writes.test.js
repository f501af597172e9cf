import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { MENDIX_LIMITS } from '../../src/mendix/limits.ts';
import { newApp, refusal } from '../support/app.js';
import { sqlite } from '../support/engines.js';
import { errorLines, newStudio, VERSIONS } from './support.js';

const DOMAIN = `
create enumeration Shop.State (Open 'Open', Paid 'Paid in full', Lost 'Lost') folder 'Types';
/** At most. */
create constant Shop.Limit type Integer default 5 exposed to client;
@position(10, 20)
create entity Shop.Order (
  /** On the invoice. */
  Code: String(12) not null error 'Needed' unique error 'Taken',
  Total: Decimal, State: Enumeration(Shop.State), Note: String(unlimited)
);
@position(30, 40) create entity Shop.Line (Amount: Decimal);
@position(50, 60) create entity Sales.Rush extends Shop.Order (Hours: Integer);
create association Shop.Line_Order from Shop.Line to Shop.Order;
create association Shop.Order_Related from Shop.Order to Shop.Order type ReferenceSet owner Both;
`;

const FLOWS = `mdl 1;
create or modify microflow Shop.Settle ($Order: Shop.Order, $Depth: Integer) returns Decimal as $Sum folder 'Logic' begin
  retrieve $Lines from $Order/Shop.Line_Order;
  declare $Sum Decimal = 0;
  loop $Line in $Lines begin
    if $Line/Amount < 0 then continue; elsif $Line/Amount > @Shop.Limit then break; end if;
    set $Sum = $Sum + $Line/Amount div 2;
  end loop;
  while $Sum > 100 begin set $Sum = $Sum - 1; end while;
  case $Order/State when Open, Lost then $Other = call microflow Shop.Again(Order = $Order); else log warning 'No {1}' with ({1} = $Order/Code); end case;
  change $Order (Total = $Sum, State = Shop.State.Paid) commit;
  return $Sum;
end;
/** Calls back. */
create or modify microflow Shop.Again ($Order: Shop.Order) returns Decimal begin
  retrieve $All from Shop.Order where [Total > 0 and Code != 'a / b'];
  $Open = filter $All by State = Shop.State.Open;
  $Large = filter $Open where Total > 1 and Total < 9;
  $Sorted = sort $Large by Code desc;
  $Total = sum $Sorted by Total;
  $New = create Shop.Line (Amount = $Total, Line_Order = $Order);
  if $Total = 0 then
    validation feedback $Order/Code message 'Empty';
    show message 'Nothing' type Warning;
    return 0;
  end if;
  $Result = call microflow Shop.Settle(Order = $Order, Depth = 1);
  return $Result;
end;`;

const DOCUMENTS = `
create or modify microflow Shop.Notify ($Order: Shop.Order) begin log 'Told'; end;
create or modify page Shop.Order_Edit (Title: 'Order', Layout: Atlas_Core.PopupLayout, Params: { $Order: Shop.Order }) {
  layoutgrid grid { row r { column c (DesktopWidth: 6) {
    dataview view (DataSource: $Order) {
      textbox code (Label: 'Code', Attribute: Code)
      combobox state (Label: 'State', Attribute: State)
      dynamictext total (Content: 'Total {1}', ContentParams: [{1} = Total], RenderMode: H3, Visible: [Total > 0 and not(Code = 'a b')])
      footer f { actionbutton tell (Caption: 'Tell', Action: microflow Shop.Notify(Order: $Order), ButtonStyle: Primary) }
    }
    datagrid lines (DataSource: database Shop.Line where [Amount > 0] sort by Amount desc) { column a (Attribute: Amount, Caption: 'Amount') }
  } } }
};
create or modify workflow Shop.Approve parameter $Context: Shop.Order display 'Approval' description 'Of orders' begin
  user task Review 'Review it' page Shop.Order_Edit outcomes 'Yes' { call microflow Shop.Notify with (Order = '$WorkflowContext'); } 'No' { };
  decision '$WorkflowContext/Total > 5' outcomes true -> { wait for timer 'addDays([%CurrentDateTime%], 1)'; } false -> { };
end workflow;`;

describe.each(VERSIONS)('Studio Pro %s', (version) => {
  test('gets the same model as a workspace, and a second run writes nothing', async () => {
    const [{ apply, ask, sent }, app] = [await newStudio(version), await newApp(sqlite, DOMAIN)];
    expect([(await apply(DOMAIN, { dryRun: true })).summary.length, sent()]).toEqual([8, []]);
    await apply(DOMAIN);
    for (const name of [
      'Shop.State',
      'Shop.Limit',
      'Shop.Order',
      'Sales.Rush',
      'Shop.Line_Order',
      'Shop.Order_Related',
    ]) {
      expect(await ask(`describe ${name}`)).toBe((await app.mdl(`describe ${name}`))[0]);
    }
    sent();
    expect([(await apply(DOMAIN)).summary, sent()]).toEqual([[], []]);
  });

  test('gets microflows that call each other, and changes them in place', async () => {
    const { apply, ask, sent, project } = await newStudio(version);
    await apply(DOMAIN);
    await apply(FLOWS);
    const settle = project.document('Microflows$Microflow', 'Shop.Settle');
    const described = await ask('describe Shop.Settle');
    expect(described).toContain(
      'when Open, Lost then\n      $Other = call microflow Shop.Again(Order = $Order);\n    when Paid, (empty) then',
    );
    expect(await ask('describe Shop.Again')).toContain('$currentObject/Total > 1 and $currentObject/Total < 9');
    sent();
    expect([(await apply(FLOWS)).summary, (await apply(described)).summary, sent()]).toEqual([[], [], []]);

    await apply(FLOWS.replace('$Sum - 1', '$Sum - 2'));
    expect(sent()).toEqual([
      expect.stringMatching(/^set \/objectCollection\/objects\/\d+\/objectCollection\/objects\/0\/action\/value$/),
    ]);
    await apply(
      FLOWS.replace('$Depth: Integer', '$Depth: Decimal').replace('  return $Sum;', '  delete $Lines; return $Sum;'),
    );
    expect(await ask('describe Shop.Settle')).toBe(
      described.replace('Integer', 'Decimal').replace('  return $Sum;', '  delete $Lines;\n  return $Sum;'),
    );
    expect(project.document('Microflows$Microflow', 'Shop.Settle')).toBe(settle);
  });

  test('gets pages and workflows', async () => {
    const { apply, ask, sent, project } = await newStudio(version);
    await apply(DOMAIN + DOCUMENTS);
    expect(JSON.stringify(project.document('Pages$Page', 'Shop.Order_Edit'))).toContain(
      `"$currentObject/Total > 0 and not($currentObject/Code = 'a b')"`,
    );
    const outline = await ask('describe Shop.Order_Edit');
    expect(outline).toMatch(
      /textbox code \(Attribute: Code\).*call microflow Shop.Notify.*database from Shop.Line where \[Amount > 0\]/s,
    );
    expect(await ask('describe Shop.Approve')).toMatch(
      /'Approval'.*'Of orders'.*user task "?Review.*'Yes'.*call microflow Shop.Notify.*true ->.*wait for timer/s,
    );
    sent();
    expect([(await apply(DOCUMENTS)).summary, sent()]).toEqual([[], []]);
    expect(errorLines(await refusal(apply(outline.replace("'Order'", "'Other'"))))).toEqual([
      expect.stringContaining('(read-pages)'),
    ]);

    await apply(
      DOCUMENTS.replace("Label: 'Code'", "Label: 'Number'").replace(
        '  decision',
        '  wait for notification;\n  decision',
      ),
    );
    expect(sent()).toEqual([version === '11.11' ? 'pg_write_page' : 'pg_patch_page', 'add /flow/activities']);
  });
});

test('a Date is written as not localized, and stays so until a script says localized', async () => {
  const { apply, sent, project } = await newStudio();
  const script = 'create or modify entity Shop.Guest (Born: Date, Arrives: DateTime not localized, Seen: DateTime);';
  await apply(`${DOMAIN} ${script}`);
  const flags = () =>
    project
      .module('Shop')
      .domain.entities.at(-1)
      .attributes.map(({ type }) => type.localizeDate);
  expect(flags()).toEqual([false, false, true]);
  expect(JSON.stringify(await apply('describe entity Shop.Guest;'))).toContain('Born: DateTime not localized');
  sent();
  expect([(await apply(script)).summary, sent()]).toEqual([[], []]);
  await apply('alter entity Shop.Guest modify attribute Born DateTime, modify attribute Arrives DateTime localized;');
  expect(flags()).toEqual([false, true, true]);
});

test('a change is made with the smallest operations, and can be run again', async () => {
  const { apply, sent, project } = await newStudio();
  await apply(DOMAIN);
  const [code] = project.module('Shop').domain.entities[0].attributes;
  sent();
  const script = `
    alter entity Shop.Order rename attribute Code to Number, modify attribute Note: String(30) default 'none', drop attribute Total, add attribute Due: DateTime;
    rename entity Shop.Line to Row;
    alter enumeration Shop.State add value Late;
    alter enumeration Shop.State modify value Paid caption 'Paid';
    drop association Shop.Order_Related;`;
  const { warnings } = await apply(script, { confirm: true });
  expect(sent()).toEqual([
    'set /values/1/caption/translations/0/text',
    'add /values',
    'set /entities/1/name',
    'set /entities/0/attributes/0/name',
    'set /entities/0/attributes/3/type/length',
    'set /entities/0/attributes/3/value/defaultValue',
    'add /entities/0/attributes',
    'remove /entities/0/attributes',
    'remove /associations',
  ]);
  expect(project.module('Shop').domain.entities[0].attributes[0]).toBe(code);
  expect(warnings.map(({ message }) => message)).toContain(
    'Mendix deletes the stored values of Shop.Order.Total when the app next runs.',
  );
  expect([(await apply(script)).summary, sent()]).toEqual([[], []]);
});

test('a plain create never takes over an element that is there and differs', async () => {
  const { apply, sent } = await newStudio();
  await apply('create entity Shop.Order (Code: String(5));');
  sent();
  const error = await refusal(apply('create entity Shop.Order (Code: String(5), Total: Decimal);'));
  expect([errorLines(error), sent()]).toEqual([[expect.stringContaining('already exists')], []]);
});

test('grants add up, and every rule lists every member', async () => {
  const { apply, ask, sent } = await newStudio();
  await apply(
    `${DOMAIN} grant Shop.Clerk, Shop.Guest on Shop.Order (read (Code)); grant Shop.Clerk on Shop.Order (create, write *) where '[Total > 0]';`,
  );
  await apply(
    `grant Shop.Guest on Shop.Order (read (Total)); grant Shop.Clerk on Shop.Order (delete) where '[Total > 0]'; alter entity Shop.Order add attribute Due: DateTime;`,
  );
  expect((await ask('describe Shop.Order')).match(/^grant.*/gm)).toEqual([
    'grant read (Code) on entity Shop.Order to Shop.Clerk;',
    'grant read (Code, Total) on entity Shop.Order to Shop.Guest;',
    'grant create, delete, read *, write * on entity Shop.Order to Shop.Clerk where [Total > 0];',
  ]);
  sent();
  const error = await refusal(apply('revoke Shop.Guest on Shop.Order;'));
  expect([errorLines(error), sent()]).toEqual([[expect.stringContaining('(revoke)')], []]);
});

test.each([
  ["create page Shop.P (Title: 'x') { actionbutton b (Action: microflow Shop.Gone) };", 'Unknown microflow Shop.Gone'],
  [
    "create workflow Shop.W parameter $C: System.User begin user task T 'x' page Shop.Gone outcomes 'A' { }; end workflow;",
    'Unknown page Shop.Gone',
  ],
  ['create microflow Shop.M () begin call java action Shop.Gone(); end;', 'Unknown java action Shop.Gone'],
  ["create entity Shop.Order; search 'Order';", 'cannot share a script'],
])('what a workspace lets pass is refused before anything is sent: %s', async (script, message) => {
  const { apply, sent } = await newStudio();
  expect([errorLines(await refusal(apply(script))), sent()]).toEqual([[expect.stringContaining(message)], []]);
});

test("the skill's script applies, and the manual gives the limits that the code uses", async () => {
  const { apply } = await newStudio();
  const [, script] = /```mdl\n(.*?)```/s.exec(readFileSync('skills/live-mendix-editing/SKILL.md', 'utf8'));
  expect((await apply(script)).summary).toHaveLength(3);
  const figures = readFileSync('docs/mendix.md', 'utf8')
    .match(/[\d,]+(?= \|$)/gm)
    .filter((one) => one.length > 2);
  expect(figures.map((figure) => Number(figure.replaceAll(',', '')))).toEqual(Object.values(MENDIX_LIMITS));
});

test('a credential is shown as a placeholder, which keeps its value when it is written back', async () => {
  const { apply, ask, sent } = await newStudio();
  await apply(`create constant Shop.ApiKey type String default 'hush''s';
    create entity Shop.Login (ApiKey: String(20) default 'hush-3', Pwd: String(20) default 'hush-4');
    create microflow Shop.Sign () begin declare $ApiKey String = 'hush-1'; set $ApiKey = 'hush-2'; end;`);
  const described = (
    await Promise.all(
      ['constant Shop.ApiKey', 'entity Shop.Login', 'microflow Shop.Sign'].map((one) => ask(`describe ${one};`)),
    )
  ).join('\n');
  expect(described).not.toContain('hush');
  sent();
  await apply(described);
  expect(sent()).toEqual([]);
  expect((await refusal(apply(described.replace('SHOP_APIKEY', 'OTHER')))).code).toBe('UNKNOWN_SECRET');
  expect(sent()).toEqual([]);
});

test('a query in a script that writes shows the same placeholders', async () => {
  const { apply, ask } = await newStudio();
  await apply(`create constant Shop.ApiKey type String default 'hush';
    create microflow Shop.Sign () begin declare $ApiKey String = 'hush-1'; set $ApiKey = 'hush-2'; end;`);
  const changed = (await ask('describe microflow Shop.Sign;')).replace('[secret SHOP_SIGN_APIKEY_2]', 'hush-3');
  const reply = await apply(`${changed} describe constant Shop.ApiKey; describe microflow Shop.Sign;`);
  expect(JSON.stringify(reply)).not.toContain('hush');
  expect(JSON.stringify(reply).match(/(?<=\[secret )\w+/g)).toEqual([
    'SHOP_APIKEY',
    'SHOP_SIGN_APIKEY',
    'SHOP_SIGN_APIKEY_2',
  ]);
});
