// Which pages a tab shows: one full page and the pop-ups above it. It remembers earlier full pages for Back and Close.

import { ModelwrightError } from '../../common/errors.js';
import { sameName } from '../../common/text.js';
import type { PageSignature } from '../../mdl/pages/bound.js';
import { actionFailed, LiveObject, type MicroflowValue } from '../../objects/index.js';
import { PAGE_LIMITS } from '../limits.js';
import { isChangedRecord } from './objects.js';
import type { OpenTab } from './open-tab.js';
import {
  currentPage,
  forgetSources,
  objectKeysOf,
  type PageGrant,
  type PageState,
  shownPages,
  variableKeysOf,
} from './state.js';

export interface Opening {
  readonly name: string;
  readonly grant: PageGrant;
  /** By the names of the parameters. An object under another name goes to the first parameter that it fits. */
  readonly arguments?: ReadonlyMap<string, MicroflowValue>;
  readonly title?: string;
  readonly task?: string;
}

function argumentFor(
  { session }: OpenTab,
  { parameters }: PageSignature,
  { name, type }: PageSignature['parameters'][number],
  given: ReadonlyMap<string, MicroflowValue>,
): MicroflowValue {
  const named = [...given].find(([key]) => sameName(key, name));
  if (named) return named[1];
  const fits = ([key, value]: [string, MicroflowValue]): boolean =>
    type.kind === 'object' &&
    value instanceof LiveObject &&
    session.schema.domain.isA(value.entity, type.entity.name.text) &&
    !parameters.some((other) => sameName(other.name, key));
  return [...given].find(fits)?.[1] ?? null;
}

function dropGenericEdits(tab: OpenTab, page: PageState): void {
  for (const object of tab.genericEdits(page)) {
    tab.objects.discard(object);
    if (!object.hasRow) object.state = 'deleted';
  }
}

/** A new record that was stored along with another stays when its page is left, so no later Cancel may take it back. */
function keepAutocommitted(tab: OpenTab, left: PageState): void {
  const shown = new Set(shownPages(tab.state).flatMap(objectKeysOf));
  for (const object of tab.objects.held(objectKeysOf(left).filter((key) => !shown.has(key))))
    if (object.state === 'autocommitted') object.state = 'committed';
}

/** Makes a remembered page the one that shows. Its data is read again. */
export function showAgain(tab: OpenTab, page: PageState): void {
  const { state } = tab;
  const left = currentPage(state);
  for (const hidden of shownPages(state)) dropGenericEdits(tab, hidden);
  if (left) {
    forgetSources(left);
    left.held = left.held.filter((key) => tab.objects.held([key]).some(isChangedRecord));
  }
  state.history = [...state.history.filter((other) => other !== page), page].slice(-PAGE_LIMITS.rememberedPages);
  state.current = page.key;
  state.popups = [];
  state.feedback = [];
}

export function openPage(tab: OpenTab, { name, grant, title, task, arguments: given = new Map() }: Opening): void {
  const { state, objects } = tab;
  const bound = tab.pages.page(name);
  if (!bound) throw actionFailed(`The page ${name} does not exist, or is excluded.`);
  if (bound.popup && state.popups.length >= PAGE_LIMITS.popups)
    throw new ModelwrightError('CONFLICT', `No more than ${PAGE_LIMITS.popups} pop-ups can be open. Close one first.`);
  const values = bound.parameters.map((one) => [
    `$${one.name}`,
    objects.keep(one.type, argumentFor(tab, bound, one, given)),
  ]);
  const { model } = tab.session.schema.domain;
  const page: PageState = {
    key: `p${++state.counter}`,
    name: bound.name,
    grant,
    ids: { page: model.find('page', name)?.id, grant: model.find(grant.kind, grant.name)?.id },
    title,
    task,
    opener: state.current,
    values: Object.fromEntries(values),
    sources: {},
    widgets: {},
    selections: {},
    faults: {},
    edited: [],
    held: [],
  };
  if (bound.popup) state.popups.push(page);
  else showAgain(tab, page);
}

/** A full page gives way to the one that opened it. If there is none, the tab is left without a full page. */
export function closePage(tab: OpenTab, page: PageState): void {
  const { state } = tab;
  dropGenericEdits(tab, page);
  const beneath = shownPages(state).filter((other) => other !== page);
  // What was typed stays pending, and a Save or Cancel beneath decides on it only if that page has the object too.
  const heir = beneath.at(-1);
  if (heir && state.popups.includes(page)) heir.held.push(...page.edited);
  state.popups = state.popups.filter((other) => other !== page);
  for (const other of state.history) if (other.opener === page.key) other.opener = page.opener;
  if (page.key === state.current) {
    const [opener, { popups }] = [state.history.find(({ key }) => key === page.opener), state];
    if (opener) showAgain(tab, opener);
    else state.current = undefined;
    state.popups = popups;
  }
  keepAutocommitted(tab, page);
}

/** The user has gone elsewhere without saving. The changes of records are dropped, unless a shown page is editing them too. */
export function abandon(tab: OpenTab, left: readonly PageState[]): void {
  const shown = shownPages(tab.state);
  const kept = new Set(shown.flatMap((page) => [...page.edited, ...variableKeysOf(page)]));
  for (const page of left.filter((one) => !shown.includes(one))) {
    const dropped = tab.objects.held([...page.edited, ...page.held].filter((key) => !kept.has(key)));
    for (const record of dropped) if (record.hasRow) tab.objects.discard(record);
    keepAutocommitted(tab, page);
    page.faults = {};
  }
}

export function followRenames({ state, session }: OpenTab): void {
  const nameOf = (id = ''): string | undefined => session.schema.domain.model.byId(id)?.name.text;
  for (const page of [...state.history, ...state.popups]) {
    page.name = nameOf(page.ids.page) ?? page.name;
    page.grant = { kind: page.grant.kind, name: nameOf(page.ids.grant) ?? page.grant.name };
  }
}

/** Closes the pages that are gone from the model, or whose grant the user has lost. True if one of them was shown. */
export function closeForbiddenPages(tab: OpenTab): boolean {
  const { state } = tab;
  const isAllowed = ({ name, grant }: PageState): boolean => tab.pages.signature(name) !== undefined && tab.has(grant);
  const closed = shownPages(state).filter((page) => !isAllowed(page));
  for (const object of tab.objects.held(closed.flatMap(({ edited }) => edited))) tab.objects.discard(object);
  state.history = state.history.filter(isAllowed);
  state.popups = state.popups.filter(isAllowed);
  if (state.current !== undefined && !currentPage(state)) Object.assign(state, { current: undefined, popups: [] });
  return closed.length > 0;
}
