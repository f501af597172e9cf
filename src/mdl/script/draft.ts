import { cached } from '../../common/collections.js';
import { sameName } from '../../common/text.js';
import { isBuiltIn, isInSystem } from '../built-ins.js';
import { Domain } from '../model/domain.js';
import { bareName, type Definition, type Element, type Entity, memberNames, moduleOf } from '../model/elements.js';
import { Model } from '../model/model.js';
import { printDefinition, printElement } from '../print/print-element.js';
import { bareKey, Problem, type Problems } from '../problems.js';
import type { Span, Written } from '../source.js';
import type { AccessStatement } from '../syntax/statements.js';
import { withoutRightsTo } from './access.js';

export type Outcome = 'Created' | 'Modified' | 'Unchanged';

export interface Removal {
  /** The place to report whatever still uses the name. */
  readonly at: Span;
  /** How many of the script's mentions came before it. */
  readonly mentionsBefore: number;
}

/** The entity that lost each member, and the member's name. */
function lostMembers(previous: Element, next: Element | undefined): [entity: string, member: string][] {
  if (previous.kind === 'association') {
    const stays = next?.kind === 'association' && sameName(next.from.text, previous.from.text);
    return stays ? [] : [[previous.from.text, previous.name.text]];
  }
  if (previous.kind !== 'entity' || next?.kind !== 'entity') return [];
  return [
    ...[...previous.memberIds.keys()].filter((key) => !next.memberIds.has(key)),
    ...previous.systemMembers.filter((member) => !next.systemMembers.includes(member)),
  ].map((member) => [next.name.text, member]);
}

function withoutIndexColumn(entity: Entity, memberName: string): Entity {
  const key = bareKey(memberName);
  const indexes = entity.indexes.map((index) => index.filter(({ attribute }) => bareKey(attribute.text) !== key));
  return { ...entity, indexes: indexes.filter((index) => index.length > 0) };
}

/** The model as a script has left it so far, and what the checks at the end need to know about the way there. */
export class Draft {
  readonly model: Model;
  readonly problems: Problems;
  /** The names that went out of the model, by `bareKey`. */
  readonly removals = new Map<string, Removal>();
  /** Names that a grant or revoke listed. Rules do not keep them all, yet a misspelt one must be an error. */
  readonly mentions: { entity: Entity; roles: readonly Written[]; members: readonly Written[] }[] = [];
  /** Grants and revokes that came before their entity, by its name in lower case. */
  readonly waitingAccess = new Map<string, AccessStatement[]>();
  /** By the demo user's name. */
  readonly passwords = new Map<string, string>();
  /** By element id: the ids of the members that a definition left out, kept in case the script adds them again. */
  readonly #leftOutIds = new Map<string, Map<string, string>>();
  readonly #leftOut: [entity: string, member: string][] = [];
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

  /**
   * Makes the definition the element of its name, which keeps the identity and the spelling that it had.
   *
   * A member that is `dropped` is gone at once, with its rights and index columns. One that is only `left out` goes at
   * the end of the script: scripts are run again, and a later statement often adds what the first definition lacks.
   */
  put(definition: Definition, at: Span, missingMembers: 'dropped' | 'left out' = 'dropped'): Outcome {
    const previous = this.model.find(definition.kind, definition.name.text);
    const name = { text: previous?.name.text ?? this.#nameInModule(definition), at: definition.name.at };
    const keys = memberNames(definition).map(({ text }) => text.toLowerCase());
    const leftOutIds = previous && this.#leftOutIds.get(previous.id);
    const memberIds = new Map(
      keys.map((key) => [key, previous?.memberIds.get(key) ?? leftOutIds?.get(key) ?? this.#newId()]),
    );
    const element: Element = { ...definition, name, id: previous?.id ?? this.#newId(), memberIds };
    if (previous && printElement(previous) === printElement(element)) return 'Unchanged';
    if (isInSystem(element) && !(previous && printDefinition(previous) === printDefinition(element))) {
      const message = `The System module is built in, so ${name.text} cannot be ${previous ? 'changed' : 'added to it'}.`;
      throw new Problem('built-in', at, `${message} Extend its entities from a module of your own.`);
    }
    this.#store(element);
    if (!previous) return 'Created';
    if (missingMembers === 'left out') this.#leaveOut(previous, element, at);
    else this.#dropMembers(previous, element, at);
    return 'Modified';
  }

  remove(element: Element, at: Span): void {
    if (isBuiltIn(element))
      throw new Problem('built-in', at, `${element.name.text} is built in and cannot be dropped.`);
    this.model.remove(element.kind, element.name.text);
    this.#domain = undefined;
    this.#noteRemoval(element.name.text, at);
    this.#dropMembers(element, undefined, at);
  }

  /** What a query sees: the model as it would be if the script ended here. */
  preview(): Domain {
    return this.#leftOut.length === 0 ? this.domain : new Domain(this.#pruneLeftOut(new Model(this.model)));
  }

  finish(): void {
    for (const { entity } of [...this.waitingAccess.values()].flat()) {
      this.problems.attempt(() => this.model.require('entity', entity));
    }
    this.#pruneLeftOut(this.model);
    this.#domain = undefined;
  }

  /** Takes the rights to the members that were left out and have not come back. */
  #pruneLeftOut(model: Model): Model {
    const orphaned = this.#leftOut.flatMap(([entity, member]) =>
      this.#lacking(entity, member).map(({ name }) => ({ name, member })),
    );
    for (const { name, member } of orphaned) model.put(withoutRightsTo(model.require('entity', name), member));
    return model;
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

  #noteRemoval(name: string, at: Span): void {
    this.removals.set(bareKey(name), { at, mentionsBefore: this.mentions.length });
  }

  #leaveOut(previous: Element, next: Element, at: Span): void {
    const ids = cached(this.#leftOutIds, previous.id, () => new Map<string, string>());
    for (const [key, id] of previous.memberIds) if (!next.memberIds.has(key)) ids.set(key, id);
    for (const [entity, member] of lostMembers(previous, next)) {
      this.#noteRemoval(member, at);
      this.#leftOut.push([entity, member]);
    }
  }

  #dropMembers(previous: Element, next: Element | undefined, at: Span): void {
    for (const key of previous.memberIds.keys()) this.#leftOutIds.get(previous.id)?.delete(key);
    for (const [entity, member] of lostMembers(previous, next)) {
      this.#noteRemoval(member, at);
      // A system member has no id to lose, so if it comes back its values do, and its rights must.
      const mayReturn = previous.kind === 'entity' && previous.systemMembers.some((one) => one === member);
      if (mayReturn) this.#leftOut.push([entity, member]);
      for (const one of this.#lacking(entity, member))
        this.#store(withoutIndexColumn(mayReturn ? one : withoutRightsTo(one, member), member));
    }
  }

  /** The entity and its specializations, where the member's name no longer means anything. */
  #lacking(entityName: string, memberName: string): Entity[] {
    const entity = this.model.find('entity', entityName);
    const { domain } = this;
    return entity ? domain.family(entity).filter((one) => !domain.member(one, bareName(memberName))) : [];
  }
}
