// Random rules for writing, random record calls, and a plain reading of what the rules allow.
// Nothing here uses the product's code.
import fc from 'fast-check';
import { condition, MEMBERS, matchingRules, rootOf, SCALARS } from './rules-oracle.js';

const TYPES = Object.keys(MEMBERS);
const writable = (type) => MEMBERS[type].filter((name) => name !== 'owner');

const rule = (type) =>
  fc.record({
    type: fc.constant(type),
    role: fc.constantFrom('A', 'A', 'B'),
    creates: fc.boolean(),
    deletes: fc.boolean(),
    writes: fc.oneof(fc.constant(writable(type)), fc.subarray(writable(type), { minLength: 1 })),
    condition: fc.option(condition(rootOf(type), 1), { freq: 10 }),
    check: fc.option(fc.oneof(fc.constant('none'), condition(rootOf(type), 0)), { freq: 2 }),
  });

export const rules = fc
  .tuple(...TYPES.map((type) => fc.array(rule(type), { minLength: 2, maxLength: 3 })))
  .map((lists) => lists.flat());

export function grantOf({ type, role, creates, deletes, writes, condition, check }) {
  const rights = [creates && 'create', deletes && 'delete', 'read *', `write (${writes})`].filter(Boolean);
  const where = condition ? ` where [${condition.xpath}]` : '';
  const after = check ? ` with check ${check === 'none' ? check : `[${check.xpath}]`}` : '';
  return `grant ${rights} on entity P.${type} to P.${role}${where}${after};`;
}

/** Numbers that pick a record, its fields and their values, from whatever is there when the call is made. */
const wish = fc.record({
  op: fc.constantFrom('create', 'create', 'update', 'update', 'update', 'delete'),
  pick: fc.nat(999),
  fields: fc.array(fc.tuple(fc.nat(999), fc.nat(999)), { minLength: 1, maxLength: 2 }),
});

export const calls = fc.array(
  fc.record({
    by: fc.nat(1),
    wishes: fc.oneof(fc.tuple(wish), fc.tuple(wish), fc.array(wish, { minLength: 2, maxLength: 3 })),
  }),
  { minLength: 24, maxLength: 24 },
);

const oneOf = (list, number) => list[number % list.length];

function pickValue(name, number, world) {
  const teams = world.rows.filter(({ type }) => type === 'Team').map(({ id }) => id);
  if (name === 'Flag') return number % 2 === 0;
  if (name === 'Doc_Viewers') return { add: teams.length > 0 ? [oneOf(teams, number)] : [] };
  const values = { Doc_Team: teams, Team_Lead: [world.user], Extra: [0, 1] }[name] ?? SCALARS[name].values;
  return oneOf([null, ...values], number);
}

export function operationOf({ op, pick, fields }, world) {
  // Mostly a record that the user can see, or few calls would get as far as a check.
  const seen = world.rows.filter((row) => pick % 8 === 0 || matchingRules(world, row).length > 0);
  const row = op === 'create' ? undefined : oneOf(seen, pick);
  const objectName = row?.type ?? oneOf(TYPES, pick);
  if (row && op === 'delete') return { op, objectName, recordId: row.id };
  const names = fields.map(([field]) => oneOf(writable(objectName), field));
  const data = Object.fromEntries(names.map((name, index) => [name, pickValue(name, fields[index][1], world)]));
  return row ? { op, objectName, recordId: row.id, data } : { op: 'create', objectName, data };
}

function blank(type, id, user) {
  const initial = { Flag: false, Doc_Viewers: [], owner: user };
  return { ...Object.fromEntries(MEMBERS[type].map((name) => [name, initial[name] ?? null])), id, type };
}

function withData(row, data) {
  const joined = (ids) => [...new Set([...row.Doc_Viewers, ...ids])].sort((a, b) => a - b);
  return { ...row, ...data, ...(data.Doc_Viewers && { Doc_Viewers: joined(data.Doc_Viewers.add) }) };
}

