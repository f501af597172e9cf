import type { Connection } from '../storage/database.js';
import { sql } from '../storage/sql.js';

/**
 * Reads the notes whose names start with `prefix`. A note holds what a language has learned or measured. All authors
 * share the notes, which are not in the history.
 */
export async function readNotes(tx: Connection, prefix: string): Promise<Map<string, string>> {
  // `end` sorts just after every name with the prefix. Appending the highest character would fail in encodings that
  // lack it.
  const end = prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1);
  const rows = await tx.query(
    sql`SELECT name, text FROM sys_notes WHERE name >= ${prefix} AND name < ${end} ORDER BY name`,
  );
  return new Map(rows.map(([name, text]) => [String(name), String(text)]));
}

/** Null removes the note. */
export async function writeNote(tx: Connection, name: string, text: string | null): Promise<void> {
  await tx.execute(sql`DELETE FROM sys_notes WHERE name = ${name}`);
  if (text !== null) await tx.execute(sql`INSERT INTO sys_notes (name, text) VALUES (${name}, ${text})`);
}
