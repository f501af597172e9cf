import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import { pack, type Size } from './packing.js';

export interface Link {
  /** Indexes into the list of boxes. */
  readonly from: number;
  readonly to: number;
  readonly label?: string;
  /** Shown under the pointer. */
  readonly title?: string;
}

export interface Line<Own extends Link> {
  readonly link: Own;
  readonly path: string;
  readonly labelAt: Point;
}

export interface Layout<Own extends Link> extends Size {
  /** The top left corner of each box. */
  readonly corners: readonly Point[];
  readonly lines: readonly Line<Own>[];
}

const BEND = 40;
const MARGIN = 8;

const pen = document.createElement('canvas').getContext('2d');

/** Measures a text in the font that `.drawing text` has. */
export function textWidth(text: string, font = '12px'): number {
  if (!pen) return text.length * 7;
  pen.font = `${font} system-ui, sans-serif`;
  return Math.ceil(pen.measureText(text).width);
}

/** Finds the connected groups of boxes. dagre would put them all in one long row. */
function componentsOf(count: number, links: readonly Link[]): number[][] {
  const neighbours = Array.from({ length: count }, (): number[] => []);
  for (const { from, to } of links) {
    neighbours[from]?.push(to);
    neighbours[to]?.push(from);
  }
  const seen = new Set<number>();
  return neighbours.flatMap((_, first) => {
    if (seen.has(first)) return [];
    const component = new Set([first]);
    for (const box of component) {
      seen.add(box);
      for (const next of neighbours[box] ?? []) component.add(next);
    }
    return [[...component].sort((a, b) => a - b)];
  });
}

/** A point on the way from a bend to its neighbour, where the rounding starts. */
function besideBend(bend: Point, { x, y }: Point): string {
  const share = Math.min(0.5, BEND / Math.hypot(x - bend.x, y - bend.y));
  return `${bend.x + (x - bend.x) * share} ${bend.y + (y - bend.y) * share}`;
}

function pathThrough(points: readonly Point[]): string {
  const steps = points.map((point, index) => {
    const [before, after, here] = [points[index - 1], points[index + 1], `${point.x} ${point.y}`];
    if (!before || !after) return `${before ? 'L' : 'M'}${here}`;
    return `L${besideBend(point, before)}Q${here} ${besideBend(point, after)}`;
  });
  return steps.join('');
}

/** Draws a line from a box to itself. dagre leaves room for its label, but its own route is tangled. */
function loopOf({ x = 0, y = 0, width, height }: NodeLabel, { x: labelX = 0, y: labelY = 0 }: EdgeLabel): Point[] {
  const isBelow = labelY - y > labelX - x;
  const spread = (isBelow ? width : height) / 3;
  const leg = (side: number): Point[] =>
    isBelow
      ? [y + height / 2, labelY].map((along) => ({ x: x + side * spread, y: along }))
      : [x + width / 2, labelX].map((along) => ({ x: along, y: y + side * spread }));
  return [...leg(-1), ...leg(1).reverse()];
}

function layOutComponent(
  component: readonly number[],
  boxes: readonly Size[],
  links: readonly Link[],
  options: GraphLabel,
) {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true }).setGraph({ ...options });
  for (const box of component) graph.setNode(String(box), { width: 0, height: 0, ...boxes[box] });
  for (const [index, { from, to, label = '' }] of links.entries()) {
    const size = { width: textWidth(label, '11px'), height: label ? 14 : 0, labelpos: 'c' as const };
    if (graph.hasNode(String(from))) graph.setEdge(String(from), String(to), size, String(index));
  }
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return { graph, width, height };
}

/** Lays out each component, and packs them, tallest first. */
export function layOut<Own extends Link>(
  boxes: readonly Size[],
  links: readonly Own[],
  options: GraphLabel,
): Layout<Own> {
  const components = componentsOf(boxes.length, links)
    .map((component) => layOutComponent(component, boxes, links, options))
    .sort((a, b) => b.height - a.height || b.graph.nodeCount() - a.graph.nodeCount());
  const [corners, lines]: [Point[], Line<Own>[]] = [[], []];
  let [right, bottom] = [0, 0];
  for (const { graph, width, height, x: left, y: top } of pack(components)) {
    const moved = ({ x = 0, y = 0 }: Partial<Point>): Point => ({ x: x + left + MARGIN, y: y + top + MARGIN });
    for (const box of graph.nodes()) {
      const { x = 0, y = 0, width, height } = graph.node(box);
      corners[Number(box)] = moved({ x: x - width / 2, y: y - height / 2 });
    }
    for (const edge of graph.edges()) {
      const [link, placed] = [links[Number(edge.name)], graph.edge(edge)];
      // Start at the middle of the box, which hides the start, because not every box fills its corners.
      const box = graph.node(edge.v);
      const points = (edge.v === edge.w ? loopOf(box, placed) : [box, ...(placed.points ?? [])]).map(moved);
      if (link) lines.push({ link, path: pathThrough(points), labelAt: moved(placed) });
    }
    [right, bottom] = [Math.max(right, left + width), Math.max(bottom, top + height)];
  }
  return { corners, lines, width: right + 2 * MARGIN, height: bottom + 2 * MARGIN };
}
