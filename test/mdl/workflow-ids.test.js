import { expect, test } from 'vitest';
import { stepsOfWorkflow } from '../../src/mdl/workflows/bound-steps.ts';
import { applied, boundIn, withUnchecked, workflow } from './workflows.js';

const idsIn = (model, name) => stepsOfWorkflow(boundIn(model, name)).map(({ id }) => id);

/** For each step after the script, the number that it had before, from 1, or `new`. */
function origins(before, script, name) {
  const [old, now] = [idsIn(before), idsIn(applied(script, before), name)];
  expect(new Set(now).size).toBe(now.length);
  return now.map((id) => old.indexOf(id) + 1 || 'new').join(' ');
}

const [SHIP, BILL, WAIT] = ['call microflow S.Ship;', 'call microflow S.Bill;', 'wait for notification;'];
const timer = (days) => `wait for timer addDays([%CurrentDateTime%], ${days});`;
const task = (name, yes = '', caption = name) => `user task ${name} '${caption}' outcomes 'Yes' { ${yes} } 'No' { };`;
const decision = (limit, yes, no = '') =>
  `decision $Order/Total > ${limit} outcomes true -> { ${yes} } false -> { ${no} };`;
const split = (...paths) =>
  `parallel split ${paths.map((steps, index) => `path ${index + 1} { ${steps} }`).join(' ')};`;

test.each([
  ['a step is put first', SHIP + WAIT, BILL + SHIP + WAIT, 'new 1 2'],
  ['a timer is put before a timer', timer(1), timer(2) + timer(1), 'new 1'],
  ['the same call is added before a task', task('T') + SHIP, SHIP + task('T') + SHIP, 'new 1 2'],
  ['the same call is added after a task', SHIP + task('T'), SHIP + task('T') + SHIP, '1 2 new'],
  ['the same call is added in a branch', task('T') + SHIP, task('T', SHIP) + SHIP, '1 new 2'],
  ['the first of two equal calls goes', SHIP + task('T') + SHIP, task('T') + SHIP, '2 3'],
  ['either of two equal steps may be the old one', WAIT, WAIT + SHIP + WAIT, 'new new new'],
  ['a moment and a callee change', timer(1) + SHIP, timer(2) + BILL, '1 2'],
  ['a step gets a name', WAIT, 'wait for notification Paid;', '1'],
  ['a task gets another name', task('A', '', 'Look'), task('B', '', 'Look'), '1'],
  ['a task is replaced by another', task('A'), task('B'), 'new'],
  ['a task is replaced by another that leads to the same step', task('A', SHIP), task('B', SHIP), 'new 2'],
  ['steps change places', task('A') + SHIP + task('B'), task('B') + task('A') + SHIP, '3 1 2'],
  ['a decision is put around a step', timer(1), decision(5, timer(1)), 'new 1'],
  ['a decision changes as one is added', decision(5, task('T')), decision(9, '') + decision(6, task('T')), 'new 1 2'],
  ['a path is put first', split(WAIT, SHIP), split(BILL, WAIT, SHIP), '1 new 2 3'],
])('steps keep their ids when %s', (_, before, after, expected) => {
  expect(origins(applied(workflow(before)), workflow(after))).toBe(expected);
});

test.each([
  [`insert before Ship ${SHIP}`, 'new 1 2'],
  [`insert after Ship ${SHIP}`, '1 new 2'],
  ['drop activity Ship;', '2'],
])('alter workflow knows which of two equal steps is the old one: %s', (operation, expected) => {
  expect(origins(applied(workflow(SHIP + WAIT)), `alter workflow S.W ${operation}`)).toBe(expected);
});

test('a script that defines a workflow and then adds to it can be run again', () => {
  const script = `${workflow(SHIP)} alter workflow S.W insert after Ship ${WAIT}`;
  expect(origins(applied(script), script)).toBe('1 2');
  expect(origins(applied(script), `${script} alter workflow S.W insert before Ship ${BILL}`)).toBe('new 1 2');
});

test('renames keep the ids', () => {
  const before = applied(workflow(BILL + SHIP + WAIT), applied(workflow(SHIP + WAIT)));
  const script = 'rename microflow S.Ship to Send; rename workflow S.W to Next; rename module S to T;';
  expect(origins(before, script, 'T.Next')).toBe('1 2 3');
});

test('an outcome keeps its id by its value, and a boundary event when its timer changes', () => {
  const text = (outcomes, days) =>
    workflow(`user task T 'T' outcomes ${outcomes} boundary event timer addDays([%CurrentDateTime%], ${days}) { };`);
  const first = applied(text("'Yes' { } 'No' { }", 1));
  const [[before], [after]] = [first, applied(text("'Maybe' { } 'Yes' { }", 2), first)].map(
    (one) => boundIn(one).steps,
  );
  expect(after.outcomes.map(({ id }) => before.outcomes.find((one) => one.id === id)?.value)).toEqual([
    undefined,
    'Yes',
  ]);
  expect(after.boundaryEvents[0].id).toBe(before.boundaryEvents[0].id);
});

test('a workflow that was stored without ids has the same ones each time, and the id of a dropped step never returns', () => {
  const [old, again] = [1, 2].map(() => withUnchecked('workflow', 'S.W', workflow(SHIP + WAIT)));
  expect(idsIn(old)).toEqual(idsIn(again));
  expect(origins(old, workflow(timer(1) + SHIP + WAIT))).toBe('new 1 2');
  expect(idsIn(applied(workflow(SHIP + timer(1)), applied(workflow(SHIP), old)))).not.toContain(idsIn(old)[1]);
});
