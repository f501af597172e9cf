import { cached } from '../../common/collections.js';
import { uniqueNames } from '../../common/text.js';
import { UNKNOWN_TYPE } from '../../files/index.js';
import type { Domain } from '../../mdl/model/domain.js';
import { bareName } from '../../mdl/model/elements.js';
import type { Argument, BoundOperation, BoundService, Result } from '../../mdl/published/bound.js';
import { printPath, shapeOf } from '../../mdl/published/paths.js';
import { isRead } from './call-operation.js';
import { exportSchema, importSchema, type JsonSchema, schemaOfValue } from './schemas.js';

const TEXT = { type: 'string' };
const BYTES = { [UNKNOWN_TYPE]: { schema: { type: 'string', format: 'binary' } } };
const ERROR: JsonSchema = {
  type: 'object',
  properties: {
    success: { type: 'boolean' },
    error: { type: 'object', properties: { code: TEXT, message: TEXT, hint: TEXT, httpStatus: { type: 'integer' } } },
  },
};
const KEY_SCHEMES = {
  bearer: { type: 'http', scheme: 'bearer', description: 'A key or an OAuth token' },
  basic: { type: 'http', scheme: 'basic', description: 'Any name, with a key as the password' },
};
const IDEMPOTENCY_KEY = {
  name: 'Idempotency-Key',
  in: 'header',
  description: 'Makes the call safe to repeat',
  schema: TEXT,
};

class Describer {
  readonly schemas: Record<string, JsonSchema> = {};
  readonly #domain: Domain;
  readonly #service: BoundService;
  readonly #operationId = uniqueNames();
  readonly #schemaName = uniqueNames();
  readonly #nameOf = new Map<string, string>();

  constructor(domain: Domain, service: BoundService) {
    this.#domain = domain;
    this.#service = service;
    this.schemas[this.#schemaName('Error')] = ERROR;
  }

  /** A generator makes one type of each named schema. */
  #json(mapping: string, schema: JsonSchema): object {
    const name = cached(this.#nameOf, mapping + JSON.stringify(schema), () => this.#schemaName(bareName(mapping)));
    this.schemas[name] = schema;
    return { 'application/json': { schema: { $ref: `#/components/schemas/${name}` } } };
  }

  #request(argument: Argument): object | undefined {
    if (argument.from === 'text') return { 'text/plain': { schema: TEXT } };
    if (argument.from !== 'mapping') return argument.from === 'file' ? BYTES : undefined;
    const { name, root } = argument.mapping;
    return this.#json(name, importSchema(this.#domain, root, argument.type.kind === 'list'));
  }

  #response(result: Result): object | undefined {
    if (result.kind === 'value')
      return result.type.kind === 'Binary'
        ? BYTES
        : { 'text/plain': { schema: schemaOfValue(this.#domain, result.type) } };
    if (result.kind !== 'mapping') return result.kind === 'file' ? BYTES : undefined;
    const { name, root, holds, writesNulls } = result.mapping;
    const schema = exportSchema(this.#domain, root, writesNulls);
    return this.#json(name, holds === 'either' && result.isList ? { type: 'array', items: schema } : schema);
  }

  /** `template` is the path that it is listed under, whose parameters may have other names. */
  operation(operation: BoundOperation, template: BoundOperation['segments']): object {
    const { microflow, method, resource, segments, isDeprecated, result } = operation;
    const inPath = template.flatMap(({ text, isParameter }, index) => {
      const argument = operation.arguments.find((one) => one.from === 'path' && one.name === segments[index]?.text);
      const schema = argument ? schemaOfValue(this.#domain, argument.type) : TEXT;
      return isParameter ? { name: text, in: 'path', required: true, schema } : [];
    });
    const others = operation.arguments.flatMap((one) =>
      one.from === 'query' || one.from === 'header'
        ? { name: one.name, in: one.from, schema: schemaOfValue(this.#domain, one.type) }
        : [],
    );
    const takesKey = !isRead(method) && !this.#service.authentication.admitsGuests;
    const parameters = [...inPath, ...others, ...(takesKey ? [IDEMPOTENCY_KEY] : [])];
    const [content] = operation.arguments.flatMap((one) => this.#request(one) ?? []);
    const error = { 'application/json': { schema: { $ref: '#/components/schemas/Error' } } };
    return {
      operationId: this.#operationId(bareName(microflow.name.text)),
      tags: resource ? [resource] : undefined,
      description: microflow.documentation,
      deprecated: isDeprecated || undefined,
      parameters,
      requestBody: content && { required: true, content },
      responses: {
        '200': { description: 'Success', content: this.#response(result) },
        default: { description: 'An error', content: error },
      },
    };
  }
}

/** The headers and query values that the service's own microflow takes as credentials. */
const microflowSchemes = ({ authentication }: BoundService): Record<string, object> =>
  Object.fromEntries(
    authentication.microflow?.arguments.flatMap((one) =>
      'name' in one
        ? [[`by_${one.name.replace(/[^\w.-]/g, '_')}`, { type: 'apiKey', in: one.from, name: one.name }]]
        : [],
    ) ?? [],
  );

/** The service in OpenAPI 3.0, which more generators read than 3.1. */
export function describeService(domain: Domain, service: BoundService, baseUrl: string): object {
  const { title, version, element, base, authentication } = service;
  const describer = new Describer(domain, service);
  const templates = new Map<string, BoundOperation['segments']>();
  const paths: Record<string, object> = {};
  for (const operation of service.operations.filter((one) => one.kind === 'operation')) {
    const template = cached(templates, shapeOf(operation.segments), () => operation.segments);
    const path = printPath(template.slice(base.length));
    paths[path] = { ...paths[path], [operation.method.toLowerCase()]: describer.operation(operation, template) };
  }
  const own = microflowSchemes(service);
  const alternatives = [['bearer'], ['basic'], Object.keys(own)].filter((names) => names.length > 0);
  return {
    openapi: '3.0.3',
    info: { title, version, description: element.documentation },
    servers: [{ url: baseUrl + encodeURI(printPath(base)) }],
    security: authentication.admitsGuests
      ? []
      : alternatives.map((names) => Object.fromEntries(names.map((name) => [name, []]))),
    paths,
    components: {
      securitySchemes: authentication.admitsGuests ? {} : { ...KEY_SCHEMES, ...own },
      schemas: describer.schemas,
    },
  };
}