function without(rows, id) {
  const cleared = (row) => ({
    ...row,
    Doc_Team: row.Doc_Team === id ? null : row.Doc_Team,
    Doc_Viewers: row.Doc_Viewers.filter((one) => one !== id),
  });
  return rows.filter((row) => row.id !== id).map((row) => (row.type === 'Team' ? row : cleared(row)));
}

/** It must hold as things are, and where its paths lead into one of the `views`. */
function passes({ condition, check }, row, world, views) {
  const after = check ?? condition;
  return after === null || after === 'none' || (after.holds(row, world) && views.some((one) => after.holds(row, one)));
}

/** A field is set by a rule that creates, or by one that matches the record without the fields that may need such a rule. */
function listsToCreate(world, own, made, data) {
  const creating = own.filter(({ creates }) => creates);
  const writing = (name) => own.filter(({ writes }) => writes.includes(name));
  const starts = ({ creates, condition }) => creates || !condition;
  const isOpen = (one) => starts(one) && [null, 'none'].includes(one.check ?? one.condition);
  const isSure = (name) =>
    creating.every((one) => one.writes.includes(name)) || writing(name).some(isOpen) || writing(name).every(starts);
  const sure = Object.fromEntries(Object.entries(data).filter(([name]) => isSure(name)));
  const trial = withData(blank(made.type, made.id, world.user), sure);
  const matching = matchingRules({ ...world, rows: [...world.rows, trial] }, trial);
  return [
    creating,
    ...Object.keys(data).map((name) => writing(name).filter((one) => starts(one) || matching.includes(one))),
  ];
}

/**
 * Carries the operations out in memory. Rights come only from a state in which all earlier writes were inside their
 * rules, and the call has to end in such a state. `fault` says what the rules forbid, if anything.
 * A single write must not be its own reason, so its rule must also hold where no path leads to its record, or where paths
 * lead to the record as it was. The second is not always seen, and `strict` leaves it out.
 */
export function judge(start, operations, ids, { strict = false } = {}) {
  let [world, trusted, pending] = [start, start, []];
  const find = ({ rows }, id) => rows.find((row) => row.id === id);
  const viewsFor = (id) => {
    if (operations.length > 1) return [world];
    const others = { ...world, rows: world.rows.filter((row) => row.id !== id) };
    return strict ? [others] : [others, start];
  };
  const isInside = ({ id, lists }) =>
    lists.every((some) => some.some((one) => passes(one, find(world, id), world, viewsFor(id))));
  for (const [index, { op, objectName, recordId, data }] of operations.entries()) {
    if (pending.every(isInside)) [trusted, pending] = [world, []];
    const id = recordId ?? ids[index];
    const own = start.rules.filter(({ type }) => type === objectName);
    if (op === 'create') {
      const made = withData(blank(objectName, id, start.user), data);
      pending.push({ id, lists: listsToCreate(world, own, made, data) });
      world = { ...world, rows: [...world.rows, made] };
      continue;
    }
    const matched = matchingRules(trusted, find(trusted, id));
    if (op === 'delete') {
      if (!matched.some(({ deletes }) => deletes) || pending.some((one) => one.id === id)) return { fault: 'no right' };
      world = { ...world, rows: without(world.rows, id) };
      continue;
    }
    const [before, after] = [find(world, id), withData(find(world, id), data)];
    // To add to a set counts as a change of it, whatever it holds.
    const changed = Object.keys(data).filter((name) => name === 'Doc_Viewers' || before[name] !== after[name]);
    if (!changed.every((name) => matched.some(({ writes }) => writes.includes(name)))) return { fault: 'no right' };
    const allowing = (name) => own.filter((one) => one.writes.includes(name) && (!one.check || matched.includes(one)));
    pending.push({ id, lists: changed.map(allowing) });
    world = { ...world, rows: world.rows.map((row) => (row === before ? after : row)) };
  }
  return pending.every(isInside) ? { rows: world.rows } : { fault: 'outside' };
}
