import { type Domain, USER_ENTITY } from '../model/domain.js';
import { type Element, memberNames } from '../model/elements.js';
import { bareKey, Problem } from '../problems.js';
import type { Draft } from '../script/draft.js';
import type { Written } from '../source.js';
import { checkEntity, requireMember } from './check-entity.js';
import { Checker, checkTypeAndDefault, checkUnique } from './checker.js';

function checkAssociation(checker: Checker, { name, from, to }: Element<'association'>): void {
  const { domain } = checker;
  for (const end of [from, to]) checker.attempt(() => domain.model.require('entity', end));
  const [holder, target] = [from, to].map(({ text }) => domain.model.find('entity', text));
  if (holder && target && domain.isStored(holder) && !domain.isStored(target)) {
    const message = `${name.text} cannot point from the persistent ${from.text} to the non-persistent ${to.text}.`;
    checker.error(new Problem('invalid-definition', to.at, message));
  }
}

function checkUserEntity(domain: Domain, name: Written): void {
  const entity = domain.model.require('entity', name);
  if (domain.isA(entity, USER_ENTITY) || domain.lineage(entity).at(-1)?.generalization) return;
  throw new Problem(
    'invalid-definition',
    name.at,
    `${name.text} does not extend ${USER_ENTITY}, so it holds no users.`,
  );
}

function checkElement(checker: Checker, element: Element): void {
  const { domain } = checker;
  switch (element.kind) {
    case 'entity':
      checkEntity(checker, element);
      break;
    case 'association':
      checkAssociation(checker, element);
      break;
    case 'enumeration':
      checkUnique(checker, memberNames(element), `${element.name.text} already has a value`);
      break;
    case 'constant':
      checker.attempt(() => checkTypeAndDefault(domain, element));
      break;
    case 'user role':
      for (const role of element.moduleRoles) checker.attempt(() => domain.model.require('module role', role));
      break;
    case 'demo user': {
      const { entity, userRoles } = element;
      for (const role of userRoles) checker.attempt(() => domain.model.require('user role', role));
      if (entity) checker.attempt(() => checkUserEntity(domain, entity));
      break;
    }
  }
}

function checkMentions({ mentions, model, domain, problems, removals }: Draft): void {
  for (const [position, { entity: named, roles, members }] of mentions.entries()) {
    const stillThere = ({ text }: Written): boolean => (removals.get(bareKey(text))?.mentionsBefore ?? 0) <= position;
    for (const role of roles.filter(stillThere)) problems.attempt(() => model.require('module role', role));
    const entity = model.find('entity', named.name.text);
    if (!entity || domain.lineage(entity).at(-1)?.generalization) continue;
    for (const member of members.filter(stillThere)) problems.attempt(() => requireMember(domain, entity, member));
  }
}

/** Names are resolved here, at the end, so a script may use one before it defines it. */
export function checkModel(draft: Draft): void {
  for (const element of draft.model.elements()) {
    if (draft.problems.full) return;
    checkElement(new Checker(draft, element), element);
  }
  checkMentions(draft);
}
