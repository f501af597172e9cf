import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { refusal, runSql } from '../support/app.js';
import { overStdio } from '../support/clients.js';
import { json, modelwright } from '../support/command.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';
import {
  activity,
  attribute,
  entity,
  fingerprint,
  folder,
  line,
  microflow,
  node,
  parameter,
  stored,
  text,
  unitFileOf,
  writeProject,
} from './project-file.js';
import { openTarget } from './support.js';

const SECRET = 'Tr0ub4dor-and-3';

const access = (member, AccessRights) =>
  stored('DomainModels$MemberAccess', { Attribute: `Shop.Order.${member}`, AccessRights });
const rule = (fields) => stored('DomainModels$AccessRule', { AllowedModuleRoles: ['Shop.Clerk'], ...fields });

function shop() {
  const code = attribute('Code', 'String', { Length: 20 }, "it's");
  const order = entity(
    'Order',
    [
      code,
      attribute('Total', 'Decimal'),
      attribute('State', 'Enumeration', { Enumeration: 'Shop.State' }, 'Open'),
      attribute('Due', 'DateTime', { LocalizeDate: false }),
      attribute('Sent', 'DateTime', { LocalizeDate: true }),
    ],
    {
      Documentation: 'What was ordered.\r\nTwo lines, and */ too.',
      Location: '10;-20',
      MaybeGeneralization: stored('DomainModels$NoGeneralization', { Persistable: true, HasOwnerAttr: true }),
      ValidationRules: [
        stored('DomainModels$ValidationRule', {
          Attribute: 'Shop.Order.Code',
          Message: text('Nodig', 'nl_NL'),
          RuleInfo: stored('DomainModels$RequiredRuleInfo'),
        }),
      ],
      Indexes: [
        stored('DomainModels$EntityIndex', {
          Attributes: [stored('DomainModels$IndexedAttribute', { AttributePointer: code.$ID, Ascending: false })],
        }),
      ],
      AccessRules: [
        rule({
          AllowCreate: true,
          DefaultMemberAccessRights: 'ReadWrite',
          XPathConstraint: "[System.owner = '[%CurrentUser%]']",
          MemberAccesses: [access('Code', 'ReadWrite'), access('Total', 'None'), access('State', 'ReadOnly')],
        }),
      ],
    },
  );
  const seed = microflow(
    'Seed',
    line(
      [
        activity('CreateChangeAction', {
          Entity: 'Shop.Order',
          VariableName: 'Order',
          Commit: 'Yes',
          Items: [node('ChangeActionItem', { Attribute: 'Shop.Order.Total', Type: 'Set', Value: '1 +\r\n2' })],
        }),
      ],
      'true',
    ),
    { returns: 'Boolean', AllowedModuleRoles: ['Shop.Clerk'] },
  );
  const http = node('HttpConfiguration', {
    HttpMethod: 'Get',
    CustomLocationTemplate: node('StringTemplate', { Text: 'https://example.com?api_key=in-address' }),
    UseHttpAuthentication: true,
    HttpAuthenticationUserName: "'me'",
    HttpAuthenticationPassword: `'${SECRET}'`,
  });
  const button = stored('Forms$ActionButton', {
    Name: 'seed',
    Action: stored('Forms$MicroflowAction', {
      MicroflowSettings: stored('Forms$MicroflowSettings', { Microflow: 'Shop.Seed' }),
    }),
  });
  const page = stored('Forms$Page', {
    Name: 'Order_Edit',
    Title: text('Order'),
    Parameters: [
      stored('Forms$PageParameter', {
        Name: 'Order',
        ParameterType: stored('DataTypes$ObjectType', { Entity: 'Shop.Order' }),
      }),
    ],
    FormCall: stored('Forms$LayoutCall', {
      Arguments: [
        stored('Forms$FormCallArgument', {
          Widgets: [stored('Forms$DivContainer', { Name: 'box', Widgets: [button] })],
        }),
      ],
    }),
  });
  const documents = [
    folder(
      'Types',
      folder(
        "Bob's",
        stored('Enumerations$Enumeration', {
          Name: 'State',
          Values: ['Open', 'end'].map((Name) => stored('Enumerations$EnumerationValue', { Name, Caption: text(Name) })),
        }),
      ),
    ),
    stored('Constants$Constant', { Name: 'MailPassword', Type: stored('DataTypes$StringType'), DefaultValue: SECRET }),
    seed,
    microflow('Fetch', line([activity('RestCallAction', { HttpConfiguration: http, ResultHandlingType: 'None' })])),
    page,
  ];
  const buyer = stored('DomainModels$CrossAssociation', {
    Name: 'Order_Buyer',
    ParentPointer: order.$ID,
    Child: 'System.User',
    DeleteBehavior: stored('DomainModels$DeleteBehavior', {
      ChildDeleteBehavior: 'DeleteMeIfNoReferences',
      ChildErrorMessage: text('In use'),
    }),
  });
  const security = stored('Security$ProjectSecurity', {
    SecurityLevel: 'CheckEverything',
    EnableDemoUsers: true,
    AdminPassword: SECRET,
    UserRoles: [stored('Security$UserRole', { Name: 'Clerk', ModuleRoles: ['Shop.Clerk', 'System.User'] })],
    DemoUsers: [
      stored('Security$DemoUserImpl', {
        UserName: 'ann',
        Password: SECRET,
        Entity: 'System.User',
        UserRoles: ['Clerk'],
      }),
    ],
  });
  const settings = stored('Settings$ProjectSettings', {
    Settings: [stored('Settings$ModelSettings', { AfterStartupMicroflow: 'Shop.Seed' })],
  });
  return {
    seed,
    modules: { Shop: { roles: ['Clerk'], Entities: [order], CrossAssociations: [buyer], documents } },
    projectDocuments: [security, settings],
  };
}

