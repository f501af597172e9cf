import type { ApplyOptions } from '../../authoring/index.js';
import { groupBy } from '../../common/collections.js';
import type { Diagnostic } from '../../common/diagnostic.js';
import { ModelwrightError } from '../../common/errors.js';
import { listSome, plural } from '../../common/text.js';
import { Domain } from '../../mdl/model/domain.js';
import { Problem, Problems } from '../../mdl/problems.js';
import type { Script, ScriptResult } from '../../mdl/script/script.js';
import { featureChecker } from '../capabilities.js';
import { defaultLanguageIn, projectTexts } from '../decode/project-texts.js';
import { documentKey, type UnitName } from '../project.js';
import { readModel } from '../read-model.js';
import type { Journal } from '../studio/journal.js';
import type { Studio } from '../studio/studio.js';
import type { StudioChange, Task } from '../write/task.js';
import { StudioWriter } from '../write/writer.js';
import { type ElementName, type EndState, endStateOf, isNamed } from './end-state.js';
import { formsFor } from './forms.js';
import type { LiveProject } from './live-project.js';
import { planTasks } from './plan-tasks.js';
import { ApplyProgress } from './progress.js';
import { StudioCheck } from './studio-check.js';
import { concernsMendix, droppedData, requireKnownNames, warningsOn } from './warnings.js';

export interface Applied extends Pick<ScriptResult, 'output' | 'warnings'> {
  /** A line for each element that was written or, in a dry run, would be. */
  readonly summary: readonly string[];
  /** What needs `confirm`. Each completes the sentence "This change …". */
  readonly risks: readonly string[];
}

const nameOf = ({ element }: StudioChange): string => `${element.kind} ${element.name.text}`;

const describe = (change: StudioChange): string =>
  `${change.after ? (change.before ? 'Modified' : 'Created') : 'Dropped'} ${change.element.kind}: ${change.element.name.text}`;

function endState(script: Script, project: LiveProject, journal: Journal, rewindsAltered: boolean): EndState {
  // Studio Pro keeps an attribute's validation rules in step with it.
  const texts = projectTexts(project).filter(({ kind }) => kind !== 'rule' && kind !== 'validation rule');
  let state = endStateOf(script, readModel(texts, { checked: false }).model, texts, journal, rewindsAltered);
  // Errors that our checks find in the project itself must not count against the script.
  if (state instanceof ModelwrightError && state.diagnostics?.some(({ code }) => code === 'in-use')) {
    state = endStateOf(script, readModel(texts, { checked: true }).model, texts, journal, rewindsAltered);
  }
  if (state instanceof ModelwrightError) throw state;
  requireKnownNames(state.result.warnings);
  return state;
}

/** Plans the tasks. Before anything is sent, it throws one error that lists all that this Studio Pro cannot do. */
async function plan(
  studio: Studio,
  script: Script,
  project: LiveProject,
  { base, result, repeat }: EndState,
): Promise<Task[]> {
  const problems = new Problems(script.sources);
  const server = await studio.abilities();
  const need = featureChecker(server, (problem) => problems.error(problem));
  const changed = result.model.notIn(base);
  const planning = {
    before: new Domain(base),
    after: new Domain(result.model),
    need,
    isRepeat: repeat !== undefined,
    language: defaultLanguageIn(project.units),
    ...server,
    ...(await formsFor(studio, changed)),
    live: (document: UnitName) => project.fresh.get(documentKey(document)),
  };
  const tasks: Task[] = [];
  problems.attempt(() => tasks.push(...planTasks(script, planning, project.modules)));
  for (const { kind, at } of script.statements) {
    if (kind === 'search' || kind === 'select') {
      problems.error(new Problem('unsupported', at, `With Studio Pro, "${kind}" cannot share a script with changes.`));
    }
  }
  problems.throwIfFailed();
  return tasks;
}

function lossesOf(tasks: readonly Task[], pending: ReadonlySet<StudioChange>, writer: StudioWriter): string[] {
  const erased = tasks.flatMap(({ change, erases }) => {
    const live = writer.live(change.document);
    return (live && pending.has(change) && erases?.(live)) || [];
  });
  return [...[...pending].flatMap(droppedData).map((name) => `the stored values of ${name}`), ...erased];
}

