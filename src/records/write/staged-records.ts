import { decidingMembers, FROM_COLUMN } from '../../core/index.js';
import { hasType, type Member, USER_ENTITY } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { afterWrite } from '../../mdl/model/rules.js';
import type { Dialect } from '../../storage/dialect.js';
import { RECORD_ID_SEQUENCE } from '../../storage/format.js';
import { named, raw, type Sql, sql } from '../../storage/sql.js';
import type { Staging, TableCopy } from '../../storage/staging.js';
import { Conflict, type Transaction } from '../../storage/transaction.js';
import { readVersion } from '../../workspace/documents.js';
import { AUDIT_TABLE, auditCopy, type Renumbering } from '../audit/staged-entries.js';
import type { Session } from '../session.js';

/** The numbers of one sequence that staged records have. They become real ones in the copy. */
interface Provisional {
  readonly first: bigint;
  count: number;
}

/** The entity, its generalizations and its specializations: those whose tables its new records may have rows in. */
export const hierarchyOf = ({ schema: { domain } }: Session, entity: Entity): Set<Entity> =>
  new Set([...domain.lineage(entity), ...domain.family(entity)]);

/**
 * Whether the caller's rights to new records depend on those records alone. Otherwise they could not be judged apart from the
 * stored ones, and another writer could change them before the commit.
 */
export function mayStage(session: Session, entity: Entity): boolean {
  const { permissions, schema } = session;
  const hierarchy = hierarchyOf(session, entity);
  // New users get the open tasks of their roles, whose tables are not staged.
  if (hierarchy.has(schema.domain.builtIn(USER_ENTITY)))
    return permissions.isUnrestricted && !schema.domain.hasWorkflows;
  if (permissions.isUnrestricted) return true;
  return permissions.grants(entity).every((grant) =>
    [grant.xpath, afterWrite(grant)].every((xpath) => {
      if (!xpath) return true;
      const { own, related } = decidingMembers(schema.condition(grant.type, xpath));
      const isUnsettled = (one: Member): boolean =>
        one.kind === 'attribute' ? hasType(one, 'AutoNumber') : hierarchy.has(one.target);
      return related.size === 0 && ![...own].some(isUnsettled);
    }),
  );
}

/**
 * New records of one entity, with their audit entries, gathered in temporary tables while other writers go on. They may refer
 * to each other, but not in a set. Their ids and AutoNumbers count on from the snapshot, and the copy moves them past those
 * that others have taken meanwhile. So no number is used up until then.
 */
export class StagedRecords {
  /** For writing. Of the entity's records, it sees only the staged ones. */
  readonly session: Session;
  /** For finding the entity's records by a key. Each query goes to the snapshot and to the staged records, and gives the rows of both. */
  readonly lookups: Session;
  /** The snapshot has no record of the entity's hierarchy. */
  readonly isFirst: boolean;
  readonly #staging: Staging;
  readonly #hierarchy: ReadonlySet<Entity>;
  readonly #members: readonly Member[];
  readonly #numbers = new Map<string, Provisional>();

