import { sameName } from '../../common/text.js';
import { bareName, type Element } from '../model/elements.js';
import { toElement } from '../model/references.js';
import { Problem, unknownName } from '../problems.js';
import type { LocatedText } from '../source.js';
import { tokensOf } from '../syntax/passage.js';
import { invalid, type WorkflowBindContext } from './context.js';
import { calleeOf, notificationIn, statedCaption, statedName } from './names.js';
import { stepIdsOf } from './step-ids.js';
import { stepsIn, type WorkflowBranch, type WorkflowStep } from './tree.js';

type Part = WorkflowStep | WorkflowBranch;

const DEFAULT_NAMES: Readonly<Record<string, string>> = {
  decision: 'Decision',
  'parallel split': 'Split',
  'jump to': 'Jump',
  'wait for timer': 'Timer',
  'wait for notification': 'Notification',
  notification: 'Notification',
  'end workflow': 'End',
  'boundary event': 'Event',
};

const nameIn = (part: Part): LocatedText | undefined =>
  'branches' in part ? statedName(part) : notificationIn(part.label);

export function defaultName(part: Part): string {
  const callee = 'branches' in part ? calleeOf(part) : undefined;
  return callee ? bareName(callee) : (DEFAULT_NAMES[part.kind] ?? 'Step');
}

/** Whether the branch runs beside the steps around it, so that no jump can enter or leave it. */
const runsApart = ({ kind, label }: WorkflowBranch): boolean =>
  kind === 'boundary event' ? tokensOf(label)[0]?.key !== 'interrupting' : kind !== 'outcome';

/** The ids and names of a workflow's steps and events, and where its jumps lead. */
export class StepNames {
  readonly #context: WorkflowBindContext;
  readonly #steps: readonly WorkflowStep[];
  readonly #ids: ReadonlyMap<Part, string>;
  readonly #names = new Map<Part, string>();
  /** The innermost branch around a step that runs apart. */
  readonly #regions = new Map<WorkflowStep, WorkflowBranch | undefined>();

  constructor(context: WorkflowBindContext, workflow: Element<'workflow'>) {
    this.#context = context;
    this.#steps = stepsIn(workflow).filter(({ kind }) => kind !== 'annotation');
    this.#ids = stepIdsOf(workflow);
    this.#noteRegions(workflow.steps, undefined);
    this.#giveNames();
  }

  idOf(part: Part): string {
    return this.#ids.get(part) ?? '';
  }

  nameOf(part: Part): string {
    return this.#names.get(part) ?? '';
  }

  #noteRegions(steps: readonly WorkflowStep[], region: WorkflowBranch | undefined): void {
    for (const step of steps) {
      this.#regions.set(step, region);
      for (const branch of step.branches) this.#noteRegions(branch.steps, runsApart(branch) ? branch : region);
    }
  }

  #giveNames(): void {
    const parts = this.#steps.flatMap((step): Part[] => [
      step,
      ...step.branches.filter(({ kind }) => kind === 'boundary event'),
    ]);
    const taken = new Set<string>();
    const give = (part: Part, name: string): void => {
      taken.add(name.toLowerCase());
      this.#names.set(part, name);
    };
    for (const part of parts) {
      const name = nameIn(part);
      if (name && !taken.has(name.text.toLowerCase())) give(part, name.text);
      else if (name)
        this.#context.error(name.at, `Two steps are named ${name.text}. Give this one another name.`, 'duplicate-name');
    }
    // Mendix gives these two names to the start and the end of the main path.
    taken.add('start').add('end');
    const counts = new Map<string, number>();
    for (const part of parts.filter((one) => !this.#names.has(one))) {
      const wanted = defaultName(part);
      let count = counts.get(wanted) ?? 1;
      const candidate = (): string => (count === 1 ? wanted : `${wanted}_${count}`);
      while (taken.has(candidate().toLowerCase())) count++;
      counts.set(wanted, count);
      give(part, candidate());
    }
  }

  /** A step without a name is also known by its caption, its kind or what it calls, if it is the only such step. */
  #find(name: LocatedText): WorkflowStep {
    const steps = this.#steps.filter(({ kind }) => kind !== 'jump to' && kind !== 'event subprocess');
    const is = (text: string | undefined): boolean => text !== undefined && sameName(text, name.text);
    const named = steps.find((step) => is(statedName(step)?.text));
    if (named) return named;
    const [step, another] = steps.filter((one) => is(statedCaption(one)) || (!statedName(one) && is(defaultName(one))));
    if (another)
      throw invalid(name, `Several steps are called ${name.text}. Give the one that is meant a name of its own.`);
    if (!step)
      throw new Problem(
        'unknown-name',
        name.at,
        unknownName('step', name, () => steps.map((one) => this.nameOf(one))).message,
      );
    const callee = is(statedCaption(step)) ? undefined : calleeOf(step);
    const called =
      callee && this.#context.domain.model.find(step.kind === 'call workflow' ? 'workflow' : 'microflow', callee);
    if (called) this.#context.note(toElement(called, name, 'jump'));
    return step;
  }

  targetOf(jump: WorkflowStep, name: LocatedText): string {
    const target = this.#find(name);
    if (this.#regions.get(target) === this.#regions.get(jump)) return this.idOf(target);
    const message = `A jump cannot enter or leave a parallel path, an event subprocess or the block of a non interrupting event`;
    throw invalid(name, `${message}, as this one to ${name.text} would.`);
  }
}
