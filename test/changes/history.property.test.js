import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newApp, refusal, withoutVersions } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';
import { Oracle, START } from './history-oracle.js';

// Few names, so that they are often made again.
const NAMES = ['A', 'B', 'C', 'D'];
const TYPES = ['String', 'Integer', 'Decimal'];
const pick = (items, n) => items[n % items.length];
const freeName = (oracle, n) =>
  pick(
    NAMES.filter((name) => !oracle.attributes.some(([, one]) => one.name === name)),
    n,
  );

/** Each gives a script and the facts that it changes, or nothing where it does not apply. */
const MODEL_STEPS = {
  add({ oracle, entity, serial }, a, b) {
    const [name, type] = [freeName(oracle, a), pick(TYPES, b)];
    return (
      name && [
        `alter entity ${entity} add attribute ${name}: ${type}`,
        { [`attribute${serial}`]: { name, type, hidden: false } },
      ]
    );
  },
  drop: ({ entity, key, attribute }) =>
    attribute && [`alter entity ${entity} drop attribute ${attribute.name}`, { [key]: undefined }],
  rename({ oracle, entity, key, attribute }, _, b) {
    const name = freeName(oracle, b);
    return (
      attribute &&
      name && [
        `alter entity ${entity} rename attribute ${attribute.name} to ${name}`,
        { [key]: { ...attribute, name } },
      ]
    );
  },
  convert({ entity, key, attribute }, _, b) {
    const type = pick(
      TYPES.filter((one) => one !== attribute?.type),
      b,
    );
    return (
      attribute && [
        `alter entity ${entity} modify attribute ${attribute.name}: ${type}`,
        { [key]: { ...attribute, type } },
      ]
    );
  },
  hide({ entity, key, attribute }) {
    if (!attribute) return undefined;
    const script = `${attribute.hidden ? 'grant' : 'revoke'} M.Reader on ${entity} (read (${attribute.name}))`;
    return [script, { [key]: { ...attribute, hidden: !attribute.hidden } }];
  },
  renameEntity({ entity }) {
    const name = entity.endsWith('Item') ? 'Thing' : 'Item';
    return [`rename entity ${entity} to ${name}`, { entity: entity.replace(/\w+$/, name) }];
  },
  swapColours({ oracle }) {
    const [a, b, c] = oracle.facts.colours;
    const renames = [
      [a, 'Spare'],
      [b, a],
      ['Spare', b],
    ].map(([from, to]) => `alter enumeration M.Colour rename value ${from} to ${to};`);
    return [renames.join(' '), { colours: [b, a, c] }];
  },
  retypeLink({ oracle: { facts } }) {
    const link = facts.link === 'Reference' ? 'ReferenceSet' : 'Reference';
    return facts.link && [`alter association M.Link set type ${link}`, { link }];
  },
  dropLink: ({ oracle }, a) => oracle.facts.link && a % 3 === 0 && ['drop association M.Link', { link: undefined }],
  dropEntity: ({ entity }, a) =>
    a % 3 === 0 && [`drop association if exists M.Link; drop entity ${entity}`, { entity: undefined }],
};

function newValue(type, serial, n) {
  if (type === 'Integer') return 1000 + serial;
  return type === 'Decimal'
    ? `${1000 + serial}${n % 4 ? '' : '.5'}`
    : `${pick(['', '00', '00', 'x'], n)}${1000 + serial}`;
}

async function write({ app, oracle, entity, tags, serial }, a, b) {
  const { link, colours } = oracle.facts;
  const existing = a % 3 === 0 ? pick([...oracle.records.keys()], b) : undefined;
  if (existing && b % 4 === 0) {
    await app.delete(entity, existing);
    return oracle.records.delete(existing);
  }
  const written = oracle.attributes.map(([key, { name, type }], index) => [
    key,
    name,
    newValue(type, serial * 4 + index, a + index),
  ]);
  const linked = link
    ? tags.slice(0, link === 'ReferenceSet' && b % 5 === 0 ? 2 : b % 2)
    : (oracle.records.get(existing)?.tags ?? []);
  const data = {
    Shade: pick(colours, b),
    ...Object.fromEntries(written.map(([, name, value]) => [name, value])),
    ...(link && { Link: link === 'Reference' ? (linked[0] ?? null) : linked }),
  };
  const id = existing ?? (await app.create(entity, data)).id;
  if (existing) await app.update(entity, id, data);
  oracle.records.set(id, { colour: b % 3, tags: linked });
  for (const [key, , value] of written) oracle.values.set(key, new Map(oracle.values.get(key)).set(id, value));
}

