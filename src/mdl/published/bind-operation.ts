import { sameName } from '../../common/text.js';
import type { ValueType } from '../microflow/bound.js';
import { lookUpType } from '../microflow/context.js';
import { describeType } from '../microflow/types.js';
import { type Domain, FILE_ENTITY, USER_ENTITY } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import { Problem, unknownName } from '../problems.js';
import type { LocatedText } from '../source.js';
import { type Argument, type BoundCall, isFromBody, type Result } from './bound.js';
import type { Segment } from './paths.js';
import type { WrittenCall, WrittenOperation } from './tree.js';
import { exportMappingFor, importMappingFor } from './used-mappings.js';

const invalid = ({ at }: LocatedText, message: string): Problem => new Problem('invalid-definition', at, message);

const isObjectOf = (domain: Domain, type: ValueType, entity: string): boolean =>
  type.kind === 'object' && domain.isA(type.entity, entity);

function messageIn(type: ValueType): 'request' | 'response' | undefined {
  const name = type.kind === 'object' && type.entity.name.text;
  return name === 'System.HttpRequest' ? 'request' : name === 'System.HttpResponse' ? 'response' : undefined;
}

function requireMicroflow({ model }: Domain, { microflow: name, sources = [] }: WrittenCall): Element<'microflow'> {
  const microflow = model.require('microflow', name);
  if (microflow.excluded)
    throw new Problem('not-run', name.at, `Modelwright cannot run ${name.text}, which is excluded.`);
  const names = microflow.parameters.map((one) => one.name.text);
  const stray = sources.find(({ parameter }) => !names.some((one) => sameName(one, parameter.text)));
  if (stray) throw unknownName('parameter', stray.parameter, () => names, ` of ${name.text}`);
  return microflow;
}

/** `otherwise` says where a value comes from that the call does not name a source for. */
function bindCall(
  domain: Domain,
  call: WrittenCall & Pick<WrittenOperation, 'importMapping'>,
  otherwise: (name: string) => 'path' | 'query' | 'header',
): BoundCall {
  const microflow = requireMicroflow(domain, call);
  const bound = microflow.parameters.map(({ name: { text: name }, type: written }): Argument => {
    const type = lookUpType(domain, written);
    const source = call.sources?.find(({ parameter }) => sameName(parameter.text, name));
    const refuse = (reason: string): Problem =>
      invalid(
        source?.parameter ?? call.microflow,
        `$${name} of ${microflow.name.text} is ${describeType(type)}, ${reason}.`,
      );
    const message = messageIn(type);
    if (message) return { type, from: message };
    if ('entity' in type) {
      if (source && source.from !== 'body') throw refuse('which only the body can give');
      if (call.importMapping) return { type, from: 'mapping', ...importMappingFor(domain, call.importMapping, type) };
      if (isObjectOf(domain, type, FILE_ENTITY)) return { type, from: 'file' };
      throw refuse('which nothing fills. Add an "import mapping", or take a key from the path and retrieve it');
    }
    if (type.kind === 'unknown' || type.kind === 'Binary') throw refuse('which no request can give');
    if (source?.from !== 'body') {
      const given = source?.name?.text ?? name;
      const from = source?.from ?? otherwise(name);
      if (from === 'header' && !/^[\w.-]+$/.test(given)) throw refuse(`and "${given}" is no name for its header`);
      return { type, from, name: given };
    }
    if (type.kind !== 'String') throw refuse('but the body can only be a String, a file or what a mapping makes');
    return { type, from: 'text' };
  });
  return { microflow, arguments: bound };
}

const returnsOf = (domain: Domain, { returns }: Element<'microflow'>): ValueType | undefined =>
  returns && lookUpType(domain, returns);

function bindResult(domain: Domain, { exportMapping, microflow }: WrittenOperation, type?: ValueType): Result {
  if (exportMapping)
    return { kind: 'mapping', isList: type?.kind === 'list', ...exportMappingFor(domain, exportMapping, type) };
  if (!type) return { kind: 'nothing' };
  if (!('entity' in type)) return { kind: 'value', type };
  if (messageIn(type) === 'response') return { kind: 'response' };
  if (isObjectOf(domain, type, FILE_ENTITY)) return { kind: 'file' };
  throw invalid(
    microflow,
    `${microflow.text} returns ${describeType(type)}, so the operation needs an "export mapping".`,
  );
}

/** A parameter of the path is spelt in the result as the path spells it. */
export function bindOperation(
  domain: Domain,
  operation: WrittenOperation,
  segments: readonly Segment[],
): BoundCall & { result: Result } {
  const { method, path, microflow: name, importMapping } = operation;
  const inPath = segments.filter(({ isParameter }) => isParameter).map(({ text }) => text);
  const spelt = (name: string): string | undefined => inPath.find((one) => sameName(one, name));
  const call = bindCall(domain, operation, (name) => (spelt(name) ? 'path' : 'query'));
  const bound = call.arguments.map((one) => {
    if (one.from !== 'path') return one;
    const name = spelt(one.name);
    if (!name) throw invalid(path, `The path has no {${one.name}}.`);
    return { ...one, name };
  });
  const twice = inPath.find((one, index) => inPath.findIndex((other) => sameName(one, other)) < index);
  if (twice) throw invalid(path, `The path has {${twice}} twice.`);
  const unused = inPath.find((name) => !bound.some((one) => one.from === 'path' && one.name === name));
  // With the request, the microflow can read the path itself.
  if (unused && !bound.some(({ from }) => from === 'request')) {
    const names = call.microflow.parameters.map((one) => one.name.text);
    throw unknownName('parameter', { ...path, text: unused }, () => names, ` of ${name.text}`);
  }
  const bodies = bound.filter(isFromBody).length;
  if (bodies > 1) throw invalid(name, `${name.text} has ${bodies} parameters for the body. A request has one body.`);
  if (bodies > 0 && (method === 'GET' || method === 'HEAD'))
    throw invalid(name, `${name.text} has a parameter for the body, which a ${method} request lacks.`);
  if (importMapping && !bound.some(({ from }) => from === 'mapping'))
    throw invalid(importMapping, `${name.text} has no parameter for what ${importMapping.text} makes.`);
  return { ...call, arguments: bound, result: bindResult(domain, operation, returnsOf(domain, call.microflow)) };
}

export function bindAuthentication(domain: Domain, written: WrittenCall): BoundCall {
  const call = bindCall(domain, written, () => 'header');
  const [name, returns] = [written.microflow, returnsOf(domain, call.microflow)];
  if (!returns || !isObjectOf(domain, returns, USER_ENTITY))
    throw invalid(name, `${name.text} authenticates, so it must return a ${USER_ENTITY}.`);
  if (call.arguments.some((one) => isFromBody(one) || one.from === 'path'))
    throw invalid(name, `${name.text} authenticates, so it can take only headers, query values and the request.`);
  return call;
}
