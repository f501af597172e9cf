import { type Domain, domainOf } from '../model/domain.js';
import { type Element, moduleOf } from '../model/elements.js';
import { checkWidgets } from '../pages/check-page.js';
import { readNavigation } from '../pages/navigation.js';
import { widgetsIn } from '../pages/tree.js';
import { type Problem, unknownName } from '../problems.js';
import type { UnresolvedName } from '../references/scan.js';
import { scanDocument } from '../references/scan-documents.js';
import { tokensOf } from '../syntax/passage.js';
import { checkWorkflow } from '../workflows/check-workflow.js';
import type { Checker } from './checker.js';

/** Every Mendix app has these modules, but no script defines them. */
const PLATFORM = /^(Atlas_\w+|System)\./i;

function describeUnresolved(domain: Domain, { name, kind, of }: UnresolvedName): Problem {
  const { model } = domain;
  if (of) return unknownName('member', name, () => domain.members(of).map((one) => one.name), ` of ${of.name.text}`);
  if (kind) return model.unknown(kind, name);
  return unknownName('name', name, () => [...model.elements()].flatMap((one) => (moduleOf(one) ? one.name.text : [])));
}

function unknownFragments({ model }: Domain, view: Element<'page' | 'snippet' | 'fragment'>): Problem[] {
  return widgetsIn(view).flatMap(({ kind, subject }) => {
    const [word, name] = kind === 'use' && subject ? tokensOf(subject) : [];
    return word?.key === 'fragment' && name ? model.unknown('fragment', name) : [];
  });
}

function checkView(checker: Checker, view: Element<'page' | 'snippet' | 'fragment'>): void {
  const faults = checkWidgets(view);
  const isWarning = ({ at }: Problem): boolean => at?.source.lenient ?? false;
  const warnings = [...faults.filter(isWarning), ...unknownFragments(checker.domain, view)];
  checker.report({ errors: faults.filter((fault) => !isWarning(fault)), warnings });
}

/** Checks a document that is stored but not run. An unknown name is a warning, unless this script removed the name. */
export function checkDocument(checker: Checker, element: Element): void {
  const { domain } = checker;
  if ('excluded' in element && element.excluded) return;
  if ('children' in element) checkView(checker, element);
  if (element.kind === 'workflow') checker.report(checkWorkflow(element));
  if (element.kind === 'navigation') checker.report({ errors: [], warnings: readNavigation(element.body).problems });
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
