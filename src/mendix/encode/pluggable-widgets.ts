import { capitalize } from '../../common/text.js';
import type { BoundColumn, ListWidget, WidgetOf } from '../../mdl/pages/bound.js';
import { plainValue } from '../../mdl/pages/find-widgets.js';
import type { PluggableValue } from '../../mdl/pages/trace.js';
import { propertyOf, type Widget } from '../../mdl/pages/tree.js';
import { hasSearch, unwrapped, type WidgetJob } from './native-widgets.js';
import { clientAction } from './page-actions.js';
import {
  associationRef,
  attributeRef,
  clientTemplate,
  dataSource,
  expressionOf,
  type PageScope,
} from './page-values.js';

const webWidget = (name: string): string => `com.mendix.widget.web.${name.toLowerCase()}.${name}`;

/** The id of the pluggable widget that each of MDL's words stands for. */
export const PLUGGABLE_WIDGETS: Readonly<Record<string, string>> = Object.fromEntries([
  ...['datagrid', 'gallery', 'combobox', 'image'].map((kind) => [kind, webWidget(capitalize(kind))]),
  ...['text', 'number', 'date', 'dropdown'].map((type) => [
    `${type}filter`,
    webWidget(`Datagrid${capitalize(type)}Filter`),
  ]),
]);

export const WIDGET_OBJECT = 'CustomWidgets$WidgetObject';
const XPATH_SOURCE = 'CustomWidgets$CustomWidgetXPathSource';
const HEADERS = ['controlbar', 'filter', 'filtersplaceholder'];
const PAGINATION = { buttons: 'buttons', more: 'loadMore', scroll: 'virtualScrolling' };

export const isFilter = ({ kind }: Widget): boolean => /.filter$/.test(kind) && kind in PLUGGABLE_WIDGETS;

type Job = Pick<WidgetJob, 'widget' | 'scope' | 'fields' | 'encode'>;

const inRow = (scope: PageScope, { item }: Pick<ListWidget, 'item'>): PageScope => ({ ...scope, current: item });

/** Those of the children that are these slots, and the others. */
function split({ children }: Widget, slots: readonly string[]): [inside: Widget[], others: Widget[]] {
  const isSlot = ({ kind, properties }: Widget): boolean => slots.includes(kind) && properties.length === 0;
  return [children.filter(isSlot).flatMap((one) => one.children), children.filter((one) => !isSlot(one))];
}

function listFields({ widget, scope, fields, encode }: Job, list: ListWidget): void {
  const [header, rest] = split(widget, HEADERS);
  const [empty, others] = split({ ...widget, children: rest }, ['emptyplaceholder']);
  const buttons = plainValue(propertyOf(widget, 'ShowPagingButtons'));
  fields.put('DataSource', 'object/datasource', hasSearch(list) ? undefined : dataSource(scope, list, XPATH_SOURCE));
  fields.optional('PageSize', 'object/pageSize', String(list.pageSize));
  fields.optional('Pagination', 'object/pagination', PAGINATION[list.paging]);
  fields.optional('PagingPosition', 'object/pagingPosition', list.pagingPosition);
  fields.optional('ShowPagingButtons', 'object/showPagingButtons', buttons?.toLowerCase());
  fields.optional('Selection', 'object/itemSelection', capitalize(list.selection?.mode ?? 'none'));
  fields.optional('OnClick Action', 'object/onClick', clientAction(list.onClick, 'nested'));
  fields.list('object/filtersPlaceholder', header, encode);
  fields.list('object/emptyPlaceholder', empty, encode);
  if (empty.length > 0) fields.fixed('object/showEmptyPlaceholder', 'custom');
  if (list.kind !== 'gallery') {
    fields.list('object/columns', others, encode);
    return;
  }
  fields.list('object/content', unwrapped(others, 'template', 'content'), encode);
  for (const [index, size] of ['desktop', 'tablet', 'phone'].entries())
    fields.optional(`${size}Columns ${size}Items`, `object/${size}Items`, String(list.perRow[index]));
}

