import type { CheckedModel } from '../check/check.js';
import { isOne, sumsToOne, wrongSums } from '../check/probabilities.js';
import { inPymdpOrder } from '../check/transitions.js';
import { GNN_LIMITS } from '../limits.js';
import { type Content, type Markup, markup } from '../markup.js';
import { columnSums, product, rounded, shapeText, sum, type Tensor, unravel, withoutOnes } from '../tensor.js';
import { ALARM, box, clipped, FAINT, INK, label, shade, shortNumber, svg, widthOf } from './svg.js';

const MOST_PANELS = 16;
const MOST_SIDE = Math.sqrt(GNN_LIMITS.drawnCells);
const PAGE_WIDTH = 960;
const LABEL_PITCH = 14;
const [SCALE_HEIGHT, SCALE_WIDTH] = [24, 100];
const [MARGIN, HEADER, GAP] = [12, 46, 22];

const GAUSSIAN_MEANINGS = new Map(
  Object.entries({ F: 'dynamics', H: 'measurement', Q: 'process noise', R: 'measurement noise' }),
);

/** A tensor as written, with what its axes mean. Its first two axes are a panel's rows and columns. */
interface Subject {
  readonly tensor: Tensor;
  readonly meaning: string;
  readonly rows?: readonly string[];
  readonly columns?: readonly string[];
  readonly panels?: readonly string[];
  /** Whether each column should sum to 1. */
  readonly isStochastic?: boolean;
  /** Whether the whole vector should. */
  readonly isDistribution?: boolean;
}

function subjectOf({ discrete, gaussian, scope }: CheckedModel, name: string, literal: Tensor): Subject {
  const { factors = [], modalities = [] } = discrete.model ?? {};
  const suffix = name.slice(1);
  const pick = <T extends { tensorName: string }>(items: readonly T[]): T | undefined =>
    items.length === 1 ? items[0] : items.find((item) => item.tensorName.slice(1) === suffix);
  const [factor, modality] = discrete.used.has(name) ? [pick(factors), pick(modalities)] : [];
  const order = Object.hasOwn(discrete.transitions, name) ? discrete.transitions[name]?.order : undefined;
  const transition = order && inPymdpOrder(literal, order);
  if (transition) {
    const panels = transition.shape[2] === 1 ? [''] : factor?.actions.map((action) => `action ${action}`);
    const meaning = `next state (rows) by previous state; ${scope.values.get(name)?.tensor ? `written as ${order}` : 'calculated'}`;
    return { tensor: transition, meaning, rows: factor?.states, columns: factor?.states, panels, isStochastic: true };
  }
  const shape = withoutOnes(literal.shape);
  const tensor = { shape: shape.length === 1 ? [1, ...shape] : shape, data: literal.data };
  if (name[0] === 'A' && modality) {
    const [first, second, ...more] = modality.factors.map((index) => factors[index]);
    const panels = more.length === 0 ? second?.states.map((state) => `${second.name} = ${state}`) : undefined;
    return {
      tensor,
      meaning: 'outcome (rows) by state',
      rows: modality.outcomes,
      columns: first?.states,
      panels,
      isStochastic: true,
    };
  }
  if (name[0] === 'C' && modality) return { tensor, meaning: 'log-preference by outcome', columns: modality.outcomes };
  const isDistribution = /^[DE]/.test(name) && shape.length === 1 && discrete.used.has(name);
  if (name[0] === 'D' && factor) return { tensor, meaning: 'prior by state', columns: factor.states, isDistribution };
  if (isDistribution) return { tensor, meaning: 'habit', isDistribution };
  return { tensor, meaning: (gaussian && GAUSSIAN_MEANINGS.get(name)) ?? scope.terms.get(name)?.text ?? '' };
}

/** Returns one matrix of the tensor. If it is too large to draw, each cell is the mean of a block. */
function panelOf({ shape: [rows = 1, columns = 1, ...rest], data }: Tensor, panel: number): Tensor {
  const [height, width, depth] = [Math.min(rows, MOST_SIDE), Math.min(columns, MOST_SIDE), product(rest)];
  const [totals, counts] = [new Float64Array(height * width), new Float64Array(height * width)];
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const cell = Math.floor((row * height) / rows) * width + Math.floor((column * width) / columns);
      totals[cell] = (totals[cell] as number) + (data[(row * columns + column) * depth + panel] as number);
      counts[cell] = (counts[cell] as number) + 1;
    }
  }
  return { shape: [height, width], data: totals.map((total, cell) => total / (counts[cell] as number)) };
}

