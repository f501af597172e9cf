import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { ModelwrightError } from '../../common/errors.js';
import { type Artifact, Slugs } from '../../gnn/artifact.js';
import { EXPORT_FORMATS, type ExportFormat, type Framework, PICTURES, type Picture } from '../../gnn/choices.js';
import type { GnnRunOptions } from '../../gnn/engine/prepare.js';
import { runModel } from '../../gnn/engine/run.js';
import { exportModel } from '../../gnn/export/export.js';
import { userPath, writeArtifacts } from '../../gnn/files.js';
import { renderModel } from '../../gnn/render/render.js';
import { scoreOf } from '../../gnn/sound/score.js';
import { toWav, wavChunks } from '../../gnn/sound/wav.js';
import { globalsOf } from '../globals.js';
import { print, printJson } from '../output.js';
import { type FileModel, forEachModel, logNotes, readModelEntries } from './each-model.js';

interface Options extends GnnRunOptions {
  readonly output?: string;
}

const folderOf = ({ output }: Options): string | undefined => (output === '-' ? undefined : output);

function refuseTerminal(command: Command): void {
  if (process.stdout.isTTY)
    command.error('error: this is not text. Pipe it to a program, or write it to a folder with -o');
}

/** Writes the results to the output folder or, if there is none, the single result to standard output. */
async function produce(
  paths: string[],
  options: Options,
  command: Command,
  make: (model: FileModel, slug: string) => readonly Artifact[],
): Promise<void> {
  const [entries, folder, slugs] = [await readModelEntries(paths), folderOf(options), new Slugs()];
  const written: string[] = [];
  await forEachModel(entries, async (model) => {
    const artifacts = make(model, slugs.claim(model.stem));
    if (artifacts[0] === undefined) throw new ModelwrightError('NOT_FOUND', 'There is nothing to write.');
    if (folder !== undefined) return written.push(...(await writeArtifacts(userPath(folder), artifacts)));
    if (entries.length > 1 || artifacts.length > 1)
      command.error('error: there are several files to write. Name a folder with -o');
    const { content } = artifacts[0];
    if (typeof content === 'string') return print(content.trimEnd());
    refuseTerminal(command);
    return process.stdout.write(content);
  });
  if (folder !== undefined && globalsOf(command).json) printJson({ written });
  else written.forEach(print);
}

export function exportFiles(
  paths: string[],
  options: Options & { to?: ExportFormat[] },
  command: Command,
): Promise<void> {
  const formats = options.to ?? (folderOf(options) === undefined ? (['json'] as const) : EXPORT_FORMATS);
  return produce(paths, options, command, ({ checked }, slug) =>
    formats.map((format) => exportModel(checked, slug, format)),
  );
}

export function render(paths: string[], options: Options & { to?: Framework[] }, command: Command): Promise<void> {
  return produce(paths, options, command, ({ checked, file }, slug) => {
    const scripts = (options.to ?? (['pymdp'] as const)).map((framework) =>
      renderModel(checked, slug, framework, options),
    );
    logNotes(file, [...new Set(scripts.flatMap(({ notes }) => notes))]);
    return scripts;
  });
}

export async function draw(
  paths: string[],
  options: Options & { pictures?: Picture[]; mermaid?: boolean },
  command: Command,
): Promise<void> {
  const { drawModel } = await import('../../gnn/pictures/pictures.js');
  const all = options.mermaid ? (['graph', 'ontology'] as const) : PICTURES;
  const pictures = options.pictures ?? (folderOf(options) === undefined ? (['graph'] as const) : all);
  return produce(paths, options, command, ({ checked, file }, slug) => {
    const request = {
      pictures,
      formats: [options.mermaid ? 'mermaid' : 'svg'] as const,
      run: () => runModel(checked, options),
    };
    const { drawings, notes } = drawModel(checked, slug, request);
    logNotes(file, notes);
    return drawings;
  });
}

export async function sound(
  paths: string[],
  options: Options & { of?: 'model' | 'run' },
  command: Command,
): Promise<void> {
  if (folderOf(options) !== undefined)
    return produce(paths, options, command, ({ checked }, slug) => [
      { name: `${slug}.wav`, content: toWav(scoreOf(checked, options)) },
    ]);
  refuseTerminal(command);
  const entries = await readModelEntries(paths);
  if (entries.length > 1) command.error('error: there are several files to write. Name a folder with -o');
  await forEachModel(entries, ({ checked }) =>
    pipeline(wavChunks(scoreOf(checked, options)), process.stdout, { end: false }).catch((error) => {
      // A player may be stopped before the end.
      if (error.code !== 'EPIPE') throw error;
    }),
  );
}
