import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { localOwner } from '../../src/core/caller.ts';
import { boundPages } from '../../src/mdl/pages/bind.ts';
import { importProject } from '../../src/mendix/import.ts';
import { newApp, refusal } from '../support/app.js';
import { json } from '../support/command.js';
import { sqlite } from '../support/engines.js';
import { attribute, entity, stored, text, writeProject } from './project-file.js';
import { corpus, newStudio, openTarget } from './support.js';

const form = (kind, fields) => stored(`Forms$${kind}`, fields);
const template = (words, ...Parameters) => form('ClientTemplate', { Template: text(words), Parameters });
const direct = (Entity) => stored('DomainModels$DirectEntityRef', { Entity });
const over = (Association, DestinationEntity) =>
  stored('DomainModels$IndirectEntityRef', {
    Steps: [stored('DomainModels$EntityRefStep', { Association, DestinationEntity })],
  });
const ref = (Attribute, EntityRef) => stored('DomainModels$AttributeRef', { Attribute, EntityRef });
const page = (Name, Widgets, fields) =>
  form('Page', {
    Name,
    Title: text(Name),
    FormCall: form('LayoutCall', {
      Form: 'Atlas_Core.Atlas_Default',
      Arguments: [form('FormCallArgument', { Parameter: 'Atlas_Core.Atlas_Default.Main', Widgets })],
    }),
    ...fields,
  });
const orderView = (...Widgets) =>
  form('DataView', { Name: 'view', DataSource: form('DataViewSource', { EntityRef: direct('Shop.Order') }), Widgets });

/** Each value is `[type, fields of the value, default]`. */
function pluggable(WidgetId, Name, values) {
  const types = Object.entries(values).map(([PropertyKey, [Type, , DefaultValue]]) =>
    stored('CustomWidgets$WidgetPropertyType', {
      PropertyKey,
      ValueType: stored('CustomWidgets$WidgetValueType', { Type, DefaultValue }),
    }),
  );
  const Properties = Object.values(values).map(([, fields], index) =>
    stored('CustomWidgets$WidgetProperty', {
      TypePointer: types[index].$ID,
      Value: stored('CustomWidgets$WidgetValue', fields),
    }),
  );
  const ObjectType = stored('CustomWidgets$WidgetObjectType', { PropertyTypes: types });
  return stored('CustomWidgets$CustomWidget', {
    Name,
    Type: stored('CustomWidgets$CustomWidgetType', { WidgetId, ObjectType }),
    Object: stored('CustomWidgets$WidgetObject', { Properties }),
  });
}

function shop(documents, projectDocuments) {
  const order = entity('Order', [
    attribute('Number', 'Integer'),
    attribute('State', 'Enumeration', { Enumeration: 'Shop.State' }),
  ]);
  const customer = entity('Customer', [attribute('Name', 'String', { Length: 20 })]);
  const Associations = [
    stored('DomainModels$Association', {
      Name: 'Order_Customer',
      ParentPointer: order.$ID,
      ChildPointer: customer.$ID,
      Type: 'Reference',
      Owner: 'Default',
    }),
  ];
  const Values = ['Open', 'Paid'].map((Name) => stored('Enumerations$EnumerationValue', { Name }));
  const state = stored('Enumerations$Enumeration', { Name: 'State', Values });
  const Shop = { roles: ['Clerk'], Entities: [order, customer], Associations, documents: [state, ...documents] };
  return writeProject({ modules: { Shop }, projectDocuments });
}

async function imported(project, script = '') {
  const app = await newApp(sqlite, script);
  const runtime = await openRuntime(app.target);
  onTestFinished(() => runtime.close());
  const { warnings, unsupported } = await importProject(runtime, localOwner(), project, {});
  const mdl = async (name) =>
    (await app.mdl(`describe ${name}`))[0].replace(/\s+/g, ' ').replaceAll('( ', '(').replaceAll(' )', ')');
  const bound = (name) => runtime.read(localOwner(), ({ schema }) => boundPages(schema.domain).page(name));
  return { mdl, bound, unsupported, warnings: warnings.map(({ message }) => message) };
}

