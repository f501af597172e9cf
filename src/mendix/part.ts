import { isObject } from '../common/text.js';

export type Json = Readonly<Record<string, unknown>>;

/** The value at a JSON pointer, if there is one. */
export const valueAt = (root: unknown, path: string): unknown =>
  path
    .split('/')
    .slice(1)
    .reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);

const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);

/**
 * One element of a Mendix model, from Studio Pro's server or from a file, under the server's field names. Fields vary
 * by version, so one that is missing or has another type reads as empty.
 */
export class Part {
  readonly json: Json;

  constructor(json: unknown) {
    this.json = isObject(json) ? json : {};
  }

  /** Such as `Microflows$EndEvent`. Empty for a part that is not there. */
  get type(): string {
    return this.text('$Type');
  }

  /** Such as `EndEvent`. */
  get kind(): string {
    return this.type.slice(this.type.indexOf('$') + 1);
  }

  /** The id by which references in the same document point to it. */
  get id(): string {
    return this.text('$ID');
  }

  get name(): string {
    return this.text('name') || (this.text('$QualifiedName').split('.').at(-1) ?? '');
  }

  text(key: string): string {
    const value = this.json[key];
    return ['string', 'number', 'boolean'].includes(typeof value) ? String(value) : '';
  }

  flag(key: string, otherwise = false): boolean {
    const value = this.json[key];
    return typeof value === 'boolean' ? value : otherwise;
  }

  bytes(key: string): Buffer | undefined {
    const value = this.json[key];
    return Buffer.isBuffer(value) ? value : undefined;
  }

  has(key: string): boolean {
    return this.json[key] !== undefined && this.json[key] !== null;
  }

  part(key: string): Part {
    return new Part(this.json[key]);
  }

  parts(key: string): Part[] {
    return listOf(this.json[key]).map((item) => new Part(item));
  }

  texts(key: string): string[] {
    return listOf(this.json[key]).filter((item): item is string => typeof item === 'string' && item !== '');
  }

  /** Reads a translatable text in the given language, or else in the first language that has it. */
  translated(key: string, language = 'en_US'): string {
    const held = this.part(key);
    const translations = held.parts('translations').filter((one) => one.text('text'));
    const best = translations.find((one) => one.text('languageCode') === language) ?? translations[0];
    return this.text(key) || (best ?? held).text('text');
  }

  /** The parts directly inside it, under any key. */
  children(): Part[] {
    return Object.values(this.json)
      .flat()
      .filter(isObject)
      .map((item) => new Part(item));
  }
}
