import { lookUpType } from '../microflow/context.js';
import { typeOfData } from '../microflow/types.js';
import { hasType, leadsToMany } from '../model/domain.js';
import type { Entity } from '../model/elements.js';
import type { Span } from '../source.js';
import { bindAttribute, bindConverter, bindLink, bindSource, requireFit, requireJsonFit } from './bind-members.js';
import { resolveObject, resolveValue } from './bind-paths.js';
import { EACH, type ExportMapping, type ExportNode, type JsonPath, type JsonShape, ONE_OR_EACH } from './bound.js';
import { type Findings, invalid } from './findings.js';
import type { Line, ObjectLine, ValueLine } from './parse-mapping.js';

/** Puts the node at the end of the path. */
const placed = (path: JsonPath, node: ExportNode): ExportNode =>
  path.reduceRight<ExportNode>((inner, step) => {
    if (step === ONE_OR_EACH) return inner;
    return step === EACH ? { kind: 'array', item: inner } : { kind: 'object', members: new Map([[step, inner]]) };
  }, node);

/** Lines such as `a/b = X` and `a/c = Y` write into one object. */
function merged(first: ExportNode | undefined, second: ExportNode, at: Span): ExportNode {
  if (!first) return second;
  if (first.kind !== 'object' || second.kind !== 'object') throw invalid(at, 'An earlier line writes this member too.');
  const members = new Map(first.members);
  for (const [key, node] of second.members) members.set(key, merged(members.get(key), node, at));
  return { kind: 'object', members };
}

/** The objects repeat at the last array of the path, so each has the keys after that to itself. */
function repeated(path: JsonPath, objects: Extract<ExportNode, { kind: 'objects' }>): ExportNode {
  const end = path.lastIndexOf(EACH) + 1 || path.length;
  return placed(path.slice(0, end), { ...objects, node: placed(path.slice(end), objects.node) });
}

function bindValue(findings: Findings, line: ValueLine, entity: Entity, outer: JsonShape): ExportNode {
  const { at } = line.attribute;
  const member = bindAttribute(findings, entity, line.attribute, 'read');
  const converter = line.converter && bindConverter(findings, line.converter);
  const { keys, shape } = resolveValue(outer, line.path);
  const own = typeOfData(findings.domain, member.definition.type);
  const type = converter?.gives ?? own;
  if (hasType(member, 'HashedString')) throw invalid(at, `${member.name} is hashed, so it cannot be read.`);
  if (converter) requireFit(findings, at, `The parameter of ${converter.microflow}`, converter.takes, own);
  requireJsonFit('export', at, type, shape);
  return placed(keys, { kind: 'value', member, converter, type, asText: shape.kind === 'string' });
}

/** `parents` starts with the entity of the current object. */
type Parents = readonly [Entity, ...Entity[]];

function bindLines(findings: Findings, lines: readonly Line[], shape: JsonShape, parents: Parents): ExportNode {
  let all: ExportNode | undefined;
  for (const line of lines) {
    findings.attempt(() => {
      all =
        line.kind === 'value'
          ? merged(all, bindValue(findings, line, parents[0], shape), line.attribute.at)
          : merged(all, bindObject(findings, line, shape, parents), line.at);
    });
  }
  return all ?? { kind: 'object', members: new Map() };
}

function bindObject(findings: Findings, line: ObjectLine, outer: JsonShape, parents: Parents): ExportNode {
  const { domain } = findings;
  const { association, source } = line;
  const { path, shape } = resolveObject(outer, line);
  if (!line.entity) return placed(path, bindLines(findings, line.lines, shape, parents));
  const entity = findings.require('entity', line.entity, 'read');
  const node = bindLines(findings, line.lines, shape, [entity, ...parents]);
  const link = association && bindLink(findings, association, parents[0], entity, path.includes(EACH));
  const from = (source && bindSource(findings, source, { entity, parents })) ?? link ?? 'same';
  if (from === 'same' && !domain.isA(parents[0], entity.name.text) && !domain.isA(entity, parents[0].name.text))
    throw invalid(line.at, `Name the association that leads here, as in Module.Association/${entity.name.text}.`);
  const returns = source && domain.model.find('microflow', source.microflow.text)?.returns;
  const isMany = returns ? lookUpType(domain, returns).kind === 'list' : link && leadsToMany(link);
  const settled = path.map((step) => (step === ONE_OR_EACH && isMany ? EACH : step));
  return repeated(settled, { kind: 'objects', from, entity, node });
}

export function bindExportLines(
  findings: Findings,
  line: ObjectLine,
  { name, shape: whole, writesNulls }: Pick<ExportMapping, 'name' | 'shape' | 'writesNulls'>,
): ExportMapping {
  if (!line.entity || line.association || line.source)
    throw invalid(line.at, 'The root line names only the entity of what is exported.');
  const entity = findings.require('entity', line.entity, 'read');
  const { path, shape } = resolveObject(whole, line);
  const node = bindLines(findings, line.lines, shape, [entity]);
  const holds = path.includes(EACH) ? 'list' : path[0] === ONE_OR_EACH ? 'either' : 'object';
  const root = repeated(path, { kind: 'objects', from: 'given', entity, node });
  return { kind: 'export', name, shape: whole, writesNulls, entity, holds, root };
}
