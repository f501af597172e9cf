import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { errorsOf, run, stored } from '../support/mdl.js';

test("a script that lacks the roles of Mendix's starter app is told where to get them", () => {
  const hintOf = (script) => {
    try {
      return run(script);
    } catch ({ hint }) {
      return hint;
    }
  };
  for (const script of ['create user role Clerk (Atlas_Core.User);', 'drop user role User;'])
    expect(hintOf(script)).toContain('init --template mendix');
  expect(hintOf('drop user role Clerk;')).toBeUndefined();
});

test('one pass reports every error, with its place and a near name, and nothing that follows from another', () => {
  const script = `create entity Shop.Order (
  Title: Strng(20),
  Total: Decimal not nul,
  State: Enumeration(Shop.Stat),
  Paid: Boolean
);
creat entity Shop.Note (Text: String);
create enumeration Shop.State (Open, Closed);
create entity Shop.Customer (Name: String) indx (Name);
create association Shop.Order_Customer from Shop.Ordr to Shop.Customer;
create module role Shop.Buyer;
grant Shop.Byer on Shop.Order (read (Title, Piad));
grant Shop.Buyer on Shop.Order (read *) where '[Title = ''x''][Payd]';
grant Shop.Buyer on Shop.Order (read *) where '[Paid = ''true'' and Payd]';`;
  expect(errorsOf(script)).toEqual([
    '2:10 Unknown type Strng. Did you mean String?',
    '3:22 Expected "null", but found "nul". Did you mean null?',
    '4:22 Unknown enumeration Shop.Stat. Did you mean Shop.State?',
    expect.stringMatching(/^7:1 .*found "creat". Did you mean create\?$/),
    expect.stringMatching(/^9:44 .*found "indx". Did you mean index\?$/),
    '10:45 Unknown entity Shop.Ordr. Did you mean Shop.Order?',
    '12:7 Unknown module role Shop.Byer. Did you mean Shop.Buyer?',
    '12:45 Unknown member Piad of Shop.Order. Did you mean Paid?',
    '13:64 Unknown attribute or association Payd on Shop.Order. Did you mean Paid?',
    '14:69 Unknown attribute or association Payd on Shop.Order. Did you mean Paid?',
  ]);
});

test('a statement of an unknown kind is named, and the parser finds its place after its body', () => {
  const script = `create robot M.Go () begin
  $A = create M.A (N = 1);
  create M.A;
  show page M.P;
end;
/
create dash board M.P (Title: 'x') { container c { actionbutton b (Action: save_changes) } };
create entity M.A (N: Intger);`;
  expect(errorsOf(script)).toEqual([
    '1:8 Unknown statement "create robot".',
    '7:8 Unknown statement "create dash board".',
    '8:23 Unknown type Intger. Did you mean Integer?',
  ]);
});

const BASE = stored(`create enumeration M.E (X); create module role M.R; create user role U (M.R);
  create entity M.A (N: Integer, S: M.E, H: HashedString); create entity M.B (); create non-persistent entity M.Form ();
  create association M.A_B from M.A to M.B; grant M.R on M.A (read *) where [N > 0];`);

