import { USER_ENTITY } from '../model/domain.js';
import type { Entity } from '../model/elements.js';
import type { LocatedText } from '../source.js';
import type { BoundExpression } from './bound.js';
import type { BindContext } from './context.js';
import { BOOLEAN, DATE_TIME, INTEGER, literal } from './types.js';

/** Mendix uses these members for signing in, which keys do here. Each has one fixed value for every user. */
const SIGN_IN_MEMBERS = new Map([
  ['webserviceuser', literal(BOOLEAN, false)],
  ['isanonymous', literal(BOOLEAN, false)],
  ['failedlogins', literal(INTEGER, '0')],
  ['lastlogin', literal(DATE_TIME, null)],
  ['blockedsince', literal(DATE_TIME, null)],
]);
const PREFERENCES = /^(System\.)?User_(Language|TimeZone)$/i;

/** The fixed value of a member that only Mendix's System.User has, with a warning. Undefined for any other name. */
export function absentMember(
  context: BindContext,
  entity: Entity | undefined,
  name: LocatedText,
): BoundExpression | undefined {
  const { domain } = context;
  if (!entity || !domain.isA(entity, USER_ENTITY) || domain.member(entity, name.text)) return undefined;
  const preference = PREFERENCES.exec(name.text)?.[2];
  const value = preference
    ? literal({ kind: 'object', entity: domain.builtIn(`System.${preference}`) }, null)
    : SIGN_IN_MEMBERS.get(name.text.toLowerCase());
  const message = `Modelwright's System.User has no ${name.text}. Setting it does nothing, and it reads as false, 0 or empty.`;
  if (value) context.warn(name.at, message, 'no-effect');
  return value;
}
