import { ModelwrightError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { listSome } from '../../common/text.js';
import type { Caller } from '../../core/index.js';
import { domainAt } from '../../core/index.js';
import type { Session } from '../../records/index.js';
import { readChange } from '../../workspace/changes.js';
import { type Difference, differencesBetween } from '../../workspace/history.js';
import { readStages } from '../../workspace/stages.js';
import type { ChangeResult, Proposal } from '../../workspace/write-path.js';
import type { Parts } from '../parts.js';
import { hasSetSecrets } from '../secrets/history.js';
import { carryOut, type ModelOutcome } from './carry-out.js';
import type { ApplyOptions, ChangeSession, ModelWriter } from './model-writer.js';
import { findObstacles } from './obstacles.js';
import { isRefusal, type Refusal, type Reversal, reverse } from './reversal.js';
import { storeAssets } from './store-assets.js';

/** Thrown to end the write transaction, so that no writer waits during the search for blocking changes. */
class Refused extends Error {
  constructor(readonly refusal: Refusal) {
    super();
  }
}

async function explain(parts: Parts, session: Session, change: number, { error }: Refusal): Promise<ModelwrightError> {
  const obstacles = await findObstacles(parts, session, change);
  if (!obstacles) {
    const message = `Later changes are in the way of reverting change ${change}, and ${LIMITS.obstacleSearchMs} ms were not enough to find which.`;
    return new ModelwrightError('CONFLICT', message, {
      hint: 'Nothing was changed. Read the change with show_change, and write what you want as a script.',
      diagnostics: error?.diagnostics,
    });
  }
  if (obstacles.length === 0) return error ?? new ModelwrightError('CONFLICT', `Change ${change} cannot be reverted.`);
  const described = obstacles.map((one) => `change ${one.change} (${listSome(one.names, 5)})`);
  return new ModelwrightError(
    'CONFLICT',
    `Later changes are in the way of reverting change ${change}: ${listSome(described)}.`,
    {
      hint: 'Nothing was changed. Revert those first, in this order, or write the change that you want as a script. Each revert takes back all of its change, which show_change shows.',
      diagnostics: error?.diagnostics,
    },
  );
}

/** Passwords are in records, not documents, so only the reverted change's summary shows that one was changed. */
const passwordsKept = (summary: readonly string[]): string[] =>
  summary.flatMap((line) => {
    const name = /^Changed the password of demo user: (.*)/.exec(line)?.[1];
    return name === undefined ? [] : `The demo user ${name} keeps its present password`;
  });

async function proposeRevert(parts: Parts, session: ChangeSession, reverted: number): Promise<Proposal<ModelOutcome>> {
  const { tx, schema } = session;
  const { summary } = await readChange(tx, reverted);
  const differences = await differencesBetween(tx, reverted - 1, reverted);
  const made = await readStages(tx, reverted);
  const wroteRecords = made.some(({ step, filled }) => step ?? filled);
  if (differences.length === 0 && !wroteRecords && !(await hasSetSecrets(tx, reverted))) {
    throw new ModelwrightError(
      'INVALID_ARGUMENT',
      `Change ${reverted} changed no document, so it cannot be reverted: ${listSome(summary, 3)}.`,
    );
  }
  const reverseOrRefuse = async (some: readonly Difference[]): Promise<Reversal> => {
    const outcome = await reverse(parts, schema, some);
    if (isRefusal(outcome)) throw new Refused(outcome);
    return outcome;
  };
  const reversal = await reverseOrRefuse(differences);
  const stages = wroteRecords
    ? await (await import('../data-steps/undo-stages.js')).undoingStages({
        change: reverted,
        stages: made,
        caller: session.caller,
        end: reversal.next.domain,
        undoing: async (later) => (await reverseOrRefuse(later)).next.documents,
      })
    : [];
  const original = await domainAt(session, reverted - 1);
  return {
    edits: reversal.edits,
    async carryOut(stored, change) {
      const { model } = reversal.next.domain;
      const outcome = await carryOut(parts, session, {
        change,
        edits: stored,
        model,
        stages,
        reverted: { change: reverted, slots: made.flatMap(({ parked }) => parked), original },
      });
      const details = [...(outcome.details ?? []), ...passwordsKept(summary)];
      const warnings = [...reversal.warnings, ...(await storeAssets(tx, stored, new Map())), ...outcome.warnings];
      return { ...outcome, details, reverts: reverted, warnings };
    },
  };
}

/** Reverts a change, as a new change. What it parked is restored, and what it added is parked. */
export async function revertChange(
  runtime: ModelWriter,
  caller: Caller,
  change: number,
  options: ApplyOptions,
): Promise<ChangeResult<ModelOutcome>> {
  const message = options.message ?? `Revert change ${change}`;
  const { parts } = runtime;
  try {
    return await runtime.change(caller, { ...options, message }, (session) => proposeRevert(parts, session, change));
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    throw await runtime.read(caller, (session) => explain(parts, session, change, error.refusal));
  }
}
