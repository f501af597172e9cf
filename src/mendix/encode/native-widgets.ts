import { capitalize } from '../../common/text.js';
import type { BoundWidget, ColumnWidth, InputBase, InputTarget } from '../../mdl/pages/bound.js';
import { plainValue } from '../../mdl/pages/find-widgets.js';
import type { TracedWidget } from '../../mdl/pages/trace.js';
import { propertyOf, type Widget } from '../../mdl/pages/tree.js';
import type { Json } from '../part.js';
import { clientAction } from './page-actions.js';
import { attributeRef, clientTemplate, dataSource, type PageScope, plainText } from './page-values.js';
import type { WidgetFields } from './widget-fields.js';

/** A widget that is being encoded. */
export interface WidgetJob extends TracedWidget {
  readonly widget: Widget;
  readonly scope: PageScope;
  readonly fields: WidgetFields;
  readonly encode: (child: Widget) => Json;
}

/** The server's type for each of MDL's words. The first word for a type is the one that it reads back as. */
export const NATIVE_WIDGETS: Readonly<Record<string, string>> = {
  container: 'DivContainer',
  header: 'DivContainer',
  footer: 'DivContainer',
  layoutgrid: 'LayoutGrid',
  row: 'LayoutGridRow',
  column: 'LayoutGridColumn',
  tabcontainer: 'TabContainer',
  tabpage: 'TabPage',
  dynamictext: 'DynamicText',
  actionbutton: 'ActionButton',
  linkbutton: 'ActionButton',
  dataview: 'DataView',
  listview: 'ListView',
  textbox: 'TextBox',
  textarea: 'TextArea',
  checkbox: 'CheckBox',
  datepicker: 'DatePicker',
  radiobuttons: 'RadioButtonGroup',
};

/** The key under which each type holds its children, where that is not `widgets`. */
export const CHILD_LISTS: Readonly<Record<string, string>> = {
  LayoutGrid: 'rows',
  LayoutGridRow: 'columns',
  TabContainer: 'tabPages',
};

const EDITABLE = new Map(Object.entries({ always: 'Always', true: 'Always', never: 'Never', false: 'Never' }));
const RENDER_MODES: Readonly<Record<string, string>> = { span: 'Text', p: 'Paragraph' };
const weightOf = (width: ColumnWidth): number => (width === 'fill' ? -1 : width === 'fit' ? -2 : width);

/** `search by` is bound to a filter that no widget stands for. */
export const hasSearch = (bound: BoundWidget): boolean =>
  'filters' in bound && bound.filters.some(({ findsWords }) => findsWords);

export const unwrapped = (widgets: readonly Widget[], ...slots: string[]): Widget[] =>
  widgets.flatMap((one) =>
    slots.includes(one.kind) && !one.subject && one.properties.length === 0 ? one.children : one,
  );

function inputFields({ widget, fields, scope }: WidgetJob, input: InputBase & { target?: InputTarget }): void {
  fields.optional(
    'Editable',
    'editable',
    EDITABLE.get(plainValue(propertyOf(widget, 'Editable'))?.toLowerCase() ?? ''),
  );
  fields.text('Label', 'ct:labelTemplate', clientTemplate(scope, input.label));
  fields.put('Attribute Attr Binds', 'attributeRef', attributeRef(scope, input.target?.value));
}

export function nativeFields(job: WidgetJob, type: string): void {
  const { bound, widget, scope, fields, encode } = job;
  if ('children' in bound) fields.list(CHILD_LISTS[type] ?? 'widgets', unwrapped(widget.children, 'template'), encode);
  switch (bound.kind) {
    case 'column':
      fields.put('DesktopWidth', 'weight', weightOf(bound.desktop));
      fields.optional('TabletWidth', 'tabletWeight', weightOf(bound.tablet));
      fields.optional('PhoneWidth', 'phoneWeight', weightOf(bound.phone));
      break;
    case 'tab':
      fields.put('Caption', 't:caption', plainText(bound.caption));
      break;
    case 'text':
      fields.text('Content Caption', 'ct:content', clientTemplate(scope, bound.text), 'Attribute');
      fields.put('RenderMode', 'renderMode', RENDER_MODES[bound.tag] ?? bound.tag.toUpperCase());
      break;
    case 'button':
      fields.text('Caption', 'ct:caption', clientTemplate(scope, bound.caption));
      fields.put('Action OnClick', 'action', clientAction(bound.onClick, 'flat'));
      fields.put('ButtonStyle', 'buttonStyle', capitalize(bound.buttonStyle));
      fields.put('Tooltip', 't:tooltip', plainText(bound.tooltip));
      fields.put('RenderType', 'renderType', bound.isLink ? 'Link' : 'Button');
      break;
    case 'data-view':
      fields.put('DataSource', 'dataSource', dataSource(scope, bound));
      break;
    case 'list-view': {
      const source = hasSearch(bound) ? undefined : dataSource(scope, bound, 'Pages$ListViewXPathSource');
      fields.put('DataSource', 'dataSource', source);
      break;
    }
    default:
      if ('labelWidth' in bound) inputFields(job, bound);
  }
}
