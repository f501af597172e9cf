import { didYouMean } from '../../common/near-name.js';
import { sameName } from '../../common/text.js';
import { bareName, type Element } from '../model/elements.js';
import { toValue } from '../model/references.js';
import { readTimeToken, TIME_TOKENS } from '../model/time-tokens.js';
import { Problem, unknownName } from '../problems.js';
import type { LocatedText } from '../source.js';
import { bindFunction } from './bind-function.js';
import { bindListOperation, worksOnList } from './bind-list.js';
import { bindSteps } from './bind-member.js';
import { type Binary, bindOperator } from './bind-operator.js';
import type { BoundExpression, ValueType } from './bound.js';
import type { BindContext } from './context.js';
import { findSignature } from './functions.js';
import type { Call, Expression, Template } from './tree.js';
import {
  BOOLEAN,
  commonType,
  DATE_TIME,
  DECIMAL,
  describeType,
  EMPTY,
  fits,
  fittedTo,
  INTEGER,
  isNumeric,
  isOpen,
  isWhole,
  LONG,
  literal,
  STRING,
  typeOfData,
  unsupported,
  wallClockIn,
} from './types.js';
import { read } from './variables.js';

/** The type that an expression must have, and what a message calls its place, such as `$Total` or `The condition`. */
export interface Wanted {
  readonly type: ValueType;
  readonly what: string;
}

export const BROKEN = unsupported('The expression has an error.');
const LARGEST_LONG = 2n ** 63n - 1n;

const invalid = ({ at }: Pick<Expression, 'at'>, message: string): Problem =>
  new Problem('invalid-expression', at, message);

/** Binds a value of an enumeration, written bare or qualified. */
export function bindEnumerationValue(
  context: BindContext,
  enumeration: Element<'enumeration'>,
  written: LocatedText,
): BoundExpression {
  const names = enumeration.values.map(({ name }) => name.text);
  const value = names.find((name) =>
    [name, `${enumeration.name.text}.${name}`].some((one) => sameName(one, written.text)),
  );
  if (value === undefined) {
    const name = { text: bareName(written.text), at: written.at };
    throw unknownName('value', name, () => names, ` of ${enumeration.name.text}`);
  }
  context.note(toValue(enumeration, value, written, 'read'));
  return literal({ kind: 'enumeration', enumeration }, value);
}

function bindName(context: BindContext, name: LocatedText, expected: ValueType | undefined): BoundExpression {
  const { item, domain } = context;
  const { text, at } = name;
  if (text.split('.').length === 3) {
    const owner = { text: text.slice(0, text.lastIndexOf('.')), at };
    const enumeration = domain.model.find('enumeration', owner.text);
    if (enumeration) return bindEnumerationValue(context, enumeration, name);
    if (!item || !domain.model.find('entity', owner.text)) {
      context.unknown('enumeration', owner, 'enumeration');
      return unsupported(`The enumeration ${owner.text} is unknown.`);
    }
  }
  const isMember = item && (item.type.kind !== 'object' || domain.member(item.type.entity, text));
  if (expected?.kind === 'enumeration' && !isMember) return bindEnumerationValue(context, expected.enumeration, name);
  if (item) return bindSteps(context, read(item), [name]);
  if (expected?.kind === 'unknown') return unsupported(`${text} is unknown.`);
  const sign = context.variables.find(text) ? '$' : domain.model.find('constant', text) ? '@' : '';
  const advice = sign
    ? `Did you mean ${sign}${text}?`
    : 'A variable starts with $, a constant with @, and text stands in single quotes.';
  throw invalid(name, `${text} is no value. ${advice}`);
}

function bindToken(context: BindContext, token: LocatedText): BoundExpression {
  const { text, at } = token;
  if (sameName(text, '[%CurrentUser%]')) return context.currentUser();
  const moment = readTimeToken(text);
  if (moment) return { kind: 'moment', moment, isUtc: /UTC%/i.test(text), token: text, type: DATE_TIME };
  if (/^\[%(UserRole_\w+|CurrentObject|\w+Length)%\]$/i.test(text))
    return context.notRun(at, `${text} outside an XPath`);
  throw invalid(token, `Unknown token ${text}.${didYouMean(text, ['[%CurrentUser%]', ...TIME_TOKENS])}`);
}

function bindNumber(number: LocatedText): BoundExpression {
  const { text } = number;
  if (text.length > 200 || /e[+-]?\d{4}/i.test(text)) throw invalid(number, 'This number has too many digits.');
  const isLong = /^-?\d+$/.test(text) && BigInt(text) <= LARGEST_LONG;
  return literal(isLong ? (text.length < 10 ? INTEGER : LONG) : DECIMAL, text);
}

/** Mendix has list operations only as activities. Inside an expression, one becomes a step before the activity. */
function bindInnerListOperation(context: BindContext, call: Call): BoundExpression {
  const { list, operation, type } = bindListOperation(context, call, bindExpression);
  const advice = `Give it a line of its own: $Result = ${call.name.text}(…).`;
  if (operation.name !== 'count' && !context.before)
    throw invalid(call, `${call.name.text} cannot stand here. ${advice}`);
  context.warnForMendix(
    call.at,
    `Mendix has no ${call.name.text} inside an expression. ${advice}`,
    'invalid-expression',
  );
  if (operation.name === 'count') return { kind: 'function', name: 'length', arguments: [list], type };
  const result = context.variables.allocate(call.name.text, type);
  context.before?.push({ kind: 'list', result, list, operation });
  return read(result);
}

