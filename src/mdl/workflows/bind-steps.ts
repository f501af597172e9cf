import { didYouMean } from '../../common/near-name.js';
import { describeType } from '../microflow/types.js';
import type { Cursor } from '../syntax/cursor.js';
import { tokensOf } from '../syntax/passage.js';
import { bindMicroflowCall, bindWorkflowCall, parseCall, resultOf } from './bind-calls.js';
import { type Branch, bindOutcomes } from './bind-outcomes.js';
import { bindTask, parseAmount } from './bind-task.js';
import { bindMoment, bindValue, parseValue } from './bind-values.js';
import type { BoundWorkflowEvent, BoundWorkflowStep, Recurrence, Trigger, WorkflowStepBody } from './bound.js';
import { blocksOfStep } from './bound-steps.js';
import { invalid, type Slot, type WorkflowBindContext } from './context.js';
import { statedCaption, statedName } from './names.js';
import { defaultName, type StepNames } from './step-names.js';
import {
  COMMON_KEYS,
  NOTE_KEY,
  STEP_KINDS,
  TASK_KEYS,
  VOTING_KEYS,
  type WorkflowBranch,
  type WorkflowStep,
} from './tree.js';

/** The clauses and branches that a kind of step takes, besides the clauses that all take. */
const TAKES: Readonly<Record<string, readonly string[]>> = {
  'user task': [...TASK_KEYS, 'outcomes', 'boundary event'],
  'multi user task': [...TASK_KEYS, ...VOTING_KEYS, 'outcomes', 'boundary event'],
  'call microflow': ['with', 'outcomes', 'boundary event'],
  'call agent microflow': ['with', 'outcomes', 'boundary event'],
  'call workflow': ['with', 'boundary event'],
  decision: ['outcomes'],
  'parallel split': ['path'],
  'wait for notification': ['boundary event'],
  'event subprocess': ['on'],
};
const BRANCH_WORDS = { outcome: 'outcomes', path: 'path', 'boundary event': 'boundary event', start: 'on' } as const;
const UNITS = ['minute', 'hour', 'day', 'week', 'month'] as const;

/** Whether no path runs past this step. A broken step counts as such only where that saves a second error. */
function ends(step: BoundWorkflowStep | undefined, brokenEnds: boolean): boolean {
  if (!step) return false;
  if (step.kind === 'broken') return brokenEnds;
  if (step.kind === 'end' || step.kind === 'jump') return true;
  const outcomes = step.kind === 'parallel-split' ? [] : blocksOfStep(step);
  return outcomes.length > 0 && outcomes.every(({ steps }) => ends(steps.at(-1), brokenEnds));
}

function unknownStep(step: WorkflowStep): string {
  const words = tokensOf(step.subject).map(({ text }) => text);
  if (/^(return|end|stop)$/i.test(words[0] ?? ''))
    return 'A workflow has no such step. To end it, write: end workflow;';
  if (words[0] === 'unsupported') return `Modelwright cannot run ${words[1] ?? 'this step'}.`;
  const near = [3, 2, 1].map((count) => didYouMean(words.slice(0, count).join(' '), STEP_KINDS)).find(Boolean);
  return `No step of a workflow starts with "${words[0]}".${near ?? ` Write one of: ${STEP_KINDS.join(', ')}.`}`;
}

function parseRecurrence(cursor: Cursor): Recurrence {
  const every = parseAmount(cursor);
  const unit = cursor.expectOneOf(
    Object.fromEntries(UNITS.flatMap((one) => [[`${one}s`, one] as const, [one, one] as const])),
  );
  cursor.expect('at most');
  const times = parseAmount(cursor);
  cursor.expect('times');
  return { every, unit, times };
}

export class StepBinder {
  readonly #context: WorkflowBindContext;
  readonly #names: StepNames;

  constructor(context: WorkflowBindContext, names: StepNames) {
    this.#context = context;
    this.#names = names;
  }

