import * as z from 'zod';
import { reportOf } from '../../authoring/index.js';
import { LIMITS } from '../../common/limits.js';
import { leadingThatFit, sizeOf } from '../reply-size.js';
import { fitAnswers } from './answers.js';

const LONGEST_MESSAGE = 2000;
/** The part of a reply that each list of a report may take. */
const SHARE = LIMITS.replyCharacters / 12;
/** The plan and the rights of a change that only creates repeat its script, so a sample is enough once it is applied. */
const SAMPLE = 600;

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
  const { change, dryRun, plan, details, values, access, losses, risks, warnings, results } = reportOf(...written);
  const repeatsScript =
    !dryRun && plan[0]?.startsWith('Created ') && plan.every((line) => /^(Created|Data step)/.test(line));
  const lists = Object.entries({ details, values, access, losses, risks }).map(([name, lines]) => [
    name,
    fitLines(lines, repeatsScript && name === 'access' ? SAMPLE : SHARE),
  ]);
  const report = {
    change,
    dryRun,
    plan: fitLines(plan, repeatsScript ? SAMPLE : 2 * SHARE),
    ...Object.fromEntries(lists),
    warnings: leadingThatFit(warnings, 2 * SHARE),
  };
  return { ...report, ...fitAnswers(results, { budget: LIMITS.replyCharacters - sizeOf(report) }) };
}
