import type { ElementKind } from '../model/elements.js';
import type { Written } from '../source.js';
import type { Cursor } from './cursor.js';
import { parseLooseName } from './parse-security.js';

const KINDS: Record<string, ElementKind> = {
  entity: 'entity',
  association: 'association',
  enumeration: 'enumeration',
  constant: 'constant',
  'module role': 'module role',
  module: 'module',
  'user role': 'user role',
  'demo user': 'demo user',
};

/** The first words of the MDL documents that this version does not handle. They get a plain message, not a guess. */
const OTHER_KINDS = new Set(
  `agent business configuration consumed data database export external folder fragment image import java javascript json
  knowledge layout microflow model nanoflow navigation odata page published queue regular rest scheduled settings snippet
  styling validation view workflow`.split(/\s+/),
);

export const isOtherKind = (word: string): boolean => OTHER_KINDS.has(word);

const seesOtherKind = (cursor: Cursor, distance = 0): boolean =>
  isOtherKind(cursor.peek(distance).key) && !cursor.sees('.', distance + 1);

export const seesKind = (cursor: Cursor, distance: number): boolean =>
  Object.keys(KINDS).some((phrase) => cursor.sees(phrase, distance)) || seesOtherKind(cursor, distance);

export function refuseOtherKind(cursor: Cursor, verb: string): void {
  if (!seesOtherKind(cursor)) return;
  const words = [verb];
  for (let ahead = 0; ahead < 3 && cursor.peek(ahead).kind === 'word' && !cursor.sees('.', ahead + 1); ahead++) {
    words.push(cursor.peek(ahead).key);
  }
  const name = words.length - 1;
  if (cursor.sees('.', name + 1)) cursor.problems.excuse(cursor.peek(name + 2).text);
  throw cursor.unsupported(`"${words.join(' ')}"`);
}

export function acceptKind(cursor: Cursor): ElementKind | undefined {
  // A module may itself be called Role.
  if (cursor.sees('module role') && !cursor.seesName(2)) return cursor.acceptOneOf({ module: 'module' } as const);
  return cursor.acceptOneOf(KINDS);
}

export function expectKind(cursor: Cursor): ElementKind {
  const kind = acceptKind(cursor);
  if (kind) return kind;
  // In `create entty M.A`, the uses of M.A are not at fault.
  if (cursor.sees('.', 2)) cursor.problems.excuse(cursor.peek(3).text);
  throw cursor.unexpected();
}

export function parseElementName(cursor: Cursor, kind: ElementKind): Written {
  if (kind === 'user role' || kind === 'demo user') return parseLooseName(cursor, kind);
  return kind === 'module' ? cursor.name("the module's name") : cursor.qualifiedName(kind);
}
