// The renderers of all widgets but inputs, lists and charts.

import { sameName } from '../../common/text.js';
import type { BoundIcon, BoundMenuItem, BoundWidget, WidgetOf } from '../../mdl/pages/bound.js';
import { isNumber, LiveObject, toBig } from '../../objects/index.js';
import { fileAddress } from '../files.js';
import type { ListKind } from '../scope.js';
import type { Icon, MenuItem, NodeBody, NodeKey, ViewNode } from '../view.js';
import { mayWrite } from './editing.js';
import type { INPUT_RENDERERS } from './inputs.js';
import { renderHtml } from './markup.js';
import { availabilityOf, offer, pageOpenedBy } from './offers.js';
import type { EngineScope } from './pass.js';
import { renderTimer } from './timer.js';

type OwnKind = Exclude<BoundWidget['kind'], ListKind | keyof typeof INPUT_RENDERERS>;
type Renderer<Kind extends OwnKind> = (
  widget: WidgetOf<Kind>,
  scope: EngineScope,
  key: NodeKey,
) => Promise<NodeBody | undefined>;

const iconOf = (icon: BoundIcon | undefined): Icon | undefined =>
  icon?.kind === 'image' ? { kind: 'image', url: `img/${icon.image}` } : icon;

async function pictureOf({ picture }: WidgetOf<'image'>, scope: EngineScope): Promise<Icon | undefined> {
  if (picture?.kind !== 'url' && picture?.kind !== 'object') return iconOf(picture);
  const file = picture.kind === 'object' ? await scope.evaluate(picture.object) : undefined;
  const url =
    picture.kind === 'url'
      ? await scope.text(picture.url)
      : file instanceof LiveObject && (await fileAddress(scope.context, file));
  return url ? { kind: 'image', url } : picture.kind === 'object' ? iconOf(picture.otherwise) : undefined;
}

async function menuItems(items: readonly BoundMenuItem[], scope: EngineScope): Promise<MenuItem[]> {
  const { name, grant } = scope.pass.page.state;
  const shown: MenuItem[] = [];
  for (const { id, caption, icon, action, items: children } of items) {
    const [key, inner] = [scope.key(id), await menuItems(children, scope)];
    const isOffered = action && (await availabilityOf(scope, action)) === 'offered';
    if (!isOffered && inner.length === 0) continue;
    const isCurrent =
      sameName(pageOpenedBy(action) ?? '', name) || (action?.kind === 'call' && sameName(action.call.name, grant.name));
    const click = isOffered ? await offer(scope, key, { action, trigger: 'menu' }) : undefined;
    shown.push({ key, caption, icon: iconOf(icon), click, isCurrent: isCurrent || undefined, items: inner });
  }
  return shown;
}

const renderDataView: Renderer<'data-view'> = async (view, scope, key) => {
  const { pass, call, session } = scope;
  const { source } = view;
  const first = source.kind === 'database' ? { ...source, retrieve: { ...source.retrieve, first: true } } : source;
  const [object = null] = await scope.objects(key, { ...view, source: first });
  const emptyText = !object && view.emptyText && (await scope.text(view.emptyText));
  if (emptyText) return { kind: 'data-view', emptyText, children: [], footer: [] };
  const members = object ? session.schema.domain.members(object.entity) : [];
  const isWritable =
    object !== null &&
    ((object.isCallerCreated && object.isNew) ||
      (await call.value(() => members.some((member) => mayWrite(pass.tab, object, member)))));
  // A flow makes its helper object anew at each refresh. The inputs keep their keys, and so their focus.
  const name = object && (source.kind === 'flow' && object.storage === 'memory' ? 'o' : pass.tab.objects.keyOf(object));
  const inner = scope.form(`${key}:${name ?? ''}`, view.item.slot, object, isWritable);
  if (object) pass.held.add(object);
  if (isWritable && (await inner.holds(view.editable))) pass.forms.add(object);
  return { kind: 'data-view', children: await inner.render(view.children), footer: await inner.render(view.footer) };
};

const renderTabs: Renderer<'tabs'> = async ({ children }, scope, key) => {
  const tabs: WidgetOf<'tab'>[] = [];
  for (const tab of children) if (tab.kind === 'tab' && (await scope.shows(tab))) tabs.push(tab);
  const chosen = tabs.find(({ id }) => id === scope.state(key)) ?? tabs.find(({ isDefault }) => isDefault) ?? tabs[0];
  const nodes: ViewNode[] = [];
  for (const tab of tabs) {
    scope.on(scope.key(tab.id), 'toggle', () => scope.setState(key, tab.id));
    const isChosen = tab === chosen;
    const [look, caption] = [await scope.look(tab), await scope.text(tab.caption)];
    const children = isChosen || scope.pass.opensAll ? await scope.render(tab.children) : [];
    nodes.push({ kind: 'tab', key: scope.key(tab.id), ...look, caption, isChosen, children });
  }
  return { kind: 'tabs', children: nodes };
};

