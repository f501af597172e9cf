import type { ValueType } from '../../mdl/microflow/bound.js';
import type { Entity } from '../../mdl/model/elements.js';
import { knowsEntity, type MicroflowValue, storageOf } from '../../objects/index.js';
import { addressOf } from '../addresses.js';
import { reasonOf } from '../failures.js';
import { hasChanges, isChangedRecord } from '../tab/objects.js';
import { isRecoverable, type OpenTab, type ShownPage } from '../tab/open-tab.js';
import { type PageState, shownPages, variableKeysOf } from '../tab/state.js';
import type { NodeKey, OpenPage, View } from '../view.js';
import { PageScope } from './page-scope.js';
import { type Purpose, RenderPass } from './pass.js';

const NO_HOME = 'This application has no home page that you may open.';

interface Rendered {
  readonly pass: RenderPass;
  readonly scope: PageScope;
  readonly node: OpenPage;
}

/** A title or a first value that cannot be worked out must not take the page down. */
async function orEmpty<T>(tab: OpenTab, work: () => Promise<T> | T): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!isRecoverable(error)) throw error;
    tab.tell('warning', reasonOf(tab, error), false);
    return undefined;
  }
}

/** As in `run_action`, an action's non-persistent argument needs no right to create. */
const isFormToFill = (tab: OpenTab, type: ValueType): type is ValueType & { kind: 'object' } =>
  type.kind === 'object' &&
  storageOf(tab.session.schema.domain, type.entity) === 'memory' &&
  !tab.isPoll &&
  tab.hasScope('actions:execute') &&
  knowsEntity(tab.session, type.entity);

/** Its create handlers are an author's logic. */
function createForm(tab: OpenTab, entity: Entity): Promise<MicroflowValue> {
  tab.requireNoGenericEdits();
  return tab.attempt(() => tab.context.lifecycle.create(entity));
}

async function rootScope(pass: RenderPass): Promise<PageScope> {
  const { tab, page } = pass;
  const [{ objects }, { state, bound }] = [tab, page];
  const slots = new Array<MicroflowValue>(bound.slots).fill(null);
  const scope = new PageScope(pass, state.key, slots);
  for (const { name, slot, type } of bound.parameters)
    slots[slot] = (await objects.restore(type, state.values[`$${name}`])) ?? (type.kind === 'list' ? [] : null);
  for (const { id, entity, selection } of bound.selectable) {
    if (!selection) continue;
    const selected = await objects.find(entity, state.selections[id]?.objects ?? []);
    [slots[selection.all.slot], slots[selection.first.slot]] = [selected, selected[0] ?? null];
  }
  for (const { variable, initial } of bound.variables) {
    let value = await objects.restore(variable.type, state.values[`$${variable.name}`]);
    if (value === undefined) {
      value = (await orEmpty(tab, () => scope.evaluate(initial))) ?? (variable.type.kind === 'list' ? [] : null);
      state.values[`$${variable.name}`] = objects.keep(variable.type, value);
    }
    if (value === null && bound.isGeneric && isFormToFill(tab, variable.type)) {
      const { entity } = variable.type;
      value = (await orEmpty(tab, () => createForm(tab, entity))) ?? null;
      state.values[`$${variable.name}`] = objects.keep(variable.type, value);
    }
    slots[variable.slot] = value;
  }
  return scope;
}

export async function renderPage(tab: OpenTab, page: ShownPage, purpose: Purpose): Promise<Rendered> {
  const { state, bound } = page;
  const pass = new RenderPass(tab, page, purpose);
  const scope = await rootScope(pass);
  // A decision is refused if its record has changed, also where no form shows that record.
  if (state.task !== undefined)
    for (const object of await tab.objects.visible(tab.objects.held(variableKeysOf(state)))) pass.held.add(object);
  tab.enter(state);
  if (purpose.sought === undefined)
    pass.title = state.title ?? (await orEmpty(tab, () => scope.text(bound.title))) ?? '';
  const look = await orEmpty(tab, () => scope.look({ ...bound, name: undefined }));
  const popup = bound.popup && { width: bound.popup.width, height: bound.popup.height };
  const children = await scope.render(bound.children);
  return { pass, scope, node: { key: state.key, title: pass.title, ...look, popup, children } };
}

