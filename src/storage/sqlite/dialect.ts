import { chunks } from '../../common/collections.js';
import { assertDefined } from '../../common/errors.js';
import type { ScalarType, Value } from '../../common/scalar.js';
import { queryColumn } from '../database.js';
import type { ColumnDefinition, Dialect } from '../dialect.js';
import { byteLength } from '../sizes.js';
import { type Cell, ddl, joinSql, quoteName, raw, Sql, sql } from '../sql.js';
import { ANY_TEXT, renderPattern } from '../text-pattern.js';
import { sqliteCalculator } from './calculator.js';
import { sqliteDates } from './dates.js';
import { decodeDecimal, encodeDecimal } from './decimal.js';
import { refreshStatistics } from './statistics.js';
import { keyColumn, sqliteTextOrder } from './text-order.js';

const COLUMN_TYPES: Record<ScalarType, string> = {
  text: 'TEXT',
  integer: 'INTEGER',
  long: 'INTEGER',
  decimal: 'TEXT',
  boolean: 'INTEGER',
  instant: 'TEXT',
  binary: 'BLOB',
  file: 'BLOB',
};

const ADVANCE_SEQUENCE = 'UPDATE sys_sequences SET upcoming = upcoming + ? WHERE name = ? RETURNING upcoming';

function encode(type: ScalarType, value: Value): Cell {
  if (value === null) return null;
  if (type === 'text' || type === 'instant') return value;
  if (type === 'decimal') return encodeDecimal(String(value));
  if (type === 'file') return Buffer.from(String(value));
  return type === 'binary' ? Buffer.from(String(value), 'base64') : BigInt(value);
}

function columnSql({ name, type, references }: ColumnDefinition): string {
  const foreignKey = references && ` REFERENCES ${quoteName(references.table)} (id) ON DELETE ${references.onDelete}`;
  return `${quoteName(name)} ${COLUMN_TYPES[type]}${foreignKey ?? ''}`;
}

export const sqliteDialect: Dialect = {
  calculator: sqliteCalculator,
  dates: sqliteDates,
  textOrder: sqliteTextOrder,
  byEngine: ({ sqlite }) => sqlite,

  param: (type, value) => new Sql('?', [encode(type, value)]),
  encode,

  decode(type, cell) {
    if (cell === null || cell === undefined) return null;
    if (type === 'text' && typeof cell === 'string') return cell;
    if (type === 'integer') return Number(cell);
    if (type === 'boolean') return cell === 1n;
    if (type === 'decimal') return decodeDecimal(String(cell));
    return Buffer.isBuffer(cell) && type !== 'file' ? cell.toString('base64') : String(cell);
  },

  isIn(expression, type, values) {
    const items = values.map((value) => encode(type, value));
    const json = COLUMN_TYPES[type] === 'INTEGER' ? `[${items.map(String).join()}]` : JSON.stringify(items);
    return sql`${expression} IN (SELECT value FROM json_each(${json}))`;
  },

  matches(expression, pattern) {
    const glob = renderPattern(pattern, { anyText: '*', anyCharacter: '?' }, (spellings) => {
      const characters = spellings.join('');
      return spellings.length > 1 || '*?['.includes(characters) ? `[${characters}]` : characters;
    });
    // SQLite plans a statement anew for each pattern that it can see, which helps only if an index can find its start.
    return pattern[0] === ANY_TEXT ? sql`${expression} GLOB +${glob}` : sql`${expression} GLOB ${glob}`;
  },

  equalsLongText: (expression, text) => sql`${expression} = ${text}`,
  toDecimal: (expression) => sql`mw_decimal(${expression})`,
  fromJson(expression, path, type) {
    const value = sql`(${expression} ->> ${`$${path.map((key) => `."${key}"`).join('')}`})`;
    if (type === 'decimal') return sql`mw_decimal(${value})`;
    if (type === 'instant') return sql`strftime('%Y-%m-%dT%H:%M:%fZ', ${value})`;
    return type === 'long' ? sql`CAST(${value} AS INTEGER)` : value;
  },
  // The driver makes all the values of a row at once, before they can be counted.
  unlessTooLarge(expression, values) {
    const sizes = values.map((value) => sql`coalesce(${byteLength(value)}, 0)`);
    // In groups, because SQLite limits the depth of an expression.
    const sums = [...chunks(sizes, 32)].map((some) => sql`(${joinSql(some, ' + ')})`);
    return sql`CASE WHEN mw_row_fits(${joinSql(sums, ' + ')}) THEN ${expression} END`;
  },

  sum: (expression) => sql`mw_sum(${expression})`,
  average: (expression) => sql`mw_average(${expression})`,

  createTables: (tables) =>
    tables.map(({ name, columns, primaryKey }) => {
      const key = `PRIMARY KEY (${primaryKey.map(quoteName).join(', ')})`;
      const options = primaryKey.length > 1 ? 'STRICT, WITHOUT ROWID' : 'STRICT';
      return ddl(`CREATE TABLE ${quoteName(name)} (${[...columns.map(columnSql), key].join(', ')}) ${options}`);
    }),

  dropTables: (names) => names.map((name) => ddl(`DROP TABLE ${quoteName(name)}`)),
  addColumn: (table, column) => ddl(`ALTER TABLE ${quoteName(table)} ADD COLUMN ${columnSql(column)}`),

  createIndex({ name, table, unique, columns }) {
    const keys = columns.map(
      ({ name, folded, descending }) => quoteName(folded ? keyColumn(name) : name) + (descending ? ' DESC' : ''),
    );
    return ddl(`CREATE ${unique ? 'UNIQUE ' : ''}INDEX ${quoteName(name)} ON ${quoteName(table)} (${keys.join(', ')})`);
  },

  refreshStatistics,
  createSequence: (name, first) => [
    ddl('CREATE TABLE IF NOT EXISTS sys_sequences (name TEXT PRIMARY KEY, upcoming INTEGER) STRICT, WITHOUT ROWID'),
    sql`INSERT INTO sys_sequences (name, upcoming) VALUES (${name}, ${sqliteDialect.param('long', first)})`,
  ],

  dropSequence: (name) => [sql`DELETE FROM sys_sequences WHERE name = ${name}`],

  async takeFromSequence(tx, name, count) {
    if (count === 0) return [];
    const [row] = await tx.execute(new Sql(ADVANCE_SEQUENCE, [BigInt(count), name], true));
    const upcoming = assertDefined(row, name)[0] as bigint;
    const numbers: string[] = [];
    for (let number = upcoming - BigInt(count); number < upcoming; number++) numbers.push(String(number));
    return numbers;
  },

  upcomingInSequence: async (tx, name) =>
    (await queryColumn(tx, sql`SELECT upcoming FROM sys_sequences WHERE name = ${name}`)).join(),
  restartSequence: (name, upcoming) =>
    sql`UPDATE sys_sequences SET upcoming = ${sqliteDialect.param('long', upcoming)} WHERE name = ${name}`,
  skipLocked: raw(''),
  hasOneWriter: true,
  clockMs: () => sql`${Date.now()}`,
  deferForeignKeys: [raw('PRAGMA defer_foreign_keys = ON')],

  listForeignKeys: (tx) =>
    tx.query(sql`SELECT t.name, k."from", k."table" FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
      WHERE t.type = 'table'`),
  listColumns: (tx, table) => queryColumn(tx, sql`SELECT name FROM pragma_table_info(${table})`),
  listTables: (tx) =>
    queryColumn(tx, raw(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'`)),
};
