import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { refusal } from '../support/app.js';
import { stored, writeProject } from './project-file.js';
import { text } from './stand-in/constructors.js';
import { walk } from './stand-in/model.js';
import { errorLines, newStudio, openTarget } from './support.js';

// The stand-in's check lags by 120 ms, so no run needs the margin that we give Studio Pro.
beforeAll(() => {
  const sleep = timers.setTimeout;
  const spy = vi.spyOn(timers, 'setTimeout').mockImplementation((ms, ...rest) => sleep(Math.min(ms, 130), ...rest));
  syncBuiltinESMExports();
  return () => {
    spy.mockRestore();
    syncBuiltinESMExports();
  };
});

const BASE = `
create enumeration Shop.State (Open 'Open', Paid 'Paid');
create entity Shop.Order (Code: String(12), Total: Decimal, State: Enumeration(Shop.State), Due: DateTime);
create microflow Shop.Tell ($Order: Shop.Order) begin log 'Told'; end;
create microflow Shop.Tick () begin log 'Tick'; end;
create page Shop.Home (Title: 'Home') { dynamictext t (Content: 'Hello') };
create page Shop.Task (Title: 'Task', Params: { $Order: Shop.Order }) { dataview view (DataSource: $Order) { textbox code (Attribute: Code) } };
`;
const TASK = "page Shop.Task targeting xpath '[Active = true()]'";
const SOON = "'addDays([%CurrentDateTime%], 1)'";
const LATER = "'addDays([%CurrentDateTime%], 9)'";
const workflow = (name, body, header = '') =>
  `create workflow Shop.${name} parameter $WorkflowContext: Shop.Order ${header} begin ${body} end workflow;`;
const page = (name, body) =>
  `create page Shop.${name} (Title: 'x', Folder: 'Screens', Params: { $Order: Shop.Order }) { ${body} };`;
const vote = (name, rule) => `multi user task ${name} 'Vote' ${TASK} ${rule} outcomes 'Yes' { } 'No' { };`;

/** Documents that only a person can make. */
function addDocument(project, $Type, name, fields) {
  project.module('Shop').documents.set(`Shop.${name}`, { folderPath: '', root: { $Type, name, ...fields } });
}

/**
 * A row for each feature that mxcli's table of capabilities calls available, and for each part that it names: the
 * script, the document to read back, and what that must hold. A page is read as the server has it.
 */
