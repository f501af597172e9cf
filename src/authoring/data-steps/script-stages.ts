import { shorten } from '../../common/text.js';
import type { ReachedStep } from '../../mdl/data-steps/check.js';
import type { Element } from '../../mdl/model/elements.js';
import { Model } from '../../mdl/model/model.js';
import { removedNames } from '../../mdl/plan/members.js';
import { planChanges } from '../../mdl/plan/plan.js';
import { bareKey } from '../../mdl/problems.js';
import type { Session } from '../../records/index.js';
import type { Edit } from '../../workspace/documents.js';
import { listStages } from '../../workspace/stages.js';
import { editOf } from '../changes/edits.js';
import { followRenames, renamesOf } from '../changes/other-languages.js';
import type { PlannedStage } from '../changes/stages.js';
import type { Parts } from '../parts.js';
import { requireStepRights } from './rights.js';
import { runStep } from './run-step.js';

function withoutNewRequirement(element: Element, earlier: Element | undefined): Element {
  if (element.kind === 'association')
    return earlier?.kind === 'association' && earlier.required ? element : { ...element, required: undefined };
  if (element.kind !== 'entity') return element;
  const required = earlier?.kind === 'entity' ? earlier.attributes.filter((one) => one.required) : [];
  const ids = new Set(required.map(({ name }) => earlier?.memberIds.get(bareKey(name.text))));
  const attributes = element.attributes.map((one) =>
    ids.has(element.memberIds.get(bareKey(one.name.text))) ? one : { ...one, required: undefined },
  );
  return { ...element, attributes };
}

/** A new `not null` counts from the end of the script, so that a step can fill what it requires. */
function withoutNewRequirements(base: Model, model: Model): Model {
  const result = new Model(model);
  for (const element of model.notIn(base)) result.put(withoutNewRequirement(element, base.byId(element.id)));
  return result;
}

/** The last change that ran each data step, by the step's text, unless it has been taken back since. */
async function earlierRuns({ tx, schema }: Session): Promise<Map<string, number>> {
  const runs = new Map<string, number>();
  for (const { change, step } of await listStages(tx, 0, schema.version)) {
    if (step?.isUndone) runs.delete(step.text);
    else if (step) runs.set(step.text, change);
  }
  return runs;
}

/**
 * A stage for each data step of a script. `mayBeRepeated` is set for a script whose other statements have all been
 * applied already, so that its steps may have been too.
 */
export async function stagesOfScript(
  parts: Parts,
  session: Session,
  steps: readonly ReachedStep[],
  mayBeRepeated: boolean,
): Promise<PlannedStage[]> {
  requireStepRights(session.caller);
  const { schema } = session;
  const base = schema.domain.model;
  const earlier = mayBeRepeated ? await earlierRuns(session) : undefined;
  const stages: PlannedStage[] = [];
  for (const { model, renamedModules, text, at } of steps) {
    const changes = planChanges(base, withoutNewRequirements(base, model));
    const renames = renamesOf(removedNames(changes), renamedModules);
    const edits: Edit[] = [...changes.map(editOf), ...(await followRenames(parts, schema, renames))];
    const where = `on line ${at.source.locate(at.offset).line}${at.source.file ? ` of ${at.source.file}` : ''}`;
    stages.push({
      documents: schema.documents.with(edits),
      async work(inStage) {
        const [outcome, ranIn] = [await runStep(inStage, text, where), earlier?.get(text)];
        if (ranIn === undefined || !outcome.step?.writes) return outcome;
        return { ...outcome, risks: [`changes records again with a data step of change ${ranIn}: ${shorten(text)}`] };
      },
    });
  }
  return stages;
}
