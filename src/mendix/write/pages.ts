import { isDeepStrictEqual } from 'node:util';
import { propertyOf } from '../../mdl/pages/tree.js';
import { OUTLINE } from '../decode/pages/outline.js';
import { IMPORTED } from '../decode/pages/page.js';
import { PageEncoder } from '../encode/page.js';
import type { Part } from '../part.js';
import { differences } from './compare.js';
import { PageDraft } from './page-draft.js';
import { pageEdits } from './page-edits.js';
import { type ChangeOf, type PlanContext, type StudioEdit, type Task, unfixable } from './task.js';

function wholePage({ element, at }: ChangeOf<'page'>, { after, need, widgetKeys }: PlanContext): Task['next'] {
  const subject = element.name.text;
  if (propertyOf(element, OUTLINE) || propertyOf(element, IMPORTED)) {
    need('read-pages', at, `The page ${subject}`);
    return () => [];
  }
  const content = new PageEncoder(after, element, widgetKeys, need).whole();
  return (live) => {
    const [first] = differences(live?.json, content);
    return first ? [{ kind: 'page', what: `the page ${subject}`, detail: first.path, content }] : [];
  };
}

/** Sends the page back as the server gave it, except for what the operations name. */
function alteredPage(
  change: ChangeOf<'page'>,
  before: ChangeOf<'page'>['element'],
  planning: PlanContext,
): Task['next'] {
  const what = `the page ${change.element.name.text}`;
  const edits = pageEdits(change, before, planning);
  const attempt = (live: Part) => {
    const draft = new PageDraft(live);
    return { content: draft.json, failed: edits.find((edit) => !edit.apply(draft)) };
  };
  const held = planning.live(change.document);
  const { address } = (held && attempt(held).failed) ?? {};
  if (address) planning.need('unread-parts', address.at, `This change at ${address.text}`);
  if (/[[,]"\.\.\."/.test(JSON.stringify(held?.json)))
    planning.need('unread-parts', change.at, `A page that the server gives only in part`);
  return (live: Part | undefined): StudioEdit[] => {
    const { content, failed } = live ? attempt(live) : {};
    if (!live || !content || failed) return [unfixable(what, failed?.address.at)];
    return isDeepStrictEqual(content, new PageDraft(live).json) ? [] : [{ kind: 'page', what, content }];
  };
}

export function pageTask(change: ChangeOf<'page'>, planning: PlanContext): Task {
  const { before, element, statements, at } = change;
  planning.need('pages', at, element.name.text);
  const isAltered = before && !statements.some(({ kind }) => kind === 'create');
  return {
    change,
    stage: 'pages',
    next: isAltered ? alteredPage(change, before, planning) : wholePage(change, planning),
  };
}
