import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { refusal } from '../support/app.js';
import { modelwright } from '../support/command.js';
import { errorLines, newStudio, openTarget, VERSIONS } from './support.js';

const SCRIPT = `create enumeration Shop.State (Open, Paid);
create entity Shop.Order (
  Total: Decimal,
  Code: String(12)
);
create microflow Shop.Greet () begin
  log 'Hello';
  log 'Goodbye';
end;`;

const entityNamed = (name) => ({ type: 'add', value: { $Type: 'DomainModels$Entity', name } });

describe.each(VERSIONS)('Studio Pro %s', (version) => {
  test('that drops a value is found out, and a second run finishes the job', async () => {
    const { apply, faults, sent, entities } = await newStudio(version);
    faults.operation = ({ path }) => path.endsWith('/length') && 'drop';
    const error = await refusal(apply(SCRIPT));
    expect(error.message.split('\n')).toEqual([
      'Studio Pro did not take the whole script.',
      'Applied: enumeration Shop.State.',
      'Begun but not finished: entity Shop.Order.',
      'Not applied: microflow Shop.Greet.',
    ]);
    expect(errorLines(error)).toEqual([
      '4: Studio Pro reported success but did not keep the length of Shop.Order.Code.',
    ]);
    faults.operation = undefined;
    sent();
    expect((await apply(SCRIPT)).summary).toEqual(['Created entity: Shop.Order', 'Created microflow: Shop.Greet']);
    expect([sent().slice(0, 2), entities()]).toEqual([
      ['set /entities/0/attributes/1/type/length', 'ped_create_document'],
      ['Order'],
    ]);
  });

  test('has its lagging check waited for, and the errors put on their lines', async () => {
    const { apply, faults, update } = await newStudio(version);
    for (const name of ['Old', 'Old']) update('/entities', entityNamed(name));
    await sleep(150);
    faults.problem = ({ action, name }) =>
      (action?.messageTemplate.text === 'Goodbye' && 'Too rude.') || (name === 'Code' && 'Code of Order is odd.');
    const error = await refusal(apply(SCRIPT));
    const [code, goodbye] = version === '11.15' ? [4, 8] : [2, 6];
    expect(errorLines(error)).toEqual([
      `${code}: Studio Pro reports in Shop: Code of Order is odd.`,
      `${goodbye}: Studio Pro reports in Shop.Greet: Too rude.`,
    ]);
    expect(error.diagnostics.at(-1)).toMatchObject({
      severity: 'warning',
      message: "Studio Pro already reported in Shop: Duplicate name 'Old'.",
    });
    faults.problem = ({ action }) => action?.messageTemplate.text === 'Goodbye' && 'Too rude.';
    expect(errorLines(await refusal(apply(SCRIPT)))).toEqual([
      `${goodbye}: Studio Pro reports in Shop.Greet: Too rude.`,
    ]);
    expect((await apply(SCRIPT.replace('Goodbye', 'Farewell'))).summary).toEqual(['Created microflow: Shop.Greet']);
  });
});

test('an error that is sent as a success comes back on its line, without the instructions for an agent', async () => {
  const { apply, faults } = await newStudio('11.14');
  faults.operation = ({ path }) => path.endsWith('/length') && 'Too short.';
  const error = await refusal(apply(SCRIPT.replace('Decimal', 'Decimal not null')));
  expect(errorLines(error)).toEqual([
    expect.stringMatching(/^4: Studio Pro refused the length of Shop.Order.Code: .*Too short\.$/),
  ]);
});

test('what a constructor drops is sent again where it can be, and else is reported', async () => {
  const { apply, ask, faults } = await newStudio('11.11');
  faults.content = (content) => {
    content.values?.pop();
    for (const object of content.objects ?? []) delete object.action;
    delete content.widgets?.[0].widgets[0]['ct:content'];
  };
  const error = await refusal(
    apply(`${SCRIPT} create page Shop.Home (Title: 'Home') { dynamictext t (Content: 'Hi') };`),
  );
  expect(errorLines(error)).toEqual([
    '9: Studio Pro reported success but did not keep the page Shop.Home (at /widgets/0/widgets/0/ct:content).',
  ]);
  expect([await ask('describe Shop.State'), await ask('describe Shop.Greet')]).toEqual([
    expect.stringContaining('Paid'),
    expect.stringContaining('Goodbye'),
  ]);
});

test('a stored test is refused by its name', async () => {
  const { apply } = await newStudio();
  const error = await refusal(apply('create test Shop.Works begin expect true; end;'));
  expect(errorLines(error)).toEqual([expect.stringContaining('The test Shop.Works')]);
});

