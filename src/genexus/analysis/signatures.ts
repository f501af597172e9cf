import { memoizeByObject } from '../../common/memoize.js';
import { plural } from '../../common/text.js';
import { parenthesesOf, tokenize } from '../code/tokens.js';
import type { GxObject } from '../model/gx-object.js';
import { selectorParameters } from '../model/sections.js';
import { childOf, elementText } from '../xml/tree.js';
import type { CallSite } from './mention.js';

/** The number of parameters of each `parm` rule. Undefined where the export does not tell. */
const parameterCounts = memoizeByObject((object: GxObject): readonly number[] | undefined => {
  if (object.type === 'DataSelector') return [selectorParameters(object).length];
  if (!object.knownType?.parts?.includes('rules') || object.isGenerated('rules')) return undefined;
  const tokens = tokenize(elementText(childOf(object.part('rules'), 'Source')));
  const counts = [...parenthesesOf(tokens)].flatMap(([open, { items }]) =>
    tokens[open - 1]?.key === 'parm' ? items.length : [],
  );
  // A pattern can add a transaction's rule when it is applied.
  return counts.length > 0 ? counts : object.type === 'Transaction' ? undefined : [0];
});

function argumentsFor(callee: GxObject, parameters: number, { style }: CallSite): number {
  if (callee.type === 'DataSelector') return parameters;
  // A procedure returns its value in its last parameter. A data provider's value is not a parameter.
  const all = parameters + Number(callee.type === 'DataProvider');
  return all + (style === 'value' ? -1 : style === 'submit' ? 1 : 0);
}

/** What is wrong with the number of a call's arguments, if anything. */
export function argumentProblem(callee: GxObject, call: CallSite): string | undefined {
  const counts = parameterCounts(callee);
  const wanted = counts?.map((parameters) => argumentsFor(callee, parameters, call));
  // A link may leave its last parameters out.
  if (!wanted || wanted.some((count) => (call.style === 'link' ? call.count <= count : call.count === count)))
    return undefined;
  const [first = 0] = wanted;
  if (first < 0) return `${callee.fullName} is called for its value, but has no parameter to return one in.`;
  const reason = call.style === 'value' && first !== counts?.[0] ? ', as its last parameter is the value' : '';
  return `${callee.fullName} takes ${plural(first, 'argument')} here${reason}, but is given ${call.count}.`;
}
