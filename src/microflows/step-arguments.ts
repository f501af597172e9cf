import type { BoundExpression } from '../mdl/microflow/bound.js';
import { actionFailed } from '../objects/index.js';
import type { Activation } from './activation.js';
import { compileExpression } from './expressions/compile.js';

export function compileText(expression?: BoundExpression): (call: Activation) => Promise<string> {
  const evaluate = expression ? compileExpression(expression) : () => null;
  return async (call) => String((await call.value(evaluate)) ?? '');
}

/** Compiles a limit, an offset or an amount. An empty one gives undefined. */
export function compileCount(expression?: BoundExpression): (call: Activation) => Promise<number | undefined> {
  const evaluate = expression ? compileExpression(expression) : () => null;
  return async (call) => {
    const value = await call.value(evaluate);
    if (value === null) return undefined;
    if (!(Number(value) >= 0)) throw actionFailed('An amount or an offset is negative.');
    return Math.min(Math.floor(Number(value)), Number.MAX_SAFE_INTEGER);
  };
}
