import type { Domain } from '../../mdl/model/domain.js';
import type { Element } from '../../mdl/model/elements.js';
import { tracePage } from '../../mdl/pages/bind.js';
import type { BoundPage } from '../../mdl/pages/bound.js';
import { plainValue } from '../../mdl/pages/find-widgets.js';
import { PageTrace, type TracedWidget } from '../../mdl/pages/trace.js';
import { propertyOf, type Widget, widgetsIn } from '../../mdl/pages/tree.js';
import { stringOf } from '../../mdl/syntax/passage.js';
import type { RequireFeature } from '../capabilities.js';
import type { Json } from '../part.js';
import { forMendix } from './expressions.js';
import { NATIVE_WIDGETS, nativeFields, type WidgetJob } from './native-widgets.js';
import { designProperties, expressionOf, type PageScope, pageElement, plainText } from './page-values.js';
import {
  columnFields,
  knownPluggableFields,
  otherPluggableFields,
  PLUGGABLE_WIDGETS,
  WIDGET_OBJECT,
} from './pluggable-widgets.js';
import { WidgetFields } from './widget-fields.js';

/** The keys of each pluggable widget that the project has, by its id. */
export type WidgetKeys = ReadonlyMap<string, readonly string[]>;

/** A data view's footer without properties is bound to no widget of its own. */
const PLAIN_FOOTER: TracedWidget = { bound: { kind: 'container', id: 'footer', children: [] }, objects: [] };

/** In Mendix, a data view's condition is about its own object. */
function visibility({ bound, widget, scope }: WidgetJob): Json | null | undefined {
  if (!plainValue(propertyOf(widget, 'Visible'))) return null;
  const expression =
    bound.kind === 'data-view' && !bound.visible
      ? expressionOf({ ...scope, current: bound.item }, bound.children[0]?.visible)
      : expressionOf(bound.kind === 'data-view' ? { ...scope, current: bound.item } : scope, bound.visible);
  return expression === undefined ? undefined : pageElement('ConditionalVisibilitySettings', { expression });
}

function commonFields(job: WidgetJob): void {
  const { widget, fields } = job;
  fields.put('Visible', 'conditionalVisibilitySettings', visibility(job));
  if (widget.kind === 'tabpage') return;
  const tabIndex = Number(plainValue(propertyOf(widget, 'TabIndex')));
  fields.optional('TabIndex', 'tabIndex', Number.isInteger(tabIndex) ? tabIndex : undefined);
  fields.fixed('appearance/$Type', 'Pages$Appearance');
  for (const key of ['class', 'style']) fields.put(key, `appearance/${key}`, plainValue(propertyOf(widget, key)) ?? '');
  const design = designProperties(propertyOf(widget, 'DesignProperties'));
  fields.optional('DesignProperties', 'appearance/designProperties', design);
}

/** Encodes a page, or parts of it, as Studio Pro's page tools take them. */
export class PageEncoder {
  readonly #page: Element<'page'>;
  readonly #bound: BoundPage;
  readonly #trace: PageTrace;
  readonly #keys: WidgetKeys;
  readonly #need: RequireFeature;
  /** What each column and each item of a pluggable widget stands in. */
  readonly #parents = new Map<Widget, Widget>();
  readonly #names: Set<string | undefined>;

  constructor(domain: Domain, page: Element<'page'>, keys: WidgetKeys, need: RequireFeature) {
    const all = widgetsIn(page);
    this.#page = page;
    this.#trace = new PageTrace((id) => keys.get(id) ?? []);
    this.#bound = tracePage(domain, page, this.#trace);
    this.#keys = keys;
    this.#need = need;
    this.#names = new Set(all.map(({ name }) => name?.text.toLowerCase()));
    for (const parent of all) for (const child of parent.children) this.#parents.set(child, parent);
  }

