import * as z from 'zod';
import { noteOnKind, referenceGraph, resolveName, searchDocuments, unsupportedIn } from '../../authoring/index.js';
import { LIMITS } from '../../common/limits.js';
import type { ReachedEdge } from '../../workspace/references.js';
import { leadingThatFit, nextOffset } from '../reply-size.js';
import { argumentsOf, defineTool } from '../tool.js';

const DEFAULT_HITS = 20;
const DEFAULT_IMPACT_DEPTH = 3;

const narrowing = {
  language: z.enum(['mdl', 'flow', 'genexus', 'gnn']).optional(),
  kind: z.string().optional(),
  offset: z.int().min(0).optional(),
};

export const searchModelTool = defineTool({
  name: 'search_model',
  title: 'Search the model',
  toolset: 'model',
  scope: 'model:read',
  effect: 'reads',
  description: 'Finds model documents with all the words. kind: entity, page…',
  input: argumentsOf({
    query: z.string().min(1),
    regex: z.boolean().optional(),
    caseSensitive: z.boolean().optional(),
    limit: z.int().min(1).max(LIMITS.pageSize).optional(),
    ...narrowing,
  }),
  handle: ({ limit = DEFAULT_HITS, offset = 0, ...query }, { runtime, caller }) =>
    runtime.read(caller, async ({ schema }) => {
      const hits = await searchDocuments(runtime.parts, schema, query);
      const results = leadingThatFit(
        hits
          .slice(offset, offset + limit)
          .map(({ item: { language, kind, name }, snippets }) => ({ name, kind, language, snippets: snippets() })),
      );
      const note = query.kind !== undefined && noteOnKind(schema, query.kind, query.language);
      return { results, total: hits.length, ...nextOffset(offset, results.length, hits.length), ...(note && { note }) };
    }),
});

/** One row for each document and kind of use, with all its lines. */
function rowsOf(steps: readonly ReachedEdge[], toRow: (step: ReachedEdge) => object): object[] {
  const rows = new Map<string, { row: object; lines: Set<number> }>();
  for (const step of steps) {
    const row = { ...toRow(step), use: step.target.use, depth: step.depth };
    const key = JSON.stringify(row);
    const { lines } = rows.get(key) ?? { lines: new Set<number>() };
    rows.set(key, { row, lines: step.target.line === undefined ? lines : lines.add(step.target.line) });
  }
  return [...rows.values()].map(({ row, lines }) => ({ ...row, lines: [...lines].sort((a, b) => a - b) }));
}

export const findReferencesTool = defineTool({
  name: 'find_references',
  title: 'Find references',
  toolset: 'model',
  scope: 'model:read',
  effect: 'reads',
  description: 'What a document or member (Shop.Order.Total) uses, and what uses it.',
  input: argumentsOf({
    name: z.string().min(1),
    direction: z.enum(['both', 'uses', 'usedBy', 'impact']).optional(),
    depth: z.int().min(1).max(LIMITS.referenceDepth).optional(),
    ...narrowing,
  }),
  handle: ({ direction = 'both', depth, offset = 0, ...wanted }, { runtime, caller }) =>
    runtime.read(caller, async ({ schema }) => {
      const targets = resolveName(schema, wanted);
      const graph = await referenceGraph(runtime.parts, schema);
      const steps = depth ?? (direction === 'impact' ? DEFAULT_IMPACT_DEPTH : 1);
      const lists = Object.entries({
        ...(direction !== 'uses' && {
          usedBy: rowsOf(graph.usedBy(targets, steps), ({ source, target }) => ({ ...source, target: target.name })),
        }),
        ...((direction === 'both' || direction === 'uses') && {
          uses: rowsOf(graph.uses(targets, steps), ({ source, target: { language, kind, name } }) => ({
            language,
            kind,
            name,
            source: source.name,
          })),
        }),
      });
      // The lists share one offset, so a page takes from both only as many rows as fit from the larger.
      const fits = lists.map(([, rows]) => {
        const rest = rows.slice(offset);
        const count = leadingThatFit(rest, LIMITS.replyCharacters / lists.length).length;
        return count < rest.length ? count : Infinity;
      });
      const count = Math.min(...fits);
      return {
        targets,
        ...Object.fromEntries(lists.map(([name, rows]) => [name, rows.slice(offset, offset + count)])),
        ...(count < Infinity && { nextOffset: offset + count }),
      };
    }),
});

const NAMES_IN_LIST = 25;

export const listUnsupportedTool = defineTool({
  name: 'list_unsupported',
  title: 'List what cannot run',
  toolset: 'model',
  scope: 'model:read',
  effect: 'reads',
  description: 'Lists steps that cannot run here, and how to port them.',
  input: argumentsOf({ offset: narrowing.offset }),
  handle: ({ offset = 0 }, { runtime, caller }) =>
    runtime.read(caller, async ({ schema }) => {
      const report = await unsupportedIn(runtime.parts, schema, (name) =>
        runtime.settings.javaActions.has(name.toLowerCase()),
      );
      const cut = (value: string | readonly string[]): unknown =>
        typeof value === 'string' || value.length <= NAMES_IN_LIST
          ? value
          : [...value.slice(0, NAMES_IN_LIST), `… and ${value.length - NAMES_IN_LIST} more`];
      const steps = leadingThatFit(
        report.steps
          .slice(offset)
          .map((step) => Object.fromEntries(Object.entries(step).map(([key, value]) => [key, cut(value)]))),
      );
      const total = report.steps.length;
      return { ...report, steps, total, ...nextOffset(offset, steps.length, total) };
    }),
});
