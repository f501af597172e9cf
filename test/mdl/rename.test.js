import { describe, expect, test } from 'vitest';
import { builtInModel } from '../../src/mdl/built-ins.ts';
import { checkChange } from '../../src/mdl/check/check-change.ts';
import { fromDocument, toDocument } from '../../src/mdl/documents.ts';
import { Domain } from '../../src/mdl/model/domain.ts';
import { bareName, memberNames } from '../../src/mdl/model/elements.ts';
import { Model } from '../../src/mdl/model/model.ts';
import { rightTo } from '../../src/mdl/model/rules.ts';
import { referencesOf } from '../../src/mdl/references/references-of.ts';
import { errorsOf, meaning, run, stored, textsOf } from '../support/mdl.js';
import { after, CLINIC, CLINIC_SCRIPT, ownElements, rowsOf } from './clinic.js';

const elements = ownElements(CLINIC).filter(({ kind }) => !/demo user|settings|navigation|fragment/.test(kind));
const idsOf = (model) => [...model.elements()].flatMap(({ id, memberIds }) => [id, ...memberIds.values()]).sort();

describe('a rename gives the model that a script with the new name gives, and keeps every id', () => {
  const renames = elements.flatMap(({ kind, name, ...element }) => [
    [`rename ${kind} ${name.text} to Other`, bareName(name.text)],
    ...memberNames({ kind, ...element })
      // A view's attributes match its columns by position, so the column keeps its name.
      .filter(() => !element.oql)
      .map(({ text }) => [
        `alter ${kind} ${name.text} rename ${kind === 'entity' ? 'attribute' : 'value'} ${text} to Other`,
        text,
      ]),
  ]);
  test.each(renames)('%s', (statement, word) => {
    const { model } = run(statement, CLINIC);
    const rewritten = CLINIC_SCRIPT.replace(new RegExp(`(?<![A-Za-z])${word}\\b`, 'g'), 'Other').replace(
      "Title: 'Other'",
      "Title: 'Card'",
    );
    expect(textsOf(model)).toEqual(meaning(rewritten));
    expect(idsOf(model)).toEqual(idsOf(CLINIC));
  });
});

test('a moved entity takes its associations along', () => {
  const { model } = run('create module Desk; move entity Vet.Visit to Desk;', CLINIC);
  const rewritten = CLINIC_SCRIPT.replace(/Vet\.(Visit|Patient)\b/g, 'Desk.$1');
  expect(textsOf(model)).toEqual(meaning(rewritten));
  expect(model.find('association', 'Desk.Patient').id).toBe(CLINIC.find('association', 'Vet.Patient').id);
});

const keeperRight = (statements, member) => {
  const entity = fromDocument(toDocument(run(statements, CLINIC).model.find('entity', 'Vet.Animal')));
  return entity.rules.filter(({ role }) => role.text === 'Vet.Keeper').map((rule) => rightTo(rule, member));
};

test("a hidden attribute stays hidden when it, or one in its rule's XPath, is renamed", () => {
  expect(keeperRight('alter entity Vet.Animal rename attribute Remarks to Notes', 'Notes')).toEqual([0]);
  expect(keeperRight('alter entity Vet.Animal rename attribute Weight to Mass', 'Remarks')).toEqual([0]);
  expect(keeperRight('alter entity Vet.Animal rename attribute Weight to Mass', 'Mass')).toEqual([1]);
});

test('an attribute does not inherit the rights to a name that another has just left', () => {
  const base = run(`create module role M.R; create entity M.T (Open: String, Secret: String);
    grant M.R on M.T (read (Open));`).model;
  const script = 'create or modify entity M.T (Secret: String); alter entity M.T rename attribute Secret to Open;';
  expect(run(script, base).model.find('entity', 'M.T').rules).toEqual([]);
});

test('two attributes can swap names, each with its id and its rights', () => {
  const swap = `alter entity Vet.Animal rename attribute Remarks to T, rename attribute Nickname to Remarks,
    rename attribute T to Nickname`;
  const ids = (model) => model.find('entity', 'Vet.Animal').memberIds;
  expect(ids(run(swap, CLINIC).model).get('nickname')).toBe(ids(CLINIC).get('remarks'));
  expect([keeperRight(swap, 'Nickname'), keeperRight(swap, 'Remarks')]).toEqual([[0], [1]]);
});

