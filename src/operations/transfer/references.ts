import { cached, chunks, groupBy } from '../../common/collections.js';
import { assertDefined } from '../../common/errors.js';
import { InvalidValue, type Value } from '../../common/scalar.js';
import { quote } from '../../common/text.js';
import { isAnyId, isReferable, Row, shows } from '../../core/index.js';
import type { AttributeMember } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { readValue } from '../../mdl/model/values.js';
import type { Session } from '../../records/index.js';
import {
  CODE_READERS,
  CURRENT_USER,
  hierarchyOf,
  ID_FIELD,
  localeEntityOf,
  readId,
  recordsForCodes,
  testsFor,
} from '../../records/index.js';
import { queryColumn } from '../../storage/database.js';
import { and, or, sql, TRUE } from '../../storage/sql.js';
import { emptyWordAdvice } from './cells/words.js';
import { type Field, type FieldColumn, fieldName, type Key, keysOf } from './columns.js';
import type { Destination } from './destination.js';
import { copyOfCell } from './files/table.js';
import type { IdAssigner } from './ids.js';
import { readMovedIds } from './moved-ids.js';
import type { ReferenceCell } from './parsed-rows.js';

/** The ids that a cell names, or why it names none. A missing record may be a later row of the file. */
export type Resolution = string[] | { readonly fault: string; readonly hint?: string; readonly isMissing?: boolean };

type Match = { readonly key: Key; readonly id: string };

const MOST_REMEMBERED = 20_000;
const IDS_AT_ONCE = 1000;

const keyName = (key: Key): string => (key === ID_FIELD ? key : key.name);

function disambiguationHint({ column, member }: ReferenceCell, keys: readonly Key[]): string {
  return `Settle it with ${keys.map((key) => `--column "${column.heading}=${fieldName({ member, key })}"`).join(' or ')}.`;
}

function referableAmong(session: Session, target: Entity, ids: readonly string[]): Promise<string[]> {
  const row = new Row(session, target);
  const isWanted = and([isAnyId(session.tx.dialect, row.id, ids), isReferable(session, row)]);
  return queryColumn(session.tx, row.select(row.id, isWanted));
}

/** Finds the records that cells name, among those that the caller may refer to. */
export class ReferenceResolver {
  /** Whether a row of the file could point at another. */
  readonly hasOwnTargets: boolean;
  readonly #destination: Destination;
  readonly #hierarchy: ReadonlySet<Entity>;
  readonly #idAssigner: IdAssigner;
  /** Maps the file's ids to the new ones, where rows get new ids. */
  readonly #renumbered = new Map<string, string>();
  /** By column: the keys that all of its numbers so far have fitted. */
  readonly #numberKeys = new Map<FieldColumn, readonly Key[]>();
  /** The ids that names have resolved to, for ordinary cells and for dumped ones. Targets in the file itself are left out. */
  readonly #remembered = [new Map<Field, Map<string, string>>(), new Map<Field, Map<string, string>>()] as const;
  readonly #keys = new Map<Entity, Key[]>();
  /** The stored records that cells have named, where it takes a rule to see them. */
  readonly #guarded = new Map<Entity, Set<string> | null>();

  constructor(destination: Destination, entity: Entity, idAssigner: IdAssigner) {
    const { session } = destination;
    this.#destination = destination;
    this.#idAssigner = idAssigner;
    const { domain } = session.schema;
    this.#hierarchy = hierarchyOf(session, entity);
    const members = domain.family(entity).flatMap((type) => domain.members(type));
    this.hasOwnTargets = members.some((one) => one.kind !== 'attribute' && this.mayBeInFile(one.target));
  }

  /** Whether a row of the file could be the target. */
  mayBeInFile(target: Entity): boolean {
    return this.#hierarchy.has(target);
  }

