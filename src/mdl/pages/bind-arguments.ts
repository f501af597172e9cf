import { didYouMean } from '../../common/near-name.js';
import { sameName } from '../../common/text.js';
import type { BoundArgument, BoundExpression, ValueType } from '../microflow/bound.js';
import { lookUpType } from '../microflow/context.js';
import { parseParameterName, skip } from '../microflow/parse-clauses.js';
import type { Assignment } from '../microflow/tree.js';
import { describeType, EMPTY, fits, literal } from '../microflow/types.js';
import { read } from '../microflow/variables.js';
import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { opens } from '../syntax/passage.js';
import type { FlowCall } from './bound.js';
import type { PageContext } from './context.js';
import { type Declaration, parseBareExpression, parseList } from './parse-values.js';

type Parameter = Pick<Declaration, 'name' | 'type'> & Partial<Declaration>;

export function parseArguments(cursor: Cursor): Assignment[] {
  if (!opens(cursor.peek())) return [];
  return parseList(cursor, () => {
    const name = parseParameterName(cursor);
    if (!skip(cursor, ':')) cursor.expect('=');
    return { name, value: parseBareExpression(cursor) };
  });
}

/** The selection of the control bar's list, or else the nearest object, or else a parameter, whichever fits. */
export function implied(context: PageContext, name: string, type: ValueType): BoundExpression | undefined {
  if (!('entity' in type)) return undefined;
  const { list, objects } = context.scope;
  const { parameters } = context.document;
  const found = [
    ...(list?.selection ? [list.selection.first, list.selection.all] : []),
    ...objects.toReversed(),
    ...parameters.filter((one) => sameName(one.name, name)),
    ...parameters,
  ].find((one) => one.type.kind === type.kind && fits(context.domain, type, one.type));
  return found && read(found);
}

function bindGiven(context: PageContext, { name, value }: Assignment, type: ValueType): BoundExpression {
  const isName = value.kind === 'variable' && value.steps.length === 0;
  if (isName && type.kind === 'list' && context.document.widgets.has(value.name.text.toLowerCase())) {
    const { all } = context.selectionNamed(value.name);
    if (fits(context.domain, type, all.type)) return read(all);
  }
  return context.expression(value, { type, what: `The parameter ${name.text}` });
}

/** Returns one argument for each parameter, in their order. */
export function bindArguments(
  context: PageContext,
  callee: LocatedText,
  parameters: readonly Parameter[],
  given: readonly Assignment[],
  isPage = false,
): BoundArgument[] {
  const names = parameters.map(({ name }) => name.text);
  for (const { name } of given) {
    if (names.some((one) => sameName(one, name.text))) continue;
    const advice = didYouMean(name.text, names) || ` It takes ${names.join(', ') || 'none'}.`;
    const problem = new Problem('unknown-name', name.at, `${callee.text} has no parameter ${name.text}.${advice}`);
    // mxcli passes a page the context object, whatever the argument is called.
    if (!isPage) throw problem;
    context.warnings.push(problem);
  }
  return parameters.map(({ name: { text: name }, type: written, isOptional }) => {
    const type = lookUpType(context.domain, written);
    const argument = given.find((one) => sameName(one.name.text, name));
    const value = argument ? bindGiven(context, argument, type) : implied(context, name, type);
    if (!value && !isOptional) {
      const message = `${callee.text} needs ${name}, ${describeType(type)}, and nothing here gives one. It will be empty.`;
      context.warn(callee.at, message, 'invalid-page');
    }
    return { name, value: value ?? literal(EMPTY, null) };
  });
}

/** Binds the arguments of something that is missing, so that a rename still reaches them. */
export function noteArguments(context: PageContext, given: readonly Assignment[]): void {
  context.onlySlips(() => {
    for (const { value } of given) context.optional(() => context.expression(value));
  });
}

/** `Module.Flow(Name = value)` */
export function bindFlowCall(
  context: PageContext,
  cursor: Cursor,
  callee: FlowCall['callee'],
): { call: FlowCall; returns?: ValueType } {
  const name = cursor.qualifiedName(callee);
  const given = parseArguments(cursor);
  const flow = context.find(callee, name, 'call');
  if (!flow || flow.excluded) {
    noteArguments(context, given);
    throw flow
      ? context.cannotRun(name.at, `the ${callee} ${name.text}, which is excluded`)
      : context.lacks(callee, name);
  }
  return {
    call: { callee, name: flow.name.text, arguments: bindArguments(context, name, flow.parameters, given) },
    returns: flow.returns && lookUpType(context.domain, flow.returns),
  };
}
