import { ModelwrightError } from '../../common/errors.js';
import { InvalidValue, type Value } from '../../common/scalar.js';
import { convertValue, type Definition, initialValues } from '../../core/index.js';
import { type AssociationMember, isCalculated, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Entry } from '../audit/entries.js';
import { fitsType, isIdList, isOption, type Kept, optionName, plainValue, VERSION_KEY } from '../audit/images.js';
import { parkedKeys } from '../audit/parked.js';
import type { LinkChange, RecordWrite } from '../logic.js';
import type { Session } from '../session.js';

export const modelInTheWay = (what: string): ModelwrightError =>
  new ModelwrightError('CONFLICT', `The model has changed since that call: ${what}.`, {
    hint: 'Nothing was changed. Find the change with list_changes, and revert it first.',
  });

export function storedType({ schema: { domain } }: Session, entityId: string): Entity {
  const type = domain.model.byId(entityId);
  if (type?.kind === 'entity' && domain.isStored(type)) return type;
  throw modelInTheWay('an entity that it wrote is gone');
}

const idsIn = (kept: Kept | undefined): readonly string[] =>
  isIdList(kept) ? kept : typeof kept === 'string' ? [kept] : [];

/** The kept value as one of the attribute's type, converted as a migration does it. */
export function valueAs(definition: Definition, kept: Kept): Value | InvalidValue {
  const { domain, member } = definition;
  if (kept !== null && !fitsType(kept, member.definition.type.name)) return new InvalidValue('has another type');
  return convertValue(isOption(kept) ? optionName(domain, member, kept) : plainValue(kept), definition);
}

function valueNow({ schema: { domain } }: Session, member: Member, kept: Kept): Value | InvalidValue {
  if (member.kind === 'attribute') return valueAs({ domain, member }, kept);
  return idsIn(kept).length > 1 ? new InvalidValue('holds one id') : (idsIn(kept)[0] ?? null);
}

/** The other keys of an image have a space, and stand for slots that hold earlier forms of a value. */
const isValueOfMember = (key: string, kept: Kept): boolean =>
  !key.includes(' ') && kept !== null && kept !== false && !(isIdList(kept) && kept.length === 0);

/** The write that takes an update or a delete back. */
export function undoingWrite(
  session: Session,
  type: Entity,
  { op, recordId, before = {}, after = {} }: Entry,
): RecordWrite {
  const isNew = op === 'delete';
  const members = session.schema.domain.members(type).filter((member) => !isCalculated(member));
  // A deleted record takes its values of dropped members back too, to where they are parked.
  const places = new Set([...members.map(({ id }) => id), ...(isNew ? parkedKeys(session.schema, type) : [])]);
  if (Object.entries(before).some(([key, kept]) => !places.has(key) && (!isNew || isValueOfMember(key, kept)))) {
    throw modelInTheWay(`a field of ${type.name.text} that it wrote is gone`);
  }

  // An attribute that was added since starts at its default, as it did in all other records.
  const defaults = isNew ? [...initialValues(session, type)].filter(([member]) => !member.system) : [];
  const values = new Map<Member, Value>(defaults);
  const links = new Map<AssociationMember, LinkChange>();
  for (const member of members) {
    const kept = before[member.id];
    if (kept === undefined) continue;
    if (member.kind === 'set') {
      links.set(member, { add: idsIn(kept), remove: idsIn(after[member.id]) });
      continue;
    }
    const value = valueNow(session, member, kept);
    if (value instanceof InvalidValue)
      throw modelInTheWay(`an old value no longer fits ${type.name.text}.${member.name}`);
    values.set(member, value);
  }
  return {
    type,
    id: recordId,
    isNew,
    values,
    links,
    version: isNew ? Number(before[VERSION_KEY] ?? 1) + 1 : undefined,
  };
}
