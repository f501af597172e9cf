import { cached, groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { FileReference } from '../../common/file-reference.js';
import { LIMITS, overLimit } from '../../common/limits.js';
import { isBytes } from '../../common/scalar.js';
import { quote } from '../../common/text.js';
import { hasColumn, isAnyId, isReachable, isReferable, Row } from '../../core/index.js';
import {
  type AssociationMember,
  type AttributeMember,
  farEnd,
  isCalculated,
  leadsToMany,
  type Member,
} from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { toJsonValue } from '../../mdl/model/wall-clock.js';
import { and, type Cell, raw, type Sql, sql } from '../../storage/sql.js';
import { findRelation, NOTES_FIELD, type Relation, splitPath, TYPE_FIELD, VERSION_FIELD } from '../names.js';
import type { Session } from '../session.js';
import { type FoundRecord, selection } from './select.js';

export type RecordJson = Record<string, unknown>;

/** What to show of the records of one entity. */
export interface Projection {
  readonly entity: Entity;
  readonly members: readonly Member[];
  /** The id, and the type where it can vary. */
  readonly withIdentity: boolean;
  readonly withVersion?: boolean;
  readonly expansions: readonly { readonly relation: Relation; readonly projection: Projection }[];
  /** All that it shows is in the record's own row. */
  readonly isFlat: boolean;
}

/** Binary values are left out of lists unless asked for by name. */
export const listedMembers = ({ permissions }: Session, entity: Entity): Member[] =>
  permissions.shown(entity).filter(({ storedAs }) => !isBytes(storedAs));

const isInRow = (member: Member): boolean => hasColumn(member) && member.storedAs !== 'file';

export function project(
  session: Session,
  base: Omit<Projection, 'expansions' | 'isFlat'>,
  paths: readonly string[] = [],
  depth = 1,
): Projection {
  if (paths.length > 0 && depth > LIMITS.expandDepth)
    throw overLimit('A path in expand is too long', LIMITS.expandDepth);
  const wanted = new Map<string, { relation: Relation; deeper: string[] }>();
  for (const path of paths) {
    const [name, rest] = splitPath(session, base.entity, path);
    const relation = findRelation(session, base.entity, name);
    if (!relation)
      throw new ModelwrightError('INVALID_ARGUMENT', `${quote(name)} is no association, so it cannot be expanded.`);
    const { deeper } = cached(wanted, relation.name, () => ({ relation, deeper: [] as string[] }));
    if (rest !== undefined) deeper.push(rest);
  }
  const expansions = [...wanted.values()].map(({ relation, deeper }) => {
    const entity = farEnd(relation);
    if (!session.permissions.allows(entity, 'read')) {
      throw new ModelwrightError('FORBIDDEN', `You cannot read the records that ${relation.name} points at.`);
    }
    const members = listedMembers(session, entity);
    return {
      relation,
      projection: project(session, { entity, members, withIdentity: true, withVersion: true }, deeper, depth + 1),
    };
  });
  const followed = expansions.flatMap(({ relation }) => (relation.reversed ? [] : [relation.member]));
  const members = [...new Set([...base.members, ...followed])];
  return { ...base, members, expansions, isFlat: expansions.length === 0 && members.every(isInRow) };
}

export function addNote(record: RecordJson, field: string, note: string): void {
  record[NOTES_FIELD] = { ...(record[NOTES_FIELD] as object | undefined), [field]: note };
}

/** For each key, the first `each` records at the far end of the relation. A row starts with its key and their total. */
async function readRelated(
  session: Session,
  far: Row,
  request: { relation: Relation; keys: readonly string[]; guard: Sql; columns: Sql; each: number; most: number },
): Promise<Map<string, { total: number; rows: Cell[][] }>> {
  const { relation, keys, guard, columns, each, most } = request;
  const related = new Map<string, { total: number; rows: Cell[][] }>();
  if (keys.length === 0) return related;
  const key = far.farKey(relation);
  // No member's column has a $ in its name, so these cannot clash with one.
  const ranks = sql`${key} AS near$key, count(*) OVER (PARTITION BY ${key}) AS near$total,
    row_number() OVER (PARTITION BY ${key} ORDER BY ${far.id}) AS near$place`;
  const ranked = far.select(sql`${ranks}, ${columns}`, and([session.tx.dialect.isIn(key, 'long', keys), guard]));
  const rows = await session.tx.query(
    sql`SELECT * FROM (${ranked}) ranked WHERE near$place <= ${raw(each)} ORDER BY 3 LIMIT ${most}`,
  );
  for (const [nearKey, total, , ...cells] of rows) {
    cached(related, String(nearKey), () => ({ total: Number(total), rows: [] as Cell[][] })).rows.push(cells);
  }
  return related;
}

type Shown = { readonly found: FoundRecord; readonly json: RecordJson };

async function fillSet(session: Session, member: AssociationMember, holders: readonly Shown[]): Promise<void> {
  const far = new Row(session, member.target);
  const keys = [...new Set(holders.map(({ found }) => found.id))];
  const related = await readRelated(session, far, {
    relation: { member, reversed: false, name: member.name },
    keys,
    guard: isReferable(session, far),
    columns: far.id,
    each: LIMITS.idsPerSet,
    most: keys.length * LIMITS.idsPerSet,
  });
  for (const { found, json } of holders) {
    const { total = 0, rows = [] } = related.get(found.id) ?? {};
    if (total <= LIMITS.idsPerSet) {
      json[member.name] = rows.map(([id]) => String(id));
    } else {
      // A cut list that was written back would drop the rest, so it is left out altogether.
      delete json[member.name];
      addNote(
        json,
        member.name,
        `Left out: ${total} ids. Query ${member.target.name.text} where ${member.name} is ${found.id}.`,
      );
    }
  }
}

async function fillCalculated(session: Session, member: AttributeMember, holders: readonly Shown[]): Promise<void> {
  const records = holders.map(({ found }) => found);
  const values = records.length > 0 ? await session.logic?.calculate(records, [member]) : [];
  for (const [index, { json }] of holders.entries())
    json[member.name] = toJsonValue(member, values?.[index]?.[0] ?? null);
}

/** Puts base64 in place of the references. */
async function fillContents(session: Session, member: Member, holders: readonly Shown[]): Promise<void> {
  const { FILE_LIMITS, readBase64 } = await import('../../files/index.js');
  const mostBytes = session.wholeValues ? FILE_LIMITS.bytesInMemory : (LIMITS.replyCharacters / 4) * 3;
  for (const { found, json } of holders) {
    const held = found.values.get(member);
    if (typeof held !== 'string') continue;
    const contents = new FileReference(held);
    if (contents.size <= mostBytes) {
      json[member.name] = await readBase64(session, contents);
    } else {
      delete json[member.name];
      const remedy = `Read it with get_file, or with get_record and part: {"field": "${member.name}"}.`;
      addNote(json, member.name, `Left out: too long for this reply. ${remedy}`);
    }
  }
}

/** Adds the fields of each record's own entity, where that is a specialization of the one that was read. */
async function fillSpecialized(session: Session, base: Projection, shown: readonly Shown[]): Promise<void> {
  for (const [entity, holders] of groupBy(shown, ({ found }) => found.type)) {
    const members = listedMembers(session, entity).filter((member) => !base.members.includes(member));
    if (members.length === 0) continue;
    const row = new Row(session, entity);
    const { columns, read } = selection(session, row, members);
    const ids = [...new Set(holders.map(({ found }) => found.id))];
    const rows = await session.tx.query(row.select(columns, isAnyId(session.tx.dialect, row.id, ids)));
    const projection = project(session, { entity, members, withIdentity: false });
    const records = rows.map(read);
    const added = await presentRecords(session, projection, records);
    const byId = new Map(records.map(({ id }, at) => [id, added[at]]));
    for (const { found, json } of holders) Object.assign(json, byId.get(found.id));
  }
}

async function expand(
  session: Session,
  { relation, projection }: Projection['expansions'][number],
  holders: readonly Shown[],
): Promise<void> {
  const { member, reversed, name } = relation;
  const keyOf = ({ found }: Shown): string =>
    String(member.kind === 'reference' && !reversed ? found.values.get(member) : found.id);
  const far = new Row(session, projection.entity);
  const { columns, read } = selection(session, far, projection.members);
  const related = await readRelated(session, far, {
    relation,
    keys: [...new Set(holders.map(keyOf))].filter((key) => key !== 'null'),
    guard: isReachable(session, far, relation),
    columns,
    each: LIMITS.expandPerRecord,
    most: LIMITS.expandRecords + 1,
  });
  const groups = holders.map((holder) => ({ holder, total: 0, rows: [] as Cell[][], ...related.get(keyOf(holder)) }));
  const rows = groups.flatMap((group) => group.rows);
  session.spent.expandedRecords += rows.length;
  if (session.spent.expandedRecords > LIMITS.expandRecords) {
    throw overLimit(
      'expand reaches too many records',
      LIMITS.expandRecords,
      'Lower limit, or expand fewer associations.',
    );
  }
  const found = rows.map(read);
  const records = await presentRecords(session, projection, found);
  // `owner` and `changedBy` point at System.User, and a person's name is in a specialization of that.
  if (member.system && !reversed)
    await fillSpecialized(
      session,
      projection,
      found.map((one, at) => ({ found: one, json: records[at] ?? {} })),
    );
  let taken = 0;
  for (const { holder, total, rows: own } of groups) {
    const mine = records.slice(taken, taken + own.length);
    taken += own.length;
    holder.json[name] = leadsToMany(relation) ? mine : (mine[0] ?? null);
    if (total > own.length) {
      addNote(
        holder.json,
        name,
        `The first ${own.length} of ${total}. Query ${projection.entity.name.text} for the rest.`,
      );
    }
  }
}

/** Sets and expansions take one query each for the whole page. */
async function fillIn(session: Session, { members, expansions }: Projection, shown: readonly Shown[]): Promise<void> {
  const showing = (member: Member): Shown[] => shown.filter(({ found }) => found.values.has(member));
  for (const member of members) {
    const isExpanded = expansions.some(({ relation }) => relation.member === member && !relation.reversed);
    if (member.kind === 'set' && !isExpanded) await fillSet(session, member, showing(member));
    if (member.storedAs === 'file') await fillContents(session, member, showing(member));
    if (member.kind === 'attribute' && isCalculated(member)) await fillCalculated(session, member, showing(member));
  }
  for (const expansion of expansions) {
    const { member, reversed } = expansion.relation;
    await expand(session, expansion, reversed ? shown : showing(member));
  }
}

/** Records as callers get them. */
export function presentRecords(
  session: Session,
  projection: Projection,
  records: readonly FoundRecord[],
): RecordJson[] | Promise<RecordJson[]> {
  const { entity, withIdentity, withVersion } = projection;
  const typeVaries = withIdentity && session.schema.domain.family(entity).length > 1;
  const jsonOf = (found: FoundRecord): RecordJson => {
    const json: RecordJson = withIdentity ? { id: found.id } : {};
    if (typeVaries) json[TYPE_FIELD] = found.type.name.text;
    if (withVersion && !entity.oql) json[VERSION_FIELD] = found.version;
    found.values.forEach((value, member) => {
      json[member.name] = toJsonValue(member, value);
    });
    return json;
  };
  if (projection.isFlat) return records.map(jsonOf);
  const shown = records.map((found): Shown => ({ found, json: jsonOf(found) }));
  return fillIn(session, projection, shown).then(() => shown.map(({ json }) => json));
}
