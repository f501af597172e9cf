import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { newApp } from '../support/app.js';
import { sqlite } from '../support/engines.js';

const corpus = inject('corpus');

test.skipIf(!corpus)("the workflows of the corpus's samples run to their ends", async () => {
  const script = readFileSync(join(corpus, 'mendix/mdl/features/24-workflow-examples.mdl'), 'utf8');
  const app = await newApp(sqlite, `${script}\ncreate user role Anyone;`);
  const { workspace } = app;
  const { id } = await app.user('admin', ['Anyone']);
  await app.create('System.WorkflowGroup', { Name: 'Administrators', WorkflowGroup_User: [id] });
  const contexts = new Map(
    [...script.matchAll(/workflow ([\w.]+)\s+parameter \$\w+: ([\w.]+)/g)].map(([, ...pair]) => pair),
  );
  const starts = [];
  for (const [name, entity] of contexts) {
    // Their decisions cannot compare an empty number.
    const numbers = (await app.describe(entity)).fields.filter(({ type }) => /decimal/i.test(type));
    const [variable, values] = [`$C${starts.length}`, numbers.map((field) => `${field.name} = 1`).join(', ')];
    starts.push(`${variable} = create ${entity} ${values && `(${values})`}; call workflow ${name}(${variable});`);
  }
  // Some of their tasks target nobody, and wait for the application to assign them.
  await app.apply(`create microflow Drive.Start () begin ${starts.join(' ')} end;
    create microflow Drive.Nudge () begin
      retrieve $Users from System.User;
      retrieve $Tasks from System.WorkflowUserTask;
      loop $Task in $Tasks begin change $Task (System.WorkflowUserTask_Assignees = $Users) commit; end loop;
      retrieve $Instances from System.Workflow where [State = 'InProgress'];
      loop $Instance in $Instances begin notify workflow $Instance; end loop;
    end;`);
  await app.call('run_action', { actionName: 'Drive.Start' });
  for (let hour = 1; hour <= 12; hour++) {
    workspace.setClock(new Date(Date.now() + hour * 3_600_000));
    await workspace.runJobs();
    await app.call('run_action', { actionName: 'Drive.Nudge' });
    for (const task of (await workspace.call('list_tasks', {}, { as: 'admin' })).tasks)
      await workspace.call('complete_task', { taskId: task.id, outcome: task.outcomes[0] }, { as: 'admin' });
  }
  expect((await app.call('manage_workflows')).instances).toEqual([]);
  expect((await app.call('manage_workflows', { state: 'Completed' })).total).toBeGreaterThan(contexts.size);
});
