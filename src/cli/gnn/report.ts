import type { Command } from 'commander';
import { log } from '../../common/log.js';
import { plural } from '../../common/text.js';
import { DEFAULT_REPORT_FOLDER } from '../../gnn/choices.js';
import { pathUnder, userPath } from '../../gnn/files.js';
import type { PipelineConfig } from '../../gnn/pipeline/config.js';
import type { PipelineOutcome } from '../../gnn/pipeline/outcome.js';
import { globalsOf } from '../globals.js';
import { print, printJson } from '../output.js';

interface Options extends PipelineConfig {
  readonly output?: string;
  readonly skip?: string[];
  readonly config?: string;
}

function lineOf({ file, status, errorCount = 0, warningCount = 0, problems }: PipelineOutcome): string {
  const counts = status === 'faulty' ? ` (${plural(errorCount, 'error')}, ${plural(warningCount, 'warning')})` : '';
  const steps = [...new Set(problems.flatMap(({ step }) => step ?? []))];
  const reason = status === 'unreadable' ? `. ${problems[0]?.message}` : '';
  return `${file}: ${status}${counts}${reason}${steps.length > 0 ? `; steps with problems: ${steps.join(', ')}` : ''}`;
}

export async function report(
  paths: string[],
  { output = DEFAULT_REPORT_FOLDER, skip, config, ...given }: Options,
  command: Command,
): Promise<void> {
  const [{ settingsOf }, { runPipeline }] = await Promise.all([
    import('../../gnn/pipeline/config.js'),
    import('../../gnn/pipeline/pipeline.js'),
  ]);
  const settings = await settingsOf(
    { ...given, skip_steps: skip },
    config === undefined ? undefined : userPath(config),
  );
  const models = await runPipeline({
    sources: paths.map(userPath),
    output: userPath(output),
    settings,
    onProgress({ filesDone, filesTotal }, latest) {
      for (const outcome of latest) log(`[${filesDone}/${filesTotal}] ${lineOf(outcome)}`);
    },
  });
  const faulty = models.filter(({ status }) => status !== 'sound').length;
  if (settings.strict && faulty > 0) process.exitCode = 1;
  const start = pathUnder(userPath(output), settings.steps.includes('website') ? 'index.html' : 'summary.json').shown;
  if (globalsOf(command).json) printJson({ output, start, models });
  else print(`${plural(models.length, 'model')}, ${faulty} faulty. Open ${start}`);
}
