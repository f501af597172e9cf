import { didYouMean } from '../../common/near-name.js';
import { sameName } from '../../common/text.js';
import type { BoundExpression, ValueType } from '../microflow/bound.js';
import { BindContext } from '../microflow/context.js';
import { typeOf, UNKNOWN } from '../microflow/types.js';
import type { Domain } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import { Problem, type ProblemCode } from '../problems.js';
import type { LocatedText, Passage, Span } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { cursorOver } from '../syntax/passage.js';
import { WORKFLOW_SLOTS, type WorkflowExpression } from './bound.js';
import { statedContext } from './names.js';
import { clauseOf, type WorkflowStep } from './tree.js';

export type Slot = keyof typeof WORKFLOW_SLOTS;

/** Each slot's variable, and its entity in System. */
const VARIABLES: Readonly<Record<Slot, readonly [name: string, entity?: string]>> = {
  context: ['WorkflowContext'],
  instance: ['WorkflowInstance', 'Workflow'],
  task: ['ParentTask', 'WorkflowUserTask'],
  calledInstance: ['CalledWorkflowInstance', 'Workflow'],
  votes: ['Outcomes', 'WorkflowUserTaskOutcome'],
  event: ['WorkflowEvent', 'WorkflowEvent'],
  record: ['WorkflowRecord', 'WorkflowRecord'],
  activityRecord: ['WorkflowActivityRecord', 'WorkflowActivityRecord'],
};

export const invalid = ({ at }: { readonly at: Span }, message: string): Problem =>
  new Problem('invalid-workflow', at, message);

/** Throws unless the cursor is at its end. The error offers the words that could have come next. */
export function expectEnd(cursor: Cursor, next: readonly string[] = []): void {
  if (cursor.peek().kind === 'end') return;
  for (const phrase of next) if (!cursor.sees(phrase)) cursor.accept(phrase);
  throw cursor.unexpected(next.length > 0 ? undefined : 'nothing more');
}

/** The state of binding one workflow. */
export class WorkflowBindContext extends BindContext {
  /** Unknown if the workflow has no valid parameter. */
  contextType: ValueType = UNKNOWN;
  /** The variables that the current expression may read. */
  visible: readonly Slot[] = ['context', 'instance'];
  /** The words that may follow the current passage. */
  next: readonly string[] = [];
  readonly #contextNames: readonly string[];

  constructor(domain: Domain, workflow: Element<'workflow'>) {
    super(domain, {});
    this.#contextNames = [VARIABLES.context[0], statedContext(workflow).variable ?? ''];
    this.variables.slots = Object.keys(WORKFLOW_SLOTS).length;
  }

  override error(at: Span, message: string, code: ProblemCode = 'invalid-workflow'): void {
    super.error(at, message, code);
  }

  isContext(name: string): boolean {
    return this.#contextNames.some((one) => sameName(one, name));
  }

  slot(slot: Slot): WorkflowExpression {
    const [name, entity] = VARIABLES[slot];
    const type = entity
      ? typeOf(slot === 'votes' ? 'list' : 'object', this.domain.model.find('entity', `System.${entity}`))
      : this.contextType;
    return { kind: 'variable', name, slot: WORKFLOW_SLOTS[slot], type, written: `$${name}` };
  }

  override read(name: LocatedText): BoundExpression {
    if (this.item && sameName(name.text, 'currentObject')) return super.read(name);
    const slot = this.isContext(name.text)
      ? 'context'
      : this.visible.find((one) => sameName(VARIABLES[one][0], name.text));
    if (slot) return this.slot(slot);
    const names = this.visible.map((one) => `$${VARIABLES[one][0]}`);
    const advice = didYouMean(`$${name.text}`, names) || ` Here a workflow has ${names.join(', ')}.`;
    throw new Problem('unknown-name', name.at, `Unknown variable $${name.text}.${advice}`);
  }

  /** Parses all of a passage. It throws a syntax error. */
  parse<T>(passage: Passage, parse: (cursor: Cursor) => T): T {
    const cursor = cursorOver(passage);
    const result = parse(cursor);
    expectEnd(cursor, this.next);
    return result;
  }

  /** Parses and binds a clause, if the holder has it, and collects its error. */
  clause<T>(holder: Pick<WorkflowStep, 'clauses'>, key: string, bind: (cursor: Cursor) => T): T | undefined {
    const value = clauseOf(holder, key);
    return value && this.attempt(() => this.parse(value, bind));
  }

  /** Reports the clauses that are unknown, repeated, or not among `keys`. */
  checkClauses(
    { clauses }: Pick<WorkflowStep, 'clauses'>,
    what: string,
    keys: readonly string[],
    repeatable: readonly string[],
  ): void {
    const seen = new Set<string>();
    for (const { key, value } of clauses) {
      if (key === '') this.attempt(() => this.parse(value, () => undefined));
      else if (repeatable.includes(key)) continue;
      else if (!keys.includes(key))
        this.error(value.at, `"${key}" is not for ${what}, which takes: ${keys.join(', ')}.`);
      else if (seen.has(key)) this.error(value.at, `"${key}" is given twice. Keep one of the two.`);
      seen.add(key);
    }
  }
}
