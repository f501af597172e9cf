import * as z from 'zod';
import { DEFAULT_REPORT_FOLDER, PIPELINE_STEPS, type PipelineStep, STEP_NAMES } from '../../gnn/choices.js';
import type { PipelineConfig } from '../../gnn/pipeline/config.js';
import type { PipelineJob, PipelineJobs } from '../../gnn/pipeline/jobs.js';
import { argumentsOf, defineTool, type Tool, type ToolContext } from '../tool.js';
import { paged } from './replies.js';
import { OFFSET, READS, RUN_OPTIONS, userPathOf, WRITES_FILES } from './source.js';

const JOB_ID = z.string();
const STEPS = z.array(z.enum(STEP_NAMES)).optional();
const OUTPUT = z.string().default(DEFAULT_REPORT_FOLDER);

const jobsOf = async ({ runtime }: ToolContext): Promise<PipelineJobs> =>
  (await import('../../gnn/pipeline/jobs.js')).jobsOf(runtime);

function overviewOf({ id, status, submittedAt, request, progress, error }: PipelineJob): object {
  const { filesDone, filesTotal, outcomes } = progress;
  return {
    job_id: id,
    status,
    submittedAt,
    target_dir: request.sources[0]?.shown,
    output_directory: request.output.shown,
    steps: request.settings.steps,
    progress: {
      filesDone,
      filesTotal,
      models: outcomes.length,
      faulty: outcomes.filter((one) => one.status !== 'sound').length,
    },
    ...(error && { failure: error }),
  };
}

const detailsOf = (job: PipelineJob, offset = 0): object =>
  paged(overviewOf(job), 'models', job.progress.outcomes, offset);

async function submit(
  places: { source: string; output: string; config?: string },
  given: PipelineConfig,
  context: ToolContext,
): Promise<PipelineJob> {
  const [{ settingsOf }, { findCandidates }] = await Promise.all([
    import('../../gnn/pipeline/config.js'),
    import('../../gnn/files.js'),
  ]);
  const [source, output] = [await userPathOf(places.source, context), await userPathOf(places.output, context)];
  const settings = await settingsOf(
    given,
    places.config === undefined ? undefined : await userPathOf(places.config, context),
  );
  // Refuse a mistyped folder now, instead of starting a job that fails.
  await findCandidates(source, false);
  return (await jobsOf(context)).submit({ sources: [source], output, settings });
}

const submitJob = defineTool({
  ...WRITES_FILES,
  usesHost: true,
  name: 'gnn_submit_job',
  title: 'Start the GNN pipeline',
  description:
    'Takes every model in a folder through the chosen steps, in the background, and writes a static site. One bad model does not stop the rest. Follow it with gnn_get_job_status.',
  input: argumentsOf({
    target_dir: z.string(),
    output_directory: OUTPUT,
    steps: STEPS,
    skip_steps: STEPS,
    config: z.string().optional().describe('A YAML or JSON file with the other arguments, apart from the folders.'),
    strict: z.boolean().optional().describe('A warning makes a model faulty too.'),
    normalize: RUN_OPTIONS.normalize,
    timesteps: RUN_OPTIONS.steps.describe('How many to simulate.'),
    seed: RUN_OPTIONS.seed,
    policyLength: RUN_OPTIONS.policyLength,
    gamma: RUN_OPTIONS.gamma,
  }),
  handle: async ({ target_dir: source, output_directory: output, config, ...given }, context) =>
    overviewOf(await submit({ source, output, config }, given, context)),
});

const jobStatus = defineTool({
  ...READS,
  usesHost: true,
  name: 'gnn_get_job_status',
  title: 'Show a GNN job',
  description:
    "Gives a job's status (running, completed, failed or cancelled), its progress, and how each model has fared.",
  input: argumentsOf({ job_id: JOB_ID, offset: OFFSET }),
  handle: async ({ job_id: id, offset }, context) => detailsOf((await jobsOf(context)).find(id), offset),
});

const cancelJob = defineTool({
  ...WRITES_FILES,
  usesHost: true,
  name: 'gnn_cancel_job',
  title: 'Cancel a GNN job',
  description: 'Stops a job. The files of the models that it has finished stay.',
  input: argumentsOf({ job_id: JOB_ID }),
  async handle({ job_id: id }, context) {
    const job = (await jobsOf(context)).find(id);
    await job.cancel();
    return overviewOf(job);
  },
});

const listJobs = defineTool({
  ...READS,
  usesHost: true,
  name: 'gnn_list_jobs',
  title: 'List GNN jobs',
  description: "Lists this server's jobs, newest first.",
  input: argumentsOf({ limit: z.int().min(1).default(20) }),
  handle: async ({ limit }, context) => ({ jobs: (await jobsOf(context)).all.slice(0, limit).map(overviewOf) }),
});

const listSteps = defineTool({
  ...READS,
  name: 'get_pipeline_steps',
  title: "List the GNN pipeline's steps",
  description: 'Lists the steps that gnn_submit_job can run, in their order.',
  input: argumentsOf({}),
  handle: async () => ({ steps: Object.entries(PIPELINE_STEPS).map(([name, description]) => ({ name, description })) }),
});

/** Defines a tool that runs fixed steps on a folder, and answers when they are done. */
const folderTool = (name: string, step: PipelineStep, ...before: PipelineStep[]): Tool =>
  defineTool({
    ...WRITES_FILES,
    usesHost: true,
    name,
    title: `Run the ${step} step on a folder`,
    description: `For each GNN model in a folder: ${PIPELINE_STEPS[step]}`,
    input: argumentsOf({ target_directory: z.string(), output_directory: OUTPUT }),
    async handle({ target_directory: source, output_directory: output }, context) {
      const job = await submit({ source, output }, { steps: [...before, step] }, context);
      context.signal?.addEventListener('abort', () => job.cancel(), { once: true });
      await job.ended;
      return { success: job.status === 'completed', ...detailsOf(job) };
    },
  });

export const jobTools = [
  submitJob,
  jobStatus,
  cancelJob,
  listJobs,
  listSteps,
  folderTool('process_validation', 'validate'),
  folderTool('process_execute', 'execute'),
  folderTool('process_export', 'export'),
  folderTool('process_render', 'render'),
  folderTool('process_visualization', 'visualize', 'execute'),
  folderTool('process_audio', 'audio', 'execute'),
  folderTool('process_website', 'website', ...STEP_NAMES),
];
