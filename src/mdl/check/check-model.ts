import { listSome } from '../../common/text.js';
import { runAtOnce, type Steps } from '../../common/turns.js';
import { isBuiltIn } from '../built-ins.js';
import { USER_ENTITY } from '../model/domain.js';
import { type Element, memberNames, rolesOf } from '../model/elements.js';
import { isOfPages } from '../model/kinds.js';
import { isValueRule, readValueRule } from '../model/value-rules.js';
import { readDefault } from '../model/values.js';
import { bareKey, Problem } from '../problems.js';
import { checkService } from '../published/check-service.js';
import { checkQueue } from '../queues/check-queue.js';
import { checkSchedule } from '../schedules/check.js';
import type { PendingModel } from '../script/pending-model.js';
import type { LocatedText } from '../source.js';
import { affectedElements } from './affected-elements.js';
import { checkDocument } from './check-document.js';
import { checkEntity } from './check-entity.js';
import { checkAppSettings } from './check-hooks.js';
import { checkMicroflow } from './check-microflow.js';
import { checkPage } from './check-page.js';
import { checkReplacement } from './check-replacement.js';
import { checkWorkflow } from './check-workflow.js';
import {
  Checker,
  checkTypeAndDefault,
  checkUnique,
  type ModelUnderCheck,
  RemainingUsers,
  requireMember,
} from './checker.js';

function checkAssociation(checker: Checker, association: Element<'association'>): void {
  // A built-in one may lead to an entity that gets its table later.
  if (isBuiltIn(association)) return;
  const { name, from, to, type, required } = association;
  const { domain } = checker;
  if (required && type === 'ReferenceSet')
    checker.error(
      new Problem('invalid-definition', name.at, `${name.text} is a ReferenceSet, which cannot be not null.`),
    );
  for (const end of [from, to]) checker.attempt(() => domain.model.require('entity', end));
  const [holder, target] = [from, to].map(({ text }) => domain.model.find('entity', text));
  if (target?.oql && holder && (holder.oql || holder.persistent)) {
    checker.error(new Problem('invalid-definition', to.at, `${name.text} cannot point at the view entity ${to.text}.`));
  } else if (holder && target && domain.isStored(holder) && !domain.isStored(target)) {
    const message = `${name.text} cannot point from the persistent ${from.text} to the non-persistent ${to.text}.`;
    checker.error(new Problem('invalid-definition', to.at, message));
  }
}

function checkUserEntity(checker: Checker, name: LocatedText): void {
  const { domain } = checker;
  const entity = domain.model.require('entity', name);
  if (!domain.hasWholeLineage(entity)) return;
  if (!domain.isA(entity, USER_ENTITY)) {
    throw new Problem(
      'invalid-definition',
      name.at,
      `${name.text} does not extend ${USER_ENTITY}, so it holds no users.`,
    );
  }
  const unfilled = domain
    .members(entity)
    .filter((one) => one.declaredIn.name.text !== USER_ENTITY)
    .filter(
      (one) =>
        one.definition.required &&
        (one.kind !== 'attribute' || readDefault(domain, one.definition, new Date()) === null),
    );
  if (unfilled.length === 0) return;
  const message = `A new demo user's required ${listSome(unfilled.map((one) => one.name))} will be empty: there is no default.`;
  checker.warn(new Problem('misleading', name.at, message));
}

function checkElement(checker: Checker, element: Element): void {
  const { domain } = checker;
  for (const role of rolesOf(element)) checker.attempt(() => domain.model.require('module role', role));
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
      for (const role of element.manageableRoles) checker.attempt(() => domain.model.require('user role', role));
      break;
    case 'demo user': {
      const { entity, userRoles } = element;
      for (const role of userRoles) checker.attempt(() => domain.model.require('user role', role));
      if (entity) checker.attempt(() => checkUserEntity(checker, entity));
      break;
    }
    case 'security': {
      const { guestRole } = element;
      if (guestRole) checker.attempt(() => domain.model.require('user role', guestRole));
      break;
    }
    case 'microflow':
    case 'nanoflow':
      checkMicroflow(checker, element);
      break;
    case 'workflow':
      checkWorkflow(checker, element);
      break;
    case 'java action':
    case 'javascript action':
      checkReplacement(checker, element);
      checkDocument(checker, element);
      break;
    case 'scheduled event':
      checkSchedule(checker, element);
      break;
    case 'queue':
      checkQueue(checker, element);
      break;
    case 'published rest service':
      checkService(checker, element);
      break;
    case 'settings':
      checkAppSettings(checker, element);
      checkDocument(checker, element);
      break;
    default:
      if (isValueRule(element)) checker.attempt(() => readValueRule(domain, element));
      else if (isOfPages(element)) checkPage(checker, element);
      else checkDocument(checker, element);
  }
}

export function checkMentions({ mentions, model, domain, problems, removals }: PendingModel): void {
  for (const [position, { entityId = '', roles, members }] of mentions.entries()) {
    const stillThere = ({ text }: LocatedText): boolean =>
      (removals.get(bareKey(text))?.mentionsBefore ?? 0) <= position;
    for (const role of roles.filter(stillThere)) problems.attempt(() => model.require('module role', role));
    const entity = model.byId(entityId);
    if (entity?.kind !== 'entity' || !domain.hasWholeLineage(entity)) continue;
    for (const member of members.filter(stillThere)) problems.attempt(() => requireMember(domain, entity, member));
  }
}

/** An association with an unknown end is not a member of any entity. Do not also report the rules that name it. */
function suppressBrokenAssociations({ model, problems }: ModelUnderCheck, affected: readonly Element[]): void {
  const unknownEnds = ({ from, to }: Element<'association'>): LocatedText[] =>
    [from, to].filter(({ text }) => !model.find('entity', text));
  const loose = affected.filter((one) => one.kind === 'association').filter((one) => unknownEnds(one).length > 0);
  // If an unknown end has the same name as the association, suppressing that name would hide the real error.
  const faults = new Set(loose.flatMap(unknownEnds).map(({ text }) => bareKey(text)));
  for (const { name } of loose) if (!faults.has(bareKey(name.text))) problems.suppress(name.text);
}

/** Names are resolved here, at the end, so a script may use one before it defines it. */
export function* checkInSteps(pending: ModelUnderCheck): Steps<void> {
  const affected = affectedElements(pending);
  const remainingUsers = new RemainingUsers();
  suppressBrokenAssociations(pending, [...affected.keys()]);
  for (const [element, cause] of affected) {
    if (pending.problems.full) break;
    checkElement(new Checker(pending, remainingUsers, () => `${element.kind} ${element.name.text}`, cause), element);
    yield;
  }
  remainingUsers.report(pending.problems);
}

export const checkModel = (pending: ModelUnderCheck): void => runAtOnce(checkInSteps(pending));
