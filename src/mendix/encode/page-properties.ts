import { sameName } from '../../common/text.js';
import type { Holder } from '../../mdl/pages/tree.js';
import type { Passage, Span } from '../../mdl/source.js';
import { stringOf } from '../../mdl/syntax/passage.js';
import type { RequireFeature } from '../capabilities.js';
import type { Json } from '../part.js';
import { valueText } from './page-values.js';

/** Gives access to a widget's properties, and at the end refuses those that were never read. */
export class WidgetProperties {
  readonly #unread: Set<Holder['properties'][number]>;
  readonly #need: RequireFeature;
  readonly #subject: string;
  readonly #at: Span;

  constructor({ properties }: Holder, subject: string, at: Span, need: RequireFeature) {
    this.#unread = new Set(properties);
    this.#need = need;
    this.#subject = subject;
    this.#at = at;
  }

  passage(key: string): Passage | undefined {
    const property = [...this.#unread].find((one) => sameName(one.key.text, key));
    if (property) this.#unread.delete(property);
    return property?.value;
  }

  text(key: string): string | undefined {
    const value = this.passage(key);
    return value && (stringOf(value) ?? valueText(value));
  }

  /** Refuses a value that `encode` cannot write, and a missing one that is `required`. */
  as<T>(key: string, encode: (text: string) => T | undefined, required = false): T | undefined {
    const text = this.text(key);
    const encoded = text === undefined ? undefined : encode(text);
    if (encoded === undefined && (required || text !== undefined)) {
      this.#need(
        'other-widgets',
        this.#at,
        `${this.#subject} with ${text === undefined ? `no ${key}` : `${key}: ${text}`}`,
      );
    }
    return encoded;
  }

  /** Plain values that the widget takes under the same names. */
  settings(keys: readonly string[]): Json {
    return Object.fromEntries(
      keys.map((key) => [key, this.text(key)?.replace(/^./, (letter) => letter.toLowerCase())]),
    );
  }

  finish(): void {
    for (const { key } of this.#unread) this.#need('other-widgets', key.at, `${key.text} of ${this.#subject}`);
  }
}
