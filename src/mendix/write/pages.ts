import { isDeepStrictEqual } from 'node:util';
import { type Holder, propertyOf, widgetsIn } from '../../mdl/pages/tree.js';
import { OUTLINE } from '../decode/pages/outline.js';
import { IMPORTED } from '../decode/pages/page.js';
import { PageEncoder } from '../encode/page.js';
import type { Part } from '../part.js';
import { differences } from './compare.js';
import { PageDraft } from './page-draft.js';
import { type PageEdit, pageEdits } from './page-edits.js';
import { type ChangeOf, type PlanContext, type StudioEdit, type Task, unfixable } from './task.js';

/** Mendix keeps no name for these. */
const NAMELESS = ['row', 'column', 'placeholder', 'controlbar', 'template', 'content', 'filter', 'emptyplaceholder'];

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

/** Whether the script changes the order of the named widgets, and the page has the new one. */
function hasNewOrder(draft: PageDraft, before: Holder, after: Holder): boolean {
  const [was = [], wanted = []] = [before, after].map((page) =>
    widgetsIn(page).flatMap(({ kind, name }) => (name && !NAMELESS.includes(kind) ? name.text.toLowerCase() : [])),
  );
  const known = new Set([...was, ...wanted]);
  return (
    !isDeepStrictEqual(was, wanted) &&
    isDeepStrictEqual(
      draft.names().filter((name) => known.has(name)),
      wanted,
    )
  );
}

function unkept(draft: PageDraft, { added = [], address }: PageEdit): StudioEdit[] {
  return added.flatMap((json) => {
    const [first] = json.name ? differences(draft.named(json.name)?.json, json) : [];
    return first ? { ...unfixable(`the widget ${json.name}`, address.at), detail: first.path } : [];
  });
}

/** Sends the page back as the server gave it, except for what the operations name. */
function alteredPage(
  change: ChangeOf<'page'>,
  before: ChangeOf<'page'>['element'],
  planning: PlanContext,
): Task['next'] {
  const what = `the page ${change.element.name.text}`;
  const edits = pageEdits(change, before, planning);
  const held = planning.live(change.document);
  const draftOf = (live: Part): PageDraft => new PageDraft(live, planning.language);
  const attempt = (live: Part) => {
    const draft = draftOf(live);
    // Made twice, edits could wrap a widget twice or move it on.
    const isArranged = (planning.isRepeat || live !== held) && hasNewOrder(draft, before, change.element);
    return {
      content: draft.json,
      failed: edits.find((edit) => (edit.keepsOrder || !isArranged) && !edit.apply(draft)),
    };
  };
  const { address } = (held && attempt(held).failed) ?? {};
  if (address) planning.need('unread-parts', address.at, `This change at ${address.text}`);
  if (/[[,]"\.\.\."/.test(JSON.stringify(held?.json)))
    planning.need('unread-parts', change.at, `A page that the server gives only in part`);
  return (live: Part | undefined): StudioEdit[] => {
    const { content, failed } = live ? attempt(live) : {};
    if (!live || !content || failed) return [unfixable(what, failed?.address.at)];
    const draft = draftOf(live);
    if (!isDeepStrictEqual(content, draft.json)) return [{ kind: 'page', what, content }];
    // Only what this run has added is checked: a person may have changed what an earlier one did.
    return live === held ? [] : edits.flatMap((edit) => unkept(draft, edit));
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
