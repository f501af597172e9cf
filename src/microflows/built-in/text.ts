import { createHash, createHmac, randomInt, randomUUID } from 'node:crypto';
import { escapeHtml } from '../../common/html.js';
import { overLimit } from '../../common/limits.js';
import { requirePatternLength } from '../../common/regex/patterns.js';
import { isMatch, replaceWithGroups, splitAtMatches } from '../../core/index.js';
import type { TEXT } from '../../mdl/built-in-actions/community-commons.js';
import { SPLIT_ITEM } from '../../mdl/built-in-actions/result-entities.js';
import { actionFailed, type LiveObject, OBJECT_LIMITS } from '../../objects/index.js';
import type { Run } from '../../run/index.js';
import type { Activation } from '../activation.js';
import { checkTextLength, EXPRESSION_LIMITS } from '../expressions/limits.js';
import { trim } from '../expressions/text.js';
import { requireListSize } from '../list-steps.js';
import { fromBase64, toBase64 } from './bytes.js';
import type { Implementation, Implementations } from './implementation.js';
import { BUILT_IN_LIMITS } from './limits.js';
import { convertText } from './long-text.js';
import { resultObject } from './members.js';
import { substitute } from './template.js';

const html = () => import('./html.js');

const [UPPER, LOWER, DIGITS] = ['ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz', '0123456789'];
const [SPECIAL, ALPHANUMERIC] = [`!"#$%&'()*+,-./`, UPPER + LOWER + DIGITS];

function requireRandomLength(length: number): void {
  if (length < 0) throw actionFailed('A random text cannot have fewer than no characters.');
  if (length > BUILT_IN_LIMITS.randomCharacters)
    throw overLimit('A random text is too long', BUILT_IN_LIMITS.randomCharacters);
}

function randomCharacters(count: number, among: string): string[] {
  requireRandomLength(count);
  return Array.from({ length: count }, () => among.charAt(randomInt(among.length)));
}

function strongPassword(wanted: {
  MinLength: number;
  MaxLength: number;
  NrOfCapitalizedCharacters: number | null;
  NrOfLowercaseCharacters?: number | null;
  NrOfDigits: number | null;
  NrOfSpecialCharacters: number | null;
}): string {
  const required = [
    ...randomCharacters(wanted.NrOfCapitalizedCharacters ?? 0, UPPER),
    ...randomCharacters(wanted.NrOfLowercaseCharacters ?? 0, LOWER),
    ...randomCharacters(wanted.NrOfDigits ?? 0, DIGITS),
    ...randomCharacters(wanted.NrOfSpecialCharacters ?? 0, SPECIAL),
  ];
  requireRandomLength(wanted.MaxLength);
  if (wanted.MinLength > wanted.MaxLength) throw actionFailed('MinLength is more than MaxLength.');
  if (required.length > wanted.MinLength)
    throw actionFailed('MinLength is less than the required characters together.');
  const others = randomCharacters(randomInt(wanted.MinLength, wanted.MaxLength + 1) - required.length, ALPHANUMERIC);
  const shuffled: string[] = [];
  for (const character of [...required, ...others]) {
    const place = randomInt(shuffled.length + 1);
    shuffled.push(shuffled[place] ?? character);
    shuffled[place] = character;
  }
  return shuffled.join('');
}

const pad =
  (side: 'padStart' | 'padEnd') =>
  ({ value, amount, fillCharacter }: { value: string | null; amount: number; fillCharacter: string | null }) => {
    checkTextLength(amount);
    return value?.[side](amount, fillCharacter || ' ') ?? null;
  };

/** Where the separator is missing, all of the text is before it. */
const around =
  (
    find: 'indexOf' | 'lastIndexOf',
    side: 'before' | 'after',
  ): Implementation<{ str: string | null; separator: string | null }> =>
  ({ str, separator }) => {
    if (!str) return str;
    const place = separator === null ? -1 : str[find](separator);
    if (place < 0) return side === 'before' ? str : '';
    return side === 'before' ? str.slice(0, place) : str.slice(place + String(separator).length);
  };

const hmac =
  (form: 'hex' | 'base64') =>
  ({ key, valueToEncrypt }: { key: string; valueToEncrypt: string }): string => {
    if (key === '') throw actionFailed('The key of an HMAC is empty.');
    return createHmac('sha256', key).update(valueToEncrypt).digest(form);
  };

