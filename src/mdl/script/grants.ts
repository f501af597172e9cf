import { cached } from '../../common/collections.js';
import { listSome, sameName } from '../../common/text.js';
import { bareName, type Entity } from '../model/elements.js';
import type { XPath } from '../model/xpath.js';
import { meaningOf } from '../model/xpath-meaning.js';
import { printXPath } from '../print/print-xpath.js';
import { Problem } from '../problems.js';
import type { Written } from '../source.js';
import type { AccessStatement } from '../syntax/statements.js';
import { applyAccess } from './access.js';
import type { Draft } from './draft.js';

/** The role in the model's spelling. Scripts written for mxcli count on each module having a role User. */
function resolveRole(draft: Draft, role: Written, mayCreate: boolean): Written {
  const module = role.text.slice(0, role.text.indexOf('.'));
  const automatic = mayCreate && sameName(bareName(role.text), 'User') && draft.model.find('module', module);
  if (automatic && !draft.model.find('module role', role.text)) draft.put({ kind: 'module role', name: role }, role.at);
  return { text: draft.model.find('module role', role.text)?.name.text ?? role.text, at: role.at };
}

function meanTheSame(draft: Draft, entity: Entity, a: XPath, b: XPath): boolean {
  if (printXPath(a) === printXPath(b)) return true;
  const meaning = meaningOf(draft.domain, entity, a);
  // The members that it names may be added only later in the script.
  if (meaning === undefined) return sameName(printXPath(a), printXPath(b));
  return meaning === meaningOf(draft.domain, entity, b);
}

/** An XPath is matched by its meaning, because another spelling of it must not leave the access in place. */
function revoke(draft: Draft, entity: Entity, statement: AccessStatement): Entity {
  const { roles, xpath, at } = statement;
  const held = entity.rules.filter((rule) => roles.some(({ text }) => sameName(text, rule.role.text)));
  const matching = xpath ? held.filter((rule) => rule.xpath && meanTheSame(draft, entity, rule.xpath, xpath)) : held;
  if (matching.length === 0) {
    const others = [...new Set(held.map((rule) => printXPath(rule.xpath) || 'the one without an XPath'))];
    const staying = others.length > 0 ? ` These stay: ${listSome(others)}.` : '';
    const names = roles.map(({ text }) => text).join(', ');
    draft.problems.warn(
      new Problem('no-effect', at, `${names} has no such rule on ${entity.name.text} to revoke.${staying}`),
    );
  }
  if (!xpath) return applyAccess(entity, statement);
  return matching.reduce((lowered, rule) => applyAccess(lowered, { ...statement, xpath: rule.xpath }), entity);
}

/** Runs a grant or a revoke. If its entity does not exist yet, it waits for the statement that creates it. */
export function changeAccess(draft: Draft, written: AccessStatement): string {
  const entity = draft.model.find('entity', written.entity.text);
  const isGrant = written.kind === 'grant';
  const roles = written.roles.map((role) => resolveRole(draft, role, isGrant));
  if (entity) {
    const statement = { ...written, roles };
    const { read, write } = statement.rights;
    draft.mentions.push({ entity, roles, members: [...read.members, ...write.members] });
    draft.put(isGrant ? applyAccess(entity, statement) : revoke(draft, entity, statement), statement.at);
  } else {
    cached(draft.waitingAccess, written.entity.text.toLowerCase(), () => []).push(written);
  }
  const [name, names] = [(entity?.name ?? written.entity).text, roles.map(({ text }) => text).join(', ')];
  return isGrant ? `Granted access on ${name} to ${names}` : `Revoked access on ${name} from ${names}`;
}

export function runWaitingAccess(draft: Draft, entityName: string): void {
  const waiting = draft.waitingAccess.get(entityName.toLowerCase()) ?? [];
  draft.waitingAccess.delete(entityName.toLowerCase());
  for (const statement of waiting) changeAccess(draft, statement);
}
