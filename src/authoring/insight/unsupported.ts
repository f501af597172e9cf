import { groupBy } from '../../common/collections.js';
import { compareText } from '../../common/text.js';
import type { Schema } from '../../core/index.js';
import { pluralOf } from '../../mdl/model/kinds.js';
import type { Parts } from '../parts.js';
import type { CallGraph, EntryKind, UnsupportedUse } from './call-graph.js';

/** One thing that cannot run, with the ways into the application that lead to it. */
export interface UnsupportedStep extends Readonly<Record<EntryKind, readonly string[]>> {
  readonly what: string;
  /** Where it stands, such as `Shop.Pay line 4`. */
  readonly places: readonly string[];
  /** For a Java or JavaScript action, the script that puts a microflow in its place. */
  readonly port?: string;
}

export interface UnsupportedReport {
  readonly actions: number;
  /** How many of the actions reach one of the steps on some path. */
  readonly actionsAffected: number;
  /** Most used first. */
  readonly steps: readonly UnsupportedStep[];
  /** How many documents of each kind are stored, and do nothing. */
  readonly storedOnly: Readonly<Record<string, number>>;
}

/** The kinds that would act by themselves. Others, such as mappings, only matter to a step that uses them. */
const ACTIVE_KINDS = [
  'published web service',
  'published mcp service',
  'odata service',
  'business event service',
  'agent',
] as const;

const sortedOnce = (texts: readonly string[]): string[] => [...new Set(texts)].sort(compareText);

function stepOf(graph: CallGraph, what: string, uses: readonly UnsupportedUse[]): UnsupportedStep {
  const entries = graph.entriesReaching(uses.map(({ node }) => node));
  const named = (kind: EntryKind): string[] =>
    sortedOnce(entries.flatMap((one) => (one.kind === kind ? one.name : [])));
  const port = uses[0]?.port?.(named('startup').length > 0);
  return {
    what,
    places: sortedOnce(uses.map(({ place }) => place)),
    startup: named('startup'),
    handlers: named('handlers'),
    actions: named('actions'),
    pages: named('pages'),
    others: named('others'),
    ...(port && { port }),
  };
}

const entryCount = ({ startup, handlers, actions, pages, others }: UnsupportedStep): number =>
  [startup, handlers, actions, pages, others].flat().length;

/** Finds what in the application cannot run. `hasFunction` tells the actions for which a program gave a function. */
export async function unsupportedIn(
  parts: Parts,
  schema: Schema,
  hasFunction: (action: string) => boolean = () => false,
): Promise<UnsupportedReport> {
  const { callGraph } = await import('./call-graph.js');
  const graph = await callGraph(parts, schema, hasFunction);
  const steps = [...groupBy(graph.unsupported, ({ what }) => what)]
    .map(([what, uses]) => stepOf(graph, what, uses))
    .sort((a, b) => entryCount(b) - entryCount(a) || b.places.length - a.places.length || compareText(a.what, b.what));
  const counts = ACTIVE_KINDS.map((kind) => [pluralOf(kind), schema.domain.model.all(kind).length] as const);
  return {
    actions: graph.entries.filter(({ kind }) => kind === 'actions').length,
    actionsAffected: new Set(steps.flatMap(({ actions }) => actions)).size,
    steps,
    storedOnly: Object.fromEntries(counts.filter(([, count]) => count > 0)),
  };
}
