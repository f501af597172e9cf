import type { DemoUserDefinition, ModuleRoleDefinition, UserRoleDefinition } from '../model/elements.js';
import { Problem } from '../problems.js';
import type { Written } from '../source.js';
import type { Cursor } from './cursor.js';
import { parseXPath } from './parse-xpath.js';
import type { Access, Alter, RightList, SecurityProperties } from './statements.js';

type Head = Pick<UserRoleDefinition, 'name' | 'documentation'>;

/** User roles and demo users have no module, and their names may be written as strings. */
export function parseLooseName(cursor: Cursor, kind: 'user role' | 'demo user'): Written {
  const what = `the ${kind}'s name`;
  const name = cursor.peek().kind === 'string' ? cursor.take('string', what) : cursor.dottedName(what);
  if (kind === 'demo user' ? /^\S(.{0,98}\S)?$/.test(name.text) : /^[A-Za-z_]\w{0,99}$/.test(name.text)) return name;
  const rule = kind === 'demo user' ? 'one line of 1 to 100 characters' : 'one word, with no module';
  throw new Problem('syntax', name.at, `The name of a ${kind} is ${rule}.`);
}

const parseModuleRoles = (cursor: Cursor): Written[] => cursor.parenthesized(() => cursor.qualifiedName('module role'));
const parseUserRoles = (cursor: Cursor): Written[] => cursor.parenthesized(() => parseLooseName(cursor, 'user role'));
const seesProperties = (cursor: Cursor): boolean => cursor.sees('(') && cursor.sees(':', 2);

export function parseModuleRole(cursor: Cursor, head: Head): ModuleRoleDefinition {
  const described = cursor.accept('description') || cursor.accept('comment');
  return { kind: 'module role', ...head, ...(described && { documentation: cursor.string() }) };
}

export function parseUserRole(cursor: Cursor, head: Head): UserRoleDefinition {
  const role: UserRoleDefinition = { kind: 'user role', ...head, moduleRoles: [], manageAllRoles: false };
  if (!seesProperties(cursor)) {
    const moduleRoles = cursor.sees('(') ? parseModuleRoles(cursor) : [];
    return { ...role, moduleRoles, manageAllRoles: cursor.accept('manage all roles') };
  }
  const properties = cursor.properties<UserRoleDefinition>({
    moduleroles: () => ({ moduleRoles: parseModuleRoles(cursor) }),
    manageallroles: () => ({ manageAllRoles: cursor.boolean() }),
    description: () => ({ documentation: cursor.string() }),
  });
  return { ...role, ...properties };
}

type DemoUser = DemoUserDefinition & { readonly password?: string };

function parsePassword(cursor: Cursor): string {
  const { kind, at } = cursor.peek();
  // The usual message would repeat the word that it found.
  if (kind !== 'string') throw new Problem('syntax', at, 'A password goes in single quotes.');
  return cursor.string();
}

export function parseDemoUser(cursor: Cursor, head: Head): DemoUser {
  const user: DemoUser = { kind: 'demo user', ...head, userRoles: [] };
  if (!seesProperties(cursor)) {
    const password = cursor.accept('password') ? parsePassword(cursor) : undefined;
    const entity = cursor.accept('entity') ? cursor.qualifiedName('entity') : undefined;
    return { ...user, password, entity, userRoles: parseUserRoles(cursor) };
  }
  const properties = cursor.properties<DemoUser>({
    password: () => ({ password: parsePassword(cursor) }),
    entity: () => ({ entity: cursor.qualifiedName('entity') }),
    userroles: () => ({ userRoles: parseUserRoles(cursor) }),
  });
  return { ...user, ...properties };
}

export function parseUserRoleChange(cursor: Cursor): Alter {
  const name = parseLooseName(cursor, 'user role');
  const add = cursor.expectOneOf({
    'add module roles': true,
    'remove module roles': false,
    'drop module roles': false,
  });
  return { kind: 'alter-user-role', name, add, roles: parseModuleRoles(cursor) };
}

export function parseSecurityChange(cursor: Cursor): Alter {
  const level = (): SecurityProperties => ({
    level: cursor.expectOneOf({ off: 'off', prototype: 'prototype', production: 'production' } as const),
  });
  const demoUsers = (): SecurityProperties => ({ demoUsers: cursor.boolean() });
  const properties = cursor.sees('(')
    ? cursor.properties<SecurityProperties>({ securitylevel: level, enabledemousers: demoUsers })
    : cursor.expectOneOf({ level, 'demo users': demoUsers })();
  return { kind: 'alter-security', properties };
}

const EVERY_RIGHT: RightList = {
  create: true,
  delete: true,
  read: { all: true, members: [] },
  write: { all: true, members: [] },
};

function parseRights(cursor: Cursor): RightList {
  if (cursor.accept('all')) return EVERY_RIGHT;
  const rights = {
    create: false,
    delete: false,
    read: { all: false, members: [] as Written[] },
    write: { all: false, members: [] as Written[] },
  };
  cursor.separated(() => {
    const right = cursor.expectOneOf({ create: 'create', delete: 'delete', read: 'read', write: 'write' } as const);
    if (right === 'create' || right === 'delete') rights[right] = true;
    else if (cursor.accept('*')) rights[right].all = true;
    else
      rights[right].members = rights[right].members.concat(cursor.parenthesized(() => cursor.dottedName('a member')));
  });
  return rights;
}

/** Both orders: `Role on Entity (rights)` and `rights on entity Entity to Role`. */
export function parseAccess(cursor: Cursor, kind: Access['kind']): Access {
  const other = ['execute', 'view', 'access'].find((word) => cursor.sees(`${word} on`));
  if (other) throw cursor.unsupported(`"${kind} ${other}"`);
  const parseRoles = (): Written[] => cursor.separated(() => cursor.qualifiedName('module role'));
  const parseWhere = (): Access['xpath'] => (cursor.accept('where') ? parseXPath(cursor) : undefined);

  const rolesFirst =
    cursor.sees('.', 1) ||
    (cursor.sees('on', 1) && !['all', 'create', 'delete', 'read', 'write'].includes(cursor.peek().key));
  const leadingRoles = rolesFirst ? parseRoles() : [];
  const leadingRights = rolesFirst ? undefined : parseRights(cursor);
  cursor.expect('on');
  cursor.accept('entity');
  const entity = cursor.qualifiedName('entity');
  if (leadingRights) {
    cursor.expect(kind === 'grant' ? 'to' : 'from');
    return { kind, entity, rights: leadingRights, roles: parseRoles(), xpath: parseWhere() };
  }
  let rights = EVERY_RIGHT;
  if (kind === 'grant' || cursor.sees('(')) {
    cursor.expect('(');
    rights = parseRights(cursor);
    cursor.expect(')');
  }
  return { kind, entity, roles: leadingRoles, rights, xpath: parseWhere() };
}
