import { cached } from '../../common/collections.js';
import { sameName } from '../../common/text.js';
import { isBuiltIn, isInSystem, STORED_WHEN_USED } from '../built-ins.js';
import { Domain, domainOf } from '../model/domain.js';
import {
  bareName,
  type Definition,
  type Element,
  type ElementKind,
  type Entity,
  memberNames,
  moduleOf,
} from '../model/elements.js';
import { isOnlyStored } from '../model/kinds.js';
import { Model } from '../model/model.js';
import { printDefinition, printElement } from '../print/print-element.js';
import { bareKey, Problem, type Problems } from '../problems.js';
import type { LocatedText, Span } from '../source.js';
import { carryStepIds } from '../workflows/step-ids.js';
import { withoutRightsTo } from './access.js';

export type PutOutcome = 'Created' | 'Modified' | 'Unchanged';

export interface Removal {
  /** Where to report the elements that still use the name. */
  readonly at: Span;
  /** How many of the script's mentions came before it. */
  readonly mentionsBefore: number;
}

/** Lists each member that an entity lost, with the entity's id. */
function lostMembers(model: Model, previous: Element, next: Element | undefined): [entityId: string, member: string][] {
  if (previous.kind === 'association') {
    const stays = next?.kind === 'association' && sameName(next.from.text, previous.from.text);
    const holder = stays ? undefined : model.find('entity', previous.from.text);
    return holder ? [[holder.id, previous.name.text]] : [];
  }
  if (previous.kind !== 'entity' || next?.kind !== 'entity') return [];
  return [
    ...[...previous.memberIds.keys()].filter((key) => !next.memberIds.has(key)),
    ...previous.systemMembers.filter((member) => !next.systemMembers.includes(member)),
  ].map((member) => [next.id, member]);
}

/** Only a System element's rules may change, except that an entity may also get its table. */
function keepsDefinition(previous: Element, next: Element): boolean {
  const getsTable =
    previous.kind === 'entity' &&
    next.kind === 'entity' &&
    STORED_WHEN_USED.flat().some((name) => name === previous.name.text);
  return (
    printDefinition(getsTable ? { ...previous, persistent: previous.persistent || next.persistent } : previous) ===
    printDefinition(next)
  );
}

function withoutIndexColumn(entity: Entity, memberName: string): Entity {
  const key = bareKey(memberName);
  const indexes = entity.indexes.map((index) => index.filter(({ attribute }) => bareKey(attribute.text) !== key));
  return { ...entity, indexes: indexes.filter((index) => index.length > 0) };
}

/** The model as the script's statements have left it so far, with the history that the final checks need. */
export class PendingModel {
  readonly base: Model;
  readonly model: Model;
  readonly problems: Problems;
  /** The names of the workspace's flows, which are documents of another language. */
  flows: readonly string[];
  /** The present name of each renamed module, by the name that it had before the script, in lower case. */
  readonly renamedModules = new Map<string, string>();
  /** By element id, the statement that last changed it. The latest come last. */
  readonly changedAt = new Map<string, Span>();
  /** The names that were removed from the model, by `bareKey`. */
  readonly removals = new Map<string, Removal>();
  /**
   * The names that grants and revokes listed. Rules do not keep them all, but a misspelt one must still be an error.
   */
  readonly mentions: { entityId?: string; roles: readonly LocatedText[]; members: readonly LocatedText[] }[] = [];
  /** The passwords of demo users, by name. */
  readonly passwords = new Map<string, string>();
  /** By element id: the ids of the members that a definition left out, kept in case the script adds them again. */
  readonly #leftOutIds = new Map<string, Map<string, string>>();
  /** The members that entities have lost. Their rights are removed at the end, unless the name exists again by then. */
  readonly #leftOut: [entityId: string, member: string][] = [];
  /** By element id: the attributes that were dropped outright. */
  readonly #dropped = new Map<string, Set<string>>();
  /** Grants and revokes that came before their element, by its kind and its name in lower case. */
  readonly #waiting = new Map<string, { kind: ElementKind; name: LocatedText; run: () => void }[]>();
  readonly #newId: () => string;
  #domain: Domain | undefined;

