import { isMap, isPair, isScalar, parseDocument, visit } from 'yaml';
import { type Replacer, replaceCredentials, replaceInValue } from '../../common/secrets/find-credentials.js';
import type { Document } from '../../workspace/documents.js';
import { calledName } from '../engine/flow-run.js';
import { isDefinitionText } from '../read-definition.js';
import { documentPath } from './files.js';

type Text = Pick<Document, 'kind' | 'name' | 'text'>;

/** Replaced values are written in double quotes, because YAML would read a bare `[secret NAME]` as a list. */
function replaceInYaml(text: string, replace: Replacer): string {
  let [result, from] = ['', 0];
  visit(parseDocument(text), {
    Pair: (_, { key }) => (isScalar(key) && /^(tests|description)$/.test(String(key.value)) ? visit.SKIP : undefined),
    Scalar(role, { value, source, range }, path) {
      const written = typeof value === 'number' ? source : value;
      if (role === 'key' || typeof written !== 'string' || !range) return;
      const names = path.flatMap((one) => (isPair(one) && isScalar(one.key) ? [String(one.key.value)] : []));
      const name = isMap(path.at(-2)) ? names.findLast((one) => one !== 'default') : undefined;
      const replaced = replaceInValue(written, name ?? '', replace);
      if (replaced === written) return;
      const [start, end] = range;
      // A block scalar's range includes its line break.
      result += text.slice(from, start) + JSON.stringify(replaced) + (text[end - 1] === '\n' ? '\n' : '');
      from = end;
    },
  });
  return result + text.slice(from);
}

export function replaceFlowCredentials(document: Text, replace: Replacer): string {
  const { kind, text } = document;
  const path = documentPath(document);
  if (/\.ya?ml$/.test(path) || (kind === 'flow' && isDefinitionText(text))) return replaceInYaml(text, replace);
  if (/\.(xml|txt)$/.test(path)) return replaceInValue(text, '', replace);
  return /\.js(on)?$/.test(path) ? replaceCredentials(text, { syntax: 'code' }, replace) : text;
}

/** Lists the names in `secret("NAME")` calls, or returns 'any' if one of them is computed. */
export function secretsCalledIn({ text }: Text): readonly string[] | 'any' {
  const names = Array.from(text.matchAll(/\bsecret\(\s*(?:\\?["'`]+(\w+)\\?["'`]+\s*\))?/g), ([, name]) => name);
  return names.every((name) => name !== undefined) ? names.map(calledName) : 'any';
}
