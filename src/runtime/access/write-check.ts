import { chunks, groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { afterWrite } from '../../mdl/model/rules.js';
import { joinSql, sql, TRUE } from '../../storage/sql.js';
import type { Session } from '../session.js';
import { isAnyId } from '../sql/compare.js';
import { conditionSql } from '../sql/condition.js';
import { Row } from '../sql/row.js';
import type { Grant } from './permissions.js';
import { decidingMembers } from './rule-members.js';

const RECORDS_AT_ONCE = 2000;

/** A write through the record tools, a load or a flow, with what its record must match afterwards. */
export interface CheckedWrite {
  readonly id: string;
  readonly type: Entity;
  readonly isNew: boolean;
  /** The caller's rights to the record before the write. For a new one, those that need no stored record. */
  readonly grants: readonly Grant[];
  /** The record must pass the check of one grant in each list. */
  readonly required: readonly (readonly Grant[])[];
  /** Its operation in a batch, or its line in a file. */
  readonly origin?: number;
}

/** A list with a grant that has no check requires nothing. */
export const withoutOpen = (lists: readonly (readonly Grant[])[]): (readonly Grant[])[] =>
  lists.filter((grants) => grants.every(afterWrite));

/** The grants that let the member be changed. A `with check` counts only for records that its own rule matched. */
export function grantsToChange(session: Session, type: Entity, member: Member, matched: readonly Grant[]): Grant[] {
  const { permissions } = session;
  return permissions
    .grantsOfType(type)
    .filter((grant) => permissions.writes(grant, member) && (!grant.check || matched.includes(grant)));
}

async function failingOfType(session: Session, type: Entity, writes: readonly CheckedWrite[]): Promise<CheckedWrite[]> {
  const { schema, tx } = session;
  const grants = [...new Set(writes.flatMap(({ required }) => required.flat()))];
  const row = new Row(session, type);
  const flags = grants.map((grant) => {
    const xpath = afterWrite(grant);
    return sql`CASE WHEN ${xpath ? conditionSql(session, row, schema.condition(type, xpath)) : TRUE} THEN 1 ELSE 0 END`;
  });
  const isWritten = isAnyId(tx.dialect, row.id, [...new Set(writes.map(({ id }) => id))]);
  const rows = await tx.query(row.select(joinSql([row.id, ...flags]), isWritten));
  const byId = new Map(rows.map((cells) => [String(cells[0]), cells]));
  return writes.filter(({ id, required }) => {
    // A record that the model's own logic has deleted again has nothing left to match.
    const cells = byId.get(id);
    return cells && !required.every((some) => some.some((grant) => Number(cells[1 + grants.indexOf(grant)]) === 1));
  });
}

/** The writes whose records, as they are now, are outside the rules that allowed them. */
export async function failingWrites(session: Session, writes: readonly CheckedWrite[]): Promise<CheckedWrite[]> {
  const failing = new Set<CheckedWrite>();
  const conditional = writes.filter(({ required }) => required.length > 0);
  for (const [type, own] of groupBy(conditional, ({ type }) => type)) {
    for (const some of chunks(own, RECORDS_AT_ONCE))
      for (const write of await failingOfType(session, type, some)) failing.add(write);
  }
  return conditional.filter((write) => failing.has(write));
}

/** It names only fields that the caller can set, and neither a value nor the rule. */
export function outsideRule(
  { schema, permissions }: Session,
  { id, type, isNew, required }: CheckedWrite,
): ModelwrightError {
  const xpaths = required.flat().flatMap((grant) => afterWrite(grant) ?? []);
  const deciding = new Set(xpaths.flatMap((xpath) => [...decidingMembers(schema.condition(type, xpath)).own]));
  const names = [...deciding].filter((member) => permissions.canWrite(type, member)).map(({ name }) => name);
  const message = isNew
    ? `The new ${type.name.text} record would be outside the rules that let you create it.`
    : `The change would move ${type.name.text} ${id} outside the rules that let you make it.`;
  const remedy = names.length > 0 ? `Give other values for ${listSome(names)}, or use` : 'Use';
  return new ModelwrightError('FORBIDDEN', message, {
    hint: `${remedy} an action that is meant for this. If it should be allowed, the model's author can add "with check" to the grant.`,
  });
}
