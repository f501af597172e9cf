import { randomBytes } from 'node:crypto';
import { cached, groupBy } from '../../common/collections.js';
import type { Diagnostic } from '../../common/diagnostic.js';
import { overLimit } from '../../common/limits.js';
import type { Replacer } from '../../common/secrets/find-credentials.js';
import {
  fillPlaceholders,
  isFormat2Mark,
  placeholderOf,
  secretNameAt,
  secretNamesIn,
  toSecretName,
} from '../../common/secrets/placeholders.js';
import { requireValue, SECRET_LIMITS, type Secrets } from '../../core/index.js';
import { replaceMdlCredentials } from '../../mdl/credentials.js';
import { fromDocument, MDL_LANGUAGE, toDocument } from '../../mdl/documents.js';
import type { Element } from '../../mdl/model/elements.js';
import { Model } from '../../mdl/model/model.js';
import type { Connection } from '../../storage/database.js';
import type { Document, DocumentKey } from '../../workspace/documents.js';
import type { Library } from '../../workspace/library.js';
import { eraseSecret, storeSecret } from '../../workspace/secrets.js';
import type { OtherLanguage } from '../parts.js';

const DRAFT_NAME = /_DRAFT_[0-9A-F]{8}$/;

/** A credential in a document. It has no value if it is a format 2 placeholder whose password is missing. */
interface Found {
  /** The secret's name, derived from where the credential was found. */
  readonly base: string;
  readonly value: string | undefined;
}

export interface MoverContext {
  readonly secrets: Secrets;
  /** The documents before the change. */
  readonly documents: Library;
  readonly languages?: ReadonlyMap<string, Pick<OtherLanguage, 'replaceCredentials'>>;
  /** The passwords of format 2, by their placeholders. */
  readonly marks?: ReadonlyMap<string, string>;
}

type Text = DocumentKey & Pick<Document, 'text'>;

const printed = new WeakMap<Element, Document>();

/** Cached, because each query of a script needs the model without credentials again. */
function documentOf(element: Element): Document {
  const document = printed.get(element) ?? toDocument(element);
  printed.set(element, document);
  return document;
}

const labelOf = ({ kind, name }: Text): string => `${kind} ${name}`;
const idOf = ({ base, value }: Found): string => `${base} ${value}`;

/**
 * Moves the credentials that are written in documents into secrets. A secret is named after where it was found, so that
 * equal models have equal texts. It keeps its name for as long as its document holds the same value.
 */
export class SecretMover {
  readonly #context: MoverContext;
  readonly #moved = new Map<string, { value: string; from: string; hosts?: string; isSetByOwner?: boolean }>();
  readonly #warnings: Diagnostic[] = [];
  readonly #fromDrafts = new Set<string>();
  /** By id, the documents of this change. */
  readonly #written = new Map<string, Document>();
  #users: Map<string, Set<string>> | undefined;

  constructor(context: MoverContext) {
    this.#context = context;
  }

  /** The model with a placeholder for each credential in the elements that differ from `base`. */
  fromModel(base: Model, model: Model): Model {
    const written = model.notIn(base).map(documentOf);
    const changed = this.from(written).filter((document, index) => document !== written[index]);
    if (changed.length === 0) return model;
    const result = new Model(model);
    for (const document of changed) result.put(fromDocument(document));
    return result;
  }

  /** A document that holds no credential is returned as it is. */
  from(documents: readonly Document[]): Document[] {
    for (const document of documents) this.#written.set(document.id, document);
    this.#users = undefined;
    return documents.map((document) => {
      const before = this.#context.documents.get(document.id);
      const own = secretNamesIn(before?.text ?? '');
      this.#followRename(before, document);
      const text = this.#move(document, own, (base, taken) => this.#freeName(document, base, own, taken));
      if (text === document.text) return document;
      this.#written.set(document.id, { ...document, text });
      return { ...document, text };
    });
  }

  /** For a data step, which is no document. Its secrets get names that no other workspace gives. */
  fromStatement(text: string): string {
    const name = `Step.${randomBytes(4).toString('hex')}`;
    const [moved] = this.from([{ id: name, language: MDL_LANGUAGE, kind: 'microflow', name, text, memberIds: {} }]);
    return moved?.text ?? text;
  }

  /** A draft must not affect the saved model, so a new value gets a separate secret until the draft is saved. */
  fromDraft(draft: Text, earlier: readonly string[]): string {
    const draftName = (base: string): string => `${base}_DRAFT_${randomBytes(4).toString('hex').toUpperCase()}`;
    return this.#move(draft, earlier.flatMap(secretNamesIn), draftName, { keepsDrafts: true });
  }

