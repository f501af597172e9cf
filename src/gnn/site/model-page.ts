import { plural, shorten } from '../../common/text.js';
import type { CheckedModel } from '../check/check.js';
import type { TransitionReading } from '../check/transitions.js';
import type { Picture } from '../choices.js';
import { estimate } from '../estimate.js';
import { nodesOf } from '../graph.js';
import { type Content, type Markup, markup } from '../markup.js';
import type { Processed } from '../pipeline/process-model.js';
import { sectionText, titleOf } from '../syntax/tree.js';
import { downloads } from './downloads.js';
import { verdict } from './index-page.js';
import { badge, figures, htmlPage, linkTo } from './layout.js';
import { prose } from './prose.js';
import { STEPPER_SCRIPT, stepper } from './stepper.js';

const SOURCE_LINES = 2000;
/** A picture shrinks to fit its page only this far. Then it scrolls, so that its labels stay legible. */
const SMALLEST_SCALE = 0.9;

const REASONS: Readonly<Record<TransitionReading['decidedBy'], string>> = {
  key: 'as the file states',
  sums: 'as its sums show',
  convention: 'by convention, since its sums do not settle it',
  shape: 'as it has two axes',
  declaration: 'as it is declared',
};

function framed(svg: Markup): Markup {
  const width = Math.round(Number(/width="(\d+)"/.exec(svg.text)?.[1]) * SMALLEST_SCALE);
  return markup`<div class="scroll picture" tabindex="0" style="--least: ${width}px">${svg}</div>`;
}

const picturesOf = ({ drawings }: Processed, ...wanted: Picture[]): Markup[] =>
  drawings.flatMap(({ picture, svg }) => (svg && wanted.includes(picture) ? [framed(svg)] : []));

const notes = (lines: readonly string[]): Content =>
  lines.length > 0 && markup`<ul class="notes">${lines.map((line) => markup`<li>${line}</li>`)}</ul>`;

function overview({ checked, run }: Processed): Content {
  const { model } = checked;
  const cost = estimate(checked, run?.engine === 'discrete' ? run.policyLength : undefined);
  const annotation = sectionText(model, 'ModelAnnotation');
  return [
    annotation && markup`<div class="prose">${prose(annotation)}</div>`,
    figures([
      ['Variables', model.variables.length],
      ['Connections', model.connections.length],
      ['Declared elements', cost.parameters],
      ['Policies', cost.policies],
      ['Operations a step', cost.operationsPerStep],
    ]),
  ];
}

function findings({ diagnostics, discrete, errorCount, warningCount }: CheckedModel): Content {
  const orders = Object.entries(discrete.transitions).map(
    ([name, { order, decidedBy }]) => `${name} is read as ${order}, ${REASONS[decidedBy]}.`,
  );
  const rows = diagnostics.map(
    ({ severity, code, line, message }) =>
      markup`<tr><td>${badge(severity, code)}</td><td>${line && markup`<a href="#L${line}">line&nbsp;${line}</a>`}</td><td width="100%">${message}</td></tr>`,
  );
  const table = markup`<table class="findings"><tbody>${rows}</tbody></table>`;
  const isLong = errorCount === 0 && rows.length > 6;
  if (rows.length === 0) return [notes(orders), markup`<p>Nothing is wrong with this model.</p>`];
  return [
    notes(orders),
    isLong ? markup`<details><summary>${plural(warningCount, 'warning')}</summary>${table}</details>` : table,
  ];
}

function runSection(processed: Processed): Content {
  const { run, problems } = processed;
  const refusal = problems.find(({ step }) => step === 'execute');
  if (!run) return refusal && markup`<p><strong>Not run.</strong> ${refusal.message}</p>`;
  const planning = run.engine === 'discrete' ? `, policy length ${run.policyLength}, γ = ${run.gamma}` : '';
  return [
    markup`<p class="faint">A simulation of ${plural(run.steps.length, 'step')}, with seed ${run.seed}${planning}.</p>`,
    notes(run.notes),
    stepper(run),
    picturesOf(processed, 'beliefs', 'free-energy'),
  ];
}

function structure(processed: Processed): Content {
  const graph = picturesOf(processed, 'graph');
  const rows = nodesOf(processed.checked).map(
    ({ name, dimensions, type, term, comment }) =>
      markup`<tr><td><code>${name}</code></td><td>${dimensions}</td><td>${type}</td><td>${term}</td><td>${comment}</td></tr>`,
  );
  const table = markup`<table><thead><tr><th>Variable</th><th>Size</th><th>Type</th><th>Term</th><th>Comment</th></tr></thead><tbody>${rows}</tbody></table>`;
  return [
    graph,
    markup`<details class="scroll"${graph.length === 0 && ' open'}><summary>The variables as a table</summary>${table}</details>`,
  ];
}

function files({ artifacts, slug, run, problems }: Processed): Content {
  const sound = artifacts.find(({ name }) => name.endsWith('.wav'));
  const soundCaption = run
    ? 'The run as sound: each chord is a belief, and trembles with surprise.'
    : 'The model as sound: a note for each variable.';
  return (
    artifacts.length > 0 && [
      notes(problems.flatMap(({ step, message }) => (step === 'execute' ? [] : message))),
      sound &&
        markup`<div class="faint">${soundCaption}</div><audio controls preload="metadata" src="${linkTo(slug, sound.name)}"></audio>`,
      downloads(
        slug,
        artifacts.map(({ name }) => name),
      ),
    ]
  );
}

/** Shows the equations, which authors write as comments. */
function equations({ model }: CheckedModel): Content {
  const lines = sectionText(model, 'Equations')
    .split('\n')
    .flatMap((line) => line.replace(/^#+ ?/, '').trimEnd() || []);
  return lines.length > 0 && markup`<pre class="equations">${lines.join('\n')}</pre>`;
}

function source(text: string): Markup {
  const lines = text.split(/\r\n?|\n/, SOURCE_LINES + 1);
  const shown = lines
    .slice(0, SOURCE_LINES)
    .map((line, index) => markup`<span id="L${index + 1}">${shorten(line, 400)}</span>\n`);
  const title = lines.length > SOURCE_LINES ? `The first ${SOURCE_LINES} lines of the file` : 'The file';
  return markup`<details><summary>${title}</summary><pre class="source scroll">${shown}</pre></details>`;
}

export function modelPage(processed: Processed, file: string, text: string, isFaulty: boolean): string {
  const { checked, run } = processed;
  const [matrices, ontology] = [picturesOf(processed, 'matrices'), picturesOf(processed, 'ontology')];
  const all: readonly (readonly [string, Content])[] = [
    ['Overview', overview(processed)],
    ['Check', findings(checked)],
    ['Run', runSection(processed)],
    ['Structure', structure(processed)],
    ['Tensors', matrices.length > 0 && markup`<div class="gallery">${matrices}</div>`],
    ['Equations', equations(checked)],
    ['Ontology', ontology.length > 0 && ontology],
    ['Files', files(processed)],
    ['Source', source(text)],
  ];
  const sections = all.filter(([, content]) => content);
  const title = titleOf(checked.model);
  const header = markup`<a href="index.html">← All models</a><h1>${title}</h1>
<div>${badge('', checked.kind)} ${verdict(checked, isFaulty)} <span class="faint">${file}</span></div>
<nav>${sections.map(([name]) => markup`<a href="#${name.toLowerCase()}">${name}</a>`)}</nav>`;
  const main = sections.map(
    ([name, content]) => markup`<section id="${name.toLowerCase()}"><h2>${name}</h2>${content}</section>\n`,
  );
  return htmlPage(title, header, main, run && STEPPER_SCRIPT);
}
