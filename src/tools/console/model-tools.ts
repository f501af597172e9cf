import * as z from 'zod';
import { ModelwrightError } from '../../common/errors.js';
import { quote } from '../../common/text.js';
import type { Schema } from '../../core/index.js';
import { MDL_LANGUAGE, toDocument } from '../../mdl/documents.js';
import type { NativeBlock } from '../../run/index.js';
import type { Document } from '../../workspace/documents.js';
import { offset } from '../data/shared.js';
import { leadingThatFit, nextOffset, textThatFits } from '../reply-size.js';
import { argumentsOf, defineTool, type Tool } from '../tool.js';
import { entitiesOf } from './diagram.js';
import { type DrawnBranch, graphOf } from './graph.js';
import type { DocumentName } from './shapes.js';

const COMMON = { toolset: 'console', scope: 'model:read', effect: 'reads' } as const;

const documentInput = argumentsOf({ language: z.string(), kind: z.string(), name: z.string(), offset });

export function pageOf(noun: string, all: readonly object[], start = 0): object {
  const shown = leadingThatFit(all.slice(start));
  return { [noun]: shown, total: all.length, ...nextOffset(start, shown.length, all.length) };
}

function requireDocument({ documents, domain }: Schema, key: DocumentName): Document {
  const stored = documents.find(key);
  if (stored) return stored;
  // A built-in has no document until a script changes it.
  const builtIn = key.language === MDL_LANGUAGE ? domain.model.named(key.name) : undefined;
  if (builtIn?.kind === key.kind) return toDocument(builtIn);
  throw new ModelwrightError('NOT_FOUND', `There is no ${quote(key.kind)} named ${quote(key.name)}.`);
}

async function functionsOf(
  schema: Schema,
  natives: readonly NativeBlock[],
  document: Document,
): Promise<DrawnBranch[]> {
  if (document.language === 'flow' && ['flow', 'fragment'].includes(document.kind))
    return (await import('./flow-steps.js')).flowSteps(schema, natives, document);
  const element = schema.domain.model.byId(document.id);
  if (element?.kind === 'microflow' || element?.kind === 'nanoflow')
    return (await import('./microflow-steps.js')).microflowSteps(element);
  if (element?.kind === 'workflow') {
    const { bindWorkflow } = await import('../../mdl/workflows/bind-workflow.js');
    return (await import('./workflow-steps.js')).workflowSteps(bindWorkflow(schema.domain, element));
  }
  return [];
}

export const listDocumentsTool = defineTool({
  ...COMMON,
  name: 'list_documents',
  title: 'List documents',
  description: 'Lists the documents of every language, by name.',
  input: argumentsOf({ offset }),
  handle: ({ offset }, { runtime, caller }) =>
    runtime.read(caller, ({ schema }) => {
      const names = schema.documents.all().map(({ language, kind, name }) => ({ language, kind, name }));
      return pageOf('documents', names, offset);
    }),
});

export const getDocumentTool = defineTool({
  ...COMMON,
  name: 'get_document',
  title: 'Get a document',
  description: "A document's source. A GeneXus object comes as its sections, not as XML.",
  input: documentInput,
  handle: ({ offset = 0, ...key }, { runtime, caller }) =>
    runtime.read(caller, async ({ schema }) => {
      const document = requireDocument(schema, key);
      const whole =
        document.language === 'genexus'
          ? (await import('./genexus.js')).readableText(schema.documents, document)
          : document.text;
      const text = textThatFits(whole, offset);
      return { text, length: whole.length, ...nextOffset(offset, text.length, whole.length) };
    }),
});

export const getDocumentGraphTool = (natives: readonly NativeBlock[]): Tool =>
  defineTool({
    ...COMMON,
    name: 'get_document_graph',
    title: "Get a document's graph",
    description:
      'The steps of a microflow, nanoflow, flow or workflow, each with the steps that lead to it. Others have none.',
    input: documentInput,
    handle: ({ offset, ...key }, { runtime, caller }) =>
      runtime.read(caller, async ({ schema }) =>
        pageOf('nodes', graphOf(await functionsOf(schema, natives, requireDocument(schema, key))), offset),
      ),
  });

export const getModelDiagramTool = defineTool({
  ...COMMON,
  name: 'get_model_diagram',
  title: 'Get the diagram',
  description: 'Every entity and GeneXus table, with its attributes and what it points at.',
  input: argumentsOf({ offset }),
  handle: ({ offset }, { runtime, caller }) =>
    runtime.read(caller, async ({ schema: { domain, documents } }) => {
      const tables = documents.all('genexus').length > 0 ? (await import('./genexus.js')).tablesOf(documents) : [];
      return pageOf('entities', [...entitiesOf(domain), ...tables], offset);
    }),
});
