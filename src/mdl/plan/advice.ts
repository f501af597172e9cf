import type { Diagnostic } from '../../common/diagnostic.js';
import { nearName } from '../../common/near-name.js';
import { sameName } from '../../common/text.js';
import type { Entity } from '../model/elements.js';
import { addRights } from '../model/rules.js';
import { printType } from '../print/print-element.js';
import { printRights } from '../print/print-rules.js';
import { printXPath } from '../print/print-xpath.js';
import type { Span } from '../source.js';
import { attributeNamed } from './details.js';
import { pairMembers } from './members.js';
import type { ElementChange } from './plan.js';

const warning = (code: string, { source, offset }: Span, message: string): Diagnostic => ({
  severity: 'warning',
  code,
  ...(source.file !== undefined && { file: source.file }),
  ...(!source.stored && source.locate(offset)),
  message,
});

function missedRenames(previous: Entity, entity: Entity): Diagnostic[] {
  const pairs = pairMembers(previous, entity);
  const added = pairs.flatMap(({ before, after }) => (!before && attributeNamed(entity, after?.text)) || []);
  const dropped = pairs.flatMap(({ before, after }) => (!after && attributeNamed(previous, before?.text)) || []);
  return dropped.flatMap(({ name, type }) => {
    const alike = added.filter((one) => one.type.name === type.name && !sameName(one.name.text, name.text));
    const names = alike.map((one) => one.name.text);
    const meant = alike.find((one) => alike.length === 1 || one.name.text === nearName(name.text, names));
    if (!meant) return [];
    const rename = `alter entity ${entity.name.text} rename attribute ${name.text} to ${meant.name.text};`;
    const message = `${entity.name.text} loses ${name.text} and gains ${meant.name.text}, another ${printType(meant.type)}, which starts empty. \
To keep the values and the rights, put this first: ${rename}`;
    return [warning('rename-suggested', meant.name.at, message)];
  });
}

/** Warns of a new rule with an XPath beside one without. Rules add up, so the new one restricts nothing. */
function leftOpen(previous: Entity | undefined, entity: Entity): Diagnostic[] {
  const isOld = (role: string, xpath: string): boolean =>
    previous?.rules.some((rule) => sameName(rule.role.text, role) && printXPath(rule.xpath) === xpath) ?? false;
  return entity.rules.flatMap((rule) => {
    const { role, xpath } = rule;
    const open = entity.rules.find((other) => !other.xpath && !other.check && sameName(other.role.text, role.text));
    if (!xpath || !open || role.at.source.stored || isOld(role.text, printXPath(xpath))) return [];
    // "Read all, write your own" in one script is deliberate. Adding the XPath rule later is more often a mistake.
    const { granted } = printRights(open);
    const addsNothing = printRights(addRights(open, rule)).granted === granted;
    if (!addsNothing && !isOld(role.text, printXPath(undefined))) return [];
    const message = `This grant narrows nothing: ${role.text} also has a rule without an XPath on ${entity.name.text} (${granted}), and rules add up. \
To narrow it, put this first: revoke ${role.text} on ${entity.name.text};`;
    return [warning('open-rule', role.at, message)];
  });
}

/** Warnings about what a change does that its author probably did not mean. */
export function adviceOn(changes: readonly ElementChange[]): Diagnostic[] {
  return changes.flatMap(({ action, element, previous }) => {
    if (element.kind !== 'entity' || action === 'Dropped') return [];
    const old = previous?.kind === 'entity' ? previous : undefined;
    return [...(old ? missedRenames(old, element) : []), ...leftOpen(old, element)];
  });
}
