import type { Connection } from '../../storage/database.js';
import { raw } from '../../storage/sql.js';
import type { Consequences } from '../../workspace/changes.js';

export interface StampedChange {
  readonly change: number;
  /** Its number, time and author, which a copy of the workspace keeps, and by which two workspaces know a change. */
  readonly stamp: string;
  readonly madeAt: string;
  /** The stamp of the change that it reverts. */
  readonly reverts?: string;
}

/** All changes, oldest first. */
export async function readStamps(tx: Connection): Promise<StampedChange[]> {
  const rows = await tx.query(
    raw(`SELECT id, made_at, author, CASE WHEN consequences LIKE '%"reverts":%' THEN consequences END
      FROM sys_changes ORDER BY id`),
  );
  const changes: StampedChange[] = [];
  for (const [id, time, author, consequences] of rows) {
    const madeAt = String(tx.dialect.decode('instant', time));
    const { reverts = 0 } = JSON.parse(String(consequences ?? '{}')) as Consequences;
    changes.push({
      change: Number(id),
      stamp: `${id} ${madeAt} ${author}`,
      madeAt,
      reverts: changes[reverts - 1]?.stamp,
    });
  }
  return changes;
}

/** The stamps of the changes whose revert has not been reverted in turn. */
export function revertedAmong(changes: readonly StampedChange[]): Set<string> {
  const reverted = new Set<string>();
  for (const { stamp, reverts } of changes.toReversed()) if (reverts && !reverted.has(stamp)) reverted.add(reverts);
  return reverted;
}
