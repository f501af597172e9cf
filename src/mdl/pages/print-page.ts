import { indented, spaced } from '../print/print-parts.js';
import { printPassage, wordSet } from '../print/print-passage.js';
import { printString } from '../print/print-xpath.js';
import type { Passage } from '../source.js';
import type { Property, ViewDefinition, Widget } from './tree.js';

/** Keys ignore case, so the usual ones get one spelling. A pluggable widget's own stay as written. */
const USUAL_KEYS = new Map(
  `Action Attribute Attributes ButtonStyle Caption CaptionParams Class Content ContentParams DataSource DesignProperties
  DesktopWidth DynamicClasses Editable Label Layout OnChange OnClick Params PhoneWidth RenderMode Selection Snippet Style
  TabletWidth Title Tooltip Url Variables Visible`
    .split(/\s+/)
    .map((key) => [key.toLowerCase(), key]),
);

const keywords = wordSet(
  `and as asc association by call cancel_changes close_page complete_task create_object database delete delete_object desc
  else empty false for fragment from if microflow nanoflow not off on open_link or save_changes selection show_page sign_out
  sort then true where`,
);

const IDENTIFIER = /^[A-Za-z_]\w*$/;
const LONGEST_LINE = 100;

export const printValue = (value: Passage): string => printPassage(value, { keywords });

function printProperty({ key, value }: Property): string {
  const name =
    USUAL_KEYS.get(key.text.toLowerCase()) ?? (/^\$?[A-Za-z_]\w*$/.test(key.text) ? key.text : printString(key.text));
  // These hold a member's name, which may look like a keyword.
  return `${name}: ${/attribute$/i.test(name) ? printPassage(value) : printValue(value)}`;
}

/** Returns lines. A line may itself contain the line breaks of a string. */
function printHolder(
  head: string,
  properties: readonly string[],
  children: readonly Widget[] | undefined,
  opener = '{',
): string[] {
  const inline = spaced(head, properties.length > 0 && `(${properties.join(', ')})`);
  const last = properties.length - 1;
  const lines =
    inline.length <= LONGEST_LINE || last < 0
      ? [inline]
      : [`${head} (`, ...indented(properties.map((one, index) => (index < last ? `${one},` : one))), ')'];
  if (!children) return lines;
  return [...lines.slice(0, -1), `${lines.at(-1)} ${opener}`, ...indented(children.flatMap(printWidget)), '}'];
}

function printWidget({ kind, subject, name, properties, children }: Widget): string[] {
  const quoted = name && (IDENTIFIER.test(name.text) && !/^for$/i.test(name.text) ? name.text : `"${name.text}"`);
  const head = spaced(kind, subject && printValue(subject), quoted);
  return printHolder(head, properties.map(printProperty), children.length > 0 ? children : undefined);
}

export function printView({ kind, name, folder, properties, children }: ViewDefinition): string {
  const head = kind === 'fragment' ? `define fragment ${name.text}` : `create or modify ${kind} ${name.text}`;
  const filed = folder ? [`Folder: ${printString(folder)}`] : [];
  const opener = kind === 'fragment' ? 'as {' : '{';
  return printHolder(head, [...properties.map(printProperty), ...filed], children, opener).join('\n');
}
