import { catchProblem } from '../problems.js';
import type { ArgumentBinder } from './bind-side.js';
import { bindXPath } from './bind-xpath.js';
import type { Domain } from './domain.js';
import type { Entity } from './elements.js';
import { type ModelReference, toElement } from './references.js';
import { simpleParts, type XPath, type XPathTerm } from './xpath.js';

/** Every name in the XPath that can be resolved without knowing its variables. */
export function xpathReferences(domain: Domain, entity: Entity, xpath: XPath): ModelReference[] {
  const found = new Map<number, ModelReference>();
  const note = (reference: ModelReference): void => void found.set(reference.written.at.offset, reference);
  const value = (term: XPathTerm): { index: number } => {
    const constant = term.kind === 'constant' && domain.model.find('constant', term.name.text);
    if (constant) note(toElement(constant, term.name, 'xpath'));
    return { index: 0 };
  };
  const outside: ArgumentBinder = { value, condition: () => ({ index: 0 }) };
  for (const part of simpleParts(xpath)) {
    catchProblem(
      () => bindXPath(domain, entity, part, { outside, note }),
      () => {},
    );
  }
  return [...found.values()];
}
