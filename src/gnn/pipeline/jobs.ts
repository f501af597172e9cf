import { randomUUID } from 'node:crypto';
import { type ErrorBody, ModelwrightError } from '../../common/errors.js';
import { overLimit } from '../../common/limits.js';
import { logBug } from '../../common/log.js';
import { memoizeByObject } from '../../common/memoize.js';
import { quote } from '../../common/text.js';
import { GNN_LIMITS } from '../limits.js';
import { type PipelineProgress, type PipelineRequest, runPipeline } from './pipeline.js';

/** A run of the pipeline in the background of this process. */
export class PipelineJob {
  readonly id = randomUUID();
  readonly submittedAt = new Date().toISOString();
  status: 'running' | 'completed' | 'failed' | 'cancelled' = 'running';
  progress: PipelineProgress = { filesDone: 0, filesTotal: 0, outcomes: [] };
  error: ErrorBody | undefined;
  /** Never rejects. */
  readonly ended: Promise<void>;
  readonly #stop = new AbortController();

  constructor(readonly request: Pick<PipelineRequest, 'sources' | 'output' | 'settings'>) {
    this.ended = this.#run();
  }

  async #run(): Promise<void> {
    const { signal } = this.#stop;
    const onProgress = (progress: PipelineProgress): void => {
      this.progress = progress;
    };
    try {
      await runPipeline({ ...this.request, signal, onProgress });
      this.status = signal.aborted ? 'cancelled' : 'completed';
    } catch (error) {
      if (!(error instanceof ModelwrightError)) logBug('A GNN job failed', error);
      this.error =
        error instanceof ModelwrightError
          ? error.toJSON()
          : { code: 'INTERNAL_ERROR', message: "The server's log has the details." };
      this.status = 'failed';
    }
  }

  /** Resolves once nothing more will be written. */
  cancel(): Promise<void> {
    this.#stop.abort();
    return this.ended;
  }
}

/** The jobs of one open workspace, newest first. */
export class PipelineJobs {
  #all: PipelineJob[] = [];

  get all(): readonly PipelineJob[] {
    return this.#all;
  }

  submit(request: PipelineJob['request']): PipelineJob {
    const running = this.#all.filter(({ status }) => status === 'running');
    if (running.length >= GNN_LIMITS.runningJobs) throw overLimit('Too many jobs are running', GNN_LIMITS.runningJobs);
    const conflicting = running.find((job) => job.request.output.path === request.output.path);
    if (conflicting)
      throw new ModelwrightError('CONFLICT', `Job ${conflicting.id} is still writing to ${request.output.shown}.`);
    const job = new PipelineJob(request);
    this.#all = [job, ...this.#all].filter(({ status }, index) => index < GNN_LIMITS.keptJobs || status === 'running');
    return job;
  }

  find(id: string): PipelineJob {
    const job = this.#all.find((one) => one.id === id);
    if (job) return job;
    throw new ModelwrightError('NOT_FOUND', `There is no job ${quote(id)}.`, {
      hint: 'Jobs last only as long as the server that runs them.',
    });
  }
}

export const jobsOf = memoizeByObject((_workspace: object) => new PipelineJobs());
