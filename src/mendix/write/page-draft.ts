import { isObject, sameName } from '../../common/text.js';
import { plainValue } from '../../mdl/pages/find-widgets.js';
import { type Placement, propertyOf, type Widget } from '../../mdl/pages/tree.js';
import { columnAttribute, columnCaption, isWidget } from '../decode/pages/outline.js';
import { CHILD_LISTS } from '../encode/native-widgets.js';
import { PLUGGABLE_WIDGETS, WIDGET_OBJECT } from '../encode/pluggable-widgets.js';
import { putAt } from '../encode/widget-fields.js';
import { type Json, Part, valueAt } from '../part.js';
import { differences } from './compare.js';

/** Where an element of the page stands. */
export interface Place {
  readonly json: Json;
  readonly list: Json[];
  /** The list's key. */
  readonly key: string;
}

/** A widget of a script, and the named one around it. */
export interface Target {
  readonly widget: Widget;
  readonly parent?: Widget;
}

/** The lists that take only one type of element, which no other list takes. */
const OWN_LISTS: Readonly<Record<string, string>> = {
  Pages$LayoutGridRow: 'rows',
  Pages$LayoutGridColumn: 'columns',
  Pages$TabPage: 'tabPages',
  [WIDGET_OBJECT]: 'columns',
};
const SLOTS: Readonly<Record<string, string>> = {
  controlbar: 'filtersPlaceholder',
  emptyplaceholder: 'emptyPlaceholder',
  template: 'content',
};

function placesIn(json: Json): Place[] {
  return Object.entries(json).flatMap(([key, value]) => {
    if (!Array.isArray(value)) return isObject(value) ? placesIn(value) : [];
    return value.filter(isObject).flatMap((item) => [{ json: item, list: value, key }, ...placesIn(item)]);
  });
}

const isFilterJson = ({ widgetId }: Json): boolean => /Datagrid\w+Filter$/.test(String(widgetId));

const fits = (key: string, json: Json): boolean =>
  Object.values(OWN_LISTS).includes(key) ? OWN_LISTS[String(json.$Type)] === key : !(String(json.$Type) in OWN_LISTS);

/** The wanted text, in a form that keeps the other languages of the held one. */
function withTranslations(held: unknown, wanted: unknown, language: string): unknown {
  const part = new Part(held);
  if (part.has('t:template') && (typeof wanted === 'string' || new Part(wanted).has('t:template'))) {
    const given = isObject(wanted) ? wanted : { 't:template': wanted, parameters: [] };
    return {
      ...part.json,
      ...given,
      't:template': withTranslations(part.json['t:template'], given['t:template'], language),
    };
  }
  const all = part.parts('translations');
  const own = all.find((one) => one.text('text') === new Part({ held }).translated('held'));
  if (!own || typeof wanted !== 'string') return wanted;
  const first = all.find((one) => one.text('languageCode') === language) ?? own;
  return { ...part.json, translations: all.map((one) => (one === first ? { ...one.json, text: wanted } : one.json)) };
}

/**
 * A copy of a page as the server gives it. Each change touches only what it names, and does nothing if it has been made
 * already.
 */
export class PageDraft {
  readonly json: Json;
  readonly #language: string;
  readonly #removed: Json[] = [];

  constructor({ json: { $Type: _, ...page } }: Part, language: string) {
    this.json = structuredClone(page);
    this.#language = language;
  }

  /** In lower case, in the page's order. */
  names(): string[] {
    return placesIn(this.json).flatMap(({ json }) => (isWidget(new Part(json)) ? String(json.name).toLowerCase() : []));
  }

  named(name: unknown): Place | undefined {
    return placesIn(this.json).find(
      ({ json }) => isWidget(new Part(json)) && sameName(String(json.name), String(name)),
    );
  }

