import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { openWorkspace } from '../../src/index.ts';
import { findTask, releaseTask, takeTask } from '../../src/workflows/tasks.ts';
import { refusal } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';
import { inHours, openOffice, say, workflow } from './support.js';

const OUTCOMES = `outcomes 'Yes' { ${say('yes')} } 'No' { ${say('no')} }`;
const JUDGE = `user task Judge 'Judge' task name 'Judge {1}' with ({1} = $Case/Secret) due date ${inHours(24)} page W.Judge targeting role Judge ${OUTCOMES}`;
const onTask = (name, body) => `create microflow W.${name} ($Task: System.WorkflowUserTask) begin ${body} end;
  grant execute on microflow W.${name} to W.User;`;

const MODEL = `
  create page W.Judge (Title: 'Judge', Layout: Atlas_Core.Atlas_Default, Params: { $Task: System.WorkflowUserTask, $Case: W.Case }) { }
  create java action W.Outside () returns Boolean;
  create microflow W.Slow ($Case: W.Case) begin
    call java action W.Outside(); call microflow W.Say(Case = $Case, Text = 'slow');
  end;
  ${workflow('Ask', `${JUDGE};`)}
  ${workflow('Timed', `${JUDGE} boundary event interrupting timer ${inHours(1)} { ${say('late')} end workflow; };`)}
  ${workflow('Busy', `parallel split path 1 { ${JUDGE}; } path 2 { call microflow W.Slow; };`)}
  ${workflow('Team', `multi user task Vote 'Vote' targeting groups xpath [Name = 'Team'] ${OUTCOMES};`)}
  ${workflow('Board', `${JUDGE}; multi user task Vote 'Vote' targeting role Judge decide by threshold 2 votes fallback 'No' ${OUTCOMES};`)}
  ${workflow('Named', `user task Judge 'Judge' targeting xpath [Name = $Case/Secret] ${OUTCOMES};`)}
  ${onTask('Open', 'open user task $Task;')}
  ${onTask('Forge', 'change $Task (State = System.WorkflowUserTaskState.Completed) commit;')}
  ${onTask('Drop', 'delete $Task;')}
  ${onTask('Vote', "create System.WorkflowUserTaskOutcome (Outcome = 'Yes', System.WorkflowUserTaskOutcome_WorkflowUserTask = $Task) commit;")}
  ${onTask('HandOver', "retrieve $Dan from System.User where [Name = 'dan']; change $Task (System.WorkflowUserTask_Assignees = $Dan, Name = 'For Dan') commit;")}
  create module role W.Greedy; create user role Greedy (W.Greedy);
  grant create, delete, read *, write * on entity System.WorkflowUserTask to W.Greedy;`;

