import * as z from 'zod';
import { LIMITS } from '../../common/limits.js';
import type { Schema } from '../../core/index.js';
import { argumentsOf, defineTool } from '../tool.js';

const load = () => import('../../jobs/schedules/manage.js');

const isUseful = ({ domain }: Schema): boolean => domain.model.all('scheduled event').length > 0;

export const listSchedulesTool = defineTool({
  name: 'list_schedules',
  title: 'List schedules',
  toolset: 'admin',
  scope: 'admin',
  effect: 'reads',
  isUseful,
  description: 'Lists the scheduled events, with their next time and last run.',
  input: argumentsOf({}),
  handle: async (_, { runtime, caller }) => ({ schedules: await runtime.read(caller, (await load()).listSchedules) }),
});

export const controlScheduleTool = defineTool({
  name: 'control_schedule',
  title: 'Control a schedule',
  toolset: 'admin',
  scope: 'admin',
  effect: 'updates',
  isUseful,
  description: "Pauses or resumes a scheduled event, or has it run once now. Only for the workspace's owner.",
  input: argumentsOf({ name: z.string().max(2 * LIMITS.nameLength), action: z.enum(['pause', 'resume', 'run']) }),
  async handle({ name, action }, { runtime, caller }) {
    const { controlSchedule } = await load();
    return runtime.write(caller, (session) => controlSchedule(session, action, name));
  },
});
