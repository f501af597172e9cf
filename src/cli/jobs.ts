import type { Command } from 'commander';
import { ModelwrightError } from '../common/errors.js';
import type { JobState } from '../common/jobs.js';
import { log } from '../common/log.js';
import { plural, shorten } from '../common/text.js';
import {
  cancelJob,
  idsOfJobs,
  type JobQuery,
  jobOverview,
  listJobs,
  pauseJobs,
  pauseNotice,
  resumeJobs,
  retryJob,
  showJob,
  workerOf,
} from '../jobs/index.js';
import type { Runtime } from '../runtime/index.js';
import { globalsOf, owner } from './globals.js';
import { withRuntime } from './open.js';
import { cellText, print, printJson, printTable } from './output.js';
import { untilStopped } from './serving.js';

const inWorkspace = <T>(command: Command, work: (runtime: Runtime) => Promise<T>): Promise<T> =>
  withRuntime(globalsOf(command), 'existing', work);

const answer = (command: Command, json: object, text: string): void =>
  globalsOf(command).json ? printJson(json) : print(text);

const overviewOf = (runtime: Runtime) => runtime.read(owner(), (session) => jobOverview(runtime, session));

export async function list(query: JobQuery, command: Command): Promise<void> {
  const found = await inWorkspace(command, async (runtime) => ({
    ...(await overviewOf(runtime)),
    ...(await runtime.read(owner(), (session) => listJobs(runtime, session, query))),
  }));
  if (globalsOf(command).json) return printJson(found);
  if (found.paused) log(pauseNotice(found.paused), { level: 'warn' });
  const queues = found.queues.map(({ name, isPaused, waiting, due, running, held, failed }) => ({
    Queue: isPaused ? `${name} (paused)` : name,
    ...{ Waiting: waiting, Due: due, Running: running, Held: held, Failed: failed },
  }));
  if (queues.length > 0) printTable(queues, 'queue');
  if (queues.length > 0) print('');
  const jobs = found.jobs.map(({ id, state, at, attempts, title, error = '' }) => ({
    ...{ Id: id, State: state, Time: `${at.slice(0, 19)}Z`, Attempts: attempts },
    ...{ Title: title, Error: shorten(error, 70) },
  }));
  printTable(jobs, 'job');
  if (found.hasMore) print('There are more. Use --state, --queue or --limit.');
}

export async function show(id: string, command: Command): Promise<void> {
  const job = await inWorkspace(command, (runtime) =>
    runtime.read(owner(), (session) => showJob(runtime, session, id)),
  );
  const { title, state, queue, runsAs, createdAt, at, attempts, subject, error, call, payload } = job;
  const lines = Object.entries({
    ...{ Title: title, State: state, Queue: queue, 'Runs as': runsAs, Added: createdAt },
    [['waiting', 'running', 'held'].includes(state) ? 'Due' : 'Ended']: at,
    ...{ Attempts: attempts, Subject: subject, Error: error, 'Audit call': call, Data: JSON.stringify(payload) },
  }).flatMap(([label, value]) => (value === undefined ? [] : `${label.padEnd(12)}${cellText(value)}`));
  answer(command, job, lines.join('\n'));
}

export async function change(
  verb: 'retry' | 'cancel',
  named: readonly string[],
  { all, queue }: { all?: JobState; queue?: string },
  command: Command,
): Promise<void> {
  if (all ? named.length > 0 : named.length === 0 || queue !== undefined)
    command.error('error: give either the ids of jobs, or --all with or without --queue');
  await inWorkspace(command, async (runtime) => {
    const ids = all ? await runtime.read(owner(), (session) => idsOfJobs(runtime, session, all, queue)) : named;
    const changed: string[] = [];
    for (const id of ids) {
      try {
        await (verb === 'retry' ? retryJob : cancelJob)(runtime, owner(), id);
        changed.push(id);
      } catch (error) {
        if (ids.length === 1 || !(error instanceof ModelwrightError)) throw error;
        log(`${id}: ${error.message}`, { level: 'error' });
        process.exitCode = 1;
      }
    }
    const text =
      verb === 'retry' ? `Made ${plural(changed.length, 'job')} due.` : `Cancelled ${plural(changed.length, 'job')}.`;
    answer(command, { jobs: changed }, text);
  });
}

export async function run(command: Command): Promise<void> {
  await withRuntime({ ...globalsOf(command), serves: true }, 'existing', async (runtime) => {
    const worker = workerOf(runtime);
    void untilStopped().then(() => worker.stop());
    const counts = await worker.drain();
    const { paused, queues } = await overviewOf(runtime);
    if (paused) log(pauseNotice(paused), { level: 'warn' });
    for (const { name, isPaused } of queues) if (isPaused) log(`The queue ${name} is paused.`, { level: 'warn' });
    const { done, retried, failed, held } = counts;
    answer(
      command,
      counts,
      `${plural(done, 'job')} done, ${retried} to be tried again, ${failed} failed, ${held} held.`,
    );
    if (failed > 0) process.exitCode = 1;
  });
}

export async function pause(queue: string | undefined, command: Command): Promise<void> {
  await inWorkspace(command, (runtime) => runtime.write(owner(), (session) => pauseJobs(runtime, session, queue)));
  answer(command, { paused: true, queue }, `No job${queue ? ` of ${queue}` : ''} will start. Those that run go on.`);
}

export async function resume(queue: string | undefined, command: Command): Promise<void> {
  await inWorkspace(command, async (runtime) => {
    const wasPaused = await runtime.write(owner(), (session) => resumeJobs(runtime, session, queue));
    const { paused, queues } = await overviewOf(runtime);
    if (paused) log(pauseNotice(paused), { level: 'warn' });
    for (const { name } of queues.filter(({ isPaused }) => isPaused))
      log(`The queue ${name} stays paused until "modelwright jobs resume --queue ${name}".`, { level: 'warn' });
    const jobs = queue ? `The jobs of ${queue}` : 'Jobs';
    answer(command, { paused: false, queue }, `${jobs} ${wasPaused ? 'may run now' : 'were not paused'}.`);
  });
}
