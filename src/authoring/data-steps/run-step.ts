import { assertDefined, ModelwrightError } from '../../common/errors.js';
import { shorten } from '../../common/text.js';
import { ExpressionError } from '../../core/index.js';
import { type BoundDataStep, bindDataStep } from '../../mdl/data-steps/bind.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { ModelReference } from '../../mdl/model/references.js';
import { Problems } from '../../mdl/problems.js';
import { Source } from '../../mdl/source.js';
import { parseScript } from '../../mdl/syntax/parse-script.js';
import { newObjectContext, Programs, runStatements } from '../../microflows/index.js';
import { summarizeCall } from '../../records/index.js';
import type { Run } from '../../run/index.js';
import { flowNames } from '../changes/languages.js';
import type { ChangeSession } from '../changes/model-writer.js';
import type { StepOutcome } from '../changes/stages.js';
import { deferringUnique } from '../migration/defer-unique.js';
import { STEP_LIMITS } from './limits.js';
import { RecordFailure, runUpdate } from './update.js';

/** A step as a line of a plan. */
export const labelOfStep = (text: string): string => shorten(text, 200);

function bindText({ schema }: ChangeSession, text: string): BoundDataStep {
  const source = new Source(`${text};`, { dialect: 1, stored: true });
  const [statement] = parseScript(source, new Problems([source]));
  const step = assertDefined(statement?.kind === 'data-step' ? statement : undefined, 'a data step');
  const bound = bindDataStep(schema.domain, step, flowNames(schema.documents));
  const [error] = bound.errors;
  if (error) throw new ModelwrightError('INVALID_SCRIPT', error.text);
  return bound;
}

/** The ids of the entities and members that the references name, and that the microflows among them name in turn. */
function idsUsed(domain: Domain, direct: readonly ModelReference[]): string[] {
  const { model } = domain;
  const [references, ids] = [new Set(direct), new Set<string | undefined>()];
  for (const { kind, name } of references) {
    const cut = name.lastIndexOf('.');
    if (kind === 'entity' || kind === 'association') ids.add(model.find(kind, name)?.id);
    else if (kind === 'attribute')
      ids.add(model.find('entity', name.slice(0, cut))?.memberIds.get(name.slice(cut + 1).toLowerCase()));
    else if (kind === 'microflow')
      for (const one of Programs.of(domain).find(kind, name)?.flow.references ?? []) references.add(one);
  }
  return [...ids].filter((id) => id !== undefined);
}

async function perform(session: ChangeSession, { calls, update }: BoundDataStep): Promise<void> {
  const options = { offline: true, timeMs: STEP_LIMITS.timeMs, signal: session.caller.signal?.() };
  const runsIn =
    (base: ChangeSession) =>
    <T>(work: (run: Run) => Promise<T>): Promise<T> =>
      session.run(base, options, work);
  if (update) {
    const members = update.changes.map(({ member }) => member);
    return deferringUnique(session, members, (deferring) => runUpdate(runsIn(deferring), update, calls));
  }
  await runsIn(session)(async (run) => {
    const objects = newObjectContext(run);
    await runStatements(objects, calls);
    await objects.lifecycle.finish();
  });
}

function failureOf(failure: unknown, text: string, where: string): unknown {
  const { id, error } = failure instanceof RecordFailure ? failure : { id: undefined, error: failure };
  if (!(error instanceof ModelwrightError)) return error;
  const detail = error instanceof ExpressionError && error.detail;
  const reason = detail ? `${error.message.replace(/\.$/, '')}: ${detail}.` : error.message;
  const message = `The data step ${where} (${shorten(text)}) failed${id ? ` at record ${id}` : ''}. ${reason}`;
  const hint = error.code === 'MIGRATION_REFUSED' ? '' : (error.hint ?? '');
  return new ModelwrightError(error.code, message, { hint: `Nothing was changed. ${hint}`.trim(), cause: error });
}

/** Runs a data step in the session's schema. `where` says where it comes from, such as "on line 3". */
export async function runStep(session: ChangeSession, text: string, where: string): Promise<StepOutcome> {
  session.auditCall.isDataStep = true;
  try {
    const bound = bindText(session, text);
    await perform(session, bound);
    const done = await summarizeCall(session);
    return {
      step: { text, writes: done.writes, uses: idsUsed(session.schema.domain, bound.references) },
      summary: [`Data step: ${labelOfStep(text)}`],
      values: [`The data step "${shorten(text)}" ${done.text}`],
      risks: [],
    };
  } catch (error) {
    throw failureOf(error, text, where);
  }
}
