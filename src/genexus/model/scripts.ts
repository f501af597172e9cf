import { ModelwrightError } from '../../common/errors.js';
import { listSome, quote, sameName } from '../../common/text.js';
import type { XmlSpan } from '../xml/mapped-text.js';
import { replace, spliced } from '../xml/splice.js';

/** A `<Script>` of a user control's properties. The span is its body's. */
export interface ControlScript extends XmlSpan {
  readonly name: string;
  readonly content: string;
}

export interface ScriptPatch {
  readonly name: string;
  readonly content: string;
}

// The definition only looks like XML: bodies hold raw `<` and `&&`, and tags come in any case.
const SCRIPT = /<!--.*?(?:-->|$)|(<script\b[^<>]*(?<!\/)>)(.*?)(?:<\/script\s*>|$)/gis;

export function scriptsOf(definition: string): ControlScript[] {
  return [...definition.matchAll(SCRIPT)].flatMap(({ 1: opening, 2: content = '', index }) => {
    if (!opening) return [];
    const attribute = (name: string): string | undefined =>
      new RegExp(`\\s${name}\\s*=\\s*["']([^"']*)`, 'i').exec(opening)?.[1];
    const start = index + opening.length;
    return { name: attribute('name') ?? attribute('when') ?? '', content, start, end: start + content.length };
  });
}

export function requireScript<Script extends { readonly name: string }>(
  scripts: readonly Script[],
  name: string,
): Script {
  const [script, another] = scripts.filter((one) => sameName(one.name, name));
  if (another) throw new ModelwrightError('INVALID_ARGUMENT', `More than one script is named ${quote(name)}.`);
  if (script) return script;
  const names = listSome(scripts.map((one) => one.name));
  throw new ModelwrightError(
    'NOT_FOUND',
    `There is no script ${quote(name)}. ${names ? `There is ${names}.` : 'There are none.'}`,
  );
}

export function withScripts(definition: string, patches: readonly ScriptPatch[]): string {
  return patches.reduce((text, { name, content }) => {
    if (/<\/script\s*>/i.test(content)) {
      throw new ModelwrightError('INVALID_ARGUMENT', `The script ${quote(name)} holds </script>, which would end it.`, {
        hint: 'Give only the body. Inside a string, write <\\/script>.',
      });
    }
    return spliced(text, [replace(requireScript(scriptsOf(text), name), content)]);
  }, definition);
}
