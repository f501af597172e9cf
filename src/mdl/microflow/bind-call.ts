import { didYouMean } from '../../common/near-name.js';
import { sameName } from '../../common/text.js';
import { findBuiltInAction } from '../built-in-actions/catalog.js';
import { whySkipped } from '../built-in-actions/request-handlers.js';
import { isCodeAction } from '../model/elements.js';
import { parametersOf } from '../pages/parameters.js';
import type { Declaration } from '../pages/parse-values.js';
import { unknownName } from '../problems.js';
import type { LocatedText } from '../source.js';
import { tokensOf } from '../syntax/passage.js';
import {
  builtInDeclaration,
  builtInResult,
  checkBuiltInArguments,
  checkRunnable,
  noteBuiltInCall,
  suggestBuiltIn,
  withChoicesAsText,
  withHtmlEscaped,
} from './bind-built-in.js';
import { BROKEN, bindExpression } from './bind-expression.js';
import { bindReplacement } from './bind-replacement.js';
import type { BoundArgument, BoundExpression, StepBody, ValueType, Variable } from './bound.js';
import { checkQueuedCall } from './check-queued-call.js';
import { type BindContext, lookUpType } from './context.js';
import type { ActivityOf, Assignment, Expression, WrittenType } from './tree.js';
import { describeType, fits, literal, STRING, UNKNOWN } from './types.js';

interface Signature {
  readonly name: LocatedText;
  readonly parameters: readonly { readonly name: LocatedText; readonly type: WrittenType }[];
  readonly returns?: WrittenType;
}

const MENTIONED = ['entity', 'microflow', 'association', 'enumeration', 'constant', 'workflow'] as const;

const mention = (context: BindContext, name: LocatedText): boolean =>
  MENTIONED.some((kind) => context.find(kind, name, 'read'));

const declareResult = (context: BindContext, result: LocatedText | undefined, type: ValueType): Variable | undefined =>
  result && context.declare(result, type);

/** Where no type is known, the name of an entity or a microflow is passed as text. */
function bindOpenArgument(context: BindContext, value: Expression): BoundExpression {
  if (value.kind !== 'name' || value.name.text.split('.').length !== 2) return bindExpression(context, value);
  mention(context, value.name);
  return literal(STRING, value.name.text);
}

const bindOpenArguments = (context: BindContext, given: readonly Assignment[]): BoundArgument[] =>
  given.map(({ name, value }) => ({ name: name.text, value: bindOpenArgument(context, value) }));

function bindArguments(
  context: BindContext,
  call: ActivityOf<'call'>,
  { name: callee, parameters }: Signature,
): BoundArgument[] {
  const isCode = call.callee.endsWith('action');
  const values = new Map<LocatedText, BoundExpression>();
  const known = context.errors.length;
  for (const { name, value } of call.arguments) {
    const parameter =
      parameters.find((one) => one.name.text === name.text) ??
      parameters.find((one) => sameName(one.name.text, name.text));
    const type = parameter ? lookUpType(context.domain, parameter.type) : UNKNOWN;
    const isOpen = type.kind === 'unknown' || (isCode && value.kind === 'name' && type.kind !== 'enumeration');
    const bound =
      isOpen && isCode
        ? bindOpenArgument(context, value)
        : bindExpression(context, value, { type, what: `The parameter ${name.text}` });
    if (!parameter) {
      const names = parameters.map((one) => one.name.text);
      const advice = didYouMean(name.text, names) || ` It takes ${names.join(', ') || 'none'}.`;
      context.error(name.at, `${callee.text} has no parameter ${name.text}.${advice}`, 'unknown-name');
    } else if (values.has(parameter.name)) context.error(name.at, `${name.text} is given twice.`, 'duplicate-name');
    else values.set(parameter.name, bound);
  }
  const missing = parameters.filter(({ name }) => !values.has(name)).map(({ name }) => name.text);
  if (missing.length > 0 && !isCode && context.errors.length === known) {
    context.error(
      call.name.at,
      `${callee.text} also needs ${missing.join(', ')}. To give none, write ${missing[0]} = empty.`,
    );
  }
  return parameters.map(({ name }) => ({
    name: name.text,
    value: values.get(name) ?? literal({ kind: 'empty' }, null),
  }));
}

