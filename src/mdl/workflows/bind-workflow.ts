import { literal, STRING } from '../microflow/types.js';
import type { Domain } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import type { BoundWorkflow } from './bound.js';

/** Resolves a workflow against a model, and collects its errors. The result is kept for as long as the domain. */
export function bindWorkflow(_domain: Domain, element: Element<'workflow'>): BoundWorkflow {
  const { text } = element.name;
  return {
    element,
    cannotRun: 'Workflows are stored, and not run.',
    title: { text, parameters: [], value: literal(STRING, text) },
    steps: [],
    eventSubprocesses: [],
    handlers: [],
    errors: [],
    warnings: [],
    references: [],
  };
}
