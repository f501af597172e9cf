import { didYouMean } from '../../common/near-name.js';
import { sameName } from '../../common/text.js';
import type { ValueType } from '../microflow/bound.js';
import { lookUpType } from '../microflow/context.js';
import { describeType, fits, typeOf, UNKNOWN } from '../microflow/types.js';
import { bareName, type Element } from '../model/elements.js';
import { toElement } from '../model/references.js';
import { parametersOf } from '../pages/parameters.js';
import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseVariable } from '../syntax/parse-xpath.js';
import { bindValue, parseBare, parseInString, type Written } from './bind-values.js';
import type { MicroflowCall, WorkflowExpression, WorkflowStepBody } from './bound.js';
import { invalid, type Slot, type WorkflowBindContext } from './context.js';
import { statedContext } from './names.js';
import { clauseOf, type WorkflowStep } from './tree.js';

interface Argument {
  readonly name: LocatedText;
  readonly value: Written;
}

interface Parameter {
  readonly name: string;
  readonly type: ValueType;
}

interface Call {
  readonly name: LocatedText;
  /** Absent where the workflow cannot state any. */
  readonly given?: readonly Argument[];
}

function parseArguments(cursor: Cursor, parseValue: (cursor: Cursor) => Written): Argument[] {
  return cursor.parenthesized(() => {
    const name = cursor.peek().kind === 'variable' ? parseVariable(cursor) : cursor.dottedName("a parameter's name");
    cursor.expect('=');
    return { name, value: parseValue(cursor) };
  });
}

/** `Module.Name(A = value) as Name`, or with the values in strings after `with`. */
export function parseCall(context: WorkflowBindContext, step: WorkflowStep, kind: string): Call {
  const call = context.parse(step.subject, (cursor) => {
    const name = cursor.qualifiedName(kind);
    const given = cursor.sees('(') ? parseArguments(cursor, parseBare) : [];
    if (cursor.accept('as')) cursor.name("the step's name");
    return { name, given };
  });
  const more = clauseOf(step, 'with');
  const parseOlder = (cursor: Cursor): Written => (cursor.peek().kind === 'string' ? parseInString : parseBare)(cursor);
  return more
    ? { ...call, given: [...call.given, ...context.parse(more, (one) => parseArguments(one, parseOlder))] }
    : call;
}

export function requireElement<Kind extends 'microflow' | 'workflow' | 'page' | 'entity' | 'user role'>(
  context: WorkflowBindContext,
  kind: Kind,
  name: LocatedText,
  use: string,
): Element<Kind> {
  const element = context.find(kind, name, use);
  if (!element) throw context.domain.model.unknown(kind, name);
  return element;
}

/** The first of the slots that fits a parameter. One that is known to fit goes before a context of unknown type. */
function impliedValue(
  context: WorkflowBindContext,
  type: ValueType,
  slots: readonly Slot[],
): WorkflowExpression | undefined {
  const fitting = slots.map((slot) => context.slot(slot)).filter((one) => fits(context.domain, type, one.type));
  return fitting.find((one) => one.type.kind !== 'unknown') ?? fitting[0];
}

const describeSlots = (context: WorkflowBindContext, slots: readonly Slot[]): string =>
  slots.map((slot) => describeType(context.slot(slot).type)).join(', or ');