export function bindCall(context: BindContext, call: ActivityOf<'call'>): StepBody {
  const { callee, name } = call;
  const declared = context.find(callee, name, 'call');
  const builtIn = callee.endsWith('action') ? findBuiltInAction(name.text) : undefined;
  const target: Signature | undefined = declared ?? (builtIn && builtInDeclaration(builtIn, name));
  const replacement = declared && isCodeAction(declared) ? declared.replacement : undefined;
  if (callee.endsWith('action')) {
    const skipped = whySkipped(name.text);
    const outcome = skipped
      ? `${skipped}, so ${name.text} is skipped`
      : `Modelwright cannot run ${name.text}, so a call that gets here fails`;
    const message = `${outcome}. "alter ${callee} ${name.text} run microflow …" replaces it.`;
    if (!builtIn && !replacement) context.warn(name.at, message + (declared ? '' : suggestBuiltIn(name)), 'not-run');
  } else if (!target && !context.options.flows?.(name.text)) context.unknown(callee, name, callee);

  const spelled = builtIn && !declared ? withChoicesAsText(context, call, builtIn) : call;
  const given = target ? bindArguments(context, spelled, target) : bindOpenArguments(context, call.arguments);
  checkQueuedCall(context, call, given);
  if (builtIn && !declared) checkBuiltInArguments(context, call, builtIn, given);
  if (builtIn && !replacement) noteBuiltInCall(context, call, builtIn, given);
  if (builtIn && !replacement && context.errors.length === 0) checkRunnable(context, call, builtIn, given);
  if (call.result && target && !target.returns && !callee.endsWith('action')) {
    context.warn(
      call.result.at,
      `${target.name.text} returns nothing, so $${call.result.text} is always empty.`,
      'no-effect',
    );
  }
  const written = target?.returns ? lookUpType(context.domain, target.returns) : UNKNOWN;
  if (replacement) return bindReplacement(context, call, replacement, given, written);
  const type = (written.kind === 'unknown' && builtIn && builtInResult(context, builtIn, given)) || written;
  const result = declareResult(context, call.result, type);
  return {
    kind: 'call',
    result,
    callee,
    name: target?.name.text ?? name.text,
    arguments: builtIn ? withHtmlEscaped(builtIn, given) : given,
  };
}

/** A stored microflow keeps running when its page changes, so only a script's own slip is an error. */
function checkPageArguments(
  context: BindContext,
  page: LocatedText,
  parameters: readonly Declaration[],
  given: readonly { readonly name: LocatedText; readonly type: ValueType }[],
  implied: ValueType | undefined,
): void {
  const { domain } = context;
  const names = parameters.map(({ name }) => name.text);
  const report = ({ at }: LocatedText, message: string): void =>
    at.source.lenient || parameters.length === 0 ? context.warn(at, message) : context.error(at, message);
  for (const { name, type } of given) {
    const parameter = parameters.find((one) => sameName(one.name.text, name.text));
    const wanted = parameter && lookUpType(domain, parameter.type);
    if (!wanted) {
      const advice = didYouMean(name.text, names) || ` It takes ${names.join(', ') || 'none'}.`;
      report(name, `${page.text} has no parameter ${name.text}.${advice}`);
    } else if (!fits(domain, wanted, type)) {
      report(name, `The parameter ${name.text} must be ${describeType(wanted)}, but this is ${describeType(type)}.`);
    }
  }
  const missing = parameters.filter(
    ({ name, type, isOptional }) =>
      !isOptional &&
      !given.some((one) => sameName(one.name.text, name.text)) &&
      !(implied && fits(domain, lookUpType(domain, type), implied)),
  );
  if (missing.length > 0)
    context.warn(
      page.at,
      `${page.text} also needs ${missing.map(({ name }) => name.text).join(', ')}. It will be empty.`,
    );
}

export function bindShowPage(
  context: BindContext,
  { page, arguments: given, object, settings }: ActivityOf<'show-page'>,
): StepBody {
  const element = context.find('page', page, 'show_page');
  if (!element)
    context.warnings.push(
      unknownName('page', page, () => context.domain.model.all('page').map(({ name }) => name.text)),
    );
  const bound = bindOpenArguments(context, [...given, ...settings]);
  if (object) bound.push({ name: object.text, value: context.read(object) });
  const typed = given.map(({ name }, index) => ({ name, type: bound[index]?.value.type ?? UNKNOWN }));
  if (element) checkPageArguments(context, page, parametersOf(element), typed, object && bound.at(-1)?.value.type);
  return { kind: 'client', action: 'show page', page: element?.name.text ?? page.text, arguments: bound };
}

export function bindOther(context: BindContext, { what, passage, result, at }: ActivityOf<'other'>): StepBody {
  const tokens = tokensOf(passage);
  tokens.forEach(({ text, at: place }, index) => {
    if (tokens[index + 1]?.key === '.') mention(context, { text: `${text}.${tokens[index + 2]?.text}`, at: place });
  });
  const described = what === 'unsupported' ? (tokens[1]?.text ?? 'this activity') : `the activity "${what}"`;
  context.notRun(at, described);
  declareResult(context, result, BROKEN.type);
  return { kind: 'unsupported', what: what === 'unsupported' ? described : what };
}
