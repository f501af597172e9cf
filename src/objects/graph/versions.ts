import { groupBy } from '../../common/collections.js';
import { raisedVersions, type Session } from '../../records/index.js';
import type { LiveObject } from '../live-object.js';
import { idOf } from '../to-writes.js';

/** The present version of each object that is a record. Those at their first version are left out. */
export async function readVersions(session: Session, objects: readonly LiveObject[]): Promise<Map<LiveObject, number>> {
  const versions = new Map<LiveObject, number>();
  const records = objects.filter(({ hasRow, storage }) => hasRow && storage === 'table');
  for (const [entity, own] of groupBy(records, ({ entity }) => entity)) {
    const byId = await raisedVersions(session, entity, own.map(idOf));
    for (const record of own) {
      const version = byId.get(idOf(record));
      if (version) versions.set(record, version);
    }
  }
  return versions;
}
