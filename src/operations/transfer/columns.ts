import { cached } from '../../common/collections.js';
import { didYouMean } from '../../common/near-name.js';
import { listSome, quote, sameName } from '../../common/text.js';
import {
  type AssociationMember,
  type AttributeMember,
  hasType,
  isUnique,
  LANGUAGE_ENTITY,
  type Member,
  TIME_ZONE_ENTITY,
  USER_ROLE_ENTITY,
} from '../../mdl/model/domain.js';
import { bareName, type Entity } from '../../mdl/model/elements.js';
import type { Session } from '../../records/index.js';
import { ID_FIELD, TYPE_FIELD, VERSION_FIELD } from '../../records/index.js';
import { plainLetters } from './cells/words.js';
import type { Diagnostics } from './diagnostics.js';
import type { FileRow } from './files/table.js';

export interface ColumnOptions {
  /** By heading: the field that it stands for. */
  readonly columns?: ReadonlyMap<string, string>;
  readonly skip?: readonly string[];
}

/** The field by which a reference's cells name their targets. */
export type Key = AttributeMember | typeof ID_FIELD;

export interface Field {
  readonly member: Member;
  /** Without one, any of the target's keys will do. */
  readonly key?: Key;
}

export interface FieldColumn {
  readonly kind: 'field';
  readonly heading: string;
  /** Specializations may each have a member of their own under one name. */
  readonly fields: ReadonlyMap<Entity, Field>;
}

export type Column = FieldColumn | { readonly kind: 'id' | 'type' | 'version' | 'skipped' | 'untitled' };

/** A heading without its case, accents, spaces and punctuation. */
const foldHeading = (heading: string): string => plainLetters(heading).replace(/[^\p{L}\p{N}]/gu, '');
/** A heading such as `#` has only punctuation, so it is kept as it is. */
const flagKey = (heading: string): string => foldHeading(heading) || heading.trim();

const identifies = (member: AttributeMember): boolean =>
  isUnique(member) ||
  hasType(member, 'AutoNumber') ||
  (member.declaredIn.name.text === USER_ROLE_ENTITY && member.name === 'Name') ||
  ([LANGUAGE_ENTITY, TIME_ZONE_ENTITY].includes(member.declaredIn.name.text) && member.name === 'Code');

const readableAttributes = ({ permissions }: Session, entity: Entity): AttributeMember[] =>
  permissions.readable(entity).filter((member) => member.kind === 'attribute');

/** The attributes by which the caller can name one record of the entity. */
export const keysOf = (session: Session, entity: Entity): AttributeMember[] =>
  readableAttributes(session, entity).filter(identifies);

/** `Order_Customer` also answers to `Customer`, and `Employee_Manager` to `Manager` but not to `Employee`. */
function aliasesOf({ schema }: Session, type: Entity, { name, target, system }: AssociationMember): string[] {
  const isOwnName = (alias: string): boolean =>
    schema.domain.lineage(type).some((one) => foldHeading(bareName(one.name.text)) === foldHeading(alias));
  return system ? [] : [name.slice(name.indexOf('_') + 1), bareName(target.name.text)].filter((one) => !isOwnName(one));
}

/** By folded heading, in the order in which they are tried: members, their keys, and both under other names. */
function vocabularyOf(session: Session, type: Entity): Map<string, Field[]>[] {
  const [named, keyed, aliased] = [new Map<string, Field[]>(), new Map<string, Field[]>(), new Map<string, Field[]>()];
  const add = (words: Map<string, Field[]>, heading: string, field: Field): void => {
    const fields = cached(words, foldHeading(heading), () => []);
    if (!fields.some(({ member, key }) => member === field.member && key === field.key)) fields.push(field);
  };
  for (const member of session.schema.domain.members(type).filter((one) => session.permissions.knows(type, one))) {
    add(named, member.name, { member });
    if (member.kind === 'attribute') continue;
    const aliases = [member.definition.name.text, ...aliasesOf(session, type, member)];
    for (const alias of aliases) add(aliased, alias, { member });
    for (const key of [ID_FIELD, ...readableAttributes(session, member.target)] as const) {
      const keyName = key === ID_FIELD ? key : key.name;
      add(keyed, member.name + keyName, { member, key });
      for (const alias of aliases) add(aliased, alias + keyName, { member, key });
    }
  }
  return [named, keyed, aliased];
}

export const fieldName = ({ member, key }: Field): string =>
  key === undefined ? member.name : `${member.name}.${key === ID_FIELD ? key : key.name}`;

/** Finds what each heading of a file stands for. */
export class Columns {
  readonly #session: Session;
  readonly #entity: Entity;
  readonly #diagnostics: Diagnostics;
  readonly #vocabularies: ReadonlyMap<Entity, Map<string, Field[]>[]>;
  /** From the flags, by `flagKey`. No field means that the column is skipped. */
  readonly #stated = new Map<string, { heading: string; field?: string; isUsed?: boolean }>();
  readonly #byHeading = new Map<string, Column>();
  #last: { headings: readonly string[]; columns: Column[] } | undefined;

