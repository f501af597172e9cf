import { runRegex } from '../../common/regex/run-regex.js';
import { escapeRegExp, moduleOfName, sameName, shorten } from '../../common/text.js';
import type { Session } from '../../records/index.js';
import { listChanges } from '../../workspace/changes.js';
import { revisionOf } from '../../workspace/revision.js';
import { compilePattern, type Hit, type Searchable, search } from '../../workspace/search.js';
import { allNodes, nodeProperties } from '../definition.js';
import { signatureOf } from '../descriptor.js';
import { documentPath, ownName } from '../project/files.js';
import { type LoadedFlow, loadFlow } from '../project/load.js';
import type { FlowProject } from '../project/project.js';
import { propertyTypes } from '../project/types.js';
import { pathsIn, type Shape } from '../shape.js';
import { attempt } from '../syntax/tree.js';
import { toText } from '../values.js';
import { blocksMatching, type PageArgs, pageOfItems, searchText } from './catalog.js';
import { type AuthoringContext, type FlowNameArgs, projectOf, requireFlow } from './context.js';
import { workingFlows } from './drafts.js';
import { expressionFunctions } from './function-index.js';
import { idsByKey, RESULT, readLearned } from './learned.js';
import { nodeSummary } from './outline.js';

interface Item extends Searchable {
  readonly match: { readonly kind: string; readonly [key: string]: unknown };
  /** For a node, its flow's text and its own first and last line there. */
  readonly place?: { readonly source: string; readonly lines: readonly number[] };
}

/** Returns the named flow, or else the flows of the named module, or else all flows. */
async function flowsIn(authoring: AuthoringContext, session: Session, args: FlowNameArgs & { scope?: string }) {
  const only =
    (args.qname ?? args.name) === undefined ? undefined : (await requireFlow(authoring, session, args)).key.name;
  const module = args.scope === 'workspace' ? undefined : args.project;
  return (await workingFlows(authoring, session)).filter(({ name }) =>
    only ? name === only : sameName(moduleOfName(name), module ?? moduleOfName(name)),
  );
}

function nodeItems({ program, locate, linesOf }: LoadedFlow, source: string): Item[] {
  const { name, definition } = program.source;
  return allNodes(definition).map(({ node, pointer: path }) => {
    const [nodeId, line = 1] = [program.idOf(node), locate({ node })?.line];
    const lines = linesOf(node) ?? [line, line];
    const properties = nodeProperties(node).map(([key, value]) => `${key}: ${toText(value)}`);
    return {
      name: node.id ?? '',
      text: [node.block, node.out, node.comment, ...properties].filter(Boolean).join('\n'),
      place: { source, lines },
      match: { kind: 'node', flowQName: name, nodeId, path, block: node.block, lines, summary: nodeSummary(node) },
    };
  });
}

function schemaItems({ program }: LoadedFlow, learned: ReadonlyMap<string, Shape>): Item[] {
  const ids = idsByKey(program);
  return [...learned]
    .filter(([key]) => key === RESULT || ids.has(key))
    .map(([key, shape]) => {
      const [nodeId, name] = [ids.get(key), ids.get(key) ?? key];
      const text = pathsIn(shape, name)
        .map(({ path, type }) => `${path}: ${type}`)
        .join('\n');
      return {
        name,
        text,
        match: { kind: 'schema', flowQName: program.source.name, nodeId, summary: `What ${name} gave.` },
      };
    });
}

function flowItems(project: FlowProject, name: string, text: string, learned: ReadonlyMap<string, Shape>): Item[] {
  const loaded = attempt(() => loadFlow(project, name, text));
  const kind = ownName(name).startsWith('sample_') ? 'sample' : 'flow';
  const summary = toText(loaded?.program.source.definition.flow?.description) || name;
  return [
    { name, text, match: { kind, flowQName: name, summary, next: 'flow-code-get reads it.' } },
    ...(loaded ? [...nodeItems(loaded, text), ...schemaItems(loaded, learned)] : []),
  ];
}

/** The line that matches or, with `context`, also that many lines before and after it. For a node, those are source. */
function snippetOf({ item, snippets }: Hit<Item>, context = 0): string {
  const [best] = snippets();
  if (context === 0) return best?.text ?? '';
  const { source = item.text, lines: [first = best?.line ?? 1, last = first] = [] } = item.place ?? {};
  return shorten(
    source
      .trimEnd()
      .split('\n')
      .slice(Math.max(0, first - 1 - context), last + context)
      .join('\n'),
    3000,
  );
}

interface SearchArgs extends FlowNameArgs, PageArgs {
  readonly query: string;
  readonly kinds?: readonly string[];
  readonly scope?: string;
  readonly context?: number;
}

