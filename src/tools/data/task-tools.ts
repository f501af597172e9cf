import * as z from 'zod';
import type { Schema } from '../../core/index.js';
import { argumentsOf, defineTool } from '../tool.js';
import { cursor, limit, recordId, version } from './shared.js';

export const hasWorkflows = ({ domain }: Schema): boolean => domain.hasWorkflows;

const loadHandlers = () => import('./task-handlers.js');

export const listTasksTool = defineTool({
  name: 'list_tasks',
  title: 'List tasks',
  toolset: 'data',
  scope: 'data:read',
  effect: 'reads',
  isUseful: hasWorkflows,
  description: 'Lists the workflow tasks that wait for you.',
  input: argumentsOf({ limit, cursor }),
  handle: async (args, context) => (await loadHandlers()).tasksFor(args, context),
});

export const completeTaskTool = defineTool({
  name: 'complete_task',
  title: 'Complete a task',
  toolset: 'data',
  scope: 'data:write',
  effect: 'destroys',
  isUseful: hasWorkflows,
  description: "Decides a task in your user's name, for good. version is its record's $version as you read it.",
  input: argumentsOf({ taskId: recordId, outcome: z.string(), version }),
  handle: async (args, context) => (await loadHandlers()).decideTask(args, context),
});
