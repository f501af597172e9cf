import Sqlite from 'better-sqlite3';
import { type ErrorBody, ModelwrightError } from '../../common/errors.js';
import { OutOfMemory } from '../../common/heap.js';
import { type Cell, ddl, SchemaSql, Sql } from '../sql.js';

// What a statement process and its parent send each other, one request at a time.

interface PackedStatement extends Pick<Sql, 'text' | 'params'> {
  readonly changesSchema: boolean;
}

export interface Request {
  readonly writes: boolean;
  readonly statements?: readonly PackedStatement[];
  readonly ending?: 'commit' | 'rollback';
}

type PackedError =
  | { readonly kind: 'refusal'; readonly body: ErrorBody }
  | { readonly kind: 'memory'; readonly message: string }
  | { readonly kind: 'sqlite'; readonly message: string; readonly code: string }
  | { readonly kind: 'bug'; readonly error: unknown };

export interface Reply {
  /** Those of the last statement. */
  readonly rows: Cell[][];
  readonly ms: number;
  readonly inTransaction: boolean;
  readonly error?: PackedError;
}

// An object loses its class on the way, and an error its own properties too.

export const packStatement = (statement: Sql): PackedStatement => ({
  text: statement.text,
  params: statement.params,
  changesSchema: statement instanceof SchemaSql,
});

export const unpackStatement = ({ text, params, changesSchema }: PackedStatement): Sql =>
  changesSchema ? ddl(text) : new Sql(text, params);

export function packError(error: unknown): PackedError {
  if (error instanceof OutOfMemory) return { kind: 'memory', message: error.message };
  if (error instanceof ModelwrightError) return { kind: 'refusal', body: error.toJSON() };
  if (error instanceof Sqlite.SqliteError) return { kind: 'sqlite', message: error.message, code: error.code };
  return { kind: 'bug', error };
}

export function unpackError(packed: PackedError): unknown {
  if (packed.kind === 'memory') return new OutOfMemory(packed.message);
  if (packed.kind === 'refusal') return new ModelwrightError(packed.body.code, packed.body.message, packed.body);
  return packed.kind === 'sqlite' ? new Sqlite.SqliteError(packed.message, packed.code) : packed.error;
}
