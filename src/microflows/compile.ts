import { isCatchable, unsupported } from '../core/index.js';
import type { BoundExpression, BoundStep, BoundSteps, StepOf, Variable } from '../mdl/microflow/bound.js';
import { actionFailed, LiveObject, objectsOf } from '../objects/index.js';
import { noticeText } from '../run/index.js';
import {
  type Activation,
  BREAK,
  CONTINUE,
  type CompiledBlock,
  type CompiledStep,
  RETURN,
  type StepOutcome,
} from './activation.js';
import { callStep } from './call-step.js';
import { clientStep, logStep, messageStep, validationStep } from './client-steps.js';
import { emailStep } from './email-step.js';
import { compileExpression } from './expressions/compile.js';
import { changeListStep, listStep } from './list-steps.js';
import { changeStep, createStep, lifecycleStep } from './object-steps.js';
import { restStep } from './rest-step.js';
import { retrieveStep } from './retrieve-step.js';
import { errorObject, locate, traced } from './step-report.js';

// Bound steps become closures, once for each version of the model.

export function compileBlock(steps: BoundSteps): CompiledBlock {
  const compiled = steps.map((step) => ({ step, perform: withErrorHandling(step) }));
  const merges = new Map(steps.flatMap((step, index) => (step.kind === 'merge' ? [[step.label, index]] : [])));
  return async (call) => {
    const { run } = call;
    for (let index = 0, next = compiled[0]; next; next = compiled[++index]) {
      let outcome: ReturnType<CompiledStep>;
      try {
        if (run.step()) await run.pause();
        outcome = run.trace ? traced(run.trace, call, next.step, next.perform) : next.perform(call);
        if (outcome instanceof Promise) outcome = await outcome;
      } catch (error) {
        throw locate(error, call, next.step);
      }
      if (outcome === undefined) continue;
      const merge = typeof outcome === 'string' ? merges.get(outcome) : undefined;
      if (merge === undefined) return outcome;
      index = merge;
    }
    return undefined;
  };
}

/** Rolls back a step that fails, and goes on with the next one. */
const continueOnError =
  (perform: CompiledStep, result?: Variable): CompiledBlock =>
  async (call) => {
    try {
      return await call.run.savepoint(async () => perform(call));
    } catch (error) {
      if (!isCatchable(error)) throw error;
      call.context.space.invalidate();
      if (result) call.slots[result.slot] = null;
      return undefined;
    }
  };

function withErrorHandling(step: BoundStep): CompiledStep {
  const { onError } = step;
  const perform = compileStep(step);
  const result = 'result' in step ? step.result : undefined;
  if (onError?.kind === 'continue' && step.kind !== 'loop' && step.kind !== 'while')
    return continueOnError(perform, result);
  if (onError?.kind !== 'handler') return perform;
  const handler = compileBlock(onError.body);
  return async (call) => {
    const { run, flow } = call;
    try {
      return await (onError.rollback ? perform(call) : run.savepoint(async () => perform(call)));
    } catch (thrown) {
      const error = locate(thrown, call, step);
      if (!isCatchable(error)) throw error;
      if (onError.rollback) await run.rollBack();
      call.context.space.invalidate();
      call.caught = error;
      if (result && step.kind !== 'assign') call.slots[result.slot] = null;
      if (flow.latestError) call.slots[flow.latestError.slot] = errorObject(call, error);
      return handler(call);
    }
  };
}

/** In a loop, `on error continue` goes on with the next turn. */
function loopBody({ body, onError }: StepOf<'loop' | 'while'>): CompiledBlock {
  return onError?.kind === 'continue' ? continueOnError(compileBlock(body)) : compileBlock(body);
}

function loopStep(step: StepOf<'loop'>): CompiledStep {
  const [list, body] = [compileExpression(step.list), loopBody(step)];
  return async (call) => {
    // The loop goes over a copy, so its body can change the list.
    for (const [index, item] of [...objectsOf(await call.value(list))].entries()) {
      if (call.run.step()) await call.run.pause();
      if (step.index) call.slots[step.index.slot] = index;
      call.slots[step.item.slot] = item;
      const outcome = await body(call);
      if (outcome === BREAK) break;
      if (outcome !== undefined && outcome !== CONTINUE) return outcome;
    }
    return undefined;
  };
}