/** A parameter that is not given gets the variable of its type. */
function bindArguments(
  context: WorkflowBindContext,
  callee: Element,
  parameters: readonly Parameter[],
  { name: called, given }: Call,
  slots: readonly Slot[],
): MicroflowCall['arguments'] {
  const values = new Map<Parameter, WorkflowExpression>();
  for (const { name, value } of given ?? []) {
    const bare = bareName(name.text);
    if (name.text.split('.').length === 3 && sameName(name.text, `${callee.name.text}.${bare}`))
      context.note(toElement(callee, name, 'call'));
    const parameter = parameters.find((one) => one.name === bare) ?? parameters.find((one) => sameName(one.name, bare));
    if (!parameter) {
      const names = parameters.map((one) => one.name);
      const advice = didYouMean(bare, names) || ` It takes ${names.join(', ') || 'none'}.`;
      throw new Problem('unknown-name', name.at, `${callee.name.text} has no parameter ${bare}.${advice}`);
    }
    if (values.has(parameter)) throw new Problem('duplicate-name', name.at, `${bare} is given twice.`);
    values.set(parameter, bindValue(context, value, { type: parameter.type, what: `The parameter ${bare}` }));
  }
  const used = new Set([...values.values()].map(({ written }) => written));
  return parameters.map((parameter) => {
    const { name, type } = parameter;
    const free = slots.filter((slot) => !used.has(context.slot(slot).written));
    const value = values.get(parameter) ?? impliedValue(context, type, free);
    if (!value) {
      const advice = given
        ? `Give it, as in ${callee.name.text}(${name} = …).`
        : `Here it can only take ${describeSlots(context, slots)}.`;
      throw invalid(called, `${callee.name.text} also needs ${name}, ${describeType(type)}. ${advice}`);
    }
    if (type.kind !== 'unknown' && value.type.kind !== 'unknown') used.add(value.written);
    return { name, value };
  });
}

export function bindMicroflowCall(context: WorkflowBindContext, call: Call, more: readonly Slot[] = []): MicroflowCall {
  const microflow = requireElement(context, 'microflow', call.name, 'call');
  if (microflow.excluded) context.notRun(call.name.at, `the microflow ${microflow.name.text}, which is excluded`);
  const parameters = microflow.parameters.map(({ name, type }) => ({
    name: name.text,
    type: lookUpType(context.domain, type),
  }));
  return {
    microflow,
    arguments: bindArguments(context, microflow, parameters, call, [...more, 'context', 'instance']),
  };
}

export const resultOf = ({ domain }: WorkflowBindContext, { microflow }: MicroflowCall): ValueType | undefined =>
  microflow.returns && lookUpType(domain, microflow.returns);

/** Binds the name of a microflow that gets its arguments by their types, and may have to return something. */
export function bindHook(
  context: WorkflowBindContext,
  cursor: Cursor,
  more: readonly Slot[],
  returns?: ValueType,
): MicroflowCall {
  const name = cursor.qualifiedName('microflow');
  const call = bindMicroflowCall(context, { name }, more);
  const result = resultOf(context, call);
  if (!returns || (result && fits(context.domain, returns, result))) return call;
  const actual = result ? describeType(result) : 'nothing';
  throw invalid(name, `${name.text} must return ${describeType(returns)} here, but it returns ${actual}.`);
}

export function bindWorkflowCall(context: WorkflowBindContext, step: WorkflowStep): WorkflowStepBody {
  const { name, given = [] } = parseCall(context, step, 'workflow');
  const workflow = requireElement(context, 'workflow', name, 'call');
  if (workflow.excluded) context.notRun(name.at, `the workflow ${workflow.name.text}, which is excluded`);
  const { variable = '', entity } = statedContext(workflow);
  const type = entity ? typeOf('object', context.domain.model.find('entity', entity)) : UNKNOWN;
  const isDeclared = given.some((one) => sameName(bareName(one.name.text), variable));
  const parameter = { name: isDeclared ? variable : 'WorkflowContext', type };
  const [argument] = bindArguments(context, workflow, [parameter], { name, given }, ['context']);
  return { kind: 'call-workflow', workflow, context: argument?.value ?? context.slot('context') };
}

/** The page gets the task or the instance, and the context object, each by its type. */
export function bindPage(context: WorkflowBindContext, cursor: Cursor, own: Slot): Element<'page'> {
  const name = cursor.qualifiedName('page');
  const page = requireElement(context, 'page', name, 'page');
  const slots = [own, 'context'] as const;
  const unfilled = parametersOf(page).find(
    ({ type, isOptional }) => !isOptional && !impliedValue(context, lookUpType(context.domain, type), slots),
  );
  if (!unfilled) return page;
  throw invalid(
    name,
    `${name.text} needs $${unfilled.name.text}, but here a page can only take ${describeSlots(context, slots)}.`,
  );
}
