import * as z from 'zod';
import { ModelwrightError } from '../common/errors.js';
import { roundedNumbers } from '../common/json.js';
import type { Plugin, PluginTool } from '../common/plugin.js';
import { SCOPES } from '../common/scopes.js';
import { isObject, quote } from '../common/text.js';
import { parseArguments } from './arguments.js';
import type { Dispatcher } from './dispatcher.js';
import { argumentsOf, KEY_ARGUMENT, type Tool } from './tool.js';

/** What every MCP client accepts as a tool's name. */
const name = z.string().regex(/^[\w-]{1,64}$/, 'may hold up to 64 letters, digits, _ and -');

const PLUGIN = argumentsOf({
  name,
  tools: z.array(
    argumentsOf({
      name,
      description: z.string(),
      input: z.looseObject({ type: z.literal('object') }).optional(),
      scope: z.enum(SCOPES).optional(),
      readOnly: z.boolean().optional(),
      handle: z.custom((value) => typeof value === 'function', 'must be a function'),
    }),
  ),
});

/** A plug-in may import its own copy of the package, whose ModelwrightError is a different class from ours. */
function adopt(error: unknown): unknown {
  if (error instanceof ModelwrightError || !(error instanceof Error) || error.name !== 'ModelwrightError') return error;
  const { code, message, hint } = error as ModelwrightError;
  return new ModelwrightError(code, message, { hint });
}

/** A plug-in gets JavaScript numbers, and could not tell that one was rounded. */
function refuseRounded(args: unknown): unknown {
  const [rounded] = roundedNumbers(args);
  if (!rounded) return args;
  const message = `${quote(rounded)} has more digits than a JavaScript number holds exactly; send it as a string.`;
  throw new ModelwrightError('INVALID_ARGUMENT', message);
}

function toTool(toolset: string, tool: PluginTool, builtIn: Dispatcher): Tool {
  const { name, description, input = { type: 'object' }, readOnly = false } = tool;
  return {
    name,
    title: name,
    toolset,
    scope: tool.scope ?? (readOnly ? 'data:read' : 'data:write'),
    effect: readOnly ? 'reads' : 'destroys',
    openWorld: true,
    // A tool that declares the argument handles it itself.
    idempotency: isObject(input.properties) && KEY_ARGUMENT in input.properties ? 'none' : 'at most once',
    description,
    input: z.preprocess(refuseRounded, z.fromJSONSchema({ properties: {}, additionalProperties: false, ...input })),
    async handle(args, { runtime, caller, signal }) {
      const user = { name: caller.name, ...(caller.kind === 'user' && { id: caller.userId }) };
      const call = async (other: string, otherArgs?: Record<string, unknown>): Promise<Record<string, unknown>> => {
        // A tool that is listed as read-only must not write, or it would bypass --read-only.
        if (readOnly && builtIn.find(other, caller).effect !== 'reads') {
          throw new ModelwrightError('FORBIDDEN', `${name} is read-only, so it cannot call ${other}.`);
        }
        return (await builtIn.call(other, otherArgs, { runtime, caller, signal: signal && (() => signal) })) as Record<
          string,
          unknown
        >;
      };
      try {
        const result: unknown = await tool.handle(args as Record<string, unknown>, { user, signal, call });
        const json: unknown = JSON.parse(JSON.stringify(result ?? null));
        return isObject(json) ? json : { result: json };
      } catch (error) {
        throw adopt(error);
      }
    },
  };
}

/** Returns a plug-in's tools. Throws if the plug-in is malformed, or uses a name that is taken. */
export function toolsOfPlugin(given: unknown, builtIn: Dispatcher, earlier: readonly Tool[]): Tool[] {
  parseArguments({ input: PLUGIN }, given);
  const plugin = given as Plugin;
  const names = plugin.tools.map((tool) => tool.name);
  const isTaken = (tool: string, index: number): boolean =>
    builtIn.knows(tool) || earlier.some((one) => one.name === tool) || names.indexOf(tool) < index;
  const taken = builtIn.toolsets.includes(plugin.name) ? plugin.name : names.find(isTaken);
  if (taken !== undefined) throw new ModelwrightError('CONFLICT', `The name ${taken} is in use.`);
  return plugin.tools.map((tool) => toTool(plugin.name, tool, builtIn));
}
