import { shorten } from '../../common/text.js';
import { type Content, type Markup, markup } from '../markup.js';

export const INK = '#1f2933';
export const FAINT = '#66727f';
export const RULE = '#d9dee4';
export const ALARM = '#b42318';
export const BLUE = '#1d5fa8';
export const ORANGE = '#c2570c';

/** Rounds a coordinate to one decimal, which is precise enough. */
export const roundCoordinate = (value: number): number => Math.round(value * 10) / 10;

/** There is no font to measure, so this errs on the wide side. */
export const widthOf = (text: string, size = 12): number => Math.ceil([...text].length * size * 0.62);

export const clipped = (text: string): string => shorten(text, 28);

export const shortNumber = (value: number): string => String(Number(value.toPrecision(3))).replace('-', '−');

export interface LabelStyle {
  readonly anchor?: 'start' | 'middle' | 'end';
  readonly size?: number;
  readonly fill?: string;
  readonly bold?: boolean;
  readonly turn?: number;
}

/** `y` is the middle of the line. */
export function label(x: number, y: number, text: string, style: LabelStyle = {}): Markup {
  const { anchor = 'middle', size = 12, fill = INK, bold, turn } = style;
  const extras = [
    bold && markup` font-weight="600"`,
    turn ? markup` transform="rotate(${turn} ${roundCoordinate(x)} ${roundCoordinate(y)})"` : '',
  ];
  return markup`<text x="${roundCoordinate(x)}" y="${roundCoordinate(y)}" dy=".35em" text-anchor="${anchor}" font-size="${size}" fill="${fill}"${extras}>${text}</text>`;
}

export const box = (x: number, y: number, width: number, height: number, fill: string, extras?: Content): Markup =>
  markup`<rect x="${roundCoordinate(x)}" y="${roundCoordinate(y)}" width="${roundCoordinate(width)}" height="${roundCoordinate(height)}" fill="${fill}"${extras}/>`;

export const pointsText = (points: readonly (readonly [number, number])[]): string =>
  points.map(([x, y]) => `${roundCoordinate(x)},${roundCoordinate(y)}`).join(' ');

/** From nearly white at 0 to blue at 1, and to orange at −1. */
export function shade(value: number): string {
  const full = value < 0 ? [194, 87, 12] : [20, 74, 140];
  const channels = [243, 246, 250].map((pale, at) =>
    Math.round(pale + Math.min(1, Math.abs(value)) * ((full[at] ?? 0) - pale)),
  );
  return `#${channels.map((channel) => channel.toString(16).padStart(2, '0')).join('')}`;
}

export function svg(title: string, width: number, height: number, content: Content): Markup {
  const [w, h] = [Math.ceil(width), Math.ceil(height)];
  return markup`<svg xmlns="http://www.w3.org/2000/svg" width="${w}" height="${h}" viewBox="0 0 ${w} ${h}" role="img" font-family="system-ui, sans-serif"><title>${title}</title>${box(0, 0, w, h, '#fff')}${content}</svg>`;
}
