import { escapeRegExp } from '../../common/text.js';
import { bareName } from '../../mdl/model/elements.js';
import type { Part } from '../part.js';
import type { Unit } from '../project.js';
import { docComment, type ElementText, fixedText, identifier, optionalClause, quoted } from './element-text.js';

export const REGULAR_EXPRESSION = 'RegularExpressions$RegularExpression';

export function regularExpressionText({ name, folder, root }: Unit): ElementText {
  const head = `${docComment(root)}create or modify regular expression ${identifier(name)}${optionalClause('folder', folder)}`;
  return fixedText('regular expression', name, `${head} ( Expression: ${quoted(root.text('expression'))} );`);
}

/** What a rule demands, as MDL's words or as a pattern that the text must match. */
type Demand = string | { readonly pattern: string };

export const attributeOf = (rule: Part): string => bareName(rule.text('attribute'));

export const isInherited = (rule: Part, entity: Part): boolean =>
  !entity.parts('attributes').some(({ name }) => name === attributeOf(rule));

/** Undefined for a rule that MDL cannot express, such as one that compares two attributes. */
export function demandOf(rule: Part, entity: Part): Demand | undefined {
  const info = rule.part('ruleInfo');
  if (info.kind === 'RequiredRuleInfo' && isInherited(rule, entity)) return 'required';
  if (info.kind === 'RegExRuleInfo') return `regex ${identifier(info.text('regExIdentifier'))}`;
  if (info.kind === 'MaxLengthRuleInfo') return { pattern: `(?s).{0,${Number(info.text('maxLength'))}}` };
  if (info.kind === 'EqualsToRuleInfo' && info.flag('useValue', true)) {
    const value = info.text('equalsToValue') || info.text('value');
    const attribute = entity.parts('attributes').find(({ name }) => name === attributeOf(rule));
    if (attribute?.part('type').kind !== 'StringAttributeType')
      return `range from ${quoted(value)} to ${quoted(value)}`;
    return { pattern: escapeRegExp(value) };
  }
  if (info.kind !== 'RangeRuleInfo') return undefined;
  const bounds = [
    { word: 'from', end: 'Min', absentIn: 'SmallerThanOrEqualTo' },
    { word: 'to', end: 'Max', absentIn: 'GreaterThanOrEqualTo' },
  ].filter(({ absentIn }) => info.text('typeOfRange') !== absentIn);
  if (!bounds.every(({ end }) => info.flag(`use${end}Value`, true))) return undefined;
  return `range${bounds.map(({ word, end }) => optionalClause(word, info.text(`${end.toLowerCase()}Value`))).join('')}`;
}

/** An entity's rules about values, which are statements of their own in MDL. */
export function valueRuleTexts(entityName: string, entity: Part, language: string): ElementText[] {
  return entity.parts('validationRules').flatMap((rule, index) => {
    const [demand, attribute] = [demandOf(rule, entity), attributeOf(rule)];
    if (!demand) return [];
    const name = `${entityName}_${attribute}_${index + 1}`;
    const message = optionalClause('error message', rule.translated('errorMessage', language));
    const [before, condition] =
      typeof demand === 'string'
        ? [[], demand]
        : [
            [`create or modify regular expression ${name}_Pattern ( Expression: ${quoted(demand.pattern)} );`],
            `regex ${name}_Pattern`,
          ];
    const text = `create or modify validation rule ${name} for ${entityName}.${attribute} ${condition}${message};`;
    return fixedText('validation rule', name, ...before, text);
  });
}
