import { sameName } from '../../common/text.js';
import { type Domain, farEnd } from '../../mdl/model/domain.js';
import { bareName, type Entity } from '../../mdl/model/elements.js';
import { printPassage } from '../../mdl/print/print-passage.js';
import type { Passage } from '../../mdl/source.js';
import type { Json } from '../part.js';
import { forMendix } from './expressions.js';

/** The context that a widget's values are resolved in. */
export interface PageScope {
  readonly domain: Domain;
  /** The page's parameters, by name. */
  readonly parameters: ReadonlyMap<string, string>;
  /** The entity of the enclosing data widget. */
  readonly entity?: Entity;
}

export const pageElement = (type: string, fields: Json = {}): Json => ({ $Type: `Pages$${type}`, ...fields });

/** On one line, without quotes around names. */
export const valueText = (value: Passage): string => forMendix(printPassage(value));

const entityRef = (entity: string): Json => ({ $Type: 'DomainModels$DirectEntityRef', entity });
const microflowSettings = (microflow: string): Json =>
  pageElement('MicroflowSettings', { microflow, parameterMappings: [] });
const pageSettings = (name: string): Json => pageElement('PageSettings', { page: name, parameterMappings: [] });

export function attributeRef({ domain, entity }: PageScope, name: string): Json | undefined {
  const member = entity && /^[\w.]+$/.test(name) ? domain.member(entity, bareName(name)) : undefined;
  if (member?.kind !== 'attribute') return undefined;
  return { $Type: 'DomainModels$AttributeRef', attribute: `${member.declaredIn.name.text}.${member.name}` };
}

export function associationRef(
  { domain, entity }: PageScope,
  name: string,
): { json: Json; entity: Entity } | undefined {
  const member = entity && domain.member(entity, name);
  if (!member || member.kind === 'attribute') return undefined;
  const target = farEnd({ member, reversed: false });
  const step = {
    $Type: 'DomainModels$EntityRefStep',
    association: member.definition.name.text,
    destinationEntity: target.name.text,
  };
  return { json: { $Type: 'DomainModels$IndirectEntityRef', steps: [step] }, entity: target };
}

function databaseSource(scope: PageScope, text: string, type: string): { json: Json; entity?: Entity } | undefined {
  const [, name = '', xPathConstraint, keys] =
    /^database (?:from )?([\w.]+)(?: where (\[.*\]))?(?: sort by (.+))?$/is.exec(text) ?? [];
  const entity = scope.domain.model.find('entity', name);
  const sortItems = (keys?.split(',') ?? []).map((key) => {
    const [attribute = '', direction = ''] = key.trim().split(' ');
    const sortDirection = sameName(direction, 'desc') ? 'Descending' : 'Ascending';
    return pageElement('GridSortItem', { attributeRef: attributeRef({ ...scope, entity }, attribute), sortDirection });
  });
  if (!entity || sortItems.some((item) => !item.attributeRef)) return undefined;
  const sortBar = keys ? pageElement('GridSortBar', { sortItems }) : undefined;
  return { json: { $Type: type, entityRef: entityRef(entity.name.text), xPathConstraint, sortBar }, entity };
}

/** Encodes a data source, or returns undefined if it cannot. `listType` is the type to use for a database source. */
export function dataSource(
  scope: PageScope,
  text: string,
  listType?: string,
): { json: Json; entity?: Entity } | undefined {
  const { model } = scope.domain;
  const pageParameter = /^\$(\w+)$/.exec(text)?.[1];
  const passed = model.find('entity', scope.parameters.get(pageParameter ?? '') ?? '');
  if (passed) {
    const sourceVariable = pageElement('PageVariable', { pageParameter });
    return {
      json: pageElement('DataViewSource', { entityRef: entityRef(passed.name.text), sourceVariable }),
      entity: passed,
    };
  }
  const flow = model.find('microflow', /^microflow ([\w.]+)(?: ?\(\))?$/i.exec(text)?.[1] ?? '');
  if (!flow) return listType === undefined ? undefined : databaseSource(scope, text, listType);
  const entity = flow.returns && 'name' in flow.returns ? model.find('entity', flow.returns.name.text) : undefined;
  return { json: pageElement('MicroflowSource', { microflowSettings: microflowSettings(flow.name.text) }), entity };
}

/**
 * Encodes a visibility condition. In `[Total > 0]`, names are members of the current object; other forms are
 * expressions.
 */
export function visibility(text: string): Json {
  const condition = /^\[(.*)\]$/s.exec(text)?.[1];
  const member = /'[^']*'|(?<![\w$@./])(?!(?:and|or|not|true|false|empty|div|mod)\b)[A-Za-z_]\w*(?![\w.(])/g;
  const expression = condition?.replace(member, (found) => (found.startsWith("'") ? found : `$currentObject/${found}`));
  return pageElement('ConditionalVisibilitySettings', { expression: expression ?? text });
}

/** Mendix supplies a call's arguments itself, so we accept only arguments that are plain variables. */
const ARGUMENTS = String.raw`(?: ?\((?: ?\$?\w+ ?[:=] ?\$\w+,?)* ?\))?`;

const ACTIONS: readonly (readonly [pattern: string, make: (first: string, second: string) => Json])[] = [
  [
    'save[ _]changes( close[ _]page)?',
    (closes) => pageElement('SaveChangesClientAction', { closePage: closes !== '' }),
  ],
  [
    'cancel[ _]changes( close[ _]page)?',
    (closes) => pageElement('CancelChangesClientAction', { closePage: closes !== '' }),
  ],
  ['close[ _]page', () => pageElement('ClosePageClientAction')],
  [
    String.raw`(?:call )?microflow ([\w.]+)${ARGUMENTS}`,
    (microflow) => pageElement('MicroflowClientAction', { microflow }),
  ],
  [
    String.raw`show[ _]page ([\w.]+)${ARGUMENTS}`,
    (name) => pageElement('PageClientAction', { pageSettings: pageSettings(name) }),
  ],
  [
    String.raw`create[ _]object ([\w.]+) then show[ _]page ([\w.]+)${ARGUMENTS}`,
    (entity, name) =>
      pageElement('CreateObjectClientAction', { entityRef: entityRef(entity), pageSettings: pageSettings(name) }),
  ],
];

export function clientAction(text: string): Json | undefined {
  for (const [pattern, make] of ACTIONS) {
    const found = new RegExp(`^${pattern}$`, 'i').exec(text);
    if (found) return make(found[1] ?? '', found[2] ?? '');
  }
  return undefined;
}
