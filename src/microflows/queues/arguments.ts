import type { WallClock } from '../../common/scalar.js';
import { failForGood } from '../../jobs/index.js';
import type { ValueType } from '../../mdl/microflow/bound.js';
import { UNKNOWN } from '../../mdl/microflow/types.js';
import { memberNamesById } from '../../mdl/model/elements.js';
import {
  actionFailed,
  LiveObject,
  type MicroflowValue,
  type ObjectContext,
  objectsOf,
  restoreValue,
  type SavedScalar,
  saveValue,
  WallClockTime,
} from '../../objects/index.js';

export interface Argument {
  readonly name: string;
  readonly type: ValueType;
  readonly value: MicroflowValue;
}

/** An argument as it waits in a job. */
export interface SavedArgument {
  readonly name: string;
  readonly kind: ValueType['kind'];
  /** The id of its entity or enumeration. */
  readonly of?: string;
  readonly wallClock?: WallClock;
  readonly value?: SavedScalar;
  /** The records of an object or a list. */
  readonly ids?: readonly string[];
}

export const holdsObjects = (value: MicroflowValue): boolean => value instanceof LiveObject || Array.isArray(value);

export const incompatible = (message: string): Error =>
  failForGood(actionFailed(message, 'If a change of the model caused this, revert it and retry the job.'));

export function saveArgument({ name, type, value }: Argument): SavedArgument {
  if (holdsObjects(value)) {
    const objects = objectsOf(value);
    const entity = 'entity' in type ? type.entity : objects[0]?.entity;
    const ids = objects.flatMap(({ id }) => id ?? []);
    return { name, kind: Array.isArray(value) ? 'list' : 'object', of: entity?.id, ids };
  }
  if (value === null) return { name, kind: 'empty' };
  if (type.kind !== 'enumeration')
    return {
      name,
      kind: type.kind,
      value: saveValue(value),
      ...(value instanceof WallClockTime && { wallClock: 'dateTime' }),
    };
  const { id, memberIds } = type.enumeration;
  return { name, kind: type.kind, of: id, value: memberIds.get(String(value).toLowerCase()) ?? '' };
}

/** Records are read afresh. A list goes on without those that have been deleted. */
export async function restoreArgument({ space }: ObjectContext, saved: SavedArgument): Promise<Argument> {
  const { name, kind, of = '', wallClock, value = null, ids = [] } = saved;
  const element = space.domain.model.byId(of);
  if (kind === 'enumeration') {
    const option = memberNamesById(element).get(String(value));
    if (element?.kind !== 'enumeration' || !option) throw incompatible(`The value for ${name} no longer exists.`);
    return { name, type: { kind, enumeration: element }, value: option.text };
  }
  if (kind !== 'object' && kind !== 'list')
    return { name, type: { kind, wallClock }, value: restoreValue(value, wallClock !== undefined) };
  if (kind === 'list' && ids.length === 0) return { name, type: UNKNOWN, value: [] };
  if (element?.kind !== 'entity') throw incompatible(`The entity of ${name} no longer exists.`);
  const [type, objects] = [{ kind, entity: element }, await space.load(element, ids)];
  if (kind === 'list') return { name, type, value: objects };
  if (!objects[0]) throw failForGood(actionFailed(`The record for ${name} has been deleted.`));
  return { name, type, value: objects[0] };
}
