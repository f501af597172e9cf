import type { BoundExpression, BoundRetrieve } from '../mdl/microflow/bound.js';
import type { Element } from '../mdl/model/elements.js';
import type { LiveObject, MicroflowValue, ObjectContext } from '../objects/index.js';
import type { Run } from '../run/index.js';

/** What workflows need of the interpreter, which lies above them. No entity access applies. */
export interface WorkflowLogic {
  evaluate(context: ObjectContext, expression: BoundExpression, slots: MicroflowValue[]): Promise<MicroflowValue>;
  retrieve(context: ObjectContext, retrieve: BoundRetrieve, slots: MicroflowValue[]): Promise<LiveObject[]>;
  call(context: ObjectContext, microflow: Element<'microflow'>, args: MicroflowValue[]): Promise<MicroflowValue>;
}

/** Gives a job its logic, and an empty set of objects. */
export type Interpreter = (run: Run) => { readonly logic: WorkflowLogic; readonly objects: ObjectContext };
