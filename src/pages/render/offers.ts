// Which actions a user is offered. The same code decides what the view shows and what a click may do.

import { ModelwrightError } from '../../common/errors.js';
import type { Grant } from '../../core/index.js';
import type { BoundExpression } from '../../mdl/microflow/bound.js';
import type { Link } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { afterWrite } from '../../mdl/model/rules.js';
import type { BoundAction, PageCall } from '../../mdl/pages/bound.js';
import { printXPath } from '../../mdl/print/print-xpath.js';
import { anyDeletes, objectsOf } from '../../objects/index.js';
import { addressOf } from '../addresses.js';
import type { Scope } from '../scope.js';
import type { Clickable, NodeKey } from '../view.js';
import { isUnmanagedUser } from './editing.js';
import type { Availability, EngineScope, PlacedAction } from './pass.js';

/** Whether a data view or a selection that gives an argument is empty. A page's own parameter or variable may well be. */
function lacksObject({ call, pass }: EngineScope, values: readonly { readonly value: BoundExpression }[]): boolean {
  const { parameters, variables } = pass.page.bound;
  return values.some(
    ({ value }) =>
      value.kind === 'variable' &&
      value.type.kind === 'object' &&
      value.slot >= parameters.length &&
      !variables.some(({ variable }) => variable.slot === value.slot) &&
      !call.slots[value.slot],
  );
}

async function deleteAvailability(scope: EngineScope, given: BoundExpression): Promise<Availability> {
  const { context, session, call } = scope;
  const objects = objectsOf(await scope.evaluate(given));
  if (scope.isGeneric && objects[0] && (await isUnmanagedUser(scope, objects[0]))) return 'hidden';
  if (objects.length > 0)
    return (await call.value(() => objects.every((one) => context.rights.deletes(one)))) ? 'offered' : 'hidden';
  return 'entity' in given.type && anyDeletes(session, given.type.entity) ? 'disabled' : 'hidden';
}

/**
 * Whether new parts of a record that the user cannot change are sure enough to be refused: the user may change other
 * such records, and each rule that creates the part asks about the record.
 */
function isLockedWith({ session: { permissions } }: EngineScope, part: Entity, { member }: Link): boolean {
  const asksAboutIt = (rule: Grant): boolean => {
    const condition = afterWrite(rule);
    return condition !== undefined && printXPath(condition).toLowerCase().includes(member.name.toLowerCase());
  };
  const creating = permissions.grantsOfType(part).filter(({ rights }) => rights.create);
  return permissions.allows(member.target, 'update') && creating.every(asksAboutIt);
}

export async function availabilityOf(scope: EngineScope, action: BoundAction): Promise<Availability> {
  const { tab, inputs, sought } = scope.pass;
  const opens = ({ page }: PageCall): boolean => tab.has({ kind: 'page', name: page });
  const mayWrite = tab.hasScope('data:write');
  switch (action.kind) {
    case 'save':
      // The way to a sought key has not passed the other inputs. Saving commits only what the user may change.
      return mayWrite && (!scope.isLocked || inputs.length > 0 || sought !== undefined) ? 'offered' : 'hidden';
    case 'delete':
      return mayWrite ? deleteAvailability(scope, action.objects) : 'hidden';
    case 'create':
      if (
        !tab.mayChangeObjectsOf(action.entity) ||
        !scope.context.rights.creates(action.entity) ||
        (action.opens && !opens(action.opens))
      )
        return 'hidden';
      if (action.over && scope.isGeneric && scope.isLocked && isLockedWith(scope, action.entity, action.over.link))
        return 'hidden';
      return action.over && !(await scope.evaluate(action.over.owner)) ? 'disabled' : 'offered';
    case 'show-page':
      if (!opens(action.opens)) return 'hidden';
      return lacksObject(scope, action.opens.arguments) ? 'disabled' : 'offered';
    case 'call':
      if (!tab.has({ kind: action.call.callee, name: action.call.name })) return 'hidden';
      return lacksObject(scope, action.call.arguments) ? 'disabled' : 'offered';
    case 'call-flow':
      return tab.mayRunFlow(action.call.name) ? 'offered' : 'hidden';
    case 'workflow':
      return (await import('./tasks.js')).workflowAvailability(scope, action);
    default:
      return 'offered';
  }
}

export function pageOpenedBy(action: BoundAction | undefined): string | undefined {
  if (action?.kind === 'show-page') return action.opens.page;
  return action?.kind === 'workflow' && action.does === 'inbox' ? action.page : undefined;
}

function plainAddress({ pass, call }: EngineScope, action: BoundAction): Promise<string | undefined> | undefined {
  const page = pageOpenedBy(action);
  const signature = page === undefined ? undefined : pass.tab.pages.signature(page);
  return signature?.parameters.length === 0 ? addressOf(signature, call) : undefined;
}

/** Registers the click of an action that is offered. */
export async function offer(
  scope: EngineScope,
  key: NodeKey,
  { action, trigger }: Omit<PlacedAction, 'scope'>,
  before?: Parameters<Scope['clickable']>[2],
): Promise<Clickable> {
  const { confirm, progress } = action;
  scope.on(key, 'click', async (event) => {
    if (confirm && !event.isConfirmed)
      throw new ModelwrightError('CONFIRMATION_REQUIRED', `Confirm this first: ${await scope.text(confirm.question)}`);
    scope.pass.actions.push({ action, trigger, scope: (await before?.(event)) ?? scope });
  });
  return {
    confirm: confirm && { ...confirm, question: await scope.text(confirm.question) },
    discards: (trigger === 'menu' && scope.isGeneric) || undefined,
    progress: progress && (await scope.text(progress)),
    url: await plainAddress(scope, action),
  };
}
