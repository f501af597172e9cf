import { LIMITS, overLimit } from '../../common/limits.js';
import { memoizeByObject } from '../../common/memoize.js';
import { hasPlaceholder } from '../../common/secrets/placeholders.js';
import { isObject, sameName, uniqueNames } from '../../common/text.js';
import { printString } from '../../mdl/print/print-xpath.js';
import { Description, invalid, listOf, type Node, textOf } from './description.js';
import { OPENAPI_LIMITS } from './limits.js';

export interface ClientOptions {
  /** Where the description was fetched from. A relative server is relative to this. */
  readonly url?: string;
  /** The statement gives a user and a password. */
  readonly hasCredentials: boolean;
  /** The operations that the statement writes itself. They take the place of the description's. */
  readonly ownOperations: readonly string[];
}

export interface WrittenClient {
  readonly baseUrl?: string;
  /** Each as MDL. */
  readonly operations: readonly string[];
  /** What the client lacks. */
  readonly notes: readonly string[];
}

interface Parameter {
  readonly name: string;
  readonly place: string;
  readonly type: string;
  /** What stands before the value in a header. */
  readonly prefix?: string;
}

const METHODS = ['get', 'post', 'put', 'patch', 'delete', 'head', 'options'];
/** OpenAPI says that parameters with these names are ignored. */
const IGNORED_HEADERS = /^(accept|content-type|authorization)$/i;
const JSON_TYPE = /^application\/(.+\+)?json\b/i;

function identifierOf(text: string): string {
  const name = text
    .replace(/\W+/g, '_')
    .replace(/^_+|_$/g, '')
    .slice(0, LIMITS.nameLength - 10);
  return /^[A-Za-z]/.test(name) ? name : `n${name}`;
}

/** A date is text here, so that it is sent in the form that the service asks for. */
function typeOf(schema: Node): string {
  const type = [schema.type].flat().find((one) => one !== 'null');
  if (type === 'integer') return schema.format === 'int32' ? 'Integer' : 'Long';
  return type === 'number' ? 'Decimal' : type === 'boolean' ? 'Boolean' : 'String';
}

class ClientWriter {
  readonly notes = new Set<string>();
  readonly #description: Description;
  readonly #options: ClientOptions;
  #parameters = 0;

  constructor(description: Description, options: ClientOptions) {
    this.#description = description;
    this.#options = options;
  }