const ROWS = [
  ['modules', 'create module Depot;', 'module Depot', ['module Depot']],
  [
    'entities',
    `create entity Shop.Item (Name: String(5) not null error 'Needed' unique error 'Taken', Old: Integer, Gone: Integer);
     create entity Shop.Part extends Shop.Item (Size: Integer default 3); create entity Shop.Spare (A: Integer);`,
    'entity Shop.Part',
    ['extends Shop.Item', 'Size: Integer default 3'],
  ],
  [
    'entities: alter and drop',
    `alter entity Shop.Item add attribute Note: String(9), drop attribute Gone, rename attribute Old to Age;
     alter entity Shop.Item set documentation 'For sale.'; drop entity Shop.Spare;`,
    'entity Shop.Item',
    [/For sale.*Name: String\(5\) not null .*'Needed' unique .*'Taken', Age: Integer, Note: String\(9\) \)/],
  ],
  [
    'associations',
    'create association Shop.Item_Order from Shop.Item to Shop.Order; create association Shop.Item_Item from Shop.Item to Shop.Item;',
    'association Shop.Item_Order',
    ['from Shop.Item to Shop.Order'],
  ],
  ['associations: drop', 'drop association Shop.Item_Item;', 'module Shop with all', [/^(?!.*Item_Item).*Item_Order/]],
  ['enumerations', "create enumeration Shop.Size (Big 'Large');", 'enumeration Shop.Size', ["Big 'Large'"]],
  ['constants', 'create constant Shop.Most type Integer default 5;', 'constant Shop.Most', ['5']],
  ['constants: modify', 'create or modify constant Shop.Most type Integer default 6;', 'constant Shop.Most', ['6']],
  [
    'documents_into_folders',
    "create enumeration Shop.Tone (Loud 'Loud') folder 'A/B';",
    'enumeration Shop.Tone',
    ["folder 'A/B'"],
  ],
  [
    'entity_access_rules',
    "grant Shop.Clerk on Shop.Order (read (Code)) where '[Total > 0]';",
    'entity Shop.Order',
    ['grant read (Code) on entity Shop.Order to Shop.Clerk where [Total > 0]'],
  ],
  [
    'microflows: calls',
    'create microflow Shop.Calls () begin call nanoflow Shop.Blink(); call javascript action Shop.Beep(Times = 2); end;',
    'microflow Shop.Calls',
    ['call nanoflow Shop.Blink()', 'call javascript action Shop.Beep(Times = 2)'],
  ],
  [
    'JSON structures',
    `create json structure Shop.Reply snippet '{"a": 1}';`,
    'json structure Shop.Reply',
    ['{"a": 1}'],
  ],
  [
    'pages: filters',
    page(
      'Grid',
      `datagrid orders (DataSource: database Shop.Order where [Total > 0] sort by Code desc, PageSize: 5) {
         column code (Attribute: Code) { textfilter byCode (FilterType: startsWith) }
         column total (Attribute: Total, Caption: 'Sum') { numberfilter byTotal }
         column due (Attribute: Due) { datefilter byDue }
         column state (Attribute: State) { dropdownfilter byState actionbutton tell (Caption: 'Tell', Action: microflow Shop.Tell) } }`,
    ),
    'Grid',
    [
      /"filter":\[[^\]]*DatagridTextFilter[^\]]*"attrChoice":"auto","defaultFilter":"startsWith"/,
      /DatagridNumberFilter.*DatagridDateFilter.*DatagridDropdownFilter.*"content":\[\{[^\]]*"name":"tell"/,
      /"xPathConstraint":"\[Total > 0\]".*"Descending".*"pageSize":"5"/,
    ],
  ],
  [
    'pages: images and pluggable widgets',
    page(
      'Look',
      `dataview view (DataSource: $Order, DesignProperties: ['Card style': on, 'Spacing': ['margin-top': 'L']]) {
         image logo (ImageUrl: 'https://example.com/{Code}.png', AlternativeText: 'Logo', Width: 40, OnClick: microflow Shop.Tell)
         pluggablewidget 'acme.Gauge' gauge (Value: Total, max: 5, caption: 'Of {Code}', shown: Total > 2 * (1 + 1), onClick: microflow Shop.Tell) {
           legend { dynamictext inner (Content: 'Key') } band low (label: 'Low', upTo: 3) } }`,
    ),
    'Look',
    [
      /"ct:imageUrl":.*example.com\/\{1\}.png.*"datasource":"imageUrl".*"microflow":"Shop.Tell".*"width":"40"/,
      /"value":\{[^}]*"Shop.Order.Total"\},"max":"5","ct:caption".*Of \{1\}/,
      '"shown":"$currentObject/Total > 2 * (1 + 1)"',
      /"legend":\[.*"inner".*"bands":\[.*"Low".*"upTo":"3"/,
      '{"toggle:Card style":true,"compound:Spacing":{"option:margin-top":"L"}}',
    ],
  ],
  [
    'pages: alter',
    `alter page Shop.Grid { set Title = 'Orders'; set Caption = 'Amount' on orders.Total; drop orders.Due;
       insert after orders.Code { column (Attribute: Code, Caption: 'Again') } replace tell with { linkbutton tell (Caption: 'Go') }
       insert before orders { dynamictext (Content: 'Above') } };`,
    'Grid',
    [/"title":"Orders".*Above.*"Code".*"Again".*"Amount".*"renderType":"Link"/, /^(?!.*byDue)/],
  ],
  [
    'workflows: multi-user tasks',
    workflow(
      'Votes',
      [
        vote('A', "description 'Say' participants 3 decide by majority more than half fallback 'No' await all users"),
        vote('B', "participants 50 percent decide by threshold 60 percent fallback 'No'"),
        vote('C', "decide by veto 'No'"),
        vote('D', "decide by majority most chosen fallback 'Yes'"),
      ].join(''),
    ),
    'workflow Shop.Votes',
    [
      "description 'Say' participants 3 decide by majority more than half fallback 'No' await all users",
      "participants 50 percent decide by threshold 60 percent fallback 'No'",
      "veto 'No'",
      "most chosen fallback 'Yes'",
    ],
  ],
  [
    'workflows: events, notifications and handlers',
    `create microflow Shop.Watch () begin log 'Seen'; end;
     ${workflow(
       'Events',
       `user task Review 'Review' ${TASK} on created microflow Shop.Tell outcomes 'Done' { }
          boundary event non interrupting timer ${SOON} { call microflow Shop.Tick; }
          boundary event non interrupting timer ${LATER} { call microflow Shop.Tell; }
          boundary event interrupting timer ${LATER} { jump to Review; }
          boundary event interrupting notification Withdrawn 'Gone' { end workflow; };
        parallel split Both path 1 { notification Paid; } path 2 { call agent microflow Shop.Tick as Think; };
        call workflow Shop.Inner;
        event subprocess Late 'Too late' on interrupting timer ${LATER} { call microflow Shop.Tell as Warn; };
        event subprocess Cancel on non interrupting notification Stop { };`,
       "display 'With events' on workflow events (UserTaskStarted, WorkflowCompleted) microflow Shop.Watch as 'Audit'",
     )} ${workflow('Inner', `wait for timer ${SOON};`)}`,
    'workflow Shop.Events',
    [
      "display 'With events'",
      "(UserTaskStarted, WorkflowCompleted) microflow Shop.Watch as 'Audit'",
      'on created microflow Shop.Tell',
      /non interrupting timer '[^']*, 1\)' caption 'Timer' \{ call microflow Shop.Tick as Tick; \}/,
      /non interrupting timer '[^']*, 9\)' caption 'Timer' \{ call microflow Shop.Tell as Tell with/,
      /event interrupting timer '[^']*, 9\)' caption 'Timer' \{ jump to Review[^;]*; \}/,
      /interrupting notification Withdrawn 'Gone' \{ end workflow/,
      /path 1 \{ notification Paid; \} path 2 \{ call agent microflow Shop.Tick as Think/,
      /call workflow Shop.Inner.*event subprocess Late 'Too late' on interrupting timer.*as Warn.*non interrupting notification Stop/,
    ],
  ],
  [
    'microflows: notifications',
    `create microflow Shop.Poke ($W: System.Workflow) begin
       $Was = notify workflow $W target Shop.Events.Withdrawn; notify workflow $W target Stop; end;`,
    'microflow Shop.Poke',
    [/boundaryEvent: Shop.Events.Withdrawn.*activity: Shop.Events.Stop/],
  ],
  [
    'workflows: alter',
    `alter workflow Shop.Events set display 'Altered' set activity Review description 'Read it'
       insert after Paid call microflow Shop.Tick; drop activity Inner insert outcome 'Later' on Review { wait for timer ${SOON}; };`,
    'workflow Shop.Events',
    [
      /'Altered'.*description 'Read it'.*'Later' \{ wait for timer.*notification Paid; call microflow Shop.Tick/,
      /^(?!.*Shop.Inner)/,
    ],
  ],
  [
    'workflows: replace',
    workflow('Inner', `wait for notification Go; wait for timer ${LATER};`).replace('create', 'create or replace'),
    'workflow Shop.Inner',
    [/begin wait for notification Go; wait for timer Timer '[^']*, 9\)'; end/],
  ],
  [
    'navigation',
    `create or replace navigation Responsive home page Shop.Home login page Shop.Home not found page Shop.Home
       menu ( menu item 'Home' page Shop.Home; menu 'More' ( menu item 'Tick' microflow Shop.Tick; ); );`,
    'navigation Responsive',
    [
      /home page Shop.Home login page Shop.Home not found page Shop.Home.*'Home'.*show page Shop.Home.*menu 'More'.*'Tick'.*Shop.Tick/,
    ],
  ],
];

