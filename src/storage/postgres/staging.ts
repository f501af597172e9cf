import { queryColumn, runAll } from '../database.js';
import { preferIndexes } from '../planner.js';
import { joinSql, named, quoteName, raw, type Sql, sql } from '../sql.js';
import { copySql, type Staging, type TableCopy } from '../staging.js';
import { FOREIGN_KEY_VIOLATION, UNIQUE_VIOLATION } from './errors.js';
import { COPY_LOCK } from './settings.js';
import { PostgresTransaction } from './transaction.js';

const KEEP_WRITERS_OUT = raw('LOCK TABLE sys_write_lock IN EXCLUSIVE MODE');

const setting = (name: string, value: string): Sql => sql`SELECT set_config(${name}, ${value}, true)`;

export class PostgresStaging extends PostgresTransaction implements Staging {
  #searchPath = '';

  async stage(tables: readonly string[]): Promise<void> {
    for (const table of tables.map(named)) {
      await this.execute(sql`CREATE TEMPORARY TABLE ${table}
        (LIKE ${table} INCLUDING DEFAULTS INCLUDING IDENTITY INCLUDING INDEXES) ON COMMIT DROP`);
      const unneeded = sql`SELECT indexrelid::regclass::text FROM pg_index
        WHERE indrelid = ${`pg_temp.${table.text}`}::regclass AND NOT indisunique`;
      for (const index of await queryColumn(this, unneeded)) await this.execute(raw(`DROP INDEX ${index}`));
    }
    [this.#searchPath = ''] = await queryColumn(this, raw('SHOW search_path'));
    await this.execute(setting('search_path', `pg_temp, ${this.#searchPath}`));
    await preferIndexes(this);
  }

  async startCopy(): Promise<void> {
    await runAll(this, [
      setting('search_path', this.#searchPath),
      setting('enable_seqscan', 'on'),
      setting('statement_timeout', '0'),
      raw(`SELECT pg_advisory_xact_lock(${COPY_LOCK})`),
    ]);
  }

  takeRange(sequence: string, count: number): Promise<bigint> {
    return this.#take(sql`${quoteName(sequence)}::regclass`, sql`${count}::bigint`);
  }

  async takeRowIds(table: string): Promise<bigint> {
    const sequence = sql`pg_get_serial_sequence(${quoteName(table)}, 'id')`;
    return (await this.#take(sequence, sql`(SELECT coalesce(max(id), 1) FROM pg_temp.${named(table)})`)) - 1n;
  }

  async copy(tables: readonly TableCopy[]): Promise<void> {
    const inserts: Sql[] = [];
    for (const [at, copy] of tables.entries()) {
      const columns = sql`SELECT attname FROM pg_attribute
        WHERE attrelid = ${`pg_temp.${quoteName(copy.table)}`}::regclass AND attnum > 0 ORDER BY attnum`;
      inserts.push(sql`copy${raw(at)} AS (${copySql(copy, await queryColumn(this, columns), 'pg_temp.', '')})`);
    }
    // Foreign keys are checked at the end of a statement.
    await this.execute(sql`WITH ${joinSql(inserts)} SELECT`);
  }

  async keepWritersOut(): Promise<void> {
    await this.execute(KEEP_WRITERS_OUT);
  }

  protected override hasRaced(state: string): boolean {
    return state === UNIQUE_VIOLATION || state === FOREIGN_KEY_VIOLATION;
  }

  /**
   * The rollback frees the write lock, and leaves the sequence as it is. It also leaves a lock on the sequence, so nobody
   * can restart that, to choose ids of their own, before these numbers are seen to be in use.
   */
  async #take(sequence: Sql, count: Sql): Promise<bigint> {
    const savepoint = await this.savepoint();
    await this.execute(KEEP_WRITERS_OUT);
    const [[first] = []] = await this.execute(
      sql`SELECT setval(${sequence}, nextval(${sequence}) + ${count} - 1) - ${count} + 1`,
    );
    await savepoint.rollBack();
    await savepoint.release();
    return BigInt(String(first));
  }
}
