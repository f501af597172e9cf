import { didYouMean } from '../../common/near-name.js';
import { isNumeric, readComparand, type ScalarType, Unfit } from '../../common/scalar.js';
import { sameName } from '../../common/text.js';
import { Problem } from '../problems.js';
import type { Span } from '../source.js';
import { type BoundPath, bindPath, type Hop } from './bind-path.js';
import type { BoundXPath, Condition, Operand, Scope } from './condition.js';
import { type Domain, hasType, USER_ENTITY, USER_ROLE_ENTITY } from './domain.js';
import { bareName, type Entity } from './elements.js';
import { readTimeToken, TIME_TOKENS } from './time-tokens.js';
import { readOption } from './values.js';
import type { Comparison, Literal, Term, XPath } from './xpath.js';

const ALWAYS: Condition = { kind: 'constant', value: true };
const CURRENT_USER = '[%CurrentUser%]';
const MIRRORED: Record<Comparison, Comparison> = { '=': '=', '!=': '!=', '<': '>', '<=': '>=', '>': '<', '>=': '<=' };

const invalid = (at: Span, message: string): Problem => new Problem('invalid-xpath', at, message);
const negate = (operand: Condition): Condition => ({ kind: 'not', operand });

/** One side of a comparison: a value, reached over associations. */
interface Side {
  readonly hops: readonly Hop[];
  readonly operand: Operand;
  readonly type: ScalarType;
  /** Set where the value is a record. */
  readonly entity?: Entity;
  readonly label: string;
}

function sideOf({ hops, last, attribute }: BoundPath): Side {
  if (attribute) {
    const operand: Operand = { kind: 'member', scope: last, member: attribute };
    return { hops, operand, type: attribute.storedAs, label: attribute.name };
  }
  const final = hops.at(-1);
  const record = { type: 'long', entity: last.entity, label: final?.link.member.name ?? 'id' } as const;
  const { member, reversed } = final?.link ?? {};
  // A plain reference is a column of the record that holds it: no need to visit the far one.
  if (final && member?.kind === 'reference' && !reversed && !final.predicates.length && member.target === last.entity) {
    return { ...record, hops: hops.slice(0, -1), operand: { kind: 'member', scope: final.from, member } };
  }
  return { ...record, hops, operand: { kind: 'id', scope: last } };
}

/** `Module.Enumeration.Value` looks like a path of one step. */
function asLiteral(term: Term): Term {
  const name = term.kind === 'path' && term.steps.length === 1 ? term.steps[0]?.name : undefined;
  return name && name.text.split('.').length === 3 ? { kind: 'string', ...name } : term;
}

class Binder {
  constructor(readonly domain: Domain) {}

  bind(scope: Scope, xpath: XPath): Condition {
    switch (xpath.kind) {
      case 'and':
      case 'or':
        return { kind: xpath.kind, operands: xpath.operands.map((operand) => this.bind(scope, operand)) };
      case 'not':
        return negate(this.bind(scope, xpath.operand));
      case 'compare':
        return this.#compare(scope, xpath.operator, asLiteral(xpath.left), asLiteral(xpath.right));
      case 'text':
        return this.#textTest(scope, xpath);
      case 'holds':
        return this.#holds(scope, xpath.term);
    }
  }

