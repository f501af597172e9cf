import { expect, test } from 'vitest';
import { errorsOf, run } from '../support/mdl.js';
import { CLINIC, rowsOf } from './clinic.js';

test.each([
  ['show microflows in Vet', 'Name Returns', 'Admit Vet.Visit; Boot Boolean; IsBulky Boolean; Validate Boolean'],
  ['list nanoflows', 'QualifiedName Activities', 'Vet.Greet 1'],
  ['show entities', 'Name Type', 'Animal Persistent; Horse Persistent; Takings View; Visit Persistent'],
  ['show pages', 'Name Title Folder Widgets', 'Card Card Desk 10'],
  ['show snippets', 'Name', 'Summary'],
  ['show workflows', 'Name Activities', 'Referral 4'],
  ['show java actions', 'Name Parameters', 'Notify Subject: Vet.Animal, Words: String'],
  ['show published rest services in Vet', 'Name', 'Api'],
  ['show fragments', 'Name Widgets', 'Buttons 2'],
  ['show navigation homes', 'Kind Target Role', 'home page Vet.Card Staff'],
  ['show navigation menu Responsive', 'Item Target', 'Start Vet.Greet; More null; More > One Vet.Card'],
  ["show widgets where WidgetType = 'column' in Vet", 'Name Container', 'cost Vet.Card; who Vet.Card'],
  ['show access on page Vet.Card', 'Role Rights', 'Vet.Nurse view'],
  ['show access on Vet.Greet', 'Role', 'Vet.Keeper; Vet.Nurse'],
  ['show structure depth 1', 'Name Entities Microflows', 'Vet 4 4'],
  ['show callers of Vet.Admit', 'Name Use', 'Vet.Api call; Vet.Boot call; Vet.Card action'],
  ['show callees of Vet.Boot', 'Name', 'Vet.Admit'],
  ['show callees of Vet.Boot transitive', 'Name Depth', 'Vet.Admit 1; Vet.Notify 2'],
  ['show references to Vet.Boot', 'Name Use', 'Vet.Referral call; app after_startup'],
  ['show references to Vet.Horse.Hands', 'Name Use', 'Vet.Boot change; Vet.Boot read; Vet.Horse grant'],
  [
    'show impact of Vet.Summary',
    'Name Depth',
    'Vet.Card 1; Responsive 2; Responsive 2; Vet.Admit 2; Vet.Api 3; Vet.Boot 3; Vet.Referral 4; app 4',
  ],
  ['show context of Vet.Shape depth 1', 'Direction Name', 'used by Vet.Outgoing'],
  ['describe styling on page Vet.Card', 'Widget', 'box'],
  ['describe catalog.refs', 'Column', 'SourceType; SourceName; TargetType; TargetName; RefKind; ModuleName'],
])('%s', (query, columns, expected) => {
  const lines = rowsOf(query).map((row) =>
    columns
      .split(' ')
      .map((column) => `${row[column]}`)
      .join(' '),
  );
  expect(lines.join('; ')).toBe(expected);
});

test('the structure and the security matrix cover documents too', () => {
  expect(rowsOf('show structure')).toContainEqual({
    Entity: null,
    Document: 'microflow Vet.Admit',
    Members: '(It: Vet.Animal) returns Vet.Visit',
  });
  expect(rowsOf('show structure depth 2 in Vet')).toContainEqual(
    expect.objectContaining({ Entity: 'Vet.Visit', Members: 'Phase, Charge, Patient -> Vet.Animal' }),
  );
  expect(rowsOf('show security matrix in Vet')).toContainEqual(
    expect.objectContaining({ Name: 'Vet.Admit', Role: 'Vet.Nurse', Rights: 'execute' }),
  );
});

test('a part of a page is described as a fragment that can be used again', () => {
  const [{ mdl }] = run('describe fragment from page Vet.Card widget box', CLINIC).output;
  expect(run(`${mdl} show fragments;`, CLINIC).output.at(-1).rows).toContainEqual({ Name: 'box', Widgets: 2 });
});

test('a module may be called Catalog or Contract', () => {
  const { output } = run(
    'create entity Catalog.Item; create module Contract; describe Catalog.Item; describe Contract',
  );
  expect(output.slice(2).map(({ mdl }) => mdl)).toEqual([
    expect.stringContaining('entity Catalog.Item'),
    expect.stringContaining('module Contract'),
  ]);
});

test('what needs Mendix is reported as not run', () => {
  const { output, warnings } = run('show design properties for container; lint Vet.*;', CLINIC);
  expect([output, warnings.map(({ code }) => code)]).toEqual([[], ['not-run', 'not-run']]);
});

test.each([
  ['show callers of Vet.Amdit', 'Did you mean Vet.Admit?'],
  ['show references to Vet.Visit.Chrage', 'Did you mean Charge?'],
  ['select * from catalog.entitys', 'Did you mean entities?'],
  ['select * from Vet.Animal', 'For records, use query_records'],
])('%s', (query, complaint) => expect(errorsOf(query, CLINIC)).toEqual([expect.stringContaining(complaint)]));
