// Unfinished instances that stand alike are read and written together, however many they are.

import { assertDefined } from '../common/errors.js';
import { shareLoop } from '../common/turns.js';
import type { Session } from '../records/index.js';
import { RAISE_VERSION } from '../records/index.js';
import { and, joinSql, raw, type Sql, sql, TRUE } from '../storage/sql.js';
import { positionWith } from '../storage/workflow-tables.js';
import { Instance, isOpen } from './instance.js';
import { standingOf } from './standing.js';
import { entityOf, type Fields, memberOf } from './system-records.js';

export interface Group {
  /** It stands for all. */
  readonly sample: Instance;
  readonly count: number;
  /** Selects them in `sys_workflow_instances`. */
  readonly where: Sql;
}

const SAMPLES_AT_ONCE = 200;

/** The tables go with the model's last workflow. */
const hasTables = ({ schema }: Session): boolean => schema.domain.isStored(entityOf(schema, 'instance'));

/** An instance's record may be in a table that an earlier change has parked. */
export const hasRecord = ({ schema }: Session): Sql =>
  sql`EXISTS (SELECT 1 FROM ${schema.table(entityOf(schema, 'instance'))} w WHERE w.id = sys_workflow_instances.id)`;

export async function* groupsOf(session: Session, workflowId: string): AsyncGenerator<Group> {
  const { tx } = session;
  const isOwn = and([sql`workflow = ${workflowId}`, hasTables(session) ? hasRecord(session) : TRUE]);
  // The Incompatible come last, so that no instance is cured into a group that has yet to be judged.
  const rows = await tx.query(sql`SELECT min(id), count(*), standing FROM sys_workflow_instances
    WHERE ${isOwn} AND ${isOpen(session)} GROUP BY state, standing, context_entity ORDER BY state = 'Incompatible', 1`);
  for (let start = 0; start < rows.length; start += SAMPLES_AT_ONCE) {
    const page = rows.slice(start, start + SAMPLES_AT_ONCE);
    const ids = page.map(([id]) => String(id));
    const samples = await Instance.select(session, tx.dialect.isIn(raw('id'), 'long', ids));
    for (const [id, count, standing] of page) {
      const sample = assertDefined(
        samples.find((one) => one.id === String(id)),
        'an instance',
      );
      const where = sql`${isOwn} AND state = ${sample.state} AND standing = ${String(standing)}
        AND context_entity = ${sample.context.entityId}`;
      await shareLoop();
      yield { sample, count: Number(count), where };
    }
  }
}

async function mirror(group: Group, kind: 'instance' | 'task', owner: Sql, fields: Fields): Promise<void> {
  const { schema, tx } = group.sample.session;
  const changes = Object.entries(fields).map(([name, value]) => {
    const member = memberOf(schema, kind, name);
    return sql`${schema.column(member)} = ${tx.dialect.param(member.storedAs, value)}`;
  });
  await tx.execute(sql`UPDATE ${schema.table(entityOf(schema, kind))} SET ${joinSql([...changes, RAISE_VERSION], ', ')}
    WHERE ${owner} IN (SELECT id FROM sys_workflow_instances WHERE ${group.where})`);
}

/** Has the follow-up job look at each instance, and tell its handlers of the System.WorkflowEventType. */
export async function markForFollowUp({ sample, where }: Group, event: string): Promise<void> {
  await sample.session.tx.execute(sql`UPDATE sys_workflow_instances SET follow_up = ${event} WHERE ${where}`);
}

/** Gives all the instances the state and the reason that the sample has been given. An event marks them too. */
export async function storeState(group: Group, event?: string): Promise<void> {
  const { session, state, position, taskState } = group.sample;
  const [{ schema, tx }, { before, reason }] = [session, position];
  if (hasTables(session)) {
    const fields = { State: state, Reason: reason ?? null, CanBeContinued: state === 'Incompatible' };
    await mirror(group, 'instance', raw('id'), fields);
    const owner = schema.column(memberOf(schema, 'task', 'WorkflowUserTask_Workflow'));
    await mirror(group, 'task', owner, { State: taskState });
  }
  const patched = positionWith(tx, { before, reason });
  await tx.execute(sql`UPDATE sys_workflow_instances
    SET state = ${state}, standing = ${standingOf(position)}, position = ${patched},
      follow_up = coalesce(${tx.dialect.param('text', event ?? null)}, follow_up) WHERE ${group.where}`);
}
