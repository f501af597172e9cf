// A user's steps in a case. Each is one call of the code behind the tool that this user would have to use.

import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../../common/text.js';
import type { BoundExpression, BoundStep, MemberChange, StepOf, ValueType } from '../../mdl/microflow/bound.js';
import { entityOf } from '../../mdl/microflow/types.js';
import { Problem } from '../../mdl/problems.js';
import { evaluateExpression } from '../../microflows/index.js';
import {
  JsonReader,
  JsonWriter,
  type LiveObject,
  type MicroflowValue,
  type ObjectContext,
  objectsOf,
  storageOf,
} from '../../objects/index.js';
import { createRecord, deleteRecord, updateRecord } from '../../records/index.js';
import { heldRecords, runSteps, type Scope } from './scope.js';

/** Does the step. The values that it needs were computed before, so whatever it throws is the application's answer. */
export type Door = () => Promise<void>;

const unfit = ({ activity }: BoundStep, message: string): Problem =>
  new Problem('invalid-microflow', activity.at, message);

/** A form leaves out the fields that the case has not set, as the user may have no right to them. */
async function toJson(objects: ObjectContext, value: MicroflowValue, type: ValueType): Promise<unknown> {
  const writer = new JsonWriter(objects, undefined, { recordsAsIds: true });
  const json = await writer.show(value, type);
  if (!isObject(json) || type.kind !== 'object') return json;
  const blank = (await writer.show(objects.space.create(type.entity), type)) as Record<string, unknown>;
  return Object.fromEntries(Object.entries(json).filter(([key, field]) => !isDeepStrictEqual(field, blank[key])));
}

/** A deleted record would be refused as a hidden one is, and so pass for a refusal. */
async function given({ objects, slots }: Scope, step: BoundStep, expression: BoundExpression): Promise<MicroflowValue> {
  const value = await evaluateExpression(objects, expression, slots);
  if (heldRecords([value]).some(({ hasRow, isNew }) => !hasRow && !isNew))
    throw unfit(step, 'The record has been deleted.');
  return value;
}

async function givenJson(scope: Scope, step: BoundStep, expression: BoundExpression): Promise<unknown> {
  return toJson(scope.objects, await given(scope, step, expression), expression.type);
}

async function dataOf(
  scope: Scope,
  step: BoundStep,
  changes: readonly MemberChange[],
): Promise<Record<string, unknown>> {
  const data: Record<string, unknown> = {};
  for (const { member, reversed, value } of changes) {
    if (reversed) throw unfit(step, `A user sets ${member.name} on the ${member.declaredIn.name.text} record.`);
    const json = await givenJson(scope, step, value);
    data[member.name] = member.kind === 'set' ? [json ?? []].flat() : json;
  }
  return data;
}

/** A record that is missing would be refused as a hidden one is, and so pass for a refusal. */
async function recordsOf(scope: Scope, step: BoundStep, subject: BoundExpression): Promise<LiveObject[]> {
  const records = objectsOf(await given(scope, step, subject));
  if (records.length === 0) throw unfit(step, 'There is no record to work on: the variable is empty.');
  return records;
}

async function fromJson(objects: ObjectContext, json: unknown, type: ValueType): Promise<MicroflowValue> {
  if (json === undefined || json === null) return null;
  if (type.kind === 'unknown') return typeof json === 'object' ? JSON.stringify(json) : (json as MicroflowValue);
  const toId = (item: unknown): unknown => (isObject(item) && 'id' in item ? item.id : item);
  return new JsonReader(objects, undefined).read('The result', type, Array.isArray(json) ? json.map(toId) : toId(json));
}

async function actionDoor(scope: Scope, step: StepOf<'call'>): Promise<Door> {
  const { objects, slots } = scope;
  if (!(await objects.run.actions()).named(step.name)) throw unfit(step, `${step.name} is excluded.`);
  const params: Record<string, unknown> = {};
  for (const { name, value } of step.arguments) params[name] = await givenJson(scope, step, value);
  return async () => {
    const result = await objects.run.callAction(step.name, params);
    objects.space.invalidate();
    if (step.result) slots[step.result.slot] = await fromJson(objects, result, step.result.type);
  };
}

export async function doorFor(scope: Scope, step: BoundStep): Promise<Door> {
  const { objects, slots } = scope;
  const { session } = objects.run;
  const written = step.kind === 'create' ? step.entity : step.kind === 'change' && entityOf(step.object.type);
  // A form is judged when an action gets it.
  if (written && storageOf(objects.space.domain, written) === 'memory') return () => runSteps(scope, [step]);
  switch (step.kind) {
    case 'create': {
      const data = await dataOf(scope, step, step.changes);
      return async () => {
        const { id } = await createRecord(session, step.entity, data);
        if (step.result) slots[step.result.slot] = (await objects.space.load(step.entity, [id]))[0] ?? null;
      };
    }
    case 'change': {
      const [records, data] = [await recordsOf(scope, step, step.object), await dataOf(scope, step, step.changes)];
      return async () => {
        for (const { entity, id } of records) await updateRecord(session, entity, id, data);
      };
    }
    case 'delete': {
      const records = await recordsOf(scope, step, step.objects);
      return async () => {
        for (const { entity, id } of records) await deleteRecord(session, entity, id);
      };
    }
    case 'commit':
      return async () => {};
    case 'call':
      return actionDoor(scope, step);
    case 'workflow': {
      const { action } = step;
      if (action.name !== 'set-outcome') throw unfit(step, 'Only the owner can do this.');
      const [task] = await recordsOf(scope, step, action.task);
      const { completeTask, findTask } = await import('../../workflows/tasks.js');
      return async () => void (await completeTask(await findTask(session, task?.id), action.outcome));
    }
    default:
      return () => runSteps(scope, [step], objects.rights);
  }
}