test('the widgets of older versions become ones that run, in place of an earlier outline', async () => {
  const customerName = ref('Shop.Customer.Name', over('Shop.Order_Customer', 'Shop.Customer'));
  const edit = form('GridEditButton', {
    Name: 'edit',
    CaptionTemplate: template('Edit'),
    FormSettings: form('FormSettings', { Form: 'Shop.Edit' }),
  });
  const search = form('ComparisonSearchField', {
    Name: 'from',
    Type: 'Normal',
    Operator: 'GreaterOrEqual',
    AttributeRef: ref('Shop.Order.Number'),
  });
  const grid = (Name, Entity, AttributeRef, source, fields) =>
    form('DataGrid', {
      Name,
      SelectionMode: 'Single',
      DataSource: form('GridXPathSource', { EntityRef: direct(Entity), ...source }),
      Columns: [form('DataGridColumn', { Name: `${Name}Column`, AttributeRef, WidthValue: 100 })],
      ...fields,
    });
  const cell = (LeftColumnIndex, ...Widgets) =>
    form('DbTableCell', { TopRowIndex: 0, LeftColumnIndex, Width: 1, Widgets });
  const whenPaid = form('ConditionalVisibilitySettings', {
    Attribute: 'Shop.Order.State',
    ModuleRoles: ['Shop.Clerk'],
    Conditions: ['Open', 'Paid', '(empty)'].map((AttributeValue) =>
      stored('Enumerations$Condition', { AttributeValue, EditableVisible: AttributeValue !== 'Open' }),
    ),
  });
  const table = form('Table', {
    Name: 'table',
    ColumnWidths: [25, 75].map((Value) => form('TableColumn', { Value })),
    Rows: [form('TableRow')],
    Cells: [
      cell(
        1,
        form('ReferenceSelector', {
          Name: 'customer',
          AttributeRef: customerName,
          ConditionalVisibilitySettings: whenPaid,
        }),
      ),
    ],
  });
  const number = form('ClientTemplateParameter', { AttributeRef: ref('Shop.Order.Number') });
  const navigation = stored('Navigation$NavigationDocument', {
    Profiles: [
      stored('Navigation$NavigationProfile', {
        Kind: 'Responsive',
        HomePage: stored('Navigation$HomePage', { Page: 'Shop.Orders' }),
        Menu: stored('Menus$MenuItemCollection', {
          Items: [stored('Menus$MenuItem', { Caption: text('Out'), Action: form('SignOutClientAction') })],
        }),
      }),
    ],
  });
  const documents = [
    page('Edit', [
      orderView(table, form('DynamicText', { Name: 'text', Content: template('{1} {State} {2}', number) })),
    ]),
    page('Orders', [
      grid(
        'orders',
        'Shop.Order',
        customerName,
        { XPathConstraint: '[Number > 0]', SearchBar: form('SearchBar', { NewButtons: [search] }) },
        {
          DefaultButtonTrigger: 'Single',
          ControlBar: form('GridControlBar', {
            DefaultButtonPointer: edit.$ID,
            NewButtons: [form('GridSearchButton'), edit, form('GridNewButton', { Name: 'add' })],
          }),
        },
      ),
      grid('customers', 'Shop.Customer', ref('Shop.Order.Number', over('Shop.Order_Customer', 'Shop.Order'))),
    ]),
  ];
  const { mdl, warnings, unsupported } = await imported(
    shop(documents, [navigation]),
    'create page Shop.Edit (Outline: true) {};',
  );
  expect([warnings, unsupported.steps]).toEqual([[], []]);
  const pages = `${await mdl('page Shop.Edit')} ${await mdl('page Shop.Orders')} ${await mdl('navigation Responsive')}`;
  for (const part of [
    'Imported: true, Params: ($Order: Shop.Order)) { dataview view (DataSource: $Order)',
    'column (DesktopWidth: 3, TabletWidth: 3) column (DesktopWidth: 9, TabletWidth: 9) { referenceselector customer',
    'Association: Shop.Order_Customer, CaptionAttribute: Name',
    'Visible: [$currentObject/State = Shop.State.Paid or $currentObject/State = empty], VisibleTo: (Shop.Clerk)',
    "Content: '{1} {2} {3}', ContentParams: ({1} = Number, {2} = '{State}', {3} = '{2}')",
    'database from Shop.Order where [Number > 0], Selection: Single, OnClick: show page Shop.Edit',
    'numberfilter from (Attribute: Number, FilterType: GreaterEqual',
    'actionbutton add (Action: create object Shop.Order)',
    'listview (DataSource: $currentObject/Shop.Order_Customer/Shop.Order',
    "home page Shop.Orders menu { menu item 'Out' (OnClick: sign out) }",
  ])
    expect(pages).toContain(part);
  expect(pages).not.toContain('Outline');
});

