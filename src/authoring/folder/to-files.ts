import { assertDefined } from '../../common/errors.js';
import { MDL_LANGUAGE } from '../../mdl/documents.js';
import { livesInModule } from '../../mdl/model/kinds.js';
import { HEADER } from '../../mdl/print/print-element.js';
import type { Document } from '../../workspace/documents.js';
import { otherLanguagesOf } from '../changes/languages.js';
import type { Parts } from '../parts.js';
import { fromFileName, toFileName, withDigest } from './file-names.js';

/** Texts by their paths within a folder, which have `/` on every system. */
export type Files = ReadonlyMap<string, string>;

export const MDL_EXTENSION = '.mdl';
/** The extension of a file with `{name?, memberIds?}`, which is written beside a document whose path is not enough. */
export const ABOUT_EXTENSION = '.about.json';

/** `mdl/Shop/entity/Order`. No id is written, so equal models give equal files. */
function mdlStem({ kind, name }: Document): string {
  const [module, bare] = livesInModule(kind)
    ? name.split(/\.(.*)/)
    : kind === 'module'
      ? [name, name]
      : [undefined, name];
  return [MDL_LANGUAGE, module, kind, bare].flatMap((part) => (part === undefined ? [] : [toFileName(part)])).join('/');
}

const otherStem = ({ language, kind, name }: Document): string => [language, kind, name].map(toFileName).join('/');

/** One file for each document. The same documents always give the same files. */
export async function toFiles(parts: Parts, documents: readonly Document[]): Promise<Files> {
  const languages = await otherLanguagesOf(parts, documents);
  const files = new Map<string, string>();
  const taken = new Set<string>();
  for (const document of documents) {
    const { language, kind, name, text, memberIds } = document;
    const wished = language === MDL_LANGUAGE ? mdlStem(document) : otherStem(document);
    const stem = taken.has(wished.toLowerCase()) ? withDigest(wished, name) : wished;
    taken.add(stem.toLowerCase());
    if (language === MDL_LANGUAGE) {
      files.set(stem + MDL_EXTENSION, `${HEADER}\n${text}\n`);
      continue;
    }
    files.set(stem + assertDefined(languages.get(language), language).extensionOf(kind), text);
    const about = {
      ...(fromFileName(stem.slice(stem.lastIndexOf('/') + 1)) !== name && { name }),
      ...(Object.keys(memberIds).length > 0 && { memberIds }),
    };
    if (Object.keys(about).length > 0) files.set(stem + ABOUT_EXTENSION, `${JSON.stringify(about, null, 2)}\n`);
  }
  return files;
}
