import { MDL_LIMITS } from '../limits.js';
import { catchProblem, Problem } from '../problems.js';
import type { LocatedText, Passage } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { cursorOver, takePassage, tokensOf } from '../syntax/passage.js';
import { parseProperties } from './parse-page.js';
import { type Property, propertyOf } from './tree.js';

export interface MenuItem {
  readonly caption: LocatedText;
  readonly properties: readonly Property[];
  readonly items: readonly MenuItem[];
}

export interface Navigation {
  title?: string;
  readonly homes: {
    readonly kind: keyof typeof HOMES;
    readonly target: LocatedText;
    readonly role?: LocatedText;
  }[];
  readonly menu: MenuItem[];
  /** Tells an empty menu from one that is left out. */
  hasMenu?: true;
  /** The parts that could not be parsed. They are still stored. */
  readonly problems: Problem[];
}

const HOMES = {
  'home page': 'home page',
  'home microflow': 'home microflow',
  'home nanoflow': 'home nanoflow',
  'login page': 'login page',
  'not found page': 'not found page',
} as const;
const CLAUSES = [...Object.keys(HOMES), 'title', 'menu', '{'];

const seesItems = (cursor: Cursor): boolean => ['{', '( menu', '( )'].some((start) => cursor.sees(start));

/** `page Module.Page icon Module.Collection.name` */
function readOlderItem(cursor: Cursor, isItem: boolean): Property[] {
  const isAtEnd = (): boolean => cursor.sees(';') || cursor.sees('menu') || (!isItem && seesItems(cursor));
  const action = takePassage(cursor, () => isAtEnd() || cursor.sees('icon'));
  const icon = cursor.accept('icon') ? takePassage(cursor, isAtEnd) : undefined;
  return Object.entries({ OnClick: action, Icon: icon }).flatMap(([text, value]) =>
    value?.text ? { key: { text, at: value.at }, value } : [],
  );
}

function readMenu(cursor: Cursor, depth: number, into: MenuItem[]): void {
  if (depth >= MDL_LIMITS.nesting) {
    throw new Problem('limit', cursor.peek().at, `Menus may be nested ${MDL_LIMITS.nesting} deep.`);
  }
  const close = cursor.expectOneOf({ '(': ')', '{': '}' });
  while (!cursor.accept(close)) {
    const isItem = cursor.expectOneOf({ 'menu item': true, menu: false });
    const caption = cursor.take('string', 'a caption');
    const hasList = cursor.sees('(') && cursor.sees(':', 2);
    const items: MenuItem[] = [];
    into.push({ caption, properties: hasList ? parseProperties(cursor) : readOlderItem(cursor, isItem), items });
    if (!isItem) readMenu(cursor, depth + 1, items);
    cursor.accept(';');
  }
}

function readClause(cursor: Cursor, navigation: Navigation): void {
  const kind = cursor.acceptOneOf(HOMES);
  if (kind) {
    const target = cursor.dottedName('a name');
    navigation.homes.push({ kind, target, role: cursor.accept('for') ? cursor.dottedName('a user role') : undefined });
  } else if (cursor.accept('title')) {
    navigation.title = cursor.string();
  } else if (cursor.sees('folder')) {
    cursor.next();
    cursor.string();
  } else if (cursor.accept('menu') || seesItems(cursor)) {
    navigation.hasMenu = true;
    readMenu(cursor, 0, navigation.menu);
  } else {
    navigation.problems.push(cursor.unexpected());
    const first = cursor.peek();
    takePassage(cursor, () => cursor.peek() !== first && CLAUSES.some((clause) => cursor.sees(clause)));
    if (cursor.peek() === first) cursor.next();
  }
}

/** A profile's home pages and menu, or a menu document's items, from what follows its name. */
export function readNavigation(body: Passage): Navigation {
  const navigation: Navigation = { homes: [], menu: [], problems: [] };
  const cursor = cursorOver(body);
  const read = (): void => {
    while (cursor.peek().kind !== 'end') readClause(cursor, navigation);
  };
  catchProblem(read, (problem) => navigation.problems.push(problem));
  return navigation;
}

function targetOf(item: MenuItem): string | undefined {
  const action = propertyOf(item, 'OnClick') ?? propertyOf(item, 'Action');
  const tokens = action ? tokensOf(action) : [];
  const verb = tokens.findIndex(({ key }) => /^(show_page|page|microflow|nanoflow)$/.test(key));
  return verb < 0 ? undefined : `${tokens[verb + 1]?.text}.${tokens[verb + 3]?.text}`;
}

/** Lists all items. `path` holds the captions from the top menu down. */
export const menuEntries = (
  items: readonly MenuItem[],
  above: readonly string[] = [],
): { path: readonly string[]; target?: string }[] =>
  items.flatMap((item) => {
    const path = [...above, item.caption.text];
    return [{ path, target: targetOf(item) }, ...menuEntries(item.items, path)];
  });
