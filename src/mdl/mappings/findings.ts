import { cached } from '../../common/collections.js';
import { memoizeByObject } from '../../common/memoize.js';
import type { Domain } from '../model/domain.js';
import type { Element, ElementKind } from '../model/elements.js';
import { type ModelReference, toElement } from '../model/references.js';
import { catchProblem, Problem } from '../problems.js';
import type { LocatedText, Span } from '../source.js';
import type { BoundDocument, Unusable } from './bound.js';

export const invalid = (at: Span, message: string): Problem => new Problem('invalid-definition', at, message);

export const unusable = (what: string): Unusable => ({ kind: 'unusable', what });

/** Collects the problems and references of one document while it is bound. */
export class Findings {
  readonly errors: Problem[] = [];
  readonly warnings: Problem[] = [];
  readonly references: ModelReference[] = [];

  constructor(readonly domain: Domain) {}

  /** Runs `work`, and collects the problem if it throws one. */
  attempt<T>(work: () => T): T | undefined {
    let result: T | undefined;
    catchProblem(
      () => {
        result = work();
      },
      (problem) => this.errors.push(problem),
    );
    return result;
  }

  require<Kind extends ElementKind>(kind: Kind, name: LocatedText, use: string): Element<Kind> {
    const element = this.domain.model.require(kind, name);
    this.references.push(toElement(element, name, use));
    return element;
  }
}

/** Makes a function that binds a document once for each model. It never throws: a faulty document is `unusable`. */
export function binderOf<Kind extends ElementKind, Tree>(
  bind: (findings: Findings, element: Element<Kind>) => Tree | Unusable | undefined,
): (domain: Domain, element: Element<Kind>) => BoundDocument<Tree> {
  const cacheOf = memoizeByObject((_: Domain) => new WeakMap<Element<Kind>, BoundDocument<Tree>>());
  const bindAnew = (domain: Domain, element: Element<Kind>): BoundDocument<Tree> => {
    const findings = new Findings(domain);
    const bound = findings.attempt(() => bind(findings, element));
    const { errors, warnings, references } = findings;
    const subject = `the ${element.kind} ${element.name.text}`;
    const isExcluded = 'excluded' in element && element.excluded;
    const tree = isExcluded
      ? unusable(`${subject}, which is excluded`)
      : errors.length > 0 || !bound
        ? unusable(`${subject}, which has an error`)
        : bound;
    return { tree, errors, warnings, references };
  };
  return (domain, element) => cached(cacheOf(domain), element, () => bindAnew(domain, element));
}