  baseUrl(): string | undefined {
    const [description, { url }] = [this.#description, this.#options];
    const server = description.node(listOf(description.root.servers)[0]);
    const variables = description.node(server.variables);
    const fill = (_: string, name: string): string =>
      String(description.node(variables[name]).default ?? '').slice(0, LIMITS.nameLength);
    const address = (textOf(server.url) || '/').replace(/\{([^{}]*)\}/g, fill);
    return URL.canParse(address, url) ? new URL(address, url).href.replace(/\/$/, '') : undefined;
  }

  /** The first of the operation's ways to authenticate that a parameter can carry. */
  #credentials(operation: Node): Parameter[] {
    const { root } = this.#description;
    const node = (value: unknown): Node => this.#description.node(value);
    const schemes = node(node(root.components).securitySchemes);
    const ways = this.#counted(listOf(operation.security ?? root.security)).map((way) =>
      this.#counted(Object.keys(node(way))).map((name) => node(schemes[name])),
    );
    const isBasic = ({ scheme }: Node): boolean => /^basic$/i.test(textOf(scheme));
    const usable = ways.find((way) => way.some(isBasic) === this.#options.hasCredentials);
    if (!usable && ways.length > 0 && !this.#options.hasCredentials)
      this.notes.add(
        'The service asks for a password. Add: Authentication: basic (Username: @Module.User, Password: @Module.Password).',
      );
    return (usable ?? ways[0] ?? []).flatMap((scheme): Parameter[] => {
      if (scheme.type === 'apiKey') return [{ name: textOf(scheme.name), place: textOf(scheme.in), type: 'String' }];
      const takesToken = !isBasic(scheme) && scheme.type !== 'mutualTLS' && !this.#options.hasCredentials;
      return takesToken ? [{ name: 'Authorization', place: 'header', type: 'String', prefix: 'Bearer ' }] : [];
    });
  }

  /** Aliases and references let a small text repeat a long list many times. */
  #counted<T>(items: readonly T[]): readonly T[] {
    this.#parameters += items.length;
    if (this.#parameters > OPENAPI_LIMITS.parameters)
      throw overLimit('It has too many parameters', OPENAPI_LIMITS.parameters);
    return items;
  }

  #parametersOf(path: string, item: Node, operation: Node): Parameter[] {
    const declared = this.#counted([...listOf(item.parameters), ...listOf(operation.parameters)])
      .map((one) => this.#description.node(one))
      .map((one) => ({
        name: textOf(one.name),
        place: textOf(one.in),
        type: typeOf(this.#description.node(one.schema)),
      }))
      .filter(({ name, place }) => place !== 'header' || !IGNORED_HEADERS.test(name));
    const inPath = Array.from(path.matchAll(/\{([^{}]+)\}/g), ([, name = '']) => ({
      name,
      place: 'path',
      type: 'String',
    }));
    const all = [...inPath, ...declared, ...this.#credentials(operation)];
    if (all.some(({ name }) => name.length > LIMITS.nameLength))
      throw overLimit("A parameter's name has too many characters", LIMITS.nameLength);
    if (all.some(({ place }) => place === 'cookie')) this.notes.add('Parameters in cookies are left out.');
    // A later one replaces an earlier one, as an operation's does its path's.
    return [...new Map(all.map((one) => [`${one.place} ${one.name}`, one])).values()];
  }

  /** The media type to use, JSON if there is a choice, and the kind of content that it is. */
  #content(holder: unknown): [kind: string, mediaType?: string] {
    const types = this.#mediaTypes(this.#description.node(this.#description.node(holder).content));
    const type = types.find((one) => JSON_TYPE.test(one)) ?? types[0];
    if (type === undefined) return ['none'];
    const kind = JSON_TYPE.test(type)
      ? 'json'
      : /^text\/|xml|urlencoded|^multipart\/|^\*/i.test(type)
        ? 'string'
        : 'file';
    return [kind, /^[\w.+-]{1,50}\/[\w.+-]{1,100}$/.test(type) ? type : undefined];
  }

  readonly #mediaTypes = memoizeByObject((content: Node) => Object.keys(content).slice(0, 50));

  operation(name: string, path: string, method: string, item: Node): string {
    const operation = this.#description.node(item[method]);
    const unique = uniqueNames();
    const parameters = this.#parametersOf(path, item, operation).map((one) => ({
      ...one,
      variable: unique(one.prefix ? 'token' : identifierOf(one.name)),
    }));
    const at = (place: string): typeof parameters => parameters.filter((one) => one.place === place);
    const responses = this.#description.node(operation.responses);
    const [response, accept] = this.#content(
      responses['200'] ?? responses['201'] ?? responses['202'] ?? responses['2XX'],
    );
    const [body, contentType] = method === 'get' || method === 'head' ? ['none'] : this.#content(operation.requestBody);
    const template = path.replace(
      /\{([^{}]+)\}/g,
      (_, key: string) => `{${at('path').find((one) => one.name === key)?.variable}}`,
    );
    const lists = {
      Parameters: [...at('path'), ...at('header')].map(({ variable, type }) => `$${variable}: ${type}`),
      Query: at('query').map(
        ({ name, variable, type }) => `$${variable}: ${type}${name === variable ? '' : ` as ${printString(name)}`}`,
      ),
      Headers: [
        ...Object.entries({ Accept: accept, 'Content-Type': contentType }).flatMap(([key, value]) =>
          value ? `'${key}': '${value}'` : [],
        ),
        ...at('header').map(({ name, variable, prefix = '' }) => `${printString(name)}: '${prefix}{${variable}}'`),
      ],
    };
    const properties = [
      `Method: ${method}`,
      `Path: ${printString(template)}`,
      ...Object.entries(lists).flatMap(([key, items]) => (items.length > 0 ? `${key}: (${items.join(', ')})` : [])),
      ...(body === 'none' ? [] : [`Body: ${body} from $Body`]),
      `Response: ${response === 'none' ? response : `${response} as $Response`}`,
    ];
    return `operation ${name} {\n${properties.join(',\n')}\n}`;
  }
}

/** Turns an OpenAPI description into the parts of a REST client. It makes no entities and no mappings. */
export function writeClient(text: string, options: ClientOptions): WrittenClient {
  const description = new Description(text);
  const writer = new ClientWriter(description, options);
  const unique = uniqueNames();
  const operations: string[] = [];
  for (const [path, value] of Object.entries(description.node(description.root.paths))) {
    const item = path.startsWith('/') ? description.node(value) : {};
    for (const method of METHODS.filter((one) => isObject(item[one]))) {
      if (operations.length >= OPENAPI_LIMITS.operations)
        throw overLimit('It has too many operations', OPENAPI_LIMITS.operations);
      const id = textOf(description.node(item[method]).operationId).slice(0, LIMITS.nameLength);
      const name = unique(identifierOf(id || `${method} ${path}`));
      if (!options.ownOperations.some((own) => sameName(own, name)))
        operations.push(writer.operation(name, path, method, item));
    }
  }
  if (operations.length + options.ownOperations.length === 0) throw invalid('It describes no operation.');
  const baseUrl = writer.baseUrl();
  // Another party's text must not make us send it one of our secrets.
  if ([baseUrl ?? '', ...operations].some(hasPlaceholder)) throw invalid('It holds the placeholder of a secret.');
  return { baseUrl, operations, notes: [...writer.notes] };
}
