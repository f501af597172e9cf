import { expect, onTestFinished, test } from 'vitest';
import { runSql } from '../support/app.js';
import { sqlite } from '../support/engines.js';
import { dice, inHours, openOffice, workflow } from './support.js';

const { SEED = 1, RUNS = 6 } = process.env;
const JUDGES = ['ann', 'bob', 'cy'];
const RULES = [
  "consensus fallback 'B'",
  "veto 'B'",
  "majority most chosen fallback 'A'",
  "threshold 2 votes fallback 'A'",
];

/** Each microflow step writes its own caption as a note. A jump goes back only on a person's outcome B. */
function randomSteps(roll) {
  let names = 0;
  const say = () => `call microflow W.Say(Text = 'S${++names}') as S${names} caption 'S${names}';`;
  const block = (depth) => Array.from({ length: roll(depth === 0 ? 2 : 3) }, () => step(depth)).join(' ');
  const event = (depth) =>
    [
      '',
      `boundary event non interrupting timer ${inHours(1 + roll(2))} { ${block(depth)} }`,
      `boundary event interrupting timer ${inHours(2 + roll(3))} { ${say()} end workflow; }`,
    ][roll(3)];
  function step(depth) {
    if (depth === 0) return say();
    const [name, inner] = [`N${++names}`, () => block(depth - 1)];
    const outcomes = () => `outcomes 'A' { ${inner()} } 'B' { ${say()} ${roll(2) ? `jump to ${name};` : ''} }`;
    return [
      say,
      () => `user task ${name} 'Task' targeting role Judge ${outcomes()} ${event(depth - 1)};`,
      () =>
        `multi user task ${name} 'Vote' targeting role Judge decide by ${RULES[roll(4)]} ${outcomes()} ${event(depth - 1)};`,
      () => `decision ${name} $Case/Amount = ${roll(2)} outcomes true -> { ${inner()} } false -> { ${inner()} };`,
      () => `parallel split path 1 { ${inner()} ${say()} } path 2 { ${step(depth - 1)} };`,
      () => `wait for timer ${inHours(roll(3))};`,
      () => `call workflow W.Child ${event(depth - 1)};`,
    ][roll(7)]();
  }
  const main = `${step(3)} ${step(3)} ${step(2)}`;
  const kind = roll(2) ? 'non interrupting' : 'interrupting';
  return `${main} event subprocess Side on ${kind} notification Ping { ${step(2)} };`;
}

test('random workflows reach their end under random events, do each step once, and leave nothing behind', async () => {
  const office = await openOffice(
    sqlite,
    workflow('Child', "user task Inner 'Inner' targeting role Judge outcomes 'A' { } 'B' { };"),
  );
  onTestFinished(() => office.app.close());
  const seen = new Set();
  for (let round = 0; round < Number(RUNS); round++) {
    const roll = dice(Number(SEED) * 1000 + round);
    const steps = randomSteps(roll);
    await office.app.apply(workflow(`R${round}`, steps));
    const instance = await office.begin(`R${round}`, { Amount: roll(2) });
    const operate = (operation) => office.call('manage_workflows', { id: instance.id, operation });
    let shown = await instance.show();
    // After 25 events the people stop being awkward.
    for (let turn = 0; shown.operations.length > 0; turn++) {
      expect(turn, steps).toBeLessThan(200);
      expect(shown.reason, steps).toBeUndefined();
      const choice = turn < 25 ? roll(20) : [19, 19, 19, 5][turn % 4];
      const user = JUDGES[turn < 25 ? roll(3) : turn % 3];
      if (choice === 0) await office.act('W.Notify', { Instance: instance.id });
      else if (choice === 1) await operate(roll(3) === 0 ? 'restart' : 'retarget');
      else if (shown.state === 'Paused' && choice > 8) await operate('unpause');
      else if (shown.state === 'InProgress' && choice === 2) await operate('pause');
      else if (choice < 6) await office.pass(1);
      else
        for (const { id } of (await instance.tasks(user)).slice(0, 1))
          await office.call('complete_task', { taskId: id, outcome: turn < 25 && roll(3) === 0 ? 'B' : 'A' }, user);
      if (roll(3) > 0) await office.app.runJobs();
      shown = await instance.show();
    }
    await office.app.runJobs();
    const calls = shown.history.filter(({ step, state }) => /^S\d/.test(step) && state === 'Completed');
    expect([shown.state, (await instance.notes()).sort()], steps).toEqual([
      'Completed',
      calls.map(({ step }) => step).sort(),
    ]);
    for (const { step, state } of shown.history) seen.add(`${step.replace(/\d+/, '')} ${state}`);
  }
  const leftOver = `SELECT id FROM sys_jobs WHERE state NOT IN ('done', 'cancelled')
    UNION ALL SELECT id FROM sys_workflow_instances WHERE state NOT IN ('Completed', 'Aborted')`;
  expect([await runSql(office.target, leftOver), await office.records('System.WorkflowUserTask')]).toEqual([[], []]);
  expect([...seen]).toEqual(
    expect.arrayContaining(['Task Completed', 'Split Aborted', 'Jump Completed', 'Vote Completed', 'S Completed']),
  );
});
