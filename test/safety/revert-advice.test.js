import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';

const START = `mdl 1;
create entity M.T (Email: String(100), Note: String(50));
create entity M.U (Name: String(50));
create association M.T_U from M.T to M.U;
create module role M.Reader; create module role M.Other; create module role M.Third;
create user role Reader (M.Reader);
grant M.Reader on M.T (read *, delete);
create microflow M.Do () returns String begin return 'a'; end;
grant execute on microflow M.Do to M.Reader;`;

async function start(engine) {
  const app = await newApp(engine, START);
  return {
    ...app,
    change: async (text) => (await app.apply(`mdl 1; ${text};`, { confirm: true })).change,
    revert: (change) => app.call('revert_change', { change, confirm: true }),
    text: async (name) => (await app.mdl(`describe ${name}`)).join(),
  };
}

const namedIn = ({ message }) => [...message.matchAll(/change (\d+) \(/g)].map(([, number]) => Number(number));
const email = (type) => `alter entity M.T modify attribute Email: ${type}`;
const doReturns = (value, parameters = '') =>
  `create or modify microflow M.Do (${parameters}) returns String begin return ${value}; end`;

onEachEngine('a refused revert', (engine) => {
  test('names only the change that is in its way, and following it keeps the others', async () => {
    const app = await start(engine);
    const [first, second] = [await app.change(email('String(200)')), await app.change(email('String(300)'))];
    await app.change('alter entity M.T add attribute Phone: String(20)');
    await app.change('revoke M.Reader on M.T (delete)');
    expect(namedIn(await refusal(app.revert(first)))).toEqual([second]);
    const keyed = { change: first, idempotencyKey: 'undo-the-first' };
    expect(namedIn(await refusal(app.call('revert_change', keyed)))).toEqual([second]);
    for (const change of [second, first]) await app.revert(change);
    const text = await app.text('entity M.T');
    expect(text).toMatch(/Email: String\(100\).*Phone/s);
    expect(text).not.toContain('delete');
  });
});

test('a refused revert names no change if the search for them runs out of time', async () => {
  const app = await start(sqlite);
  const first = await app.change(email('String(200)'));
  await app.change(email('String(300)'));
  let now = performance.now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 3000));
  onTestFinished(() => clock.mockRestore());
  const refused = await refusal(app.revert(first));
  expect(refused).toMatchObject({ code: 'CONFLICT', message: expect.stringContaining('not enough to find which') });
});

test('a refused revert also names what is in the way of the change that it names', async () => {
  const app = await start(sqlite);
  const first = await app.change(email('String(200)'));
  const second = await app.change(`${email('String(300)')}; alter entity M.U add attribute Code: String(5)`);
  const third = await app.change(doReturns('$U/Code', '$U: M.U'));
  expect(namedIn(await refusal(app.revert(first)))).toEqual([third, second]);
});

test.each([
  [email('String(200)'), email('String(200) not null'), 'entity M.T', /Email: String\(100\) not null/],
  [doReturns("'b'"), 'revoke execute on microflow M.Do from M.Reader', 'microflow M.Do', /return 'a';(?!.*grant)/s],
  [
    'alter user role Reader add module roles (M.Other)',
    'alter user role Reader add module roles (M.Third)',
    'user role Reader',
    /\(M\.Reader, M\.Third\)/,
  ],
  [
    'alter association M.T_U set type ReferenceSet',
    'rename association M.T_U to Link',
    'association M.Link',
    /^(?!.*ReferenceSet)/s,
  ],
])('a revert of "%s" passes "%s"', async (first, second, name, expected) => {
  const app = await start(sqlite);
  const change = await app.change(first);
  await app.change(second);
  await app.revert(change);
  expect(await app.text(name)).toMatch(expected);
});

