import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { localOwner } from '../../src/core/index.ts';
import { loadFile } from '../../src/operations/index.ts';
import { refusal } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';
import { openOffice, say, workflow } from './support.js';

const OUTCOMES = `outcomes 'Yes' { ${say('yes')} } 'No' { ${say('no')} }`;
const one = (clauses) => `user task T 'T' ${clauses} ${OUTCOMES};`;
const many = (clauses) => `multi user task T 'T' ${clauses} decide by veto 'No' ${OUTCOMES};`;
const TEAM = 'targeting groups xpath [Name = $Case/Secret]';

const MODEL = `
  create user role Deputy (W.User); create user role Auditor (W.User);
  create entity W.Person extends System.User (Desk: String(20));
  alter settings workflows UserEntity = 'W.Person';
  create microflow W.Take ($Task: System.WorkflowUserTask) begin
    change $Task (System.WorkflowUserTask_Assignees = $currentUser) commit;
  end;
  grant execute on microflow W.Take to W.User;
  create microflow W.Clear ($Task: System.WorkflowUserTask) begin
    change $Task (System.WorkflowUserTask_TargetUsers = empty) commit;
  end;
  create microflow W.NotAnn ($Task: System.WorkflowUserTask) begin
    retrieve $Others from System.User where [System.UserRoles = '[%UserRole_Judge%]' and Name != 'ann'];
    change $Task (System.WorkflowUserTask_TargetUsers = $Others) commit;
  end;
  create microflow W.Tidy ($Instance: System.Workflow) begin delete $Instance; end;
  ${workflow('Role', one('targeting role Judge, Deputy'))}
  ${workflow('Path', one("targeting xpath [System.UserRoles = '[%UserRole_Deputy%]' and Desk = $Case/Secret]"))}
  ${workflow('Audit', one('targeting role Auditor'))}
  ${workflow('Team', one(TEAM))}
  ${workflow('Vote', many('targeting role Judge'))}
  ${workflow('TeamVote', many(TEAM))}
  ${workflow('Others', one('targeting role Judge on created microflow W.NotAnn'))}
  ${workflow('OthersVote', many('targeting role Judge on created microflow W.NotAnn'))}
  ${workflow('NotMine', one("targeting xpath [System.UserRoles = '[%UserRole_Auditor%]' and id != $WorkflowInstance/System.owner]"))}
  grant execute on microflow W.StartNotMine to W.User;
  ${workflow('Parent', 'call workflow W.Role;')}`;

