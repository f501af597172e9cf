import { groupBy } from '../../common/collections.js';
import type { BoundXPath } from '../../mdl/model/condition.js';
import { type Link, type Member, USER_ENTITY } from '../../mdl/model/domain.js';
import { and, FALSE, or, raw, type Sql, sql, TRUE } from '../../storage/sql.js';
import type { QueryContext } from '../context.js';
import { conditionSql } from '../sql/condition.js';
import type { Row } from '../sql/row.js';
import type { Grant } from './permissions.js';

/** Whether the record matches any of the grants, all of which are of its entity or of specializations of it. */
export function matchesAny(
  context: QueryContext,
  row: Row,
  grants: readonly Grant[],
  test = (typed: Row, xpath: BoundXPath): Sql => conditionSql(context, typed, xpath),
): Sql {
  const { schema } = context;
  const family = schema.domain.family(row.entity);
  const byType = [...groupBy(grants, ({ type }) => type)].map(([type, own]) => {
    const typed = type === row.entity ? row : row.nested(type);
    const matches = or(own.map(({ xpath }) => (xpath ? test(typed, schema.condition(type, xpath)) : TRUE)));
    const direct = typed === row || matches === TRUE || matches === FALSE;
    return { type, matches: direct ? matches : typed.exists(and([sql`${typed.id} = ${row.id}`, matches])) };
  });
  if (family.length === 1) return byType[0]?.matches ?? FALSE;
  if (byType.length === family.length && byType.every(({ matches }) => matches === TRUE)) return TRUE;
  return or(byType.map(({ type, matches }) => and([sql`${row.type} = ${raw(schema.typeNumber(type))}`, matches])));
}

const matchesViewing = (context: QueryContext, row: Row): Sql =>
  matchesAny(context, row, context.permissions.viewing(row.entity));

/** The condition that every read of records carries. */
export function isVisible(context: QueryContext, row: Row): Sql {
  return row.reuse(context, 'visible', matchesViewing);
}

/** What a reference may point at: a visible record, or the caller's own user. */
export function isReferable(context: QueryContext, row: Row): Sql {
  const { caller, schema, tx } = context;
  const mayBeSelf = caller.kind === 'user' && schema.domain.isA(row.entity, USER_ENTITY);
  return or([isVisible(context, row), mayBeSelf ? sql`${row.id} = ${tx.dialect.param('long', caller.userId)}` : FALSE]);
}

/** Whether a visible record shows the member. */
export function shows(context: QueryContext, row: Row, member: Member): Sql {
  const { permissions } = context;
  if (permissions.alwaysReads(row.entity, member)) return TRUE;
  return matchesAny(context, row, permissions.reading(row.entity, member));
}

/** The member's value as the caller sees it: empty on records that hide it. */
export function shownValue(context: QueryContext, row: Row, member: Member): Sql {
  const shown = shows(context, row, member);
  return shown === TRUE ? row.column(member) : sql`(CASE WHEN ${shown} THEN ${row.column(member)} END)`;
}

/** Whether the caller may arrive at `far` over the link. Going backwards reads the far record's own reference. */
export function isReachable(context: QueryContext, far: Row, { member, reversed }: Link): Sql {
  return and([isVisible(context, far), reversed ? shows(context, far, member) : TRUE]);
}
