import { sameName } from '../../common/text.js';
import { alterView, withFragments } from '../../mdl/pages/alter-page.js';
import { requireWidget } from '../../mdl/pages/find-widgets.js';
import { type PageOperation, type Placement, type Widget, widgetsIn } from '../../mdl/pages/tree.js';
import { Problem } from '../../mdl/problems.js';
import type { LocatedText } from '../../mdl/source.js';
import { PageEncoder } from '../encode/page.js';
import type { Json } from '../part.js';
import { differences } from './compare.js';
import type { PageDraft, Target } from './page-draft.js';
import type { ChangeOf, PlanContext } from './task.js';

/** One operation of `alter page`, on the server's form of the page. `apply` returns false if it finds no place. */
export interface PageEdit {
  readonly address: LocatedText;
  /** Whether it only sets properties. */
  readonly keepsOrder?: boolean;
  /** The widgets that it adds. */
  readonly added?: readonly Json[];
  apply(draft: PageDraft): boolean;
}

type Page = ChangeOf<'page'>['element'];

const isSameWidget = (a: Widget, b: Widget): boolean => a.at === b.at && a.name?.text === b.name?.text;

function targetIn(page: Page, widget: Widget): Target {
  return { widget, parent: widgetsIn(page).find(({ children }) => children.includes(widget)) };
}

function holderAt(page: Page, address: LocatedText, place: Placement): Widget | undefined {
  const { widget, parent } = targetIn(page, requireWidget(page, address));
  return place === 'into' ? widget : parent;
}

function insert(draft: PageDraft, target: Target, place: Placement, widgets: readonly Json[]): boolean {
  return (place === 'after' ? widgets.toReversed() : widgets).every((json) => {
    const to = draft.destination(target, place, json);
    if (draft.missing([json], to?.list ?? []).length === 0) return true;
    to?.list.splice(to.index, 0, draft.copyOf(json));
    return to !== undefined;
  });
}

/** Turns the operations of a script into edits. A new widget is written at once as the whole script leaves it. */
class EditPlanner {
  readonly #before: Page;
  readonly #after: Page;
  readonly #encoder: PageEncoder;
  readonly #planning: PlanContext;

  constructor(before: Page, after: Page, planning: PlanContext) {
    this.#before = before;
    this.#after = after;
    this.#planning = planning;
    this.#encoder = new PageEncoder(planning.after, after, planning.widgetKeys, planning.need);
  }

  #final(widget: Widget): Widget | undefined {
    return widgetsIn(this.#after).find((one) => isSameWidget(one, widget));
  }

  #isNew(widget: Widget | undefined): boolean {
    return widget !== undefined && !widgetsIn(this.#before).some((one) => isSameWidget(one, widget));
  }

  /** A column that the script changes is found as it was at first, or else as it will be. */
  #target(page: Page, address: LocatedText, draft: PageDraft): Target {
    const widget = requireWidget(page, address);
    const forms = [this.#before, this.#after].flatMap((one) => {
      const found = widgetsIn(one).find((other) => isSameWidget(other, widget));
      return found ? targetIn(one, found) : [];
    });
    return forms.find((one) => draft.find(one)) ?? targetIn(page, widget);
  }

  #encode(page: Page, widgets: readonly Widget[]): Json[] {
    const { children } = withFragments({ ...page, children: widgets }, this.#planning.after.model, page.name.at);
    const names = widgetsIn(this.#after).flatMap(({ kind, name }) => (kind !== 'column' && name) || []);
    for (const { name } of widgetsIn({ children })) {
      if (name && names.filter(({ text }) => sameName(text, name.text)).length > 1)
        throw new Problem('duplicate-name', name.at, `${page.name.text} already has a widget ${name.text}.`);
    }
    return children.flatMap((one) => this.#final(one) ?? []).map((one) => this.#encoder.widget(one).json);
  }

  /** `page` is as the earlier operations have left it. */
  plan(page: Page, operation: PageOperation): PageEdit | undefined {
    const { need } = this.#planning;
    if ('list' in operation || operation.kind === 'rename-placeholder') {
      need('other-widgets', 'list' in operation ? operation.entry.at : operation.to.at, 'This change of a page');
      return undefined;
    }
    const address = operation.widget ?? page.name;
    const edit = (apply: (draft: PageDraft, target: Target) => boolean): PageEdit => ({
      address,
      apply: (draft) => apply(draft, this.#target(page, address, draft)),
    });
    const keys = operation.kind === 'set' ? operation.properties.map(({ key }) => key.text) : ['DesignProperties'];
    if (!operation.widget) {
      const { values } = this.#encoder.header(keys);
      return { address, keepsOrder: true, apply: (draft) => draft.set(draft.json, values) };
    }
    const { widget, parent } = targetIn(page, requireWidget(page, address));
    const isInsideNew = this.#isNew(widget) && (this.#isNew(parent) || !('widgets' in operation || 'to' in operation));
    if (
      operation.kind === 'move' &&
      (this.#isNew(widget) || this.#isNew(holderAt(page, operation.to, operation.place)))
    ) {
      need('other-widgets', address.at, `Moving ${address.text} in the script that adds it or its new container`);
      return undefined;
    }
    if (isInsideNew || (operation.kind === 'into' && this.#isNew(widget))) return undefined;
    switch (operation.kind) {
      case 'drop':
        return edit((draft, target) => draft.remove(target));
      case 'move':
        return edit((draft, target) => {
          const found = draft.find(target);
          draft.remove(target);
          const to = found && draft.destination(this.#target(page, operation.to, draft), operation.place, found.json);
          return found !== undefined && to?.list.splice(to.index, 0, found.json) !== undefined;
        });
      case 'replace': {
        const widgets = this.#encode(page, operation.widgets);
        return { ...edit((draft, target) => replace(draft, target, widgets)), added: widgets };
      }
      case 'before':
      case 'after':
      case 'into': {
        const [place, widgets] = [operation.kind, this.#encode(page, operation.widgets)];
        return { ...edit((draft, target) => insert(draft, target, place, widgets)), added: widgets };
      }
      default: {
        const final = this.#final(widget);
        const values = final && this.#encoder.widget(final, keys).values;
        if (operation.kind !== 'set' && values?.size === 0) values.set('appearance/designProperties', {});
        return values && { ...edit((draft, target) => draft.set(draft.find(target)?.json, values)), keepsOrder: true };
      }
    }
  }
}

function replace(draft: PageDraft, target: Target, widgets: readonly Json[]): boolean {
  const found = draft.find(target);
  if (!found) return draft.isGone(target) && draft.missing(widgets, draft.columnsBeside(target)).length === 0;
  // The new widget may have the old one's name.
  const isDone = widgets.some((json) => differences(found.json, json).length === 0);
  const to = widgets.map((json) => draft.destination(target, 'before', json));
  if (isDone && draft.missing(widgets, found.list).length === 0) return true;
  found.list.splice(found.list.indexOf(found.json), 1, ...structuredClone(widgets));
  return !to.includes(undefined);
}

export function pageEdits({ statements, element }: ChangeOf<'page'>, before: Page, planning: PlanContext): PageEdit[] {
  const planner = new EditPlanner(before, element, planning);
  let page = before;
  return statements.flatMap((statement) => {
    if (statement.kind !== 'alter-page') return [];
    const edits = statement.operations.flatMap((operation) => {
      const edit = planner.plan(page, operation);
      page = alterView(page, operation);
      return edit ?? [];
    });
    page = withFragments(page, planning.after.model, statement.at);
    return edits;
  });
}
