import { cached } from '../../common/collections.js';
import { shorten } from '../../common/text.js';
import type { BoundExpression, BoundStep, BoundSteps, StepOf } from '../../mdl/microflow/bound.js';
import type { ActivityOf } from '../../mdl/microflow/tree.js';
import type { Domain } from '../../mdl/model/domain.js';
import { bareName } from '../../mdl/model/elements.js';
import type { Span } from '../../mdl/source.js';
import type { RequireFeature } from '../capabilities.js';
import type { Json } from '../part.js';
import { actionOf } from './actions.js';
import { expressionText } from './expressions.js';
import { notifyAction } from './notify.js';

const STEP = { x: 180, y: 130 };
const EMPTY = '(empty)';

/** An object on a microflow's canvas. */
export interface CanvasShape {
  /** Such as `EndEvent`. */
  readonly kind: string;
  readonly x: number;
  readonly y: number;
  /** The object's behaviour, in the fields of its constructor. */
  readonly fields: Json;
  readonly loop?: { readonly body: readonly CanvasShape[]; readonly width: number; readonly height: number };
  readonly at: Span;
}

export interface Arrow {
  readonly from: CanvasShape;
  readonly to: CanvasShape;
  /** The outcome of a decision that takes it. */
  readonly value?: string;
}

/** An arrow whose target is not known yet. */
type OpenArrow = Omit<Arrow, 'to'>;

function enumerationIn(condition: BoundExpression | undefined): string[] {
  if (condition?.type.kind === 'enumeration') return condition.type.enumeration.values.map(({ name }) => name.text);
  return condition?.kind === 'binary' ? enumerationIn(condition.left) : [];
}

/** Lays out blocks from left to right, with each further branch on a lower lane. A loop's body has its own canvas. */
export class Canvas {
  readonly shapes: CanvasShape[] = [];
  readonly arrows: Arrow[];
  readonly #domain: Domain;
  readonly #need: RequireFeature;
  readonly #merges = new Map<string, { shape?: CanvasShape; waiting: OpenArrow[] }>();
  #x = 100;
  #y = 100;
  #bottom = 100;

  constructor(domain: Domain, need: RequireFeature, arrows: Arrow[] = []) {
    this.#domain = domain;
    this.#need = need;
    this.arrows = arrows;
  }

  /** Only a merge may have several arrows coming in. */
  add(kind: string, at: Span, loose: readonly OpenArrow[], fields: Json = {}, loop?: CanvasShape['loop']): CanvasShape {
    const incoming =
      loose.length > 1 && kind !== 'ExclusiveMerge' ? [{ from: this.add('ExclusiveMerge', at, loose) }] : loose;
    const { width = 0, height = 0 } = loop ?? {};
    const shape = { kind, x: this.#x + width / 2, y: this.#y, fields, loop, at };
    this.#x += STEP.x + width;
    this.#bottom = Math.max(this.#bottom, this.#y + height / 2);
    this.shapes.push(shape);
    this.arrows.push(...incoming.map((one) => ({ ...one, to: shape })));
    return shape;
  }

  block(steps: BoundSteps, incoming: readonly OpenArrow[]): readonly OpenArrow[] {
    let loose = incoming;
    for (const step of steps) {
      const isReached = loose.length > 0 || this.shapes.length === 0 || step.kind === 'merge';
      if (isReached) loose = this.#step(step, loose);
    }
    return loose;
  }

  #refuse(
    { activity: { at } }: BoundStep,
    what = `"${shorten(
      at.source.text
        .slice(at.offset, at.offset + 80)
        .split(/[;\n]/, 1)
        .join('')
        .trim(),
    )}"`,
  ): void {
    this.#need('other-activities', at, what);
  }

