import * as z from 'zod';
import { JOB_STATES } from '../../common/jobs.js';
import { limit, offset } from '../data/shared.js';
import { leadingThatFit } from '../reply-size.js';
import { argumentsOf, defineTool } from '../tool.js';

export const listJobsTool = defineTool({
  name: 'list_jobs',
  title: 'List jobs',
  toolset: 'admin',
  scope: 'admin',
  effect: 'reads',
  description: 'Lists background jobs, failed ones first, with counts by queue.',
  input: argumentsOf({ state: z.enum(JOB_STATES).optional(), queue: z.string().optional(), limit, offset }),
  async handle(query, { runtime, caller }) {
    const { jobOverview, listJobs } = await import('../../jobs/list.js');
    return runtime.read(caller, async (session) => {
      const found = await listJobs(runtime, session, { ...query, limit: query.limit ?? 50 });
      const jobs = leadingThatFit(found.jobs);
      return {
        ...(await jobOverview(runtime, session)),
        jobs,
        hasMore: found.hasMore || jobs.length < found.jobs.length,
      };
    });
  },
});

export const retryJobTool = defineTool({
  name: 'retry_job',
  title: 'Retry a job',
  toolset: 'admin',
  scope: 'admin',
  effect: 'updates',
  description: 'Makes a failed or held job due again.',
  input: argumentsOf({ jobId: z.string() }),
  async handle({ jobId }, { runtime, caller }) {
    await (await import('../../jobs/manage.js')).retryJob(runtime, caller, jobId);
    return { id: jobId, state: 'waiting' };
  },
});