describe.each([
  ['format 1', { format: 1 }],
  ['format 2', { format: 2 }],
  ['write-ahead mode', { format: 1, journal: 'WAL' }],
])('a project in %s', (_, options) => {
  test('is described as MDL, and stays as it was', async () => {
    const path = writeProject(shop(), options);
    const before = fingerprint(path);
    const { ask, names, apply } = await openTarget(path);
    expect(await names('show modules')).toEqual(['Shop']);
    expect((await ask('describe Shop.Order')).split('\n').slice(1)).toEqual([
      '/**',
      ' * What was ordered.',
      ' * Two lines, and * / too.',
      ' */',
      '@position(10, -20)',
      'create or modify persistent entity Shop.Order (',
      "  Code: String(20) not null error message 'Nodig' default 'it''s',",
      '  Total: Decimal,',
      '  State: Enumeration(Shop.State) default Shop.State.Open,',
      '  Due: DateTime not localized,',
      '  Sent: DateTime,',
      '  owner: AutoOwner',
      ')',
      'index (Code desc);',
      "grant create, read (State), write (Code) on entity Shop.Order to Shop.Clerk where [System.owner = '[%CurrentUser%]'];",
      '',
    ]);
    expect(await ask('describe Shop.Order_Buyer')).toContain("on delete restrict error message 'In use'");
    expect(await ask('describe Shop.State')).toContain("folder 'Types/Bob''s'");
    expect(await ask('describe Shop.Seed')).toContain('$Order = create Shop.Order (Total = 1 + 2) commit');
    expect(await ask('describe Shop.Order_Edit')).toMatch(
      /\$Order: Shop.Order.*actionbutton seed \(Action: call microflow Shop.Seed\)/s,
    );
    expect((await refusal(apply('create entity Shop.Other;'))).code).toBe('READ_ONLY');
    expect((await refusal(apply('update Shop.Order set Total = 0;'))).diagnostics[0].message).toMatch(/only a model/);
    expect(fingerprint(path)).toBe(before);
  });
});

