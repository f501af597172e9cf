import { type Connection, optionalText } from '../storage/database.js';
import { sql } from '../storage/sql.js';

/** Who made a change. The client is recorded beside the author, never in place of it. */
export interface Author {
  readonly name: string;
  readonly userId?: string;
  readonly keyId?: string;
  readonly client?: string;
}

export interface Change extends Omit<Author, 'name'> {
  /** Changes are numbered from 1, without gaps. */
  readonly change: number;
  readonly madeAt: string;
  readonly author: string;
  readonly message?: string;
  /** What it did, a line for each thing. */
  readonly summary: readonly string[];
}

export async function storeChange(tx: Connection, stored: Change): Promise<void> {
  const { change, madeAt, author, userId = null, keyId = null, client = null, message = null, summary } = stored;
  const { param } = tx.dialect;
  await tx.query(sql`INSERT INTO sys_changes (id, made_at, author, user_id, key_id, client, message, summary)
    VALUES (${change}, ${param('instant', madeAt)}, ${author}, ${param('long', userId)}, ${keyId}, ${client},
      ${message}, ${JSON.stringify(summary)})`);
  await tx.query(sql`UPDATE sys_workspace SET last_change = ${change}`);
}

/** Newest first. */
export async function listChanges(tx: Connection, page: { limit: number; offset: number }): Promise<Change[]> {
  const rows = await tx.query(sql`SELECT id, made_at, author, user_id, key_id, client, message, summary
    FROM sys_changes ORDER BY id DESC LIMIT ${page.limit} OFFSET ${page.offset}`);
  return rows.map(([id, madeAt, author, userId, keyId, client, message, summary]) => ({
    change: Number(id),
    madeAt: String(tx.dialect.decode('instant', madeAt)),
    author: String(author),
    userId: optionalText(userId),
    keyId: optionalText(keyId),
    client: optionalText(client),
    message: optionalText(message),
    summary: JSON.parse(String(summary)) as string[],
  }));
}
