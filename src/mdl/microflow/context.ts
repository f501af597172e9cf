import { didYouMean } from '../../common/near-name.js';
import { sameName } from '../../common/text.js';
import type { Domain } from '../model/domain.js';
import type { Element, ElementKind } from '../model/elements.js';
import { type ModelReference, toElement } from '../model/references.js';
import { OnlyForMendix, Problem, type ProblemCode, unknownName } from '../problems.js';
import type { LocatedText, Span } from '../source.js';
import type { BoundExpression, StepBody, ValueType, Variable } from './bound.js';
import type { WrittenType } from './tree.js';
import { describeType, fits, INTEGER, isOpen, literal, typeOf, UNKNOWN, unsupported } from './types.js';
import { read, Variables } from './variables.js';

export interface BindOptions {
  /** Whether a name belongs to a flow, which a microflow can call like another microflow. */
  readonly flows?: (name: string) => boolean;
}

/** Mendix's own variables, with the entity of those that the runtime fills in. */
const LATEST = { latestError: 'System.Error', latestHttpResponse: 'System.HttpResponse' } as const;

export const isOfSystem = (name: string): boolean => /^System\./i.test(name);

function howToDeclare(name: string, type: ValueType): string {
  if ('entity' in type)
    return ` To name ${describeType(type)}, retrieve it, as in: retrieve $${name} from $Object/Module.Association`;
  const written = type.kind === 'enumeration' ? type.enumeration.name.text : isOpen(type) ? 'TYPE' : type.kind;
  return ` A new variable needs its type: declare $${name} ${written} = …`;
}

/** The warning for a step or an expression that fails whenever it is reached. */
export class CannotRun extends Problem {
  constructor(
    override readonly at: Span,
    readonly what: string,
    outcome = 'A call that gets here fails.',
  ) {
    super('not-run', at, `Modelwright cannot run ${what}. ${outcome}`);
  }
}

/** The state of binding one microflow: its variables, references and problems. */
export class BindContext {
  readonly errors: Problem[] = [];
  readonly warnings: Problem[] = [];
  /** Keyed by the mention, because a part of the tree may be resolved twice. */
  readonly references = new Map<LocatedText, ModelReference>();
  readonly variables = new Variables();
  readonly latest: { -readonly [Name in keyof typeof LATEST]?: Variable } = {};
  /** The loops around the current activity. */
  readonly loops: { index?: Variable; broken?: boolean }[] = [];
  /** If the microflow has jumps, its blocks no longer decide which variables are visible. */
  hasJumps = false;
  /** Inside a list operation, the current item, whose members can be named without a variable. */
  item: Variable | undefined;
  /** Steps to run before the current activity. Absent where an expression is evaluated repeatedly. */
  before: StepBody[] | undefined;

  constructor(
    readonly domain: Domain,
    readonly options: BindOptions,
  ) {}

  error(at: Span, message: string, code: ProblemCode = 'invalid-microflow'): void {
    this.errors.push(new Problem(code, at, message));
  }

  warn(at: Span, message: string, code: ProblemCode = 'invalid-microflow'): void {
    this.warnings.push(new Problem(code, at, message));
  }

  warnForMendix(at: Span, message: string, code: ProblemCode = 'invalid-microflow'): void {
    this.warnings.push(new OnlyForMendix(code, at, message));
  }

  /** Warns that something cannot be run, and returns an expression that fails with the same message. */
  notRun(at: Span, what: string): BoundExpression {
    this.warnings.push(new CannotRun(at, what));
    return unsupported(`Modelwright cannot run ${what}.`);
  }

  /**
   * For a use of a value whose type is unknown. Mostly the step that gives the value has an error or cannot run, and
   * only that is worth telling.
   */
  notRunUntyped(at: Span, what: string): void {
    if (this.errors.length === 0 && !this.warnings.some(({ code }) => code === 'not-run'))
      this.notRun(at, `${what} of no known type`);
  }

  notRunStep(at: Span, what: string): StepBody {
    this.notRun(at, what);
    return { kind: 'unsupported', what };
  }

  readonly note = (reference: ModelReference): void => void this.references.set(reference.written, reference);

