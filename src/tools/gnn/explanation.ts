import * as z from 'zod';
import { ANALYSES, type AnalysisKind, PROVIDERS } from '../../gnn/choices.js';
import { argumentsOf, defineTool, type Prompt } from '../tool.js';
import { truncateReply } from './replies.js';
import { loadSource, MODEL_SOURCE, READS } from './source.js';

export const analyze = defineTool({
  ...READS,
  openWorld: true,
  name: 'analyze_gnn_with_llm',
  title: 'Have an LLM explain a GNN model',
  description:
    "Sends a model's checked facts to the OpenAI-compatible endpoint that the owner has configured, and gives its answer.",
  input: argumentsOf({
    ...MODEL_SOURCE,
    analysis_type: z.enum(ANALYSES).default('comprehensive'),
    provider: z.enum(PROVIDERS).optional(),
  }),
  async handle(args, context) {
    const [{ requestCompletion: complete, configuredEndpoint }, { promptFor }] = await Promise.all([
      import('../../gnn/explain/llm.js'),
      import('../../gnn/explain/prompt.js'),
    ]);
    const endpoint = configuredEndpoint(args.provider);
    const { checked, siblings } = await loadSource(args, context);
    const analysis = await complete(endpoint, promptFor(checked, args.analysis_type), context.signal);
    return truncateReply(
      { success: true, ...siblings, provider: endpoint.provider, model: endpoint.model, analysis },
      'The answer was too long.',
    );
  },
});

const prompt = (name: string, title: string, analysis: AnalysisKind): Prompt => ({
  name,
  title,
  description: `${title}, from facts that the checker has computed.`,
  toolset: 'gnn',
  scope: 'model:read',
  arguments: [
    { name: 'name', description: 'A model in the workspace. Give one of the three.' },
    { name: 'content', description: 'GNN text.' },
    { name: 'gnn_file_path', description: 'A GNN file.' },
  ],
  async text(args, context) {
    // A client's form also sends the fields that were left empty.
    const { checked } = await loadSource(
      Object.fromEntries(Object.entries(args).filter(([, value]) => value !== '')),
      context,
    );
    return (await import('../../gnn/explain/prompt.js')).promptFor(checked, analysis);
  },
});

export const prompts = [
  prompt('explain_gnn_model', 'Explain a GNN model', 'comprehensive'),
  prompt('improve_gnn_model', 'Suggest improvements to a GNN model', 'improvements'),
];
