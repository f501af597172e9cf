// The names of the default pages for workflows. A page of the model that has such a name takes the default one's place.

import { compareText, moduleOfName } from '../../../common/text.js';
import type { Element } from '../../model/elements.js';
import type { Model } from '../../model/model.js';

const INBOX = '.Inbox_Default';

const asPage = (model: Model, name: string): string =>
  (model.named(name)?.kind ?? 'page') === 'page' ? name : `${name}_Page`;

/** Undefined in a model without workflows. */
export function inboxPageName(model: Model): string | undefined {
  const [first] = model
    .all('workflow')
    .map(({ name }) => moduleOfName(name.text))
    .sort(compareText);
  if (first === undefined) return undefined;
  return model.all('page').find(({ name }) => name.text.endsWith(INBOX))?.name.text ?? asPage(model, first + INBOX);
}

export const taskPageName = (model: Model, workflow: Element<'workflow'>, step: string): string =>
  asPage(model, `${workflow.name.text}_${step.replace(/\W/g, '_')}_Task`);
