import { cached } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { InvalidValue, type Value } from '../../common/scalar.js';
import { listSome, quote } from '../../common/text.js';
import { thenIfPending } from '../../common/turns.js';
import { isAnyId, isReferable, Row } from '../../core/index.js';
import { type AssociationMember, hasType, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { readValue } from '../../mdl/model/values.js';
import { queryColumn } from '../../storage/database.js';
import { and, type Sql, TRUE } from '../../storage/sql.js';
import type { RecordWrite } from '../logic.js';
import { subjectFor } from '../names.js';
import type { Session } from '../session.js';
import type { Input } from './input.js';
import { refuseDuplicates } from './unique.js';
import { type Fault, valueFault } from './value-rules.js';

const isBlank = (value: Value): boolean => value === null || (typeof value === 'string' && value.trim() === '');

/** Event handlers may yet fill in what is required, so with them that rule is checked at the commit. */
export const NONE_REQUIRED: ReadonlyMap<Member, Value> = new Map();

function requiredFault(session: Session, entity: Entity, member: Member, value: Value): string | undefined {
  const required = member.kind === 'attribute' && member.definition.required;
  if (!required || !isBlank(value)) return undefined;
  if (!session.permissions.knows(entity, member))
    return `${subjectFor(session, entity)} has a required field that you may not set.`;
  return required.message ? `${required.message} (${member.name})` : `${member.name} is required.`;
}

export function ruleFault(session: Session, entity: Entity, member: Member, value: Value): Fault {
  const missing = requiredFault(session, entity, member, value);
  if (missing || value === null) return missing;
  return thenIfPending(valueFault(session.schema.domain, entity, member, value), (fault) =>
    fault === undefined || session.permissions.knows(entity, member)
      ? fault
      : `${subjectFor(session, entity)} is given a value that a validation rule refuses.`,
  );
}

function lengthFault(session: Session, entity: Entity, member: Member, value: Value): string | undefined {
  if (member.kind !== 'attribute' || value === null || !hasType(member, 'String')) return undefined;
  const read = readValue(session.schema.domain, member.definition.type, value);
  if (!(read instanceof InvalidValue)) return undefined;
  return session.permissions.knows(entity, member)
    ? read.about(member.name)
    : `${subjectFor(session, entity)} is given a text that does not fit.`;
}

async function missingIds(
  session: Session,
  { target }: AssociationMember,
  ids: readonly string[],
  guard: (session: Session, row: Row) => Sql = () => TRUE,
): Promise<string[]> {
  if (ids.length === 0) return [];
  const row = new Row(session, target);
  const isGiven = and([isAnyId(session.tx.dialect, row.id, ids), guard(session, row)]);
  const found = new Set(await queryColumn(session.tx, row.select(row.id, isGiven)));
  return ids.filter((id) => !found.has(id));
}

function throwFaults(faults: Iterable<string | undefined>): void {
  const found = [...faults].filter((fault) => fault !== undefined);
  if (found.length === 0) return;
  const message = found.map((fault, index) => (index < found.length - 1 ? fault.replace(/\.$/, '') : fault)).join('; ');
  throw new ModelwrightError('VALIDATION_ERROR', message);
}

/**
 * Throws one error with every fault of what a caller gave. `required` holds the values that must obey the validation rules.
 * A record that the caller may not read gets the same answer as one that does not exist.
 */
export async function validateInput(
  session: Session,
  entity: Entity,
  input: Input,
  required: ReadonlyMap<Member, Value>,
): Promise<void> {
  const faults: (string | undefined)[] = [...input.faults.values()];
  for (const [member, value] of required) {
    const fault = input.faults.has(member) ? undefined : ruleFault(session, entity, member, value);
    faults.push(fault instanceof Promise ? await fault : fault);
  }
  const checkIds = async (member: AssociationMember, ids: readonly string[]): Promise<void> => {
    const { pendingWrites } = session;
    await pendingWrites.beforeJudging(session, member.target, ids);
    // A record that this call has written is the caller's to complete, though no rule may show it yet.
    const isPending = (id: string): boolean => pendingWrites.of(id) !== undefined;
    const missing = [
      ...(await missingIds(session, member, ids.filter(isPending))),
      ...(await missingIds(
        session,
        member,
        ids.filter((id) => !isPending(id)),
        isReferable,
      )),
    ];
    if (missing.length > 0) faults.push(`${member.name} points at no record: ${listSome(missing.map(quote), 5)}.`);
  };
  for (const [member, value] of input.values) {
    if (member.kind !== 'attribute' && value !== null) await checkIds(member, [String(value)]);
  }
  for (const [member, { add, remove }] of input.sets) await checkIds(member, [...add, ...remove]);
  throwFaults(faults);
}

/**
 * The model's rules for writes that the runtime itself has put together. What is checked does not depend on the
 * caller, and the errors repeat no value, as it may be one that the caller cannot read.
 */
export async function validateWrites(
  session: Session,
  writes: readonly RecordWrite[],
  { allowMissing = false } = {},
): Promise<void> {
  const faults = new Set<string | undefined>();
  const created = new Set(writes.flatMap(({ id, isNew }) => (isNew ? [id] : [])));
  const targets = new Map<AssociationMember, Set<string>>();
  const notePointer = (member: AssociationMember, id: string): void => {
    if (!created.has(id)) cached(targets, member, () => new Set()).add(id);
  };
  for (const { type, isNew, values, links } of writes) {
    for (const member of session.schema.columnMembers(type)) {
      if ((!isNew && !values.has(member)) || (isNew && hasType(member, 'AutoNumber'))) continue;
      const value = values.get(member) ?? null;
      const fault = allowMissing ? undefined : ruleFault(session, type, member, value);
      faults.add(fault instanceof Promise ? await fault : fault);
      faults.add(lengthFault(session, type, member, value));
      if (member.kind !== 'attribute' && value !== null) notePointer(member, String(value));
    }
    for (const [member, { add }] of links ?? []) for (const id of add) notePointer(member, id);
  }
  for (const [member, ids] of targets) {
    if ((await missingIds(session, member, [...ids])).length === 0) continue;
    const name = session.permissions.knows(member.declaredIn, member) ? member.name : 'A reference';
    faults.add(`${name} points at a record that has been deleted.`);
  }
  throwFaults(faults);
  await refuseDuplicates(session, writes);
}
