import { plural } from '../common/text.js';
import { shareLoop } from '../common/turns.js';
import { type ElementChange, sidesOf } from '../mdl/plan/plan.js';
import type { Session } from '../records/index.js';
import { conflictOf, makeIncompatible, resolve } from './fit.js';
import { Instance, wake } from './instance.js';
import { OPEN_STATES } from './position.js';
import { entityOf, fieldsOf } from './system-records.js';

/** Returns whether the instance has become Incompatible, or has stopped being so. */
async function review(instance: Instance): Promise<'stranded' | 'resolved' | undefined> {
  const { session, state, id, position } = instance;
  const conflict = conflictOf(instance);
  if (conflict === (state === 'Incompatible' ? position.reason : undefined)) return undefined;
  // Its record may be in a table that an earlier change has parked.
  const hasTables = session.schema.domain.isStored(entityOf(session.schema, 'instance'));
  if (hasTables && !(await fieldsOf(session, 'instance', id))) return undefined;
  if (conflict) makeIncompatible(instance, conflict);
  else if (await resolve(instance)) return undefined;
  await instance.save({ wakes: false });
  if (conflict) return state === 'Incompatible' ? undefined : 'stranded';
  await wake(session, id);
  return 'resolved';
}

/** A context may be of a specialization, which can go or move without any change of the workflow. */
function movesEntity(change: ElementChange): boolean {
  const [before, after] = sidesOf(change);
  if (before?.kind !== 'entity') return false;
  return (
    after?.kind !== 'entity' ||
    after.persistent !== before.persistent ||
    after.generalization?.text !== before.generalization?.text
  );
}

/** Judges the unfinished instances that the changes concern, by the session's model. Returns lines for the report. */
export async function reviewInstances(session: Session, changes: readonly ElementChange[]): Promise<string[]> {
  const changed = changes.map(({ element }) => element).filter(({ kind }) => kind === 'workflow');
  const others = changes.some(movesEntity) ? session.schema.domain.model.all('workflow') : [];
  const lines: string[] = [];
  for (const [id, name] of new Map([...changed, ...others].map((one) => [one.id, one.name.text]))) {
    const counts = { stranded: 0, resolved: 0 };
    for (const state of OPEN_STATES) {
      for await (const instance of Instance.inState(session, id, state)) {
        await shareLoop();
        const outcome = await review(instance);
        if (outcome) counts[outcome]++;
      }
    }
    if (counts.stranded > 0) lines.push(`Makes ${plural(counts.stranded, 'instance')} of ${name} Incompatible`);
    if (counts.resolved > 0) lines.push(`Lets ${plural(counts.resolved, 'Incompatible instance')} of ${name} go on`);
  }
  return lines;
}
