import { ModelwrightError } from '../../common/errors.js';
import { quote } from '../../common/text.js';
import { MDL_LANGUAGE } from '../../mdl/documents.js';
import type { Document } from '../../workspace/documents.js';
import type { Library } from '../../workspace/library.js';
import type { OtherLanguage, Parts } from '../parts.js';

/** Lists the flows' names, which MDL needs because it can grant and call flows. */
export const flowNames = (documents: Library): string[] => documents.all('flow', 'flow').map(({ name }) => name);

/** The languages, other than MDL, in which any of the documents is written. */
export async function otherLanguagesOf(
  { languages }: Parts,
  documents: readonly Pick<Document, 'language'>[],
): Promise<Map<string, OtherLanguage>> {
  const loaded = new Map<string, OtherLanguage>();
  for (const { language } of documents) {
    if (language === MDL_LANGUAGE || loaded.has(language)) continue;
    const load = Object.hasOwn(languages, language) ? languages[language] : undefined;
    if (!load) throw new ModelwrightError('UNSUPPORTED', `There is no language ${quote(language)}.`);
    loaded.set(language, await load());
  }
  return loaded;
}
