import { isTypoOf } from '../../common/near-name.js';
import { MDL_LIMITS } from '../limits.js';
import { skip } from '../microflow/parse-clauses.js';
import { BOOLEAN, STRING } from '../microflow/types.js';
import { bareName } from '../model/elements.js';
import { opens, stringOf, tokensOf } from '../syntax/passage.js';
import { CHARTS, vegaChart } from './bind-charts.js';
import { CONTAINERS, PLUGGABLE_CONTAINERS } from './bind-containers.js';
import { DISPLAYS, PLUGGABLE_DISPLAYS } from './bind-display.js';
import { snippetCall } from './bind-document.js';
import { FILTERS } from './bind-filters.js';
import { MARKETPLACE_HTML, PLUGGABLE_HTML } from './bind-html.js';
import { INPUTS, PLUGGABLE_INPUTS } from './bind-inputs.js';
import { LISTS, PLUGGABLE_LISTS } from './bind-lists.js';
import { MENUS } from './bind-navigation.js';
import { tracePluggable } from './bind-pluggable.js';
import { popupMenu } from './bind-popup-menu.js';
import { refuseSourceByName } from './bind-source.js';
import { events, MARKETPLACE_TIMERS } from './bind-timers.js';
import { nearestTask } from './bind-workflow-parts.js';
import type { Appearance, BoundWidget, WidgetBase, Widgets } from './bound.js';
import { failureOf, type PageContext, Unbound } from './context.js';
import { designOf, parseDesignProperties } from './design-properties.js';
import { parseList } from './parse-values.js';
import type { Properties } from './properties.js';
import { adviceOnWidget } from './suggestions.js';
import type { Widget } from './tree.js';
import { noteUnread } from './unread.js';
import { type BindWidget, WidgetReader } from './widget-reader.js';

/** Only the first of a name is filled, or layouts on layouts would multiply the page. */
const placeholder: BindWidget = (widget) => {
  const [{ fills }, name] = [widget.context.document, widget.name.toLowerCase()];
  const children = fills?.get(name) ?? widget.children();
  fills?.delete(name);
  return { kind: 'container', classes: 'mx-placeholder', children };
};

const taskStatus: BindWidget = ({ context }) => ({ kind: 'task-status', task: nearestTask(context) });

const BUILT_IN = new Map(
  Object.entries({
    ...CONTAINERS,
    ...DISPLAYS,
    ...INPUTS,
    ...LISTS,
    ...FILTERS,
    ...MENUS,
    snippetcall: snippetCall,
    placeholder,
    taskstatus: taskStatus,
  }),
);
const PLUGGABLE = new Map(
  Object.entries({
    ...PLUGGABLE_CONTAINERS,
    ...PLUGGABLE_DISPLAYS,
    ...PLUGGABLE_INPUTS,
    ...PLUGGABLE_LISTS,
    ...PLUGGABLE_HTML,
    ...CHARTS,
    events,
    popupmenu: popupMenu,
  }),
);
/** Widgets whose ids are not Mendix's. */
const MARKETPLACE = new Map(Object.entries({ ...MARKETPLACE_HTML, ...MARKETPLACE_TIMERS }));

const KINDS = [...BUILT_IN.keys(), ...PLUGGABLE.keys(), 'pluggablewidget', 'controlbar', 'template', 'series', 'group'];

const meantKind = (kind: string): string | undefined =>
  KINDS.includes(kind) ? undefined : KINDS.find((one) => isTypoOf(one, kind));

function reportStray({ context, subject }: WidgetReader, { kind, at }: Widget): void {
  const meant = meantKind(kind);
  if (meant) context.error(at, `Unknown widget ${kind}. Did you mean ${meant}?`, 'invalid-page');
  else {
    const message = `This ${kind} is kept, but ${subject.text} has no place for it.${adviceOnWidget(kind, [])}`;
    context.warn(at, message, 'no-effect');
  }
}

function unknownWidget(widget: WidgetReader, id: string | undefined): never {
  const { context } = widget;
  const { kind, at, subject } = widget.widget;
  const [word, name] = kind === 'use' && subject ? tokensOf(subject) : [];
  if (word?.key === 'fragment' && name) {
    context.warnings.push(context.domain.model.unknown('fragment', name));
    throw new Unbound(`what needs the missing fragment ${name.text}`);
  }
  const meant = id === undefined && meantKind(kind);
  if (!meant) {
    // mxcli writes any widget of a project by its own name. Its keys may be anything.
    for (const { key } of widget.all) if (!/^visible(to)?$/i.test(key.text)) widget.take(key.text);
    const what = word ? 'a building block' : `the widget ${id ?? kind}`;
    throw context.cannotRun(at, what, id || word || KINDS.includes(kind) ? '' : adviceOnWidget(kind, KINDS));
  }
  context.error(at, `Unknown widget ${kind}. Did you mean ${meant}?`, 'invalid-page');
  // Its properties are checked too, so that one pass reports every slip.
  context.onlySlips(() => context.optional(() => BUILT_IN.get(meant)?.(widget)));

  throw new Unbound(`the widget ${kind}`);
}

