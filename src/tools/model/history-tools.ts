import * as z from 'zod';
import { LIMITS } from '../../common/limits.js';
import { readPage } from '../../records/index.js';
import { type Change, countChanges, listChanges, readChange, readConsequences } from '../../workspace/changes.js';
import { cursor } from '../data/shared.js';
import { leadingThatFit, nextOffset, sizeOf, textThatFits } from '../reply-size.js';
import { argumentsOf, defineTool } from '../tool.js';
import { changeArguments, fitLines, fitReport } from './change-report.js';

const SUMMARY_LINES = 20;

const changeNumber = z
  .int()
  .min(1)
  .max(2 ** 31 - 1);

export const listChangesTool = defineTool({
  name: 'list_changes',
  title: 'List changes',
  toolset: 'model',
  scope: 'model:read',
  effect: 'reads',
  description: "Lists the model's changes, or those to one name.",
  input: argumentsOf({
    name: z.string().optional(),
    limit: z.int().min(1).max(LIMITS.pageSize).optional(),
    cursor,
    offset: z.int().min(0).optional(),
  }),
  handle: ({ name, ...request }, { runtime, caller }) =>
    runtime.read(caller, async (session) => {
      const {
        items: found,
        total,
        rest,
      } = await readPage<Change>(session, request, () => ({
        query: ['changes', name],
        isDescending: [true],
        keysOf: ({ change }) => [change],
        read: ([last], offset, limit) =>
          listChanges(session.tx, { name, before: last ? Number(last) : undefined, limit, offset }),
        count: () => countChanges(session.tx, name),
      }));
      const changes = leadingThatFit(
        found.map(({ summary, ...change }) => ({
          ...change,
          summary: summary.slice(0, SUMMARY_LINES),
          summaryLines: summary.length,
        })),
      );
      return { changes, total, ...(await rest(changes.length)) };
    }),
});

export const showChangeTool = defineTool({
  name: 'show_change',
  title: 'Show a change',
  toolset: 'model',
  scope: 'model:read',
  effect: 'reads',
  description: "A change's author, effects and diff.",
  input: argumentsOf({ change: changeNumber, offset: z.int().min(0).optional() }),
  handle: ({ change, offset = 0 }, { runtime, caller }) =>
    runtime.read(caller, async ({ tx }) => {
      const { diffsBetween } = await import('../../authoring/insight/diffs.js');
      const { summary, ...made } = await readChange(tx, change);
      const { reverts, ...lists } = await readConsequences(tx, change);
      const fitted = Object.entries({ summary, ...lists }).map(([name, lines]) => [name, fitLines(lines)]);
      const head = { ...made, reverts, ...Object.fromEntries(fitted) };
      const diffs = await diffsBetween(runtime.parts, tx, change - 1, change);
      const documents: object[] = [];
      let left = LIMITS.replyCharacters - sizeOf(head);
      for (const diffOf of diffs.slice(offset)) {
        const whole = diffOf();
        if (documents.length > 0 && sizeOf(whole) > left) break;
        const diff = textThatFits(whole.diff, 0, left);
        documents.push(
          diff === whole.diff ? whole : { ...whole, diff, note: `Cut. "modelwright diff ${change}" prints it all.` },
        );
        left -= sizeOf(whole);
      }
      return { ...head, documents, total: diffs.length, ...nextOffset(offset, documents.length, diffs.length) };
    }),
});

export const revertChangeTool = defineTool({
  name: 'revert_change',
  title: 'Revert a change',
  toolset: 'model',
  scope: 'model:write',
  effect: 'destroys',
  description: 'Takes a model change back. Values that it dropped return.',
  input: argumentsOf({ change: changeNumber, ...changeArguments }),
  async handle({ change, ...options }, { runtime, caller }) {
    const { revertChange } = await import('../../authoring/changes/revert.js');
    return fitReport(await revertChange(runtime, caller, change, options), options.dryRun);
  },
});
