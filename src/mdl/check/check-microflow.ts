import { sameName } from '../../common/text.js';
import { bindMicroflow } from '../microflow/bind.js';
import { StoredFault } from '../microflow/bind-mapping-use.js';
import type { BoundMicroflow } from '../microflow/bound.js';
import { domainOf } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import type { Problem } from '../problems.js';
import type { Checker } from './checker.js';

type Flow = Element<'microflow' | 'nanoflow'>;

const storedFaults = ({ warnings }: BoundMicroflow): Problem[] =>
  warnings.flatMap((one) => (one instanceof StoredFault && one.at.source.stored ? one.error : []));

/**
 * An earlier format checked neither the activities that use mappings or workflows, nor the uses of their results. So what was already
 * wrong in a stored microflow does not count, while a script that breaks such an activity is refused.
 */
export function checkMicroflow(checker: Checker, element: Flow): void {
  const options = { flows: (name: string) => checker.flows.some((flow) => sameName(flow, name)) };
  const bound = bindMicroflow(checker.domain, element, options);
  const faults = storedFaults(bound);
  const hasStoredProblem = faults.length > 0 || bound.errors.some(({ at }) => at?.source.stored);
  const before = hasStoredProblem ? (checker.base.byId(element.id) as Flow | undefined) : undefined;
  if (!before) {
    checker.report(bound);
    return;
  }
  // A flow that the script has removed was there before.
  const earlier = bindMicroflow(domainOf(checker.base), before, { flows: () => true });
  const known = new Set([...earlier.errors, ...storedFaults(earlier)].map(({ missing }) => missing));
  const errors = [...bound.errors, ...(before === element ? faults : [])];
  checker.report({
    errors: errors.filter(({ at, missing }) => !at?.source.stored || !known.has(missing)),
    warnings: bound.warnings,
  });
}
