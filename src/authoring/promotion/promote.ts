import type { Diagnostic } from '../../common/diagnostic.js';
import { ModelwrightError } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import { type Caller, howToSet } from '../../core/index.js';
import { MDL_LANGUAGE } from '../../mdl/documents.js';
import type { Domain } from '../../mdl/model/domain.js';
import { SCHEDULE_PAUSE } from '../../storage/schedule-pauses.js';
import type { Document, Edit } from '../../workspace/documents.js';
import { readLineage } from '../../workspace/lineage.js';
import { writeNote } from '../../workspace/notes.js';
import type { ChangeResult, Proposal } from '../../workspace/write-path.js';
import { carryOut, type ModelOutcome } from '../changes/carry-out.js';
import type { ApplyOptions, ChangeSession, ModelWriter } from '../changes/model-writer.js';
import { differencesOfLibraries, editsOf } from '../changes/stages.js';
import { storeAssets } from '../changes/store-assets.js';
import { moverFor } from '../changes/write-documents.js';
import type { Parts } from '../parts.js';
import type { Side } from './merge.js';
import { unmigratedValues } from './migrated-values.js';
import { type Promoted, readPromoted } from './promoted.js';
import { Replay } from './replay.js';
import { readSource, type SourceChange, type SourceHistory } from './source.js';
import { readStamps } from './stamps.js';

export interface PromoteOptions extends ApplyOptions {
  /** The side that wins where both have changed the same part of a document. */
  readonly prefer?: Side;
  /** The clone's last change to promote. */
  readonly until?: number;
  /** Also promotes the changes whose promotion has been reverted here. */
  readonly again?: boolean;
}

const warning = (code: string, message: string, hint?: string): Diagnostic => ({
  severity: 'warning',
  code,
  message,
  ...(hint && { hint }),
});

function describeChanges(changes: readonly SourceChange[]): string {
  const [first, last] = [changes[0]?.change, changes.at(-1)?.change];
  return first === last ? `change ${first}` : `changes ${first} to ${last}`;
}

const documentsOfKind = (edits: readonly Edit[], kind: string): Document[] =>
  edits.flatMap(({ document, removed }) =>
    !removed && document.language === MDL_LANGUAGE && document.kind === kind ? document : [],
  );

/** Names the secrets that were set on the clone, apart from those that the change has warned of already. */
function secretsLeft(
  source: SourceHistory,
  pending: readonly SourceChange[],
  warned: readonly Diagnostic[],
): Diagnostic[] {
  const secrets = source.secrets.filter(({ change }) => pending.some((one) => one.change === change));
  return [...new Set(secrets.map(({ name }) => name))]
    .filter((name) => !warned.some(({ hint }) => hint === howToSet(name)))
    .map((name) =>
      warning('secret', `The secret ${name} was set on the clone, and its value stays there.`, howToSet(name)),
    );
}

function passwordsLeft(edits: readonly Edit[]): Diagnostic[] {
  const users = documentsOfKind(edits, 'demo user').map(({ name }) => name);
  return users.length > 0
    ? [warning('secret', `The passwords of demo users stay on the clone: ${listSome(users)}.`)]
    : [];
}

/** An event that is paused on the clone must not start here. It may stem from an import, or from before an upgrade. */
async function carryPauses(
  { tx, schema }: ChangeSession,
  replay: Replay,
  { pauses }: SourceHistory,
): Promise<Diagnostic[]> {
  if (pauses.size === 0) return [];
  const { startedEvents } = await import('../../jobs/schedules/manage.js');
  const reasons = new Map([...pauses].map(([id, reason]) => [replay.idHere(id), reason]));
  const paused = startedEvents(schema, replay.schema).filter(({ id }) => reasons.has(id));
  for (const { id } of paused) await writeNote(tx, SCHEDULE_PAUSE + id, reasons.get(id) ?? null);
  return paused.map(({ name: { text } }) =>
    warning(
      'not-run',
      `The schedule ${text} is paused, as on the clone.`,
      `"modelwright schedules resume ${text}" starts it.`,
    ),
  );
}

