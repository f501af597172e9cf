import { sameName } from '../../common/text.js';
import { stringOf } from '../syntax/passage.js';
import { readAction } from './bind-action.js';
import { readItems } from './bind-source.js';
import { readTemplate } from './bind-template.js';
import { bindPath } from './bind-values.js';
import { plainValue } from './find-widgets.js';
import type { PageTrace, PluggableValue, TracedPluggable } from './trace.js';
import type { Property, Widget } from './tree.js';
import { WidgetReader } from './widget-reader.js';

const SOURCE = /^(database|association|selection)\s/i;
const ACTION =
  /^(call |microflow |nanoflow |show[ _]|save[ _]|cancel[ _]|close[ _]|create[ _]|delete\b|sign[ _]|open[ _])/i;
/** mxcli's words for the key `datasource` of widgets such as the barcode scanner and the image. */
const FOR_DATASOURCE = /^(Attribute|ImageType)$/i;
const MEMBER = /^(?!(true|false)$)[A-Za-z_"][\w./"]*$/i;

/** The widget's schema says which keys take a text. The form of any other value says what it is. */
function bindValue(widget: WidgetReader, { key, value }: Property, isText: boolean): PluggableValue {
  const { context } = widget;
  if (isText) return { kind: 'text', text: readTemplate(widget, key.text) };
  if (ACTION.test(value.text)) return { kind: 'action', action: readAction(widget, key.text) };
  const isPlain = stringOf(value) !== undefined || /^(-?[\d.]+|true|false)$/i.test(value.text);
  if (!isPlain && !MEMBER.test(value.text)) return { kind: 'expression', value: widget.expression(key.text) };
  const member = isPlain ? undefined : widget.read(key.text, (cursor) => bindPath(context, cursor));
  return member ? { kind: 'member', value: member } : { kind: 'plain', text: plainValue(value) ?? '' };
}

/** Binds a widget that we do not know, or one item of its lists, by the keys that Mendix has for it. */
export function tracePluggable(widget: WidgetReader, trace: PageTrace, keys: readonly string[]): void {
  const { context } = widget;
  const keyOf = (name: string): string | undefined => keys.find((one) => sameName(one.replace(/^ct:/, ''), name));
  const isSource = ({ key, value }: Property): boolean =>
    /datasource$/i.test(key.text) ? /\s/.test(value.text) : SOURCE.test(value.text);
  const traced: TracedPluggable = { values: [], slots: [], items: [] };
  trace.pluggables.set(widget.widget, traced);
  const sources = widget.all.filter(isSource).map((property) => {
    const items = context.optional(() => readItems(widget, widget.name, 'list', property.key.text));
    const key = keyOf(property.key.text);
    if (key) traced.values.push({ property, key, objects: context.scope.objects, value: { kind: 'source', items } });
    return items;
  });
  const bindChild = (child: Widget): void => {
    const slot = child.properties.length === 0 ? keyOf(child.kind) : undefined;
    const list = slot ? undefined : (keyOf(`${child.kind}s`) ?? keyOf(child.kind));
    if (list) {
      traced.items.push({ key: list, item: child });
      tracePluggable(new WidgetReader(context, child), trace, keys);
      return;
    }
    const widgets = slot ? child.children : [child];
    traced.slots.push({ key: slot ?? keyOf('content'), widgets });
    context.widgets(widgets);
  };
  const bindRest = (): void => {
    for (const property of widget.all.filter((one) => !isSource(one))) {
      const { text } = property.key;
      const key = keyOf(text) ?? (FOR_DATASOURCE.test(text) ? keyOf('datasource') : undefined);
      const { objects } = context.scope;
      if (key)
        traced.values.push({ property, key, objects, value: bindValue(widget, property, key.startsWith('ct:')) });
    }
    widget.widget.children.forEach(bindChild);
  };
  if (sources[0]) context.withObject(sources[0].item, bindRest);
  else bindRest();
}