test('only mentions of the renamed member change', () => {
  const script = `create entity Vet.Parcel (Weight: Decimal);
    create microflow Vet.Both ($A: Vet.Animal, $P: Vet.Parcel) returns String
    begin return 'Weight: ' + toString($A/Weight + $P/Weight); end;
    alter entity Vet.Animal rename attribute Weight to Mass;`;
  expect(after(script, 'Vet.Both')).toContain("'Weight: ' + toString($A/Mass + $P/Weight)");
});

test('a name that leads nowhere follows its module', () => {
  const script = 'create page Vet.P () { linkbutton b (Action: show_page Vet.Planned) }; rename module Vet to Zoo;';
  expect(after(script, 'Zoo.P')).toContain('show_page Zoo.Planned');
});

test('an attribute that is spelled like a keyword is renamed where it is a name, and only there', () => {
  const script = `create entity Vet.T (Desc: String);
    create page Vet.P () { listview l (DataSource: database Vet.T sort by Desc desc) { title t (ContentParams: [{1} = Desc]) } };
    alter entity Vet.T rename attribute Desc to Text;`;
  expect(after(script, 'Vet.P')).toMatch(/sort by Text desc\).*= Text]/s);
});

test('a new name may be a word of the language', () => {
  const script = 'alter entity Vet.Visit rename attribute Charge to "Desc", rename attribute Phase to "and"';
  const { model } = run(script, CLINIC);
  const back = 'alter entity Vet.Visit rename attribute "Desc" to Charge, rename attribute "and" to Phase';
  expect(textsOf(run(back, model).model)).toEqual(textsOf(CLINIC));
});

test.each([
  ['alter entity M.B rename attribute Y to X', '1:40'],
  ['alter entity M.A rename attribute X to Y', '1:40'],
])('"%s" is refused where a bare name in a view would change its meaning', (statement, place) => {
  const withFilter = (filter) =>
    run(`create entity M.A (X: String); create entity M.B (Y: String);
      create view entity M.V (N: Long) as (select (select count(b.id) from M.B b where ${filter}) as N from M.A a);`)
      .model;
  expect(errorsOf(statement, withFilter('Y = X'))).toEqual([expect.stringContaining(`${place} In the view M.V`)]);
  expect(textsOf(run(statement, withFilter('b.Y = a.X')).model)['entity M.V']).toMatch(/b\.(\w) = a\.\1/);
});

test('@RenamedFrom renames once, and then does nothing', () => {
  const script = `create or modify entity Vet.Visit (Phase: Vet.Stage default Booked, @RenamedFrom('Charge') Fee: Decimal);`;
  const { model } = run(script, CLINIC);
  expect(idsOf(model)).toEqual(idsOf(CLINIC));
  expect(after(script, 'Vet.Admit')).toContain('sort by Fee desc');
  expect(run(script, model).output).toEqual(['Unchanged entity: Vet.Visit']);
});

test('a dry run of a rename lists what it would rewrite, and changes nothing', () => {
  const { model, output } = run('rename microflow Vet.Admit to Enrol dry run', CLINIC);
  expect(output[0].rows.map(({ WouldChange }) => WouldChange).sort()).toEqual(['Vet.Api', 'Vet.Boot', 'Vet.Card']);
  expect(textsOf(model)).toEqual(textsOf(CLINIC));
});

