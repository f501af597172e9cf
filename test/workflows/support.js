import fc from 'fast-check';
import { openWorkspace } from '../../src/index.ts';

export const BASE = `
  create enumeration W.Size (Small, Large);
  create entity W.Case (Title: String(100), Amount: Integer default 0, Size: Enumeration(W.Size), Secret: String(50) default 'hush');
  create entity W.Note (Text: String(200));
  create association W.Note_Case from W.Note to W.Case;
  create module role W.User;
  create user role Judge (W.User); create user role Clerk (W.User); create user role Boss (System.Administrator);
  grant read (Title) on entity W.Case to W.User;
  create microflow W.Say ($Case: W.Case, $Text: String) begin create W.Note (Text = $Text, Note_Case = $Case) commit; end;
  create microflow W.Notify ($Instance: System.Workflow) returns Boolean begin
    $Ok = notify workflow $Instance target Ping; return $Ok;
  end;`;

export const say = (text) => `call microflow W.Say(Text = '${text}');`;
export const inHours = (count) => `addHours([%CurrentDateTime%], ${count})`;

/** Gives whole numbers below a bound. */
export function dice(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 3000 });
  return (bound) => numbers.pop() % bound;
}

/** A workflow, with a microflow that starts it. */
export const workflow = (name, steps, header = '') => `
  create or modify workflow W.${name} parameter $Case: W.Case ${header} begin ${steps} end workflow;
  create or modify microflow W.Start${name} ($Case: W.Case) returns System.Workflow begin
    $Instance = call workflow W.${name}($Case); return $Instance;
  end;`;

/** A workspace whose clock stands still, with the judges ann, bob and cy, and the clerk dan. */
export async function openOffice(engine, script) {
  const target = await engine.newTarget();
  let now = Date.parse('2030-01-01');
  const app = await openWorkspace(target, { clock: new Date(now) });
  await app.apply(BASE + script);
  const users = {};
  for (const [name, role] of Object.entries({ ann: 'Judge', bob: 'Judge', cy: 'Judge', dan: 'Clerk' }))
    users[name] = (await app.addUser(name, { roles: [role] })).id;
  const call = (tool, args, as) => app.call(tool, args, { as });
  const act = async (actionName, params, as) => (await call('run_action', { actionName, params }, as)).result;
  const records = async (objectName, where, as) =>
    (await call('query_records', { objectName, where, limit: 200 }, as)).records;

  async function begin(name, data = {}) {
    const { id: context } = await call('create_record', { objectName: 'W.Case', data: { Title: name, ...data } });
    const { id } = await act(`W.Start${name}`, { Case: context });
    const settled = async (work) => {
      const result = await work;
      await app.runJobs();
      return result;
    };
    const tasks = async (as) =>
      (await call('list_tasks', { limit: 200 }, as)).tasks.filter(({ record }) => record?.id === context);
    return {
      id,
      context,
      tasks,
      show: () => call('manage_workflows', { id }),
      notes: async () => (await records('W.Note', { Note_Case: context })).map(({ Text }) => Text),
      operate: (operation, more) => settled(call('manage_workflows', { id, operation, ...more })),
      notify: () => settled(act('W.Notify', { Instance: id })),
      decide: async (as, outcome) => settled(call('complete_task', { taskId: (await tasks(as))[0].id, outcome }, as)),
    };
  }

  return {
    app,
    target,
    users,
    call,
    act,
    records,
    begin,
    async start(name, data) {
      const instance = await begin(name, data);
      await app.runJobs();
      return instance;
    },
    pass(hours) {
      now += hours * 3_600_000;
      app.setClock(new Date(now));
      return app.runJobs();
    },
  };
}
