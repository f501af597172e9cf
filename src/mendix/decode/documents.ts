import type { Part } from '../part.js';
import type { Unit } from '../project.js';
import {
  type DecodeContext,
  docComment,
  type ElementText,
  fixedText,
  flowType,
  identifier,
  optionalClause,
  quoted,
} from './element-text.js';

export function enumerationText({ name, folder, root }: Unit, { language }: DecodeContext): ElementText {
  const values = root
    .parts('values')
    .map((value) => identifier(value.name) + optionalClause('caption', value.translated('caption', language)));
  const text = `create or modify enumeration ${identifier(name)} (${values.join(', ')})${optionalClause('folder', folder)};`;
  return fixedText('enumeration', name, docComment(root) + text);
}

export function constantText({ name, folder, root }: Unit): ElementText {
  const type = flowType(root.part('type')) || root.text('type');
  const write: ElementText['write'] = (refused, note) => {
    const isSecret = type === 'String' && /(passw(or)?d|pwd|secret)$/i.test(name) && root.text('defaultValue') !== '';
    if (isSecret) note('Its value may be a password, and is left out.');
    const value = isSecret || refused.has('its value') ? '' : root.text('defaultValue');
    const text = type === 'Boolean' ? value.toLowerCase() : value;
    const properties = [
      `Type: ${type}`,
      ...(text ? [`DefaultValue: ${quoted(text)}`] : []),
      `ExposedToClient: ${root.flag('exposedToClient')}`,
    ];
    const head = `${docComment(root)}create or modify constant ${identifier(name)}${optionalClause('folder', folder)}`;
    return [{ text: `${head} ( ${properties.join(', ')} );`, pieces: ['its value'] }];
  };
  return { kind: 'constant', name, write };
}

/** A type parameter, or a type that only Java knows, takes any value. */
function codeType(type: Part): string {
  if (type.kind === 'BasicParameterType') return codeType(type.part('type'));
  if (type.kind === 'StringTemplateParameterType')
    return `stringtemplate(${type.text('grammar').toLowerCase() || 'text'})`;
  const isOpen = /Parameter/.test(type.kind) || type.part('parameter').kind === 'ParameterizedEntityType';
  return isOpen ? 'entity <T>' : flowType(type);
}

/** Writes only the action's signature, because its code is in the project's source folders. */
export function codeActionText({ type, name, folder, root }: Unit): ElementText {
  const kind = type.startsWith('JavaScript') ? 'javascript action' : 'java action';
  const parameters = [...root.parts('parameters'), ...root.parts('actionParameters')].map(
    (one) =>
      `${identifier(one.name)}: ${codeType(one.part(one.has('parameterType') ? 'parameterType' : 'actionParameterType'))}`,
  );
  const returns = codeType(root.part(root.has('javaReturnType') ? 'javaReturnType' : 'actionReturnType'));
  const signature = `${identifier(name)}${optionalClause('folder', folder)} (${parameters.join(', ')})${returns && ` returns ${returns}`}`;
  return fixedText(kind, name, `${docComment(root)}create or modify ${kind} ${signature};`);
}
