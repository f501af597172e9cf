// A target names a workspace: the path of a SQLite file, a `postgres://` URL, or `IN_MEMORY`.

import { existsSync } from 'node:fs';
import type { DoctorFinding } from '../common/finding.js';

export const IN_MEMORY = ':memory:';

export const isPostgresUrl = (target: string): boolean => /^postgres(ql)?:\/\//i.test(target);

/** Undefined for a target that is on a server. */
export const pathOf = (target: string): string | undefined => (isPostgresUrl(target) ? undefined : target);

/** A URL's password, wherever it stands, is never printed. */
export function displayName(target: string): string {
  if (!isPostgresUrl(target)) return target;
  return URL.canParse(target) ? `postgres://${new URL(target).host}${new URL(target).pathname}` : 'PostgreSQL';
}

/** Looks at what would hold the workspace, and does not open or make one. */
export async function examineTarget(target: string): Promise<{ hasWorkspace: boolean; findings: DoctorFinding[] }> {
  if (!isPostgresUrl(target)) return { hasWorkspace: existsSync(target), findings: [] };
  return (await import('./postgres/examine.js')).examinePostgres(target);
}

/** Writes the database's files anew, because erased values linger in them. */
export async function compact(target: string): Promise<void> {
  if (isPostgresUrl(target)) await (await import('./postgres/compact.js')).compactPostgres(target);
  else await (await import('./sqlite/compact.js')).compactSqlite(target);
}
