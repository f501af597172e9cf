import { PERIOD_MS, type Period } from '../../common/calendar.js';
import type { Argument, ArgumentBinder, Side } from '../model/bind-side.js';
import { bindXPath } from '../model/bind-xpath.js';
import { farEnd, hasType, type Link, leadsToMany } from '../model/domain.js';
import type { Entity } from '../model/elements.js';
import { asDuration, hasFixedLength } from '../model/time-tokens.js';
import { simpleParts, type XPath, type XPathTerm } from '../model/xpath.js';
import { Problem } from '../problems.js';
import type { LocatedText, Span } from '../source.js';
import { bindCondition, bindExpression } from './bind-expression.js';
import { requireMember } from './bind-member.js';
import type { BoundExpression, BoundRetrieve, StepBody } from './bound.js';
import { type BindContext, isOfSystem } from './context.js';
import type { Expression, Retrieve } from './tree.js';
import { describeType, entityOf, fittedTo, INTEGER, LONG, literal, storedAs, typeOf } from './types.js';

const call = (name: string, at: Span, ...given: Expression[]): Expression => ({
  kind: 'call',
  name: { text: name, at },
  arguments: given,
  at,
});

function shifted(date: Expression, sign: '+' | '-', count: Expression, period: Period): Expression {
  const { at } = date;
  const isFixed = hasFixedLength(period);
  const length = isFixed ? PERIOD_MS[period as keyof typeof PERIOD_MS] : 1;
  const right = { kind: 'number', text: String(sign === '-' ? -length : length), at } as const;
  const amount = { kind: 'binary', operator: '*', left: count, right, at } as const;
  return call(isFixed ? 'addMilliseconds' : `add${period}s`, at, date, amount);
}

/** Converts an XPath term that names no member into a microflow expression. */
function asExpression(term: XPathTerm): Expression {
  const { at } = term;
  switch (term.kind) {
    case 'string':
      return term.text.startsWith('[%') ? { ...term, kind: 'token' } : term;
    case 'path':
      return { kind: 'name', name: term.steps[0]?.name ?? { text: '', at }, at };
    case 'variable':
      // In an XPath, an object is its id.
      return term.steps.at(-1)?.text.toLowerCase() === 'id' ? { ...term, steps: term.steps.slice(0, -1) } : term;
    case 'function':
      return call(term.name.text.replace(/^string-/, ''), at, ...term.arguments.map(asExpression));
    case 'arithmetic': {
      const { operator, left, right } = term;
      const shift = operator === '+' || operator === '-' ? asDuration(right) : undefined;
      if (shift)
        return shifted(asExpression(left), operator === '-' ? '-' : '+', asExpression(shift.count), shift.period);
      return { kind: 'binary', operator, left: asExpression(left), right: asExpression(right), at };
    }
    default:
      return term;
  }
}

function asCondition(xpath: XPath): Expression {
  if (xpath.kind === 'holds') return asExpression(xpath.term);
  if (xpath.kind === 'compare') {
    const { operator, left, right } = xpath;
    return { kind: 'binary', operator, left: asExpression(left), right: asExpression(right), at: left.at };
  }
  if (xpath.kind !== 'text') throw new Error('Only simple conditions are worked out outside the query');
  const sides = [xpath.subject, xpath.search].map((term) => call('toLowerCase', term.at, asExpression(term)));
  return call(xpath.test.replace('-', ''), xpath.subject.at, ...sides);
}

/** Converts a date to the kind of the member that it is compared with. A Date is compared with the time of day too. */
function comparableDate(date: BoundExpression, side: Side): BoundExpression {
  const type = { kind: 'DateTime', wallClock: side.wallClock && 'dateTime' } as const;
  if (!side.wallClock || date.kind !== 'function' || date.name !== 'addMilliseconds') return fittedTo(type, date);
  // On a wall clock every day has 24 hours, so the date is converted before a length is added to it.
  return { ...date, arguments: date.arguments.map((one, index) => (index === 0 ? comparableDate(one, side) : one)) };
}