  /** Runs `work`, and collects the problem if it throws one. */
  attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      this.errors.push(error);
      return undefined;
    }
  }

  /** Binds code that is never run, and drops its problems. Its references and variables are still recorded. */
  quietly(work: () => void): void {
    const [errors, warnings] = [this.errors.length, this.warnings.length];
    work();
    this.errors.length = errors;
    this.warnings.length = warnings;
  }

  find<Kind extends ElementKind>(kind: Kind, name: LocatedText, use: string): Element<Kind> | undefined {
    const element = this.domain.model.find(kind, name.text);
    if (element) this.note(toElement(element, name, use));
    return element;
  }

  /** Finds an element, or reports an unknown name. In System that is only a warning, because Mendix has more there. */
  require<Kind extends ElementKind>(kind: Kind, name: LocatedText, use: string): Element<Kind> | undefined {
    const element = this.find(kind, name, use);
    if (!element) this.unknown(kind, name, kind);
    return element;
  }

  unknown(what: string, name: LocatedText, ...kinds: ElementKind[]): void {
    const candidates = (): string[] => kinds.flatMap((kind) => this.domain.model.all(kind).map((one) => one.name.text));
    if (isOfSystem(name.text)) this.notRun(name.at, `what uses ${name.text}, which its System module lacks`);
    else this.errors.push(unknownName(what, name, candidates));
  }

  resolveType(type: WrittenType, use: string): ValueType {
    if (!('name' in type)) return type.kind === 'other' ? UNKNOWN : type;
    const resolved = lookUpType(this.domain, type);
    const element = 'entity' in resolved ? resolved.entity : 'enumeration' in resolved && resolved.enumeration;
    const kinds: ElementKind[] =
      type.kind === 'named' ? ['entity', 'enumeration'] : [type.kind === 'list' ? 'entity' : type.kind];
    if (element) this.note(toElement(element, type.name, use));
    else this.unknown(kinds.join(' or '), type.name, ...kinds);
    return resolved;
  }

  /** Declares a variable. Mendix refuses a name that is in use; we assign to the existing variable. */
  declare({ text, at }: LocatedText, type: ValueType): Variable {
    const { variables, domain } = this;
    const visible = variables.find(text);
    if (visible)
      this.warnForMendix(
        at,
        `$${text} is already declared, which Mendix refuses. Give this one another name.`,
        'duplicate-name',
      );
    if (visible && visible.type.kind !== 'unknown' && fits(domain, visible.type, type)) return visible;
    const earlier = variables.ever.get(text);
    const isTwin = !visible && earlier && describeType(earlier.type) === describeType(type);
    return variables.show(isTwin ? earlier : variables.allocate(text, type));
  }

  /** Looks up a variable that the microflow declares. `assigned` is the type of a value that is given to it. */
  variable({ text, at }: LocatedText, assigned?: ValueType): Variable {
    const { variables } = this;
    const elsewhere = variables.ever.get(text);
    const variable = variables.find(text) ?? (this.hasJumps ? elsewhere : undefined);
    if (variable) return variable;
    const advice = elsewhere
      ? ' It is declared in a branch or a loop that does not always come before this line.'
      : didYouMean(
          `$${text}`,
          variables.names().map((name) => `$${name}`),
        ) + (assigned ? howToDeclare(text, assigned) : '');
    this.error(at, `Unknown variable $${text}.${advice}`, 'unknown-name');
    return variables.show(variables.allocate(text, assigned && !isOpen(assigned) ? assigned : UNKNOWN));
  }

  currentUser(): BoundExpression {
    return { kind: 'current-user', type: typeOf('object', this.domain.model.find('entity', 'System.User')) };
  }

  /** The value of a variable, which may be one of Mendix's own. */
  read(name: LocatedText): BoundExpression {
    const is = (other: string): boolean => sameName(name.text, other);
    if (this.item && is('currentObject')) return read(this.item);
    if (this.variables.find(name.text)) return read(this.variable(name));
    if (is('currentUser')) return this.currentUser();
    const loop = this.loops.at(-1);
    if (loop && is('currentIndex')) {
      loop.index ??= this.variables.allocate('currentIndex', INTEGER);
      return read(loop.index);
    }
    for (const key of ['latestError', 'latestHttpResponse'] as const) {
      if (!is(key)) continue;
      this.latest[key] ??= this.variables.allocate(
        key,
        typeOf('object', this.domain.model.find('entity', LATEST[key])),
      );
      return read(this.latest[key]);
    }
    const { model } = this.domain;
    // No web service is ever called, and no call comes from a phone's or a tablet's navigation.
    if (is('latestSoapFault')) return literal(typeOf('object', model.find('entity', 'System.SoapFault')), null);
    const enumeration = is('currentDeviceType') && model.find('enumeration', 'System.DeviceType');
    if (enumeration) return literal({ kind: 'enumeration', enumeration }, 'Desktop');
    return is('currentSession') ? this.notRun(name.at, `what reads $${name.text}`) : read(this.variable(name));
  }
}

/** Resolves a written type. The result is `unknown` if the model lacks the name. */
export function lookUpType({ model }: Domain, type: WrittenType): ValueType {
  if (!('name' in type)) return type.kind === 'other' ? UNKNOWN : type;
  const entity = type.kind === 'enumeration' ? undefined : model.find('entity', type.name.text);
  if (entity || type.kind === 'list') return typeOf(type.kind === 'list' ? 'list' : 'object', entity);
  const enumeration = model.find('enumeration', type.name.text);
  return enumeration ? { kind: 'enumeration', enumeration } : UNKNOWN;
}
