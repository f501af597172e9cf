import { MDL_LIMITS } from '../limits.js';
import { catchProblem, Problem } from '../problems.js';
import type { Passage } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { cursorOver, takePassage, tokensOf } from '../syntax/passage.js';

export interface Navigation {
  readonly homes: { readonly kind: string; readonly target: string; readonly role?: string }[];
  /** `path` holds the captions from the top menu down. */
  readonly items: { readonly path: readonly string[]; readonly target?: string }[];
  /** The parts that could not be parsed. They are still stored. */
  readonly problems: Problem[];
}

const HOMES = {
  'home page': 'home page',
  'home microflow': 'home microflow',
  'home nanoflow': 'home nanoflow',
  'login page': 'login page',
  'not found page': 'not found page',
};
const CLAUSES = [...Object.keys(HOMES), 'menu', '{'];

function targetIn(action: Passage): string | undefined {
  const tokens = tokensOf(action);
  const verb = tokens.findIndex(({ key }) => /^(show_page|page|microflow|nanoflow)$/.test(key));
  return verb < 0 ? undefined : `${tokens[verb + 1]?.text}.${tokens[verb + 3]?.text}`;
}

function readMenu(cursor: Cursor, above: readonly string[], items: Navigation['items']): void {
  if (above.length >= MDL_LIMITS.nesting) {
    throw new Problem('limit', cursor.peek().at, `Menus may be nested ${MDL_LIMITS.nesting} deep.`);
  }
  const close = cursor.expectOneOf({ '(': ')', '{': '}' });
  const seesItems = (): boolean => ['{', '( menu', '( )'].some((start) => cursor.sees(start));
  while (!cursor.accept(close)) {
    const isItem = cursor.expectOneOf({ 'menu item': true, menu: false });
    const path = [...above, cursor.string('a caption')];
    const action = takePassage(cursor, () => cursor.sees(';') || cursor.sees('menu') || (!isItem && seesItems()));
    items.push({ path, target: targetIn(action) });
    if (!isItem) readMenu(cursor, path, items);
    cursor.accept(';');
  }
}

function readClause(cursor: Cursor, { homes, items, problems }: Navigation): void {
  const kind = cursor.acceptOneOf(HOMES);
  if (kind) {
    const target = cursor.dottedName('a name').text;
    homes.push({ kind, target, role: cursor.accept('for') ? cursor.dottedName('a user role').text : undefined });
  } else if (cursor.accept('menu') || cursor.sees('{')) {
    readMenu(cursor, [], items);
  } else {
    problems.push(cursor.unexpected());
    const first = cursor.peek();
    takePassage(cursor, () => cursor.peek() !== first && CLAUSES.some((clause) => cursor.sees(clause)));
    if (cursor.peek() === first) cursor.next();
  }
}

/** A profile's home pages and menu, from what follows its name. */
export function readNavigation(body: Passage): Navigation {
  const navigation: Navigation = { homes: [], items: [], problems: [] };
  const cursor = cursorOver(body);
  const read = (): void => {
    while (cursor.peek().kind !== 'end') readClause(cursor, navigation);
  };
  catchProblem(read, (problem) => navigation.problems.push(problem));
  return navigation;
}
