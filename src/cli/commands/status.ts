import type { Command } from 'commander';
import { ModelwrightError } from '../../common/errors.js';
import type { DoctorFinding } from '../../common/finding.js';
import { VERSION } from '../../common/package.js';
import type { JobOverview } from '../../jobs/index.js';
import { displayName, examineTarget } from '../../storage/target.js';
import { type Globals, globalsOf, owner } from '../globals.js';
import { formatThatOpens, withRuntime } from '../open.js';
import { print, printJson, printTable } from '../output.js';
import { dispatcherFor } from '../serving.js';
import { printUnsupported } from '../unsupported.js';

const OLDEST_NODE = '20.19';

function describeJobs({ paused, queues }: JobOverview): string {
  const counts = (['failed', 'held', 'running', 'waiting'] as const).flatMap((state) => {
    const count = queues.reduce((sum, queue) => sum + queue[state], 0);
    return count > 0 ? `${count} ${state}` : [];
  });
  const pauses = queues.flatMap(({ name, isPaused }) => (isPaused ? `${name} is paused` : []));
  return [counts.join(', ') || 'none', ...(paused ? [`paused, because ${paused}`] : pauses)].join('; ');
}

async function showStatus(_options: unknown, command: Command): Promise<void> {
  const globals = globalsOf(command);
  const { statusOf } = await import('../../authoring/insight/status.js');
  const { jobOverview } = await import('../../jobs/list.js');
  const status = await withRuntime(globals, 'existing', (runtime) =>
    runtime.read(owner(), async (session) => ({
      ...(await statusOf(runtime.parts, session)),
      jobs: await jobOverview(runtime, session),
    })),
  );
  const workspace = displayName(globals.target);
  if (globals.json) return printJson({ version: VERSION, workspace, ...status });
  const { engine, format, timeZone, lastChange: last, documents, users, activeKeys, parked } = status;
  print(`Modelwright   ${VERSION}
Workspace     ${workspace} (${engine}, format ${format})
Time zone     ${timeZone.name} (${timeZone.from === 'model' ? "the model's DefaultTimeZoneCode" : 'stored with the workspace'})
Last change   ${last ? `${last.change}, by ${last.author}, at ${last.madeAt}` : 'none'}
Documents     ${
    Object.entries(documents)
      .map(([language, count]) => `${count} ${language}`)
      .join(', ') || 'none'
  }
Users         ${users}
Active keys   ${activeKeys}
Jobs          ${describeJobs(status.jobs)}
Parked        ${parked > 0 ? `${parked} tables and columns ("purge --dry-run" lists them)` : 'nothing'}`);
  printUnsupported(status.unsupported);
}

async function examineWorkspace(globals: Globals): Promise<DoctorFinding[]> {
  const name = displayName(globals.target);
  const findings: DoctorFinding[] = [];
  const report = (status: DoctorFinding['status'], detail: string): DoctorFinding[] => [
    { check: 'workspace', status, detail },
    ...findings,
  ];
  try {
    const storage = await examineTarget(globals.target);
    findings.push(...storage.findings);
    if (!storage.hasWorkspace && !formatThatOpens(globals.target))
      return report('warning', `there is no workspace at ${name} yet`);
    const { examine } = await import('../../authoring/insight/status.js');
    await withRuntime(globals, 'existing', async (runtime) => {
      findings.push(...(await runtime.read(owner(), (session) => examine(runtime.parts, session))));
    });
    return report('ok', `${name} opens`);
  } catch (error) {
    const { message } = error as Error;
    const isOurs = error instanceof ModelwrightError;
    return report('failed', isOurs ? [message, error.hint].join(' ').trim() : message.replace(/\n.*/s, ''));
  }
}

async function runDoctor(_options: unknown, command: Command): Promise<void> {
  const globals = globalsOf(command);
  const isNewEnough = process.versions.node.localeCompare(OLDEST_NODE, 'en', { numeric: true }) >= 0;
  const { plugins } = await dispatcherFor(globals);
  const checks: DoctorFinding[] = [
    {
      check: 'node',
      status: isNewEnough ? 'ok' : 'failed',
      detail: `${process.versions.node} on ${process.platform}; ${OLDEST_NODE} or later is needed`,
    },
    ...(await examineWorkspace(globals)),
    ...plugins.map(
      ({ name, error }): DoctorFinding => ({
        check: `plug-in ${name}`,
        status: error ? 'failed' : 'ok',
        detail: error ?? 'it loads',
      }),
    ),
  ];
  const ok = checks.every(({ status }) => status !== 'failed');
  if (globals.json) printJson({ ok, checks });
  else
    printTable(
      checks.map(({ check, status, detail }) => ({ Check: check, Status: status, Detail: detail })),
      'check',
    );
  if (!ok) process.exitCode = 1;
}

export function registerStatus(program: Command): void {
  program.command('status').description('say what the workspace holds').action(showStatus);
  program
    .command('doctor')
    .alias('diagnostics')
    .description('check the installation, the database and the model')
    .action(runDoctor);
}
