import * as z from 'zod';
import { ModelwrightError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { shorten } from '../../common/text.js';
import { parseArguments } from '../arguments.js';
import { cursor, limit, offset } from '../data/shared.js';
import { percentile } from '../metrics.js';
import { leadingThatFit } from '../reply-size.js';
import { argumentsOf, defineTool, openObject } from '../tool.js';
import type { ServerActivity } from './shapes.js';
import { listViewings, recordViewing } from './viewings.js';

const COMMON = { toolset: 'console', scope: 'admin', effect: 'reads' } as const;
const READING_TOOLS = ['list_objects', 'describe_object', 'query_records', 'aggregate_records', 'get_record'] as const;

export const viewAsTool = defineTool({
  ...COMMON,
  name: 'view_as',
  title: 'View as a user',
  description:
    "Calls a reading record tool with a user's rights. Only the owner may, and list_viewings shows each call.",
  input: argumentsOf({
    user: z.string().max(LIMITS.nameLength),
    tool: z.enum(READING_TOOLS),
    params: openObject("The tool's arguments").optional(),
  }),
  async handle({ user, tool: name, params = {} }, { runtime, caller, served, server, resolvePath }) {
    if (caller.kind !== 'owner') throw new ModelwrightError('FORBIDDEN', 'Only the owner can view as a user.');
    const tool = served.tools(caller).find((one) => one.name === name);
    if (!tool) throw new ModelwrightError('UNKNOWN_TOOL', `${name} is not served here.`);
    const args = parseArguments(tool, params);
    const viewed = { ...(await runtime.impersonate(user)), scopes: ['data:read' as const], tool: name };
    const objectName =
      typeof params.objectName === 'string' ? shorten(params.objectName, LIMITS.nameLength) : undefined;
    // Log the viewing first, so that nothing is shown without a record of it.
    await runtime.write(caller, ({ tx }) =>
      recordViewing(tx, {
        at: new Date().toISOString(),
        viewer: caller.name,
        user: viewed.name,
        tool: name,
        objectName,
      }),
    );
    return tool.handle(args, { runtime, caller: viewed, served, server, resolvePath });
  },
});

export const listViewingsTool = defineTool({
  ...COMMON,
  name: 'list_viewings',
  title: 'List viewings',
  description: 'Lists the calls of view_as, newest first.',
  input: argumentsOf({ limit, cursor, offset }),
  handle: (request, { runtime, caller }) =>
    runtime.read(caller, async (session) => {
      const { items, total, rest } = await listViewings(session, request);
      const viewings = leadingThatFit(items);
      return { viewings, total, ...(await rest(viewings.length)) };
    }),
});

export const getActivityTool = defineTool({
  ...COMMON,
  name: 'get_activity',
  title: 'Get the activity',
  description: 'Calls, errors and latency of each tool since this process started, and the latest calls.',
  input: argumentsOf({}),
  handle: async (_, { served: { metrics } }): Promise<ServerActivity> => ({
    since: metrics.startedAt.toISOString(),
    tools: [...metrics.tools].map(([tool, own]) => ({
      tool,
      calls: own.calls,
      errors: own.errors,
      p50Ms: percentile(own, 0.5),
      p95Ms: percentile(own, 0.95),
    })),
    recent: metrics.recent().map((call) => ({ ...call, at: new Date(call.at).toISOString() })),
  }),
});