/** Encoded credentials go into a header, and must stay out of logs like the secret that they hold. */
export function encodeBase64({ secrets }: Run, text: string): string {
  return secrets.usedIn([text]).length > 0 ? secrets.use(toBase64(text)) : toBase64(text);
}

const encodeHtml = async (run: Run, text: string): Promise<string> => convertText(run, text, (await html()).encodeHtml);

const substituteTemplate: Implementation<{
  template: string | null;
  substitute: LiveObject | null;
  useHTMLEncoding: boolean | null;
  datetimeformat?: string | null;
}> = ({ template, substitute: object, useHTMLEncoding, datetimeformat }, call) =>
  template && trim(template)
    ? substitute(
        call,
        template,
        object,
        (text) => (useHTMLEncoding ? encodeHtml(call.run, text) : text),
        datetimeformat,
      )
    : '';

async function splitItems(call: Activation, parts: readonly string[]): Promise<LiveObject[]> {
  requireListSize(parts.length);
  const items: LiveObject[] = [];
  for (const [index, part] of parts.entries()) {
    if (call.run.tick()) await call.run.pause();
    items.push(resultObject(call, SPLIT_ITEM, { Index: index, Value: part }));
  }
  return items;
}

export const TEXT_ACTIONS: Implementations<typeof TEXT> = {
  Base64Decode: ({ encoded }) => encoded && fromBase64(encoded).toString(),
  Base64Encode: ({ value }, { run }) => value && encodeBase64(run, value),
  EscapeHTML: ({ rawString }, { run }) => convertText(run, rawString, escapeHtml),
  GenerateHMAC_SHA256: hmac('hex'),
  GenerateHMAC_SHA256_hash: hmac('base64'),
  Hash: ({ value }) => createHash('sha256').update(value).digest('hex'),
  HTMLEncode: ({ value }, { run }) => value && encodeHtml(run, value),
  HTMLToPlainText: async ({ html: text }, { run }) => (await html()).toPlainText(run, text ?? ''),
  IsStringSimplified: async ({ value }, { run }) =>
    (await convertText(run, value, (part) => part.normalize('NFD'))) === value,
  RandomHash: () => randomUUID(),
  RandomString: ({ length }) => randomCharacters(length, ALPHANUMERIC).join(''),
  RandomStrongPassword: strongPassword,
  RandomStrongPasswordWithLowercase: strongPassword,
  RegexQuote: ({ unquotedLiteral }) =>
    `\\Q${requirePatternLength(unquotedLiteral).replaceAll('\\E', '\\E\\\\E\\Q')}\\E`,
  async RegexReplaceAll({ haystack, needleRegex, replacement }) {
    const result = await replaceWithGroups(haystack, needleRegex, replacement, EXPRESSION_LIMITS.textCharacters);
    if (typeof result === 'number') checkTextLength(result);
    return String(result);
  },
  RegexTest: ({ value, regex }) => isMatch(value, regex),
  RemoveEnd: ({ input, toRemove }) =>
    toRemove && input?.endsWith(toRemove) ? input.slice(0, -toRemove.length) : input,
  StringLeftPad: pad('padStart'),
  StringLength: ({ value }) => value?.length ?? -1,
  StringRightPad: pad('padEnd'),
  StringSimplify: ({ value }, { run }) =>
    convertText(run, value, (part) => part.normalize('NFD').replace(/\p{M}/gu, '')),
  StringSplit: async ({ inputString, splitParameter }, call) =>
    splitItems(call, await splitAtMatches(inputString, splitParameter, OBJECT_LIMITS.listItems + 1)),
  StringTrim: ({ value }) => trim(value ?? ''),
  SubstituteTemplate: substituteTemplate,
  SubstituteTemplate2: substituteTemplate,
  SubstringAfter: around('indexOf', 'after'),
  SubstringAfterLast: around('lastIndexOf', 'after'),
  SubstringBefore: around('indexOf', 'before'),
  SubstringBeforeLast: around('lastIndexOf', 'before'),
  async XSSSanitize({ html: text, ...given }, { run }) {
    if (!text) return '';
    const policies = Object.values(given).filter((policy) => policy !== null);
    if (policies.length === 0) throw actionFailed('XSSSanitize needs at least one policy.');
    return (await html()).sanitize(run, text, policies);
  },
};
