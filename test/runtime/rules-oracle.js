// Random rules and filters, each generated together with a plain function that says what it means.
// Nothing here uses the product's code.
import fc from 'fast-check';

export const MODEL = `
create enumeration P.State (Draft, Open, Done);
create entity P.Team (Name: String, Qty: Integer, Flag: Boolean);
create entity P.Doc (Name: String, Qty: Integer, Flag: Boolean, Amount: Decimal, Due: DateTime, State: P.State, owner: AutoOwner);
create entity P.Memo extends P.Doc (Extra: Integer);
create association P.Doc_Team from P.Doc to P.Team;
create association P.Doc_Viewers from P.Doc to P.Team type ReferenceSet;
create association P.Team_Lead from P.Team to System.User;
create module role P.A; create module role P.B;
create user role A (P.A); create user role B (P.B);`;

const text = (value) => value;
export const SCALARS = {
  Name: { values: ['', 'ab', 'Ab', 'b%', 'é'], key: text },
  Qty: { values: [-1, 0, 2, 10], key: Number },
  Amount: { values: ['-10.5', '-2', '0', '2', '2.25', '10'], key: Number },
  Due: { values: ['2025-12-31T23:59:59.999Z', '2026-01-01T00:00:00.000Z', '2026-06-15T12:00:00.000Z'], key: text },
  State: { values: ['Draft', 'Open', 'Done'], key: text },
};
const DOC_MEMBERS = ['Name', 'Qty', 'Flag', 'Amount', 'Due', 'State', 'Doc_Team', 'Doc_Viewers', 'owner'];
export const MEMBERS = {
  Team: ['Name', 'Qty', 'Flag', 'Team_Lead'],
  Doc: DOC_MEMBERS,
  Memo: [...DOC_MEMBERS, 'Extra'],
};
const USER_FIELD = { Team: 'Team_Lead', Doc: 'owner' };
const scalarsOf = (root) => Object.keys(SCALARS).filter((name) => MEMBERS[root].includes(name));
export const rootOf = (type) => (type === 'Memo' ? 'Doc' : type);

