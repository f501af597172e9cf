import { type Command, InvalidArgumentError, Option } from 'commander';
import type { PromoteOptions } from '../../authoring/index.js';
import { plural } from '../../common/text.js';
import { displayName } from '../../storage/target.js';
import { globalsOf, owner, wholeNumber } from '../globals.js';
import { withRuntime } from '../open.js';
import { print, printJson } from '../output.js';
import { addApplyOptions } from './apply.js';
import { changeAndPrint } from './history.js';

const COMMANDS = [
  { name: 'backup', withKeys: true, description: 'copy the whole workspace, also while it is served' },
  {
    name: 'clone',
    withKeys: false,
    description: 'copy the workspace without its keys and secrets, to try things out on',
  },
];

function nonEmpty(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

function registerPromote(program: Command): void {
  addApplyOptions(program.command('promote'))
    .description("replay a clone's changes here, with their data steps, as one change")
    .argument('<source>', "the clone's file or postgres:// URL, which is only read")
    .addOption(new Option('--prefer <side>', 'who wins where both changed the same part').choices(['source', 'here']))
    .option('--until <change>', "the clone's last change to promote", wholeNumber(1, 2 ** 31 - 1))
    .option('--again', 'also the changes whose promotion was reverted here')
    .action(async (source: string, { prefer, until, again }: PromoteOptions, command: Command) => {
      const { promote } = await import('../../authoring/promotion/promote.js');
      await changeAndPrint(command, (runtime, options) =>
        promote(runtime, owner(), source, { ...options, prefer, until, again }),
      );
    });
}

export function registerCopy(program: Command): void {
  for (const { name, withKeys, description } of COMMANDS) {
    program
      .command(name)
      .description(description)
      .argument('<target>', 'a new file, or the postgres:// URL of a database with no workspace', nonEmpty)
      .action(async (target: string, _options: unknown, command: Command) => {
        const globals = globalsOf(command);
        const { copyWorkspace } = await import('../../operations/copy/copy.js');
        const { change, rows, jobsPaused } = await withRuntime(globals, 'existing', (runtime) =>
          runtime.readBulk(owner(), (session) => copyWorkspace(session, target, { withKeys })),
        );
        if (globals.json) return printJson({ target: displayName(target), change, rows, keys: withKeys, jobsPaused });
        const keys = withKeys ? 'Its keys work there too, and it holds the secrets.' : 'It has no keys and no secrets.';
        print(`Copied ${plural(rows, 'row')}, as of change ${change}, to ${displayName(target)}. ${keys}`);
        if (jobsPaused) print('It runs no job until you run "modelwright jobs resume" on it.');
      });
  }
  registerPromote(program);
}
