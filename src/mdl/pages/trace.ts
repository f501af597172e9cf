// A bound page is made to be run. Whoever writes it for another system also needs to know what came from where.

import type { BoundExpression, BoundRetrieve, Variable } from '../microflow/bound.js';
import type { XPath } from '../model/xpath.js';
import type { AttributePath, BoundAction, BoundWidget, Items, Template } from './bound.js';
import type { Property, Widget } from './tree.js';

export interface TracedWidget {
  readonly bound: BoundWidget;
  /** The objects around it. The innermost comes last. */
  readonly objects: readonly Variable[];
  /** For a filter, the attribute of its column. */
  readonly column?: AttributePath;
}

/** A value that could not be bound is absent. */
export type PluggableValue =
  | { readonly kind: 'plain'; readonly text: string }
  | { readonly kind: 'text'; readonly text?: Template }
  | { readonly kind: 'source'; readonly items?: Items }
  | { readonly kind: 'action'; readonly action?: BoundAction }
  | { readonly kind: 'member' | 'expression'; readonly value?: BoundExpression };

/** Each `key` is the widget's own. A property for which it has none is not listed. */
export interface TracedPluggable {
  readonly values: { property: Property; key: string; objects: readonly Variable[]; value: PluggableValue }[];
  readonly slots: { key: string | undefined; widgets: readonly Widget[] }[];
  readonly items: { key: string; item: Widget }[];
}

export class PageTrace {
  readonly widgets = new Map<Widget, TracedWidget>();
  readonly pluggables = new Map<Widget, TracedPluggable>();
  /** The constraints that the script has written out. */
  readonly constraints = new Map<BoundRetrieve, XPath>();

  /** `keysOf` gives a pluggable widget's keys, with `ct:` before those that take a text. */
  constructor(readonly keysOf: (widgetId: string) => readonly string[]) {}
}