function conditionOf(expression: BoundExpression): (call: Activation) => boolean | Promise<boolean> {
  const evaluate = compileExpression(expression);
  const decide = (frame: Parameters<typeof evaluate>[0]): boolean => {
    const value = evaluate(frame);
    // Empty counts as false, as it does inside an expression.
    if (value === null || typeof value === 'boolean') return value === true;
    throw actionFailed('A condition is neither true nor false.');
  };
  return (call) => call.value(decide);
}

function whileStep(step: StepOf<'while'>): CompiledStep {
  const [holds, body] = [conditionOf(step.condition), loopBody(step)];
  return async (call) => {
    for (let index = 0; ; index++) {
      if (step.index) call.slots[step.index.slot] = index;
      if (!(await holds(call))) break;
      if (call.run.step()) await call.run.pause();
      const outcome = await body(call);
      if (outcome === BREAK) break;
      if (outcome !== undefined && outcome !== CONTINUE) return outcome;
    }
    return undefined;
  };
}

function ifStep(step: StepOf<'if'>): CompiledStep {
  const branches = step.branches.map(({ condition, body }) => [conditionOf(condition), compileBlock(body)] as const);
  const otherwise = compileBlock(step.otherwise);
  return async (call) => {
    for (const [holds, body] of branches) if (await holds(call)) return await body(call);
    return await otherwise(call);
  };
}

function splitStep(step: StepOf<'split'>): CompiledStep {
  const subject = compileExpression(step.object);
  const branches = new Map(step.branches.map(({ entity, body }) => [entity, compileBlock(body)]));
  const otherwise = compileBlock(step.otherwise);
  return async (call) => {
    const object = await call.value(subject);
    const types = object instanceof LiveObject ? call.domain.lineage(object.entity) : [];
    return (types.map((type) => branches.get(type)).find(Boolean) ?? otherwise)(call);
  };
}

function assignStep({ result: { slot }, value }: StepOf<'assign'>): CompiledStep {
  const evaluate = compileExpression(value);
  return (call) => {
    const result = call.value(evaluate);
    if (result instanceof Promise) {
      return result.then((loaded) => {
        call.slots[slot] = loaded;
      });
    }
    call.slots[slot] = result;
    return undefined;
  };
}

function returnStep({ value }: StepOf<'return'>): CompiledStep {
  const evaluate = value ? compileExpression(value) : () => null;
  return async (call): Promise<StepOutcome> => {
    call.result = await call.value(evaluate);
    return RETURN;
  };
}

function throwStep({ message }: StepOf<'throw'>): CompiledStep {
  const evaluate = compileExpression(message);
  return async (call) => {
    throw actionFailed(noticeText(String(await call.value(evaluate))));
  };
}

function compileStep(step: BoundStep): CompiledStep {
  switch (step.kind) {
    case 'assign':
      return assignStep(step);
    case 'create-list':
      return (call) => {
        call.slots[step.result.slot] = [];
      };
    case 'create':
      return createStep(step);
    case 'change':
      return changeStep(step);
    case 'commit':
    case 'delete':
    case 'rollback':
      return lifecycleStep(step);
    case 'retrieve':
      return retrieveStep(step);
    case 'add':
    case 'remove':
      return changeListStep(step);
    case 'list':
      return listStep(step);
    case 'if':
      return ifStep(step);
    case 'split':
      return splitStep(step);
    case 'loop':
      return loopStep(step);
    case 'while':
      return whileStep(step);
    case 'break':
      return () => BREAK;
    case 'continue':
      return () => CONTINUE;
    case 'merge':
      return () => undefined;
    case 'join':
      return () => step.label;
    case 'return':
      return returnStep(step);
    case 'throw':
      return throwStep(step);
    case 'raise':
      return ({ caught }) => {
        throw caught ?? actionFailed('The microflow raised an error.');
      };
    case 'call':
      return callStep(step);
    case 'rest':
      return restStep(step);
    case 'import':
    case 'export':
      return async (call) => {
        const value = await (await import('./mapping-steps.js')).runMappingStep(call, step);
        if (step.result) call.slots[step.result.slot] = value;
      };
    case 'email':
      return emailStep(step);
    case 'log':
      return logStep(step);
    case 'show-message':
      return messageStep(step);
    case 'validation':
      return validationStep(step);
    case 'client':
      return clientStep(step);
    case 'workflow':
      return async (call) => (await import('./workflow-step.js')).performWorkflowStep(call, step);
    case 'unsupported':
      return () => {
        throw unsupported(`Modelwright cannot run this activity: ${step.what}.`);
      };
  }
}
