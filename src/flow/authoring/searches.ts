import { LIMITS } from '../../common/limits.js';
import { sameName, shorten } from '../../common/text.js';
import { withinTime } from '../../common/time-limit.js';
import type { Session } from '../../records/index.js';
import { listChanges } from '../../workspace/changes.js';
import { revisionOf } from '../../workspace/revision.js';
import { compilePattern, type Searchable, search } from '../../workspace/search.js';
import { allNodes, propertiesOf } from '../definition.js';
import { signatureOf } from '../descriptor.js';
import { moduleOf, ownName, pathOf } from '../project/files.js';
import { load } from '../project/load.js';
import type { Project } from '../project/project.js';
import { propertyTypes } from '../project/types.js';
import { pathsIn } from '../shape.js';
import { attempt } from '../syntax/tree.js';
import { toText } from '../values.js';
import { blocksMatching, type Paging, page, searchText } from './catalog.js';
import { type Desk, type Naming, projectOf, requireFlow } from './desk.js';
import { workingFlows } from './drafts.js';
import { readLearned } from './learned.js';
import { summaryOf } from './outline.js';

type Item = Searchable & { readonly match: { readonly kind: string; readonly [key: string]: unknown } };

/** Returns the named flow, or else the flows of the named module, or else all flows. */
async function flowsIn(desk: Desk, session: Session, args: Naming & { scope?: string }) {
  const only = (args.qname ?? args.name) === undefined ? undefined : (await requireFlow(desk, session, args)).key.name;
  const module = args.scope === 'workspace' ? undefined : args.project;
  return (await workingFlows(desk, session)).filter(({ name }) =>
    only ? name === only : sameName(moduleOf(name), module ?? moduleOf(name)),
  );
}

function flowItems(project: Project, name: string, text: string): Item[] {
  const definition = attempt(() => load(project, name, text))?.program.source.definition;
  const kind = ownName(name).startsWith('sample_') ? 'sample' : 'flow';
  const nodes = (definition ? allNodes(definition) : []).map(({ node, pointer: path }) => ({
    name: node.id ?? '',
    text: [node.block, node.out, node.comment, ...propertiesOf(node).map(([key, value]) => `${key}: ${toText(value)}`)]
      .filter(Boolean)
      .join('\n'),
    match: {
      kind: 'node',
      flowQName: name,
      nodeId: node.id,
      path,
      block: node.block,
      summary: summaryOf(node),
      next: 'flow-code-rg shows its lines.',
    },
  }));
  return [
    {
      name,
      text,
      match: {
        kind,
        flowQName: name,
        summary: toText(definition?.flow?.description) || name,
        next: 'flow-code-get reads it.',
      },
    },
    ...nodes,
  ];
}

interface Searching extends Naming, Paging {
  readonly query: string;
  readonly kinds?: readonly string[];
  readonly scope?: string;
  readonly context?: number;
}

export const searchAll = (desk: Desk, args: Searching) =>
  desk.runtime.read(desk.caller, async (session) => {
    const project = projectOf(desk, session, args.project);
    const items: Item[] = [];
    for (const { name, text } of await flowsIn(desk, session, args)) {
      items.push(...flowItems(project.projects.around({ name }), name, text));
      for (const [nodeId, shape] of await readLearned(session.tx, name))
        items.push({
          name: nodeId,
          text: pathsIn(shape, nodeId)
            .map(({ path, type }) => `${path}: ${type}`)
            .join('\n'),
          match: { kind: 'schema', flowQName: name, nodeId, summary: `What ${nodeId} gave.` },
        });
    }
    if ((args.qname ?? args.name) === undefined) {
      for (const block of blocksMatching(project, {}))
        items.push({
          name: block.name,
          text: searchText(block),
          match: { kind: 'block', block: block.name, sig: signatureOf(block), summary: block.description },
        });
      for (const { name, description } of propertyTypes(project.projects))
        items.push({ name, text: toText(description), match: { kind: 'type', name, summary: description } });
    }
    const hits = search(
      items.filter(({ match }) => args.kinds?.includes(match.kind) ?? true),
      args,
    );
    const { items: found, ...paging } = page(
      hits.sort((a, b) => Number(b.item.match.kind === 'sample') - Number(a.item.match.kind === 'sample')),
      args,
      20,
    );
    const matches = found.map(({ item, snippets }) => ({
      ...item.match,
      snippet: snippets()
        .slice(0, 1 + (args.context ?? 0))
        .map(({ text }) => text)
        .join('\n'),
    }));
    return {
      ...paging,
      matches,
      ...(hits.length === 0 && { next: 'Every word must occur, so try fewer. flow-catalog lists all blocks.' }),
    };
  });

interface Grepping extends Naming, Paging {
  readonly pattern: string;
  readonly regex?: boolean;
  readonly caseSensitive?: boolean;
  readonly context?: number;
  readonly namespace?: string;
}

function grep(texts: readonly { about: object; text: string }[], args: Grepping): object {
  const { pattern, regex, caseSensitive, context = 2 } = args;
  const test = compilePattern({
    query: regex ? pattern : pattern.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'),
    caseSensitive,
  });
  const hits = withinTime(LIMITS.searchMs, 'The search', () =>
    texts.flatMap((one) => {
      const lines = one.text.trimEnd().split('\n');
      return lines.flatMap((line, index) => (test.test(line) ? { ...one, lines, index } : []));
    }),
  );
  const { items, ...paging } = page(hits, args, 20);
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

export const grepFlows = (desk: Desk, args: Grepping) =>
  desk.runtime.read(desk.caller, async (session) =>
    grep(
      (await flowsIn(desk, session, args)).map(({ name, text, draft }) => ({ about: { qname: name, draft }, text })),
      args,
    ),
  );

export const grepBlocks = (desk: Desk, args: Grepping) =>
  desk.runtime.read(desk.caller, (session) => {
    const { name: only, namespace = '', project } = args;
    const blocks = projectOf(desk, session, project)
      .projects.all('block')
      .filter(
        ({ name }) =>
          ownName(name) === (only ?? ownName(name)) &&
          ownName(name).startsWith(namespace) &&
          sameName(moduleOf(name), project ?? moduleOf(name)),
      );
    return grep(
      blocks.map(({ name, text }) => ({ about: { name: ownName(name), project: moduleOf(name) }, text })),
      args,
    );
  });

export const listFlows = (desk: Desk, args: Naming & Paging) =>
  desk.runtime.read(desk.caller, async (session) => {
    const { items, ...paging } = page(await flowsIn(desk, session, args), args, 200);
    const flows = [];
    for (const { name, text, draft, saved } of items) {
      const flow = await requireFlow(desk, session, { qname: name });
      const lastModified =
        flow.draft?.savedAt ?? (await listChanges(session.tx, { name, limit: 1, offset: 0 }))[0]?.madeAt;
      flows.push({
        name: ownName(name),
        qname: name,
        file: pathOf(flow.key),
        size: Buffer.byteLength(text),
        lastModified,
        draft,
        saved,
      });
    }
    return { ...paging, flows };
  });