export function bindWhere(
  context: BindContext,
  entity: Entity,
  where: XPath,
): Pick<BoundRetrieve, 'where' | 'arguments'> {
  const given: BoundRetrieve['arguments'][number][] = [];
  const add = (value: BoundExpression, at: Span): Argument => {
    if (value.type.kind === 'list') {
      throw new Problem('invalid-xpath', at, `An XPath cannot compare with ${describeType(value.type)}.`);
    }
    const type = storedAs(value.type);
    return { index: given.push({ value, storedAs: type ?? 'text' }) - 1, type, entity: entityOf(value.type) };
  };
  const outside: ArgumentBinder = {
    value: (term, side) => {
      const value = bindExpression(context, asExpression(term));
      if (side && value.type.kind === 'DateTime') return add(comparableDate(value, side), term.at);
      if (!side?.entity || value.type.kind !== 'String') return add(value, term.at);
      // No record has the id 0.
      return add(
        { kind: 'function', name: 'parseInteger', arguments: [value, literal(LONG, '0')], type: LONG },
        term.at,
      );
    },
    condition: (xpath) => {
      const condition = asCondition(xpath);
      return add(bindCondition(context, condition), condition.at);
    },
  };
  const bind = (xpath: XPath): BoundRetrieve['where'] =>
    context.attempt(() => bindXPath(context.domain, entity, xpath, { outside, note: context.note }));
  const known = context.errors.length;
  const bound = bind(where);
  if (!bound) {
    // Check each part separately, so that one error does not hide the next.
    context.errors.length = known;
    for (const part of simpleParts(where)) bind(part);
  }
  return { where: bound, arguments: given };
}

/** `sort by Lib.Book.Title` on loans means the book that a loan refers to, if it has only one such reference. */
function impliedLinks({ domain }: BindContext, start: Entity, [key]: readonly LocatedText[]): Link[] {
  const owner = key && domain.model.find('entity', key.text.slice(0, key.text.lastIndexOf('.')));
  if (!owner || domain.isA(start, owner.name.text)) return [];
  const links = domain
    .members(start)
    .flatMap((member) =>
      member.kind === 'reference' && domain.isA(member.target, owner.name.text) ? [{ member, reversed: false }] : [],
    );
  return links.length === 1 ? links : [];
}

function bindSortKey(
  context: BindContext,
  start: Entity,
  path: readonly LocatedText[],
): Omit<BoundRetrieve['sort'][number], 'descending'> | undefined {
  const links = impliedLinks(context, start, path);
  for (const step of path) {
    const last = links.at(-1);
    if (last && context.find('entity', step, 'read')) continue;
    const found = requireMember(context, last ? farEnd(last) : start, step, 'read');
    if (!found) return undefined;
    const { member, reversed } = found;
    const refuse = (reason: string): Problem =>
      new Problem('invalid-microflow', step.at, `Cannot sort by ${member.name}: ${reason}.`);
    if (member.kind === 'attribute') {
      if (member.definition.calculated) throw refuse('it is calculated. Retrieve first, then use sort');
      if (hasType(member, 'HashedString') || hasType(member, 'Binary')) throw refuse('its type has no order');
      if (step !== path.at(-1)) throw refuse('it is an attribute, so the path must end there');
      return { links, member };
    }
    if (leadsToMany({ member, reversed })) throw refuse('it leads to many objects');
    links.push({ member, reversed });
  }
  throw new Problem('invalid-microflow', path[0]?.at, 'A sort key must end at an attribute.');
}

export function bindRetrieve(context: BindContext, retrieve: Retrieve): StepBody {
  const entity = context.require('entity', retrieve.entity, 'retrieve');
  const count = (node: Expression | undefined, what: string): BoundExpression | undefined =>
    node && bindExpression(context, node, { type: INTEGER, what });
  const range = {
    first: retrieve.first,
    limit: count(retrieve.limit, 'The limit'),
    offset: count(retrieve.offset, 'The offset'),
  };
  const filter = entity && retrieve.where ? bindWhere(context, entity, retrieve.where) : { arguments: [] };
  const result = context.declare(retrieve.result, typeOf(retrieve.first ? 'object' : 'list', entity));
  if (!entity) return { kind: 'unsupported', what: `retrieve from ${retrieve.entity.text}` };
  if (!context.domain.isStored(entity) && !entity.oql) {
    const what = `a retrieve of ${entity.name.text}, which only Mendix stores`;
    if (isOfSystem(entity.name.text)) return context.notRunStep(retrieve.entity.at, what);
    const message = `${entity.name.text} is not stored, so the database has none. Retrieve over an association instead.`;
    context.error(retrieve.entity.at, message);
  }
  const sort = retrieve.sort.flatMap(({ path, descending }) => {
    const key = context.attempt(() => bindSortKey(context, entity, path));
    return key ? [{ ...key, descending }] : [];
  });
  return { kind: 'retrieve', result, entity, sort, ...filter, ...range };
}
