import { bindIntegration } from '../mappings/bind.js';
import { domainOf } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import type { IntegrationKind } from '../model/kinds.js';
import type { Checker } from './checker.js';

/** Checks a JSON structure, a mapping or a REST client. One that was stored with a fault blocks no other change. */
export function checkIntegration(checker: Checker, element: Element<IntegrationKind>): void {
  const { errors, warnings } = bindIntegration(checker.domain, element);
  for (const warning of warnings) checker.warn(warning);
  if (errors.length === 0) return;
  const before = checker.base.byId(element.id) as Element<IntegrationKind> | undefined;
  const earlier = before ? bindIntegration(domainOf(checker.base), before).errors : [];
  for (const error of errors) {
    const { stored, lenient } = error.at?.source ?? {};
    if (stored ? before === element && earlier.length === 0 : !lenient) checker.error(error);
    else if (earlier.some(({ missing }) => missing === error.missing) || !checker.noteRemainingUser(error))
      checker.warn(error);
  }
}
