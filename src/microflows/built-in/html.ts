import { characterEntitiesHtml4 } from 'character-entities-html4';
import { type Handler, Parser } from 'htmlparser2';
import { FilterXSS } from 'xss';
import { escapeHtml } from '../../common/html.js';
import { overLimit } from '../../common/limits.js';
import type { Run } from '../../run/index.js';
import { checkTextLength } from '../expressions/limits.js';
import { BUILT_IN_LIMITS } from './limits.js';
import { partsOf } from './long-text.js';

const ENTITIES = new Map(Object.entries(characterEntitiesHtml4).map(([name, character]) => [character, `&${name};`]));

/** Writes every character that has a name in HTML 4 by that name. */
export const encodeHtml = (text: string): string =>
  text.replace(/["&<>\u00a0-\u2666]/g, (one) => ENTITIES.get(one) ?? one);

/** What to write for each part of a document. Every tag that opens is also closed. */
interface Rewrite {
  text(text: string): string;
  open?(name: string, attributes: Record<string, string>): string;
  close?(name: string): string;
}

/** The content of these is not text that a reader sees. */
const HIDDEN = new Set([
  'script',
  'style',
  'iframe',
  'object',
  'applet',
  'noscript',
  'noembed',
  'noframes',
  'template',
]);

async function rewrite(run: Run, html: string, { text, open, close }: Rewrite, decodeEntities = true): Promise<string> {
  let [result, depth, hidden] = ['', 0, 0];
  const handler: Partial<Handler> = {
    onopentag(name, attributes) {
      // The parser's work for a tag grows with the depth.
      if (++depth > BUILT_IN_LIMITS.htmlDepth)
        throw overLimit('The HTML is nested too deeply', BUILT_IN_LIMITS.htmlDepth);
      if (hidden > 0 || HIDDEN.has(name)) hidden++;
      else result += open?.(name, attributes) ?? '';
    },
    ontext(content) {
      if (hidden === 0) result += text(content);
    },
    onclosetag(name) {
      depth--;
      if (hidden > 0) hidden--;
      else result += close?.(name) ?? '';
    },
  };
  const parser = new Parser(handler, { decodeEntities });
  for await (const part of partsOf(run, html)) {
    parser.write(part);
    checkTextLength(result.length);
  }
  parser.end();
  return result;
}

/** The text as it was written, without any tag. */
export const stripTags = (run: Run, html: string): Promise<string> =>
  rewrite(run, html, { text: (text) => text.replaceAll('<', '&lt;') }, false);

const words = (text: string): string[] => text.split(' ');

const ENDS_LINE = new Set(
  words('blockquote br center dd dir div dl dt form h1 h2 h3 h4 h5 h6 hr li menu ol p pre td th title ul'),
);

/** White space collapses as a browser shows it, and each block ends a line. */
export function toPlainText(run: Run, html: string): Promise<string> {
  let [isLineStart, owesSpace, preformatted] = [true, false, 0];
  const startLine = (name: string, step: number): boolean => {
    if (name === 'pre') preformatted += step;
    if (ENDS_LINE.has(name)) [isLineStart, owesSpace] = [true, false];
    return ENDS_LINE.has(name);
  };
  return rewrite(run, html, {
    text: (text) =>
      preformatted > 0
        ? text
        : text.replace(/([ \t\r\n\f]+)|[^ \t\r\n\f]+/g, (word, space?: string) => {
            const written = space ? '' : owesSpace ? ` ${word}` : word;
            isLineStart &&= Boolean(space);
            owesSpace = Boolean(space) && !isLineStart;
            return written;
          }),
    open(name) {
      startLine(name, 1);
      return '';
    },
    close: (name) => (startLine(name, -1) ? '\r\n' : ''),
  });
}

const tags = (names: string, attributes = ''): [string, string[]][] =>
  words(names).map((name) => [name, attributes ? words(attributes) : []]);

/** The elements and attributes of the OWASP sanitizer's policies of these names. */
const POLICIES = {
  BLOCKS: tags('p div h1 h2 h3 h4 h5 h6 ul ol li blockquote'),
  FORMATTING: tags('b i font s u o sup sub ins del strong strike tt code big small br span em'),
  IMAGES: tags('img', 'alt src border height width'),
  LINKS: tags('a', 'href'),
  STYLES: [],
  TABLES: [
    ...tags('table', 'summary align valign'),
    ...tags('tr td th colgroup col thead tbody tfoot', 'align valign'),
    ...tags('caption'),
  ],
};

/** None of these can load anything, or, without a negative length, lay an element over the page around it. */
const STYLE = new RegExp(
  '^(color|background-color|font(-(family|size|style|variant|weight))?|text-(align|decoration|indent|transform)|' +
    '(line|min|max)-height|(min-|max-)?width|height|(letter|word|border)-spacing|white-space|vertical-align|direction|' +
    'list-style-type|border-(collapse|radius)|(margin|padding)(-(top|right|bottom|left))?|' +
    'border(-(top|right|bottom|left))?(-(color|style|width))?)$',
);

const isSafeStyle = (name: string, value: string): boolean =>
  STYLE.test(name) && !/[^\w\s#%.,'"-]|-[\d.]/.test(value.replace(/\b(rgb|hsl)a?\([\d\s.,%]*\)/g, ''));

const hasSafeScheme = (url: string): boolean =>
  ['http:', 'https:', 'mailto:'].includes(
    URL.canParse(url, 'https://host') ? new URL(url, 'https://host').protocol : '',
  );

const VOID = new Set(['br', 'img', 'col']);

/** Keeps what the policies allow. The parser balances the tags, and the filter then judges each opening tag. */
export function sanitize(run: Run, html: string, policies: readonly (keyof typeof POLICIES)[]): Promise<string> {
  const style = policies.includes('STYLES') ? ['style'] : [];
  const allowed = new Map(
    policies.flatMap((policy) => POLICIES[policy]).map(([name, own]) => [name, [...own, ...style]]),
  );
  const filter = new FilterXSS({
    whiteList: Object.fromEntries(allowed),
    css: {
      whiteList: {},
      onIgnoreAttr: (name: string, value: string) => (isSafeStyle(name, value) ? `${name}:${value}` : ''),
    },
    // The filter's own test refuses a relative address without a leading dot, and lets more schemes through.
    onTagAttr: (_, name, value) => (name === 'href' || name === 'src' ? `${name}="${value}"` : undefined),
  });
  const kept: boolean[] = [];
  return rewrite(run, html, {
    text: escapeHtml,
    open(name, given) {
      const attributes = (allowed.get(name) ?? []).flatMap((key) => {
        const value = given[key];
        const isUnsafe = value === undefined || ((key === 'href' || key === 'src') && !hasSafeScheme(value));
        if (isUnsafe) return [];
        const { htmlAttributeCharacters: most } = BUILT_IN_LIMITS;
        if (value.length > most) throw overLimit('An attribute in the HTML has too many characters', most);
        return ` ${key}="${escapeHtml(value)}"`;
      });
      const isKept = allowed.has(name) && (attributes.length > 0 || (name !== 'a' && name !== 'img'));
      kept.push(isKept);
      if (!isKept) return '';
      const tag = filter.process(`<${name}${attributes.join('')}${VOID.has(name) ? ' /' : ''}>`);
      return name === 'a' ? `${tag.slice(0, -1)} rel="nofollow">` : tag;
    },
    close: (name) => (kept.pop() && !VOID.has(name) ? `</${name}>` : ''),
  });
}
