import { fromDocument, toDocument } from '../../mdl/documents.js';
import { queryColumn } from '../../storage/database.js';
import { raw } from '../../storage/sql.js';
import type { Transaction } from '../../storage/transaction.js';
import { revisionsOf, rewriteRevision } from '../../workspace/history.js';

const KIND = 'published rest service';

/**
 * Up to format 6 these services were stored but not served, so none may open now unless its owner says so. Every revision
 * is turned off, so that no diff shows it and no revert turns one on.
 */
export async function turnStoredServicesOff(tx: Transaction): Promise<void> {
  const services = raw(`SELECT DISTINCT document_id FROM sys_revisions WHERE language = 'mdl' AND kind = '${KIND}'`);
  for (const id of await queryColumn(tx, services)) {
    for (const { change, document, removed } of await revisionsOf(tx, String(id))) {
      if (removed) continue;
      const text = `${document.text}\nalter ${KIND} ${document.name} set Enabled = false;`;
      await rewriteRevision(tx, change, document, toDocument(fromDocument({ ...document, text })));
    }
  }
}
