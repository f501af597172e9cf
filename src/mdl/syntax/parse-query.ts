import type { Cursor } from './cursor.js';
import { acceptKind, isOtherKind, parseElementName, refuseOtherKind } from './kinds.js';
import type { Listing, Query } from './statements.js';

const PER_MODULE: Record<string, Listing> = {
  entities: 'entity',
  associations: 'association',
  enumerations: 'enumeration',
  constants: 'constant',
  'constant values': 'constant',
  'module roles': 'module role',
  'security matrix': 'security matrix',
  structure: 'structure',
};

const WHOLE_APP: Record<string, Listing> = {
  modules: 'module',
  'user roles': 'user role',
  'demo users': 'demo user',
  'project security': 'project security',
  'app security': 'project security',
};

/** What mxcli lists besides, apart from the plurals of the documents that we do not handle. */
const OTHER_LISTINGS = [
  'callers',
  'callees',
  'references',
  'impact',
  'context',
  'catalog',
  'widgets',
  'version',
  'features',
];

export const seesListing = (cursor: Cursor, distance: number): boolean =>
  ['access on', ...Object.keys(PER_MODULE), ...Object.keys(WHOLE_APP)].some((phrase) => cursor.sees(phrase, distance));

export function parseShow(cursor: Cursor): Query {
  if (cursor.accept('access on')) {
    refuseOtherKind(cursor, 'show access on');
    cursor.accept('entity');
    return { kind: 'show-access', entity: cursor.qualifiedName('entity') };
  }
  const { key } = cursor.peek();
  if (OTHER_LISTINGS.includes(key) || isOtherKind(key) || isOtherKind(key.slice(0, -1))) {
    throw cursor.unsupported(`"show ${key}"`);
  }
  if (cursor.sees('structure depth')) throw cursor.unsupported('"show structure depth"');
  const listing = cursor.acceptOneOf(PER_MODULE);
  if (!listing) return { kind: 'show', listing: cursor.expectOneOf(WHOLE_APP) };
  return { kind: 'show', listing, module: cursor.accept('in') ? cursor.name("a module's name") : undefined };
}

export function parseDescribe(cursor: Cursor): Query {
  const { at } = cursor.peek();
  if (cursor.accept('app security') || cursor.accept('project security')) {
    return { kind: 'describe', target: 'security', name: { text: 'app', at }, withAll: false };
  }
  refuseOtherKind(cursor, 'describe');
  const target = acceptKind(cursor);
  if (!target && cursor.seesName(1) && !cursor.sees('with', 1)) throw cursor.unexpected();
  const name = target ? parseElementName(cursor, target) : cursor.dottedName('a name');
  const isModule = target ? target === 'module' : !name.text.includes('.');
  return { kind: 'describe', target, name, withAll: isModule && cursor.accept('with all') };
}
