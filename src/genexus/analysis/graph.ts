import { cached, groupBy } from '../../common/collections.js';
import { memoizeByObject } from '../../common/memoize.js';
import type { GxObject } from '../model/gx-object.js';
import type { KnowledgeBase } from '../model/knowledge-base.js';
import { isTrue } from '../model/properties.js';
import type { Mention } from './mention.js';
import { mentionsNaming, mentionsOf } from './mentions.js';
import { resolve, resolveOwn } from './resolve.js';

/** The object at the other end of a use, and the mentions that make the use. */
export interface ObjectUse {
  readonly object: GxObject;
  readonly mentions: readonly Mention[];
}

export interface Reach {
  readonly object: GxObject;
  /** The number of steps from the start. */
  readonly level: number;
  readonly previous?: Reach;
}

/** Returns the objects on the way from the start to this one, including both. */
export const pathTo = ({ object, previous }: Reach): GxObject[] => [...(previous ? pathTo(previous) : []), object];

function usesOf(kb: KnowledgeBase, user: GxObject, find: typeof resolve): ObjectUse[] {
  const byTarget = groupBy(mentionsOf(user), (mention) => find(kb, user, mention)?.target);
  return [...byTarget].flatMap(([object, mentions]) => (object && object !== user ? { object, mentions } : []));
}

export const uses = (kb: KnowledgeBase, user: GxObject): ObjectUse[] => usesOf(kb, user, resolve);

const usersByTarget = memoizeByObject((kb: KnowledgeBase): ReadonlyMap<GxObject, readonly ObjectUse[]> => {
  const users = new Map<GxObject, ObjectUse[]>();
  for (const user of kb.objects) {
    for (const { object, mentions } of usesOf(kb, user, resolveOwn))
      cached(users, object, () => []).push({ object: user, mentions });
  }
  return users;
});

function findUsers(kb: KnowledgeBase, target: GxObject): ObjectUse[] {
  const candidatesIn = mentionsNaming(target.name);
  return kb.objects.flatMap((object) => {
    const mentions = candidatesIn(object).filter((mention) => resolveOwn(kb, object, mention)?.target === target);
    return mentions.length > 0 && object !== target ? { object, mentions } : [];
  });
}

const usersFinderOf = memoizeByObject((kb: KnowledgeBase) =>
  memoizeByObject((target: GxObject) => findUsers(kb, target)),
);

/** Finds an object's users, reading only objects whose text has its name. The result is cached for paging. */
export const usedBy = (kb: KnowledgeBase, target: GxObject): readonly ObjectUse[] => usersFinderOf(kb)(target);

/** Like `usedBy`, but builds an index of the whole KB, which is faster for many targets. */
export const usedByIndexed = (kb: KnowledgeBase, target: GxObject): readonly ObjectUse[] =>
  usersByTarget(kb).get(target) ?? [];

/** Breadth first, so each object comes once, by a shortest path. */
export function reach(start: GxObject, depth: number, step: (object: GxObject) => readonly ObjectUse[]): Reach[] {
  const found = new Map<GxObject, Reach>([[start, { object: start, level: 0 }]]);
  for (const previous of found.values()) {
    if (previous.level >= depth) break;
    for (const { object } of step(previous.object))
      if (!found.has(object)) found.set(object, { object, level: previous.level + 1, previous });
  }
  return [...found.values()].slice(1);
}

/** Whether something outside the KB can start the object. */
function isEntryPoint(kb: KnowledgeBase, { type, properties, attributes, fullName }: GxObject): boolean {
  if (type === 'API' || isTrue(properties.get('IsMain'))) return true;
  if (/^(http|soap|commandline|command line)$/i.test(properties.get('CALL_PROTOCOL') ?? '')) return true;
  if ([...properties].some(([name, value]) => /^(expose|web_?service)/i.test(name) && isTrue(value))) return true;
  return kb.envelopes.some(({ xml }) => xml.includes(`<Value>${attributes.type}-${fullName}</Value>`));
}

export const isUnused = (kb: KnowledgeBase, object: GxObject): boolean =>
  usedByIndexed(kb, object).length === 0 && !isEntryPoint(kb, object);
