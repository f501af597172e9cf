import { cached } from '../../common/collections.js';
import type { Permissions, QueryContext } from '../../core/index.js';
import { type DecidingMembers, decidingMembers } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import { afterWrite } from '../../mdl/model/rules.js';
import { newTargets, type RecordWrite } from '../logic.js';

type Direction = 'incoming' | 'outgoing';
type Followed = Pick<DecidingMembers, Direction>;

/** A step of a path that ends at a new record. */
interface Step {
  readonly from: string;
  readonly member: Member;
  readonly direction: Direction;
}

type Paths = Followed & Pick<DecidingMembers, 'related'>;

const known = new WeakMap<Permissions, Paths>();

/** What the paths of any of the caller's checks follow and read. */
function followedByChecks({ permissions, schema }: QueryContext): Paths {
  return cached(known, permissions, () => {
    const grants = permissions.objects().flatMap((entity) => permissions.grants(entity));
    const all = grants.flatMap((grant) => {
      const xpath = afterWrite(grant);
      return xpath ? decidingMembers(schema.condition(grant.type, xpath)) : [];
    });
    const followed = (part: keyof Paths): Set<Member> => new Set(all.flatMap((one) => [...one[part]]));
    return { incoming: followed('incoming'), outgoing: followed('outgoing'), related: followed('related') };
  });
}

/** The records that a call has made. They may allow each other, as a new team and its first member do. */
export class MadeRecords {
  readonly #ids = new Set<string>();
  /** By id: every step that has led to the record, over associations that a check follows. */
  readonly #steps = new Map<string, Step[]>();

  note(context: QueryContext, writes: readonly RecordWrite[]): void {
    const followed = followedByChecks(context);
    // Without a path no record decides for another, and a large load need not hold its ids.
    if (followed.related.size === 0) return;
    for (const { id, isNew } of writes) if (isNew) this.#ids.add(id);
    const add = (to: string, step: Step): void => {
      if (this.#ids.has(to) && followed[step.direction].has(step.member)) cached(this.#steps, to, () => []).push(step);
    };
    for (const write of writes) {
      for (const [member, targets] of newTargets(write)) {
        for (const target of targets) {
          add(write.id, { from: target, member, direction: 'incoming' });
          add(target, { from: write.id, member, direction: 'outgoing' });
        }
      }
    }
  }

  /** Whether the record is older than the call, or a path that follows these associations leads to it from one that is. */
  isReachedFromOlder(id: string, followed: Followed): boolean {
    const reached = new Set([id]);
    for (const one of reached) {
      if (!this.#ids.has(one)) return true;
      for (const { from, member, direction } of this.#steps.get(one) ?? [])
        if (followed[direction].has(member)) reached.add(from);
    }
    return false;
  }
}
