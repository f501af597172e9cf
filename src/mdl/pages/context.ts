import { cached } from '../../common/collections.js';
import { moduleOfName, sameName } from '../../common/text.js';
import { bindExpression, type Wanted } from '../microflow/bind-expression.js';
import type { BoundExpression, Variable } from '../microflow/bound.js';
import { BindContext, CannotRun } from '../microflow/context.js';
import type { Expression } from '../microflow/tree.js';
import { typeOf } from '../microflow/types.js';
import { read } from '../microflow/variables.js';
import { type Domain, isBuiltIn } from '../model/domain.js';
import type { Definition, ElementKind, Entity } from '../model/elements.js';
import { type ModelReference, toElement } from '../model/references.js';
import { Problem, unknownName } from '../problems.js';
import type { LocatedText, Span } from '../source.js';
import type { AttributePath, BoundPage, Items, ListWidget, Selection, WidgetId, WidgetOf, Widgets } from './bound.js';
import { CURRENT_OBJECT } from './parse-values.js';
import type { PageTrace } from './trace.js';
import type { Widget } from './tree.js';

export type DocumentKind = 'page' | 'snippet' | 'layout' | 'menu' | 'navigation';
export type DocumentOf<Kind extends DocumentKind> = Extract<Definition, { kind: Kind }>;
export type FindDocument = <Kind extends DocumentKind>(kind: Kind, name: string) => DocumentOf<Kind> | undefined;

/** Thrown when a widget or a value cannot be bound, once the reason has been reported. */
export class Unbound {
  constructor(readonly what: string) {}
}

/** A list, as its control bar and its filters see it. */
export interface ListScope extends Items {
  readonly id: WidgetId;
  readonly selection?: Selection;
  readonly filters: WidgetOf<'filter'>[];
  readonly column?: AttributePath;
}

/** What a widget inherits from those around it. */
export interface Scope {
  /** The innermost comes last. */
  readonly objects: readonly Variable[];
  readonly depth: number;
  readonly editable?: BoundExpression;
  readonly labelWidth: number;
  readonly readOnlyStyle: 'control' | 'text';
  readonly list?: ListScope;
}

/** The page, snippet or layout whose widgets are being bound. */
export interface DocumentScope {
  readonly parameters: readonly Variable[];
  /** By name in lower case. */
  readonly widgets: ReadonlyMap<string, Widget>;
  readonly selections: Map<Widget, Selection>;
  /** Its name, after those of the documents that it is copied into. */
  readonly path: readonly string[];
  /** For a layout, what fills each placeholder, by name in lower case. */
  readonly fills?: Map<string, Widgets>;
}

/** A widget may listen to a list that comes after it. So a page is bound again with what the first try has found. */
export class ListFacts {
  readonly entities = new Map<Widget, Entity>();
  readonly listenedTo = new Set<Widget>();
}

export interface PageOptions {
  readonly find: FindDocument;
  /** Whether snippets, layouts and menus are copied in. A check leaves them out, as each is checked by itself. */
  readonly copiesIn: boolean;
  readonly facts: ListFacts;
  readonly trace?: PageTrace;
  readonly bindWidget: (context: PageContext, widget: Widget) => Widgets;
}

/** The state of binding one page. */
export class PageContext extends BindContext {
  scope: Scope = { objects: [], depth: 0, labelWidth: 0, readOnlyStyle: 'control' };
  document: DocumentScope = { parameters: [], widgets: new Map(), selections: new Map(), path: [] };
  readonly pageVariables: BoundPage['variables'][number][] = [];
  readonly selectable: ListWidget[] = [];
  readonly mentions: ModelReference[] = [];
  /** Unknown names that may not be meant as names. They count only if a script has just removed them. */
  readonly doubts: Problem[] = [];
  /** The widgets and actions that have become unsupported ones. */
  readonly unsupported: { readonly what: string; readonly at: Span }[] = [];
  /** In widgets. Their parts and long values count too. It is infinite once the page has been cut off. */
  size = 0;
  /** Set if a selection was asked for that another try may find. */
  missedSelection = false;
  readonly #ids = new Map<string, number>();

  constructor(
    domain: Domain,
    readonly page: PageOptions,
  ) {
    super(domain, {});
  }

