import { argumentPlaces, findBuiltInAction } from '../../mdl/built-in-actions/catalog.js';
import type { ExportNode, ImportObject } from '../../mdl/mappings/bound.js';
import type { BoundExpression, BoundImport, BoundStep, StepOf } from '../../mdl/microflow/bound.js';
import { entityOf } from '../../mdl/microflow/types.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { Entity, EventHandler } from '../../mdl/model/elements.js';
import { deletesHolder, deletesTarget } from '../../records/index.js';

export type Event = EventHandler['event'];

/** The built-in actions that fire events: the parameter that gives the entity, and the events. */
const BUILT_IN_EVENTS: Readonly<Record<string, readonly [parameter: string, ...events: Event[]]>> = {
  Base64DecodeToFile: ['targetFile', 'commit'],
  Base64DecodeToImage: ['image', 'commit'],
  commitInSeparateDatabaseTransaction: ['mxObject', 'commit'],
  deleteAll: ['entityType', 'delete'],
  DuplicateFileDocument: ['cloneTarget', 'commit'],
  DuplicateImageDocument: ['cloneTarget', 'commit'],
  ExecuteOQLStatement: ['returnEntity', 'create'],
  ExportOQLToCSV: ['returnEntity', 'create', 'commit'],
  recommitInBatches: ['xpath', 'commit'],
  storeURLToFileDocument: ['document', 'commit'],
  StringToFile: ['destination', 'commit'],
};

/** The entity, and those whose objects a delete of one of its objects may cascade to. */
function withCascades(domain: Domain, start: Entity): Entity[] {
  const reached = new Set([start]);
  for (const entity of reached) {
    for (const type of domain.family(entity)) {
      for (const member of domain.incoming(type)) if (deletesHolder(member)) reached.add(member.declaredIn);
      for (const member of domain.members(type))
        if (member.kind !== 'attribute' && deletesTarget(member)) reached.add(member.target);
    }
  }
  return [...reached];
}

/** The names of the microflows that these events on an object of the entity may run. */
export function handlersOf(domain: Domain, entity: Entity | undefined, events: readonly Event[]): string[] {
  if (!entity) return [];
  // An object that was not just created may be of a specialization.
  const kinOf = (one: Entity) => [...domain.lineage(one), ...(events.includes('create') ? [] : domain.family(one))];
  return (events.includes('delete') ? withCascades(domain, entity) : [entity])
    .flatMap(kinOf)
    .flatMap(({ handlers }) => handlers.filter(({ event }) => events.includes(event)))
    .map(({ microflow }) => microflow.text);
}

function knownText(value: BoundExpression): string | undefined {
  if (value.kind === 'constant') return value.constant.defaultValue?.text;
  return value.kind === 'literal' && typeof value.value === 'string' ? value.value : undefined;
}

function firedByBuiltIn(domain: Domain, { name, arguments: given }: StepOf<'call'>): string[] {
  const action = findBuiltInAction(name);
  const [parameter, ...events] = BUILT_IN_EVENTS[action?.action ?? ''] ?? [];
  if (!action || !parameter) return [];
  const place = argumentPlaces(action, given)[action.parameters.findIndex((one) => one.name === parameter)];
  const value = given[place ?? -1]?.value;
  if (!value) return [];
  // The text is the name of an entity, or an XPath that starts with one.
  const [named = ''] = /\w+\.\w+/.exec(knownText(value) ?? '') ?? [];
  return handlersOf(domain, entityOf(value.type) ?? domain.model.find('entity', named), events);
}

function runByImport(domain: Domain, { mapping, commit }: BoundImport): string[] {
  const runBy = ({ entity, obtain, values, children }: ImportObject): string[] => [
    ...handlersOf(domain, entity, commit === 'with events' ? ['create', 'commit'] : ['create']),
    ...(typeof obtain === 'object' ? [obtain.microflow] : []),
    ...values.flatMap(({ converter }) => converter?.microflow ?? []),
    ...children.flatMap(runBy),
  ];
  return runBy(mapping.root);
}

function runByExport(node: ExportNode): string[] {
  if (node.kind === 'value') return node.converter ? [node.converter.microflow] : [];
  if (node.kind === 'object') return [...node.members.values()].flatMap(runByExport);
  if (node.kind === 'array') return runByExport(node.item);
  return [
    ...(typeof node.from === 'object' && 'microflow' in node.from ? [node.from.microflow] : []),
    ...runByExport(node.node),
  ];
}

/** The names of the microflows that a step may run without calling them: handlers, and those that an action is given. */
export function microflowsRunBy(domain: Domain, step: BoundStep): string[] {
  const commit = 'commit' in step && step.commit === 'with events' ? (['commit'] as const) : [];
  switch (step.kind) {
    case 'call':
      if (!step.callee.endsWith('action')) return [];
      return [...step.arguments.flatMap(({ value }) => knownText(value) ?? []), ...firedByBuiltIn(domain, step)];
    case 'create':
      return handlersOf(domain, step.entity, ['create', ...commit]);
    case 'change':
      return handlersOf(domain, entityOf(step.object.type), commit);
    case 'commit':
      return handlersOf(domain, entityOf(step.objects.type), step.events ? ['commit'] : []);
    case 'delete':
    case 'rollback':
      return handlersOf(domain, entityOf(step.objects.type), [step.kind]);
    case 'import':
      return runByImport(domain, step.import);
    case 'export':
      return runByExport(step.mapping.root);
    case 'rest': {
      const { content, returns } = step;
      const sending = content?.mapping ? runByExport(content.mapping.root) : [];
      if (typeof returns === 'string') return sending;
      const isFile = 'file' in returns;
      return [
        ...sending,
        ...(isFile ? handlersOf(domain, returns.file, ['create', 'commit']) : runByImport(domain, returns)),
      ];
    }
    default:
      return [];
  }
}
