import * as z from 'zod';
import { ModelwrightError } from '../../common/errors.js';
import { MODEL_PARTS } from '../../gnn/choices.js';
import type { UserPath } from '../../gnn/files.js';
import type { LoadedModel } from '../../gnn/load.js';
import type { Document } from '../../workspace/documents.js';
import type { ToolContext } from '../tool.js';

export const READS = { toolset: 'gnn', scope: 'model:read', effect: 'reads' } as const;
/** These leave the workspace alone, but can write files. */
export const WRITES_FILES = { ...READS, effect: 'updates', idempotency: 'none' } as const;

/** The arguments with which every tool is given its model. */
export const MODEL_SOURCE = {
  name: z.string().optional().describe('A model in the workspace. Give one of name, content and gnn_file_path.'),
  content: z.string().optional().describe('GNN text.'),
  gnn_file_path: z.string().optional(),
  modelIndex: z.int().min(0).optional().describe('Which model of a file that holds several, from 0.'),
};

const rows = z.array(z.array(z.number())).min(1).optional();

export const RUN_OPTIONS = {
  observations: rows.describe('A list per step, with an index per modality (numbers, for a Kalman filter).'),
  actions: rows.describe(
    "A list per step, with an action per factor (or the control input), taken in place of the agent's choice.",
  ),
  steps: z.int().min(1).optional().describe('How many to simulate, without observations.'),
  seed: z.int().min(0).optional(),
  policyLength: z.int().min(1).optional(),
  gamma: z.number().min(0).optional(),
  normalize: z.boolean().optional().describe('Run a faulty model, with each distribution divided by its sum.'),
  part: z.enum(MODEL_PARTS).optional().describe('Of a model that has both.'),
};

export const OFFSET = z.int().min(0).default(0).describe("A reply's nextOffset, to get the rest.");

export type ModelSourceArgs = z.output<z.ZodObject<typeof MODEL_SOURCE>>;

export const userPathOf = async (shown: string, context: ToolContext): Promise<UserPath> => ({
  path: await context.resolvePath(shown),
  shown,
});

export async function storedModel(name: string, { runtime, caller }: ToolContext): Promise<Document> {
  const { findDocument } = await import('../../gnn/documents.js');
  return runtime.read(caller, async ({ schema }) => findDocument(schema.documents, name));
}

export async function readFileArgument(path: string, context: ToolContext): Promise<string> {
  const { readModelText: readText } = await import('../../gnn/files.js');
  return readText(await userPathOf(path, context));
}

export function requireOneOf(given: Readonly<Record<string, unknown>>): void {
  if (Object.values(given).filter((value) => value !== undefined).length === 1) return;
  throw new ModelwrightError('INVALID_ARGUMENT', `Give exactly one of ${Object.keys(given).join(', ')}.`);
}

/** `siblings` goes into the reply, so that a file's other models are not overlooked. */
type Loaded = LoadedModel & { readonly siblings: { readonly models?: string[] } };

export async function loadAnyText(source: ModelSourceArgs, context: ToolContext): Promise<Loaded> {
  const { name, content, gnn_file_path: path, modelIndex } = source;
  requireOneOf({ name, content, gnn_file_path: path });
  const [{ loadText }, { modelsOf, pickModel }] = await Promise.all([
    import('../../gnn/load.js'),
    import('../../gnn/documents.js'),
  ]);
  const stored = name === undefined ? undefined : await storedModel(name, context);
  const models = stored
    ? modelsOf(stored).map((checked) => ({ checked, stem: stored.name }))
    : loadText(path === undefined ? (content ?? '') : await readFileArgument(path, context), path);
  const titles = models.map(({ checked }) => checked.model.modelName ?? '');
  return { ...pickModel(models, modelIndex), siblings: titles.length > 1 ? { models: titles } : {} };
}

export async function loadSource(source: ModelSourceArgs, context: ToolContext): Promise<Loaded> {
  const loaded = await loadAnyText(source, context);
  (await import('../../gnn/load.js')).requireModel(loaded);
  return loaded;
}
