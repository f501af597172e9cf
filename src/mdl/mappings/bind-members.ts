import { InvalidValue, readScalar } from '../../common/scalar.js';
import { sameName } from '../../common/text.js';
import type { ValueType } from '../microflow/bound.js';
import { lookUpType } from '../microflow/context.js';
import { describeType, entityOf, fits, isNumeric, isWhole } from '../microflow/types.js';
import { type AttributeMember, farEnd, type Link } from '../model/domain.js';
import type { Entity } from '../model/elements.js';
import { toMember } from '../model/references.js';
import { unknownName } from '../problems.js';
import type { LocatedText, Span } from '../source.js';
import { resolveValue } from './bind-paths.js';
import type { Converter, JsonShape, ObjectSource } from './bound.js';
import { type Findings, invalid } from './findings.js';
import type { WrittenSource } from './parse-mapping.js';

// What import and export mappings both take from the model.

export function bindAttribute(findings: Findings, entity: Entity, name: LocatedText, use: string): AttributeMember {
  const { domain } = findings;
  const member = domain.member(entity, name.text);
  if (member?.kind !== 'attribute') {
    const names = (): string[] => domain.members(entity).flatMap((one) => (one.kind === 'attribute' ? one.name : []));
    throw unknownName('attribute', name, names, ` of ${entity.name.text}`);
  }
  findings.references.push(toMember(member, name, use));
  return member;
}

/** Where both ends fit, as between the objects of one entity, several children each refer to their parent. */
export function bindLink(findings: Findings, name: LocatedText, parent: Entity, child: Entity, repeats: boolean): Link {
  const { domain } = findings;
  const isKin = (a: Entity, b: Entity): boolean => domain.isA(a, b.name.text) || domain.isA(b, a.name.text);
  const own = domain.member(parent, name.text);
  if (own?.system) findings.references.push(toMember(own, name, 'associate'));
  else findings.require('association', name, 'associate');
  const links = [own, domain.member(child, name.text)].flatMap((member, index) =>
    member && member.kind !== 'attribute' ? { member, reversed: index > 0 } : [],
  );
  const [first, second] = links.filter((link) =>
    link.reversed ? domain.isA(parent, link.member.target.name.text) : isKin(child, farEnd(link)),
  );
  if (!first) throw invalid(name.at, `${name.text} does not link ${parent.name.text} with ${child.name.text}.`);
  return second && repeats && first.member.kind === 'reference' ? second : first;
}

export function requireFit(findings: Findings, at: Span, subject: string, wanted: ValueType, given: ValueType): void {
  if (!fits(findings.domain, wanted, given))
    throw invalid(at, `${subject} must be ${describeType(wanted)}, but this is ${describeType(given)}.`);
}

export function bindConverter(findings: Findings, name: LocatedText): Converter {
  const { parameters, returns, name: own } = findings.require('microflow', name, 'call');
  const [takes, gives] = [parameters[0]?.type, returns].map((type) => type && lookUpType(findings.domain, type));
  if (!takes || !gives || parameters.length > 1 || entityOf(takes) || entityOf(gives))
    throw invalid(name.at, `To convert a value, ${own.text} must take one value and return one, and no object.`);
  return { microflow: own.text, takes, gives };
}

/** Text holds anything. Other types are read from text too, if the sample shows that the service sends them so. */
function canRead(type: ValueType, { kind, sample }: Extract<JsonShape, { sample: string }>): boolean {
  if (type.kind === 'String' || type.kind === 'unknown') return true;
  if (type.kind === 'enumeration' || type.kind === 'Binary') return kind === 'string';
  if (type.kind === 'Decimal') return sample !== '' && Number.isFinite(Number(sample));
  if (type.kind === 'DateTime') return kind === 'string' && !(readScalar('instant', sample) instanceof InvalidValue);
  return !(readScalar(isWhole(type) ? 'long' : 'boolean', sample) instanceof InvalidValue);
}

const canWrite = (type: ValueType, kind: JsonShape['kind']): boolean =>
  type.kind === 'unknown' || (kind === 'number' ? isNumeric(type) : kind !== 'boolean' || type.kind === 'Boolean');

export function requireJsonFit(direction: 'import' | 'export', at: Span, type: ValueType, shape: JsonShape): void {
  if (!('sample' in shape) || (direction === 'import' ? canRead(type, shape) : canWrite(type, shape.kind))) return;
  const held = shape.kind === 'number' && isWhole(type) ? 'a number with a fraction' : `a ${shape.kind}`;
  const advice = 'Change the sample or the attribute, or convert it with a microflow: Module.Convert(…).';
  throw invalid(at, `The structure has ${held} here, which does not fit ${describeType(type)}. ${advice}`);
}

interface SourceScope {
  readonly entity: Entity;
  /** The entities of the enclosing lines, the nearest first. An import's parameter comes last. */
  readonly parents: readonly (Entity | undefined)[];
  /** The JSON that an import's arguments may come from. */
  readonly shape?: JsonShape;
}

export function bindSource(findings: Findings, source: WrittenSource, scope: SourceScope): ObjectSource {
  const { domain } = findings;
  const { at } = source.microflow;
  const { name, parameters, returns } = findings.require('microflow', source.microflow, 'call');
  const result = returns && lookUpType(domain, returns);
  const given = result && entityOf(result);
  if (!given || !domain.isA(given, scope.entity.name.text) || (scope.shape && result.kind === 'list'))
    throw invalid(at, `${name.text} must return an object of ${scope.entity.name.text}.`);
  const names = parameters.map((one) => one.name.text);
  const stray = source.arguments.find((one) => !names.some((known) => sameName(known, one.name.text)));
  if (stray) throw unknownName('parameter', stray.name, () => names, ` of ${name.text}`);

  const bound = parameters.map((parameter): ObjectSource['arguments'][number] => {
    const type = lookUpType(domain, parameter.type);
    const argument = source.arguments.find((one) => sameName(one.name.text, parameter.name.text));
    if (!argument) throw invalid(at, `${name.text} also needs ${parameter.name.text}.`);
    if (!entityOf(type) && scope.shape) {
      const { keys, shape } = resolveValue(scope.shape, argument.path);
      requireJsonFit('import', argument.name.at, type, shape);
      return { kind: 'value', keys, type };
    }
    const word = argument.path.map(({ text }) => text.toLowerCase()).join('/');
    const levels = word === 'parameter' ? scope.parents.length : word === 'parent' ? (argument.levels ?? 1) : 0;
    const entity = scope.parents[levels - 1];
    if (!entity)
      throw invalid(argument.name.at, `${argument.name.text} needs an object: parent, parent(2) or parameter.`);
    requireFit(findings, argument.name.at, argument.name.text, type, { kind: 'object', entity });
    return { kind: 'parent', levels };
  });
  return { microflow: name.text, arguments: bound };
}
