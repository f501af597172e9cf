import { parseInstant } from '../../common/calendar.js';
import { groupBy } from '../../common/collections.js';
import { ModelwrightError, present } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { quote, shorten } from '../../common/text.js';
import type { Grant } from '../../core/index.js';
import { matchesAny, Row } from '../../core/index.js';
import { hasType, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { queryNumber } from '../../storage/database.js';
import { and, or, raw, type Sql, sql, TRUE } from '../../storage/sql.js';
import { findObject, readId } from '../names.js';
import { type Page, type PageRequest, readPage } from '../paging/page.js';
import { matchingGrants } from '../read/select.js';
import type { Session } from '../session.js';
import { type Entry, readEntries, type StoredEntry } from './entries.js';
import { lastHandOvers } from './hand-overs.js';
import { type Image, isIdList, type Kept, optionName } from './images.js';

// The trail shows a caller no more than the records would. A rule's XPath is put to the record as it is now.

export interface AuditQuery extends PageRequest {
  readonly objectName?: string;
  readonly recordId?: string;
  readonly call?: string;
  readonly author?: string;
  readonly keyId?: string;
  readonly op?: Entry['op'];
  readonly since?: string;
  readonly until?: string;
}

/** Shared among the texts of one image, so that an entry always fits in a reply. */
const CHARACTERS_PER_IMAGE = 5000;

const viewingOwn = ({ permissions }: Session, type: Entity): Grant[] =>
  permissions.viewing(type).filter((grant) => grant.type === type);

const seesAll = (session: Session, type: Entity): boolean => viewingOwn(session, type).some(({ xpath }) => !xpath);

function isShown(session: Session, types: readonly Entity[]): Sql {
  const open = types.filter((type) => seesAll(session, type)).map(({ id }) => id);
  const guarded = types.filter((type) => !seesAll(session, type) && viewingOwn(session, type).length > 0);
  return or([
    session.tx.dialect.isIn(raw('entity_id'), 'text', open),
    ...guarded.map((type) => {
      const row = new Row(session, type);
      const visible = row.select(row.id, matchesAny(session, row, viewingOwn(session, type)));
      return sql`(entity_id = ${type.id} AND record_id IN (${visible}))`;
    }),
  ]);
}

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

interface ShownWrite {
  readonly op: Entry['op'];
  readonly object: string;
  readonly recordId: string;
  /** Absent after a purge. */
  readonly before?: Record<string, unknown>;
  readonly after?: Record<string, unknown>;
}

/** Under today's names, and without the members that have been dropped. Undefined for a record that is hidden. */
async function showWrites(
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
      handOvers.set(grant, await lastHandOvers(session, grant, ids));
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
      ...(before && { before: scrubber.json(showImage(session, membersAfter(Number(entry.id) - 1), before)) }),
      ...(after && { after: scrubber.json(showImage(session, membersAfter(Number(entry.id)), after)) }),
    };
  });
}

function conditionsOf({ tx }: Session, query: AuditQuery): Sql[] {
  const { param } = tx.dialect;
  const equals = (column: string, text: string | undefined): Sql =>
    text === undefined ? TRUE : sql`${raw(column)} = ${text.replaceAll('\0', ' ')}`;
  const bound = (name: 'since' | 'until', operator: string): Sql => {
    const text = query[name];
    if (text === undefined) return TRUE;
    const instant = parseInstant(text);
    if (instant) return sql`made_at ${raw(operator)} ${param('instant', instant.toISOString())}`;
    throw new ModelwrightError(
      'INVALID_ARGUMENT',
      `${name} must be YYYY-MM-DD or YYYY-MM-DDThh:mm:ssZ, not ${quote(text)}.`,
    );
  };
  return [
    query.recordId === undefined ? TRUE : sql`record_id = ${param('long', readId(query.recordId) ?? null)}`,
    equals('call_id', query.call),
    equals('author', query.author),
    equals('key_id', query.keyId),
    equals('op', query.op),
    bound('since', '>='),
    bound('until', '<'),
  ];
}

const callOf = ({ id: _, op, entityId, recordId, before, after, ...call }: StoredEntry): object => call;

/** Newest first. */
export async function queryAudit(session: Session, query: AuditQuery): Promise<Page<object>> {
  const { schema, tx } = session;
  const { objectName } = query;
  const entity = objectName === undefined ? undefined : findObject(session, objectName);
  const conditions = and(conditionsOf(session, query));
  const where = and([
    conditions,
    isShown(session, entity ? schema.domain.family(entity) : schema.domain.storedEntities()),
  ]);
  const page = await readPage<StoredEntry>(session, query, () => ({
    query: ['audit', entity?.id, conditions.text, conditions.params.map(String)],
    isDescending: [true],
    keysOf: ({ id }) => [id],
    read([before], offset, limit) {
      const isOlder = before === undefined ? TRUE : sql`id < ${tx.dialect.param('long', before)}`;
      return readEntries(tx, sql`${and([where, isOlder])} ORDER BY id DESC LIMIT ${limit} OFFSET ${offset}`);
    },
    count: () => queryNumber(tx, sql`SELECT count(*) FROM sys_audit WHERE ${where}`),
  }));
  const writes = await showWrites(session, page.items, { isPast: true });
  return { ...page, items: page.items.map((entry, index) => ({ ...callOf(entry), ...writes[index] })) };
}

/**
 * What the session's own call has written, in order, as far as its caller may read it. `rollBack` takes the writes
 * back and leaves the transaction open, so that a rule's XPath can be put to the deleted records too.
 */
export async function writesOfCall(session: Session, rollBack?: () => Promise<void>): Promise<object[]> {
  const { tx, trail } = session;
  const entries = await readEntries(tx, sql`call_id = ${trail.call} ORDER BY id`);
  const deleted = new Set(entries.flatMap(({ op, recordId }) => (op === 'delete' ? [recordId] : [])));
  const shown = new Map<Entry | undefined, ShownWrite>();
  const show = async (some: readonly StoredEntry[]): Promise<void> => {
    for (const [index, write] of (await showWrites(session, some)).entries()) if (write) shown.set(some[index], write);
  };
  await show(entries.filter(({ recordId }) => !deleted.has(recordId)));
  await rollBack?.();
  await show(entries.filter(({ recordId }) => deleted.has(recordId)));
  const writes = entries.flatMap((entry) => shown.get(entry) ?? []);
  return writes.filter(({ op, after = {} }) => op !== 'update' || Object.keys(after).length > 0);
}
