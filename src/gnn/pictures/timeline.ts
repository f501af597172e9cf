import type { DiscreteRun, GaussianRun, GnnRun } from '../engine/run.js';
import { type Content, type Markup, markup } from '../markup.js';
import { sum } from '../tensor.js';
import {
  BLUE,
  box,
  clipped,
  FAINT,
  label,
  ORANGE,
  pointsText,
  RULE,
  roundCoordinate,
  shade,
  shortNumber,
  svg,
  widthOf,
} from './svg.js';

export const SHOWN_FACTORS = 8;
export const SHOWN_STATES = 64;
const [MOST_STEPS, MOST_BELIEFS] = [2000, 128_000];

/** How many steps pictures and the stepper show, from the start of a run. It keeps a page to a few megabytes. */
export function shownSteps(run: GnnRun): number {
  const factors = run.engine === 'discrete' ? run.factors.slice(0, SHOWN_FACTORS) : [];
  const beliefs = sum(factors.map(({ states }) => Math.min(states.length, SHOWN_STATES)));
  return Math.min(run.steps.length, MOST_STEPS, Math.floor(MOST_BELIEFS / beliefs));
}

const [WIDTH, RIGHT, TITLE, CHART, AXIS] = [1024, 16, 36, 120, 34];

interface Series {
  readonly values: readonly number[];
  readonly colour: string;
  readonly isDots?: boolean;
  readonly band?: readonly number[];
}

/** A few multiples of 1, 2 or 5 times a power of ten. */
function roundValues(from: number, to: number): number[] {
  const power = 10 ** Math.floor(Math.log10((to - from) / 5));
  const gap = power * ([1, 2, 5].find((factor) => (to - from) / (factor * power) <= 5) ?? 10);
  const first = Math.ceil(from / gap);
  return Array.from({ length: Math.floor(to / gap) - first + 1 }, (_, index) => (first + index) * gap);
}

/** Panels stacked over one axis of time. */
class Timeline {
  readonly #content: Content[] = [];
  readonly #left: number;
  readonly #step: number;
  readonly #count: number;
  #bottom = 0;

  constructor(readonly run: GnnRun) {
    const names = run.engine === 'discrete' ? run.factors.flatMap(({ states }) => states.slice(0, SHOWN_STATES)) : [];
    this.#left = Math.max(56, ...names.map((name) => widthOf(clipped(name), 10) + 16));
    this.#count = shownSteps(run);
    this.#step = (WIDTH - this.#left - RIGHT) / this.#count;
  }

