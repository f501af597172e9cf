// The things on a page that an agent can name, and how a step finds the one that it means.

import { ModelwrightError } from '../../common/errors.js';
import { nearName } from '../../common/near-name.js';
import { listSome, quote, sameName } from '../../common/text.js';
import type { GridColumn, MenuItem, ViewNode } from '../view.js';

export interface Row {
  /** `#` and the key of its object, so it keeps its meaning when other rows come and go. */
  readonly label: string;
  readonly texts: string[];
}

export interface Target {
  readonly name: string;
  readonly caption?: string;
  /** The rows that it is in, from the outside in. A row itself goes by its list's name. */
  readonly rows: readonly Row[];
  readonly node:
    | ViewNode
    | (GridColumn & { readonly kind: 'grid-column' })
    | (MenuItem & { readonly kind: 'menu-item' });
}

/** A row's label, a text that it shows, or its place from 1. */
export type RowChoice = string | number;

export const invalid = (message: string): ModelwrightError => new ModelwrightError('INVALID_ARGUMENT', message);

/** The items that pass the first test that any item passes. */
export function bestOf<T>(items: readonly T[], ...tests: ((item: T) => boolean)[]): T[] {
  return tests.map((test) => items.filter(test)).find((found) => found.length > 0) ?? [];
}

/** Names the nearest of the texts that would have been right, or else some of them. */
export function suggest(wanted: string, texts: readonly string[]): string {
  const known = [...new Set(texts)].filter(Boolean);
  const near = nearName(wanted, known);
  if (near !== undefined) return `Did you mean ${quote(near)}?`;
  return known.length > 0 ? `There are: ${listSome(known.map(quote))}.` : 'There are none.';
}

const labelsOf = (targets: readonly Target[]): string =>
  listSome([...new Set(targets.flatMap(({ rows }) => rows.at(-1)?.label ?? []))]);

function inRow(targets: readonly Target[], widget: string, row: RowChoice): Target[] {
  const listed = targets.filter(({ rows }) => rows.length > 0);
  if (listed.length === 0) throw invalid(`${quote(widget)} is in no row.`);
  if (typeof row === 'number') {
    const found = listed[row - 1];
    if (!found) throw invalid(`row counts from 1 to ${listed.length} here. Give a label as text, such as "#${row}".`);
    return [found];
  }
  const shows = (test: (text: string) => boolean) => (target: Target) =>
    target.rows.some(({ texts }) => texts.some(test));
  const isLabel = /^#[\w~]+$/.test(row);
  const found = bestOf(
    listed,
    ({ rows }) => rows.some(({ label }) => label === row),
    ({ rows }) => rows.some(({ texts: [first] }) => first !== undefined && sameName(first, row)),
    shows((text) => sameName(text, row)),
    shows((text) => !isLabel && row !== '' && text.toLowerCase().includes(row.toLowerCase())),
  );
  if (found.length > 0) return found;
  const texts = listed.flatMap(({ rows }) => rows.flatMap((one) => one.texts));
  const near = isLabel ? undefined : nearName(row, new Set(texts));
  const advice = near === undefined ? `It is in ${labelsOf(listed)}.` : `Did you mean ${quote(near)}?`;
  throw invalid(`No shown row ${quote(row)} has ${quote(widget)}. ${advice}`);
}

export interface Wanted {
  /** For messages, as in "There is nothing to click". */
  readonly verb: string;
  /** It may be left out where only one widget fits. */
  readonly widget?: string;
  readonly row?: RowChoice;
}

/** A container only borrows its caption from the first text in it, and a menu item's has those of the items above it. */
function wholeCaption({ name, caption, node }: Target): string | undefined {
  if (node.kind === 'menu-item') return name.replace(/^menu > /, '');
  return node.kind === 'container' ? undefined : caption;
}

/** By name, or else by caption. */
export function targetsCalled(targets: readonly Target[], widget: string | undefined): readonly Target[] {
  if (widget === undefined) return targets;
  return bestOf(
    targets,
    ({ name }) => name === widget,
    (target) => wholeCaption(target) === widget,
    ({ caption, node }) => caption === widget && node.kind !== 'container',
    ({ caption }) => caption === widget,
    ({ name }) => sameName(name, widget),
    ({ caption }) => caption !== undefined && sameName(caption, widget),
  );
}

/** It never picks one of several. */
export function findTarget(fitting: readonly Target[], { verb, widget, row }: Wanted): Target {
  const named = targetsCalled(fitting, widget);
  const [first] = named;
  if (!first) {
    if (widget === undefined) throw invalid(`There is nothing to ${verb} on the top page.`);
    const names = fitting.map(({ name }) => name);
    const near = nearName(widget, [...names, ...fitting.flatMap(({ caption }) => caption ?? [])]);
    const advice = suggest(widget, near === undefined ? names : [near]);
    throw invalid(`There is no ${quote(widget)} to ${verb} on the top page. ${advice}`);
  }
  const [found = first, ...others] = row === undefined ? named : inRow(named, widget ?? first.name, row);
  if (others.length === 0) return found;
  const names = new Set([found, ...others].map(({ name }) => name));
  throw invalid(
    names.size > 1
      ? `Give one of these as widget: ${listSome([...names].map(quote))}.`
      : `${quote(found.name)} is in several rows. Give one as row: ${labelsOf([found, ...others])}.`,
  );
}