/** Studio Pro has no transactions, so the error says exactly how far the run got. */
function failure(
  changes: readonly StudioChange[],
  writer: StudioWriter,
  diagnostics: readonly Diagnostic[],
  cause?: ModelwrightError,
): ModelwrightError {
  const pending = writer.pending();
  const groups = groupBy(changes, (change) =>
    !pending.has(change) ? 'Applied' : writer.begun.has(change) ? 'Begun but not finished' : 'Not applied',
  );
  const lists = ['Applied', 'Begun but not finished', 'Not applied'].flatMap((state) => {
    const some = groups.get(state as 'Applied');
    return some ? `${state}: ${some.map(nameOf).join(', ')}.` : [];
  });
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  const reason =
    cause?.message ??
    (pending.size > 0
      ? 'Studio Pro did not take the whole script.'
      : `Studio Pro took the script, and its check reports ${plural(errors, 'error')}.`);
  return new ModelwrightError('EXTERNAL_FAILURE', [reason, ...lists].join('\n'), {
    hint: 'Nothing was undone. Remove the cause and run the script again: it only sends what is still missing.',
    diagnostics,
    cause,
  });
}

/** Applies a script to Studio Pro. The caller must hold the lock of each document in the script's scope. */
export async function applyLive(
  studio: Studio,
  script: Script,
  project: LiveProject,
  journal: Journal,
  options: ApplyOptions,
  rewindsAltered = true,
): Promise<Applied> {
  const { dryRun = false, confirm = false } = options;
  const state = endState(script, project, journal, rewindsAltered);
  const tasks = await plan(studio, script, project, state);
  const writer = new StudioWriter(studio, tasks, project.fresh);
  const pending = writer.pending();
  const { repeat, result } = state;
  const isPending = (one: ElementName): boolean =>
    [...pending].some(({ element }) => isNamed(one, { kind: element.kind, name: element.name.text }));
  if (repeat?.settled.some(isPending)) {
    if (repeat.refusal) throw repeat.refusal;
    // Someone has changed the script's work since, so it is run on what is there now.
    return applyLive(studio, script, project, journal, options, false);
  }
  const problems = new Problems(script.sources);
  const planned = [...new Set(tasks.map(({ change }) => change))];
  for (const warning of planned.flatMap((one) => warningsOn(one, pending.has(one)))) problems.warn(warning);
  const summary = [...pending].map(describe);
  const losses = lossesOf(tasks, pending, writer);
  const applied = (): Applied => ({
    summary,
    risks: losses.map((loss) => `erases ${loss}`),
    output: [...(dryRun ? [] : summary), ...result.output.filter((item) => typeof item !== 'string')],
    warnings: [...result.warnings.filter((one) => concernsMendix(one, project)), ...problems.diagnostics()],
  });
  const progress = new ApplyProgress(script, pending, journal);
  if (dryRun || progress.documents.length === 0) return applied();
  if (losses.length > 0 && !confirm) {
    throw new ModelwrightError('CONFIRMATION_REQUIRED', `This change erases ${listSome(losses)}.`, {
      hint: 'Nothing was changed. It cannot be reverted from here. To go ahead, repeat with confirm: true (--confirm).',
    });
  }

  const changes = planned.filter((one) => pending.has(one) || progress.isResumed(one));
  const studioCheck = await StudioCheck.before(studio, progress, writer);
  progress.begin((document) => studioCheck.earlierErrors(document));
  let cause: ModelwrightError | undefined;
  try {
    await writer.run();
    await studioCheck.report(tasks, problems);
  } catch (error) {
    if (error instanceof ModelwrightError) cause = error;
    else if (error instanceof Problem) problems.error(error);
    else throw error;
  }
  if (cause || problems.failed) {
    progress.forgetUnstarted(writer.begun);
    throw failure(changes, writer, problems.diagnostics(), cause);
  }
  progress.finish();
  return applied();
}