onEachEngine("a task's users", (engine) => {
  let office;
  const roles = {};
  beforeAll(async () => {
    office = await openOffice(engine, MODEL);
    for (const { id, Name } of await office.records('System.UserRole')) roles[Name] = id;
  });
  afterAll(() => office?.app.close());
  async function update(objectName, recordId, data) {
    await office.call('update_record', { objectName, recordId, data });
    await office.app.runJobs();
  }
  const change = (name, data) => update('System.User', office.users[name], data);
  const give = (name, ...held) => change(name, { UserRoles: held.map((role) => roles[role]) });
  const hire = async (name, role) => {
    office.users[name] = (await office.app.addUser(name, { roles: [role] })).id;
  };
  const undo = async (recordId) =>
    office.call('restore_records', { call: (await office.call('query_audit', { recordId })).entries[0].call });
  const waitingFor = async (instance) => (await instance.show()).at[0].waitingFor;
  const take = async (instance, as) => office.act('W.Take', { Task: (await instance.tasks(as))[0].id }, as);
  const members = (...names) => ({ WorkflowGroup_User: names.map((name) => office.users[name]) });
  async function startFor(name, ...team) {
    const data = { Name: name, ...members(...team) };
    const { id } = await office.call('create_record', { objectName: 'System.WorkflowGroup', data });
    return [await office.start(name, { Secret: name }), id];
  }

  test('lose it with their last targeted role, even if they have taken it, and get it with the role', async () => {
    const instance = await office.start('Role');
    const [{ id }] = await instance.tasks('ann');
    await take(instance, 'ann');
    await give('ann', 'Deputy');
    expect(await waitingFor(instance)).toEqual(['ann']);
    await give('ann', 'Clerk');
    expect(await office.records('System.WorkflowUserTask', { id }, 'ann')).toEqual([]);
    expect((await refusal(office.call('complete_task', { taskId: id, outcome: 'Yes' }, 'ann'))).code).toBe('NOT_FOUND');
    await hire('eve', 'Judge');
    expect(await waitingFor(instance)).toEqual(['bob', 'cy', 'eve']);
    await undo(office.users.eve);
    await give('ann', 'Judge');
    await give('dan', 'Judge');
    await undo(office.users.dan);
    expect(await waitingFor(instance)).toEqual(['ann', 'bob', 'cy']);
    await instance.decide('ann', 'Yes');
  });

  test("lose it with the role that an XPath asks for, which can name a specialization's attribute", async () => {
    for (const [Name, Desk] of Object.entries({ fay: 'north', gus: 'north', hal: 'south' })) {
      const data = { Name, Desk, UserRoles: [roles.Deputy] };
      office.users[Name] = (await office.call('create_record', { objectName: 'W.Person', data })).id;
    }
    const instance = await office.start('Path', { Secret: 'north' });
    await give('fay', 'Clerk');
    await give('dan', 'Deputy');
    expect(await waitingFor(instance)).toEqual(['gus']);
    for (const name of ['dan', 'gus', 'hal']) await give(name, 'Clerk');
    expect(await instance.show()).toMatchObject({ state: 'Failed', reason: 'T: It has no user left.' });
  });

  test('give it back when they are blocked', async () => {
    const instance = await office.start('Role');
    await take(instance, 'ann');
    await change('ann', { Blocked: true });
    const later = await office.start('Role');
    expect(await waitingFor(instance)).toEqual(['bob', 'cy']);
    await change('ann', { Blocked: false });
    expect(await waitingFor(later)).toEqual(['ann', 'bob', 'cy']);
  });

  test.each([
    ['is blocked', () => change('dan', { Blocked: true })],
    ['loses the role by an undo', () => undo(office.users.dan)],
    ['is removed by logic', async (instance) => office.act('W.Clear', { Task: (await instance.tasks())[0].id })],
  ])('fail the instance if the last one %s', async (_title, lose) => {
    await give('dan', 'Auditor');
    const instance = await office.start('Audit');
    await lose(instance);
    await office.app.runJobs();
    expect(await instance.show()).toMatchObject({ state: 'Failed', reason: 'T: It has no user left.' });
    await change('dan', { Blocked: false, UserRoles: [roles.Auditor] });
    await instance.operate('retry');
    await instance.decide('dan', 'Yes');
    await give('dan', 'Clerk');
    expect(await instance.notes()).toEqual(['yes']);
  });

  test('lose it when they leave its group', async () => {
    const [instance, group] = await startFor('Team', 'ann', 'dan');
    await take(instance, 'dan');
    await update('System.WorkflowGroup', group, members('ann'));
    expect(await waitingFor(instance)).toEqual(['ann']);
    await take(instance, 'ann');
    await office.call('delete_record', { objectName: 'System.WorkflowGroup', recordId: group });
    await office.app.runJobs();
    expect((await instance.show()).state).toBe('Failed');
  });

  test('go on voting when one has left, and the instance fails only if they cannot settle it', async () => {
    const [vetoed, stuck] = [await office.start('Vote'), await office.start('Vote')];
    await give('cy', 'Clerk');
    await give('dan', 'Judge');
    expect(await waitingFor(stuck)).toEqual(['ann', 'bob']);
    await vetoed.decide('ann', 'No');
    for (const name of ['ann', 'bob']) await stuck.decide(name, 'Yes');
    expect([await vetoed.notes(), (await stuck.show()).reason]).toEqual([
      ['no'],
      'T: It needs 1 more outcome, and has no user left.',
    ]);
    await give('dan', 'Clerk');
    await stuck.operate('retry');
    expect(await stuck.notes()).toEqual(['yes']);
    await give('cy', 'Judge');
  });

  test("cannot outvote a veto through a group's new member", async () => {
    const [instance, group] = await startFor('TeamVote', 'ann', 'bob');
    await instance.decide('ann', 'Yes');
    await update('System.WorkflowGroup', group, members('ann', 'bob', 'dan'));
    expect(await instance.decide('dan', 'Yes')).toMatchObject({ completed: false });
    expect(await instance.decide('bob', 'No')).toMatchObject({ result: 'No' });
  });

  test('are those whom `on created` has left, also after a retarget', async () => {
    const [single, vote] = [await office.start('Others'), await office.start('OthersVote')];
    await give('ann', 'Clerk');
    await give('ann', 'Judge');
    expect(await waitingFor(single)).toEqual(['bob', 'cy']);
    await vote.decide('bob', 'Yes');
    for (const instance of [single, vote]) await instance.operate('retarget');
    expect([await waitingFor(single), await waitingFor(vote)]).toEqual([['bob', 'cy'], ['cy']]);
    await vote.decide('cy', 'Yes');
    expect(await vote.notes()).toEqual(['yes']);
  });

  test('can leave out the one who asked, who does not get it with the role either', async () => {
    const create = async (objectName, data) => (await office.call('create_record', { objectName, data })).id;
    for (const Name of ['max', 'ned']) office.users[Name] = await create('W.Person', { Name, UserRoles: ['Auditor'] });
    await office.act('W.StartNotMine', { Case: await create('W.Case', {}) }, 'max');
    await office.app.runJobs();
    await give('max', 'Clerk');
    await give('max', 'Auditor');
    const { instances } = await office.call('manage_workflows', { workflow: 'W.NotMine' });
    expect(instances[0].at[0].waitingFor).toEqual(['ned']);
  });

  test('are not asked twice because a called workflow was deleted before its caller went on', async () => {
    const instance = await office.start('Parent');
    const [{ calledId }] = (await instance.show()).at;
    await instance.operate('pause');
    await instance.decide('ann', 'Yes');
    expect((await refusal(office.act('W.Tidy', { Instance: calledId }))).message).toMatch(/has gone on/);
    await instance.operate('unpause');
    await office.act('W.Tidy', { Instance: calledId });
    expect((await instance.show()).state).toBe('Completed');
  });

  test('get it when a load brings them', async () => {
    const instance = await office.start('Role');
    const runtime = await openRuntime(office.target);
    onTestFinished(() => runtime.close());
    const rows = 'Name,UserRoles,Blocked\nida,Judge,false\njon,Deputy,false\nkim,Clerk,false\nlee,Judge,true\n';
    const file = { name: 'users.csv', read: () => [rows] };
    await loadFile(runtime, localOwner('test'), { objectName: 'System.User', file });
    expect(await waitingFor(instance)).toEqual(['ann', 'bob', 'cy', 'ida', 'jon']);
  });
});