  newId(name: string): WidgetId {
    const stem = name.replace(/\W/g, '_');
    const count = (this.#ids.get(stem) ?? 0) + 1;
    this.#ids.set(stem, count);
    return count === 1 ? stem : `${stem}~${count}`;
  }

  widgets(widgets: readonly Widget[]): Widgets {
    return widgets.flatMap((widget) => this.page.bindWidget(this, widget));
  }

  inside<T>(change: Partial<Scope>, work: () => T): T {
    const { scope, item } = this;
    this.scope = { ...scope, ...change };
    this.item = this.scope.objects.at(-1);
    try {
      return this.variables.within(work).result;
    } finally {
      [this.scope, this.item] = [scope, item];
    }
  }

  /** Makes the object `$currentObject`, and lets its widget's name stand for it. */
  withObject<T>(item: Variable, work: () => T, change: Partial<Scope> = {}): T {
    return this.inside({ objects: [...this.scope.objects, item], list: undefined, ...change }, () => {
      if (!this.document.parameters.some(({ name }) => name === item.name)) this.variables.show(item);
      return work();
    });
  }

  /** Keeps the references that were noted since the last call, as ones of this use. */
  keepReferences(use: string): void {
    for (const one of this.references.values())
      this.mentions.push(one.use === 'show_page' || one.use === 'create' ? one : { ...one, use });
    this.references.clear();
  }

  /** Reports that something cannot run, and returns what to throw. */
  cannotRun(at: Span, what: string, advice = ''): Unbound {
    this.warnings.push(new CannotRun(at, what, `The page says so in its place.${advice}`));
    return new Unbound(what);
  }

  /** A later script may create the document, so an unknown name is only a warning. */
  lacks(kind: DocumentKind | 'microflow' | 'nanoflow' | 'workflow', name: LocatedText): Unbound {
    this.warnings.push(this.domain.model.unknown(kind, name));
    return new Unbound(`what needs the missing ${kind} ${name.text}`);
  }

  requireDocument<Kind extends DocumentKind>(kind: Kind, name: LocatedText, use: string = kind): DocumentOf<Kind> {
    const element = this.domain.model.find<DocumentKind>(kind, name.text);
    if (element) this.note(toElement(element, name, use));
    const document = this.page.find(kind, name.text);
    if (document) return document;
    throw element ? this.cannotRun(name.at, `the ${kind} ${name.text}, which is excluded`) : this.lacks(kind, name);
  }

  /** Runs a binder of microflows, which collects its problems, and throws if there were any. */
  strictly<T>(work: () => T): T {
    const [errors, warnings] = [this.errors.length, this.warnings.length];
    const result = work();
    const added = this.warnings.slice(warnings);
    const missing = added.find((one) => one.missing)?.missing;
    const what =
      added.find((one) => one instanceof CannotRun)?.what ?? (missing && `what needs the missing ${missing}`);
    if (this.errors.length > errors || what) throw new Unbound(what ?? 'a value that has an error');
    return result;
  }

  /** For work on something that is missing. Of its problems, only those that no model could mend are kept. */
  onlySlips<T>(work: () => T): T {
    const [errors, warnings, unsupported] = [this.errors.length, this.warnings.length, this.unsupported.length];
    try {
      return work();
    } finally {
      this.errors.push(
        ...this.errors.splice(errors).filter(({ code }) => code === 'syntax' || code === 'invalid-page'),
      );
      this.warnings.length = warnings;
      this.unsupported.length = unsupported;
    }
  }

  expression(node: Expression, wanted?: Wanted): BoundExpression {
    return this.strictly(() => bindExpression(this, node, wanted));
  }

  /** Returns undefined if the work fails, and reports why. */
  optional<T>(work: () => T): T | undefined {
    try {
      return this.attempt(work);
    } catch (error) {
      if (error instanceof Unbound) return undefined;
      throw error;
    }
  }

  selectionOf(list: Widget, entity: Entity, mode: Selection['mode']): Selection {
    const name = list.name?.text ?? list.kind;
    const selection = cached(this.document.selections, list, () => ({
      mode,
      first: this.variables.allocate(name, typeOf('object', entity)),
      all: this.variables.allocate(name, typeOf('list', entity)),
    }));
    return { ...selection, mode };
  }

  /** The selection of the list of this name. */
  selectionNamed(name: LocatedText): Selection {
    const { facts } = this.page;
    const { widgets, selections } = this.document;
    const list = widgets.get(name.text.toLowerCase());
    if (!list) throw unknownName('widget', name, () => [...widgets.values()].flatMap((one) => one.name?.text ?? []));
    const entity = facts.entities.get(list);
    if (selections.has(list) || (entity && facts.listenedTo.has(list)))
      return selections.get(list) ?? this.selectionOf(list, entity as Entity, 'single');
    facts.listenedTo.add(list);
    this.missedSelection = true;
    throw new Problem('invalid-expression', name.at, `${name.text} is not around this widget, and has no selection.`);
  }

  /** A name in a module that the model lacks, or has only in part, may be right in the Mendix project. */
  override unknown(what: string, name: LocatedText, ...kinds: ElementKind[]): void {
    const known = this.errors.length;
    super.unknown(what, name, ...kinds);
    const module = this.domain.model.find('module', moduleOfName(name.text));
    if (!module || isBuiltIn(module)) this.warnings.push(...this.errors.splice(known));
  }

  override read(name: LocatedText): BoundExpression {
    if (sameName(name.text, CURRENT_OBJECT)) {
      if (this.item) return read(this.item);
      const message = this.scope.list
        ? "This passes $currentObject from a control bar, which has no current row. Move it into a column, or pass the selection by the list's name."
        : 'There is no $currentObject here. Put the widget into a data view or a list.';
      throw new Problem(this.scope.list ? 'invalid-page' : 'invalid-expression', name.at, message);
    }
    const text = this.variables.find(name.text)
      ? name.text
      : this.variables.names().findLast((one) => sameName(one, name.text));
    if (text !== undefined) return super.read({ ...name, text });
    if (this.document.widgets.has(name.text.toLowerCase())) return read(this.selectionNamed(name).first);
    // The binder of microflows would declare the name, and so hide its next use.
    return this.variables.within(() => super.read(name)).result;
  }
}

/** Reports what was thrown while `subject` was bound. */
export function failureOf(context: PageContext, error: unknown, subject: string): Unbound {
  if (error instanceof Unbound) return error;
  if (!(error instanceof Problem)) throw error;
  context.errors.push(error);
  return new Unbound(`${subject}, which has an error`);
}
