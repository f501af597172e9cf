import { type Executor, joinSql, raw, type Sql, sql } from './sql.js';

/** Work on many rows takes about this many bytes of them at a time. */
export const PART_BYTES = 4 * 1024 * 1024;

/** The size of a text or binary value. Both engines know it without reading the value. */
export const byteLength = (value: Sql): Sql => sql`octet_length(${value})`;

/** Splits the items, in order, into parts of at most `PART_BYTES`. A larger item is a part by itself. */
export function* partsBySize<T>(items: Iterable<T>, bytesOf: (item: T) => number): Generator<T[]> {
  let [part, bytes] = [[] as T[], 0];
  for (const item of items) {
    const size = bytesOf(item);
    if (part.length > 0 && bytes + size > PART_BYTES) {
      yield part;
      [part, bytes] = [[], 0];
    }
    part.push(item);
    bytes += size;
  }
  if (part.length > 0) yield part;
}

/**
 * How many of the next `most` rows to take, so that their `values` make about one part. `select` gives the statement
 * for some columns of those rows, without a LIMIT.
 */
export async function rowsPerPart(
  tx: Pick<Executor, 'query'>,
  most: number,
  values: readonly Sql[],
  select: (columns: Sql) => Sql,
): Promise<number> {
  if (values.length === 0) return most;
  const sizes = select(joinSql(values.map((value, at) => sql`${byteLength(value)} AS ${raw(`s${at}`)}`)));
  const sums = joinSql(values.map((_, at) => raw(`sum(s${at})`)));
  for (let rows = most; rows > 1; rows = Math.ceil(rows / 4)) {
    const [totals = []] = await tx.query(sql`SELECT ${sums} FROM (${sizes} LIMIT ${raw(rows)}) sizes`);
    if (totals.reduce((sum: number, total) => sum + Number(total), 0) <= PART_BYTES) return rows;
  }
  return 1;
}