  block(written: readonly WorkflowStep[]): BoundWorkflowStep[] {
    const steps = written.filter(({ kind }) => kind !== 'annotation').map((step) => this.#step(step));
    const unreached = steps.find((_, index) => ends(steps[index - 1], false));
    const isTarget = (step: BoundWorkflowStep): boolean => written.some((one) => statedName(one)?.text === step.name);
    if (unreached && !isTarget(unreached))
      this.#context.error(unreached.at, 'This step is never reached: every path before it ends or jumps.');
    return steps;
  }

  eventSubprocess(step: WorkflowStep): BoundWorkflowEvent | undefined {
    const context = this.#context;
    const [start] = this.#branches(step);
    return context.attempt(() => {
      context.parse(step.subject, (cursor) => {
        cursor.name("the event subprocess's name");
        if (cursor.peek().kind === 'string') cursor.next();
      });
      if (start?.written.kind !== 'start')
        throw invalid(step, 'An event subprocess needs its start, as in: on non interrupting notification Name { }.');
      const name = this.#names.nameOf(step);
      const event = this.#event(start, name, []);
      return { ...event, id: this.#names.idOf(step), caption: statedCaption(step) ?? event.caption, at: step.at };
    });
  }

  /** Binds the steps in a step's branches, and checks that it takes these branches and its clauses. */
  #branches(step: WorkflowStep): Branch[] {
    const context = this.#context;
    const branches = step.branches.map((written) => ({
      written,
      block: { id: this.#names.idOf(written), steps: this.block(written.steps) },
    }));
    const takes = [...(TAKES[step.kind] ?? []), ...COMMON_KEYS];
    context.next = [...takes, ';'];
    if (step.kind === '') return branches;
    const what = `a step "${step.kind}"`;
    context.checkClauses(step, what, takes, [NOTE_KEY]);
    for (const key of ['comment', 'caption']) context.clause(step, key, (cursor) => cursor.string());
    const stray = step.branches.find(({ kind }) => !takes.includes(BRANCH_WORDS[kind]));
    if (stray) context.error(stray.label.at, `"${BRANCH_WORDS[stray.kind]}" is not for ${what}.`);
    return branches;
  }

  #step(step: WorkflowStep): BoundWorkflowStep {
    const context = this.#context;
    const all = this.#branches(step);
    const branches = all.filter(({ written }) => written.kind !== 'boundary event');
    const name = this.#names.nameOf(step);
    const caption = statedCaption(step) ?? statedName(step)?.text ?? defaultName(step);
    const known = context.errors.length;
    const body = context.attempt(() => this.#body(step, caption, branches));
    const boundaryEvents = all
      .filter((one) => !branches.includes(one))
      .flatMap((branch) => context.attempt(() => this.#boundaryEvent(step, branch)) ?? []);
    const error = context.errors[known];
    const broken = { kind: 'broken', reason: error?.text ?? '', blocks: branches.map(({ block }) => block) } as const;
    return {
      ...(body && !error ? body : broken),
      id: this.#names.idOf(step),
      name,
      caption,
      at: step.at,
      boundaryEvents,
    };
  }

  /** Parses what follows a step's name, if it has one. */
  #afterName<T>(step: WorkflowStep, parse: (cursor: Cursor) => T): T {
    return this.#context.parse(step.subject, (cursor) => {
      if (statedName(step)) cursor.next();
      return parse(cursor);
    });
  }

  #body(step: WorkflowStep, caption: string, branches: readonly Branch[]): WorkflowStepBody {
    const context = this.#context;
    const plain = <Body extends WorkflowStepBody>(body: Body): Body => this.#afterName(step, () => body);
    switch (step.kind) {
      case 'user task':
      case 'multi user task':
        return bindTask(context, step, caption, branches);
      case 'call microflow':
      case 'call agent microflow': {
        const call = bindMicroflowCall(context, parseCall(context, step, 'microflow'));
        const outcomes = branches.length > 0 ? bindOutcomes(context, step.at, resultOf(context, call), branches) : [];
        return { kind: 'call-microflow', call, outcomes };
      }
      case 'call workflow':
        return bindWorkflowCall(context, step);
      case 'decision':
        return this.#decision(step, branches);
      case 'parallel split':
        for (const { written } of branches)
          context.parse(written.label, (cursor) => cursor.number("the path's number"));
        if (branches.length === 0) throw invalid(step, 'A parallel split needs its paths: path 1 { } path 2 { }.');
        return plain({ kind: 'parallel-split', paths: branches.map(({ block }) => block) });
      case 'jump to': {
        const name = context.parse(step.subject, (cursor) => cursor.name("a step's name"));
        return { kind: 'jump', target: this.#names.targetOf(step, name) };
      }
      case 'wait for timer':
        return { kind: 'wait-for-timer', moment: this.#afterName(step, (cursor) => bindMoment(context, cursor)) };
      case 'wait for notification':
      case 'notification':
        return plain({ kind: 'wait-for-notification' });
      case 'end workflow':
        return plain({ kind: 'end' });
      case 'event subprocess':
        throw invalid(step, 'An event subprocess stands after the main steps, and in no block.');
      default:
        throw invalid(step, unknownStep(step));
    }
  }

  #decision(step: WorkflowStep, branches: readonly Branch[]): WorkflowStepBody {
    const context = this.#context;
    const value = bindValue(context, this.#afterName(step, parseValue));
    const { type } = value;
    if (!['Boolean', 'enumeration', 'unknown'].includes(type.kind))
      throw invalid(step.subject, `A decision needs a Boolean or an enumeration, but this is ${describeType(type)}.`);
    const outcomes = bindOutcomes(context, step.at, type, branches);
    const attribute = value.kind === 'attribute' ? value.member.definition : undefined;
    const mayBeEmpty = type.kind === 'enumeration' && !attribute?.required && !attribute?.defaultValue;
    if (mayBeEmpty && !outcomes.some((one) => one.kind === 'default' || one.value === null))
      context.warn(step.at, "An instance fails here if the value is empty. Add the outcome '' -> { }.", 'misleading');
    return { kind: 'decision', value, outcomes };
  }

  #boundaryEvent(step: WorkflowStep, branch: Branch): BoundWorkflowEvent {
    const own: Slot[] = step.kind.endsWith('user task')
      ? ['task']
      : step.kind === 'call workflow'
        ? ['calledInstance']
        : [];
    const event = this.#event(branch, this.#names.nameOf(branch.written), own);
    if (!event.interrupting || ends(event.steps.at(-1), true)) return event;
    const advice = 'Finish its block with "end workflow;" or "jump to Name;".';
    throw invalid(event, `An interrupting event aborts its step, so it must say where the workflow goes on. ${advice}`);
  }

  #event({ written, block }: Branch, name: string, own: readonly Slot[]): BoundWorkflowEvent {
    const context = this.#context;
    const { visible } = context;
    context.visible = [...visible, ...own];
    context.next = ['{'];
    try {
      return {
        ...block,
        name,
        at: written.label.at,
        ...context.parse(written.label, (cursor) => this.#start(cursor, written, name)),
      };
    } finally {
      context.visible = visible;
    }
  }

  #start(
    cursor: Cursor,
    { kind }: WorkflowBranch,
    name: string,
  ): Pick<BoundWorkflowEvent, 'interrupting' | 'trigger' | 'caption'> {
    if (kind === 'start') cursor.expect('on');
    const interrupting = cursor.acceptOneOf({ interrupting: true, 'non interrupting': false }) ?? false;
    if (cursor.accept('notification')) {
      const trigger: Trigger = { kind: 'notification', name: cursor.seesName() ? cursor.next().text : name };
      return { interrupting, trigger, caption: cursor.peek().kind === 'string' ? cursor.string() : trigger.name };
    }
    cursor.expect('timer');
    const moment = bindMoment(this.#context, cursor);
    if (interrupting && cursor.sees('repeat'))
      throw invalid(cursor.peek(), 'Only a non interrupting timer can repeat.');
    const repeat = cursor.accept('repeat every') ? parseRecurrence(cursor) : undefined;
    if (kind === 'start' && cursor.accept('as')) cursor.name("the timer's name");
    const caption = cursor.accept('caption') || cursor.accept('comment') ? cursor.string() : 'Timer';
    return { interrupting, trigger: { kind: 'timer', moment, repeat }, caption };
  }
}
