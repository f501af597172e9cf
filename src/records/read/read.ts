import { ModelwrightError } from '../../common/errors.js';
import { FileReference } from '../../common/file-reference.js';
import { LIMITS } from '../../common/limits.js';
import { isBytes } from '../../common/scalar.js';
import { sameName } from '../../common/text.js';
import { argument, bind, compiled, isVisible, keyOf, Row } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { and, sql, withSmallResult } from '../../storage/sql.js';
import { findReadable, ID_FIELD, readId, recordNotFound, VERSION_FIELD } from '../names.js';
import type { Session } from '../session.js';
import { listedMembers, type Projection, presentRecords, project, type RecordJson } from './present.js';
import { type FoundRecord, keyOfSelection, type SelectOptions, selection } from './select.js';

export interface Ordering {
  readonly field: string;
  readonly order?: 'asc' | 'desc';
}

export interface View {
  /** Exactly these, without adding the id. */
  readonly fields?: readonly string[];
  readonly expand?: readonly string[];
}

export function requireRead({ permissions }: Session, entity: Entity): void {
  if (!permissions.allows(entity, 'read'))
    throw new ModelwrightError('FORBIDDEN', `You may not read ${entity.name.text}.`);
}

/** Without `fields`, a single record shows binary values too, and one of a list what `listedMembers` names. */
export function projectView(
  session: Session,
  entity: Entity,
  { fields, expand }: View,
  of: 'record' | 'list',
): Projection {
  const names = fields || expand ? JSON.stringify([fields, expand]) : '';
  return compiled(session, `${of} ${keyOf(entity)} ${names}`, () => {
    const asksFor = (field: string): boolean => !fields || fields.some((name) => sameName(name, field));
    const named = fields?.filter((name) => !sameName(name, ID_FIELD) && !sameName(name, VERSION_FIELD));
    const everything = of === 'list' ? listedMembers(session, entity) : session.permissions.shown(entity);
    const members = named?.map((name) => findReadable(session, entity, name)) ?? everything;
    return project(
      session,
      { entity, members, withIdentity: asksFor(ID_FIELD), withVersion: asksFor(VERSION_FIELD) },
      expand,
    );
  });
}

/** Undefined if the record is missing or hidden: the two must look alike. */
export async function findRecord(
  session: Session,
  entity: Entity,
  recordId: unknown,
  members: readonly Member[],
  { allGrants, wholeValues = session.wholeValues }: SelectOptions = {},
): Promise<FoundRecord | undefined> {
  const options = { allGrants, wholeValues };
  const finder = compiled(session, `find ${keyOf(entity)} ${keyOfSelection(members, options)}`, (shared) => {
    const row = new Row(shared, entity);
    const { columns, read } = selection(shared, row, members, options);
    const isIt = sql`${row.id} = ${argument(shared, 'long')}`;
    return { sql: withSmallResult(row.select(columns, and([isIt, isVisible(shared, row)]))), read };
  });
  const cells = (await session.tx.query(bind(session, finder.sql, readId(recordId))))[0];
  return cells && finder.read(cells);
}

export async function getRecord(session: Session, entity: Entity, recordId: unknown, view: View): Promise<RecordJson> {
  requireRead(session, entity);
  const projection = projectView(session, entity, view, 'record');
  const found = await findRecord(session, entity, recordId, projection.members);
  const record = found && (await presentRecords(session, projection, [found]))[0];
  if (!record) throw recordNotFound(entity, recordId);
  return record;
}

/** A record after a write, which may have moved it out of the caller's sight: then only its id is left. */
export async function recordAfterWrite(session: Session, entity: Entity, id: string): Promise<RecordJson> {
  // A key that may only write must not read records back through its writes.
  if (!session.caller.scopes.includes('data:read')) return { [ID_FIELD]: id };
  if (!(await session.pendingWrites.allowsReading(session))) return { [ID_FIELD]: id };
  const projection = projectView(session, entity, {}, 'list');
  const found = await findRecord(session, entity, id, projection.members);
  if (found) session.pendingWrites.noteVisible(session, id);
  return (found && (await presentRecords(session, projection, [found]))[0]) ?? { [ID_FIELD]: id };
}

/** A long value from some offset on, at least as far as a reply can hold it. */
export interface ValuePart {
  readonly rest: string;
  /** Of the whole value. */
  readonly length: number;
}

async function contentsPart(session: Session, contents: FileReference, offset: number): Promise<ValuePart> {
  const { readBytes } = await import('../../files/read.js');
  // Four characters of base64 stand for three bytes.
  const start = Math.floor(offset / 4) * 3;
  const end = Math.min(contents.size, start + (LIMITS.replyCharacters / 4 + 1) * 3);
  const bytes = await readBytes(session, contents, { start, end });
  return { rest: bytes.toString('base64').slice(offset % 4), length: Math.ceil(contents.size / 3) * 4 };
}

/** Part of one text or binary value, however long that is. */
export async function getLongValue(
  session: Session,
  entity: Entity,
  recordId: unknown,
  field: string,
  offset: number,
): Promise<ValuePart> {
  const member = findReadable(session, entity, field);
  if (member.storedAs !== 'text' && !isBytes(member.storedAs)) {
    throw new ModelwrightError('INVALID_ARGUMENT', `${member.name} is neither text nor binary, so it has no parts.`);
  }
  const found = await findRecord(session, entity, recordId, [member], { wholeValues: true });
  if (!found) throw recordNotFound(entity, recordId);
  const held = found.values.get(member);
  if (member.storedAs === 'file' && typeof held === 'string')
    return contentsPart(session, new FileReference(held), offset);
  const [shown] = await presentRecords(session, project(session, { entity, members: [member], withIdentity: false }), [
    found,
  ]);
  const whole = String(shown?.[member.name] ?? '');
  return { rest: whole.slice(offset), length: whole.length };
}
