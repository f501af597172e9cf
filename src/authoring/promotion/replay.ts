import { isDeepStrictEqual } from 'node:util';
import { ModelwrightError } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import { shareLoop } from '../../common/turns.js';
import type { Schema } from '../../core/index.js';
import type { Session } from '../../records/index.js';
import type { Difference } from '../../workspace/history.js';
import { idOfDifference, joinDifferences, type Stage } from '../../workspace/stages.js';
import { isRefusal, type Refusal, type Reversal, reverse } from '../changes/reversal.js';
import type { PlannedStage } from '../changes/stages.js';
import { runStep } from '../data-steps/run-step.js';
import { type StagesToUndo, undoingStages } from '../data-steps/undo-stages.js';
import type { Parts } from '../parts.js';
import { type Ids, mergeDifferences, namesakeIds, type Side, withIds } from './merge.js';
import { namesOf } from './migrated-values.js';
import { type Promoted, stagesOfStamps } from './promoted.js';
import { followClonesRenames } from './renames.js';
import { refuseReusedNames } from './reused-names.js';
import { cancelledAmong, revertedBy } from './reverts.js';
import type { SourceChange, SourceHistory } from './source.js';

const differencesIn = (stages: readonly Stage[]): Difference[] =>
  joinDifferences(stages.flatMap(({ differences }) => differences));

const opposite = ({ before, after }: Difference): Difference => ({ before: after, after: before });

const hasSteps = (stages: readonly Stage[] = []): boolean => stages.some(({ step }) => step);

/** The stamps by which this workspace may know the changes. */
const stampsOf = (changes: readonly SourceChange[]): string[] => changes.flatMap(({ stamps }) => stamps[0] ?? []);

function conflictOf(conflicts: readonly string[]): ModelwrightError {
  return new ModelwrightError(
    'CONFLICT',
    `The clone's changes conflict with this workspace's: ${listSome(conflicts)}.`,
    {
      hint: 'Nothing was changed. Make the two sides agree, or say which wins where they differ: --prefer source, or --prefer here.',
    },
  );
}

function misfitOf({ error, concerns }: Refusal, { documents }: Schema): ModelwrightError {
  const inTheWay = documents.all().flatMap((one) => (concerns(one) ? `the ${one.kind} ${one.name}` : []));
  const reasons = error?.diagnostics?.filter(({ severity }) => severity === 'error').map(({ message }) => message);
  const reason = error
    ? (reasons ?? [error.message]).slice(0, 3).join(' ')
    : `${listSome(inTheWay)} has that name, or uses it.`;
  return new ModelwrightError('CONFLICT', `The clone's changes do not fit what has changed here. ${reason}`, {
    hint: 'Nothing was changed. Change that here or on the clone, for example by making the same rename on both, and promote again.',
  });
}

/** A step names what it uses. Throws if such a name means another element here than it did on the clone. */
async function refuseStepsReusedNames(
  session: Session,
  meant: readonly string[],
  used: readonly string[],
  where: string,
): Promise<void> {
  const namesOnlyIn = async (some: readonly string[], others: readonly string[]): Promise<string[]> => {
    const names: string[] = [];
    for (const slot of session.schema.layout.live())
      if (some.includes(slot.element) && !others.includes(slot.element)) names.push(...(await namesOf(session, slot)));
    return names;
  };
  const missed = await namesOnlyIn(meant, used);
  const reused = missed.length > 0 && (await namesOnlyIn(used, meant)).find((name) => missed.includes(name));
  if (!reused) return;
  throw new ModelwrightError(
    'CONFLICT',
    `The data step ${where} names ${reused}, and that name has gone to another element here.`,
    {
      hint: 'Nothing was changed. On the clone, revert that change, make the same rename, and apply the step again.',
    },
  );
}

/** Plans the stages that replay a clone's changes, in memory, without looking at any record. */
export class Replay {
  readonly stages: PlannedStage[] = [];
  /** The schema that the stages so far lead to, still with the old table layout. */
  schema: Schema;
  readonly #parts: Parts;
  readonly #session: Session;
  readonly #source: SourceHistory;
  readonly #promoted: Promoted;
  readonly #prefer: Side | undefined;
  #ids: Ids;
  /** What did not fit when it was its turn. It is tried again with the next change, which may have mended it. */
  #postponed: { differences: Difference[]; reverted?: PlannedStage['reverted']; error: ModelwrightError } | undefined;

  constructor(
    parts: Parts,
    session: Session,
    { source, promoted, prefer }: { source: SourceHistory; promoted: Promoted; prefer?: Side },
  ) {
    this.#source = source;
    this.#parts = parts;
    this.#session = session;
    this.#promoted = promoted;
    this.#prefer = prefer;
    this.#ids = promoted.ids;
    this.schema = session.schema;
  }

  idHere(id: string): string {
    return this.#ids[id] ?? id;
  }

