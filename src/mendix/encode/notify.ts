import { sameName } from '../../common/text.js';
import type { StepOf } from '../../mdl/microflow/bound.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { Element } from '../../mdl/model/elements.js';
import { bindWorkflow } from '../../mdl/workflows/bind-workflow.js';
import type { BoundWorkflowEvent } from '../../mdl/workflows/bound.js';
import { stepsOfWorkflow } from '../../mdl/workflows/bound-steps.js';
import { notificationsOf } from '../../mdl/workflows/names.js';
import { stepsIn } from '../../mdl/workflows/tree.js';
import type { Json } from '../part.js';
import { eventKind, STEP_TYPES } from './workflow-steps.js';
import { workflowElement } from './workflow-values.js';

/** Mendix has a type of target for each kind of element that can be notified. */
function notifyTarget(domain: Domain, element: Element<'workflow'>, name: string): Json | undefined {
  const workflow = bindWorkflow(domain, element);
  const steps = stepsOfWorkflow(workflow);
  const isMeant = ({ trigger }: BoundWorkflowEvent): boolean =>
    trigger.kind === 'notification' && sameName(trigger.name, name);
  const activity = `${element.name.text}.${name}`;
  const subprocess = workflow.eventSubprocesses.find(isMeant);
  if (subprocess) return workflowElement(`${eventKind(subprocess)}EventSubProcessStartActivityTarget`, { activity });
  if (steps.some(({ boundaryEvents }) => boundaryEvents.some(isMeant)))
    return workflowElement('NotifyNotificationBoundaryEventTarget', { boundaryEvent: activity });
  const { at } = steps.find((one) => sameName(one.name, name)) ?? {};
  const type = STEP_TYPES[stepsIn(element).find((one) => one.at === at)?.kind ?? ''];
  return type === undefined ? undefined : workflowElement(`Notify${type}Target`, { activity });
}

/** Undefined for the other workflow activities, and unless the target leads to one workflow. */
export function notifyAction(domain: Domain, { action, result, activity }: StepOf<'workflow'>): Json | undefined {
  if (action.name !== 'notify' || action.instance.kind !== 'variable' || activity.kind !== 'other') return undefined;
  const name = action.target ?? '';
  const all = domain.model.all('workflow').filter((one) => notificationsOf(one).some((other) => sameName(other, name)));
  const named = all.find((one) => activity.passage.text.includes(`${one.name.text}.`));
  const workflow = named ?? (all.length === 1 ? all[0] : undefined);
  const target = workflow && notifyTarget(domain, workflow, name);
  return (
    target && {
      $Type: 'Microflows$NotifyWorkflowAction',
      workflowVariable: action.instance.name,
      outputVariableName: result?.name,
      notifyTarget: target,
    }
  );
}
