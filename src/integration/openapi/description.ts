import { parse } from 'yaml';
import { decodePercents } from '../../common/assets.js';
import { ModelwrightError } from '../../common/errors.js';
import { overLimit } from '../../common/limits.js';
import { isObject, quote } from '../../common/text.js';
import { OPENAPI_LIMITS } from './limits.js';

export type Node = Readonly<Record<string, unknown>>;

const LONGEST_CHAIN = 32;

export const invalid = (message: string): ModelwrightError => new ModelwrightError('INVALID_FILE', message);

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');
export const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);

function parseText(text: string): unknown {
  const isJson = /^\{\s*"/.test(text);
  const [format, limit] = isJson ? ['JSON', OPENAPI_LIMITS.jsonCharacters] : ['YAML', OPENAPI_LIMITS.yamlCharacters];
  if (text.length > limit) throw overLimit(`The ${format} has too many characters`, limit);
  try {
    // The search for repeated keys takes quadratic time.
    const options = {
      logLevel: 'error',
      uniqueKeys: false,
      merge: true,
      maxAliasCount: OPENAPI_LIMITS.aliases,
    } as const;
    return isJson ? JSON.parse(text) : parse(text, options);
  } catch (error) {
    throw invalid(`It is not valid ${format}: ${(error as Error).message.split('\n')[0]?.replace(/:$/, '')}.`);
  }
}

/** An OpenAPI description. Nothing of it is copied, and a `$ref` is followed only when its target is needed. */
export class Description {
  readonly root: Node;

  constructor(text: string) {
    const root = parseText(text.trim());
    if (isObject(root) && 'swagger' in root) throw invalid('It is Swagger 2.0. Convert it to OpenAPI 3 first.');
    if (!isObject(root) || !/^3(\.[01](\.|$)|$)/.test(String(root.openapi)))
      throw invalid('It is not OpenAPI 3.0 or 3.1, which its "openapi" member would say.');
    this.root = root;
  }

  /** The object that a value is or refers to. Anything else reads as an empty one. */
  node(value: unknown): Node {
    let found = value;
    for (let step = 0; isObject(found) && typeof found.$ref === 'string'; step++) {
      if (step >= LONGEST_CHAIN) throw invalid(`The $ref ${quote(found.$ref)} leads in a circle.`);
      found = this.#follow(found.$ref);
    }
    return isObject(found) ? found : {};
  }

  #follow(reference: string): unknown {
    if (!reference.startsWith('#/'))
      throw invalid(`The $ref ${quote(reference)} leads to another file. Bundle the description into one first.`);
    const keys = reference
      .split('/')
      .slice(1)
      .map((key) => decodePercents(key).replaceAll('~1', '/').replaceAll('~0', '~'));
    return keys.reduce<unknown>((outer, key) => {
      if (typeof outer === 'object' && outer !== null && Object.hasOwn(outer, key)) return (outer as Node)[key];
      throw invalid(`The $ref ${quote(reference)} leads nowhere.`);
    }, this.root);
  }
}
