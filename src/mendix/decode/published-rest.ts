import { bareName } from '../../mdl/model/elements.js';
import type { Part } from '../part.js';
import type { Unit } from '../project.js';
import {
  docComment,
  type ElementText,
  grantLines,
  identifier,
  type MdlLine,
  optionalClause,
  quoted,
  type Refused,
} from './element-text.js';

export const PUBLISHED_REST_SERVICE = 'Rest$PublishedRestService';
const KIND = 'published rest service';

/** Only the sources that a parameter's name and type do not already give. A form field is refused by the parser. */
function sourcesClause(parameters: readonly Part[], otherwise: (name: string) => string): string {
  const sources = parameters.flatMap((one) => {
    const [parameter, from] = [bareName(one.text('microflowParameter')), one.text('parameterType').toLowerCase()];
    if (parameter === '' || (parameter === one.name && from === otherwise(parameter))) return [];
    return `$${parameter}: ${from}${from === 'body' ? '' : ` ${quoted(one.name)}`}`;
  });
  return sources.length > 0 ? ` parameters (${sources.join(', ')})` : '';
}

function operationLine(resource: Part, operation: Part): MdlLine {
  const [method, path] = [operation.text('httpMethod').toLowerCase(), operation.text('path')];
  const mapping = (way: string): string =>
    operation.text(`${way}Mapping`) && ` ${way} mapping ${identifier(operation.text(`${way}Mapping`))}`;
  const text = [
    `    ${method} ${quoted(path)} microflow ${identifier(operation.text('microflow'))}`,
    sourcesClause(operation.parts('parameters'), (name) => (path.includes(`{${name}}`) ? 'path' : 'query')),
    operation.flag('deprecated') ? ' deprecated' : '',
    mapping('import'),
    mapping('export'),
    /^(No|YesWithoutEvents)$/.test(operation.text('commit')) ? ` commit ${operation.text('commit')}` : '',
  ].join('');
  return { text: `${text};`, pieces: [`the operation ${method} ${resource.name}/${path}`] };
}

function resourceLines(resource: Part, refused: Refused): MdlLine[] {
  const operations = resource.parts('operations').map((operation) => operationLine(resource, operation));
  return [
    { text: `  resource ${quoted(resource.name)} {` },
    ...operations.filter(({ pieces = [] }) => !pieces.some((piece) => refused.has(piece))),
    { text: '  }' },
  ];
}

function authenticationMethods(root: Part): string[] {
  const microflow = `microflow ${root.text('authenticationMicroflow')}${sourcesClause(root.parts('parameters'), () => 'header')}`;
  const words: Readonly<Record<string, string>> = { Basic: 'basic', Session: 'session', Microflow: microflow };
  return root.texts('authenticationTypes').flatMap((type) => words[type] ?? []);
}

export function publishedRestText({ name, folder, root }: Unit): ElementText {
  const write: ElementText['write'] = (refused, note) => {
    const methods = authenticationMethods(root);
    // mxcli writes no method even where its script asks for roles, so this is no sign that the author wants guests.
    if (methods.length === 0)
      note(
        `It asks for no authentication, but is closed here. To open it: alter ${KIND} ${name} set Authentication = none;`,
      );
    const properties = [
      `Path: ${quoted(root.text('path'))}`,
      `Version: ${quoted(root.text('version'))}`,
      `ServiceName: ${quoted(root.text('serviceName'))}`,
      ...(methods.length > 0 ? [`Authentication: (${methods.join(', ')})`] : []),
    ];
    const head = `${docComment(root)}${root.flag('excluded') ? '@excluded\n' : ''}create or modify ${KIND} ${identifier(name)}`;
    return [
      { text: `${head}${optionalClause('folder', folder)} (${properties.join(', ')}) {` },
      ...root.parts('resources').flatMap((resource) => resourceLines(resource, refused)),
      { text: '};' },
      ...grantLines(`access on ${KIND}`, name, root.texts('allowedRoles'), refused),
    ];
  };
  return { kind: KIND, name, write };
}