  constructor(session: Session, entity: Entity, { columns, skip = [] }: ColumnOptions, diagnostics: Diagnostics) {
    this.#session = session;
    this.#entity = entity;
    this.#diagnostics = diagnostics;
    this.#vocabularies = new Map(
      session.schema.domain.family(entity).map((type) => [type, vocabularyOf(session, type)]),
    );
    for (const [heading, field] of columns ?? []) this.#stated.set(flagKey(heading), { heading, field });
    for (const heading of skip) this.#stated.set(flagKey(heading), { heading });
  }

  get object(): string {
    return this.#entity.name.text;
  }

  get hint(): string {
    const names = listSome(this.#names(), 40);
    return `The fields are ${names}. Name one with --column "HEADING=FIELD", or leave a column out with --skip HEADING.`;
  }

  isKnown(heading: string): boolean {
    const isOwn = heading === TYPE_FIELD || heading === VERSION_FIELD || foldHeading(heading) === ID_FIELD;
    return isOwn || this.#stated.has(flagKey(heading)) || this.#candidates(heading).size > 0;
  }

  /** The member that a heading or a field's name stands for, if that is clear. */
  memberNamed(name: string): Member | undefined {
    const [field, other] = this.#candidates(this.#stated.get(flagKey(name))?.field ?? name).get(this.#entity) ?? [];
    return other ? undefined : field?.member;
  }

  /** Returns a column for each heading. A heading with a fault is reported once, and then skipped. */
  of({ headings, line }: Pick<FileRow, 'headings' | 'line'>, isNumbered: boolean): readonly Column[] {
    if (this.#last?.headings === headings) return this.#last.columns;
    const taken = new Map<unknown, string>();
    const columns = headings.map((heading, at) => {
      const report = (message: string, hint?: string): Column => {
        this.#diagnostics.add({ line, column: isNumbered ? at + 1 : undefined, message, hint });
        return { kind: 'skipped' };
      };
      const column = cached(this.#byHeading, heading, () => this.#resolve(heading, report));
      if (column.kind === 'skipped' || column.kind === 'untitled') return column;
      const subjects =
        column.kind === 'field' ? [...column.fields.values()].map(({ member }) => member) : [column.kind];
      const earlier = subjects.map((subject) => taken.get(subject)).find((other) => other !== undefined);
      if (earlier !== undefined) return report(`${quote(earlier)} and ${quote(heading)} name the same field.`);
      for (const subject of subjects) taken.set(subject, heading);
      return column;
    });
    this.#last = { headings, columns };
    return columns;
  }

  /** A mistyped `--skip` must not let its column in. */
  reportUnusedFlags(): void {
    for (const { heading, field, isUsed } of this.#stated.values()) {
      if (isUsed) continue;
      const message = `${field === undefined ? '--skip' : '--column'} names ${quote(heading)}, which is no column of the file.`;
      this.#diagnostics.add({ message: message + didYouMean(heading, this.#byHeading.keys()) });
    }
  }

  #names(): string[] {
    const named = [...this.#vocabularies.values()].flatMap(([words]) => [...(words?.values() ?? [])].flat());
    return [...new Set(named.map(fieldName))];
  }

  #candidates(heading: string): Map<Entity, Field[]> {
    const word = foldHeading(heading);
    const found = [...this.#vocabularies].flatMap(([type, vocabulary]) => {
      const tiers = vocabulary.flatMap((words) => (words.has(word) ? [words.get(word) ?? []] : []));
      const asWritten = tiers.flat().find((field) => sameName(fieldName(field), heading.trim()));
      return tiers[0] ? [[type, asWritten ? [asWritten] : tiers[0]] as const] : [];
    });
    return new Map(found);
  }

  #resolve(heading: string, report: (message: string, hint?: string) => Column): Column {
    const stated = this.#stated.get(flagKey(heading));
    if (stated) stated.isUsed = true;
    const name = stated ? stated.field : heading;
    if (name === undefined) return { kind: 'skipped' };
    if (name.trim() === '') return { kind: 'untitled' };
    if (name.trim().toLowerCase() === TYPE_FIELD) return { kind: 'type' };
    if (name.trim().toLowerCase() === VERSION_FIELD) return { kind: 'version' };
    if (name.trim().toLowerCase() === ID_FIELD) return { kind: 'id' };
    const fields = new Map<Entity, Field>();
    for (const [type, candidates] of this.#candidates(name)) {
      const [field, other] = candidates;
      if (other || !field)
        return report(
          `${quote(name)} can mean ${candidates.map(fieldName).join(' or ')}.`,
          `Settle it with --column "${heading}=FIELD".`,
        );
      const { member, key } = field;
      if (member.kind !== 'attribute' && key !== undefined && key !== ID_FIELD && !identifies(key)) {
        const keys = [ID_FIELD, ...keysOf(this.#session, member.target).map((one) => one.name)];
        return report(
          `${key.name} is not unique, so it cannot name one ${member.target.name.text}.`,
          `These can: ${keys.join(', ')}.`,
        );
      }
      fields.set(type, field);
    }
    if (fields.size > 0) return { kind: 'field', heading, fields };
    return report(
      `${this.#entity.name.text} has no field ${quote(name)}.${didYouMean(name, this.#names())}`,
      this.hint,
    );
  }
}
