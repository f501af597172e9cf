import { LIMITS } from '../../common/limits.js';
import type { Answer } from '../../common/results.js';
import { leadingThatFit, nextOffset, sizeOf, textThatFits } from '../reply-size.js';

function pageOf(answer: Answer, offset: number, budget: number): object {
  if ('rows' in answer) {
    const rows = leadingThatFit(answer.rows.slice(offset), budget);
    return { rows, total: answer.rows.length, ...nextOffset(offset, rows.length, answer.rows.length) };
  }
  const mdl = textThatFits(answer.mdl, offset, budget);
  return { mdl, ...nextOffset(offset, mdl.length, answer.mdl.length) };
}

/** The answers that fit in a reply, the last of them perhaps in part, and how to get the rest. */
export function fitAnswers(
  answers: readonly Answer[],
  { offset = 0, budget = LIMITS.replyCharacters }: { offset?: number; budget?: number },
): { results: object[]; note?: string } {
  const results: object[] = [];
  let left = budget;
  for (const answer of answers) {
    const page = pageOf(answer, offset, left);
    results.push(page);
    left -= sizeOf(page);
    if ('nextOffset' in page || (left <= 0 && results.length < answers.length)) {
      const rest =
        'nextOffset' in page ? 'Run that query alone in query_mdl with offset: nextOffset, then any' : 'Run the';
      return { results, note: `The reply is full at query ${results.length}. ${rest} later queries.` };
    }
  }
  return { results };
}
