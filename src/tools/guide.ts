import { readdir, readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { PACKAGE_ROOT } from '../common/package.js';
import type { Resource } from './tool.js';

const DOCS = join(PACKAGE_ROOT, 'docs');
const GUIDES = 'guides/';

export const GUIDE_URI = 'modelwright://guide/';
export const MANUAL = 'manual/';

export type Readable = Pick<Resource, 'uri' | 'text'>;

/** Code, in which a link is only text, or else a link to another file. */
const CODE_OR_LINK = /```.*?```|`[^`\n]*`|\[([^\][]*)\]\((?!\w+:)([^)#]+)(#[^)]*)?\)/gs;

const nameOf = (file: string): string => MANUAL + file.replace(/\.md$/, '');

/** Reads a file of `docs`. Its links lead to names that `read_guide` takes, and one to anything else is left as its text. */
async function read(file: string, linkTo: (file: string) => string): Promise<string> {
  const page = await readFile(join(DOCS, file), 'utf8');
  return page.replace(CODE_OR_LINK, (code: string, text: string, path: string | undefined, anchor = '') => {
    if (path === undefined) return code;
    const target = posix.join(posix.dirname(file), path);
    return target.endsWith('.md') && !target.startsWith('..') ? `[${text}](${linkTo(target)}${anchor})` : text;
  });
}

export const manualPage = (file: string) => (): Promise<string> => read(file, nameOf);

/** The short guides are served together, so they name each other as they are listed. */
export const shortGuide = (name: string) => (): Promise<string> =>
  read(`${GUIDES}${name}.md`, (file) => (file.startsWith(GUIDES) ? posix.basename(file, '.md') : nameOf(file)));

/** The manual's pages, to which the guides link. They are too many to list among the resources. */
export async function manualPages(): Promise<Readable[]> {
  const files = (await readdir(DOCS, { recursive: true })).map((file) => file.replaceAll('\\', '/'));
  return files
    .filter((file) => file.endsWith('.md'))
    .sort()
    .map((file) => ({ uri: GUIDE_URI + nameOf(file), text: manualPage(file) }));
}

/** Code, in which `#` starts no heading, or else a heading. */
const CODE_OR_HEADING = /^```.*?^```|^(#+) ([^\n]*)/gms;

const anchorOf = (heading: string): string =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');

/** The section that a link's anchor names, with its subsections. A page that has no such section comes whole. */
export function sectionOf(page: string, anchor: string): string {
  const headings = [...page.matchAll(CODE_OR_HEADING)].flatMap(({ 1: marks, 2: title = '', index }) =>
    marks ? { level: marks.length, anchor: anchorOf(title), index } : [],
  );
  const start = headings.find((one) => one.anchor === anchor);
  if (!start) return page;
  return page.slice(
    start.index,
    headings.find(({ level, index }) => index > start.index && level <= start.level)?.index,
  );
}
