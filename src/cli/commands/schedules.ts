import type { Command } from 'commander';
import type { ScheduleAction, ScheduleStatus } from '../../jobs/index.js';
import type { Session } from '../../records/index.js';
import { printTable } from '../output.js';
import { administer } from './users.js';

const load = () => import('../../jobs/schedules/manage.js');

const ACTIONS: Readonly<Record<ScheduleAction, string>> = {
  pause: 'keep them from running, on every server',
  resume: 'let them run again, from their next time',
  run: 'have a server, or "jobs run", run them once as soon as it can',
};

function show(schedules: readonly ScheduleStatus[]): void {
  const rows = schedules.map(({ name, state, timeZone, nextDue, lastRun, reason }) => ({
    Name: name,
    State: state,
    Zone: timeZone,
    'Next due': nextDue,
    'Last run': lastRun && `${lastRun.state} ${lastRun.endedAt}`,
    Reason: reason,
  }));
  printTable(rows, 'schedule');
}

export function registerSchedules(program: Command): void {
  const schedules = program.command('schedules').description('list, pause, resume and run the scheduled events');
  schedules
    .command('list', { isDefault: true })
    .description('show when each is next due, and how its last run ended')
    .action((_: object, command: Command) =>
      administer(command, 'read', async (session) => (await load()).listSchedules(session), show),
    );
  for (const action of Object.keys(ACTIONS) as ScheduleAction[]) {
    const control = async (session: Session, names: readonly string[]): Promise<ScheduleStatus[]> => {
      const changed: ScheduleStatus[] = [];
      for (const name of names) changed.push(await (await load()).controlSchedule(session, action, name));
      return changed;
    };
    schedules
      .command(action)
      .description(ACTIONS[action])
      .argument('<names...>')
      .action((names: string[], _: object, command: Command) =>
        administer(command, 'write', (session) => control(session, names), show),
      );
  }
}
