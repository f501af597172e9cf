import type { Definition, ElementKind, EntityDefinition } from '../model/elements.js';
import { Problem } from '../problems.js';
import type { Cursor } from './cursor.js';
import { expectKind, parseElementName, refuseOtherKind } from './kinds.js';
import { parseAssociation } from './parse-association.js';
import { parseEntity, parseIndex } from './parse-entity.js';
import { parseDemoUser, parseModuleRole, parseUserRole } from './parse-security.js';
import { parseConstant, parseEnumeration } from './parse-values.js';
import type { Alter, Create } from './statements.js';

/** What stands before a statement's first word. */
export type Preamble = Pick<EntityDefinition, 'documentation' | 'position'>;

const PERSISTENCE = { 'persistent entity': true, 'non-persistent entity': false, 'non_persistent entity': false };

function parseBody(cursor: Cursor, kind: ElementKind, head: Pick<Definition, 'name' | 'documentation'>): Definition {
  switch (kind) {
    case 'association':
      return parseAssociation(cursor, head);
    case 'enumeration':
      return parseEnumeration(cursor, head);
    case 'constant':
      return parseConstant(cursor, head);
    case 'module role':
      return parseModuleRole(cursor, head);
    case 'user role':
      return parseUserRole(cursor, head);
    default:
      return { kind: 'module', ...head, ...(cursor.accept('comment') && { documentation: cursor.string() }) };
  }
}

function parseCreateIndex(cursor: Cursor): Alter {
  cursor.accept('if not exists');
  if (!cursor.sees('on')) cursor.name("the index's name");
  cursor.expect('on');
  const name = cursor.qualifiedName('entity');
  return { kind: 'alter-entity', name, actions: [{ kind: 'add-index', index: parseIndex(cursor) }] };
}

export function parseCreate(cursor: Cursor, { documentation, position }: Preamble): Create | Alter {
  const modify = cursor.accept('or modify') || cursor.accept('or replace');
  if (cursor.accept('index')) return parseCreateIndex(cursor);
  refuseOtherKind(cursor, 'create');
  const persistent = cursor.acceptOneOf(PERSISTENCE);
  const kind = persistent === undefined ? expectKind(cursor) : 'entity';
  const { at } = cursor.peek();
  const skip = cursor.sees('if not') && cursor.accept('if not exists');
  const head = { name: parseElementName(cursor, kind), documentation };
  cursor.defining.push(head.name.text);
  if (modify && skip) throw new Problem('syntax', at, '"or modify" and "if not exists" contradict each other.');
  const create = { kind: 'create', ifExists: modify ? 'modify' : skip ? 'skip' : 'fail' } as const;

  if (kind === 'entity') {
    return { ...create, definition: parseEntity(cursor, { ...head, position, persistent: persistent ?? true }) };
  }
  if (kind !== 'demo user') return { ...create, definition: parseBody(cursor, kind, head) };
  const { password, ...definition } = parseDemoUser(cursor, head);
  return { ...create, definition, password };
}
