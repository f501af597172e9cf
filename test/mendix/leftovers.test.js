import { expect, onTestFinished, test } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { localOwner } from '../../src/core/caller.ts';
import { importProject } from '../../src/mendix/import.ts';
import { loopback, newApp } from '../actions/support.js';
import { refusal } from '../support/app.js';
import { sqlite } from '../support/engines.js';
import {
  activity,
  attribute,
  decision,
  entity,
  line,
  microflow,
  node,
  parameter,
  stored,
  text,
  writeProject,
} from './project-file.js';

async function imported(project, runSettings) {
  const app = await newApp(sqlite, '', runSettings);
  const runtime = await openRuntime(app.target);
  onTestFinished(() => runtime.close());
  const { summary, warnings } = await importProject(runtime, localOwner(), writeProject(project), {});
  const describe = async (name) => (await app.apply(`describe ${name};`)).results[0].mdl;
  return { ...app, summary, describe, warnings: warnings.map(({ message }) => message) };
}

const template = (Text) => node('StringTemplate', { Text });
const objectOf = (Name, Entity) => parameter(Name, 'Object', { Entity });
const access = (member, AccessRights) =>
  stored('DomainModels$MemberAccess', {
    [member.split('.').length === 3 ? 'Attribute' : 'Association']: member,
    AccessRights,
  });
const rule = (AllowedModuleRoles, MemberAccesses, fields) =>
  stored('DomainModels$AccessRule', { AllowedModuleRoles, MemberAccesses, ...fields });
const userRole = (Name, ModuleRoles, fields) => stored('Security$UserRole', { Name, ModuleRoles, ...fields });
const security = (fields) => stored('Security$ProjectSecurity', { SecurityLevel: 'CheckEverything', ...fields });
const restCall = (HttpMethod, url, RequestHandling, ResultHandling) =>
  activity('RestCallAction', {
    HttpConfiguration: node('HttpConfiguration', { HttpMethod, CustomLocationTemplate: template(url) }),
    RequestHandling,
    ResultHandlingType: 'String',
    ResultHandling: node('ResultHandling', { ResultVariableName: `Answer${HttpMethod}`, ...ResultHandling }),
  });

