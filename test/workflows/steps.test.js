import { afterAll, beforeAll, expect, test } from 'vitest';
import { refusal, runSql } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';
import { inHours, openOffice, say, workflow } from './support.js';

const LOGIC = `
  create microflow W.Count ($Case: W.Case) returns Boolean begin
    change $Case (Amount = $Case/Amount + 1) commit; return $Case/Amount >= 3;
  end;
  create microflow W.Shaky ($Case: W.Case) begin
    call microflow W.Say(Case = $Case, Text = 'shaky');
    if $Case/Amount = 0 then throw 'No amount'; end if;
  end;
  create microflow W.Quit ($Instance: System.Workflow) begin workflow operation abort $Instance reason 'Enough'; end;
  create microflow W.Erase ($Case: W.Case) begin delete $Case; end;
  create microflow W.Second ($Votes: List of System.WorkflowUserTaskOutcome) returns String begin
    $Count = count($Votes); return if $Count = 2 then 'B' else '';
  end;
  create microflow W.Never () returns String begin return ''; end;
  create microflow W.Skip ($Task: System.WorkflowUserTask) begin set task outcome $Task 'B'; end;
  create microflow W.Hear ($Event: System.WorkflowEvent, $Record: System.WorkflowRecord, $Step: System.WorkflowActivityRecord) begin
    retrieve $Instance from $Record/System.WorkflowRecord_Workflow;
    $Case = get workflow data $Instance as W.Heard;
    call microflow W.Say(Case = $Case, Text = toString($Event/EventType) + (if $Step = empty then '' else ' ' + $Step/TaskName + ' ' + $Step/Outcome));
    if $Event/EventType = System.WorkflowEventType.WorkflowInitiated then throw 'Deaf'; end if;
  end;
  create microflow W.Lock () begin lock workflow W.Ask pause all; end;
  create microflow W.Unlock () begin unlock workflow W.Ask unpause all; end;
  create microflow W.Story ($Case: W.Case) returns String begin
    $Instances = get workflows for $Case; $Instance = head($Instances);
    $Records = get workflow activity records $Instance;
    declare $Text String = toString($Instance/State);
    loop $Record in $Records begin set $Text = $Text + ' ' + toString($Record/ActivityType); end loop;
    return $Text;
  end;`;

const task = (more = '', name = 'Judge') =>
  `user task ${name} 'Judge' targeting role Judge outcomes 'A' { ${say('a')} } 'B' { ${say('b')} } ${more};`;
const vote = (rule, outcomes = 'ABC') =>
  `multi user task Vote 'Vote' targeting role Judge ${rule} outcomes ${[...outcomes].map((one) => `'${one}' { ${say(one)} }`).join(' ')};`;
const timer = (kind, hours, block, repeat = '') =>
  `boundary event ${kind} timer ${inHours(hours)} ${repeat} { ${block} }`;

