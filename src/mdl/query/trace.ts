import { cached } from '../../common/collections.js';
import { memoizeByObject } from '../../common/memoize.js';
import type { TableRow } from '../../common/results.js';
import { compareText } from '../../common/text.js';
import type { Domain } from '../model/domain.js';
import { type Element, moduleOf } from '../model/elements.js';
import type { ModelReference } from '../model/references.js';
import { referencesOf } from '../references/references-of.js';
import type { TraceQuery } from '../syntax/statements.js';

/**
 * One kind of use of one name by one element. `target` is the named element, or the one that holds the named member.
 */
export interface ElementUse extends Pick<ModelReference, 'kind' | 'name' | 'use'> {
  readonly source: Element;
  readonly target: Element;
}

interface Graph {
  readonly uses: ElementUse[];
  readonly from: Map<Element, ElementUse[]>;
  readonly to: Map<Element, ElementUse[]>;
}

const RUNNABLE = new Set(['microflow', 'nanoflow', 'java action', 'javascript action', 'workflow']);
function targetOf({ model }: Domain, { kind, name }: ModelReference): Element | undefined {
  if (kind === 'flow') return undefined;
  if (kind !== 'attribute' && kind !== 'enumeration value') return model.find(kind, name);
  return model.find(kind === 'attribute' ? 'entity' : 'enumeration', name.slice(0, name.lastIndexOf('.')));
}

export const usageGraph = memoizeByObject((domain: Domain): Graph => {
  const graph: Graph = { uses: [], from: new Map(), to: new Map() };
  for (const source of [...domain.model.elements()].sort((a, b) => compareText(a.name.text, b.name.text))) {
    const distinct = new Map(referencesOf(source, domain).map((one) => [`${one.kind} ${one.name} ${one.use}`, one]));
    for (const reference of distinct.values()) {
      const target = targetOf(domain, reference);
      if (!target) continue;
      const use = { kind: reference.kind, name: reference.name, use: reference.use, source, target };
      graph.uses.push(use);
      cached(graph.from, source, () => []).push(use);
      cached(graph.to, target, () => []).push(use);
    }
  }
  return graph;
});

/** Breadth first, so each element is met at its least depth, and a cycle ends. */
function walk(
  first: readonly ElementUse[],
  onward: (use: ElementUse) => readonly ElementUse[],
  end: 'source' | 'target',
  most: number,
): [ElementUse, number][] {
  const found: [ElementUse, number][] = [];
  const seen = new Set<Element>();
  for (let [uses, depth] = [first, 1]; uses.length > 0 && depth <= most; depth++) {
    const fresh = uses.filter((use) => !seen.has(use[end]));
    for (const use of fresh) found.push([use, depth]);
    uses = fresh.flatMap((use) => (seen.has(use[end]) || !seen.add(use[end]) ? [] : onward(use)));
  }
  return found;
}

/** `member` narrows the first step to the uses of one attribute or value. */
export function traceRows(domain: Domain, { trace, depth }: TraceQuery, element: Element, member?: string): TableRow[] {
  const { from, to } = usageGraph(domain);
  const callsOnly = trace === 'callers' || trace === 'callees';
  const isWanted = (use: ElementUse): boolean => trace !== 'callees' || RUNNABLE.has(use.kind);
  const most = depth ?? (trace === 'impact' ? Infinity : trace === 'context' ? 2 : 1);
  const subjects =
    element.kind === 'module'
      ? [...domain.model.elements()].filter((one) => moduleOf(one) === element.name.text)
      : [element];
  const inside = new Set(callsOnly || member ? [] : subjects);

  const users = (): TableRow[] => {
    const first = subjects
      .flatMap((one) => to.get(one) ?? [])
      .filter((use) => !inside.has(use.source) && (!member || use.name === member));
    // Do not continue through an entity: a change to its rule or handler does not affect the elements that use it.
    const onward = ({ source }: ElementUse): readonly ElementUse[] =>
      source.kind === 'entity' && !source.oql ? [] : (to.get(source) ?? []);
    return walk(first, onward, 'source', most).map(([{ source, use, name }, Depth]) => ({
      Kind: source.kind,
      Name: source.name.text,
      Use: use,
      Of: name,
      Depth,
    }));
  };
  const used = (): TableRow[] => {
    const usesOf = (one: Element): ElementUse[] =>
      (from.get(one) ?? []).filter((use) => isWanted(use) && !inside.has(use.target));
    return walk(subjects.flatMap(usesOf), ({ target }) => usesOf(target), 'target', most).map(
      ([{ kind, name, use, source }, Depth]) => ({ Kind: kind, Name: name, Use: use, By: source.name.text, Depth }),
    );
  };
  if (trace !== 'context') return trace === 'callees' ? used() : users();
  return [
    ...used().map(({ By = null, ...row }) => ({ Direction: 'uses', ...row, Through: By })),
    ...users().map(({ Of = null, ...row }) => ({ Direction: 'used by', ...row, Through: Of })),
  ];
}
