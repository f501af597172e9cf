import { credentialName } from '../common/secrets/credential-names.js';
import { isUnusual } from '../common/secrets/credentials-in-text.js';
import { type Replacer, replaceCredentials, replaceInValue } from '../common/secrets/find-credentials.js';
import { isOnlyStored } from './model/kinds.js';

const WITH_VALUES = ['constant', 'microflow', 'nanoflow', 'java action', 'javascript action', 'module', 'settings'];
/** These kinds are stored as text that the runtime uses literally, so nothing in them may be replaced. */
const USED_LITERALLY = [
  'regular expression',
  'validation rule',
  'image collection',
  'icon collection',
  'stylesheet',
  'test',
];

/** Replaces credentials in doc comments, except for examples such as `https://user:password@host`. */
const replaceInDocumentation = (text: string, replace: Replacer): string =>
  text.replace(/(?<=^ *\/\*\*)[\s\S]*?(?=\*\/|$(?![\s\S]))/gm, (comment) =>
    replaceInValue(comment, '', (found) => (isUnusual(found.value) ? replace(found) : found.value)),
  );

/**
 * Replaces credentials in the printed text. That needs no code per statement, and works for any revision in the
 * history.
 */
export function replaceMdlCredentials(
  document: { readonly kind: string; readonly name: string; readonly text: string },
  replace: Replacer,
): string {
  const { kind, name } = document;
  const text = document.text.includes('/**') ? replaceInDocumentation(document.text, replace) : document.text;
  if (kind === 'entity') {
    // Only a String's default can be a credential, and it is printed on its attribute's line.
    const replaceDefault = (line: string): string =>
      replaceCredentials(line, { syntax: 'mdl', onlyDefaults: true }, replace);
    return text.replace(/^[ ,]*"?\w+"?: String\b.* default '.*$/gm, replaceDefault);
  }
  if (!(WITH_VALUES.includes(kind) || isOnlyStored(kind)) || USED_LITERALLY.includes(kind)) return text;
  const constant = kind === 'constant' && /\( Type: String\b/.test(text) ? credentialName(name) : undefined;
  return replaceCredentials(text, { syntax: 'mdl', constant }, replace);
}