const pick = (items, n) => items[n % items.length];
const field = (n) => pick(['A', 'B'], n);
const SCRIPTS = [
  (n) => email(`String(${100 + (n % 3) * 100})`),
  (n) => `alter entity M.T add attribute ${field(n)}: String(10)`,
  (n) => `alter entity M.T modify attribute ${field(n)}: String(${20 + (n % 3)})`,
  (n) => `alter entity M.T drop attribute ${field(n)}`,
  (n) => `alter entity M.T rename attribute ${field(n)} to ${field(n + 1)}`,
  (n) => `${pick(['grant', 'revoke'], n)} M.Reader on M.T (delete)`,
  (n) => `alter entity M.U modify attribute Name: String(${60 + (n % 3)})`,
  (n) => doReturns(pick(['$T/A', '$T/B', "'x'"], n), '$T: M.T'),
  (n) => pick(['create entity M.V (X: Integer)', 'drop entity M.V'], n),
];
const part = fc.tuple(fc.nat(SCRIPTS.length - 1), fc.nat(11));
// A change has one or two parts. One without any is a revert.
const histories = fc.array(fc.array(part, { maxLength: 2 }), { minLength: 12, maxLength: 12 });

async function replay(history) {
  const app = await start(sqlite);
  const changes = [];
  for (const parts of history) {
    const script = parts.map(([kind, n]) => SCRIPTS[kind](n)).join('; ');
    const made = script ? app.change(script) : app.revert(changes.at(-2) ?? 0).then(({ change }) => change);
    const change = await made.catch((error) => expect(error.code).toMatch(/INVALID|CONFLICT|NOT_FOUND/) && null);
    if (change) changes.push(change);
  }
  return { app, changes };
}

async function goesThrough(history, series) {
  const { app } = await replay(history);
  try {
    for (const change of series) await app.revert(change);
    return true;
  } catch (error) {
    expect(error.code).toBe('CONFLICT');
    return false;
  } finally {
    await app.workspace.close();
  }
}

test('after random changes, what a refused revert names is enough, and none of it can be left out', async () => {
  const sizes = [];
  const property = fc.asyncProperty(fc.noBias(histories), async (history) => {
    const { app, changes } = await replay(history);
    for (const change of changes.slice(0, 3)) {
      const outcome = await app.call('revert_change', { change, dryRun: true }).catch((error) => error);
      if (!(outcome instanceof Error)) continue;
      const named = namedIn(outcome);
      sizes.push(named.length);
      expect(await goesThrough(history, [...named, change])).toBe(true);
      for (const left of named) {
        expect(await goesThrough(history, [...named.filter((one) => one !== left), change])).toBe(false);
      }
    }
    await app.workspace.close();
  });
  const { SEED = 1, RUNS = 10 } = process.env;
  await fc.assert(property, { seed: Number(SEED), numRuns: Number(RUNS), endOnFailure: true });
  expect(sizes.filter((size) => size > 1).length).toBeGreaterThan(1);
}, 0);

onEachEngine("a revert's plan", (engine) => {
  const planOf = (app, change) => app.call('revert_change', { change, dryRun: true });

  test('names the records that it empties, unlinks or takes out of a generalization', async () => {
    const app = await start(engine);
    await app.create('T');
    const converted = await app.change('alter entity M.T modify attribute Note: Boolean');
    expect((await planOf(app, converted)).values).toEqual(['Brings back 1 original value of M.T.Note']);

    await app.change('create entity M.Alone (N: Integer)');
    await app.create('Alone');
    const joined = await app.change('create or modify entity M.Alone extends M.U (N: Integer)');
    expect((await planOf(app, joined)).values).toEqual(['Makes 1 record no longer M.U']);

    const made = await app.change('create entity M.Sub extends M.U (); create association M.Sub_T from M.Sub to M.T');
    const target = await app.create('T');
    await app.create('T', { T_U: (await app.create('Sub', { Sub_T: target.id })).id });
    const undone = await app.revert(made);
    expect(undone.values).toEqual(['Clears the references to the dropped records in 1 record']);
    await app.delete('T', target.id);
    expect((await planOf(app, undone.change)).values).toEqual([
      'Brings back 1 record of M.Sub',
      'Points 1 record at M.Sub again',
      'Leaves out 1 link of M.Sub to records deleted since',
    ]);
  });

  test('says that a password stays', async () => {
    const app = await start(engine);
    await app.change("create demo user 'ann' password 'the first one' (Reader)");
    const change = await app.change(
      `create or modify demo user 'ann' password 'the second one' (Reader); ${email('String(200)')}`,
    );
    expect((await planOf(app, change)).details).toContain('The demo user ann keeps its present password');
  });
});
