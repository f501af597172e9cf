// What lies behind an instance. A jump can leave steps out by design, so only a difference between two trails counts.

import { listSome } from '../common/text.js';
import type { BoundWorkflow, BoundWorkflowStep, WorkflowBlock } from '../mdl/workflows/bound.js';
import { blocksOfStep } from '../mdl/workflows/bound-steps.js';
import { placesOf } from './outline.js';
import type { Position, Trail } from './position.js';

/** The blocks into which a step can lead its own path. */
const branchesOf = (step: BoundWorkflowStep): WorkflowBlock[] => [
  ...blocksOfStep(step),
  ...step.boundaryEvents.filter(({ interrupting }) => interrupting),
];

/** The main path, and the events that are under way beside it. */
function linesOf(workflow: BoundWorkflow, { paths }: Position): Pick<WorkflowBlock, 'steps'>[] {
  const isUnderWay = ({ id }: WorkflowBlock): boolean => paths.some(({ block }) => block === id);
  const subprocesses = workflow.eventSubprocesses.filter(isUnderWay);
  const events = [...placesOf(workflow).values()].flatMap(({ step }) => step.boundaryEvents.filter(isUnderWay));
  return [...(subprocesses.some(({ interrupting }) => interrupting) ? [] : [workflow]), ...subprocesses, ...events];
}

export function trailOf(workflow: BoundWorkflow, position: Position): Trail {
  const trail: Trail = {};
  const current = new Map(position.paths.map((path) => [path.activity.step, path]));
  const isHeldBy = ({ steps }: WorkflowBlock): boolean => steps.some(isReached);
  const isReached = (step: BoundWorkflowStep): boolean => current.has(step.id) || branchesOf(step).some(isHeldBy);

  /** Marks the step, and returns the blocks that the instance has entered. */
  function pass(step: BoundWorkflowStep): readonly WorkflowBlock[] {
    const [path, outcome, blocks] = [current.get(step.id), position.done[step.id], blocksOfStep(step)];
    if (path) {
      if (step.kind === 'user-task' && step.voting && path.needed !== undefined)
        trail[step.id] = `votes ${Object.values(step.voting.participants).join(' ')}`;
      return step.kind === 'parallel-split' && path.phase === 'waiting' ? blocks : [];
    }
    const held = branchesOf(step).find(isHeldBy);
    if (outcome === undefined) {
      trail[step.id] = 'missed';
      return held ? [held] : [];
    }
    const isSplit = step.kind === 'parallel-split';
    const entered = held ? [held] : blocks.filter(({ id }) => isSplit || id === outcome);
    trail[step.id] = isSplit || blocks.length === 0 || entered[0]?.id === outcome ? 'done' : 'diverted';
    return entered;
  }

  function walk({ steps }: Pick<WorkflowBlock, 'steps'>): void {
    const last = steps.findLastIndex(isReached);
    for (const step of last < 0 ? steps : steps.slice(0, last + 1)) pass(step).forEach(walk);
  }

  linesOf(workflow, position).forEach(walk);
  return trail;
}

/** How the part that an instance has run differs from what it was. An administrator may accept that. */
export function departureFrom(before: Trail, workflow: BoundWorkflow, position: Position): string | undefined {
  const now = trailOf(workflow, position);
  const captions = (isMeant: (was: string | undefined, is: string | undefined) => boolean): string[] =>
    [...placesOf(workflow)].flatMap(([id, { step }]) =>
      before[id] !== now[id] && isMeant(before[id], now[id]) ? step.caption : [],
    );
  const isVote = (mark: string | undefined): boolean => mark?.startsWith('votes') === true;
  const findings: [string[], (steps: string) => string][] = [
    [captions((_, is) => is === 'missed'), (steps) => `It would skip ${steps}, now in the part that it has run.`],
    [captions((_, is) => is === 'diverted'), (steps) => `Its outcome of ${steps} no longer leads to where it stands.`],
    [
      captions((was, is) => was === 'done' && !is),
      (steps) => `It has done ${steps}, no longer in the part that it has run.`,
    ],
    [
      captions((was, is) => isVote(was) && isVote(is)),
      (steps) => `${steps} now needs another number of votes, which its open task takes on only with retarget.`,
    ],
  ];
  return findings.flatMap(([steps, say]) => (steps.length > 0 ? say(listSome(steps)) : [])).join(' ') || undefined;
}
