import { assertDefined } from '../../common/errors.js';
import { formatCount, quote } from '../../common/text.js';
import type { Slot } from '../../core/index.js';
import { hasType, USER_ENTITY } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Session } from '../../records/index.js';
import { auditedEntities, loadColumns, newRecordIds, readPruning, withIds } from '../../records/index.js';
import { queryColumn } from '../../storage/database.js';
import { RECORD_ID_SEQUENCE } from '../../storage/format.js';
import { named, raw, sql } from '../../storage/sql.js';
import type { Diagnostics } from './diagnostics.js';
import { LOAD_LIMITS } from './limits.js';
import { noteMovedIds, readMovedIds } from './moved-ids.js';
import type { ParsedRow } from './parsed-rows.js';
import { type HighestNumbers, keptNumber } from './scan.js';

export interface IdOptions {
  /** The file's ids only tell its rows apart. */
  readonly newIds?: boolean;
  /** A row with the id of a record changes that record. */
  readonly update?: boolean;
}

type RowWithId = ParsedRow & { readonly fileId: string };
type Reject = (row: ParsedRow, message: string, hint: string) => void;

interface TableRange {
  readonly table: Slot;
  readonly lowest: number;
  readonly highest: number;
}

/** Restarts the sequences of the ids and of the entity's AutoNumbers, past the highest that a file brings. */
export async function advanceSequences(
  { tx, schema }: Session,
  entity: Entity,
  brought?: HighestNumbers,
): Promise<void> {
  const { domain } = schema;
  const wanted = new Map([[RECORD_ID_SEQUENCE, brought?.id ?? 0]]);
  for (const member of domain.family(entity).flatMap((type) => domain.members(type)))
    if (hasType(member, 'AutoNumber'))
      wanted.set(schema.slot('sequence', member).name, brought?.numbers.get(member) ?? 0);
  for (const [name, highest] of wanted) {
    const upcoming = BigInt(await tx.dialect.upcomingInSequence(tx, name));
    await tx.execute(tx.dialect.restartSequence(name, String(upcoming > highest ? upcoming : highest + 1)));
  }
}

/** Gives each row its id, and keeps the sequences ahead of the ids and numbers that a file brings. */
export class IdAssigner {
  /** As in the record tools, only the owner chooses ids. */
  readonly keepsIds: boolean;
  /** No id from this one on was in use before the load. */
  readonly firstUnused: number;
  highestKept = 0;
  readonly #session: Session;
  readonly #entity: Entity;
  readonly #options: IdOptions;
  readonly #diagnostics: Diagnostics;
  /** The ids in the table of each other hierarchy lie in these ranges. */
  #others: TableRange[] | undefined;

  private constructor(
    session: Session,
    entity: Entity,
    options: IdOptions,
    diagnostics: Diagnostics,
    firstUnused: number,
  ) {
    this.keepsIds = session.permissions.isUnrestricted && !options.newIds;
    this.firstUnused = firstUnused;
    this.#session = session;
    this.#entity = entity;
    this.#options = options;
    this.#diagnostics = diagnostics;
  }

  static async start(
    session: Session,
    entity: Entity,
    options: IdOptions,
    diagnostics: Diagnostics,
  ): Promise<IdAssigner> {
    const upcoming = await session.tx.dialect.upcomingInSequence(session.tx, RECORD_ID_SEQUENCE);
    return new IdAssigner(session, entity, options, diagnostics, Number(upcoming));
  }