test('a project is served, searched and catalogued without its passwords', async () => {
  const agent = await overStdio(writeProject(shop()));
  const script =
    "describe module Shop with all; describe demo user 'ann'; show project security; show callers of Shop.Seed; select Name from CATALOG.microflows order by 1;";
  const { results } = await agent.call('query_mdl', { script });
  expect(results.at(-1).rows).toEqual([{ Name: 'Fetch' }, { Name: 'Seed' }]);
  expect(JSON.stringify(results.at(-2))).toContain('Shop.Order_Edit');
  for (const value of [SECRET, 'in-address']) expect(JSON.stringify(results)).not.toContain(value);
  expect(JSON.stringify(await agent.call('search_model', { query: 'ordered' }))).toContain('Shop.Order');
  expect(JSON.stringify(await agent.call('find_references', { name: 'Shop.Order' }))).toContain('Shop.Seed');
  expect((await agent.call('query_records', { objectName: 'Shop.Order' })).records).toEqual([]);
  expect((await agent.refusal('create_record', { objectName: 'Shop.Order', data: {} })).code).toBe('READ_ONLY');
});

onEachEngine('an imported project', (engine) => {
  test('runs, with its users and its after-startup microflow', async () => {
    const [target, path] = [await engine.newTarget(), writeProject(shop())];
    const { change, plan, warnings } = await json(target, 'import', path);
    expect([change, plan.find((line) => line.includes('secret')), warnings.map(({ message }) => message)]).toEqual([
      1,
      'Created secret: SHOP_FETCH_API_KEY (moved out of microflow Shop.Fetch)',
      [
        'In the constant Shop.MailPassword: Its value may be a password, and is left out.',
        'In the microflow Shop.Fetch: A password written into a REST call is left out.',
        'The secret SHOP_FETCH_PASSWORD is not set. It is used by microflow Shop.Fetch.',
      ],
    ]);
    expect((await json(target, 'import', path)).change).toBeNull();
    const ann = await overStdio(target, ['--as', 'ann']);
    await ann.call('run_action', { actionName: 'Shop.Seed' });
    const { records } = await ann.call('query_records', { objectName: 'Order' });
    expect(records.map(({ Code, Total }) => [Code, Total])).toEqual([["it's", undefined]]);
    const [[atStartup]] = await runSql(target, 'SELECT count(*) - 1 FROM "shop$order"');
    expect(Number(atStartup)).toBeGreaterThan(0);
    if (engine === sqlite) expect(readFileSync(target).includes(SECRET)).toBe(false);
  });
});

test('what MDL cannot say or the checks refuse is named, and the rest is imported', async () => {
  const start = node('StartEvent');
  const call = (Microflow) =>
    activity('MicroflowCallAction', {
      MicroflowCall: node('MicroflowCall', { Microflow }),
      ResultVariableName: 'Stale',
      UseReturnVariable: true,
    });
  const documents = [
    microflow('Tangle', [
      [start, node('EndEvent')],
      [start, node('EndEvent')],
    ]),
    microflow('Caller', line([call('Shop.Tangle')])),
    microflow(
      'Odd',
      line([
        activity('TeleportAction'),
        activity('ChangeVariableAction', { ChangeVariableName: 'N', Value: '1 +' }),
        activity('DeleteAction', { DeleteVariableName: 'Gone' }),
      ]),
      { others: [parameter('N', 'Integer')] },
    ),
    stored('Future$Gadget', { Name: 'Widget' }),
  ];
  const AccessRules = [rule({ DefaultMemberAccessRights: 'ReadOnly', XPathConstraint: '[Missing = 1]' })];
  const order = entity(
    'Order',
    [attribute('Kept', 'Integer'), attribute('Lost', 'Enumeration', { Enumeration: 'Gone.Kind' })],
    { AccessRules },
  );
  const CrossAssociations = [
    stored('DomainModels$CrossAssociation', { Name: 'Order_Gone', ParentPointer: order.$ID, Child: 'Gone.Thing' }),
  ];
  const target = await sqlite.newTarget();
  const path = writeProject({
    modules: { Shop: { roles: ['Clerk'], Entities: [order], CrossAssociations, documents } },
  });
  // Only an import needs the checks, so a reading shows it all.
  expect(await (await openTarget(path)).ask('select Name from CATALOG.associations')).toEqual([{ Name: 'Order_Gone' }]);
  const { plan, warnings } = await json(target, 'import', path);
  expect(plan.filter((step) => /entity|microflow|association/.test(step))).toEqual(
    ['entity: Shop.Order', ...['Tangle', 'Caller', 'Odd'].map((name) => `microflow: Shop.${name}`)].map(
      (step) => `Created ${step}`,
    ),
  );
  const messages = warnings.map(({ message }) => message).join('\n');
  for (const expected of [
    /entity Shop.Order: the attribute Lost\. Unknown enumeration Gone.Kind/,
    /entity Shop.Order: access rule 1 \(Shop.Clerk\)\. .*Missing/,
    /association Shop.Order_Gone is left out\. Unknown entity Gone.Thing/,
    /microflow Shop.Tangle: It has no structured form/,
    /microflow Shop.Odd: MDL has no form for the activity Microflows\$TeleportAction/,
    /microflow Shop.Odd: activity 2\./,
    /microflow Shop.Odd: activity 3\. .*Gone/,
    /Not read: Future\$Gadget Shop.Widget/,
  ]) {
    expect(messages).toMatch(expected);
  }
  const run = await modelwright(['-p', target, 'call', 'run_action', '--params', '{"actionName":"Caller"}']);
  expect([run.status, run.stdout]).toEqual([1, expect.stringContaining('two flows leave')]);
});