  #x(step: number): number {
    return this.#left + (step + 0.5) * this.#step;
  }

  #open(title: string, remark: string, height: number): number {
    const top = this.#bottom + TITLE;
    this.#content.push(
      label(this.#left, top - 13, title, { anchor: 'start', bold: true }),
      label(WIDTH - RIGHT, top - 13, remark, { anchor: 'end', size: 11, fill: FAINT }),
    );
    this.#bottom = top + height;
    return top;
  }

  strip(
    title: string,
    states: readonly string[],
    steps: readonly { belief: readonly number[]; truth?: number }[],
  ): void {
    const row = Math.min(22, Math.max(256, Math.min(states.length, 32) * 13) / states.length);
    const every = Math.ceil(12 / row);
    const remark = `darker is more probable${steps[0]?.truth === undefined ? '' : '; a dot marks the true state'}`;
    const top = this.#open(title, remark, row * states.length);
    const gap = Number(this.#step > 8 && row > 8);
    this.#content.push(
      box(this.#left, top, this.#step * this.#count, row * states.length, shade(0)),
      states.map(
        (name, state) =>
          state % every === 0 &&
          label(this.#left - 6, top + (state + 0.5) * row, clipped(name), { anchor: 'end', size: 10, fill: FAINT }),
      ),
      steps
        .slice(0, this.#count)
        .map(({ belief, truth }, step) => [
          belief.map(
            (probability, state) =>
              probability >= 0.01 &&
              box(
                this.#x(step - 0.5),
                top + state * row,
                Math.max(this.#step - gap, 0.6),
                row - gap,
                shade(probability),
              ),
          ),
          truth !== undefined && this.#dot(step, top + (truth + 0.5) * row, ORANGE),
        ]),
    );
  }

  #dot(step: number, y: number, colour: string): Markup {
    const radius = roundCoordinate(Math.max(1, Math.min(3.5, this.#step / 2.5)));
    return markup`<circle cx="${roundCoordinate(this.#x(step))}" cy="${roundCoordinate(y)}" r="${radius}" fill="${colour}" stroke="#fff" stroke-width="${radius > 2 ? 0.8 : 0}"/>`;
  }

  chart(title: string, remark: string, all: readonly Series[]): void {
    const series = all.map((one) => ({ ...one, values: one.values.slice(0, this.#count) }));
    const edge = ({ values, band }: Series, side: number): number[] =>
      values.map((value, at) => value + side * (band?.[at] ?? 0));
    const extremes = series.flatMap((one) => [...edge(one, -1), ...edge(one, 1)]);
    const [least, most] = [Math.min(...extremes), Math.max(...extremes)];
    const pad = Math.max((most - least) * 0.08, Math.abs(most) * 0.05, 1e-3);
    const top = this.#open(title, remark, CHART);
    const y = (value: number): number => top + (CHART * (most + pad - value)) / (most - least + 2 * pad);
    const points = (values: readonly number[]) => values.map((value, step) => [this.#x(step), y(value)] as const);
    const ticks = roundValues(least - pad, most + pad);
    this.#content.push(
      ticks.map((tick) => [
        box(this.#left, y(tick), WIDTH - this.#left - RIGHT, 1, RULE),
        label(this.#left - 6, y(tick), shortNumber(tick), { anchor: 'end', size: 10, fill: FAINT }),
      ]),
      series.map((one) => [
        one.band &&
          markup`<polygon points="${pointsText([...points(edge(one, 1)), ...points(edge(one, -1)).reverse()])}" fill="${one.colour}" opacity=".15"/>`,
        !one.isDots &&
          markup`<polyline points="${pointsText(points(one.values))}" fill="none" stroke="${one.colour}" stroke-width="2" stroke-linejoin="round"/>`,
        (one.isDots || this.#count === 1) && one.values.map((value, step) => this.#dot(step, y(value), one.colour)),
      ]),
    );
  }

  /** The cursor is hidden until a page's stepper moves it. */
  finish(title: string): Markup {
    const every = [1, 2, 5, 10, 20, 50].find((size) => this.#count / size <= 25) ?? 100;
    const ticks = Array.from({ length: Math.ceil(this.#count / every) }, (_, index) => index * every);
    const caption =
      this.#count < this.run.steps.length ? `step (the first ${this.#count} of ${this.run.steps.length})` : 'step';
    return svg(`${title} of ${this.run.modelName}`, WIDTH, this.#bottom + AXIS + 4, [
      this.#content,
      ticks.map((step) => label(this.#x(step), this.#bottom + 12, String(step), { size: 10, fill: FAINT })),
      label((this.#left + WIDTH) / 2, this.#bottom + 27, caption, { size: 11, fill: FAINT }),
      box(
        this.#left,
        TITLE - 3,
        Math.max(this.#step, 3),
        this.#bottom - TITLE + 6,
        'none',
        markup` class="cursor" data-left="${this.#left}" data-step="${this.#step}"`,
      ),
    ]);
  }
}

function discreteBeliefs(timeline: Timeline, { factors, steps }: DiscreteRun): void {
  for (const [factor, { name, states }] of factors.slice(0, SHOWN_FACTORS).entries()) {
    const columns = steps.map(({ posterior, state }) => ({ belief: posterior[factor] ?? [], truth: state?.[factor] }));
    timeline.strip(`Belief about ${clipped(name)}`, states, columns);
  }
}

function gaussianBeliefs(timeline: Timeline, { steps }: GaussianRun): void {
  for (const axis of steps[0]?.posterior.mean.slice(0, SHOWN_FACTORS).keys() ?? []) {
    const values = steps.map(({ posterior }) => posterior.mean[axis] ?? 0);
    const band = steps.map(({ posterior }) => 2 * Math.sqrt(Math.max(0, posterior.covariance[axis]?.[axis] ?? 0)));
    const truth = steps.flatMap(({ state }) => state?.[axis] ?? []);
    const remark = `mean and two standard deviations${truth.length > 0 ? '; dots are the true state' : ''}`;
    timeline.chart(`Belief about x[${axis}]`, remark, [
      { values, band, colour: BLUE },
      { values: truth, colour: ORANGE, isDots: true },
    ]);
  }
}

export function drawBeliefs(run: GnnRun): Markup {
  const timeline = new Timeline(run);
  if (run.engine === 'discrete') discreteBeliefs(timeline, run);
  else gaussianBeliefs(timeline, run);
  return timeline.finish('The beliefs');
}

export function drawFreeEnergy(run: GnnRun): Markup {
  const timeline = new Timeline(run);
  const values = run.steps.map((step) => step.variationalFreeEnergy);
  timeline.chart('Variational free energy F', 'nats; a peak is a surprising observation', [{ values, colour: BLUE }]);
  if (run.engine === 'discrete' && run.policyCount > 1) {
    const lowest = run.steps.map((step) => step.expectedFreeEnergy.reduce((a, b) => Math.min(a, b)));
    timeline.chart('Expected free energy G', 'the lowest among the policies', [{ values: lowest, colour: ORANGE }]);
  }
  return timeline.finish('The free energy');
}
