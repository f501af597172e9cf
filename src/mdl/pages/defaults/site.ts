// The entities and actions that get default pages, with the names and addresses of those pages.

import { groupBy } from '../../../common/collections.js';
import { compareText, moduleOfName } from '../../../common/text.js';
import type { ValueType } from '../../microflow/bound.js';
import { lookUpType } from '../../microflow/context.js';
import { type Domain, isBuiltIn } from '../../model/domain.js';
import type { Entity } from '../../model/elements.js';
import { printString } from '../../print/print-xpath.js';
import { stringOf } from '../../syntax/passage.js';
import { propertyOf } from '../tree.js';
import { actionCaption, entityCaption, pluralCaption, slugOf } from './captions.js';
import { entitiesWithPages, hasRecords } from './members.js';

/** What a flow declares. Its text is of another language. */
export interface FlowSignature {
  readonly name: string;
  readonly description?: string;
  readonly params: readonly { readonly name: string; readonly type: string; readonly required: boolean }[];
}

export interface ActionParameter {
  readonly name: string;
  readonly type: ValueType;
  readonly isRequired: boolean;
}

export interface SiteAction {
  readonly name: string;
  readonly caption: string;
  /** What follows `call`, up to the arguments. */
  readonly callee: string;
  readonly documentation?: string;
  readonly parameters: readonly ActionParameter[];
  readonly roles: readonly string[];
}

const FLOW_TYPES: Readonly<Record<string, ValueType>> = {
  number: { kind: 'Decimal' },
  integer: { kind: 'Long' },
  boolean: { kind: 'Boolean' },
};

function canBeEntered(domain: Domain, type: ValueType): boolean {
  if (!('entity' in type)) return !['unknown', 'Binary'].includes(type.kind);
  return hasRecords(domain, type.entity) || (type.kind === 'object' && !isBuiltIn(type.entity));
}

/** A microflow without a grant is a part of others. Administration's belong to its pages. */
function microflowActions(domain: Domain): SiteAction[] {
  return domain.model.all('microflow').flatMap(({ name: { text: name }, documentation, ...flow }) => {
    if (flow.excluded || flow.roles.length === 0 || moduleOfName(name) === 'Administration') return [];
    const parameters = flow.parameters.map((one) => {
      const type = lookUpType(domain, one.type);
      return { name: one.name.text, type, isRequired: !['String', 'Boolean', 'list'].includes(type.kind) };
    });
    if (!parameters.every(({ type }) => canBeEntered(domain, type))) return [];
    const roles = flow.roles.map(({ text }) => text);
    return { name, caption: actionCaption(name), callee: `microflow ${name}`, documentation, parameters, roles };
  });
}

function flowAction({ model }: Domain, { name, description, params }: FlowSignature): SiteAction {
  return {
    name,
    caption: actionCaption(name),
    callee: `flow ${printString(name)}`,
    documentation: description,
    parameters: params.map((one) => ({
      name: one.name,
      type: (Object.hasOwn(FLOW_TYPES, one.type) && FLOW_TYPES[one.type]) || { kind: 'String' },
      isRequired: one.required && one.type !== 'boolean',
    })),
    roles: model.find('flow access', name)?.roles.map(({ text }) => text) ?? [],
  };
}

const byCaption = <T>(items: readonly T[], captionOf: (item: T) => string): T[] =>
  items.toSorted((a, b) => compareText(captionOf(a), captionOf(b)));

export const identifierOf = (name: string): string => name.replace(/\W/g, '_').replace(/^\d/, '_$&');

/** For each of a page's variables, a name that no other has, and that means nothing else on a page. */
export function variableNames(wanted: readonly string[]): string[] {
  const taken = new Set(['currentobject', 'currentuser']);
  return wanted.map((one) => {
    let name = identifierOf(one);
    while (taken.has(name.toLowerCase())) name += '_';
    taken.add(name.toLowerCase());
    return name;
  });
}

/** `rest` is what follows the slug, with `{}` for a parameter. */
function takeAddress(slug: string, taken: Set<string>, rest = ''): string {
  let address = slug;
  for (let count = 2; taken.has(address + rest); count++) address = `${slug}-${count}`;
  taken.add(address + rest);
  return address;
}

