import type { Diagnostic } from '../../common/diagnostic.js';
import { shareLoop } from '../../common/turns.js';
import type { Schema } from '../../core/index.js';
import { Secrets } from '../../core/index.js';
import { watchKeys } from '../../identity/index.js';
import { MDL_LANGUAGE } from '../../mdl/documents.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { Model } from '../../mdl/model/model.js';
import { accessChanges } from '../../mdl/plan/access.js';
import { detailsOf, settingDetails } from '../../mdl/plan/details.js';
import { removedNames } from '../../mdl/plan/members.js';
import { describeChange, type ElementChange, planChanges } from '../../mdl/plan/plan.js';
import type { Edit } from '../../workspace/documents.js';
import type { ChangeEffects } from '../../workspace/write-path.js';
import { warnOfHoles } from '../insight/access-holes.js';
import type { Parts } from '../parts.js';
import { revertSecrets } from '../secrets/history.js';
import type { SecretMover } from '../secrets/mover.js';
import { warnOfUnset } from '../secrets/uses.js';
import type { ChangeSession } from './model-writer.js';
import { checkOtherUses, followModules } from './other-languages.js';
import { type PlannedStage, Stages } from './stages.js';
import { warnOfWaitingJobs } from './waiting-jobs.js';
import { checkOtherDocuments, describeEdit } from './write-documents.js';

export interface ModelOutcome extends ChangeEffects {
  readonly warnings: readonly Diagnostic[];
}

export interface NextVersion {
  readonly change: number;
  /** The edits, as read back from storage. */
  readonly edits: readonly Edit[];
  /** The checked model that they give. */
  readonly model: Model;
  /** How the model differs from the session's, if the caller has already computed that. */
  readonly plan?: readonly ElementChange[];
  /** The passwords of demo users, by name. */
  readonly passwords?: ReadonlyMap<string, string>;
  /** Holds the credentials that were moved out of the documents. */
  readonly mover?: SecretMover;
  /** Is given the schema that results, in a dry run too. */
  readonly inspect?: (next: Schema) => Promise<void>;
  /** The states that the change goes through before it reaches this one. */
  readonly stages?: readonly PlannedStage[];
  /** The change that this one reverts, and the model before that change. */
  readonly reverted?: NonNullable<PlannedStage['reverted']> & { readonly original: Domain };
}

/**
 * Brings the tables and the records in line with the next version's documents, and says what that did. Every script,
 * revert, import and promotion ends here, so this is where a change is judged as a whole.
 */
export async function carryOut(parts: Parts, session: ChangeSession, version: NextVersion): Promise<ModelOutcome> {
  const { tx, schema: previous } = session;
  const { change, edits, model, passwords = new Map(), reverted, stages: earlier = [] } = version;
  const changes = version.plan ?? planChanges(previous.domain.model, model);
  const keyChanges = await watchKeys(session);
  const ofSecrets = reverted
    ? await revertSecrets(tx, reverted.change, change)
    : { summary: (await version.mover?.store(tx, change)) ?? [], warnings: version.mover?.warnings ?? [] };
  const secrets = await Secrets.read(tx);

  const stages = new Stages(session, { version: change, secrets }, passwords);
  for (const stage of earlier) await stages.enter(stage);
  const last = { documents: previous.documents.with(edits), reverted };
  const inNext = await stages.enter(last, model, earlier.length === 0 ? changes : undefined);
  await stages.store();

  const next = inNext.schema;
  const warnings = [
    ...(await checkOtherUses(parts, { previous, next }, removedNames(changes))),
    ...(await checkOtherDocuments(parts, next, edits)),
    ...ofSecrets.warnings,
    ...(await warnOfUnset(parts, edits, secrets)),
    ...(await warnOfWaitingJobs(tx, previous, next, edits)),
    ...warnOfHoles(previous, next, changes),
  ];
  await followModules(parts, session, edits, removedNames(changes));
  const ofWorkflows =
    next.domain.hasWorkflows || previous.domain.hasWorkflows
      ? await (await import('../../workflows/review.js')).reviewInstances(
          { ...inNext, now: session.now },
          previous,
          changes,
        )
      : { values: [], risks: [] };
  if ([previous, next].some((schema) => schema.domain.model.all('scheduled event').length > 0))
    await (await import('../../jobs/schedules/plan.js')).planSchedules({ ...inNext, now: session.now }, previous);
  await version.inspect?.(next);
  await shareLoop();
  const access = accessChanges(previous.domain, next.domain, changes, reverted?.original);
  // A script states what it grants, but a revert does not. So only a revert needs `confirm` to widen access.
  const widened = reverted === undefined ? [] : access.filter(({ widens }) => widens);
  const otherEdits = edits.filter(({ document }) => document.language !== MDL_LANGUAGE);
  return {
    summary: [
      ...changes.map(describeChange),
      ...otherEdits.map((edit) => describeEdit(previous.documents, edit)),
      ...ofSecrets.summary,
      ...stages.summary,
      ...(await keyChanges(inNext)),
    ],
    details: [...detailsOf(changes), ...settingDetails(previous.settings, next.settings, next.workspaceZone)],
    values: [...stages.values, ...ofWorkflows.values],
    access: access.map(({ text }) => text),
    losses: stages.losses,
    risks: [...stages.risks, ...ofWorkflows.risks, ...widened.map(({ text }) => `widens access: ${text}`)],
    warnings,
  };
}
