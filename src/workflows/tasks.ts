// What people do with a user task.

import { assertDefined, ModelwrightError } from '../common/errors.js';
import { didYouMean } from '../common/near-name.js';
import { quote, sameName } from '../common/text.js';
import { userIdOf } from '../core/index.js';
import type { TaskOutcome, WorkflowStepOf } from '../mdl/workflows/bound.js';
import { findRecord, readId, type Session, type User } from '../records/index.js';
import { conflictOf } from './fit.js';
import { Instance, wake } from './instance.js';
import { finishStep } from './moves.js';
import type { Path } from './position.js';
import { entityOf, fieldsOf } from './system-records.js';
import { assigneesOf, enabledAmong, entitledTo, recordVote, setAssignees } from './task-records.js';
import { resultOf, votesNeeded } from './voting.js';

export interface OpenTask {
  readonly id: string;
  readonly instance: Instance;
  readonly path: Path;
  readonly step: WorkflowStepOf<'user-task'>;
}

export function taskIn(instance: Instance | undefined, id: string): OpenTask | undefined {
  const path = instance?.state === 'InProgress' && instance.position.paths.find(({ activity }) => activity.task === id);
  if (!instance || !path || conflictOf(instance)) return undefined;
  const step = instance.stepOf(path);
  return step.kind === 'user-task' ? { id, instance, path, step } : undefined;
}

/** A task that the caller may not read looks like a missing one. */
export async function findTask(session: Session, taskId: unknown): Promise<OpenTask> {
  const id = session.schema.domain.hasWorkflows ? readId(taskId) : undefined;
  const isVisible = id !== undefined && (await findRecord(session, entityOf(session.schema, 'task'), id, []));
  const owner = isVisible && (await fieldsOf(session, 'task', id))?.WorkflowUserTask_Workflow;
  const task = owner && taskIn(await Instance.load(session, String(owner)), id);
  if (task) return task;
  throw new ModelwrightError('NOT_FOUND', `You have no open task ${quote(taskId)}.`, {
    hint: 'Either it is not yours, or it has been completed or its workflow has stopped. list_tasks shows yours.',
  });
}

export const hasVoted = ({ votes = [] }: Path, user: string): boolean => votes.some((vote) => vote.user === user);

/** The active users who can still give an outcome. */
export async function awaitedUsers({ id, instance: { session }, path, step }: OpenTask): Promise<User[]> {
  const voters = new Set(path.votes?.map(({ user }) => user));
  const entitled = await entitledTo(session, id, step.voting !== undefined);
  return enabledAmong(
    session,
    entitled.filter((user) => !voters.has(user)),
  );
}

/** Makes the caller an assignee, if it is a user that may be one. */
export async function takeTask({ id, instance: { session }, step }: OpenTask): Promise<void> {
  const user = userIdOf(session.caller);
  const assignees = await assigneesOf(session, id);
  if (user === null || !(await entitledTo(session, id, step.voting !== undefined)).includes(user)) {
    throw assignees.length > 0 && !step.voting
      ? new ModelwrightError('CONFLICT', 'The task is assigned to someone else.')
      : new ModelwrightError('FORBIDDEN', 'Only a user whom the task targets can take it.');
  }
  if (!assignees.includes(user)) await setAssignees(session, id, [...assignees, user]);
}

/** Gives the task back to its targeted users. */
export async function releaseTask({ id, instance: { session } }: OpenTask): Promise<void> {
  const [user, assignees] = [userIdOf(session.caller), await assigneesOf(session, id)];
  if (user === null || !assignees.includes(user))
    throw new ModelwrightError('CONFLICT', 'The task is not assigned to you.');
  await setAssignees(
    session,
    id,
    assignees.filter((one) => one !== user),
  );
}

export function outcomeNamed({ outcomes }: OpenTask['step'], name: string): TaskOutcome {
  const outcome = outcomes.find(({ value }) => value === name) ?? outcomes.find(({ value }) => sameName(value, name));
  if (outcome) return outcome;
  const values = outcomes.map(({ value }) => value);
  throw new ModelwrightError('INVALID_ARGUMENT', `The task has no outcome ${quote(name)}.${didYouMean(name, values)}`, {
    hint: `Its outcomes are ${values.map(quote).join(', ')}.`,
  });
}

export const hasAllVotes = ({ votes = [], needed = Infinity }: Path): boolean => votes.length >= needed;

/** How many votes the task needs if these users and those who have voted are its participants. */
export const neededWith = ({ path, step }: OpenTask, awaited: readonly User[]): number =>
  votesNeeded(
    assertDefined(step.voting, 'a rule').participants,
    Math.max(1, (path.votes?.length ?? 0) + awaited.length),
  );

/** Ends the task if its votes settle it, and returns the result. */
export async function countVotes({ instance, path, step }: OpenTask): Promise<TaskOutcome | undefined> {
  const { rule, awaitsAll } = assertDefined(step.voting, 'a rule');
  if (!path.votes?.length || (awaitsAll && !hasAllVotes(path))) return undefined;
  if (rule.kind === 'microflow') {
    path.phase = 'deciding';
    return undefined;
  }
  const votes = path.votes.flatMap((vote) => step.outcomes.filter(({ id }) => id === vote.outcome));
  const result = resultOf(rule, votes, assertDefined(path.needed, 'a number of votes'));
  if (result) await finishStep(instance, path, result);
  return result;
}

async function vote(task: OpenTask, outcome: TaskOutcome): Promise<TaskOutcome | undefined> {
  const { instance, path } = task;
  const user = assertDefined(userIdOf(instance.session.caller) ?? undefined, 'a voter');
  if (hasVoted(path, user))
    throw new ModelwrightError('CONFLICT', 'You have given your outcome for this task already.');
  if (hasAllVotes(path)) throw new ModelwrightError('CONFLICT', 'The task has all the outcomes that it needs.');
  await recordVote(instance.session, task.id, outcome.value);
  path.votes = [...(path.votes ?? []), { user, outcome: outcome.id }];
  const awaited = await awaitedUsers(task);
  // Participants who were added meanwhile must be heard too, and one who has left does not lower the bar.
  path.needed = Math.max(path.needed ?? 0, neededWith(task, awaited));
  instance.emit('MultiUserTaskOutcomeSelected', path.activity);
  const result = await countVotes(task);
  // The engine fails an instance whose vote cannot end.
  if (!result && awaited.length === 0) await wake(instance.session, instance.id);
  return result;
}

/**
 * Gives the caller's outcome, and takes the task first if need be. The owner and the system can decide a task for one,
 * but have no vote. Returns the outcome that was given, and the task's own if that has ended it.
 */
export async function completeTask(task: OpenTask, name: string): Promise<{ outcome: string; result?: string }> {
  const { instance, path, step } = task;
  const outcome = outcomeNamed(step, name);
  const { isUnrestricted } = instance.session.permissions;
  if (isUnrestricted && step.voting)
    throw new ModelwrightError('FORBIDDEN', 'Only users can give an outcome in a multi user task.', {
      hint: 'The local owner can act as one with "as".',
    });
  if (!isUnrestricted) await takeTask(task);
  instance.noteOutsideEvent();
  let result: TaskOutcome | undefined = outcome;
  if (step.voting) {
    result = await vote(task, outcome);
  } else {
    await recordVote(instance.session, task.id, outcome.value);
    await finishStep(instance, path, outcome);
  }
  await instance.save();
  return { outcome: outcome.value, result: result?.value };
}
