import { sameName } from '../../common/text.js';
import { type Definition, type Element, memberNames } from '../model/elements.js';
import { Problem, unknownName } from '../problems.js';
import { renameMember } from '../rename/rename.js';
import type { LocatedText, Span } from '../source.js';
import type { Alter, EnumerationAction, MemberRename } from '../syntax/statements.js';
import { alterDocument } from './alter-document.js';
import { alterEntity } from './alter-entity.js';
import type { PendingModel, PutOutcome } from './pending-model.js';

type Enumeration = Element<'enumeration'>;

function alterEnumeration(enumeration: Enumeration, action: EnumerationAction): Enumeration {
  if (action.kind === 'set') return { ...enumeration, documentation: action.documentation };
  const { values } = enumeration;
  const name = action.kind === 'add-value' ? action.value.name : action.name;
  const held = values.find((value) => sameName(value.name.text, name.text));
  if (action.kind === 'add-value') {
    if (!held) return { ...enumeration, values: [...values, action.value] };
    if (action.ifMissing) return enumeration;
    throw new Problem('already-exists', name.at, `${enumeration.name.text} already has a value ${name.text}.`);
  }
  if (!held && !(action.kind === 'drop-value' && action.ifExists)) {
    const candidates = (): string[] => memberNames(enumeration).map(({ text }) => text);
    throw unknownName('value', name, candidates, ` in ${enumeration.name.text}`);
  }
  if (action.kind === 'drop-value') return { ...enumeration, values: values.filter((value) => value !== held) };
  return {
    ...enumeration,
    values: values.map((value) => (value === held ? { ...value, caption: action.caption } : value)),
  };
}

function alterUserRole(
  pending: PendingModel,
  { name, add, roles }: Extract<Alter, { kind: 'alter-user-role' }>,
): Definition {
  const role = pending.model.require('user role', name);
  const isIn = (list: readonly LocatedText[], { text }: LocatedText): boolean =>
    list.some((one) => sameName(one.text, text));
  if (add)
    return { ...role, moduleRoles: [...role.moduleRoles, ...roles.filter((one) => !isIn(role.moduleRoles, one))] };
  // Otherwise a misspelt role would silently leave the access in place.
  for (const one of roles) if (!isIn(role.moduleRoles, one)) pending.model.require('module role', one);
  return { ...role, moduleRoles: role.moduleRoles.filter((one) => !isIn(roles, one)) };
}

const isRename = (action: { kind: string }): action is MemberRename => action.kind === 'rename-member';

/** Each action is stored before the next, so that an attribute dropped and added again is a new one. */
function alterInSteps<Kind extends 'entity' | 'enumeration', Action extends { kind: string }>(
  pending: PendingModel,
  kind: Kind,
  { name, actions, at }: { name: LocatedText; actions: readonly (Action | MemberRename)[]; at: Span },
  step: (element: Element<Kind>, action: Action) => Definition,
): string {
  const { text } = pending.model.require<'entity' | 'enumeration'>(kind, name).name;
  const outcomes: PutOutcome[] = [];
  for (const action of actions) {
    pending.problems.attempt(() => {
      if (isRename(action))
        outcomes.push(renameMember(pending, pending.model.require<'entity' | 'enumeration'>(kind, name), action, at));
      else outcomes.push(pending.put(step(pending.model.require(kind, name), action), at));
    });
  }
  return `${outcomes.includes('Modified') ? 'Modified' : 'Unchanged'} ${kind}: ${text}`;
}

export function alter(pending: PendingModel, statement: Alter & { readonly at: Span }): string {
  const { at } = statement;
  const put = (definition: Definition): string =>
    `${pending.put(definition, at)} ${definition.kind}: ${definition.name.text}`;
  switch (statement.kind) {
    case 'alter-entity':
      return alterInSteps(pending, 'entity', statement, alterEntity);
    case 'alter-enumeration':
      return alterInSteps(pending, 'enumeration', statement, alterEnumeration);
    case 'alter-association':
      return put({ ...pending.model.require('association', statement.name), ...statement.properties });
    case 'alter-user-role':
      return put(alterUserRole(pending, statement));
    case 'alter-security': {
      const { level } = statement.properties;
      if (level && level !== 'production') {
        const message = `The level ${level} is stored for Mendix. Here access rules hold at every level.`;
        pending.problems.warn(new Problem('no-effect', at, message));
      }
      return put({ ...pending.model.require('security', { text: 'app', at }), ...statement.properties });
    }
    default:
      return alterDocument(pending, statement);
  }
}
