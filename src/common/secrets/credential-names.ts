// Which names say that their value is a credential. A name is judged by its last words, as in `StripeApiKey`.

const KEY_KINDS =
  'access|account|admin|api|app|application|auth|client|consumer|decryption|encryption|functions|hmac|jwt|licen[cs]e|master|private|secret|server|service|shared|signing|ssh|subscription';
const CREDENTIAL = new RegExp(
  `(?:pass ?(?:wor?d|wd|phrase)|pwd|secret|token|authori[sz]ation|credentials?|(?:^| )(?:(?:${KEY_KINDS}) ?key|(?:db|smtp|mail|ftp|proxy|admin|user) pass|x auth|basic auth))$`,
);
/** Words after the one that matters, as in `ApiKeyProd` and `Password2`. */
const VARIANT = /(?: (?:\d+|v|value|base|prod|production|live|test|dev|staging|sandbox|old|new|primary|secondary))+$/;
/** A text about a credential, a switch for one, or a token that is none. */
const LOOKALIKE =
  /(?:^| )(?:label|caption|title|msg|error|hint|prompt|forgot|invalid|wrong|incorrect|enter|missing|is|has|use|show|requires?) |(?:^| )(?:max|next|page|continuation|cancellation|sync|design|stop|end|start) token$|^(?:url|link|page|message|text) /;
/** These are as often ordinary data, such as a `PriorAuthorization` that is `'Approved'` or a ledger's `AccountKey`. */
const AMBIGUOUS =
  /(?:^(?:top )?secret|(?<!(?:access|api|auth|bearer|bot|refresh) ?)token|authori[sz]ation|credentials?|(?:account|client|master|server|service) ?key)$/;
/** Something that goes with a credential, such as the name of its header or the subject of a mail. */
const ABOUT_ONE =
  /(?:^| )(?:header|grant type|subject|template|regex|pattern|length|endpoint|path|enable|err|validation|feedback) |(?:change|reset) password$/;
/** Anywhere in a name, as in `StripeKey` and `PasswordSmtp`. */
const RELATED = /password|secret|token|apikey|(?:^| )(?:key|pwd|pass|pat|salt)(?: |$)/;
const NEVER_SECRET =
  /(?:public|publishable|site|idempotency|cache|object|file|partition|row|sort|primary|foreign|routing) key| (?:id|name|address|hash)$/;

export const wordsOf = (name: string): string =>
  name
    .slice(name.lastIndexOf('.') + 1)
    .replace(/([a-z])(?=[A-Z])|([A-Z])(?=[A-Z][a-z])|([A-Za-z])(?=\d)/g, '$& ')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, ' ')
    .trim();

export function isCredentialName(name: string): boolean {
  if (name.length > 200 || /\s/.test(name)) return false;
  const words = wordsOf(name).replace(VARIANT, '');
  return CREDENTIAL.test(words) && !LOOKALIKE.test(words);
}

/** What a value must look like to count as a credential: anything, no plain word, or made by a machine. */
export type Evidence = 'any' | 'unusual' | 'generated';

/** The name that a value is given under. */
export interface Key {
  readonly name: string;
  readonly needs: Evidence;
}

/** Undefined if the name has nothing to do with credentials. */
export function keyNamed(qualified: string): Key | undefined {
  if (qualified.length > 200 || /\s/.test(qualified)) return undefined;
  const [name, words] = [qualified.replace(/.*\./, ''), wordsOf(qualified).replace(VARIANT, '')];
  if (isCredentialName(qualified) && !ABOUT_ONE.test(words))
    return { name, needs: AMBIGUOUS.test(words) ? 'unusual' : 'any' };
  return RELATED.test(words) && !NEVER_SECRET.test(words) ? { name, needs: 'generated' } : undefined;
}
