import * as z from 'zod';
import { ModelwrightError } from '../../common/errors.js';
import { WORKFLOW_OPERATIONS, WORKFLOW_STATES } from '../../mdl/model/workflow-entities.js';
import { cursor, limit, recordId } from '../data/shared.js';
import { hasWorkflows } from '../data/task-tools.js';
import { leadingThatFit } from '../reply-size.js';
import { argumentsOf, defineTool } from '../tool.js';

export const manageWorkflowsTool = defineTool({
  name: 'manage_workflows',
  title: 'Manage workflows',
  toolset: 'admin',
  scope: 'admin',
  effect: 'destroys',
  isUseful: hasWorkflows,
  description: 'Lists workflow instances, by default unfinished ones. With id, shows one, or operates on it.',
  input: argumentsOf({
    id: recordId.optional(),
    operation: z.enum(WORKFLOW_OPERATIONS).optional(),
    reason: z.string().optional().describe('For abort'),
    workflow: z.string().optional(),
    state: z.enum(WORKFLOW_STATES).optional(),
    limit,
    cursor,
  }),
  async handle({ id, operation, reason, ...query }, { runtime, caller }) {
    const invalid = (message: string) => new ModelwrightError('INVALID_ARGUMENT', message);
    if (operation && id === undefined) throw invalid('operation needs the id of an instance.');
    if (reason !== undefined && operation !== 'abort') throw invalid('reason goes with abort.');
    const [stray] = id === undefined ? [] : Object.keys(query);
    if (stray) throw invalid(`${stray} goes with a list, and not with id.`);
    const { detailsOf, findInstance, listInstances, operateOn } = await import('../../workflows/oversight.js');
    if (operation) return runtime.write(caller, (session) => operateOn(session, id, operation, reason));
    return runtime.read(caller, async (session) => {
      if (id !== undefined) {
        const details = await detailsOf(await findInstance(session, id));
        return { ...details, history: leadingThatFit(details.history) };
      }
      const { items, total, rest } = await listInstances(session, query);
      const instances = leadingThatFit(items);
      const { nextCursor } = await rest(instances.length);
      return { instances, total, hasMore: nextCursor !== undefined, nextCursor };
    });
  },
});