// An event is `USER:OUTCOME`, a number of hours that pass, `ping`, or an operation.
const CASES = [
  ['an outcome leads to its block, and then to the next step', `${task()} ${say('z')}`, 'bob:B', 'b z'],
  [
    'a jump loops until a microflow says stop',
    `call microflow W.Count as Again outcomes true -> { } false -> { ${say('more')} jump to Again; };`,
    '',
    'more more',
  ],
  [
    'an empty enumeration has an outcome',
    `decision $Case/Size outcomes 'Small' -> { } 'Large' -> { } '' -> { ${say('none')} };`,
    '',
    'none',
  ],
  [
    'a split waits for all its paths',
    `parallel split path 1 { ${task()} } path 2 { wait for timer ${inHours(2)}; ${say('t')} } path 3 { }; ${say('z')}`,
    'ann:A 1 1',
    'a t z',
  ],
  [
    'an end in one path ends the others',
    `parallel split path 1 { ${task()} } path 2 { wait for notification Ping; decision true outcomes true -> { end workflow; } false -> { }; }; ${say('z')}`,
    'ping',
    '',
  ],
  [
    'a reminder repeats while its task is open',
    task(timer('non interrupting', 1, say('r'), 'repeat every 1 hour at most 5 times')),
    '1 1 ann:A 1',
    'r r a',
  ],
  [
    'an interrupting timer takes the task away',
    `${task(timer('interrupting', 1, `${say('late')} jump to Judge;`))}`,
    '1 ann:A 1',
    'late a',
  ],
  [
    'a boundary block ends with the main path',
    task(
      `boundary event non interrupting notification Ping { ${say('p')} wait for timer ${inHours(1)}; ${say('never')} }`,
    ),
    'ping ann:A 2',
    'p a',
  ],
  [
    'a timer that expires during a pause fires after it',
    `wait for timer ${inHours(1)}; ${say('t')}`,
    'pause 2 unpause',
    't',
  ],
  [
    'an interrupting subprocess cancels every path',
    `${task()} event subprocess Stop on interrupting notification Ping { ${say('s')} };`,
    'ping',
    's',
  ],
  [
    'a subprocess keeps the instance going',
    `${task()} event subprocess Side on non interrupting timer ${inHours(1)} { wait for timer ${inHours(1)}; ${say('s')} };`,
    '1 ann:A 1',
    'a s',
  ],
  ['a parent waits for its child', `call workflow W.Ask; ${say('z')}`, 'ann:A', 'a z'],
  [
    'an interrupted call aborts the child',
    `call workflow W.Ask ${timer('interrupting', 1, `${say('late')} end workflow;`)};`,
    '1',
    'late',
  ],
  ['a restart begins again', `${say('s')} ${task()}`, 'restart ann:A', 's s a'],
  [
    'a step may decide the task that it is called for',
    `user task T 'T' on created microflow W.Skip outcomes 'A' { } 'B' { ${say('b')} };`,
    '',
    'b',
  ],
  ['a step may abort its own instance', `call microflow W.Quit; ${say('never')}`, '', '', 'Aborted'],
  ['a last step may delete the context', 'call microflow W.Erase;', '', ''],
  ['consensus needs all to agree', vote("decide by consensus fallback 'C'"), 'ann:A bob:A cy:A', 'A'],
  ['consensus falls back at the first dissent', vote("decide by consensus fallback 'C'"), 'ann:A bob:B', 'C'],
  ['a veto decides at once', vote("decide by veto 'B'", 'AB'), 'ann:A bob:B', 'B'],
  ['a veto can await all users', vote("decide by veto 'B' await all users", 'AB'), 'ann:B bob:A cy:A', 'B'],
  ['two participants of three are enough', vote("participants 2 decide by veto 'B'", 'AB'), 'ann:A cy:A', 'A'],
  ['a majority ends the vote', vote("decide by majority more than half fallback 'C'"), 'ann:B bob:B', 'B'],
  ['a tie falls back', vote("participants 50 percent decide by majority most chosen fallback 'C'"), 'ann:A bob:B', 'C'],
  [
    'a threshold is a share of the participants',
    vote("decide by threshold 60 percent fallback 'C'"),
    'ann:A bob:B cy:B',
    'B',
  ],
  ['a microflow decides a vote', vote('decide by microflow W.Second'), 'ann:A bob:A', 'B'],
  [
    'a microflow must decide after the last vote',
    vote('participants 1 decide by microflow W.Never'),
    'ann:A',
    '',
    'Failed',
    /no outcome after the last/,
  ],
  ['too few participants are a failure', vote('participants 4'), '', '', 'Failed', /needs 4 participants/],
  [
    'targeting nobody is a failure',
    "user task T 'T' targeting xpath [Name = $Case/Title] outcomes 'A' { };",
    '',
    '',
    'Failed',
    /found no user/,
  ],
  [
    'a loop that never waits is a failure',
    'decision Again true outcomes true -> { jump to Again; } false -> { };',
    '',
    '',
    'Failed',
    /too many steps/,
  ],
];

const MODEL = [
  LOGIC,
  workflow('Ask', task()),
  workflow('Risky', `${say('before')} call microflow W.Shaky; ${say('after')}`),
  workflow('Parent', `call workflow W.Risky; ${say('parent')}`),
  workflow('Endless', 'call workflow W.Endless;'),
  workflow('Nap', `wait for notification Ping; wait for timer ${inHours(1000)};`),
  workflow(
    'Heard',
    task(),
    'on workflow events (WorkflowInitiated, UserTaskEnded, WorkflowCompleted) microflow W.Hear',
  ),
].join('');

