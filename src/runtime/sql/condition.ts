import { present } from '../../common/errors.js';
import type { BoundXPath, Condition, Operand, Scope } from '../../mdl/model/condition.js';
import { USER_ROLE_ENTITY } from '../../mdl/model/domain.js';
import { and, FALSE, not, or, type Sql, sql, TRUE } from '../../storage/sql.js';
import { literalPattern } from '../../storage/text-pattern.js';
import type { Session } from '../session.js';
import { compare, type Typed, typedValue } from './compare.js';
import type { Row } from './row.js';

class ConditionCompiler {
  readonly #session: Session;
  readonly #rows = new Map<Scope, Row>();

  constructor(session: Session) {
    this.#session = session;
  }

  within(scope: Scope, row: Row, condition: Condition): Sql {
    this.#rows.set(scope, row);
    return this.#compile(row, condition);
  }

  /** `innermost` is the record of the subquery that this text will stand in. */
  #compile(innermost: Row, condition: Condition): Sql {
    const { dialect } = this.#session.tx;
    const operand = (one: Operand): Typed => this.#operand(innermost, one);
    switch (condition.kind) {
      case 'constant':
        return condition.value ? TRUE : FALSE;
      case 'and':
      case 'or':
        return (condition.kind === 'and' ? and : or)(condition.operands.map((one) => this.#compile(innermost, one)));
      case 'not':
        return not(this.#compile(innermost, condition.operand));
      case 'empty':
        return sql`${operand(condition.operand).sql} IS NULL`;
      case 'compare':
        return compare(dialect, condition.operator, operand(condition.left), operand(condition.right));
      case 'text':
        // Mendix's string functions ignore case, unlike its `=` on PostgreSQL.
        return dialect.matches(operand(condition.subject).sql, literalPattern(condition.test, condition.search, true));
      case 'exists': {
        const { from, link, to, where } = condition;
        const far = innermost.nested(to.entity);
        return far.exists(
          and([sql`${far.farKey(link)} = ${this.#row(from).nearKey(link)}`, this.within(to, far, where)]),
        );
      }
    }
  }

  #operand(innermost: Row, operand: Operand): Typed {
    const { tx, schema, caller, now } = this.#session;
    switch (operand.kind) {
      case 'member':
        return { sql: this.#row(operand.scope).column(operand.member), type: operand.member.storedAs };
      case 'id':
        return { sql: this.#row(operand.scope).id, type: 'long' };
      case 'value':
        return typedValue(tx.dialect, operand.type, operand.value);
      case 'moment':
        return typedValue(tx.dialect, 'instant', operand.moment(now).toISOString());
      case 'current-user':
        return typedValue(tx.dialect, 'long', caller.kind === 'user' ? caller.userId : null);
      case 'user-role': {
        const role = innermost.nested(schema.domain.builtIn(USER_ROLE_ENTITY));
        const isRole = sql`${role.column(schema.roleMember('ModelGUID'))} = ${operand.roleId}`;
        return { sql: sql`(${role.select(role.id, isRole)})`, type: 'long' };
      }
    }
  }

  #row(scope: Scope): Row {
    return present(this.#rows.get(scope), 'the record of a scope');
  }
}

/** A rule's XPath as SQL. It sees all records, as the model's author does: no other rule applies inside it. */
export function conditionSql(session: Session, row: Row, { root, condition }: BoundXPath): Sql {
  return new ConditionCompiler(session).within(root, row, condition);
}
