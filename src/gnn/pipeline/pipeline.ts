import { basename } from 'node:path';
import { Slugs } from '../artifact.js';
import { summaryOf } from '../describe.js';
import { findCandidates, stemOf, subfolder, type UserPath, writeArtifacts } from '../files.js';
import { type LoadedModel, loadModelFile, type ModelFile, noModelsIn } from '../load.js';
import { indexPage } from '../site/index-page.js';
import { modelPage } from '../site/model-page.js';
import type { PipelineSettings } from './config.js';
import type { PipelineOutcome } from './outcome.js';
import { processModel } from './process-model.js';
import { earlierSiteFiles, removeSiteFiles } from './stale-files.js';

export interface PipelineProgress {
  /** This counts all Markdown files that were found, including those that turn out not to be models. */
  readonly filesDone: number;
  readonly filesTotal: number;
  readonly outcomes: readonly PipelineOutcome[];
}

export interface PipelineRequest {
  readonly sources: readonly UserPath[];
  readonly output: UserPath;
  readonly settings: PipelineSettings;
  readonly signal?: AbortSignal;
  /** `latest` holds the outcomes of the file that was just finished. */
  onProgress?(progress: PipelineProgress, latest: readonly PipelineOutcome[]): void;
}

/** A site is meant to be shared, so it shows relative paths, not the author's absolute ones. */
const publicName = ({ relative, shown }: ModelFile): string => relative ?? basename(shown);

async function publish(
  file: ModelFile,
  { checked }: LoadedModel,
  slug: string,
  request: PipelineRequest,
  written: string[],
): Promise<PipelineOutcome[]> {
  const { output, settings, signal } = request;
  const diagnostics = checked.diagnostics.map((diagnostic) => ({ ...diagnostic, file: publicName(file) }));
  const processed = await processModel({ ...checked, diagnostics }, slug, settings, signal);
  if (signal?.aborted) return [];
  await writeArtifacts(await subfolder(output, slug), processed.artifacts);
  const page = settings.steps.includes('website') ? `${slug}.html` : undefined;
  const isFaulty = checked.errorCount + (settings.strict ? checked.warningCount : 0) > 0;
  if (page) {
    await writeArtifacts(output, [
      { name: page, content: modelPage(processed, publicName(file), file.text, isFaulty) },
    ]);
    written.push(page, ...processed.artifacts.map(({ name }) => `${slug}/${name}`));
  }
  const { problems, run } = processed;
  return [
    {
      file: publicName(file),
      status: isFaulty ? 'faulty' : 'sound',
      ...summaryOf(checked),
      ran: run !== undefined,
      page,
      folder: slug,
      problems,
    },
  ];
}

/** Runs the steps on each model. The index is written last, so a cancelled run leaves no index with missing pages. */
export async function runPipeline(request: PipelineRequest): Promise<PipelineOutcome[]> {
  const { sources, output, settings, signal, onProgress } = request;
  const candidates = (await Promise.all(sources.map((source) => findCandidates(source)))).flat();
  const slugs = new Slugs(['index']);
  const outcomes: PipelineOutcome[] = [];
  const written: string[] = [];
  onProgress?.({ filesDone: 0, filesTotal: candidates.length, outcomes }, []);
  for (const [index, candidate] of candidates.entries()) {
    const before = outcomes.length;
    const file = await loadModelFile(candidate);
    if (file?.failure) {
      const message = file.failure.message.replace(file.shown, () => publicName(file));
      outcomes.push({
        file: publicName(file),
        modelName: stemOf(file.shown),
        status: 'unreadable',
        problems: [{ message }],
      });
    }
    for (const model of file?.models ?? [])
      outcomes.push(...(await publish(file as ModelFile, model, slugs.claim(model.stem), request, written)));
    if (signal?.aborted) return outcomes;
    onProgress?.({ filesDone: index + 1, filesTotal: candidates.length, outcomes }, outcomes.slice(before));
  }
  if (outcomes.length === 0) throw noModelsIn(sources);
  // A site replaces the one before it. Other steps only add to the folder, and keep the list of the site's files.
  const [isSite, earlier] = [settings.steps.includes('website'), await earlierSiteFiles(output)];
  // Some file systems ignore case, so a name that differs only in case may be a file that was just written.
  const kept = new Set(written.map((path) => path.toLowerCase()));
  if (isSite)
    await removeSiteFiles(
      output,
      earlier.filter((path) => !kept.has(path.toLowerCase())),
    );
  const summary = { settings, models: outcomes, siteFiles: isSite ? written : earlier };
  await writeArtifacts(output, [
    { name: 'summary.json', content: `${JSON.stringify(summary, null, 2)}\n` },
    ...(isSite ? [{ name: 'index.html', content: indexPage(outcomes, settings.strict) }] : []),
  ]);
  return outcomes;
}