/** Forgets what belonged to rows that their widget no longer shows. True if a selection was among that. */
function forgetHiddenRows({ rendered, page: { state } }: RenderPass): boolean {
  const isHidden = (key: NodeKey): boolean =>
    [...key.matchAll(/:\w*/g)].some(
      ({ 0: row, index }) => rendered.has(key.slice(0, index)) && !rendered.has(key.slice(0, index + row.length)),
    );
  for (const kept of [state.widgets, state.faults]) for (const key in kept) if (isHidden(key)) delete kept[key];
  for (const [key, { objects }] of Object.entries(state.sources))
    if (isHidden(key) && !state.edited.some((object) => objects.includes(object))) delete state.sources[key];
  const ended = Object.entries(state.selections).filter(([, { list }]) => isHidden(list));
  for (const [id] of ended) delete state.selections[id];
  return ended.length > 0;
}

/** Notes which objects the next request needs. True if leaving the page would lose something that the user typed. */
function keepObjects({ tab: { objects }, page: { state }, held }: RenderPass): boolean {
  const edited = objects.held(state.edited).filter((object) => hasChanges(object) || object.linkedChanges);
  const stillChanged = objects.held(state.held).filter(isChangedRecord);
  state.edited = edited.map((object) => objects.keyOf(object));
  state.held = [...new Set([...held, ...stillChanged])].map((object) => objects.keyOf(object));
  return edited.some(({ storage }) => storage === 'table');
}

/** Feedback that no input shows goes into a message. */
function placeFeedback(tab: OpenTab, top: RenderPass | undefined): void {
  const unplaced = [
    ...tab.newFeedback.filter((one) => !top?.shownFeedback.has(one)),
    ...tab.failedInputs.filter(({ key }) => !top?.rendered.has(key)),
  ];
  if (unplaced.length > 0) tab.tell('error', [...new Set(unplaced.map(({ text }) => text))].join('\n'));
}

async function renderPages(tab: OpenTab, pages: readonly PageState[]): Promise<Rendered[]> {
  const freshSources = new Set<NodeKey>();
  const renderAll = async (): Promise<Rendered[]> => {
    const all: Rendered[] = [];
    for (const page of pages) all.push(await renderPage(tab, tab.shown(page), { freshSources }));
    return all;
  };
  const first = await renderAll();
  const hasLostSelection = first.filter(({ pass }) => forgetHiddenRows(pass) || pass.hasChangedSelection).length > 0;
  // A source's flow may have changed what was rendered before it ran.
  return freshSources.size > 0 || hasLostSelection ? renderAll() : first;
}

export async function renderView(tab: OpenTab): Promise<View> {
  const { state, session } = tab;
  const appTitle = tab.navigation?.title ?? '';
  const rendered = await renderPages(tab, shownPages(state));
  placeFeedback(tab, rendered.at(-1)?.pass);
  const pages = rendered.map(({ pass, node }): OpenPage => ({ ...node, hasEdits: keepObjects(pass) || undefined }));
  const full = state.current === undefined ? undefined : rendered[0];
  if (!full) {
    const children = pages.length > 0 ? [] : [{ kind: 'missing', key: 'p0.home', text: NO_HOME } as const];
    pages.unshift({ key: 'p0', title: appTitle, children });
  }
  return {
    pages,
    url: full && (await orEmpty(tab, () => addressOf(full.pass.page.bound, full.scope.call))),
    appTitle,
    language: session.calendar.locale ?? 'en-US',
    user: session.caller.kind === 'guest' ? undefined : session.caller.name,
  };
}
