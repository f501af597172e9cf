import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Parent } from '../ui/parts.js';
import { type Line, type Link, textWidth } from './layout.js';
import type { Size } from './packing.js';

const PADDING = 40;
/** Below this nothing can be read, so a larger drawing starts out scrolled. */
const SMALLEST_START = 0.6;
const LARGEST_START = 1.3;
const ZOOM_STEP = 1.3;

interface EdgesProps<Own extends Link> {
  readonly lines: readonly Line<Own>[];
  /** The id of the marker at a line's end. */
  endOf?(link: Own): string;
  /** The index of the box whose lines are highlighted. */
  readonly around?: number;
}

/** The labels come last, so that no line crosses one. */
export function Edges<Own extends Link>({ lines, endOf = () => 'arrow', around }: EdgesProps<Own>) {
  const classOf = ({ from, to }: Own): string => {
    if (around === undefined) return 'edge';
    return from === around || to === around ? 'edge near' : 'edge far';
  };
  return (
    <>
      {lines.map(({ link, path }) => (
        <path key={link} class={`${classOf(link)} ${endOf(link)}`} d={path} marker-end={`url(#${endOf(link)})`}>
          {link.title && <title>{link.title}</title>}
        </path>
      ))}
      {lines.map(({ link, labelAt: { x, y } }) => {
        if (!link.label) return null;
        const width = textWidth(link.label, '11px') + 6;
        return (
          <g key={link.label + x + y} class={classOf(link)} transform={`translate(${x} ${y})`}>
            <rect x={-width / 2} y="-8" width={width} height="16" rx="4" />
            <text y="4">{link.label}</text>
          </g>
        );
      })}
    </>
  );
}

const Marker = ({ id, d }: { id: string; d: string }) => (
  <marker
    id={id}
    viewBox="0 0 18 12"
    refX="17"
    refY="6"
    markerWidth="15"
    markerHeight="10"
    markerUnits="userSpaceOnUse"
    orient="auto"
  >
    <path d={d} />
  </marker>
);

interface DrawingProps extends Parent {
  readonly label: string;
  readonly size: Size;
  /** For a drawing that is read from top to bottom: it starts fitted to the width only, with this x in view. */
  readonly startsAt?: number;
  /** It is never scaled, so that all its text can be read. */
  readonly isFullSize?: boolean;
}

/** Scrolls as any element does, so touch and the arrow keys work. A mouse can drag it too. */
export function Drawing({ label, size: { width, height }, startsAt, isFullSize, children }: DrawingProps) {
  const frame = useRef<HTMLDivElement | null>(null);
  const [scale, setScale] = useState(1);
  const centre = useRef({ x: 0.5, y: 0 });
  const fitting = (tall = height): number => {
    const { clientWidth = width, clientHeight = height } = frame.current ?? {};
    return Math.min(LARGEST_START, (clientWidth - PADDING) / width, (clientHeight - PADDING) / tall);
  };
  const zoom = (to: number): void => {
    const view = frame.current;
    if (!view) return;
    const x = (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth;
    centre.current = { x, y: (view.scrollTop + view.clientHeight / 2) / view.scrollHeight };
    setScale(Math.min(3, Math.max(0.05, to)));
  };
  useLayoutEffect(() => {
    centre.current = { x: (startsAt ?? 0) / width, y: 0 };
    if (!isFullSize) setScale(Math.max(SMALLEST_START, startsAt === undefined ? fitting() : Math.min(1, fitting(1))));
  }, [width, height]);
  useLayoutEffect(() => {
    const [view, { x, y }] = [frame.current, centre.current];
    view?.scrollTo(x * view.scrollWidth - view.clientWidth / 2, y * view.scrollHeight - view.clientHeight / 2);
  }, [scale, width, height]);
  const drag = ({ buttons, pointerType, movementX, movementY }: PointerEvent): void => {
    if (buttons === 1 && pointerType === 'mouse') frame.current?.scrollBy(-movementX, -movementY);
  };
  return (
    <div class="drawing">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it */}
      <div class="frame" ref={frame} tabIndex={0} onPointerMove={drag}>
        <svg aria-label={label} viewBox={`0 0 ${width} ${height}`} width={width * scale} height={height * scale}>
          <Marker id="arrow" d="M8 1l9 5-9 5z" />
          <Marker id="many" d="M8 1l9 5-9 5zM0 1l9 5-9 5z" />
          <Marker id="extends" d="M6 1l11 5-11 5z" />
          {children}
        </svg>
      </div>
      {!isFullSize && (
        <div class="zoom">
          <button type="button" aria-label="Zoom out" onClick={() => zoom(scale / ZOOM_STEP)}>
            −
          </button>
          <button type="button" aria-label="Zoom in" onClick={() => zoom(scale * ZOOM_STEP)}>
            +
          </button>
          <button type="button" onClick={() => zoom(fitting())}>
            Fit
          </button>
        </div>
      )}
    </div>
  );
}
