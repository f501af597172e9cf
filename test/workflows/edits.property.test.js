import { expect, onTestFinished, test } from 'vitest';
import { sqlite } from '../support/engines.js';
import { dice, inHours, openOffice, workflow } from './support.js';

const { SEED = 1, RUNS = 3 } = process.env;

/** A step is `{name, kind, blocks, hasTimer}`. */
function print(steps) {
  const text = ({ name, kind, blocks, hasTimer }) => {
    const [first, second] = blocks.map(print);
    const event = hasTimer ? `boundary event non interrupting timer ${inHours(1)} { }` : '';
    const task = `user task ${name} '${name}' targeting role Judge`;
    const outcomes = `outcomes 'A' { ${first} } 'B' { ${second} } ${event};`;
    return [
      `${task} ${outcomes}`,
      `multi ${task} participants 2 ${outcomes}`,
      `decision ${name} $Case/Amount = 0 outcomes true -> { ${first} } false -> { ${second} };`,
      `parallel split ${name} path 1 { ${first} } path 2 { ${second} };`,
    ][kind];
  };
  return steps.map(text).join(' ');
}

const blocksIn = (steps) => [steps, ...steps.flatMap(({ blocks }) => blocks.flatMap(blocksIn))];

/** The tasks and decisions that these outcomes lead through, and that no jump could leave out. */
const owed = (steps, outcomes) =>
  steps.flatMap(({ name, kind, blocks }) => {
    if (kind === 3) return blocks.flatMap((block) => owed(block, outcomes));
    return [name, ...owed(blocks[['A', 'true'].includes(outcomes.get(name)) ? 0 : 1], outcomes)];
  });

test('after random edits the counts of the plan hold, and what goes on ends without skipping a step', async () => {
  const office = await openOffice(sqlite, '');
  onTestFinished(() => office.app.close());
  const seen = new Set();
  for (let round = 0; round < Number(RUNS); round++) {
    const [roll, name] = [dice(Number(SEED) * 1000 + round), `R${round}`];
    let names = 0;
    const block = (depth) => Array.from({ length: depth < 0 ? 0 : roll(2) }, () => step(depth));
    const step = (depth, kind = roll(4)) => ({
      name: `N${++names}`,
      kind,
      blocks: [block(depth - 1), block(depth - 1)],
    });
    const steps = [step(2), step(1), step(1, 0), step(0, 0)];
    const answer = async (instance) => {
      for (const user of ['ann', 'bob']) {
        if ((await instance.tasks(user)).length > 0) return instance.decide(user, 'AB'[roll(2)]);
      }
    };
    await office.app.apply(workflow(name, print(steps)));
    const instances = [];
    for (let turns = 0; turns < 4; turns++) {
      instances.push(await office.start(name, { Amount: roll(2) }));
      for (let turn = 0; turn < turns; turn++) await answer(instances.at(-1));
    }

    for (let edits = 0; edits < 2; edits++) {
      const pick = (blocks) => blocks[roll(blocks.length)];
      const [from, kind] = [pick(blocksIn(steps).filter(({ length }) => length > 0)), roll(4)];
      const at = roll(from.length);
      if (kind === 0) from[at].hasTimer = !from[at].hasTimer;
      const moved = kind === 1 || kind === 2 ? from.splice(at, 1) : [step(0)];
      const to = pick(blocksIn(steps));
      if (kind !== 1) to.splice(roll(to.length + 1), 0, ...moved);
      const script = workflow(name, print(steps));
      const plan = await office.app.apply(script, { dryRun: true });
      expect((await office.app.apply(script, { confirm: plan.risks.length > 0 })).values).toEqual(plan.values);
      const counted = (pattern) => plan.values.reduce((sum, line) => sum + Number(pattern.exec(line)?.[1] ?? 0), 0);
      const total = async (state) => (await office.call('manage_workflows', { workflow: `W.${name}`, state })).total;
      if (plan.plan.length > 0)
        expect([counted(/(\d+) inst.* (go on|again)$/), counted(/(\d+) inst.* Incompatible/)], script).toEqual([
          await total('InProgress'),
          await total('Incompatible'),
        ]);
      await office.app.runJobs();
    }

    for (const instance of instances) {
      const { state } = await instance.show();
      seen.add(state);
      if (state === 'Completed') continue;
      if (state === 'Incompatible') await instance.operate('restart');
      while (await answer(instance));
      const { history, state: last } = await instance.show();
      const done = history.filter((one) => one.state === 'Completed').reverse();
      const outcomes = new Map(done.map((one) => [one.step, one.outcome]));
      expect([last, owed(steps, outcomes).filter((one) => !outcomes.has(one))], print(steps)).toEqual([
        'Completed',
        [],
      ]);
    }
  }
  expect([...seen]).toEqual(expect.arrayContaining(['InProgress', 'Incompatible']));
});
