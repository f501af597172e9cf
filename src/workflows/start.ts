import { assertDefined, ModelwrightError } from '../common/errors.js';
import { cannotRun, userIdOf } from '../core/index.js';
import type { Element } from '../mdl/model/elements.js';
import { bindWorkflow } from '../mdl/workflows/bind-workflow.js';
import { actionFailed, LiveObject, type MicroflowValue, type ObjectContext } from '../objects/index.js';
import { definitionOf } from './definitions.js';
import { Evaluator } from './evaluator.js';
import { Instance } from './instance.js';
import { pastLimit, WORKFLOW_LIMITS } from './limits.js';
import type { WorkflowLogic } from './logic.js';
import { begin } from './moves.js';
import { insert, isoOf } from './system-records.js';

export const lockedError = ({ name }: Element<'workflow'>): ModelwrightError =>
  new ModelwrightError('CONFLICT', `The workflow ${name.text} is locked.`);

/** Stores a new instance, and returns its id. Its steps run after the transaction has committed. */
export async function startWorkflow(
  logic: WorkflowLogic,
  objects: ObjectContext,
  element: Element<'workflow'>,
  subject: MicroflowValue,
  caller?: Instance,
): Promise<string> {
  const session = { ...objects.run.session, now: objects.run.now() };
  const { domain } = session.schema;
  const [workflow, name] = [bindWorkflow(domain, element), element.name.text];
  if (workflow.cannotRun) {
    const why = session.permissions.isUnrestricted ? ` ${workflow.cannotRun}` : '';
    throw cannotRun(actionFailed(`The workflow ${name} cannot run.${why}`));
  }
  const entity = assertDefined(workflow.context, 'a context entity');
  if (subject instanceof LiveObject && subject.state === 'new') await objects.lifecycle.commit([subject], true);
  if (!(subject instanceof LiveObject && subject.hasRow && domain.lineage(subject.entity).includes(entity)))
    throw actionFailed(`The workflow ${name} needs a stored ${entity.name.text} object.`);
  const parent = caller && { id: caller.id, depth: (caller.position.parent?.depth ?? 0) + 1 };
  if (parent && parent.depth > WORKFLOW_LIMITS.depth)
    throw pastLimit('Workflows call each other too deeply', WORKFLOW_LIMITS.depth);
  const definition = await definitionOf(session, element);
  if (definition.isLocked) throw lockedError(element);
  const evaluator = new Evaluator(logic, objects, { context: subject });
  const id = await insert(session, 'instance', {
    Name: await evaluator.text(workflow.title),
    Description: await evaluator.text(workflow.description),
    DueDate: isoOf(await evaluator.moment(workflow.dueDate)),
    StartTime: isoOf(session.now),
    State: 'InProgress',
    ...{ CanBeRestarted: true, CanBeContinued: false, CanApplyJumpTo: false },
    owner: userIdOf(session.caller),
    Workflow_WorkflowDefinition: definition.id,
    Workflow_ParentWorkflow: parent?.id ?? null,
  });
  const instance = new Instance(session, {
    id,
    workflowId: element.id,
    state: 'InProgress',
    context: { id: assertDefined(subject.id, 'an id'), entityId: subject.entity.id },
    position: { paths: [], done: {}, activities: 0, stepsWithoutWaiting: 0, parent },
  });
  instance.emit('WorkflowInitiated');
  await begin(instance);
  await instance.save();
  return id;
}
