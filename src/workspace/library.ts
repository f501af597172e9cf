import { cached } from '../common/collections.js';
import { compareText } from '../common/text.js';
import type { Document, DocumentKey, Edit } from './documents.js';

const keyOf = ({ language, kind, name }: DocumentKey): string => `${language}\n${kind}\n${name.toLowerCase()}`;

/**
 * All documents of one version of the workspace. It is immutable, and unchanged documents keep their identity across
 * versions, so both can be keys of a WeakMap that caches derived data.
 */
export class Library {
  readonly #byId: ReadonlyMap<string, Document>;
  readonly #lists = new Map<string, readonly Document[]>();
  #byName: ReadonlyMap<string, Document> | undefined;

  constructor(byId: ReadonlyMap<string, Document> = new Map()) {
    this.#byId = byId;
  }

  with(edits: readonly Edit[]): Library {
    const byId = new Map(this.#byId);
    for (const { document, removed } of edits) {
      if (removed) byId.delete(document.id);
      else byId.set(document.id, document);
    }
    return new Library(byId);
  }

  ids(): Iterable<string> {
    return this.#byId.keys();
  }

  get(id: string): Document | undefined {
    return this.#byId.get(id);
  }

  /** Finds a document by name, ignoring case. */
  find(key: DocumentKey): Document | undefined {
    this.#byName ??= new Map([...this.#byId.values()].map((document) => [keyOf(document), document]));
    return this.#byName.get(keyOf(key));
  }

  /** Lists the documents, sorted by name. */
  all(language?: string, kind?: string): readonly Document[] {
    return cached(this.#lists, `${language}\n${kind}`, () =>
      [...this.#byId.values()]
        .filter((one) => (language ?? one.language) === one.language && (kind ?? one.kind) === one.kind)
        .sort((a, b) => compareText(a.name, b.name) || compareText(a.kind, b.kind)),
    );
  }
}