  constructor(base: Model, problems: Problems, newId: () => string, flows: readonly string[] = []) {
    this.base = base;
    this.flows = flows;
    this.model = new Model(base);
    this.problems = problems;
    this.#newId = newId;
  }

  get domain(): Domain {
    this.#domain ??= this.changedAt.size === 0 ? domainOf(this.base) : new Domain(this.model);
    return this.#domain;
  }

  /**
   * Stores a definition under its name. An existing element keeps its id and its spelling. A `dropped` member is
   * removed at once, with its index columns. A member that is only `left out` is removed at the end of the script,
   * because scripts are run again, and a later statement often adds what the first definition lacks.
   */
  put(definition: Definition, at: Span, missingMembers: 'dropped' | 'left out' = 'dropped'): PutOutcome {
    const previous = this.model.find(definition.kind, definition.name.text);
    const name = { text: previous?.name.text ?? this.nameInModule(definition), at: definition.name.at };
    const memberIds = this.#memberIdsOf(definition, previous);
    const element = this.#withoutOldRights({ ...definition, name, id: previous?.id ?? this.#newId(), memberIds }, at);
    // Studio Pro's pages are outlines, so one may differ from another with the same text.
    const isOutline = this.problems.forMendix && element.kind === 'page';
    if (previous && !isOutline && printElement(previous) === printElement(element)) return 'Unchanged';
    if (isInSystem(element) && !(previous && keepsDefinition(previous, element))) {
      const message = `The System module is built in, so ${name.text} cannot be ${previous ? 'changed' : 'added to it'}.`;
      throw new Problem('built-in', at, `${message} Extend its entities from a module of your own.`);
    }
    this.store(element, at);
    if (!previous) return 'Created';
    if (previous.kind === 'enumeration') {
      for (const { text } of memberNames(previous)) if (!memberIds.has(text.toLowerCase())) this.noteRemoval(text, at);
    }
    if (missingMembers === 'left out') this.#leaveOut(previous, element, at);
    else this.#dropMembers(previous, element, at);
    return 'Modified';
  }

