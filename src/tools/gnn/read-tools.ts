import * as z from 'zod';
import { LIMITS } from '../../common/limits.js';
import { sizeOf } from '../reply-size.js';
import { argumentsOf, defineTool, type ToolContext } from '../tool.js';
import { paged, truncateReply } from './replies.js';
import { loadAnyText, loadSource, MODEL_SOURCE, OFFSET, READS, RUN_OPTIONS, userPathOf } from './source.js';

const WHOLE_MODEL = 'export_single_gnn_file with an output_directory writes all of it as JSON.';
const FORMAT_HINT = z.enum(['markdown']).optional();

async function filesIn(folder: string, recursive: boolean, context: ToolContext): Promise<object[]> {
  const [{ loadFiles }, { summaryOf }] = await Promise.all([
    import('../../gnn/load.js'),
    import('../../gnn/describe.js'),
  ]);
  const files: object[] = [];
  for await (const { shown, text, models, failure } of loadFiles([await userPathOf(folder, context)], recursive)) {
    const [first] = models;
    const facts = first ? { size: Buffer.byteLength(text), ...summaryOf(first.checked) } : { error: failure?.message };
    files.push({ path: shown, ...facts, ...(models.length > 1 && { models: models.length }) });
  }
  return files;
}

async function storedFiles({ runtime, caller }: ToolContext): Promise<object[]> {
  const [{ modelsOf, pickModel }, { summaryOf }] = await Promise.all([
    import('../../gnn/documents.js'),
    import('../../gnn/describe.js'),
  ]);
  const documents = await runtime.read(caller, async ({ schema }) => schema.documents.all('gnn'));
  return documents.map((document) => ({
    name: document.name,
    size: Buffer.byteLength(document.text),
    ...summaryOf(pickModel(modelsOf(document))),
  }));
}

const getFiles = defineTool({
  ...READS,
  name: 'get_gnn_files',
  title: 'List GNN models',
  description:
    "Lists the GNN models in a folder or, without target_dir, in the workspace: each one's size in bytes, kind, summary and error count.",
  input: argumentsOf({ target_dir: z.string().optional(), recursive: z.boolean().default(true), offset: OFFSET }),
  async handle({ target_dir: folder, recursive, offset }, context) {
    const files = await (folder === undefined ? storedFiles(context) : filesIn(folder, recursive, context));
    return paged({ total: files.length }, 'files', files, offset);
  },
});

const parse = defineTool({
  ...READS,
  name: 'parse_gnn_content',
  title: 'Parse a GNN model',
  description:
    "Gives a model's variables, connections (one per line) and their edges, parameters as written, comments and other sections. A very large literal gives only its shape.",
  input: argumentsOf({ ...MODEL_SOURCE, format_hint: FORMAT_HINT }),
  async handle(args, context) {
    const { checked, siblings } = await loadSource(args, context);
    const { describeModel } = await import('../../gnn/describe.js');
    const fitting = [10_000, 1000]
      .map((most) => describeModel(checked, most))
      .find((one) => sizeOf(one) < LIMITS.replyCharacters * 0.9);
    return truncateReply({ success: true, ...siblings, ...(fitting ?? describeModel(checked, 100)) }, WHOLE_MODEL);
  },
});

const validate = defineTool({
  ...READS,
  name: 'validate_gnn_content',
  title: 'Check a GNN model',
  description:
    'Checks syntax, shapes, sums, signs and ontology terms. Reports the axis order in which each B is read, whether the model can run, and what a step costs.',
  input: argumentsOf({
    ...MODEL_SOURCE,
    format_hint: FORMAT_HINT,
    strict: z.boolean().optional().describe('A warning makes it invalid too.'),
    policyLength: RUN_OPTIONS.policyLength.describe('For the estimate.'),
  }),
  async handle(args, context) {
    const { checked, siblings } = await loadAnyText(args, context);
    const { validationOf } = await import('../../gnn/describe.js');
    return truncateReply(
      { success: true, ...siblings, ...validationOf(checked, args) },
      'The validate step of gnn_submit_job writes all of it.',
    );
  },
});

const extractAnnotations = defineTool({
  ...READS,
  name: 'extract_ontology_annotations',
  title: "List a model's ontology terms",
  description: "Gives each variable's term, and whether that is standard, refines a standard one or is unknown.",
  input: argumentsOf(MODEL_SOURCE),
  async handle(args, context) {
    const { checked, siblings } = await loadSource(args, context);
    return truncateReply({ success: true, ...siblings, annotations: checked.annotations }, WHOLE_MODEL);
  },
});

const validateTerms = defineTool({
  ...READS,
  name: 'validate_ontology_terms',
  title: 'Check ontology terms',
  description: 'Says of each term whether it is standard in Active Inference, refines a standard one or is unknown.',
  input: argumentsOf({ terms: z.array(z.string().max(LIMITS.nameLength)).max(200) }),
  async handle({ terms }) {
    const { classifyTerm: judgeTerm } = await import('../../gnn/check/ontology.js');
    return { success: true, terms: terms.map(judgeTerm) };
  },
});

export const gnnReadTools = [getFiles, parse, validate, extractAnnotations, validateTerms];
