import type { ScalarType, Value } from '../../common/scalar.js';
import { bindOql } from '../../mdl/oql/view.js';
import type { Passage } from '../../mdl/source.js';
import { sql } from '../../storage/sql.js';
import type { QueryContext } from '../context.js';
import { Row } from '../sql/row.js';
import { naturalOrder, querySql } from './query-sql.js';

/** Runs a query of its own, to which no access rule applies. A fault in it is thrown as a `Problem`. */
export async function queryOql(
  context: QueryContext,
  passage: Passage,
): Promise<{ columns: { type: ScalarType }[]; rows: Value[][] }> {
  const { tx, schema } = context;
  const query = bindOql(schema.domain, passage);
  const columns = query.columns.map(({ type }) => ({ type: type === 'null' ? 'text' : type }));
  const rows = querySql(query, { context, rowOf: (entity) => new Row(context, entity), querySql, grouped: new Map() });
  const found = await tx.query(sql`SELECT * FROM (${rows}) q ORDER BY ${naturalOrder(columns.length)}`);
  return {
    columns,
    rows: found.map((cells) => columns.map(({ type }, index) => tx.dialect.decode(type, cells[index]))),
  };
}
