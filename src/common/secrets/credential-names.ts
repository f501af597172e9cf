// Decides from a name whether its value is a credential. The last words of the name count, as in `StripeApiKey`.

const KEY_KINDS =
  'access|account|admin|api|app|application|auth|client|consumer|decryption|encryption|functions|hmac|jwt|licen[cs]e|master|private|secret|server|service|shared|signing|ssh|subscription';
const CREDENTIAL = new RegExp(
  `(?:pass ?(?:wor?d|wd|phrase)|pwd|secret|token|authori[sz]ation|credentials?|(?:^| )(?:(?:${KEY_KINDS}) ?key|(?:db|smtp|mail|ftp|proxy|admin|user) pass|x auth|basic auth))$`,
);
/** Suffixes to ignore, as in `ApiKeyProd` and `Password2`. */
const VARIANT = /(?: (?:\d+|v|value|base|prod|production|live|test|dev|staging|sandbox|old|new|primary|secondary))+$/;
/** Names of messages and flags about a credential, and of tokens that are not credentials, such as a page token. */
const LOOKALIKE =
  /(?:^| )(?:label|caption|title|msg|error|hint|prompt|forgot|invalid|wrong|incorrect|enter|missing|is|has|use|show|requires?) |(?:^| )(?:max|next|page|continuation|cancellation|sync|design|stop|end|start) token$|^(?:url|link|page|message|text) /;
/**
 * Names that often hold ordinary data, such as a `PriorAuthorization` that is `'Approved'` or a ledger's `AccountKey`.
 */
const AMBIGUOUS =
  /(?:^(?:top )?secret|(?<!(?:access|api|auth|bearer|bot|refresh) ?)token|authori[sz]ation|credentials?|(?:account|client|master|server|service) ?key)$/;
/** Names of things that accompany a credential, such as its header's name or the subject of a reset mail. */
const ACCOMPANYING =
  /(?:^| )(?:header|grant type|subject|template|regex|pattern|length|endpoint|path|enable|err|validation|feedback) |(?:change|reset) password$/;
/** Words that hint at a credential anywhere in a name, as in `StripeKey` and `PasswordSmtp`. */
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

/** Which values count as a credential: all, all but plain words, or only those that look machine-generated. */
export type Evidence = 'any' | 'unusual' | 'generated';

/** A name that suggests a credential, and what its value must look like to count as one. */
export interface CredentialName {
  readonly name: string;
  readonly needs: Evidence;
}

/** Returns undefined if the name has nothing to do with credentials. */
export function credentialName(qualified: string): CredentialName | undefined {
  if (qualified.length > 200 || /\s/.test(qualified)) return undefined;
  const [name, words] = [qualified.replace(/.*\./, ''), wordsOf(qualified).replace(VARIANT, '')];
  if (isCredentialName(qualified) && !ACCOMPANYING.test(words))
    return { name, needs: AMBIGUOUS.test(words) ? 'unusual' : 'any' };
  return RELATED.test(words) && !NEVER_SECRET.test(words) ? { name, needs: 'generated' } : undefined;
}
