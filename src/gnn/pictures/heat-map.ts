import type { CheckedModel } from '../check/check.js';
import { isOne } from '../check/probabilities.js';
import { inPymdpOrder } from '../check/transitions.js';
import { GNN_LIMITS } from '../limits.js';
import { type Content, type Markup, markup } from '../markup.js';
import { columnSums, product, shapeText, type Tensor, unravel, withoutOnes } from '../tensor.js';
import { ALARM, box, clipped, FAINT, INK, label, shade, shortNumber, svg, widthOf } from './svg.js';

const MOST_PANELS = 12;
const MOST_SIDE = Math.sqrt(GNN_LIMITS.drawnCells);
const PAGE_WIDTH = 960;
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
    const meaning = `next state (rows) by previous state; written as ${order}`;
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
  if (name[0] === 'D' && factor) return { tensor, meaning: 'prior by state', columns: factor.states };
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

/** The sizes that every panel of one tensor shares. */
function measure({ tensor: { shape }, rows, columns, isStochastic }: Subject) {
  const [height = 1, width = 1] = shape.map((size) => Math.min(size, MOST_SIDE));
  const side = Math.max(height, width);
  const cell = side <= 6 || (height === 1 && side <= 20) ? 40 : side <= 12 ? 26 : Math.max(4, Math.floor(280 / side));
  const indices = (count: number): string[] => Array.from({ length: count }, (_, index) => String(index));
  const isLabelled = cell >= 26;
  const rowNames = isLabelled && height > 1 ? (rows ?? indices(height)).map(clipped) : [];
  const columnNames = isLabelled ? (columns ?? indices(width)).map(clipped) : [];
  const widest = (names: readonly string[]): number => Math.max(0, ...names.map((name) => widthOf(name, 10)));
  const isTurned = widest(columnNames) > cell;
  const [left, top] = [
    widest(rowNames) + 6,
    (shape.length > 2 ? 18 : 0) + (isTurned ? widest(columnNames) * 0.7 + 12 : 16),
  ];
  const outerWidth = left + width * cell + GAP + (isTurned ? widest(columnNames) * 0.4 : 0);
  const outerHeight = top + height * cell + (isStochastic && isLabelled ? 22 : 10);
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
    const style = { size: text && text.length > 5 ? 8 : 10, fill: Math.abs(value) > 0.55 * largest ? '#fff' : INK };
    return [box(x, y, side, side, shade(value / largest)), text && label(x + side / 2, y + side / 2, text, style)];
  });
  const sums = subject.isStochastic && columnNames.length > 0 ? Array.from(columnSums(matrix)) : [];
  const middle = (index: number): number => (index + 0.5) * cell;
  return [
    rest.length > 0 &&
      label(left, 6, clipped(subject.panels?.[panel] ?? `[:, :, ${unravel(panel, rest).join(', ')}]`), {
        anchor: 'start',
        size: 11,
      }),
    rowNames.map((name, row) => label(left - 5, top + middle(row), name, { ...small, anchor: 'end' })),
    columnNames.map((name, column) =>
      label(left + middle(column), top - 8, name, { ...small, ...(isTurned && { anchor: 'start', turn: -40 }) }),
    ),
    cells,
    sums.map(
      (total, column) =>
        !isOne(total) &&
        label(left + middle(column), top + height * cell + 9, `Σ${shortNumber(total)}`, {
          size: 10,
          fill: ALARM,
          bold: true,
        }),
    ),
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
  const panels = Array.from({ length: shown }, (_, panel) => {
    const [x, y] = [
      MARGIN + (panel % perRow) * sizes.outerWidth,
      HEADER + Math.floor(panel / perRow) * sizes.outerHeight,
    ];
    const scale = subject.isStochastic ? Math.max(1, largest) : largest || 1;
    return markup`<g transform="translate(${Math.round(x)} ${Math.round(y)})">${drawPanel(subject, panel, sizes, scale)}</g>`;
  });
  const remarks = [
    subject.meaning.slice(0, 80),
    shown < product(rest) && `the first ${shown} of ${product(rest)} slices`,
    Math.max(rows, columns) > MOST_SIDE && 'cells are means of blocks',
  ];
  const [title, caption] = [`${clipped(name)} [${shapeText(withoutOnes(shape))}]`, remarks.filter(Boolean).join('; ')];
  const width = MARGIN + Math.max(perRow * sizes.outerWidth, widthOf(caption, 10), widthOf(title, 14) + MARGIN);
  return svg(`Heat map of ${name}`, width, HEADER + Math.ceil(shown / perRow) * sizes.outerHeight, [
    label(MARGIN, 14, title, { anchor: 'start', size: 14, bold: true }),
    label(MARGIN, 31, caption, { anchor: 'start', size: 11, fill: FAINT }),
    panels,
  ]);
}
