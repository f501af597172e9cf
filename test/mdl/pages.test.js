import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, inject, test } from 'vitest';
import { COMMAND_LINE } from '../../src/cli/repl/host.ts';
import { builtInModel } from '../../src/mdl/built-ins.ts';
import { fromDocument, InvalidDocument, readDefinitions } from '../../src/mdl/documents.ts';
import { domainOf } from '../../src/mdl/model/domain.ts';
import { Model } from '../../src/mdl/model/model.ts';
import { bindPages, boundPages, examinePage } from '../../src/mdl/pages/bind.ts';
import { ATLAS_NAMES, findAtlasLayout } from '../../src/mdl/pages/layouts.ts';
import { printElement } from '../../src/mdl/print/print-element.ts';
import { Script } from '../../src/mdl/script/script.ts';
import { Source } from '../../src/mdl/source.ts';
import { errorsOf, run, stored } from '../support/mdl.js';

const DOMAIN = `
create module role L.Clerk;
create user role Staff (L.Clerk);
create enumeration L.State (Free, Lent);
create entity L.Author (Name: String(50));
create entity L.Book (Title: String(80), Copies: Integer, Fee: Decimal, State: L.State, Due: DateTime, Rare: Boolean);
create entity L.Atlas extends L.Book (Maps: Integer);
create entity L.Scan extends System.Image;
create non-persistent entity L.Form (Text: String);
create association L.Book_Author from L.Book to L.Author;
create microflow L.Lend ($Book: L.Book, $Days: Integer) begin end;
create microflow L.Archive ($Books: list of L.Book) begin end;
create microflow L.Newest () returns L.Book begin return empty; end;
create page L.Edit (Layout: Atlas_Core.PopupLayout, Params: ($Book: L.Book), Url: 'book/{Book/Title}') { };`;

const RICH = `
create snippet L.Card (Params: ($It: L.Book)) { dynamictext inCard (Content: '{Title} by {Book_Author/Name}') };
create layout L.Frame (Layout: Atlas_Core.Atlas_TopBar, Class: 'framed') { placeholder Main { title top placeholder Main } };
create page L.All (Title: 'All', Layout: L.Frame, Params: ($Author: L.Author), Variables: ($wide: Boolean = 'true')) {
  dataview chosen (DataSource: selection books, Editable: [State = Free], FormOrientation: Vertical) {
    textbox title (Attribute: Title, Editable: '$currentObject/Copies > 0', Required: true)
    combobox author (Association: Book_Author, Caption: 'By {Name}')
    snippetcall card (Snippet: L.Card)
  }
  checkbox wide (Attribute: $wide)
  datagrid books (
    DataSource: database from $Author/L.Book_Author/L.Book where [State = 'Lent'] sort by Due desc search by Title, Book_Author/Name,
    Selection: Multi, OnClick: show page L.Edit
  ) {
    controlbar {
      actionbutton archive (Action: call microflow L.Archive with (Confirmation: 'Sure?'), VisibleTo: (L.Clerk))
      actionbutton add (Action: create object $Author/L.Book_Author/L.Book then show page L.Edit)
    }
    column by (Attribute: Book_Author/Name) { dropdownfilter byAuthor }
    column fee (Content: '{1}', ContentParams: ({1} = Fee format (DecimalPrecision: 1)), DynamicCellClass: 'if Rare then ''a'' else ''''')
    column { linkbutton lend (Action: microflow L.Lend(Days: 3), DesignProperties: ('Size': 'Small', 'Spacing': ('margin-top': 'M'))) }
  }
  listview kinds (DataSource: database L.Book where [L.Book_Author = $Author]) { template for L.Atlas { textbox maps (Attribute: Maps) } }
  pluggablewidget 'org.example.Map' map (pinsDataSource: database L.Book, pinTitle: Due)
};
create navigation Responsive title 'Books' home page L.All home microflow L.Newest for Staff
  menu { menu 'More' (Icon: Atlas_Core.Atlas."credit-card") { menu item 'Leave' (OnClick: sign out) } };`;

const BASE = stored(DOMAIN);
const LIBRARY = stored(DOMAIN + RICH);

const PARTS = ['children', 'header', 'footer', 'empty', 'filter', 'columns', 'templates', 'content'];
const partsOf = (holder) => PARTS.flatMap((key) => holder[key] ?? []).flatMap((one) => [one, ...partsOf(one)]);
const widgetsOf = (page) => Object.fromEntries(partsOf(page).flatMap((one) => (one.id ? [[one.id, one]] : [])));
const pagesOf = (model) => boundPages(domainOf(model));
const warningsOf = (text, base) => run(text, base).warnings.map(({ message }) => message);

