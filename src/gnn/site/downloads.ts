import { groupBy } from '../../common/collections.js';
import { type Markup, markup } from '../markup.js';
import { linkTo } from './layout.js';

/** Groups the downloads by file extension. The first match wins. */
const GROUPS: readonly (readonly [RegExp, string])[] = [
  [/\.(validation|run)\.json$/, 'Results'],
  [/\.(py|jl)$/, 'Programs'],
  [/\.(svg|mmd)$/, 'Pictures'],
  [/\.wav$/, 'Sound'],
];

/** Lists the downloads. The link texts omit the slug that each name starts with. */
export function downloads(slug: string, names: readonly string[]): Markup {
  const groups = groupBy(names, (name) => GROUPS.find(([end]) => end.test(name))?.[1] ?? 'The model');
  const link = (name: string): Markup =>
    markup`<a href="${linkTo(slug, name)}" title="${name}">${name.slice(slug.length + 1)}</a>`;
  return markup`<dl class="files">${[...groups].map(([title, own]) => markup`<dt>${title}</dt><dd>${own.map(link)}</dd>`)}</dl>`;
}