onEachEngine('a workflow', (engine) => {
  // The cases differ little in what they store.
  const cases = CASES.filter((_, index) => engine.name === 'SQLite' || index % 6 === 0);
  let office;
  beforeAll(async () => {
    office = await openOffice(
      engine,
      MODEL + cases.map(([, steps], index) => workflow(`Case${index}`, steps)).join(''),
    );
  });
  afterAll(() => office?.app.close());
  const jobsOf = ({ id }) =>
    runSql(office.target, `SELECT title FROM sys_jobs WHERE subject = 'workflow:${id}' AND state = 'waiting'`);

  for (const [index, [title, , events, notes, state = 'Completed', reason]] of cases.entries()) {
    test(title, async () => {
      const instance = await office.start(`Case${index}`);
      for (const event of events.split(' ').filter(Boolean)) {
        expect(['InProgress', 'Paused', ...(Number(event) ? ['Completed'] : [])]).toContain(
          (await instance.show()).state,
        );
        if (event.includes(':')) await instance.decide(...event.split(':'));
        else if (event === 'ping') expect(await instance.notify()).toBe(true);
        else await (Number(event) ? office.pass(Number(event)) : instance.operate(event));
      }
      const shown = await instance.show();
      expect([shown.state, (await instance.notes()).join(' ')]).toEqual([state, notes]);
      if (reason) expect(shown.reason).toMatch(reason);
      expect(shown.history.length).toBeLessThanOrEqual(1000);
      expect(await instance.tasks()).toEqual([]);
    });
  }

  test('runs no step before its start has committed, and has one job while a timer runs and none otherwise', async () => {
    const instance = await office.begin('Risky', { Amount: 1 });
    expect(await instance.notes()).toEqual([]);
    const nap = await office.start('Nap');
    expect(await jobsOf(nap)).toEqual([]);
    expect([await nap.notify(), await nap.notify()]).toEqual([true, false]);
    expect(await jobsOf(nap)).toEqual([[`Timer of workflow ${nap.id}`]]);
    await nap.operate('abort', { reason: 'Awake' });
    expect(await jobsOf(nap)).toEqual([]);
    expect(await nap.show()).toMatchObject({ state: 'Aborted', reason: 'Awake', operations: [] });
    expect((await refusal(nap.notify())).message).toMatch(/Aborted cannot be notified/);
    expect((await refusal(nap.operate('retry'))).message).toMatch(/does not allow retry/);
  });

  test('fails with its child at a failing microflow, whose writes are taken back, and a retry goes on from there', async () => {
    const instance = await office.start('Parent');
    const { state, at } = await instance.show();
    expect([state, await instance.notes()]).toEqual(['Failed', ['before']]);
    expect(await office.records('System.Workflow', { id: at[0].calledId })).toMatchObject([
      { State: 'Failed', Reason: expect.stringContaining('No amount'), Workflow_ParentWorkflow: instance.id },
    ]);
    await office.call('update_record', { objectName: 'W.Case', recordId: instance.context, data: { Amount: 1 } });
    await instance.operate('retry');
    expect([(await instance.show()).state, await instance.notes()]).toEqual([
      'Completed',
      ['before', 'shaky', 'after', 'parent'],
    ]);
  });

  test('that calls itself fails at the limit of depth', async () => {
    expect((await (await office.start('Endless')).show()).state).toBe('Failed');
    const failed = await office.records('System.Workflow', { Name: 'Endless', State: 'Failed' });
    expect([failed.length, failed.at(-1).Reason]).toEqual([11, expect.stringContaining('too deeply')]);
  });

  test('tells its handlers, whose failure leaves it as it is, and microflows read its history', async () => {
    const instance = await office.start('Heard');
    await instance.decide('ann', 'A');
    expect((await instance.notes()).sort()).toEqual(['UserTaskEnded Judge A', 'WorkflowCompleted', 'a']);
    expect(await office.act('W.Story', { Case: instance.context })).toBe('Completed Start UserTask CallMicroflow End');
  });

  test('that is locked cannot start, and unlocking wakes only those that the lock had paused', async () => {
    const [running, paused] = [await office.start('Ask'), await office.start('Ask')];
    await paused.operate('pause');
    await office.act('W.Lock');
    expect(await running.tasks('ann')).toEqual([]);
    expect((await refusal(office.start('Ask'))).message).toMatch(/is locked/);
    await office.act('W.Unlock');
    expect([(await running.tasks('ann')).length, (await paused.show()).state]).toEqual([1, 'Paused']);
  });
});
