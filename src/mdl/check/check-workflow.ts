import { groupBy } from '../../common/collections.js';
import { domainOf } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import { keyOfProblem, type Problem } from '../problems.js';
import { bindWorkflow } from '../workflows/bind-workflow.js';
import type { Checker } from './checker.js';

/** Reports the errors in stored text that the script has caused. What was wrong before does not count. */
function reportNew(checker: Checker, errors: readonly Problem[], earlier: () => readonly Problem[]): void {
  if (errors.length === 0) return;
  const then = groupBy(earlier(), keyOfProblem);
  for (const [key, now] of groupBy(errors, keyOfProblem)) {
    const alike = then.get(key) ?? [];
    if (now.length <= alike.length) continue;
    for (const error of now) if (!alike.some(({ text }) => text === error.text)) checker.error(error);
  }
}

export function checkWorkflow(checker: Checker, element: Element<'workflow'>): void {
  if (element.excluded) return;
  const { errors, warnings } = bindWorkflow(checker.domain, element);
  const isStored = ({ at }: Problem): boolean => at?.source.stored ?? false;
  for (const problem of errors.filter((one) => !isStored(one))) {
    // An exported folder may hold whatever an earlier release stored, and must still import.
    if (problem.at?.source.lenient) checker.warn(problem);
    else checker.error(problem);
  }
  const before = checker.base.byId(element.id);
  const earlier = (): readonly Problem[] =>
    before?.kind === 'workflow' ? bindWorkflow(domainOf(checker.base), before).errors : [];
  reportNew(checker, errors.filter(isStored), earlier);
  for (const warning of warnings) checker.warn(warning);
}