  /** A comparison over associations holds if it holds for at least one record at their end. */
  #along(hops: readonly Hop[], innermost: Condition): Condition {
    return hops.reduceRight<Condition>((inner, { from, link, to, predicates }) => {
      const operands = [...predicates.map((predicate) => this.bind(to, predicate)), inner];
      return { kind: 'exists', from, link, to, where: { kind: 'and', operands } };
    }, innermost);
  }

  #holds(scope: Scope, term: Term): Condition {
    if (term.kind === 'boolean') return { kind: 'constant', value: term.text === 'true' };
    if (term.kind !== 'path') throw invalid(term.at, 'A value alone is no condition. Compare it with a member.');
    const path = bindPath(this.domain, scope, term);
    if (!path.attribute) return this.#along(path.hops, ALWAYS);
    if (!hasType(path.attribute, 'Boolean')) {
      throw invalid(term.at, `${path.attribute.name} is not a Boolean. Compare it with a value.`);
    }
    return this.#compare(scope, '=', term, { kind: 'boolean', text: 'true', at: term.at });
  }

  #textTest(scope: Scope, { test, subject, search }: Extract<XPath, { kind: 'text' }>): Condition {
    const side = subject.kind === 'path' ? sideOf(bindPath(this.domain, scope, subject)) : undefined;
    if (side?.type !== 'text') throw invalid(subject.at, `The first argument of ${test} must be a String attribute.`);
    if (search.kind !== 'string' || search.text.startsWith('[%')) {
      throw invalid(search.at, `The second argument of ${test} must be plain text in quotes.`);
    }
    return this.#along(side.hops, { kind: 'text', test, subject: side.operand, search: search.text });
  }

  #compare(scope: Scope, operator: Comparison, left: Term, right: Term): Condition {
    if (left.kind !== 'path') {
      if (right.kind === 'path') return this.#compare(scope, MIRRORED[operator], right, left);
      return compareLiterals(operator, left, right);
    }
    const path = bindPath(this.domain, scope, left);
    const side = sideOf(path);
    const unordered = side.entity !== undefined || side.type === 'boolean' || right.kind === 'empty';
    if (unordered && operator !== '=' && operator !== '!=') {
      throw invalid(right.at, `Only = and != make sense in this comparison with ${side.label}.`);
    }
    if (right.kind === 'empty') return this.#emptiness(side, operator === '=');
    if (right.kind !== 'path') {
      const value = this.#literal(side, path, right);
      return this.#along(side.hops, { kind: 'compare', operator, left: side.operand, right: value });
    }
    const other = sideOf(bindPath(this.domain, scope, right));
    if (!this.#comparable(side, other))
      throw invalid(right.at, `${side.label} cannot be compared with ${other.label}.`);
    const comparison: Condition = { kind: 'compare', operator, left: side.operand, right: other.operand };
    return this.#along([...side.hops, ...other.hops], comparison);
  }

  #emptiness({ hops, operand }: Side, wanted: boolean): Condition {
    const atRecord = operand.kind === 'id' && hops.length > 0;
    const empty: Condition = atRecord ? negate(this.#along(hops.slice(-1), ALWAYS)) : { kind: 'empty', operand };
    return this.#along(atRecord ? hops.slice(0, -1) : hops, wanted ? empty : negate(empty));
  }

  #comparable(a: Side, b: Side): boolean {
    if (a.entity && b.entity) return this.domain.lineage(a.entity).at(-1) === this.domain.lineage(b.entity).at(-1);
    return !a.entity && !b.entity && (a.type === b.type || (isNumeric(a.type) && isNumeric(b.type)));
  }

  #literal(side: Side, { attribute }: BoundPath, literal: Literal): Operand {
    if (literal.text.startsWith('[%')) return this.#token(side, literal);
    const type = attribute?.definition.type;
    const options = type && this.domain.enumerationValues({ type });
    const qualifies =
      type?.name === 'Enumeration' && sameName(literal.text, `${type.enumeration.text}.${bareName(literal.text)}`);
    const option = options && readOption(options, qualifies ? bareName(literal.text) : literal.text);
    const read = option instanceof Unfit ? option : readComparand(side.type, option ?? literal.text);
    if (read instanceof Unfit) throw invalid(literal.at, read.about(`A value for ${side.label}`));
    return { kind: 'value', ...read };
  }

  #token({ type, entity, label }: Side, { text, at }: Literal): Operand {
    const mismatch = (needs: string): Problem => invalid(at, `${text} is ${needs}, and ${label} is not.`);
    if (sameName(text, CURRENT_USER)) {
      if (!entity || !this.domain.isA(entity, USER_ENTITY)) throw mismatch(`a ${USER_ENTITY}`);
      return { kind: 'current-user' };
    }
    const role = /^\[%UserRole_(\w+)%\]$/i.exec(text)?.[1];
    if (role !== undefined) {
      if (entity?.name.text !== USER_ROLE_ENTITY) throw mismatch(`a ${USER_ROLE_ENTITY}`);
      return { kind: 'user-role', roleId: this.domain.model.require('user role', { text: role, at }).id };
    }
    const moment = readTimeToken(text);
    if (!moment) throw invalid(at, `Unknown token ${text}.${didYouMean(text, [CURRENT_USER, ...TIME_TOKENS])}`);
    if (type !== 'instant') throw mismatch('a DateTime');
    return { kind: 'moment', moment };
  }
}

/** `[1 = 1]` and `[1 = 0]` are common ways to write always and never. */
function compareLiterals(operator: Comparison, left: Literal, right: Literal): Condition {
  const plain = left.kind === right.kind && !`${left.text}${right.text}`.includes('[%');
  if (!plain || (operator !== '=' && operator !== '!=')) {
    throw invalid(left.at, 'One side of this comparison must be an attribute or an association.');
  }
  const equal = left.kind === 'number' ? Number(left.text) === Number(right.text) : left.text === right.text;
  return { kind: 'constant', value: equal === (operator === '=') };
}

/** Resolves an XPath against an entity, or throws the problem with it. */
export function bindXPath(domain: Domain, entity: Entity, xpath: XPath): BoundXPath {
  const root: Scope = { entity };
  return { root, condition: new Binder(domain).bind(root, xpath) };
}
