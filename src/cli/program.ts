import { Command, Option } from 'commander';
import { didYouMean } from '../common/near-name.js';
import { VERSION } from '../common/package.js';
import { addApplyOptions, applyOptionsOf, registerApply, runStatements } from './commands/apply.js';
import { registerDemo } from './commands/demo.js';
import { registerHistory } from './commands/history.js';
import { registerInit } from './commands/init.js';
import { registerServe } from './commands/serve.js';
import { registerTools } from './commands/tools.js';
import { registerKeys, registerUsers } from './commands/users.js';
import { DEFAULT_TARGET, globalsOf } from './globals.js';

const EXAMPLES = `
Examples:
  modelwright demo                          see it work
  modelwright apply shop.mdl                make or change the application
  modelwright -c "show structure"           look at the model
  modelwright user add ann --role Buyer     add a user,
  modelwright key create --user ann         give the user a key,
  modelwright serve --http                  and serve the records over HTTP
  modelwright serve                         let an agent build it, over stdio

Exit status: 0 done, 1 refused or failed, 2 wrong usage.`;

async function runWithoutCommand(options: { command?: string[] }, program: Command): Promise<void> {
  const [unknown] = program.args;
  if (unknown !== undefined) {
    const names = program.commands.flatMap((command) => [command.name(), ...command.aliases()]);
    program.error(`error: unknown command '${unknown}'.${didYouMean(unknown, names)}`);
  }
  if (options.command === undefined) program.help({ error: true });
  await runStatements(options.command, globalsOf(program), applyOptionsOf(program));
}

/** The program accepts these anywhere on the line, and a command that ignored `--dry-run` would write. */
function refuseStrayOptions(program: Command, command: Command): void {
  if (command === program) return;
  if (program.opts().command !== undefined)
    program.error(`error: -c goes without a command, not with '${command.name()}'`);
  if (command.name() !== 'apply' && Object.values(applyOptionsOf(program)).some((value) => value !== undefined)) {
    program.error('error: --dry-run, --confirm, --message and --base-change go with apply or -c');
  }
}

export function createProgram(): Command {
  const program = new Command('modelwright')
    .description('One MDL script becomes a live, secured application that is itself an MCP server.')
    .version(VERSION)
    .exitOverride()
    .showHelpAfterError('(see --help)')
    .addOption(
      new Option('-p, --project <target>', `a workspace file or a postgres:// URL (default: ${DEFAULT_TARGET})`).env(
        'MODELWRIGHT_PROJECT',
      ),
    )
    .option('--json', 'print results as JSON')
    .addOption(new Option('--format <format>', 'the same choice, spelled out').choices(['human', 'json']))
    .option('--verbose', 'log each tool call, and the cause of a failure')
    .option('-c, --command <mdl>', 'run MDL statements; may be repeated', (text, earlier: string[] = []) => [
      ...earlier,
      text,
    ]);
  addApplyOptions(program.optionsGroup('Options of apply and -c:'));
  const commands = [
    registerDemo,
    registerInit,
    registerApply,
    registerHistory,
    registerUsers,
    registerKeys,
    registerServe,
    registerTools,
  ];
  for (const register of commands) register(program);
  return program
    .helpCommand(true)
    .addHelpText('after', EXAMPLES)
    .allowExcessArguments()
    .hook('preAction', refuseStrayOptions)
    .action(runWithoutCommand);
}