export function columnFields({ widget, scope, fields, encode }: Job, column: BoundColumn, grid: ListWidget): void {
  const row = inRow(scope, grid);
  const [filters, rest] = split(widget, ['filter']);
  const { content, hiding, width } = column;
  const hasText = content.kind === 'text' && propertyOf(widget, 'Content') !== undefined;
  const shows = content.kind === 'widgets' ? 'customContent' : hasText ? 'dynamicText' : 'attribute';
  fields.fixed('$Type', WIDGET_OBJECT);
  fields.optional('Attribute', 'attribute', attributeRef(row, column.attribute?.value));
  fields.text('Caption', 'ct:header', clientTemplate(scope, column.caption));
  fields.put('ShowContentAs', 'showContentAs', shows);
  if (hasText) fields.text('Content', 'ct:dynamicText', clientTemplate(row, content.text));
  if (hasText) fields.values.set('showContentAs', shows);
  fields.optional('Alignment', 'alignment', column.align);
  fields.optional('Sortable', 'sortable', String(column.isSortable));
  fields.optional('Resizable', 'resizable', String(column.isResizable));
  fields.optional('Draggable', 'draggable', String(column.isDraggable));
  fields.optional('WrapText', 'wrapText', String(column.wraps));
  fields.optional('Hidable', 'hidable', hiding === 'shown' ? 'yes' : (hiding ?? 'no'));
  fields.optional('Visible', 'visible', expressionOf(scope, column.visible));
  const sizing = width === 'fit' ? 'autoFit' : propertyOf(widget, 'Size') ? 'manual' : 'autoFill';
  if (sizing === 'manual' && propertyOf(widget, 'ColumnWidth')) fields.optional('Size', 'size', String(width));
  fields.optional('ColumnWidth', 'width', sizing);
  // In `content`, a filter would show in every row.
  fields.list('filter', [...rest.filter(isFilter), ...filters], encode);
  fields.list(
    'content',
    unwrapped(
      rest.filter((one) => !isFilter(one)),
      'content',
    ),
    encode,
  );
}

function filterFields({ scope, fields, column }: WidgetJob, filter: WidgetOf<'filter'>): void {
  const [attribute, ...others] = filter.type === 'reference' ? [] : filter.attributes;
  const isOfColumn =
    attribute && column && others.length === 0 && attribute.member.definition === column.member.definition;
  if (!isOfColumn) fields.refuse(", which is not for its column's attribute");
  fields.take('Attribute Attributes');
  // A filter whose type does not suit its attribute is bound as the one that does.
  fields.fixed('widgetId', PLUGGABLE_WIDGETS[`${filter.type === 'choice' ? 'dropdown' : filter.type}filter`]);
  // With `attributes` beside this, the widget vanishes.
  fields.fixed('object/attrChoice', 'auto');
  if (filter.type === 'choice') return;
  fields.optional('FilterType', 'object/defaultFilter', filter.operator);
  fields.optional('Adjustable', 'object/adjustable', String(filter.isAdjustable));
  fields.optional('DefaultValue', 'object/defaultValue', expressionOf(scope, filter.initial));
  fields.optional('Placeholder', 'object/ct:placeholder', clientTemplate(scope, filter.placeholder));
}

