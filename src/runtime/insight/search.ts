import { ModelwrightError } from '../../common/errors.js';
import { quote, sameName } from '../../common/text.js';
import { livesInModule } from '../../mdl/model/kinds.js';
import type { Document } from '../../workspace/documents.js';
import { type Hit, type SearchQuery, search } from '../../workspace/search.js';
import { guestLanguagesOf } from '../changes/languages.js';
import type { Parts } from '../parts.js';
import type { Schema } from '../schema/schema.js';

const searchables = new WeakMap<Document, Document>();

export async function searchDocuments(
  parts: Parts,
  { documents }: Schema,
  query: SearchQuery & { readonly language?: string; readonly kind?: string },
): Promise<Hit<Document>[]> {
  const { kind } = query;
  const ofLanguage = documents.all(query.language);
  const all = ofLanguage.filter((document) => kind === undefined || sameName(document.kind, kind));
  if (kind !== undefined && all.length === 0 && !livesInModule(kind.toLowerCase())) {
    const kinds = [...new Set(ofLanguage.map((document) => document.kind))].sort();
    throw new ModelwrightError('INVALID_ARGUMENT', `No document is of the kind ${quote(kind)}.`, {
      hint: `The kinds here: ${kinds.join(', ') || 'none'}.`,
    });
  }
  const languages = await guestLanguagesOf(parts, all);
  const searchable = (document: Document): Document => {
    const language = languages.get(document.language);
    if (!language?.searchText) return document;
    const known = searchables.get(document) ?? { ...document, text: language.searchText(document) };
    searchables.set(document, known);
    return known;
  };
  return search(all.map(searchable), query);
}
