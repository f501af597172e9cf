/** What a driver takes as a parameter or returns as a cell. */
export type Cell = string | number | bigint | boolean | Buffer | Date | null;

/** SQL text with a `?` for each parameter. Callers' text only ever travels in `params`. */
export class Sql {
  constructor(
    readonly text: string,
    readonly params: readonly unknown[] = [],
    /** The result is one row, or at most a MiB. So it can be fetched at once, which is quicker than row by row. */
    readonly isSmall = false,
  ) {}
}

/** A read whose answer changes with any write. Work that goes on in another transaction need not get the same one. */
export class VolatileSql extends Sql {}

/** Makes, alters or drops a table or an index. It runs once, so no engine keeps it prepared. */
export class SchemaSql extends Sql {}

/** Runs one statement and returns its rows, each a list of cells in the order selected. */
export interface Executor {
  /** For a statement that changes nothing. */
  query(statement: Sql): Promise<Cell[][]>;
  /**
   * For one that writes, or takes from a sequence. With `no rows` a transaction may answer before the statement has run,
   * to save a round trip. A failure is then thrown by whatever comes next, at the latest by the commit.
   */
  execute(statement: Sql, wanted?: 'no rows'): Promise<Cell[][]>;
}

/** Joins fragments; any other interpolated value becomes a parameter. */
export function sql(strings: TemplateStringsArray, ...parts: readonly (Sql | string | number | null)[]): Sql {
  let text = strings[0] ?? '';
  const params: unknown[] = [];
  for (let index = 0; index < parts.length; index++) {
    const part = parts[index];
    if (part instanceof Sql) {
      text += part.text;
      for (const param of part.params) params.push(param);
    } else {
      text += '?';
      params.push(part);
    }
    text += strings[index + 1];
  }
  return new Sql(text, params);
}

/** Text that the program itself wrote. */
export const raw = (text: string | number): Sql => new Sql(String(text));

export const withSmallResult = ({ text, params }: Sql): Sql => new Sql(text, params, true);

export const ddl = (text: string): Sql => new SchemaSql(text);

/** Table, column and index names are generated from a closed alphabet, so quoting needs no escapes. */
export function quoteName(name: string): string {
  if (!/^[a-z0-9_$]+$/.test(name)) throw new Error(`Not a generated name: ${name}`);
  return `"${name}"`;
}

export const named = (name: string): Sql => new Sql(quoteName(name));

export function joinSql(parts: readonly Sql[], separator = ', '): Sql {
  const params: unknown[] = [];
  for (const part of parts) for (const param of part.params) params.push(param);
  return new Sql(parts.map((part) => part.text).join(separator), params);
}

export const TRUE = raw('TRUE');
export const FALSE = raw('FALSE');
const [AND, OR] = [raw(' AND '), raw(' OR ')];

/** Nests as a balanced tree, because SQLite limits the depth of an expression and not its size. */
function connect(parts: readonly Sql[], word: Sql, neutral: Sql): Sql {
  if (parts.length <= 1) return parts[0] ?? neutral;
  const half = parts.length >> 1;
  const left = connect(parts.slice(0, half), word, neutral);
  return sql`(${left}${word}${connect(parts.slice(half), word, neutral)})`;
}

export function and(parts: readonly Sql[]): Sql {
  const open = parts.filter((part) => part !== TRUE);
  return open.includes(FALSE) ? FALSE : connect(open, AND, TRUE);
}

export function or(parts: readonly Sql[]): Sql {
  const open = parts.filter((part) => part !== FALSE);
  return open.includes(TRUE) ? TRUE : connect(open, OR, FALSE);
}

/** Two-valued negation: a comparison with an empty value is false, so its negation is true. */
export function not(condition: Sql): Sql {
  if (condition === TRUE) return FALSE;
  return condition === FALSE ? TRUE : sql`((${condition}) IS NOT TRUE)`;
}
