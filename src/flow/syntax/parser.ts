import {
  type BlockStatement,
  type CallExpression,
  type Comment,
  type Expression,
  type Node,
  type Options,
  Parser,
  type Program,
  type TokenType,
  tokTypes,
} from 'acorn';
import { overLimit } from '../../common/limits.js';
import { FlowError } from '../errors.js';
import { FLOW_LIMITS } from '../limits.js';

/** A call followed by a block of statements: `block({ … }) { … }`. */
export type CallWithChildren = CallExpression & { children?: BlockStatement };

/** The parts of acorn's parser that plugins use and override, which its published types leave out. */
interface Internals {
  input: string;
  pos: number;
  start: number;
  lastTokEnd: number;
  type: TokenType & { binop: number | null };
  value: unknown;
  labels: { kind: string | null }[];
  parse(): Program;
  next(): void;
  nextToken(): void;
  isContextual(word: string): boolean;
  finishToken(type: TokenType, value?: unknown): void;
  startNode(): Node;
  finishNode<T>(node: T, type: string): T;
  getTokenFromCode(code: number): void;
  declareName(): void;
  parseIdent(liberal: boolean): Expression;
  parseBlock(): BlockStatement;
  parseExpression(): Expression;
  parseExprAtom(...rest: unknown[]): Expression;
  parseMaybeAssign(...rest: unknown[]): Expression;
  parseMaybeUnary(...rest: unknown[]): Expression;
  parseSubscript(base: Expression, ...rest: unknown[]): Expression;
  parseExprOp(left: Expression, start: number, location: unknown, least: number, forInit: unknown): Expression;
  buildBinary(...parts: unknown[]): Expression;
  parseBreakContinueStatement(...rest: unknown[]): Node;
  parseExpressionStatement(node: Node, expression: Expression): Node;
  parseStatement(context: unknown, topLevel?: boolean, ...rest: unknown[]): Node;
}

