import type { Checker } from '../check/checker.js';
import { domainOf } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import { bindSchedule } from './bind.js';

/** A stored event that could not run before stands in the way of no change, except the removal of its microflow. */
export function checkSchedule(checker: Checker, event: Element<'scheduled event'>): void {
  if (event.excluded) return;
  const { errors, warnings } = bindSchedule(checker.domain, event);
  if (!event.body.at.source.stored) {
    checker.report({ errors, warnings });
    return;
  }
  const before = checker.base.byId(event.id);
  const ranBefore = before?.kind === event.kind && bindSchedule(domainOf(checker.base), before).errors.length === 0;
  for (const error of errors) {
    if (!error.at?.source.stored || (ranBefore && before === event)) checker.error(error);
    else checker.noteRemainingUser(error);
  }
}
