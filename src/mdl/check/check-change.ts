import type { Diagnostic } from '../../common/diagnostic.js';
import { Domain } from '../model/domain.js';
import { type Element, memberNames, moduleOf } from '../model/elements.js';
import type { Model } from '../model/model.js';
import { bareKey, Problem, Problems } from '../problems.js';
import { differencesOf } from './affected-elements.js';
import { checkModel } from './check-model.js';

const namesIn = (element: Element | undefined): string[] =>
  element ? [element.name, ...memberNames(element)].map(({ text }) => bareKey(text)) : [];

/**
 * Checks a model that did not come from a script, such as a revert's. `base` is the valid model that it will replace.
 */
export function checkChange(base: Model, next: Model, flows: readonly string[] = []): Diagnostic[] {
  const problems = new Problems([]);
  const differences = differencesOf(base, next);
  const lost = differences.flatMap(({ before, after }) => {
    const kept = new Set(namesIn(after));
    return namesIn(before).filter((name) => !kept.has(name));
  });
  const removals = new Map(lost.map((name) => [name, { at: undefined }]));
  for (const element of differences.length > 0 ? next.elements() : []) {
    const module = moduleOf(element);
    if (module === undefined || next.find('module', module)) continue;
    const message = `The module ${module} is still used by the ${element.kind} ${element.name.text}.`;
    problems.error(new Problem('in-use', undefined, message));
  }
  checkModel({ base, model: next, domain: new Domain(next), problems, flows, removals, changedAt: new Map() });
  problems.throwIfFailed();
  return problems.diagnostics();
}
