import * as z from 'zod';
import { LIMITS } from '../../common/limits.js';
import { inTimeZone } from '../../core/index.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Session } from '../../records/index.js';
import { addNote, findObject, type RecordJson } from '../../records/index.js';
import { fits, sizeInReply } from '../reply-size.js';
import { argumentsOf, openObject, type ToolContext } from '../tool.js';

export const objectName = z.string();
/** Ids look like numbers, and models send them as such. */
export const recordId = z.preprocess((id) => (Number.isSafeInteger(id) ? String(id) : id), z.string());
export const version = z.int().min(1).optional();
export const offset = z.int().min(0).optional();
export const cursor = z.string().optional();
export const total = z.boolean().optional();
export const limit = z.int().min(1).max(LIMITS.pageSize).optional().describe(`Default ${LIMITS.defaultPageSize}`);
export const orderBy = z
  .array(argumentsOf({ field: z.string(), order: z.enum(['asc', 'desc']).optional() }))
  .max(LIMITS.sortFields)
  .optional();
export const fields = z.array(z.string()).min(1).max(LIMITS.membersPerEntity).optional();
export const expand = z.array(z.string()).max(LIMITS.expandPaths).optional();
export const timezone = z.string().optional();
export const data = openObject();

/** Runs `work` on the named object, in one transaction. */
export function withObject<T>(
  mode: 'read' | 'write',
  { runtime, caller }: ToolContext,
  { objectName, timezone }: { readonly objectName: string; readonly timezone?: string },
  work: (session: Session, entity: Entity) => Promise<T>,
): Promise<T> {
  return runtime[mode](inTimeZone(caller, timezone), (session) => work(session, findObject(session, objectName)));
}

/**
 * Leaves out a record's largest values until it fits in a reply. No value is truncated, as it could be written back.
 */
export function fitRecord(whole: RecordJson): RecordJson {
  if (fits(whole)) return whole;
  // The page still needs the whole one for its cursor.
  const record = { ...whole };
  const bySize = Object.entries(record)
    .map(([field, value]) => ({ field, size: sizeInReply(value), isText: typeof value === 'string' }))
    .sort((a, b) => b.size - a.size);
  let excess = bySize.reduce((sum, { field, size }) => sum + `"${field}":,`.length + size, 1) - LIMITS.replyCharacters;
  for (const { field, size, isText } of bySize) {
    if (excess <= 0) break;
    delete record[field];
    const remedy = isText
      ? `Read it with get_record and part: {"field": "${field}"}.`
      : 'Query those records directly.';
    addNote(record, field, `Left out: too long for this reply. ${remedy}`);
    excess -= size;
  }
  return record;
}
