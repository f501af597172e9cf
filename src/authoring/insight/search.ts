import { quote, sameName } from '../../common/text.js';
import type { Schema } from '../../core/index.js';
import type { Document } from '../../workspace/documents.js';
import { type Hit, type SearchQuery, search, searchByPattern } from '../../workspace/search.js';
import { otherLanguagesOf } from '../changes/languages.js';
import type { Parts } from '../parts.js';

const searchables = new WeakMap<Document, Document>();

/** Returns a note if no document has this kind, so that a misspelt kind is not mistaken for a search without hits. */
export function noteOnKind({ documents }: Schema, kind: string, language?: string): string | undefined {
  const kinds = [...new Set(documents.all(language).map((document) => document.kind))].sort();
  if (kinds.some((one) => sameName(one, kind))) return undefined;
  return `No document is of the kind ${quote(kind)}. The kinds here: ${kinds.join(', ') || 'none'}.`;
}

export async function searchDocuments(
  parts: Parts,
  { documents }: Schema,
  query: SearchQuery & { readonly language?: string; readonly kind?: string },
): Promise<Hit<Document>[]> {
  const { kind } = query;
  const all = documents.all(query.language).filter((document) => kind === undefined || sameName(document.kind, kind));
  const languages = await otherLanguagesOf(parts, all);
  const searchable = (document: Document): Document => {
    const language = languages.get(document.language);
    if (!language?.searchText) return document;
    const known = searchables.get(document) ?? { ...document, text: language.searchText(document) };
    searchables.set(document, known);
    return known;
  };
  return (query.regex ? searchByPattern : search)(all.map(searchable), query);
}
