import type { Connection } from '../storage/database.js';
import { type Cell, type Sql, sql } from '../storage/sql.js';
import { type Document, toDocument } from './documents.js';
import { revisionOf } from './revision.js';

/** A document as one change left it. */
export interface Revision {
  readonly change: number;
  /** Its text is empty if the change removed it. */
  readonly document: Document;
  readonly removed: boolean;
}

/** One document at two versions. A side is absent if the document did not exist in that version. */
export interface Difference {
  readonly before?: Document;
  readonly after?: Document;
}

const toRevision = ([change, ...content]: Cell[]): Revision => ({
  change: Number(change),
  document: toDocument(content),
  removed: content[4] === null,
});

async function selectRevisions(tx: Connection, where: Sql): Promise<Revision[]> {
  const rows = await tx.query(sql`SELECT change_id, document_id, language, kind, name, text, member_ids
    FROM sys_revisions r WHERE ${where} ORDER BY change_id, name`);
  return rows.map(toRevision);
}

/** Oldest first. */
export function revisionsOf(tx: Connection, documentId: string): Promise<Revision[]> {
  return selectRevisions(tx, sql`document_id = ${documentId}`);
}

/** For an upgrade only: history is otherwise never changed. */
export async function rewriteRevision(tx: Connection, change: number, old: Document, next: Document): Promise<void> {
  const content = sql`text = ${next.text}, member_ids = ${JSON.stringify(next.memberIds)}`;
  await tx.execute(sql`UPDATE sys_revisions SET ${content} WHERE document_id = ${old.id} AND change_id = ${change}`);
  await tx.execute(sql`UPDATE sys_documents SET ${content} WHERE id = ${old.id} AND change_id = ${change}`);
  await tx.execute(
    sql`UPDATE sys_drafts SET base_revision = ${revisionOf(next.text)} WHERE base_revision = ${revisionOf(old.text)}`,
  );
}

/** Returns each document that was touched by a change after `from`, up to and including `to`. */
export async function differencesBetween(tx: Connection, from: number, to: number): Promise<Difference[]> {
  const statesAt = async (version: number): Promise<Map<string, Document>> => {
    const revisions = await selectRevisions(
      tx,
      sql`text IS NOT NULL AND (change_id, document_id) IN (
        SELECT max(change_id), document_id FROM sys_revisions WHERE change_id <= ${version} AND document_id IN (
          SELECT document_id FROM sys_revisions WHERE change_id > ${from} AND change_id <= ${to})
        GROUP BY document_id)`,
    );
    return new Map(revisions.map(({ document }) => [document.id, document]));
  };
  const [before, after] = [await statesAt(from), await statesAt(to)];
  return [...new Set([...before.keys(), ...after.keys()])].map((id) => ({
    before: before.get(id),
    after: after.get(id),
  }));
}

/** Lists the documents that each change after `since` touched, oldest first, under the names that they had then. */
export async function laterChanges(
  tx: Connection,
  since: number,
): Promise<{ change: number; document: Pick<Document, 'id' | 'name'> }[]> {
  const rows = await tx.query(sql`SELECT change_id, document_id, name FROM sys_revisions
    WHERE change_id > ${since} ORDER BY change_id, name`);
  return rows.map(([change, id, name]) => ({
    change: Number(change),
    document: { id: String(id), name: String(name) },
  }));
}
