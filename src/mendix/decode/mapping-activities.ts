import type { Part } from '../part.js';
import { documentKey } from '../project.js';
import { type DecodeContext, identifier } from './element-text.js';
import { expression, variable } from './expressions.js';
import { EXPORT_MAPPING, IMPORT_MAPPING, keyText } from './mappings.js';
import { NotExpressible } from './microflow-graph.js';
import { parameterName, REST_CLIENT } from './rest-client.js';

const COMMITS: Readonly<Record<string, string>> = { Yes: ' commit with events', No: ' without commit' };

export const commitClause = (call: Part): string => COMMITS[call.text('commit')] ?? '';

export const isXml = (handling: Part): boolean => handling.text('contentType') === 'Xml';

const elementsIn = (element: Part): Part[] => [element, ...element.parts('children').flatMap(elementsIn)];

/** A mapping may let each activity say what happens when an object is not found. */
export function refuseOverride(call: Part, { documents }: DecodeContext): void {
  const mapping = documents.get(documentKey({ type: IMPORT_MAPPING, name: call.text('returnValueMapping') }));
  const elements = mapping?.parts('elements').flatMap(elementsIn) ?? [];
  const differs = (one: Part): boolean =>
    one.flag('objectHandlingBackupAllowOverride') &&
    one.text('objectHandlingBackup') !== call.text('objectHandlingBackup');
  if (elements.some(differs)) throw new NotExpressible('an import that overrides how its mapping finds objects');
}

export const rangeClauses = (range: Part): string =>
  ['limit', 'offset']
    .map((word) => range.text(`${word}Expression`).trim() && ` ${word} (${expression(range, `${word}Expression`)})`)
    .join('');

function importText(action: Part, context: DecodeContext): string | undefined {
  const handling = action.part('resultHandling');
  const call = handling.part('importMappingCall');
  const mapping = call.text('returnValueMapping');
  if (isXml(call) || !context.documents.has(documentKey({ type: IMPORT_MAPPING, name: mapping }))) return undefined;
  refuseOverride(call, context);
  const range = call.part('range');
  const isFirst = range.flag('singleObject') || (call.flag('forceSingleOccurrence') && handling.flag('bind'));
  const extent = isFirst ? ' first' : handling.part('variableType').kind === 'ObjectType' ? '' : ' all';
  const parameter = call.text('parameterVariableName') && `, ${variable(call, 'parameterVariableName')}`;
  const given = variable(action, 'xmlDocumentVariableName') + parameter;
  return `import from mapping ${identifier(mapping)}(${given})${rangeClauses(range) || extent}${commitClause(call)}`;
}

function exportText(action: Part, { documents }: DecodeContext): string | undefined {
  const [handling, output] = [action.part('resultHandling'), action.part('outputMethod')];
  const mapping = handling.text('mappingId');
  if (isXml(handling) || !documents.has(documentKey({ type: EXPORT_MAPPING, name: mapping }))) return undefined;
  const file = output.text('targetDocumentVariableName') && ` into ${variable(output, 'targetDocumentVariableName')}`;
  return `export to mapping ${identifier(mapping)}(${variable(handling, 'mappingVariableName')})${file}`;
}

function requestText(action: Part, { documents }: DecodeContext): string | undefined {
  const operation = action.text('operation');
  const client = operation.split('.').slice(0, 2).join('.');
  if (!documents.has(documentKey({ type: REST_CLIENT, name: client })) || action.has('baseUrlParameterMapping'))
    return undefined;
  const mappings = [...action.parts('parameterMappings'), ...action.parts('queryParameterMappings')];
  const given = mappings
    .filter((one) => one.text('value').trim() && one.text('included') !== 'No')
    .map((one) => {
      const name = (one.text('parameter') || one.text('queryParameter')).replace(`${operation}.`, '');
      return `${parameterName(name)} = ${expression(one, 'value')}`;
    });
  const body = action.part('bodyVariable');
  return [
    `send rest request ${client}.${keyText(operation.slice(client.length + 1))}`,
    given.length > 0 ? ` with (${given.join(', ')})` : '',
    body.text('variableName') && ` body ${variable(body, 'variableName')}`,
  ].join('');
}

const TEXTS = new Map([
  ['ImportXmlAction', importText],
  ['ExportXmlAction', exportText],
  ['RestOperationCallAction', requestText],
]);

/** Undefined for another action, and for one that can only be kept with its properties, as when it reads XML. */
export const mappingActivity = (action: Part, context: DecodeContext): string | undefined =>
  TEXTS.get(action.kind)?.(action, context);
