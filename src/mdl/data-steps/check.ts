import type { Steps } from '../../common/turns.js';
import { checkInSteps } from '../check/check-model.js';
import { MDL_LIMITS } from '../limits.js';
import { domainOf } from '../model/domain.js';
import { Model } from '../model/model.js';
import { Problem, Problems } from '../problems.js';
import type { PendingModel } from '../script/pending-model.js';
import { storeUsedBuiltIns } from '../script/used-built-ins.js';
import type { Source, Span } from '../source.js';
import type { Statement } from '../syntax/statements.js';
import { bindDataStep } from './bind.js';
import type { DataStep } from './tree.js';

/** A data step of a script, with the model as the statements before it have left it. */
export interface ReachedStep extends Pick<PendingModel, 'model' | 'flows'> {
  readonly text: string;
  readonly at: Span;
  readonly renamedModules: ReadonlyMap<string, string>;
}

/** Binds the step to the pending model, and reports its problems. `count` steps came before it. */
export function reachStep(pending: PendingModel, step: DataStep & { at: Span }, count: number): ReachedStep {
  const { text, at } = step;
  if (count >= MDL_LIMITS.dataStepsPerScript)
    throw new Problem('limit', at, `A script may hold ${MDL_LIMITS.dataStepsPerScript} data steps.`);
  storeUsedBuiltIns(pending);
  const { flows, problems } = pending;
  const model = new Model(pending.preview().model);
  const { errors, warnings } = bindDataStep(domainOf(model), step, flows);
  for (const error of errors) problems.error(error);
  for (const warning of warnings) problems.warn(warning);
  return { text, at, model, flows, renamedModules: new Map(pending.renamedModules) };
}

/** For a place that has no records to run them on. */
export function refuseDataSteps(
  script: { sources: readonly Source[]; statements: readonly Statement[] },
  why: string,
): void {
  const problems = new Problems(script.sources);
  for (const { kind, at } of script.statements)
    if (kind === 'data-step') problems.error(new Problem('unsupported', at, why));
  problems.throwIfFailed();
}

/** For a script whose end is valid. A step runs on real tables, so its model must be valid too. */
export function* checkModelsAtSteps(pending: PendingModel, steps: readonly ReachedStep[]): Steps<void> {
  const { problems, removals, changedAt } = pending;
  let { base } = pending;
  for (const { model, flows, at } of steps) {
    if (problems.failed) return;
    yield* checkInSteps({ base, model, domain: domainOf(model), problems, flows, removals, changedAt });
    const message =
      'The model must be valid at a data step, and here it is not yet. Move the statements that mend the other errors above this step.';
    if (problems.failed) problems.error(new Problem('invalid-definition', at, message));
    base = model;
  }
}
