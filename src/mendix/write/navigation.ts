import { wantedProfile } from '../encode/navigation.js';
import type { Part } from '../part.js';
import { type Identify, PartEditor, requireForPart } from './part-editor.js';
import { type ChangeOf, findNamed, type PlanContext, rootOf, type Task, unfixable } from './task.js';

const captionsOf = (item: Part): string[] =>
  item
    .part('caption')
    .parts('translations')
    .flatMap((one) => one.text('text') || []);

const identify: Identify = (items) =>
  items.map((item) => ({ kind: item.kind, keys: [item.translated('caption'), ...captionsOf(item)] }));

/** Lists what a script could not make again of a menu item and those inside it. */
function unwritableIn(item: Part): string[] {
  const subject = `the menu item '${item.translated('caption')}'`;
  return [
    ...(item.has('icon') ? [`the icon of ${subject}`] : []),
    ...(new Set(captionsOf(item)).size > 1 ? [`the translations of ${subject}`] : []),
    ...item.parts('items').flatMap(unwritableIn),
  ];
}

/** Items that stay in the menu are kept, with their icons and their other languages. */
export function navigationTask(change: ChangeOf<'navigation'>, planning: PlanContext): Task {
  const { element, at } = change;
  const { need } = planning;
  const find = (live: Part | undefined) => findNamed(rootOf(live), 'profiles', element.name.text);
  need('navigation', at, element.name.text);
  if (find(planning.live(change.document))?.part.kind !== 'NavigationProfile')
    need('other-navigation', at, `${element.name.text}, which is not a web profile of this project`);
  const wanted = wantedProfile(planning.after, element);
  const before = change.before && wantedProfile(planning.before, change.before);
  requireForPart(wanted, before, need, at);
  const compare = (live: Part | undefined): PartEditor | undefined => {
    const profile = find(live);
    return profile && new PartEditor(identify, true).compare(profile, wanted, before);
  };
  return {
    change,
    stage: 'navigation',
    next: (live) => compare(live)?.next() ?? [unfixable(wanted.what)],
    erases: (live) => compare(live)?.removed.flatMap(unwritableIn) ?? [],
  };
}
