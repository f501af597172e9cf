import type { Grant } from '../../core/index.js';
import { conditionSql, Row, userRolesOf } from '../../core/index.js';
import { type Member, USER_ENTITY } from '../../mdl/model/domain.js';
import { type AccessRule, type Entity, READ } from '../../mdl/model/elements.js';
import { afterWrite, grantsAtLeast, xpathsOf } from '../../mdl/model/rules.js';
import type { XPath } from '../../mdl/model/xpath.js';
import { printCheck, printRights, sortedRules } from '../../mdl/print/print-rules.js';
import { printXPath } from '../../mdl/print/print-xpath.js';
import {
  grantsToChange,
  loadColumns,
  matchingGrants,
  readId,
  recordNotFound,
  type Session,
  withIds,
} from '../../records/index.js';
import { and, sql, TRUE } from '../../storage/sql.js';

/** A record with the user's grants that match it, and the XPaths that hold for it now. */
interface Subject {
  readonly id: string;
  readonly type: Entity;
  readonly grants: readonly Grant[];
  readonly holding: ReadonlySet<XPath>;
}

async function subjectOf(session: Session, entity: Entity, recordId: string): Promise<Subject> {
  const { tx, schema, permissions } = session;
  const [record] = await loadColumns(session, entity, [], withIds(session, [readId(recordId) ?? []].flat()));
  if (!record) throw recordNotFound(entity, recordId);
  const { id, type } = record;
  const holding = new Set<XPath>();
  for (const xpath of permissions.grantsOfType(type).flatMap(xpathsOf)) {
    const row = new Row(session, type);
    const isIt = withIds(session, [id]).where?.(row) ?? TRUE;
    const matches = and([isIt, conditionSql(session, row, schema.condition(type, xpath))]);
    if ((await tx.query(row.select(sql`1`, matches))).length > 0) holding.add(xpath);
  }
  return { id, type, holding, grants: (await matchingGrants(session, type, [id])).get(id) ?? [] };
}

function describeRule(role: string, grant: Grant, subject: Subject | undefined): object {
  const { granted, excepted } = printRights(grant.rights);
  const { xpath, check } = grant;
  return {
    role,
    gives: excepted ? `${granted}, but not ${excepted}` : granted,
    ...(xpath && { where: printXPath(xpath) }),
    ...(subject && { matches: subject.grants.includes(grant) }),
    ...(check && { check: printCheck(grant) }),
    ...(subject && check && check !== 'none' && { checkHolds: subject.holding.has(check) }),
  };
}

/** Says what the session's user may do with a record or, without one, with at least some records of the entity. */
export async function explainAccess(session: Session, entity: Entity, recordId?: string): Promise<object> {
  const { schema, caller, permissions } = session;
  const { domain } = schema;
  const subject = recordId === undefined ? undefined : await subjectOf(session, entity, recordId);
  const type = subject?.type ?? entity;
  const held = permissions.grantsOfType(type);
  const grants = subject?.grants ?? held;
  const isVisible = grants.some(({ rights }) => grantsAtLeast(rights, READ));
  const isOpen = isVisible && !domain.isKeptByWorkflows(type);
  const isOwnUser = !subject || (caller.kind === 'user' && caller.userId === subject.id);
  const mayWrite = (member: Member): boolean =>
    isOpen &&
    grants.some((grant) => permissions.writes(grant, member)) &&
    (permissions.isAdmin || isOwnUser || member.declaredIn.name.text !== USER_ENTITY);
  const passes = (grant: Grant): boolean => [afterWrite(grant)].every((xpath) => !xpath || subject?.holding.has(xpath));
  const failsCheck = (member: Member): boolean => !grantsToChange(session, type, member, grants).some(passes);
  const names = (test: (member: Member) => boolean): string[] =>
    domain.members(type).flatMap((member) => (test(member) ? member.name : []));

  const onlyIntoCheck = subject ? names((member) => mayWrite(member) && failsCheck(member)) : [];
  const others = sortedRules(type).filter(({ role }) => !permissions.hasModuleRole(role.text));
  const roleOf = ({ rights }: Grant): string => (rights as Partial<AccessRule>).role?.text ?? 'built in';
  const notes = [
    held.length === 0 && `No rule of ${type.name.text} names one of these module roles, and no rule means no access.`,
    held.length === 0 && type.generalization && 'A specialization inherits no rule.',
    subject && held.length > 0 && !isVisible && 'No rule that reads matches, so the record looks like a missing one.',
    !subject && held.some(({ xpath }) => xpath) && 'This holds for the records that match. Give recordId to try one.',
    onlyIntoCheck.length > 0 && `A write of ${onlyIntoCheck.join(', ')} must also make the check hold.`,
    permissions.needsAdmin(type) &&
      "To create or delete users, or change another's account, also needs the admin scope.",
  ].filter(Boolean);
  return {
    user: caller.name,
    roles: Object.fromEntries(
      userRolesOf(schema, caller).map(({ name, moduleRoles }) => [name.text, moduleRoles.map(({ text }) => text)]),
    ),
    object: type.name.text,
    rules: held.map((grant) => describeRule(roleOf(grant), grant, subject)),
    ...(others.length > 0 && {
      rulesOfOtherRoles: others.map((rule) => describeRule(rule.role.text, { ...rule, type, rights: rule }, undefined)),
    }),
    may: {
      read: names((member) => permissions.reading(type, member).some((grant) => grants.includes(grant))),
      write: names(mayWrite),
      create: permissions.allows(type, 'create'),
      delete: isOpen && !permissions.needsAdmin(type) && grants.some(({ rights }) => rights.delete),
    },
    ...(notes.length > 0 && { notes }),
  };
}
