import type { Part } from '../part.js';
import type { Unit } from '../project.js';
import { docComment, type ElementText, fixedText, identifier, optionalClause, quoted } from './element-text.js';

export const REGULAR_EXPRESSION = 'RegularExpressions$RegularExpression';

export function regularExpressionText({ name, folder, root }: Unit): ElementText {
  const head = `${docComment(root)}create or modify regular expression ${identifier(name)}${optionalClause('folder', folder)}`;
  return fixedText('regular expression', name, `${head} ( Expression: ${quoted(root.text('expression'))} );`);
}

/**
 * Writes a range or regex rule's condition. Returns undefined for other rules, and for a bound that is an attribute.
 */
export function conditionOf(rule: Part): string | undefined {
  const info = rule.part('ruleInfo');
  if (info.kind === 'RegExRuleInfo') return `regex ${identifier(info.text('regExIdentifier'))}`;
  if (info.kind !== 'RangeRuleInfo') return undefined;
  const bounds = [
    { word: 'from', end: 'Min', absentIn: 'SmallerThanOrEqualTo' },
    { word: 'to', end: 'Max', absentIn: 'GreaterThanOrEqualTo' },
  ].filter(({ absentIn }) => info.text('typeOfRange') !== absentIn);
  if (!bounds.every(({ end }) => info.flag(`use${end}Value`, true))) return undefined;
  return `range${bounds.map(({ word, end }) => optionalClause(word, info.text(`${end.toLowerCase()}Value`))).join('')}`;
}

/** An entity's ranges and regular expressions, which are statements of their own in MDL. */
export function valueRuleTexts(entityName: string, entity: Part, language: string): ElementText[] {
  return entity.parts('validationRules').flatMap((rule, index) => {
    const [demand, attribute] = [conditionOf(rule), rule.text('attribute').split('.').at(-1)];
    if (!demand) return [];
    const name = `${entityName}_${attribute}_${index + 1}`;
    const message = optionalClause('error message', rule.translated('errorMessage', language));
    const text = `create or modify validation rule ${name} for ${entityName}.${attribute} ${demand}${message};`;
    return fixedText('validation rule', name, text);
  });
}
