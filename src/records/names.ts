import { ModelwrightError } from '../common/errors.js';
import { didYouMean } from '../common/near-name.js';
import { listSome, quote, sameName } from '../common/text.js';
import { isBuiltIn } from '../mdl/built-ins.js';
import { isCalculated, type Link, type Member } from '../mdl/model/domain.js';
import { bareName, type Entity } from '../mdl/model/elements.js';
import type { Session } from './session.js';

// Whatever the caller has no right to gets the same answer as what does not exist, and is never suggested.

export const ID_FIELD = 'id';
/** The name of the record's own entity, where a query can return several. */
export const TYPE_FIELD = '$type';
/** Counts a record's changes, from 1. */
export const VERSION_FIELD = '$version';
/** By field: why it is missing or cut short, and how to get the rest. */
export const NOTES_FIELD = '$notes';

export function findObject({ schema, permissions }: Session, name: string): Entity {
  const named = schema.domain.model.find('entity', name);
  if (named && permissions.grants(named).length > 0) return named;
  if (named && permissions.isUnrestricted) {
    throw new ModelwrightError('UNKNOWN_OBJECT', `${named.name.text} is non-persistent, so it has no records.`);
  }
  const matches = permissions.objects().filter((entity) => sameName(bareName(entity.name.text), name));
  const own = matches.filter((entity) => !isBuiltIn(entity));
  const [only, ...others] = own.length > 0 ? own : matches;
  if (only && others.length === 0) return only;
  if (only) {
    const choices = listSome([only, ...others].map((entity) => entity.name.text));
    throw new ModelwrightError('UNKNOWN_OBJECT', `${quote(name)} is ambiguous. Use one of ${choices}.`);
  }
  const known = permissions.listedObjects().map((entity) => entity.name.text);
  throw new ModelwrightError('UNKNOWN_OBJECT', `There is no object ${quote(name)}.${didYouMean(name, known)}`, {
    hint: 'list_objects names the objects that you can use.',
  });
}

/** The subject of an error about a record that a microflow wrote, whose entity the caller may know nothing of. */
export const subjectFor = ({ permissions }: Session, entity: Entity): string =>
  permissions.grants(entity).length > 0 ? entity.name.text : 'A record';

/** For the generic doors: the record tools, loads, flows and default pages. */
export function refuseIfReadOnly({ schema }: Pick<Session, 'schema'>, entity: Entity): void {
  const { name, oql } = entity;
  if (schema.domain.isKeptByWorkflows(entity))
    throw new ModelwrightError(
      'FORBIDDEN',
      `${name.text} records are written by their workflows, so they are read-only.`,
      {
        hint: 'Use complete_task, or an action of the application.',
      },
    );
  if (oql)
    throw new ModelwrightError(
      'FORBIDDEN',
      `${name.text} is a view, so it is read-only. Write the records that it shows.`,
    );
}

export interface Relation extends Link {
  readonly name: string;
}

/** The associations that point at the entity and that the caller can follow backwards. */
export function reverseRelations({ schema, permissions }: Session, entity: Entity): Relation[] {
  const { domain } = schema;
  const usable = domain.incoming(entity).filter((member) => permissions.reading(member.declaredIn, member).length > 0);
  return usable.map((member) => {
    const hasTwin = usable.some((other) => other !== member && sameName(other.name, member.name));
    const base = hasTwin ? member.definition.name.text.replace('.', '_') : member.name;
    return { member, reversed: true, name: domain.memberInPath(entity, base) ? `${base}_reverse` : base };
  });
}

function knownMember(session: Session, entity: Entity, name: string): Member | undefined {
  const member = session.schema.domain.member(entity, name);
  return member && session.permissions.knows(entity, member) ? member : undefined;
}

function reverseRelation(session: Session, entity: Entity, name: string): Relation | undefined {
  return reverseRelations(session, entity).find(
    (one) => sameName(one.name, name) || sameName(one.member.definition.name.text, name),
  );
}

