// Servers work through jobs, workflows and a schedule while they are killed. Each piece of work leaves a record.
import assert from 'node:assert/strict';
import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import Sqlite from 'better-sqlite3';
import { openWorkspace } from '../dist/index.js';
import { administer } from '../test/support/postgres-server.js';
import { startServer, toolCall } from './harness.js';

const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const [MINUTE_MS, PATIENCE_MS, LONGEST_LIFE_MS] = [60_000, 120_000, 600];
const STEPS = ['First', 'Approved', 'Timed', 'Child', 'Last'];
const TEMPORARY = ['BUSY', 'STORAGE_ERROR', 'OUTCOME_UNKNOWN'];

const effect = (text) => `create Kill.Effect (Text = ${text}) commit;`;
const MODEL = `
create entity Kill.Effect (Text: String(50));
create entity Kill.Counter (Total: Integer default 0);
create entity Kill.Order (Number: Integer);
create queue Kill.Narrow (Parallelism: 1);
create queue Kill.Wide (Parallelism: 16);
create queue Kill.Shared (Parallelism: 2, ClusterWide: true);

create microflow Kill.Work ($Number: Integer) begin ${effect("'job ' + toString($Number)")} end;
create microflow Kill.Count ($Number: Integer) begin
  retrieve $Counter from Kill.Counter limit 1;
  change $Counter (Total = $Counter/Total + 1) commit;
  call microflow Kill.Work(Number = $Number);
end;
create microflow Kill.Tick () begin ${effect("'tick'")} end;
create scheduled event Kill.EachMinute (Microflow: Kill.Tick, Repeat: Minutely, Multiplier: 1, Enabled: true);

${STEPS.map((step) => `create microflow Kill.${step} ($Order: Kill.Order) begin ${effect(`'${step} ' + toString($Order/Number)`)} end;`).join('\n')}
create module role Kill.Clerk;
create user role Clerk (Kill.Clerk);
create workflow Kill.Inner parameter $Order: Kill.Order begin call microflow Kill.Child; end workflow;
create workflow Kill.Outer parameter $Order: Kill.Order begin
  call microflow Kill.First;
  parallel split
    path 1 { user task Judge 'Judge' targeting role Clerk outcomes 'Yes' { call microflow Kill.Approved; } 'No' { }; }
    path 2 { wait for timer addSeconds([%CurrentDateTime%], 1); call microflow Kill.Timed; }
    path 3 { call workflow Kill.Inner; };
  call microflow Kill.Last;
end workflow;

create microflow Kill.AddJobs ($Next: Integer, $End: Integer) begin
  while $Next < $End begin
    if $Next mod 10 = 0 then call microflow Kill.Count(Number = $Next) in queue Kill.Shared;
    elsif $Next mod 2 = 0 then call microflow Kill.Work(Number = $Next) in queue Kill.Narrow;
    else call microflow Kill.Work(Number = $Next) in queue Kill.Wide;
    end if;
    set $Next = $Next + 1;
  end while;
end;
create microflow Kill.Start ($Number: Integer) begin
  $Order = create Kill.Order (Number = $Number) commit;
  call workflow Kill.Outer($Order);
end;
grant execute on microflow Kill.AddJobs to Kill.Clerk;
grant execute on microflow Kill.Start to Kill.Clerk;`;

const range = (from, to) => Array.from({ length: to - from }, (_, at) => from + at);

function seeded(seed) {
  let count = 0;
  return () => createHash('sha256').update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}

/** Past the product, so that it cannot hide anything. */
async function rowsOf(target, text) {
  if (target.startsWith('postgres')) return administer(target, text);
  const database = new Sqlite(target, { readonly: true });
  try {
    return database.prepare(text).raw().all();
  } finally {
    database.close();
  }
}

/** A client that repeats a call, at any server that is up, until it has an answer. */
function clientOf(servers, key, tally) {
  return async (name, given) => {
    const args = name === 'list_tasks' ? given : { ...given, idempotencyKey: randomUUID() };
    for (const ends = Date.now() + PATIENCE_MS; Date.now() < ends; await sleep(50)) {
      const up = servers.filter(Boolean);
      const reply = await up[tally.calls++ % up.length]?.post(toolCall('2025-11-25', key, name, args)).catch(() => {});
      const { result } = reply?.includes('{') ? JSON.parse(reply.slice(reply.indexOf('{'))) : {};
      if (result && !result.isError) return result.structuredContent ?? JSON.parse(result.content[0].text);
      if (result && !TEMPORARY.some((code) => reply.includes(code))) throw new Error(`${name} failed: ${reply}`);
      if (up.length > 0) tally.repeated++;
    }
    throw new Error(`${name} got no answer`);
  };
}

/** Each time has one run, unless it passed while the run before it was kept from ending. Returns how many runs there were. */
async function checkSchedule(target, minutes, ticks) {
  const rows = await rowsOf(
    target,
    "SELECT unique_key, due_at FROM sys_jobs WHERE kind = 'schedule' AND state = 'done'",
  );
  const runs = rows.map(([key, ended]) => ({ time: Number(key.split(':').at(-1)), ended: Number(ended) }));
  const hasRun = (minute) => runs.some(({ time, ended }) => time <= minute * MINUTE_MS && minute * MINUTE_MS <= ended);
  assert.equal(ticks, new Set(runs.map(({ time }) => time)).size, 'the effects of the schedule');
  assert.ok(minutes.every(hasRun), 'a time of the schedule had no run');
  return runs.length;
}

