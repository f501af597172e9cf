import { isObject, quote } from '../../common/text.js';
import { FlowError } from '../errors.js';
import { onlyHole, parseFlowTemplate } from '../syntax/template.js';
import { attempt, parseFlowExpression } from '../syntax/tree.js';
import { type PlainObject, put } from '../values.js';
import { compile, compileLiteral, concatenation } from './compile.js';
import type { CompileContext } from './compile-context.js';
import { compileHtml } from './html.js';
import type { FlowEvaluator } from './scopes.js';

/** How a property's stored value is evaluated. Every kind that a descriptor can name maps to one of these. */
export type Evaluation = 'expression' | 'template' | 'path' | 'arguments' | 'verbatim';

/** Adds the text to a syntax error, which by itself has only an offset. */
function withTextInErrors(text: string, make: () => FlowEvaluator): FlowEvaluator {
  try {
    return make();
  } catch (error) {
    if (!(error instanceof FlowError) || error.particulars.offset === undefined) throw error;
    throw new FlowError(error.code, `In ${quote(text)}: ${error.message}`, {
      hint: 'Text between {{ and }} is an expression. To keep the braces, write {{ "{{" }}.',
    });
  }
}

function compileTemplate(text: string, context: CompileContext): FlowEvaluator {
  if (!text.includes('{{')) return compileLiteral(text);
  return withTextInErrors(text, () => {
    const template = parseFlowTemplate(text);
    const only = onlyHole(template);
    if (only) return compile(only.expression, context);
    return concatenation(template.map((part) => (typeof part === 'string' ? part : compile(part.expression, context))));
  });
}

export const compileHtmlProperty = (text: string, context: CompileContext): FlowEvaluator =>
  withTextInErrors(text, () => compileHtml(parseFlowTemplate(text), context));

/** Each evaluation creates new lists and objects, so one run cannot affect the next. */
function compileTree(value: unknown, part: (inner: unknown) => FlowEvaluator): FlowEvaluator {
  if (Array.isArray(value)) {
    const items = value.map(part);
    return (scopes) => items.map((item) => item(scopes));
  }
  if (!isObject(value)) return compileLiteral(value);
  const entries = Object.entries(value).map(([key, inner]) => [compileLiteral(key), part(inner)] as const);
  return (scopes) => {
    const made: PlainObject = {};
    for (const [key, inner] of entries) put(made, String(key(scopes)), inner(scopes));
    return made;
  };
}

const isWrappedValue = (value: unknown): value is { value: unknown } =>
  isObject(value) && Object.keys(value).length === 1 && Object.hasOwn(value, 'value');

/**
 * Compiles the text if it is a valid expression. That is how text in a call's `input` is read. There `/api/` and
 * `a => b` are text.
 */
export const asExpression = (text: string, context: CompileContext = {}): FlowEvaluator | undefined =>
  /\{\{|^\s*(\/|\w+\s*=>)/.test(text) ? undefined : attempt(() => compile(parseFlowExpression(text), context));

export function compileProperty(reading: Evaluation, value: unknown, context: CompileContext): FlowEvaluator {
  const inner = (as: Evaluation) => (part: unknown) => compileProperty(as, part, context);
  switch (reading) {
    case 'expression':
      if (typeof value !== 'string' || /^\s*(\{\{|\[secret )/.test(value)) return inner('template')(value);
      return value.trim() === ''
        ? () => undefined
        : withTextInErrors(value, () => compile(parseFlowExpression(value), context));
    case 'arguments':
      if (typeof value === 'string') return asExpression(value, context) ?? compileTemplate(value, context);
      return compileTree(value, (part) =>
        isWrappedValue(part) ? inner('template')(part.value) : inner(reading)(part),
      );
    case 'template':
      return typeof value === 'string' ? compileTemplate(value, context) : compileTree(value, inner(reading));
    default:
      return compileTree(value, inner(reading));
  }
}
