import { groupBy } from '../../common/collections.js';
import { present } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { shorten } from '../../common/text.js';
import type { Grant } from '../../core/index.js';
import { hasType, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { matchingGrants } from '../read/select.js';
import type { Session } from '../session.js';
import type { Entry } from './entries.js';
import { lastHandOvers } from './hand-overs.js';
import { type Image, isIdList, type Kept, optionName } from './images.js';
import type { StoredEntry } from './read-entries.js';

// The trail shows a caller no more than the records would. A rule's XPath is put to the record as it is now.

/** Shared among the texts of one image, so that an entry always fits in a reply. */
const CHARACTERS_PER_IMAGE = 5000;

export const viewingOwn = ({ permissions }: Session, type: Entity): Grant[] =>
  permissions.viewing(type).filter((grant) => grant.type === type);

export const seesAll = (session: Session, type: Entity): boolean =>
  viewingOwn(session, type).some(({ xpath }) => !xpath);

function mayRead(session: Session, type: Entity, member: Member, matching: readonly Grant[]): boolean {
  const { permissions, schema } = session;
  const applies = (grant: Grant): boolean => grant.type === type && (!grant.xpath || matching.includes(grant));
  // Of a hash, only that it was set is shown.
  if (hasType(member, 'HashedString'))
    return permissions.grants(type).some((one) => applies(one) && permissions.writes(one, member));
  const showsEveryId =
    member.kind !== 'set' || schema.domain.family(member.target).every((one) => seesAll(session, one));
  return showsEveryId && permissions.reading(type, member).some(applies);
}

function showValue({ schema }: Session, member: Member, kept: Kept, room: number): unknown {
  if (kept !== null && hasType(member, 'HashedString')) return '(hidden)';
  if (typeof kept === 'string') return shorten(kept, room);
  if (kept === null || typeof kept !== 'object') return kept;
  if (isIdList(kept)) return kept.length > LIMITS.idsPerSet ? `(${kept.length} ids)` : kept;
  if ('option' in kept) return optionName(schema.domain, member, kept);
  return 'hash' in kept ? '(hidden)' : '(binary)';
}

function showImage(session: Session, members: readonly Member[], image: Image): Record<string, unknown> {
  const shown = members.filter(({ id }) => id in image);
  const room = Math.max(30, Math.floor(CHARACTERS_PER_IMAGE / shown.length));
  return Object.fromEntries(
    shown.map((member) => [member.name, showValue(session, member, image[member.id] ?? null, room)]),
  );
}

export interface ShownWrite {
  readonly op: Entry['op'];
  readonly object: string;
  readonly recordId: string;
  /** Absent after a purge. */
  readonly before?: Record<string, unknown>;
  readonly after?: Record<string, unknown>;
}

/** Under today's names, and without the members that have been dropped. Undefined for a record that is hidden. */
export async function showWrites(
  session: Session,
  entries: readonly StoredEntry[],
  { isPast = false } = {},
): Promise<(ShownWrite | undefined)[]> {
  const { domain } = session.schema;
  const types = new Map(domain.storedEntities().map((entity) => [entity.id, entity]));
  const typeOf = ({ entityId }: Entry): Entity => present(types.get(entityId), 'the entity of an entry');
  const matching = new Map<string, readonly Grant[]>();
  const handOvers = new Map<Grant, Map<string, number>>();
  for (const [type, own] of groupBy(entries, typeOf)) {
    if (viewingOwn(session, type).every(({ xpath }) => !xpath)) continue;
    const ids = own.map(({ recordId }) => recordId);
    for (const [id, grants] of await matchingGrants(session, type, ids)) matching.set(id, grants);
    for (const grant of isPast ? viewingOwn(session, type) : [])
      handOvers.set(grant, await lastHandOvers(session, grant, ids, Math.min(...own.map(({ id }) => id))));
  }
  const scrubber = session.schema.secrets.scrubber();
  return entries.map((entry) => {
    const { op, recordId, before, after } = entry;
    const type = typeOf(entry);
    const grants = matching.get(recordId) ?? [];
    if (!viewingOwn(session, type).some((grant) => !grant.xpath || grants.includes(grant))) return undefined;
    const membersAfter = (entryId: number): Member[] => {
      const heldThen = grants.filter((grant) => entryId >= (handOvers.get(grant)?.get(recordId) ?? 0));
      return domain.members(type).filter((member) => mayRead(session, type, member, heldThen));
    };
    return {
      op,
      object: type.name.text,
      recordId,
      ...(before && { before: scrubber.json(showImage(session, membersAfter(entry.id - 1), before)) }),
      ...(after && { after: scrubber.json(showImage(session, membersAfter(entry.id), after)) }),
    };
  });
}
