import Big from 'big.js';
import { isBytes, type ScalarType, type Value } from '../../common/scalar.js';
import { queryColumn } from '../database.js';
import type { ColumnDefinition, Dialect, IndexDefinition, TableDefinition } from '../dialect.js';
import { type Cell, ddl, named, quoteName, raw, Sql, sql } from '../sql.js';
import { postgresCalculator } from './calculator.js';
import { SCHEMA_TABLES } from './catalog.js';
import { postgresDates } from './dates.js';
import { matches } from './patterns.js';
import { refreshStatistics } from './statistics.js';
import { foldedSql, postgresTextOrder } from './text-order.js';

/** Integer shares bigint with Long, so that widening one to the other never rewrites a table. */
const VALUE_TYPES: Record<ScalarType, string> = {
  text: 'text',
  integer: 'bigint',
  long: 'bigint',
  decimal: 'numeric',
  boolean: 'boolean',
  instant: 'timestamptz',
  binary: 'bytea',
  file: 'bytea',
};

/** The C collation compares text by code point, as SQLite does, whatever the server's locale. */
const COLUMN_TYPES: Record<ScalarType, string> = {
  ...VALUE_TYPES,
  text: 'text COLLATE "C"',
  decimal: 'numeric(28, 8)',
  instant: 'timestamptz(3)',
};

const encode = (type: ScalarType, value: Value): Cell =>
  isBytes(type) && value !== null ? Buffer.from(String(value), type === 'file' ? 'utf8' : 'base64') : value;

const columnSql = ({ name, type }: ColumnDefinition): string => `${quoteName(name)} ${COLUMN_TYPES[type]}`;

const referenceSql = ({ references }: ColumnDefinition): string =>
  references ? ` REFERENCES ${quoteName(references.table)} (id) ON DELETE ${references.onDelete}` : '';

function createTable({ name, columns, primaryKey }: TableDefinition): Sql {
  // Named here because the default, `<table>_pkey`, could be the name that a later table wants.
  const key = `CONSTRAINT ${quoteName(`${name}$key`)} PRIMARY KEY (${primaryKey.map(quoteName).join(', ')})`;
  return ddl(`CREATE TABLE ${quoteName(name)} (${[...columns.map(columnSql), key].join(', ')})`);
}

function addForeignKeys({ name, columns }: TableDefinition): Sql[] {
  const keys = columns
    .filter((column) => column.references)
    .map((column) => `ADD FOREIGN KEY (${quoteName(column.name)})${referenceSql(column)}`);
  return keys.length > 0 ? [ddl(`ALTER TABLE ${quoteName(name)} ${keys.join(', ')}`)] : [];
}

function createIndex({ name, table, unique, columns, endsWithId }: IndexDefinition): Sql {
  // A B-tree entry holds about 2,700 bytes, so long text goes in as its digest.
  const keys = columns.map((column) => {
    if (column.long) return `md5(${quoteName(column.name)})`;
    return (
      (column.folded ? foldedSql(named(column.name)).text : quoteName(column.name)) + (column.descending ? ' DESC' : '')
    );
  });
  if (endsWithId) keys.push('id');
  return ddl(`CREATE ${unique ? 'UNIQUE ' : ''}INDEX ${quoteName(name)} ON ${quoteName(table)} (${keys.join(', ')})`);
}

export const postgresDialect: Dialect = {
  calculator: postgresCalculator,
  dates: postgresDates,
  textOrder: postgresTextOrder,
  byEngine: ({ postgres }) => postgres,

  param: (type, value) => new Sql(`?::${VALUE_TYPES[type]}`, [encode(type, value)]),
  encode,

  decode(type, cell) {
    if (cell === null || cell === undefined) return null;
    if (type === 'integer') return Number(cell);
    if (type === 'boolean') return cell === true;
    if (type === 'decimal') return new Big(String(cell)).toFixed();
    if (cell instanceof Date) return cell.toISOString();
    return Buffer.isBuffer(cell) && type !== 'file' ? cell.toString('base64') : String(cell);
  },

  isIn: (expression, type, values) => sql`${expression} = ANY(${new Sql(`?::${VALUE_TYPES[type]}[]`, [values])})`,

  matches,
  equalsLongText: (expression, text) => sql`md5(${expression}) = md5(${text}::text)`,
  toDecimal: (expression) => expression,
  fromJson: (expression, path, type) =>
    sql`((${expression}::json #>> ${new Sql('?::text[]', [path])})::${raw(COLUMN_TYPES[type])})`,
  // The client counts bytes before it makes values of them.
  unlessTooLarge: (expression) => expression,

  sum: (expression) => sql`coalesce(sum(${expression}), 0)`,
  // avg() rounds to as few as 16 digits of its own accord; dividing at a wide scale leaves one rounding.
  average: (expression) => sql`round(sum(${expression})::numeric(80, 40) / count(${expression}), 8)`,

  createTables: (tables) => [...tables.map(createTable), ...tables.flatMap(addForeignKeys)],
  dropTables: (names) => (names.length > 0 ? [ddl(`DROP TABLE ${names.map(quoteName).join(', ')}`)] : []),
  addColumn: (table, column) =>
    ddl(`ALTER TABLE ${quoteName(table)} ADD COLUMN ${columnSql(column)}${referenceSql(column)}`),
  createIndex,
  refreshStatistics,
  createSequence: (name, first) => [
    ddl(`CREATE SEQUENCE ${quoteName(name)} MINVALUE ${BigInt(first)} START ${BigInt(first)}`),
  ],

  dropSequence: (name) => [ddl(`DROP SEQUENCE IF EXISTS ${quoteName(name)}`)],

  async takeFromSequence(tx, name, count) {
    if (count === 0) return [];
    const next = sql`SELECT nextval(${quoteName(name)}::regclass)`;
    const rows = await tx.execute(count === 1 ? next : sql`${next} FROM generate_series(1, ${count}::int) ORDER BY 1`);
    return rows.map(String);
  },

  upcomingInSequence: async (tx, name) =>
    (await queryColumn(tx, raw(`SELECT last_value + is_called::int FROM ${quoteName(name)}`))).join(),
  // Unlike setval, this is part of the transaction.
  restartSequence: (name, upcoming) => ddl(`ALTER SEQUENCE ${quoteName(name)} RESTART WITH ${BigInt(upcoming)}`),
  skipLocked: raw('FOR UPDATE SKIP LOCKED'),
  hasOneWriter: false,
  clockMs: () => raw('(extract(epoch FROM now()) * 1000)::bigint'),
  deferForeignKeys: [],

  listForeignKeys: (tx) =>
    tx.query(sql`SELECT holder.relname, a.attname, target.relname FROM pg_constraint k
      JOIN pg_class holder ON holder.oid = k.conrelid JOIN pg_class target ON target.oid = k.confrelid
      JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = k.conkey[1]
      JOIN pg_namespace n ON n.oid = holder.relnamespace WHERE k.contype = 'f' AND n.nspname = current_schema()`),
  listColumns: (tx, table) =>
    queryColumn(tx, sql`SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(${quoteName(table)})`),
  listTables: (tx) => queryColumn(tx, raw(`SELECT relname FROM (${SCHEMA_TABLES}) own`)),
};
