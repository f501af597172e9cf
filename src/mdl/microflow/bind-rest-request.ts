import { sameName } from '../../common/text.js';
import { bindRestClient } from '../mappings/bind-rest-client.js';
import type { RequestText, RestOperation, RestParameter } from '../mappings/bound.js';
import { FILE_ENTITY } from '../model/domain.js';
import { unknownName } from '../problems.js';
import { bindExpression } from './bind-expression.js';
import { misuse, readExported, readFile, readParameter, requireDocument, usable } from './bind-mapping-use.js';
import type { BoundExpression, BoundRestCall, ValueType } from './bound.js';
import { type BindContext, CannotRun } from './context.js';
import type { WrittenRequest } from './parse-mapping-activity.js';
import { DECIMAL, EMPTY, fits, INTEGER, literal, STRING, typeOfData, UNKNOWN } from './types.js';

// `send rest request` becomes a REST call whose texts are expressions, so that it treats secrets in the same way.

/** How a value is written into a request, so that it stays one value there. */
export type RequestEncoding = 'plain' | 'segment' | 'form' | 'json-text' | 'json-value' | 'xml';

type Values = ReadonlyMap<RestParameter, BoundExpression>;

const text = (value: string): BoundExpression => literal(STRING, value);
const call = (name: string, ...given: BoundExpression[]): BoundExpression => ({
  kind: 'function',
  name,
  arguments: given,
  type: STRING,
});

/** `encodingAfter` is given the fixed text that comes before a value. */
function filled(
  context: BindContext,
  parts: RequestText,
  values: Values,
  encodingAfter: (before: string) => RequestEncoding = () => 'plain',
): BoundExpression {
  let before = '';
  const expressions = parts.map((part) => {
    if (typeof part === 'string') {
      before += part;
      return text(part);
    }
    const value: BoundExpression =
      'kind' in part
        ? { kind: 'constant', constant: part, type: typeOfData(context.domain, part.type) }
        : (values.get(part) ?? literal(EMPTY, null));
    return call('requestValue', text(encodingAfter(before)), value);
  });
  return call('requestText', ...expressions);
}

function bindValues(context: BindContext, request: WrittenRequest, { name, parameters, path }: RestOperation): Values {
  const values = new Map<RestParameter, BoundExpression>();
  for (const { name: given, value } of request.arguments) {
    const parameter = parameters.find((one) => sameName(one.name, given.text));
    if (!parameter) throw unknownName('parameter', given, () => parameters.map((one) => one.name), ` of ${name}`);
    if (values.has(parameter)) throw misuse(given, `${given.text} is given twice.`);
    const { type } = parameter;
    // Whatever has one value can be written as text.
    const bound = bindExpression(context, value, type.kind === 'String' ? undefined : { type, what: given.text });
    if ('entity' in bound.type) throw misuse(given, `${given.text} takes one value, and no object.`);
    values.set(parameter, bound);
  }
  const missing = parameters.find((one) => path.includes(one) && !values.has(one));
  if (missing) throw misuse(request.operation, `The path of ${name} needs a value: with (${missing.name} = …).`);
  return values;
}

const fixedText = (parts: RequestText): string => parts.filter((part) => typeof part === 'string').join('');

const isInsideString = (json: string): boolean => json.replace(/\\./gs, '').split('"').length % 2 === 0;

function templateEncoding(template: RequestText, contentType: string): (before: string) => RequestEncoding {
  // A template that is only a parameter passes on a whole body.
  if (template.length === 3 && fixedText(template).trim() === '') return () => 'plain';
  if (/json/i.test(contentType)) return (before) => (isInsideString(before) ? 'json-text' : 'json-value');
  return () => (/urlencoded/i.test(contentType) ? 'form' : /xml|html/i.test(contentType) ? 'xml' : 'plain');
}

