import { isCredentialName } from '../../common/secrets/credential-names.js';
import type { Part } from '../part.js';
import type { Unit } from '../project.js';
import { type DecodeContext, type ElementText, flowType, quoted } from './element-text.js';
import { documentHead, keyText, mappedIn, objectLine, pathSteps } from './mappings.js';

export const REST_CLIENT = 'Rest$ConsumedRestService';

/** A query parameter is named like its key, which MDL may not allow. */
export const parameterName = (name: string): string => `$${name.replace(/\W/g, '_')}`;

function inlineMapping(holder: Part, isImport: boolean): string | undefined {
  const [element] = mappedIn([holder.part('rootMappingElement')]);
  if (!element) return undefined;
  const start = pathSteps(element, undefined, false).join('/');
  const range = start === '[]' ? 'list of ' : start && `root ${start} `;
  return `mapping ${range}${objectLine(element, undefined, { isImport, hasStructure: false })}`;
}

function bodyText(body: Part): string | undefined {
  if (body.kind === 'ImplicitMappingBody') return inlineMapping(body, false);
  const text = body.part('valueTemplate').text('value') || body.text('value');
  return text ? `template ${quoted(text)}` : undefined;
}

function operationText(operation: Part, hidden: (key: string, value: string) => string): string {
  const list = (items: readonly string[]): string | undefined =>
    items.length > 0 ? `(${items.join(', ')})` : undefined;
  const method = operation.part('method');
  const query = operation.parts('queryParameters').map(({ name }) => {
    const variable = parameterName(name);
    return `${variable}: String${variable === `$${name}` ? '' : ` as ${quoted(name)}`}`;
  });
  const headers = operation.parts('headers').map((header) => {
    const value = header.part('value').text('value');
    const isSecret = isCredentialName(header.name) && !/\{\w+\}/.test(value);
    return `${quoted(header.name)}: ${isSecret ? hidden(header.name, value) : quoted(value)}`;
  });
  const properties = {
    Method: method.text('httpMethod').toLowerCase(),
    Path: quoted(operation.part('path').text('value')),
    Parameters: list(
      operation
        .parts('parameters')
        .map((one) => `${parameterName(one.name)}: ${flowType(one.part('dataType')) || 'String'}`),
    ),
    Query: list(query),
    Headers: list(headers),
    Timeout: operation.text('timeout'),
    Body: bodyText(method.part('body')),
    Response: inlineMapping(operation.part('responseHandling'), true),
  };
  const lines = Object.entries(properties).flatMap(([key, value]) => (value ? `${key}: ${value}` : []));
  return `operation ${keyText(operation.name)} (\n${lines.join(',\n')}\n)`;
}

export function restClientText(unit: Unit, { placeholderFor }: DecodeContext): ElementText {
  const { name, root } = unit;
  const write: ElementText['write'] = (refused, note) => {
    const hidden = (key: string, value: string): string => {
      if (value) note('A password written into it is left out.');
      return quoted(value && placeholderFor ? placeholderFor(key, value) : '');
    };
    const setting = (value: Part, text: (written: string) => string): string =>
      value.kind === 'ConstantValue' ? `@${value.text('value')}` : text(value.text('value'));
    const scheme = root.part('authenticationScheme');
    const authentication = scheme.type
      ? `basic (Username: ${setting(scheme.part('username'), quoted)}, Password: ${setting(scheme.part('password'), (text) => hidden('password', text))})`
      : 'none';
    const properties = `(BaseUrl: ${setting(root.part('baseUrl'), quoted)}, Authentication: ${authentication})`;
    const operations = root.parts('operations').flatMap((one) => {
      const piece = `the operation ${one.name}`;
      return refused.has(piece) ? [] : { text: operationText(one, hidden), pieces: [piece] };
    });
    return [{ text: `${documentHead('rest client', unit)} ${properties} {` }, ...operations, { text: '};' }];
  };
  return { kind: 'rest client', name, write };
}
