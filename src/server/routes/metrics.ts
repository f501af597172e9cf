import { SYSTEM } from '../../core/index.js';
import type { Runtime } from '../../runtime/index.js';
import { BUCKETS_MS, type Metrics } from '../../tools/metrics.js';
import { refusal } from '../responses.js';
import type { GuardedRoute } from './route.js';

type Sample = readonly [suffixAndLabels: string, value: number];

const family = (name: string, type: string, help: string, samples: readonly Sample[]): string[] => [
  `# HELP ${name} ${help}`,
  `# TYPE ${name} ${type}`,
  ...samples.map(([labels, value]) => `${name}${labels} ${value}`),
];

/** The gauges count the whole workspace, and the counters this process. */
async function jobFamilies(runtime: Runtime): Promise<string[]> {
  const [{ jobOverview }, { workerOf }] = [await import('../../jobs/list.js'), await import('../../jobs/worker.js')];
  const { paused, queues } = await runtime.read(SYSTEM, (session) => jobOverview(runtime, session));
  const attempts = [...workerOf(runtime).attempts];
  const states = ['waiting', 'running', 'held', 'failed'] as const;
  return [
    ...family(
      'modelwright_jobs',
      'gauge',
      'Jobs that have failed or not ended.',
      queues.flatMap((queue) =>
        states.map((state): Sample => [`{queue="${queue.name}",state="${state}"}`, queue[state]]),
      ),
    ),
    ...family(
      'modelwright_jobs_late_seconds',
      'gauge',
      'How long the first due job has waited.',
      queues.map(({ name, lateSeconds }) => [`{queue="${name}"}`, lateSeconds]),
    ),
    ...family('modelwright_jobs_paused', 'gauge', 'Whether all jobs are paused.', [['', Number(paused !== undefined)]]),
    ...family(
      'modelwright_job_attempts_total',
      'counter',
      'Attempts at jobs.',
      attempts.flatMap(([kind, { outcomes }]) =>
        [...outcomes].map(([outcome, count]): Sample => [`{kind="${kind}",outcome="${outcome}"}`, count]),
      ),
    ),
    ...family(
      'modelwright_job_seconds_total',
      'counter',
      'How long attempts at jobs took.',
      attempts.map(([kind, { seconds }]) => [`{kind="${kind}"}`, seconds]),
    ),
  ];
}

/** Prometheus's text format. The names of tools and queues need no escapes in a label. */
function exposition({ tools, responses, running, startedAt }: Metrics, jobs: readonly string[]): string {
  const byTool = [...tools];
  const durations = byTool.flatMap(([tool, { buckets, totalMs, calls }]): Sample[] => {
    let count = 0;
    const cumulative = BUCKETS_MS.map((bound, index): Sample => {
      count += buckets[index] ?? 0;
      return [`_bucket{tool="${tool}",le="${bound === Infinity ? '+Inf' : bound / 1000}"}`, count];
    });
    return [...cumulative, [`_sum{tool="${tool}"}`, totalMs / 1000], [`_count{tool="${tool}"}`, calls]];
  });
  const { user, system } = process.cpuUsage();
  return [
    ...family(
      'modelwright_tool_calls_total',
      'counter',
      'Tool calls.',
      byTool.map(([tool, { calls }]) => [`{tool="${tool}"}`, calls]),
    ),
    ...family(
      'modelwright_tool_errors_total',
      'counter',
      'Tool calls that failed.',
      byTool.map(([tool, { errors }]) => [`{tool="${tool}"}`, errors]),
    ),
    ...family('modelwright_tool_duration_seconds', 'histogram', 'How long tool calls took.', durations),
    ...family('modelwright_tool_calls_running', 'gauge', 'Tool calls under way.', [['', running]]),
    ...family(
      'modelwright_http_responses_total',
      'counter',
      'HTTP responses.',
      [...responses].map(([status, count]) => [`{status="${status}"}`, count]),
    ),
    ...jobs,
    ...family('process_cpu_seconds_total', 'counter', 'User and system CPU time.', [['', (user + system) / 1e6]]),
    ...family('process_resident_memory_bytes', 'gauge', 'Resident memory.', [['', process.memoryUsage.rss()]]),
    ...family('process_start_time_seconds', 'gauge', 'When the server started.', [
      ['', Math.floor(startedAt.getTime() / 1000)],
    ]),
    '',
  ].join('\n');
}

/** It answers while the database is away too, then without the jobs. */
export const metricsRoute = (metrics: Metrics, runtime: Runtime): GuardedRoute => ({
  methods: ['GET'],
  handle: async (_c, _body, { caller }) =>
    caller.scopes.includes('admin')
      ? new Response(exposition(metrics, await jobFamilies(runtime).catch(() => [])), {
          headers: { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' },
        })
      : refusal(403, { code: 'FORBIDDEN', message: 'Metrics need the admin scope.' }),
});