  /** Mendix stores no name for a grid's column, so it is found by its attribute and its caption. */
  #columns(target: Target): Place[] {
    const says = (key: string): string => plainValue(propertyOf(target.widget, key)) ?? '';
    const list = this.columnsBeside(target);
    const isMeant = (one: Part): boolean =>
      columnAttribute(one) === says('Attribute').replaceAll('"', '') && columnCaption(one) === says('Caption');
    return list.filter((json) => isMeant(new Part(json))).map((json) => ({ json, list, key: 'columns' }));
  }

  find(target: Target): Place | undefined {
    const { kind, name } = target.widget;
    if (kind === 'placeholder')
      return placesIn(this.json).find(({ json }) => sameName(String(json.slot), name?.text ?? ''));
    if (kind !== 'column') return name && this.named(name.text);
    const [place, twin] = this.#columns(target);
    return twin ? undefined : place;
  }

  set(json: Json | undefined, values: ReadonlyMap<string, unknown>): boolean {
    if (!json) return false;
    for (const [path, wanted] of values) {
      const held = valueAt(json, `/${path}`);
      if (path.endsWith('designProperties')) {
        const unknown = Object.entries(new Part(held).json).filter(([key]) => !/^(toggle|option|compound):/.test(key));
        putAt(json, path, { ...Object.fromEntries(unknown), ...new Part(wanted).json });
      } else if (differences(held, wanted).length > 0) {
        // The roles stay. A condition on an attribute gives way, because Mendix has either that or an expression.
        const isMerged = path.endsWith('VisibilitySettings') && isObject(held);
        const { attribute: _, conditions: __, ...others } = new Part(held).json;
        putAt(
          json,
          path,
          isMerged
            ? { ...others, expression: '', ...new Part(wanted).json }
            : withTranslations(held, wanted, this.#language),
        );
      }
    }
    return true;
  }

  remove(target: Target): boolean {
    const place = this.find(target);
    place?.list.splice(place.list.indexOf(place.json), 1);
    if (place) this.#removed.push(place.json);
    return place !== undefined || this.isGone(target);
  }

  /** A script may drop a widget and insert one of that name. If that has been done, it is put back as it is. */
  copyOf(json: Json): Json {
    return this.#removed.find((one) => differences(one, json).length === 0) ?? structuredClone(json);
  }

  columnsBeside({ parent }: Target): Json[] {
    return (valueAt(this.named(parent?.name?.text)?.json, '/object/columns') ?? []) as Json[];
  }

  /** A slot is never gone, and neither is a column that cannot be told from its twin. */
  isGone(target: Target): boolean {
    const { kind, name } = target.widget;
    return kind === 'column' ? this.#columns(target).length === 0 : name !== undefined && !this.find(target);
  }

  /** Those of the new widgets that the page does not have yet. One without a name counts if it stands near. */
  missing(widgets: readonly Json[], near: readonly Json[]): Json[] {
    return widgets.filter((json) =>
      json.name ? !this.named(json.name) : !near.some((one) => differences(one, json).length === 0),
    );
  }

  /** The list that `place` leads to from the target, for this widget. */
  destination(target: Target, place: Placement, json: Json): { list: Json[]; index: number } | undefined {
    const slot = SLOTS[target.widget.kind];
    const found = slot && place === 'into' ? this.named(target.parent?.name?.text) : this.find(target);
    if (!found) return undefined;
    if (place !== 'into') {
      const index = found.list.indexOf(found.json) + Number(place === 'after');
      return target.widget.kind !== 'placeholder' && fits(found.key, json) ? { list: found.list, index } : undefined;
    }
    const path = slot ? `object/${slot}` : listIn(found, json);
    if (!path || !fits(path.replace('object/', ''), json)) return undefined;
    if (!valueAt(found.json, `/${path}`)) putAt(found.json, path, []);
    const list = valueAt(found.json, `/${path}`) as Json[];
    return { list, index: list.length };
  }
}

function listIn({ json: holder, key }: Place, json: Json): string | undefined {
  if (holder.widgetId === PLUGGABLE_WIDGETS.datagrid) return 'object/columns';
  if (holder.widgetId) return 'content' in new Part(holder.object).json ? 'object/content' : undefined;
  if (key === 'columns') return isFilterJson(json) ? 'filter' : 'content';
  return CHILD_LISTS[new Part(holder).kind] ?? ('widgets' in holder ? 'widgets' : undefined);
}
