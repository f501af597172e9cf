import { type KeptFile, keptFiles } from '../../files/index.js';
import { FILE_ENTITY } from '../../mdl/model/domain.js';
import type { Connection } from '../../storage/database.js';
import { raw, type Sql, sql } from '../../storage/sql.js';
import { imageHolds } from '../audit/image-keys.js';
import { imageKey } from '../audit/numbering.js';
import type { Session } from '../session.js';

const ROWS_PER_PAGE = 5000;
const MAILS_PER_PAGE = 50;

/** Takes out of `files` those that the value refers to in any row of the table. */
async function dropUsed(tx: Connection, files: Map<string, KeptFile>, table: Sql, value: Sql): Promise<void> {
  for (let after: string | undefined = '0'; after !== undefined && files.size > 0; ) {
    const rows = await tx.query(sql`SELECT id, ${value} FROM ${table}
      WHERE id > ${tx.dialect.param('long', after)} ORDER BY id LIMIT ${raw(ROWS_PER_PAGE)}`);
    for (const [, reference] of rows) files.delete(String(reference));
    after = rows[ROWS_PER_PAGE - 1]?.[0]?.toString();
  }
}

/** Takes out of `files` the attachments of the mail that is not yet sent. */
async function dropAttached(tx: Connection, files: Map<string, KeptFile>): Promise<void> {
  for (let after: string | undefined = ''; after !== undefined && files.size > 0; ) {
    const rows = await tx.query(sql`SELECT id, payload FROM sys_jobs WHERE kind = 'mail' AND state <> 'cancelled'
      AND payload LIKE '%"file":%' AND id > ${after} ORDER BY id LIMIT ${raw(MAILS_PER_PAGE)}`);
    for (const [, payload] of rows)
      for (const [, reference = ''] of String(payload).matchAll(/"file":"([^"]+)"/g)) files.delete(reference);
    after = rows[MAILS_PER_PAGE - 1]?.[0]?.toString();
  }
}

/**
 * The contents that no record, no waiting mail and no image in the audit trail refers to, as the session's snapshot has them. Only a
 * write that brings the same contents again can come to refer to one, and that raises its `uses`.
 */
export async function* unusedFiles(session: Session): AsyncGenerator<KeptFile[]> {
  const { tx, schema } = session;
  const contents = schema.builtInMember(FILE_ENTITY, 'Contents');
  for await (const page of keptFiles(tx)) {
    const files = new Map(page.map((file) => [file.reference.text, file]));
    await dropUsed(tx, files, schema.table(contents.declaredIn), schema.column(contents));
    const saved = tx.dialect.fromJson(raw('before_image'), [imageKey(schema, contents.id), 'bytes'], 'text');
    const inImage = sql`CASE WHEN ${imageHolds(session, 'before_image', contents)} THEN ${saved} END`;
    await dropUsed(tx, files, raw('sys_audit'), inImage);
    await dropAttached(tx, files);
    yield [...files.values()];
  }
}
