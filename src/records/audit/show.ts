import { groupBy } from '../../common/collections.js';
import { assertDefined } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { shorten } from '../../common/text.js';
import type { Grant } from '../../core/index.js';
import { hasType, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { matchingGrants } from '../read/select.js';
import type { Session } from '../session.js';
import { lastAccessChanges } from './access-changes.js';
import type { Entry } from './entries.js';
import { type Image, type ImageValue, isIdList, optionName } from './images.js';
import type { StoredEntry } from './read-entries.js';

// The trail shows a caller no more than the records would. A rule's XPath is tested against the record as it is now.

/** Shared among the texts of one image, so that an entry always fits in a reply. */
const CHARACTERS_PER_IMAGE = 5000;

export const viewingGrants = ({ permissions }: Session, type: Entity): Grant[] =>
  permissions.viewing(type).filter((grant) => grant.type === type);

export const seesAll = (session: Session, type: Entity): boolean =>
  viewingGrants(session, type).some(({ xpath }) => !xpath);

function mayRead(session: Session, type: Entity, member: Member, matching: readonly Grant[]): boolean {
  const { permissions, schema } = session;
  const applies = (grant: Grant): boolean => grant.type === type && (!grant.xpath || matching.includes(grant));
  // A hash is shown only as having been set.
  if (hasType(member, 'HashedString'))
    return permissions.grants(type).some((one) => applies(one) && permissions.writes(one, member));
  const showsEveryId =
    member.kind !== 'set' || schema.domain.family(member.target).every((one) => seesAll(session, one));
  return showsEveryId && permissions.reading(type, member).some(applies);
}

function showValue({ schema }: Session, member: Member, saved: ImageValue, room: number): unknown {
  if (saved !== null && hasType(member, 'HashedString')) return '(hidden)';
  if (typeof saved === 'string') return shorten(saved, room);
  if (saved === null || typeof saved !== 'object') return saved;
  if (isIdList(saved)) return saved.length > LIMITS.idsPerSet ? `(${saved.length} ids)` : saved;
  if ('option' in saved) return optionName(schema.domain, member, saved);
  return 'hash' in saved ? '(hidden)' : '(binary)';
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
  { hidesValuesBeforeAccess = false } = {},
): Promise<(ShownWrite | undefined)[]> {
  const { domain } = session.schema;
  const types = new Map(domain.storedEntities().map((entity) => [entity.id, entity]));
  const typeOf = ({ entityId }: Entry): Entity => assertDefined(types.get(entityId), 'the entity of an entry');
  const matching = new Map<string, readonly Grant[]>();
  const accessChanges = new Map<Grant, Map<string, number>>();
  for (const [type, own] of groupBy(entries, typeOf)) {
    if (viewingGrants(session, type).every(({ xpath }) => !xpath)) continue;
    const ids = own.map(({ recordId }) => recordId);
    for (const [id, grants] of await matchingGrants(session, type, ids)) matching.set(id, grants);
    for (const grant of hidesValuesBeforeAccess ? viewingGrants(session, type) : [])
      accessChanges.set(grant, await lastAccessChanges(session, grant, ids, Math.min(...own.map(({ id }) => id))));
  }
  const scrubber = session.schema.secrets.scrubber();
  return entries.map((entry) => {
    const { op, recordId, before, after } = entry;
    const type = typeOf(entry);
    const grants = matching.get(recordId) ?? [];
    if (!viewingGrants(session, type).some((grant) => !grant.xpath || grants.includes(grant))) return undefined;
    const membersAfter = (entryId: number): Member[] => {
      const heldThen = grants.filter((grant) => entryId >= (accessChanges.get(grant)?.get(recordId) ?? 0));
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
