import { cannotRun, ExpressionError } from '../failures.js';

const code = (character: string): string =>
  /\w/.test(character) ? character : `\\u{${character.codePointAt(0)?.toString(16)}}`;

const LINE_END = '\\n\\r\\x85\\u2028\\u2029';
const AT_LAST_LINE_END = `(?=(?:\\r\\n|[${LINE_END}])?(?![^]))`;
const CONTROLS: Record<string, string> = { t: '\t', n: '\n', r: '\r', f: '\f', a: '\x07', e: '\x1b' };
/** Java's character classes, each as the text between `[` and `]`. Its `\s` is ASCII only. */
const CLASSES: Record<string, string> = {
  d: '0-9',
  w: '\\w',
  s: ' \\t-\\r',
  h: ' \\t\\xa0\\u1680\\u180e\\u2000-\\u200a\\u202f\\u205f\\u3000',
  v: '\\n-\\r\\x85\\u2028\\u2029',
};
const POSIX = new Map(
  Object.entries({
    Lower: 'a-z',
    Upper: 'A-Z',
    Alpha: 'a-zA-Z',
    Digit: '0-9',
    Alnum: 'a-zA-Z0-9',
    Punct: '!-\\/:-@\\[-`\\{-~',
    Graph: '!-~',
    Print: ' -~',
    Blank: ' \\t',
    Space: ' \\t-\\r',
    Cntrl: '\\0-\\x1f\\x7f',
    XDigit: '0-9a-fA-F',
    ASCII: '\\0-\\x7f',
    InCombiningDiacriticalMarks: '\\u0300-\\u036f',
    InBasicLatin: '\\0-\\x7f',
  }),
);
const ANCHORS: Record<string, string> = {
  A: '(?<![^])',
  z: '(?![^])',
  Z: AT_LAST_LINE_END,
  b: '\\b',
  B: '\\B',
  R: `(?:\\r\\n|[${CLASSES.v}])`,
};
/** Flags, properties and escapes, of which Java knows more. Any other pattern that fails here fails there too. */
const MAY_BE_JAVA_ONLY = /\(\?[a-z-]|\\[pPGXN]/;

function property(name: string): string {
  const bare = name.replace(/^Is/, '');
  const isScript =
    bare !== name && bare.length > 2 && !/^(Alphabetic|Letter|Lowercase|Uppercase|Punctuation|White_Space)$/.test(bare);
  return POSIX.get(name) ?? POSIX.get(bare) ?? `\\p{${isScript ? 'Script=' : ''}${bare}}`;
}

/** Rewrites a regular expression of Java as one of JavaScript with the `u` flag. */
class Translator {
  flags = '';
  /** Counts the places where matching can backtrack. */
  readonly choices = { repeats: 0, alternatives: 0, repeatedGroup: false };
  readonly #pattern: string;
  #offset = 0;
  #groups = 0;
  #atomics = 0;
  readonly #named = new Map<string, number>();

  constructor(pattern: string) {
    this.#pattern = pattern.replace(
      /\\Q([\s\S]*?)(?:\\E|$)|\\[\s\S]/g,
      (whole, quoted?: string) => quoted?.replace(/[^\w\u0080-\uffff]/g, '\\$&') ?? whole,
    );
  }

  #take(sticky: RegExp): RegExpExecArray | null {
    sticky.lastIndex = this.#offset;
    const match = sticky.exec(this.#pattern);
    if (match) this.#offset = sticky.lastIndex;
    return match;
  }

  #need(sticky: RegExp): RegExpExecArray {
    const match = this.#take(sticky);
    if (!match) throw new SyntaxError('Not a regular expression');
    return match;
  }

  whole(): string {
    this.flags = this.#take(/\^?\(\?([imsuxd]+)\)/y)?.[1] ?? '';
    const source = (this.#offset > 0 && this.#pattern[0] === '^' ? '^' : '') + this.#alternatives();
    this.#need(/$/y);
    return source;
  }

  #alternatives(): string {
    let source = '';
    for (;;) {
      if (this.flags.includes('x')) this.#take(/(?:\s|#.*)+/y);
      const next = this.#pattern[this.#offset];
      if (next === undefined || next === ')') return source;
      if (next === '|') this.choices.alternatives++;
      source += this.#take(/\|/y) ? '|' : this.#repeated();
    }
  }

  /** A lookahead never gives back what it has matched. */
  #atomic(source: string): string {
    const name = `a${++this.#atomics}`;
    return `(?:(?=(?<${name}>${source}))\\k<${name}>)`;
  }

  #repeated(): string {
    const isGroup = this.#pattern[this.#offset] === '(';
    const atom = this.#atom();
    const [, count, manner] = this.#take(/([*+?]|\{\d+(?:,\d*)?\})([?+]?)/y) ?? [];
    if (!count) return atom;
    if (count === '?') this.choices.alternatives++;
    else {
      if (!/^\{\d\d?\}$/.test(count)) this.choices.repeats++;
      this.choices.repeatedGroup ||= isGroup;
    }
    return manner === '+' ? this.#atomic(`(?:${atom})${count}`) : `(?:${atom})${count}${manner}`;
  }

  #group(): string {
    const [opening = '', name] = this.#take(/\?(?:[:=!>]|<[=!]|<(\w+)>)/y) ?? [];
    const captures = name !== undefined || opening === '';
    const head = captures ? `?<g${++this.#groups}>` : opening;
    if (name) this.#named.set(name, this.#groups);
    const inner = this.#alternatives();
    this.#need(/\)/y);
    return opening === '?>' ? this.#atomic(inner) : `(${head}${inner})`;
  }

  #atom(): string {
    const has = (flag: string): boolean => this.flags.includes(flag);
    if (this.#take(/\(/y)) return this.#group();
    if (this.#take(/\[/y)) return this.#class();
    if (this.#take(/\./y)) return has('s') ? '[^]' : `[^${LINE_END}]`;
    if (this.#take(/\^/y)) return has('m') ? `(?:(?<![^${LINE_END}])(?!(?<=\\r)\\n)(?=[^]))` : '^';
    if (this.#take(/\$/y)) return `(?!(?<=\\r)\\n)${has('m') ? `(?![^${LINE_END}])` : AT_LAST_LINE_END}`;
    const [, anchor, number, name = ''] = this.#take(/\\(?:([AzZbBR])|([1-9])|k<(\w+)>)/y) ?? [];
    if (anchor || number || name) return ANCHORS[anchor ?? ''] ?? `\\k<g${number ?? this.#named.get(name)}>`;
    this.#need(/(?![*+?{])/y);
    return this.#namedClass() ?? this.#character();
  }

  #namedClass(): string | undefined {
    const [, letter, name, short] = this.#take(/\\([dwshv]|p(?=\{|\w))(?:(?<=p)(?:\{([\w=]+)\}|(\w)))?/iy) ?? [];
    if (!letter) return undefined;
    return `[${/[A-Z]/.test(letter) ? '^' : ''}${CLASSES[letter.toLowerCase()] ?? property(name ?? short ?? '')}]`;
  }

  #character(): string {
    const [, hex, wide, braced, octal] =
      this.#take(/\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|x\{([\da-fA-F]{1,6})\}|0([0-3]?[0-7]{1,2}))/y) ?? [];
    if (wide) return `\\u${wide}`;
    if (hex ?? braced ?? octal) return `\\u{${hex ?? braced ?? Number.parseInt(octal ?? '', 8).toString(16)}}`;
    const [plain, escaped] = this.#need(/\\([tnrfae]|[^a-zA-Z0-9])|[^\\]/uy);
    return code(escaped === undefined ? plain : (CONTROLS[escaped] ?? escaped));
  }

  /** Classes nest and intersect in Java, which lookaheads can express. */
  #class(): string {
    const negated = this.#take(/\^/y);
    const operands: string[] = [];
    do {
      let ranges = '';
      const nested: string[] = [];
      do {
        const inner = this.#take(/\[/y) ? this.#class() : this.#namedClass();
        if (inner?.startsWith('[') && inner[1] !== '^') ranges += inner.slice(1, -1);
        else if (inner) nested.push(inner);
        else ranges += this.#character() + (this.#take(/-(?![\][])/y) ? `-${this.#character()}` : '');
      } while (!this.#take(/(?=\]|&&)/y));
      operands.push(nested.length > 0 ? `(?:(?=${[`[${ranges}]`, ...nested].join('|')})[^])` : `[${ranges}]`);
    } while (this.#take(/&&/y));
    this.#need(/\]/y);
    const [only = ''] = operands;
    if (operands.length === 1 && only[0] === '[') return negated ? `[^${only.slice(1)}` : only;
    return `(?:(?${negated ? '!' : '='}${operands.map((operand) => `(?=${operand})`).join('')})[^])`;
  }
}

export interface JavaRegex {
  readonly anywhere: RegExp;
  readonly whole: RegExp;
  /** A bound on the steps that matching a text of this length can take. */
  cost(length: number): number;
}

export function translateRegex(pattern: string): JavaRegex {
  try {
    const translator = new Translator(pattern);
    const source = translator.whole();
    const flags = translator.flags.includes('i') ? 'iu' : 'u';
    const { repeats, alternatives, repeatedGroup } = translator.choices;
    return {
      anywhere: new RegExp(source, `g${flags}`),
      whole: new RegExp(`^(?:${source})$`, flags),
      cost: (length) => (repeatedGroup ? Infinity : (length + 1) ** (repeats + 1) * 2 ** alternatives * pattern.length),
    };
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof RangeError)) throw error;
    const failure = new ExpressionError(
      'A regular expression is not valid, or sets a flag such as (?i) elsewhere than at its start.',
      pattern,
    );
    throw MAY_BE_JAVA_ONLY.test(pattern) ? cannotRun(failure) : failure;
  }
}
