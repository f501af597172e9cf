import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { fromCheckedDocument, fromDocument, toDocument } from '../../src/mdl/documents.ts';
import { MDL_LIMITS } from '../../src/mdl/limits.ts';
import { widgetsIn } from '../../src/mdl/pages/tree.ts';
import { printElement } from '../../src/mdl/print/print-element.ts';
import { Script } from '../../src/mdl/script/script.ts';
import { Source } from '../../src/mdl/source.ts';
import { errorsOf, meaning, run, textsOf } from '../support/mdl.js';
import { after, CLINIC, CLINIC_SCRIPT, rowsOf, warningsOf } from './clinic.js';

test('what describe prints changes nothing, and builds the same model from nothing', () => {
  const others = 'user role Staff; user role Customer; demo user nina; navigation; settings; fragment Buttons';
  const queries = ['module Vet with all', ...others.split('; ')].map((what) => `describe ${what};`).join('\n');
  const printed = run(queries, CLINIC)
    .output.map(({ mdl }) => mdl)
    .join('');
  expect(textsOf(run(printed, CLINIC).model)).toEqual(textsOf(CLINIC));
  expect(meaning(printed)).toEqual(textsOf(CLINIC));
});

test('a stored page, snippet or layout is parsed only when it is read, and is then whole', () => {
  const { model } = run("create layout Vet.Frame (Folder: 'Web') { placeholder Main };", CLINIC);
  for (const kind of ['page', 'snippet', 'layout']) {
    const document = toDocument(model.all(kind)[0]);
    expect(fromCheckedDocument(document)).toEqual(fromDocument(document));
    expect(fromCheckedDocument({ ...document, text: 'no MDL' }).name.text).toBe(document.name);
  }
});

test('whatever is stored and not run says so, and nothing else is warned of', () => {
  const warnings = run(CLINIC_SCRIPT).warnings;
  expect(warnings.filter(({ code }) => code !== 'not-run').map(({ message }) => message)).toEqual([
    expect.stringContaining('Vet.Card needs It'),
    expect.stringContaining('Vet.Receipt runs with the caller'),
  ]);
  const said = warnings.map(({ message }) => message).join('\n');
  for (const what of ['java action Vet.Notify', 'Every setting']) {
    expect(said).toContain(what);
  }
});

test("the manual's pages and workflow apply with no unknown name, and its limits are those in use", () => {
  const scripts = ['mdl', 'pages', 'documents', 'workflows'].flatMap((page) => [
    ...readFileSync(`docs/${page}.md`, 'utf8').matchAll(/^```mdl\n(.*?)^```/gms),
  ]);
  const { model, warnings } = run(scripts.map(([, text]) => text).join('\n'));
  expect([model.all('workflow').length, warnings.filter(({ code }) => code !== 'not-run')]).toEqual([1, []]);
  const figures = [...readFileSync('docs/mdl.md', 'utf8').matchAll(/\| ([\d,]+) \|$/gm)].map(([, figure]) => figure);
  expect(figures).toEqual(Object.values(MDL_LIMITS).map((limit) => limit.toLocaleString('en-US')));
});

describe('a script as people save it gives the same model', () => {
  const upper = (text) =>
    text.replace(/'[^']*'|\$\$.*\$\$|\/\*\*.*|[\w.$]+/g, (word) =>
      /^(create|entity|select|from|where|as|inner|join|group|by|sort|desc|page|microflow|menu|item|home|database|dataview|outcomes|begin|end|returns|grant|on|to|true|alter|settings|model|user|task|use|fragment)$/.test(
        word,
      )
        ? word.toUpperCase()
        : word,
    );
  test.each([
    ['a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['tabs', (text) => text.replace(/^( {2})+/gm, (spaces) => '\t'.repeat(spaces.length / 2))],
    [
      'keywords in capitals',
      (text) =>
        text
          .split('\n')
          .map((line) => (/mapping|resource/.test(line) ? line : upper(line)))
          .join('\n'),
    ],
    [
      'keys in lower case',
      (text) => text.replace(/(DataSource|Attribute|Caption|Params|Title):/g, (key) => key.toLowerCase()),
    ],
    ['comments and blank lines', (text) => text.replaceAll('\n', ' -- é\n\n')],
  ])('%s', (_, save) => {
    expect(save(CLINIC_SCRIPT)).not.toBe(CLINIC_SCRIPT);
    // A microflow keeps its comments.
    const texts = Object.entries(meaning(save(CLINIC_SCRIPT))).map(([key, text]) => [
      key,
      text.replace(/\n *-- é/g, ''),
    ]);
    expect(Object.fromEntries(texts)).toEqual(textsOf(CLINIC));
  });

  test.each([
    ['create page Vet.P (Title: “Hi”) { }', 'typographic quotes'],
    ['create json structure Vet.J snippet ‘{}’', 'typographic quotes'],
    ['create microflow Vet.M () begin log info ‘x’; end;', 'typographic quotes'],
  ])('%s', (script, cause) => expect(errorsOf(script, CLINIC)).toEqual([expect.stringContaining(cause)]));
});