/** `isPluggable` means that it has keys which we do not know. */
function binderOf(widget: WidgetReader): { bind: BindWidget; isPluggable: boolean } {
  const { kind, subject } = widget.widget;
  const id = stringOf(subject);
  const isMendix = id === undefined || id.startsWith('com.mendix.');
  const name =
    id === undefined
      ? kind
      : bareName(id)
          .toLowerCase()
          .replace(/^datagrid(?=\w+filter$)/, '');
  const builtIn = isMendix ? BUILT_IN.get(name) : undefined;
  const bind = builtIn ?? (isMendix ? PLUGGABLE : MARKETPLACE).get(name) ?? (widget.peek('spec') && vegaChart);
  return { bind: bind ?? (() => unknownWidget(widget, id)), isPluggable: id !== undefined || !builtIn };
}

const joined = (...parts: (string | undefined)[]): string | undefined => parts.filter(Boolean).join(' ') || undefined;

/** `own` is what the widget has whatever the author says. */
export function readAppearance(properties: Properties, kind: string, own: Appearance): Appearance {
  const design = designOf(kind, properties.read('DesignProperties', (cursor) => parseDesignProperties(cursor)) ?? []);
  return {
    classes: joined(own.classes, properties.string('Class'), ...design.classes),
    style: joined(own.style, design.style, properties.string('Style')),
    dynamicClasses: properties.expression('DynamicClasses', STRING),
  };
}

function readRoles(widget: WidgetReader): string[] | undefined {
  const { context } = widget;
  return widget.strict('VisibleTo', (cursor) => {
    const role = (): string => {
      const name = cursor.qualifiedName('module role');
      return context.require('module role', name, 'visible')?.name.text ?? name.text;
    };
    if (opens(cursor.peek(1))) skip(cursor, 'roles');
    return opens(cursor.peek()) ? parseList(cursor, role) : [role()];
  });
}

function bindBody(
  widget: WidgetReader,
): ReturnType<BindWidget> & Pick<WidgetBase, 'visible' | 'roles' | 'dynamicClasses'> {
  const { context } = widget;
  const { bind, isPluggable } = binderOf(widget);
  refuseSourceByName(widget);
  const known = context.errors.length;
  const body = bind(widget);
  const visible = widget.strictExpression('Visible', BOOLEAN);
  const bound = { ...body, ...readAppearance(widget, body.kind, body), visible, roles: readRoles(widget) };
  widget.finish(isPluggable);
  for (const child of widget.unreadChildren) reportStray(widget, child);
  // A text that lacks one of its values would mislead.
  const lacksValue = body.kind === 'text' && context.errors.slice(known).some(({ code }) => code !== 'invalid-page');
  if (lacksValue) throw new Unbound(`${widget.subject.text}, which has an error`);
  const own = 'entity' in body ? body.entity : undefined;
  noteUnread(context, { properties: widget.unread, children: widget.unreadChildren }, own);
  return bound;
}

function bindOrExplain(widget: WidgetReader): BoundWidget {
  const { context, id } = widget;
  const name = widget.widget.name?.text;
  try {
    return { ...bindBody(widget), id, name };
  } catch (error) {
    const { what } = failureOf(context, error, widget.subject.text);
    context.unsupported.push({ what, at: widget.subject.at });
    widget.finishEarly();
    context.keepReferences('uses');
    const visible = widget.expression('Visible', BOOLEAN);
    const roles = context.optional(() => readRoles(widget));
    noteUnread(context, widget.widget);

    return { kind: 'unsupported', what, id, name, visible, roles };
  }
}

/** Never throws: a widget that cannot be bound becomes an unsupported one. */
export function bindWidget(context: PageContext, widget: Widget): Widgets {
  // Snippets that call each other can multiply a page's size and its depth.
  if (context.size >= MDL_LIMITS.widgetsPerPage) {
    if (context.size === Infinity) return [];
    context.size = Infinity;
    const what = `a page of more than ${MDL_LIMITS.widgetsPerPage} widgets`;
    return [{ kind: 'unsupported', id: context.newId('more'), what }];
  }
  const outer = context.scope;
  const { depth } = outer;
  if (depth >= MDL_LIMITS.nestingWithSnippets)
    return [{ kind: 'unsupported', id: context.newId('more'), what: `widgets that are nested ${depth} deep` }];
  context.scope = { ...outer, depth: depth + 1 };
  const bound = bindOrExplain(new WidgetReader(context, widget));
  const { trace } = context.page;
  const id = trace && stringOf(widget.subject);
  if (id) tracePluggable(new WidgetReader(context, widget), trace, trace.keysOf(id));
  trace?.widgets.set(widget, { bound, objects: outer.objects, column: outer.list?.column });
  context.scope = outer;
  if (bound.kind === 'filter') context.scope.list?.filters.push(bound);
  if ('filters' in bound && bound.selection) context.selectable.push(bound);
  const isPlain = !(bound.classes ?? bound.style ?? bound.dynamicClasses ?? bound.visible ?? bound.roles);
  return widget.kind === 'snippetcall' && bound.kind === 'container' && isPlain ? bound.children : [bound];
}
