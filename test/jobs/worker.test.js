import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { ModelwrightError } from '../../src/common/errors.ts';
import { GUEST } from '../../src/core/index.ts';
import { cancelJobs, enqueue } from '../../src/jobs/enqueue.ts';
import { failForGood, HoldJob } from '../../src/jobs/job.ts';
import { runJobsWithin } from '../../src/jobs/run-within.ts';
import { settleJobs } from '../../src/jobs/settle.ts';
import { newWorkerId } from '../../src/jobs/worker-id.ts';
import { raw, sql } from '../../src/storage/sql.ts';
import { onEachEngine, sqlite, testOnce } from '../support/engines.js';
import { openServer, owner } from './support.js';

const soon = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });
const mark = ({ session }, text) => session.tx.execute(sql`INSERT INTO marks (text) VALUES (${text})`);
const COUNTING = raw(
  `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) SELECT max(i) FROM n`,
);
const refusal = () => new ModelwrightError('ACTION_FAILED', 'Not today.');

onEachEngine('the worker', (engine) => {
  let [one, other, behave] = [];
  const kind = { run: (run, job) => behave(run, job) };
  const kinds = {
    plain: kind,
    hooked: { ...kind, onFailure: (run, _job, error) => mark(run, `${run.session.caller.kind} saw ${error.code}`) },
    sending: { ...kind, onlySends: true },
    small: { ...kind, mayBatch: true, queue: () => ({ parallelism: 1 }) },
    narrow: { ...kind, queue: (_schema, queue) => ({ parallelism: 2, isClusterWide: queue === 'cluster' }) },
  };
  const marks = () => one.rows('SELECT text FROM marks ORDER BY text');
  const states = () => one.rows('SELECT state, attempts FROM sys_jobs ORDER BY id');
  const execute = (text) => one.runtime.database.execute(raw(text));
  /** Makes jobs wait before they write, until `open` is called. */
  function gate() {
    const held = { started: [] };
    const opened = new Promise((open) => Object.assign(held, { open }));
    behave = async (run, job) => {
      held.started.push(job.payload);
      await run.wait(opened);
      await mark(run, job.payload);
    };
    return held;
  }

  beforeAll(async () => {
    const target = await engine.newTarget();
    one = await openServer(target, kinds);
    other = await openServer(target, kinds);
    await execute('CREATE TABLE marks (text text)');
  });
  beforeEach(async () => {
    for (const { worker } of [one, other]) await worker.stop(0);
    for (const table of ['marks', 'sys_jobs']) await execute(`DELETE FROM ${table}`);
    other.runtime.settings.setClock(one.runtime.settings.now());
    behave = (run, job) => mark(run, job.payload);
    const quiet = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    return () => quiet.mockRestore();
  });
  afterAll(() => Promise.all([one.close(), other.close()]));

  test('runs a job once it is committed and due, and one of each key', async () => {
    const dueAt = new Date(one.runtime.settings.now().getTime() + 1000);
    const job = { kind: 'plain', title: 'Mark', payload: 'now', key: 'k' };
    await one.runtime.run(owner, { dryRun: true }, (run) => enqueue(run.session, { ...job, payload: 'dry' }));
    const ids = await one.add(job, job, { kind: 'plain', payload: 'later', dueAt });
    expect(ids).toEqual([expect.any(String), undefined, expect.any(String)]);
    expect(await one.worker.drain()).toEqual({ done: 1, retried: 0, failed: 0, held: 0 });
    expect(await marks()).toEqual(['now']);
    one.advance(1000);
    await one.worker.drain();
    expect(await marks()).toEqual(['later', 'now']);
  });

  test('doubles the delay, keeps no write of a failed attempt, and ends with the hook', async () => {
    behave = (run) => mark(run, 'attempt').then(() => Promise.reject(refusal()));
    await one.add({ kind: 'hooked', retry: { attempts: 3, delayMs: 1000 } });
    const seen = [];
    for (const ms of [0, 999, 1, 1999, 1]) {
      one.advance(ms);
      await one.worker.drain();
      seen.push(...(await states()));
    }
    expect(seen).toEqual(['waiting 1', 'waiting 1', 'waiting 2', 'waiting 2', 'failed 3']);
    expect(await marks()).toEqual(['system saw ACTION_FAILED']);
  });

  test.each([
    ['a hopeless error', () => failForGood(refusal()), 'failed 1 ACTION_FAILED: Not today.'],
    ['a hold', () => new HoldJob('Allow it.'), 'held 0 Allow it.'],
    [
      'a bug',
      () => new Error('/private/path'),
      "waiting 1 INTERNAL_ERROR: It met a bug, which the server's log shows.",
    ],
  ])('records %s', async (_, error, row) => {
    behave = () => Promise.reject(error());
    await one.add({ kind: 'sending', retry: { attempts: 3, delayMs: 1000 } });
    await one.worker.drain();
    expect(await one.rows('SELECT state, attempts, error FROM sys_jobs')).toEqual([row]);
  });

  test('two servers do each job once', async () => {
    const names = Array.from({ length: 60 }, (_, at) => String(100 + at));
    await one.add(...names.map((payload) => ({ kind: 'plain', payload })));
    await Promise.all([one.worker.drain(), other.worker.drain()]);
    expect(await marks()).toEqual(names);
  });

  test.each([
    ['for each server', { kind: 'narrow' }, 4],
    ['for the cluster', { kind: 'narrow', queue: 'cluster' }, 2],
    ['of one for a subject', { kind: 'plain', subject: 's' }, 1],
  ])('keeps to a limit %s, while other queues go on', async (_, job, most) => {
    const held = gate();
    await one.add(...[...'abcdef'].map((payload) => ({ ...job, payload })), { kind: 'plain', payload: 'z' });
    const drained = Promise.all([one.worker.drain(), other.worker.drain()]);
    await soon(() => expect(held.started.length).toBeGreaterThan(most));
    await sleep(50);
    expect(held.started.toSorted()).toEqual([...'abcdef'.slice(0, most), 'z']);
    held.open();
    await drained;
    expect(await marks()).toEqual([...'abcdefz']);
  });

  test.each([
    ['was cancelled', () => one.runtime.write(owner, (session) => cancelJobs(session, 's')), [], ['cancelled 1']],
    ['was deleted', () => execute('DELETE FROM sys_jobs'), [], []],
    [
      'went to another server',
      async () => {
        await execute('UPDATE sys_job_workers SET expires_at = 0');
        behave = (run) => mark(run, 'other');
        await other.worker.drain();
      },
      ['other'],
      ['done 2'],
    ],
  ])('commits nothing for a job that %s while it ran', async (_, meanwhile, marked, rows) => {
    const held = gate();
    await one.add({ kind: 'plain', payload: 'first', subject: 's' });
    const drained = one.worker.drain();
    await soon(() => expect(held.started).toHaveLength(1));
    await meanwhile();
    held.open();
    expect((await drained).done).toBe(0);
    expect([await marks(), await states()]).toEqual([marked, rows]);
  });

  test('renews its lease', async () => {
    const held = gate();
    one.worker.start({ leaseMs: 120 });
    await one.add({ kind: 'plain', payload: 'a' });
    await soon(() => expect(held.started).toHaveLength(1));
    await execute('DELETE FROM sys_job_workers');
    await soon(async () => expect(await one.rows('SELECT id FROM sys_job_workers')).toHaveLength(1));
    held.open();
    await settleJobs(one.runtime, { kinds: ['plain'] }, 20_000);
    expect(await states()).toEqual(['done 1']);
  });

  test('fails a job whose server keeps dying', async () => {
    await one.add({ kind: 'hooked' });
    await execute("UPDATE sys_jobs SET state = 'running', lease = 'dead/1', attempts = 10, interruptions = 9");
    await one.worker.drain();
    expect([await states(), await marks()]).toEqual([['failed 10'], ['system saw OUTCOME_UNKNOWN']]);
  });

  test('takes over at once only from a process that has ended on this machine', async () => {
    const [[place], { pid }] = [newWorkerId().split('.'), spawnSync(process.execPath, ['--version'])];
    const holders = { ended: `${place}.${pid}.a`, alive: `${place}.${process.pid}.b`, far: `far.${pid}.c` };
    for (const [payload, holder] of Object.entries(holders)) {
      const [id] = await one.add({ kind: 'plain', payload });
      await execute(`UPDATE sys_jobs SET state = 'running', lease = '${holder}/1', attempts = 1 WHERE id = '${id}'`);
      await execute(`INSERT INTO sys_job_workers VALUES ('${holder}', ${Date.now() + 600_000})`);
    }
    await one.worker.drain();
    await execute('DELETE FROM sys_job_workers');
    expect(await marks()).toEqual(['ended']);
  });

  test.skipIf(engine === sqlite)('a server whose clock is ahead takes no job from another', async () => {
    const held = gate();
    await one.add({ kind: 'plain', payload: 'a' });
    const drained = one.worker.drain();
    await soon(() => expect(held.started).toHaveLength(1));
    behave = (run) => mark(run, 'other');
    const ahead = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
    await other.worker.drain().finally(() => ahead.mockRestore());
    held.open();
    await drained;
    expect([await marks(), await states()]).toEqual([['a'], ['done 1']]);
  });

  test('small jobs end as if each ran alone, and on SQLite share transactions', async () => {
    const [sent, alone] = [[], vi.spyOn(one.runtime, 'run')];
    const odd = {
      120: (run) => run.actOutside('a request').then(() => sent.push(120)),
      130: (run) => cancelJobs(run.session, '131'),
      110: () => Promise.reject(refusal()),
      140: (run) => run.wait(sleep(60)),
      // It has used up its share of the event loop when its time ends.
      async 145({ session }) {
        for (const ends = performance.now() + 60; performance.now() < ends; ) await session.tx.query(COUNTING);
      },
    };
    behave = async (run, { payload }) => {
      const [[before]] = await run.session.tx.query(raw('SELECT count(*) FROM marks'));
      await mark(run, `${payload} after ${before}`);
      await odd[payload]?.(run);
    };
    const names = Array.from({ length: 50 }, (_, at) => String(100 + at));
    await one.add(...names.map((payload) => ({ kind: 'small', payload, subject: payload })));
    expect(await one.worker.drain()).toEqual({ done: 48, retried: 0, failed: 1, held: 0 });
    const kept = names.filter((name) => name !== '110' && name !== '131');
    expect([await marks(), sent]).toEqual([kept.map((name, at) => `${name} after ${at}`), [120]]);
    expect(alone.mock.calls.length < 49).toBe(engine === sqlite);
  });

  test('runs jobs when it is started again while it stops', async () => {
    const held = gate();
    one.worker.start();
    await one.add({ kind: 'plain', payload: 'a' });
    await soon(() => expect(held.started).toHaveLength(1));
    const [stopped, drained] = [one.worker.stop(1), one.worker.drain()];
    await soon(() => expect(held.started).toHaveLength(2));
    held.open();
    await Promise.all([stopped, drained]);
    expect(await states()).toEqual(['done 1']);
  });

  test('gives back, when it stops, a job that does not end in time', async () => {
    const held = gate();
    one.worker.start();
    await one.add({ kind: 'plain', payload: 'a' });
    await soon(() => expect(held.started).toHaveLength(1));
    await one.worker.stop(10);
    expect(await states()).toEqual(['waiting 0']);
  });

  test('a wait for the write lock that times out costs no attempt', async () => {
    let waits = 0;
    behave = async () => ++waits < 8 && Promise.reject(new ModelwrightError('BUSY', 'Others are writing.'));
    await one.add({ kind: 'plain' });
    await one.worker.drain();
    expect([waits, await states()]).toEqual([8, ['done 1']]);
  });

  test('prunes jobs that ended long ago', async () => {
    behave = async (_, { payload }) => payload && Promise.reject(refusal());
    await one.add({ kind: 'plain' }, { kind: 'plain', payload: true });
    const left = [];
    for (const days of [0, 8, 90]) {
      one.advance(days * 86_400_000);
      await one.worker.drain();
      left.push(await states());
    }
    expect(left).toEqual([['done 1', 'failed 1'], ['failed 1'], []]);
  });

  test("a run can do its own jobs, and leaves others' alone", async () => {
    await one.add({ kind: 'plain', payload: 'foreign' });
    behave = async (run, { payload }) => {
      await mark(run, payload);
      if (payload === 'bad') throw refusal();
      if (payload === 'first') await enqueue(run.session, { kind: 'hooked', title: 'Bad', payload: 'bad' });
    };
    const { value } = await one.runtime.run(owner, { rollBack: true }, async (run) => {
      await enqueue(run.session, { kind: 'plain', title: 'First', payload: 'first' });
      const failures = await runJobsWithin(one.runtime, run);
      return [failures.map(({ title }) => title), await run.session.tx.query(raw('SELECT text FROM marks ORDER BY 1'))];
    });
    expect(value).toEqual([['Bad'], [['first'], ['system saw ACTION_FAILED']]]);
    expect([await marks(), await states()]).toEqual([[], ['waiting 0']]);
  });
});

testOnce('a job that is too large is refused, and so are those of a caller who has too many', async () => {
  const { runtime, add, close } = await openServer(':memory:', {});
  onTestFinished(close);
  await expect(add({ kind: 'any', payload: 'x'.repeat(1_000_000) })).rejects.toThrow('too many characters');
  await runtime.database.execute(
    raw(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 99000)
      INSERT INTO sys_jobs (id, account) SELECT 'j' || i, 'guest' FROM n`),
  );
  const addMany = (caller) =>
    runtime.write(caller, async (session) => {
      for (let count = 0; count < 1000; count++) await enqueue(session, { kind: 'any', title: 'Any' });
    });
  await expect(addMany(GUEST)).rejects.toThrow('too many jobs waiting');
  await expect(addMany(owner)).resolves.toBeUndefined();
});
