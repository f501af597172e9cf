import { plural } from '../../common/text.js';
import { type Markup, markup } from '../markup.js';
import type { PipelineOutcome } from '../pipeline/outcome.js';
import { badge, figures, htmlPage, linkTo } from './layout.js';
import { inline } from './prose.js';

/** In a strict report, warnings alone make a model faulty. */
export function verdict(
  { errorCount = 0, warningCount = 0 }: Pick<PipelineOutcome, 'errorCount' | 'warningCount'>,
  isFaulty: boolean,
): Markup {
  const errors = errorCount > 0 && badge('error', plural(errorCount, 'error'));
  const warnings = warningCount > 0 && badge('warning', plural(warningCount, 'warning'));
  return markup`${isFaulty ? badge('faulty', 'faulty') : badge('sound', 'sound')} ${errors} ${warnings}`;
}

function row(outcome: PipelineOutcome): Markup {
  const { file, status, modelName, summary, kind, variables, connections, ran, problems } = outcome;
  return markup`<tr>
<td><strong>${outcome.page ? markup`<a href="${linkTo(outcome.page)}">${modelName}</a>` : modelName}</strong>
<div>${status === 'unreadable' ? problems[0]?.message : inline(summary ?? '')}</div><div class="faint">${file}</div></td>
<td>${kind && badge('', kind)}</td>
<td class="number">${variables}</td>
<td class="number">${connections}</td>
<td>${status === 'unreadable' ? badge(status, status) : verdict(outcome, status === 'faulty')}</td>
<td>${ran && outcome.page ? markup`<a href="${linkTo(outcome.page)}#run">step&nbsp;through</a>` : markup`<span class="faint">not&nbsp;run</span>`}</td>
</tr>`;
}

export function indexPage(outcomes: readonly PipelineOutcome[], isStrict = false): string {
  const count = (test: (outcome: PipelineOutcome) => unknown): number => outcomes.filter(test).length;
  const totals = figures([
    ['Models', outcomes.length],
    ['Sound', count(({ status }) => status === 'sound')],
    ['Faulty', count(({ status }) => status === 'faulty')],
    ['Unreadable', count(({ status }) => status === 'unreadable') || undefined],
    ['Simulated', count(({ ran }) => ran)],
  ]);
  const table = markup`<table class="models"><thead><tr><th>Model</th><th>Kind</th><th class="number">Variables</th><th class="number">Connections</th><th>Check</th><th>Run</th></tr></thead>
<tbody>${outcomes.map(row)}</tbody></table>`;
  const title = 'Active Inference models';
  return htmlPage(
    title,
    markup`<h1>${title}</h1>`,
    markup`<section>${totals}${isStrict && markup`<p class="faint">The check was strict: a warning makes a model faulty.</p>`}</section><section class="scroll">${table}</section>`,
  );
}
