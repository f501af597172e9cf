// What a tab keeps between requests, as JSON. Objects are named by their keys, which `TabObjects` gives and resolves.

import type { WidgetId } from '../../mdl/pages/bound.js';
import type { SavedScalar } from '../../objects/index.js';
import type { Effect } from '../protocol.js';
import type { NodeKey, View } from '../view.js';

export type ObjectKey = string;

/** A parameter's or a variable's value. It is dropped if a change of the model gives the variable another type. */
export type KeptValue = { readonly type: string } & (
  | { readonly objects: readonly ObjectKey[] }
  | { readonly scalar: SavedScalar }
);

/** The result of a microflow or nanoflow data source. */
export interface KeptSource {
  /** The flow and its arguments. Others need a new result. */
  readonly call: string;
  /** A refresh of one of these objects needs a new result. */
  readonly arguments: readonly ObjectKey[];
  /** For a list: a refresh of any object of this entity needs a new result too. */
  readonly listed?: string;
  readonly objects: readonly ObjectKey[];
  readonly failure?: string;
  /** It still serves to find the keys of the view that the user has. */
  isStale?: boolean;
}

/** The grant that an open page rests on: that of a page, or of the flow that the user called and that showed it. */
export interface PageGrant {
  readonly kind: 'page' | 'microflow' | 'nanoflow';
  readonly name: string;
}

export interface PageState {
  readonly key: NodeKey;
  name: string;
  grant: PageGrant;
  /** Those of the page and of its grant in the model, which a rename keeps. A default page has none. */
  readonly ids: { readonly page?: string; readonly grant?: string };
  /** In place of the page's own. */
  readonly title?: string;
  /** The id of the user task that it was opened for. */
  readonly task?: string;
  /** The full page that shows again when this one closes. */
  opener?: NodeKey;
  /** By the variable's name. */
  readonly values: Record<`$${string}`, KeptValue>;
  readonly sources: Record<NodeKey, KeptSource>;
  /** What widgets remember, such as a grid's page and the chosen tab. */
  readonly widgets: Record<NodeKey, unknown>;
  readonly selections: Record<WidgetId, { readonly list: NodeKey; readonly objects: readonly ObjectKey[] }>;
  /** The inputs whose text is no value, or whose validation has failed. */
  faults: Record<NodeKey, { readonly message: string; readonly typed?: string; readonly isUnreadable?: true }>;
  /** The objects that the user has edited here, and has neither saved nor cancelled. */
  edited: ObjectKey[];
  /** The objects that the last view showed in a form, with changes, or that are not stored, and a task page's own. */
  held: ObjectKey[];
}

export interface KeptFeedback {
  readonly object: ObjectKey;
  /** Its id. */
  readonly member: string;
  readonly text: string;
}

export interface TabState {
  readonly profile: string;
  /** The model's version at the last request. */
  version: number;
  /** Numbers the pages, and the objects that are not stored. */
  counter: number;
  /** The full pages, with the one that was shown last at the end. */
  history: PageState[];
  /** The full page that shows. */
  current?: NodeKey;
  popups: PageState[];
  feedback: KeptFeedback[];
  /** The records that the tab has created since a new one, `whole`, was stored along with another, and on which page. */
  parts?: readonly { readonly whole: ObjectKey; readonly key: ObjectKey; readonly page?: NodeKey }[];
}

/** What the last reply is made from, should its request come again. */
export interface LastReply {
  /** A hash of the request. */
  readonly request: string;
  /** All of it, which the next view is compared with. */
  readonly view: View;
  /** The nodes that the reply left out, or `all` if it had no view. */
  readonly unchanged: readonly NodeKey[] | 'all';
  readonly effects: readonly Effect[];
}

/** Whether `key` is `outer`, or names something inside it. */
export const isWithin = (key: NodeKey, outer: NodeKey): boolean =>
  key.startsWith(outer) && !/[\w~]/.test(key.charAt(outer.length));

export const newTabState = (profile: string, version: number): TabState => ({
  profile,
  version,
  counter: 0,
  history: [],
  popups: [],
  feedback: [],
});

export const currentPage = ({ history, current }: TabState): PageState | undefined =>
  history.find(({ key }) => key === current);

/** The full page, and then the pop-ups above it. */
export function shownPages(state: TabState): PageState[] {
  const page = currentPage(state);
  return page ? [page, ...state.popups] : [...state.popups];
}

export const variableKeysOf = ({ values }: PageState): ObjectKey[] =>
  Object.values(values).flatMap((value) => ('objects' in value ? value.objects : []));

/** The objects that a page needs when it is next shown. */
export const objectKeysOf = (page: PageState): ObjectKey[] => [
  ...variableKeysOf(page),
  ...[...Object.values(page.sources), ...Object.values(page.selections)].flatMap(({ objects }) => objects),
  ...page.edited,
  ...page.held,
];

/** Has the page's flows run again, unless that could lose what the user has typed into their objects. */
export function forgetSources({ sources, edited }: PageState): void {
  const holdsEdits = ({ objects }: KeptSource): boolean => edited.some((object) => objects.includes(object));
  const keptKeys = Object.keys(sources).filter((key) => sources[key] && holdsEdits(sources[key]));
  // A source around a kept one gives that one its arguments.
  const isKept = (key: NodeKey): boolean => keptKeys.some((kept) => isWithin(kept, key));
  for (const key of Object.keys(sources)) if (!isKept(key)) delete sources[key];
}
