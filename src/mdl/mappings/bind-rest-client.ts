import { moduleOfName, sameName } from '../../common/text.js';
import { lookUpType } from '../microflow/context.js';
import { STRING } from '../microflow/types.js';
import { Problem, unknownName } from '../problems.js';
import type { LocatedText } from '../source.js';
import { bindExportLines } from './bind-export.js';
import { bindImportLines } from './bind-import.js';
import { bindExportMapping, bindImportMapping } from './bind-mapping.js';
import type {
  ExportMapping,
  ImportMapping,
  RequestText,
  RestClient,
  RestOperation,
  RestParameter,
  Unusable,
} from './bound.js';
import { binderOf, type Findings, invalid, unusable } from './findings.js';
import { UNKNOWN_SHAPE } from './json-structure.js';
import {
  parseRestClient,
  type WrittenMapping,
  type WrittenOperation,
  type WrittenParameter,
  type WrittenText,
} from './parse-rest-client.js';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

function bindParameter(findings: Findings, { name, type }: WrittenParameter): RestParameter {
  if (type.kind === 'list' || type.kind === 'Binary')
    throw invalid(name.at, `${name.text} must be a text, a number, a date, a Boolean or an enumeration's value.`);
  if ('name' in type) findings.require('enumeration', type.name, 'parameter');
  return { name: name.text, type: lookUpType(findings.domain, type) };
}

/** Splits a text at each `{name}`. Other braces are text, as in JSON. */
function bindTemplate({ text, at }: LocatedText, parameters: readonly RestParameter[]): RequestText {
  return text.split(/\{([A-Za-z_]\w*)\}/).map((part, index) => {
    const parameter = index % 2 === 0 ? part : parameters.find(({ name }) => sameName(name, part));
    if (parameter !== undefined) return parameter;
    const names = (): string[] => parameters.map(({ name }) => name);
    const unknown = unknownName('parameter', { text: part, at }, names);
    throw invalid(at, `${unknown.text} Declare it with Parameters: ($${part}: String).`);
  });
}

/** In a header, `$Name` also declares the parameter. */
const bindHeaderValue = (findings: Findings, value: WrittenText, parameters: RestParameter[]): RequestText =>
  value.flatMap((part): RequestText => {
    if (part.kind === 'constant') return [findings.require('constant', part, 'read')];
    if (part.kind === 'text') return bindTemplate(part, parameters);
    if (!parameters.some(({ name }) => sameName(name, part.text))) parameters.push({ name: part.text, type: STRING });
    return parameters.filter(({ name }) => sameName(name, part.text));
  });

/** The name of a mapping document, unless this is an entity with its own lines. */
const documentIn = ({ domain }: Findings, { line: { entity, lines } }: WrittenMapping): LocatedText | undefined =>
  entity && lines.length === 0 && !domain.model.find('entity', entity.text) ? entity : undefined;

function bindBodyMapping(findings: Findings, written: WrittenMapping, name: string): ExportMapping | Unusable {
  const document = documentIn(findings, written);
  if (document) return bindExportMapping(findings.domain, findings.require('export mapping', document, 'uses')).tree;
  return bindExportLines(findings, written.line, { name, shape: UNKNOWN_SHAPE, writesNulls: false });
}

function bindResponseMapping(findings: Findings, written: WrittenMapping, name: string): ImportMapping | Unusable {
  const document = documentIn(findings, written);
  if (document) return bindImportMapping(findings.domain, findings.require('import mapping', document, 'uses')).tree;
  return bindImportLines(findings, written.line, { name, shape: UNKNOWN_SHAPE });
}

function bindOperation(findings: Findings, written: WrittenOperation): RestOperation {
  const { name, method = 'get', body = { kind: 'none' }, response = { kind: 'none' } } = written;
  const parameters: RestParameter[] = [];
  const declare = (one: WrittenParameter): RestParameter => {
    if (parameters.some((other) => sameName(other.name, one.name.text)))
      throw new Problem('duplicate-name', one.name.at, `${name.text} has two parameters named ${one.name.text}.`);
    const parameter = bindParameter(findings, one);
    parameters.push(parameter);
    return parameter;
  };
  for (const one of written.parameters ?? []) declare(one);
  const query = (written.query ?? []).map((one) => ({ key: one.key ?? one.name.text, parameter: declare(one) }));
  const headers = (written.headers ?? []).map(({ name: { text, at }, value }) => {
    if (!HEADER_NAME.test(text)) throw invalid(at, "A header's name has no spaces, colons or letters outside ASCII.");
    return { name: text, value: bindHeaderValue(findings, value, parameters) };
  });
  if (body.kind !== 'none' && (method === 'get' || method === 'head'))
    throw invalid(name.at, `${name.text} is a ${method.toUpperCase()} request, which cannot have a body.`);
  return {
    name: name.text,
    method,
    path: written.path ? bindTemplate(written.path, parameters) : [],
    parameters,
    query,
    headers,
    timeout: written.timeout?.text,
    body:
      body.kind === 'mapping'
        ? bindBodyMapping(findings, body, name.text)
        : body.kind === 'template'
          ? { kind: 'template', text: bindTemplate(body.text, parameters) }
          : body,
    response: response.kind === 'mapping' ? bindResponseMapping(findings, response, name.text) : response,
  };
}

export const bindRestClient = binderOf<'rest client', RestClient>((findings, element) => {
  const { name } = element;
  const written = parseRestClient(element);
  // Here `$Name` is a constant of the client's own module.
  const bindSetting = (text: WrittenText = []): RequestText =>
    text.map(({ kind, text, at }) => {
      const constant = { text: kind === 'variable' ? `${moduleOfName(name.text)}.${text}` : text, at };
      return kind === 'text' ? text : findings.require('constant', constant, 'read');
    });
  const operations = written.operations.flatMap((one) => findings.attempt(() => bindOperation(findings, one)) ?? []);
  const baseUrl = bindSetting(written.baseUrl);
  const credentials = written.credentials && {
    user: bindSetting(written.credentials.user),
    password: bindSetting(written.credentials.password),
  };
  const [start = ''] = baseUrl;
  const lacks =
    written.openApi !== undefined ? 'is an OpenAPI description that was not read' : start === '' && 'has no BaseUrl';
  if (lacks) {
    findings.warnings.push(
      new Problem('not-run', name.at, `The rest client ${name.text} is stored, and not run: it ${lacks}.`),
    );
    return unusable(`the rest client ${name.text}, which ${lacks}`);
  }
  if (typeof start === 'string' && !/^(https?:\/\/|\[secret )/i.test(start))
    throw invalid(written.baseUrl?.[0]?.at ?? name.at, 'The BaseUrl must start with https:// or http://.');
  return { kind: 'client', baseUrl, credentials, operations };
});