const isFieldName = (session: Session, entity: Entity, name: string): boolean =>
  Boolean(knownMember(session, entity, name) ?? reverseRelation(session, entity, name));

function unknownField(session: Session, entity: Entity, name: string): ModelwrightError {
  const members = session.schema.domain.members(entity).filter((member) => session.permissions.knows(entity, member));
  const known = [ID_FIELD, ...[...members, ...reverseRelations(session, entity)].map((one) => one.name)];
  const isPath = /[./]/.test(name) && isFieldName(session, entity, name.split(/[./]/, 1).join());
  const suggestion = isPath ? ' Paths work only in where, orderBy, groupBy and expand.' : didYouMean(name, known);
  return new ModelwrightError('UNKNOWN_FIELD', `${entity.name.text} has no field ${quote(name)}.${suggestion}`, {
    hint: `Its fields: ${listSome(known, 40)}.`,
  });
}

/** A member that the caller can read or write. */
export function findMember(session: Session, entity: Entity, name: string): Member {
  const member = knownMember(session, entity, name);
  if (member) return member;
  const relation = reverseRelation(session, entity, name);
  if (!relation) throw unknownField(session, entity, name);
  const holder = relation.member.declaredIn.name.text;
  throw new ModelwrightError(
    'UNKNOWN_FIELD',
    `${relation.name} is no field here, but the way back along ${holder}'s ${relation.member.name}.`,
    {
      hint: `From here it can be used in where and expand. To change it, update the ${holder} record.`,
    },
  );
}

export function findReadable(session: Session, entity: Entity, name: string): Member {
  const member = findMember(session, entity, name);
  if (session.permissions.reading(entity, member).length > 0) return member;
  throw new ModelwrightError(
    'FORBIDDEN',
    `${member.name} is stored as a hash: it can be set, but never read or searched.`,
  );
}

/** A member that the database can filter, sort and aggregate by. */
export function findQueryable(session: Session, entity: Entity, name: string): Member {
  const member = findReadable(session, entity, name);
  if (!isCalculated(member)) return member;
  const message = `${member.name} is calculated when it is read, so it cannot be filtered, sorted, grouped or aggregated.`;
  throw new ModelwrightError('INVALID_ARGUMENT', message);
}

/** The association that the name stands for, in either direction. Undefined if it names an attribute. */
export function findRelation(session: Session, entity: Entity, name: string): Relation | undefined {
  const isOwn = session.schema.domain.memberInPath(entity, name) && knownMember(session, entity, name);
  const reverse = isOwn ? undefined : reverseRelation(session, entity, name);
  if (reverse) return reverse;
  const member = findReadable(session, entity, name);
  return member.kind === 'attribute' ? undefined : { member, reversed: false, name: member.name };
}

/** Splits `Association.Rest` or `Association/Rest`. An association may carry its module, which has a dot too. */
export function splitPath(session: Session, entity: Entity, path: string): [first: string, rest: string | undefined] {
  const [, qualified = '', afterQualified] = /^(\w+\.\w+)(?:[./](.*))?$/s.exec(path) ?? [];
  if (qualified && isFieldName(session, entity, qualified)) return [qualified, afterQualified];
  const cut = path.search(/[./]/);
  return cut < 0 ? [path, undefined] : [path.slice(0, cut), path.slice(cut + 1)];
}

/** Ids are strings of digits. Undefined for anything that cannot be one. */
export function readId(input: unknown): string | undefined {
  const text = typeof input === 'number' && Number.isSafeInteger(input) ? String(input) : input;
  return typeof text === 'string' && /^[1-9]\d{0,17}$/.test(text) ? text : undefined;
}

export function recordNotFound(entity: Entity, id: unknown): ModelwrightError {
  return new ModelwrightError('NOT_FOUND', `${entity.name.text} has no record ${quote(id)}.`);
}
