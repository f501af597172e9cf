import { quote } from '../../common/text.js';
import { normalized, permute, product, shapeText, type Tensor } from '../tensor.js';
import { actionsInto } from './agents.js';
import type { GnnFindings } from './findings.js';
import { asDistributions, hasNoNegative, numbersOf, sumsToOne, wrongSums } from './probabilities.js';
import type { GnnScope } from './scope.js';

/**
 * For each order in which B can be written: the axes of next state, previous state and action, and the `b_tensor_order`
 * values that select it.
 */
export const AXIS_ORDERS = {
  'next,prev,action': {
    axes: [0, 1, 2],
    values: ['next_state_previous_state_action', 'next_prev_action', 'next_previous_action'],
  },
  'action,prev,next': {
    axes: [2, 1, 0],
    values: ['action_previous_state_next_state', 'action_previous_next', 'action_prev_next'],
  },
  'action,next,prev': {
    axes: [1, 2, 0],
    values: ['action_next_state_previous_state', 'action_next_previous', 'action_next_prev'],
  },
};
export type AxisOrder = keyof typeof AXIS_ORDERS;
const ORDERS = Object.keys(AXIS_ORDERS) as AxisOrder[];

export const ORDER_KEYS = ['b_tensor_order', 'B_tensor_order', 'transition_tensor_order'];

/** How a transition literal was read, and why. */
export interface TransitionReading {
  readonly order: AxisOrder | 'next,prev';
  readonly decidedBy: 'key' | 'sums' | 'convention' | 'shape' | 'declaration';
  /** The orders that fit the shape and sum to 1 over the next state. */
  readonly stochasticOrders: readonly AxisOrder[];
  /** Whether those orders all give the same tensor. Null if there are none. */
  readonly ordersAgree: boolean | null;
}

export interface Transition {
  readonly tensor: Tensor;
  readonly reading: TransitionReading;
}

