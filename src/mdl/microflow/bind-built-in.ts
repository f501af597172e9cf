import { didYouMean } from '../../common/near-name.js';
import { sameName } from '../../common/text.js';
import { argumentPlaces, type BuiltInAction, builtInActions } from '../built-in-actions/catalog.js';
import { isResultEntity, resultEntity } from '../built-in-actions/result-entities.js';
import type { BuiltInParameter } from '../built-in-actions/signature.js';
import { bareName } from '../model/elements.js';
import { bindOql } from '../oql/view.js';
import { catchProblem } from '../problems.js';
import type { LocatedText, Span } from '../source.js';
import { passageOf } from '../syntax/passage.js';
import type { BoundArgument, BoundExpression, ValueType } from './bound.js';
import type { BindContext } from './context.js';
import { withValuesEscaped } from './mail-html.js';
import type { ActivityOf, Assignment, WrittenType } from './tree.js';
import { describeType, entityOf, isOpen, typeOf } from './types.js';

function writtenType({ kind, choices }: BuiltInParameter, { at }: LocatedText): WrittenType {
  if (kind === 'File') return { kind: 'named', name: { text: 'System.FileDocument', at } };
  if (kind === 'Entity' || kind === 'Microflow') return { kind: 'String' };
  return choices || kind === 'Object' || kind === 'List' ? { kind: 'other', text: kind } : { kind };
}

/** Stands in for the declaration of a built-in action that the model does not declare. */
export const builtInDeclaration = (action: BuiltInAction, written: LocatedText) => ({
  name: { text: action.name, at: written.at },
  parameters: action.parameters.map((parameter) => ({
    name: { text: parameter.name, at: written.at },
    type: writtenType(parameter, written),
  })),
});

/** Only the actions of the same module are candidates. */
export function suggestBuiltIn({ text }: LocatedText): string {
  const kin = builtInActions().filter(({ module }) => sameName(module, text.split('.')[0] ?? ''));
  return didYouMean(
    bareName(text),
    kin.map(({ action }) => action),
  );
}

const textOf = (value: BoundExpression | undefined): string | undefined =>
  value?.kind === 'literal' && typeof value.value === 'string' ? value.value : undefined;

/** The enumeration of a choice belongs to the action's module, which the model need not have. */
export function withChoicesAsText(
  { domain }: BindContext,
  call: ActivityOf<'call'>,
  { parameters }: BuiltInAction,
): ActivityOf<'call'> {
  const spelled = call.arguments.map(({ name, value }): Assignment => {
    const isChoice = parameters.some((one) => one.choices && sameName(one.name, name.text));
    if (!isChoice || value.kind !== 'name') return { name, value };
    const segments = value.name.text.split('.');
    const isKnown = domain.model.find('enumeration', segments.slice(0, -1).join('.'));
    return { name, value: isKnown ? value : { kind: 'string', text: bareName(value.name.text), at: value.at } };
  });
  return { ...call, arguments: spelled };
}

/** `Modelwright.SendEmail` reads its HTML as `send email` does. */
export const withHtmlEscaped = (action: BuiltInAction, given: readonly BoundArgument[]): readonly BoundArgument[] =>
  action.name === 'Modelwright.SendEmail'
    ? given.map((one) => (sameName(one.name, 'HtmlBody') ? { ...one, value: withValuesEscaped(one.value) } : one))
    : given;

/** Warns of how the action differs here, and notes the microflow or entity that an argument names as a reference. */
export function noteBuiltInCall(
  context: BindContext,
  call: ActivityOf<'call'>,
  action: BuiltInAction,
  given: readonly BoundArgument[],
): void {
  if (action.difference) context.warn(call.name.at, `Here ${action.name} ${action.difference}.`, 'misleading');
  for (const [index, place] of argumentPlaces(action, given).entries()) {
    const { value } = call.arguments.find(({ name }) => sameName(name.text, given[place]?.name ?? '')) ?? {};
    const name = value?.kind === 'name' ? value.name : value?.kind === 'string' ? value : undefined;
    const kind = action.parameters[index]?.kind;
    if (name && kind === 'Microflow') context.find('microflow', name, 'call');
    if (name && kind === 'Entity') context.find('entity', name, 'read');
  }
}