const oneLine = (mdl) => mdl.replace(/\s+/g, ' ').replace(/"(\w+)"(?!:)/g, '$1');

async function shop(version, more = '') {
  const studio = await newStudio(version);
  await studio.apply(BASE + more);
  studio.sent();
  return studio;
}

// Before 11.14, only workflows and microflows have other forms.
test.each([
  ['11.12', /^(workflows: (multi|events)|microflows)/],
  ['11.15', /./],
])(
  'all that mxcli writes through Studio Pro %s is written and read back, and a second run writes nothing',
  { timeout: 60_000 },
  async (version, features) => {
    const { apply, ask, sent, project } = await shop(version);
    const integer = { $Type: 'CodeActions$BasicParameterType', type: { $Type: 'CodeActions$IntegerType' } };
    const times = { $Type: 'JavaScriptActions$JavaScriptActionParameter', name: 'Times', actionParameterType: integer };
    addDocument(project, 'JavaScriptActions$JavaScriptAction', 'Beep', { actionParameters: [times] });
    addDocument(project, 'Microflows$Nanoflow', 'Blink', {});
    // Each run waits for Studio Pro's check, so the rows that create share one script, and those that change another.
    for (const changes of [false, true]) {
      const rows = ROWS.filter(
        ([feature]) => features.test(feature) && /: (alter|drop|modify|replace)/.test(feature) === changes,
      );
      if (rows.length === 0) continue;
      const script = rows.map(([, statements]) => statements).join('\n');
      await apply(script, { confirm: true });
      for (const [feature, , document, expected] of rows) {
        const held = document.includes(' ')
          ? oneLine(await ask(`describe ${document}`))
          : JSON.stringify(project.document('Pages$Page', `Shop.${document}`));
        for (const part of expected) expect.soft(held, feature).toMatch(part);
      }
      sent();
      expect([(await apply(script)).summary, sent()]).toEqual([[], []]);
    }
  },
);

