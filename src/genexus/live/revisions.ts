import { sameName } from '../../common/text.js';
import type { KbConnection } from './connection.js';
import { type CountRow, keyOf, selectLogin, selectRevisionCounts, selectUsers } from './queries.js';

export interface KbUser {
  readonly windowsUser: string | undefined;
  /** Undefined if the KB does not know the Windows user. */
  readonly kbUserId: number | undefined;
  readonly userNames: ReadonlyMap<number | null, string>;
}

export async function readKbUser(connection: KbConnection): Promise<KbUser> {
  const [windowsUser, users] = [await selectLogin(connection), await selectUsers(connection)];
  const kbUserId = users.find(({ name }) => windowsUser && sameName(name, windowsUser))?.id;
  return { windowsUser, kbUserId, userNames: new Map(users.map(({ id, name }) => [id, name])) };
}

export const totalOf = (counts: readonly CountRow[]): number =>
  counts.reduce((sum, { revisions }) => sum + revisions, 0);

/**
 * Returns a function that gives the revisions added since its last call, by entity and author. Revisions are counted,
 * not dated, because an import takes their times from the file.
 */
export async function watchRevisions(connection: KbConnection): Promise<() => Promise<CountRow[]>> {
  const rowKey = (row: CountRow): string => `${keyOf(row)}/${row.userId}`;
  let last = await selectRevisionCounts(connection);
  return async () => {
    const before = new Map(last.map((row) => [rowKey(row), row.revisions]));
    last = await selectRevisionCounts(connection);
    const added = last.map((row) => ({ ...row, revisions: row.revisions - (before.get(rowKey(row)) ?? 0) }));
    return added.filter(({ revisions }) => revisions > 0);
  };
}