async function refuseUnmigrated(
  session: ChangeSession,
  next: Domain,
  source: SourceHistory,
  pending: readonly SourceChange[],
): Promise<void> {
  const coming = pending.flatMap(({ stages }) => stages);
  const missed = await unmigratedValues(session, next, source.migrated, coming);
  if (missed.length === 0) return;
  const message = `The clone moved values before it dropped them, and no data step does that here: ${listSome(missed)}.`;
  throw new ModelwrightError('MIGRATION_REFUSED', message, {
    hint: 'Nothing was changed. On the clone, revert the drop, and apply it again in a script with a data step before it. Or promote --until the change before the drop, and move the values here. If none need to move, drop them here first.',
  });
}

/** Splits the clone's changes that this workspace lacks from those that it has had, and has reverted. */
function sortOut({ changes }: SourceHistory, { places }: Promoted, again = false) {
  const placeOf = ({ stamps: [stamp = ''] }: SourceChange) => places.get(stamp);
  const isReverted = (change: SourceChange): boolean => placeOf(change)?.isReverted === true && !placeOf(change)?.isOwn;
  const pending = changes.filter((change) => !placeOf(change) || (again && isReverted(change)));
  return { pending, reverted: again ? [] : changes.filter(isReverted) };
}

async function proposePromotion(
  parts: Parts,
  session: ChangeSession,
  source: SourceHistory,
  { prefer, again }: PromoteOptions,
): Promise<Proposal<ModelOutcome>> {
  const promoted = await readPromoted(session);
  const { pending, reverted } = sortOut(source, promoted, again);
  const ofReverted =
    reverted.length > 0
      ? `The promotion of the clone's ${describeChanges(reverted)} was reverted here, and only --again repeats it.`
      : undefined;
  const replay = new Replay(parts, session, { source, promoted, prefer });
  try {
    await replay.plan(pending);
    await refuseUnmigrated(session, replay.schema.domain, source, pending);
  } catch (error) {
    if (!(error instanceof ModelwrightError) || !ofReverted) throw error;
    throw new ModelwrightError(error.code, `${error.message} ${ofReverted}`, { hint: error.hint });
  }
  const edits = editsOf(differencesOfLibraries(session.schema.documents, replay.schema.documents));
  // The secret of a renamed constant follows it, with the value that it has here.
  const mover = await moverFor(parts, session, []);
  mover.from(documentsOfKind(edits, 'constant'));
  return {
    edits,
    async carryOut(stored, change) {
      const ofPauses = await carryPauses(session, replay, source);
      const outcome = await carryOut(parts, session, {
        change,
        edits: stored,
        model: replay.schema.domain.model,
        stages: replay.stages,
        mover,
      });
      const hasContent = pending.some(({ stages }) => stages.some(({ differences, step }) => step ?? differences[0]));
      return {
        ...outcome,
        summary: hasContent ? [`Promoted ${describeChanges(pending)} of ${source.name}`, ...outcome.summary] : [],
        warnings: [
          ...(ofReverted ? [warning('no-effect', ofReverted)] : []),
          ...secretsLeft(source, pending, outcome.warnings),
          ...passwordsLeft(stored),
          ...ofPauses,
          ...(await storeAssets(session.tx, stored, source.assets)),
          ...outcome.warnings,
        ],
      };
    },
  };
}

/** Replays the changes that a clone has made, and that this workspace has not had yet, as one change. */
export async function promote(
  runtime: ModelWriter,
  caller: Caller,
  target: string,
  options: PromoteOptions = {},
): Promise<ChangeResult<ModelOutcome>> {
  const { prefer, until } = options;
  if (prefer !== undefined && prefer !== 'source' && prefer !== 'here')
    throw new ModelwrightError('INVALID_ARGUMENT', 'prefer is "source" or "here".');
  if (until !== undefined && !(Number.isInteger(until) && until > 0))
    throw new ModelwrightError('INVALID_ARGUMENT', 'until is the number of a change of the clone.');
  const here = await runtime.read(caller, async ({ tx }) => ({
    lineage: await readLineage(tx),
    stamps: new Set((await readStamps(tx)).map(({ stamp }) => stamp)),
  }));
  const source = await readSource(runtime.parts, target, here, until);
  return runtime.change(caller, options, (session) => proposePromotion(runtime.parts, session, source, options));
}