function bindCall(context: BindContext, call: Call): BoundExpression {
  if (call.name.text.includes('.')) {
    for (const given of call.arguments) bindExpression(context, given.kind === 'binary' ? given.right : given);
    if (!context.find('microflow', call.name, 'call')) return context.notRun(call.at, `the rule ${call.name.text}`);
    throw invalid(
      call,
      `An expression cannot call a microflow. Write $Result = call microflow ${call.name.text}(…) before it.`,
    );
  }
  if (worksOnList(context, call)) return bindInnerListOperation(context, call);
  const { parameters = [] } = findSignature(call.name.text) ?? {};
  const given = call.arguments.map((node, index) =>
    bindGuarded(context, node, parameters[index] === 'date' ? DATE_TIME : undefined),
  );
  return bindFunction(context, call, given);
}

/** A long sum is a deep tree, so this walks down its left side without recursion. */
function bindChain(context: BindContext, last: Binary): BoundExpression {
  const chain: Binary[] = [];
  let first: Expression = last;
  for (; first.kind === 'binary'; first = first.left) chain.push(first);
  const extend = (left: BoundExpression, node: Binary): BoundExpression => {
    const compares = node.operator === '=' || node.operator === '!=';
    const right = bindGuarded(context, node.right, compares ? left.type : undefined);
    // Text on the left may turn out to be an enumeration's value.
    const own = compares && node.left.kind === 'string' ? bindGuarded(context, node.left, right.type) : left;
    return context.attempt(() => bindOperator(context, node, own, right)) ?? BROKEN;
  };
  return chain.reduceRight(extend, bindGuarded(context, first));
}

/** With `expected`, an enumeration value may be written bare or as a string, and a token may be in quotes. */
function bindNode(context: BindContext, node: Expression, expected: ValueType | undefined): BoundExpression {
  switch (node.kind) {
    case 'string':
      if (expected?.kind === 'enumeration') {
        return node.text === '' ? literal(EMPTY, null) : bindEnumerationValue(context, expected.enumeration, node);
      }
      return (expected?.kind === 'DateTime' || expected?.kind === 'object') && /^\[%\w+%\]$/.test(node.text)
        ? bindToken(context, node)
        : literal(STRING, node.text);
    case 'number':
      return bindNumber(node);
    case 'boolean':
      return literal(BOOLEAN, node.text === 'true');
    case 'empty':
      return literal(EMPTY, null);
    case 'token':
      return bindToken(context, node);
    case 'variable':
      return bindSteps(context, context.read(node.name), node.steps);
    case 'constant': {
      const constant = context.require('constant', node.name, 'read');
      return constant ? { kind: 'constant', constant, type: typeOfData(context.domain, constant.type) } : BROKEN;
    }
    case 'name':
      return bindName(context, node.name, expected);
    case 'group':
    case 'descending':
      return bindGuarded(context, node.operand, expected);
    case 'negate': {
      const operand = bindGuarded(context, node.operand);
      if (isNumeric(operand.type) || isOpen(operand.type)) return { kind: 'negate', operand, type: operand.type };
      throw invalid(node, `"-" needs a number, but this is ${describeType(operand.type)}.`);
    }
    case 'binary':
      return bindChain(context, node);
    case 'if': {
      const condition = bindCondition(context, node.condition);
      const whenTrue = bindGuarded(context, node.whenTrue, expected);
      const whenFalse = bindGuarded(context, node.whenFalse, expected);
      const type = commonType(context.domain, whenTrue.type, whenFalse.type);
      if (type) return { kind: 'if', condition, whenTrue, whenFalse, type };
      throw invalid(
        node.whenFalse,
        `"then" gives ${describeType(whenTrue.type)}, but "else" ${describeType(whenFalse.type)}.`,
      );
    }
    case 'call':
      return bindCall(context, node);
  }
}

/** A part with an error has an unknown type, so that it causes no further errors. */
function bindGuarded(context: BindContext, node: Expression, expected?: ValueType): BoundExpression {
  try {
    return bindNode(context, node, expected);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    context.errors.push(error);
    return BROKEN;
  }
}

export function checkFits(
  context: BindContext,
  { at }: Pick<Expression, 'at'>,
  given: ValueType,
  { type, what }: Wanted,
): void {
  if (fits(context.domain, type, given)) return;
  const toText = type.kind === 'String' && !('entity' in given) ? ' Use toString(…).' : '';
  const advice = isWhole(type) && given.kind === 'Decimal' ? ' Use round(…), floor(…) or ceil(…).' : toText;
  context.error(
    at,
    `${what} must be ${describeType(type)}, but this is ${describeType(given)}.${advice}`,
    'invalid-expression',
  );
}

export function bindExpression(context: BindContext, node: Expression, wanted?: Wanted): BoundExpression {
  const bound = bindGuarded(context, node, wanted?.type);
  if (wanted?.type.kind === 'enumeration' && bound.type.kind === 'String') {
    const message = `${wanted.what} must be ${describeType(wanted.type)}, and Mendix refuses a String here. It is read as a value's name.`;
    context.warnForMendix(node.at, message, 'invalid-expression');
    return { kind: 'function', name: 'valueNamed', arguments: [bound], type: wanted.type };
  }
  if (wanted) checkFits(context, node, bound.type, wanted);
  return wanted && wallClockIn(wanted.type) ? fittedTo(wanted.type, bound) : bound;
}

export const bindCondition = (context: BindContext, node: Expression): BoundExpression =>
  bindExpression(context, node, { type: BOOLEAN, what: 'A condition' });

/** Binds a template to a String. Computed text without parameters is not a template, so its braces are kept. */
export function bindTemplate(context: BindContext, template: Template): BoundExpression {
  const text = bindExpression(context, template.text);
  const parameters = new Map(template.parameters.map(({ number, value }) => [number, bindExpression(context, value)]));
  if (parameters.size > 0 || text.kind === 'literal') return { kind: 'template', text, parameters, type: STRING };
  return { kind: 'function', name: 'toString', arguments: [text], type: STRING };
}
