import { isCredentialName } from '../../common/secrets/credential-names.js';
import type { Part } from '../part.js';
import { type DecodeContext, flowType, identifier, quoted } from './element-text.js';
import { credential, expression, template, variable } from './expressions.js';
import { commitClause, isXml, rangeClauses, refuseOverride } from './mapping-activities.js';
import { NotExpressible } from './microflow-graph.js';

const RESULTS: Readonly<Record<string, string>> = { String: 'string', HttpResponse: 'response', None: 'nothing' };

function body(handling: Part, language: string, namedValue: (entry: Part) => string): string {
  switch (handling.kind) {
    case 'CustomRequestHandling':
      return handling.part('template').text('text') && `body ${template(handling.part('template'), language)}`;
    case 'BinaryRequestHandling':
      return `body binary ${expression(handling, 'expression')}`;
    case 'MappingRequestHandling':
      return `body mapping ${identifier(handling.text('mappingId'))} from ${variable(handling, 'mappingVariableName')}${isXml(handling) ? ' in xml' : ''}`;
    case 'FormDataRequestHandling':
      if (handling.parts('parts').some((part) => part.parts('headerEntries').length > 0))
        throw new NotExpressible('a REST call whose form parts have headers');
      return `body form (${handling.parts('parts').map(namedValue).join(', ')})`;
    case '':
      return '';
    default:
      throw new NotExpressible(`a REST call with a ${handling.kind}`);
  }
}

function result(action: Part, context: DecodeContext): string {
  const handling = action.part('resultHandling');
  const type = handling.part('variableType');
  const entity = identifier(type.text('entity'));
  const call = handling.part('importMappingCall');
  const mapping = call.text('returnValueMapping');
  const plain = RESULTS[action.text('resultHandlingType')];
  if (plain || !mapping) return plain ?? entity;
  if (rangeClauses(call.part('range'))) throw new NotExpressible('a REST call that imports a range of objects');
  refuseOverride(call, context);
  return [
    `mapping ${identifier(mapping)}`,
    call.text('parameterVariableName') && `(${variable(call, 'parameterVariableName')})`,
    type.text('entity') && ` as ${flowType(type)}`,
    commitClause(call),
    isXml(call) ? ' in xml' : '',
  ].join('');
}

/** Studio Pro keeps the body when the method changes to one that has none. */
const WITHOUT_BODY = ['get', 'head', 'options'];

export function restCall(action: Part, context: DecodeContext, note: (message: string) => void): string {
  const { language } = context;
  const http = action.part('httpConfiguration');
  const method = http.text('httpMethod').toLowerCase();
  const leftOut = (): void => note('A password written into a REST call is left out.');
  const namedValue = (entry: Part): string => {
    const isSecret = isCredentialName(entry.text('key'));
    return `${quoted(entry.text('key'))} = ${isSecret ? credential(entry, 'value', context, leftOut) : expression(entry, 'value')}`;
  };
  return [
    `call rest service ${method} ${template(http.part('customLocationTemplate'), language)}`,
    ...http.parts('httpHeaderEntries').map((header) => `header ${namedValue(header)}`),
    http.flag('useHttpAuthentication')
      ? `auth basic ${expression(http, 'httpAuthenticationUserName')} password ${credential(http, 'httpAuthenticationPassword', context, leftOut)}`
      : '',
    WITHOUT_BODY.includes(method) ? '' : body(action.part('requestHandling'), language, namedValue),
    action.flag('useRequestTimeOut') && action.text('timeOutExpression')
      ? `timeout ${expression(action, 'timeOutExpression')}`
      : '',
    `returns ${result(action, context)}`,
  ].join(' ');
}