test.each([
  ['rename entity Vet.Visit to Horse', '1:28 The entity Vet.Horse already exists.'],
  ['alter entity Vet.Animal rename attribute Weight to Hands', '1:52 Vet.Horse already has a member Hands.'],
  ['rename association Vet.Patient to Charge', '1:35 Vet.Visit already has a member Charge.'],
  ['alter enumeration Vet.Stage rename value Seen to booked', '1:50 Vet.Stage already has a member booked.'],
  ['rename entity System.User to Person', '1:30 System.User is built in, so it keeps its name and place.'],
  ['move entity Vet.Visit to System', expect.stringContaining('The System module is built in')],
  ['move entity Vet.Visit to Vat', '1:26 Unknown module Vat. Did you mean Vet?'],
  [
    '\ndrop microflow Vet.Admit',
    '2:16 Vet.Admit is still used by the microflow Vet.Boot, the page Vet.Card, the published rest service Vet.Api.',
  ],
  ['drop page Vet.Card', expect.stringMatching(/^1:11 .* the microflow Vet.Admit, the navigation Responsive\.$/)],
  ['drop microflow Vet.Validate', '1:16 Vet.Validate is still used by the entity Vet.Animal.'],
  ['alter entity Vet.Animal drop attribute Heavy', '1:1 Heavy is still used by the page Vet.Card.'],
  ['drop constant Vet.BaseFee', '1:15 Vet.BaseFee is still used by the microflow Vet.Admit.'],
  [
    '\n\ncreate or modify constant Vet.BaseFee type Boolean default true',
    expect.stringMatching(/^3:1 The script would break the microflow Vet.Admit: /),
  ],
])('%s is refused', (script, error) => {
  expect(errorsOf(script, CLINIC)).toEqual([error]);
});

test("a page's unknown name does not hold back the drop of another with the same last part", () => {
  const base = stored(
    `create entity M.Order; create page M.P () { listview l (DataSource: database Elsewhere.Order) };`,
  );
  expect(errorsOf('drop entity M.Order', base)).toEqual([]);
});

test('dropping a value that is in use names its users', () => {
  const errors = errorsOf('alter enumeration Vet.Stage drop value Seen', CLINIC).join('\n');
  for (const user of ['grant on Vet.Visit to Vet.Keeper', 'page Vet.Card']) expect(errors).toContain(user);
});

test('an entity goes together with the associations that it holds, and a module with all that it holds', () => {
  const base = run('create entity M.A; create entity M.B; create association M.A_B from M.A to M.B;').model;
  expect(run('drop entity M.A', base).model.find('association', 'M.A_B')).toBeUndefined();
  expect(textsOf(run('drop module M', base).model)).toEqual(textsOf(builtInModel()));
});

test('checking only what a change affects finds what checking the whole model finds', () => {
  const edits = ownElements(CLINIC).flatMap((element) => [
    (model) => model.remove(element.kind, element.name.text),
    ...(element.attributes ?? []).flatMap((attribute) =>
      [[], [{ ...attribute, type: { name: 'DateTime' }, defaultValue: undefined }]].map((by) => (model) => {
        model.put({ ...element, attributes: element.attributes.flatMap((one) => (one === attribute ? by : [one])) });
      }),
    ),
    ...(element.generalization ? [(model) => model.put({ ...element, generalization: undefined })] : []),
    ...(element.parameters?.length ? [(model) => model.put({ ...element, parameters: [] })] : []),
  ]);
  const subjects = (base, next) => {
    try {
      checkChange(base, next);
      return [];
    } catch ({ diagnostics }) {
      return diagnostics.flatMap(
        ({ message }) => message.match(/the (entity|association|microflow|grant on) Vet\.\w+/g) ?? [],
      );
    }
  };
  let broken = 0;
  for (const edit of edits) {
    const next = new Model(CLINIC);
    edit(next);
    const whole = subjects(new Model(), next);
    expect(subjects(CLINIC, next)).toEqual(expect.arrayContaining(whole));
    broken += Number(whole.length > 0);
  }
  expect(broken).toBeGreaterThan(25);
});

test('references carry their kind, their use and their place', () => {
  const card = CLINIC.find('page', 'Vet.Card');
  const found = referencesOf(card, new Domain(CLINIC));
  expect(found.map(({ kind, name, use }) => `${use} ${kind} ${name}`)).toEqual(
    expect.arrayContaining([
      'parameter entity Vet.Animal',
      'attribute attribute Vet.Animal.Nickname',
      'datasource enumeration value Vet.Stage.Seen',
      'action microflow Vet.Admit',
      'snippet snippet Vet.Summary',
      'grant module role Vet.Nurse',
    ]),
  );
  for (const { name, written } of found) {
    expect(written.at.source.text.slice(written.at.offset, written.at.offset + 30)).toContain(bareName(name));
  }
  expect(rowsOf('show references to Vet.Visit.Charge').map(({ Name }) => Name)).toEqual(
    expect.arrayContaining(['Vet.Admit', 'Vet.Card', 'Vet.Referral', 'Vet.Takings']),
  );
});
