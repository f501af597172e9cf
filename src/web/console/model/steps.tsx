import { useMemo } from 'preact/hooks';
import type { GraphNode } from '../../../tools/console/shapes.js';
import { Empty } from '../ui/parts.js';
import { Drawing, Edges } from './drawing.js';
import { layOut, textWidth } from './layout.js';

const LINE_WIDTH = 340;
const NARROW_LINE_WIDTH = 170;
const LINE_HEIGHT = 16;
const POINT = 12;
const MOST_DRAWN = 500;

function wrapped(text: string, lineWidth: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && textWidth(longer) <= lineWidth) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

function draw(nodes: readonly GraphNode[], lineWidth: number) {
  const boxes = nodes.map(({ kind, text, mark = '', note }) => {
    const lines = wrapped(text, lineWidth);
    const width = Math.max(textWidth(note ?? '', '600 12px'), ...lines.map((line) => textWidth(line))) + 3 * POINT;
    return { kind, mark, note, lines, width, height: (lines.length + (note ? 1 : 0)) * LINE_HEIGHT + 14 };
  });
  const links = nodes.flatMap(({ from }, to) => from.map(({ node, label }) => ({ from: node, to, label })));
  const sizes = boxes.map(({ width, height }) => ({ width, height }));
  return { boxes, ...layOut(sizes, links, { nodesep: 28, ranksep: 28 }) };
}

const hexagon = (width: number, height: number): string =>
  `M${POINT} 0H${width - POINT}L${width} ${height / 2}L${width - POINT} ${height}H${POINT}L0 ${height / 2}z`;

export function Steps({ nodes, isFullSize }: { nodes: readonly GraphNode[]; isFullSize?: boolean }) {
  const lineWidth = isFullSize ? NARROW_LINE_WIDTH : LINE_WIDTH;
  const drawn = useMemo(() => (nodes.length > MOST_DRAWN ? undefined : draw(nodes, lineWidth)), [nodes, lineWidth]);
  if (!drawn) return <Empty title={`More than ${MOST_DRAWN} steps are too many to draw`} />;
  // It opens at a failed step, or else at an active one, or at the start.
  const [focus = 0] = ['failed', 'active']
    .map((one) => nodes.findLastIndex(({ mark }) => mark === one))
    .filter((at) => at >= 0);
  return (
    <Drawing
      label="Steps"
      isFullSize={isFullSize}
      size={drawn}
      startsAt={(drawn.corners[focus]?.x ?? 0) + (drawn.boxes[focus]?.width ?? 0) / 2}
    >
      <Edges lines={drawn.lines} />
      {drawn.boxes.map(({ kind, mark, note, lines, width, height }, index) => (
        <g
          key={index}
          class={`step ${kind} ${mark}`}
          transform={`translate(${drawn.corners[index]?.x} ${drawn.corners[index]?.y})`}
        >
          {kind === 'choice' ? (
            <path d={hexagon(width, height)} />
          ) : (
            <rect width={width} height={height} rx={kind === 'start' || kind === 'end' ? 15 : 5} />
          )}
          {lines.map((line, row) => (
            <text key={row} x={width / 2} y={19 + row * LINE_HEIGHT}>
              {line}
            </text>
          ))}
          {note && (
            <text class="note" x={width / 2} y={19 + lines.length * LINE_HEIGHT}>
              {note}
            </text>
          )}
        </g>
      ))}
    </Drawing>
  );
}