test('leftovers that Mendix ignores cost no logic, no rule and no warning', async () => {
  const server = await loopback((_request, response) => response.end('ok'));
  const disabled = (one) => ({ ...one, Disabled: true });
  const [start, choice] = [node('StartEvent'), decision('if $N > 1 then Club.Size.Large else Club.Size.Small')];
  const documents = [
    stored('Enumerations$Enumeration', {
      Name: 'Size',
      Values: ['Small', 'Large'].map((Name) => stored('Enumerations$EnumerationValue', { Name })),
    }),
    microflow('WasOnceBoolean', line([], '$Gone and true'), { AllowedModuleRoles: ['Club.Member', 'Club.Gone'] }),
    microflow(
      'Complain',
      line([
        activity('CreateChangeAction', { Entity: 'Club.Form', VariableName: 'Form' }),
        activity('ValidationFeedbackAction', {
          ValidationVariableName: 'Form',
          Attribute: 'Club.Court.Surface',
          FeedbackTemplate: node('TextTemplate', { Text: text('Fill this in') }),
        }),
      ]),
    ),
    microflow(
      'Unfinished',
      line(
        [
          disabled(activity('ChangeVariableAction', { ChangeVariableName: '', Value: '1 +' })),
          disabled(activity('CreateChangeAction', { Entity: 'Gone.Thing', VariableName: 'Thing' })),
          disabled(node('ActionActivity')),
          activity('MicroflowCallAction', {
            MicroflowCall: node('MicroflowCall', {
              Microflow: 'Club.WasOnceBoolean',
              ParameterMappings: [
                node('MicroflowCallParameterMapping', { Parameter: 'Club.WasOnceBoolean.Gone', Argument: '$Gone' }),
              ],
            }),
          }),
          restCall('Get', server.url, node('CustomRequestHandling', { Template: template('stale') }), {
            ImportMappingCall: node('ImportMappingCall', { ReturnValueMapping: 'Gone.Mapping' }),
          }),
        ],
        '$AnswerGet',
      ),
      { returns: 'String' },
    ),
    microflow('Draft', line([activity('DeleteAction'), activity('TeleportAction')], '1 +'), { Excluded: true }),
    microflow(
      'Sized',
      [
        [start, choice],
        ...['Small', 'Large', '(empty)'].map((value) => [
          choice,
          node('EndEvent', { ReturnValue: `'${value}'` }),
          value,
        ]),
      ],
      { returns: 'String', others: [parameter('N', 'Integer')] },
    ),
  ];
  const stale = ['Club.Form.Gone', 'Club.Court.Secret', 'Club.Form_Gone'].map((name) => access(name, 'ReadWrite'));
  const Entities = [
    entity('Form', [attribute('Note', 'String'), attribute('Secret', 'String')], {
      AccessRules: [rule(['Club.Member', 'Club.Gone'], [access('Club.Form.Note', 'ReadOnly'), ...stale])],
    }),
    entity('Court', [attribute('Surface', 'String'), attribute('Secret', 'String')]),
  ];
  const app = await imported(
    {
      modules: { Club: { roles: ['Member'], Entities, documents } },
      projectDocuments: [
        security({ GuestUserRole: 'Member', UserRoles: [userRole('Member', ['Club.Member', 'Gone.Role'])] }),
      ],
    },
    { allowOutbound: [server.host] },
  );
  expect(app.warnings).toEqual([]);
  expect(app.summary.at(-1)).not.toContain('guest');
  await (await app.user('ann', ['Member'])).run('WasOnceBoolean');
  expect((await app.run('Complain')).validation).toMatchObject([{ message: 'Fill this in' }]);
  expect([await app.result('Unfinished'), await app.result('Sized', { N: 2 })]).toEqual(['ok', 'Large']);
  expect((await app.describe('Club.Form')).match(/grant .*/g)).toEqual([
    'grant read (Note) on entity Club.Form to Club.Member;',
  ]);
});

