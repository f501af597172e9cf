import { cached } from '../../common/collections.js';
import type { Member } from '../../mdl/model/domain.js';
import { afterWrite } from '../../mdl/model/rules.js';
import { newTargets, type RecordWrite } from '../records/logic.js';
import type { Session } from '../session.js';
import type { Permissions } from './permissions.js';
import { decidingMembers } from './rule-members.js';

const known = new WeakMap<Permissions, Set<Member>>();

/** The associations that any of the caller's checks follows backwards. */
function followedBackwards({ permissions, schema }: Session): ReadonlySet<Member> {
  return cached(known, permissions, () => {
    const grants = permissions.objects().flatMap((entity) => permissions.grants(entity));
    const members = grants.flatMap((grant) => {
      const xpath = afterWrite(grant);
      return xpath ? [...decidingMembers(schema.condition(grant.type, xpath)).incoming] : [];
    });
    return new Set(members);
  });
}

/** The records that a call has made. They may allow each other, as a new team and its first member do. */
export class MadeRecords {
  readonly #ids = new Set<string>();
  /** By id: all that the record has pointed at, over associations that a check follows backwards. */
  readonly #targets = new Map<string, ReturnType<typeof newTargets>>();

  note(session: Session, writes: readonly RecordWrite[]): void {
    const followed = followedBackwards(session);
    for (const write of writes) {
      if (write.isNew) this.#ids.add(write.id);
      if (followed.size === 0 || !this.#ids.has(write.id)) continue;
      const targets = newTargets(write).filter(([member]) => followed.has(member));
      if (targets.length > 0) cached(this.#targets, write.id, () => []).push(...targets);
    }
  }

  /** Whether the record is older than the call, or a path that follows these associations leads to it from one that is. */
  isReachedFromOlder(id: string, incoming: ReadonlySet<Member>): boolean {
    const reached = new Set([id]);
    for (const one of reached) {
      if (!this.#ids.has(one)) return true;
      for (const [member, ids] of this.#targets.get(one) ?? [])
        if (incoming.has(member)) for (const target of ids) reached.add(target);
    }
    return false;
  }
}
