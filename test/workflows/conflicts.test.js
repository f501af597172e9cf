import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { proposeFiles } from '../../src/authoring/folder/from-files.ts';
import { toFiles } from '../../src/authoring/folder/to-files.ts';
import { localOwner } from '../../src/core/caller.ts';
import { cloneOf } from '../changes/clones.js';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { inHours, openOffice, say, workflow } from './support.js';

const task = (name, outcomes = "'Yes' { } 'No' { }", more = '') =>
  `user task ${name} '${name}' targeting role Judge outcomes ${outcomes} ${more};`;
const vote = (outcomes, participants = 2) =>
  `multi user task A 'A' targeting role Judge participants ${participants} outcomes ${outcomes};`;
const split = (...paths) => `parallel split ${paths.map((steps, at) => `path ${at + 1} { ${steps} }`).join(' ')};`;
const reminder = (text) => `boundary event non interrupting timer ${inHours(1)} { ${say(text)} }`;
const [A, B, C] = ['A', 'B', 'C'].map((name) => task(name));

// Each instance has had one outcome Yes.
const CONFLICTS = [
  ['an approval put behind it', A + B, A + C + B, 'It would skip C', 'continue'],
  ['an approval put into its outcome', A + B, task('A', `'Yes' { ${C} } 'No' { }`) + B, 'It would skip C', 'continue'],
  ['a replaced outcome', A + B, task('A', "'Sure' { } 'No' { }") + B, 'Its outcome of A no longer', 'continue'],
  ['a finished step moved ahead', A + B, B + A, 'It has done A', 'continue'],
  ['a new parallel path', split(A, B), split(A, B, C), 'It would skip C', 'continue'],
  ['more participants', vote("'Yes' { } 'No' { }"), vote("'Yes' { } 'No' { }", 3), 'number of votes', 'continue'],
  ['a split around its step', A + B, A + split(B, C), 'has moved to another path', 'restart'],
  ['a lost vote', vote("'Yes' { } 'No' { }"), vote("'Sure' { } 'No' { }"), 'someone voted for', 'restart'],
  [
    'another task before the same step',
    A + task('B', `'Yes' { ${say('paid')} } 'No' { }`),
    A + task('C', `'Yes' { ${say('paid')} } 'No' { }`),
    'B, has been removed',
    'restart',
  ],
  ['a removed step', A + B, A + C, 'Its current step, B, has been removed', 'restart'],
];

