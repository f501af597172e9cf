import type { DecisionRule, Participants, TaskOutcome, Voting } from '../mdl/workflows/bound.js';

const percentOf = (percent: number, whole: number): number => Math.ceil((percent * whole) / 100);

export function votesNeeded(participants: Participants, targeted: number): number {
  if (participants.kind === 'all') return targeted;
  return participants.kind === 'number' ? participants.amount : percentOf(participants.amount, targeted);
}

/** How many of `voters` votes an outcome must get to be sure of winning. */
function barOf(rule: DecisionRule, voters: number): number {
  if (rule.kind === 'threshold') return rule.unit === 'votes' ? rule.amount : percentOf(rule.amount, voters);
  return rule.kind === 'majority' || rule.kind === 'most-chosen' ? Math.floor(voters / 2) + 1 : voters;
}

export const fewestToCarry = ({ rule, awaitsAll }: Voting, voters: number): number =>
  awaitsAll ? voters : barOf(rule, voters);

/** The first outcome to get this many votes, or the fallback once none can. */
function firstToReach(
  bar: number,
  votes: readonly TaskOutcome[],
  left: number,
  fallback: TaskOutcome,
): TaskOutcome | undefined {
  const counts = new Map<TaskOutcome, number>();
  for (const vote of votes) {
    const count = (counts.get(vote) ?? 0) + 1;
    if (count >= bar) return vote;
    counts.set(vote, count);
  }
  return Math.max(0, ...counts.values()) + left < bar ? fallback : undefined;
}

function mostChosen(votes: readonly TaskOutcome[], left: number, fallback: TaskOutcome): TaskOutcome | undefined {
  const [first, second] = [...new Set(votes)]
    .map((outcome) => ({ outcome, count: votes.filter((vote) => vote === outcome).length }))
    .sort((a, b) => b.count - a.count);
  if (first && first.count > (second?.count ?? 0) + left) return first.outcome;
  return left === 0 ? fallback : undefined;
}

/** The result of the votes so far, in the order in which they were cast. Undefined while the rule has not settled it. */
export function resultOf(
  rule: Exclude<DecisionRule, { kind: 'microflow' }>,
  votes: readonly TaskOutcome[],
  needed: number,
): TaskOutcome | undefined {
  const left = Math.max(0, needed - votes.length);
  switch (rule.kind) {
    case 'veto':
      return votes.includes(rule.veto) ? rule.veto : left === 0 ? votes[0] : undefined;
    case 'consensus':
    case 'majority':
      return firstToReach(barOf(rule, votes.length + left), votes, left, rule.fallback);
    case 'threshold':
      return firstToReach(barOf(rule, needed), votes, left, rule.fallback);
    case 'most-chosen':
      return mostChosen(votes, left, rule.fallback);
  }
}
