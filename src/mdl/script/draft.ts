import { isBuiltIn, isInSystem } from '../built-ins.js';
import { Domain } from '../model/domain.js';
import { bareName, type Definition, type Element, type Entity, memberNames, moduleOf } from '../model/elements.js';
import { Model } from '../model/model.js';
import { printDefinition, printElement } from '../print/print-element.js';
import { bareKey, Problem, type Problems } from '../problems.js';
import type { Span, Written } from '../source.js';
import { withoutMember } from './access.js';

export type Outcome = 'Created' | 'Modified' | 'Unchanged';

/** The model as a script has left it so far, and what the checks at the end need to know about the way there. */
export class Draft {
  readonly model: Model;
  readonly problems: Problems;
  /** Where each name went out of the model, by `bareKey`: the place to report whatever still uses it. */
  readonly removals = new Map<string, Span>();
  /** Names that a grant or revoke listed. Rules do not keep them all, yet a misspelt one must be an error. */
  readonly mentions: { entity: Entity; roles: readonly Written[]; members: readonly Written[] }[] = [];
  /** By the demo user's name. */
  readonly passwords = new Map<string, string>();
  readonly #newId: () => string;
  #domain: Domain | undefined;

  constructor(base: Model, problems: Problems, newId: () => string) {
    this.model = new Model(base);
    this.problems = problems;
    this.#newId = newId;
  }

  get domain(): Domain {
    this.#domain ??= new Domain(this.model);
    return this.#domain;
  }

  /** Makes the definition the element of its name, which keeps the identity and the spelling that it had. */
  put(definition: Definition, at: Span): Outcome {
    const previous = this.model.find(definition.kind, definition.name.text);
    const name = { text: previous?.name.text ?? this.#nameInModule(definition), at: definition.name.at };
    const keys = memberNames(definition).map(({ text }) => text.toLowerCase());
    const memberIds = new Map(keys.map((key) => [key, previous?.memberIds.get(key) ?? this.#newId()]));
    const element: Element = { ...definition, name, id: previous?.id ?? this.#newId(), memberIds };
    if (previous && printElement(previous) === printElement(element)) return 'Unchanged';
    if (isInSystem(element) && !(previous && printDefinition(previous) === printDefinition(element))) {
      const message = `The System module is built in, so ${name.text} cannot be ${previous ? 'changed' : 'added to it'}.`;
      throw new Problem('built-in', at, `${message} Extend its entities from a module of your own.`);
    }
    this.#store(element);
    if (previous) this.#forgetLostMembers(previous, element, at);
    return previous ? 'Modified' : 'Created';
  }

  remove(element: Element, at: Span): void {
    if (isBuiltIn(element))
      throw new Problem('built-in', at, `${element.name.text} is built in and cannot be dropped.`);
    this.model.remove(element.kind, element.name.text);
    this.#domain = undefined;
    this.removals.set(bareKey(element.name.text), at);
    if (element.kind === 'association') this.#forgetMember(element.from, element.name.text, at);
  }

  #store(element: Element): void {
    this.model.put(element);
    this.#domain = undefined;
  }

  /** Any create makes its missing module. */
  #nameInModule(definition: Definition): string {
    const { text, at } = definition.name;
    const module = moduleOf(definition);
    if (module === undefined) return text;
    const existing = this.model.find('module', module);
    if (!existing) this.put({ kind: 'module', name: { text: module, at } }, at);
    return `${existing?.name.text ?? module}.${bareName(text)}`;
  }

  #forgetLostMembers(previous: Element, next: Element, at: Span): void {
    const lost = [...previous.memberIds.keys()].filter((key) => !next.memberIds.has(key));
    if (previous.kind === 'entity' && next.kind === 'entity') {
      const switchedOff = previous.systemMembers.filter((member) => !next.systemMembers.includes(member));
      for (const name of [...lost, ...switchedOff]) this.#forgetMember(next.name, name, at);
    } else if (previous.kind === 'association') {
      this.#forgetMember(previous.from, previous.name.text, at);
    }
  }

  /** Clears a member from the entity and its specializations, wherever the name no longer means anything. */
  #forgetMember(entityName: Written, memberName: string, at: Span): void {
    const entity = this.model.find('entity', entityName.text);
    const { domain } = this;
    const affected = entity ? domain.family(entity).filter((one) => !domain.member(one, bareName(memberName))) : [];
    if (affected.length > 0) this.removals.set(bareKey(memberName), at);
    for (const one of affected) {
      const pruned = withoutMember(one, memberName);
      // An index that this very statement declares on the member is a mistake to report, not to tidy away.
      const declaredHere = one.name.at.source === at.source && one.name.at.offset > at.offset;
      this.#store(declaredHere ? { ...pruned, indexes: one.indexes } : pruned);
    }
  }
}
