import type { MemberChange, StepOf } from '../mdl/microflow/bound.js';
import type { Commit } from '../mdl/microflow/tree.js';
import { isOneToOne, type Link } from '../mdl/model/domain.js';
import type { Activation, Perform } from './activation.js';
import { associate, farEnds } from './associations.js';
import { compileExpression } from './expressions/compile.js';
import { requireWritable } from './lifecycle.js';
import { actionFailed, LiveObject, objectsOf, whenLoaded } from './live-object.js';
import { forbidden, type ObjectRights } from './rights.js';
import { guardUserChange } from './to-writes.js';

type ApplyChanges = (call: Activation, object: LiveObject) => Promise<void>;

/** Under entity access: the right to every object whose reference changes. What the caller cannot see stays linked. */
async function allowedTargets(
  call: Activation,
  rights: ObjectRights,
  object: LiveObject,
  link: Link,
  wanted: readonly LiveObject[],
): Promise<readonly LiveObject[]> {
  const { member, reversed } = link;
  const { space } = call.interpreter;
  return whenLoaded(() => {
    const present = member.kind === 'set' || reversed ? farEnds(space, object, link) : [];
    const seen = new Set(rights.reachable(present, link));
    const hidden = member.kind === 'set' ? present.filter((far) => !seen.has(far)) : [];
    const rivals =
      isOneToOne(member) && !reversed && wanted[0] ? farEnds(space, wanted[0], { member, reversed: true }) : [];
    const holders = reversed ? [...(member.kind === 'set' ? seen : present), ...wanted] : [object, ...rivals];
    if (!holders.every((holder) => rights.writes(holder, member)))
      throw forbidden(space.session, 'set', member.declaredIn, member);
    return [...hidden, ...wanted];
  });
}

/** In order, so a value can use the members that were set before it. */
function compileChanges(changes: readonly MemberChange[], commit: Commit): ApplyChanges {
  const compiled = changes.map((change) => ({ ...change, evaluate: compileExpression(change.value) }));
  return async (call, object) => {
    const { rights, interpreter } = call;
    const { space, lifecycle } = interpreter;
    for (const { member, reversed, evaluate } of compiled) {
      const pending = call.value(evaluate);
      const value = pending instanceof Promise ? await pending : pending;
      if (member.kind === 'attribute') {
        if (rights && !(await whenLoaded(() => rights.writes(object, member))))
          throw forbidden(space.session, 'set', object.entity, member);
        if (rights) await guardUserChange(space, object, member, value);
        space.set(object, member, value);
      } else {
        const [link, wanted] = [{ member, reversed }, objectsOf(value)];
        const allowed = rights ? await allowedTargets(call, rights, object, link, wanted) : wanted;
        if (rights) await guardUserChange(space, object, member, new Set(allowed));
        await associate(space, object, link, allowed);
      }
    }
    if (commit !== 'no') await lifecycle.commit([object], commit === 'with events');
  };
}

export function createStep({ entity, result, changes, commit }: StepOf<'create'>): Perform {
  const applyChanges = compileChanges(changes, commit);
  return async (call) => {
    if (call.rights && !call.rights.creates(entity)) throw forbidden(call.run.session, 'create', entity);
    const object = await call.interpreter.lifecycle.create(entity);
    if (object) await applyChanges(call, object);
    if (result) call.slots[result.slot] = object;
  };
}

export function changeStep(step: StepOf<'change'>): Perform {
  const [subject, applyChanges] = [compileExpression(step.object), compileChanges(step.changes, step.commit)];
  return async (call) => {
    const object = await call.value(subject);
    if (!(object instanceof LiveObject)) throw actionFailed('The object to be changed is empty.');
    if (step.changes.length > 0) requireWritable(object.entity);
    await applyChanges(call, object);
  };
}

async function requireDelete({ run }: Activation, rights: ObjectRights, objects: readonly LiveObject[]): Promise<void> {
  await rights.load(objects);
  const refused = objects.find((object) => object.state !== 'deleted' && !rights.deletes(object));
  if (refused) throw forbidden(run.session, 'delete', refused.entity);
}

export function lifecycleStep(step: StepOf<'commit' | 'delete' | 'rollback'>): Perform {
  const subject = compileExpression(step.objects);
  return async (call) => {
    const { lifecycle } = call.interpreter;
    const objects = objectsOf(await call.value(subject));
    if (step.kind === 'commit') {
      await lifecycle.commit(objects, step.events);
    } else if (step.kind === 'delete') {
      if (call.rights) await requireDelete(call, call.rights, objects);
      await lifecycle.delete(objects, { asCaller: call.rights !== undefined });
    } else {
      await lifecycle.rollBack(objects);
    }
  };
}
