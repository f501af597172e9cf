import { ModelwrightError } from '../common/errors.js';
import { type Connection, optionalText, queryColumn, queryNumber } from '../storage/database.js';
import { type Sql, sql, TRUE } from '../storage/sql.js';
import { readVersion } from './documents.js';

/** Who made a change. The client is recorded beside the author, never in place of it. */
export interface Author {
  readonly name: string;
  readonly userId?: string;
  readonly keyId?: string;
  readonly client?: string;
}

/** The effects of a change on data and access, as lines for people to read. */
export interface Consequences {
  /** What differs inside the modified documents. */
  readonly details?: readonly string[];
  /** Stored values that are converted, filled in or brought back. */
  readonly values?: readonly string[];
  /** Who gains or loses access. */
  readonly access?: readonly string[];
  readonly losses?: readonly string[];
  /** The number of the change that this one reverts. */
  readonly reverts?: number;
}

export interface Change extends Omit<Author, 'name'> {
  /** Changes are numbered from 1, without gaps. */
  readonly change: number;
  readonly madeAt: string;
  readonly author: string;
  readonly message?: string;
  /** What the change did, one line per item. */
  readonly summary: readonly string[];
}

export async function storeChange(tx: Connection, stored: Change & { consequences: Consequences }): Promise<void> {
  const { change, madeAt, author, userId = null, keyId = null, client = null, message = null, summary } = stored;
  const { param } = tx.dialect;
  await tx.execute(sql`INSERT INTO sys_changes (id, made_at, author, user_id, key_id, client, message, summary, consequences)
    VALUES (${change}, ${param('instant', madeAt)}, ${author}, ${param('long', userId)}, ${keyId}, ${client},
      ${message}, ${JSON.stringify(summary)}, ${JSON.stringify(stored.consequences)})`);
  await tx.execute(sql`UPDATE sys_workspace SET last_change = ${change} WHERE id = 1`);
}

/** Selects the changes to every document that has ever had this name, including changes made under its other names. */
const touching = (name: string | undefined): Sql =>
  name === undefined
    ? TRUE
    : sql`id IN (SELECT change_id FROM sys_revisions WHERE document_id IN (
        SELECT document_id FROM sys_revisions WHERE lower(name) = lower(${name.replaceAll('\0', ' ')})))`;

/** Newest first. */
export function listChanges(
  tx: Connection,
  page: { name?: string; before?: number; limit: number; offset: number },
): Promise<Change[]> {
  const isOlder = page.before === undefined ? TRUE : sql`id < ${page.before}`;
  return selectChanges(
    tx,
    sql`WHERE ${touching(page.name)} AND ${isOlder} ORDER BY id DESC LIMIT ${page.limit} OFFSET ${page.offset}`,
  );
}

export const countChanges = (tx: Connection, name?: string): Promise<number> =>
  queryNumber(tx, sql`SELECT count(*) FROM sys_changes WHERE ${touching(name)}`);

export async function readChange(tx: Connection, change: number): Promise<Change> {
  const [found] = await selectChanges(tx, sql`WHERE id = ${change}`);
  if (found) return found;
  throw new ModelwrightError('NOT_FOUND', `There is no change ${change}. The last is ${await readVersion(tx)}.`);
}

/** Consequences are read separately from the change, because they can be long. */
export async function readConsequences(tx: Connection, change: number): Promise<Consequences> {
  const [text] = await queryColumn(tx, sql`SELECT coalesce(consequences, '{}') FROM sys_changes WHERE id = ${change}`);
  return JSON.parse(text ?? '{}') as Consequences;
}

async function selectChanges(tx: Connection, which: Sql): Promise<Change[]> {
  const rows = await tx.query(
    sql`SELECT id, made_at, author, user_id, key_id, client, message, summary FROM sys_changes ${which}`,
  );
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
