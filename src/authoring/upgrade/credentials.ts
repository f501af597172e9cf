import { isDistinctive, Scrubber } from '../../common/secrets/scrub.js';
import { Secrets } from '../../core/index.js';
import { type Connection, optionalText } from '../../storage/database.js';
import { UNMOVED_SECRETS_NOTE } from '../../storage/format-3.js';
import { raw, sql } from '../../storage/sql.js';
import { type Document, toDocument } from '../../workspace/documents.js';
import { rewriteRevision } from '../../workspace/history.js';
import { Library } from '../../workspace/library.js';
import { readNotes, writeNote } from '../../workspace/notes.js';
import { otherLanguagesOf } from '../changes/languages.js';
import type { OtherLanguage, Parts } from '../parts.js';
import { SecretMover } from '../secrets/mover.js';

// Formats 1 and 2 left credentials in documents, and kept passwords among the notes.

const PASSWORD_NOTES = 'password/';
/** Only these languages can hold a credential. */
const LANGUAGES = raw(`language IN ('mdl', 'flow')`);

interface Upgrade {
  readonly tx: Connection;
  readonly languages: ReadonlyMap<string, OtherLanguage>;
  readonly marks: ReadonlyMap<string, string>;
  readonly values: Set<string>;
}

/** Replays the history, so that each change gets the secrets that it would have made today. */
async function moveFromHistory({ tx, languages, marks, values }: Upgrade): Promise<Library> {
  const changes = await tx.query(
    sql`SELECT DISTINCT change_id FROM sys_revisions WHERE ${LANGUAGES} ORDER BY change_id`,
  );
  let [documents, secrets] = [new Library(), new Secrets()];
  for (const change of changes.map(([id]) => Number(id))) {
    const own = await tx.query(sql`SELECT document_id, language, kind, name, text, member_ids
      FROM sys_revisions WHERE change_id = ${change} AND ${LANGUAGES} ORDER BY name`);
    const written = own.filter((row) => row[4] !== null).map(toDocument);
    const gone = own.filter((row) => row[4] === null).map((row) => ({ document: toDocument(row), removed: true }));
    const mover = new SecretMover({ secrets, documents, languages, marks });
    const moved = mover.from(written);
    for (const [index, document] of moved.entries()) {
      const old = written[index] as Document;
      if (document !== old) await rewriteRevision(tx, change, old, document);
    }
    for (const [, value] of mover.moved) values.add(value);
    if ((await mover.store(tx, change)).length > 0) secrets = await Secrets.read(tx);
    documents = documents.with([...gone, ...moved.map((document) => ({ document, removed: false }))]);
  }
  return documents;
}

async function moveFromDrafts({ tx, languages, values }: Upgrade, documents: Library): Promise<void> {
  const secrets = await Secrets.read(tx);
  const rows = await tx.query(sql`SELECT holder, language, kind, name, text, '{}' FROM sys_drafts WHERE ${LANGUAGES}`);
  for (const draft of rows.map(toDocument)) {
    const { id: holder, language, kind, name } = draft;
    const mover = new SecretMover({ secrets, documents, languages });
    const text = mover.fromDraft(draft, [documents.find(draft)?.text ?? '']);
    for (const [, value] of mover.moved) values.add(value);
    await mover.store(tx, 0);
    await tx.execute(sql`UPDATE sys_drafts SET text = ${text}
      WHERE holder = ${holder} AND language = ${language} AND kind = ${kind} AND name = ${name}`);
  }
}

/** A change's message may quote a credential, and its details may show an attribute's default. */
async function scrubChanges({ tx, values }: Upgrade): Promise<void> {
  const scrubber = new Scrubber([...values].filter(isDistinctive));
  for (const row of await tx.query(raw('SELECT message, consequences, id FROM sys_changes'))) {
    const [message, consequences] = row.map(optionalText);
    const [cleanMessage = null, cleanConsequences = null] = [
      message && scrubber.text(message),
      consequences && JSON.stringify(scrubber.json(JSON.parse(consequences))),
    ];
    if (cleanMessage === (message ?? null) && cleanConsequences === (consequences ?? null)) continue;
    await tx.execute(
      sql`UPDATE sys_changes SET message = ${cleanMessage}, consequences = ${cleanConsequences} WHERE id = ${Number(row[2])}`,
    );
  }
}

export async function moveOldCredentials(tx: Connection, parts: Parts): Promise<void> {
  if ((await readNotes(tx, UNMOVED_SECRETS_NOTE)).size === 0) return;
  const notes = await readNotes(tx, PASSWORD_NOTES);
  const marks = new Map([...notes].map(([name, value]) => [name.slice(PASSWORD_NOTES.length), value]));
  const used = await tx.query(sql`SELECT language FROM sys_revisions WHERE ${LANGUAGES}
      UNION SELECT language FROM sys_drafts WHERE ${LANGUAGES}`);
  const languages = await otherLanguagesOf(
    parts,
    used.map(([language]) => ({ language: String(language) })),
  );
  const upgrade = { tx, languages, marks, values: new Set(marks.values()) };
  await moveFromDrafts(upgrade, await moveFromHistory(upgrade));
  await scrubChanges(upgrade);
  for (const name of [...notes.keys(), UNMOVED_SECRETS_NOTE]) await writeNote(tx, name, null);
}