onEachEngine('a user task', (engine) => {
  let office;
  beforeAll(async () => {
    office = await openOffice(engine, MODEL);
    await office.app.addUser('greg', { roles: ['Greedy'] });
    await office.app.addUser('boss', { roles: ['Boss'] });
  });
  afterAll(() => office?.app.close());
  const complete = (task, outcome, as, more) => office.call('complete_task', { taskId: task.id, outcome, ...more }, as);
  const lastCall = async (query) => (await office.call('query_audit', query)).entries[0];
  async function replica(settings) {
    const other = await openWorkspace(office.target, { clock: '2030-01-01T00:00:00Z', ...settings });
    onTestFinished(() => other.close());
    return other;
  }

  test('is seen only by those whom it targets, with the context as they may read it', async () => {
    const instance = await office.start('Ask');
    const [task] = await instance.tasks('ann');
    expect(task).toMatchObject({
      name: 'Judge hush',
      outcomes: ['Yes', 'No'],
      dueDate: '2030-01-02T00:00:00.000Z',
      workflow: 'W.Ask',
    });
    expect(task.record).toEqual({ id: instance.context, $version: 1, Title: 'Ask' });
    const seen = async (as) => [
      (await office.records('System.WorkflowUserTask', { id: task.id }, as)).length,
      (await office.records('System.Workflow', { id: instance.id }, as)).length,
    ];
    expect([await seen('ann'), await seen('dan'), await seen('boss')]).toEqual([
      [1, 1],
      [0, 0],
      [1, 1],
    ]);
    expect((await office.call('list_tasks', {}, 'dan')).tasks).toEqual([]);
    expect((await refusal(complete(task, 'Yes', 'dan'))).code).toBe('NOT_FOUND');
    expect((await refusal(complete(task, 'Yes', 'boss'))).code).toBe('FORBIDDEN');
    expect((await refusal(complete(task, 'Yse', 'ann'))).hint).toBe('Its outcomes are "Yes", "No".');
    expect((await office.call('list_objects', {}, 'ann')).objects.map(({ name }) => name)).toEqual(['W.Case']);
    await instance.operate('pause');
    expect(await seen('ann')).toEqual([0, 0]);
    await instance.operate('abort');
  });

  test('is completed once under a key, and the audit trail names who did it', async () => {
    const instance = await office.start('Ask');
    const [task] = await instance.tasks('bob');
    const first = await complete(task, 'yes', 'bob', { idempotencyKey: 'once' });
    expect(first).toMatchObject({ outcome: 'Yes', completed: true });
    expect(await complete(task, 'yes', 'bob', { idempotencyKey: 'once' })).toMatchObject(first);
    const entry = await lastCall({ objectName: 'System.WorkflowEndedUserTaskOutcome' });
    expect(entry).toMatchObject({ author: 'bob', tool: 'complete_task', after: { Outcome: 'Yes' } });
    expect((await refusal(office.call('restore_records', { call: entry.call }))).message).toMatch(/moved one on/);
    expect((await instance.show()).history[0]).toMatchObject({ step: 'Judge', outcome: 'Yes', by: 'bob' });
  });

  test('is not completed with the version of a context that has changed since', async () => {
    const instance = await office.start('Ask');
    const [task] = await instance.tasks('ann');
    await office.call('update_record', { objectName: 'W.Case', recordId: instance.context, data: { Title: 'Other' } });
    const failure = (as, version) => complete(task, 'Yes', as, { version }).catch((error) => error);
    const { code, current } = await failure('ann', task.record.$version);
    expect([code, current]).toEqual(['CONFLICT', { id: instance.context, $version: 2, Title: 'Other' }]);
    const unreadable = await failure('boss', 1);
    expect([unreadable.code, unreadable.current]).toEqual(['CONFLICT', undefined]);
    expect(await complete(task, 'Yes', 'ann', { version: 2 })).toMatchObject({ completed: true });
  });

  test('cannot be forged, whatever is granted, but logic can hand it to someone', async () => {
    const instance = await office.start('Ask');
    const [task] = await instance.tasks('ann');
    const [objectName, recordId] = ['System.WorkflowUserTask', task.id];
    const data = { WorkflowUserTask_Assignees: [office.users.dan] };
    for (const as of ['greg', undefined]) {
      for (const [tool, args] of [
        ['create_record', { objectName, data: {} }],
        ['update_record', { objectName, recordId, data }],
        ['delete_record', { objectName, recordId }],
        ['batch_records', { operations: [{ op: 'update', objectName, recordId, data }] }],
      ])
        expect((await refusal(office.call(tool, args, as))).message).toMatch(/read-only/);
    }
    for (const name of ['Forge', 'Drop', 'Vote'])
      expect((await refusal(office.act(`W.${name}`, { Task: task.id }))).message).toMatch(/Only its workflow can/);
    await office.act('W.HandOver', { Task: task.id }, 'ann');
    expect(await instance.tasks('ann')).toEqual([]);
    expect((await refusal(complete(task, 'Yes', 'ann'))).message).toMatch(/assigned to someone else/);
    expect(await instance.tasks('dan')).toMatchObject([{ name: 'For Dan', assigned: true }]);
    await instance.decide('dan', 'No');
    expect(await instance.notes()).toEqual(['no']);
  });

  test('is taken by whoever opens it, until an administrator retargets it', async () => {
    const instance = await office.start('Ask');
    const [task] = await instance.tasks('ann');
    const { pages } = await office.call('run_action', { actionName: 'W.Open', params: { Task: task.id } }, 'ann');
    expect(pages).toMatchObject([{ activity: 'show page', page: 'W.Judge', params: { Case: { Title: 'Ask' } } }]);
    expect((await refusal(office.act('W.Open', { Task: task.id }, 'bob'))).message).toMatch(/someone else/);
    expect((await instance.show()).at[0].waitingFor).toEqual(['ann']);
    await instance.operate('retarget');
    expect((await instance.show()).at).toMatchObject([{ taskId: task.id, waitingFor: ['ann', 'bob', 'cy'] }]);
    await instance.decide(undefined, 'No');
  });

  test('can be given back by its assignee alone, and no undo takes it or gives it', async () => {
    const instance = await office.start('Ask');
    const [{ id }] = await instance.tasks('ann');
    const runtime = await openRuntime(office.target);
    onTestFinished(() => runtime.close());
    const doAs = async (name, work) =>
      runtime.write(await runtime.impersonate(name), async (session) => work(await findTask(session, id)));
    for (const [work, othersSee] of [
      [takeTask, 0],
      [releaseTask, 1],
    ]) {
      await doAs('ann', work);
      expect((await refusal(doAs('bob', releaseTask))).message).toMatch(/not assigned to you/);
      const { call } = await lastCall({ recordId: id });
      expect((await refusal(office.call('restore_records', { call }))).message).toMatch(/moved one on/);
      expect(await instance.tasks('bob')).toHaveLength(othersSee);
    }
    await instance.operate('abort');
  });

  test('for a group takes one vote from each member, and none from the owner', async () => {
    const data = { Name: 'Team', WorkflowGroup_User: [office.users.ann, office.users.dan] };
    await office.call('create_record', { objectName: 'System.WorkflowGroup', data });
    const instance = await office.start('Team');
    const [task] = await instance.tasks('dan');
    expect((await refusal(complete(task, 'No'))).code).toBe('FORBIDDEN');
    expect(await instance.decide('dan', 'No')).toMatchObject({ completed: false });
    expect((await refusal(complete(task, 'No', 'dan'))).message).toMatch(/already/);
    expect([await instance.tasks('dan'), await instance.tasks('bob')]).toEqual([[], []]);
    expect(await instance.tasks('ann')).toMatchObject([{ votes: { given: 1, needed: 2 } }]);
    expect(await instance.decide('ann', 'No')).toMatchObject({ completed: true, result: 'No' });
  });

  test('that follows another is listed at once, with the votes that carry it', async () => {
    const instance = await office.start('Board');
    await complete((await instance.tasks('ann'))[0], 'Yes', 'ann');
    expect((await office.call('list_tasks', {}, 'bob')).note).toMatch(/still to run/);
    const worker = await office.app.startWorker();
    onTestFinished(() => worker.stop());
    expect(await instance.tasks('bob')).toMatchObject([{ name: 'Vote', votes: { given: 0, needed: 2, of: 3 } }]);
    await instance.decide('bob', 'Yes');
    expect(await instance.decide('cy', 'Yes')).toMatchObject({ completed: true });
  });

  test('that loses its last user fails its instance, and a retry finds the restored user', async () => {
    const { id } = await office.app.addUser('eve', { roles: ['Clerk'] });
    const instance = await office.start('Named', { Secret: 'eve' });
    await office.call('delete_record', { objectName: 'System.User', recordId: id });
    const { call } = await lastCall({ recordId: id });
    await office.app.runJobs();
    expect(await instance.show()).toMatchObject({ state: 'Failed', reason: 'Judge: It has no user left.' });
    await office.call('restore_records', { call });
    await instance.operate('retry');
    await instance.decide('eve', 'Yes');
    expect(await instance.notes()).toEqual(['yes']);
  });

  test('is hidden once its context is deleted, and can go on when that is restored', async () => {
    const instance = await office.start('Ask');
    await office.call('delete_record', { objectName: 'W.Case', recordId: instance.context });
    await office.app.runJobs();
    expect((await office.call('manage_workflows', { state: 'Incompatible' })).instances).toMatchObject([
      { id: instance.id, reason: 'Its context object has been deleted.' },
    ]);
    expect((await office.call('list_tasks', {}, 'ann')).tasks).toEqual([]);
    expect((await refusal(instance.operate('continue'))).message).toMatch(/has been deleted/);
    await office.call('restore_records', { call: (await lastCall({ recordId: instance.context })).call });
    await instance.operate('continue');
    await instance.decide('ann', 'Yes');
    expect(await instance.notes()).toEqual(['yes']);
  });

  test('has one effect when two people and a timer race on two servers', async () => {
    const instances = [];
    while (instances.length < 6) instances.push(await office.start('Timed'));
    const first = await office.call('list_tasks', { limit: 4 }, 'ann');
    const tasks = [...first.tasks, ...(await office.call('list_tasks', { cursor: first.nextCursor }, 'ann')).tasks];
    expect(tasks.map(({ workflowId }) => workflowId)).toEqual(instances.map(({ id }) => id));
    const other = await replica({ clock: '2030-01-01T02:00:00Z' });
    const race = (task) =>
      Promise.allSettled([
        complete(task, 'Yes', 'ann'),
        other.call('complete_task', { taskId: task.id, outcome: 'No' }, { as: 'bob' }),
      ]);
    const [, ...races] = await Promise.all([other.runJobs(), ...tasks.map(race)]);
    await other.runJobs();
    for (const [index, [ann, bob]] of races.entries()) {
      const won = [ann.value && 'yes', bob.value && 'no'].filter(Boolean);
      expect(await instances[index].notes()).toEqual(won.length > 0 ? won : ['late']);
      expect(won.length).toBeLessThan(2);
    }
  });

  test.each([
    [
      'a task on another path does not repeat it',
      (instance) => instance.tasks('ann').then(([task]) => complete(task, 'Yes', 'ann')),
      ['slow', 'yes'],
    ],
    ['an abort takes its writes back', ({ id }) => office.call('manage_workflows', { id, operation: 'abort' }), []],
  ])('while a microflow waits for another system, %s', async (_title, meanwhile, notes) => {
    const instance = await office.begin('Busy');
    let calls = 0;
    const outside = async () => {
      if (++calls === 1) await meanwhile(instance);
      return true;
    };
    await (await replica({ javaActions: { 'W.Outside': outside } })).runJobs();
    expect([calls, await instance.notes()]).toEqual([1, notes]);
  });
});
