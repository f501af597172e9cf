// Each of these gives undefined for a value that it cannot write.

import type { BoundExpression, BoundRetrieve, Variable } from '../../mdl/microflow/bound.js';
import { farEnd, type Link } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { asAttribute, startsAt } from '../../mdl/pages/bind-values.js';
import type { AttributePath, FlowCall, Format, FormattedValue, Items, Template } from '../../mdl/pages/bound.js';
import { parseDesignProperties } from '../../mdl/pages/design-properties.js';
import { parseWhole } from '../../mdl/pages/parse-values.js';
import type { PageTrace } from '../../mdl/pages/trace.js';
import type { Passage } from '../../mdl/source.js';
import type { Json } from '../part.js';
import { memberReference, xpathText } from './expressions.js';
import { pageExpression } from './page-expressions.js';

/** What a widget's values are resolved in. */
export interface PageScope {
  readonly trace: PageTrace;
  readonly parameters: readonly Variable[];
  /** The object of the enclosing data widget. */
  readonly current: Variable | undefined;
}

const DATE_FORMATS = { date: 'Date', time: 'Time', 'date-time': 'DateTime' };

export const pageElement = (type: string, fields: Json = {}): Json => ({ $Type: `Pages$${type}`, ...fields });
export const entityRef = ({ name }: Entity): Json => ({ $Type: 'DomainModels$DirectEntityRef', entity: name.text });

const pathRef = (links: readonly Link[]): Json => ({
  $Type: 'DomainModels$IndirectEntityRef',
  steps: links.map((link) => ({
    $Type: 'DomainModels$EntityRefStep',
    association: link.member.definition.name.text,
    destinationEntity: farEnd(link).name.text,
  })),
});

const memberRef = ({ links, member }: AttributePath): Json => ({
  $Type: 'DomainModels$AttributeRef',
  ...memberReference(member),
  entityRef: links.length > 0 ? pathRef(links) : undefined,
});

export function attributeRef({ current }: PageScope, value: BoundExpression | undefined): Json | undefined {
  const attribute = value && current && startsAt(value, current) ? asAttribute(value) : undefined;
  return attribute && memberRef(attribute);
}

export function associationRef({ current }: PageScope, value: BoundExpression | undefined): Json | undefined {
  const isOwn = value?.kind === 'follow' && value.object.kind === 'variable' && value.object.slot === current?.slot;
  return isOwn ? pathRef([value.link]) : undefined;
}

export const expressionOf = ({ current }: PageScope, value: BoundExpression | undefined): string | undefined =>
  value && pageExpression(value, current);

function formattingInfo({ decimals, groupsDigits, dateParts, datePattern }: Format): Json | undefined {
  const fields = {
    decimalPrecision: typeof decimals === 'string' ? -1 : decimals,
    groupDigits: groupsDigits,
    dateFormat: datePattern ? 'Custom' : dateParts && DATE_FORMATS[dateParts],
    customDateFormat: datePattern,
  };
  return Object.values(fields).some((one) => one !== undefined) ? pageElement('FormattingInfo', fields) : undefined;
}

function templateParameter(scope: PageScope, { value, format }: FormattedValue): Json | undefined {
  const [attribute, info] = [attributeRef(scope, value), formattingInfo(format)];
  if (attribute) return pageElement('ClientTemplateParameter', { attributeRef: attribute, formattingInfo: info });
  const text = info ? undefined : expressionOf(scope, value);
  const expression = value.type.kind === 'String' ? text : `toString(${text})`;
  return text === undefined ? undefined : pageElement('ClientTemplateParameter', { expression });
}

/** For a `t:` key. */
export const plainText = (template: Template = []): string | undefined =>
  template.every((part) => typeof part === 'string') ? template.join('') : undefined;

/** For a `ct:` key. */
export function clientTemplate(scope: PageScope, template: Template = []): Json | string | undefined {
  const parameters: (Json | undefined)[] = [];
  const text = template
    .map((part) => (typeof part === 'string' ? part : `{${parameters.push(templateParameter(scope, part))}}`))
    .join('');
  if (parameters.length === 0) return text;
  return parameters.includes(undefined) ? undefined : pageElement('ClientTemplate', { 't:template': text, parameters });
}

/** Mendix supplies a call's arguments itself, from the objects around the widget. */
export const hasPlainArguments = (call: Pick<FlowCall, 'arguments'>): boolean =>
  call.arguments.every(({ value }) => value.kind === 'variable' || value.type.kind === 'empty');

export const microflowSettings = ({ name }: FlowCall): Json =>
  pageElement('MicroflowSettings', { microflow: name, parameterMappings: [] });

function databaseSource({ trace }: PageScope, retrieve: BoundRetrieve, $Type: string): Json | undefined {
  const constraint = trace.constraints.get(retrieve);
  if (retrieve.where && !constraint) return undefined;
  const sortItems = retrieve.sort.map((key) =>
    pageElement('GridSortItem', {
      attributeRef: memberRef(key),
      sortDirection: key.descending ? 'Descending' : 'Ascending',
    }),
  );
  return {
    $Type,
    entityRef: entityRef(retrieve.entity),
    xPathConstraint: xpathText(constraint).replace(/'[^']*'|\$currentObject(?![\w/])/g, (found) =>
      found.startsWith('$') ? "'[%CurrentObject%]'" : found,
    ),
    sortBar: pageElement('GridSortBar', { sortItems }),
  };
}

/** `databaseType` is the widget's type of source for a query. */
export function dataSource(scope: PageScope, items: Items | undefined, databaseType = ''): Json | undefined {
  if (!items) return undefined;
  const { source, entity } = items;
  if (source.kind === 'database') return databaseSource(scope, source.retrieve, databaseType);
  if (source.kind === 'flow') {
    const isWritable = source.call.callee === 'microflow' && hasPlainArguments(source.call);
    return isWritable
      ? pageElement('MicroflowSource', { microflowSettings: microflowSettings(source.call) })
      : undefined;
  }
  if (source.kind !== 'context') return undefined;
  const { value } = source;
  const parameter = scope.parameters.find(({ slot }) => value.kind === 'variable' && value.slot === slot);
  const sourceVariable = pageElement('PageVariable', { pageParameter: parameter?.name });
  return parameter && pageElement('DataViewSource', { entityRef: entityRef(entity), sourceVariable });
}

type DesignEntries = ReturnType<typeof parseDesignProperties>;

const designEntries = (entries: Readonly<DesignEntries>): Json =>
  Object.fromEntries(
    entries.map(([key, value]) => {
      if (typeof value !== 'string') return [`compound:${key}`, designEntries(value)];
      return /^(on|off|true|false)$/i.test(value)
        ? [`toggle:${key}`, /^(on|true)$/i.test(value)]
        : [`option:${key}`, value];
    }),
  );

export const designProperties = (stated: Passage | undefined): Json =>
  designEntries(stated ? parseWhole(stated, (cursor) => parseDesignProperties(cursor, 0, (word) => word)) : []);
