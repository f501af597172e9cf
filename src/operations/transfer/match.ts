import type { Value } from '../../common/scalar.js';
import { listSome, quote } from '../../common/text.js';
import { isAnyId, isComputed, isVisible, Row, shows } from '../../core/index.js';
import { hasType, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { type UniqueKey, uniqueKeys } from '../../mdl/model/unique-keys.js';
import { holdersOf, type Session, textOfTuple } from '../../records/index.js';
import { queryColumn } from '../../storage/database.js';
import { and } from '../../storage/sql.js';
import type { Columns } from './columns.js';
import type { Diagnostics } from './diagnostics.js';
import type { ParsedRow, RowParser } from './parsed-rows.js';
import type { ReferenceResolver } from './references.js';

export interface MatchOptions {
  /** The fields of a unique key. A row changes the record that has its values in them, or else makes one. */
  readonly match?: readonly string[];
}

const namesOf = ({ members }: UniqueKey): string => members.map(({ name }) => name).join(' and ');

/** The key that the names stand for, among those that the caller can read. */
export function keyNamed(
  { schema: { domain }, permissions }: Session,
  entity: Entity,
  names: readonly string[],
  columns: Columns,
  diagnostics: Diagnostics,
): UniqueKey {
  const readable = permissions.readable(entity);
  const numbers = readable
    .filter((member) => hasType(member, 'AutoNumber'))
    .map((member): UniqueKey => ({ entity: member.declaredIn, table: member.declaredIn, members: [member] }));
  const keys = [...uniqueKeys(domain, entity), ...numbers].filter(({ members }) =>
    members.every((one) => readable.includes(one)),
  );
  const named = new Set(names.map((name) => columns.memberNamed(name)));
  const key = keys.find(({ members }) => members.length === named.size && members.every((one) => named.has(one)));
  if (key) return key;
  const flags = keys.map(({ members }) => members.map(({ name }) => `--match ${name}`).join(' '));
  return diagnostics.stopAt({
    message: `--match names ${names.map((name) => quote(name)).join(' and ')}, which is no unique key of ${entity.name.text}.`,
    hint: `${flags.length > 0 ? `Its keys: ${listSome(flags)}.` : 'It has none.'} To match by id, pass --update.`,
  });
}

/** Finds the records that rows stand for by a unique key. A record whose key the caller cannot read counts as missing. */
export class Matcher {
  readonly #session: Session;
  readonly #entity: Entity;
  readonly #key: UniqueKey;
  readonly #parser: RowParser;
  readonly #resolver: ReferenceResolver;
  readonly #firstUnusedId: number;
  /** The line of each key that the file has had. */
  readonly #lines = new Map<string, number>();

  constructor(
    session: Session,
    entity: Entity,
    key: UniqueKey,
    parser: RowParser,
    resolver: ReferenceResolver,
    firstUnusedId: number,
  ) {
    this.#session = session;
    this.#entity = entity;
    this.#key = key;
    this.#parser = parser;
    this.#resolver = resolver;
    this.#firstUnusedId = firstUnusedId;
  }

  /** Gives the rows that have a record its id. */
  async match(rows: readonly ParsedRow[]): Promise<void> {
    const tuples = await this.#tuplesOf(rows);
    const holders = await holdersOf(this.#session, this.#key, [...tuples.values()]);
    // No row can have meant an AutoNumber that this load has drawn.
    const shown = await this.#shownAmong([...holders.values()].filter((id) => Number(id) < this.#firstUnusedId));
    const [first] = this.#key.members;
    for (const [row, tuple] of tuples) {
      const text = textOfTuple(tuple);
      const [earlier, id] = [this.#lines.get(text), holders.get(text)];
      this.#lines.set(text, earlier ?? row.line);
      if (earlier !== undefined)
        this.#reject(row, first, `Row ${earlier} has the same ${namesOf(this.#key)}.`, 'Keep one of the two.');
      else if (id !== undefined && shown.has(id)) this.#parser.makeUpdate(row, id);
      else if (first && isComputed(first))
        this.#reject(
          row,
          first,
          `No record has the ${first.name} ${tuple[0]}.`,
          'Leave the cell empty to make a new one.',
        );
    }
  }

  #reject(row: ParsedRow, member: Member | undefined, message: string, hint: string): void {
    row.faults.push({ line: row.line, ...(member && this.#parser.placeOfMember(row, member)), message, hint });
  }

  /** Leaves out a row whose key has a faulty cell or names a missing record. That is reported when the row is written. */
  async #tuplesOf(rows: readonly ParsedRow[]): Promise<Map<ParsedRow, Value[]>> {
    const { members } = this.#key;
    const resolved = await this.#resolver.resolve(
      rows.flatMap(({ references }) => references.filter(({ member }) => members.includes(member))),
    );
    const valueIn = ({ input, references, number }: ParsedRow, member: Member): Value | undefined => {
      if (input.faults.has(member)) return undefined;
      const reference = references.find((one) => one.member === member);
      if (!reference) return (isComputed(member) ? number : input.values.get(member)) ?? null;
      const ids = resolved.get(reference);
      return Array.isArray(ids) ? ids[0] : undefined;
    };
    const tuples = new Map<ParsedRow, Value[]>();
    for (const row of rows) {
      const tuple = members.map((member) => valueIn(row, member));
      const empty = members[tuple.indexOf(null)];
      const unsure = row.references.find(
        (one) => row.fileId !== undefined && members.includes(one.member) && this.#resolver.mustDefer(one, true),
      );
      if (unsure)
        this.#reject(
          row,
          unsure.member,
          `${unsure.member.name} may be the id of another row, so it cannot be matched by.`,
          "Pass --skip id if it is a record's id.",
        );
      else if (!empty && tuple.every((value) => value !== undefined)) tuples.set(row, tuple);
      else if (empty && !isComputed(empty))
        this.#reject(
          row,
          empty,
          `The row has no ${empty.name} to match by.`,
          'Fill it in, or load the row without --match.',
        );
    }
    return tuples;
  }

  async #shownAmong(ids: readonly string[]): Promise<Set<string>> {
    const session = this.#session;
    const row = new Row(session, this.#entity);
    const showsKey = this.#key.members.map((member) => shows(session, row, member));
    const where = and([isAnyId(session.tx.dialect, row.id, ids), isVisible(session, row), ...showsKey]);
    return new Set(ids.length > 0 ? await queryColumn(session.tx, row.select(row.id, where)) : []);
  }
}
