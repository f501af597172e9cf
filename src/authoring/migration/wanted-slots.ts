import { type Slot, shapeOf, slotKey } from '../../core/index.js';
import { type Domain, hasType, isCalculated, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { readDefault } from '../../mdl/model/values.js';

export interface WantedSlot extends Pick<Slot, 'kind' | 'element' | 'shape' | 'name'> {
  readonly entity: Entity;
  /** Absent for the entity's table. */
  readonly member?: Member;
}

/** By `slotKey`. */
export type Slots = ReadonlyMap<string, WantedSlot>;

export const labelOf = ({ entity, member }: Pick<WantedSlot, 'entity' | 'member'>): string =>
  member ? `${entity.name.text}.${member.name}` : entity.name.text;

export const storedMembers = (domain: Domain, entity: Entity): Member[] =>
  domain.ownMembers(entity).filter((member) => !isCalculated(member));

function memberSlots(domain: Domain, entity: Entity, member: Member): WantedSlot[] {
  const slot = { element: member.id, shape: shapeOf(domain, member), entity, member };
  if (member.kind === 'set') return [{ ...slot, kind: 'links', name: member.definition.name.text }];
  const column: WantedSlot = { ...slot, kind: 'column', name: member.name };
  if (member.kind !== 'attribute' || !hasType(member, 'AutoNumber')) return [column];
  // Changing the first number makes a new sequence.
  const shape = `from ${readDefault(domain, member.definition, new Date())}`;
  return [column, { ...slot, kind: 'sequence', shape, name: `${labelOf(slot)}.seq` }];
}

/** The tables, columns, link tables and sequences that the entities need. Each table precedes its members. */
export function wantedSlots(domain: Domain, entities: readonly Entity[]): Slots {
  const slots = entities.flatMap((entity): WantedSlot[] => [
    { kind: 'table', element: entity.id, shape: '', name: entity.name.text, entity },
    ...storedMembers(domain, entity).flatMap((member) => memberSlots(domain, entity, member)),
  ]);
  return new Map(slots.map((slot) => [slotKey(slot), slot]));
}
