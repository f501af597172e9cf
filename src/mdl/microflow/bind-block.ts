import type { Entity } from '../model/elements.js';
import type { LocatedText } from '../source.js';
import { bindActivity } from './bind-activity.js';
import { BROKEN, bindCondition, bindEnumerationValue, bindExpression } from './bind-expression.js';
import { bindHolder, pathOf } from './bind-object.js';
import type { BoundExpression, BoundStep, BoundSteps, StepBody, ValueType } from './bound.js';
import type { BindContext } from './context.js';
import type { Activity, ActivityOf, AnyMicroflowDefinition, Block, ErrorHandling } from './tree.js';
import { BOOLEAN, describeType, EMPTY, entityOf, literal, typeOf } from './types.js';
import type { Declared } from './variables.js';

/** `goesOn` says whether execution can continue past the end of the steps. */
interface Outcome<Body> {
  readonly steps: Body;
  readonly goesOn: boolean;
}

type Branch = Outcome<BoundSteps> & { readonly declared: Declared };
type Bodies = Outcome<readonly StepBody[]>;

const ends = (step: StepBody): Bodies => ({ steps: [step], goesOn: false });
const continues = (...steps: StepBody[]): Bodies => ({ steps, goesOn: true });

/** Binds a microflow's control flow: its decisions, loops, error handlers and ends. */
export class BlockBinder {
  readonly #splits: { object: BoundExpression; entity: Entity | undefined }[] = [];
  readonly #blocks: Block[] = [];
  #handlers = 0;

  constructor(
    readonly context: BindContext,
    readonly flow: Pick<AnyMicroflowDefinition, 'name' | 'resultName'>,
    readonly returns: ValueType | undefined,
  ) {}

  block(block: Block): Outcome<BoundSteps> {
    const { context } = this;
    const steps: BoundStep[] = [];
    let goesOn = true;
    this.#blocks.push(block);
    for (const activity of block) {
      if (activity.annotations.some(({ name }) => name === 'excluded')) {
        context.quietly(() => this.#activity(activity));
        continue;
      }
      const before: StepBody[] = [];
      context.before = before;
      const bound = this.#activity(activity);
      const handler = this.#handling(activity.onError);
      const bodies = [...before, ...bound.steps];
      const condition = literal(BOOLEAN, true);
      const own = bodies.map((body): BoundStep => ({ ...body, activity }));
      const [only] = own;
      if (!handler.steps || !only) steps.push(...own);
      else if (own.length === 1) steps.push({ ...only, onError: handler.steps });
      else
        steps.push({
          kind: 'if',
          branches: [{ condition, body: own }],
          otherwise: [],
          activity,
          onError: handler.steps,
        });
      goesOn = (goesOn || activity.kind === 'merge') && (bound.goesOn || handler.goesOn);
    }
    this.#blocks.pop();
    return { steps, goesOn };
  }

  /** Returns the variable of `returns T as $Name`, which a microflow may return implicitly. */
  namedResult(): BoundExpression | undefined {
    const { name, resultName } = this.flow;
    const isDeclared = resultName !== undefined && this.context.variables.find(resultName);
    return isDeclared ? this.#returned(pathOf({ text: resultName, at: name.at })) : undefined;
  }

  #returned(value: NonNullable<ActivityOf<'return'>['value']>): BoundExpression {
    return bindExpression(
      this.context,
      value,
      this.returns && { type: this.returns, what: `The result of ${this.flow.name.text}` },
    );
  }