  #memberIdsOf(definition: Definition, previous: Element | undefined): ReadonlyMap<string, string> {
    if (definition.kind === 'workflow') {
      const earlier = new Set([previous, previous && this.base.byId(previous.id)]);
      return carryStepIds(
        definition,
        [...earlier].filter((one) => one?.kind === 'workflow'),
        this.#newId,
      );
    }
    const keys = memberNames(definition).map(({ text }) => text.toLowerCase());
    const leftOutIds = previous && this.#leftOutIds.get(previous.id);
    return new Map(keys.map((key) => [key, previous?.memberIds.get(key) ?? leftOutIds?.get(key) ?? this.#newId()]));
  }

  remove(element: Element, at: Span): void {
    if (isBuiltIn(element))
      throw new Problem('built-in', at, `${element.name.text} is built in and cannot be dropped.`);
    this.model.remove(element.kind, element.name.text);
    this.#noteChange(element, at);
    this.noteRemoval(element.name.text, at);
    this.#dropMembers(element, undefined, at);
  }

  /** What a query sees: the model as it would be if the script ended here. */
  preview(): Domain {
    return this.#leftOut.length === 0 ? this.domain : new Domain(this.#pruneLeftOut(new Model(this.model)));
  }

  /** Defers a grant or a revoke until its element exists. */
  waitFor(kind: ElementKind, name: LocatedText, run: () => void): void {
    cached(this.#waiting, `${kind} ${name.text.toLowerCase()}`, () => []).push({ kind, name, run });
  }

  runWaiting({ kind, name }: Definition): void {
    const key = `${kind} ${name.text.toLowerCase()}`;
    const waiting = this.#waiting.get(key) ?? [];
    this.#waiting.delete(key);
    for (const { run } of waiting) run();
  }

  /** Handles a statement whose element is missing: an error, or a warning if the runtime does not need the element. */
  skipMissing(kind: ElementKind, name: LocatedText): string {
    const problem = this.model.unknown(kind, name);
    if (!isOnlyStored(kind)) throw problem;
    this.problems.warn(problem);
    return `Unchanged ${kind}: ${name.text} (does not exist)`;
  }

  /** Removes the rights to a name that another member is about to take, so that it does not inherit them. */
  freeMemberName(entity: Entity, name: string, at: Span): void {
    this.#leftOutIds.get(entity.id)?.delete(name.toLowerCase());
    this.#dropped.get(entity.id)?.delete(name.toLowerCase());
    this.#stripMember(entity.id, name, at);
  }

  finish(): void {
    for (const { kind, name } of [...this.#waiting.values()].flat())
      this.problems.attempt(() => this.skipMissing(kind, name));
    this.#pruneLeftOut(this.model);
    this.#domain = undefined;
  }

  /** Removes the rights to members that were left out and not added again. */
  #pruneLeftOut(model: Model): Model {
    const orphaned = this.#leftOut.flatMap(([entityId, member]) =>
      this.#entitiesWithout(entityId, member).map(({ name }) => ({ name, member })),
    );
    for (const { name, member } of orphaned) model.put(withoutRightsTo(model.require('entity', name), member));
    return model;
  }

  /** Stores an element as it is, without checking its name or its members. */
  store(element: Element, at: Span): void {
    this.model.put(element);
    this.#noteChange(element, at);
  }

  #noteChange({ id }: Element, at: Span): void {
    this.changedAt.delete(id);
    this.changedAt.set(id, at);
    this.#domain = undefined;
  }

  /** Returns the name with its module's existing spelling. Creates the module if it is missing. */
  nameInModule(definition: Pick<Definition, 'kind' | 'name'>): string {
    const { text, at } = definition.name;
    const module = moduleOf(definition);
    if (module === undefined) return text;
    const existing = this.model.find('module', module);
    if (!existing) this.put({ kind: 'module', name: { text: module, at } }, at);
    return `${existing?.name.text ?? module}.${bareName(text)}`;
  }

  noteRemoval(name: string, at: Span): void {
    this.removals.set(bareKey(name), { at, mentionsBefore: this.mentions.length });
  }

  #leaveOut(previous: Element, next: Element, at: Span): void {
    const ids = cached(this.#leftOutIds, previous.id, () => new Map<string, string>());
    for (const [key, id] of previous.memberIds) if (!next.memberIds.has(key)) ids.set(key, id);
    for (const [entity, member] of lostMembers(this.model, previous, next)) {
      this.noteRemoval(member, at);
      this.#leftOut.push([entity, member]);
    }
  }

  #dropMembers(previous: Element, next: Element | undefined, at: Span): void {
    for (const key of previous.memberIds.keys()) this.#leftOutIds.get(previous.id)?.delete(key);
    for (const [entity, member] of lostMembers(this.model, previous, next)) {
      this.noteRemoval(member, at);
      // An attribute that moves within its hierarchy keeps its values, as does a system member that is added again. So
      // they keep their rights too.
      const mayReturn = previous.kind === 'entity';
      if (mayReturn) this.#leftOut.push([entity, member]);
      if (previous.memberIds.has(member)) cached(this.#dropped, entity, () => new Set()).add(member);
      this.#stripMember(entity, member, at, mayReturn);
    }
  }

  /** An attribute that is dropped and added again is a new one, which has none of the old one's rights. */
  #withoutOldRights(element: Element, at: Span): Element {
    const dropped = this.#dropped.get(element.id);
    if (!dropped || element.kind !== 'entity') return element;
    const remade = [...element.memberIds.keys()].filter((key) => dropped.delete(key));
    for (const key of remade) this.#stripMember(element.id, key, at);
    return remade.reduce(withoutRightsTo, element);
  }

  #stripMember(entityId: string, member: string, at: Span, keepRights = false): void {
    for (const one of this.#entitiesWithout(entityId, member)) {
      this.store(withoutIndexColumn(keepRights ? one : withoutRightsTo(one, member), member), at);
    }
  }

  /** Lists the entity and its specializations that no longer have a member of this name. */
  #entitiesWithout(entityId: string, memberName: string): Entity[] {
    const entity = this.model.byId(entityId);
    const { domain } = this;
    if (entity?.kind !== 'entity') return [];
    return domain.family(entity).filter((one) => !domain.member(one, bareName(memberName)));
  }
}