describe('pages', () => {
  const names = (statements) =>
    widgetsIn(run(statements, CLINIC).model.find('page', 'Vet.Card'))
      .map(({ name }) => name?.text)
      .join(' ');

  test.each([
    ['', 'form called box short history cost who book card_bar card_save'],
    [
      'insert before called { textbox a textbox b }',
      'form a b called box short history cost who book card_bar card_save',
    ],
    ['insert into box { title t }; drop widget history, card_bar', 'form called box short t book'],
    ['replace history.Charge with { column c } drop box', 'form called history c who book card_bar card_save'],
    [
      'move book before called; insert after who { use fragment Buttons }',
      'form book called box short history cost who bar save card_bar card_save',
    ],
  ])('alter page { %s }', (operations, expected) => {
    expect(names(`alter page Vet.Card { ${operations} };`)).toBe(expected);
  });

  test.each([
    ["alter page Vet.Card { set Caption = 'Go' on book }", "book (Caption: 'Go', Action:"],
    [
      "alter page Vet.Card { set (Caption: 'A', Size: 2) on history column(Charge) }",
      "cost (Attribute: Charge, Caption: 'A', Size: 2)",
    ],
    [
      "alter page Vet.Card { set Title = 'T'; add variables $on: Boolean = 'true' }",
      "Variables: ($on: Boolean = 'true')",
    ],
    [
      "alter styling on page Vet.Card widget book set Class = 'c', 'Full width' = ON, 'Gap' = 'L' set 'Gap' = off",
      "Class: 'c',\n      DesignProperties: ['Full width': on]",
    ],
    [
      "update widgets set 'Class' = 'c' where WidgetType like '%col%' and Name = 'who' in Vet",
      "who (Attribute: Patient/Nickname, Class: 'c')",
    ],
    [
      'create or modify page Vet.Card (Params: ($It: Vet.Animal)) {\n row {\n column\n column } }',
      'row {\n    column\n    column\n  }\n};\ngrant view',
    ],
    [
      `create fragment List ($rows: datasource) as { listview l (DataSource: $rows) { slot } };
      alter page Vet.Card { insert after book { use fragment List ($rows: database Vet.Horse) { title t } } }`,
      'listview l (DataSource: database Vet.Horse) {\n      title t',
    ],
  ])('%s', (statements, text) => expect(after(statements, 'Vet.Card')).toContain(text));

  test('a name that looks like a keyword keeps its case', () => {
    const script =
      'create page Vet.P () { listview l (DataSource: DATABASE Far.X SORT BY From DESC, Call) { title t (Params: [{1} = From]) } };';
    expect(after(script, 'Vet.P')).toMatch(/database Far.X sort by From desc, Call\).*= From]/s);
  });

  test('the name of a document that may come later is kept, with a warning', () => {
    const script = `create page Vet.P () {
      dataview d (DataSource: microflow Vet.Amdit) { textbox t (Attribute: Charge) }
      actionbutton b (Action: show_page Vet.Crad) use fragment Butons };
      grant view on page Vet.Gone to Vet.Nurse;`;
    expect(warningsOf(script)).toEqual([
      '2 Unknown microflow Vet.Amdit. Did you mean Vet.Admit?',
      '3 Unknown page Vet.Crad. Did you mean Vet.Card?',
      '3 Unknown fragment Butons. Did you mean Buttons?',
      '4 Unknown page Vet.Gone.',
    ]);
    expect(after(script, 'Vet.P')).toContain('show_page Vet.Crad');
  });

  test.each([
    ['actionbutton b (ButtonStyle: Sucess)', 'Did you mean Success?'],
    ["dynamictext t (Content: '{1} {2}', ContentParams: [{1} = 'a'])", 'placeholder {2}'],
    ['dataview d (DataSource: database Vet.Visit)', 'cannot use a database data source'],
    [
      'datagrid g { controlbar c { container x { linkbutton b (Action: microflow Vet.Admit(It: $currentObject)) } } }',
      'control bar',
    ],
    ['combobox c (optionsDataSource: Vet.Visit)', 'by name'],
    ["textbox t (Label: 'a' Attribute: B)", 'A comma is missing'],
    ['textbox t (Visible: [A > (1])', 'has no closing ")"'],
    [`${'container c { '.repeat(5000)}${'}'.repeat(5000)}`, `nested ${MDL_LIMITS.nesting} deep`],
  ])('refuses fault %#', (widget, complaint) => {
    expect(errorsOf(`create page Vet.P () { ${widget} };`, CLINIC)).toEqual([expect.stringContaining(complaint)]);
  });

  test('a fault that alter page brings in is reported there', () => {
    expect(errorsOf('alter page Vet.Card {\n set ButtonStyle = Loud on book }', CLINIC)).toEqual([
      expect.stringMatching(/^2:20 .*Loud/),
    ]);
    expect(errorsOf('alter page Vet.Card { drop widget boook }', CLINIC)).toEqual([
      '1:35 Unknown widget boook in Vet.Card. Did you mean book?',
    ]);
  });

  test('fragments cannot multiply without bound', () => {
    const doubling = Array.from(
      { length: 40 },
      (_, n) => `define fragment F${n + 1} as { use fragment F${n} use fragment F${n} };`,
    );
    expect(errorsOf(`define fragment F0 as { title t }; ${doubling.join('\n')}`)[0]).toContain(
      `${MDL_LIMITS.widgetsPerPage} widgets`,
    );
  });
});