export function statedOrder(scope: GnnScope, findings: GnnFindings): AxisOrder | undefined {
  const key = ORDER_KEYS.map((name) => scope.settings.get(name)).find(Boolean);
  if (!key) return undefined;
  const value = key.text
    .toLowerCase()
    .replace(/["']/g, '')
    .replace(/[\s,]+/g, '_');
  const choices = ORDERS.map((order) => AXIS_ORDERS[order].values[0]).join(', ');
  return (
    ORDERS.find((order) => AXIS_ORDERS[order].values.includes(value)) ??
    findings.fatal('badSetting', key.line, `${key.name} is ${quote(key.text)}, but must be one of ${choices}.`)
  );
}

/** Drops spare brackets, outermost first, down to three axes. */
function withThreeAxesAtMost({ shape, data }: Tensor): Tensor {
  const kept = [...shape];
  while (kept.length > 3 && kept.includes(1)) kept.splice(kept.indexOf(1), 1);
  return { shape: kept, data };
}

/** Reorders the literal to next, previous, action. Returns undefined if its shape does not allow the given order. */
export function inPymdpOrder(literal: Tensor, order: TransitionReading['order']): Tensor | undefined {
  const { shape, data } = withThreeAxesAtMost(literal);
  if (order === 'next,prev')
    return shape.length === 2 && shape[0] === shape[1] ? { shape: [...shape, 1], data } : undefined;
  const [next, previous] = AXIS_ORDERS[order].axes.map((axis) => shape[axis]);
  return shape.length === 3 && next === previous ? permute({ shape, data }, AXIS_ORDERS[order].axes) : undefined;
}

export const sameNumbers = (a: Tensor, b: Tensor): boolean =>
  a.data.length === b.data.length && a.data.every((value, at) => Math.abs(value - (b.data[at] as number)) < 1e-9);

function readThreeAxes(
  { scope, name, stated, findings }: { scope: GnnScope; name: string; stated?: AxisOrder; findings: GnnFindings },
  literal: Tensor,
): Transition | undefined {
  const line = scope.lineOf(name);
  const fitting = ORDERS.flatMap((order) => {
    const tensor = inPymdpOrder(literal, order);
    return tensor ? [{ order, tensor }] : [];
  });
  const sound = fitting.filter(({ tensor }) => sumsToOne(tensor));
  const stochasticOrders = sound.map(({ order }) => order);
  const [first] = sound;
  const ordersAgree = first ? sound.slice(1).every(({ tensor }) => sameNumbers(tensor, first.tensor)) : null;
  const candidates = first ? sound : fitting;
  const chosen = stated
    ? fitting.find(({ order }) => order === stated)
    : (candidates.find(({ order }) => order === 'action,prev,next') ?? candidates[0]);
  if (!chosen) {
    const wanted = stated ? `the stated order ${stated}` : 'any order of next state, previous state and action';
    return findings.fatal(
      'noAxisOrder',
      line,
      `The shape ${shapeText(literal.shape)} of ${name} does not fit ${wanted}.`,
    );
  }

  const { order, tensor } = chosen;
  if (hasNoNegative(scope, name, literal, findings) && !sound.includes(chosen)) {
    const fault = stated ? `in the stated order ${stated}` : `in any axis order. Read as ${order}`;
    const advice = first ? ` It does as ${stochasticOrders.join(' or ')}.` : '';
    const sums = wrongSums(tensor, ([state, action]) => `action ${action} from state ${state}`);
    const message = `${name} does not sum to 1 over the next state ${fault}: ${sums}.${advice}`;
    findings.error('noAxisOrder', line, message);
  } else if (!stated && ordersAgree === false) {
    const message = `${name} sums to 1 as ${stochasticOrders.join(' and as ')}, which differ. It is read as ${order}.`;
    findings.warn('ambiguousAxisOrder', line, `${message} Set b_tensor_order in ModelParameters to settle it.`);
  }
  const decidedBy = stated ? 'key' : ordersAgree ? 'sums' : 'convention';
  return { tensor: normalized(tensor), reading: { order, decidedBy, stochasticOrders, ordersAgree } };
}

/** Reads B in the stated order. Without one, the sums decide, because the declaration and the shape cannot. */
export function readTransition(
  scope: GnnScope,
  name: string,
  stated: AxisOrder | undefined,
  findings: GnnFindings,
): Transition | undefined {
  const written = numbersOf(scope, name, findings);
  if (!written) return undefined;
  let literal = withThreeAxesAtMost(written);
  const [outer, rows = 0, columns = 0] = literal.shape;
  const trailing = literal.shape.slice(2);
  // Each of several action variables may have an axis of its own. Together they are one joint action.
  const isJoint =
    trailing.length > 1 &&
    outer === rows &&
    (stated ?? 'next,prev,action') === 'next,prev,action' &&
    actionsInto(scope, name, `s${name.slice(1)}`).length === trailing.length;
  if (isJoint) literal = { shape: [rows, rows, product(trailing)], data: literal.data };
  if (literal.shape.length > 3)
    return findings.cannotRun(
      `${name} has more than three axes. Transitions that depend on other factors are not run.`,
    );
  if (literal.shape.length === 3) {
    const isDeclaredOrder = written.isConstructed || isJoint;
    const order = isDeclaredOrder ? 'next,prev,action' : stated;
    if (order === 'next,prev,action' && outer === 1 && rows > 1)
      literal = { shape: [rows, columns, 1], data: literal.data };
    const read = readThreeAxes({ scope, name, stated: order, findings }, literal);
    return read && isDeclaredOrder ? { ...read, reading: { ...read.reading, decidedBy: 'declaration' } } : read;
  }
  if (literal.shape.length < 2 || outer !== rows) {
    const message = `${name} must be square in next and previous state, but has the shape ${shapeText(literal.shape)}.`;
    return findings.fatal('sizesDisagree', scope.lineOf(name), message);
  }
  return {
    tensor: { shape: [rows, rows, 1], data: asDistributions(scope, name, literal, findings).data },
    reading: { order: 'next,prev', decidedBy: 'shape', stochasticOrders: [], ordersAgree: null },
  };
}
