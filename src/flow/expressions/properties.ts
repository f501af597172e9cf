import { isObject, quote } from '../../common/text.js';
import { FlowError } from '../errors.js';
import { onlyHole, parseTemplate } from '../syntax/template.js';
import { attempt, parseExpression } from '../syntax/tree.js';
import { type Bag, put } from '../values.js';
import { type Context, compile, concatenation, literal } from './compile.js';
import type { Evaluate } from './scopes.js';

/** How a property's stored value is evaluated. Every kind that a descriptor can name maps to one of these. */
export type Reading = 'expression' | 'template' | 'path' | 'arguments' | 'verbatim';

/** Adds the text to a syntax error, which by itself has only an offset. */
function naming(text: string, make: () => Evaluate): Evaluate {
  try {
    return make();
  } catch (error) {
    if (!(error instanceof FlowError) || error.particulars.offset === undefined) throw error;
    throw new FlowError(error.code, `In ${quote(text)}: ${error.message}`, {
      hint: 'Text between {{ and }} is an expression. To keep the braces, write {{ "{{" }}.',
    });
  }
}

function compileTemplate(text: string, context: Context): Evaluate {
  if (!text.includes('{{')) return literal(text);
  return naming(text, () => {
    const template = parseTemplate(text);
    const only = onlyHole(template);
    if (only) return compile(only.expression, context);
    return concatenation(template.map((part) => (typeof part === 'string' ? part : compile(part.expression, context))));
  });
}

/** Each evaluation creates new lists and objects, so one run cannot affect the next. */
function compileTree(value: unknown, part: (inner: unknown) => Evaluate): Evaluate {
  if (Array.isArray(value)) {
    const items = value.map(part);
    return (scopes) => items.map((item) => item(scopes));
  }
  if (!isObject(value)) return literal(value);
  const entries = Object.entries(value).map(([key, inner]) => [literal(key), part(inner)] as const);
  return (scopes) => {
    const made: Bag = {};
    for (const [key, inner] of entries) put(made, String(key(scopes)), inner(scopes));
    return made;
  };
}

export const isWrappedValue = (value: unknown): value is { value: unknown } =>
  isObject(value) && Object.keys(value).length === 1 && Object.hasOwn(value, 'value');

/** Compiles the text if it is a valid expression. That is how text in a call's `input` is read. */
export const asExpression = (text: string, context: Context = {}): Evaluate | undefined =>
  text.includes('{{') ? undefined : attempt(() => compile(parseExpression(text), context));

export function compileProperty(reading: Reading, value: unknown, context: Context): Evaluate {
  const inner = (as: Reading) => (part: unknown) => compileProperty(as, part, context);
  switch (reading) {
    case 'expression':
      if (typeof value !== 'string' || /^\s*(\{\{|\[secret )/.test(value)) return inner('template')(value);
      return value.trim() === '' ? () => undefined : naming(value, () => compile(parseExpression(value), context));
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
