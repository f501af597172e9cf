import { expect, test } from 'vitest';
import { onEachEngine, sqlite } from '../support/engines.js';
import { nodesIn, sharedApp, textOf } from './support.js';

const task = (name, more) => `
  create workflow T.${name} parameter $Case: T.Case ${name === 'Plain' ? 'overview page T.Overview' : ''} begin
    ${more.includes('participants') ? 'multi' : ''} user task Judge 'Judge it' targeting role Judge ${more}
      outcomes 'Yes' { call microflow T.Accept; } 'No' { jump to Judge; };
  end workflow;`;
const WORKFLOWS = ['Plain', 'Vote', 'OfTask', 'OfCase', 'OfBoth', 'NoForm'];
const YES = `actionbutton yes (Caption: 'Yes', Action: complete_task 'Yes')`;
const NOTE = `textbox Note (Label: 'Note', Attribute: Note)`;

const MODEL = `
  create entity T.Case (Title: String(100), Note: String(100), Secret: String(50) default 'classified', Accepted: Integer default 0)
    on before commit call T.Check($currentObject) raise error;
  create microflow T.Check ($Case: T.Case) returns Boolean begin return $Case/Note != 'refused'; end;
  create microflow T.Accept ($Case: T.Case) begin change $Case (Accepted = $Case/Accepted + 1) commit; end;
  create module role T.User; create module role T.Boss;
  create user role Judge (T.User); create user role Clerk (T.User); create user role Boss (T.User, T.Boss, System.Administrator);
  grant read (Title), write (Note) on entity T.Case to T.User where [Title != 'classified'];
  create page T.TaskOnly (Params: ($Task: System.WorkflowUserTask)) {
    dataview task (DataSource: $Task) { dataview form (DataSource: context of $Task as T.Case) { ${NOTE} } ${YES} }
  };
  create page T.CaseOnly (Params: ($Case: T.Case)) { dataview form (DataSource: $Case) { ${NOTE} ${YES} } };
  create page T.Both (Params: ($Case: T.Case, $Task: System.WorkflowUserTask)) { dataview form (DataSource: $Case) { ${NOTE} } ${YES} };
  create page T.NoForm (Params: ($Case: T.Case)) { dynamictext note (Content: '{1}', ContentParams: ({1} = $Case/Note)) ${YES} };
  create page T.Overview (Title: 'Overview', Params: ($Workflow: System.Workflow)) { title heading };
  ${task('Plain', '')} ${task('Vote', `participants 2 decide by veto 'No'`)}
  ${task('OfTask', 'page T.TaskOnly')} ${task('OfCase', 'page T.CaseOnly')} ${task('OfBoth', 'page T.Both')}
  ${task('NoForm', 'page T.NoForm')}
  create microflow T.Open ($Task: System.WorkflowUserTask) begin open user task $Task; end;
  grant execute on microflow T.Open to T.User;
  create page T.Desk (Title: 'Desk', Url: 'desk/{Case/Id}', Params: ($Case: T.Case)) {
    dataview form (DataSource: $Case) {
      ${NOTE}
      ${WORKFLOWS.map((name) => `actionbutton start${name} (Action: call workflow T.${name} with (ClosePage: false))`).join(' ')}
      listview running (DataSource: workflows of $Case) {
        actionbutton overview (Action: open workflow)
        listview open (DataSource: database System.WorkflowUserTask where [System.WorkflowUserTask_Workflow = $currentObject]) {
          actionbutton byAction (Action: open user task)
          actionbutton byMicroflow (Action: call microflow T.Open)
        }
      }
    }
  };
  grant view on page T.Desk to T.User; grant view on page T.Overview to T.Boss;`;

