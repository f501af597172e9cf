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
/** Alone, these words are as often ordinary data, such as an `Authorization` that is `'Approved'`. */
const AMBIGUOUS = /^(?:secret|token|authori[sz]ation|credentials?)$/;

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

export const isAmbiguousName = (name: string): boolean => AMBIGUOUS.test(wordsOf(name));
