import type { Database } from '../../storage/database.js';
import { readVersion } from '../../workspace/documents.js';
import { json } from '../responses.js';

const PROBE_TIMEOUT_MS = 2000;

export const health = (): Response => json({ status: 'ok' });

/** Ready while the database answers and the server is not stopping. Probes that overlap share one query. */
export function readiness(database: Database, isStopping: () => boolean): () => Promise<Response> {
  let probe: Promise<boolean> | undefined;
  return async () => {
    if (isStopping()) return json({ status: 'stopping' }, 503);
    probe ??= readVersion(database)
      .then(
        () => true,
        () => false,
      )
      .finally(() => {
        probe = undefined;
      });
    const late = new Promise<boolean>((resolve) => setTimeout(resolve, PROBE_TIMEOUT_MS, false).unref());
    return (await Promise.race([probe, late])) ? json({ status: 'ready' }) : json({ status: 'no database' }, 503);
  };
}
