import { isDistinctive, Scrubber } from '../common/secrets/scrub.js';
import { type Connection, optionalText } from '../storage/database.js';
import { raw, sql } from '../storage/sql.js';

/** A secret as one change left it. No tool shows its value. */
export interface SecretVersion {
  readonly name: string;
  /** The change that set it, or 0 if only a draft uses it. */
  readonly change: number;
  /** Absent once it is removed or erased. */
  readonly value?: string;
  /** The hosts that it may be sent to, separated by commas. */
  readonly hosts?: string;
  /** Whether it was set with `secret set`. If so, a credential written in a document does not replace it. */
  readonly isSetByOwner?: boolean;
}

/** Oldest first. */
export async function readSecretVersions(tx: Connection): Promise<SecretVersion[]> {
  const rows = await tx.query(
    raw('SELECT name, change_id, value, hosts, set_by_owner FROM sys_secrets ORDER BY change_id, name'),
  );
  return rows.map(([name, change, value, hosts, byOwner]) => ({
    name: String(name),
    change: Number(change),
    value: optionalText(value),
    hosts: optionalText(hosts),
    isSetByOwner: Number(byOwner) === 1,
  }));
}

export async function storeSecret(tx: Connection, version: SecretVersion): Promise<void> {
  const { name, change, value = null, hosts = null, isSetByOwner } = version;
  await tx.execute(sql`DELETE FROM sys_secrets WHERE name = ${name} AND change_id = ${change}`);
  await tx.execute(
    sql`INSERT INTO sys_secrets (name, change_id, value, hosts, set_by_owner)
      VALUES (${name}, ${change}, ${value}, ${hosts}, ${isSetByOwner ? 1 : 0})`,
  );
}

/**
 * Erases a secret's values from before the given change. The rows stay, so a revert can tell that there was a value.
 */
export async function eraseSecret(tx: Connection, name: string, before: number): Promise<void> {
  await tx.execute(sql`UPDATE sys_secrets SET value = NULL WHERE name = ${name} AND change_id < ${before}`);
}

/** Hides the values of secrets in a text that goes into the history. */
export async function withoutSecrets(tx: Connection, text: string): Promise<string> {
  const values = (await readSecretVersions(tx)).map(({ value = '' }) => value);
  return new Scrubber(values.filter(isDistinctive)).text(text);
}
