import { didYouMean } from '../../common/near-name.js';
import { Problem, type Problems } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { Lexer, Token } from './lexer.js';

/** Strings are never repeated in a message: one may be a password. */
function describeToken({ kind, text }: Token): string {
  if (kind === 'end') return 'the end of the text';
  return kind === 'string' || kind === 'block' ? 'a string' : `"${text}"`;
}

function listChoices(choices: readonly string[]): string {
  return choices.length < 2 ? choices.join('') : `${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}`;
}

/**
 * The parser's position in the tokens. No word is reserved: a keyword is whatever the grammar expects at that point.
 * The cursor remembers the words that it tried, so that a syntax error can suggest them.
 */
export class Cursor {
  readonly lexer: Lexer;
  readonly problems: Problems;
  /** Set by the `mdl 1;` header, under which some older spellings are errors. */
  strict = false;
  /** The names that the current statement defines, as far as they have been read. */
  defining: string[] = [];
  /** Set once the current statement is known to contain others, whose `;` do not end it. */
  hasBody = false;
  /** How many parentheses and braces are open. */
  depth = 0;
  /** The last token that was consumed. */
  previous: Token | undefined;
  readonly #ahead: Token[] = [];
  #tried: string[] = [];

  constructor(lexer: Lexer, problems: Problems) {
    this.lexer = lexer;
    this.problems = problems;
  }

  startStatement(): void {
    this.defining = [];
    this.hasBody = false;
    this.depth = 0;
  }

  peek(distance = 0): Token {
    while (this.#ahead.length <= distance) this.#ahead.push(this.lexer.next());
    return this.#ahead[distance] as Token;
  }

  next(): Token {
    const token = this.peek();
    this.#ahead.shift();
    this.previous = token;
    this.#tried = [];
    if (token.key === '(' || token.key === '{') this.depth++;
    else if (token.key === ')' || token.key === '}') this.depth--;
    return token;
  }

  /** Whether these keywords or symbols, separated by spaces, come next. A word before a dot is a module's name. */
  sees(phrase: string, distance = 0): boolean {
    if (!phrase.startsWith(this.peek(distance).key || ' ')) return false;
    const parts = phrase.split(' ');
    if (!parts.every((part, index) => this.peek(distance + index).key === part)) return false;
    const last = distance + parts.length - 1;
    return this.peek(last).kind !== 'word' || this.peek(last + 1).key !== '.';
  }

  accept(phrase: string): boolean {
    if (!this.sees(phrase)) {
      this.#tried.push(phrase);
      return false;
    }
    for (let parts = phrase.split(' ').length; parts > 0; parts--) this.next();
    return true;
  }

  expect(phrase: string): void {
    if (!this.accept(phrase)) throw this.unexpected();
  }

  /** Accepts the first of the phrases that comes next, and returns its value. */
  acceptOneOf<T>(choices: Readonly<Record<string, T>>): T | undefined {
    for (const phrase in choices) if (this.accept(phrase)) return choices[phrase];
    return undefined;
  }

  expectOneOf<T>(choices: Readonly<Record<string, T>>): T {
    const choice = this.acceptOneOf(choices);
    if (choice === undefined) throw this.unexpected();
    return choice;
  }

  take(kind: Token['kind'], what: string): LocatedText {
    if (this.peek().kind !== kind) throw this.unexpected(what);
    const { text, at } = this.next();
    return { text, at };
  }

  string(what = 'text in single quotes'): string {
    return this.take('string', what).text;
  }

  number(what = 'a number'): LocatedText {
    const { at } = this.peek();
    const sign = this.sees('-') ? this.next().text : '';
    return { text: sign + this.take('number', what).text, at };
  }

  seesName(distance = 0): boolean {
    const { kind, text } = this.peek(distance);
    return kind === 'quoted' || (kind === 'word' && !text.includes('-'));
  }

  name(what: string): LocatedText {
    if (!this.seesName()) throw this.unexpected(what);
    const { text, at } = this.next();
    return { text, at };
  }

  /** One or more names joined by dots. */
  dottedName(what: string): LocatedText {
    const { text, at } = this.name(what);
    const segments = [text];
    while (this.peek().key === '.' && segments.length < 3) {
      this.next();
      segments.push(this.name('a name after the dot').text);
    }
    return { text: segments.join('.'), at };
  }

  qualifiedName(kind: string): LocatedText {
    const name = this.dottedName(`the ${kind}'s name, as Module.Name`);
    if (name.text.split('.').length === 2) return name;
    this.problems.suppress(name.text);
    throw new Problem('syntax', name.at, `The ${kind} ${name.text} must be written with its module, as Module.Name.`);
  }

  /** `item, item, …` */
  separated<T>(item: () => T): T[] {
    const items = [item()];
    while (this.accept(',')) items.push(item());
    return items;
  }

  /** `(item, item, …)`, which may be empty or end with a comma. */
  parenthesized<T>(item: () => T): T[] {
    this.expect('(');
    const items: T[] = [];
    while (!this.accept(')')) {
      items.push(item());
      if (!this.sees(')') && !this.accept(',')) throw this.unexpected('")"');
    }
    return items;
  }

  /** Parses one clause into `all`, and throws if it repeats a property. Returns false if no clause is next. */
  #clause<T extends object>(all: Partial<T>, parse: () => Partial<T> | undefined): boolean {
    const { at } = this.peek();
    const next = parse();
    if (next && Object.keys(next).some((key) => key in all)) {
      throw new Problem('syntax', at, 'This sets what an earlier clause has set. Keep one of the two.');
    }
    Object.assign(all, next);
    return next !== undefined;
  }

  /** Clauses in any order, until none is next. */
  clauses<T extends object>(parse: () => Partial<T> | undefined): Partial<T> {
    const all: Partial<T> = {};
    while (this.#clause(all, parse));
    return all;
  }

  /** `(Key: value, …)`, where each key has its own parser. */
  properties<T extends object>(parsers: Readonly<Record<string, () => Partial<T>>>): Partial<T> {
    const all: Partial<T> = {};
    this.parenthesized(() =>
      this.#clause(all, () => {
        const parse = this.expectOneOf(parsers);
        this.expect(':');
        return parse();
      }),
    );
    return all;
  }

  boolean(): boolean {
    return this.expectOneOf({ true: true, false: false, on: true, off: false });
  }

  unexpected(what?: string): Problem {
    // In `not nul`, the error is at the second word.
    const { key } = this.peek();
    const begun = this.#tried.filter((phrase) => phrase.startsWith(`${key} `));
    if (begun.length > 0) {
      this.next();
      this.#tried = begun.map((phrase) => phrase.slice(key.length + 1));
      return this.unexpected();
    }
    const token = this.peek();
    if (token.kind === 'invalid') return new Problem('syntax', token.at, token.text);
    const tried = [...new Set(this.#tried)];
    const choices = [...tried.map((phrase) => `"${phrase}"`), ...(what ? [what] : [])];
    const words = token.kind === 'word' ? tried.filter((phrase) => /^\w/.test(phrase)) : [];
    const lacksComma = tried.includes(',') && this.seesName() && this.sees(':', 1);
    const suggestion = lacksComma ? ' A comma is missing before it.' : didYouMean(token.text, words);
    return new Problem(
      'syntax',
      token.at,
      `Expected ${listChoices(choices)}, but found ${describeToken(token)}.${suggestion}`,
    );
  }
}
