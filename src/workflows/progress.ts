// Where instances stand, by the ids of steps, for a drawing.

import type { Session } from '../records/index.js';
import { groupsOf } from './groups.js';
import { historyOf, type Instance } from './instance.js';

export interface StepProgress {
  readonly mark: 'done' | 'active' | 'failed';
  readonly note: string;
}

const markOf = (states: readonly string[]): StepProgress['mark'] =>
  states.some((state) => state === 'Failed' || state === 'Incompatible') ? 'failed' : 'active';

/** How many unfinished instances are at each step. */
export async function progressOfWorkflow(session: Session, workflowId: string): Promise<Map<string, StepProgress>> {
  const counts = new Map<string, Map<string, number>>();
  for await (const { sample, count } of groupsOf(session, workflowId)) {
    const state = sample.state === 'InProgress' ? 'in progress' : sample.state;
    for (const step of new Set(sample.position.paths.map(({ activity }) => activity.step))) {
      const byState = counts.get(step) ?? new Map<string, number>();
      counts.set(step, byState.set(state, count + (byState.get(state) ?? 0)));
    }
  }
  return new Map(
    [...counts].map(([step, byState]) => {
      const note = [...byState].map(([state, count]) => `${count.toLocaleString('en')} ${state.toLowerCase()}`);
      return [step, { mark: markOf([...byState.keys()]), note: note.join(', ') }];
    }),
  );
}

/** What the instance has done since its last start, and where it is. */
export async function progressOfInstance(instance: Instance): Promise<Map<string, StepProgress>> {
  const [{ state, position }, progress] = [instance, new Map<string, StepProgress>()];
  const history = (await historyOf(instance)).filter((one) => 'state' in one);
  const sinceStart = history.slice(
    Math.max(
      0,
      history.findLastIndex(({ type }) => type === 'Start'),
    ),
  );
  for (const step of Object.keys(position.done)) progress.set(step, { mark: 'done', note: 'done' });
  for (const { step, state, outcome } of sinceStart) {
    const note = state === 'Completed' ? `done${outcome ? `: ${outcome}` : ''}` : 'aborted';
    if (state !== 'Failed') progress.set(step, { mark: 'done', note });
  }
  const failure = sinceStart.findLast((one) => one.state === 'Failed' && one.reason === position.reason);
  for (const { activity } of position.paths) {
    // A failure stops all paths, and is the fault of one.
    const own = state === 'Failed' && failure && failure.previous !== activity.number ? 'Paused' : state;
    progress.set(activity.step, { mark: markOf([own]), note: own === 'InProgress' ? 'active' : own.toLowerCase() });
  }
  return progress;
}
