import { cannotRun } from '../core/index.js';
import type { BoundExpression, BoundFlow } from '../mdl/microflow/bound.js';
import type { AttributeMember } from '../mdl/model/domain.js';
import type { Run } from '../run/index.js';
import { Activation } from './activation.js';
import { compileExpression } from './expressions/compile.js';
import type { MicroflowValue } from './expressions/values.js';
import { Lifecycle } from './lifecycle.js';
import { actionFailed, type LiveObject } from './live-object.js';
import { ObjectSpace } from './object-space.js';
import { compileProgram, type Program, Programs } from './programs.js';
import { ObjectRights } from './rights.js';

/** Runs a microflow and all that it calls, over one set of objects. */
export class Interpreter {
  readonly run: Run;
  readonly space: ObjectSpace;
  readonly lifecycle: Lifecycle;
  /** The caller's. */
  readonly rights: ObjectRights;
  readonly programs: Programs;

  constructor(run: Run) {
    this.run = run;
    this.space = new ObjectSpace(run);
    this.lifecycle = new Lifecycle(this.space, (name, object) => this.callAbout(name, object));
    this.rights = new ObjectRights(this.space);
    this.programs = Programs.of(this.space.domain);
  }

  async call(program: Program, args: readonly MicroflowValue[]): Promise<MicroflowValue> {
    return (await this.#activate(program, args)).result;
  }

  /** Runs statements that are no part of the model, and gives their variables too. */
  execute(
    flow: BoundFlow,
    args: readonly MicroflowValue[] = [],
  ): Promise<{ result: MicroflowValue; slots: MicroflowValue[] }> {
    return this.#activate(compileProgram(flow), args);
  }

  async evaluate(expression: BoundExpression, slots: MicroflowValue[]): Promise<MicroflowValue> {
    return new Activation(this, { name: '' }, slots).value(compileExpression(expression));
  }

  /** Calls a microflow that the model attaches to something. A rollback inside it reaches no further back. */
  callAbout(name: string, object: LiveObject | null): Promise<MicroflowValue> {
    const program = this.programs.find('microflow', name);
    if (!program) throw cannotRun(actionFailed(`The microflow ${name} does not exist, or is excluded.`));
    return this.run.savepoint(() => this.call(program, program.flow.parameters.length > 0 ? [object] : []));
  }

  async calculate(object: LiveObject, { definition: { calculated } }: AttributeMember): Promise<MicroflowValue> {
    return calculated?.by ? this.callAbout(calculated.by.text, object) : null;
  }

  async #activate({ flow, body, appliesEntityAccess }: Program, args: readonly MicroflowValue[]): Promise<Activation> {
    const { session } = this.run;
    const { isOwner } = session.permissions;
    const [fault] = flow.errors;
    if (fault)
      throw cannotRun(actionFailed(`${flow.name} no longer fits the model.${isOwner ? ` ${fault.text}` : ''}`));
    if (appliesEntityAccess) await session.pendingWrites.beforeReading(session);
    const slots = new Array<MicroflowValue>(flow.slots).fill(null);
    for (const [slot, value] of args.entries()) slots[slot] = value;
    const call = new Activation(this, flow, slots, appliesEntityAccess && !isOwner ? this.rights : undefined);
    await this.run.nested(flow.name, () => body(call));
    return call;
  }
}
