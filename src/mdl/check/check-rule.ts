import { bindXPath } from '../model/bind-xpath.js';
import type { Condition } from '../model/condition.js';
import { leadsToMany } from '../model/domain.js';
import type { AccessRule, Entity } from '../model/elements.js';
import { xpathsOf } from '../model/rules.js';
import { simpleParts, type XPath } from '../model/xpath.js';
import { printConditions } from '../print/print-rules.js';
import { printXPath } from '../print/print-xpath.js';
import { Problem } from '../problems.js';
import { type Checker, requireMember } from './checker.js';

/**
 * Whether the path can reach several records. It continues in the last operand of each step; the others are predicates.
 */
function reachesMany(condition: Condition | undefined): boolean {
  if (condition?.kind === 'and') return reachesMany(condition.operands.at(-1));
  return condition?.kind === 'exists' && (leadsToMany(condition.link) || reachesMany(condition.where));
}

function checkCondition(checker: Checker, entity: Entity, part: XPath): void {
  const { condition } = bindXPath(checker.domain, entity, part);
  if (part.kind !== 'compare' || part.operator !== '!=' || [part.left.kind, part.right.kind].includes('empty')) return;
  if (!reachesMany(condition)) return;
  const none = printXPath({ kind: 'not', operand: { ...part, operator: '=' } });
  const message = `This holds if any one of the related records differs. For "none is equal", write ${none}.`;
  checker.warn(new Problem('misleading', part.left.at, message));
}

export function checkRule(ofEntity: Checker, entity: Entity, rule: AccessRule): void {
  const { role, members } = rule;
  const { domain } = ofEntity;
  const checker = ofEntity.about(() => `grant on ${entity.name.text} to ${role.text}${printConditions(rule)}`);
  checker.attempt(() => domain.model.require('module role', role));
  for (const { name } of members.values()) checker.attempt(() => requireMember(domain, entity, name));
  for (const part of xpathsOf(rule).flatMap(simpleParts)) checker.attempt(() => checkCondition(checker, entity, part));
}
