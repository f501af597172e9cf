import { LIMITS } from '../../common/limits.js';
import { didYouMean } from '../../common/near-name.js';
import { type Comparison, type Step, TEXT_TESTS, type Term, type XPath } from '../model/xpath.js';
import { Problem } from '../problems.js';
import type { MdlDialect, Span, Written } from '../source.js';
import { Cursor } from './cursor.js';
import { Lexer } from './lexer.js';

const COMPARISONS: Record<string, Comparison> = {
  '=': '=',
  '!=': '!=',
  '<>': '!=',
  '<': '<',
  '<=': '<=',
  '>': '>',
  '>=': '>=',
};

function join(kind: 'and' | 'or', parts: readonly XPath[]): XPath {
  const operands = parts.flatMap((part) => (part.kind === kind ? part.operands : [part]));
  return operands.length === 1 && operands[0] ? operands[0] : { kind, operands };
}

class XPathParser {
  readonly #cursor: Cursor;
  #depth = 0;
  #terms = 0;

  constructor(cursor: Cursor) {
    this.#cursor = cursor;
  }

  /** `[a][b]`, which means both. */
  groups(): XPath {
    const groups: XPath[] = [];
    do groups.push(this.#enclosed('[', ']'));
    while (this.#cursor.sees('['));
    return join('and', groups);
  }

  expression(): XPath {
    return this.#chain('or', () => this.#chain('and', () => this.#primary()));
  }

  #chain(word: 'and' | 'or', operand: () => XPath): XPath {
    const operands = [operand()];
    while (this.#cursor.accept(word)) operands.push(operand());
    return join(word, operands);
  }

  #enclosed(open: string, close: string): XPath {
    this.#cursor.expect(open);
    this.#descend();
    const inner = this.expression();
    this.#depth--;
    this.#cursor.expect(close);
    return inner;
  }

  #descend(): void {
    if (++this.#depth <= LIMITS.xpathDepth) return;
    const message = `An XPath may go ${LIMITS.xpathDepth} levels deep, counting brackets and steps.`;
    throw new Problem('limit', this.#cursor.peek().at, message);
  }

  #primary(): XPath {
    const cursor = this.#cursor;
    if (cursor.sees('(')) return this.#enclosed('(', ')');
    if (cursor.sees('not (')) {
      cursor.next();
      return { kind: 'not', operand: this.#enclosed('(', ')') };
    }
    const test = TEXT_TESTS.find((name) => cursor.sees(`${name} (`));
    if (test) {
      cursor.expect(`${test} (`);
      const subject = this.#term();
      cursor.expect(',');
      const search = this.#term();
      cursor.expect(')');
      return { kind: 'text', test, subject, search };
    }
    const left = this.#term();
    const operator = cursor.acceptOneOf(COMPARISONS);
    return operator ? { kind: 'compare', operator, left, right: this.#term() } : { kind: 'holds', term: left };
  }

  #term(): Term {
    const cursor = this.#cursor;
    const { kind, key, text, at } = cursor.peek();
    if (++this.#terms > LIMITS.xpathTerms)
      throw new Problem('limit', at, `An XPath may have ${LIMITS.xpathTerms} terms.`);
    if (kind === 'string') return { kind: 'string', text: cursor.next().text, at };
    if (kind === 'token') return { kind: 'string', text: this.#tokenArithmetic(), at };
    if (kind === 'number' || key === '-') return { kind: 'number', ...cursor.number() };
    if (kind === 'variable') {
      throw new Problem('invalid-xpath', at, `An access rule has no variable ${text}. The user is '[%CurrentUser%]'.`);
    }
    if (cursor.sees('true') || cursor.sees('false')) {
      cursor.next();
      if (cursor.sees('(')) cursor.expect('( )');
      return { kind: 'boolean', text: key, at };
    }
    if (cursor.sees('empty') || cursor.sees('null')) return { kind: 'empty', text: '', at: cursor.next().at };
    if (kind === 'word' && cursor.peek(1).key === '(') {
      const known = ['not', 'true', 'false', ...TEXT_TESTS];
      throw new Problem('invalid-xpath', at, `The function ${text} cannot be used here.${didYouMean(text, known)}`);
    }
    return { kind: 'path', steps: this.#steps(), at };
  }

  /** `[%CurrentDateTime%] - 3 * [%DayLength%]` means the same with quotes around it as without. */
  #tokenArithmetic(): string {
    const parts = [this.#cursor.next().text];
    while (['+', '-', '*'].some((symbol) => this.#cursor.sees(symbol))) {
      parts.push(this.#cursor.next().text);
      parts.push(
        this.#cursor.take(this.#cursor.peek().kind === 'token' ? 'token' : 'number', 'a number or a token').text,
      );
    }
    return parts.join(' ');
  }

  #steps(): Step[] {
    const cursor = this.#cursor;
    const depth = this.#depth;
    const steps: Step[] = [];
    do {
      this.#descend();
      const name = cursor.dottedName('an attribute, an association or a value');
      const reversed = cursor.sees('[ reversed ( ) ]') && cursor.accept('[ reversed ( ) ]');
      steps.push({ name, reversed, predicate: cursor.sees('[') ? this.groups() : undefined });
    } while (cursor.sees('/') && cursor.accept('/'));
    this.#depth = depth;
    return steps;
  }
}

/** Where each character of a string's value stands in the script, given that an escape takes two. */
function placeWithin({ at, text }: Written, dialect: MdlDialect): (offset: number) => Span {
  const escapePair = dialect === 0 ? /''|\\[nrt\\']/y : /''/y;
  const offsets = [at.offset + 1];
  for (let index = 0, offset = at.offset + 1; index < text.length; index++) {
    escapePair.lastIndex = offset;
    offset += escapePair.test(at.source.text) ? 2 : 1;
    offsets.push(offset);
  }
  return (offset) => ({ source: at.source, offset: offsets[offset] ?? at.offset });
}

/** What follows `where`: brackets, or the same in quotes. */
export function parseXPath(cursor: Cursor): XPath {
  if (cursor.sees('[')) return new XPathParser(cursor).groups();
  const quoted = cursor.take('string', 'an XPath in brackets, such as [Amount > 0]');
  const inner = new Cursor(new Lexer(quoted.text, 1, placeWithin(quoted, cursor.lexer.dialect)), cursor.problems);
  const parser = new XPathParser(inner);
  const xpath = inner.sees('[') ? parser.groups() : parser.expression();
  inner.take('end', 'the end of the XPath');
  return xpath;
}
