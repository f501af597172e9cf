import * as z from 'zod';
import { reportOf } from '../../authoring/index.js';
import { LIMITS } from '../../common/limits.js';
import { leadingThatFit, sizeOf } from '../reply-size.js';
import { fitAnswers } from './answers.js';
import { grouped } from './grouped-report.js';

const LONGEST_MESSAGE = 2000;
/** The part of a reply that each list of a report may take. */
const SHARE = LIMITS.replyCharacters / 12;
/** The plan and the rights of a change repeat its script. So once it is applied without a loss, longer ones are grouped. */
const LONGEST_UNGROUPED = 1500;

export const changeArguments = {
  dryRun: z.boolean().optional(),
  confirm: z.boolean().optional().describe('Only if a refusal asks'),
  message: z.string().max(LONGEST_MESSAGE).optional(),
};

export function fitLines(lines: readonly string[], budget = SHARE): string[] {
  const shown = leadingThatFit(lines, budget);
  return shown.length < lines.length ? [...shown, `… and ${lines.length - shown.length} more`] : shown;
}

export function fitReport(...written: Parameters<typeof reportOf>): object {
  const whole = reportOf(...written);
  const { change, dryRun, values, losses, risks, warnings, results } = whole;
  const isGrouped =
    !dryRun &&
    losses.length + risks.length === 0 &&
    sizeOf([whole.plan, whole.details, whole.access]) > LONGEST_UNGROUPED;
  const { plan, details, access } = isGrouped ? grouped(whole) : whole;
  const lists = Object.entries({ details, values, access, losses, risks }).map(([name, lines]) => [
    name,
    fitLines(lines),
  ]);
  const report = {
    change,
    dryRun,
    plan: fitLines(plan, 2 * SHARE),
    ...Object.fromEntries(lists),
    warnings: leadingThatFit(warnings, 2 * SHARE),
    ...(isGrouped && { note: 'Grouped. show_change has the details.' }),
  };
  return { ...report, ...fitAnswers(results, { budget: LIMITS.replyCharacters - sizeOf(report) }) };
}
