import { ModelwrightError } from '../../common/errors.js';
import type { Value } from '../../common/scalar.js';
import { listSome, quote } from '../../common/text.js';
import { type AssociationMember, isUnique, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { queryColumn } from '../../storage/database.js';
import { and, sql } from '../../storage/sql.js';
import { isReferable } from '../access/guards.js';
import { isLongText } from '../schema/schema.js';
import type { Session } from '../session.js';
import { Row } from '../sql/row.js';
import type { Input } from './input.js';

const isBlank = (value: Value): boolean => value === null || (typeof value === 'string' && value.trim() === '');

function requiredFault({ permissions }: Session, entity: Entity, member: Member, value: Value): string | undefined {
  const required = member.kind === 'attribute' && member.definition.required;
  if (!required || !isBlank(value)) return undefined;
  if (!permissions.knows(entity, member)) return `${entity.name.text} has a required field that you may not set.`;
  return required.message ? `${required.message} (${member.name})` : `${member.name} is required.`;
}

/** A record that the caller may not read gets the same answer as one that does not exist. */
async function referenceFault(
  session: Session,
  member: AssociationMember,
  ids: readonly string[],
): Promise<string | undefined> {
  if (ids.length === 0) return undefined;
  const row = new Row(session.schema, member.target);
  const { dialect } = session.tx;
  const isGiven =
    ids.length === 1 ? sql`${row.id} = ${dialect.param('long', ids[0] ?? null)}` : dialect.isIn(row.id, 'long', ids);
  const found = new Set(await queryColumn(session.tx, row.select(row.id, and([isGiven, isReferable(session, row)]))));
  const missing = ids.filter((id) => !found.has(id));
  return missing.length > 0 ? `${member.name} points at no record: ${listSome(missing.map(quote), 5)}.` : undefined;
}

export interface Checked {
  /** The values that will be stored: the given ones and, for a new record, the defaults. */
  readonly values: ReadonlyMap<Member, Value>;
  readonly input: Input;
  /** Absent for a new record. */
  readonly id?: string;
}

export async function refuseDuplicates(session: Session, entity: Entity, { values, id = '0' }: Checked): Promise<void> {
  const { schema, tx, permissions } = session;
  const { param, equalsLongText } = tx.dialect;
  for (const [member, value] of values) {
    if (value === null || !isUnique(member)) continue;
    const column = schema.column(member);
    const equal = isLongText([member])
      ? equalsLongText(column, String(value))
      : sql`${column} = ${param(member.storedAs, value)}`;
    const taken = await tx.query(
      sql`SELECT id FROM ${schema.table(member.declaredIn)} WHERE ${equal} AND id <> ${param('long', id)}`,
    );
    if (taken.length === 0) continue;
    const declared = member.kind === 'attribute' ? member.definition.unique?.message : undefined;
    const rule = member.kind === 'attribute' ? 'must be unique' : 'is one-to-one';
    const fault = declared
      ? `${declared} (${member.name})`
      : `${member.name} ${rule}, and another record has ${quote(value)}.`;
    const hidden = `${entity.name.text} has a unique field that you may not set.`;
    throw new ModelwrightError('DUPLICATE_VALUE', permissions.knows(entity, member) ? fault : hidden);
  }
}

/** Throws one error with every fault of the values, or else for the first duplicate. */
export async function validate(
  session: Session,
  entity: Entity,
  checked: Checked,
  { allowMissing = false } = {},
): Promise<void> {
  const { values, input } = checked;
  const faults: (string | undefined)[] = [...input.faults];
  for (const [member, value] of values) {
    if (!allowMissing && !input.unfit.has(member)) faults.push(requiredFault(session, entity, member, value));
    if (member.kind !== 'attribute' && value !== null && input.values.has(member)) {
      faults.push(await referenceFault(session, member, [String(value)]));
    }
  }
  for (const [member, { add, remove }] of input.sets)
    faults.push(await referenceFault(session, member, [...add, ...remove]));
  const found = faults.filter((fault) => fault !== undefined);
  if (found.length > 0) {
    const message = found
      .map((fault, index) => (index < found.length - 1 ? fault.replace(/\.$/, '') : fault))
      .join('; ');
    throw new ModelwrightError('VALIDATION_ERROR', message);
  }
  await refuseDuplicates(session, entity, checked);
}