const Base = Parser as unknown as new (options: Options, input: string, start?: number) => Internals;
const OPTIONS: Options = { ecmaVersion: 2023, preserveParens: true, allowHashBang: true };
const DROPPED_WORDS = new Set<unknown>(['export', 'default', 'async', 'public', 'private']);
/** Matches a call of the function `default`, or of a block whose name is a keyword. */
const KEYWORD_CALL = /default\s*\(|(?:if|while|try|break|continue)\s*\(\s*\{|(?:return|throw)\s*\(\s*\{\s*\$\$/y;
const DOT = 46;
const isDigit = (code: number): boolean => code >= 48 && code <= 57;

/** Parses JavaScript with FlowScript's extensions. */
class FlowParser extends Base {
  #depth = 0;

  #checkDepth(depth: number): void {
    if (depth <= FLOW_LIMITS.syntaxDepth) return;
    const { code, message } = overLimit('The code is nested too deeply', FLOW_LIMITS.syntaxDepth);
    throw new FlowError(code, message, { offset: this.start, hint: 'Give parts of it names of their own.' });
  }

  #enter(): void {
    this.#checkDepth(++this.#depth);
  }

  #leave<T>(parsed: T): T {
    this.#depth--;
    return parsed;
  }

  /** All locals share one scope, so a name may be declared again. */
  override declareName(): void {}

  /** `rows.0` is `rows[0]`. */
  override getTokenFromCode(code: number): void {
    const endsPath = this.type === tokTypes.name || this.type === tokTypes.bracketR;
    if (code === DOT && endsPath && /[\w$\]]/.test(this.input.charAt(this.pos - 1))) {
      this.pos++;
      this.finishToken(tokTypes.dot);
    } else if (isDigit(code) && this.type === tokTypes.dot) {
      const start = this.pos;
      while (/\w/.test(this.input.charAt(this.pos))) this.pos++;
      this.finishToken(tokTypes.name, this.input.slice(start, this.pos));
    } else super.getTokenFromCode(code);
  }

  #isKeywordCall(): boolean {
    KEYWORD_CALL.lastIndex = this.start;
    return this.type.keyword !== undefined && KEYWORD_CALL.test(this.input);
  }

  override parseExprAtom(...rest: unknown[]): Expression {
    return this.#isKeywordCall() ? this.parseIdent(true) : super.parseExprAtom(...rest);
  }

  /**
   * The children of any block may be a loop body. So accept the statement here, and let the check look for the loop.
   */
  override parseBreakContinueStatement(...rest: unknown[]): Node {
    this.labels.push({ kind: 'loop' });
    const parsed = super.parseBreakContinueStatement(...rest);
    this.labels.pop();
    return parsed;
  }

  override parseMaybeAssign(...rest: unknown[]): Expression {
    this.#enter();
    return this.#leave(super.parseMaybeAssign(...rest));
  }

  /** Skips `await`, because every block is awaited anyway. */
  override parseMaybeUnary(...rest: unknown[]): Expression {
    if (this.isContextual('await')) this.next();
    this.#enter();
    return this.#leave(super.parseMaybeUnary(...rest));
  }

  /** `??` binds loosest, and mixes with `||` and `&&` without parentheses. */
  override parseExprOp(
    left: Expression,
    start: number,
    location: unknown,
    least: number,
    forInit: unknown,
  ): Expression {
    if (this.type !== tokTypes.coalesce) {
      this.#enter();
      return this.#leave(super.parseExprOp(left, start, location, least, forInit));
    }
    if (least >= 0) return left;
    this.next();
    const rightStart = this.start;
    const right = this.parseExprOp(this.parseMaybeUnary(null, false, false, forInit), rightStart, location, 0, forInit);
    const joined = this.buildBinary(start, location, left, right, '??', true);
    this.#enter();
    return this.#leave(this.parseExprOp(joined, start, location, least, forInit));
  }

  override parseSubscript(base: Expression, ...rest: unknown[]): Expression {
    // A block file has no semicolon between its `_meta` and its `(function () { … }())`.
    if (base.type === 'ObjectExpression' && this.type === tokTypes.parenL) return base;
    const parsed: Expression & { links?: number } = super.parseSubscript(base, ...rest);
    if (parsed === base) return base;
    // A chain is read in a loop, but its tree is as deep as it is long.
    parsed.links = ((base as typeof parsed).links ?? 0) + 1;
    this.#checkDepth(this.#depth + parsed.links);
    if (parsed.type === 'CallExpression' && this.type === tokTypes.braceL) {
      (parsed as CallWithChildren).children = this.parseBlock();
      this.finishNode(parsed, 'CallExpression');
    }
    return parsed;
  }

  override parseStatement(context: unknown, topLevel?: boolean, ...rest: unknown[]): Node {
    if (this.#isKeywordCall()) return this.parseExpressionStatement(this.startNode(), this.parseExpression());
    if (!topLevel) {
      this.#enter();
      return this.#leave(super.parseStatement(context, topLevel, ...rest));
    }
    const { start } = this;
    while (this.type !== tokTypes.string && DROPPED_WORDS.has(this.value)) this.next();
    if (this.isContextual('flow')) this.type = tokTypes._function as Internals['type'];
    // `import list.sort` reads as the expression `list.sort`.
    const isShortImport =
      this.type === tokTypes._import && /^import\s+[\w$]+\./.test(this.input.slice(this.start, this.start + 200));
    if (isShortImport) this.next();
    return Object.assign(super.parseStatement(context, topLevel, ...rest), { start, isShortImport });
  }
}

/** Turns acorn's exception into a FlowError with the offset. */
function reporting<T>(code: string, parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof SyntaxError && 'pos' in error)) throw error;
    throw new FlowError(code, `${error.message.replace(/ \(\d+:\d+\)$/, '')}.`, { offset: Number(error.pos) });
  }
}

export function parseProgram(source: string): { program: Program; comments: Comment[] } {
  const comments: Comment[] = [];
  const options: Options = { ...OPTIONS, allowImportExportEverywhere: true, onComment: comments };
  return { program: reporting('FLOWSCRIPT_PARSE_FAILED', () => new FlowParser(options, source).parse()), comments };
}

const PLAIN_PATH = /^((?:input|config|local|result|current)(?:\.\w+){0,20}) ?(?=$|\}\})/;

/** Most expressions are a plain path, and making a parser costs more than the rest of their compilation. */
function pathExpression(path: string): Expression {
  const [dot, end] = [path.lastIndexOf('.'), path.length];
  const name: Expression = { type: 'Identifier', start: dot + 1, end, name: path.slice(dot + 1) };
  if (dot < 0) return name;
  const object = pathExpression(path.slice(0, dot));
  return { type: 'MemberExpression', start: 0, end, object, property: name, computed: false, optional: false };
}

/** Parses the expression at the start of the text, and returns it with the offset of the next token. */
export function parseLeadingExpression(text: string): { expression: Expression; next: number } {
  const [whole, path] = PLAIN_PATH.exec(text) ?? [];
  if (whole && path) return { expression: pathExpression(path), next: whole.length };
  return reporting('INVALID_EXPRESSION', () => {
    const parser = new FlowParser(OPTIONS, text);
    parser.nextToken();
    return { expression: parser.parseExpression(), next: parser.start };
  });
}
