// When users lose tasks, the instances that are left with nobody must notice.

import { FROM_COLUMN, TO_COLUMN } from '../core/index.js';
import { cancelJobs, enqueue, type JobKind } from '../jobs/index.js';
import { USER_ENTITY } from '../mdl/model/domain.js';
import { type Session, taskTables, userColumn } from '../records/index.js';
import { joinSql, raw, type Sql, sql } from '../storage/sql.js';
import { wake } from './instance.js';
import { entityOf, linked, memberOf } from './system-records.js';

const AT_ONCE = 100;
const SUBJECT = 'workflows:users';
const [FROM, TO] = [raw(FROM_COLUMN), raw(TO_COLUMN)];

/** `after` is the id of the last task that has been seen to. */
const searchOn = (session: Session, after: string): Promise<unknown> =>
  enqueue(session, {
    kind: 'workflow users',
    title: 'Tasks after a change of users',
    subject: SUBJECT,
    payload: after,
  });

/** Without ids, any task may be concerned. */
export async function checkTasks(session: Session, ids?: readonly string[]): Promise<void> {
  // A data step can leave no job.
  if (session.auditCall.isDataStep) return;
  if (ids) {
    for (const id of new Set(await linked(session, ['task', 'WorkflowUserTask_Workflow'], ids)))
      await wake(session, id);
  } else if ((await session.tx.query(sql`SELECT 1 FROM ${taskTables(session).tasks} LIMIT 1`)).length > 0) {
    await cancelJobs(session, SUBJECT);
    await searchOn(session, '0');
  }
}

/** Whether the task `t` has no active user who has yet to vote. */
function isStranded(session: Session): Sql {
  const { schema } = session;
  const { assignee, assignees, users, groups, members } = taskTables(session);
  const ofVote = (name: string): Sql => schema.column(memberOf(schema, 'vote', `WorkflowUserTaskOutcome_${name}`));
  const noneAble = (from: Sql, user: Sql): Sql => sql`NOT EXISTS (SELECT 1 FROM ${from} AND u.id = ${user}
    AND ${userColumn(schema, 'Active')} IS TRUE AND ${userColumn(schema, 'Blocked')} IS NOT TRUE
    AND NOT EXISTS (SELECT 1 FROM ${schema.table(entityOf(schema, 'vote'))} v
      WHERE v.${ofVote('WorkflowUserTask')} = t.id AND v.${ofVote('User')} = u.id))`;
  const people = sql`${schema.table(schema.domain.builtIn(USER_ENTITY))} u`;
  return joinSql(
    [
      noneAble(sql`${users} l, ${people} WHERE l.${FROM} = t.id`, sql`l.${TO}`),
      noneAble(sql`${groups} l, ${members} m, ${people} WHERE l.${FROM} = t.id AND m.${FROM} = l.${TO}`, sql`m.${TO}`),
      noneAble(sql`${assignees} l, ${people} WHERE l.${FROM} = t.id`, sql`l.${TO}`),
      noneAble(sql`${people} WHERE t.${assignee} IS NOT NULL`, sql`t.${assignee}`),
    ],
    ' AND ',
  );
}

export const strandedTaskJobs: JobKind<string> = {
  retry: { attempts: 20, delayMs: 1000 },
  async run({ session }, { payload: after }) {
    const { schema, tx } = session;
    if (!schema.domain.hasWorkflows) return;
    const instance = schema.column(memberOf(schema, 'task', 'WorkflowUserTask_Workflow'));
    const rows = await tx.query(sql`SELECT t.id, t.${instance} FROM ${taskTables(session).tasks} t
      WHERE t.id > ${tx.dialect.param('long', after)} AND t.${instance} IS NOT NULL AND ${isStranded(session)}
      ORDER BY t.id LIMIT ${AT_ONCE}`);
    for (const [, id] of rows) await wake(session, String(id));
    if (rows.length === AT_ONCE) await searchOn(session, String(rows.at(-1)?.[0]));
  },
};
