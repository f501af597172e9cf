import { type CredentialName, isCredentialName, wordsOf } from './credential-names.js';
import { isFormat2Mark, PLACEHOLDERS } from './placeholders.js';
import { isPlainWord } from './scrub.js';

/** Replaces each character of a part that is only known at run time, such as a variable. Such a part is a "hole". */
export const HOLE = '\uFFFC';

/** The range of a text where a credential belongs. It may consist partly or wholly of holes. */
export interface CredentialRange {
  readonly key: string;
  readonly start: number;
  readonly end: number;
}

const TEMPLATE_HOLES = new RegExp(String.raw`\{\{[^{}]*\}\}|\{\d+\}|${PLACEHOLDERS.source}`, 'g');
const SCHEME = /^(?:bearer|basic|token|digest|api-?key|key|bot|oauth|ssws|negotiate)(?: +|(?=\uFFFC))/i;
/** A reference to a constant, a parameter or a part of a flow's scopes, or the name of a type. */
const NO_VALUE =
  /^(?:@\w+\.\w+|\$[A-Z][A-Za-z]*|(?:input|config|local|result|current)\.[\w.]+|string\??|text|number|integer|boolean|object|array|any|unknown|true|false|null|none|include|omit|same-origin)$/;

/** A template parameter such as `${name}` or `%s`, or a mask such as `***`. */
const TEMPLATE_OR_MASK = /^(?:\$?\{%?[\w.]+%?\}|%s|:[a-z]+|\[[A-Z_]+\]|<[a-z _-]+>|\*+)$/;

export const isUnusual = (value: string): boolean => /^\S{6,}$/.test(value) && !isPlainWord(value);

/** A long run of letters and digits, or Base64 whose runs are broken by `-`, `_`, `+` or `/`. */
function isGenerated(value: string): boolean {
  if (!/^[\w+/=.~:-]{16,}$/.test(value) || value.includes('://')) return false;
  const isMixed = (run: string): boolean => run.length >= 16 && /\d/.test(run) && /[a-z]/i.test(run);
  return (
    value.split(/[\W_]/).some(isMixed) || (value.match(/[a-z][A-Z]+\d|\d[A-Z]+[a-z]|[A-Z]\d[a-z]/g) ?? []).length >= 3
  );
}

/**
 * Whether the value is an ordinary URL or path, such as a token endpoint. A URL with a generated part may be a webhook,
 * which is itself a credential.
 */
const isPlainAddress = (value: string): boolean =>
  /^(?:https?:\/\/|\/[a-z/_-]+$)/.test(value) && !value.split('/').some(isGenerated);

interface Pattern {
  /** The last group that matches is the value. */
  readonly pattern: RegExp;
  /** Returns the credential's name, or undefined if the match is not a credential. */
  keyOf(first: string, value: string): string | undefined;
}

const ifNamed = (name: string): string | undefined => (isCredentialName(name) ? name : undefined);

