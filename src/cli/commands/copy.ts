import { type Command, InvalidArgumentError } from 'commander';
import { plural } from '../../common/text.js';
import { displayName } from '../../storage/target.js';
import { globalsOf, owner } from '../globals.js';
import { withRuntime } from '../open.js';
import { print, printJson } from '../output.js';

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
}
