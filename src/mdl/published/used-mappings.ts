import { bindExportMapping, bindImportMapping } from '../mappings/bind-mapping.js';
import type { ExportMapping, ExportNode, ImportMapping, ImportObject, Unusable } from '../mappings/bound.js';
import type { ValueType } from '../microflow/bound.js';
import { describeType, entityOf } from '../microflow/types.js';
import type { Domain } from '../model/domain.js';
import type { Entity } from '../model/elements.js';
import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { UsedMapping } from './bound.js';

const imported = ({ entity, children }: ImportObject): Entity[] => [entity, ...children.flatMap(imported)];

function exported(node: ExportNode): Entity[] {
  if (node.kind === 'value') return [];
  if (node.kind === 'object') return [...node.members.values()].flatMap(exported);
  return node.kind === 'array' ? exported(node.item) : [node.entity, ...exported(node.node)];
}

function guardedAmong(domain: Domain, entities: readonly Entity[]): Entity[] {
  const hasRecords = entities.flatMap((one) => domain.family(one)).some((one) => one.oql || domain.isStored(one));
  return hasRecords ? [...new Set(entities)] : [];
}

function usable<Mapping extends ImportMapping | ExportMapping>(tree: Mapping | Unusable, { at }: LocatedText): Mapping {
  if (tree.kind === 'unusable') throw new Problem('not-run', at, `Modelwright cannot run ${tree.what}.`);
  return tree;
}

const held = ({ holds, entity }: ImportMapping | ExportMapping): string =>
  describeType({ kind: holds === 'list' ? 'list' : 'object', entity });

const misfit = ({ text, at }: LocatedText, reason: string): Problem =>
  new Problem('invalid-definition', at, `${text} ${reason}.`);

export function importMappingFor(domain: Domain, name: LocatedText, wanted: ValueType): UsedMapping<ImportMapping> {
  const mapping = usable(bindImportMapping(domain, domain.model.require('import mapping', name)).tree, name);
  if (mapping.parameter) throw misfit(name, 'takes a parameter, which no request can give');
  const fits = domain.isA(mapping.entity, entityOf(wanted)?.name.text ?? '');
  if (!fits || (mapping.holds !== 'either' && mapping.holds !== wanted.kind))
    throw misfit(name, `makes ${held(mapping)}, but the microflow takes ${describeType(wanted)}`);
  return { mapping, guarded: guardedAmong(domain, imported(mapping.root)) };
}

export function exportMappingFor(domain: Domain, name: LocatedText, given?: ValueType): UsedMapping<ExportMapping> {
  const mapping = usable(bindExportMapping(domain, domain.model.require('export mapping', name)).tree, name);
  const entity = given && entityOf(given);
  const fits = entity && domain.isA(entity, mapping.entity.name.text);
  if (!fits || (mapping.holds !== 'either' && mapping.holds !== given?.kind))
    throw misfit(name, `takes ${held(mapping)}, but the microflow returns ${given ? describeType(given) : 'nothing'}`);
  return { mapping, guarded: guardedAmong(domain, [mapping.entity, ...exported(mapping.root)]) };
}