test('a reference set selector gets a combo box, and an optional parameter its default', async () => {
  const parameter = (Name, kind, fields) =>
    stored('Microflows$MicroflowParameter', { Name, VariableType: stored(`DataTypes$${kind}Type`), ...fields });
  const Objects = [
    parameter('Limit', 'Integer', { IsRequired: false, DefaultValue: '5' }),
    parameter('Note', 'String', { IsRequired: false }),
    stored('Microflows$StartEvent'),
  ];
  const flow = stored('Microflows$Microflow', {
    Name: 'Count',
    ObjectCollection: stored('Microflows$MicroflowObjectCollection', { Objects }),
  });
  const selector = form('ReferenceSetSelector', {
    Name: 'customers',
    DataSource: form('ReferenceSetSource', { EntityRef: over('Shop.Order_Customer', 'Shop.Customer') }),
    Columns: [form('DataGridColumn', { Name: 'name', AttributeRef: ref('Shop.Customer.Name'), WidthValue: 100 })],
    ControlBar: form('GridControlBar', { NewButtons: [form('DataGridAddButton'), form('DataGridSelectButton')] }),
  });
  const Action = form('MicroflowAction', { MicroflowSettings: form('MicroflowSettings', { Microflow: 'Shop.Count' }) });
  const project = shop([flow, page('Edit', [orderView(selector, form('ActionButton', { Name: 'count', Action }))])]);
  const written = await (await imported(project)).mdl('page Shop.Edit');
  expect(written).toContain('combobox (Association: Shop.Order_Customer, CaptionAttribute: Name');
  expect(written).toContain('call microflow Shop.Count(Limit = 5, Note = empty)');
  expect(written).not.toContain('unsupported');
});

test('the buttons for workflows keep the settings that differ from the default', async () => {
  const actions = [
    [
      'SetTaskOutcome',
      { OutcomeValue: 'Yes', ClosePage: true, Commit: false },
      "complete task 'Yes' with (Commit: false)",
    ],
    ['OpenUserTask', { AssignOnOpen: false, OpenWhenAssigned: false }, 'open user task with (AssignOnOpen: false)'],
    ['OpenWorkflow', { DefaultPage: 'Shop.Edit' }, 'open workflow with (DefaultPage: Shop.Edit)'],
    ['CallWorkflow', { Workflow: 'Shop.Buy', ClosePage: false }, 'call workflow Shop.Buy with (ClosePage: false)'],
  ];
  const buttons = actions.map(([Name, fields]) =>
    form('ActionButton', { Name, Action: form(`${Name}ClientAction`, fields) }),
  );
  const written = await (await imported(shop([page('Edit', [orderView(...buttons)])]))).mdl('page Shop.Edit');
  for (const [, , words] of actions) expect(written).toContain(words);
});

test('a widget that is unknown, faulty or unreadable costs only itself', async () => {
  const label = (Name, fields) => form('Label', { Name, Caption: text(Name), ...fields });
  const shownIf = (Expression) => ({
    ConditionalVisibilitySettings: form('ConditionalVisibilitySettings', { Expression }),
  });
  const gauge = pluggable('acme.Gauge', 'gauge', {
    value: ['Attribute', { AttributeRef: ref('Shop.Order.Number') }],
    max: ['Integer', { PrimitiveValue: '5' }, '100'],
    isRound: ['Boolean', { PrimitiveValue: 'true' }, 'true'],
    legend: ['Widgets', { Widgets: [label('inner')] }],
  });
  const widgets = [
    gauge,
    label('unreadable', shownIf('(1 = ')),
    label('faulty', shownIf('$currentObject/Gone')),
    form('ActionButton', { Name: 'sync', Action: form('SyncClientAction') }),
    label('sound'),
  ];
  const { mdl, warnings, unsupported } = await imported(shop([page('Edit', [orderView(...widgets)])]));
  const written = await mdl('page Shop.Edit');
  expect(written).toContain("pluggablewidget 'acme.Gauge' gauge (value: Number, max: 5) { legend { label inner");
  expect(written).toMatch(/label faulty.*label sound/);
  expect(written).not.toContain('unreadable');
  expect(warnings).toEqual([
    expect.stringMatching(/Left out of the page Shop.Edit: the widget unreadable/),
    expect.stringMatching(/Gone/),
  ]);
  expect(JSON.stringify(unsupported)).toMatch(/acme\.Gauge/);
  expect(JSON.stringify(unsupported)).toMatch(/sync/);
});

test('a caption stays text, whatever it holds', async () => {
  const captions = [`it's "$$" \\n }) --`, 'a\n  b /* c', '{Number} {"Number"} {1} {} {', '$currentObject/Number'];
  const labels = captions.map((caption, n) => form('Label', { Name: `label${n}`, Caption: text(caption) }));
  const { bound, warnings } = await imported(shop([page('Edit', [orderView(...labels)])]));
  const textsIn = (one) => (one.name?.startsWith('label') ? [one.text] : (one.children ?? []).flatMap(textsIn));
  const shown = textsIn({ children: (await bound('Shop.Edit')).children });
  expect(shown.map((parts) => parts.map((part) => part.value?.value ?? part).join(''))).toEqual(captions);
  expect(warnings).toEqual([]);
});

