import type { Point } from '@dagrejs/dagre';

export interface Size {
  readonly width: number;
  readonly height: number;
}

const GAP = 32;
/** Extra width, because the corners are seldom full and the page's heading takes some of the window's height. */
const SLACK = 1.2;

const overlap = (a: Point & Size, b: Point & Size): boolean =>
  a.x < b.x + b.width + GAP && b.x < a.x + a.width + GAP && a.y < b.y + b.height + GAP && b.y < a.y + a.height + GAP;

/** Gives each part, in turn, the highest free place of an area with about the shape of the window. */
export function pack<Part extends Size>(parts: readonly Part[]): (Part & Point)[] {
  const area = parts.reduce((sum, { width, height }) => sum + (width + GAP) * (height + GAP), 0);
  const room = Math.max(Math.sqrt((area * innerWidth) / innerHeight) * SLACK, ...parts.map(({ width }) => width));
  const placed: (Part & Point)[] = [];
  const corners: Point[] = [{ x: 0, y: 0 }];
  for (const part of parts) {
    const isFree = (at: Point): boolean =>
      at.x + part.width <= room && !placed.some((other) => overlap({ ...part, ...at }, other));
    const { x, y } = corners.sort((a, b) => a.y - b.y || a.x - b.x).find(isFree) ?? { x: 0, y: 0 };
    const below = y + part.height + GAP;
    placed.push({ ...part, x, y });
    // The last of these corners is below everything placed so far, so any part can go there.
    corners.push({ x: x + part.width + GAP, y }, { x, y: below }, { x: 0, y: below });
  }
  return placed;
}