/** Names the rows or columns. Where cells are too small for every name, only some get theirs. */
function axisNames(names: readonly string[] | undefined, size: number, cell: number): string[] {
  const [count, every] = [Math.min(size, MOST_SIDE), Math.ceil(LABEL_PITCH / cell)];
  return Array.from({ length: count }, (_, at) => {
    const index = Math.ceil((at * size) / count);
    return at % every === 0 ? clipped(names?.[index] ?? String(index)) : '';
  });
}

/** Keeps enough digits to show that a sum is not 1. */
const sumText = (total: number): string => `Σ${rounded(total, 4)}`;

/** The sizes that every panel of one tensor shares. */
function measure({ tensor: { shape }, rows, columns, isStochastic }: Subject) {
  const [height = 1, width = 1] = shape.map((size) => Math.min(size, MOST_SIDE));
  const side = Math.max(height, width);
  const cell = side <= 6 || (height === 1 && side <= 20) ? 40 : side <= 12 ? 26 : Math.max(4, Math.floor(280 / side));
  const rowNames = height > 1 ? axisNames(rows, shape[0] ?? 1, cell) : [];
  const columnNames = axisNames(columns, shape[1] ?? 1, cell);
  const widest = (names: readonly string[]): number => Math.max(0, ...names.map((name) => widthOf(name, 10)));
  const isTurned = widest(columnNames) > cell * Math.ceil(LABEL_PITCH / cell);
  const [left, top] = [
    widest(rowNames) + 6,
    (shape.length > 2 ? 18 : 0) + (isTurned ? widest(columnNames) * 0.7 + 12 : 16),
  ];
  const outerWidth = left + width * cell + GAP + (isTurned ? widest(columnNames) * 0.4 : 0);
  const outerHeight = top + height * cell + (isStochastic ? 22 : 10);
  return { cell, rowNames, columnNames, isTurned, left, top, outerWidth, outerHeight };
}

function drawPanel(subject: Subject, panel: number, sizes: ReturnType<typeof measure>, largest: number): Content {
  const { cell, rowNames, columnNames, isTurned, left, top } = sizes;
  const matrix = panelOf(subject.tensor, panel);
  const [height = 1, width = 1] = matrix.shape;
  const rest = subject.tensor.shape.slice(2);
  const small = { size: 10, fill: FAINT };
  const cells = Array.from(matrix.data, (value, at) => {
    const [x, y] = [left + (at % width) * cell, top + Math.floor(at / width) * cell];
    const side = cell > 10 ? cell - 1 : cell;
    const text =
      cell >= 40
        ? shortNumber(value)
        : cell >= 26 && value !== 0 && String(Number(value.toFixed(2))).replace(/^0\./, '.');
    const style = { size: text && text.length > 5 ? 9 : 10, fill: Math.abs(value) > 0.55 * largest ? '#fff' : INK };
    return [box(x, y, side, side, shade(value / largest)), text && label(x + side / 2, y + side / 2, text, style)];
  });
  // Means of blocks have no sums of their own.
  const isWhole = subject.tensor.shape.slice(0, 2).every((size) => size <= MOST_SIDE);
  const sums = subject.isStochastic && isWhole ? Array.from(columnSums(matrix)) : [];
  const middle = (index: number): number => (index + 0.5) * cell;
  return [
    rest.length > 0 &&
      label(left, 6, clipped(subject.panels?.[panel] ?? `[:, :, ${unravel(panel, rest).join(', ')}]`), {
        anchor: 'start',
        size: 11,
      }),
    rowNames.map((name, row) => name && label(left - 5, top + middle(row), name, { ...small, anchor: 'end' })),
    columnNames.map(
      (name, column) =>
        name &&
        label(left + middle(column), top - 8, name, { ...small, ...(isTurned && { anchor: 'start', turn: -40 }) }),
    ),
    cells,
    sums.map(
      (total, column) =>
        !isOne(total) &&
        label(left + middle(column), top + height * cell + 9, cell >= 40 ? sumText(total) : '▲', {
          size: 10,
          fill: ALARM,
          bold: true,
        }),
    ),
  ];
}

