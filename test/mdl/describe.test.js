import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fromDocument, toDocument } from '../../src/mdl/documents.ts';
import { rightTo } from '../../src/mdl/model/rules.ts';
import { planChanges } from '../../src/mdl/plan/plan.ts';
import { printElement } from '../../src/mdl/print/print-element.ts';
import { run, textsOf } from '../support/mdl.js';

/** What `describe` prints changes nothing, rebuilds the model from nothing, and is what a document stores. */
function expectRoundTrip(script) {
  const { model } = run(script);
  const others = ['user role', 'demo user'].flatMap((kind) =>
    model.all(kind).map(({ name }) => `describe ${kind} '${name.text}';`),
  );
  const { output } = run(['describe module M with all; describe app security;', ...others].join('\n'), model);
  const printed = output.map(({ mdl }) => mdl).join('');
  expect(planChanges(model, run(printed, model).model)).toEqual([]);
  expect(textsOf(run(printed).model)).toEqual(textsOf(model));
  for (const element of model.elements())
    expect(printElement(fromDocument(toDocument(element)))).toBe(printElement(element));
  return run(printed).model;
}

test('every kind of element survives describe', () => {
  expectRoundTrip(`/** The module */ create module M;
    create enumeration M.E (/** First */ A 'It''s A', B) folder 'X/Y';
    create constant M.Path type String default 'C:\\\\temp\\r\\n' exposed to client;
    @position(-5, 10) create entity M.Parent (
      /**
       * * A bullet
       *
       *   indented
       */
      S: String(5) not null error 'Needed'unique error 'Taken' default '',
      N: AutoNumber default 7, D: Decimal default -1e3, W: DateTime default [%CurrentDateTime%], E: M.E default B,
      Half: Decimal null default .5, B: Binary, H: HashedString, changedBy: AutoChangedBy, owner: AutoOwner
    ) index (S, D desc) comment 'Ends a comment: */';
    create entity M.Child extends M.Parent ("true": Boolean);
    create non-persistent entity M.Form;
    create entity M.Person extends Administration.Account;
    create association M.Child_Child from M.Child to M.Child owner both storage table on delete restrict error message 'No';
    create module role M.R description 'Reads';
    create user role U (M.R, System.User) manage all roles;
    create demo user 'a b' password 'secret' entity M.Person (U);
    alter project security demo users off;
    grant M.R on System.User (read (Name));
    grant M.R on M.Child (read *, write (S, System.owner))
      where [("true" or D > 1) and not(M.Child_Child[reversed()][W = empty]/M.Child[starts-with(S, 'a''')])];`);
});

test('any sequence of grants and revokes prints as rules that give the same rights', () => {
  const members = ['A', 'B', 'C'];
  const right = fc.constantFrom(
    'create',
    'delete',
    'read *',
    'write *',
    ...members.flatMap((one) => [`read (${one})`, `write (${one})`]),
  );
  const statement = fc
    .tuple(
      fc.constantFrom('grant', 'grant', 'revoke'),
      fc.subarray(['M.R', 'M.S'], { minLength: 1 }),
      fc.array(right, { minLength: 1, maxLength: 3 }),
      fc.constantFrom('', 'where [A = 1]', 'where [B = 1]'),
      fc.constantFrom('', '', 'with check none', 'with check [C = 1]'),
    )
    .map(([verb, roles, rights, where, check]) => `${verb} ${roles} on M.T (${rights}) ${where} ${check};`);
  const rightsOf = (model) =>
    model
      .find('entity', 'M.T')
      .rules.map((rule) =>
        [
          rule.role.text,
          rule.xpath?.left.steps[0].name.text,
          rule.check?.kind ?? rule.check,
          rule.create,
          rule.delete,
          [...members, 'Later'].map((one) => rightTo(rule, one)),
        ].join(),
      )
      .sort();
  const property = fc.property(fc.array(statement, { maxLength: 8 }), (statements) => {
    const script = `create entity M.T (A: Long, B: Long, C: Long); create module role M.R; create module role M.S; ${statements.join('\n')}`;
    expect(rightsOf(expectRoundTrip(script))).toEqual(rightsOf(run(script).model));
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});

const access = (statements) =>
  run(`create entity M.T (A: Long, B: Long); create module role M.R; ${statements}; show access on M.T`)
    .output.at(-1)
    .rows.map(({ Rights, Except, Where }) => [Rights, Except && `except ${Except}`, Where].filter(Boolean).join(' '));

test.each([
  ['grant M.R on M.T (read (A)); grant M.R on M.T (create, write (B))', ['create, read (A), write (B)']],
  ['grant M.R on M.T (write (A)); grant M.R on M.T (read *)', ['read *, write (A)']],
  ['grant M.R on M.T (read *); grant M.R on M.T (write *) where [A = 1]', ['read *', 'read *, write * [A = 1]']],
  [
    'grant M.R on M.T (write *); revoke M.R on M.T (read (A), write (B))',
    ['read *, write * except read (A), write (B)'],
  ],
  ['grant M.R on M.T (read *); grant M.R on M.T (read *) where [A = 1]; revoke M.R on M.T', []],
  ['grant M.R on M.T (read *); grant M.R on M.T (read *) where [A = 1]; revoke M.R on M.T where [A=1]', ['read *']],
  ['grant M.R on M.T (read (A, B)); create or modify entity M.T (B: Long)', ['read (B)']],
  ['grant M.R on M.T (read (A, B)); alter entity M.T drop attribute A add attribute A: Long', ['read (B)']],
  ['grant M.User on M.T (read *)', ['read *']],
])('%s', (statements, rules) => {
  expect(access(statements)).toEqual(rules);
});

test('a query among the statements sees the model so far', () => {
  const { output } = run(
    'create entity M.A; show entities; create entity if not exists M.A (N: Long); drop entity if exists M.B; drop entity M.A; list entities;',
  );
  expect(output).toEqual([
    'Created entity: M.A',
    { rows: [expect.objectContaining({ QualifiedName: 'M.A', Type: 'Persistent' })] },
    'Unchanged entity: M.A (already exists)',
    'Unchanged entity: M.B (does not exist)',
    'Dropped entity: M.A',
    { rows: [] },
  ]);
});
