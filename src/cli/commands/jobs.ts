import { type Command, InvalidArgumentError, Option } from 'commander';
import { JOB_STATES } from '../../common/jobs.js';

const handlers = () => import('../jobs.js');

function count(text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 to 9999.');
  return Number(text);
}

const queueOption = (): Option => new Option('--queue <name>', 'only those of this queue');

export function registerJobs(program: Command): void {
  const jobs = program.command('jobs').description('see and steer the work that is done in the background');
  jobs
    .command('list', { isDefault: true })
    .description('list the queues and their jobs, failed ones first')
    .addOption(new Option('--state <state>', 'only those in this state').choices(JOB_STATES))
    .addOption(queueOption())
    .option('--limit <count>', 'the most to list', count, 30)
    .action(async (query, command: Command) => (await handlers()).list(query, command));
  jobs
    .command('show')
    .description('show a job with its data and its error')
    .argument('<id>')
    .action(async (id: string, _options: unknown, command: Command) => (await handlers()).show(id, command));
  for (const [verb, description, states] of [
    ['retry', 'make failed or held jobs due again', ['failed', 'held']],
    ['cancel', 'keep jobs from running', ['waiting', 'held', 'failed']],
  ] as const) {
    jobs
      .command(verb)
      .description(description)
      .argument('[ids...]')
      .addOption(new Option('--all <state>', 'all jobs in this state').choices(states))
      .addOption(queueOption())
      .action(async (ids: string[], which, command: Command) => (await handlers()).change(verb, ids, which, command));
  }
  jobs
    .command('run')
    .description('run the jobs that are due, until none is')
    .action(async (_options: unknown, command: Command) => (await handlers()).run(command));
  for (const [verb, description] of [
    ['pause', 'let no server start a job'],
    ['resume', 'let jobs run again, or for the first time in a copy'],
  ] as const) {
    jobs
      .command(verb)
      .description(description)
      .addOption(queueOption())
      .action(async ({ queue }: { queue?: string }, command: Command) => (await handlers())[verb](queue, command));
  }
}
