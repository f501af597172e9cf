import Big from 'big.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ModelwrightError } from '../../src/index.ts';
import { associate, linkedObjects } from '../../src/objects/associations.ts';
import { whenLoaded } from '../../src/objects/live-object.ts';
import { onEachEngine } from '../support/engines.js';
import { newServers } from './support.js';

const { SEED = 1, RUNS = 25 } = process.env;

const FIELDS = '(Text: String, Amount: Decimal, Due: DateTime, State: T.State)';
const MODEL = `
create enumeration T.State (Draft, Sent);
create entity T.Node ${FIELDS};
create entity T.Leaf extends T.Node ();
create non-persistent entity T.Form ${FIELDS};
create association T.Parent from T.Node to T.Node;
create association T.Twin from T.Node to T.Node owner Both;
create association T.Friends from T.Node to T.Node type ReferenceSet;
create association T.About from T.Form to T.Node;
create association T.Chosen from T.Form to T.Node type ReferenceSet;
create association T.Inside from T.Form to T.Form;`;

const pick = fc.nat(50);
const step = fc.record({
  op: fc.constantFrom('set', 'set', 'link', 'link', 'link', 'link', 'commit', 'commit', 'rollBack', 'delete', 'create'),
  subject: pick,
  choice: pick,
  others: fc.array(pick, { maxLength: 3 }),
  value: fc.oneof(
    fc.tuple(fc.constant('Text'), fc.option(fc.string({ unit: 'grapheme' }))),
    fc.tuple(
      fc.constant('Amount'),
      fc.bigInt(-(10n ** 25n), 10n ** 25n).map((digits) => new Big(`${digits}e-12`)),
    ),
    fc.tuple(fc.constant('Due'), fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true })),
    fc.tuple(fc.constant('State'), fc.constantFrom('Draft', 'Sent', null)),
  ),
});

const TYPES = ['Node', 'Leaf', 'Form'];
const living = (roots) => Object.values(roots).filter((object) => object && object.state !== 'deleted');

function linksOf({ context: { space }, entity }, object) {
  const members = ['Node', 'Form'].flatMap((name) => space.domain.members(entity(name))).filter(({ target }) => target);
  const lineage = space.domain.lineage(object.entity);
  return members.flatMap((member) => [
    ...(lineage.includes(member.declaredIn) ? [{ member, reversed: false, far: member.target }] : []),
    ...(lineage.includes(member.target) ? [{ member, reversed: true, far: member.declaredIn }] : []),
  ]);
}

async function perform(roots, page, { op, subject, choice, others, value: [field, value] }) {
  const all = living(roots);
  const object = all[subject % all.length];
  const { space } = page.context;
  if (op === 'create' || !object) {
    roots[Object.keys(roots).length] = await page.create(TYPES[choice % 3]);
  } else if (op === 'set') {
    await page.set(object, { [field]: value });
  } else if (op === 'link') {
    const links = linksOf(page, object);
    const link = links[choice % links.length];
    const fitting = all.filter(({ entity }) => space.domain.lineage(entity).includes(link.far));
    await associate(space, object, link, [...new Set(others.flatMap((one) => fitting[one % fitting.length] ?? []))]);
  } else {
    await page[op](object);
    // A later call takes what was stored along with a commit for committed, so the one long call must too.
    for (const stored of all.filter(({ state }) => state === 'autocommitted')) await page.commit(stored);
  }
}

/** Every value and both ends of every association, with objects named by their roots. */
async function observe(roots, page) {
  const names = new Map(Object.entries(roots).map(([name, object]) => [object, name]));
  const { space } = page.context;
  const seen = {};
  for (const object of living(roots)) {
    const values = [...object.values].filter(([{ kind }]) => kind === 'attribute');
    const state = { state: object.state, ...Object.fromEntries(values.map(([{ name }, value]) => [name, value])) };
    for (const link of linksOf(page, object)) {
      const far = (await whenLoaded(() => linkedObjects(space, object, link))).map((one) => names.get(one));
      // The database gives records in the order of their ids.
      state[`${link.member.name} ${link.reversed}`] = link.far.name.text === 'T.Form' ? far : far.sort();
    }
    seen[names.get(object)] = state;
  }
  return seen;
}

/** The outcome of each step, the objects after the last, and the records once the rest is rolled back. */
async function outcomeOf(tab, requests) {
  const outcomes = [];
  for (const [index, steps] of requests.entries()) {
    const { value, losses } = await tab.request(async (roots, page) => {
      const own = [];
      for (const one of steps) {
        const failure = await page.context.run.savepoint(() => perform(roots, page, one)).catch((error) => error);
        if (failure && !(failure instanceof ModelwrightError)) throw failure;
        if (failure) page.context.space.invalidate();
        own.push(failure?.code);
      }
      return index < requests.length - 1 ? own : [...own, await observe(roots, page)];
    });
    expect(losses).toEqual([]);
    outcomes.push(...value);
  }
  await tab.request((roots, { context }) => context.lifecycle.rollBack(living(roots)));
  return [...outcomes, (await tab.request(observe)).value];
}

onEachEngine('objects that are written out and attached between steps', (engine) => {
  test('end as they do in one call', async () => {
    const app = await newServers(engine, MODEL);
    const start = [0, 0, 1, 2, 2].map((choice) => ({ op: 'create', choice, value: [] }));
    const requests = fc.array(fc.array(step, { minLength: 1, maxLength: 6 }), { minLength: 2, maxLength: 8 });
    await fc.assert(
      fc.asyncProperty(requests, async (parts) => {
        const whole = await outcomeOf(app.newTab(), [[...start, ...parts.flat()]]);
        expect(await outcomeOf(app.newTab(), [start, ...parts])).toEqual(whole);
      }),
      { seed: Number(SEED), numRuns: Number(RUNS) },
    );
  });
});
