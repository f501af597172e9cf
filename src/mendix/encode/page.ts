import type { Domain } from '../../mdl/model/domain.js';
import type { Element } from '../../mdl/model/elements.js';
import type { Widget } from '../../mdl/pages/tree.js';
import { itemsOf } from '../../mdl/syntax/passage.js';
import type { Need } from '../capabilities.js';
import { OUTLINE } from '../decode/page.js';
import type { Json } from '../part.js';
import { Properties } from './page-properties.js';
import {
  associationRef,
  attributeRef,
  clientAction,
  dataSource,
  page,
  type Scope,
  valueText,
  visibility,
} from './page-values.js';

const INPUTS: Readonly<Record<string, string>> = {
  textbox: 'TextBox',
  textarea: 'TextArea',
  checkbox: 'CheckBox',
  datepicker: 'DatePicker',
  radiobuttons: 'RadioButtonGroup',
};
const LIST_SETTINGS = ['pageSize', 'pagination', 'pagingPosition', 'showPagingButtons'];
const COLUMN_SETTINGS = ['alignment', 'draggable', 'hidable', 'resizable', 'showContentAs', 'sortable', 'wrapText'];
const XPATH_SOURCE = 'CustomWidgets$CustomWidgetXPathSource';

const capitalized = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase();

function clientTemplate(scope: Scope, given: Properties, key: string): unknown {
  const values = itemsOf(given.passage(`${key}Params`)).map((item) => valueText(item).replace(/^\{ ?\d+ ?\} ?= ?/, ''));
  const bound = key === 'Content' ? given.text('Attribute') : undefined;
  const parameters = (bound ? [bound] : values).map((value) => {
    const attribute = attributeRef(scope, value);
    return page('ClientTemplateParameter', attribute ? { attributeRef: attribute } : { expression: value });
  });
  const text = given.text(key) ?? (bound ? '{1}' : '');
  return parameters.length > 0 ? page('ClientTemplate', { 't:template': text, parameters }) : text;
}

class PageEncoder {
  readonly #need: Need;
  #unnamed = 0;

  constructor(need: Need) {
    this.#need = need;
  }