/** Parameters get their values and types at run time, so they count as empty, and a fault at one proves nothing. */
function checkStatement(context: BindContext, at: Span, statement: string): void {
  catchProblem(
    () => bindOql(context.domain, passageOf(statement), () => ({ type: 'text', value: null })),
    (problem) => {
      if (statement[problem.at?.offset ?? 0] !== '$')
        context.notRun(at, `an OQL statement (${problem.text.replace(/\.$/, '')})`);
    },
  );
}

/** Warns of a call that is sure to fail: it is for another version of the module, or has OQL that we cannot read. */
export function checkRunnable(
  context: BindContext,
  { name: { at } }: ActivityOf<'call'>,
  action: BuiltInAction,
  given: readonly BoundArgument[],
): void {
  const places = argumentPlaces(action, given);
  for (const [index, { name, isOptional, choices }] of action.parameters.entries()) {
    const argument = given[places[index] ?? -1];
    const text = textOf(argument?.value);
    if (!argument && !isOptional) context.notRun(at, `a version of ${action.name} without ${name}`);
    else if (text && choices && !choices.some((choice) => sameName(choice, text)))
      context.notRun(at, `${action.name} with ${text} as ${name}`);
    else if (text && action.module === 'OQL' && name === 'statement') checkStatement(context, at, text);
  }
}

/** Checks what the types of a declaration cannot say. */
export function checkBuiltInArguments(
  context: BindContext,
  call: ActivityOf<'call'>,
  action: BuiltInAction,
  given: readonly BoundArgument[],
): void {
  // A misspelled name has its own error, and is likely the one that is missing.
  const isMisspelled = call.arguments.some(({ name }) => !given.some((one) => sameName(one.name, name.text)));
  for (const [place, { name, kind, isOptional, choices }] of action.parameters.entries()) {
    const [written, bound] = [call.arguments.find((one) => sameName(one.name.text, name)), given[place]?.value];
    if (!written || !bound) {
      if (!isOptional && !isMisspelled) context.error(call.name.at, `${action.name} also needs ${name}.`);
      continue;
    }
    const [{ at }, text] = [written.value, textOf(bound)];
    if ((kind === 'Object' || kind === 'List') && !isOpen(bound.type) && bound.type.kind !== kind.toLowerCase()) {
      const wanted = kind === 'Object' ? 'an object' : 'a list';
      context.error(at, `The parameter ${name} must be ${wanted}, but this is ${describeType(bound.type)}.`);
    } else if (text && choices && !choices.some((choice) => sameName(choice, text))) {
      const advice = didYouMean(text, choices) || ` It takes ${choices.join(', ')}.`;
      context.error(at, `The parameter ${name} has no value ${text}.${advice}`, 'unknown-name');
    } else if (text && (kind === 'Entity' || kind === 'Microflow')) {
      const wanted = kind === 'Entity' ? 'entity' : 'microflow';
      if (!context.domain.model.find(wanted, text)) context.unknown(wanted, { text, at }, wanted);
    }
  }
}

/** The type of the result, which may follow from an argument. Undefined if the action gives none. */
export function builtInResult(
  { domain }: BindContext,
  action: BuiltInAction,
  given: readonly BoundArgument[],
): ValueType | undefined {
  const { result, parameters } = action;
  if (typeof result !== 'object') return result && { kind: result };
  if (isResultEntity(result.of)) return typeOf(result.kind, resultEntity(domain, result.of));
  const place = argumentPlaces(action, given)[parameters.findIndex(({ name }) => name === result.of)];
  const source = place === undefined ? undefined : given[place]?.value;
  const entity = (source && entityOf(source.type)) ?? domain.model.find('entity', textOf(source) ?? result.of);
  return typeOf(result.kind, entity);
}
