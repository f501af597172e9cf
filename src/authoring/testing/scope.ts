import { groupBy } from '../../common/collections.js';
import type { BoundExpression, BoundMicroflow, BoundSteps } from '../../mdl/microflow/bound.js';
import { Activation, compileExpression, compileProgram, Programs } from '../../microflows/index.js';
import { LiveObject, type MicroflowValue, type ObjectContext, type ObjectRights } from '../../objects/index.js';

/** A case's variables, and the objects of whoever acts. */
export interface Scope {
  readonly objects: ObjectContext;
  readonly flow: BoundMicroflow;
  readonly slots: MicroflowValue[];
}

const activationOf = ({ objects, flow, slots }: Scope, rights?: ObjectRights): Activation =>
  new Activation(objects, Programs.of(objects.space.domain), flow, slots, rights);

export async function runSteps(scope: Scope, body: BoundSteps, rights?: ObjectRights): Promise<void> {
  await compileProgram({ ...scope.flow, body }).body(activationOf(scope, rights));
}

export const evaluate = async (
  scope: Scope,
  expression: BoundExpression,
  rights?: ObjectRights,
): Promise<MicroflowValue> => activationOf(scope, rights).value(compileExpression(expression));

/** The objects of stored entities that the variables hold. */
export const heldRecords = (slots: readonly MicroflowValue[]): LiveObject[] =>
  [...new Set(slots.flat())].filter((one): one is LiveObject => one instanceof LiveObject && one.storage === 'table');

/** Points the variables at this scope's own objects, with what others have written since. */
export async function refresh({ objects: { space }, slots }: Scope): Promise<void> {
  space.invalidate();
  const records = heldRecords(slots).filter(({ hasRow }) => hasRow);
  for (const [entity, own] of groupBy(records, ({ entity }) => entity))
    await space.load(
      entity,
      own.map(({ id = '' }) => id),
    );
  const stored = new Set<unknown>(records);
  const present = <Value>(value: Value): Value | LiveObject | null =>
    value instanceof LiveObject && stored.has(value) ? (space.known(value.id ?? '') ?? null) : value;
  for (const [slot, value] of slots.entries()) {
    // A list keeps its identity, as two variables may share it.
    if (Array.isArray(value)) for (const one of value.splice(0).map(present)) one && value.push(one);
    else slots[slot] = present(value);
  }
}
