import type * as z from 'zod';
import { ModelwrightError } from '../../common/errors.js';
import { isOn, namesLiveKb, readSettings, refuseIfReadOnly, type Settings } from '../../genexus/settings.js';
import { argumentsOf, type Effect, type Tool } from '../tool.js';
import type { GxContext } from './handlers/context.js';

/** The handlers, and all of GeneXus behind them, are loaded by the first call. */
type Handlers = typeof import('./handlers/all.js');

interface GxTool<Shape extends z.ZodRawShape> {
  readonly name: string;
  readonly title: string;
  /** The default is `reads`. A tool with any other effect is hidden and refused under GX18_READONLY. */
  readonly effect?: Effect;
  /** Keeps a writing tool listed under GX18_READONLY, because it also has a use that does not change the KB. */
  readonly isHarmless?: boolean;
  readonly scope?: Tool['scope'];
  readonly usesHost?: boolean;
  readonly description: string;
  readonly input: Shape;
  handler(handlers: Handlers): (args: z.output<z.ZodObject<Shape>>, context: GxContext) => Promise<object>;
}

/** Settings that cannot be read must not stop a server from starting. Each call reports them. */
function settingsAtStart(): Settings {
  try {
    return readSettings();
  } catch (error) {
    if (error instanceof ModelwrightError) return {};
    throw error;
  }
}

export function gxTool<Shape extends z.ZodRawShape>(tool: GxTool<Shape>): Tool {
  const {
    name,
    title,
    description,
    effect = 'reads',
    isHarmless,
    scope = effect === 'reads' ? 'model:read' : 'model:write',
  } = tool;
  const writes = effect !== 'reads' && !isHarmless;
  return {
    ...{ name, title, description, effect, scope, toolset: 'genexus', input: argumentsOf(tool.input) },
    // With a live KB, every tool can start sqlcmd.
    get usesHost() {
      return tool.usesHost || namesLiveKb(settingsAtStart());
    },
    isOff: () => writes && isOn(settingsAtStart().readOnly),
    async handle(args, context) {
      const settings = readSettings();
      if (writes) refuseIfReadOnly(settings);
      const handlers = await import('./handlers/all.js');
      const store = await handlers.openStore(context.runtime, context.caller, settings);
      return tool.handler(handlers)(args as z.output<z.ZodObject<Shape>>, { ...context, settings, store });
    },
  };
}