  widgets(children: readonly Widget[], scope: Scope): Json[] {
    return children.map((widget) =>
      this.#reading(widget, (given) => {
        const appearance = page('Appearance', { class: given.text('Class') ?? '', style: given.text('Style') ?? '' });
        const isNamed = widget.kind !== 'row' && widget.kind !== 'column';
        const name = isNamed ? (widget.name?.text ?? `${widget.kind}${++this.#unnamed}`) : undefined;
        const conditionalVisibilitySettings = given.as('Visible', visibility);
        return {
          name,
          ...(widget.kind !== 'tabpage' && { appearance }),
          conditionalVisibilitySettings,
          ...this.#fields(widget, given, scope),
        };
      }),
    );
  }

  #reading(widget: Widget, encode: (given: Properties) => Json): Json {
    const given = new Properties(widget, `The ${widget.kind} ${widget.name?.text ?? ''}`.trim(), widget.at, this.#need);
    const json = encode(given);
    if (json.$Type) given.finish();
    else this.#need('other-widgets', widget.at, `A ${widget.kind}`);
    return json;
  }

  #fields(widget: Widget, given: Properties, scope: Scope): Json {
    const inside = (): Json[] => this.widgets(widget.children, scope);
    const attribute = (): Json | undefined => given.as('Attribute', (name) => attributeRef(scope, name), true);
    const input = INPUTS[widget.kind];
    if (input) return page(input, { 'ct:labelTemplate': given.text('Label'), attributeRef: attribute() });
    switch (widget.kind) {
      case 'container':
      case 'header':
      case 'footer':
        return page('DivContainer', { widgets: inside() });
      case 'layoutgrid':
        return page('LayoutGrid', { rows: inside() });
      case 'row':
        return page('LayoutGridRow', { columns: inside() });
      case 'column':
        return page('LayoutGridColumn', {
          weight: Number(given.text('DesktopWidth')) || -1,
          tabletWeight: Number(given.text('TabletWidth')) || undefined,
          phoneWeight: Number(given.text('PhoneWidth')) || undefined,
          widgets: inside(),
        });
      case 'tabcontainer':
        return page('TabContainer', { tabPages: inside() });
      case 'tabpage':
        return page('TabPage', { 't:caption': given.text('Caption') ?? widget.name?.text, widgets: inside() });
      case 'dynamictext':
        return page('DynamicText', {
          'ct:content': clientTemplate(scope, given, 'Content'),
          renderMode: capitalized(given.text('RenderMode') ?? 'Text'),
        });
      case 'actionbutton':
      case 'linkbutton':
        return page('ActionButton', {
          'ct:caption': clientTemplate(scope, given, 'Caption'),
          action: given.as('Action', clientAction) ?? page('NoClientAction'),
          buttonStyle: capitalized(given.text('ButtonStyle') ?? 'Default'),
          't:tooltip': given.text('Tooltip'),
          renderType: widget.kind === 'linkbutton' ? 'Link' : undefined,
        });
      case 'dataview':
      case 'listview': {
        const isList = widget.kind === 'listview';
        const source = given.as(
          'DataSource',
          (text) => dataSource(scope, text, isList ? 'Pages$ListViewXPathSource' : undefined),
          true,
        );
        return page(isList ? 'ListView' : 'DataView', {
          dataSource: source?.json,
          widgets: this.widgets(widget.children, { ...scope, entity: source?.entity }),
        });
      }
      default:
        return this.#pluggable(widget, given, scope);
    }
  }

  /** Encodes a pluggable widget. Studio Pro fills in the defaults of the properties that we leave out. */
  #pluggable({ kind, children }: Widget, given: Properties, scope: Scope): Json {
    const made = (object: Json): Json => ({
      $Type: 'CustomWidgets$CustomWidget',
      widgetId: `com.mendix.widget.web.${kind}.${capitalized(kind)}`,
      object,
    });
    if (kind !== 'combobox' && kind !== 'datagrid' && kind !== 'gallery') return {};
    const source = given.as('DataSource', (text) => dataSource(scope, text, XPATH_SOURCE), kind !== 'combobox');
    const rows = { ...scope, entity: source?.entity };
    if (kind === 'combobox') {
      const options = source
        ? {
            optionsSourceType: 'association',
            attributeAssociation: given.as('Attribute', (name) => associationRef(scope, name)?.json, true),
            optionsSourceAssociationDataSource: source.json,
            optionsSourceAssociationCaptionAttribute: given.as(
              'CaptionAttribute',
              (name) => attributeRef(rows, name),
              true,
            ),
          }
        : {
            optionsSourceType: 'enumeration',
            attributeEnumeration: given.as('Attribute', (name) => attributeRef(scope, name), true),
          };
      return { ...made(options), 'ct:labelTemplate': given.text('Label') };
    }
    const bars = children.filter((child) => child.kind === 'controlbar');
    const others = children.filter((child) => !bars.includes(child));
    const shared = {
      datasource: source?.json,
      ...given.settings(LIST_SETTINGS),
      filtersPlaceholder: this.widgets(
        bars.flatMap((bar) => bar.children),
        scope,
      ),
    };
    if (kind === 'datagrid')
      return made({ ...shared, columns: others.map((column) => this.#gridColumn(column, rows)) });
    return made({
      ...shared,
      content: this.widgets(
        others.flatMap((child) => (child.kind === 'template' ? child.children : child)),
        rows,
      ),
    });
  }

  #gridColumn(column: Widget, scope: Scope): Json {
    return this.#reading(column, (given) => {
      const content = this.widgets(column.children, scope);
      return {
        $Type: column.kind === 'column' ? 'CustomWidgets$WidgetObject' : undefined,
        attribute: given.as('Attribute', (name) => attributeRef(scope, name)),
        'ct:header': given.text('Caption') ?? '',
        ...given.settings(COLUMN_SETTINGS),
        ...(content.length > 0 && { showContentAs: 'customContent', content }),
      };
    });
  }
}

/** A page as Studio Pro's page tools take it. */
export function pageContent(domain: Domain, definition: Element<'page'>, need: Need): Json {
  const { name, children } = definition;
  const given = new Properties(definition, `The page ${name.text}`, name.at, need);
  if (given.passage(OUTLINE)) {
    need('alter-pages', name.at, `The outline of ${name.text}`);
    return {};
  }
  const declared = itemsOf(given.passage('Params')).map((item) => valueText(item).replace('$', '').split(/ ?: ?/));
  const parameters = new Map(declared.map(([parameter = '', entity = '']) => [parameter, entity]));
  for (const [parameter, entity] of parameters) {
    if (!domain.model.find('entity', entity))
      need('other-widgets', name.at, `The parameter $${parameter}, which is no object`);
  }
  if (children.length === 0) need('other-widgets', name.at, `The page ${name.text} without widgets`);
  const encoder = new PageEncoder(need);
  const main = children.filter(({ kind }) => kind !== 'placeholder');
  const slots = children
    .filter(({ kind }) => kind === 'placeholder')
    .map((one) => [one.name?.text, one.children] as const);
  const content = {
    title: given.text('Title') ?? '',
    layout: given.text('Layout') ?? 'Atlas_Core.Atlas_Default',
    parameters: [...parameters].map(([parameter, entity]) =>
      page('PageParameter', {
        name: parameter,
        isRequired: true,
        parameterType: { $Type: 'DataTypes$ObjectType', entity },
      }),
    ),
    variables: [],
    widgets: [...(main.length > 0 ? [['Main', main] as const] : []), ...slots].map(([slot, inside]) =>
      page('Content', { slot, widgets: encoder.widgets(inside, { domain, parameters }) }),
    ),
  };
  // The server cannot store a URL. That only gets a warning, so mark the property as read.
  given.passage('Url');
  given.finish();
  return content;
}
