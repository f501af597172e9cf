import type { XmlSpan } from '../xml/mapped-text.js';

const OBJECT_PATHS = new Set(['Objects/Object', 'Attributes/Attribute']);
const OBJECT_DEPTH = 2;

const MARKUP = /<(?:!\[CDATA\[|!--|\?|(\/?)([^\s<>/"']+)[^<>"']*(?:(?:"[^<"]*"|'[^<']*')[^<>"']*)*>)/g;
const ENDINGS: Readonly<Record<string, string>> = { '<![CDATA[': ']]>', '<!--': '-->', '<?': '?>' };

/**
 * Finds the spans of an export's own objects and attributes, leaving out those inside packaged modules. It only counts
 * tags, so it never builds a tree of the whole file. The parser later checks that each piece is well-formed.
 */
export function objectSpansOf(xml: string): XmlSpan[] {
  const spans: XmlSpan[] = [];
  const markup = new RegExp(MARKUP);
  let [depth, list, start] = [0, '', -1];
  for (let found = markup.exec(xml); found; found = markup.exec(xml)) {
    const { 0: whole, 1: slash, 2: name, index } = found;
    if (name === undefined) {
      markup.lastIndex = xml.indexOf(ENDINGS[whole] ?? '', markup.lastIndex) + 1 || xml.length;
      continue;
    }
    if (!slash) {
      if (depth === OBJECT_DEPTH - 1) list = name;
      if (depth === OBJECT_DEPTH) start = OBJECT_PATHS.has(`${list}/${name}`) ? index : -1;
      depth++;
    }
    if ((slash || whole.endsWith('/>')) && --depth === OBJECT_DEPTH && start >= 0)
      spans.push({ start, end: markup.lastIndex });
  }
  return spans;
}
