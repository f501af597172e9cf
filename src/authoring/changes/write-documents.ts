import { isDeepStrictEqual } from 'node:util';
import type { Diagnostic } from '../../common/diagnostic.js';
import { ModelwrightError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { plural } from '../../common/text.js';
import { Schema, Secrets } from '../../core/index.js';
import type { Session } from '../../records/index.js';
import { type Document, type DocumentKey, type Edit, newDocumentId } from '../../workspace/documents.js';
import type { Library } from '../../workspace/library.js';
import type { ChangeEffects, Proposal } from '../../workspace/write-path.js';
import type { Parts } from '../parts.js';
import { SecretMover } from '../secrets/mover.js';
import { warnOfUnset } from '../secrets/uses.js';
import { otherLanguagesOf } from './languages.js';
import { assertNoExternalReferences } from './other-languages.js';
import { warnOfWaitingJobs } from './waiting-jobs.js';

/** Without an `id`, `put` replaces or creates the document of that name. With one, it can also rename the document. */
export type DocumentWrite =
  | { readonly put: DocumentKey & Pick<Document, 'text'> & Partial<Pick<Document, 'id' | 'memberIds'>> }
  | { readonly remove: Document };

export interface DocumentsOutcome extends ChangeEffects {
  readonly warnings: readonly Diagnostic[];
  /** All documents, as read back after the change. */
  readonly documents: Library;
  /** The lines of the summary that say which credentials were moved. */
  readonly secrets: readonly string[];
}

/** Turns writes into edits, with their credentials moved out. A write that then changes nothing makes no edit. */
export function toEdits(library: Library, writes: readonly DocumentWrite[], mover: SecretMover): Edit[] {
  const leaving = new Set(writes.flatMap((write) => ('remove' in write ? write.remove.id : (write.put.id ?? []))));
  const asWritten = writes.map((write): Edit => {
    if ('remove' in write) return { document: write.remove, removed: true };
    const { language, kind, name, text } = write.put;
    const namesake = library.find(write.put);
    const id = write.put.id ?? (namesake && !leaving.has(namesake.id) ? namesake.id : newDocumentId());
    const memberIds = write.put.memberIds ?? library.get(id)?.memberIds ?? {};
    return { document: { id, language, kind, name, text, memberIds }, removed: false };
  });
  const edits = new Map(asWritten.map((edit) => [edit.document.id, edit]));
  const puts = [...edits.values()].flatMap(({ document, removed }) => (removed ? [] : [document]));
  for (const document of mover.from(puts)) {
    if (isDeepStrictEqual(document, library.get(document.id))) edits.delete(document.id);
    else edits.set(document.id, { document, removed: false });
  }
  return [...edits.values()];
}

export async function moverFor(
  parts: Parts,
  { tx, schema: { documents } }: Session,
  written: readonly Pick<Document, 'language'>[],
): Promise<SecretMover> {
  return new SecretMover({
    secrets: await Secrets.read(tx),
    documents,
    languages: await otherLanguagesOf(parts, written),
  });
}

export function describeEdit(library: Library, { document: { id, kind, name }, removed }: Edit): string {
  const previous = library.get(id);
  if (removed) return `Dropped ${kind}: ${name}`;
  if (previous && previous.name !== name) return `Renamed ${kind}: ${previous.name} to ${name}`;
  return `${previous ? 'Modified' : 'Created'} ${kind}: ${name}`;
}

function refuseNamesakes(library: Library, written: readonly Document[]): void {
  const keyOf = ({ language, kind, name }: Document): string => `${language} ${kind} ${name.toLowerCase()}`;
  const wanted = new Map(written.map((document) => [keyOf(document), document.id]));
  const languages = new Set(written.map(({ language }) => language));
  const clash = [...languages]
    .flatMap((language) => library.all(language))
    .find((document) => (wanted.get(keyOf(document)) ?? document.id) !== document.id);
  if (clash) throw new ModelwrightError('CONFLICT', `There is already a ${clash.kind} named ${clash.name}.`);
}

/** Has each language check its written documents. Returns the warnings, and throws the errors. */
export async function checkOtherDocuments(parts: Parts, next: Schema, edits: readonly Edit[]): Promise<Diagnostic[]> {
  const all = edits.flatMap(({ document, removed }) => (removed ? [] : [document]));
  const diagnostics = [...(await otherLanguagesOf(parts, all))].flatMap(([name, language]) => {
    const written = all.filter((document) => document.language === name);
    refuseNamesakes(next.documents, written);
    return language.check(written, next);
  });
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  if (errors.length === 0) return diagnostics;
  throw new ModelwrightError('INVALID_SOURCE', `${plural(errors.length, 'error')}. The first: ${errors[0]?.message}`, {
    hint: 'Nothing was changed.',
    diagnostics: errors.slice(0, LIMITS.diagnostics),
  });
}

/** A change to documents of languages other than MDL, which leaves the tables alone. */
export async function proposeWrites(
  parts: Parts,
  session: Session,
  writes: readonly DocumentWrite[],
): Promise<Proposal<DocumentsOutcome>> {
  const { tx, schema: previous } = session;
  const mover = await moverFor(
    parts,
    session,
    writes.flatMap((write) => ('put' in write ? [write.put] : [])),
  );
  const edits = toEdits(previous.documents, writes, mover);
  const carryOut = async (stored: readonly Edit[], change: number): Promise<DocumentsOutcome> => {
    const documents = previous.documents.with(stored);
    const next = new Schema(change, previous.domain, previous.layout, documents, previous.workspaceZone);
    await assertNoExternalReferences(parts, previous, stored);
    const secrets = await mover.store(tx, change);
    const warnings = [
      ...(await checkOtherDocuments(parts, next, stored)),
      ...(await warnOfWaitingJobs(tx, previous, next, stored)),
      ...mover.warnings,
      ...(await warnOfUnset(parts, stored, await Secrets.read(tx))),
    ];
    const summary = [...edits.map((edit) => describeEdit(previous.documents, edit)), ...secrets];
    return { summary, losses: [], warnings, documents, secrets };
  };
  return { edits, carryOut };
}
