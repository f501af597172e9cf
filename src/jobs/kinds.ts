import { type Schema, unsupported } from '../core/index.js';
import type { JobHost, JobKind, QueueSettings } from './job.js';
import { splitQueue } from './rows.js';

const UNKNOWN: JobKind = {
  run: (_, { kind }) => Promise.reject(unsupported(`This Modelwright knows no jobs of the kind ${kind}.`)),
};

export const loadKind = async ({ parts }: Pick<JobHost, 'parts'>, name: string): Promise<JobKind> =>
  (await parts.jobKinds[name]?.()) ?? UNKNOWN;

export async function queueSettings(
  host: Pick<JobHost, 'parts'>,
  schema: Schema,
  stored: string,
): Promise<QueueSettings & { readonly name: string }> {
  const { kind, queue } = splitQueue(stored);
  const settings = (await loadKind(host, kind)).queue?.(schema, queue) ?? { parallelism: 8 };
  return { ...settings, name: settings.name ?? kind };
}
