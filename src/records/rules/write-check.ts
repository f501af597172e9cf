import { chunks, groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import type { Grant, QueryContext } from '../../core/index.js';
import { conditionSql, type DecidingMembers, decidingMembers, isAnyId, keyOf, Row } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { afterWrite } from '../../mdl/model/rules.js';
import { and, joinSql, or, type Sql, sql, TRUE, withSmallResult } from '../../storage/sql.js';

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
  /** The write's position in a batch, or its line in a file. */
  readonly origin?: number;
}

const idsOf = (writes: readonly CheckedWrite[]): string[] => [...new Set(writes.map(({ id }) => id))];

/** A list with a grant that has no check requires nothing. */
export const withoutOpen = (lists: readonly (readonly Grant[])[]): (readonly Grant[])[] =>
  lists.filter((grants) => grants.every(afterWrite));

/** The grants that let the member be changed. A `with check` counts only for records that its own rule matched. */
export function grantsToChange(
  context: QueryContext,
  type: Entity,
  member: Member,
  matched: readonly Grant[],
): Grant[] {
  const { permissions } = context;
  return permissions
    .grantsOfType(type)
    .filter((grant) => permissions.writes(grant, member) && (!grant.check || matched.includes(grant)));
}

/** Tells whether the call's writes to a record can change the result of an XPath. */
export interface Effects {
  /** Whether it can decide an XPath whose paths lead to the record. */
  decides(id: string, members: DecidingMembers): boolean;
  /** Whether the record has the values that it had in all the XPath's own members. */
  keepsOwn(id: string, members: DecidingMembers): boolean;
}

/** The `doubted` writes must not be what makes the grant's check hold. */
function passesCheck(
  context: QueryContext,
  row: Row,
  grant: Grant,
  doubted: readonly CheckedWrite[],
  effects: Effects,
): Sql {
  const xpath = afterWrite(grant);
  if (!xpath) return TRUE;
  const bound = context.schema.condition(row.entity, xpath);
  const members = decidingMembers(bound);
  const ignoring = members.related.size > 0 ? idsOf(doubted).filter((id) => effects.decides(id, members)) : [];
  const matches = row.reuse(context, `check ${keyOf(bound)}`, (shared, own) => conditionSql(shared, own, bound));
  if (ignoring.length === 0) return matches;
  // These matched before for a reason that they did not supply, as when an admin extends its own membership.
  const entitled = doubted.filter(
    ({ id, isNew, grants }) => !isNew && !grant.check && grants.includes(grant) && effects.keepsOwn(id, members),
  );
  const isEntitled = isAnyId(context.tx.dialect, row.id, idsOf(entitled));
  return and([matches, or([isEntitled, conditionSql(context, row, bound, { ignoring })])]);
}

/** Whether each rule that can show the record to the caller is also a check that is enough for the write. */
export function passesIfVisible({ schema, permissions }: QueryContext, { type, required }: CheckedWrite): boolean {
  return permissions.viewing(type).every((grant) => {
    if (grant.type !== type) return true;
    if (!grant.xpath || grant.check || !required.every((some) => some.includes(grant))) return false;
    // A path may lead back to the write itself, which counts for a read but not for a check.
    return decidingMembers(schema.condition(type, grant.xpath)).related.size === 0;
  });
}

async function failingOfType(
  context: QueryContext,
  type: Entity,
  writes: readonly CheckedWrite[],
  passes: (row: Row, grant: Grant) => Sql,
): Promise<CheckedWrite[]> {
  const { tx } = context;
  const needed = new Set<Grant>();
  for (const { required } of writes) for (const some of required) for (const grant of some) needed.add(grant);
  const grants = [...needed];
  const row = new Row(context, type);
  const flags = grants.map((grant) => sql`CASE WHEN ${passes(row, grant)} THEN 1 ELSE 0 END`);
  const isWritten = isAnyId(tx.dialect, row.id, idsOf(writes));
  const rows = await tx.query(withSmallResult(row.select(joinSql([row.id, ...flags]), isWritten)));
  const byId = new Map(rows.map((cells) => [String(cells[0]), cells]));
  return writes.filter(({ id, required }) => {
    // A record that the model's own logic has deleted again has nothing left to match.
    const cells = byId.get(id);
    return cells && !required.every((some) => some.some((grant) => Number(cells[1 + grants.indexOf(grant)]) === 1));
  });
}

/**
 * The writes whose records, as they are now, are outside the rules that allowed them. A write counts towards a rule only
 * once it has passed its own. Else, where members may add members, a stranger's new membership would allow itself.
 */
export async function failingWrites(
  context: QueryContext,
  writes: readonly CheckedWrite[],
  effects: Effects,
): Promise<CheckedWrite[]> {
  let doubted = writes.filter(({ required }) => required.length > 0);
  for (let before = Infinity; doubted.length > 0 && doubted.length < before; ) {
    const passes = (row: Row, grant: Grant): Sql => passesCheck(context, row, grant, doubted, effects);
    const failing = new Set<CheckedWrite>();
    for (const [type, own] of groupBy(doubted, ({ type }) => type)) {
      for (const some of chunks(own, RECORDS_AT_ONCE))
        for (const write of await failingOfType(context, type, some, passes)) failing.add(write);
    }
    [before, doubted] = [doubted.length, doubted.filter((write) => failing.has(write))];
  }
  return doubted;
}

/** The error names only fields that the caller can set, and neither a value nor the rule. */
export function outsideRule(
  { schema, permissions }: QueryContext,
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
