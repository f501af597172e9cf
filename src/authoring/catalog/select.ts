import { ModelwrightError } from '../../common/errors.js';
import { overLimit } from '../../common/limits.js';
import { didYouMean } from '../../common/near-name.js';
import type { TableRow } from '../../common/results.js';
import { MDL_LIMITS } from '../../mdl/limits.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { CatalogQuery } from '../../mdl/query/answer.js';
import { type ScratchQuery, selectInScratch } from '../../storage/scratch.js';

const { catalogRows: mostRows, catalogBytes: mostBytes, catalogMs: mostMs } = MDL_LIMITS;

const OVER_LIMIT = {
  rows: () => overLimit('The select gives too many rows', mostRows, 'Add a where, or a limit and an offset.'),
  memory: () => overLimit('The select needs too many bytes of memory', mostBytes),
  time: () => overLimit('The select takes too many milliseconds', mostMs, 'Join its tables on a column.'),
};

function refusal({ tables, at }: CatalogQuery, complaint: string): ModelwrightError {
  const column = /^no such column: (?:\w+\.)*(\w+)/.exec(complaint)?.[1];
  const columns = tables.flatMap((table) => table.columns);
  const advice = column ? didYouMean(column, columns) || ` The columns are ${[...new Set(columns)].join(', ')}.` : '';
  const message = `The select failed: ${complaint}.${advice}`;
  const place = { file: at.source.file, ...at.source.locate(at.offset) };
  return new ModelwrightError('INVALID_SCRIPT', message, {
    diagnostics: [{ severity: 'error', code: 'invalid-select', ...place, message }],
  });
}

/** A second column of the same name gets a number, since a row is an object. */
function distinct(columns: readonly string[]): string[] {
  const counts = new Map<string, number>();
  return columns.map((name) => {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count === 1 ? name : `${name}:${count}`;
  });
}

/** Reads the tables at once, from the model as it is now. The function that it returns runs the SQL. */
export function prepareSelect(domain: Domain, query: CatalogQuery): () => Promise<TableRow[]> {
  const tables: ScratchQuery['tables'] = query.tables.map(({ name, columns, rows }) => ({
    name,
    columns,
    rows: rows(domain).map((row) => row.map((cell) => cell ?? null)),
  }));
  return async () => {
    const answer = await selectInScratch({ sql: query.sql, schema: 'CATALOG', tables, mostRows, mostBytes, mostMs });
    if ('failure' in answer)
      throw answer.failure === 'sql' ? refusal(query, answer.message) : OVER_LIMIT[answer.failure]();
    const columns = distinct(answer.columns);
    return answer.rows.map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index] ?? null])));
  };
}