  /** With `only`, just those properties. */
  header(only?: readonly string[]): WidgetFields {
    const { text, at } = this.#page.name;
    const fields = new WidgetFields(this.#page, { subject: `The page ${text}`, at, need: this.#need, only });
    const parameters = this.#bound.parameters.map(({ name, type, isRequired }) => {
      const parameterType = type.kind === 'object' && { $Type: 'DataTypes$ObjectType', entity: type.entity.name.text };
      return parameterType && pageElement('PageParameter', { name, isRequired, parameterType });
    });
    fields.put('Title', 'title', plainText(this.#bound.title));
    fields.put(
      'Layout',
      'layout',
      forMendix(plainValue(propertyOf(this.#page, 'Layout')) ?? 'Atlas_Core.Atlas_Default'),
    );
    if (fields.isWhole) fields.put('Params', 'parameters', parameters.includes(false) ? undefined : parameters);
    fields.fixed('variables', []);
    // The server cannot store a URL, which gets a warning.
    fields.take('Url');
    return fields.finish();
  }

  whole(): Json {
    const { children, name } = this.#page;
    if (children.length === 0) this.#need('other-widgets', name.at, `The page ${name.text} without widgets`);
    const main = children.filter(({ kind }) => kind !== 'placeholder');
    const slots = children.flatMap((one) =>
      one.kind === 'placeholder' ? [[one.name?.text, one.children] as const] : [],
    );
    const widgets = [...(main.length > 0 ? [['Main', main] as const] : []), ...slots].map(([slot, inside]) =>
      pageElement('Content', { slot, widgets: inside.map((one) => this.widget(one).json) }),
    );
    return { ...this.header().json, widgets };
  }

  /** With `only`, just those properties of a widget that is there. */
  widget(widget: Widget, only?: readonly string[]): WidgetFields {
    const { kind, name, at } = widget;
    const subject = `The ${kind} ${name?.text ?? ''}`.trim();
    const fields = new WidgetFields(widget, { subject, at, need: this.#need, only });
    const parent = this.#parents.get(widget);
    const around = parent && this.#trace.widgets.get(parent);
    const isFooter = kind === 'footer' && around?.bound.kind === 'data-view';
    const traced = this.#trace.widgets.get(widget) ?? (isFooter ? PLAIN_FOOTER : undefined);
    const current = (traced ?? around)?.objects.at(-1);
    const scope: PageScope = { trace: this.#trace, parameters: this.#bound.parameters, current };
    const job = { widget, scope, fields, encode: (child: Widget) => this.widget(child).json };
    const grid = around?.bound.kind === 'grid' ? around.bound : undefined;
    const column = grid?.columns[parent?.children.filter((one) => one.kind === 'column').indexOf(widget) ?? -1];
    if (grid && column) columnFields(job, column, grid);
    else if (traced && this.#fill({ ...job, ...traced }, subject)) return fields.finish();
    else if (traced) return fields;
    else if (this.#trace.pluggables.has(widget)) {
      fields.fixed('$Type', WIDGET_OBJECT);
      otherPluggableFields(job, '');
    } else {
      this.#need('unread-parts', at, `${subject} in the ${parent?.kind} ${parent?.name?.text ?? ''}`.trim());
      return fields;
    }
    return fields.finish();
  }

  /** Returns false if the whole widget is refused. */
  #fill(job: WidgetJob, subject: string): boolean {
    const { widget, bound, fields } = job;
    const [type, ownId] = [NATIVE_WIDGETS[widget.kind], stringOf(widget.subject)];
    const id = ownId ?? PLUGGABLE_WIDGETS[widget.kind];
    if (fields.isWhole) {
      const isMissing = ownId !== undefined && !this.#keys.has(ownId);
      const isBroken = !ownId && bound.kind === 'unsupported';
      if (isMissing) this.#need('missing-widgets', widget.at, ownId);
      else if (!type && !id) fields.refuse('');
      else if (isBroken) this.#need('unread-parts', widget.at, `${subject} (${bound.what})`);
      if (isMissing || isBroken || (!type && !id)) return false;
      fields.fixed('$Type', type ? `Pages$${type}` : 'CustomWidgets$CustomWidget');
      if (widget.kind !== 'row' && widget.kind !== 'column') fields.fixed('name', this.#nameOf(widget));
      if (id) fields.fixed('widgetId', id);
    }
    commonFields(job);
    if (type) nativeFields(job, type);
    else if (ownId) otherPluggableFields(job, 'object/');
    else if (id) knownPluggableFields(job);
    if (id && !fields.json.object) fields.fixed('object', {});
    return true;
  }

  #nameOf({ kind, name }: Widget): string {
    let count = 1;
    while (!name && this.#names.has(`${kind}${count}`)) count++;
    const text = name?.text ?? `${kind}${count}`;
    this.#names.add(text.toLowerCase());
    return text;
  }
}