  /** The names and values that `store` would write. */
  get moved(): [name: string, value: string][] {
    return [...this.#moved].map(([name, { value }]) => [name, value]);
  }

  /** A warning for each credential that was ignored because the owner has set its secret. */
  get warnings(): readonly Diagnostic[] {
    return this.#warnings;
  }

  /** Returns a line for each secret that is new or has a new value. */
  async store(tx: Connection, change: number): Promise<string[]> {
    const lines: string[] = [];
    for (const [name, { value, from, hosts, isSetByOwner }] of this.#moved) {
      const held = this.#context.secrets.stored(name);
      await storeSecret(tx, { name, change, value, hosts: hosts ?? held?.hosts, isSetByOwner });
      lines.push(`${held?.value === undefined ? 'Created' : 'Modified'} secret: ${name} (moved out of ${from})`);
    }
    for (const name of this.#fromDrafts) await eraseSecret(tx, name, 1);
    return lines;
  }

  #move(
    document: Text,
    earlier: readonly string[],
    newName: (base: string, taken: ReadonlySet<string>) => string,
    { keepsDrafts = false } = {},
  ): string {
    const { secrets } = this.#context;
    const all = new Map<string, Found>();
    this.#replace(document, keepsDrafts, (found) => String(all.set(idOf(found), found).size));
    if (all.size === 0) return document.text;
    if (all.size > SECRET_LIMITS.perDocument && !this.#context.marks)
      throw overLimit(`The ${labelOf(document)} holds too many credentials`, SECRET_LIMITS.perDocument);
    const [names, taken] = [new Map<string, string>(), new Set(secretNamesIn(document.text))];
    const assign = (choose: (found: Found) => string | undefined): void => {
      for (const [id, found] of all) {
        const name = names.get(id) ?? choose(found);
        if (name === undefined) continue;
        names.set(id, name);
        taken.add(name);
      }
    };
    const byValue = groupBy(new Set(earlier), (name) => secrets.stored(name)?.value);
    const holding = ({ value }: Found): string[] => (value !== undefined && byValue.get(value)) || [];
    assign((found) => holding(found).find((name) => name.replace(/_\d+$/, '') === found.base || name === found.base));
    // The document may have been renamed since.
    assign((found) => holding(found).find((name) => !taken.has(name)));
    // The owner may have replaced it since, and that value must not move to another place.
    if (!keepsDrafts)
      assign(({ value = '' }) => earlier.find((name) => !taken.has(name) && secrets.hasHeld(name, value)));
    assign(({ base }) => newName(base, taken));
    for (const [id, { value }] of all) {
      const name = names.get(id) ?? '';
      if (value !== undefined) this.#offer(name, value, labelOf(document));
      if (this.#users) cached(this.#users, name, () => new Set()).add(labelOf(document));
    }
    return this.#replace(document, keepsDrafts, (found) => placeholderOf(names.get(idOf(found)) ?? ''));
  }

  #offer(name: string, value: string, from: string): void {
    const held = this.#context.secrets.stored(name);
    if (held?.value === value) return;
    // Earlier formats accepted blank and very long values, and their workspaces must still open.
    if (!this.#context.marks) requireValue(name, value);
    if (!held?.isSetByOwner || held.value === undefined) this.#moved.set(name, { value, from });
    else
      this.#warnings.push({
        severity: 'warning',
        code: 'secret',
        message: `The secret ${name} keeps the value that the owner set, not the one written in ${from}.`,
        hint: `Write ${placeholderOf(name)} there. Only "modelwright secret set ${name}" changes it.`,
      });
  }

  #replace(document: Text, keepsDrafts: boolean, replace: (found: Found) => string): string {
    const { secrets, languages, marks } = this.#context;
    const byPlace: Replacer = ({ key, value }) =>
      replace({
        base: secretNameAt(document.name, key),
        value: isFormat2Mark(value) ? marks?.get(value) : value,
      });
    if (document.language === MDL_LANGUAGE) return replaceMdlCredentials(document, byPlace);
    const text = languages?.get(document.language)?.replaceCredentials?.(document, byPlace) ?? document.text;
    if (keepsDrafts || !secretNamesIn(text).some((name) => DRAFT_NAME.test(name))) return text;
    return fillPlaceholders(text, (name) => {
      if (!DRAFT_NAME.test(name)) return placeholderOf(name);
      this.#fromDrafts.add(name);
      return replace({ base: name.replace(DRAFT_NAME, ''), value: secrets.stored(name)?.value });
    });
  }

  /** Returns the first of `NAME`, `NAME_2` and so on that the document already has, or that no other document uses. */
  #freeName(document: Document, base: string, own: readonly string[], taken: ReadonlySet<string>): string {
    this.#users ??= this.#findUsers();
    for (let count = 1; ; count++) {
      const name = count === 1 ? base : `${base}_${count}`;
      const isShared = [...(this.#users.get(name) ?? [])].some((user) => user !== labelOf(document));
      if (!taken.has(name) && (own.includes(name) || !isShared)) return name;
    }
  }

  #findUsers(): Map<string, Set<string>> {
    const users = new Map<string, Set<string>>();
    const untouched = this.#context.documents.all().filter(({ id }) => !this.#written.has(id));
    for (const document of [...untouched, ...this.#written.values()])
      for (const name of secretNamesIn(document.text)) cached(users, name, () => new Set()).add(labelOf(document));
    return users;
  }

  /** An empty constant finds its secret by its own name, so renaming the constant copies the value to the new name. */
  #followRename(before: Document | undefined, after: Document): void {
    if (before?.kind !== 'constant' || /DefaultValue: '(?!' )/.test(after.text)) return;
    const [from, to] = [toSecretName(before.name), toSecretName(after.name)];
    const { value, hosts, isSetByOwner } = this.#context.secrets.stored(from) ?? {};
    if (from !== to && value !== undefined) this.#moved.set(to, { value, hosts, isSetByOwner, from: `secret ${from}` });
  }
}
