import { Graph, layout } from '@dagrejs/dagre';
import { groupBy } from '../../common/collections.js';
import { overLimit } from '../../common/limits.js';
import type { CheckedModel } from '../check/check.js';
import { type NodeRole, nodesOf, type VariableNode } from '../graph.js';
import { GNN_LIMITS } from '../limits.js';
import { type Markup, markup } from '../markup.js';
import { edgesOf, type GnnEdge, titleOf } from '../syntax/tree.js';
import { box, clipped, FAINT, label, pointsText, svg, widthOf } from './svg.js';

export const ROLE_COLOURS: Readonly<Record<NodeRole, readonly [fill: string, stroke: string]>> = {
  state: ['#dcebfb', '#1d5fa8'],
  observation: ['#dcf3e4', '#1f7a46'],
  parameter: ['#fdf0d5', '#a3690a'],
  action: ['#fbe1dc', '#b5412b'],
  objective: ['#ebe2f8', '#6941b0'],
  other: ['#eef1f4', '#66727f'],
  undeclared: ['#ffffff', '#98a2ad'],
};

const NODE_HEIGHT = 40;
const LOOP_HEIGHT = 32;
const MARGIN = 16;
const LEGEND_HEIGHT = 30;

interface Point {
  readonly x: number;
  readonly y: number;
}

const ARROW = markup`<defs><marker id="arrow" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="7" markerHeight="7" orient="auto-start-reverse"><path d="M0,1L10,5L0,9z" fill="${FAINT}"/></marker></defs>`;

const nodeWidth = ({ name, dimensions }: VariableNode): number =>
  Math.max(44, widthOf(clipped(name), 13) + 20, widthOf(clipped(dimensions), 10) + 16);

function drawNode(node: VariableNode, { x, y }: Point): Markup {
  const { name, role, dimensions, term, comment } = node;
  const [fill, stroke] = ROLE_COLOURS[role];
  const width = nodeWidth(node);
  // As in factor graphs, tensors are square and variables round.
  const outline = markup` stroke="${stroke}" rx="${role === 'parameter' ? 3 : 18}"${role === 'undeclared' && markup` stroke-dasharray="4 3"`}`;
  return markup`<g><title>${[name, term, comment].filter(Boolean).join(' · ')}</title>${[
    box(x - width / 2, y - NODE_HEIGHT / 2, width, NODE_HEIGHT, fill, outline),
    label(x, dimensions ? y - 7 : y, clipped(name), { size: 13, bold: true }),
    dimensions && label(x, y + 9, clipped(dimensions), { size: 10, fill: FAINT }),
  ]}</g>`;
}

function drawPath({ kind, label: text }: GnnEdge, path: string, middle: Point | undefined): Markup {
  const marks = [
    (kind === 'directed' || kind === 'bidirectional') && markup` marker-end="url(#arrow)"`,
    kind === 'bidirectional' && markup` marker-start="url(#arrow)"`,
    kind === 'conditional' && markup` stroke-dasharray="5 4"`,
  ];
  return markup`<path d="${path}" fill="none" stroke="${FAINT}" stroke-width="1.2"${marks}/>${
    text && middle && label(middle.x, middle.y - 8, clipped(text), { size: 10, fill: FAINT })
  }`;
}

/** A curve that starts and ends on the route, and is drawn towards the points between. */
function drawEdge(edge: GnnEdge, route: readonly Point[]): Markup {
  const points = route.map(({ x, y }) => [x, y] as const);
  const bends = points.slice(1, -1).map((point, index, all) => {
    const next = points[index + 2] ?? point;
    return `Q${pointsText([point, index === all.length - 1 ? next : [(point[0] + next[0]) / 2, (point[1] + next[1]) / 2]])}`;
  });
  const path = `M${pointsText(bends.length > 0 ? points.slice(0, 1) : points)}${bends.join('')}`;
  return drawPath(edge, path, route[Math.floor(route.length / 2)]);
}

/** The layout library gives a self-loop no usable route. Several on one node are drawn one above the other. */
function drawLoop(edge: GnnEdge, { x, y }: Point, index: number): Markup {
  const [top, rise, half] = [y - NODE_HEIGHT / 2, LOOP_HEIGHT * (index + 1) - 12, 8 + 3 * Math.min(index, 2)];
  const reach = half + 14 + 16 * index;
  const curve = pointsText([
    [x - reach, top - rise / 0.75],
    [x + reach, top - rise / 0.75],
    [x + half, top],
  ]);
  return drawPath(edge, `M${pointsText([[x - half, top]])}C${curve}`, { x, y: top - rise + 1 });
}

