import { STORED_WHEN_USED } from '../built-ins.js';
import { isOnlyStored } from '../model/kinds.js';
import { printElement } from '../print/print-element.js';
import type { PendingModel } from './pending-model.js';

/** Gives tables to the System entities that the script has begun to use. */
export function storeUsedBuiltIns(pending: PendingModel): void {
  const { model } = pending;
  const changed = [...pending.changedAt].flatMap(([id, at]) => {
    const element = model.byId(id);
    return element && !isOnlyStored(element.kind) ? { text: printElement(element), at } : [];
  });
  for (const group of STORED_WHEN_USED) {
    // The names of a group's associations start with those of its entities.
    const mention = new RegExp(`\\b${group[0]?.replace('.', '\\.')}`, 'i');
    const { at } = changed.find(({ text }) => mention.test(text)) ?? {};
    if (!at) continue;
    for (const entity of group.map((name) => pending.domain.builtIn(name))) {
      if (!entity.persistent) pending.store({ ...entity, persistent: true }, at);
    }
  }
}
