import { type Command, Option } from 'commander';
import { LIMITS } from '../../common/limits.js';
import type { CurrentStep, InstanceDetails, InstanceSummary } from '../../common/workflow-instances.js';
import { WORKFLOW_OPERATIONS, WORKFLOW_STATES, type WorkflowOperation } from '../../mdl/model/workflow-entities.js';
import type { InstanceQuery } from '../../workflows/index.js';
import { print, printTable } from '../output.js';
import { administer } from './users.js';

const load = () => import('../../workflows/oversight.js');

const OPERATIONS: Readonly<Record<WorkflowOperation, string>> = {
  pause: 'stop an instance for now, and hide its tasks',
  unpause: 'let a paused instance go on',
  retry: 'do the step again at which an instance has failed',
  continue: 'let an incompatible instance go on, once the cause is gone',
  restart: 'start an instance again from its first step',
  abort: 'end an instance for good',
  retarget: "find the users of an instance's open tasks anew",
};

function describeStep({ step, waitingFor, timer, calledId }: CurrentStep): string {
  const details = [
    waitingFor && `for ${waitingFor.join(', ') || 'nobody'}`,
    calledId && `instance ${calledId}`,
    timer && `timer ${timer}`,
  ].filter(Boolean);
  return details.length > 0 ? `${step} (${details.join('; ')})` : step;
}

function printInstances({ instances, total = 0 }: { instances: readonly InstanceSummary[]; total?: number }): void {
  const rows = instances.map(({ id, workflow, state, context, at, reason }) => ({
    Id: id,
    Workflow: workflow ?? '(removed)',
    State: state,
    Context: `${context.object ?? ''} ${context.id}`,
    At: at.map(describeStep).join(', '),
    Reason: reason ?? '',
  }));
  printTable(rows, 'instance');
  if (total > rows.length) print(`These are the newest of ${total}.`);
}

function printDetails(details: InstanceDetails): void {
  printInstances({ instances: [details] });
  const rows = details.history.toReversed().map(({ time, step, state, outcome, by, reason }) => ({
    Time: time,
    Step: step,
    State: state,
    Outcome: outcome ?? reason ?? '',
    By: by ?? '',
  }));
  printTable(rows, 'step');
}

export function registerWorkflows(program: Command): void {
  const workflows = program.command('workflows').description('see and steer the instances of workflows');
  workflows
    .command('list', { isDefault: true })
    .description('list the instances that have not ended, newest first')
    .option('--workflow <name>', "only this workflow's")
    .addOption(new Option('--state <state>', 'those in this state instead').choices(WORKFLOW_STATES))
    .action((query: InstanceQuery, command: Command) =>
      administer(
        command,
        'read',
        async (session) => {
          const { items, total } = await (await load()).listInstances(session, { ...query, limit: LIMITS.pageSize });
          return { instances: items, total };
        },
        printInstances,
      ),
    );
  workflows
    .command('show')
    .description('show where an instance stands, and its history')
    .argument('<id>')
    .action(async (id: string, _options: unknown, command: Command) => {
      const { detailsOf, findInstance } = await load();
      await administer(command, 'read', async (session) => detailsOf(await findInstance(session, id)), printDetails);
    });
  for (const operation of WORKFLOW_OPERATIONS) {
    const subcommand = workflows.command(operation).description(OPERATIONS[operation]).argument('<id>');
    if (operation === 'abort') subcommand.option('--reason <text>', 'why');
    subcommand.action((id: string, { reason }: { reason?: string }, command: Command) =>
      administer(
        command,
        'write',
        async (session) => (await load()).operateOn(session, id, operation, reason),
        ({ state }) => print(`The instance ${id} is ${state}.`),
      ),
    );
  }
}
