import { cached } from '../../common/collections.js';
import type { Diagnostic } from '../../common/diagnostic.js';
import { secretNamesIn, toSecretName } from '../../common/secrets/placeholders.js';
import { listSome } from '../../common/text.js';
import { howToSet, isLeftEmpty, type Secrets, secretsInEnvironment } from '../../core/index.js';
import { MDL_LANGUAGE } from '../../mdl/documents.js';
import type { Session } from '../../records/index.js';
import type { Document, Edit } from '../../workspace/documents.js';
import { listAllDrafts } from '../../workspace/drafts.js';
import { otherLanguagesOf } from '../changes/languages.js';
import type { Parts } from '../parts.js';

type Text = Omit<Document, 'id' | 'memberIds'>;

/** Maps each secret's name to the documents that use it. A computed name counts as a use of all `known` secrets. */
async function usesIn(
  parts: Parts,
  documents: readonly Text[],
  known: readonly string[],
): Promise<Map<string, string[]>> {
  const candidates = documents.filter(({ text }) => text.includes('secret'));
  const languages = await otherLanguagesOf(parts, candidates);
  const uses = new Map<string, string[]>();
  for (const document of candidates) {
    const called =
      document.language === MDL_LANGUAGE ? [] : languages.get(document.language)?.secretsCalledIn?.(document);
    for (const name of new Set([...secretNamesIn(document.text), ...(called === 'any' ? known : (called ?? []))]))
      cached(uses, name, () => []).push(`${document.kind} ${document.name}`);
  }
  return uses;
}

/** Finds the uses of secrets in the model and in everyone's drafts. */
export async function secretUses(
  parts: Parts,
  { tx, schema }: Session,
  secrets: Secrets,
): Promise<Map<string, string[]>> {
  const drafts = (await listAllDrafts(tx)).map((draft) => ({ ...draft, kind: `draft of ${draft.kind}` }));
  const known = [...secrets.storedNames(), ...secretsInEnvironment().map(([name]) => name)];
  const uses = await usesIn(parts, [...schema.documents.all(), ...drafts], known);
  for (const { name } of schema.domain.model.all('constant').filter(isLeftEmpty)) {
    const own = toSecretName(name.text);
    if (known.includes(own)) cached(uses, own, () => []).push(`constant ${name.text}`);
  }
  return uses;
}

/** Warns of the secrets that the written documents need and this workspace lacks. */
export async function warnOfUnset(parts: Parts, edits: readonly Edit[], secrets: Secrets): Promise<Diagnostic[]> {
  const written = edits.flatMap(({ document, removed }) => (removed ? [] : [document]));
  return [...(await usesIn(parts, written, []))]
    .filter(([name]) => !secrets.find(name))
    .map(([name, users]) => ({
      severity: 'warning',
      code: 'secret-not-set',
      message: `The secret ${name} is not set. It is used by ${listSome(users, 5)}.`,
      hint: howToSet(name),
    }));
}
