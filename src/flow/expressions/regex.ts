import { LIMITS, overLimit } from '../../common/limits.js';
import { escapeRegExp, shorten } from '../../common/text.js';
import { FlowError } from '../errors.js';
import { checkCount, checkLength, Handle, handleContent, isHandle, member, toText } from '../values.js';
import { toCallback } from './function-values.js';
import type { ExpressionHost } from './scopes.js';

const QUICK_STEPS = 20_000_000;
const QUICK_CHARACTERS = 100_000;
const UNITS_PER_MILLISECOND = 2048;

export const isRegex = (value: unknown): value is Handle => isHandle(value, 'RegExp');
const regexIn = (value: unknown): RegExp => handleContent(value, 'RegExp') as RegExp;

function compileRegex(pattern: unknown, flags?: unknown): RegExp {
  const source = isRegex(pattern) ? regexIn(pattern) : toText(pattern);
  if (typeof source === 'string' && source.length > LIMITS.patternLength)
    throw overLimit('A regular expression has too many characters', LIMITS.patternLength);
  try {
    return new RegExp(source, flags === undefined ? undefined : toText(flags));
  } catch (error) {
    throw new FlowError('INVALID_EXPRESSION', `${shorten((error as Error).message, 200)}.`);
  }
}

export function newRegex(pattern: unknown, flags?: unknown): Handle {
  const regex = compileRegex(pattern, flags);
  return Object.defineProperties(new Handle('RegExp', regex), {
    source: { value: regex.source },
    flags: { value: regex.flags },
    lastIndex: { get: () => regex.lastIndex },
  });
}

/**
 * Whether a match is sure to be quick, so that it can do without a timer, which costs far more than most matches. With no
 * repeated group and no back-reference, each repetition multiplies the steps by at most the text's length, and each choice by 2.
 */
function isQuick({ source, flags }: RegExp, text: string): boolean {
  if (/\)[*+{]|\\[1-9k]/.test(source) || flags.includes('v')) return false;
  const [repetitions, choices] = [source.split(/[*+{]/).length - 1, source.split(/[?|]/).length - 1];
  return (
    source.length * (text.length + 1) ** (repetitions + 1) * 2 ** choices <= QUICK_STEPS &&
    text.length < QUICK_CHARACTERS
  );
}

/** Expressions cannot wait for the worker that other slow matches go to, so the match is ended in place. */
function limited<T>(regex: RegExp, text: string, run: ExpressionHost, match: (regex: RegExp) => T): T {
  const [started, { lastIndex }] = [performance.now(), regex];
  const fromStart = (): T => match(Object.assign(regex, { lastIndex }));
  const value = isQuick(regex, text) ? match(regex) : run.match(text.length, fromStart);
  run.spend(Math.ceil((performance.now() - started) * UNITS_PER_MILLISECOND));
  return value;
}

/** `groups` has no prototype, unlike every other object of a flow. */
function withPlainGroups<Match extends RegExpMatchArray | null>(match: Match): Match {
  if (match?.groups) match.groups = { ...match.groups };
  return match;
}

function allMatches(text: string, regex: RegExp, run: ExpressionHost): RegExpExecArray[] {
  if (!regex.global) throw new FlowError('INVALID_EXPRESSION', `${shorten(String(regex))} needs the flag g here.`);
  return limited(regex, text, run, () =>
    Array.from(text.matchAll(regex), (match, index) => {
      checkCount(index);
      run.spend(match.length);
      return withPlainGroups(match);
    }),
  );
}

/** Fills `$1`, `$<name>`, `$&` and their kin into a replacement. */
function expand(replacement: string, match: RegExpExecArray): string {
  const { 0: matched, index, input, groups, length } = match;
  const partFor = (whole: string, code: string): string => {
    if (code === '$') return '$';
    if (code === '&') return matched;
    if (code === '`') return input.slice(0, index);
    if (code === "'") return input.slice(index + matched.length);
    if (code.startsWith('<')) return groups ? toText(member(groups, code.slice(1, -1))) : whole;
    const digits = Number(code) < length ? code : code.charAt(0);
    const isGroup = Number(digits) > 0 && Number(digits) < length;
    return isGroup ? (match[Number(digits)] ?? '') + code.slice(digits.length) : whole;
  };
  let characters = 0;
  return replacement.replace(/\$([$&`']|\d\d?|<[^>$]*>)/g, (whole, code: string) => {
    const part = partFor(whole, code);
    characters += part.length;
    checkLength(characters);
    return part;
  });
}

/** Replaces by a RegExp, or with what a function gives. */
export function replaceMatches(
  text: string,
  [search, replacement]: unknown[],
  run: ExpressionHost,
  isAll: boolean,
): string {
  const regex = isRegex(search) ? regexIn(search) : compileRegex(escapeRegExp(toText(search)), isAll ? 'g' : '');
  if (regex.global) regex.lastIndex = 0;
  const matches =
    isAll || regex.global
      ? allMatches(text, regex, run)
      : [withPlainGroups(limited(regex, text, run, () => regex.exec(text)))];
  const replacer = isHandle(replacement, 'function') ? toCallback(replacement, 'The replacement') : toText(replacement);
  let [replaced, end] = ['', 0];
  for (const match of matches) {
    if (!match) continue;
    const { 0: matched, index, groups } = match;
    const part =
      typeof replacer === 'string' ? expand(replacer, match) : toText(replacer(...match, index, text, groups));
    replaced += text.slice(end, index) + part;
    end = index + matched.length;
    checkLength(replaced.length + text.length - end);
    run.spend(1 + (typeof replacer === 'string' ? replacer.length >> 4 : 0));
  }
  return replaced + text.slice(end);
}

export const splitByRegex = (
  text: string,
  separator: Handle,
  most: number | undefined,
  run: ExpressionHost,
): string[] => limited(regexIn(separator), text, run, (regex) => text.split(regex, most));

type MatchMethod<Receiver> = (receiver: Receiver, values: unknown[], run: ExpressionHost) => unknown;

const toRegex = (pattern: unknown, flags?: string): RegExp =>
  isRegex(pattern) ? regexIn(pattern) : compileRegex(pattern, flags);

export const MATCH_METHODS: Readonly<Record<string, MatchMethod<string>>> = {
  match: (text, [pattern], run) => withPlainGroups(limited(toRegex(pattern), text, run, (regex) => text.match(regex))),
  matchAll: (text, [pattern], run) => allMatches(text, toRegex(pattern, 'g'), run),
  search: (text, [pattern], run) => limited(toRegex(pattern), text, run, (regex) => text.search(regex)),
};

function exec(regex: Handle, [value]: unknown[], run: ExpressionHost): RegExpExecArray | null {
  const text = toText(value);
  return withPlainGroups(limited(regexIn(regex), text, run, (compiled) => compiled.exec(text)));
}

export const REGEX_METHODS: Readonly<Record<string, MatchMethod<Handle>>> = {
  exec,
  test: (regex, values, run) => exec(regex, values, run) !== null,
};
