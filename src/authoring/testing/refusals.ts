// What a bare `expect refusal` accepts.

import type { ModelwrightError } from '../../common/errors.js';
import type { BoundStep, StepOf } from '../../mdl/microflow/bound.js';
import { withoutLocation } from '../../microflows/index.js';
import { objectsOf } from '../../objects/index.js';
import { FieldError, findRecord, type Session } from '../../records/index.js';
import { runSteps, type Scope } from './scope.js';

/** A hidden record, field or action looks like a missing one. The case's names are bound, so these are no typing errors. */
const REFUSALS = ['FORBIDDEN', 'NOT_FOUND', 'UNKNOWN_OBJECT', 'UNKNOWN_FIELD', 'UNKNOWN_ACTION'];

/** In logic those codes have other causes too, such as a host that the owner has not allowed. */
const REFUSAL_IN_LOGIC = /You may not|There is no action|names no record|has no field|outside the rules/;

/** A user is told that a hidden record is missing, so only the owner can tell the two apart. */
async function refersToHiddenRecords(owner: Session, { faults }: FieldError): Promise<boolean> {
  for (const { member, text } of faults) {
    const ids = /points at no record: (.*)/.exec(text)?.[1]?.match(/(?<=")\d+(?=")/g);
    if (!ids || !member || member.kind === 'attribute') return false;
    for (const id of ids) if (!(await findRecord(owner, member.target, id, []))) return false;
  }
  return true;
}

export async function isRefusalOfAccess(owner: Session, error: ModelwrightError, step: BoundStep): Promise<boolean> {
  const cause = withoutLocation(error);
  if (cause instanceof FieldError && (await refersToHiddenRecords(owner, cause))) return true;
  const ranLogic = step.kind === 'call' || cause !== error;
  return REFUSALS.includes(error.code) && (!ranLogic || REFUSAL_IN_LOGIC.test(cause.message));
}

/** Says why a retrieve that has just run does not count as refused, or nothing if it does. */
export async function whyNotHidden(scope: Scope, step: StepOf<'retrieve'>): Promise<string | undefined> {
  const hasFound = ({ slots }: Scope): boolean => objectsOf(slots[step.result.slot] ?? null).length > 0;
  if (hasFound(scope)) return 'it found records. To expect that some are hidden, name those in a "where".';
  if (scope.objects.run.session.permissions.grants(step.entity).length === 0) return undefined;
  const withoutRules = { ...scope, slots: [...scope.slots] };
  await runSteps(withoutRules, [step]);
  return hasFound(withoutRules) ? undefined : 'there was nothing to hide: no record matches.';
}