/** The sums that are not 1, as text, since small cells have no room for them. */
function wrongSumsOf({ tensor, isStochastic, isDistribution }: Subject, cell: number): string {
  const total = sum(tensor.data);
  if (isDistribution) return isOne(total) ? '' : `${sumText(total)}, but it must sum to 1`;
  return isStochastic && cell < 40 && !sumsToOne(tensor) ? wrongSums(tensor) : '';
}

function drawScale(y: number, least: number, largest: number): Content {
  const [from, steps, small] = [least < 0 ? -1 : 0, 10, { size: 10, fill: FAINT }];
  const left = MARGIN + widthOf(shortNumber(from * largest), 10) + 4;
  return [
    label(MARGIN, y, shortNumber(from * largest), { ...small, anchor: 'start' }),
    Array.from({ length: steps }, (_, step) =>
      box(
        left + (step * SCALE_WIDTH) / steps,
        y - 4,
        SCALE_WIDTH / steps,
        8,
        shade(from + ((1 - from) * step) / (steps - 1)),
      ),
    ),
    label(left + SCALE_WIDTH + 4, y, shortNumber(largest), { ...small, anchor: 'start' }),
  ];
}

/** Shows the numbers as written, not normalised, and marks in red each column whose sum is wrong. */
export function drawHeatMap(checked: CheckedModel, name: string, literal: Tensor): Markup {
  const subject = subjectOf(checked, name, literal);
  const { shape, data } = subject.tensor;
  const sizes = measure(subject);
  const [rows = 1, columns = 1, ...rest] = shape;
  const shown = Math.min(product(rest), MOST_PANELS, Math.ceil(GNN_LIMITS.drawnCells / (rows * columns)));
  const perRow = Math.max(1, Math.min(shown, Math.floor(PAGE_WIDTH / sizes.outerWidth)));
  const largest = data.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const scale = subject.isStochastic ? Math.max(1, largest) : largest || 1;
  const panels = Array.from({ length: shown }, (_, panel) => {
    const [x, y] = [
      MARGIN + (panel % perRow) * sizes.outerWidth,
      HEADER + Math.floor(panel / perRow) * sizes.outerHeight,
    ];
    return markup`<g transform="translate(${Math.round(x)} ${Math.round(y)})">${drawPanel(subject, panel, sizes, scale)}</g>`;
  });
  const remarks = [
    subject.meaning.slice(0, 80),
    shown < product(rest) && `the first ${shown} of ${product(rest)} slices`,
    Math.max(rows, columns) > MOST_SIDE && 'cells are means of blocks',
  ];
  const [title, caption] = [`${clipped(name)} [${shapeText(withoutOnes(shape))}]`, remarks.filter(Boolean).join('; ')];
  const alarm = wrongSumsOf(subject, sizes.cell);
  // Cells that are too small for their numbers need a scale.
  const hasScale = sizes.cell < 40;
  const widths = [perRow * sizes.outerWidth, widthOf(caption, 10), widthOf(title, 14) + MARGIN, widthOf(alarm, 11)];
  const bottom = HEADER + Math.ceil(shown / perRow) * sizes.outerHeight;
  const height = bottom + (hasScale ? SCALE_HEIGHT : 0) + (alarm ? SCALE_HEIGHT : 0);
  return svg(`Heat map of ${name}`, MARGIN + Math.max(...widths, hasScale ? 2 * SCALE_WIDTH : 0), height, [
    label(MARGIN, 14, title, { anchor: 'start', size: 14, bold: true }),
    label(MARGIN, 31, caption, { anchor: 'start', size: 11, fill: FAINT }),
    panels,
    hasScale &&
      drawScale(
        bottom + 8,
        data.reduce((least, value) => Math.min(least, value), 0),
        scale,
      ),
    alarm && label(MARGIN, height - 14, alarm, { anchor: 'start', size: 11, fill: ALARM, bold: true }),
  ]);
}
