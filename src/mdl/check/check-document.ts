import { sameName } from '../../common/text.js';
import { type Domain, domainOf } from '../model/domain.js';
import { type Element, moduleOf } from '../model/elements.js';
import { isOfIntegration } from '../model/kinds.js';
import { type Problem, unknownName } from '../problems.js';
import type { UnresolvedName } from '../references/scan.js';
import { scanDocument } from '../references/scan-documents.js';
import { examineTest } from '../tests/bind-test.js';
import { checkIntegration } from './check-integration.js';
import type { Checker } from './checker.js';

/** Every Mendix app has these modules, but no script defines them. */
const PLATFORM = /^(Atlas_\w+|System)\./i;

function describeUnresolved(domain: Domain, { name, kind, of }: UnresolvedName): Problem {
  const { model } = domain;
  if (of) return unknownName('member', name, () => domain.members(of).map((one) => one.name), ` of ${of.name.text}`);
  if (kind) return model.unknown(kind, name);
  return unknownName('name', name, () => [...model.elements()].flatMap((one) => (moduleOf(one) ? one.name.text : [])));
}

/** Checks a document that is stored but not run. An unknown name is a warning, unless this script removed the name. */
export function checkDocument(checker: Checker, element: Element): void {
  const { domain } = checker;
  if ('excluded' in element && element.excluded) return;
  if (element.kind === 'test') {
    const flows = (name: string): boolean => checker.flows.some((flow) => sameName(flow, name));
    checker.report({ errors: examineTest(domain, element, { flows }).errors, warnings: [] });
    return;
  }
  if (isOfIntegration(element)) {
    checkIntegration(checker, element);
    return;
  }

  const { unresolved } = scanDocument(domain, element);
  const before = unresolved.length > 0 ? checker.base.byId(element.id) : undefined;
  const keyOf = ({ name, of }: UnresolvedName): string => `${of?.id} ${name.text}`;
  const unknownBefore = new Set(before && scanDocument(domainOf(checker.base), before).unresolved.map(keyOf));
  for (const stray of unresolved) {
    const problem = describeUnresolved(domain, stray);
    const holdsOut = !unknownBefore.has(keyOf(stray)) && checker.noteRemainingUser(problem);
    if (!holdsOut && stray.certain && !PLATFORM.test(stray.name.text)) checker.warn(problem);
  }
}
