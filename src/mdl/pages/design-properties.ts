// The classes that Atlas's design properties stand for. A theme may define others, which have no effect here.

import type { Cursor } from '../syntax/cursor.js';
import { opens } from '../syntax/passage.js';
import { parseList } from './parse-values.js';

type Value = string | readonly Entry[];
type Entry = readonly [key: string, value: Value];

/** Keys and options are in lower case unless `spell` says otherwise, and a switch is `on` or `off`. */
export function parseDesignProperties(
  cursor: Cursor,
  depth = 0,
  spell = (word: string) => word.toLowerCase(),
): Entry[] {
  const word = (): string => spell(cursor.peek().kind === 'string' ? cursor.string() : cursor.next().text);
  return parseList(cursor, (): Entry => {
    const key = word();
    if (!cursor.accept(':')) return [key, 'on'];
    return [key, opens(cursor.peek()) && depth < 2 ? parseDesignProperties(cursor, depth + 1, spell) : word()];
  });
}

/** The prefix of the classes that differ by widget. */
const PREFIXES: Readonly<Record<string, string>> = {
  button: 'btn',
  'list-view': 'listview',
  grid: 'table',
  gallery: 'widget-gallery',
  group: 'groupbox',
  tabs: 'tab',
  image: 'img',
  badge: 'label',
  progress: 'progress-bar',
};

/** `*` stands for the widget's prefix. */
const SWITCHES: Readonly<Record<string, string>> = {
  'card style': 'card',
  'cards style': 'cards',
  'disable row wrap': 'flex-nowrap',
  'full width': 'btn-block',
  border: 'btn-bordered',
  bordered: '*-bordered',
  'hover style': '*-hover',
  hover: '*-hover',
  striped: '*-striped',
  compact: '*-compact',
  'callout style': 'groupbox-callout',
  justify: 'tab-justified',
  center: 'img-center',
  'center image': 'img-center',
  'hide icons': 'hide-icons',
  'hide on phone': 'hide-phone',
  'hide on tablet': 'hide-tablet',
  'hide on desktop': 'hide-desktop',
};

/** `?` stands for the option's own word. */
const OPTIONS: Readonly<Record<string, string>> = {
  'align self': 'pull-?',
  'hide on': 'hide-?',
  'flex container': 'flex-?',
  'align items x': 'align-x-?',
  'align items y': 'align-y-?',
  'grow / shrink items': 'flex-items-?',
  'background color': 'background-?',
  shade: 'shade-?',
  'color shade': 'shade-?',
  borders: 'div-border-toggle-?',
  shadow: 'shadow-?',
  'add shadow': 'shadow-?',
  overflow: 'div-overflow-?',
  weight: 'text-?',
  'font weight': 'text-?',
  color: 'text-?',
  alignment: 'text-? d-block',
  'letter case': 'text-?',
  transform: 'text-?',
  'wrap options': 'text-?',
  'align icon': 'btn-icon-?',
  style: '*-?',
  'image style': 'img-?',
  fit: 'img-?',
  'image fit': 'img-?',
  'tab position': 'tab-?',
  'bar color': 'progress-bar-?',
  size: '*-?',
  'row size': '*-?',
};

/** The options whose word is not their first one, or the one after "brand" or "space". */
const WORDS: Readonly<Record<string, string>> = {
  'horizontal (row)': 'row',
  'vertical (column)': 'column',
  'fill container (only grow)': 'grow',
  'hug content (only shrink)': 'shrink',
  'background primary': 'main',
  'background default': 'main',
  'background secondary': 'secondary',
  contrast: 'white',
  lower: 'lowercase',
  upper: 'uppercase',
  wrap: 'break',
  'no wrap': 'nowrap',
  'no styling': 'stylingless',
  'icon button': 'style-icon',
  'scale-down': 'scale-down',
};

const SHORT_SIZES = new Map([
  ['small', 'sm'],
  ['large', 'lg'],
]);
const SPACES = new Map(Object.entries({ n: '-none', s: '', m: '-medium', l: '-large' }));
const PIXELS = new Map(Object.entries({ none: 0, small: 8, medium: 16, large: 24 }));

const own = (table: Readonly<Record<string, string>>, key: string): string | undefined =>
  Object.hasOwn(table, key) ? table[key] : undefined;

/** `'margin-top': 'M'`, or the older `'Spacing top': 'Outer medium'`. */
function spacingClass(key: string, option: string): string | undefined {
  const [, kind, side] = /^(margin|padding|spacing)[- ](top|right|bottom|left)$/.exec(key) ?? [];
  const size = SPACES.get(option.replace(/^(inner|outer) /, '').charAt(0));
  const isInner = kind === 'padding' || option.startsWith('inner');
  return side && size !== undefined ? `spacing-${isInner ? 'inner' : 'outer'}-${side}${size}` : undefined;
}

function classOf(widget: string, key: string, option: string): string | undefined {
  const prefix = own(PREFIXES, widget) ?? 'text';
  if (option === 'on' || option === 'true') return own(SWITCHES, key)?.replace('*', prefix);
  const [, side, direction] = /^(left|center|right) align as a (row|col)/.exec(option) ?? [];
  if (side) return `${direction}-${side}`;
  if (key === 'background color' && option === 'brand secondary') return 'background-default';
  const word = own(WORDS, option) ?? /^(?:brand |space )?(\w+)/.exec(option)?.[1];
  if (!word || word === 'off' || word === 'false') return undefined;
  const spelled = (key.endsWith('size') && prefix !== 'text' && SHORT_SIZES.get(word)) || word;
  return own(OPTIONS, key)?.replace('*', prefix).replace('?', spelled) ?? spacingClass(key, option);
}

/** `widget` is the kind of the bound widget. */
export function designOf(widget: string, entries: readonly Entry[]): { classes: string[]; style: string } {
  const flat = entries.flatMap(([key, value]): Entry[] => {
    if (typeof value === 'string') return [[key, value]];
    return key === 'hide on' ? value.map(([device, state]) => [`${key} ${device}`, state]) : [...value];
  });
  const gap = flat.flatMap(([key, value]) => (key === 'item gap' ? (PIXELS.get(String(value)) ?? []) : []));
  return {
    classes: flat.flatMap(([key, value]) => (typeof value === 'string' && classOf(widget, key, value)) || []),
    style: gap.map((pixels) => `gap: ${pixels}px;`).join(''),
  };
}