const renderGroup: Renderer<'group'> = async (group, scope, key) => {
  const { id, shape, startsOpen, accordion } = group;
  // An accordion remembers which of its groups is open, and a lone group whether it is.
  const stateKey = accordion === undefined ? key : `${scope.key(accordion)}#open`;
  const open = scope.state<string>(stateKey);
  const isOpen = startsOpen === undefined || open === undefined ? startsOpen : open === id;
  if (isOpen !== undefined) scope.on(key, 'toggle', () => scope.setState(stateKey, isOpen ? '' : id));
  const header = await scope.render(group.header);
  const children = isOpen === false && !scope.pass.opensAll ? [] : await scope.render(group.children);
  return { kind: 'group', shape, header, isOpen, children };
};

const renderProgress: Renderer<'progress'> = async (widget, scope, key) => {
  const numbers: number[] = [];
  for (const expression of [widget.value, widget.min, widget.max]) {
    const number = await scope.evaluate(expression);
    numbers.push(isNumber(number) ? toBig(number).toNumber() : 0);
  }
  const [value = 0, min = 0, max = 0] = numbers;
  const fraction = max > min ? Math.min(1, Math.max(0, (value - min) / (max - min))) : 0;
  const text = widget.text ? await scope.text(widget.text) : `${Math.round(fraction * 100)}%`;
  return { kind: 'progress', fraction, text, click: await scope.clickable(key, widget.onClick) };
};

const renderBox = async ({ kind, children }: WidgetOf<'layout-grid' | 'row' | 'regions'>, scope: EngineScope) => ({
  kind,
  children: await scope.render(children),
});

export const WIDGET_RENDERERS: { readonly [Kind in OwnKind]: Renderer<Kind> } = {
  container: async ({ tag, onClick, children }, scope, key) => ({
    kind: 'container',
    tag,
    click: onClick && (await scope.clickable(key, onClick)),
    children: await scope.render(children),
  }),
  'layout-grid': renderBox,
  row: renderBox,
  regions: renderBox,
  column: async ({ desktop, tablet, phone, children }, scope) => ({
    kind: 'column',
    desktop,
    tablet,
    phone,
    children: await scope.render(children),
  }),
  region: async ({ region, canToggle, children }, scope) => ({
    kind: 'region',
    region,
    canToggle: canToggle || undefined,
    children: await scope.render(children),
  }),
  'sidebar-toggle': async ({ caption }, scope) => ({ kind: 'sidebar-toggle', caption: await scope.text(caption) }),
  menu: async ({ shape, items }, scope) => ({ kind: 'menu', shape, entries: await menuItems(items, scope) }),
  tabs: renderTabs,
  // Only its container renders a tab.
  tab: async () => undefined,
  group: renderGroup,
  text: async ({ tag, text }, scope) => ({ kind: 'text', tag, text: await scope.text(text) }),
  html: renderHtml,
  timer: renderTimer,
  'select-all': async ({ caption }, scope) => ({ kind: 'select-all', caption: await scope.text(caption) }),
  title: async (_, { pass }) => ({ kind: 'text', tag: 'h1', text: pass.title }),
  async 'task-status'({ task }, scope) {
    const text = await (await import('./tasks.js')).taskStatusText(scope, task);
    return text ? { kind: 'text', tag: 'p', text } : undefined;
  },
  async button({ caption, tooltip, icon, buttonStyle, isLink, onClick: action }, scope, key) {
    const availability = action && (await availabilityOf(scope, action));
    if (availability === 'hidden') return undefined;
    return {
      kind: 'button',
      caption: await scope.text(caption),
      tooltip: tooltip && (await scope.text(tooltip)),
      icon: iconOf(icon),
      buttonStyle,
      isLink: isLink || undefined,
      click: action && availability === 'offered' ? await offer(scope, key, { action, trigger: 'click' }) : undefined,
    };
  },
  image: async (image, scope, key) => ({
    kind: 'image',
    picture: await pictureOf(image, scope),
    alt: await scope.text(image.alt),
    width: image.width,
    height: image.height,
    click: await scope.clickable(key, image.onClick),
  }),
  'data-view': renderDataView,
  badge: async ({ text, onClick }, scope, key) => ({
    kind: 'badge',
    text: await scope.text(text),
    click: await scope.clickable(key, onClick),
  }),
  progress: renderProgress,
  unsupported: async ({ what }) => ({ kind: 'missing', text: `Modelwright cannot run ${what}.` }),
};