/** A model that holds the text unchecked, as an earlier release stored it. */
function holding(text, base = BASE) {
  const model = new Model(base);
  model.put(fromDocument({ id: 'old', name: 'L.Old', text, memberIds: {} }));
  return model;
}

describe('a bound page', () => {
  const page = pagesOf(LIBRARY).page('l.all');
  const all = widgetsOf(page);
  const { books, chosen } = all;
  const slotsOf = (call) => call.arguments.map(({ name, value }) => [name, value.slot ?? value.value]);

  test('is inside its layouts, with their menu, and has an id for each widget', () => {
    expect(page.classes).toMatch(/layout-atlas-responsive-topbar.* framed/);
    expect(all.top.kind).toBe('title');
    expect(all.menuBar2.items).toMatchObject([
      { caption: 'More', icon: { name: 'credit-card' }, items: [{ action: { kind: 'sign-out' } }] },
    ]);
    expect(Object.keys(all)).toHaveLength(partsOf(page).filter(({ id }) => id).length);
    expect([page.popup, pagesOf(LIBRARY).page('L.Edit').popup]).toEqual([undefined, {}]);
  });

  test('fills in the arguments that are left out', () => {
    expect(slotsOf(all.lend.onClick.call)).toEqual([
      ['Book', books.item.slot],
      ['Days', '3'],
    ]);
    expect(slotsOf(all.archive.onClick.call)).toEqual([['Books', books.selection.all.slot]]);
    expect(slotsOf(books.onClick.opens)).toEqual([['Book', books.item.slot]]);
    const { opens, result, over } = all.add.onClick;
    expect([slotsOf(opens), over.link.reversed]).toEqual([[['Book', result.slot]], true]);
    expect(all.inCard.text[0].value.object.slot).toBe(chosen.item.slot);
  });

  test('lets a data view listen to a list that comes after it', () => {
    expect(chosen.source.value.slot).toBe(books.selection.first.slot);
    expect(page.selectable).toEqual([books]);
  });

  test('hands down what a container says of editing and labels', () => {
    expect(all.title).toMatchObject({ editable: { operator: 'and' }, labelWidth: 0, maxLength: 80, isRequired: true });
    expect(all.maps.editable).toMatchObject({ value: false });
    expect([all.wide.editable, all.wide.target.kind]).toEqual([undefined, 'variable']);
  });

  test('has its filters, columns, options, roles and classes', () => {
    expect(books.filters.map(({ type, attributes }) => [type, attributes?.length])).toEqual([
      ['text', 2],
      ['reference', undefined],
    ]);
    expect(all.by).toMatchObject({ isSortable: true, caption: ['Name'], attribute: { links: [{ reversed: false }] } });
    expect(all.fee).toMatchObject({ isSortable: false, content: { text: [{ format: { decimals: 1 } }] } });
    expect(all.author.options.searched.map(({ member }) => member.name)).toEqual(['Name']);
    expect(all.archive).toMatchObject({ roles: ['L.Clerk'], onClick: { confirm: { question: ['Sure?'] } } });
    expect(all.lend.classes).toBe('btn-sm spacing-outer-top-medium');
    expect(all.map).toMatchObject({ kind: 'unsupported', what: 'the widget org.example.Map' });
  });

  test('has an address and a navigation', () => {
    expect(pagesOf(LIBRARY).signature('L.Edit').url).toMatchObject(['book', { member: { name: 'Title' } }]);
    expect(pagesOf(LIBRARY).navigation('Responsive')).toMatchObject({
      title: 'Books',
      home: { kind: 'page', name: 'L.All' },
      roleHomes: [{ kind: 'microflow', name: 'L.Newest', userRole: 'Staff' }],
    });
  });

  test('may come from outside the model', () => {
    const more = readDefinitions("create page X.P (Url: 'x') { actionbutton b (Action: show page X.P) };");
    const pages = bindPages(domainOf(BASE), more);
    expect(widgetsOf(pages.page('X.P')).b.onClick.opens.page).toBe('X.P');
    expect(pages.signatures().map(({ name }) => name)).toEqual(['L.Edit', 'X.P']);
  });
});

