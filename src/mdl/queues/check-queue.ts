import type { Checker } from '../check/checker.js';
import type { Element } from '../model/elements.js';
import { bindQueue } from './bind-queue.js';

/** A stored queue stands in the way of no change, except the removal of its constant. */
export function checkQueue(checker: Checker, queue: Element<'queue'>): void {
  if (queue.excluded) return;
  const findings = bindQueue(checker.domain, queue);
  if (!queue.body.at.source.lenient) checker.report(findings);
  else for (const error of findings.errors) if (!checker.noteRemainingUser(error)) checker.warn(error);
}
