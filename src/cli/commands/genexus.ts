import type { Command } from 'commander';
import { globalsOf } from '../globals.js';
import { print, printJson } from '../output.js';

async function clone(path: string, _options: object, command: Command): Promise<void> {
  const { readSettings, saveSettings } = await import('../../genexus/settings.js');
  const { connectionOf } = await import('../../genexus/live/connection.js');
  const { cloneKb } = await import('../../genexus/live/clone.js');
  const { folder, database } = await cloneKb(connectionOf(readSettings()), path);
  await saveSettings({ clonePath: folder });
  if (globalsOf(command).json) return printJson({ folder, database });
  print(`Cloned the KB to ${folder}, with the database ${database}. Next: modelwright call gx_doctor`);
}

export function registerGenexus(program: Command): void {
  program
    .command('genexus')
    .description('work with a live GeneXus KB (experimental)')
    .command('clone')
    .summary('make a disposable copy of the KB')
    .description('Copies the KB of GX_KB_PATH and its database, for gx_doctor to measure on.')
    .argument('<folder>', 'a new folder')
    .action(clone);
}