  async plan(changes: readonly SourceChange[]): Promise<void> {
    const cancelled = cancelledAmong(changes, this.#source.changes);
    const whole = differencesIn(changes.flatMap(({ stages }) => stages));
    const lasting = new Set(whole.map(idOfDifference));
    for (const change of changes) {
      if (cancelled.has(change)) {
        // A revert keeps a module that later changes have put things into.
        const modules = differencesIn(change.stages).filter(
          ({ before, after }) => !before && after?.kind === 'module' && lasting.has(after.id),
        );
        await this.#advance(change, modules);
      } else await this.#make(change, change);
    }
    this.#requireFit();
    // A document that only the clone has changed ends exactly as it is there, in whatever order its parts came.
    const [start, { documents }] = [this.#session.schema.documents, this.schema];
    const exact = whole
      .map((difference) => withIds(difference, this.#ids))
      .filter((one) => isDeepStrictEqual(start.get(idOfDifference(one)), one.before))
      .map((one) => ({ before: one.after, after: documents.get(idOfDifference(one)) }));
    const { next } = await this.#undoing(exact);
    this.schema = next;
    refuseReusedNames(
      [this.#session.schema.domain, next.domain],
      new Set([...lasting].map((id) => this.idHere(id))),
      new Map([...this.#source.idsByName].map(([name, id]) => [name, this.idHere(id)])),
    );
  }

  #requireFit(): void {
    if (this.#postponed) throw this.#postponed.error;
  }

  async #undoing(differences: readonly Difference[], schema = this.schema): Promise<Reversal> {
    const outcome = await reverse(this.#parts, schema, differences);
    if (isRefusal(outcome)) throw misfitOf(outcome, schema);
    return outcome;
  }

  /** Does what `change` did, and records that as the work of `as`. */
  async #make(change: SourceChange, as: SourceChange): Promise<void> {
    if (change.reverts === undefined) {
      for (const stage of change.stages) await this.#replay(as, stage);
      return;
    }
    const reverted = revertedBy(change, this.#source.changes);
    const made = await stagesOfStamps(this.#session, this.#promoted, [change.reverts, ...stampsOf(reverted)]);
    const redone = reverted.length === 1 ? reverted.flatMap((one) => revertedBy(one, this.#source.changes)) : [];
    if (!hasSteps(made?.stages) && redone.some(({ stages }) => hasSteps(stages))) {
      // The revert of a revert, whose data steps may never have run here. Then they have no writes to bring back.
      const ran = await stagesOfStamps(this.#session, this.#promoted, stampsOf(redone));
      if (ran?.isReverted || !hasSteps(ran?.stages)) {
        for (const one of redone) await this.#make(one, as);
        return;
      }
    }
    await this.#revert(as, differencesIn(change.stages), made?.isReverted ? undefined : made);
  }

  async #replay(change: SourceChange, { differences, step }: Stage): Promise<void> {
    const where = `of the clone's change ${change.change}`;
    const work: PlannedStage['work'] =
      step &&
      (async (session) => {
        const outcome = await runStep(session, step.text, where);
        await refuseStepsReusedNames(
          session,
          (step.uses ?? []).map((id) => this.idHere(id)),
          outcome.step?.uses ?? [],
          where,
        );
        return outcome;
      });
    await this.#advance(change, differences, { work });
    if (step) this.#requireFit();
  }

  /** The clone has reverted a change that this workspace has too. What its data steps wrote here is taken back. */
  async #revert(
    change: SourceChange,
    differences: readonly Difference[],
    made?: Pick<StagesToUndo, 'change' | 'stages'>,
  ): Promise<void> {
    const reverted = made && { change: made.change, slots: made.stages.flatMap(({ parked }) => parked) };
    const from = this.schema;
    await this.#advance(change, differences, { reverted });
    if (!made?.stages.some(({ step, filled }) => step ?? filled)) return;
    this.#requireFit();
    const undoing = await undoingStages({
      ...made,
      caller: this.#session.caller,
      end: this.schema.domain,
      undoing: async (later) => (await this.#undoing(later, from)).next.documents,
    });
    this.stages.splice(-1, 0, ...undoing.map((stage) => ({ ...stage, ...this.#about(change) })));
  }

  #about({ change, stamps, reverts }: SourceChange, ids?: Ids): Pick<PlannedStage, 'origin' | 'title'> {
    return { origin: { stamps, reverts, ids }, title: `The clone's change ${change}` };
  }

  /** Adds one stage, which makes the differences if they fit. */
  async #advance(change: SourceChange, own: readonly Difference[], more: PlannedStage = {}): Promise<void> {
    await shareLoop();
    const { documents } = this.schema;
    const reverted = more.reverted ?? this.#postponed?.reverted;
    const all = [...(this.#postponed?.differences ?? []), ...own.map((difference) => withIds(difference, this.#ids))];
    const ids = namesakeIds(documents, all);
    this.#ids = { ...this.#ids, ...ids };
    const differences = joinDifferences(all.map((difference) => withIds(difference, ids)));
    const { merged, conflicts } = mergeDifferences(documents, differences, this.#prefer);
    if (conflicts.length === 0)
      merged.push(...(await followClonesRenames(this.#parts, this.schema, merged, this.#source.texts)));
    const outcome = conflicts.length === 0 && (await reverse(this.#parts, this.schema, merged.map(opposite)));
    if (!outcome || isRefusal(outcome)) {
      const error = outcome ? misfitOf(outcome, this.schema) : conflictOf(conflicts);
      const lacking = differences.filter((one) => !isDeepStrictEqual(documents.get(idOfDifference(one)), one.after));
      this.#postponed = { differences: lacking, reverted, error };
      this.stages.push(this.#about(change, ids));
      return;
    }
    this.#postponed = undefined;
    this.schema = outcome.next;
    this.stages.push({ ...more, ...this.#about(change, ids), documents: outcome.next.documents, reverted });
  }
}
