import type { Diagnostic } from '../common/diagnostic.js';
import type { Replacer } from '../common/secrets/find-credentials.js';
import type { Document } from './documents.js';

/** A document's use of something else. */
export interface Reference {
  /** The name of the document that is used or, for one of its members, that name, a dot and the member's name. */
  readonly name: string;
  /** What the target is: a document's kind, or a member's, such as `attribute`. */
  readonly kind: string;
  /** The target's language, where it is not the user's own. */
  readonly language?: string;
  /** How it is used, in a word such as `call` or `retrieve`. */
  readonly use: string;
  readonly line?: number;
}

/** Names as in `Reference`. A member has an entry of its own only when its own name changes. */
export interface Rename {
  readonly kind: string;
  readonly from: string;
  readonly to: string;
}

/** How a language joins the workspace. `Version` is the version of the workspace that a document is read against. */
export interface Language<Version> {
  /** Of its documents' files in an exported folder, with the dot. */
  extensionOf(kind: string): string;
  /** Runs on every write, revert and import, against the version that would result. An error refuses the change. */
  check(written: readonly Document[], version: Version): readonly Diagnostic[];
  references(document: Document, version: Version): readonly Reference[];
  /** The text after things of the application's model have been renamed. It is read against the version before. */
  rename?(document: Document, renames: readonly Rename[], version: Version): string;
  /** The text with each credential that is written in it replaced. */
  replaceCredentials?(document: Pick<Document, 'kind' | 'name' | 'text'>, replace: Replacer): string;
  /** The secrets that it uses otherwise than by a placeholder. */
  secretsCalledIn?(document: Pick<Document, 'kind' | 'name' | 'text'>): readonly string[] | 'any';
  /** What a search reads, where the stored text is mostly markup. */
  searchText?(document: Document): string;
}