describe('workflows', () => {
  const SOON = 'addDays([%CurrentDateTime%], 1)';
  test.each([
    ["set display 'New' set description 'D'", "display 'New'\n  description 'D'\nbegin"],
    [`set activity 'Look' due date ${SOON}`, `role Staff\n    due date ${SOON}`],
    [`insert after Boot wait for timer '${SOON}';`, `call microflow Vet.Boot;\n        wait for timer '${SOON}';`],
    ["insert outcome 'Later' on Review { } drop outcome 'No' on Review", "}\n      'Later' { };"],
    [
      "replace activity Decision with parallel split path 1 { } path 2 { wait for notification; }; drop path 'Path 1' on 'Parallel split'",
      'parallel split\n    path 1 {\n      wait',
    ],
    [`insert boundary event on Review timer '${SOON}'`, `'No' { }\n    boundary event timer '${SOON}' { };`],
  ])('alter workflow … %s', (operations, text) => {
    expect(after(`mdl 1; alter workflow Vet.Referral ${operations.replace(/;$/, '')};`, 'Vet.Referral')).toContain(
      text,
    );
  });
});

test("Mendix's workflow entities are persistent in a model that uses them, and in no other", () => {
  const stored = (model) =>
    model.all('entity').filter(({ name, persistent }) => persistent && /Workflow|Session/.test(name.text));
  const { model } = run('create association Vet.Process from Vet.Visit to System.Workflow', CLINIC);
  expect([stored(CLINIC).length, stored(model).length]).toEqual([0, 10]);
  expect(stored(run(stored(model).map(printElement).join('\n')).model)).toHaveLength(10);
  expect(errorsOf('create or modify entity System.ODataResponse (Count: Long)')[0]).toContain('built in');
});

describe('kept documents', () => {
  test('they end where the next statement starts, with or without a terminator', () => {
    const { model } = run(`create database connection M.Db type 'x' begin query Q sql 'a;b' returns M.Row; end
      create image collection M.Icons
      @position(1, 2)
      create entity M.Row
      create queue M.Jobs (Parallelism: 2)
      /
      create consumed odata service M.Remote ("Content-Type": 'a\\'b');`);
    expect(['M.Db', 'M.Icons', 'M.Jobs', 'M.Remote'].map((name) => printElement(model.named(name)))).toEqual([
      "create or modify database connection M.Db type 'x' begin query Q sql 'a;b' returns M.Row; end;",
      'create or modify image collection M.Icons;',
      'create or modify queue M.Jobs (Parallelism: 2);',
      `create or modify odata client M.Remote ("Content-Type": 'a''b');`,
    ]);
    expect(model.named('M.Row').position).toEqual(['1', '2']);
  });

  test('a setting takes the place of its earlier value, and alters can be run twice', () => {
    const script = "alter settings runtime ( BcryptCost: 10 ); alter module Vet add jar dependency (group = 'g');";
    const { model } = run(script, CLINIC);
    expect(rowsOf(`${script} show settings`).map(({ Setting }) => Setting)).toEqual([
      "runtime ( AfterStartupMicroflow: 'Vet.Boot' )",
      'runtime ( BcryptCost: 10 )',
    ]);
    expect(textsOf(run(script, model).model)).toEqual(textsOf(model));
  });
});

