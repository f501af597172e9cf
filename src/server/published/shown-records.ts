import { cached } from '../../common/collections.js';
import type { Member } from '../../mdl/model/domain.js';
import { type LiveObject, type ObjectContext, whenLoaded } from '../../objects/index.js';

/** Records of one entity, of which a reply shows the same members. It is kept with an idempotency key. */
export interface ShownGroup {
  readonly entity: string;
  readonly members: readonly string[];
  readonly ids: string[];
}

/** Collects the records and members that a reply shows. */
export class ShownRecords {
  readonly #members = new Map<LiveObject, Set<string>>();

  readonly add = (object: LiveObject, member?: Member): void => {
    const members = cached(this.#members, object, () => new Set());
    if (member) members.add(member.name);
  };

  groups(): ShownGroup[] {
    const groups = new Map<string, ShownGroup>();
    for (const [{ entity, id, hasRow, storage }, members] of this.#members) {
      if (!id || !hasRow || storage !== 'table') continue;
      const shape = { entity: entity.name.text, members: [...members] };
      cached(groups, JSON.stringify(shape), () => ({ ...shape, ids: [] })).ids.push(id);
    }
    return [...groups.values()];
  }
}

export async function canStillRead(
  { space, lastingRights: rights }: ObjectContext,
  groups: readonly ShownGroup[],
): Promise<boolean> {
  for (const { entity: name, members: names, ids } of groups) {
    const entity = space.domain.model.find('entity', name);
    if (!entity) return false;
    const members = names.map((one) => space.domain.member(entity, one));
    const objects = await space.load(entity, ids);
    await rights.load(objects);
    const isReadable = (object: LiveObject): boolean =>
      rights.canReferTo(object) && members.every((member) => member && rights.reads(object, member));
    if (objects.length < ids.length || !(await whenLoaded(() => objects.every(isReadable)))) return false;
  }
  return true;
}