test('the built-in layouts have no problem, and give way to those of the model', () => {
  for (const name of ATLAS_NAMES) {
    expect(examinePage(domainOf(BASE), findAtlasLayout(name))).toMatchObject({ errors: [], warnings: [] });
  }
  const model = stored(`create layout Atlas_Core.Atlas_Default () { container own { placeholder Main } };
    alter layout Atlas_Core.Atlas_Default { insert into own { title added } };
    create page L.P () { };`);
  expect(Object.keys(widgetsOf(pagesOf(model).page('L.P')))).toEqual(['own', 'Main', 'added']);
});

test("shows a navigation list's captions", () => {
  const model = stored(
    "create page L.P () { navigationlist all { item back (Caption: 'Back', Action: close page) } };",
  );
  expect(widgetsOf(pagesOf(model).page('L.P')).back.children).toMatchObject([{ name: 'text_back', text: ['Back'] }]);
});

describe('the check', () => {
  const inForm = (widget) =>
    `create page L.P (Params: ($Book: L.Book)) { dataview d (DataSource: $Book) {\n${widget} } };`;

  test.each([
    ["texbox t (Lable: 'a')", 'Unknown widget texbox. Did you mean textbox?', 'no property Lable. Did you mean Label?'],
    ['actionbutton b (Action: explode now)', 'Unknown action explode now. The actions are save changes,'],
    ['actionbutton b (Action: sve changes)', 'Did you mean save changes?'],
    ['listview l (DataSource: database L.Book, PageSize: banana)', 'for PageSize, not banana'],
    ['listview l (DataSource: database L.Bok)', 'Did you mean L.Book?'],
    ['listview l (DataSource: database L.Book where [Titel = 1])', 'Did you mean Title?'],
    ['datagrid g (DataSource: database L.Book) { colum c }', 'Did you mean column?'],
    ['textbox t (Attribute: Titel)', 'Did you mean Title?'],
    ["textbox t (Attribute: Title, Visible: 'Copies +')", 'Expected a value'],
    ['container c (Visible: [Copies])', 'Visible must be a Boolean'],
    ['container c (Visible: [State = L.State.Fre])', 'Did you mean Free?'],
    ['container c (VisibleTo: (L.Clerc))', 'Did you mean L.Clerk?'],
    ["actionbutton b (Action: microflow L.Lend(Days: 'x'))", 'Days must be an Integer'],
    ['actionbutton b (Action: microflow L.Lend(Dais: 1))', 'Did you mean Days?'],
    ["actionbutton b (Action: delete with (Confirmaton: 'x'))", 'Did you mean Confirmation?'],
    ['dataview e (DataSource: $Bok)', 'Did you mean $Book?'],
    ['combobox c (Association: Book_Author, DataSource: database L.Book)', 'the data source gives L.Book'],
    ['actionbutton b (Action: L.Lend)', 'starts with its verb'],
    ['actionbutton b (Action: open page L.Edit)', 'starts with its verb'],
    ['actionbutton b (Action: delete $Book/Title)', 'Only objects can be deleted'],
    ['container c (Visible: State in (Free, Lnt))', 'Did you mean Lent?'],
    ['imageuploader i', 'needs an object of System.Image'],
    ["pluggablewidget 'a.Chart' c (spec: '{')", 'is not JSON'],
  ])('refuses %s', (widget, ...complaints) => {
    const errors = errorsOf(inForm(widget), BASE);
    expect(errors).toEqual(complaints.map((complaint) => expect.stringContaining(complaint)));
    for (const error of errors) expect(error).toMatch(/^2:/);
  });

  test.each([
    ['textbox t (Attribute: Title, Glow: true)', 'Glow is kept, and has no effect'],
    ['textbox t (Attribute: Title, ReadOnly: true)', 'Did you mean Editable?'],
    ["textbox t (Attribute: Title, Caption: 'a')", 'Did you mean Label?'],
    ['container c (Visible: Rare, Visible: true)', 'also has Visible'],
    ['actionbutton b (Action: save changes, OnClick: delete)', 'This OnClick has no effect'],
    ["actionbutton b (Action: delete, Confirmation: 'a')", 'It follows the action'],
    ['actionbutton b (Action: microflow L.Newest returns (Title = $ActionReturnValue/Title))', 'maps its return value'],
    ['button b', 'Did you mean actionbutton?'],
    ['tabcontainer c { tab t }', 'Did you mean tabpage?'],
    ['tabcontainer c (DefaultPage: tow) { tabpage two }', 'Did you mean two?'],
    ["dynamictext t (Content: 'A {Titel}')", 'Did you mean Title? So the braces show'],
    ["accordion a { group g (Caption: 'a') }", 'Did you mean headerText?'],
    [
      'listview l (DataSource: database L.Book) { template for L.Atlas (Visible: false) { } }',
      'no effect on the template',
    ],
    ['piechart p (DataSource: database L.Book, ValueAttribute: Fee, Name: Title)', 'Did you mean seriesName?'],
    ['actionbutton b (Action: microflow L.Lend)', 'L.Lend needs Days'],
    ['listview l (DataSource: database Far.Thing) { textbox t (Attribute: X) }', 'Unknown entity Far.Thing'],
    ['markdown m (labels: 1)', 'cannot run the widget markdown'],
  ])('warns of %s', (widget, complaint) => {
    expect(warningsOf(inForm(widget), BASE)).toEqual([expect.stringContaining(complaint)]);
  });

  test.each([
    ["Params: ($Book: L.Book), Url: 'b'", 'Add {Book/Id} to it'],
    ["Params: ($Book: L.Book), Url: 'b/{Bok/Id}'", 'Did you mean Book?'],
    ["Params: ($Form: L.Form), Url: 'f/{Form/Id}'", 'it is not stored'],
    ["Params: ($Name: String), Url: 'Book/{Name}'", 'The page L.Edit has the same Url'],
    ["Titel: 'a'", 'Did you mean Title?'],
  ])('refuses a page with %s', (header, complaint) => {
    expect(errorsOf(`create page L.P (${header}) { };`, BASE)).toEqual([expect.stringContaining(complaint)]);
  });

  test.each([
    ['textbox t (Attribute: TitleLabel)', 'alter entity L.Book add attribute TitleLabel: String(9);'],
    ['container c (Visible: [Copies2 > 0])', 'alter entity L.Book add attribute Copies2: Integer;'],
    ['container c (Visible: [State = L.State.Lost])', 'alter enumeration L.State add value Lost;'],
    ['listview c (DataSource: database L.Shelf)', 'create entity L.Shelf (Row: Integer);'],
    ['listview c (DataSource: database L.Book where [Owned])', 'alter entity L.Book add attribute Owned: Boolean;'],
  ])('lets a later script add what %s needs, unless this one defines entities', (widget, later) => {
    const kindsIn = (model) =>
      JSON.stringify(Object.values(widgetsOf(pagesOf(model).page('L.P'))).map(({ kind }) => kind));
    expect(warningsOf(inForm(widget), BASE)).toEqual([expect.stringContaining('Until a later script adds it')]);
    const early = run(inForm(widget), BASE).model;
    expect(kindsIn(early)).toContain('unsupported');
    expect(kindsIn(run(later, early).model)).not.toContain('unsupported');
    expect(errorsOf(`create entity L.Note (Text: String); ${inForm(widget)}`, BASE)).toHaveLength(1);
  });

  test("takes mxcli's words for conditions, roles, what to delete, images and precision", () => {
    const script = `create page L.P (Params: ($Book: L.Book, $Scan: L.Scan)) {
      dataview d (DataSource: microflow L.Newest with (FormValidations: None)) {
        container some (Visible: roles (L.Clerk), Visible: State in (Free, empty))
        textbox fee (Attribute: Fee, DecimalPrecision: -1, Editable: $Book.Rare in (true))
        actionbutton one (Action: delete $Book close page)
      }
      dataview e (DataSource: $Scan) { image scan (Image: $currentObject) }
      datagrid g (DataSource: database L.Book, Selection: Multi) { controlbar { actionbutton many (Action: delete $g) } }
    };
    alter page L.P { set (Visible: State in (Lent, Free)) on some };`;
    expect(warningsOf(script, BASE)).toEqual([]);
    const page = pagesOf(stored(DOMAIN + script)).page('L.P');
    const { some, fee, one, scan, g, many } = widgetsOf(page);
    const equals = (value) => ({ operator: '=', left: { member: { name: 'State' } }, right: { value } });
    expect(some).toMatchObject({ roles: ['L.Clerk'], visible: { left: equals('Lent'), right: equals('Free') } });
    expect([fee.format.decimals, scan.picture.kind]).toEqual(['exact', 'object']);
    expect(one.onClick).toMatchObject({ objects: { slot: page.parameters[0].slot }, closesPage: true });
    expect(many.onClick.objects.slot).toBe(g.selection.all.slot);
  });

  test('finds slips inside a widget whose data source is unknown', () => {
    const script = 'create page L.P () { listview l (DataSource: microflow L.Later) { texbox t (Attribute: X) } };';
    expect(errorsOf(script, BASE)).toEqual([expect.stringContaining('Unknown widget texbox')]);
  });

  test("compares the arguments of a microflow's show page with the page's parameters", () => {
    const showing = (given) => `create microflow L.M ($A: L.Author, $B: L.Atlas) begin show page L.Edit${given}; end;`;
    expect(errorsOf(showing('(Book = $A)'), BASE)).toEqual([expect.stringContaining('must be an object of L.Book')]);
    expect(errorsOf(showing('(Bok = $B)'), BASE)).toEqual([expect.stringContaining('Did you mean Book?')]);
    expect(warningsOf(showing(''), BASE)).toEqual([expect.stringContaining('also needs Book')]);
    const model = stored(DOMAIN + showing('(Book = $B)'));
    expect(errorsOf('create or modify page L.Edit (Params: ($Other: L.Author)) { };', model)).toEqual([]);
  });
});

