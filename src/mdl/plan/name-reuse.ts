import { listSome, sameName } from '../../common/text.js';
import type { Domain } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import { mentionFinder } from '../references/mentions.js';
import { referencesOf } from '../references/references-of.js';
import type { RemovedName } from './members.js';

/** Whether the element uses the name. A member's grants and index columns are removed with it, so they do not count. */
function uses(domain: Domain, element: Element, { kind, from }: RemovedName): boolean {
  const isOwnPart = (use: string): boolean => kind !== 'module role' && (use === 'grant' || use === 'index');
  return referencesOf(element, domain).some(
    (one) => one.kind === kind && sameName(one.name, from) && !isOwnPart(one.use),
  );
}

/**
 * Finds elements that are renamed to the name of a dropped one. They inherit its users, so a view or a rule may then
 * read what was hidden. Each line completes the sentence "This change …".
 */
export function nameReuseRisks(before: Domain, after: Domain, gone: readonly RemovedName[]): string[] {
  const renamed = new Map(gone.map(({ kind, from, to }) => [`${kind} ${to?.toLowerCase()}`, from]));
  return gone.flatMap((dropped) => {
    const renamedFrom = dropped.to === undefined && renamed.get(`${dropped.kind} ${dropped.from.toLowerCase()}`);
    if (!renamedFrom) return [];
    const users = [...before.model.elements()].filter(mentionFinder([dropped.from])).flatMap((old) => {
      const user = after.model.byId(old.id);
      return user && uses(before, old, dropped) && uses(after, user, dropped)
        ? `the ${user.kind} ${user.name.text}`
        : [];
    });
    return users.length > 0
      ? `makes ${listSome(users)} use ${renamedFrom} in place of the dropped ${dropped.from}`
      : [];
  });
}