test('activities that cannot run yet are kept whole, and the simple ones run', async () => {
  const server = await loopback((_request, response) => response.end('ok'));
  const kept = [
    [
      activity('ImportXmlAction', {
        XmlDocumentVariableName: 'Text',
        ResultHandling: node('ResultHandling', {
          ResultVariableName: 'In',
          ImportMappingCall: node('ImportMappingCall', { ReturnValueMapping: 'M.Read', Commit: 'No' }),
          VariableType: stored('DataTypes$ListType', { Entity: 'System.Workflow' }),
        }),
      }),
      "$In = import from mapping M.Read($Text) (commit: 'No', variableType: list of System.Workflow)",
    ],
    [
      activity('GenerateDocumentAction', {
        DocumentTemplate: 'M.Letter',
        FileVariableName: 'File',
        DocumentType: 'PDF',
        ParameterMappings: [node('DocumentTemplateParameterMapping', { WidgetName: 'view', Argument: '$W' })],
      }),
      "generate document M.Letter into $File (documentType: 'PDF', parameterMappings: [(widgetName: 'view', argument: $W)])",
    ],
    [
      activity('CallExternalAction', { ConsumedODataService: 'M.Trips', Name: 'Reset', VariableName: 'Done' }),
      '$Done = call external action M.Trips.Reset',
    ],
    [
      activity('CallWebServiceAction', {
        ImportedService: 'M.Soap',
        OperationName: 'Fetch',
        HttpConfiguration: node('HttpConfiguration', { HttpAuthenticationPassword: "'hunter2'" }),
      }),
      "(httpConfiguration: (httpAuthenticationPassword: '[secret M_KEPT_PASSWORD]'))",
    ],
  ];
  const tags = [node('MeterTagMapping', { Key: 'kind {1}', Value: 'toString($currentDeviceType)' })];
  const parts = [
    node('FormDataPart', { Key: 'Title', Value: "'Café'" }),
    node('FormDataPart', { Key: 'N', Value: '1 + 1' }),
  ];
  const simple = [
    activity('IncrementCounterMeterAction', { Name: "'sent'", Tags: tags }),
    activity('GaugeMeterAction', { Name: 'queue.length', Value: '1 + 2' }),
    activity('SynchronizeAction', { Type: 'All' }),
    activity('MicroflowCallAction', { MicroflowCall: node('MicroflowCall', { Microflow: 'System.ShowHomePage' }) }),
    restCall('Post', server.url, node('FormDataRequestHandling', { Parts: parts })),
  ];
  const documents = [
    microflow('Kept', line(kept.map(([one]) => one)), { others: [objectOf('W', 'System.Workflow')] }),
    microflow('Simple', line(simple)),
  ];
  const logs = [];
  const app = await imported(
    { modules: { M: { documents } } },
    { allowOutbound: [server.host], log: (entry) => logs.push(entry) },
  );
  expect(app.warnings.filter((warning) => !/password/i.test(warning))).toEqual([]);
  const described = (await app.describe('M.Kept')).replace(/\s+/g, ' ');
  for (const [, mdl] of kept) expect(described).toContain(mdl);
  expect((await refusal(app.run('Kept', { W: null }))).message).toContain('import from mapping');

  const { pages } = await app.run('Simple');
  expect(logs.map(({ message }) => message)).toEqual(['sent += 1 kind {1}=Desktop', 'queue.length = 3']);
  expect(pages).toEqual([{ activity: 'show home page' }]);
  const [{ headers, body }] = server.requests;
  expect([...(await new Response(body, { headers }).formData())]).toEqual([
    ['Title', 'Café'],
    ['N', '2'],
  ]);
});

test("the settings that change results are taken, and so are the rights that Mendix's System module gives", async () => {
  const languages = ['nl_NL', 'en_US'].map((Code) => stored('Texts$Language', { Code }));
  const settings = stored('Settings$ProjectSettings', {
    Settings: [
      stored('Settings$ModelSettings', {
        DefaultTimeZoneCode: 'Asia/Dubai',
        FirstDayOfWeek: 'Saturday',
        RoundingMode: 'HalfEven',
        DecimalScale: 12,
      }),
      stored('Settings$LanguageSettings', { DefaultLanguageCode: 'nl_NL', Languages: languages }),
    ],
  });
  const UserRoles = [
    userRole('Boss', ['M.Boss', 'M.Staff', 'System.Administrator'], { ManageAllRoles: true }),
    userRole('Staff', ['M.Staff', 'System.User']),
  ];
  const person = entity('Person', [attribute('Desk', 'String')], {
    MaybeGeneralization: stored('DomainModels$Generalization', { Generalization: 'System.User' }),
    AccessRules: [
      rule(['M.Boss'], [access('M.Person.Desk', 'ReadOnly')], { AllowCreate: true }),
      rule(['M.Staff'], [access('M.Person.Desk', 'ReadWrite')], { DefaultMemberAccessRights: 'ReadWrite' }),
    ],
  });
  const setPassword = activity('ChangeAction', {
    ChangeVariableName: 'currentUser',
    Commit: 'Yes',
    Items: [
      node('ChangeActionItem', { Attribute: 'System.User.Password', Type: 'Set', Value: "'New' + $currentUser/Name" }),
    ],
  });
  const shown = "formatDateTime(beginOfWeek(dateTimeUTC(2025, 1, 3, 22)), 'EEEE d MMMM') + ' ' + toString(round(2.5))";
  const documents = [
    microflow('Show', line([setPassword], shown), {
      returns: 'String',
      ApplyEntityAccess: true,
      AllowedModuleRoles: ['M.Staff'],
    }),
  ];
  const app = await imported({
    modules: { M: { roles: ['Boss', 'Staff'], Entities: [person], documents } },
    projectDocuments: [settings, security({ EnableGuestAccess: true, GuestUserRole: 'Staff', UserRoles })],
  });
  expect([app.summary.at(-1), ...app.warnings]).toEqual([
    'Settings: time zone Asia/Dubai, language nl_NL, weeks from Saturday, rounding HalfEven, guest role Staff',
    'The project stores 12 decimal places, and a Decimal has 8 here.',
    expect.stringContaining('Guests have M.Staff, so anyone can read and change M.Person'),
  ]);
  const ann = await app.user('ann', ['Staff'], { entity: 'M.Person' });
  expect(await ann.result('Show')).toBe('zaterdag 4 januari 2');
  expect([await ann.column('Language', 'Code'), await ann.column('UserRole', 'Name')]).toEqual([
    ['nl_NL', 'en_US'],
    ['Staff'],
  ]);
  expect((await refusal(ann.update('Person', ann.id, { Name: 'root' }))).code).toBe('FORBIDDEN');
  expect(await app.describe('M.Person')).toMatch(
    /write \(Active, Blocked, Name, Password, .*\) on entity M.Person to M.Boss/,
  );
});