async function changeModel({ app, oracle, tally }, [script, facts]) {
  const values = oracle.valuesUnder({ ...oracle.facts, ...facts });
  if (!values) {
    tally.refused++;
    return expect((await refusal(app.apply(script, { confirm: true }))).code).toBe('MIGRATION_REFUSED');
  }
  oracle.commit((await app.apply(script, { confirm: true })).change, facts, values);
}

async function revert({ app, oracle, tally }, a) {
  const numbers = [...oracle.changes.keys()];
  const change = a % 2 === 0 || !oracle.facts.entity ? numbers.at(-1) : pick(numbers, a);
  if (!change) return;
  const [replaced, { originals }] = [oracle.undoing(change), oracle.changes.get(change)];
  const outcome = await app.call('revert_change', { change, confirm: true }).catch((error) => error);
  const values = oracle.valuesUnder({ ...oracle.facts, ...replaced }, originals);
  if (outcome.code === 'CONFLICT') {
    // The last change can always be taken back.
    expect(change).not.toBe(numbers.at(-1));
    expect(outcome.message).toMatch(/[Cc]hange \d+/);
    tally.blocked++;
  } else if (!values) {
    expect(outcome.code).toBe('MIGRATION_REFUSED');
  } else if (outcome instanceof Error) {
    throw outcome;
  } else if (outcome.change !== null) {
    oracle.commit(outcome.change, replaced, values);
    tally.reverted++;
    if (outcome.values.some((line) => line.startsWith('Brings back'))) tally.broughtBack++;
  }
}

async function compare({ app, reader, oracle }) {
  const { entity } = oracle.facts;
  if (!entity)
    return expect((await app.call('list_objects')).objects.map(({ name }) => name).join()).not.toMatch(/Item|Thing/);
  expect(withoutVersions((await app.query(entity)).records)).toEqual(oracle.expected({ asReader: false }));
  expect(withoutVersions((await reader.query(entity)).records)).toEqual(oracle.expected({ asReader: true }));
  for (const [, { name }] of oracle.attributes.filter(([, { hidden }]) => hidden)) {
    expect((await refusal(reader.query(entity, { where: { [name]: null } }))).code).toBe('UNKNOWN_FIELD');
  }
}

/** No two attributes ever get the same digits, so a parked value that shows anywhere has leaked. */
async function expectParkedUnseen({ app, oracle }) {
  const { entries } = await app.call('query_audit', { limit: 200 });
  const shown = JSON.stringify(entries.map(({ before, after }) => [before, after]));
  const parked = [...oracle.values].filter(([key]) => !oracle.facts[key] || !oracle.facts.entity);
  const digits = parked.flatMap(([, column]) => [...column.values()].flatMap((value) => /1\d{3}/.exec(value) ?? []));
  expect(digits.filter((value) => shown.includes(value))).toEqual([]);
}

const KINDS = [
  ...Object.keys(MODEL_STEPS),
  'add',
  'drop',
  'convert',
  ...Array(6).fill('write'),
  ...Array(6).fill('revert'),
];
const steps = fc.array(fc.tuple(fc.constantFrom(...KINDS), fc.nat(59), fc.nat(59)), { minLength: 45, maxLength: 45 });

onEachEngine('random changes, writes and reverts', (engine) => {
  test('never lose or expose a value', async () => {
    const tally = { refused: 0, blocked: 0, reverted: 0, broughtBack: 0 };
    const property = fc.asyncProperty(fc.noBias(steps), async (sequence) => {
      const app = await newApp(engine, START);
      const tags = [(await app.create('Tag')).id, (await app.create('Tag')).id];
      const world = { app, tags, tally, oracle: new Oracle(), reader: await app.user('ann', ['Reader']) };
      for (const [serial, [kind, a, b]] of [['add', 0, 0], ['write', 1, 1], ...sequence].entries()) {
        const { oracle } = world;
        const [key, attribute] = pick(oracle.attributes, a) ?? [];
        const context = { ...world, serial, key, attribute, entity: oracle.facts.entity };
        if (kind === 'revert' || !context.entity) await revert(context, a);
        else if (kind === 'write') await write(context, a, b);
        else {
          const step = MODEL_STEPS[kind](context, a, b);
          if (step) await changeModel(context, step);
        }
        await compare(world);
        if (kind.startsWith('drop')) await expectParkedUnseen(world);
      }
      await app.workspace.close();
    });
    await fc.assert(property, {
      seed: Number(process.env.SEED ?? 3),
      numRuns: Number(process.env.RUNS ?? 12),
      endOnFailure: true,
    });
    // Sequences that never reached these cases would pass without showing anything.
    for (const count of Object.values(tally)) expect(count).toBeGreaterThan(2);
  }, 0);
});
