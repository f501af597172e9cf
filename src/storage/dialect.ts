import type { ScalarType, Value } from '../common/scalar.js';
import type { Calculator } from './calculator.js';
import type { DateCalculator } from './date-calculator.js';
import type { Cell, Executor, Sql } from './sql.js';
import type { TextOrder } from './text-order.js';
import type { TextPattern } from './text-pattern.js';

export interface ColumnDefinition {
  readonly name: string;
  readonly type: ScalarType;
  readonly references?: { readonly table: string; readonly onDelete: 'SET NULL' | 'CASCADE' };
}

export interface TableDefinition {
  readonly name: string;
  readonly columns: readonly ColumnDefinition[];
  readonly primaryKey: readonly string[];
}

export interface IndexColumn {
  readonly name: string;
  readonly descending?: boolean;
  /** Marks text that may not fit in an entry of a PostgreSQL index. */
  readonly long?: boolean;
  /** The index holds the text's sort key instead of the text. */
  readonly folded?: boolean;
}

export interface IndexDefinition {
  readonly name: string;
  readonly table: string;
  readonly unique: boolean;
  /** Equal keys are kept in the order of their ids, as SQLite always keeps them. */
  readonly endsWithId?: boolean;
  readonly columns: readonly IndexColumn[];
}

/** Everything in which the engines' SQL differs. Both must give the same results; `test/storage` holds them to it. */
export interface Dialect {
  readonly calculator: Calculator;
  readonly dates: DateCalculator;
  readonly textOrder: TextOrder;
  /** For `storage/` alone, as in a step of the stored format. Other code asks storage for the operation that it needs. */
  byEngine<T>(choices: { readonly sqlite: T; readonly postgres: T }): T;

  param(type: ScalarType, value: Value): Sql;
  /** The parameter alone, for statements that repeat the text of `param`. */
  encode(type: ScalarType, value: Value): Cell;
  decode(type: ScalarType, cell: Cell | undefined): Value;
  /** Membership in a list that travels as one parameter, so the statement is the same for any length. */
  isIn(expression: Sql, type: ScalarType, values: readonly Value[]): Sql;
  matches(expression: Sql, pattern: TextPattern): Sql;
  /** Equality in the form that an index on `long` text can answer. */
  equalsLongText(expression: Sql, text: string): Sql;
  /** Makes an integer comparable with a decimal. */
  toDecimal(expression: Sql): Sql;
  /** The value at a path of keys in JSON text, which spells it as `Value` does. Null if there is none. Not for `binary`. */
  fromJson(expression: Sql, path: readonly string[], type: ScalarType): Sql;
  /** The first expression. The statement fails instead if these values of one row are more than a result may hold. */
  unlessTooLarge(expression: Sql, values: readonly Sql[]): Sql;
  /** An exact `decimal`: 0 over no rows. */
  sum(expression: Sql): Sql;
  /** A `decimal`, rounded half up to eight places: null over no rows. */
  average(expression: Sql): Sql;
  /** Ends a SELECT that locks its rows, and leaves out those that another writer has. */
  readonly skipLocked: Sql;
  /** Whether a writer keeps all others out, so that it needs no lock on rows. */
  readonly hasOneWriter: boolean;
  /** The time in milliseconds by the database's clock, which all its servers share. */
  clockMs(): Sql;

  /** The tables may refer to each other in any order. First comes a statement for each, then any for foreign keys. */
  createTables(tables: readonly TableDefinition[]): Sql[];
  /** They may refer to each other. */
  dropTables(names: readonly string[]): Sql[];
  addColumn(table: string, column: ColumnDefinition): Sql;
  /** One with a `folded` column needs more: see `indexes.ts`. */
  createIndex(index: IndexDefinition): Sql;
  createSequence(name: string, first: string): Sql[];
  dropSequence(name: string): Sql[];
  /** The next `count` numbers, rising. */
  takeFromSequence(tx: Executor, name: string, count: number): Promise<string[]>;
  /** The number that would be taken next. */
  upcomingInSequence(tx: Executor, name: string): Promise<string>;
  /** Sets that number, until a rollback. Other writers must be kept out. */
  restartSequence(name: string, upcoming: string): Sql;
  /** Lets rows be inserted in any order, until the transaction ends or the foreign keys are added. */
  readonly deferForeignKeys: readonly Sql[];
  /** A row for each: its table, its column and the table that it points at. */
  listForeignKeys(tx: Executor): Promise<Cell[][]>;
  listTables(tx: Executor): Promise<string[]>;
  /** Measures the tables that have outgrown what the planner knows of them. It is quick when there are none. */
  refreshStatistics(tx: Executor): Promise<void>;
  listColumns(tx: Executor, table: string): Promise<string[]>;
}

/** For `storage/` alone. */
export const isPostgres = (dialect: Dialect): boolean => dialect.byEngine({ sqlite: false, postgres: true });
