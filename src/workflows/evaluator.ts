import { isStorable } from '../common/calendar.js';
import type { BoundExpression, BoundRetrieve } from '../mdl/microflow/bound.js';
import { type MicroflowCall, WORKFLOW_SLOTS, type WorkflowText } from '../mdl/workflows/bound.js';
import { actionFailed, fitDate, type LiveObject, type MicroflowValue, type ObjectContext } from '../objects/index.js';
import type { WorkflowLogic } from './logic.js';

export type Variables = { readonly [Name in keyof typeof WORKFLOW_SLOTS]?: MicroflowValue };

const NAMES = Object.keys(WORKFLOW_SLOTS) as (keyof Variables)[];

/** Works out a workflow's expressions, and calls its microflows, with one set of variables. */
export class Evaluator {
  constructor(
    readonly logic: WorkflowLogic,
    readonly objects: ObjectContext,
    readonly variables: Variables,
  ) {}

  with(more: Variables): Evaluator {
    return new Evaluator(this.logic, this.objects, { ...this.variables, ...more });
  }

  get #slots(): MicroflowValue[] {
    const slots: MicroflowValue[] = [];
    for (const name of NAMES) slots[WORKFLOW_SLOTS[name]] = this.variables[name] ?? null;
    return slots;
  }

  value(expression: BoundExpression): Promise<MicroflowValue> {
    return this.logic.evaluate(this.objects, expression, this.#slots);
  }

  async text(text: WorkflowText | undefined): Promise<string | null> {
    const value = text ? await this.value(text.value) : null;
    return value === null ? null : String(value);
  }

  async moment(expression: BoundExpression | undefined): Promise<Date | undefined> {
    const value = expression ? await this.value(expression) : null;
    if (!(value instanceof Date)) return undefined;
    const moment = fitDate(value, undefined, this.objects.run.session.calendar);
    if (isStorable(moment)) return moment;
    throw actionFailed('A moment must lie in the years 1 to 9999.');
  }

  retrieve(retrieve: BoundRetrieve): Promise<LiveObject[]> {
    return this.logic.retrieve(this.objects, retrieve, this.#slots);
  }

  async call({ microflow, arguments: given }: MicroflowCall): Promise<MicroflowValue> {
    const args: MicroflowValue[] = [];
    for (const { value } of given) args.push(await this.value(value));
    const result = await this.logic.call(this.objects, microflow, args);
    await this.objects.lifecycle.finish();
    return result;
  }
}
