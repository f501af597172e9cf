import { invalidArgument, ModelwrightError } from '../../common/errors.js';
import { LIMITS, overLimit } from '../../common/limits.js';
import { isBytes } from '../../common/scalar.js';
import { quote, sameName } from '../../common/text.js';
import { type Row, shownValue, type Typed } from '../../core/index.js';
import { farEnd, leadsToMany, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { findQueryable, findRelation, ID_FIELD, type Relation, splitPath } from '../names.js';
import type { Session } from '../session.js';
import { relatedValue } from './related-value.js';

export interface ScalarField extends Typed {
  readonly name: string;
  /** Absent for an id. */
  readonly member?: Member;
  /** Whether it is a field of another record. */
  readonly isRelated: boolean;
}

function relationToOne(session: Session, entity: Entity, name: string): Relation {
  const relation = findRelation(session, entity, name);
  if (!relation) throw invalidArgument(`${quote(name)} is no association, so no path goes through it.`);
  if (!leadsToMany(relation)) return relation;
  throw invalidArgument(
    `${relation.name} leads to many records, so their fields cannot be sorted, grouped or aggregated from here.`,
    `Start from ${farEnd(relation).name.text} instead.`,
  );
}

function scalarMember(session: Session, entity: Entity, name: string): Member | undefined {
  if (sameName(name, ID_FIELD)) return undefined;
  const member = findQueryable(session, entity, name);
  if (member.kind !== 'set' && !isBytes(member.storedAs)) return member;
  const holds = member.kind === 'set' ? 'a list' : 'binary data';
  throw invalidArgument(`${member.name} holds ${holds}, which cannot be sorted, grouped or aggregated.`);
}

/** A field, or a path to one, as one value that can be sorted, grouped or aggregated: empty where it is hidden. */
export function scalarField(session: Session, row: Row, path: string): ScalarField {
  const relations: Relation[] = [];
  let { entity } = row;
  let [name, rest] = splitPath(session, entity, path);
  while (rest !== undefined) {
    const relation = relationToOne(session, entity, name);
    if (relations.push(relation) > LIMITS.expandDepth)
      throw overLimit('A path goes through too many associations', LIMITS.expandDepth);
    entity = farEnd(relation);
    if (!session.permissions.allows(entity, 'read'))
      throw new ModelwrightError('FORBIDDEN', `You cannot read the records that ${relation.name} points at.`);
    [name, rest] = splitPath(session, entity, rest);
  }
  const member = scalarMember(session, entity, name);
  const value = relatedValue(session, row, relations, true, (far) =>
    member ? far.typed(member, shownValue(session, far, member)) : { sql: far.id, type: 'long' },
  );
  const names = [...relations.map((relation) => relation.name), member?.name ?? ID_FIELD];
  return { ...value, name: names.join('.'), member, isRelated: relations.length > 0 };
}
