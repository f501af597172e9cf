import { setImmediate } from 'node:timers/promises';
import { ModelwrightError } from '../../common/errors.js';
import { logBug } from '../../common/log.js';
import type { Artifact } from '../artifact.js';
import type { CheckedModel } from '../check/check.js';
import { EXPORT_FORMATS, FRAMEWORKS, type PipelineStep } from '../choices.js';
import { validationOf } from '../describe.js';
import type { GnnRunOptions } from '../engine/prepare.js';
import { type GnnRun, runModel } from '../engine/run.js';
import { exportModel } from '../export/export.js';
import { type Drawing, drawModel, picturesFor } from '../pictures/pictures.js';
import { renderModel } from '../render/render.js';
import { scoreOfModel, scoreOfRun } from '../sound/score.js';
import { toWav } from '../sound/wav.js';
import type { PipelineSettings } from './config.js';

/** What the steps have made of one model. Later steps build on earlier ones. */
export interface Processed {
  readonly checked: CheckedModel;
  readonly slug: string;
  readonly artifacts: Artifact[];
  readonly drawings: Drawing[];
  /** What a step could not do, and why. */
  readonly problems: { step: PipelineStep; message: string }[];
  run?: GnnRun;
}

/** Runs `work`, and returns the reason if it fails. Even a bug must not stop the other models. */
function attempt(work: () => void): string | undefined {
  try {
    work();
    return undefined;
  } catch (error) {
    if (error instanceof ModelwrightError) return error.message;
    logBug('A step of the GNN pipeline failed', error);
    return 'The step failed through a fault of Modelwright. Its log has the details.';
  }
}

const json = (name: string, value: unknown): Artifact => ({ name, content: `${JSON.stringify(value)}\n` });

function runOptionsOf({ gaussian }: CheckedModel, settings: PipelineSettings): GnnRunOptions {
  const { normalize, timesteps, seed, policyLength, gamma } = settings;
  // The settings apply to a whole folder, so those for planning are left out for a Kalman filter, which refuses them.
  return { normalize, steps: timesteps, seed, ...(!gaussian && { policyLength, gamma }) };
}

/** Splits each step into pieces that can fail independently. */
function piecesOf(processed: Processed, settings: PipelineSettings): Record<PipelineStep, (() => unknown)[]> {
  const { checked, slug, artifacts, drawings, problems } = processed;
  const options = runOptionsOf(checked, settings);
  const execute = (): void => {
    processed.run = runModel(checked, options);
    artifacts.push(json(`${slug}.run.json`, processed.run));
  };
  const visualize = (): void => {
    const { run } = processed;
    const pictures = picturesFor(checked, run !== undefined);
    const drawn = drawModel(checked, slug, { pictures, formats: ['svg', 'mermaid'], run: () => run as GnnRun });
    drawings.push(...drawn.drawings);
    artifacts.push(...drawn.drawings);
    problems.push(...drawn.notes.map((message) => ({ step: 'visualize' as const, message })));
  };
  const audio = (): void => {
    const score = processed.run ? scoreOfRun(processed.run) : scoreOfModel(checked);
    artifacts.push({ name: `${slug}.wav`, content: toWav(score) });
  };
  return {
    validate: [() => artifacts.push(json(`${slug}.validation.json`, validationOf(checked, settings)))],
    execute: [execute],
    export: EXPORT_FORMATS.map((format) => () => artifacts.push(exportModel(checked, slug, format))),
    render: FRAMEWORKS.map((framework) => () => artifacts.push(renderModel(checked, slug, framework, options))),
    visualize: [visualize],
    audio: [audio],
    website: [],
  };
}

/** Runs the steps on one model. Between pieces it yields to other calls, and checks for cancellation. */
export async function processModel(
  checked: CheckedModel,
  slug: string,
  settings: PipelineSettings,
  signal?: AbortSignal,
): Promise<Processed> {
  const processed: Processed = { checked, slug, artifacts: [], drawings: [], problems: [] };
  const pieces = piecesOf(processed, settings);
  for (const step of settings.steps) {
    for (const piece of pieces[step]) {
      await setImmediate();
      if (signal?.aborted) return processed;
      const message = attempt(piece);
      if (message && !processed.problems.some((known) => known.message === message))
        processed.problems.push({ step, message });
    }
  }
  return processed;
}
