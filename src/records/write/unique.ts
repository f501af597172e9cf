import { cached, chunks, groupBy } from '../../common/collections.js';
import { assertDefined } from '../../common/errors.js';
import type { Value } from '../../common/scalar.js';
import { quote } from '../../common/text.js';
import { isAnyId, isLongText, textLength } from '../../core/index.js';
import { isOneToOne, type Member } from '../../mdl/model/domain.js';
import { type UniqueKey, uniqueKeys } from '../../mdl/model/unique-keys.js';
import { toJsonValue } from '../../mdl/model/wall-clock.js';
import { and, joinSql, or, raw, type Sql, sql, TRUE } from '../../storage/sql.js';
import { loadColumns, withIds } from '../load.js';
import type { RecordWrite } from '../logic.js';
import { subjectFor } from '../names.js';
import type { Session } from '../session.js';
import { FieldError } from './field-error.js';

/** The values of a key's members, in their order. */
type Tuple = readonly Value[];

/** What a write leaves in a key's members. */
interface Claim {
  readonly write: RecordWrite;
  readonly tuple: Tuple;
}

const TUPLES_PER_QUERY = 64;

export const textOfTuple = (tuple: Tuple): string => JSON.stringify(tuple);
const isWhole = (tuple: Tuple): boolean => !tuple.includes(null);

/** Conditions that an index can answer, and that together find all of the values in the member's column. */
export function testsFor({ tx }: Session, member: Member, column: Sql, values: readonly Value[]): Sql[] {
  const { param, isIn, equalsLongText } = tx.dialect;
  const equals = (value: Value): Sql =>
    isLongText([member]) ? equalsLongText(column, String(value)) : sql`${column} = ${param(member.storedAs, value)}`;
  const oneByOne = values.length <= 1 || isLongText([member]) || member.storedAs === 'binary';
  return oneByOne ? values.map(equals) : [isIn(column, member.storedAs, values)];
}

/** Conditions that the key's index can answer, and that together find all of the tuples. */
function testsForKey(session: Session, { entity, table, members }: UniqueKey, tuples: readonly Tuple[]): Sql[] {
  const { schema, tx } = session;
  const [only, second] = members;
  if (only && !second && entity === table) return testsFor(session, only, schema.column(only), tuples.flat());
  const isBound = entity === table ? TRUE : schema.isOfFamily(entity);
  const equals = (member: Member, value: Value = null): Sql =>
    isLongText(members) && textLength(member) > 0
      ? tx.dialect.equalsLongText(schema.column(member), String(value))
      : sql`${schema.column(member)} = ${tx.dialect.param(member.storedAs, value)}`;
  const holds = (tuple: Tuple): Sql => and([isBound, ...members.map((member, at) => equals(member, tuple[at]))]);
  return [...chunks(tuples, TUPLES_PER_QUERY)].map((some) => or(some.map(holds)));
}

/** The record that holds each of the tuples now, by the tuple's text. */
export async function holdersOf(
  session: Session,
  key: UniqueKey,
  tuples: readonly Tuple[],
): Promise<Map<string, string>> {
  const { schema, tx } = session;
  const { members, table } = key;
  const columns = joinSql(members.map((member) => schema.column(member)));
  const holders = new Map<string, string>();
  for (const test of testsForKey(session, key, tuples)) {
    for (const [id, ...cells] of await tx.query(sql`SELECT id, ${columns} FROM ${schema.table(table)} WHERE ${test}`))
      holders.set(textOfTuple(members.map(({ storedAs }, at) => tx.dialect.decode(storedAs, cells[at]))), String(id));
  }
  return holders;
}

/** An update may give only some of the members. Its record keeps the others. */
async function claimsOf(session: Session, key: UniqueKey, writes: readonly RecordWrite[]): Promise<Claim[]> {
  const { members, table } = key;
  const partial = writes.flatMap(({ id, isNew, values }) =>
    isNew || members.every((one) => values.has(one)) ? [] : id,
  );
  const records = partial.length > 0 ? await loadColumns(session, table, members, withIds(session, partial)) : [];
  const held = new Map(records.map(({ id, values }) => [id, values]));
  return writes.map((write) => {
    const [{ values, kept }, record] = [write, held.get(write.id)];
    const tuple = members.map((member) => [kept, values, record].find((one) => one?.has(member))?.get(member) ?? null);
    for (const [at, member] of members.entries()) record?.set(member, tuple[at] ?? null);
    return { write, tuple };
  });
}