/** The content's type, where no header gives one. */
function impliedType(body: RestOperation['body']): string | undefined {
  if (body.kind !== 'template') return body.kind === 'json' ? 'application/json' : undefined;
  const start = fixedText(body.text).trimStart();
  if (/^[{[]/.test(start)) return 'application/json';
  return start.startsWith('<')
    ? 'application/xml'
    : /^[\w.-]+=/.test(start)
      ? 'application/x-www-form-urlencoded'
      : undefined;
}

function bindBody(
  context: BindContext,
  { body: given, operation }: WrittenRequest,
  { body }: RestOperation,
  template: (parts: RequestText) => BoundExpression,
): Pick<BoundRestCall, 'body' | 'content'> {
  if (body.kind === 'none' || body.kind === 'template') {
    if (given)
      throw misuse(given, `${operation.text} ${body.kind === 'none' ? 'has no body' : 'has a template as its body'}.`);
    return body.kind === 'template' ? { body: template(body.text) } : {};
  }
  if (!given) throw misuse(operation, `${operation.text} needs a body. Add: body $Variable.`);
  if (body.kind === 'export' || body.kind === 'unusable') {
    const mapping = usable(body, operation);
    return { content: { mapping, value: readExported(context, mapping, given) } };
  }
  if (body.kind === 'file') return { content: { value: readFile(context, given) } };
  const value = context.read(given);
  if (fits(context.domain, STRING, value.type)) return { body: value };
  throw new CannotRun(given.at, 'a body that is no String and has no "Body: mapping"');
}

function bindResponse(
  context: BindContext,
  { operation }: WrittenRequest,
  { response }: RestOperation,
): { returns: BoundRestCall['returns']; type: ValueType } {
  if (response.kind === 'import' || response.kind === 'unusable') {
    const mapping = usable(response, operation);
    const gives = mapping.holds === 'list' ? 'list' : 'object';
    const parameter = readParameter(context, mapping, undefined, operation);
    return {
      returns: { mapping, parameter, commit: 'without events', gives },
      type: { kind: gives, entity: mapping.entity },
    };
  }
  if (response.kind === 'file') {
    const entity = context.domain.builtIn(FILE_ENTITY);
    return { returns: { file: entity }, type: { kind: 'object', entity } };
  }
  if (response.kind === 'status') return { returns: 'status', type: INTEGER };
  return response.kind === 'none' ? { returns: 'nothing', type: UNKNOWN } : { returns: 'string', type: STRING };
}

export function bindRequest(context: BindContext, request: WrittenRequest): { step: BoundRestCall; type: ValueType } {
  const element = requireDocument(context, 'rest client', request.client);
  const { baseUrl, credentials, operations } = usable(bindRestClient(context.domain, element).tree, request.client);
  const operation = operations.find(({ name }) => sameName(name, request.operation.text));
  if (!operation)
    throw unknownName(
      'operation',
      request.operation,
      () => operations.map(({ name }) => name),
      ` of ${element.name.text}`,
    );
  const values = bindValues(context, request, operation);
  const fill = (parts: RequestText): BoundExpression => filled(context, parts, values);

  const headers = operation.headers.map(({ name, value }) => ({ name, value: fill(value) }));
  const stated = operation.headers.find(({ name }) => sameName(name, 'Content-Type'));
  const contentType = stated ? fixedText(stated.value) || impliedType(operation.body) : impliedType(operation.body);
  if (!stated && contentType) headers.push({ name: 'Content-Type', value: text(contentType) });
  const url = call(
    'requestUrl',
    fill(baseUrl),
    filled(context, operation.path, values, (before) => (before.includes('?') ? 'form' : 'segment')),
    ...operation.query.flatMap(({ key, parameter }) => [text(key), fill([parameter])]),
  );
  const template = (parts: RequestText) => filled(context, parts, values, templateEncoding(parts, contentType ?? ''));
  const { returns, type } = bindResponse(context, request, operation);
  const step: BoundRestCall = {
    kind: 'rest',
    method: operation.method,
    url,
    headers,
    omitsEmptyHeaders: true,
    auth: credentials && { user: fill(credentials.user), password: fill(credentials.password) },
    ...bindBody(context, request, operation, template),
    timeout: operation.timeout === undefined ? undefined : literal(DECIMAL, operation.timeout),
    returns,
  };
  return { step, type };
}