onEachEngine('a change of a workflow', (engine) => {
  let [office, count] = [undefined, 0];
  beforeAll(async () => {
    office = await openOffice(engine, '');
  });
  afterAll(() => office.app.close());

  async function running(steps, data) {
    const name = `F${++count}`;
    await office.app.apply(workflow(name, steps));
    const edit = (next, options) => office.app.apply(workflow(name, next), options);
    return { name, edit, instance: await office.start(name, data) };
  }

  // The engines differ only in how a state is stored.
  test.each(engine === sqlite ? CONFLICTS : CONFLICTS.slice(0, 1))(
    'with %s needs confirm, and has a way out',
    async (_, before, after, reason, remedy) => {
      const { name, edit, instance } = await running(before);
      await instance.decide('ann', 'Yes');
      const tasks = await instance.tasks('bob');
      const risks = [expect.stringMatching(`^strands 1 instance of W.${name}\\. .*${reason}.* or ${remedy}`)];
      expect(await edit(after, { dryRun: true })).toMatchObject({ risks });
      expect((await refusal(edit(after))).code).toBe('CONFIRMATION_REQUIRED');
      const { change } = await edit(after, { confirm: true });
      expect(await instance.show()).toMatchObject({ state: 'Incompatible', reason: expect.stringContaining(reason) });
      expect(await instance.tasks('bob')).toEqual([]);

      const { values } = await office.call('revert_change', { change });
      expect(values).toEqual([`Makes 1 instance of W.${name} compatible again`]);
      expect(await instance.tasks('bob')).toEqual(tasks);

      await edit(after, { confirm: true });
      if (remedy === 'restart') expect((await refusal(instance.operate('continue'))).message).toContain(reason);
      await instance.operate(remedy);
      expect([(await instance.show()).state, (await instance.tasks('bob')).length]).toEqual(['InProgress', 1]);
      expect((await edit(after + say('later'))).values).toEqual([`Lets 1 instance of W.${name} go on`]);
    },
  );

  test('gives a waiting step its new timer and outcomes, and takes the old ones away', async () => {
    const { name, edit, instance } = await running(task('A'));
    const { values } = await edit(task('A', "'Yes' { }", reminder('first')));
    expect(values).toEqual([
      `Lets 1 instance of W.${name} go on`,
      `Adds a timer to 1 instance of W.${name} at A`,
      `Takes the outcome 'No' from 1 instance of W.${name} at A`,
    ]);
    await office.app.runJobs();
    const { change } = await edit(task('A', "'Yes' { }"));
    await office.pass(2);
    expect(await instance.notes()).toEqual([]);
    await office.call('revert_change', { change });
    await office.app.runJobs();
    await office.pass(2);
    await edit(task('A', "'Yes' { } 'No' { }", reminder('first')));
    await office.app.runJobs();
    await office.pass(2);
    expect(await instance.notes()).toEqual(['first']);
  });

  test('says that an open task keeps its users, and takes it from those of a role that is dropped', async () => {
    const by = (roles) => A.replace('role Judge', `role ${roles}`);
    await office.app.apply('create user role Aide (W.User); create user role Temp (W.User);');
    await office.app.addUser('eve', { roles: ['Aide', 'Temp'] });
    const { name, edit, instance } = await running(by('Aide, Temp'));
    const renamed = await office.app.apply('rename user role Aide to Helper;');
    expect(renamed.values).toEqual([`Lets 1 instance of W.${name} go on`]);
    expect((await edit(by('Clerk'))).values).toContainEqual(
      expect.stringMatching(/^Keeps the users .* at A.*retarget/),
    );
    const drop = (role) => office.app.apply(`drop user role ${role};`, { confirm: true });
    await drop('Temp');
    const [{ id: taskId }] = await instance.tasks('eve');

    const { change } = await drop('Helper');
    expect((await refusal(office.call('complete_task', { taskId, outcome: 'Yes' }, 'eve'))).code).toBe('NOT_FOUND');
    await office.call('revert_change', { change, confirm: true });
    expect(await instance.tasks('eve')).toHaveLength(1);

    await drop('Helper');
    await office.app.runJobs();
    expect(await instance.show()).toMatchObject({ state: 'Failed', reason: 'A: It has no user left.' });
    await instance.operate('retry');
    await instance.decide('dan', 'Yes');
  });

  test('does not mind steps that a jump has left out, and keeps a pause through a conflict', async () => {
    const jumping = task('A', "'Yes' { jump to C; } 'No' { }") + B;
    const { edit, instance } = await running(jumping + C);
    await instance.decide('ann', 'Yes');
    await instance.operate('pause');
    expect((await edit(jumping + C + say('end'))).risks).toEqual([]);
    const { change } = await edit(A + B, { confirm: true });
    await office.call('revert_change', { change });
    expect(await office.records('System.Workflow', { id: instance.id })).toMatchObject([
      { State: 'Paused', Reason: null },
    ]);
  });

  test('follows a renamed value of an enumeration, and minds another context', async () => {
    const steps = "decision $Case/Size outcomes 'Small' -> { wait for notification Ping; } default -> { };";
    const { name, instance } = await running(steps, { Size: 'Small' });
    const renamed = await office.app.apply('alter enumeration W.Size rename value Small to Tiny;');
    expect(renamed.values).toContain(`Lets 1 instance of W.${name} go on`);
    const other = `drop microflow W.Start${name}; create or modify workflow W.${name} parameter $Note: W.Note
      begin wait for notification Ping; end workflow;`;
    const { risks } = await office.app.apply(other, { confirm: true });
    expect(risks).toEqual([expect.stringMatching(/context has been replaced.* or abort with/)]);
    expect((await instance.operate('abort')).state).toBe('Aborted');
  });
});

test('a dropped specialization strands its instances, and so does the drop of the last workflow', async () => {
  const app = await newApp(
    sqlite,
    `create entity S.Item (N: Integer); create entity S.Part extends S.Item ();
    create workflow S.Wait parameter $Item: S.Item begin wait for timer ${inHours(1)}; end workflow;
    create microflow S.Go () begin $Part = create S.Part () commit; call workflow S.Wait($Part); end;`,
  );
  await app.call('run_action', { actionName: 'S.Go' });
  await app.workspace.runJobs();
  for (const drop of ['entity S.Part', 'workflow S.Wait']) {
    const { change, risks } = await app.apply(`drop microflow S.Go; drop ${drop};`, { confirm: true });
    expect(risks).toContainEqual(expect.stringMatching(/^strands 1 instance of S.Wait/));
    await app.call('revert_change', { change, confirm: true });
    expect((await app.query('System.Workflow')).records).toMatchObject([{ State: 'InProgress' }]);
  }
  app.workspace.setClock(new Date(Date.now() + 7_200_000));
  await app.workspace.runJobs();
  expect((await app.query('System.Workflow')).records).toMatchObject([{ State: 'Completed' }]);
});

test('a folder and a promotion strand nothing without confirm', async () => {
  const { app, target, start } = await openOffice(sqlite, workflow('Ask', A));
  onTestFinished(() => app.close());
  const clone = await cloneOf({ target }, sqlite);
  await Promise.all([start('Ask'), start('Ask')]);
  const [runtime, owner] = [await openRuntime(target), localOwner()];
  onTestFinished(() => runtime.close());
  await clone.apply(workflow('Ask', B + A));
  const documents = await runtime.read(owner, ({ schema }) => schema.documents.all());
  const [files, path] = [new Map(await toFiles(runtime.parts, documents)), 'mdl/W/workflow/Ask.mdl'];
  files.set(path, files.get(path).replace('begin', `begin ${B}`));
  for (const change of [
    () => app.promote(clone.target),
    () => runtime.change(owner, {}, (session) => proposeFiles(runtime.parts, session, files)),
  ])
    expect((await refusal(change())).message).toContain('strands 2 instances of W.Ask. It would skip B');
});