test('a document is dropped once that is confirmed, if the server can', async () => {
  const { apply, studio, sent, names } = await shop('11.16');
  const script = 'drop microflow Shop.Tick;';
  expect((await refusal(apply(script))).message).toBe('This change erases the microflow Shop.Tick.');
  expect(errorLines(await refusal(apply(script, { confirm: true })))).toEqual([
    expect.stringContaining("Session 'mcp-server' not found"),
  ]);
  studio.tools.deletes = true;
  await apply(script, { confirm: true });
  expect(await names('show microflows')).toEqual(['Shop.Tell']);
  sent();
  expect([(await apply(script)).summary, sent()]).toEqual([[], []]);
});

describe('what a person has made', () => {
  test('in a page stays, and a widget that was just written is known', async () => {
    const { apply, project, sent, studio } = await shop();
    const held = () => project.document('Pages$Page', 'Shop.Task');
    const [view] = held().widgets[0].widgets;
    const label = view.widgets[0]['ct:labelTemplate']['t:template'];
    Object.assign(label, text('Code')).translations.push({
      ...label.translations[0],
      languageCode: 'nl_NL',
      text: 'Kode',
    });
    view.widgets[0].inputMask = '99-99';
    const shown = { $Type: 'Pages$ConditionalVisibilitySettings', moduleRoles: ['Shop.Clerk'] };
    view.widgets[0].conditionalVisibilitySettings = { ...shown, attribute: 'Shop.Order.State', conditions: [] };
    view.footerWidgets = [{ $Type: 'Pages$Hologram', name: 'odd', beams: [{ depth: 3 }], tabIndex: 4 }];
    const expected = structuredClone(held());
    const script = `alter page Shop.Task { set (Label = 'Number', Editable = Never, TabIndex = 2, Visible = false) on code; insert after code { textbox sum (Attribute: Total) } };
      alter page Shop.Home { insert after t { dynamictext u (Content: 'World') } };
      alter page Shop.Home { insert after u { dynamictext v (Content: '!') } move t after u; drop t; insert after u { dynamictext t (Content: 'Anew') } };`;
    // The person goes on working until the moment before the write.
    let reads = 0;
    studio.onCall = ({ name, input }) => {
      if (name === 'pg_read_page' && input.pageName === 'Task' && ++reads === 2) held().title = expected.title = 'Mine';
    };
    await apply(script);
    const { widgets } = expected.widgets[0].widgets[0];
    widgets[0]['ct:labelTemplate']['t:template'].translations[0].text = 'Number';
    Object.assign(widgets[0], { editable: 'Never', tabIndex: 2 });
    widgets[0].conditionalVisibilitySettings = { ...shown, expression: 'false' };
    widgets.push(
      expect.objectContaining({
        name: 'sum',
        attributeRef: expect.objectContaining({ attribute: 'Shop.Order.Total' }),
      }),
    );
    expect(held()).toEqual(expected);
    expect(project.document('Pages$Page', 'Shop.Home').widgets[0].widgets.map(({ name }) => name)).toEqual([
      'u',
      't',
      'v',
    ]);
    sent();
    expect([(await apply(script)).summary, sent()]).toEqual([[], []]);
  });

  test('is wrapped and moved once, also where the outline does not show it', async () => {
    const texts = (names) => [...names].map((name) => `dynamictext ${name} (Content: '${name}')`).join(' ');
    const pages = {
      Wrap: [texts('ab'), `replace a with { container w { ${texts('a')} } }`, 'w a b'],
      Chain: [texts('abc'), 'move a after b; move b after c;', 'a c b'],
      Grid: [`layoutgrid g { row { column { ${texts('a')} } column { ${texts('b')} } } }`, 'move a before b;', 'g a b'],
      Same: [`${texts('a')} container b`, 'replace b with { container b }', 'a b'],
    };
    const each = (write) =>
      Object.entries(pages)
        .map(([name, row]) => write(name, row))
        .join('\n');
    const { apply, project, sent } = await shop(
      undefined,
      each((name, [body]) => page(name, body)),
    );
    const script = each((name, [, change]) => `alter page Shop.${name} { ${change} };`);
    await apply(script);
    const held = (name) => project.document('Pages$Page', `Shop.${name}`).widgets[0];
    for (const [name, [, , order]] of Object.entries(pages))
      expect(
        JSON.stringify(held(name))
          .match(/(?<="name":")\w+/g)
          .join(' '),
        name,
      ).toBe(order);
    expect(held('Grid').widgets[0].rows[0].columns.map(({ widgets }) => widgets.length)).toEqual([0, 2]);
    sent();
    expect([(await apply(script)).summary, sent()]).toEqual([[], []]);
  });

  test('in a workflow stays, and the steps that a script does not touch keep their identity', async () => {
    const { apply, project, sent } = await shop(
      undefined,
      workflow(
        'W',
        `user task A 'A' ${TASK} outcomes 'Yes' { notification N; } 'No' { } boundary event non interrupting timer ${SOON} { };
         parallel split S path 1 { notification P; } path 2 { notification Q; } path 3 { notification R; }; notification Z;`,
      ),
    );
    const root = project.document('Workflows$Workflow', 'Shop.W');
    const [, task] = root.flow.activities;
    task.annotation = { $Type: 'Workflows$Annotation', description: 'Mine' };
    task.boundaryEvents[0].recurrence = {
      $Type: 'Workflows$Recurrence',
      interval: 1,
      intervalType: 'Day',
      maxExecutions: 3,
    };
    root.flow.activities.splice(2, 0, { $Type: 'Workflows$HologramActivity', name: 'Odd' });
    const elements = () => [...walk(root, '', '')].map(({ element }) => element);
    const before = elements();
    sent();
    await apply(`alter workflow Shop.W set activity A targeting xpath '[Blocked = false()]' insert after N notification M;
      drop path 'Path 1' on S insert before S notification Y; drop activity Z insert before A notification Z;;`);
    expect(sent()).toEqual([
      'remove /flow/activities/3/outcomes',
      'remove /flow/activities',
      'set /flow/activities/1/userTargeting/xPathConstraint',
      'add /flow/activities',
      'add /flow/activities/2/outcomes/0/flow/activities',
      'add /flow/activities',
    ]);
    expect(root.flow.activities.map(({ name }) => name)).toEqual(['Start', 'Z', 'A', 'Odd', 'Y', 'S', 'End']);
    const lost = before.filter((one) => !elements().includes(one));
    expect(lost.flatMap(({ name }) => name ?? [])).toEqual(['P', 'EndOfPath', 'Z']);
  });

  test('in a step stays when another moves past it, or a second call of its microflow comes before it', async () => {
    const { apply, project } = await shop(undefined, workflow('W', 'call microflow Shop.Tick; notification B;'));
    const steps = () => project.document('Workflows$Workflow', 'Shop.W').flow.activities;
    const [, call] = steps();
    await apply(
      'alter workflow Shop.W drop activity B insert before Tick notification B; insert before B call microflow Shop.Tick;;',
    );
    expect(steps().map(({ name }) => name)).toEqual(['Start', 'Tick_2', 'B', 'Tick', 'End']);
    expect(steps()[3]).toBe(call);
  });

  test('in the menu stays', async () => {
    const navigation = (home, more) =>
      `create or replace navigation Responsive home ${home} menu ( ${more} menu item 'Home' page Shop.Home; );`;
    const { apply, project } = await shop(undefined, navigation('page Shop.Home', "menu item 'Old' page Shop.Home;"));
    const profile = project.navigation.profiles[1];
    const [, item] = profile.menuItemCollection.items;
    await apply(navigation('microflow Shop.Tick', "menu item 'New' microflow Shop.Tick;"));
    expect(profile.homePage).toMatchObject({ page: null, microflow: 'Shop.Tick' });
    expect(profile.menuItemCollection.items.map(({ caption }) => caption.translations[0].text)).toEqual([
      'New',
      'Home',
    ]);
    expect(profile.menuItemCollection.items[1]).toBe(item);

    item.icon = { $Type: 'Pages$GlyphIcon', code: 57377 };
    item.caption.translations.push({ ...item.caption.translations[0], languageCode: 'nl_NL', text: 'Thuis' });
    const head = 'create or replace navigation Responsive home page Shop.Home';
    const moved = await refusal(apply(`${head} menu ( menu 'More' ( menu item 'Home' page Shop.Home; ); );`));
    expect(moved.message).toMatch(/erases the icon of the menu item 'Home'.*the translations of/);
    expect((await apply(`${head};`)).warnings[0].message).toMatch('leaves out of the navigation: the menu.');
    expect(profile.menuItemCollection.items[1]).toBe(item);
    await apply(`${head} menu ( menu item 'Thuis' page Shop.Home; );`);
    expect(profile.menuItemCollection.items).toEqual([item]);
  });
});

test('with the project file, a task that targets a role gets its XPath, and a text is in the default language', async () => {
  const { studio, project } = await shop();
  const { translations } = project.document('Pages$Page', 'Shop.Home').widgets[0].widgets[0]['ct:content'][
    't:template'
  ];
  translations.push({ ...translations[0], languageCode: 'nl_NL', text: 'Hallo' });
  const Settings = [stored('Settings$LanguageSettings', { DefaultLanguageCode: 'nl_NL' })];
  const UserRoles = [stored('Security$UserRole', { Name: 'Manager' })];
  const file = writeProject({
    modules: { Shop: {} },
    projectDocuments: [
      stored('Security$ProjectSecurity', { UserRoles }),
      stored('Settings$ProjectSettings', { Settings }),
    ],
  });
  const { apply } = await openTarget(file, studio.url);
  const task = "user task A 'A' page Shop.Task targeting role Manager outcomes 'Done' { };";
  await apply(`${workflow('W', task)} alter page Shop.Home { set Content = 'Dag' on t; };`);
  expect(JSON.stringify(project.document('Pages$Page', 'Shop.Home'))).toMatch(/"Hello".*"Dag"/);
  expect(project.document('Workflows$Workflow', 'Shop.W').flow.activities[1].userTargeting.xPathConstraint).toBe(
    "[System.UserRoles = '[%UserRole_Manager%]']",
  );
});

test('no part of a page is left out in silence', async () => {
  const { apply, faults } = await shop();
  const warnings = async (script) =>
    (await apply(script, { dryRun: true })).warnings.map(({ message }) => message).join();
  expect(await warnings("alter page Shop.Home { set Url = 'home'; };")).toMatch('takes no URL');
  expect(await warnings(`/** Mine. */ ${page('P', 'container c')}`)).toMatch('cannot document or exclude');
  faults.content = ({ widgets }) => delete widgets[0].widgets[1].appearance;
  const error = await refusal(apply("alter page Shop.Home { insert after t { container c (Class: 'card') } };"));
  expect(errorLines(error).join()).toMatch('does not have the widget c (at /appearance)');
});

test('what cannot be written is refused by name, with whose limit it is, before anything is sent', async () => {
  const { apply, sent } = await shop('11.12');
  const [OURS, MENDIX, UNTRIED] = ['limit is ours', 'Mendix', 'not known to'];
  const event = (words) => workflow('W', `user task A 'A' ${TASK} outcomes 'Done' { } boundary event ${words};`);
  const flow = (body) => `create microflow Shop.M () begin ${body} end;`;
  const navigation = (words) => `create or replace navigation Responsive home page Shop.Home ${words};`;
  for (const [script, feature, whose] of [
    [
      'grant write * on entity Shop.Order to Shop.Clerk where [Total > 0] with check [Total > 1];',
      'write-checks',
      MENDIX,
    ],
    [flow("call java action Modelwright.SendEmail(To = 'a@example.com', Subject = 'x');"), 'ours-only', MENDIX],
    [
      "create scheduled event Shop.E (Microflow: Shop.Tick, Repeat: Daily, TimeZone: 'Europe/Paris');",
      'other-documents',
      UNTRIED,
    ],
    ["create published rest service Shop.Api (Path: 'rest/a') { };", 'other-documents', UNTRIED],
    [event(`non interrupting timer ${SOON} repeat every 1 day at most 2 times { }`), 'other-steps', UNTRIED],
    [workflow('W', vote('A', '').replace("'Yes' { }", "'Yes' { notification N; }")), 'other-steps', UNTRIED],
    [navigation("title 'Shop'"), 'other-navigation', UNTRIED],
    [navigation("menu { menu item 'Out' (OnClick: sign out) }"), 'other-navigation', UNTRIED],
    [page('P', "pluggablewidget 'acme.Gauge' g (least: 1)"), 'other-widgets', OURS],
    [page('P', "pluggablewidget 'acme.Gauge' g (Attribute: 1)"), 'other-widgets', OURS],
    [page('P', "actionbutton b (Action: microflow Shop.Tick with (Confirmation: 'Sure?'))"), 'other-widgets', OURS],
    [page('P', 'listview l (DataSource: database Shop.Order search by Code) { }'), 'other-widgets', OURS],
    [page('P', "dynamictext t (Content: 'x', DynamicClasses: 'a')"), 'other-widgets', OURS],
    ["alter page Shop.Home { set ContentParams = ({1} = 'x') on t; };", 'other-widgets', OURS],
    ['alter page Shop.Home { set PopupWidth = 300; };', 'other-widgets', OURS],
  ]) {
    const lines = errorLines(await refusal(apply(script)));
    expect.soft(lines, script).toContainEqual(expect.stringMatching(new RegExp(`\\(${feature}\\)\\..*${whose}`)));
  }
  for (const [script, message] of [
    ["update Shop.Order set Code = 'a';", 'A data step needs the records of a workspace'],
    ["alter page Shop.Home { insert after t { dynamictext T (Content: 'x') } };", 'Shop.Home already has a widget T.'],
  ])
    expect.soft(errorLines(await refusal(apply(script))).join(), script).toMatch(message);
  expect(sent()).toEqual([]);
});
