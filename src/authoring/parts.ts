import type { Schema } from '../core/index.js';
import type { Language } from '../workspace/language.js';

/** A language other than MDL. Its documents are read against a `Schema`: `documents`, and the MDL `domain`. */
export type OtherLanguage = Language<Schema>;

/** The languages that the layers above provide. Each is loaded when it is first needed. */
export interface Parts {
  readonly languages: Readonly<Record<string, () => Promise<OtherLanguage>>>;
}