test.each([
  ['create entity M.A ();', 'The entity M.A already exists'],
  ['create or modify entity if not exists M.C ();', 'contradict each other'],
  ['create entity C ();', 'must be written with its module'],
  ['create entity M.C (N: Long, n: String);', 'M.C already has a member n'],
  ['create entity M.C extends M.A (n: Long);', 'already inherits a member N from M.A'],
  ['create entity M.C (Owner: String, owner: AutoOwner);', 'M.C already has a member Owner'],
  ['create entity M.C (Id: Long);', 'every record has an id already'],
  ['create entity M.C extends M.C ();', 'it would extend itself'],
  ['create non-persistent entity M.C extends M.A ();', 'a specialization of a persistent entity is persistent'],
  ['create entity M.C (Other: M.A);', 'M.A is an entity, not a type'],
  ['create entity M.C (N: Decimal(10,2));', 'Decimal takes no size'],
  ['create entity M.C (N: varchar(10));', 'Did you mean String?'],
  ['create entity M.C (N: Integer default 1.5);', 'The default of N must be a whole number'],
  [`create entity M.C (D: DateTime default '2026-02-31');`, 'must be a date that exists'],
  ['create entity M.C (S: M.E default Y);', 'must be one of X'],
  [`create entity M.C (H: HashedString default 'x');`, 'cannot be given for a HashedString'],
  ['create entity M.C extends M.A () index (N);', 'it is inherited'],
  ['create or modify entity M.B () index (Gone);', 'Unknown member Gone'],
  ['create or modify entity M.A (N: Integer) index (S);', 'Unknown member S'],
  ['create or modify entity M.A (N: Integer); grant M.R on M.A (read (S));', 'Unknown member S'],
  ['alter entity M.A drop attribute S; revoke M.R on M.A (read (S));', 'Unknown member S'],
  ['create entity M.C (N: AutoNumber default 9223372036854775807);', 'to leave room for the numbers after it'],
  [
    'create association N.A_B from N.A to M.B; create entity N.A; grant M.R on M.B (read *) where [A_B];',
    'could be M.A_B or N.A_B',
  ],
  ['create database connection M.D begin query Q;', 'has no "end"'],
  ['create queue M.Q for M.;', 'a name after the dot'],
  ['create page M.P (Params: { $A: M. }) { };', 'a name after the dot'],
  ['show microflws in M;', 'Did you mean microflows?'],
  ['alter microflow M.Go { drop $A; };', 'There is no "alter microflow"'],
  ['create entity M.Straße ();', 'Straße is no valid name'],
  ['create entity M.C (N: String default “x”);', 'typographic quotes'],
  ['create entity M.C (N: String default "two words");', 'text goes in single quotes'],
  [`create entity M.C (N: String default 'x);`, 'no closing quote'],
  ['create entity M.C (); /* open', 'no closing */'],
  ['c\0r\0e\0', 'UTF-16'],
  ['create association M.A_Form from M.A to M.Form;', 'cannot point from the persistent M.A'],
  ['create association M.X from M.A to M.Y; create association M.Y from M.A to M.X;', 'Unknown entity M.Y'],
  ['create association M.X from M.A;', 'needs both ends'],
  [`create demo user 'd' entity M.A (U);`, 'does not extend System.User'],
  ['alter entity System.User add attribute N: Long;', 'The System module is built in'],
  ['drop entity Administration.Account;', 'is built in and cannot be dropped'],
  ['drop entity M.B;', 'M.B is still used by the association M.A_B'],
  ['drop enumeration M.E;', 'M.E is still used by the entity M.A'],
  ['drop module role M.R;', 'M.R is still used by'],
  ['alter entity M.A drop attribute N;', 'N is still used by the grant on M.A to M.R where [N > 0]'],
  ['alter entity M.A modify attribute N: Boolean;', 'The script would break the grant on M.A to M.R'],
  ['revoke M.R on M.A (read (Secrte));', 'Unknown member Secrte'],
  ['revoke M.Rr on M.A;', 'Did you mean M.R?'],
  ['alter user role U remove module roles (M.Rr);', 'Did you mean M.R?'],
  [`grant M.R on M.A (read *) where [System.owner = '[%CurrentUser%]'];`, 'Add the attribute "owner: AutoOwner"'],
  [`grant M.R on M.A (read *) where [M.A_B = '[%CurrentUser%]'];`, '[%CurrentUser%] is a System.User, and A_B is not'],
  [`grant M.R on M.A (read *) where [N = '[%CurentUser%]'];`, 'Did you mean [%CurrentUser%]?'],
  [`grant M.R on M.A (read *) where [N = 'abc'];`, 'must be a number'],
  [`grant M.R on M.A (read *) where [S = 'Z'];`, 'must be one of X'],
  [`grant M.R on M.A (read *) where [H = 'x'];`, 'cannot be compared'],
  ['grant M.R on M.A (read *) where [M.A_B/M.A];', 'leads to M.B, not to M.A'],
  ['grant M.R on M.A (read *) where [N = $currentUser];', 'An access rule has no variable'],
  [`connect local 'other.db';`, '"connect" is refused'],
  [`execute script 'other.mdl';`, '"execute script" is refused'],
])('%s', (script, complaint) => {
  expect(errorsOf(script, BASE)[0]).toContain(complaint);
});