  async reserve(highest: HighestNumbers): Promise<void> {
    this.highestKept = highest.id;
    await advanceSequences(this.#session, this.#entity, highest);
  }

  async assign(rows: readonly ParsedRow[], reject: Reject): Promise<void> {
    const withFileIds = rows.filter((row): row is RowWithId => row.fileId !== undefined);
    if (withFileIds.length > 0 && this.keepsIds) await this.#keep(withFileIds, reject);
    else if (this.#options.update) for (const row of withFileIds) Object.assign(row, { id: row.fileId, isNew: false });
    else if (withFileIds.length > 0 && !this.#options.newIds)
      this.#diagnostics.warn('ids', {
        message: "The rows got new ids: only the workspace's owner can keep a file's own.",
      });
    const unnumbered = rows.filter(({ id, faults }) => id === '' && faults.length === 0);
    const ids = await newRecordIds(this.#session, unnumbered.length);
    for (const [at, row] of unnumbered.entries()) row.id = assertDefined(ids[at], 'a new id');
    const moved = this.keepsIds
      ? withFileIds.filter(({ id, fileId, isNew }) => isNew && id !== '' && id !== fileId)
      : [];
    if (moved.length === 0) return;
    await noteMovedIds(this.#session, this.#entity, new Map(moved.map(({ fileId, id }) => [fileId, id])));
    const message = `The id ${moved[0]?.fileId} belongs to a record of another object. Such rows got new ids.`;
    this.#diagnostics.warn('ids', {
      line: moved[0]?.line,
      message,
      hint: 'Files that you load later find them by the old ones.',
    });
  }

  /** An AutoNumber has no unique index, so the numbers that a file brings have to be checked. */
  async reportRepeatedNumbers({ numbers }: HighestNumbers): Promise<void> {
    const { tx, schema } = this.#session;
    for (const member of numbers.keys()) {
      const [column, table] = [schema.column(member), schema.table(member.declaredIn)];
      const [number] = await queryColumn(
        tx,
        sql`SELECT ${column} FROM ${table} WHERE ${column} IS NOT NULL GROUP BY 1 HAVING count(*) > 1 LIMIT 1`,
      );
      const hint = `Pass --skip ${member.name} to number the rows anew.`;
      if (number !== undefined)
        this.#diagnostics.add({ message: `Two records would have the ${member.name} ${number}.`, hint });
    }
  }

  async #keep(withFileIds: readonly RowWithId[], reject: Reject): Promise<void> {
    const { domain } = this.#session.schema;
    const root = domain.lineage(this.#entity).at(-1) ?? this.#entity;
    const fileIds = withFileIds.map(({ fileId }) => fileId).filter((fileId) => keptNumber(fileId) !== undefined);
    const moved = await readMovedIds(this.#session, root, fileIds);
    const found = await loadColumns(this.#session, root, [], withIds(this.#session, [...fileIds, ...moved.values()]));
    const existing = new Map(found.map(({ id, type }) => [id, type]));
    const usedBy = await this.#earlierUses(
      root,
      fileIds.filter((fileId) => Number(fileId) < this.firstUnused),
    );
    const seen = new Set<string>();
    for (const row of withFileIds) {
      const { fileId, type } = row;
      const id = existing.has(fileId) ? fileId : (moved.get(fileId) ?? fileId);
      const heldAs = existing.get(id);
      if (keptNumber(fileId) === undefined) {
        const range = `from 1 to ${formatCount(LOAD_LIMITS.highestKeptId)}`;
        reject(
          row,
          `An id is a whole number ${range}, not ${quote(fileId)}.`,
          'Pass --new-ids, or put it into a field with --column "id=FIELD".',
        );
      } else if (seen.has(fileId) || (heldAs && Number(id) >= this.firstUnused)) {
        reject(row, `An earlier row has the id ${fileId} too.`, 'Pass --new-ids to load both.');
      } else if (!heldAs) {
        // A deleted user's keys would work for whoever gets its id.
        const wasOwn = usedBy.get(fileId) === type.id && !domain.isA(type, USER_ENTITY);
        if (!usedBy.has(fileId) || wasOwn) row.id = fileId;
      } else if (this.#options.update && domain.lineage(heldAs).includes(type)) {
        Object.assign(row, { id, isNew: false });
      } else {
        const hint = 'Pass --update to change records that exist, or --new-ids to add the rows as new ones.';
        reject(
          row,
          `${heldAs.name.text} has a record ${fileId} already.`,
          this.#options.update ? "A record's type cannot be changed." : hint,
        );
      }
      seen.add(fileId);
    }
  }

  /** For each of the ids that a record has or had: the id of its entity. */
  async #earlierUses(root: Entity, ids: readonly string[]): Promise<Map<string, string>> {
    if (ids.length === 0) return new Map();
    const { tx, schema } = this.#session;
    const uses = await auditedEntities(this.#session, ids);
    // Roles, and records that are older than the audit trail or its pruning, have no entry in it.
    this.#others ??= await this.#rangesBeside(root);
    for (const { table, lowest, highest } of this.#others) {
      const within = ids.filter((id) => Number(id) >= lowest && Number(id) <= highest && !uses.has(id));
      if (within.length === 0) continue;
      const holding = sql`SELECT id FROM ${named(table.name)} WHERE ${tx.dialect.isIn(raw('id'), 'long', within)}`;
      for (const id of await queryColumn(tx, holding)) uses.set(id, table.element);
    }
    // After a pruning, any id may have been that of a deleted user.
    if (schema.domain.isA(root, USER_ENTITY) && (await readPruning(tx)))
      for (const id of ids) if (!uses.has(id)) uses.set(id, root.id);
    return uses;
  }

  /** Parked tables count, because a revert brings their records back. */
  async #rangesBeside(own: Entity): Promise<TableRange[]> {
    const { tx, schema } = this.#session;
    const roots = schema.domain.storedEntities().filter((one) => !one.generalization && one !== own);
    const parked = schema.layout.parked().filter(({ kind }) => kind === 'table');
    const ranges = [];
    for (const table of [...roots.map((root) => schema.slot('table', root)), ...parked]) {
      const name = named(table.name);
      const [bounds] = await tx.query(sql`SELECT (SELECT min(id) FROM ${name}), (SELECT max(id) FROM ${name})`);
      ranges.push({ table, lowest: Number(bounds?.[0]), highest: Number(bounds?.[1]) });
    }
    return ranges;
  }
}
