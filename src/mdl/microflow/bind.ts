import type { Domain } from '../model/domain.js';
import { BlockBinder } from './bind-block.js';
import type { BoundMicroflow, BoundStep } from './bound.js';
import { BindContext, type BindOptions } from './context.js';
import { type AnyMicroflowDefinition, activitiesOf } from './tree.js';
import { describeType } from './types.js';

export function bindInContext(context: BindContext, flow: AnyMicroflowDefinition): BoundMicroflow {
  const { variables } = context;
  const { name } = flow;
  context.hasJumps = activitiesOf(flow.body).some(({ kind }) => kind === 'join');
  const parameters = flow.parameters.map(({ name: { text, at }, type }) => {
    if (variables.find(text)) context.error(at, `${name.text} has two parameters named ${text}.`, 'duplicate-name');
    return variables.show(variables.allocate(text, context.resolveType(type, 'parameter')));
  });
  if (flow.options && /\bdisallow concurrent\b/i.test(flow.options)) {
    context.warn(
      name.at,
      'Modelwright lets calls overlap, and orders their transactions: "disallow concurrent execution" is only kept.',
      'not-run',
    );
  }
  const returns = flow.returns && context.resolveType(flow.returns, 'return');
  const binder = new BlockBinder(context, flow, returns);
  const { steps, goesOn } = binder.block(flow.body);

  const body: BoundStep[] = [...steps];
  const value = returns && goesOn ? binder.namedResult() : undefined;
  const at = flow.body.findLast(({ kind }) => kind !== 'note')?.at ?? name.at;
  if (value) body.push({ kind: 'return', value, activity: { kind: 'return', at, annotations: [] } });
  else if (returns && goesOn) {
    const result = returns.kind === 'unknown' ? 'a value' : describeType(returns);
    context.error(at, `${name.text} must return ${result}, but can end after this activity without a return.`);
  }
  return {
    name: name.text,
    at: name.at,
    parameters,
    returns,
    slots: variables.slots,
    ...context.latest,
    body,
    errors: context.errors,
    warnings: context.warnings,
    references: [...context.references.values()],
  };
}

/**
 * Resolves a microflow against a model and collects its errors. An `@excluded` one has no errors, and cannot be run.
 */
export function bindMicroflow(domain: Domain, flow: AnyMicroflowDefinition, options: BindOptions = {}): BoundMicroflow {
  const bound = bindInContext(new BindContext(domain, options), flow);
  if (!flow.excluded) return bound;
  const activity = { kind: 'note', at: flow.name.at, annotations: [] } as const;
  return {
    ...bound,
    errors: [],
    warnings: [],
    body: [{ kind: 'unsupported', what: `an excluded ${flow.kind}`, activity }],
  };
}