  static async start(snapshot: Session, staging: Staging, entity: Entity): Promise<StagedRecords> {
    const { schema } = snapshot;
    const root = schema.domain.lineage(entity).at(-1) ?? entity;
    const isFirst = (await snapshot.tx.query(sql`SELECT id FROM ${schema.table(root)} LIMIT 1`)).length === 0;
    const staged = new StagedRecords(snapshot, staging, entity, isFirst);
    const sets = staged.#members.filter(({ kind }) => kind === 'set');
    await staging.stage([
      ...[...staged.#hierarchy].map((one) => schema.slot('table', one).name),
      ...sets.map((one) => schema.slot('links', one).name),
      AUDIT_TABLE,
    ]);
    return staged;
  }

  private constructor(snapshot: Session, staging: Staging, entity: Entity, isFirst: boolean) {
    const { domain } = snapshot.schema;
    this.isFirst = isFirst;
    this.#staging = staging;
    this.#hierarchy = hierarchyOf(snapshot, entity);
    this.#members = [...new Set(domain.family(entity).flatMap((type) => domain.members(type)))];
    const dialect: Dialect = {
      ...staging.dialect,
      upcomingInSequence: (_, name) => staging.dialect.upcomingInSequence(snapshot.tx, name),
      takeFromSequence: (tx, name, count) => this.#take(name, count, () => dialect.upcomingInSequence(tx, name)),
    };
    const tx: Transaction = {
      dialect,
      query: (statement) => staging.query(statement),
      execute: (statement) => staging.execute(statement),
      savepoint: () => staging.savepoint(),
      afterCommit: (work) => staging.afterCommit(work),
      beforeSideEffect: () => staging.beforeSideEffect(),
    };
    const queryBoth: Transaction['query'] = async (statement) =>
      (await Promise.all([snapshot.tx.query(statement), staging.query(statement)])).flat();
    snapshot.auditCall.staged = 0;
    this.session = { ...snapshot, tx };
    this.lookups = isFirst ? this.session : { ...snapshot, tx: { ...tx, query: queryBoth } };
  }

  /** Throws a `Conflict` if a change since the snapshot is in the way. The staging's commit may too. */
  async copy(): Promise<void> {
    const { schema } = this.session;
    await this.#staging.startCopy();
    if ((await readVersion(this.#staging)) !== schema.version) throw new Conflict({ mode: 'sole write' });
    const renumberId = await this.#renumbering(RECORD_ID_SEQUENCE);
    const byMember = new Map<Member, Renumbering>();
    for (const member of this.#members) {
      const isOwnReference = member.kind === 'reference' && this.#hierarchy.has(member.target);
      const renumber = hasType(member, 'AutoNumber')
        ? await this.#renumbering(schema.slot('sequence', member).name)
        : isOwnReference && renumberId;
      if (renumber) byMember.set(member, renumber);
    }
    const copyOf = (table: string, columns: [name: string, Renumbering | undefined][]): TableCopy => ({
      table,
      changes: new Map(columns.flatMap(([name, renumber]) => (renumber ? [[name, renumber(named(name))]] : []))),
    });
    const tables = [...this.#hierarchy].map((entity) => {
      const own = [...byMember].filter(([{ declaredIn }]) => declaredIn === entity);
      return copyOf(schema.slot('table', entity).name, [
        ['id', renumberId],
        ...own.map(([member, renumber]): [string, Renumbering] => [schema.slot('column', member).name, renumber]),
      ]);
    });
    const sets = this.#members.filter(({ kind }) => kind === 'set');
    await this.#staging.copy([
      ...tables,
      ...sets.map((member) => copyOf(schema.slot('links', member).name, [[FROM_COLUMN, renumberId]])),
      await auditCopy(this.session, this.#staging, renumberId, byMember),
    ]);
  }

  async #take(sequence: string, count: number, readUpcoming: () => Promise<string>): Promise<string[]> {
    const numbers = this.#numbers.get(sequence) ?? { first: BigInt(await readUpcoming()), count: 0 };
    this.#numbers.set(sequence, numbers);
    let next = numbers.first + BigInt(numbers.count);
    numbers.count += count;
    const taken: string[] = [];
    while (taken.length < count) taken.push(String(next++));
    return taken;
  }

  /** Takes the real numbers. Undefined if they are the provisional ones. */
  async #renumbering(sequence: string): Promise<Renumbering | undefined> {
    const { first = 0n, count = 0 } = this.#numbers.get(sequence) ?? {};
    const shift = count > 0 ? (await this.#staging.takeRange(sequence, count)) - first : 0n;
    if (shift === 0n) return undefined;
    // A lower one is that of a record in the snapshot.
    return (number: Sql) =>
      sql`(${number} + CASE WHEN ${number} >= ${raw(`${first}`)} THEN ${raw(`${shift}`)} ELSE 0 END)`;
  }
}