test('documents move between folders, and keep their folder when they are stated again', () => {
  const folders = (statements) => {
    const { model, output } = run(`${statements}; show folders`, CLINIC);
    for (const one of model.elements()) expect(fromDocument(toDocument(one)).folder).toBe(one.folder);
    return output.at(-1).rows.map(({ Folder, Documents }) => `${Folder} ${Documents}`);
  };
  expect(folders("move json structure Vet.Shape to folder 'Types'; move page Vet.Card to Vet")).toEqual([
    'Vet/Desk/Front 1',
    'Vet/Types 2',
  ]);
  expect(folders("move folder Vet.Desk to folder 'Old'; drop folder 'Desk' in Vet")).toEqual([
    'Vet/Old/Desk 1',
    'Vet/Old/Desk/Front 1',
    'Vet/Types 1',
  ]);
  expect(
    folders(
      'create module B; move folder Vet."Desk/Front" to B; create or modify enumeration Vet.Stage (Booked, Seen)',
    ),
  ).toEqual(['B/Front 1', 'Vet/Desk 1', 'Vet/Types 1']);
  expect(errorsOf("drop folder 'Types' in Vet", CLINIC)[0]).toContain('still holds Vet.Stage');
});

describe('grants on documents', () => {
  test('they add up, may come first, and outlive a new definition', () => {
    const script = `grant execute on microflow Vet.Later to Vet.Keeper, Vet.Nurse; create microflow Vet.Later () begin end;
      create or modify microflow Vet.Later () begin return; end; revoke execute on microflow Vet.Later from Vet.Nurse;`;
    expect(rowsOf(`${script} show access on microflow Vet.Later`).map(({ Role }) => Role)).toEqual(['Vet.Keeper']);
    expect(errorsOf('revoke execute on microflow Vet.Admit from Vet.Nures', CLINIC)[0]).toContain(
      'Did you mean Vet.Nurse?',
    );
    expect(errorsOf('grant execute on microflow Vet.Amdit to Vet.Nurse', CLINIC)[0]).toContain(
      'Did you mean Vet.Admit?',
    );
  });

  test('a flow must exist, and its access is an element for as long as it has roles', () => {
    const withFlow = (text, base) =>
      new Script([new Source(text)]).run(base, { newId: randomUUID, flows: ['app.Ping'] }).model;
    const granted = withFlow('grant execute on flow APP.ping to Vet.Nurse', CLINIC);
    const document = toDocument(granted.find('flow access', 'app.Ping'));
    expect(printElement(fromDocument(document))).toBe('grant execute on flow app.Ping to Vet.Nurse;');
    expect(textsOf(withFlow('revoke execute on flow app.Ping from Vet.Nurse', granted))).toEqual(textsOf(CLINIC));
    expect(errorsOf('grant execute on flow app.Ping to Vet.Nurse', CLINIC)).toEqual(['1:23 Unknown flow app.Ping.']);
  });
});

test.each([
  ['alter entity Vet.Visit add event handler on after commit call Vet.Validate', 'must take one Vet.Visit'],
  ['alter entity Vet.Animal add event handler on before delete call Vet.Admit', 'must return a Boolean'],
  ['alter entity Vet.Animal add event handler on before commit call Vet.IsBulky', 'already has a handler'],
  ['alter entity Vet.Animal add index (Heavy)', 'it is calculated'],
  ["alter settings model AfterStartupMicroflow = 'Vet.Admit'", 'can take no parameters'],
  ['create entity Vet.Sub extends Vet.Takings', 'view entities stand alone'],
  ['create association Vet.X from Vet.Visit to Vet.Takings', 'cannot point at the view entity'],
])('%s', (script, complaint) => expect(errorsOf(script, CLINIC)[0]).toContain(complaint));

test.each(['exit', 'help', 'status', 'disconnect', 'set format = json', "connect mcp 'http://127.0.0.1:1/mcp'"])(
  'without the command line, %s is refused',
  (statement) => expect(errorsOf(statement)).toEqual([expect.stringContaining('is refused here')]),
);
