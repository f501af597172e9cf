import * as z from 'zod';
import { WORKFLOW_STATES } from '../../mdl/model/workflow-entities.js';
import { limit, offset, recordId } from '../data/shared.js';
import { hasWorkflows } from '../data/task-tools.js';
import { leadingThatFit } from '../reply-size.js';
import { argumentsOf, defineTool } from '../tool.js';
import { graphOf } from './graph.js';
import { pageOf } from './model-tools.js';

const COMMON = { toolset: 'console', scope: 'admin', effect: 'reads', isUseful: hasWorkflows } as const;

export const listInstancesTool = defineTool({
  ...COMMON,
  name: 'list_instances',
  title: 'List instances',
  description: 'Lists the workflows and their instances, by default the unfinished ones.',
  input: argumentsOf({ workflow: z.string().optional(), state: z.enum(WORKFLOW_STATES).optional(), limit, offset }),
  handle: (query, { runtime, caller }) =>
    runtime.read(caller, async (session) => {
      const { items, total, rest } = await (await import('../../workflows/oversight.js')).listInstances(session, query);
      const workflows = session.schema.domain.model.all('workflow').map(({ name }) => name.text);
      const instances = leadingThatFit(items);
      return { workflows, instances, total, ...(await rest(instances.length)) };
    }),
});

export const getInstanceTool = defineTool({
  ...COMMON,
  name: 'get_instance',
  title: 'Get an instance',
  description: "One instance's steps, tasks, votes, timers and history.",
  input: argumentsOf({ id: recordId }),
  handle: ({ id }, { runtime, caller }) =>
    runtime.read(caller, async (session) => {
      const { detailsOf, findInstance } = await import('../../workflows/oversight.js');
      const details = await detailsOf(await findInstance(session, id));
      return { ...details, history: leadingThatFit(details.history), historyLength: details.history.length };
    }),
});

export const getWorkflowGraphTool = defineTool({
  ...COMMON,
  name: 'get_workflow_graph',
  title: "Get a workflow's graph",
  description: "A workflow's steps, with how many instances are at each. With id, with what that instance has done.",
  input: argumentsOf({ workflow: z.string(), id: recordId.optional(), offset }),
  handle: ({ workflow: name, id, offset }, { runtime, caller }) =>
    runtime.read(caller, async (session) => {
      const { workflow, progress } = await (await import('../../workflows/oversight.js')).progressOf(session, name, id);
      const nodes = graphOf((await import('./workflow-steps.js')).workflowSteps(workflow), { isUncut: true });
      return pageOf(
        'nodes',
        nodes.map((node) => ({ ...node, ...(node.id && progress.get(node.id)) })),
        offset,
      );
    }),
});
