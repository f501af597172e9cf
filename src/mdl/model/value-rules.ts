import { type Calendar, UTC } from '../../common/calendar.js';
import { mayNeedJava, translateRegex } from '../../common/regex/java-regex.js';
import { PATTERN_LIMITS } from '../../common/regex/patterns.js';
import { InvalidValue, isNumeric, type Value } from '../../common/scalar.js';
import { Problem, type Problems, unknownName } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseErrorMessage, parseLiteral } from '../syntax/parse-attribute.js';
import { cursorOver, tokensOf } from '../syntax/passage.js';
import { type AttributeMember, type Domain, hasType } from './domain.js';
import { bareName, type Definition, type Entity, type KeptDefinition } from './elements.js';
import { readValue } from './values.js';

/** What `validation rule for Module.Entity.Attribute …` asks of a value. The bounds are inclusive. */
export interface ValueRule {
  readonly entity: Entity;
  readonly member: AttributeMember;
  /** Unlike `not null`, it can bind a specialization only. */
  readonly isRequired?: boolean;
  readonly least?: Value;
  readonly most?: Value;
  /** In Java's syntax. It must match the whole text. */
  readonly pattern?: string;
  readonly message?: string;
}

/** The statement's older form names only an entity. Mendix ignores that form too, so we only store it. */
export const isValueRule = (definition: Definition): definition is Definition & KeptDefinition =>
  definition.kind === 'validation rule' && !definition.excluded && tokensOf(definition.body)[4]?.key === '.';

const invalid = ({ at }: Pick<LocatedText, 'at'>, message: string): Problem =>
  new Problem('invalid-definition', at, message);

function patternOf({ body }: KeptDefinition): LocatedText | undefined {
  const tokens = tokensOf(body);
  return tokens.find(({ kind }, index) => kind === 'string' && tokens[index - 2]?.key === 'expression');
}

export const isReadablePattern = (pattern: string): boolean =>
  pattern.length <= PATTERN_LIMITS.patternCharacters && translateRegex(pattern) !== undefined;

/** For a `regular expression` that a script defines. A stored one is never checked, so that its workspace still opens and changes. */
export function checkPattern(problems: Problems, definition: KeptDefinition): void {
  const { name, excluded } = definition;
  const pattern = patternOf(definition)?.text;
  if (pattern === undefined || excluded || name.at?.source.stored || isReadablePattern(pattern)) return;
  const message = `The pattern of ${name.text} is not valid, or is too long`;
  if (!mayNeedJava(pattern)) problems.error(invalid(name, `${message}.`));
  else problems.warn(new Problem('not-run', name.at, `${message}, or needs Java itself. Its rules refuse every text.`));
}

function readPattern({ model }: Domain, member: AttributeMember, name: LocatedText): Pick<ValueRule, 'pattern'> {
  if (!hasType(member, 'String'))
    throw invalid(name, `A regular expression is for a String, and ${member.name} is none.`);
  const pattern = patternOf(model.require('regular expression', name));
  if (!pattern) throw invalid(name, `${name.text} needs a pattern: ( Expression: '…' ).`);
  return { pattern: pattern.text };
}

function readRange(
  domain: Domain,
  member: AttributeMember,
  cursor: Cursor,
  calendar: Calendar,
): Pick<ValueRule, 'least' | 'most'> {
  if (!isNumeric(member.storedAs) && member.storedAs !== 'instant')
    throw invalid(cursor.peek(), `A range is for a number or a DateTime, and ${member.name} is neither.`);
  const [least, most] = ['from', 'to'].map((word) => {
    const written = cursor.accept(word) ? parseLiteral(cursor) : undefined;
    const bound = written && readValue(domain, member.definition.type, written.text, calendar);
    if (bound instanceof InvalidValue)
      throw invalid(written ?? cursor.peek(), bound.about(`A bound of ${member.name}`));
    return bound;
  });
  if (least === undefined && most === undefined) throw cursor.unexpected();
  return { least, most };
}

/** A bound without an offset is a time in the calendar's zone. Throws a `Problem`. */
export function readValueRule(domain: Domain, { body }: KeptDefinition, calendar = UTC): ValueRule {
  const cursor = cursorOver(body);
  cursor.expect('for');
  const { text, at } = cursor.dottedName('an attribute');
  const entity = domain.model.require('entity', { text: text.slice(0, text.lastIndexOf('.')), at });
  const member = domain.member(entity, bareName(text));
  if (member && member.kind !== 'attribute') {
    const advice = `To require it, write: alter association ${member.definition.name.text} set not null;`;
    throw new Problem(
      'invalid-definition',
      at,
      `${member.name} is an association, and a validation rule is for an attribute. ${advice}`,
    );
  }
  if (!member) {
    const names = () => domain.members(entity).map(({ name }) => name);
    throw unknownName('attribute', { text: bareName(text), at }, names, ` of ${entity.name.text}`);
  }
  const demand = cursor.expectOneOf<() => Partial<ValueRule>>({
    regex: () => readPattern(domain, member, cursor.qualifiedName('regular expression')),
    range: () => readRange(domain, member, cursor, calendar),
    required: () => ({ isRequired: true }),
  })();
  const message = cursor.accept('feedback') ? cursor.string() : parseErrorMessage(cursor).message;
  cursor.take('end', 'the end of the rule');
  return { entity, member, ...demand, message };
}
