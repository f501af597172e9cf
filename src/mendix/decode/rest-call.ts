import { isCredentialName } from '../../common/secrets/credential-names.js';
import type { Part } from '../part.js';
import { type DecodeContext, identifier, quoted } from './element-text.js';
import { expression, template, variable } from './expressions.js';
import { NotExpressible } from './microflow-graph.js';

const RESULTS: Readonly<Record<string, string>> = { String: 'string', HttpResponse: 'response', None: 'nothing' };

function body(handling: Part, language: string): string {
  switch (handling.kind) {
    case 'CustomRequestHandling':
      return handling.part('template').text('text') && `body ${template(handling.part('template'), language)}`;
    case 'BinaryRequestHandling':
      return `body binary ${expression(handling, 'expression')}`;
    case 'MappingRequestHandling':
      return `body mapping ${identifier(handling.text('mappingId'))} from ${variable(handling, 'mappingVariableName')}`;
    case '':
      return '';
    default:
      throw new NotExpressible(`a REST call with a ${handling.kind}`);
  }
}

function result(action: Part): string {
  const handling = action.part('resultHandling');
  const type = handling.part('variableType');
  const entity = identifier(type.text('entity'));
  const mapping = handling.part('importMappingCall').text('returnValueMapping');
  if (!mapping) return RESULTS[action.text('resultHandlingType')] ?? entity;
  return `mapping ${identifier(mapping)} as ${type.kind === 'ListType' ? 'list of ' : ''}${entity}`;
}

export function restCall(
  action: Part,
  { language, placeholderFor }: DecodeContext,
  note: (message: string) => void,
): string {
  const http = action.part('httpConfiguration');
  /** A credential that comes from a variable or a constant is only a name, so it is kept. */
  const credential = (part: Part, key: string): string => {
    if (/[$@]/.test(part.text(key).replace(/'[^']*'/g, ''))) return expression(part, key);
    note('A password written into a REST call is left out.');
    return quoted(
      /[^'\s]/.test(part.text(key)) && placeholderFor
        ? placeholderFor(part.text('key') || 'password', part.text(key))
        : '',
    );
  };
  const headers = http.parts('httpHeaderEntries').map((header) => {
    const isSecret = isCredentialName(header.text('key'));
    return `header ${quoted(header.text('key'))} = ${(isSecret ? credential : expression)(header, 'value')}`;
  });
  return [
    `call rest service ${http.text('httpMethod').toLowerCase()} ${template(http.part('customLocationTemplate'), language)}`,
    ...headers,
    http.flag('useHttpAuthentication')
      ? `auth basic ${expression(http, 'httpAuthenticationUserName')} password ${credential(http, 'httpAuthenticationPassword')}`
      : '',
    body(action.part('requestHandling'), language),
    action.flag('useRequestTimeOut') && action.text('timeOutExpression')
      ? `timeout ${expression(action, 'timeOutExpression')}`
      : '',
    `returns ${result(action)}`,
  ].join(' ');
}