function drawLegend(nodes: readonly VariableNode[], y: number): { content: Markup[]; width: number } {
  let x = MARGIN;
  const present = Object.entries(ROLE_COLOURS).filter(([role]) => nodes.some((node) => node.role === role));
  const content = present.flatMap(([role, [fill, stroke]]) => {
    const parts = [
      box(x, y - 6, 12, 12, fill, markup` stroke="${stroke}" rx="3"`),
      label(x + 17, y, role, { anchor: 'start', size: 11, fill: FAINT }),
    ];
    x += widthOf(role, 11) + 32;
    return parts;
  });
  return { content, width: x };
}

const keyOf = ({ source, target, kind, label: text = '' }: GnnEdge): string => `${source} ${target} ${kind} ${text}`;

/** Draws the graph. Unconnected variables go in rows below the rest, so that they do not stretch the layout. */
export function drawGraph(checked: CheckedModel): Markup {
  const nodes = nodesOf(checked);
  const edges = [...new Map(edgesOf(checked.model).map((edge) => [keyOf(edge), edge])).values()];
  const hint = 'The GraphML export and the Mermaid form have no such limit.';
  if (nodes.length > GNN_LIMITS.drawnVariables)
    throw overLimit('There are too many variables to draw', GNN_LIMITS.drawnVariables, hint);
  if (edges.length > GNN_LIMITS.drawnEdges)
    throw overLimit('There are too many edges to draw', GNN_LIMITS.drawnEdges, hint);

  // The library keeps nodes in a plain object, where a name such as `constructor` would not be safe.
  const idOf = (name: string): string => `:${name}`;
  const connected = new Set(edges.flatMap(({ source, target }) => [source, target]));
  const linked = nodes.filter(({ name }) => connected.has(name));
  const between = edges.filter(({ source, target }) => source !== target);
  const loops = edges.filter(({ source, target }) => source === target);
  const loopsByNode = [...groupBy(loops, ({ source }) => source).values()];
  const loopRoom = LOOP_HEIGHT * Math.max(0, ...loopsByNode.map(({ length }) => length));
  const graph = new Graph({ multigraph: true }).setGraph({
    rankdir: 'LR',
    nodesep: 20 + loopRoom,
    ranksep: 64,
    edgesep: 10,
    marginx: Math.max(MARGIN, ...loops.map(({ label: text = '' }) => widthOf(clipped(text), 10) / 2 - MARGIN)),
    marginy: MARGIN + loopRoom,
  });
  for (const node of linked) graph.setNode(idOf(node.name), { width: nodeWidth(node), height: NODE_HEIGHT });
  for (const edge of between) {
    const { source, target, label: text } = edge;
    graph.setEdge(
      idOf(source),
      idOf(target),
      text ? { width: widthOf(clipped(text), 10), height: 12, labelpos: 'c' } : {},
      keyOf(edge),
    );
  }
  if (linked.length > 0) layout(graph);
  const { width = 0, height = 0 } = graph.graph();

  const content = [
    ...loopsByNode.flatMap((own) => own.map((edge, index) => drawLoop(edge, graph.node(idOf(edge.source)), index))),
    ...between.map((edge) => drawEdge(edge, graph.edge(idOf(edge.source), idOf(edge.target), keyOf(edge)).points)),
    ...linked.map((node) => drawNode(node, graph.node(idOf(node.name)))),
  ];
  let [x, bottom, right] = [Infinity, height || MARGIN, width];
  for (const node of nodes.filter(({ name }) => !connected.has(name))) {
    if (x + nodeWidth(node) > Math.max(width, 720)) [x, bottom] = [MARGIN, bottom + NODE_HEIGHT + 10];
    content.push(drawNode(node, { x: x + nodeWidth(node) / 2, y: bottom - 10 - NODE_HEIGHT / 2 }));
    x += nodeWidth(node) + 10;
    right = Math.max(right, x + MARGIN);
  }
  const legend = drawLegend(nodes, bottom + LEGEND_HEIGHT / 2);
  return svg(`The variables of ${titleOf(checked.model)}`, Math.max(right, legend.width), bottom + LEGEND_HEIGHT + 4, [
    ARROW,
    content,
    legend.content,
  ]);
}