/** New records are stored first. The updates then take effect together, so they may exchange their values. */
async function duplicatesIn(session: Session, key: UniqueKey, writes: readonly RecordWrite[]): Promise<Claim[]> {
  const claims = await claimsOf(session, key, writes);
  const whole = claims.filter(({ tuple }) => isWhole(tuple));
  const holders = await holdersOf(
    session,
    key,
    whole.map(({ tuple }) => tuple),
  );
  const isTaken = ({ write: { id }, tuple }: Claim): boolean => cached(holders, textOfTuple(tuple), () => id) !== id;
  const duplicates = whole.filter((claim) => claim.write.isNew && isTaken(claim));
  const updated = new Map(claims.flatMap(({ write, tuple }) => (write.isNew ? [] : [[write.id, textOfTuple(tuple)]])));
  for (const [text, id] of holders) if ((updated.get(id) ?? text) !== text) holders.delete(text);
  return [...duplicates, ...whole.filter((claim) => !claim.write.isNew && isTaken(claim))];
}

/** It names only the members that the caller knows, and of several members no value: the caller may have given just one. */
function duplicateFault(session: Session, key: UniqueKey, { write, tuple }: Claim, quoteValue: boolean): string {
  const { members, message } = key;
  const known = members.filter((member) => session.permissions.knows(write.type, member));
  const [first] = known;
  if (!first) return `${subjectFor(session, write.type)} has a unique field that you may not set.`;
  const names = known.map(({ name }) => name).join(', ');
  if (message) return `${message} (${names})`;
  if (known.length < members.length)
    return `${names} must be unique together with a field that you cannot see, and another record has the same values.`;
  if (members.length > 1) return `${names} must be unique together, and another record has the same values.`;
  const rule = first.kind !== 'attribute' && isOneToOne(first) ? 'is one-to-one' : 'must be unique';
  const value = quoteValue ? quote(toJsonValue(first, tuple[0] ?? null)) : 'the same value';
  return `${names} ${rule}, and another record has ${value}.`;
}

export interface Duplicate {
  readonly write: RecordWrite;
  /** The first of the key's members that the write sets. */
  readonly member: Member;
  readonly fault: string;
}

interface DuplicateOptions {
  /** Lets a fault repeat the value, which is safe only where the caller gave it. */
  readonly quoteValue?: boolean;
  /** In place of all the keys of the records. */
  readonly keys?: readonly UniqueKey[];
}

export async function findDuplicates(
  session: Session,
  writes: readonly RecordWrite[],
  { quoteValue = false, keys }: DuplicateOptions = {},
): Promise<Duplicate[]> {
  const firstSet = ({ members }: UniqueKey, { values }: RecordWrite): Member | undefined =>
    members.find((member) => values.has(member));
  const byKey = new Map<UniqueKey, RecordWrite[]>();
  for (const write of writes) {
    for (const key of keys ?? uniqueKeys(session.schema.domain, write.type))
      if (firstSet(key, write)) cached(byKey, key, () => []).push(write);
  }
  const found: Duplicate[] = [];
  for (const [key, own] of byKey) {
    if (key.members.some((member) => session.deferredUnique?.has(member))) continue;
    for (const claim of await duplicatesIn(session, key, own)) {
      const member = assertDefined(firstSet(key, claim.write), 'a member of the key');
      found.push({ write: claim.write, member, fault: duplicateFault(session, key, claim, quoteValue) });
    }
  }
  return found;
}

export async function refuseDuplicates(...asked: Parameters<typeof findDuplicates>): Promise<void> {
  const [first] = await findDuplicates(...asked);
  if (!first) return;
  throw new FieldError('DUPLICATE_VALUE', [{ subject: first.write.subject, member: first.member, text: first.fault }]);
}

/**
 * Empties the unique values that several updates are about to replace. An index looks at each row as it is written, so it
 * would refuse a value that a later row gives up. `held` is what the records hold now, by id.
 */
export async function releaseUniqueValues(
  { schema, tx }: Session,
  updates: readonly RecordWrite[],
  held: ReadonlyMap<string, ReadonlyMap<Member, Value>>,
): Promise<void> {
  const replaced = updates.flatMap(({ id, type, values }) =>
    uniqueKeys(schema.domain, type)
      .flatMap(({ members }) => members)
      .filter((member) => values.has(member) && ![null, values.get(member)].includes(held.get(id)?.get(member) ?? null))
      .map((member) => ({ id, member })),
  );
  for (const [member, own] of groupBy(replaced, ({ member }) => member)) {
    const isOne = isAnyId(
      tx.dialect,
      raw('id'),
      own.map(({ id }) => id),
    );
    await tx.execute(sql`UPDATE ${schema.table(member.declaredIn)} SET ${schema.column(member)} = NULL WHERE ${isOne}`);
  }
}