test('a data step is refused, and nothing of its script reaches Studio Pro', async () => {
  const { apply, entities } = await newStudio();
  const before = entities();
  const error = await refusal(apply('create entity Shop.Order (A: Integer);\nupdate Shop.Order set A = 1;'));
  expect(errorLines(error)).toEqual([expect.stringMatching(/^2: A data step needs the records of a workspace/)]);
  expect(entities()).toEqual(before);
});

test('a call that times out is not repeated blindly', async () => {
  const { apply, studio, entities, attributes } = await newStudio();
  await apply('create entity Shop.Order (A: Integer, B: Integer, C: Integer);');
  const fates = ['time out unapplied', 'time out applied', 'time out applied'];
  studio.onCall = ({ writes }) => (writes ? fates.shift() : undefined);
  await apply('create entity Shop.Line; alter entity Shop.Order drop attribute A;', { confirm: true });
  expect([fates, entities(), attributes('Order')]).toEqual([[], ['Order', 'Line'], ['B', 'C']]);
});

test('positions are resolved again when another client moves things between our reads', async () => {
  const { apply, studio, entities, attributes, update } = await newStudio();
  await apply(
    'create entity Shop.Keep (A: Integer, B: Integer); create entity Shop.Gone; create entity Shop.Order (A: Integer, B: Integer);',
  );
  let [reads, moves] = [0, 0];
  studio.onCall = ({ name }) => {
    if (name === 'ped_read_document' && ++reads % 3 === 0 && moves < 6)
      update('/entities', { ...entityNamed(`Theirs${++moves}`), index: 0 });
  };
  await apply('alter entity Shop.Order drop attribute A; drop entity Shop.Gone;', { confirm: true });
  expect([moves, entities().slice(moves), attributes('Keep'), attributes('Order')]).toEqual([
    6,
    ['Keep', 'Order'],
    ['A', 'B'],
    ['B'],
  ]);
});

test('a removal that hits the wrong element in the last moment is reported, not repeated', async () => {
  const { apply, studio, entities, update } = await newStudio();
  await apply('create entity Shop.Keep; create entity Shop.Gone;');
  studio.onCall = ({ writes }) => void (writes && update('/entities', { ...entityNamed('Theirs'), index: 0 }));
  const error = await refusal(apply('drop entity Shop.Gone;', { confirm: true }));
  expect([errorLines(error), entities()]).toEqual([
    [expect.stringContaining('Shop.Keep went missing')],
    ['Theirs', 'Gone'],
  ]);
});

test('processes that write one module at once make no duplicate and remove nothing wrongly', async () => {
  const { apply, studio, env, entities, attributes } = await newStudio();
  await apply(
    'create entity Shop.First; create entity Shop.Second; create entity Shop.Order (A: Integer, B: Integer, C: Integer, D: Integer);',
  );
  // Slow writes, so that without turns the two would act on the same look.
  studio.onCall = ({ writes }) => (writes ? sleep(200) : undefined);
  const scripts = [
    ['First', 'A'],
    ['Second', 'C'],
  ].map(
    ([entity, attribute]) =>
      `create entity Shop.Shared (N: Integer); drop entity Shop.${entity}; alter entity Shop.Order drop attribute ${attribute}, add attribute New${attribute}: Integer;`,
  );
  const other = await openTarget(studio.url);
  const runs = await Promise.all([
    ...scripts.map((script) => modelwright(['-p', studio.url, '--confirm', '-c', script], { env })),
    other.apply('create entity Shop.Shared (N: Integer);'),
  ]);
  expect(runs.slice(0, 2).map(({ status, stderr }) => status && stderr)).toEqual([0, 0]);
  expect([entities(), attributes('Order').sort()]).toEqual([
    ['Order', 'Shared'],
    ['B', 'D', 'NewA', 'NewC'],
  ]);
});

test('a Studio Pro that goes away in the middle leaves an exact account', async () => {
  const { apply, studio } = await newStudio();
  studio.onCall = ({ name }) => void (name === 'ped_update_document' && studio.close());
  const { code, message } = await refusal(apply(SCRIPT));
  expect([code, ...message.split('\n')]).toEqual([
    'EXTERNAL_FAILURE',
    expect.stringContaining('Studio Pro did not answer'),
    'Applied: enumeration Shop.State.',
    'Begun but not finished: entity Shop.Order.',
    'Not applied: microflow Shop.Greet.',
  ]);
});