const COMPARE = {
  '=': (a, b) => a === b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

function compare(operator, name, left, right) {
  if (operator === '!=') return !compare('=', name, left, right);
  const { key } = SCALARS[name];
  return left !== null && right !== null && COMPARE[operator](key(left), key(right));
}

const points = (value, id) => [value].flat().includes(id);
const LINKS = ['Doc_Team', 'Doc_Viewers'];
const farRoot = (root) => (root === 'Doc' ? 'Team' : 'Doc');
const everyRelated = (world, row, link) =>
  world.rows.filter((other) => (row.type === 'Team' ? points(other[link], row.id) : points(row[link], other.id)));

const operators = fc.constantFrom('!=', ...Object.keys(COMPARE));
const fieldAndValue = (root) =>
  fc
    .constantFrom(...scalarsOf(root))
    .chain((name) => fc.tuple(fc.constant(name), fc.constantFrom(...SCALARS[name].values)));
const literal = (name, value) => (SCALARS[name].key === Number ? value : `'${value}'`);

/** `{ xpath, holds(row, world) }` */
export function condition(root, depth) {
  const make = (xpath, holds) => ({ xpath, holds, toString: () => xpath });
  const userField = root === 'Doc' ? 'System.owner' : 'P.Team_Lead';
  const path = (link) => `P.${link}/P.${farRoot(root)}`;
  const link = fc.constantFrom(...LINKS);
  const leaves = [
    fc
      .tuple(fieldAndValue(root), operators)
      .map(([[name, value], operator]) =>
        make(`${name} ${operator} ${literal(name, value)}`, (row) => compare(operator, name, row[name], value)),
      ),
    fc.constantFrom(...scalarsOf(root)).map((name) => make(`${name} = empty`, (row) => row[name] === null)),
    fc.constant(make('Flag', (row) => row.Flag)),
    fc.constant(make('Qty > 1.5', (row) => row.Qty > 1.5)),
    fc.constant(make(`contains(Name, 'A')`, (row) => /a/i.test(row.Name ?? ''))),
    fc
      .constantFrom('=', '=', '!=')
      .map((operator) =>
        make(
          `${userField} ${operator} '[%CurrentUser%]'`,
          (row, world) => (row[USER_FIELD[root]] === world.user) === (operator === '='),
        ),
      ),
    link.map((name) => make(`P.${name} = empty`, (row, world) => everyRelated(world, row, name).length === 0)),
    fc
      .tuple(link, fieldAndValue(farRoot(root)), operators)
      .map(([via, [name, value], operator]) =>
        make(`${path(via)}/${name} ${operator} ${literal(name, value)}`, (row, world) =>
          everyRelated(world, row, via).some((far) => compare(operator, name, far[name], value)),
        ),
      ),
    fc.tuple(link, operators).map(([via, operator]) => {
      const farName = root === 'Team' ? 'Amount' : 'Qty';
      return make(`Qty ${operator} ${path(via)}/${farName}`, (row, world) =>
        everyRelated(world, row, via).some((far) => compare(operator, 'Qty', row.Qty, far[farName])),
      );
    }),
  ];
  if (root === 'Team') {
    leaves.push(
      fc.constant(
        make('P.Doc_Team/P.Memo/Extra > 0', (row, world) =>
          everyRelated(world, row, 'Doc_Team').some((far) => far.Extra > 0),
        ),
      ),
    );
  }
  if (depth === 0) return fc.oneof(...leaves);
  const inner = condition(root, depth - 1);
  return fc.oneof(
    fc.oneof(...leaves),
    inner.map((a) => make(`not(${a.xpath})`, (row, world) => !a.holds(row, world))),
    fc
      .tuple(inner, inner)
      .map(([a, b]) => make(`(${a.xpath} and ${b.xpath})`, (row, world) => a.holds(row, world) && b.holds(row, world))),
    fc
      .tuple(inner, inner)
      .map(([a, b]) => make(`(${a.xpath} or ${b.xpath})`, (row, world) => a.holds(row, world) || b.holds(row, world))),
    fc
      .tuple(link, condition(farRoot(root), depth - 1))
      .map(([via, a]) =>
        make(`${path(via)}[${a.xpath}]`, (row, world) =>
          everyRelated(world, row, via).some((far) => a.holds(far, world)),
        ),
      ),
  );
}

const rule = (type) =>
  fc.record({
    type: fc.constant(type),
    role: fc.constantFrom('A', 'B'),
    read: fc.oneof(fc.constant(MEMBERS[type]), fc.subarray(MEMBERS[type], { minLength: 1 })),
    writesQty: fc.boolean(),
    condition: fc.option(condition(rootOf(type), 2), { freq: 6 }),
  });

export const rules = fc
  .tuple(
    ...Object.keys(MEMBERS).map((type) => fc.array(rule(type), { minLength: type === 'Memo' ? 0 : 2, maxLength: 4 })),
  )
  .map((lists) => lists.flat());

export function grantOf({ type, role, read, writesQty, condition }) {
  const rights = `read ${read === MEMBERS[type] ? '*' : `(${read})`}${writesQty ? ', write (Qty)' : ''}`;
  const where = condition ? ` where [${condition.xpath}]` : '';
  return `grant ${rights} on entity P.${type} to P.${role}${where}${writesQty ? ' with check none' : ''};`;
}

const nullable = (values) => fc.constantFrom(null, ...values);
const scalarFields = (root) => ({
  ...Object.fromEntries(scalarsOf(root).map((name) => [name, nullable(SCALARS[name].values)])),
  Flag: fc.boolean(),
});

/** References are positions in the lists of users and teams. */
export const rows = fc.record({
  teams: fc.array(fc.record({ ...scalarFields('Team'), Team_Lead: nullable([0, 1]) }), { minLength: 4, maxLength: 4 }),
  docs: fc.array(
    fc.record({
      ...scalarFields('Doc'),
      type: fc.constantFrom('Doc', 'Doc', 'Memo'),
      Extra: nullable([0, 1]),
      owner: nullable([0, 1]),
      Doc_Team: nullable([0, 1, 2, 3]),
      Doc_Viewers: fc.subarray([0, 1, 2, 3]),
    }),
    { minLength: 10, maxLength: 10 },
  ),
});

export const matchingRules = (world, row) =>
  world.rules.filter(({ type, condition }) => type === row.type && (!condition || condition.holds(row, world)));
export const readsOf = ({ read, writesQty }) => (writesQty ? [...read, 'Qty'] : read);
export const isVisible = (world, row) => matchingRules(world, row).length > 0;
export const shows = (world, row, name) => matchingRules(world, row).some((one) => readsOf(one).includes(name));
export const seen = (world, row, name) => (shows(world, row, name) ? row[name] : null);

/** The related records that the user can get to: visible ones, over a reference that its holder shows. */
export const reachable = (world, row, link) =>
  everyRelated(world, row, link).filter(
    (far) => isVisible(world, far) && shows(world, row.type === 'Team' ? far : row, link),
  );

const FILTER_OPERATORS = { '=': '$eq', '!=': '$ne', '<': '$lt', '<=': '$lte', '>': '$gt', '>=': '$gte' };

/** `{ where, holds(row, world), uses }`, where `uses` lists the `[root, member]` that the user must be able to read. */
export function filter(root, depth) {
  const make = (where, uses, holds) => ({ where, uses, holds, toString: () => JSON.stringify(where) });
  const onField = (name, test, holds) =>
    make({ [name]: test }, [[root, name]], (row, world) => holds(seen(world, row, name), world));
  const linkUses = (via) => [['Doc', via], [farRoot(root)]];
  const leaves = [
    fc
      .tuple(fieldAndValue(root), operators)
      .map(([[name, value], operator]) =>
        onField(name, { [FILTER_OPERATORS[operator]]: value }, (held) => compare(operator, name, held, value)),
      ),
    fc.tuple(fieldAndValue(root), fc.boolean()).map(([[name, value], wanted]) => {
      const list = [value, SCALARS[name].values[0]];
      return onField(name, { [wanted ? '$in' : '$nin']: list }, (held) => list.includes(held) === wanted);
    }),
    fc
      .tuple(fc.constantFrom(...scalarsOf(root)), fc.boolean())
      .map(([name, wanted]) => onField(name, { $null: wanted }, (held) => (held === null) === wanted)),
    fc.boolean().map((value) => onField('Flag', value, (held) => held === value)),
    fc.constantFrom(
      onField('Qty', { $between: [-0.5, 2] }, (held) => held !== null && held >= -0.5 && held <= 2),
      onField('Name', { $notContains: 'a' }, (held) => !held?.includes('a')),
      onField('Name', { $icontains: 'É' }, (held) => held === 'é'),
      onField('Name', { $endsWith: '%' }, (held) => held === 'b%'),
      onField('Name', { $ilike: 'a_' }, (held) => held?.toLowerCase() === 'ab'),
      onField(USER_FIELD[root], '{current_user_id}', (held, world) => held === world.user),
    ),
  ];
  if (root === 'Doc') {
    leaves.push(
      operators.map((operator) =>
        make(
          { Qty: { [FILTER_OPERATORS[operator]]: { $field: 'Amount' } } },
          [
            ['Doc', 'Qty'],
            ['Doc', 'Amount'],
          ],
          (row, world) => compare(operator, 'Qty', seen(world, row, 'Qty'), seen(world, row, 'Amount')),
        ),
      ),
      fc.constant(
        make(
          { Doc_Viewers: null },
          linkUses('Doc_Viewers'),
          (row, world) => reachable(world, row, 'Doc_Viewers').length === 0,
        ),
      ),
    );
  }
  if (depth === 0) return fc.oneof(...leaves);
  const inner = filter(root, depth - 1);
  return fc.oneof(
    fc.oneof(...leaves),
    inner.map((a) => make({ $not: a.where }, a.uses, (row, world) => !a.holds(row, world))),
    fc
      .tuple(fc.constantFrom('$and', '$or'), inner, inner)
      .map(([word, a, b]) =>
        make({ [word]: [a.where, b.where] }, [...a.uses, ...b.uses], (row, world) =>
          [a, b][word === '$and' ? 'every' : 'some']((part) => part.holds(row, world)),
        ),
      ),
    fc
      .tuple(fc.constantFrom(...LINKS), fc.constantFrom('$some', '$none', '$every'), filter(farRoot(root), depth - 1))
      .map(([via, quantifier, a]) =>
        make({ [via]: { [quantifier]: a.where } }, [...linkUses(via), ...a.uses], (row, world) => {
          const matches = reachable(world, row, via).map((far) => a.holds(far, world));
          return quantifier === '$every'
            ? !matches.includes(false)
            : matches.includes(true) === (quantifier === '$some');
        }),
      ),
  );
}
