import { FILE_ENTITY } from '../model/domain.js';
import type { LocatedText } from '../source.js';
import { bindExpression, bindTemplate } from './bind-expression.js';
import {
  bindWithDocuments,
  exportMappingNamed,
  importMappingNamed,
  misuse,
  readExported,
  readParameter,
} from './bind-mapping-use.js';
import type { BoundExpression, BoundRestCall, StepBody, ValueType } from './bound.js';
import { type BindContext, CannotRun } from './context.js';
import type { Expression, RestCall } from './tree.js';
import { DECIMAL, entityOf, STRING, typeOf } from './types.js';

const asText = (value: BoundExpression): BoundExpression => ({
  kind: 'function',
  name: 'toString',
  arguments: [value],
  type: STRING,
});

function bindReturns(context: BindContext, returns: RestCall['returns'], type: ValueType): BoundRestCall['returns'] {
  const { domain } = context;
  const entity = entityOf(type);
  if (returns.kind === 'file') {
    if (entity && domain.isA(entity, FILE_ENTITY)) return { file: entity };
    throw misuse(
      returns.entity,
      `${returns.entity.text} does not extend ${FILE_ENTITY}, so it cannot hold the response.`,
    );
  }
  if (returns.kind !== 'mapping') return returns.kind;
  const mapping = importMappingNamed(context, returns.mapping);
  if (returns.entity && entity && !domain.isA(mapping.entity, entity.name.text))
    throw misuse(returns.entity, `${mapping.name} gives objects of ${mapping.entity.name.text}.`);
  const parameter = readParameter(context, mapping, returns.parameter, returns.mapping);
  const gives = returns.list || !returns.entity ? 'list' : mapping.holds === 'list' ? 'first' : 'object';
  return { mapping, parameter, commit: returns.commit ?? 'without events', gives };
}

export function bindRest(context: BindContext, rest: RestCall & Pick<LocatedText, 'at'>): StepBody {
  const { method, auth, body, timeout, returns, at } = rest;
  const text = (node: Expression): BoundExpression => asText(bindExpression(context, node));
  const parts =
    body?.kind === 'form'
      ? body.parts.map(({ name, value }) => ({ name, value: bindExpression(context, value) }))
      : undefined;
  const request = {
    method,
    url: bindTemplate(context, rest.url),
    headers: rest.headers.map(({ name, value }) => ({ name, value: text(value) })),
    auth: auth && { user: text(auth.user), password: text(auth.password) },
    body: body?.kind === 'text' ? bindTemplate(context, body.template) : undefined,
    form: parts?.map(({ name, value }) => ({ name, value: asText(value) })),
    timeout: timeout && bindExpression(context, timeout, { type: DECIMAL, what: 'The timeout' }),
  };
  const bytes = body?.kind === 'binary' ? bindExpression(context, body.value) : undefined;
  const entity =
    returns.kind === 'mapping' || returns.kind === 'file'
      ? returns.entity && context.require('entity', returns.entity, 'create')
      : context.domain.model.find('entity', 'System.HttpResponse');
  const type =
    returns.kind === 'string' ? STRING : typeOf('list' in returns && returns.list ? 'list' : 'object', entity);

  const bindContent = (): BoundRestCall['content'] => {
    if (parts?.some(({ value }) => value.type.kind === 'object')) throw new CannotRun(at, 'a form with a file');
    if (bytes && bytes.type.kind !== 'Binary') throw new CannotRun(at, 'a binary body that is no Binary');
    if (body?.kind !== 'mapping') return bytes && { value: bytes };
    const mapping = exportMappingNamed(context, body.mapping);
    return { mapping, value: readExported(context, mapping, body.variable) };
  };
  const bind = () => {
    if ([body, returns].some((one) => one?.kind === 'mapping' && one.isXml))
      throw new CannotRun(at, 'a mapping of XML');
    const content = bindContent();
    const given = bindReturns(context, returns, type);
    const isUnnamed = typeof given === 'object' && 'mapping' in given && !entity;
    return {
      step: { kind: 'rest', ...request, content, returns: given } as const,
      type: isUnnamed ? typeOf('list', given.mapping.entity) : type,
    };
  };
  return bindWithDocuments(context, rest, bind, type);
}