test.each([
  ['is missing', (file) => rmSync(file)],
  ['is truncated', (file) => truncateSync(file, 40)],
  ['cannot be read', (file) => writeFileSync(file, readFileSync(file).fill(255, 30, 60))],
])('a unit file that %s is named, and the rest is read', async (fault, damage) => {
  const project = shop();
  const path = writeProject(project);
  damage(unitFileOf(path, project.seed));
  const { apply } = await openTarget(path);
  const named = expect.stringContaining(`${basename(unitFileOf(path, project.seed))} ${fault}`);
  const { output, warnings } = await apply('show microflows');
  expect([output[0].rows.map(({ Name }) => Name), warnings[0].message]).toEqual([['Fetch'], named]);
  expect((await refusal(apply('describe Shop.Seed'))).diagnostics.at(-1).message).toEqual(named);
});

test.each([
  ['There is no Mendix project', (path) => rmSync(path)],
  ['it is empty', (path) => truncateSync(path, 0)],
  ['not a database', (path) => writeFileSync(path, 'version https://git-lfs.github.com/spec/v1\n'.repeat(9))],
  ['it is truncated', (path) => truncateSync(path, 5000)],
  ['mprcontents is missing', (path) => rmSync(join(dirname(path), 'mprcontents'), { recursive: true })],
])('a project that cannot be opened is refused with "%s", and no workspace is made', async (message, damage) => {
  const [path, cwd] = [writeProject(shop()), scratchFolder()];
  damage(path);
  const before = fingerprint(join(cwd, 'any'));
  const { status, stderr } = await modelwright(['import', path], { cwd });
  expect([status, stderr, fingerprint(join(cwd, 'any'))]).toEqual([1, expect.stringContaining(message), before]);
});

test('a call that is older than its callee, and the result of an activity that cannot run, stay usable', async () => {
  const given = (name) => node('MicroflowCallParameterMapping', { Parameter: `Shop.Callee.${name}`, Argument: '1' });
  const call = activity('MicroflowCallAction', {
    MicroflowCall: node('MicroflowCall', { Microflow: 'Shop.Callee', ParameterMappings: [given('A'), given('A')] }),
  });
  const exported = activity('ExportXmlAction', {
    OutputMethod: stored('ExportXmlAction$StringExport', { OutputVariableName: 'Json' }),
  });
  const others = [parameter('A', 'Integer'), { ...parameter('B', 'Integer'), DefaultValue: '7' }];
  const documents = [
    microflow('Callee', line([]), { others }),
    microflow('Caller', line([call, exported], '$Json'), { returns: 'String' }),
  ];
  const { ask } = await openTarget(writeProject({ modules: { Shop: { documents } } }));
  expect(await ask('describe Shop.Caller')).toMatch(/Shop.Callee\(A = 1, B = 7\);\s+\$Json = export to mapping/);
});
