import { sameName } from '../../common/text.js';
import { MDL_LIMITS } from '../limits.js';
import { bareName } from '../model/elements.js';
import { Problem, unknownName } from '../problems.js';
import { stringOf, tokensOf } from '../syntax/passage.js';
import { calleeOf, statedCaption, statedName } from './names.js';
import {
  type Clause,
  clauseOf,
  HANDLER_KEYS,
  type StepAddress,
  stepsIn,
  type WorkflowBranch,
  type WorkflowDefinition,
  type WorkflowOperation,
  type WorkflowStep,
} from './tree.js';

/** Lists the names that address a step: its name, its caption, its kind and, for a call, what it calls. */
function namesOfStep(step: WorkflowStep): string[] {
  const callee = calleeOf(step);
  return [statedName(step)?.text, statedCaption(step), callee && bareName(callee), step.kind].flatMap(
    (one) => one || [],
  );
}

function requireStep(workflow: WorkflowDefinition, address: StepAddress): WorkflowStep {
  const all = stepsIn(workflow);
  const matches = all.filter((step) => namesOfStep(step).some((name) => sameName(name, address.text)));
  if (matches.length > 1 && address.ordinal === undefined) {
    const message = `${matches.length} activities are called ${address.text}. Say which, as in ${address.text}@1.`;
    throw new Problem('invalid-workflow', address.at, message);
  }
  const step = matches[(address.ordinal ?? 1) - 1];
  if (step) return step;
  throw unknownName('activity', address, () => all.flatMap(namesOfStep), ` in ${workflow.name.text}`);
}

function replaceStep<H extends Pick<WorkflowBranch, 'steps'>>(
  holder: H,
  target: WorkflowStep,
  by: readonly WorkflowStep[],
): H {
  const within = (step: WorkflowStep): WorkflowStep => ({
    ...step,
    branches: step.branches.map((one) => replaceStep(one, target, by)),
  });
  return { ...holder, steps: holder.steps.flatMap((step) => (step === target ? by : [within(step)])) };
}

function withClauses<H extends Pick<WorkflowStep, 'clauses'>>(holder: H, stated: readonly Clause[]): H {
  // A workflow may have several handlers, so one replaces only its twin.
  const keyOf = ({ key, value }: Clause): string => (key === '' || HANDLER_KEYS.includes(key) ? key + value.text : key);
  const byKey = new Map([...holder.clauses, ...stated].map((one) => [keyOf(one), one]));
  return { ...holder, clauses: [...byKey.values()] };
}

function withoutBranch(
  step: WorkflowStep,
  { of, label, step: { at } }: Extract<WorkflowOperation, { kind: 'drop-branch' }>,
): WorkflowStep {
  const nameOf = (branch: WorkflowBranch, index: number): string =>
    of === 'path' ? `Path ${index + 1}` : (tokensOf(branch.label)[0]?.text ?? '');
  const candidates = step.branches.filter(({ kind }) => kind === of);
  const isMeant = (branch: WorkflowBranch, index: number): boolean =>
    sameName(nameOf(branch, index), label ?? '') || (of !== 'outcome' && label === `${index + 1}`);
  const dropped = label === undefined ? candidates.at(-1) : candidates.find(isMeant);
  if (!dropped) throw unknownName(of, { text: label ?? 'to drop', at }, () => candidates.map(nameOf));
  return { ...step, branches: step.branches.filter((one) => one !== dropped) };
}

function replacementFor(step: WorkflowStep, operation: WorkflowOperation): readonly WorkflowStep[] {
  switch (operation.kind) {
    case 'set':
      return [withClauses(step, operation.clauses)];
    case 'before':
      return [...operation.steps, step];
    case 'after':
      return [step, ...operation.steps];
    case 'replace':
      return operation.steps;
    case 'drop-branch':
      return [withoutBranch(step, operation)];
    case 'add-branch': {
      const isEvent = ({ kind }: WorkflowBranch): number => Number(kind === 'boundary event');
      return [{ ...step, branches: [...step.branches, operation.branch].sort((a, b) => isEvent(a) - isEvent(b)) }];
    }
  }
}

const depthOf = ({ steps }: Pick<WorkflowBranch, 'steps'>): number =>
  steps.flatMap(({ branches }) => branches).reduce((most, one) => Math.max(most, 1 + depthOf(one)), 0);

export function alterWorkflow<W extends WorkflowDefinition>(workflow: W, operation: WorkflowOperation): W {
  if (!operation.step) {
    const clauses = operation.kind === 'set' ? operation.clauses : [];
    const folder = stringOf(clauseOf({ clauses }, 'folder')) ?? workflow.folder;
    return {
      ...withClauses(
        workflow,
        clauses.filter(({ key }) => key !== 'folder'),
      ),
      folder,
    };
  }
  const step = requireStep(workflow, operation.step);
  const altered = replaceStep(workflow, step, replacementFor(step, operation));
  if (depthOf(altered) <= MDL_LIMITS.nesting) return altered;
  throw new Problem('limit', operation.step.at, `A workflow's branches may be nested ${MDL_LIMITS.nesting} deep.`);
}
