import { INTERVAL_MS, printQueueRetry, type QueueRetry } from '../../mdl/queues/retry.js';
import type { Part } from '../part.js';
import type { Unit } from '../project.js';
import { docComment, type ElementText, fixedText, identifier, optionalClause, quoted } from './element-text.js';

export const QUEUE = 'Queues$Queue';

export function queueText({ name, folder, root }: Unit): ElementText {
  const config = root.part('config');
  // Before Mendix 9.12 it was a number.
  const parallelism = config.text('parallelismExpression').trim() || config.text('parallelism') || '1';
  const fields = `Parallelism: ${/^\d+$/.test(parallelism) ? parallelism : quoted(parallelism)}, ClusterWide: ${config.flag('clusterWide')}`;
  const head = `${docComment(root)}${root.flag('excluded') ? '@excluded\n' : ''}create or modify queue`;
  return fixedText('queue', name, `${head} ${identifier(name)}${optionalClause('folder', folder)} (${fields});`);
}

function retryIn(retry: Part): QueueRetry | undefined {
  const [retries, written] = [Number(retry.text('retries')), retry.text('intervalType')];
  const unit = Object.hasOwn(INTERVAL_MS, written) ? (written as QueueRetry['unit']) : 'Seconds';
  if (retry.kind === 'QueueFixedRetry') return { retries, unit, interval: Number(retry.text('interval')) };
  if (retry.kind !== 'QueueExponentialRetry') return undefined;
  const [interval, maximum] = [Number(retry.text('initialInterval')), Number(retry.text('maximumInterval'))];
  return { retries, unit, interval, maximum };
}

/** What follows the arguments of a call. */
export function queueClause(call: Part): string {
  const settings = call.part('queueSettings');
  const queue = settings.text('queue');
  return queue && ` in queue ${identifier(queue)}${printQueueRetry(retryIn(settings.part('retry')))}`;
}
