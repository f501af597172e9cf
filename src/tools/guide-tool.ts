import * as z from 'zod';
import { ModelwrightError } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import { didYouMean } from '../common/near-name.js';
import { quote } from '../common/text.js';
import { offset } from './data/shared.js';
import { MANUAL, manualPages, type Readable, sectionOf } from './guide.js';
import { sizeOf, textThatFits } from './reply-size.js';
import { argumentsOf, defineTool, type Tool } from './tool.js';

export const GUIDE_TOOL = 'read_guide';

const MOST_NAMES = 100;

/** `mdl` for `modelwright://guide/mdl`, and `flow/start` for `flow://guide/start`. A link's `mdl.md#roles` is `mdl#roles`. */
export const guideName = (uriOrLink: string): string =>
  uriOrLink
    .toLowerCase()
    .replace(/:\/\/\w+\//, '/')
    .replace(/^modelwright\/|\.md(?=#|$)/g, '');

/** Whole guides while they fit. Only a guide that is longer than a reply comes in parts. */
async function pageOf(wanted: readonly Readable[], start: number): Promise<object> {
  const names = wanted.map(({ uri }) => guideName(uri));
  const guides: { name: string; text: string }[] = [];
  let room: number = LIMITS.replyCharacters;
  for (const [index, guide] of wanted.entries()) {
    const rest = (await guide.text()).slice(index === 0 ? start : 0);
    if (index > 0 && sizeOf(rest) > room) return { guides, next: { names: names.slice(index) } };
    const text = textThatFits(rest, 0, room);
    guides.push({ name: guideName(guide.uri), text });
    if (text.length < rest.length) return { guides, next: { names, offset: start + text.length } };
    room -= sizeOf(text);
  }
  return { guides };
}

/** Many clients never show resources to their model. */
export const guideTool = (toolset: string): Tool =>
  defineTool({
    name: GUIDE_TOOL,
    title: 'Read guides',
    toolset,
    scope: 'any',
    effect: 'reads',
    description: 'Returns the named guides. Without names, lists them.',
    input: argumentsOf({ names: z.array(z.string()).max(MOST_NAMES).optional(), offset }),
    async handle({ names = [], offset = 0 }, { served, caller }) {
      const [guides, manual] = [served.resources(caller), await manualPages()];
      if (names.length === 0)
        return {
          guides: guides.map(({ uri, description }) => ({ name: guideName(uri), description })),
          manual: manual.map(({ uri }) => guideName(uri)),
        };
      const all = new Map([...guides, ...manual].map((guide) => [guideName(guide.uri), guide]));
      const find = (name: string): Readable | undefined => {
        const [page = '', anchor] = name.split('#');
        const guide = all.get(page);
        return guide && anchor
          ? { uri: `${guide.uri}#${anchor}`, text: async () => sectionOf(await guide.text(), anchor) }
          : guide;
      };
      const asked = [...new Set(names.map(guideName))];
      const found = asked.flatMap((name) => find(name) ?? []);
      const unknown = asked.filter((name) => !find(name)).map((name) => name.replace(/#.*/, ''));
      if (unknown.length === 0) return pageOf(found, offset);
      const faults = unknown.map(
        (name) =>
          `There is no guide ${quote(name)}.${all.has(MANUAL + name) ? ` Did you mean ${MANUAL}${name}?` : didYouMean(name, all.keys())}`,
      );
      const note = `${faults.join(' ')} The guides: ${guides.map(({ uri }) => guideName(uri)).join(', ') || 'none'}.`;
      if (found.length === 0) throw new ModelwrightError('NOT_FOUND', note);
      return { ...(await pageOf(found, offset)), note };
    },
  });
