import type { Element } from '../model/elements.js';
import type { Model } from '../model/model.js';
import { printElement } from '../print/print-element.js';

export interface ElementChange {
  readonly action: 'Created' | 'Modified' | 'Dropped';
  /** The element after the change or, if it is dropped, before it. */
  readonly element: Element;
  /** The element before the change, if it is modified. */
  readonly previous?: Element;
}

function isSame(a: Element, b: Element): boolean {
  return printElement(a) === printElement(b) && [...a.memberIds].every(([key, id]) => b.memberIds.get(key) === id);
}

/** The difference between two models. Elements are matched by id: a name dropped and made again is another element. */
export function planChanges(before: Model, after: Model): ElementChange[] {
  const changes: ElementChange[] = [];
  for (const element of before.notIn(after)) if (!after.byId(element.id)) changes.push({ action: 'Dropped', element });
  for (const element of after.notIn(before)) {
    const previous = before.byId(element.id);
    if (!previous || !isSame(previous, element))
      changes.push({ action: previous ? 'Modified' : 'Created', element, previous });
  }
  return changes;
}

export function describeChange({ action, element: { kind, name }, previous }: ElementChange): string {
  const isRenamed = previous && previous.name.text !== name.text;
  return isRenamed ? `Renamed ${kind}: ${previous.name.text} to ${name.text}` : `${action} ${kind}: ${name.text}`;
}

/** The element before the change and after it. */
export function sidesOf({ action, element, previous }: ElementChange): [before?: Element, after?: Element] {
  return action === 'Dropped' ? [element, undefined] : [previous, element];
}