onEachEngine('tasks on pages', (engine) => {
  const app = sharedApp(engine, MODEL, { ann: ['Judge'], bob: ['Judge'], dan: ['Clerk'], boss: ['Boss'] });
  let count = 0;

  async function start(workflow) {
    const { id, Title } = await app.create('Case', { Title: `No. ${++count}.` });
    const desk = (user) => app.open(user, { url: `p/desk/${id}` });
    expect((await (await desk('dan')).click(`start${workflow}`)).messages).toEqual([]);
    await app.workspace.runJobs();
    const rowIn = (tab) => tab.get('taskGrid').items.find((row) => textOf(row).includes(Title));
    const inbox = (user) => app.open(user, { url: 'p/my-tasks' });
    return {
      id,
      desk,
      inbox,
      rowIn,
      async open(user) {
        const tab = await inbox(user);
        return tab.event('click', { key: rowIn(tab).key });
      },
      stored: () => app.workspace.runJobs().then(() => app.get('Case', id)),
    };
  }
  const buttonsOf = (holder) => nodesIn(holder).flatMap(({ kind, caption }) => (kind === 'button' ? caption : []));

  test.each(engine === sqlite ? ['Plain', 'OfTask', 'OfCase', 'OfBoth'] : ['OfTask'])(
    'the page of %s saves and completes together, once',
    async (name) => {
      const one = await start(name);
      const tab = await one.open('ann');
      expect(JSON.stringify(tab.view)).not.toMatch(/classified|"missing"/);
      await (await tab.type('Note', 'refused')).click('Yes');
      expect([tab.messages.length, await one.stored()]).toMatchObject([1, { Note: null, Accepted: 0 }]);
      await (await tab.type('Note', 'fine')).click('Yes');
      await tab.send(tab.request);
      expect([tab.top.title, one.rowIn(tab)]).toEqual(['My tasks', undefined]);
      expect(await one.stored()).toMatchObject({ Note: 'fine', Accepted: 1 });
    },
  );

  test('of two who decide at once, one wins', async () => {
    const one = await start('Plain');
    const tabs = [await one.open('ann'), await one.open('bob')];
    await Promise.all(tabs.map((tab) => tab.click('Yes')));
    expect(tabs.flatMap(({ messages }) => messages).sort()).toEqual([
      expect.stringContaining('no longer open'),
      'Your decision is recorded: Yes.',
    ]);
    expect((await one.stored()).Accepted).toBe(1);
  });

  test('taking a task keeps others out until it is released, and their inboxes follow', async () => {
    const one = await start('Plain');
    const [ann, bob, inbox] = [await one.open('ann'), await one.open('bob'), await one.inbox('bob')];
    expect(buttonsOf((await ann.click('Take')).top)).toEqual(['Yes', 'No', 'Release', 'Close']);
    expect(one.rowIn(await inbox.event('poll'))).toBeUndefined();
    expect((await bob.click('Yes')).messages).toEqual(['Someone else has taken this task. Nothing was done.']);
    expect(buttonsOf(bob.top)).toEqual(['Close']);
    await ann.click('Release');
    expect(buttonsOf(one.rowIn(await inbox.event('poll')))).toEqual(['Take']);
  });

  test("only those who may know see where a record's workflow stands, and its overview page needs a grant", async () => {
    const one = await start('Plain');
    const standing = async (user) => textOf((await app.open(user, { url: `p/cases/${one.id}` })).get('workflowList'));
    expect([await standing('dan'), await standing('boss')]).toEqual([
      '',
      expect.stringContaining('Waiting for: Judge it'),
    ]);
    expect((await (await one.desk('boss')).click('overview')).top.title).toBe('Overview');
    expect((await (await one.desk('ann')).click('overview')).messages).toEqual([
      expect.stringContaining('may not open'),
    ]);
  });

  // The rest has no query or transaction of its own.
  if (engine !== sqlite) return;

  test.each(['Plain', 'OfCase'])('a stale page of %s saves nothing, and leaves the next task alone', async (name) => {
    const one = await start(name);
    const tab = await (await one.open('ann')).type('Note', 'late');
    const { tasks } = await app.workspace.call('list_tasks', {}, { as: 'bob' });
    const taskId = tasks.find(({ record }) => record.id === one.id).id;
    await app.workspace.call('complete_task', { taskId, outcome: 'No' }, { as: 'bob' });
    await app.workspace.runJobs();
    await tab.click('Yes');
    expect(tab.messages).toEqual([expect.stringContaining('no longer open')]);
    expect(buttonsOf(tab.top)).not.toContain('Yes');
    expect(await one.stored()).toMatchObject({ Note: null, Accepted: 0 });
  });

  test.each(['Plain', 'NoForm'])('the page of %s refuses a decision once if its record has changed', async (name) => {
    const one = await start(name);
    const tab = await one.open('ann');
    await app.update('Case', one.id, { Note: 'changed' });
    expect((await tab.click('Yes')).messages).toEqual([expect.stringContaining('Someone else has changed')]);
    expect([textOf(tab.top), (await one.stored()).Accepted]).toEqual([expect.stringContaining('changed'), 0]);
    await tab.click('Yes');
    expect((await one.stored()).Accepted).toBe(1);
  });

  test('a voter learns how many have voted, and not how', async () => {
    const one = await start('Vote');
    const again = await one.open('ann');
    await (await one.open('ann')).click('Yes');
    expect((await again.click('Yes')).messages).toEqual(['You have given your decision. Nothing was done.']);
    const tab = await one.open('bob');
    expect([tab.get('taskStatus').text, tab.get('voteList').items]).toEqual(['Decisions so far: 1 of 2.', []]);
    await tab.click('Yes');
    expect((await one.stored()).Accepted).toBe(1);
  });

  test.each([
    ['byAction', 'OfCase'],
    ['byMicroflow', 'OfCase'],
    ['byMicroflow', 'Plain'],
  ])('opening %s takes a task of %s', async (button, name) => {
    const one = await start(name);
    const tab = await (await one.desk('ann')).click(button);
    expect((await (await one.desk('bob')).click(button)).messages).toEqual([expect.stringMatching(/someone else/i)]);
    await tab.click('Yes');
    expect([tab.top.title, (await one.stored()).Accepted]).toEqual(['Desk', 1]);
  });

  test('a task tells nothing of a record that its user may not read', async () => {
    const one = await start('Plain');
    const tab = await one.inbox('ann');
    const { key } = one.rowIn(tab);
    await app.update('Case', one.id, { Title: 'classified' });
    expect(JSON.stringify((await tab.event('poll')).view)).not.toContain('classified');
    expect((await tab.event('click', { key })).get('recordForm').emptyText).toContain('you may not see it');
    expect(JSON.stringify(tab.view)).not.toContain('classified');
    await app.update('Case', one.id, { Note: 'unseen' });
    expect((await tab.click('Yes')).messages).toEqual(['Your decision is recorded: Yes.']);
  });

  test('forged clicks take and complete nothing', async () => {
    await app.addUser('reader', ['Judge'], ['data:read']);
    const one = await start('Plain');
    const [inbox, page] = [await one.inbox('ann'), await one.open('ann')];
    const take = nodesIn(one.rowIn(inbox)).find(({ caption }) => caption === 'Take');
    const forge = (tab, { key }) => tab.event('click', { key: key.replace(/^p\d+/, tab.top.key) });
    const lastWrite = async () => (await app.workspace.call('query_audit', { limit: 1 })).entries;
    const before = await lastWrite();
    for (const user of ['dan', 'boss', 'reader']) {
      const tab = await one.inbox(user);
      for (const node of [take, one.rowIn(inbox)]) await forge(tab, node);
      // The administrator and the reader can open the task's own page.
      await tab.event('open', { url: `p/cases/${one.id}` });
      if (user !== 'dan') expect((await tab.click('openTaskButton')).top.title).toBe('Judge it');
      for (const name of ['Yes', 'No', 'Take']) await forge(tab, page.get(name));
    }
    expect(await lastWrite()).toEqual(before);
    await forge(await one.open('bob'), page.get('Yes'));
    expect((await one.stored()).Accepted).toBe(1);
  });

  test('an application with its own navigation keeps the inbox and the pages of tasks', async () => {
    await app.workspace.apply(`create page T.Home (Title: 'Own') { title heading }; grant view on page T.Home to T.User;
      create navigation Responsive home page T.Home menu { menu item 'Inbox' (OnClick: show inbox) };`);
    const one = await start('Plain');
    const tab = await (await app.open('ann')).click('Inbox');
    await (await tab.event('click', { key: one.rowIn(tab).key })).click('Yes');
    expect((await one.stored()).Accepted).toBe(1);
  });
});