  /** Returns false if an earlier row has that id. */
  noteRenumbered(fileId: string, id: string): boolean {
    return cached(this.#renumbered, copyOfCell(fileId), () => id) === id;
  }

  /** Whether a later row could give a number another meaning than it has now. */
  mustDefer(reference: ReferenceCell, hasFileId: boolean): boolean {
    if (reference.isDumped || !this.mayBeInFile(reference.member.target)) return false;
    const keys = this.#keysOf(reference);
    if (!keys.includes(ID_FIELD)) return false;
    const mayBeFileId = hasFileId && !this.#idAssigner.keepsIds;
    return reference.names.some(
      (name) => (mayBeFileId && !this.#renumbered.has(name)) || (keys.length > 1 && readId(name)),
    );
  }

  /** The ids, if earlier rows have had the same names. */
  recall(reference: ReferenceCell): string[] | undefined {
    const remembered = this.#memoryFor(reference);
    const ids: string[] = [];
    for (const name of reference.names) {
      const id = remembered.get(name);
      if (id === undefined) return undefined;
      ids.push(id);
    }
    return ids;
  }

  async resolve(references: readonly ReferenceCell[]): Promise<Map<ReferenceCell, Resolution>> {
    const resolutions = new Map<ReferenceCell, Resolution>();
    for (const ofField of groupBy(references, ({ field }) => field).values()) {
      for (const alike of groupBy(ofField, ({ isDumped }) => isDumped).values()) {
        const matches = await this.#match(alike);
        for (const reference of alike) {
          const resolution = this.#choose(reference, matches);
          resolutions.set(reference, resolution);
          if (!Array.isArray(resolution)) continue;
          this.#noteGuarded(reference.member.target, resolution);
          if (!this.mayBeInFile(reference.member.target)) this.#remember(reference, resolution);
        }
      }
    }
    return resolutions;
  }

  /** Whether the caller may, in a later session, still refer to all the stored records that cells have named. */
  async mayStillRefer(session: Session): Promise<boolean> {
    for (const [target, ids] of this.#guarded)
      for (const some of chunks([...(ids ?? [])], IDS_AT_ONCE))
        if ((await referableAmong(session, target, some)).length < some.length) return false;
    return true;
  }

  #noteGuarded(target: Entity, ids: readonly string[]): void {
    const { stored } = this.#destination;
    const guarded = cached(this.#guarded, target, () =>
      isReferable(stored, new Row(stored, target)) === TRUE ? null : new Set<string>(),
    );
    if (guarded) for (const id of ids) if (Number(id) < this.#idAssigner.firstUnused) guarded.add(id);
  }

  #sessionFor(target: Entity): Session {
    return this.mayBeInFile(target) ? this.#destination.lookups : this.#destination.stored;
  }

  #keysOf({ key, member: { target } }: ReferenceCell): readonly Key[] {
    return key
      ? [key]
      : cached(this.#keys, target, (): Key[] => [ID_FIELD, ...keysOf(this.#sessionFor(target), target)]);
  }

  #memoryFor({ field, isDumped }: ReferenceCell): Map<string, string> {
    return cached(this.#remembered[isDumped ? 1 : 0], field, () => new Map());
  }

  #remember(reference: ReferenceCell, ids: readonly string[]): void {
    const remembered = this.#memoryFor(reference);
    if (remembered.size > MOST_REMEMBERED) remembered.clear();
    for (const [at, name] of reference.names.entries())
      remembered.set(copyOfCell(name), assertDefined(ids[at], 'an id'));
  }

  async #match(references: readonly ReferenceCell[]): Promise<Map<string, Match[]>> {
    const [first] = references;
    if (!first) return new Map();
    const { target } = first.member;
    const matches = new Map<string, Match[]>();
    let names = [...new Set(references.flatMap((reference) => reference.names))];
    for (const key of this.#keysOf(first)) {
      const found = key === ID_FIELD ? await this.#byId(target, names) : await this.#byAttribute(target, key, names);
      for (const [name, id] of found) cached(matches, name, () => []).push({ key, id });
      if (key === ID_FIELD && first.isDumped) names = names.filter((name) => !found.has(name));
    }
    await this.#addMissingCodes(
      first,
      names.filter((name) => !matches.has(name)),
      matches,
    );
    return matches;
  }

  /** A workspace has records only for the languages and zones that it has needed, so the owner's load makes the others. */
  async #addMissingCodes(
    { member, key }: ReferenceCell,
    names: readonly string[],
    matches: Map<string, Match[]>,
  ): Promise<void> {
    const { session, needLock } = this.#destination;
    const entity = localeEntityOf(member);
    if (!entity || key !== session.schema.builtInMember(entity, 'Code') || !session.permissions.isUnrestricted) return;
    for (const name of names) {
      const code = CODE_READERS[entity](name);
      if (code instanceof InvalidValue) continue;
      needLock();
      matches.set(
        name,
        (await recordsForCodes(session, entity, [code])).map((id) => ({ key, id })),
      );
    }
  }

  #choose(reference: ReferenceCell, matches: ReadonlyMap<string, Match[]>): Resolution {
    const { column, member } = reference;
    const ids: string[] = [];
    for (const name of reference.names) {
      const found = matches.get(name) ?? [];
      const [match] = found;
      if (!match) {
        const keys = this.#keysOf(reference).map(keyName).join(' or ');
        const fault = `${member.name} points at no record: no ${member.target.name.text} has the ${keys} ${quote(name)}.`;
        return { fault: fault + emptyWordAdvice(name), isMissing: true };
      }
      if (found.length === 1 && !readId(name)) {
        ids.push(match.id);
        continue;
      }
      const keys = found.map(({ key }) => key);
      if (found.some(({ id }) => id !== match.id)) {
        const fault = `${member.name} is ${quote(name)}, which is ${keys.map((key) => `one record's ${keyName(key)}`).join(' and ')}.`;
        return { fault, hint: disambiguationHint(reference, keys) };
      }
      // Otherwise a wrong customer number could pass for an id.
      if (!reference.key && !reference.isDumped && readId(name)) {
        const before = this.#numberKeys.get(column) ?? keys;
        const both = before.filter((key) => keys.includes(key));
        if (both.length === 0) {
          const fault = `${member.name} is ${quote(name)}, which is a record's ${keyName(match.key)}, where other rows give the ${before.map(keyName).join(' or ')}.`;
          return { fault, hint: disambiguationHint(reference, [...before, ...keys]) };
        }
        this.#numberKeys.set(column, both);
      }
      ids.push(match.id);
    }
    return ids;
  }

  async #referable(target: Entity, wanted: ReadonlyMap<string, string>): Promise<Map<string, string>> {
    if (wanted.size === 0) return new Map();
    const found = new Set(await referableAmong(this.#sessionFor(target), target, [...wanted.values()]));
    return new Map([...wanted].filter(([, id]) => found.has(id)));
  }

  async #byId(target: Entity, names: readonly string[]): Promise<Map<string, string>> {
    const { caller } = this.#sessionFor(target);
    const { highestKept, firstUnused } = this.#idAssigner;
    const isOwn = this.mayBeInFile(target);
    const wanted = new Map<string, string>();
    for (const name of names) {
      const id = name === CURRENT_USER && caller.kind === 'user' ? caller.userId : readId(name.trim());
      // Whoever wrote the file cannot have meant an id that this load has drawn.
      const isDrawn = Number(id) >= firstUnused && Number(id) > highestKept;
      const meant = (isOwn ? this.#renumbered.get(name) : undefined) ?? (isDrawn ? undefined : id);
      if (meant) wanted.set(name, meant);
    }
    const found = await this.#referable(target, wanted);
    const moved = await readMovedIds(
      this.#sessionFor(target),
      target,
      names.filter((name) => !found.has(name) && readId(name)),
    );
    return new Map([...found, ...(await this.#referable(target, moved))]);
  }

  async #byAttribute(target: Entity, key: AttributeMember, names: readonly string[]): Promise<Map<string, string>> {
    const session = this.#sessionFor(target);
    const values = new Map<string, Value>();
    for (const name of names) {
      const value = readValue(session.schema.domain, key.definition.type, name, session.calendar);
      if (!(value instanceof InvalidValue)) values.set(name, value);
    }
    if (values.size === 0) return new Map();
    const row = new Row(session, target);
    const column = row.column(key);
    const isNamed = or(testsFor(session, key, column, [...values.values()]));
    const where = and([isNamed, isReferable(session, row), shows(session, row, key)]);
    const rows = await session.tx.query(row.select(sql`${column}, ${row.id}`, where));
    const holders = new Map(rows.map(([cell, id]) => [session.tx.dialect.decode(key.storedAs, cell), String(id)]));
    return new Map(
      [...values].flatMap(([name, value]) => (holders.has(value) ? [[name, String(holders.get(value))] as const] : [])),
    );
  }
}
