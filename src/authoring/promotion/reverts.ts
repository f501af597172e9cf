import { ModelwrightError } from '../../common/errors.js';
import type { SourceChange } from './source.js';

// How the clone's reverts relate to the changes that they take back.

/** Several, if the clone has reverted a promotion. None, if the change is older than the clone. */
export const revertedBy = ({ reverts }: SourceChange, changes: readonly SourceChange[]): SourceChange[] =>
  changes.filter(({ stamps }) => reverts !== undefined && stamps.includes(reverts));

const stepsOf = (changes: readonly SourceChange[]) =>
  changes.flatMap(({ stages }) => stages).flatMap(({ step }) => step ?? []);

function idsWrittenBy(changes: readonly SourceChange[]): Set<string> {
  const entities = stepsOf(changes).flatMap(({ writes }) => Object.entries(writes?.entities ?? {}));
  return new Set(
    entities.flatMap(([id, { created, deleted, updated }]) => (created || deleted ? [id, ...updated] : updated)),
  );
}

function cannotSkip(revert: SourceChange, reason: string): ModelwrightError {
  const message = `The clone's change ${revert.change} is a revert that cannot be promoted with what it takes back: ${reason}.`;
  return new ModelwrightError('CONFLICT', message, {
    hint: `Nothing was changed. To get what the clone has, promote --until ${revert.change - 1}, and then the rest.`,
  });
}

/** The pending changes that take each other back. Neither is replayed, so a data step that was given up never runs here. */
export function cancelledAmong(pending: readonly SourceChange[], all: readonly SourceChange[]): Set<SourceChange> {
  const cancelled = new Set<SourceChange>();
  const pairs: [revert: SourceChange, reverted: SourceChange[]][] = [];
  for (const revert of pending.toReversed()) {
    const reverted = cancelled.has(revert) ? [] : revertedBy(revert, pending).filter((one) => !cancelled.has(one));
    if (reverted.length === 0) continue;
    if (revertedBy(revert, all).some((one) => !pending.includes(one)))
      throw cannotSkip(revert, 'this workspace has a part of that already');
    for (const one of [revert, ...reverted]) cancelled.add(one);
    pairs.push([revert, reverted]);
  }
  for (const [revert, reverted] of pairs) {
    const written = idsWrittenBy(reverted);
    const between = pending.slice(
      pending.findIndex((one) => reverted.includes(one)),
      pending.indexOf(revert),
    );
    const reader = between.find(
      (one) => !cancelled.has(one) && stepsOf([one]).some(({ uses }) => uses?.some((id) => written.has(id))),
    );
    if (reader) throw cannotSkip(revert, `a data step of change ${reader.change} used the values of that`);
  }
  return cancelled;
}