describe('a change of the model', () => {
  const textOf = (model) => ['L.All', 'L.Card', 'L.Edit'].map((name) => printElement(model.named(name))).join('\n');

  test.each([
    ['alter entity L.Book rename attribute Title to Other', /(?<!: |pin)Title(?!:)|Attribute: Title/],
    ['alter entity L.Book rename attribute Due to Other', /Due/],
    ['alter entity L.Book rename attribute Rare to Other', /Rare/],
    ['alter entity L.Author rename attribute Name to End', /\bName/],
    ['rename association L.Book_Author to Other', /Book_Author/],
    ['alter enumeration L.State rename value Free to Other', /Free/],
    ['alter enumeration L.State rename value Lent to Other', /Lent/],
    ['rename entity L.Atlas to Other', /L\.Atlas/],
    ['rename module role L.Clerk to Other', /Clerk/],
    ['rename layout L.Frame to Other', /L\.Frame/],
  ])('%s follows into pages', (statement, old) => {
    const { model, warnings } = run(statement, LIBRARY);
    expect([old.test(textOf(LIBRARY)), old.test(textOf(model)), warnings]).toEqual([true, false, []]);
    const { inCard, author } = widgetsOf(pagesOf(model).page('L.All'));
    expect([inCard.text.length, author.options.searched.length]).toEqual([3, 1]);
  });

  test.each([
    'alter entity L.Book drop attribute Fee',
    'alter entity L.Book drop attribute Rare',
    'alter entity L.Author drop attribute Name',
    'alter enumeration L.State drop value Free',
    'drop association L.Book_Author',
    'drop microflow L.Archive',
    'drop snippet L.Card',
    'drop layout L.Frame',
    'drop entity L.Atlas',
  ])('%s is refused', (statement) => {
    expect(errorsOf(statement, LIBRARY).join()).toMatch(/still used by .*the page L.All/);
  });

  test('that breaks a page in another way is warned of', () => {
    expect(warningsOf('create or modify microflow L.Lend ($Book: L.Book, $Days: String) begin end;', LIBRARY)).toEqual([
      expect.stringMatching(/breaks part of the page L.All: .*Days must be a String/),
    ]);
  });
});

