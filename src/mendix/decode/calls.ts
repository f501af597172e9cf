import { sameName } from '../../common/text.js';
import type { Callee } from '../../mdl/microflow/tree.js';
import { bareName } from '../../mdl/model/elements.js';
import type { Part } from '../part.js';
import { DATA_SET, DOCUMENT_TYPES, documentKey } from '../project.js';
import { type DecodeContext, identifier, quoted } from './element-text.js';
import { expression } from './expressions.js';
import { NotExpressible } from './microflow-graph.js';
import { queueClause } from './queue.js';

/**
 * For each call action: its MDL keyword, the field that holds the call if the action does not, and the callee's field.
 */
const CALLS = new Map<string, { words: Callee; holder?: string; key: string }>([
  ['MicroflowCallAction', { words: 'microflow', holder: 'microflowCall', key: 'microflow' }],
  ['NanoflowCallAction', { words: 'nanoflow', holder: 'nanoflowCall', key: 'nanoflow' }],
  ['JavaActionCallAction', { words: 'java action', key: 'javaAction' }],
  ['JavaScriptActionCallAction', { words: 'javascript action', key: 'javaScriptAction' }],
]);

function callIn(action: Part, { documents }: DecodeContext) {
  const form = CALLS.get(action.kind);
  if (!form) return undefined;
  const call = form.holder ? action.part(form.holder) : action;
  const name = call.text(form.key);
  // A microflow and a Java action may share a name.
  const type = DOCUMENT_TYPES[form.words];
  return { words: form.words, call, name, callee: documents.get(documentKey({ type, name })) };
}

export const parametersOf = (flow: Part): Part[] =>
  flow
    .part('objectCollection')
    .parts('objects')
    .filter(({ kind }) => kind === 'MicroflowParameterObject');

/**
 * Returns the variable that the action declares, if any. A call may still name a result that its callee no longer has.
 */
export function resultOf(action: Part, context: DecodeContext): string {
  if (['CreateVariableAction', 'CallExternalAction'].includes(action.kind)) return action.text('variableName');
  const callee = callIn(action, context)?.callee;
  const isVoid = ['microflowReturnType', 'javaReturnType', 'actionReturnType'].some(
    (key) => callee?.part(key).kind === 'VoidType',
  );
  if (isVoid || !action.flag('useReturnVariable', true) || !action.part('resultHandling').flag('bind', true)) return '';
  const holder = [action, action.part('resultHandling'), action.part('outputMethod')].find((one) =>
    one.text('outputVariableName'),
  );
  return holder?.text('outputVariableName') ?? action.part('outputVariable').text('variableName');
}

export const assigned = (action: Part, context: DecodeContext): string =>
  resultOf(action, context) && `$${resultOf(action, context)} = `;

/** Java and JavaScript also take the name of an entity or of a microflow, or a template. */
function argument(mapping: Part): string {
  const value = mapping.has('parameterValue') ? mapping.part('parameterValue') : mapping;
  const named = ['entity', 'microflow', 'nanoflow', 'importMapping', 'exportMapping'].map((key) => value.text(key));
  const template = value.part('typedTemplate');
  // Joining the values into the text would let them rewrite a query, so the call is left out with a warning.
  if (template.parts('arguments').length > 0) throw new NotExpressible('a template with values as an argument');
  const text = named.find(Boolean) ?? template.text('text');
  return text ? quoted(text) : expression(value, 'argument');
}

/** Puts the query of a data set in place of its name. */
function withDataSet(text: string, { documents }: DecodeContext): string {
  const [, name = ''] = /^'(\w+\.\w+)'$/.exec(text) ?? [];
  const query = documents
    .get(documentKey({ type: DATA_SET, name }))
    ?.part('source')
    .text('query');
  return query ? quoted(query) : text;
}

/** A stored call may name a parameter twice, name one that is gone, or leave out one that is optional. */
export function argumentList(call: Part, callee?: Part, respell = (text: string) => text): string {
  const given = new Map(
    call.parts('parameterMappings').map((one) => [bareName(one.text('parameter')), respell(argument(one))]),
  );
  if (callee?.has('objectCollection'))
    for (const name of given.keys())
      if (!parametersOf(callee).some((one) => sameName(one.name, name))) given.delete(name);
  for (const parameter of callee ? parametersOf(callee) : []) {
    if (!given.has(parameter.name)) given.set(parameter.name, expression(parameter, 'defaultValue'));
  }
  return `(${[...given].map(([name, value]) => `${identifier(name)} = ${value}`).join(', ')})`;
}

/** Undefined for an action that is no call. */
export function callText(action: Part, context: DecodeContext): string | undefined {
  const { words, call, name = '', callee } = callIn(action, context) ?? {};
  if (!call) return undefined;
  const given = argumentList(call, callee, (text) => (name.startsWith('OQL.') ? withDataSet(text, context) : text));
  return `call ${words} ${identifier(name)}${given}${queueClause(call)}`;
}
