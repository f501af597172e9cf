import * as z from 'zod';
import { ModelwrightError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { isObject } from '../../common/text.js';
import type { AuthoringContext } from '../../flow/authoring/context.js';
import type * as operations from '../../flow/authoring/operations.js';
import type { NativeBlock } from '../../run/index.js';
import { parseArguments } from '../arguments.js';
import { leadingThatFit, sizeOf, textThatFits } from '../reply-size.js';
import { argumentsOf, type Tool, type ToolContext } from '../tool.js';

type Operations = typeof operations;
type Reply = Record<string, unknown>;

export const text = z.string().optional();
export const flag = z.boolean().optional();
export const count = z.int().min(0).optional();
const COMMON = { project: text, doc: flag, hints: flag };

/** Arguments that only a Convertigo server would act on. */
const NO_EFFECT = ['register', 'autoSave', 'refresh', 'saveProject'];

/** Aliases of arguments. They are accepted wherever a tool has the argument, and are not listed. */
const ALIASES: Readonly<Record<string, readonly string[]>> = {
  qname: ['name', 'flowName', 'flowQName'],
  name: ['qname', 'flowName', 'flowQName', 'block'],
  flowName: ['name', 'qname'],
  code: ['flowSource'],
  flowSource: ['code'],
  revision: ['baseRevision', 'baseHash'],
  baseHash: ['revision', 'baseRevision'],
  codepatch: ['patch', 'unifiedDiff', 'diff'],
  patch: ['codepatch', 'unifiedDiff', 'diff'],
  node: ['nodeId'],
  nodeId: ['node'],
  includeFlow: ['includeLocal'],
  dryRun: ['dry'],
};

export interface FlowTool<Shape extends z.ZodRawShape = z.ZodRawShape, Hidden extends z.ZodRawShape = z.ZodRawShape>
  extends Pick<Tool, 'name' | 'title' | 'effect' | 'description' | 'openWorld' | 'idempotency'> {
  readonly takes: Shape;
  /** Arguments that are accepted but not listed, because the listing costs every agent tokens. */
  readonly alsoTakes?: Hidden;
  run(
    operations: Operations,
    authoring: AuthoringContext,
    args: z.output<z.ZodObject<Shape & Hidden & typeof COMMON>>,
  ): Promise<object>;
}

export const flowTool = <Shape extends z.ZodRawShape, Hidden extends z.ZodRawShape = Record<never, never>>(
  tool: FlowTool<Shape, Hidden>,
): FlowTool => tool as unknown as FlowTool;

function underOwnNames(given: Reply, shape: z.ZodRawShape): Reply {
  if ('projectDir' in given)
    throw new ModelwrightError('INVALID_ARGUMENT', 'There is no projectDir here: project names a module.', {
      hint: 'The import and export commands read and write the libs/flows folders.',
    });
  const ownName = (key: string): string =>
    Object.hasOwn(shape, key)
      ? key
      : (Object.keys(shape).find((own) => ALIASES[own]?.includes(key) && !(own in given)) ?? key);
  const entries = Object.entries(given).filter(([key]) => !NO_EFFECT.includes(key));
  return Object.fromEntries(
    entries.map(([key, value]) => (key === 'official' && 'draft' in shape ? ['draft', !value] : [ownName(key), value])),
  );
}

/** Shortens the largest parts until the reply fits, and names them in it. */
function fitted(reply: Reply): Reply {
  const omitted: string[] = [];
  for (const key of Object.keys(reply).sort((a, b) => sizeOf(reply[b]) - sizeOf(reply[a]))) {
    const [value, excess] = [reply[key], sizeOf(reply) - LIMITS.replyCharacters];
    if (excess <= 0) break;
    omitted.push(key);
    const room = Math.max(0, sizeOf(value) - excess);
    const part = Array.isArray(value)
      ? leadingThatFit(value, room)
      : key === 'result' && typeof value === 'string' && textThatFits(value, 0, room);
    reply[key] =
      part && sizeOf(part) <= room
        ? part
        : key === 'error' && isObject(value)
          ? { code: value.code, message: String(value.message).slice(0, 2000) }
          : undefined;
  }
  return omitted.length > 0
    ? {
        ...reply,
        cutShort: { fields: omitted, hint: 'Ask for less, or read the source in parts with flow-code-get and offset.' },
      }
    : reply;
}

function listedForm(shape: z.ZodRawShape): z.ZodType {
  const { $schema: _, ...schema } = z.toJSONSchema(z.object(shape), {
    io: 'input',
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return z.unknown().meta(schema as Reply);
}

/**
 * Adds what all flow tools share: the common arguments, the aliases, and `ok` in the reply. They accept more than they
 * list, so their arguments are checked here and not by the dispatcher.
 */
export function toTool(
  natives: readonly NativeBlock[],
  toolset: Tool['toolset'],
  { takes, alsoTakes, run, ...about }: FlowTool,
): Tool {
  const shape = { ...takes, ...alsoTakes, ...COMMON };
  let listed: z.ZodType | undefined;
  let checked: Tool | undefined;
  const answer = async (given: unknown, { runtime, caller, signal }: ToolContext): Promise<object> => {
    checked ??= { ...tool, input: argumentsOf(shape) };
    const args = parseArguments(checked, isObject(given) ? underOwnNames(given, shape) : given) as Reply;
    const flows = await import('../../flow/authoring/operations.js');
    const { next, ...reply } = (await run(flows, { runtime, caller, signal, natives }, args)) as Reply;
    const noEffect = NO_EFFECT.filter((key) => key in (given as Reply));
    const showsNext = next !== undefined && args.hints !== false && args.doc !== false;
    return fitted({ ok: true, ...reply, ...(noEffect.length > 0 && { noEffect }), ...(showsNext && { next }) });
  };
  const tool: Tool = {
    ...about,
    toolset,
    scope: about.effect === 'reads' ? 'model:read' : 'model:write',
    get input() {
      listed ??= listedForm({ ...takes, ...COMMON });
      return listed;
    },
    handle: answer,
  };
  return tool;
}
