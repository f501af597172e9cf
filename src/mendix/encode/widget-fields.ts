import { sameName, shorten } from '../../common/text.js';
import { plainValue } from '../../mdl/pages/find-widgets.js';
import { type Holder, meantKey, type Property, type Widget } from '../../mdl/pages/tree.js';
import type { Span } from '../../mdl/source.js';
import type { RequireFeature } from '../capabilities.js';
import type { Json } from '../part.js';

/** Puts a value at a path such as `appearance/class`, and makes the objects on the way. */
export function putAt(json: Json, path: string, value: unknown): void {
  const keys = path.split('/');
  const last = keys.pop() ?? '';
  let holder = json as Record<string, unknown>;
  for (const key of keys) {
    holder[key] ??= {};
    holder = holder[key] as Record<string, unknown>;
  }
  holder[last] = value;
}

export interface FieldsOptions {
  readonly subject: string;
  readonly at: Span;
  readonly need: RequireFeature;
  /** The keys to write, for a widget that is there. Without them, the whole widget is written. */
  readonly only?: readonly string[];
}

/** Collects the fields of a widget, and refuses each property that none of them has taken. */
export class WidgetFields {
  /** By path. */
  readonly values = new Map<string, unknown>();
  readonly #all: readonly Property[];
  readonly #unread: Set<Property>;
  readonly #options: FieldsOptions;

  constructor({ properties }: Pick<Holder, 'properties'>, options: FieldsOptions) {
    const { only } = options;
    this.#all = properties;
    this.#unread = new Set(properties.filter(({ key }) => only?.some((one) => sameName(one, key.text)) ?? true));
    this.#options = options;
  }

  get isWhole(): boolean {
    return !this.#options.only;
  }

  get json(): Json {
    const json = {};
    for (const [path, value] of this.values) putAt(json, path, value);
    return json;
  }

  /** Marks properties as written. `keys` are separated by spaces. */
  take(keys: string): Property[] {
    const wanted = keys.toLowerCase().split(' ');
    return [...this.#unread].filter((one) => wanted.includes(meantKey(one).toLowerCase()) && this.#unread.delete(one));
  }

  /** A field that every new widget has. An undefined value is refused. */
  put(keys: string, path: string, value: unknown): void {
    this.#write(this.take(keys), path, value, this.isWhole);
  }

  /** A field for which Studio Pro has a default. */
  optional(keys: string, path: string, value: unknown): void {
    this.#write(this.take(keys), path, value, false);
  }

  /** A text, which may have `…Params`. `others` are further keys that it is made from. */
  text(keys: string, path: string, value: unknown, others = ''): void {
    const stated = this.#all.find((one) => keys.split(' ').some((key) => sameName(key, one.key.text)));
    const taken = this.take(`${keys} ${keys.replace(/\w+/g, '$&Params')} ${others}`);
    // Of a widget that is there we know only what the script states, and a text that cannot be bound is empty.
    const isKnown = stated ? value !== '' || !plainValue(stated.value) : this.isWhole;
    this.#write(taken, path, isKnown ? value : undefined, this.isWhole);
  }

  /** A field that no property stands for. */
  fixed(path: string, value: unknown): void {
    if (this.isWhole) this.values.set(path, value);
  }

  list(path: string, widgets: readonly Widget[], encode: (widget: Widget) => Json): void {
    if (this.isWhole) this.values.set(path, widgets.map(encode));
  }

  refuse(what: string, at = this.#options.at): void {
    this.#options.need('other-widgets', at, `${this.#options.subject}${what}`);
  }

  finish(): this {
    for (const { key } of this.#unread) this.refuse(` with ${key.text}`, key.at);
    return this;
  }

  #write(taken: readonly Property[], path: string, value: unknown, isAlways: boolean): void {
    const [first] = taken;
    if (!first && !isAlways) return;
    if (value !== undefined) this.values.set(path, value);
    else if (first) this.refuse(` with ${first.key.text}: ${shorten(first.value.text, 80)}`, first.key.at);
    else this.refuse(` without its ${path.replace(/^.*[/:]/, '')}`);
  }
}