  #step(step: BoundStep, loose: readonly OpenArrow[]): readonly OpenArrow[] {
    const { activity, onError } = step;
    const { at } = activity;
    if (onError && onError.kind !== 'rollback') this.#refuse(step, '"on error"');
    if (step.kind === 'if' && activity.kind === 'if') return this.#decide(step, activity, loose);
    if (step.kind === 'if' && activity.kind === 'case') return this.#cases(step, activity, loose);
    if (step.kind === 'loop' || step.kind === 'while') return [{ from: this.#loop(step, loose) }];
    if (step.kind === 'merge' || step.kind === 'join') return this.#jump(step, loose);
    if (step.kind === 'break' || step.kind === 'continue') {
      this.add(step.kind === 'break' ? 'BreakEvent' : 'ContinueEvent', at, loose);
      return [];
    }
    if (step.kind === 'return') {
      this.add('EndEvent', at, loose, {
        returnValue: (activity.kind === 'return' && expressionText(activity.value)) || undefined,
      });
      return [];
    }
    const action = step.kind === 'workflow' ? notifyAction(this.#domain, step) : actionOf(step);
    if (!action) this.#refuse(step);
    return [{ from: this.add('ActionActivity', at, loose, { action }) }];
  }

  /** Lays out branches. The first continues on the decision's own lane. */
  #lanes(lanes: readonly (() => readonly OpenArrow[])[]): OpenArrow[] {
    const [x, y] = [this.#x, this.#y];
    let right = x;
    const loose = lanes.flatMap((lane, index) => {
      if (index > 0) this.#bottom += STEP.y;
      [this.#x, this.#y] = [x, index === 0 ? y : this.#bottom];
      const ends = lane();
      right = Math.max(right, this.#x);
      return ends;
    });
    [this.#x, this.#y] = [right, y];
    return loose;
  }

  #decide(
    step: StepOf<'if'>,
    activity: ActivityOf<'if'>,
    loose: readonly OpenArrow[],
    index = 0,
  ): readonly OpenArrow[] {
    const [written, bound] = [activity.branches[index], step.branches[index]];
    if (!written || !bound) return this.block(step.otherwise, loose);
    const from = this.add('ExclusiveSplit', written.condition.at, loose, {
      expressionSplitCondition: expressionText(written.condition),
    });
    return this.#lanes([
      () => this.block(bound.body, [{ from, value: 'true' }]),
      () => this.#decide(step, activity, [{ from, value: 'false' }], index + 1),
    ]);
  }

  /** Mendix has no `else`: every value needs an arrow of its own. */
  #cases(
    step: StepOf<'if'>,
    { subject, branches, at }: ActivityOf<'case'>,
    loose: readonly OpenArrow[],
  ): readonly OpenArrow[] {
    const from = this.add('ExclusiveSplit', at, loose, { expressionSplitCondition: expressionText(subject) });
    const remaining = new Map(
      [...enumerationIn(step.branches[0]?.condition), EMPTY].map((value) => [value.toLowerCase(), value]),
    );
    if (remaining.size === 1) this.#refuse(step);
    const take = (key: string): OpenArrow[] => {
      const value = remaining.get(key);
      remaining.delete(key);
      return value === undefined ? [] : [{ from, value }];
    };
    const lanes = branches.map(
      ({ values }, index) =>
        () =>
          this.block(
            step.branches[index]?.body ?? [],
            values.flatMap(({ text }) => take(bareName(text).toLowerCase() || EMPTY)),
          ),
    );
    return this.#lanes([...lanes, () => this.block(step.otherwise, [...remaining.keys()].flatMap(take))]);
  }

  #loop(step: StepOf<'loop' | 'while'>, loose: readonly OpenArrow[]): CanvasShape {
    const { activity } = step;
    const inner = new Canvas(this.#domain, this.#need, this.arrows);
    const ends = inner.block(step.body, []);
    // A path may just stop inside a loop, but a decision needs all its arrows.
    if (ends.some(({ value }) => value !== undefined)) inner.add('ContinueEvent', activity.at, ends);
    if (activity.kind === 'loop' && activity.list.steps.length > 0) this.#refuse(step);
    const source =
      activity.kind === 'loop'
        ? {
            iterableListSource: { listVariableName: activity.list.name.text, iteratorVariableName: activity.item.text },
          }
        : { whileLoopSource: { condition: activity.kind === 'while' ? expressionText(activity.condition) : '' } };
    return this.add('LoopedActivity', activity.at, loose, source, {
      body: inner.shapes,
      width: inner.#x,
      height: inner.#bottom + 100,
    });
  }

  #jump(step: StepOf<'merge' | 'join'>, loose: readonly OpenArrow[]): OpenArrow[] {
    const merge = cached(this.#merges, step.label.toLowerCase(), (): { shape?: CanvasShape; waiting: OpenArrow[] } => ({
      waiting: [],
    }));
    const { shape: to, waiting } = merge;
    if (step.kind === 'merge') {
      merge.shape = this.add('ExclusiveMerge', step.activity.at, [...loose, ...waiting]);
      return [{ from: merge.shape }];
    }
    if (to) this.arrows.push(...loose.map((one) => ({ ...one, to })));
    else waiting.push(...loose);
    return [];
  }
}
