import { BlockBinder } from '../microflow/bind-block.js';
import { bindExpression } from '../microflow/bind-expression.js';
import type { BoundExpression, BoundStep, BoundSteps, Variable } from '../microflow/bound.js';
import { BindContext, type BindOptions } from '../microflow/context.js';
import { activitiesOf, type Block } from '../microflow/tree.js';
import { BOOLEAN, entityOf, typeOf } from '../microflow/types.js';
import { type Domain, USER_ENTITY } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import type { Span } from '../source.js';
import { type Actor, parseStoredTest, type TestStatement, type Wait } from './parse-test.js';

export interface BoundActor {
  readonly kind: Actor['kind'];
  readonly name?: string;
  readonly roles: readonly string[];
  readonly variable?: Variable;
  readonly at: Span;
}

export type TestStep =
  | Wait
  | { readonly kind: 'activities'; readonly steps: BoundSteps }
  | { readonly kind: 'as'; readonly actor: BoundActor }
  | { readonly kind: 'expect'; readonly text: string; readonly condition: BoundExpression }
  /** The last step is the one to be refused. The others compute its values. */
  | { readonly kind: 'refusal'; readonly text?: string; readonly steps: BoundSteps };

const OPEN_TO_USERS = 'create change commit delete retrieve assign list create-list add remove'.split(' ');

/** Whether the step is something that a user can do through the tools, or only computes. */
function isOpenToUsers(step: BoundStep): boolean {
  if (step.onError) return false;
  if (step.kind === 'workflow') return step.action.name === 'set-outcome';
  if (step.kind !== 'call') return OPEN_TO_USERS.includes(step.kind);
  return step.callee === 'microflow' && !('queue' in step.activity && step.activity.queue);
}

function bindActor(context: BindContext, actor: Actor, at: Span): BoundActor {
  if (actor.kind !== 'new' && actor.kind !== 'held') return { ...actor, roles: [], at };
  const { kind, variable: name } = actor;
  const roles = actor.roles.flatMap((role) => context.require('user role', role, 'role')?.name.text ?? []);
  if (!name) return { kind, roles, at };
  const { domain } = context;
  // A new user is an Account, unless a script has made that something else.
  const account = domain.model.find('entity', 'Administration.Account');
  const type = typeOf('object', account && domain.isA(account, USER_ENTITY) ? account : domain.builtIn(USER_ENTITY));
  const variable = kind === 'new' ? context.declare(name, type) : context.variable(name);
  const entity = variable.type.kind === 'object' && entityOf(variable.type);
  if (variable.type.kind !== 'unknown' && !(entity && domain.isA(entity, USER_ENTITY)))
    context.error(name.at, `$${name.text} holds no user.`);
  return { kind, roles, variable, at };
}

/** The problems and references are left in the context. */
export function bindTest(context: BindContext, statements: readonly TestStatement[], at: Span): TestStep[] {
  const binder = new BlockBinder(context, { name: { text: 'the case', at } }, undefined);
  let isOwner = true;
  const bindBlock = (block: Block): BoundSteps => {
    context.hasJumps = activitiesOf(block).some(({ kind }) => kind === 'join');
    const known = context.errors.length;
    const { steps } = binder.block(block);
    context.before = undefined;
    const closed = isOwner || context.errors.length > known ? undefined : steps.find((step) => !isOpenToUsers(step));
    if (closed)
      context.error(
        closed.activity.at,
        'A user can only create, change, delete, retrieve, call a microflow and set a task\'s outcome. Put "as owner;" before this.',
      );
    return steps;
  };
  return statements.map((statement): TestStep => {
    switch (statement.kind) {
      case 'activities':
        return { kind: 'activities', steps: bindBlock(statement.block) };
      case 'refusal':
        return { kind: 'refusal', text: statement.text, steps: bindBlock([statement.activity]) };
      case 'wait':
        return statement;
      case 'as':
        isOwner = statement.actor.kind === 'owner';
        return { kind: 'as', actor: bindActor(context, statement.actor, statement.at) };
      default: {
        const condition = bindExpression(context, statement.condition, { type: BOOLEAN, what: 'What is expected' });
        return { ...statement, condition };
      }
    }
  });
}

/** Finds a stored test's problems and references. */
export function examineTest(domain: Domain, { name, body }: Element<'test'>, options: BindOptions = {}): BindContext {
  const context = new BindContext(domain, options);
  bindTest(context, context.attempt(() => parseStoredTest(body)) ?? [], name.at);
  return context;
}
