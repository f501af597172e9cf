import { isObject } from '../../common/text.js';
import { ID_FIELD, NOTES_FIELD } from '../../runtime/records/names.js';
import { recordAfterWrite } from '../../runtime/records/read.js';
import type { ToolContext } from '../tool.js';

/** A stored reply keeps those fields of its record that the caller can read on that record now. */
export async function narrowReplay(reply: object, { runtime, caller }: ToolContext): Promise<object> {
  const { object, id, record } = reply as Record<string, unknown>;
  if (caller.kind === 'owner' || !isObject(record)) return reply;
  const shown = await runtime.read(caller, (session) => {
    const entity = session.permissions.objects().find(({ name }) => name.text === object);
    return entity ? recordAfterWrite(session, entity, String(id)) : {};
  });
  const kept = Object.entries(record).filter(
    ([field]) => field in shown || field === ID_FIELD || field === NOTES_FIELD,
  );
  return { ...reply, record: Object.fromEntries(kept) };
}
