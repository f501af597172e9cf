import type { Command } from 'commander';
import type { ApplyOptions } from '../../authoring/index.js';
import { reportOf, type ScriptOutcome } from '../../authoring/index.js';
import { log } from '../../common/log.js';
import type { Answer } from '../../common/results.js';
import type { Script } from '../../mdl/script/script.js';
import { Source } from '../../mdl/source.js';
import type { Runtime } from '../../runtime/index.js';
import type { ChangeResult } from '../../workspace/write-path.js';
import { readScript, scriptOf } from '../files.js';
import { type Globals, globalsOf, owner, wholeNumber } from '../globals.js';
import { withFirstWrite, withRuntime } from '../open.js';
import { logDiagnostics, print, printJson, printOutcome, printTable } from '../output.js';
import { globalsFor } from '../repl/host.js';

type Applied = ChangeResult<ScriptOutcome>;

function applyScript(globals: Globals, script: Script, options: ApplyOptions): Promise<Applied> {
  const apply = (runtime: Runtime): Promise<Applied> => runtime.apply(owner(), script, options);
  if (!script.writes && !script.isSessionOnly) return withRuntime(globals, 'existing', apply);
  return withFirstWrite(globals, apply, ({ change }) => change !== null);
}

function printItem(item: string | Answer): void {
  if (typeof item === 'string') print(item);
  else if ('rows' in item) printTable(item.rows);
  else print(item.mdl);
}

export function printApplied(script: Script, applied: Applied, dryRun = false): void {
  const { output, summary, warnings } = applied;
  (dryRun ? [...output.filter((item) => typeof item !== 'string'), ...summary] : output).forEach(printItem);
  if (script.isEmpty) log('The script has no statements.');
  if (script.writes) printOutcome(applied, dryRun);
  else logDiagnostics(warnings);
}

/** Runs the text of `-c`, which is mdl 1. With `--json`, a single query prints only its rows. */
export async function runStatements(texts: readonly string[], stated: Globals, options: ApplyOptions): Promise<void> {
  const script = await scriptOf(texts.map((text) => new Source(text, { dialect: 1 })));
  const globals = globalsFor(script, stated);
  const applied = await applyScript(globals, script, options);
  const [only, ...more] = applied.output;
  if (!globals.json) printApplied(script, applied, options.dryRun);
  else if (typeof only === 'object' && more.length === 0) printJson('rows' in only ? only.rows : [only]);
  else printJson(reportOf(applied, options.dryRun));
}

/** These are options of the program, so that `-c` has them too. Commander accepts them anywhere on the line. */
export function addApplyOptions(command: Command): Command {
  return command
    .option('--dry-run', 'check everything and show the plan, but change nothing')
    .option('--confirm', 'accept what needs it, such as parking stored values or a revert that widens access')
    .option('-m, --message <text>', 'why, for the history')
    .option('--base-change <number>', 'refuse if what it touches has changed since', wholeNumber(0, 2 ** 31));
}

export function applyOptionsOf(command: Command): ApplyOptions {
  const { dryRun, confirm, message, baseChange } = command.optsWithGlobals<ApplyOptions>();
  return { dryRun, confirm, message, baseChange };
}

export function registerApply(program: Command): void {
  addApplyOptions(program.command('apply'))
    .alias('exec')
    .summary('apply MDL scripts, all or nothing')
    .description(
      "Applies MDL scripts as one change. A folder's .mdl files are taken in name order; - is standard input.",
    )
    .argument('<paths...>', 'files or folders')
    .action(async (paths: string[], _options: unknown, command: Command) => {
      const options = applyOptionsOf(command);
      const script = await readScript(paths);
      const globals = globalsFor(script, globalsOf(command));
      const applied = await applyScript(globals, script, options);
      if (globals.json) printJson(reportOf(applied, options.dryRun));
      else printApplied(script, applied, options.dryRun);
    });
}
