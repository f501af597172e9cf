import { cached, chunks } from '../../common/collections.js';
import { shareLoop } from '../../common/turns.js';
import type { Schema } from '../../core/index.js';
import { isAnyId, Row } from '../../core/index.js';
import { type AssociationMember, type Domain, USER_ENTITY } from '../../mdl/model/domain.js';
import type { DeleteBehavior, Entity } from '../../mdl/model/elements.js';
import { and, raw, sql, TRUE } from '../../storage/sql.js';
import { loadLinked } from '../load.js';
import type { RecordKey, Records } from '../logic.js';
import type { Session } from '../session.js';

/** A record that points at `target` through `member`. */
export interface Dependent extends RecordKey {
  readonly member: AssociationMember;
  readonly target: string;
}

export type MemberTest = (member: AssociationMember) => boolean;

const IDS_PER_BATCH = 1000;
/** More than a batch has ids, so that a page holds all the links of at least one record. */
const LINKS_PER_PAGE = 10_000;

type IdsByType = Iterable<[Entity, string[]]>;

export function idsByType(records: Records): [Entity, string[]][] {
  const byType = new Map<Entity, string[]>();
  for (const [id, type] of records) cached(byType, type, () => []).push(id);
  return [...byType];
}

/** The ids in batches of one type, with a turn for other calls in between. */
export async function* inBatches(byType: IdsByType): AsyncGenerator<[Entity, string[]]> {
  for (const [type, all] of byType) {
    for (const ids of chunks(all, IDS_PER_BATCH)) {
      await shareLoop();
      yield [type, ids];
    }
  }
}

function membersPointingAt({ domain }: Schema, target: Entity): AssociationMember[] {
  const stamped = domain.isA(target, USER_ENTITY) ? domain.storedEntities() : [];
  const stamps = stamped
    .flatMap((entity) => domain.ownMembers(entity))
    .filter((member): member is AssociationMember => member.system !== undefined && member.kind === 'reference');
  return [...domain.incoming(target), ...stamps];
}

/** The links to the ids, a page at a time. All those of one record are on the same page. */
async function* linksTo(
  session: Session,
  member: AssociationMember,
  ids: readonly string[],
): AsyncGenerator<Dependent[]> {
  const { schema, tx } = session;
  const row = new Row(session, member.declaredIn);
  const key = row.farKey({ member, reversed: true });
  for (let isNext = TRUE; ; await shareLoop()) {
    const pointing = row.select(sql`${row.id}, ${row.type}, ${key}`, and([isAnyId(tx.dialect, key, ids), isNext]));
    const rows = await tx.query(sql`${pointing} ORDER BY 1, 3 LIMIT ${raw(LINKS_PER_PAGE)}`);
    const links = rows.map(([id, typeNumber, target]) => ({
      member,
      id: String(id),
      type: schema.typeOf(member.declaredIn, Number(typeNumber)),
      target: String(target),
    }));
    const cutOff = links[LINKS_PER_PAGE - 1]?.id;
    yield links.filter(({ id }) => id !== cutOff);
    if (cutOff === undefined) return;
    isNext = sql`${row.id} >= ${tx.dialect.param('long', cutOff)}`;
  }
}

/**
 * The other records that point at any of these, or at those `among` them, in pages. A page is of one association, and is
 * never empty.
 */
export async function* dependentsOf(
  session: Session,
  targets: Records,
  isFollowed: MemberTest = () => true,
  among: IdsByType = idsByType(targets),
): AsyncGenerator<[Dependent, ...Dependent[]]> {
  for await (const [type, ids] of inBatches(among)) {
    for (const member of membersPointingAt(session.schema, type).filter(isFollowed)) {
      for await (const links of linksTo(session, member, ids)) {
        const [first, ...rest] = links.filter(({ id }) => !targets.has(id));
        if (first) yield [first, ...rest];
      }
    }
  }
}

export async function firstDependent(
  session: Session,
  targets: Records,
  isFollowed?: MemberTest,
): Promise<Dependent | undefined> {
  for await (const [first] of dependentsOf(session, targets, isFollowed)) return first;
  return undefined;
}

/** The entity's own associations that do this when one of its records is deleted. */
export const membersOnFromDelete = (
  domain: Domain,
  entity: Entity,
  action: DeleteBehavior['action'],
): AssociationMember[] =>
  domain
    .members(entity)
    .filter(
      (member): member is AssociationMember =>
        member.kind !== 'attribute' && member.definition.onFromDelete?.action === action,
    );

/** The other records that these, or those `among` them, point at through some of their associations, in pages. */
export async function* referredToBy(
  session: Session,
  holders: Records,
  isFollowed: MemberTest,
  among: IdsByType = idsByType(holders),
): AsyncGenerator<Omit<Dependent, 'target'>[]> {
  const { schema, tx } = session;
  for await (const [holderType, ids] of inBatches(among)) {
    for (const member of schema.domain.members(holderType)) {
      if (member.kind === 'attribute' || !isFollowed(member)) continue;
      const linked = await loadLinked(session, { member, reversed: false }, ids);
      const others = [...linked.values()].flat().filter((id) => !holders.has(id));
      for await (const [target, some] of inBatches([[member.target, others]])) {
        const row = new Row(session, target);
        const typed = row.select(sql`${row.id}, ${row.type}`, isAnyId(tx.dialect, row.id, some));
        const rows = await tx.query(sql`${typed} ORDER BY 1`);
        yield rows.map(([id, number]) => ({ member, id: String(id), type: schema.typeOf(target, Number(number)) }));
      }
    }
  }
}
