import type { DiscreteStep } from '../engine/agent.js';
import type { GaussianStep } from '../engine/kalman.js';
import type { DiscreteRun, GnnRun } from '../engine/run.js';
import { Markup, markup } from '../markup.js';
import { shortNumber } from '../pictures/svg.js';
import { SHOWN_FACTORS, SHOWN_STATES, shownSteps } from '../pictures/timeline.js';
import { rounded, unravel } from '../tensor.js';

interface Bar {
  readonly label: string;
  readonly value: number;
  /** The value of the prior. */
  readonly before?: number;
  readonly isMarked: boolean;
}

/** What the page shows at one step. */
interface Frame {
  readonly facts: readonly (readonly [string, string])[];
  readonly groups: readonly { readonly title: string; readonly legend: string; readonly bars: readonly Bar[] }[];
}

/** Of too many bars, keeps the marked one and the longest, in their original order, and says so. */
function group(title: string, legend: string, bars: readonly Bar[]): Frame['groups'][number] {
  if (bars.length <= SHOWN_STATES) return { title, legend, bars };
  const ranked = bars.toSorted((a, b) => Number(b.isMarked) - Number(a.isMarked) || b.value - a.value);
  const kept = new Set(ranked.slice(0, SHOWN_STATES));
  return {
    title: `${title}: the ${SHOWN_STATES} likeliest of ${bars.length}`,
    legend,
    bars: bars.filter((bar) => kept.has(bar)),
  };
}

function actionGroup({ factors }: DiscreteRun, { policyPosterior, action }: DiscreteStep): Frame['groups'] {
  const counts = factors.map(({ actions }) => actions.length);
  const joint = counts.reduce((a, b) => a * b);
  const each = policyPosterior.length / joint;
  const bars = Array.from({ length: joint }, (_, index) => {
    const choice = unravel(index, counts);
    return {
      label: choice.flatMap((own, factor) => (counts[factor] === 1 ? [] : factors[factor]?.actions[own])).join(', '),
      value: rounded(policyPosterior.slice(index * each, (index + 1) * each).reduce((a, b) => a + b)),
      isMarked: choice.every((own, factor) => own === action[factor]),
    };
  });
  const legend = 'The probability of the policies that start with each; the one taken is orange.';
  return joint > 1 ? [group('Action', legend, bars)] : [];
}

function discreteFrame(run: DiscreteRun, step: DiscreteStep): Frame {
  const beliefs = run.factors.slice(0, SHOWN_FACTORS).map(({ name, states }, factor) =>
    group(
      `Belief about ${name}`,
      `The tick is the prior${step.state ? '; the true state is orange' : ''}.`,
      states.map((label, state) => ({
        label,
        value: rounded(step.posterior[factor]?.[state] ?? 0),
        before: rounded(step.prior[factor]?.[state] ?? 0),
        isMarked: step.state?.[factor] === state,
      })),
    ),
  );
  const actions = actionGroup(run, step);
  const seen = run.modalities.map(
    ({ name, outcomes }, at) => [`Observed ${name}`, outcomes[step.observation[at] ?? 0] ?? ''] as const,
  );
  const taken = actions.map(
    ({ bars }) => ['Action taken', bars.find(({ isMarked }) => isMarked)?.label ?? ''] as const,
  );
  return {
    facts: [...seen, ...taken, ['Free energy F', shortNumber(step.variationalFreeEnergy)]],
    groups: [...beliefs, ...actions],
  };
}

function gaussianFrame(step: GaussianStep): Frame {
  const {
    observation,
    posterior: { mean, covariance },
    variationalFreeEnergy,
    action,
  } = step;
  const beliefs = mean.slice(0, SHOWN_FACTORS).map((value, axis) => {
    const deviation = Math.sqrt(Math.max(0, covariance[axis]?.[axis] ?? 0));
    return [`Belief about x[${axis}]`, `${shortNumber(value)} ± ${shortNumber(deviation)}`] as const;
  });
  const listed = (values: readonly number[]): string => values.slice(0, SHOWN_FACTORS).map(shortNumber).join(', ');
  const taken = action ? [['Action u', listed(action)] as const] : [];
  return {
    facts: [
      ['Observed y', listed(observation)],
      ...beliefs,
      ...taken,
      ['Free energy F', shortNumber(variationalFreeEnergy)],
    ],
    groups: [],
  };
}

