import Big from 'big.js';
import { groupBy } from '../../common/collections.js';
import type { Value } from '../../common/scalar.js';
import { isMatch } from '../../core/index.js';
import type { Domain, Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { isValueRule, readValueRule, type ValueRule } from '../../mdl/model/value-rules.js';

const rulesByMember = new WeakMap<Domain, Map<Member, ValueRule[]>>();

export function rulesOn(domain: Domain, member: Member): readonly ValueRule[] {
  let rules = rulesByMember.get(domain);
  if (!rules) {
    const all = domain.model.all('validation rule').filter(isValueRule);
    rules = groupBy(
      all.map((one) => readValueRule(domain, one)),
      (rule): Member => rule.member,
    );
    rulesByMember.set(domain, rules);
  }
  return rules.get(member) ?? [];
}

/** What the value should have been, if it breaks the rule. */
function unmet({ member, least, most, pattern }: ValueRule, value: Value): string | undefined {
  const size = (one: Value): Big => new Big(member.storedAs === 'instant' ? Date.parse(String(one)) : String(one));
  if (least !== undefined && size(value).lt(size(least))) return `be at least ${least}`;
  if (most !== undefined && size(value).gt(size(most))) return `be at most ${most}`;
  return pattern === undefined || value === '' || isMatch(String(value), pattern) ? undefined : `match ${pattern}`;
}

/** The first range or regular expression that the value breaks, as a sentence. */
export function valueFault(domain: Domain, entity: Entity, member: Member, value: Value): string | undefined {
  for (const rule of rulesOn(domain, member)) {
    const wanted = domain.lineage(entity).includes(rule.entity) && unmet(rule, value);
    if (wanted) return rule.message ? `${rule.message} (${member.name})` : `${member.name} must ${wanted}.`;
  }
  return undefined;
}
