import type { Checker } from '../check/checker.js';
import { domainOf } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import { bindSchedule } from './bind.js';

/** A stored event that could not run before stands in the way of no change, except the removal of its microflow. */
export function checkSchedule(checker: Checker, event: Element<'scheduled event'>): void {
  if (event.excluded) return;
  const { errors, warnings } = bindSchedule(checker.domain, event);
  const { stored, lenient } = event.body.at.source;
  if (!stored) {
    // An exported folder may hold whatever an earlier release stored, and must still import.
    checker.report(lenient ? { errors: [], warnings: [...errors, ...warnings] } : { errors, warnings });
    return;
  }
  const before = checker.base.byId(event.id);
  const ranBefore = before?.kind === event.kind && bindSchedule(domainOf(checker.base), before).errors.length === 0;
  for (const error of errors) {
    if (!error.at?.source.stored || (ranBefore && before === event)) checker.error(error);
    else checker.noteRemainingUser(error);
  }
}
