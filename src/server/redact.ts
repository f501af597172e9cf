import { jsonSizeError } from '../common/json-size.js';
import { isCredentialName } from '../common/secrets/credential-names.js';
import { replaceCredentials, replaceInValue } from '../common/secrets/find-credentials.js';
import type { Scrubber } from '../common/secrets/scrub.js';
import { isObject } from '../common/text.js';

const REDACTED = '[redacted]';
const SECRET_KEY = /password|passwd|secret|token|api_?key|authorization|cookie/i;
const SECRET_TEXTS: readonly (readonly [RegExp, string])[] = [
  [/\bmw[aklr]_[\w-]{9,}(?:\.[\w-]{43})?/g, REDACTED],
  [/\beyJ[\w-]+\.[\w-]+\.[\w-]*/g, REDACTED],
  [/([?&](?:token|ticket)=)[\w-]+/g, `$1${REDACTED}`],
  // A literal after such a word, in a script, a flow or JSON that is itself text.
  [
    /((?:password|passwd|secret|token|api_?key|authorization)\w{0,40}["']?\s{0,20}[:=]?\s{0,20})('(?:[^'\\]|\\.|'')*'?|"(?:[^"\\]|\\.)*"?)/gi,
    `$1'${REDACTED}'`,
  ],
];

export interface RedactionRules {
  /** Hides the known secret values. */
  readonly known: Scrubber;
  /** The names, in lower case, of the fields whose values are always secret. */
  readonly fields: ReadonlySet<string>;
}

/** A request is logged before its credentials are moved, and may be MDL, a flow, YAML or a plain value. */
function withoutCredentials(text: string): string {
  const hide = (): string => REDACTED;
  // A constant's name decides whether its default is a credential.
  const statements = text.split(/(?=\bcreate\s)/i).map((statement) => {
    const [, name = ''] = /^[\w\s]{0,60}\bconstant\s+(?:if not exists\s+)?([\w."]+)/i.exec(statement) ?? [];
    const isCredential = isCredentialName(name);
    return isCredential
      ? statement.replace(/'[^']*'?/g, `'${REDACTED}'`)
      : replaceCredentials(statement, { syntax: 'mdl' }, hide);
  });
  const code = replaceCredentials(statements.join(''), { syntax: 'code' }, hide);
  const yaml = code.replace(/^([-+ ]*([\w-]+): +)[^\s'"{[].*/gm, (line, head, name) =>
    isCredentialName(name) ? head + REDACTED : line,
  );
  return replaceInValue(yaml, '', hide);
}

function redactText(text: string, { known }: RedactionRules, longest: number): string {
  // At most `longest` characters are written. The margin keeps a secret that spans the cut recognisable.
  return SECRET_TEXTS.reduce(
    (rest, [pattern, replacement]) => rest.replace(pattern, replacement),
    withoutCredentials(known.text(text).slice(0, longest + 1000)),
  );
}

/** An argument may come as JSON text, and then only its keys tell which values are secret. */
function jsonIn(text: string): unknown {
  if (!/^\s*[[{]/.test(text) || jsonSizeError(Buffer.from(text))) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A copy without passwords, keys and tokens, for a log. Texts are cut a little past `longest`. */
export function redact(value: unknown, secrets: RedactionRules, longest: number): unknown {
  if (typeof value === 'string') {
    const json = jsonIn(value);
    return json === undefined ? redactText(value, secrets, longest) : JSON.stringify(redact(json, secrets, longest));
  }
  if (Array.isArray(value)) return value.slice(0, longest).map((item) => redact(item, secrets, longest));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      redactText(key, secrets, longest),
      SECRET_KEY.test(key) || isCredentialName(key) || secrets.fields.has(key.toLowerCase())
        ? REDACTED
        : redact(item, secrets, longest),
    ]),
  );
}
