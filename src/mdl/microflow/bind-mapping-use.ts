import { bindExportMapping, bindImportMapping } from '../mappings/bind-mapping.js';
import type { ExportMapping, ImportMapping, Unusable } from '../mappings/bound.js';
import { FILE_ENTITY } from '../model/domain.js';
import type { Element, ElementKind } from '../model/elements.js';
import { toElement } from '../model/references.js';
import { Problem } from '../problems.js';
import type { LocatedText, Span } from '../source.js';
import type { BoundExpression, StepBody, ValueType } from './bound.js';
import { type BindContext, CannotRun } from './context.js';
import { describeType, entityOf, fits, UNKNOWN } from './types.js';

// What the activities that use mappings and REST clients share.

/** An error in a stored activity. It stops only that step, since earlier formats stored these without a check. */
export class StoredFault extends CannotRun {
  override readonly missing: string | undefined;

  constructor(
    at: Span,
    readonly error: Problem,
  ) {
    super(at, `an activity that has an error: ${error.text.replace(/\.$/, '')}`);
    this.missing = error.missing;
  }
}

/** `bind` declares no variable, but returns the result's type. It throws `CannotRun` for a step that cannot. */
export function bindWithDocuments(
  context: BindContext,
  { at, result }: { readonly at: Span; readonly result?: LocatedText },
  bind: () => { step: Extract<StepBody, { kind: 'import' | 'export' | 'rest' | 'workflow' }>; type: ValueType },
  typeIfBroken: ValueType = UNKNOWN,
): StepBody {
  const known = context.errors.length;
  const bound = context.attempt(bind);
  const problems = context.errors.splice(known).map((problem) => {
    const isStored = at.source.lenient && !(problem instanceof CannotRun);
    return isStored ? new StoredFault(at, problem) : problem;
  });
  for (const problem of problems) (problem instanceof CannotRun ? context.warnings : context.errors).push(problem);
  const variable = result && context.declare(result, bound?.type ?? typeIfBroken);
  const [first] = problems;
  if (bound && !first) return { ...bound.step, result: variable };
  return { kind: 'unsupported', what: first instanceof CannotRun ? first.what : 'it has an error' };
}

export const misuse = ({ at }: LocatedText, message: string): Problem => new Problem('invalid-microflow', at, message);

export function requireDocument<Kind extends ElementKind>(
  context: BindContext,
  kind: Kind,
  name: LocatedText,
): Element<Kind> {
  const element = context.domain.model.require(kind, name);
  context.note(toElement(element, name, 'uses'));
  return element;
}

export function usable<Tree extends { readonly kind: string }>(tree: Tree | Unusable, { at }: LocatedText): Tree {
  if ('what' in tree) throw new CannotRun(at, tree.what);
  return tree;
}

export const importMappingNamed = (context: BindContext, name: LocatedText): ImportMapping =>
  usable(bindImportMapping(context.domain, requireDocument(context, 'import mapping', name)).tree, name);

export const exportMappingNamed = (context: BindContext, name: LocatedText): ExportMapping =>
  usable(bindExportMapping(context.domain, requireDocument(context, 'export mapping', name)).tree, name);

export function isObjectOf({ domain }: BindContext, type: ValueType, entity: string): boolean {
  return type.kind === 'object' && domain.isA(type.entity, entity);
}

export function readFile(context: BindContext, name: LocatedText): BoundExpression {
  const file = context.read(name);
  if (file.type.kind === 'unknown' || isObjectOf(context, file.type, FILE_ENTITY)) return file;
  throw misuse(name, `$${name.text} must be a file document, but it is ${describeType(file.type)}.`);
}

/** One object can also stand for a list. */
export function readExported(context: BindContext, mapping: ExportMapping, name: LocatedText): BoundExpression {
  const value = context.read(name);
  const kind = value.type.kind === 'list' && mapping.holds !== 'object' ? 'list' : 'object';
  if (fits(context.domain, { kind, entity: mapping.entity }, value.type)) return value;
  const wanted = describeType({ kind: mapping.holds === 'list' ? 'list' : kind, entity: mapping.entity });
  throw misuse(name, `${mapping.name} exports ${wanted}, but $${name.text} is ${describeType(value.type)}.`);
}

export function readParameter(
  context: BindContext,
  { name, parameter }: ImportMapping,
  given: LocatedText | undefined,
  place: LocatedText,
): BoundExpression | undefined {
  const value = given && context.read(given);
  if (!parameter && !given) return undefined;
  if (!parameter) throw misuse(given ?? place, `${name} has no parameter.`);
  const wanted: ValueType = { kind: 'object', entity: parameter };
  if (value && fits(context.domain, wanted, value.type)) return value;
  const instead = value && entityOf(value.type) ? `, not ${describeType(value.type)}` : '';
  throw misuse(given ?? place, `${name} needs ${describeType(wanted)} as its parameter${instead}.`);
}