  #branch(block: Block | undefined): Branch {
    const { result, declared } = this.context.variables.within(() => this.block(block ?? []));
    return { ...result, declared };
  }

  #decision(step: StepBody, branches: readonly Branch[]): Bodies {
    const onward = branches.filter(({ goesOn }) => goesOn);
    this.context.variables.merge(onward.map(({ declared }) => declared));
    return { steps: [step], goesOn: onward.length > 0 };
  }

  #handling(handling: ErrorHandling | undefined): Outcome<BoundStep['onError']> {
    if (handling?.kind !== 'handler') return { steps: handling, goesOn: handling?.kind === 'continue' };
    this.#handlers++;
    const { steps, goesOn } = this.#branch(handling.body);
    this.#handlers--;
    return { steps: { ...handling, body: steps }, goesOn };
  }

  #activity(activity: Activity): Bodies {
    const { context } = this;
    const { kind, at } = activity;
    switch (activity.kind) {
      case 'note':
        return continues();
      case 'if':
        return this.#if(activity);
      case 'case':
        return this.#case(activity);
      case 'split':
        return this.#split(activity);
      case 'cast':
        return continues(this.#cast(activity));
      case 'loop':
      case 'while':
        return this.#loop(activity);
      case 'break':
      case 'continue': {
        const loop = context.loops.at(-1);
        if (!loop) context.error(at, `${kind} stands outside a loop.`);
        else if (kind === 'break') loop.broken = true;
        return ends({ kind: activity.kind });
      }
      case 'raise':
        if (this.#handlers === 0) context.warnForMendix(at, 'Mendix allows raise error only in an error handler.');
        return ends(
          this.#handlers > 0
            ? { kind: 'raise' }
            : { kind: 'throw', message: literal({ kind: 'String' }, 'An error was raised.') },
        );
      case 'merge':
        return continues({ kind: 'merge', label: activity.label.text });
      case 'join':
        return ends(this.#join(activity.label));
      case 'return':
        return ends(this.#return(activity));
      default: {
        const steps = [bindActivity(context, activity as Parameters<typeof bindActivity>[1])].flat();
        // A placeholder for a part that MDL cannot express may contain the microflow's end events.
        const mayEnd = activity.kind === 'other' && activity.what === 'unsupported';
        return { steps, goesOn: kind !== 'throw' && !mayEnd };
      }
    }
  }

  #return({ value: node, at }: ActivityOf<'return'>): StepBody {
    const { context, returns, flow } = this;
    const value = node ? this.#returned(node) : this.namedResult();
    if (returns && !value) context.error(at, `${flow.name.text} must return ${describeType(returns)}.`);
    if (!returns && node && node.kind !== 'empty') {
      context.error(node.at, `${flow.name.text} returns a value, but its head has no "returns".`);
    }
    return { kind: 'return', value: returns && value };
  }

  #join({ text, at }: LocatedText): StepBody {
    const isAround = this.#blocks.some((block) => block.some((one) => one.kind === 'merge' && one.label.text === text));
    if (isAround) return { kind: 'join', label: text };
    return this.context.notRunStep(at, `a join to ${text}, as no block around it has that merge`);
  }

  #if(activity: ActivityOf<'if'>): Bodies {
    const branches = activity.branches.map(({ condition, body }, index) => {
      if (index > 0) this.context.before = undefined;
      return { condition: bindCondition(this.context, condition), branch: this.#branch(body) };
    });
    return this.#chain(branches, activity.otherwise, false);
  }

  #chain(
    all: readonly { condition: BoundExpression; branch: Branch }[],
    rest: Block | undefined,
    complete: boolean,
  ): Bodies {
    const otherwise = this.#branch(rest);
    const branches = all.map(({ condition, branch }) => ({ condition, body: branch.steps }));
    const ways = [...all.map(({ branch }) => branch), ...(complete && !rest ? [] : [otherwise])];
    return this.#decision({ kind: 'if', branches, otherwise: otherwise.steps }, ways);
  }

  #case(activity: ActivityOf<'case'>): Bodies {
    const { context } = this;
    const subject = bindExpression(context, activity.subject);
    const { type } = subject;
    if (!['enumeration', 'Boolean', 'String', 'unknown'].includes(type.kind)) {
      context.error(activity.subject.at, `case needs an enumeration's value, but this is ${describeType(type)}.`);
    }
    const covered = new Set<unknown>();
    const test = (written: LocatedText): BoundExpression => {
      const right = context.attempt(() => this.#caseValue(type, written)) ?? BROKEN;
      if (right.kind === 'literal' && right.value !== null) covered.add(right.value);
      return { kind: 'binary', operator: '=', left: subject, right, type: BOOLEAN };
    };
    const branches = activity.branches.map(({ values, body }) => ({
      condition: values
        .map(test)
        .reduce((left, right) => ({ kind: 'binary', operator: 'or', left, right, type: BOOLEAN })),
      branch: this.#branch(body),
    }));
    const count = type.kind === 'enumeration' ? type.enumeration.values.length : type.kind === 'Boolean' ? 2 : Infinity;
    return this.#chain(branches, activity.otherwise, type.kind === 'unknown' || covered.size >= count);
  }

  #caseValue(type: ValueType, written: LocatedText): BoundExpression {
    if (written.text === '') return literal(EMPTY, null);
    if (type.kind === 'enumeration') return bindEnumerationValue(this.context, type.enumeration, written);
    return literal(type, type.kind === 'Boolean' ? written.text.toLowerCase() === 'true' : written.text);
  }

  #split(activity: ActivityOf<'split'>): Bodies {
    const { context } = this;
    const object = bindHolder(context, pathOf(activity.variable), 'object');
    const general = entityOf(object.type);
    const all = activity.branches.map(({ entity: name, body }) => {
      const entity = context.require('entity', name, 'read');
      if (
        entity &&
        general &&
        context.domain.hasWholeLineage(entity) &&
        !context.domain.isA(entity, general.name.text)
      ) {
        context.error(name.at, `${entity.name.text} does not extend ${general.name.text}.`);
      }
      this.#splits.push({ object, entity });
      const branch = this.#branch(body);
      this.#splits.pop();
      return { entity, branch };
    });
    const otherwise = this.#branch(activity.otherwise);
    const branches = all.flatMap(({ entity, branch }) => (entity ? [{ entity, body: branch.steps }] : []));
    const complete = !activity.otherwise && all.some(({ entity }) => !general || entity === general);
    const ways = [...all.map(({ branch }) => branch), ...(complete ? [] : [otherwise])];
    return this.#decision({ kind: 'split', object, branches, otherwise: otherwise.steps }, ways);
  }

  #cast({ result, variable, at }: ActivityOf<'cast'>): StepBody {
    const { context } = this;
    const given = variable && context.read(variable);
    const split = this.#splits.findLast(
      ({ object }) =>
        !given ||
        (given.kind === 'variable' && object.kind === 'variable'
          ? given.slot === object.slot
          : given.kind === object.kind),
    );
    if (!split) context.error(at, 'cast belongs in a branch of "split type" on its object, which says the entity.');
    return {
      kind: 'assign',
      result: context.declare(result, typeOf('object', split?.entity)),
      value: split?.object ?? BROKEN,
    };
  }

  #loop(activity: ActivityOf<'loop' | 'while'>): Bodies {
    const { context } = this;
    const { variables, loops } = context;
    const state: (typeof loops)[number] = {};
    const body = (): BoundSteps => {
      const { steps } = this.block(activity.body);
      loops.pop();
      return steps;
    };
    const { result: step } = variables.within((): StepBody => {
      if (activity.kind === 'while') {
        loops.push(state);
        context.before = undefined;
        return {
          kind: 'while',
          condition: bindCondition(context, activity.condition),
          body: body(),
          index: state.index,
        };
      }
      const list = bindHolder(context, activity.list, 'list');
      const item = variables.show(variables.allocate(activity.item.text, typeOf('object', entityOf(list.type))));
      loops.push(state);
      return { kind: 'loop', item, list, body: body(), index: state.index };
    });
    const isEndless = step.kind === 'while' && step.condition.kind === 'literal' && step.condition.value === true;
    return { steps: [step], goesOn: !isEndless || state.broken === true };
  }
}