test.each([
  ['create association M.X from M.A to M.Bx; grant M.R on M.A (read (X)) where [M.X/M.B];', 'Unknown entity M.Bx'],
  ['alter entity M.A add attribute Z: Long, add attribute Y: Long foo; grant M.R on M.A (read (Y, Z));', 'found "foo"'],
  ['create entty M.X (N: Long); grant M.R on M.X (read *);', 'Did you mean entity?'],
  ['alter entity M.X add attribute N: Long;\ncreate entity M.X;', 'M.X is created only later, on line 2'],
  ['create entity M.X (A: Long; B: Long);', 'separated by commas'],
  ['create entity M.X (A: Long B: Long);', 'A comma is missing'],
  ['create entity M.X (A: DateTime default now());', '[%CurrentDateTime%]'],
  ["create entity M.X (A: String default 'a' default 'b');", 'Keep one of the two'],
  ['create association M.X from M.A to M.B type Reference type ReferenceSet;', 'Keep one of the two'],
  ['create user role X (ManageAllRoles: true, ManageAllRoles: false);', 'Keep one of the two'],
  ["create entity M.X (A: Long not null error 'Can't be empty',\nB: String default 'x');", "as in 'it''s'"],
  ["create entity M.X (A: String default 'a,\nB: String default 'x');", '1:38 This string has no closing quote'],
  ["grant M.R on M.A (read *) where '[System.owner = '[%CurrentUser%]']';", 'not written twice'],
  ['// Ours\ncreate entity M.X;', 'A comment starts with --'],
  ['```mdl\ncreate entity M.X;', 'Markdown code block'],
  ['create entity M.X extends M.A; alter entity M.X drop attribute N;', 'changed where it is declared'],
])('one mistake gets one error: %s', (script, complaint) => {
  expect(errorsOf(script, BASE)).toEqual([expect.stringContaining(complaint)]);
});

test('a demo user whose entity has a required attribute without a default gets a warning', () => {
  const script = `create entity M.P extends System.User (No: Long not null, Ok: Long not null default 1);
    create demo user 'p' entity M.P (U);`;
  expect(run(script, BASE).warnings).toMatchObject([
    { line: 2, message: expect.stringContaining('required No will be empty') },
  ]);
});

test('no message repeats a password', () => {
  for (const script of [
    `password 'hunter2' 'hunter2' (U)`,
    'password hunter2 (U)',
    `password 'a'hunter2' (U)`,
    'password "hunter2 !" (U)',
    `'hunter2' (U)`,
  ]) {
    const errors = errorsOf(`create demo user 'd' ${script};`, BASE);
    expect(errors).not.toEqual([]);
    expect(errors.join()).not.toContain('hunter2');
  }
});

test('what only Mendix forbids is a warning where it is the target', () => {
  expect(run('create entity M.C (CreatedDate: DateTime);', undefined, { forMendix: true }).warnings).toMatchObject([
    { severity: 'warning', code: 'reserved-name', line: 1, column: 20 },
  ]);
});

test('input past a limit is refused', () => {
  const rule = (xpath) => errorsOf(`grant M.R on M.A (read *) where [${xpath}];`, BASE);
  expect(rule(`${'('.repeat(100_000)}N = 1${')'.repeat(100_000)}`)).toEqual([
    expect.stringContaining(`${LIMITS.xpathDepth} levels deep`),
  ]);
  expect(rule(Array(5000).fill('N = 1').join(' or '))).toEqual([expect.stringContaining('1000 terms')]);
  expect(errorsOf('oops;\n'.repeat(5000))).toHaveLength(LIMITS.diagnostics);
  expect(() => run(' '.repeat(LIMITS.scriptCharacters + 1))).toThrow('too many characters');
});

test('a mutated script is accepted or refused, and never crashes', () => {
  const pieces = readFileSync('examples/crm/crm.mdl', 'utf8').split(/(?<=[\s(,.;[])/);
  const edit = fc.tuple(
    fc.nat(pieces.length - 1),
    fc.constantFrom('', ...pieces, "'", '(', ')', '[', ']', '/', '@', '$$'),
  );
  let refused = 0;
  const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 4 }), (edits) => {
    const mutated = edits.reduce((all, [index, piece]) => all.with(index, piece), pieces);
    if (errorsOf(mutated.join('')).length > 0) refused++;
  });
  fc.assert(property, { seed: 2, numRuns: 1000 });
  expect(refused).toBeGreaterThan(500);
});
