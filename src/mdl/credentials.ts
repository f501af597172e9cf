import { isCredentialName } from '../common/secrets/credential-names.js';
import { type Replacer, replaceCredentials } from '../common/secrets/find-credentials.js';
import { isOnlyStored } from './model/kinds.js';

const WITH_VALUES = ['constant', 'microflow', 'nanoflow', 'java action', 'javascript action', 'module', 'settings'];
/** They are stored as text, but the runtime reads them as they are. */
const VALUE_RULES = ['regular expression', 'validation rule'];

/** Works on the printed text, so it needs no case for each statement, and reads any revision in the history. */
export function replaceMdlCredentials(
  { kind, name, text }: { readonly kind: string; readonly name: string; readonly text: string },
  replace: Replacer,
): string {
  if (kind === 'entity') {
    // Only a String's default can be one, and it is printed on its attribute's line.
    const replaceDefault = (line: string): string =>
      replaceCredentials(line, { syntax: 'mdl', onlyDefaults: true }, replace);
    return text.replace(/^ +"?\w+"?: String\b.* default '.*$/gm, replaceDefault);
  }
  if (!(WITH_VALUES.includes(kind) || isOnlyStored(kind)) || VALUE_RULES.includes(kind)) return text;
  const isCredential = kind === 'constant' && isCredentialName(name) && /\( Type: String\b/.test(text);
  return replaceCredentials(text, { syntax: 'mdl', isCredential }, replace);
}
