import { listSome, sameName } from '../../common/text.js';
import { withRoles } from '../model/edits.js';
import {
  type AccessRule,
  bareName,
  type Definition,
  type Entity,
  rolesOf,
  type WriteCheck,
} from '../model/elements.js';
import { GRANT_VERBS } from '../model/kinds.js';
import { meaningOf } from '../model/xpath-meaning.js';
import { joinNames } from '../print/print-parts.js';
import { printConditions } from '../print/print-rules.js';
import { printXPath } from '../print/print-xpath.js';
import { Problem, unknownName } from '../problems.js';
import type { Written } from '../source.js';
import type { Access, AccessStatement, DocumentAccess, Placed } from '../syntax/statements.js';
import { applyAccess } from './access.js';
import type { Draft } from './draft.js';

/** Returns the role in the model's spelling. Scripts written for mxcli expect each module to have a role User. */
function resolveRole(draft: Draft, role: Written, mayCreate: boolean): Written {
  const module = role.text.slice(0, role.text.indexOf('.'));
  const automatic = mayCreate && sameName(bareName(role.text), 'User') && draft.model.find('module', module);
  if (automatic && !draft.model.find('module role', role.text)) draft.put({ kind: 'module role', name: role }, role.at);
  return { text: draft.model.find('module role', role.text)?.name.text ?? role.text, at: role.at };
}

function meanTheSame(draft: Draft, entity: Entity, a: WriteCheck | undefined, b: WriteCheck): boolean {
  if (a === undefined || a === 'none' || b === 'none') return a === b;
  if (printXPath(a) === printXPath(b)) return true;
  const meaning = meaningOf(draft.domain, entity, a);
  // The members that it names may be added only later in the script.
  if (meaning === undefined) return sameName(printXPath(a), printXPath(b));
  return meaning === meaningOf(draft.domain, entity, b);
}

/** An XPath is matched by its meaning, because another spelling of it must not leave the access in place. */
function revoke(draft: Draft, entity: Entity, statement: AccessStatement): Entity {
  const { roles, xpath, check, at } = statement;
  const held = entity.rules.filter((rule) => roles.some(({ text }) => sameName(text, rule.role.text)));
  const matching = held
    .filter((rule) => !xpath || meanTheSame(draft, entity, rule.xpath, xpath))
    .filter((rule) => !check || meanTheSame(draft, entity, rule.check, check));
  if (matching.length === 0) {
    const others = [
      ...new Set(held.map((rule) => printConditions(rule).replace(' where', '').trim() || 'the one without an XPath')),
    ];
    const staying = others.length > 0 ? ` These stay: ${listSome(others)}.` : '';
    const names = joinNames(roles);
    draft.problems.warn(
      new Problem('no-effect', at, `${names} has no such rule on ${entity.name.text} to revoke.${staying}`),
    );
  }
  const spelledAs = (rule: AccessRule): Access => ({
    ...statement,
    xpath: xpath && rule.xpath,
    check: check && rule.check,
  });
  return matching.reduce((lowered, rule) => applyAccess(lowered, spelledAs(rule)), entity);
}

/** Runs a grant or a revoke. If its entity does not exist yet, it waits for the statement that creates it. */
export function changeAccess(draft: Draft, written: AccessStatement): string {
  const entity = draft.model.find('entity', written.entity.text);
  const isGrant = written.kind === 'grant';
  const roles = written.roles.map((role) => resolveRole(draft, role, isGrant));
  if (entity) {
    const statement = { ...written, roles };
    const { read, write } = statement.rights;
    if (isGrant && statement.check && !statement.rights.create && !write.all && write.members.length === 0) {
      const message = 'This check does nothing, as the grant has neither create nor write.';
      draft.problems.warn(new Problem('no-effect', statement.at, message));
    }
    draft.mentions.push({ entityId: entity.id, roles, members: [...read.members, ...write.members] });
    const meansSame = (rule: AccessRule): boolean =>
      !!statement.xpath && meanTheSame(draft, entity, rule.xpath, statement.xpath);
    draft.put(isGrant ? applyAccess(entity, statement, meansSame) : revoke(draft, entity, statement), statement.at);
  } else {
    draft.waitFor('entity', written.entity, () => changeAccess(draft, written));
  }
  const [name, names] = [(entity?.name ?? written.entity).text, joinNames(roles)];
  return isGrant ? `Granted access on ${name} to ${names}` : `Revoked access on ${name} from ${names}`;
}

/** A flow is not an element, so its roles are stored as an element of their own, which exists while it has any. */
function accessOfFlow(draft: Draft, { name, grant }: DocumentAccess): Definition {
  const held = draft.model.find('flow access', name.text);
  const flow = draft.flows.find((known) => sameName(known, name.text));
  if (flow === undefined && (grant || !held)) throw unknownName('flow', name, () => draft.flows);
  return held ?? { kind: 'flow access', name: { text: flow ?? name.text, at: name.at }, roles: [] };
}

export function changeDocumentAccess(draft: Draft, written: Placed<DocumentAccess>): string {
  const { target, name, grant, at } = written;
  const held = target === 'flow access' ? accessOfFlow(draft, written) : draft.model.find(target, name.text);
  const roles = written.roles.map((role) => resolveRole(draft, role, grant));
  if (held) {
    draft.mentions.push({ roles, members: [] });
    const changed = withRoles(held, { grant, roles });
    if (!grant && rolesOf(changed).length === rolesOf(held).length) {
      draft.problems.warn(new Problem('no-effect', at, `There is no such grant on ${name.text} to revoke.`));
    }
    const spent = target === 'flow access' && rolesOf(changed).length === 0;
    const stored = draft.model.find(target, name.text);
    if (!spent) draft.put(changed, at);
    else if (stored) draft.remove(stored, at);
  } else {
    draft.waitFor(target, name, () => changeDocumentAccess(draft, written));
  }
  const right = `${GRANT_VERBS[target]} on ${(held?.name ?? name).text}`;
  return grant ? `Granted ${right} to ${joinNames(roles)}` : `Revoked ${right} from ${joinNames(roles)}`;
}
