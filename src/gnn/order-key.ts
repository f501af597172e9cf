import type { CheckedModel } from './check/check.js';
import { countsNameOf } from './check/roles.js';
import { AXIS_ORDERS, type AxisOrder, inPymdpOrder, ORDER_KEYS, sameNumbers } from './check/transitions.js';

/** Returns an axis order under which every transition literal keeps its current meaning, if there is one. */
function commonOrder({ scope, discrete }: CheckedModel): AxisOrder | undefined {
  const read = Object.entries(discrete.transitions).flatMap(([name, { order, stochasticOrders }]) => {
    const literal = scope.tensor(name);
    // A constructor ignores the key, but the literal of its counts does not.
    return literal && (!literal.isConstructed || countsNameOf(scope, name)) && order !== 'next,prev'
      ? [{ literal, order, stochasticOrders }]
      : [];
  });
  return read
    .map(({ order }) => order)
    .find((candidate) =>
      read.every(({ literal, order, stochasticOrders }) => {
        const [now, then] = [inPymdpOrder(literal, order), inPymdpOrder(literal, candidate)];
        return stochasticOrders.includes(candidate) && now && then && sameNumbers(now, then);
      }),
    );
}

/** Writes `b_tensor_order` into each model that lacks it, so that other tools read B as we do. No other line changes. */
export function withOrderKeys(text: string, models: readonly CheckedModel[]): string {
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const lines = text.split(/(?<=\n|\r(?!\n))/);
  for (const checked of models.toReversed()) {
    const { model, scope } = checked;
    const order = ORDER_KEYS.some((key) => scope.settings.has(key)) ? undefined : commonOrder(checked);
    if (!order) continue;
    const entry = `b_tensor_order: ${AXIS_ORDERS[order].values[0]}${lineEnd}`;
    const lineOf = (name: string): number | undefined => model.sections.find((section) => section.name === name)?.line;
    const [settings, values = 1] = [lineOf('ModelParameters'), lineOf('InitialParameterization')];
    if (settings === undefined) lines.splice(values - 1, 0, `## ModelParameters${lineEnd}${entry}${lineEnd}`);
    else lines[settings - 1] = `${lines[settings - 1]?.replace(/[\r\n]+$/, '')}${lineEnd}${entry}`;
  }
  return lines.join('');
}
