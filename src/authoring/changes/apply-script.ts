import { hasPlaceholder } from '../../common/secrets/placeholders.js';
import { runInTurns, shareLoop } from '../../common/turns.js';
import type { Schema } from '../../core/index.js';
import { Secrets, withEditsInSteps } from '../../core/index.js';
import { MDL_LANGUAGE, toDocument } from '../../mdl/documents.js';
import { domainOf } from '../../mdl/model/domain.js';
import type { Model } from '../../mdl/model/model.js';
import { adviceOn } from '../../mdl/plan/advice.js';
import { removedNames } from '../../mdl/plan/members.js';
import { nameReuseRisks } from '../../mdl/plan/name-reuse.js';
import { describeChange, planChanges, sidesOf } from '../../mdl/plan/plan.js';
import type { Script, ScriptResult } from '../../mdl/script/script.js';
import { isWrite } from '../../mdl/syntax/statements.js';
import type { Session } from '../../records/index.js';
import type { Difference } from '../../workspace/history.js';
import type { Proposal } from '../../workspace/write-path.js';
import { type RunScriptOptions, runScript } from '../catalog/run-script.js';
import { stepDifference } from '../insight/diffs.js';
import type { Parts } from '../parts.js';
import { SecretMover } from '../secrets/mover.js';
import { withStarter } from '../starter/with-starter.js';
import { carryOut, type NextVersion } from './carry-out.js';
import { editOf } from './edits.js';
import { flowNames } from './languages.js';
import type { ChangeSession } from './model-writer.js';
import { followRenames, renamesOf } from './other-languages.js';
import type { ScriptOutcome } from './report.js';
import { storeAssets } from './store-assets.js';

const run = (schema: Schema, script: Script, options: RunScriptOptions): Promise<ScriptResult> =>
  runScript(schema, script, { flows: flowNames(schema.documents), ...options });

/** Runs the script and moves its credentials out. The model gets placeholders, and the mover holds the values. */
async function runAndMove({ schema, tx }: Session, given: Script): Promise<ScriptResult & { mover: SecretMover }> {
  const [context, base] = [{ secrets: await Secrets.read(tx), documents: schema.documents }, schema.domain.model];
  const script = await withStarter(given, base);
  const withoutCredentials = (model: Model): Model => new SecretMover(context).fromModel(base, model);
  const [result, mover] = [await run(schema, script, { withoutCredentials }), new SecretMover(context)];
  const dataSteps = result.dataSteps.map((step) => ({
    ...step,
    model: mover.fromModel(base, step.model),
    text: mover.fromStatement(step.text),
  }));
  return { ...result, dataSteps, model: mover.fromModel(base, result.model), mover };
}

/**
 * Corrects the output for statements with a literal credential. They differ from the stored placeholder, but may change
 * nothing.
 */
function withSecretLines(
  output: ScriptResult['output'],
  summary: readonly string[],
  { documents }: Schema,
): ScriptResult['output'] {
  const modified = new Set(summary);
  const isUnchanged = (line: string): boolean => {
    const [, kind = '', name = ''] = /^Modified (.+?): (.+)/.exec(line) ?? [];
    return !modified.has(line) && hasPlaceholder(documents.find({ language: MDL_LANGUAGE, kind, name })?.text ?? '');
  };
  return [
    ...output.map((item) =>
      typeof item === 'string' && isUnchanged(item) ? item.replace('Modified', 'Unchanged') : item,
    ),
    ...summary.filter((line) => /^\w+ secret: /.test(line)),
  ];
}

/** Proposes a script's change: its documents, and then the tables and user records that follow from them. */
export async function proposeScript(
  parts: Parts,
  session: ChangeSession,
  script: Script,
  inspect?: NextVersion['inspect'],
): Promise<Proposal<ScriptOutcome>> {
  const { schema: previous } = session;
  const base = previous.domain.model;
  const { model, output, warnings, passwords, renamedModules, dataSteps, mover } = await runAndMove(session, script);
  const changes = planChanges(base, model);
  const gone = removedNames(changes);
  const restatesModel = (): boolean =>
    changes.length === 0 && script.statements.some((one) => isWrite(one) && one.kind !== 'data-step');
  const stages =
    dataSteps.length > 0
      ? await (await import('../data-steps/script-stages.js')).stagesOfScript(
          parts,
          session,
          dataSteps,
          restatesModel(),
        )
      : [];
  return {
    edits: [...changes.map(editOf), ...(await followRenames(parts, previous, renamesOf(gone, renamedModules)))],
    async carryOut(stored, change) {
      // Other processes will build their model from the stored text, so do the same, and verify that nothing differs.
      const readBack = await runInTurns(withEditsInSteps(base, previous.documents, stored));
      const [left] = planChanges(model, readBack);
      if (left) throw new Error(`The stored model differs from the script's: ${describeChange(left)}`);
      await shareLoop();
      const plan = changes.map((one) => ({ ...one, element: readBack.byId(one.element.id) ?? one.element }));
      const outcome = await carryOut(parts, session, {
        change,
        edits: stored,
        model: readBack,
        plan,
        passwords,
        mover,
        inspect,
        stages,
      });
      const risks = [...(outcome.risks ?? []), ...nameReuseRisks(previous.domain, domainOf(readBack), gone)];
      const told = withSecretLines(output, outcome.summary, previous);
      const ofAssets = await storeAssets(session.tx, stored, script.assets);
      return {
        ...outcome,
        risks,
        output: told,
        warnings: [...warnings, ...ofAssets, ...adviceOn(changes), ...outcome.warnings],
      };
    },
  };
}

/** Returns the documents before and after the script, without looking at any stored value. */
export async function differencesOfScript(session: Session, script: Script): Promise<Difference[]> {
  const { model, dataSteps } = await runAndMove(session, script);
  const documents = planChanges(session.schema.domain.model, model)
    .map(sidesOf)
    .map(([before, after]) => ({ before: before && toDocument(before), after: after && toDocument(after) }));
  return [...documents, ...dataSteps.map((step, index) => stepDifference(step, session.schema.version + 1, index))];
}

/** Answers a script's queries, and refuses a script that writes. */
export const answerQueries = (
  { schema }: Session,
  script: Script,
  flowSignatures?: RunScriptOptions['flowSignatures'],
): Promise<Pick<ScriptOutcome, 'output' | 'warnings'>> => run(schema, script, { queriesOnly: true, flowSignatures });
