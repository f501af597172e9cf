import { Command, Option } from 'commander';
import { didYouMean } from '../common/near-name.js';
import { VERSION } from '../common/package.js';
import { registerAgents } from './commands/agents.js';
import { addApplyOptions, applyOptionsOf, registerApply, runStatements } from './commands/apply.js';
import { registerCheck } from './commands/check.js';
import { registerConnect } from './commands/connect.js';
import { registerCopy } from './commands/copy.js';
import { registerDemo } from './commands/demo.js';
import { registerExchange } from './commands/exchange.js';
import { registerGenexus } from './commands/genexus.js';
import { registerGnn } from './commands/gnn.js';
import { registerHistory } from './commands/history.js';
import { registerInit } from './commands/init.js';
import { registerJobs } from './commands/jobs.js';
import { registerMail } from './commands/mail.js';
import { registerMcp } from './commands/mcp.js';
import { registerOql } from './commands/oql.js';
import { registerSchedules } from './commands/schedules.js';
import { registerSecrets } from './commands/secrets.js';
import { registerServe } from './commands/serve.js';
import { registerStatus } from './commands/status.js';
import { registerTest } from './commands/test.js';
import { registerTools } from './commands/tools.js';
import { registerTransfer } from './commands/transfer.js';
import { registerKeys, registerUsers } from './commands/users.js';
import { registerWorkflows } from './commands/workflows.js';
import { refuseUnclearSwitches, withVariable } from './environment.js';
import { collectList, DEFAULT_TARGET, globalsOf } from './globals.js';
import { addRunSettings } from './run-settings.js';

const EXAMPLES = `
Examples:
  modelwright demo                          see it work
  modelwright apply shop.mdl                make or change the application
  modelwright -c "show structure"           look at the model
  modelwright                               type MDL at a prompt
  modelwright user add ann --role Buyer     add a user,
  modelwright key create --user ann         give the user a key,
  modelwright serve --http                  and serve the records over HTTP
  modelwright serve                         let an agent build it, over stdio
  modelwright connect claude-code --write   tell an agent's client how to start that

Exit status: 0 done, 1 refused or failed, 2 wrong usage.`;

async function runWithoutCommand(options: { command?: string[] }, program: Command): Promise<void> {
  const [unknown] = program.args;
  if (unknown !== undefined) {
    const names = program.commands.flatMap((command) => [command.name(), ...command.aliases()]);
    program.error(`error: unknown command '${unknown}'.${didYouMean(unknown, names)}`);
  }
  const [globals, applyOptions] = [globalsOf(program), applyOptionsOf(program)];
  if (options.command) return runStatements(options.command, globals, applyOptions);
  await (await import('./repl/repl.js')).runRepl(globals, applyOptions);
}

const COMMANDS_OF_FORMAT: Record<string, string[]> = {
  sarif: ['check'],
  csv: ['load', 'dump'],
  jsonl: ['load', 'dump'],
  xlsx: ['load', 'dump'],
};

/** Refuses program options that the command does not use. Otherwise a command that ignored `--dry-run` would write. */
function refuseStrayOptions(program: Command, command: Command): void {
  refuseUnclearSwitches(program);
  const { format } = program.opts();
  const supportedBy = COMMANDS_OF_FORMAT[format];
  if (supportedBy && !supportedBy.includes(command.name()))
    program.error(`error: --format ${format} goes with ${supportedBy.join(' and ')}`);
  if (command === program) return;
  if (program.opts().command !== undefined)
    program.error(`error: -c goes without a command, not with '${command.name()}'`);
  if (
    !command.options.some(({ long }) => long === '--dry-run') &&
    Object.values(applyOptionsOf(program)).some((value) => value !== undefined)
  ) {
    program.error('error: --dry-run, --confirm, --message and --base-change go with a command that changes the model');
  }
}

const globalOptions = (): Option[] => [
  new Option(
    '-p, --project <target>',
    `a workspace file, a postgres:// URL, an .mpr, an .xpz or Studio Pro's URL (default: ${DEFAULT_TARGET})`,
  ),
  new Option('--json', 'print results as JSON'),
  new Option(
    '--format <format>',
    'the same choice, spelled out; sarif is for check, csv, xlsx and jsonl for load and dump',
  ).choices(['human', 'text', 'json', ...Object.keys(COMMANDS_OF_FORMAT)]),
  new Option('--verbose', 'log each tool call, and the cause of a failure'),
  new Option('--plugin <file>', "add a module's toolset; may be repeated").argParser(collectList),
];

export function createProgram(): Command {
  const program = new Command('modelwright')
    .description('One MDL script becomes a live, secured application that is itself an MCP server.')
    .version(VERSION)
    .exitOverride()
    .showHelpAfterError('(see --help)')
    .option('-c, --command <mdl>', 'run MDL statements; may be repeated', (text, earlier: string[] = []) => [
      ...earlier,
      text,
    ]);
  for (const option of globalOptions()) program.addOption(withVariable(option));
  program
    .optionsGroup('Options for a live Studio Pro:')
    .addOption(
      withVariable(new Option('--mcp <url>', 'write through its MCP server, such as http://localhost:7782/mcp')),
    )
    .addOption(
      withVariable(new Option('--mcp-dial <host:port>', 'connect there instead; the URL still sets the Host header')),
    )
    .addOption(withVariable(new Option('--mcp-trace', 'log each call to it')))
    .addOption(new Option('--mcp-verbose').hideHelp());
  addRunSettings(program);
  addApplyOptions(program.optionsGroup('Options of apply and -c:'));
  const commands = [
    registerDemo,
    registerInit,
    registerApply,
    registerCheck,
    registerTest,
    registerHistory,
    registerCopy,
    registerExchange,
    registerTransfer,
    registerOql,
    registerUsers,
    registerKeys,
    registerAgents,
    registerSecrets,
    registerWorkflows,
    registerSchedules,
    registerMail,
    registerJobs,
    registerServe,
    registerConnect,
    registerTools,
    registerStatus,
    registerMcp,
    registerGenexus,
    registerGnn,
  ];
  for (const register of commands) register(program);
  return program
    .helpCommand(true)
    .addHelpText('after', EXAMPLES)
    .allowExcessArguments()
    .hook('preAction', refuseStrayOptions)
    .action(runWithoutCommand);
}