describe('a stored page with errors', () => {
  const model = holding(`create page L.Old (Params: ($Book: L.Book), Layout: Gone.Layout, Url: 'old') {
    dataview d (DataSource: $Book) {
      texbox a textbox b (Attribute: Gone) textbox c (Attribute: Title, Editable: [Gone])
      container e (Visible: [Gone]) { title inside } actionbutton f (Action: explode now)
    }
    listview g (DataSource: database L.Book, PageSize: banana) listview h (DataSource: database L.Book where [Gone = 1]) };`);

  test('opens, and shows nothing that a broken condition or constraint guards', () => {
    const { a, b, c, e, f, g, h, inside } = widgetsOf(pagesOf(model).page('L.Old'));
    expect(new Set([a, b, e, f.onClick, h].map(({ kind }) => kind))).toEqual(new Set(['unsupported']));
    expect([c.editable.value, g.pageSize, inside]).toEqual([false, 20, undefined]);
  });

  test.each([
    'alter entity L.Book rename attribute Title to Other',
    'rename entity L.Book to Other',
    'rename module L to Other',
    'alter entity L.Book drop attribute Fee',
    'alter page L.Old { insert after c { title t } }',
  ])('does not hold back %s', (statement) => expect(errorsOf(statement, model)).toEqual([]));

  test('takes no further error', () => {
    expect(errorsOf('alter page L.Old { insert after c { texbox t } }', model)).toHaveLength(1);
  });

  test('cannot call itself or grow without bound through snippets', () => {
    const calls = (next) => `snippetcall a (Snippet: L.S${next}) `.repeat(10);
    const snippets = Array.from({ length: 9 }, (_, n) => `create snippet L.S${n} { ${calls((n + 1) % 9)} };`);
    const page = pagesOf(stored(`${snippets.join('')} create page L.P () { ${calls(0)} };`)).page('L.P');
    expect(partsOf(page).at(-1).what).toMatch(/more than 20000 widgets/);
  });

  test('cannot grow without bound through columns, long values, depth or layouts', () => {
    const chain = (kind, holds, last, page) => {
      const links = Array.from({ length: 12 }, (_, n) => `create ${kind} L.N${n} ${holds(`L.N${n + 1}`)};`);
      const text = `${DOMAIN} ${links.join('')} create ${kind} L.N12 { ${last} }; create page L.P ${page};`;
      return partsOf(pagesOf(stored(text)).page('L.P'));
    };
    const call = (name) => `snippetcall s (Snippet: ${name}) `;
    const snippets = (holds, last) => chain('snippet', holds, last, `{ ${call('L.N0')} }`);
    for (const last of [
      `datagrid g (DataSource: database L.Book) { ${'column (Attribute: Title) '.repeat(200)} }`,
      `dynamictext t (Content: '${'a'.repeat(20_000)}')`,
    ])
      expect(snippets((next) => `{ ${call(next).repeat(2)} }`, last).at(-1).what).toMatch(/more than 20000/);
    const lists = 'listview l (DataSource: database L.Book) { '.repeat(60);
    const deep = snippets((next) => `{ ${lists} ${call(next)} ${'}'.repeat(60)} }`, 'title');
    expect(deep.at(-1).what).toMatch(/nested 128 deep/);
    const twice = (next) => `(Layout: ${next}) { placeholder Main placeholder Main }`;
    const framed = chain('layout', twice, 'placeholder Main', '(Layout: L.N0) { title once }');
    expect(framed.filter(({ id }) => id === 'once')).toHaveLength(1);
  });

  test('binds whatever its values are', () => {
    const pieces = printElement(LIBRARY.named('L.All'))
      .replace('L.All', 'L.Old')
      .split(/(?<=[\s(,.[/])/);
    const edit = fc.tuple(fc.nat(pieces.length - 1), fc.constantFrom('', ...pieces));
    let bound = 0;
    const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
      try {
        const mutated = holding(
          edits.reduce((all, [index, piece]) => all.with(index, piece), pieces).join(''),
          LIBRARY,
        );
        examinePage(domainOf(mutated), mutated.byId('old'));
        if (pagesOf(mutated).page('L.Old')) bound++;
      } catch (error) {
        if (!(error instanceof InvalidDocument)) throw error;
      }
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
    expect(bound).toBeGreaterThan(100);
  });
});

const corpus = inject('corpus');

test.skipIf(!corpus)('every page of the corpus binds, and lacks only what it names', () => {
  const files = (folder) =>
    readdirSync(join(corpus, 'mendix', folder), { recursive: true })
      .filter((name) => name.endsWith('.mdl') && !/must-fail|microflow-spec|\.test\./.test(name))
      .map((name) => join(corpus, 'mendix', folder, name))
      .sort();
  const groups = [...files('mdl').map((file) => [file]), files('mdl/apps/widgetdemo'), files('ledger/mdl')];
  const widgets = groups.flatMap((group) => {
    const sources = group.map((file) => new Source(readFileSync(file, 'utf8'), { file }));
    if (!sources.some(({ text }) => /create (or \w+ )?page/i.test(text))) return [];
    const { model } = new Script(sources, COMMAND_LINE).run(builtInModel(), {
      newId: randomUUID,
      namesMayBeElsewhere: true,
    });
    // This script's entities are in the one before it.
    if (group.length === 1 && group[0].includes('widgetdemo')) return [];
    return model.all('page').flatMap(({ name }) => partsOf(pagesOf(model).page(name.text)));
  });
  const lacking = widgets.flatMap((one) => [one, one.onClick]).filter((one) => one?.kind === 'unsupported');
  expect(widgets.length).toBeGreaterThan(3000);
  expect(lacking.map(({ what }) => what).filter((what) => !/^the widget com\.|missing/.test(what))).toEqual([]);
});
