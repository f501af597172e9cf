import type { Command } from 'commander';
import { log } from '../../common/log.js';
import type { Answer } from '../../common/results.js';
import { plural } from '../../common/text.js';
import { builtInModel } from '../../mdl/built-ins.js';
import { Script } from '../../mdl/script/script.js';
import { Source } from '../../mdl/source.js';
import { newElementId, reportOf, type ScriptOutcome } from '../../runtime/apply.js';
import type { ApplyOptions } from '../../runtime/runtime.js';
import { IN_MEMORY } from '../../storage/open.js';
import type { Written } from '../../workspace/write-path.js';
import { readScript } from '../files.js';
import { type Globals, globalsOf, isMissingFile, owner, wholeNumber, withRuntime } from '../globals.js';
import { logDiagnostics, print, printJson, printTable } from '../output.js';

type Applied = Written<ScriptOutcome>;

function applyScript(target: string, script: Script, options: ApplyOptions): Promise<Applied> {
  const apply = (workspace: string, mode: 'existing' | 'create'): Promise<Applied> =>
    withRuntime(workspace, mode, (runtime) => runtime.apply(owner(), script, options));
  if (!isMissingFile(target)) return apply(target, 'existing');
  // Only a script that changes something may leave a new file behind, so its errors come first.
  if (script.writes || script.isEmpty) script.run(builtInModel(), { newId: newElementId });
  if (script.isEmpty || (script.writes && options.dryRun)) return apply(IN_MEMORY, 'create');
  return apply(target, script.writes ? 'create' : 'existing');
}

function printItem(item: string | Answer): void {
  if (typeof item === 'string') print(item);
  else if ('rows' in item) printTable(item.rows);
  else print(item.mdl);
}

function printApplied(script: Script, applied: Applied, dryRun = false): void {
  const { output, summary, losses, warnings, change } = applied;
  (dryRun ? [...output.filter((item) => typeof item !== 'string'), ...summary] : output).forEach(printItem);
  logDiagnostics(warnings);
  for (const loss of losses) print(dryRun ? `Would take out of use (needs --confirm): ${loss}` : `Parked: ${loss}`);
  if (script.isEmpty) log('The script has no statements.');
  if (!script.writes) return;
  if (summary.length === 0) print('Nothing to change.');
  else
    print(dryRun ? `Dry run: ${plural(summary.length, 'step')}. Nothing was changed.` : `Applied as change ${change}.`);
}

/** `-c`, whose text is mdl 1. With `--json`, a lone query prints just its rows. */
export async function runStatements(
  texts: readonly string[],
  { target, json }: Globals,
  options: ApplyOptions,
): Promise<void> {
  const script = new Script(texts.map((text) => new Source(text, { dialect: 1 })));
  const applied = await applyScript(target, script, options);
  const [only, ...more] = applied.output;
  if (!json) printApplied(script, applied, options.dryRun);
  else if (typeof only === 'object' && more.length === 0) printJson('rows' in only ? only.rows : [only]);
  else printJson(reportOf(applied, options.dryRun));
}

/** They are the program's options, so that `-c` has them too; commander reads them wherever they stand. */
export function addApplyOptions(command: Command): Command {
  return command
    .option('--dry-run', 'check everything and show the plan, but change nothing')
    .option('--confirm', 'accept that stored values go out of use (they are parked, not erased)')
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
      const { target, json } = globalsOf(command);
      const options = applyOptionsOf(command);
      const script = await readScript(paths);
      const applied = await applyScript(target, script, options);
      if (json) printJson(reportOf(applied, options.dryRun));
      else printApplied(script, applied, options.dryRun);
    });

  program
    .command('check')
    .summary('check MDL scripts without applying them')
    .description(
      'Checks syntax and static rules. It needs no workspace, and so passes names that the scripts do not define.',
    )
    .argument('<paths...>', 'files or folders')
    .option('-r, --references', 'also resolve every name, against the workspace if there is one')
    .action(async (paths: string[], { references }: { references?: true }, command: Command) => {
      const { target, json } = globalsOf(command);
      const script = await readScript(paths);
      const isAlone = isMissingFile(target);
      if (references && isAlone) log(`There is no workspace at ${target}, so the scripts must define every name.`);
      const model =
        references && !isAlone
          ? await withRuntime(target, 'existing', (runtime) =>
              runtime.read(owner(), ({ schema }) => schema.domain.model),
            )
          : builtInModel();
      const { warnings } = script.run(model, { newId: newElementId, namesMayBeElsewhere: !references });
      if (json) return printJson({ ok: true, diagnostics: warnings });
      logDiagnostics(warnings);
      print(
        `No errors, ${plural(warnings.length, 'warning')}.${references ? '' : ' To check the names too, add --references.'}`,
      );
    });
}
