import { FROM_COLUMN, type Schema, TO_COLUMN } from '../core/index.js';
import type { Entity } from '../mdl/model/elements.js';
import { type Page, type PageRequest, readPage, type Session, tableList, withIds } from '../records/index.js';
import { queryColumn } from '../storage/database.js';
import { and, FALSE, joinSql, or, raw, type Sql, sql, TRUE } from '../storage/sql.js';
import { contextEntityOf } from './fit.js';
import { Instance } from './instance.js';
import { entityOf, memberOf, select } from './system-records.js';
import { assigneesOf } from './task-records.js';
import { taskIn } from './tasks.js';
import { fewestToCarry } from './voting.js';

export interface ListedTask {
  readonly id: string;
  readonly name: string | null;
  readonly description?: string;
  readonly workflow: string;
  readonly workflowId: string;
  readonly outcomes: readonly string[];
  readonly startTime: string;
  readonly dueDate?: string;
  /** Whether the caller has taken it or, for the owner, anyone has. */
  readonly assigned: boolean;
  /** Only for a multi user task. `needed` like votes, `of` so many participants, carry an outcome. */
  readonly votes?: { readonly given: number; readonly needed?: number; readonly of?: number };
  /** No right has been checked for it. */
  readonly context?: { readonly entity: Entity; readonly id: string };
}

const ID = raw('t.id');
const column = (schema: Schema, name: string): Sql => sql`t.${schema.column(memberOf(schema, 'task', name))}`;

/** It starts from the user's own links, so the tasks of others cost nothing. */
function awaitsCaller({ schema, caller, permissions, tx }: Session): Sql {
  if (caller.kind !== 'user') return permissions.isUnrestricted ? TRUE : FALSE;
  const [me, from, to] = [tx.dialect.param('long', caller.userId), raw(FROM_COLUMN), raw(TO_COLUMN)];
  const ofTask = (name: string) => memberOf(schema, 'task', `WorkflowUserTask_${name}`);
  const holders = (name: string, isTarget: Sql): Sql =>
    sql`SELECT ${from} FROM ${schema.links(ofTask(name))} WHERE ${isTarget}`;
  const myGroups = sql`SELECT ${from} FROM ${schema.links(memberOf(schema, 'group', 'WorkflowGroup_User'))}
    WHERE ${to} = ${me}`;
  const [tasks, assignee] = [schema.table(entityOf(schema, 'task')), ofTask('Assignee')];
  const assigned = sql`${holders('Assignees', sql`${to} = ${me}`)}
    UNION SELECT id FROM ${tasks} WHERE ${schema.column(assignee)} = ${me}`;
  const targeted = [holders('TargetUsers', sql`${to} = ${me}`), holders('TargetGroups', sql`${to} IN (${myGroups})`)];
  const ofVote = (name: string): Sql => schema.column(memberOf(schema, 'vote', `WorkflowUserTaskOutcome_${name}`));
  return and([
    sql`${ID} IN (${joinSql([assigned, ...targeted], ' UNION ')})`,
    or([
      sql`${column(schema, 'CompletionType')} <> 'Single'`,
      sql`(${column(schema, assignee.name)} IS NULL AND NOT EXISTS (${holders('Assignees', sql`${from} = ${ID}`)}))`,
      sql`${ID} IN (${assigned})`,
    ]),
    sql`NOT EXISTS (SELECT 1 FROM ${schema.table(entityOf(schema, 'vote'))}
      WHERE ${ofVote('WorkflowUserTask')} = ${ID} AND ${ofVote('User')} = ${me})`,
  ]);
}

async function loadTasks(session: Session, ids: readonly string[]): Promise<ListedTask[]> {
  const { caller, tx } = session;
  const records = await select(session, 'task', withIds(session, ids));
  const owners = records.map(({ fields }) => String(fields.WorkflowUserTask_Workflow));
  const instances = await Instance.select(session, tx.dialect.isIn(raw('id'), 'long', owners));
  const listed: ListedTask[] = [];
  for (const [index, { id, fields }] of records.entries()) {
    const task = taskIn(
      instances.find((one) => one.id === owners[index]),
      id,
    );
    if (!task) continue;
    const { instance, path, step } = task;
    const [assignees, entity] = [await assigneesOf(session, id), contextEntityOf(instance)];
    listed.push({
      id,
      name: fields.Name?.toString() ?? null,
      description: fields.Description?.toString(),
      workflow: instance.definition.element.name.text,
      workflowId: instance.id,
      outcomes: step.outcomes.map(({ value }) => value),
      startTime: String(fields.StartTime),
      dueDate: fields.DueDate?.toString(),
      assigned: assignees.some((user) => caller.kind !== 'user' || user === caller.userId),
      votes: step.voting && {
        given: path.votes?.length ?? 0,
        needed: path.needed && fewestToCarry(step.voting, path.needed),
        of: path.needed,
      },
      context: entity && { entity, id: instance.context.id },
    });
  }
  return listed;
}

const taskTable = (schema: Schema): Sql => sql`${schema.table(entityOf(schema, 'task'))} t`;

function isAwaited(session: Session): Sql {
  const { schema } = session;
  // Logic could make such records before workflows ran.
  const hasInstance = sql`EXISTS (SELECT 1 FROM sys_workflow_instances i WHERE i.id = ${column(schema, 'WorkflowUserTask_Workflow')})`;
  return and([awaitsCaller(session), sql`${column(schema, 'State')} = 'InProgress'`, hasInstance]);
}

/** A query for the ids of what `listTasks` lists. */
export const awaitedTaskIds = (session: Session): Sql =>
  session.schema.domain.hasWorkflows
    ? sql`SELECT ${ID} FROM ${taskTable(session.schema)} WHERE ${isAwaited(session)}`
    : raw('SELECT 0');

/** The tasks that wait for the caller, oldest first: not those that another has taken, or that it has voted in. The owner gets all. */
export async function listTasks(session: Session, request: PageRequest): Promise<Page<ListedTask>> {
  const { schema, tx } = session;
  if (!schema.domain.hasWorkflows) return { items: [], total: 0, rest: async () => ({}) };
  const from = taskTable(schema);
  return readPage(session, request, () =>
    tableList<ListedTask>(session, {
      name: 'tasks',
      from,
      id: ID,
      where: isAwaited(session),
      order: [{ sql: ID, type: 'long', descending: false, isId: true }],
      keysOf: ({ id }) => [id],
      load: async (where) => loadTasks(session, await queryColumn(tx, sql`SELECT ${ID} FROM ${from} WHERE ${where}`)),
    }),
  );
}
