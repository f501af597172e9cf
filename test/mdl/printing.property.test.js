import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ModelwrightError } from '../../src/common/errors.ts';
import { fromDocument, toDocument } from '../../src/mdl/documents.ts';
import { printString } from '../../src/mdl/print/print-xpath.ts';
import { run } from '../support/mdl.js';
import { CLINIC, CLINIC_SCRIPT, ownElements } from './clinic.js';

const settings = (runs) => ({ seed: Number(process.env.SEED ?? 5), numRuns: Number(process.env.RUNS ?? runs) });

/** Each element that the script made or changed reads back as the text that it was stored as. */
function expectStable(model, base) {
  for (const element of ownElements(model).filter((one) => base?.byId(one.id) !== one)) {
    const document = toDocument(element);
    expect(toDocument(fromDocument(document))).toEqual(document);
  }
}

const WORDS =
  'A Name for as page menu folder path end begin set on sort desc comment use row outcomes user Role If'.split(' ');
const name = fc.constantFrom(...WORDS).map((word) => `"${word}"`);
const text = fc
  .string({ unit: fc.constantFrom(...`a é'\\\n;/*-{}()[]$"%`, '*/', '--', '$$'), maxLength: 8 })
  .map(printString);
const list = (item, separator, least = 0) =>
  fc.array(item, { minLength: least, maxLength: 3 }).map((items) => items.join(separator));
const template = (parts, ...holes) => fc.tuple(...holes).map((values) => String.raw({ raw: parts }, ...values));

const { widget, step, value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    text,
    name,
    fc.constantFrom('-1.5', 'true', '$x/A', 'database M.E sort by A, B desc'),
    template`[${list(tie('value'), ',\n')}]`,
  ),
  widget: fc.oneof(
    { maxDepth: 3 },
    template`textbox ${name} (${list(template`${name}: ${tie('value')}`, ', ')})`,
    fc.constant('row'),
    template`pluggablewidget ${text} ${name} { ${list(tie('widget'), '\n')} }`,
  ),
  step: fc.oneof(
    { maxDepth: 3 },
    template`jump to ${name};`,
    template`user task ${name} ${text} page M.P description ${text} outcomes ${text} { ${list(tie('step'), ' ')} } 'B' { };`,
    template`parallel split comment ${text} path 1 { ${list(tie('step'), ' ')} };`,
    template`wait for notification boundary event timer ${text};`,
  ),
}));

const statement = fc.oneof(
  template`create page M.${name} (Title: ${text}, Folder: ${text}) { ${list(widget, '\n')} };`,
  template`define fragment ${name} as { ${list(widget, '\n')} };`,
  template`create workflow M.${name} display ${text} begin ${list(step, '\n')} end workflow;`,
  template`create rest client M.${name} (${list(template`${name}: ${value}`, ',\n')}); alter settings model ${name} = ${text};`,
  template`create queue M.Q folder ${text}; move queue M.Q to folder ${text}; alter queue M.Q set A = ${value};`,
  template`create microflow M.${name} () returns String folder ${text} comment ${text} begin return ${text}; end;`,
  template`create entity M.E (${name}: String default ${text}) comment ${text}; create view entity M.V (X: String) comment ${text} as (select ${text} as X from M.E as e);`,
  template`create module ${name}; alter module ${name} add jar dependency (group = ${text}); create configuration 'C' A = ${text};`,
  template`create navigation ${name} menu ( menu item ${text} page M.P; );`,
);

function accepted(script, base) {
  try {
    return run(script, base).model;
  } catch (error) {
    if (!(error instanceof ModelwrightError)) throw error;
    expect(error.diagnostics.filter(({ line }) => !line)).toEqual([]);
    return undefined;
  }
}

test('whatever is printed is read back as the same text', () => {
  let count = 0;
  const property = fc.property(statement, (script) => {
    const model = accepted(`mdl 1; ${script}`);
    if (model) expectStable(model);
    count += Number(model !== undefined);
  });
  fc.assert(property, settings(400));
  expect(count).toBeGreaterThan(0.7 * settings(400).numRuns);
});

test('a mutated statement of any kind is refused with a line, or else stored faithfully', () => {
  const statements = [
    ...CLINIC_SCRIPT.replace(/^create (?!module Vet)/gm, 'create or modify ').split(/\n(?=create|grant|alter|define)/),
    "alter page Vet.Card { set Caption = 'x' on book; insert after called { use fragment Buttons } move box into form }",
    "alter workflow Vet.Referral insert outcome 'X' on Review { jump to Review; } drop activity Decision@1;",
    "rename entity Vet.Animal to Beast; move page Vet.Card to folder 'A' in Vet; show impact of Vet.Beast.Weight;",
  ].map((one) => one.split(/(?<=[\s(,.;[{])/));
  const pieces = [...new Set(statements.flat()), ...'\'"()[]{}/@;,', '$$', '/**', '', '', ''];
  const edit = fc.tuple(fc.nat(), fc.constantFrom(...pieces));
  const outcomes = { accepted: 0, refused: 0 };
  const property = fc.property(
    fc.constantFrom(...statements),
    fc.array(edit, { minLength: 1, maxLength: 2 }),
    (original, edits) => {
      const model = accepted(
        edits.reduce((all, [index, piece]) => all.with(index % all.length, piece), original).join(''),
        CLINIC,
      );
      if (model) expectStable(model, CLINIC);
      outcomes[model ? 'accepted' : 'refused']++;
    },
  );
  fc.assert(property, settings(1300));
  expect(Math.min(outcomes.accepted, outcomes.refused)).toBeGreaterThan(0.05 * settings(1300).numRuns);
});
