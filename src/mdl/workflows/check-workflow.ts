import { Problem, unknownName } from '../problems.js';
import { tokensOf } from '../syntax/passage.js';
import { namesOfStep } from './alter-workflow.js';
import { stepsIn, type WorkflowDefinition, type WorkflowStep } from './tree.js';

function faultsOf(step: WorkflowStep): Problem[] {
  const outcomes = step.branches.filter(({ kind }) => kind === 'outcome');
  if (step.kind.endsWith('user task')) {
    const faults = [
      outcomes.length === 1 &&
        outcomes[0]?.steps.length !== 0 &&
        'has a single outcome, which must not contain activities. Put them after the task, or add an outcome.',
    ];
    const subject = `The user task ${namesOfStep(step)[0]}`;
    return faults.flatMap((fault) => (fault ? new Problem('invalid-workflow', step.at, `${subject} ${fault}`) : []));
  }
  return outcomes.flatMap(({ label }) => {
    const [value] = tokensOf(label);
    if (value?.kind !== 'string' || /^([A-Za-z_][\w.]*)?$/.test(value.text)) return [];
    const message = `The outcome '${value.text}' is not a valid enumeration value identifier. Use a value's name, without spaces.`;
    return new Problem('invalid-workflow', label.at, message);
  });
}

/** The errors are what Mendix refuses to build. */
export function checkWorkflow(workflow: WorkflowDefinition): { errors: Problem[]; warnings: Problem[] } {
  const steps = stepsIn(workflow);
  const names = steps.flatMap(namesOfStep);
  const known = new Set(names.map((name) => name.toLowerCase()));
  const unknownWords = [
    ...steps.flatMap(({ kind, subject }) => (kind === '' ? subject : [])),
    ...[workflow, ...steps].flatMap(({ clauses }) => clauses.flatMap(({ key, value }) => (key === '' ? value : []))),
  ].map(
    (words) =>
      new Problem('unsupported', words.at, `"${tokensOf(words)[0]?.text}" is not known here, and is kept as written.`),
  );
  const lostJumps = steps
    .flatMap(({ kind, subject }) => (kind === 'jump to' ? tokensOf(subject).slice(0, 1) : []))
    .filter((target) => !known.has(target.text.toLowerCase()))
    .map((target) => unknownName('activity', target, () => names));
  return { errors: steps.flatMap(faultsOf), warnings: [...unknownWords, ...lostJumps] };
}