test('rules on an inherited attribute bind the specialization only, and a right to one that has moved is gone', async () => {
  const ValidationRules = ['Required', 'Unique'].map((kind) =>
    stored('DomainModels$ValidationRule', {
      Attribute: 'M.Car.Plate',
      Message: text(`${kind} plate`),
      RuleInfo: stored(`DomainModels$${kind}RuleInfo`),
    }),
  );
  const rights = [access('M.Car.Plate', 'ReadOnly'), access('M.Car.Fare', 'ReadWrite'), access('M.Taxi.Fare', 'None')];
  const taxi = entity('Taxi', [attribute('Fare', 'Integer')], {
    MaybeGeneralization: stored('DomainModels$Generalization', { Generalization: 'M.Car' }),
    ValidationRules,
    AccessRules: [rule(['M.User'], rights)],
  });
  const app = await imported({
    modules: { M: { roles: ['User'], Entities: [entity('Car', [attribute('Plate', 'String')]), taxi] } },
  });
  expect(app.warnings).toEqual([]);
  for (const Plate of [null, 'A', 'A']) await app.create('Car', { Plate });
  await app.create('Taxi', { Plate: 'A' });
  expect((await refusal(app.create('Taxi'))).message).toBe('Required plate (Plate)');
  expect((await refusal(app.create('Taxi', { Plate: 'A' }))).message).toContain('Unique plate');
  const { fields } = await app.call('describe_object', { objectName: 'Taxi' });
  expect(fields.filter(({ required }) => required)).toMatchObject([{ name: 'Plate' }]);
  expect((await app.describe('M.Taxi')).match(/grant .*/g)).toEqual(['grant read (Plate) on entity M.Taxi to M.User;']);
});

test("a prototype's users can pass a form that has no rules, and still read no record without one", async () => {
  const form = entity('Form', [attribute('Note', 'String')], {
    MaybeGeneralization: stored('DomainModels$NoGeneralization', { Persistable: false }),
  });
  const others = [objectOf('Form', 'M.Form')];
  const documents = [
    microflow('Echo', line([], '$Form/Note'), { returns: 'String', others, AllowedModuleRoles: ['M.User'] }),
  ];
  const app = await imported({
    modules: { M: { roles: ['User'], Entities: [form, entity('Wage', [attribute('Sum', 'Integer')])], documents } },
    projectDocuments: [
      security({ SecurityLevel: 'CheckFormsAndMicroflows', UserRoles: [userRole('User', ['M.User'])] }),
    ],
  });
  const ann = await app.user('ann', ['User']);
  expect(await ann.result('Echo', { Form: { Note: 'hi' } })).toBe('hi');
  expect((await refusal(ann.column('M.Wage', 'Sum'))).code).toBe('UNKNOWN_OBJECT');
});
