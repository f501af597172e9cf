import { sameName } from '../../common/text.js';
import { bareName, type Element, moduleOf } from '../model/elements.js';
import type { Model } from '../model/model.js';
import { unknownName } from '../problems.js';
import type { Passage } from '../source.js';
import { stringOf } from '../syntax/passage.js';
import { printValue } from './print-page.js';
import {
  propertyOf,
  type ViewDefinition,
  type Widget,
  type WidgetAddress,
  type WidgetFilter,
  widgetsIn,
} from './tree.js';

/** A string's content, or else the value as it is written. */
export const plainValue = (value: Passage | undefined): string | undefined =>
  value && (stringOf(value) ?? printValue(value));

/** Returns a widget's kind or, for a pluggable widget, its id. */
export const typeOfWidget = ({ kind, subject }: Widget): string => stringOf(subject) ?? kind;

const isNamed = ({ name }: Widget, text: string): boolean => name !== undefined && sameName(name.text, text);

/** Mendix stores no name for a grid's column, so a column can also be found by its attribute or caption. */
function findPart(holder: Widget, text: string): Widget | undefined {
  const shows = (part: Widget, key: string): boolean => {
    const value = plainValue(propertyOf(part, key))?.replaceAll('"', '') ?? '';
    return [bareName(value.slice(value.lastIndexOf('/') + 1)), value.replace(/\W/g, '_')].some((one) =>
      sameName(one, text),
    );
  };
  return (
    widgetsIn(holder).find((part) => isNamed(part, text)) ??
    holder.children.find((part) => shows(part, 'attribute') || shows(part, 'caption') || sameName(part.kind, text))
  );
}

export function requireWidget(view: ViewDefinition, address: WidgetAddress): Widget {
  const all = widgetsIn(view);
  const [name = '', part] = address.text.split(/\.(.*)/s);
  const holder = all.find((one) => one.name?.text === name) ?? all.find((one) => isNamed(one, name));
  const widget = holder && part !== undefined ? findPart(holder, part) : holder;
  if (widget) return widget;
  throw unknownName('widget', address, () => all.flatMap((one) => one.name?.text ?? []), ` in ${view.name.text}`);
}

/** SQL's LIKE, with `%` as its only wildcard. */
function isLike(text: string, pattern: string): boolean {
  const [first = '', ...parts] = pattern.split('%');
  const last = parts.pop();
  if (last === undefined) return text === first;
  let from = first.length;
  for (const part of parts) {
    const index = text.indexOf(part, from);
    if (index < 0) return false;
    from = index + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && from <= text.length - last.length;
}

function meets(widget: Widget, { key, like, text }: WidgetFilter['conditions'][number]): boolean {
  const known = { widgettype: typeOfWidget(widget), name: widget.name?.text }[key.text.toLowerCase()];
  const value = (typeof known === 'string' ? known : plainValue(propertyOf(widget, key.text))) ?? '';
  return like ? isLike(value.toLowerCase(), text.toLowerCase()) : sameName(value, text);
}

/** Finds the pages and snippets that have matching widgets, and returns each with those widgets. */
export function findWidgets(
  model: Model,
  { conditions, module }: WidgetFilter,
): { view: Element<'page' | 'snippet'>; widgets: Widget[] }[] {
  const within = module && model.require('module', module).name.text;
  return [...model.all('page'), ...model.all('snippet')]
    .filter((view) => !within || moduleOf(view) === within)
    .map((view) => ({ view, widgets: widgetsIn(view).filter((one) => conditions.every((it) => meets(one, it))) }))
    .filter(({ widgets }) => widgets.length > 0);
}
