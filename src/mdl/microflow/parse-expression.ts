import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { COMPARISONS, parseVariablePath } from '../syntax/parse-xpath.js';
import { MICROFLOW_LIMITS } from './limits.js';
import { parseWrittenType } from './parse-type.js';
import type { Call, Expression, Operator } from './tree.js';

const operators = (...names: Operator[]): ReadonlyMap<string, Operator> => new Map(names.map((name) => [name, name]));
const COMPARISON = new Map<string, Operator>(Object.entries(COMPARISONS));
/** The operators by precedence, lowest first. */
const LEVELS = [
  operators('or'),
  operators('and'),
  COMPARISON,
  operators('+', '-'),
  operators('*', 'div', ':', 'mod', '/', '%'),
];
/** These words continue the statement, so they are not read as a name where a value is missing. */
const CLOSING_WORDS = ['then', 'else', 'elsif', 'end', 'begin', 'and', 'or'];

class ExpressionParser {
  readonly #cursor: Cursor;
  #depth = 0;
  #terms = 0;

  constructor(cursor: Cursor) {
    this.#cursor = cursor;
  }

  expression(): Expression {
    return this.#deeper(() => this.#binary(0));
  }

  #deeper(parse: () => Expression): Expression {
    if (++this.#depth > MICROFLOW_LIMITS.expressionDepth) {
      const message = `An expression may go ${MICROFLOW_LIMITS.expressionDepth} levels deep.`;
      throw new Problem('limit', this.#cursor.peek().at, message);
    }
    const expression = parse();
    this.#depth--;
    return expression;
  }

  #binary(level: number): Expression {
    const cursor = this.#cursor;
    const known = LEVELS[level];
    if (!known) return this.#operand();
    for (let left = this.#binary(level + 1), count = 0; ; count++) {
      const { key, at, startsLine } = cursor.peek();
      const operator = known.get(key);
      const endsStatement = key === '/' && startsLine && (cursor.peek(1).startsLine || cursor.peek(1).kind === 'end');
      if (!operator || endsStatement || !cursor.sees(key)) return left;
      if (known === COMPARISON && count > 0) {
        throw new Problem('syntax', at, 'Comparisons cannot be chained. Join them with "and".');
      }
      cursor.next();
      if (key === '=' && cursor.sees('=')) throw new Problem('syntax', at, 'Equality is written "=", not "==".');
      left = { kind: 'binary', operator, left, right: this.#binary(level + 1), at: left.at };
    }
  }

  #operand(): Expression {
    const cursor = this.#cursor;
    const { kind, key, text, at } = cursor.peek();
    if (++this.#terms > MICROFLOW_LIMITS.expressionTerms) {
      throw new Problem('limit', at, `An expression may have ${MICROFLOW_LIMITS.expressionTerms} terms.`);
    }
    if (kind === 'variable') return parseVariablePath(cursor);
    if (kind === 'string' || kind === 'block' || kind === 'number' || kind === 'token') {
      cursor.next();
      return { kind: kind === 'block' ? 'string' : kind, text, at };
    }
    if (cursor.seesName() && !CLOSING_WORDS.some((word) => cursor.sees(word))) return this.#named();
    if (!['(', '-', '+', '@'].includes(key)) throw cursor.unexpected('a value');
    cursor.next();
    if (key === '@') return { kind: 'constant', name: cursor.qualifiedName('constant'), at };
    if (key !== '(') {
      const operand = this.#deeper(() => this.#operand());
      return { kind: key === '-' ? 'negate' : 'group', operand, at };
    }
    const operand = this.expression();
    cursor.expect(')');
    return { kind: 'group', operand, at };
  }

  #named(): Expression {
    const cursor = this.#cursor;
    const { key, at } = cursor.peek();
    if (cursor.sees('if')) {
      cursor.next();
      const condition = this.expression();
      cursor.expect('then');
      const whenTrue = this.expression();
      cursor.expect('else');
      return { kind: 'if', condition, whenTrue, whenFalse: this.expression(), at };
    }
    if (cursor.sees('true') || cursor.sees('false')) {
      cursor.next();
      if (cursor.sees('( )')) cursor.expect('( )');
      return { kind: 'boolean', text: key, at };
    }
    if ((cursor.sees('empty') || cursor.sees('null')) && !cursor.sees('(', 1)) {
      cursor.next();
      return { kind: 'empty', text: '', at };
    }
    if (cursor.sees('not') && !cursor.sees('(', 1)) {
      throw new Problem('syntax', at, 'not takes its condition in parentheses, as in not($Done).');
    }
    const name = cursor.dottedName('a value');
    return cursor.sees('(') ? this.#call(name) : { kind: 'name', name, at };
  }

  #call(name: LocatedText): Call {
    const cursor = this.#cursor;
    const called = name.text.toLowerCase();
    let fold: Call['fold'];
    const parts = cursor.parenthesized(() => {
      if (called !== 'reduce' || !cursor.sees('initial :')) {
        return [called === 'sort' ? withDirection(cursor, this.expression()) : this.expression()];
      }
      cursor.expect('initial :');
      const initial = this.expression();
      cursor.expect(', returns :');
      fold = { initial, type: parseWrittenType(cursor) };
      return [];
    });
    return { kind: 'call', name, arguments: parts.flat(), fold, at: name.at };
  }
}

/** A key of `sort`, with the `asc` or `desc` after it. */
export function withDirection(cursor: Cursor, key: Expression): Expression {
  return cursor.acceptOneOf({ asc: false, desc: true }) ? { kind: 'descending', operand: key, at: key.at } : key;
}

export const parseExpression = (cursor: Cursor): Expression => new ExpressionParser(cursor).expression();
