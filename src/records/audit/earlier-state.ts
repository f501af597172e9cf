import { assertDefined } from '../../common/errors.js';
import type { Grant, Row } from '../../core/index.js';
import { conditionSql, matchesAny } from '../../core/index.js';
import type { Condition, RecordScope } from '../../mdl/model/condition.js';
import { hasType, type Link, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { OPTION_NAME_KEY } from '../../storage/audit-format.js';
import { type AuditMark, isAfterMark, readAuditMark } from '../../storage/audit-mark.js';
import { queryNumber } from '../../storage/database.js';
import { and, FALSE, not, or, raw, type Sql, sql, TRUE, VolatileSql } from '../../storage/sql.js';
import type { Session } from '../session.js';
import { imageHolds } from './image-keys.js';
import { entityNumber, imageKey } from './numbering.js';
import { hasOp } from './read-entries.js';

/** How far the pages have come, in the member that they are sorted by first. */
export interface Reached {
  readonly member: Member;
  /** Whether a record with this value may be still to come. */
  isAhead(value: Sql): Sql;
}

interface MovedRecords {
  /** A SELECT. */
  readonly ids: Sql;
  readonly nextMovesSince: () => Promise<AuditMark>;
}

/** What records were like at a mark of the audit trail, as SQL. In it, `a` is an entry that has been made since. */
export class EarlierState {
  readonly #session: Session;
  readonly #mark: AuditMark;
  readonly #movesSince: AuditMark;

  /** `movesSince` is what `moves` gave for the page before. */
  constructor(session: Session, mark: AuditMark, time: Date, movesSince = mark) {
    this.#movesSince = movesSince;
    this.#session = { ...session, now: time };
    this.#mark = mark;
  }

  /** Whether any record at all has been written since. */
  async hasWrites(): Promise<boolean> {
    const { text, params } = sql`SELECT 1 FROM sys_audit a WHERE ${this.#isSince('a.id')} LIMIT 1`;
    return (await this.#session.tx.query(new VolatileSql(text, params))).length > 0;
  }

  /**
   * The entity's records in which any of the members has changed. With `reached`, it may leave out those whose former
   * place the pages have passed. No later page needs their entries, so the work does not grow as records are changed.
   */
  moves(entity: Entity, members: readonly Member[], reached?: Reached): MovedRecords {
    const { tx } = this.#session;
    const isRecent = isAfterMark(tx.dialect, this.#movesSince, raw('a.id'));
    const isMove = and([this.#isSince('a.id + 0'), this.#isOfEntity(entity), this.#changes(members)]);
    const wasAhead =
      reached &&
      or([
        not(this.#holds('before_image', reached.member)),
        reached.isAhead(this.#valueIn('before_image', reached.member)),
      ]);
    // An older image may hold a value of another type, so the CASE keeps the value from being read first.
    const matters = wasAhead ? sql`CASE WHEN ${and([isRecent, isMove])} THEN ${wasAhead} END` : isMove;
    const entries = sql`FROM sys_audit a WHERE ${isRecent} AND ${matters}`;
    return {
      ids: sql`SELECT a.record_id ${entries}`,
      async nextMovesSince() {
        const [last, ...snapshot] = await readAuditMark(tx);
        const { text, params } = sql`SELECT min(a.id + 0) ${entries}`;
        const first = await queryNumber(tx, new VolatileSql(text, params));
        return [first > 0 ? first - 1 : last, ...snapshot];
      },
    };
  }

  hasChanged(row: Row, members: readonly Member[]): Sql {
    return members.length > 0 ? this.#hasEntry(row.id, this.#changes(members)) : FALSE;
  }

  isNew(row: Row): Sql {
    return this.#hasEntry(row.id, hasOp('create'));
  }

  valueOf(row: Row, member: Member): Sql {
    const entries = this.#entriesOfRecord(row.id, this.#changes([member]));
    const first = sql`SELECT ${this.#valueIn('before_image', member)} ${entries} ORDER BY a.id + 0 LIMIT 1`;
    return sql`(CASE WHEN ${this.hasChanged(row, [member])} THEN (${first}) ELSE ${row.column(member)} END)`;
  }

  /** Whether the record matched any of the grants. The answer holds unless it `isRelinked`. */
  matched(row: Row, grants: readonly Grant[]): Sql {
    const guards = {
      shownValue: (_: Session, one: Row, member: Member) => this.valueOf(one, member),
      isReachable: () => TRUE,
    };
    return matchesAny(this.#session, row, grants, (typed, xpath) =>
      conditionSql(this.#session, typed, xpath, { guards }),
    );
  }

  /** Whether a path of the grants led from the record to others than `matched` finds. */
  isRelinked(row: Row, grants: readonly Grant[]): Sql {
    const open = new Set(grants.flatMap(({ type, xpath }) => (xpath ? [] : [type])));
    const limited = grants.filter(({ type }) => !open.has(type));
    return matchesAny(this.#session, row, limited, (typed, { root, condition }) =>
      this.#isRelinked(new Map([[root, typed]]), typed, condition),
    );
  }

  #isRelinked(rows: Map<RecordScope, Row>, innermost: Row, condition: Condition): Sql {
    if (condition.kind === 'not') return this.#isRelinked(rows, innermost, condition.operand);
    if (condition.kind === 'and' || condition.kind === 'or')
      return or(condition.operands.map((one) => this.#isRelinked(rows, innermost, one)));
    if (condition.kind !== 'exists') return FALSE;
    const { from, link, to, where } = condition;
    const [near, far] = [assertDefined(rows.get(from), 'the record of a scope'), innermost.nested(to.entity)];
    const isOwnReference = link.member.kind === 'reference' && !link.reversed;
    const key = isOwnReference ? this.valueOf(near, link.member) : near.id;
    const further = this.#isRelinked(rows.set(to, far), far, where);
    return or([
      isOwnReference ? sql`${key} IN (${this.#deletedIds(link.member.target)})` : this.#hasOtherLinks(near, link),
      further === FALSE ? FALSE : far.exists(and([sql`${far.farKey(link)} = ${key}`, further])),
    ]);
  }

  #deletedIds(entity: Entity): Sql {
    return sql`SELECT a.record_id ${this.#entriesOfEntity(entity, hasOp('delete'))}`;
  }

  /** For a set that is followed backwards, a change of it in any record counts. */
  #hasOtherLinks(near: Row, { member, reversed }: Link): Sql {
    if (!reversed) return this.hasChanged(near, [member]);
    return or(
      ['before_image', 'after_image'].map((image) => {
        const entries = this.#entriesOfEntity(member.declaredIn, this.#holds(image, member));
        return member.kind === 'set'
          ? sql`EXISTS (SELECT 1 ${entries})`
          : sql`${near.id} IN (SELECT ${this.#valueIn(image, member)} ${entries})`;
      }),
    );
  }

  #isSince(id: string): Sql {
    return isAfterMark(this.#session.tx.dialect, this.#mark, raw(id));
  }

  #holds(image: string, member: Member): Sql {
    return imageHolds(this.#session, `a.${image}`, member);
  }

  #changes(members: readonly Member[]): Sql {
    return and([hasOp('update'), or(members.map((member) => this.#holds('before_image', member)))]);
  }

  #valueIn(image: string, member: Member): Sql {
    const key = imageKey(this.#session.schema, member.id);
    const path = hasType(member, 'Enumeration') ? [key, OPTION_NAME_KEY] : [key];
    return this.#session.tx.dialect.fromJson(raw(`a.${image}`), path, member.storedAs);
  }

  #isOfEntity(entity: Entity): Sql {
    const { schema, tx } = this.#session;
    const types = schema.domain.family(entity).map(({ id }) => entityNumber(schema, id));
    return tx.dialect.isIn(raw('a.entity'), 'long', types);
  }

  #entriesOfEntity(entity: Entity, condition: Sql): Sql {
    return sql`FROM sys_audit a WHERE ${and([this.#isSince('a.id'), this.#isOfEntity(entity), condition])}`;
  }

  /** With + 0 the index on the record is the only one that applies. Another would be read anew for each record. */
  #entriesOfRecord(id: Sql, condition: Sql): Sql {
    return sql`FROM sys_audit a WHERE a.record_id = ${id} AND ${this.#isSince('a.id + 0')} AND ${condition}`;
  }

  /** The OFFSET keeps PostgreSQL from reading the whole trail into a hash table instead. */
  #hasEntry(id: Sql, condition: Sql): Sql {
    return sql`EXISTS (SELECT 1 ${this.#entriesOfRecord(id, condition)} LIMIT 1 OFFSET 0)`;
  }
}
