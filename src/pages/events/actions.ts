import { unsupported } from '../../core/index.js';
import type { BoundAction, PageCall } from '../../mdl/pages/bound.js';
import { associateAsCaller, createAsCaller, deleteAsCaller, objectsOf } from '../../objects/index.js';
import { availabilityOf } from '../render/offers.js';
import type { EngineScope, PlacedAction } from '../render/pass.js';
import { argumentsOf } from '../render/sources.js';
import type { Scope } from '../scope.js';
import type { Commands } from '../tab/commands.js';
import type { OpenTab, ShownPage } from '../tab/open-tab.js';
import { abandon, type Opening, openPage } from '../tab/page-stack.js';
import { performCall } from './calls.js';
import { openLink } from './client-actions.js';
import { perform } from './commands.js';
import { cancel, formOf, needsValidation, save, validate } from './forms.js';
import { deleteAsRecords } from './generic-writes.js';
import { reportFailure } from './report.js';

type ActionOf<Kind extends BoundAction['kind']> = BoundAction & { readonly kind: Kind };

async function openingOf(scope: Scope, call: PageCall): Promise<Opening> {
  const values = await argumentsOf(scope, call);
  return {
    name: call.page,
    grant: { kind: 'page', name: call.page },
    arguments: new Map(call.arguments.map(({ name }, index) => [name, values[index] ?? null])),
    title: call.title && (await scope.text(call.title)),
  };
}

async function create(
  tab: OpenTab,
  { bound }: ShownPage,
  scope: Scope,
  action: ActionOf<'create'>,
): Promise<Opening | undefined> {
  const { context } = tab;
  const { entity, over, result, opens } = action;
  // On a generic page the create handlers run when the record is saved.
  const isGeneric = (opens ? tab.pages.page(opens.page) : bound)?.isGeneric;
  if (!isGeneric) tab.requireNoGenericEdits();
  const object = isGeneric
    ? Object.assign(context.space.create(entity), { isCallerCreated: true })
    : await createAsCaller(context, entity);
  if (!object) throw context.lifecycle.refusal('create');
  if (over) {
    const back = { member: over.link.member, reversed: !over.link.reversed };
    await associateAsCaller(context, object, back, objectsOf(await scope.evaluate(over.owner)));
  }
  return opens && openingOf(scope.with(result, object), opens);
}

/** Returns the page to open when the action has succeeded. */
async function act(
  tab: OpenTab,
  page: ShownPage,
  placed: PlacedAction,
  commands: Commands,
): Promise<Opening | undefined> {
  const { action, scope } = placed;
  switch (action.kind) {
    case 'save':
      await save(await formOf(tab, page), commands);
      break;
    case 'cancel':
      await cancel(await formOf(tab, page), commands);
      break;
    case 'delete': {
      const objects = objectsOf(await scope.evaluate(action.objects));
      if (page.bound.isGeneric) {
        await deleteAsRecords(tab.context, objects);
      } else {
        tab.requireNoGenericEdits();
        if (!(await deleteAsCaller(tab.context, objects))) throw tab.context.lifecycle.refusal('delete');
      }
      commands.refresh(objects, true);
      break;
    }
    case 'create':
      return create(tab, page, scope, action);
    case 'show-page': {
      const opened = tab.pages.page(action.opens.page);
      // This is an action's form. The user would otherwise learn only after filling it in that it cannot run.
      if (opened?.isGeneric && opened.popup && opened.variables.length > 0) tab.requireNoGenericEdits();
      return openingOf(scope, action.opens);
    }
    case 'call':
    case 'call-flow':
      await performCall(tab, page, { action, scope }, commands);
      return undefined;
    case 'workflow':
      return (await import('./workflow-actions.js')).performWorkflowAction(scope as EngineScope, action, commands);
    case 'open-link':
      openLink(tab, await scope.text(action.address));
      break;
    case 'home':
      commands.send({ kind: 'show home page' });
      break;
    case 'sign-in':
    case 'sign-out':
      tab.effects.push({ kind: action.kind });
      break;
    case 'unsupported':
      throw unsupported(`Modelwright cannot run ${action.what}.`);
  }
  if (action.kind === 'close' || ('closesPage' in action && action.closesPage)) commands.send({ kind: 'close page' });
  return undefined;
}

/** Feedback is about the action before. A text that is no value stays until it is typed anew. */
function clearFeedback(tab: OpenTab, { state }: ShownPage): void {
  tab.state.feedback = [];
  tab.newFeedback.length = 0;
  state.faults = Object.fromEntries(Object.entries(state.faults).filter(([, { isUnreadable }]) => isUnreadable));
}

/** False if it has failed or was refused, and the user has been told. */
export async function performAction(tab: OpenTab, page: ShownPage, placed: PlacedAction): Promise<boolean> {
  const { action, trigger } = placed;
  const grant = action.kind === 'call' ? { kind: action.call.callee, name: action.call.name } : page.state.grant;
  // A change action has not been offered as a click has. An edit stands even if its action is not the user's.
  if (trigger === 'change' && (await availabilityOf(placed.scope as EngineScope, action)) !== 'offered') return true;
  if (trigger !== 'change') clearFeedback(tab, page);
  const saves = action.kind === 'save' || ('saves' in action && action.saves);
  const validates = saves || ('validates' in action && action.validates && trigger === 'click');
  if (validates && needsValidation(page)) {
    let isValid = false;
    await reportFailure(tab, async () => {
      isValid = await validate(await formOf(tab, page));
    });
    if (!isValid) return false;
  }
  const { current, history } = tab.state;
  let opening: Opening | undefined;
  tab.enter(page.state);
  const isDone =
    (await perform(tab, { page: page.state, grant }, async (commands) => {
      opening = await act(tab, page, placed, commands);
    })) && (await reportFailure(tab, () => opening && openPage(tab, opening)));
  if (!isDone && placed.isUnasked)
    for (const effect of tab.effects) if (effect.kind === 'message') Object.assign(effect, { isBlocking: false });
  if (trigger === 'menu' && tab.state.current !== current) abandon(tab, history);
  return isDone;
}
