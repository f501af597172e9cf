import { groupBy } from '../../common/collections.js';
import type { Scope } from '../../common/scopes.js';
import type { Schema, UserCaller } from '../../core/index.js';
import { FROM_COLUMN, isAnyId, TO_COLUMN, TYPE_COLUMN } from '../../core/index.js';
import { USER_ENTITY, USER_ROLE_ENTITY } from '../../mdl/model/domain.js';
import type { Connection } from '../../storage/database.js';
import { type Cell, raw, type Sql, sql, TRUE } from '../../storage/sql.js';
import type { Session } from '../session.js';

export interface User {
  readonly id: string;
  readonly name: string;
  readonly typeNumber: number;
  readonly active: boolean;
  readonly blocked: boolean;
  /** Active and not blocked. */
  readonly enabled: boolean;
  readonly roleIds: readonly string[];
}

export const callerOf = ({ id, name, roleIds }: User, scopes: readonly Scope[]): UserCaller => ({
  kind: 'user',
  userId: id,
  name,
  roleIds,
  scopes,
});

/** Of the user that a statement calls `u`. */
export const userColumn = (schema: Schema, name: 'Name' | 'Active' | 'Blocked'): Sql =>
  sql`u.${schema.column(schema.userMember(name))}`;

/** The parts of a SELECT that gives a row for each role of each user, who is `u` in it. Built-in tables never move. */
export function userSelect(schema: Schema): { columns: Sql; from: Sql } {
  const { domain } = schema;
  return {
    columns: sql`u.id, ${userColumn(schema, 'Name')}, u.${raw(TYPE_COLUMN)}, ${userColumn(schema, 'Active')},
      ${userColumn(schema, 'Blocked')}, role.${schema.column(schema.roleMember('ModelGUID'))}`,
    from: sql`${schema.table(domain.builtIn(USER_ENTITY))} u
      LEFT JOIN ${schema.links(schema.userMember('UserRoles'))} link ON link.${raw(FROM_COLUMN)} = u.id
      LEFT JOIN ${schema.table(domain.builtIn(USER_ROLE_ENTITY))} role ON role.id = link.${raw(TO_COLUMN)}`,
  };
}

export const USER_COLUMN_COUNT = 6;

export function toUsers({ dialect }: Connection, rows: readonly Cell[][]): User[] {
  return [...groupBy(rows, ([id]) => String(id))].map(([id, own]) => {
    const [, name, type, ...flags] = own[0] ?? [];
    const [active = false, blocked = false] = flags.slice(0, 2).map((flag) => dialect.decode('boolean', flag) === true);
    return {
      id,
      name: String(name),
      typeNumber: Number(type),
      active,
      blocked,
      enabled: active && !blocked,
      roleIds: own.flatMap((row) => (row[5] === null ? [] : [String(row[5])])),
    };
  });
}

export async function readUsers(connection: Connection, schema: Schema, where: Sql = TRUE): Promise<User[]> {
  const { columns, from } = userSelect(schema);
  return toUsers(connection, await connection.query(sql`SELECT ${columns} FROM ${from} WHERE ${where} ORDER BY 2`));
}

export async function readUsersById({ tx, schema }: Session, ids: readonly string[]): Promise<Map<string, User>> {
  const users = ids.length > 0 ? await readUsers(tx, schema, isAnyId(tx.dialect, raw('u.id'), ids)) : [];
  return new Map(users.map((user) => [user.id, user]));
}