async function check(target, { jobs, workflows, minutes }) {
  const workspace = await openWorkspace(target);
  const texts = [];
  try {
    for (let page = {}; page; ) {
      const { records, nextCursor } = await workspace.call('query_records', {
        objectName: 'Effect',
        limit: 200,
        ...page,
      });
      texts.push(...records.map(({ Text }) => Text));
      page = nextCursor && { cursor: nextCursor };
    }
    const [{ Total }] = (await workspace.call('query_records', { objectName: 'Counter' })).records;
    assert.equal(Total, Math.ceil(jobs / 10), 'the count that the jobs share');
  } finally {
    await workspace.close();
  }
  const expected = [
    ...range(0, jobs).map((number) => `job ${number}`),
    ...range(0, workflows).flatMap((number) => STEPS.map((step) => `${step} ${number}`)),
  ];
  const seen = new Set();
  const twice = texts.filter((text) => text !== 'tick' && (seen.has(text) || !seen.add(text)));
  assert.deepEqual({ twice, missing: expected.filter((text) => !seen.has(text)) }, { twice: [], missing: [] });
  assert.deepEqual(await rowsOf(target, "SELECT title, error FROM sys_jobs WHERE state IN ('failed', 'held')"), []);
  const [[cutShort, most]] = await rowsOf(target, 'SELECT sum(interruptions), max(interruptions) FROM sys_jobs');
  const runs = await checkSchedule(target, minutes, texts.filter((text) => text === 'tick').length);
  return {
    'runs of the schedule': runs,
    effects: texts.length,
    'attempts cut short': Number(cutShort),
    'most for one job': Number(most),
  };
}

/**
 * Each round adds its share of the work, and kills a server soon after. It goes on for at least `leastMs`. Halfway it
 * calls `restartDatabase`. It throws unless every effect has happened once, and otherwise returns some counts.
 */
export async function runKills(target, { replicas, jobs, workflows, rounds, seed, leastMs = 0, restartDatabase }) {
  const workspace = await openWorkspace(target);
  await workspace.apply(MODEL);
  await workspace.call('create_record', { objectName: 'Counter', data: {} });
  await workspace.addUser('clerk', { roles: ['Clerk'] });
  const { key } = await workspace.createKey('clerk');
  await workspace.close();

  const [random, started, tally] = [seeded(seed), Date.now(), { calls: 0, repeated: 0, tasks: 0 }];
  const serve = () => startServer(CLI, ['-p', target, '--json', 'serve', '--http', '--port', '0']);
  const servers = await Promise.all(range(0, replicas).map(serve));
  const call = clientOf(servers, key, tally);
  const perform = (name, params) => call('run_action', { actionName: `Kill.${name}`, params });
  const share = (total, round) => Math.floor((total * round) / rounds);

  async function completeTasks() {
    for (; tally.tasks < workflows && !isOver; await sleep(100)) {
      for (const { id } of (await call('list_tasks', {})).tasks) {
        await call('complete_task', { taskId: id, outcome: 'Yes' });
        tally.tasks++;
      }
    }
  }

  async function killInRounds() {
    for (let round = 0; round < rounds; round++) {
      await sleep(Math.max(0, started + (leastMs * round) / rounds - Date.now()));
      const [first, end] = [share(jobs, round), share(jobs, round + 1)];
      await perform('AddJobs', { Next: first, End: end });
      const starts = range(share(workflows, round), share(workflows, round + 1)).map((number) =>
        perform('Start', { Number: number }),
      );
      await Promise.all([...starts, strike(round)]);
    }
  }

  async function strike(round) {
    await sleep(random() ** 2 * LONGEST_LIFE_MS);
    if (round === rounds >> 1) await restartDatabase?.();
    const at = Math.floor(random() * replicas);
    const [victim] = servers.splice(at, 1, undefined);
    await victim.stop('SIGKILL');
    servers[at] = await serve();
  }

  async function settle() {
    const [since, minute] = [Date.now(), Math.floor(Date.now() / MINUTE_MS)];
    const left = `SELECT title FROM sys_jobs WHERE state IN ('waiting', 'running') AND due_at <= ${since}
      UNION ALL SELECT state || ' instance ' || id FROM sys_workflow_instances WHERE state <> 'Completed'`;
    const progress = `SELECT count(*) FROM sys_jobs WHERE state = 'done' AND kind <> 'schedule'`;
    for (let [done, movedAt] = [0, since]; ; await sleep(250)) {
      const [rows, [[now]]] = [await rowsOf(target, `${left} LIMIT 10`), await rowsOf(target, progress)];
      if (rows.length === 0) break;
      if (now !== done) [done, movedAt] = [now, Date.now()];
      assert.ok(Date.now() < movedAt + PATIENCE_MS, `These are stuck: ${rows.join(', ')}`);
    }
    return { minutes: range(Math.floor(started / MINUTE_MS) + 1, minute + 1), seconds: (Date.now() - since) / 1000 };
  }

  let isOver = false;
  let ending;
  try {
    [ending] = await Promise.all([killInRounds().then(settle), completeTasks()]);
  } finally {
    isOver = true;
    await Promise.all(servers.map((server) => server?.stop('SIGKILL')));
  }
  return {
    ...{ jobs, workflows, tasks: tally.tasks, kills: rounds },
    ...(await check(target, { jobs, workflows, minutes: ending.minutes })),
    'calls repeated': tally.repeated,
    'seconds after the last kill': ending.seconds,
  };
}