const PATTERNS: readonly Pattern[] = [
  { pattern: /:\/\/[^\s:/@?#]{0,200}:([^\s/?"]{1,500})@/dg, keyOf: () => 'password' },
  { pattern: /:\/\/([\w-]{16,200})@/dg, keyOf: (value) => (isGenerated(value) ? 'token' : undefined) },
  // Whoever knows the address of a webhook or a bot can use it.
  {
    pattern: /:\/\/[^\s"?#]{0,200}?hooks?\b[^\s"?#]{0,200}\/([\w-]{16,200})/dgi,
    keyOf: (value) => (isGenerated(value) ? 'webhook' : undefined),
  },
  { pattern: /\/bot(\d{5,20}:[\w-]{30,100})/dg, keyOf: () => 'token' },
  // A connection string.
  {
    pattern: /(?:^(?=[^;]{1,200};)|; ?)([\w .-]{1,60})=(?:"([^"]+)"|\{([^{}]+)\}|([^;&"\r\n]+))/dg,
    keyOf: (name) => ifNamed(name.replaceAll(' ', '')),
  },
  // A query, a form, or libpq's keywords.
  { pattern: /(?:^|[?&\s])([\w.-]{1,60})=([^\s&;#"\\]+)/dg, keyOf: ifNamed },
  {
    pattern: /[?&](key|sig|signature|appid|auth|code)=([^\s&;#"\\]{12,})/dgi,
    keyOf: (name, value) => (/\d/.test(value) ? name : undefined),
  },
  { pattern: /"([\w-]{1,60})\\?"\s{0,9}:\s{0,9}\\?"([^"\\]+)/dg, keyOf: ifNamed },
  { pattern: /<(?:\w{1,20}:)?(\w{1,60})(?: [^<>]{0,200})?>([^<]+)<\//dg, keyOf: ifNamed },
  {
    pattern: /(?:^|authorization: ?)(bearer|basic) ([\w.~+/=-]{8,})(?![^\s"\\])/dgi,
    keyOf(scheme, value) {
      const isOne = /basic/i.test(scheme) ? Buffer.from(value, 'base64').includes(':') : /\d|=|[a-z][A-Z]/.test(value);
      return isOne ? 'Authorization' : undefined;
    },
  },
];

export const withHoles = (text: string): string => text.replace(TEMPLATE_HOLES, ({ length }) => HOLE.repeat(length));

/**
 * Whether the value only repeats its name, as in `Password: 'Password'`, `apiKey: "api_key"` or `'Password is
 * required'`.
 */
function isAboutName(name: string, value: string): boolean {
  if (value.length > 200) return false;
  const [own, words] = [wordsOf(name), wordsOf(value.replaceAll('.', ''))];
  if (/^\p{Lu}\p{Ll}* \p{L}/u.test(value) && words.split(' ').includes(own.replace(/.* /, ''))) return true;
  return /^\p{Lu}|_/u.test(value) && words.replaceAll(' ', '') === own.replaceAll(' ', '');
}

const isNoValue = (value: string): boolean => NO_VALUE.test(value) || TEMPLATE_OR_MASK.test(value);

function wholeValue(text: string, { name, needs }: CredentialName): CredentialRange | undefined {
  const start = SCHEME.exec(text)?.[0].length ?? 0;
  const written = text.replace(/\W?\uFFFC+\W?/g, '');
  const place = { key: name, start, end: text.length };
  if (needs === 'generated') return isGenerated(written) ? place : undefined;
  if (start > 0) return /^\{[A-Za-z_]\w*\}$/.test(text.slice(start)) ? undefined : place;
  if (isNoValue(text) || isPlainAddress(text) || isAboutName(name, text)) return undefined;
  return needs === 'any' || isUnusual(written) ? place : undefined;
}

/**
 * Finds the credentials in a text whose holes are marked, in order. The whole text is one if its name says so;
 * otherwise the patterns decide.
 */
export function credentialRangesIn(text: string, key: CredentialName | undefined): CredentialRange[] {
  if (isFormat2Mark(text)) return [{ key: key?.name ?? 'password', start: 0, end: text.length }];
  const whole = key && wholeValue(text, key);
  if (whole) return [whole];
  if (!/[:=<]|^b/i.test(text)) return [];
  const places = PATTERNS.flatMap(({ pattern, keyOf }) =>
    [...text.matchAll(pattern)].flatMap((match): CredentialRange[] => {
      const [start = 0, end = 0] = match.indices?.findLast(Boolean) ?? [];
      const value = text.slice(start, end);
      const found = isNoValue(value) ? undefined : keyOf(match[1] ?? '', value);
      return found === undefined ? [] : [{ key: found, start: start + (SCHEME.exec(value)?.[0].length ?? 0), end }];
    }),
  );
  let reached = 0;
  return places
    .sort((a, b) => a.start - b.start)
    .filter(({ start, end }) => {
      if (start < reached) return false;
      reached = end;
      return true;
    });
}

/** Returns the literal parts of a range. A prefix such as `tok_` or a separator next to a hole is left out. */
export function literalParts(text: string, { key, start, end }: CredentialRange): CredentialRange[] {
  const value = text.slice(start, end);
  if (!value.includes(HOLE)) return value.trim() === '' ? [] : [{ key, start, end }];
  return [...value.matchAll(/[\p{L}\p{N}][^\uFFFC]*/gu)]
    .filter(({ 0: part, index }) => !(index + part.length < value.length && /[\s_:=./"-]$/.test(part)))
    .map(({ 0: part, index }) => ({ key, start: start + index, end: start + index + part.length }));
}