function imageFields({ scope, fields }: Job, image: WidgetOf<'image'>): void {
  const { picture } = image;
  // Without the matching `datasource`, the server discards the picture.
  if (picture?.kind === 'url') fields.text('ImageUrl', 'object/ct:imageUrl', clientTemplate(scope, picture.url));
  else fields.put('Image', 'object/imageObject', picture?.kind === 'image' ? picture.image : undefined);
  if (fields.values.has('object/ct:imageUrl')) fields.values.set('object/datasource', 'imageUrl');
  if (fields.values.has('object/imageObject')) fields.values.set('object/datasource', 'image');
  if (picture) fields.take('ImageType');
  fields.text('AlternativeText', 'object/ct:alternativeText', clientTemplate(scope, image.alt));
  fields.optional('Action OnClick', 'object/onClick', clientAction(image.onClick, 'nested'));
  for (const side of ['width', 'height'] as const) {
    const length = image[side];
    if (!length || fields.take(`${side} ${side}Unit`).length === 0) continue;
    fields.values.set(`object/${side}`, String(Number.parseInt(length, 10)));
    fields.values.set(`object/${side}Unit`, length.endsWith('%') ? 'percentage' : 'pixels');
  }
}

function comboBoxFields({ scope, fields }: Job, input: WidgetOf<'choice-input' | 'reference-input'>): void {
  fields.text('Label', 'ct:labelTemplate', clientTemplate(scope, input.label));
  if (!fields.isWhole) return;
  if (input.kind === 'choice-input') {
    const type = input.target.value.type.kind === 'Boolean' ? 'boolean' : 'enumeration';
    fields.fixed('object/optionsSourceType', type);
    fields.put('Attribute', `object/attribute${capitalize(type)}`, attributeRef(scope, input.target.value));
    return;
  }
  const { options, reference } = input;
  const [caption] = options.caption;
  const shown = typeof caption === 'object' ? attributeRef(inRow(scope, options), caption.value) : undefined;
  fields.fixed('object/optionsSourceType', 'association');
  fields.put('Attribute Association', 'object/attributeAssociation', associationRef(scope, reference.value));
  fields.put('DataSource', 'object/optionsSourceAssociationDataSource', dataSource(scope, options, XPATH_SOURCE));
  fields.put('CaptionAttribute', 'object/optionsSourceAssociationCaptionAttribute', shown);
}

/** For the pluggable widgets that MDL has words for. Studio Pro fills in the defaults of what is left out. */
export function knownPluggableFields(job: WidgetJob): void {
  const { bound, fields } = job;
  if (bound.kind === 'grid' || bound.kind === 'gallery') listFields(job, bound);
  else if (bound.kind === 'filter') filterFields(job, bound);
  else if (bound.kind === 'image') imageFields(job, bound);
  else if (bound.kind === 'choice-input' || bound.kind === 'reference-input') comboBoxFields(job, bound);
  else if (fields.isWhole) fields.refuse(' for an attribute of this type');
}

function encodedValue(scope: PageScope, value: PluggableValue): unknown {
  switch (value.kind) {
    case 'plain':
      return value.text;
    case 'text':
      return value.text && clientTemplate(scope, value.text);
    case 'source':
      return dataSource(scope, value.items, XPATH_SOURCE);
    case 'action':
      return clientAction(value.action, 'nested');
    case 'member':
      return attributeRef(scope, value.value) ?? associationRef(scope, value.value);
    case 'expression':
      return expressionOf(scope, value.value);
  }
}

/** For any other pluggable widget, and for the items of its lists, whose fields have no `prefix`. */
export function otherPluggableFields({ widget, scope, fields, encode }: Job, prefix: string): void {
  const { values = [], slots = [], items = [] } = scope.trace.pluggables.get(widget) ?? {};
  for (const { property, key, objects, value } of values) {
    const keys = value.kind === 'text' ? `${property.key.text} ${property.key.text}Params` : property.key.text;
    fields.optional(keys, prefix + key, encodedValue({ ...scope, current: objects.at(-1) }, value));
  }
  const children = [...slots, ...items.map(({ key, item }) => ({ key, widgets: [item] }))];
  for (const key of new Set(children.map((one) => one.key))) {
    const widgets = children.flatMap((one) => (one.key === key ? one.widgets : []));
    if (key) fields.list(prefix + key, widgets, encode);
    else if (fields.isWhole) fields.refuse(` with a ${widgets[0]?.kind} inside it`);
  }
}
