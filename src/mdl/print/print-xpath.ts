import { memberFunction, type VariablePath, type XPath, type XPathStep, type XPathTerm } from '../model/xpath.js';

export const printString = (text: string): string => `'${text.replaceAll("'", "''")}'`;

const KEYWORDS = /^(and|or|not|true|false|empty|null)$/i;

function printStep({ name, reversed, predicate }: XPathStep): string {
  const text = KEYWORDS.test(name.text) ? `"${name.text}"` : name.text;
  return `${text}${reversed ? '[reversed()]' : ''}${predicate ? printXPath(predicate) : ''}`;
}

export const printVariable = ({ name, steps }: VariablePath): string =>
  `$${[name, ...steps].map(({ text }) => text).join('/')}`;

const isSum = (term: XPathTerm): boolean =>
  term.kind === 'arithmetic' && (term.operator === '+' || term.operator === '-');

function printArithmetic(term: Extract<XPathTerm, { kind: 'arithmetic' }>): string {
  const side = (one: XPathTerm, enclosed: boolean): string => (enclosed ? `(${printTerm(one)})` : printTerm(one));
  const { left, operator, right } = term;
  const encloseRight = isSum(term) ? isSum(right) : right.kind === 'arithmetic';
  return `${side(left, !isSum(term) && isSum(left))} ${operator} ${side(right, encloseRight)}`;
}

export function printTerm(term: XPathTerm): string {
  switch (term.kind) {
    case 'path':
      return term.steps.map(printStep).join('/');
    case 'string':
      return printString(term.text);
    case 'boolean':
      return `${term.text}()`;
    case 'empty':
      return 'empty';
    case 'number':
      return term.text;
    case 'variable':
      return printVariable(term);
    case 'constant':
      return `@${term.name.text}`;
    case 'function':
      return `${memberFunction(term.name.text) ?? term.name.text}(${term.arguments.map(printTerm).join(', ')})`;
    case 'arithmetic':
      return printArithmetic(term);
  }
}

function printExpression(xpath: XPath): string {
  switch (xpath.kind) {
    case 'or':
      return xpath.operands.map(printExpression).join(' or ');
    case 'and':
      return xpath.operands
        .map((one) => (one.kind === 'or' ? `(${printExpression(one)})` : printExpression(one)))
        .join(' and ');
    case 'not':
      return `not(${printExpression(xpath.operand)})`;
    case 'compare':
      return `${printTerm(xpath.left)} ${xpath.operator} ${printTerm(xpath.right)}`;
    case 'text':
      return `${xpath.test}(${printTerm(xpath.subject)}, ${printTerm(xpath.search)})`;
    case 'holds':
      return printTerm(xpath.term);
  }
}

/** Prints an XPath in canonical form, so that the text can identify a rule. Returns '' if there is no XPath. */
export function printXPath(xpath: XPath | undefined): string {
  if (!xpath) return '';
  // Adjacent `[…]` groups mean "and". They avoid parentheses, which could nest deeper than the author's text did.
  const grouped = xpath.kind === 'and' && xpath.operands.some(({ kind }) => kind === 'or');
  return (grouped ? xpath.operands : [xpath]).map((part) => `[${printExpression(part)}]`).join('');
}
