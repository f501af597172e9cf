import { sameName } from '../../common/text.js';
import { DOMAIN_METHODS } from '../code/built-ins.js';
import { enumValuesOf } from '../model/data-types.js';
import type { GxObject } from '../model/gx-object.js';
import type { KnowledgeBase } from '../model/knowledge-base.js';
import { qualify } from '../model/names.js';
import { CALL_STYLES, CALLABLE, type Mention, spell } from './mention.js';

export interface Resolution {
  readonly target: GxObject;
  /** How many words of the path name the object. The remaining words are its members. */
  readonly length: number;
}

/** The most words to try as an object's name, which keeps a long chain of members cheap. */
const LONGEST_NAME = 12;

/** Returns the types that the path's first words can name, given what follows them, most likely first. */
function typesFor({ types, call }: Mention, member: string | undefined): readonly string[] {
  if (types) return types;
  if (member === undefined) return call ? [...CALLABLE, 'Attribute'] : ['Attribute'];
  if (CALL_STYLES.has(member))
    return [...CALLABLE, 'ExternalObject', ...(member === 'link' ? ['Image'] : []), 'Attribute'];
  if (member === 'type' || member === 'calloptions') return [...CALLABLE, 'Domain', 'Attribute'];
  return ['Domain', 'Attribute', 'ExternalObject', 'API', 'Panel', ...(call ? ['Transaction'] : [])];
}

/** A control or an attribute can share a domain's name, so a domain matches only if it has the member. */
function hasMember(target: GxObject, member: string | undefined): boolean {
  if (target.type !== 'Domain' || member === undefined) return true;
  return DOMAIN_METHODS.has(member) || enumValuesOf(target.properties).some(({ name }) => sameName(name, member));
}

function search(kb: KnowledgeBase, user: GxObject, mention: Mention, inPackages: boolean): Resolution | undefined {
  const { path, module, isAbsolute } = mention;
  for (let length = module ? 1 : Math.min(path.length, LONGEST_NAME); length > 0; length--) {
    const last = path[length - 1]?.text ?? '';
    if (kb.named(last).length === 0 && !(inPackages && kb.packaged(last).length > 0)) continue;
    const written = qualify(module?.text ?? '', spell(path.slice(0, length)));
    const member = path[length]?.text.toLowerCase();
    for (const type of typesFor(mention, member)) {
      const target = kb.lookUp(type, written, isAbsolute ? '' : user.module, { inPackages });
      if (target && hasMember(target, member)) return { target, length };
    }
  }
  return undefined;
}

/** Resolves a mention among the KB's own objects only, which avoids opening its packaged modules. */
export const resolveOwn = (kb: KnowledgeBase, user: GxObject, mention: Mention): Resolution | undefined =>
  search(kb, user, mention, false);

export const resolve = (kb: KnowledgeBase, user: GxObject, mention: Mention): Resolution | undefined =>
  resolveOwn(kb, user, mention) ?? search(kb, user, mention, true);
