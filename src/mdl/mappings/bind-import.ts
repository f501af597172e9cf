import { typeOfData } from '../microflow/types.js';
import { type AttributeMember, farEnd, hasType, isCalculated, leadsToMany } from '../model/domain.js';
import type { Entity } from '../model/elements.js';
import type { LocatedText } from '../source.js';
import { bindAttribute, bindConverter, bindLink, bindSource, requireFit, requireJsonFit } from './bind-members.js';
import { resolveObject, resolveValue } from './bind-paths.js';
import { EACH, type ImportMapping, type ImportObject, type ImportValue, type JsonShape, ONE_OR_EACH } from './bound.js';
import { type Findings, invalid } from './findings.js';
import type { ObjectLine, ValueLine } from './parse-mapping.js';

const canBeKey = (member: AttributeMember): boolean =>
  !isCalculated(member) && !hasType(member, 'HashedString') && !hasType(member, 'Binary');

function bindValue(findings: Findings, line: ValueLine, entity: Entity, outer: JsonShape): ImportValue {
  const { attribute, isKey } = line;
  const member = bindAttribute(findings, entity, attribute, 'write');
  const converter = line.converter && bindConverter(findings, line.converter);
  const { keys, shape } = resolveValue(outer, line.path);
  const type = typeOfData(findings.domain, member.definition.type);
  requireJsonFit('import', attribute.at, converter?.takes ?? type, shape);
  if (converter) requireFit(findings, attribute.at, member.name, type, converter.gives);
  if (isKey && !canBeKey(member)) throw invalid(attribute.at, `No record can be found by its ${member.name}.`);
  if (!isKey && (member.system || isCalculated(member) || hasType(member, 'AutoNumber')))
    throw invalid(attribute.at, `${member.name} gets its value by itself, so a mapping cannot set it.`);
  return { keys, member, isKey, converter };
}

function bindObject(
  findings: Findings,
  line: ObjectLine,
  outer: JsonShape,
  parents: readonly (Entity | undefined)[],
): ImportObject {
  const { at, association, finds, source, ifNotFound = 'create' } = line;
  const entity = findings.require('entity', line.entity as LocatedText, 'create');
  const { path, shape } = resolveObject(outer, line);
  const [parent] = parents;
  const values = line.lines.flatMap(
    (one) => (one.kind === 'value' && findings.attempt(() => bindValue(findings, one, entity, shape))) || [],
  );
  const children = line.lines.flatMap(
    (one) =>
      (one.kind === 'object' && findings.attempt(() => bindObject(findings, one, shape, [entity, ...parents]))) || [],
  );
  const obtain = source ? bindSource(findings, source, { entity, parents, shape }) : finds ? 'find' : 'create';
  const link = association && parent && bindLink(findings, association, parent, entity, path.includes(EACH));

  if (association && !link)
    throw invalid(at, 'The root line has no parent to link to, unless the mapping has a parameter.');
  if (link && !findings.domain.isA(entity, farEnd(link).name.text))
    throw invalid(at, `${link.member.name} leads to ${farEnd(link).name.text}, not to any ${entity.name.text}.`);
  if (link && path.includes(EACH) && !leadsToMany(link))
    throw invalid(at, `The JSON has an array here, but ${link.member.name} leads to one object only.`);
  if (entity.oql) throw invalid(at, `${entity.name.text} is a view entity, so nothing can be imported into it.`);
  if (obtain === 'find' && !line.lines.some((one) => one.kind === 'value' && one.isKey))
    throw invalid(at, 'To find an object, mark the members that identify it, as in Code = code key.');
  if (values.some((one, index) => values.findIndex(({ member }) => member === one.member) < index))
    throw invalid(at, `An attribute of ${entity.name.text} is set twice.`);
  return { path, entity, link, obtain, ifNotFound, values, children };
}

export function bindImportLines(
  findings: Findings,
  line: ObjectLine,
  { name, shape, parameter }: Pick<ImportMapping, 'name' | 'shape' | 'parameter'>,
): ImportMapping {
  const root = bindObject(findings, line, shape, [parameter]);
  const holds = root.path.includes(EACH) ? 'list' : root.path.includes(ONE_OR_EACH) ? 'either' : 'object';
  return { kind: 'import', name, shape, parameter, entity: root.entity, holds, root };
}