export function stepper(run: GnnRun): Markup {
  const frames =
    run.engine === 'discrete'
      ? run.steps.slice(0, shownSteps(run)).map((step) => discreteFrame(run, step))
      : run.steps.slice(0, shownSteps(run)).map(gaussianFrame);
  // Inside a script element only `<` can end the data early.
  const data = new Markup(JSON.stringify(frames).replaceAll('<', '\\u003c'));
  const factors = run.engine === 'discrete' ? run.factors.length : (run.steps[0]?.posterior.mean.length ?? 0);
  const cuts = [
    ...(frames.length < run.steps.length ? [`the first ${frames.length} of ${run.steps.length} steps`] : []),
    ...(factors > SHOWN_FACTORS ? [`the first ${SHOWN_FACTORS} of ${factors} beliefs`] : []),
  ];
  return markup`${cuts.length > 0 && markup`<p class="faint">This page shows ${cuts.join(' and ')}. The run's file has all.</p>`}<div class="controls">
<button id="back" type="button">Back</button><button id="play" type="button">Play</button><button id="next" type="button">Next</button>
<input id="step" type="range" min="0" max="${frames.length - 1}" value="0" aria-label="Step"><output id="position"></output>
</div>
<dl id="facts" class="figures" aria-live="polite"></dl><div id="bars"></div>
<script id="frames" type="application/json">${data}</script>`;
}

/** Runs in the page. It sets text only, never HTML. */
export const STEPPER_SCRIPT = `
const byId = (id) => document.getElementById(id);
const frames = JSON.parse(byId('frames').textContent);
const [slider, last] = [byId('step'), frames.length - 1];
let timer;

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function barOf({ label, value, before, isMarked }) {
  const [fill, tick] = [make('b', ''), make('i', '')];
  fill.style.width = value * 100 + '%';
  tick.style.left = before * 100 + '%';
  const track = make('div', 'track', fill, ...(before === undefined ? [] : [tick]));
  const name = Object.assign(make('span', '', label), { title: label });
  return make('div', isMarked ? 'bar marked' : 'bar', name, track, make('span', '', value.toFixed(3)));
}

function play(isOn) {
  clearInterval(timer);
  timer = isOn ? setInterval(() => show(slider.valueAsNumber + 1), 600) : undefined;
  byId('play').textContent = isOn ? 'Pause' : 'Play';
}

function show(step) {
  const { facts, groups } = frames[step];
  slider.value = step;
  byId('position').textContent = 'step ' + step + ' (' + (step + 1) + ' of ' + frames.length + ')';
  byId('back').disabled = step === 0;
  byId('next').disabled = step === last;
  byId('facts').replaceChildren(...facts.map(([name, value]) => make('div', '', make('dt', '', name), make('dd', '', value))));
  byId('bars').replaceChildren(
    ...groups.map(({ title, legend, bars }) => make('div', '', make('h3', '', title), ...bars.map(barOf), make('div', 'faint', legend))),
  );
  for (const cursor of document.querySelectorAll('.cursor')) {
    const x = Number(cursor.dataset.left) + step * cursor.dataset.step;
    const frame = cursor.closest('.scroll');
    cursor.setAttribute('x', x);
    frame.scrollLeft = (x * frame.scrollWidth) / cursor.ownerSVGElement.viewBox.baseVal.width - frame.clientWidth / 2;
  }
  if (step === last) play(false);
}

slider.addEventListener('input', () => show(slider.valueAsNumber));
byId('back').addEventListener('click', () => show(slider.valueAsNumber - 1));
byId('next').addEventListener('click', () => show(slider.valueAsNumber + 1));
byId('play').addEventListener('click', () => {
  if (slider.valueAsNumber === last) show(0);
  play(!timer && last > 0);
});
show(0);
`;
