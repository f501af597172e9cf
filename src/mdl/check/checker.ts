import { Unfit } from '../../common/scalar.js';
import type { Domain } from '../model/domain.js';
import type { Attribute, Entity } from '../model/elements.js';
import { readDefault } from '../model/values.js';
import { bareKey, catchProblem, Problem, unknownName } from '../problems.js';
import type { Draft } from '../script/draft.js';
import type { Written } from '../source.js';

/** Reports the problems of one element, or of one of its rules. */
export class Checker {
  readonly domain: Domain;
  readonly #draft: Draft;
  /** Such as "entity Shop.Order". */
  readonly #subject: () => string;

  constructor(draft: Draft, subject: () => string) {
    this.domain = draft.domain;
    this.#draft = draft;
    this.#subject = subject;
  }

  about(subject: () => string): Checker {
    return new Checker(this.#draft, subject);
  }

  /** A fault in text that the script did not write is the script's doing, and is reported where it removed the name. */
  error(problem: Problem): void {
    const { problems, removals } = this.#draft;
    const { at, missing } = problem;
    const removedAt = missing === undefined ? undefined : removals.get(bareKey(missing))?.at;
    if (removedAt && (at?.source.stored || at?.source !== removedAt.source || at.offset < removedAt.offset)) {
      problems.error(new Problem('in-use', removedAt, `${missing} is still used by the ${this.#subject()}.`, missing));
    } else if (at?.source.stored) {
      const message = (): string => `The script would break the ${this.#subject()}: ${problem.text}`;
      problems.error(new Problem('in-use', undefined, message, missing));
    } else {
      problems.error(problem);
    }
  }

  warn(problem: Problem): void {
    this.#draft.problems.warn(problem);
  }

  attempt(check: () => void): void {
    catchProblem(check, (problem) => this.error(problem));
  }
}

export function checkUnique(checker: Checker, names: readonly Written[], complaint: string): void {
  const seen = new Set<string>();
  for (const { text, at } of names) {
    if (seen.has(text.toLowerCase())) checker.error(new Problem('duplicate-name', at, `${complaint} ${text}.`));
    seen.add(text.toLowerCase());
  }
}

export function requireMember(domain: Domain, entity: Entity, name: Written): void {
  if (domain.member(entity, name.text)) return;
  throw unknownName('member', name, () => domain.members(entity).map((one) => one.name), ` of ${entity.name.text}`);
}

export function checkTypeAndDefault(domain: Domain, typed: Pick<Attribute, 'name' | 'type' | 'defaultValue'>): void {
  const { name, type, defaultValue } = typed;
  if (type.name === 'Enumeration') {
    if (
      !domain.model.find('enumeration', type.enumeration.text) &&
      domain.model.find('entity', type.enumeration.text)
    ) {
      const message = `${type.enumeration.text} is an entity, not a type. Link entities with "create association".`;
      throw new Problem('invalid-definition', type.enumeration.at, message);
    }
    domain.model.require('enumeration', type.enumeration);
  }
  const value = defaultValue && readDefault(domain, typed, new Date());
  if (value instanceof Unfit)
    throw new Problem('invalid-definition', defaultValue?.at, value.about(`The default of ${name.text}`));
}
