import { sameName } from '../../common/text.js';
import type { Cursor } from '../syntax/cursor.js';
import { passageSince } from '../syntax/passage.js';
import { parseKey, parseValue, parseWidgets } from './parse-page.js';
import type { PageOperation, Placement, Property, WidgetAddress, WidgetFilter } from './tree.js';

const PLACEMENTS: Record<string, Placement> = { before: 'before', after: 'after', into: 'into' };
const LISTS = { variables: 'Variables', parameters: 'Params', params: 'Params' } as const;
const NEXT_OPERATION = ['set', 'insert', 'replace', 'drop', 'add', 'move', 'clear'];

/** `name`, `grid.Column`, or `grid column(Attribute)`. */
function parseAddress(cursor: Cursor): WidgetAddress {
  const address = cursor.dottedName("a widget's name");
  if (!cursor.sees('column (')) return address;
  cursor.expect('column (');
  const column = parseKey(cursor);
  cursor.expect(')');
  return { text: `${address.text}.${column.text}`, at: address.at };
}

function parseAssignment(cursor: Cursor, endsHere?: () => boolean): Property {
  const key = parseKey(cursor);
  cursor.expectOneOf({ '=': true, ':': true });
  return { key, value: parseValue(cursor, ['=', ':'], endsHere) };
}

/**
 * Parses assignments in parentheses or, as in mdl 0, without them. Without them, one of `stops` ends the last value.
 */
function parseAssignments(cursor: Cursor, stops: readonly string[]): Property[] {
  if (cursor.sees('(')) return cursor.parenthesized(() => parseAssignment(cursor));
  const endsHere = (): boolean =>
    cursor.peek().startsLine && !cursor.sees(',') ? true : stops.some((stop) => cursor.sees(stop));
  return cursor.separated(() => parseAssignment(cursor, endsHere));
}

function parseSet(cursor: Cursor): PageOperation[] {
  const properties = parseAssignments(cursor, ['on', 'map (', ...NEXT_OPERATION]);
  const renamed = !cursor.accept('map')
    ? []
    : cursor.parenthesized((): PageOperation => {
        const widget = cursor.name("a placeholder's name");
        cursor.expect('as');
        return { kind: 'rename-placeholder', widget, to: cursor.name("a placeholder's name") };
      });
  return [{ kind: 'set', properties, widget: cursor.accept('on') ? parseAddress(cursor) : undefined }, ...renamed];
}

function parseDrop(cursor: Cursor): PageOperation[] {
  const list = cursor.peek(1).kind === 'variable' ? cursor.expectOneOf(LISTS) : undefined;
  if (list) return [{ kind: 'undeclare', list, entry: passageSince(cursor, cursor.next()) }];
  if (cursor.seesName(1)) cursor.accept('widget');
  return cursor.separated(() => ({ kind: 'drop', widget: parseAddress(cursor) }));
}

const OPERATIONS: Record<string, (cursor: Cursor) => PageOperation[]> = {
  set: parseSet,
  drop: parseDrop,
  insert: (cursor) => [
    { kind: cursor.expectOneOf(PLACEMENTS), widget: parseAddress(cursor), widgets: parseWidgets(cursor) },
  ],
  replace: (cursor) => {
    const widget = parseAddress(cursor);
    cursor.expect('with');
    return [{ kind: 'replace', widget, widgets: parseWidgets(cursor) }];
  },
  move: (cursor) => [
    { kind: 'move', widget: parseAddress(cursor), place: cursor.expectOneOf(PLACEMENTS), to: parseAddress(cursor) },
  ],
  add: (cursor) => {
    const list = cursor.expectOneOf(LISTS);
    if (cursor.peek().kind !== 'variable') throw cursor.unexpected('a variable');
    return [
      { kind: 'declare', list, entry: parseValue(cursor, [], () => NEXT_OPERATION.some((one) => cursor.sees(one))) },
    ];
  },
};

/** The braces after `alter page Module.Name`. */
export function parsePageOperations(cursor: Cursor): PageOperation[] {
  cursor.expect('{');
  const operations: PageOperation[][] = [];
  while (!cursor.accept('}')) {
    operations.push(cursor.expectOneOf(OPERATIONS)(cursor));
    cursor.accept(';');
  }
  return operations.flat();
}

/** What follows the page's name in `alter styling`. */
export function parseStylingOperations(cursor: Cursor): PageOperation[] {
  cursor.expect('widget');
  const widget = parseAddress(cursor);
  const operations: PageOperation[] = [];
  do {
    if (cursor.accept('clear design properties')) {
      operations.push({ kind: 'clear-design', widget });
      continue;
    }
    cursor.expect('set');
    for (const property of parseAssignments(cursor, ['set', 'clear', '/'])) {
      const isCss = ['class', 'style'].some((key) => sameName(key, property.key.text));
      operations.push({ kind: isCss ? 'set' : 'design', widget, properties: [property] });
    }
  } while (cursor.sees('set') || cursor.sees('clear'));
  return operations;
}

export function parseWidgetFilter(cursor: Cursor): WidgetFilter {
  const conditions: WidgetFilter['conditions'][number][] = [];
  while (cursor.accept(conditions.length === 0 ? 'where' : 'and')) {
    const key = cursor.name('WidgetType, Name or a property');
    conditions.push({ key, like: cursor.expectOneOf({ '=': false, like: true }), text: cursor.string() });
  }
  return { conditions, module: cursor.accept('in') ? cursor.name("a module's name") : undefined };
}

/** What follows `update widgets`. */
export function parseWidgetUpdate(cursor: Cursor): { properties: Property[]; filter: WidgetFilter } {
  cursor.expect('set');
  const properties = parseAssignments(cursor, ['where']);
  if (!cursor.sees('where')) cursor.expect('where');
  return { properties, filter: parseWidgetFilter(cursor) };
}
