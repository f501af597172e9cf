import { ModelwrightError } from '../../common/errors.js';
import { isObject } from '../../common/text.js';
import type { Session } from '../../records/index.js';
import { findObject, getRecord, ID_FIELD, NOTES_FIELD, TYPE_FIELD } from '../../records/index.js';
import type { ToolContext } from '../tool.js';

const REFUSALS: readonly string[] = ['UNKNOWN_OBJECT', 'FORBIDDEN', 'NOT_FOUND'];

/** Limits a record of a stored reply to the fields that the caller can read now. */
export async function narrowRecord(session: Session, objectName: string, record: unknown): Promise<unknown> {
  if (!isObject(record) || typeof record[ID_FIELD] !== 'string') return record;
  try {
    const entity = findObject(session, String(record[TYPE_FIELD] ?? objectName));
    const shown = { ...(await getRecord(session, entity, record[ID_FIELD], {})), [TYPE_FIELD]: '', [NOTES_FIELD]: '' };
    return Object.fromEntries(Object.entries(record).filter(([field]) => field in shown));
  } catch (error) {
    if (error instanceof ModelwrightError && REFUSALS.includes(error.code)) return { [ID_FIELD]: record[ID_FIELD] };
    throw error;
  }
}

export async function narrowReplay(reply: object, { runtime, caller }: ToolContext): Promise<object> {
  if (!('object' in reply && 'record' in reply)) return reply;
  const record = await runtime.read(caller, (session) => narrowRecord(session, String(reply.object), reply.record));
  return { ...reply, record };
}
