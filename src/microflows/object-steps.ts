import type { MemberChange, StepOf } from '../mdl/microflow/bound.js';
import type { Commit } from '../mdl/microflow/tree.js';
import {
  actionFailed,
  associate,
  associateAsCaller,
  createAsCaller,
  deleteAsCaller,
  LiveObject,
  objectsOf,
  requireWritable,
  setAsCaller,
} from '../objects/index.js';
import type { Activation, CompiledStep } from './activation.js';
import { compileExpression } from './expressions/compile.js';

type ApplyChanges = (call: Activation, object: LiveObject) => Promise<void>;

/** The changes are made in order, so a value can use the members that were set before it. */
function compileChanges(changes: readonly MemberChange[], commit: Commit): ApplyChanges {
  const compiled = changes.map((change) => ({ ...change, evaluate: compileExpression(change.value) }));
  return async (call, object) => {
    const { context, rights } = call;
    const { space, lifecycle } = context;
    for (const { member, reversed, evaluate } of compiled) {
      const pending = call.value(evaluate);
      const value = pending instanceof Promise ? await pending : pending;
      if (member.kind === 'attribute') {
        if (rights) await setAsCaller(context, object, member, value);
        else space.set(object, member, value);
      } else if (rights) {
        await associateAsCaller(context, object, { member, reversed }, objectsOf(value));
      } else {
        await associate(space, object, { member, reversed }, objectsOf(value));
      }
    }
    if (commit !== 'no') await lifecycle.commit([object], commit === 'with events');
  };
}

export function createStep({ entity, result, changes, commit }: StepOf<'create'>): CompiledStep {
  const applyChanges = compileChanges(changes, commit);
  return async (call) => {
    const object = await (call.rights ? createAsCaller(call.context, entity) : call.context.lifecycle.create(entity));
    if (object) await applyChanges(call, object);
    if (result) call.slots[result.slot] = object;
  };
}

export function changeStep(step: StepOf<'change'>): CompiledStep {
  const [subject, applyChanges] = [compileExpression(step.object), compileChanges(step.changes, step.commit)];
  return async (call) => {
    const object = await call.value(subject);
    if (!(object instanceof LiveObject)) throw actionFailed('The object to be changed is empty.');
    if (step.changes.length > 0) requireWritable(object.entity);
    await applyChanges(call, object);
  };
}

export function lifecycleStep(step: StepOf<'commit' | 'delete' | 'rollback'>): CompiledStep {
  const subject = compileExpression(step.objects);
  return async (call) => {
    const { lifecycle } = call.context;
    const objects = objectsOf(await call.value(subject));
    if (step.kind === 'commit') {
      await lifecycle.commit(objects, step.events);
    } else if (step.kind === 'delete') {
      await (call.rights ? deleteAsCaller(call.context, objects) : lifecycle.delete(objects, { asCaller: false }));
    } else {
      await lifecycle.rollBack(objects);
    }
  };
}
