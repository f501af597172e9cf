/** Studio Pro's model in memory: plain objects with `$Type`, in which a reference by id holds its element. */

import { randomUUID } from 'node:crypto';

export class Refusal extends Error {}

export class Reference {
  constructor(target) {
    this.target = target;
  }
}

export const DOMAIN_MODEL = 'DomainModels$DomainModel';

export const NAVIGATION = 'Navigation$NavigationDocument';

const ids = new WeakMap();
export const idOf = (element) => ids.get(element) ?? ids.set(element, randomUUID()).get(element);

export const isElement = (value) => typeof value?.$Type === 'string';

/** Each element with its path and its qualified name. */
export function* walk(element, path, owner) {
  const name = path && element.name !== undefined ? [owner, element.name].filter(Boolean).join('.') : owner;
  // A step's name is qualified by its workflow, however deep it lies.
  const inner = element.$Type.startsWith('Workflows$') && path ? owner : name;
  yield { element, path, name };
  for (const [key, value] of Object.entries(element)) {
    const inside = Array.isArray(value) ? value.map((item, index) => [`${key}/${index}`, item]) : [[key, value]];
    for (const [step, item] of inside) if (isElement(item)) yield* walk(item, `${path}/${step}`, inner);
  }
}

export function valueAt(root, path) {
  let value = root;
  for (const key of path.split('/').filter(Boolean)) {
    if (Array.isArray(value) && !(key in value)) {
      throw new Refusal(`Index ${key} is out of bounds for array with length ${value.length}`);
    }
    if (typeof value !== 'object' || value === null || !(key in value))
      throw new Refusal(`Property '${key}' not found`);
    value = value[key];
  }
  return value;
}

/** One level: the children are stubs, and no id is shown unless the path asks for it. */
export function show(root, rootName, path) {
  if (path.endsWith('/$ID')) return idOf(valueAt(root, path.slice(0, -3)));
  const places = new Map([...walk(root, '', rootName)].map((one) => [one.element, one]));
  const stub = (element) => ({
    $Type: element.$Type,
    ...(element.name !== undefined && { $QualifiedName: places.get(element).name }),
  });
  const child = (value) => {
    if (value instanceof Reference) return `$id(${places.get(value.target)?.path})`;
    if (Array.isArray(value)) return value.map(child);
    return isElement(value) ? stub(value) : value;
  };
  const expanded = (value) =>
    isElement(value)
      ? { ...stub(value), ...Object.fromEntries(Object.entries(value).map(([key, one]) => [key, child(one)])) }
      : child(value);
  const value = valueAt(root, path);
  if (!Array.isArray(value)) return expanded(value);
  return value.map(path.endsWith('/attributes') ? ($) => ({ $QualifiedName: places.get($).name }) : expanded);
}

export class Project {
  modules = new Map();
  navigation = {
    $Type: NAVIGATION,
    profiles: [
      { $Type: 'Navigation$NativeNavigationProfile', name: 'NativePhone' },
      {
        $Type: 'Navigation$NavigationProfile',
        name: 'Responsive',
        homePage: null,
        notFoundHomepage: null,
        loginPageSettings: { $Type: 'Pages$PageSettings', page: null },
        menuItemCollection: { $Type: 'Menus$MenuItemCollection', items: [] },
      },
    ],
  };

  addModule(name, { marketplace = false, roles = [], readyAt = 0 } = {}) {
    const domain = { $Type: DOMAIN_MODEL, entities: [], associations: [], crossAssociations: [] };
    this.modules.set(name, { name, marketplace, roles, readyAt, domain, documents: new Map() });
  }

  module(name) {
    const module = this.modules.get(name);
    if (!module || module.readyAt > Date.now()) throw new Refusal(`Module '${name}' not found`);
    return module;
  }

  writable(name) {
    if (this.module(name).marketplace) throw new Refusal(`Module '${name}' is not writeable.`);
    return this.module(name);
  }

  document(type, name) {
    if (type === NAVIGATION) {
      if (name === undefined) return this.navigation;
      throw new Refusal(`Document '${name}' not found`);
    }
    const module = this.module(name.split('.')[0]);
    const root = type === DOMAIN_MODEL ? module.domain : module.documents.get(name)?.root;
    if (root?.$Type !== type) throw new Refusal(`Document '${name}' not found`);
    return root;
  }

  /** Every document as [name, root]. */
  documents() {
    return [...this.modules.values()].flatMap(({ name, domain, documents }) => [
      [name, domain],
      ...[...documents].map(([qualified, { root }]) => [qualified, root]),
    ]);
  }

  /** A reference by name is resolved when it is written. */
  resolve(name, type) {
    if (name === undefined) return null;
    const module = this.modules.get(name.split('.')[0]);
    const isRole = module?.roles.includes(name.split('.')[1]);
    const roots = this.documents().filter(([owner]) => owner.split('.')[0] === module?.name);
    const exists = roots.some(([owner, root]) => [...walk(root, '', owner)].some((one) => one.name === name));
    if (exists || isRole || name.startsWith('System.')) return name;
    throw new Refusal(`Reference with qualified name ${name} of type ${type} not found.`);
  }

  /** References by name follow a rename. */
  rename(from, to) {
    for (const [owner, root] of this.documents()) {
      for (const { element } of walk(root, '', owner)) {
        for (const [key, value] of Object.entries(element)) {
          if (typeof value === 'string' && `${value}.`.startsWith(`${from}.`))
            element[key] = to + value.slice(from.length);
        }
      }
    }
  }
}
