import { groupBy } from '../../common/collections.js';
import { memoizeByObject } from '../../common/memoize.js';
import { isTypoOf } from '../../common/near-name.js';
import { compareText } from '../../common/text.js';
import { domainOf } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import type { PageKind } from '../model/kinds.js';
import type { Model } from '../model/model.js';
import { examinePage, type PageFindings } from '../pages/bind.js';
import { findDefaultPage } from '../pages/defaults/default-pages.js';
import { propertyOf } from '../pages/tree.js';
import { bareKey, keyOfProblem, Problem, UnknownName } from '../problems.js';
import { stringOf } from '../syntax/passage.js';
import type { Checker } from './checker.js';

/** Two addresses clash if they differ only in their parameters or in case. */
const addressOf = memoizeByObject((page: Element<'page'>) => {
  const url = page.excluded ? undefined : propertyOf(page, 'Url');
  const shape = stringOf(url)
    ?.toLowerCase()
    .replace(/\{[^}]*\}/g, '{}')
    .replace(/^\/+|\/+$/g, '');
  return url && shape ? { shape, at: url.at } : undefined;
});

function addressClashes(model: Model, page: Element<'page'>): Problem[] {
  const own = addressOf(page);
  if (!own || own.at.source.stored) return [];
  const other = model.all('page').find((one) => {
    const address = addressOf(one);
    return address?.shape === own.shape && (address.at.source.stored || compareText(one.name.text, page.name.text) < 0);
  });
  return other ? [new Problem('invalid-page', own.at, `The page ${other.name.text} has the same Url.`)] : [];
}

const problemsIn = ({ errors, warnings, doubts }: PageFindings): Problem[] => [...errors, ...warnings, ...doubts];

const withoutDigits = (name: string): string => bareKey(name).replace(/\d/g, '');

/**
 * mxcli does not look up most names in a page, so in a series of scripts a page may come before the attribute that it
 * shows. That excuses neither a script that defines entities itself, nor a slip of one letter.
 */
function mayComeLater({ base, domain }: Checker, problem: Problem): boolean {
  if (!(problem instanceof UnknownName) || !/^(attribute|entity|association|enumeration|value|name)/.test(problem.what))
    return false;
  const name = withoutDigits(problem.name.text);
  return (
    domain.model.all('entity').every((entity) => base.byId(entity.id)) &&
    ![...problem.candidates()].some((other) => isTypoOf(name, withoutDigits(other)))
  );
}

const namesDefaultPage = ({ domain }: Checker, problem: Problem): boolean =>
  !!problem.missing && !!findDefaultPage(domain, [], problem.missing) && problem.text.startsWith('Unknown page ');

const untilAdded = ({ code, at, text, missing }: Problem): Problem =>
  new Problem(code, at, `${text} Until a later script adds it, the page shows a box here.`, missing);

/**
 * Checks a page, a snippet, a layout or a menu. What was wrong with a stored one before does not count. A script that
 * removes something it uses is refused. One that breaks it in another way gets a warning, because pages and microflows
 * call each other, and the next script may mend it.
 */
export function checkPage(checker: Checker, element: Element<PageKind>): void {
  if (element.excluded) return;
  const findings = examinePage(checker.domain, element);
  const clashes = element.kind === 'page' ? addressClashes(checker.domain.model, element) : [];
  const problems = [...problemsIn(findings), ...clashes];
  if (problems.length === 0) return;
  const before = checker.base.byId(element.id) as Element<PageKind> | undefined;
  const earlier = before ? problemsIn(examinePage(domainOf(checker.base), before)) : [];
  const [now, then] = [groupBy(problems, keyOfProblem), groupBy(earlier, keyOfProblem)];
  const [errors, doubts] = [new Set([...findings.errors, ...clashes]), new Set(findings.doubts)];
  for (const problem of problems) {
    const alike = then.get(keyOfProblem(problem)) ?? [];
    const isNew = (now.get(keyOfProblem(problem))?.length ?? 0) > alike.length;
    if ((isNew && checker.noteRemainingUser(problem)) || doubts.has(problem)) continue;
    if (namesDefaultPage(checker, problem)) continue;
    const { stored, lenient } = problem.at?.source ?? {};
    if (!errors.has(problem) || (lenient && !stored)) checker.warn(problem);
    else if (!stored && mayComeLater(checker, problem)) checker.warn(untilAdded(problem));
    else if (!stored) checker.error(problem);
    else if (isNew && !alike.some(({ text }) => text === problem.text)) {
      if (before === element) checker.warnOfBreak(problem);
      else checker.error(problem);
    }
  }
}
