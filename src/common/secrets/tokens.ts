/** `code` is JavaScript, JSON, Java and the like. */
export type Syntax = 'mdl' | 'code';

export interface ScanToken {
  readonly kind: 'name' | 'string' | 'block' | 'symbol' | 'comment';
  /** For a string or a `$$` block, the text between the quotes, with its escapes unresolved. */
  readonly text: string;
  /** Where `text` starts. */
  readonly start: number;
  readonly startsLine: boolean;
}

// These patterns accept any input. A draft or a logged request may have syntax errors, and we must still find its
// credentials.
const TOKENS: Readonly<Record<Syntax, RegExp>> = {
  mdl: /(?<comment>--.*|\/\*[\s\S]*?(?:\*\/|$))|(?<string>'[^']*(?:''[^']*)*'?)|(?<block>\$\$[\s\S]*?(?:\$\$|$))|(?<name>\{\d+\}|"[^"\n]*"|[$@]?\w+(?:[./-]\w+)*)|[!<>]=|\S/g,
  code: /(?<comment>\/\/.*|\/\*[\s\S]*?(?:\*\/|$))|(?<string>"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"?|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'?)|(?<template>`[^`\\]*(?:\\[\s\S][^`\\]*)*`?)|(?<name>[\w$]+(?:\??\.[\w$]+)*)|[!=]==?|[<>]=|=>|\|\||&&|\?\?|\?\.|\S/g,
};

/** Tokenizes a template literal as strings, with each `${…}` in parentheses between them. */
function* templateTokens(text: string, start: number): Generator<ScanToken> {
  const token = (kind: ScanToken['kind'], own: string, at = start): ScanToken => ({
    kind,
    text: own,
    start: at,
    startsLine: false,
  });
  let from = 0;
  for (const { 0: hole, 1: inner = '', index } of text.matchAll(/\$\{([^{}]*)\}/g)) {
    yield token('string', text.slice(from, index), start + from);
    yield token('symbol', '(');
    yield* scanTokens(inner, 'code', start + index + 2);
    yield token('symbol', ')');
    from = index + hole.length;
  }
  yield token('string', text.slice(from), start + from);
}

export function* scanTokens(source: string, syntax: Syntax, offset = 0): Generator<ScanToken> {
  let end = 0;
  for (const { 0: text, index, groups = {} } of source.matchAll(TOKENS[syntax])) {
    if (groups.comment) {
      yield { kind: 'comment', text: text.slice(2), start: offset + index + 2, startsLine: false };
      continue;
    }
    const [start, startsLine] = [offset + index, source.slice(end, index).includes('\n')];
    end = index + text.length;
    const inside = (quote: number): string =>
      text.slice(quote, text.length > quote && text.endsWith(text.slice(0, quote)) ? -quote : undefined);
    if (groups.template) yield* templateTokens(inside(1), start + 1);
    else if (groups.string) yield { kind: 'string', text: inside(1), start: start + 1, startsLine };
    else if (groups.block) yield { kind: 'block', text: inside(2), start: start + 2, startsLine };
    else yield { kind: groups.name ? 'name' : 'symbol', text, start, startsLine };
  }
}

const CONTROLS: Readonly<Record<string, string>> = {
  n: '\n',
  r: '\r',
  t: '\t',
  b: '\b',
  f: '\f',
  v: '\v',
  0: '\0',
  '\n': '',
};
const ESCAPES = /\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|u\{(10[\da-fA-F]{4}|0?[\da-fA-F]{1,5})\}|([\s\S]))/g;
const BEGUN_ESCAPE = /(?<=(?<!\\)(?:\\\\)*(\\(?:u[\da-fA-F]{0,3}|u\{[\da-fA-F]{0,6}|x[\da-fA-F]?)?))/y;

/** Resolves the escapes in a part of a string literal. */
export const unescapeString = (text: string, syntax: Syntax): string =>
  syntax === 'mdl'
    ? text.replaceAll("''", "'")
    : text.replace(ESCAPES, (_, unit?: string, byte?: string, point?: string, other = '') =>
        other ? (CONTROLS[other] ?? other) : String.fromCodePoint(Number.parseInt(unit ?? byte ?? point ?? '', 16)),
      );

/** Returns the offset, moved back to the start of the escape sequence if it falls inside one. */
export function outsideEscape(text: string, offset: number, syntax: Syntax): number {
  if (syntax === 'mdl') return offset;
  BEGUN_ESCAPE.lastIndex = offset;
  return offset - (BEGUN_ESCAPE.exec(text)?.[1]?.length ?? 0);
}
