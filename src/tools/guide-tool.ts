import * as z from 'zod';
import { ModelwrightError } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import { didYouMean } from '../common/near-name.js';
import { quote } from '../common/text.js';
import { offset } from './data/shared.js';
import { sizeOf, textThatFits } from './reply-size.js';
import { argumentsOf, defineTool, type Resource, type Tool } from './tool.js';

export const GUIDE_TOOL = 'read_guide';

const MOST_NAMES = 100;

/** `mdl` for `modelwright://guide/mdl`, and `flow/start` for `flow://guide/start`. A link's `mdl.md#roles` is `mdl` too. */
export const guideName = (uriOrLink: string): string =>
  uriOrLink
    .toLowerCase()
    .replace(/:\/\/\w+\//, '/')
    .replace(/^modelwright\/|(\.md)?(#.*)?$/g, '');

/** Whole guides while they fit. Only a guide that is longer than a reply comes in parts. */
async function pageOf(wanted: readonly Resource[], start: number): Promise<object> {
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
      const all = new Map(served.resources(caller).map((guide) => [guideName(guide.uri), guide]));
      if (names.length === 0) return { guides: [...all].map(([name, { description }]) => ({ name, description })) };
      const asked = [...new Set(names.map(guideName))];
      const found = asked.flatMap((name) => all.get(name) ?? []);
      const unknown = asked.filter((name) => !all.has(name));
      if (unknown.length === 0) return pageOf(found, offset);
      const faults = unknown.map((name) => `There is no guide ${quote(name)}.${didYouMean(name, all.keys())}`);
      const note = `${faults.join(' ')} The guides: ${[...all.keys()].join(', ') || 'none'}.`;
      if (found.length === 0) throw new ModelwrightError('NOT_FOUND', note);
      return { ...(await pageOf(found, offset)), note };
    },
  });
