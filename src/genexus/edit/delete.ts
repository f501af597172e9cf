import { ModelwrightError } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import { usedBy } from '../analysis/graph.js';
import type { GxObject } from '../model/gx-object.js';
import type { EditPlan } from './edit-plan.js';

export interface Deletion {
  readonly object: GxObject;
  /** The objects that were generated for it, which are deleted too. */
  readonly owned: readonly GxObject[];
  /** The remaining objects that still use any of the deleted ones. */
  readonly users: readonly GxObject[];
}

export function deleteObject(plan: EditPlan, object: GxObject): Deletion {
  const kb = plan.before;
  const owned = kb.descendantsOf(object);
  const moduleObjects = object.type === 'Module' ? kb.objects.filter(({ module }) => module === object.fullName) : [];
  const held = [...new Set([...owned, ...moduleObjects])].map(({ label }) => label);
  if (held.length > 0 && (object.type === 'Module' || object.type === 'Folder')) {
    throw new ModelwrightError('DELETE_PREVENTED', `${object.label} still holds ${listSome(held)}.`, {
      hint: 'Delete or move those first.',
    });
  }
  for (const one of [object, ...owned]) plan.remove(one);
  const users = [object, ...owned].flatMap((one) => usedBy(kb, one).map((link) => link.object));
  return { object, owned, users: [...new Set(users)].filter(({ id }) => !plan.removed.has(id)) };
}