export class Site {
  readonly domain: Domain;
  readonly entities: readonly Entity[];
  readonly actions: readonly SiteAction[];
  /** It has the home page, and the pages of what is in no module of the application's own. */
  readonly mainModule: string;
  readonly inboxAddress: string;
  readonly #captions = new Map<Entity | SiteAction, string>();
  readonly #addresses = new Map<Entity | SiteAction, string>();
  readonly #formAddresses = new Map<Entity, string>();
  readonly #actionPages = new Map<SiteAction, string>();

  constructor(domain: Domain, flows: readonly FlowSignature[]) {
    this.domain = domain;
    const actions = [...microflowActions(domain), ...flows.map((flow) => flowAction(domain, flow))];
    this.entities = byCaption(entitiesWithPages(domain), entityCaption);
    this.actions = byCaption(
      actions.filter(({ roles }) => roles.length > 0),
      ({ caption }) => caption,
    );
    const own = this.entities.filter((entity) => !isBuiltIn(entity));
    const [largest] = [...groupBy(own, ({ name }) => moduleOfName(name.text))].sort(
      ([, a], [, b]) => b.length - a.length,
    );
    this.mainModule = largest?.[0] ?? domain.model.all('module').find((one) => !isBuiltIn(one))?.name.text ?? 'App';
    const taken = this.#ownAddresses();
    this.#giveCaptions(taken);
    this.inboxAddress = takeAddress('my-tasks', taken);
    this.#nameActionPages();
  }

  /** Of an entity's list or an action's form. No two are the same. */
  caption(subject: Entity | SiteAction): string {
    return this.#captions.get(subject) ?? '';
  }

  address(subject: Entity | SiteAction): string {
    return this.#addresses.get(subject) ?? '';
  }

  /** What comes before the record's id. */
  formAddress(entity: Entity): string {
    return this.#formAddresses.get(entity) ?? '';
  }

  has(entity: Entity): boolean {
    return this.#captions.has(entity);
  }

  /** A page of the model that has this name takes the default one's place. */
  pageName(subject: string, suffix: string): string {
    const { model } = this.domain;
    const module = model.find('module', moduleOfName(subject));
    const name =
      module && !isBuiltIn(module)
        ? `${module.name.text}.${identifierOf(subject.slice(subject.indexOf('.') + 1))}${suffix}`
        : `${this.mainModule}.${identifierOf(subject)}${suffix}`;
    return (model.named(name)?.kind ?? 'page') === 'page' ? name : `${name}_Page`;
  }

  actionPageName(action: SiteAction): string {
    return this.#actionPages.get(action) ?? '';
  }

  /** The flows `a-b` and `a_b` have the same identifier. */
  #nameActionPages(): void {
    const taken = new Set<string>();
    for (const action of this.actions.toSorted((a, b) => compareText(a.name, b.name))) {
      let name = this.pageName(action.name, '_Run');
      for (let count = 2; taken.has(name.toLowerCase()); count++) name = this.pageName(action.name, `_Run${count}`);
      taken.add(name.toLowerCase());
      this.#actionPages.set(action, name);
    }
  }

  /** The addresses of the application's own pages, with `{}` for each parameter. */
  #ownAddresses(): Set<string> {
    const addresses = this.domain.model.all('page').flatMap((page) => {
      const url = propertyOf(page, 'Generic') ? undefined : stringOf(propertyOf(page, 'Url'));
      return (
        url
          ?.toLowerCase()
          .replace(/\{[^{}]*\}/g, '{}')
          .split('/')
          .filter(Boolean)
          .join('/') ?? []
      );
    });
    return new Set(addresses);
  }

  #giveCaptions(taken: Set<string>): void {
    const all = [
      ...this.entities.map((subject) => ({
        subject,
        name: subject.name.text,
        plain: pluralCaption(subject),
      })),
      ...this.actions.map((subject) => ({ subject, name: subject.name, plain: subject.caption })),
    ];
    for (const alike of groupBy(all, ({ plain }) => plain).values()) {
      for (const { subject, name, plain } of alike) {
        const caption = alike.length > 1 ? `${plain} (${moduleOfName(name)})` : plain;
        const slug = slugOf(alike.length > 1 ? `${moduleOfName(name)} ${plain}` : plain);
        this.#captions.set(subject, caption);
        this.#addresses.set(subject, takeAddress(slug, taken));
        if (!('callee' in subject)) this.#formAddresses.set(subject, takeAddress(slug, taken, '/{}'));
      }
    }
  }
}