test("design properties follow the project's theme, and without one they are kept", async () => {
  const option = (Key, Option) =>
    form('DesignPropertyValue', { Key, Value: form('OptionDesignPropertyValue', { Option }) });
  const DesignProperties = [
    option('Former name', 'Loud'),
    option('Gap', 'Wide'),
    form('DesignPropertyValue', { Key: 'Card', BooleanValue: true }),
    form('DesignPropertyValue', {
      Key: 'Spacing',
      Value: form('CompoundDesignPropertyValue', { Properties: [option('margin-top', 'M')] }),
    }),
  ];
  const project = shop([
    page('P', [
      form('DivContainer', { Name: 'box', Appearance: form('Appearance', { Class: 'own', DesignProperties }) }),
    ]),
  ]);
  const described = async () => (await openTarget(project)).ask('describe page Shop.P');
  expect(await described()).toContain(
    "('Former name': 'Loud', 'Gap': 'Wide', 'Card': on, 'Spacing': ('margin-top': 'M'))",
  );
  const folder = join(dirname(project), 'themesource/atlas_core/web');
  mkdirSync(folder, { recursive: true });
  const definitions = {
    Widget: [{ name: 'Spacing', margin: [{ name: 'M', top: { class: 'top-m' } }] }],
    DivContainer: [
      { name: 'Tone', oldNames: ['Former name'], options: [{ name: 'Loud', class: 'loud' }] },
      { name: 'Gap', property: 'gap', options: [{ name: 'Wide', variable: '--wide' }] },
      { name: 'Card', class: 'card' },
    ],
  };
  writeFileSync(join(folder, 'design-properties.json'), `\uFEFF${JSON.stringify(definitions)}`);
  expect(await described()).toContain("container box (Class: 'own loud card top-m', Style: 'gap: var(--wide);')");
});

test('a page from a project is not written to Studio Pro, where it would lose its other languages', async () => {
  const project = shop([page('P', [form('DynamicText', { Name: 'hello', Content: template('Hello') })])]);
  const described = await (await openTarget(project)).ask('describe page Shop.P');
  const { apply, sent } = await newStudio();
  expect((await refusal(apply(described))).diagnostics[0].message).toMatch(/read from a project/);
  expect(sent()).toEqual([]);
  await apply(described.replace(', Imported: true', ''));
  expect(sent()).not.toEqual([]);
});

describe.skipIf(!corpus)('the ledger', () => {
  /**
   * Elements by their names, and without what the two differ in by their nature. A project's rows and columns have no
   * names, and its dates have times. mxcli gives every gallery a selection and every page a role, and makes a
   * container of a list view's template.
   */
  const plain = (tree, isScripted) =>
    JSON.parse(
      JSON.stringify(tree, (key, value) => {
        if (/^(id|list|at|slots?|declaredIn|definition|wallClock|roles|selectable|glyph)$/.test(key)) return undefined;
        if (key === 'decimals' && value === 2) return undefined;
        if (value?.dataUrl) return { ...value, datasetName: undefined };
        if (value?.kind === 'list-view' && /^tpl/.test(value.children[0].name))
          return { ...value, children: value.children[0].children };
        if (value?.kind === 'gallery') return { ...value, selection: undefined };
        if (value?.memberIds) return value.name.text;
        if (/^(row|column)$/.test(value?.kind) || value?.isSortable !== undefined) return { ...value, name: undefined };
        return typeof value === 'bigint' ? String(value) : value;
      }),
      // Three of the scripts are not in the corpus.
      (_, value) => (isScripted && /the missing microflow/.test(value?.what) ? expect.anything() : value),
    );

  async function pagesOf(...command) {
    const target = await sqlite.newTarget();
    await json(target, 'init', '--template', 'mendix');
    await json(target, ...command);
    const runtime = await openRuntime(target);
    onTestFinished(() => runtime.close());
    return runtime.read(localOwner(), ({ schema }) => boundPages(schema.domain));
  }

  const find = (tree, isWanted) =>
    isWanted(tree)
      ? tree
      : Object.values(tree ?? {})
          .filter((one) => typeof one === 'object')
          .map((one) => find(one, isWanted))
          .find(Boolean);

  test('has the same pages from its project as from its scripts', async () => {
    const [project, scripts] = await Promise.all([
      pagesOf('import', join(corpus, 'ledger/mpr/Ledger.mpr')),
      pagesOf('apply', join(corpus, 'ledger/mdl')),
    ]);
    const own = scripts.signatures().filter(({ name }) => name.startsWith('Ledger.'));
    expect(own.length).toBeGreaterThan(10);
    // The project brings its own layouts, and the scripts get ours.
    const contentOf = (pages, name) => {
      const { children, classes, ...rest } = plain(pages.page(name), pages === scripts);
      return { ...rest, content: find(children, (one) => one?.name === 'Main').children };
    };
    for (const { name } of own) expect.soft(contentOf(project, name), name).toEqual(contentOf(scripts, name));
  });
});