export const searchAll = (authoring: AuthoringContext, args: SearchArgs) =>
  authoring.runtime.read(authoring.caller, async (session) => {
    const project = projectOf(authoring, session, args.project);
    const items: Item[] = [];
    for (const { name, text } of await flowsIn(authoring, session, args))
      items.push(...flowItems(project.projects.projectOf({ name }), name, text, await readLearned(session.tx, name)));
    if ((args.qname ?? args.name) === undefined) {
      for (const block of blocksMatching(project, {}))
        items.push({
          name: block.name,
          text: searchText(block),
          match: { kind: 'block', block: block.name, sig: signatureOf(block), summary: block.description },
        });
      for (const { name, summary } of expressionFunctions())
        items.push({ name, text: summary, match: { kind: 'function', name, summary } });
      for (const { name, description } of propertyTypes(project.projects))
        items.push({ name, text: toText(description), match: { kind: 'type', name, summary: description } });
    }
    const hits = search(
      items.filter(({ match }) => args.kinds?.includes(match.kind) ?? true),
      args,
    );
    const { items: found, ...paging } = pageOfItems(
      hits.sort((a, b) => Number(b.item.match.kind === 'sample') - Number(a.item.match.kind === 'sample')),
      args,
      20,
    );
    const matches = found.map((hit) => ({ ...hit.item.match, snippet: snippetOf(hit, args.context) }));
    return {
      ...paging,
      matches,
      ...(hits.length === 0 && { next: 'Every word must occur, so try fewer. flow-catalog lists all blocks.' }),
    };
  });

interface GrepArgs extends FlowNameArgs, PageArgs {
  readonly pattern: string;
  readonly regex?: boolean;
  readonly caseSensitive?: boolean;
  readonly context?: number;
  readonly namespace?: string;
}

async function grep(texts: readonly { about: object; text: string }[], args: GrepArgs): Promise<object> {
  const { pattern, regex, caseSensitive, context = 2 } = args;
  const test = compilePattern({
    query: regex ? pattern : escapeRegExp(pattern),
    caseSensitive,
  });
  const found = await runRegex(
    'find',
    test,
    texts.map(({ text }) => text.trimEnd()),
    true,
  );
  const hits = texts.flatMap((one, at) => {
    const lines = one.text.trimEnd().split('\n');
    return [...(found[at]?.columns.keys() ?? [])].map((index) => ({ ...one, lines, index }));
  });
  const { items, ...paging } = pageOfItems(hits, args, 20);
  const extracts = items.map(({ about, text, lines, index }) => {
    const [from, to] = [Math.max(0, index - context), Math.min(lines.length, index + context + 1)];
    return {
      ...about,
      revision: revisionOf(text),
      line: index + 1,
      startLine: from + 1,
      endLine: to,
      code: shorten(lines.slice(from, to).join('\n'), 3000),
    };
  });
  return { ...paging, extracts };
}

export const grepFlows = (authoring: AuthoringContext, args: GrepArgs) =>
  authoring.runtime.read(authoring.caller, async (session) =>
    grep(
      (await flowsIn(authoring, session, args)).map(({ name, text, draft }) => ({
        about: { qname: name, draft },
        text,
      })),
      args,
    ),
  );

export const grepBlocks = (authoring: AuthoringContext, args: GrepArgs) =>
  authoring.runtime.read(authoring.caller, (session) => {
    const { name: only, namespace = '', project } = args;
    const blocks = projectOf(authoring, session, project)
      .projects.all('block')
      .filter(
        ({ name }) =>
          ownName(name) === (only ?? ownName(name)) &&
          ownName(name).startsWith(namespace) &&
          sameName(moduleOfName(name), project ?? moduleOfName(name)),
      );
    return grep(
      blocks.map(({ name, text }) => ({ about: { name: ownName(name), project: moduleOfName(name) }, text })),
      args,
    );
  });

export const listFlows = (authoring: AuthoringContext, args: FlowNameArgs & PageArgs) =>
  authoring.runtime.read(authoring.caller, async (session) => {
    const { items, ...paging } = pageOfItems(await flowsIn(authoring, session, args), args, 200);
    const flows = [];
    for (const { name, text, draft, saved } of items) {
      const flow = await requireFlow(authoring, session, { qname: name });
      const lastModified =
        flow.draft?.savedAt ?? (await listChanges(session.tx, { name, limit: 1, offset: 0 }))[0]?.madeAt;
      flows.push({
        name: ownName(name),
        qname: name,
        file: documentPath(flow.key),
        size: Buffer.byteLength(text),
        lastModified,
        draft,
        saved,
      });
    }
    return { ...paging, flows };
  });
