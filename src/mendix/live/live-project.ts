import { cached, groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { listSome, sameName } from '../../common/text.js';
import { bareName } from '../../mdl/model/elements.js';
import { MODULE_SECURITY } from '../decode/security.js';
import { Part } from '../part.js';
import {
  DOCUMENT_TYPES,
  DOMAIN_MODEL,
  documentKey,
  type MendixProject,
  type Module,
  moduleName,
  NAVIGATION,
  type Unit,
  type UnitName,
} from '../project.js';
import { readDocument } from '../studio/read-document.js';
import type { Studio } from '../studio/studio.js';
import { namesIn, type ReadScope } from './script-scope.js';

export interface LiveProject extends MendixProject {
  /** The documents that came from Studio Pro, by `documentKey`. */
  readonly fresh: ReadonlyMap<string, Part>;
}

const BOUND_WHOLE: readonly string[] = [DOCUMENT_TYPES.page, DOCUMENT_TYPES.workflow, NAVIGATION.type];

const lower = (name: string): string => name.toLowerCase();

function namesOf({ type, name, root }: Unit): string[] {
  if (type !== DOMAIN_MODEL && type !== MODULE_SECURITY) return [name];
  return ['entities', 'associations', 'crossAssociations', 'moduleRoles'].flatMap((list) =>
    root.parts(list).map((one) => `${name}.${one.name}`),
  );
}

const rolesIn = (part: Part): string[] => [
  ...part.texts('moduleRoles'),
  ...part.texts('allowedModuleRoles'),
  ...part.children().flatMap(rolesIn),
];

/** No call tells which project is open, so we compare the modules. */
async function requireSameProject(
  studio: Studio,
  disk: MendixProject,
  listed: readonly Module[] | undefined,
): Promise<void> {
  const own = disk.modules.filter(({ fromMarketplace }) => !fromMarketplace);
  const missing: string[] = [];
  for (const { name } of own.length > 0 ? own : disk.modules) {
    if (!(listed?.some((one) => sameName(one.name, name)) ?? (await studio.hasModule(name)))) missing.push(name);
  }
  if (missing.length === 0) return;
  throw new ModelwrightError(
    'CONFLICT',
    `Studio Pro has a different project open than the one given with -p: it has no module ${listSome(missing)}.`,
    {
      hint: 'Open the same project, or use the port of the right Studio Pro. If the module was just renamed or deleted there, save first.',
    },
  );
}

/** Reads the file's units, and replaces them with Studio Pro's wherever the file may be out of date. */
class Reader {
  readonly fresh = new Map<string, Part>();
  readonly units: Map<string, Unit>;
  readonly modules: Map<string, Module>;
  readonly #studio: Studio;
  /**
   * If the server cannot list modules, each is looked up when it is first named, and the missing ones are kept here.
   */
  readonly #absentModules: Set<string> | undefined;
  readonly #asked = new Set<string>();
  readonly #found = new Map<string, ReturnType<Studio['find']>>();
  readonly #names: Set<string>;

  constructor(studio: Studio, disk: MendixProject | undefined, listed: readonly Module[] | undefined) {
    this.#studio = studio;
    this.#absentModules = listed ? undefined : new Set();
    const stored = new Map(disk?.modules.map((one) => [lower(one.name), one]));
    this.modules = listed ? new Map(listed.map((one) => [lower(one.name), one])) : stored;
    const units =
      disk?.units.toSorted((a, b) => Number(b.root.flag('excluded')) - Number(a.root.flag('excluded'))) ?? [];
    this.units = new Map(
      units
        .filter(({ name }) => !name || this.modules.has(lower(moduleName(name))))
        .map((one) => [documentKey(one), one]),
    );
    this.#names = new Set([...this.units.values()].flatMap(namesOf).map(lower));
  }

  async module(name: string): Promise<string | undefined> {
    const key = lower(name);
    if (!this.modules.has(key) && key !== 'system' && this.#absentModules?.has(key) === false) {
      if (await this.#studio.hasModule(name)) this.modules.set(key, { name, fromMarketplace: false });
      else this.#absentModules.add(key);
    }
    return this.modules.get(key)?.name;
  }

  async documentsIn(module: string, type: string): Promise<{ name: string; folder: string }[]> {
    if (type === DOMAIN_MODEL || type === NAVIGATION.type) return [{ name: module, folder: '' }];
    return (await cached(this.#found, `${type} ${module}`, () => this.#studio.find(module, type))) ?? [];
  }

  async read({ type, name }: UnitName): Promise<void> {
    const key = documentKey({ type, name });
    const module = this.#asked.has(key) ? undefined : name && (await this.module(moduleName(name)));
    if (module === undefined) return;
    this.#asked.add(key);
    const found = (await this.documentsIn(module, type)).find((one) => sameName(one.name, name));
    // Pages have tools of their own, and may be unknown to the others.
    const place = found ?? (type === DOCUMENT_TYPES.page ? { name, folder: '' } : undefined);
    const root = place && (await readDocument(this.#studio, { type, name: place.name }));
    const stored = this.units.get(key)?.root;
    // A server that does not show the navigation says nothing about it.
    if (root || name) this.units.delete(key);
    if (!place || !root) return;
    this.fresh.set(key, root);
    const unit = {
      type,
      ...place,
      root: stored?.has('allowedRoles') ? new Part({ allowedRoles: stored.json.allowedRoles, ...root.json }) : root,
    };
    this.units.set(key, unit);
    for (const one of namesOf(unit)) this.#names.add(lower(one));
  }

  /** Reads the document that holds a name which is not known yet, if there is one of these types. */
  async lookUp(name: string, types: readonly string[]): Promise<void> {
    const module = this.#names.has(lower(name)) ? undefined : await this.module(moduleName(name));
    if (module === undefined) return;
    for (const type of types) {
      const holder = (await this.documentsIn(module, type)).find(
        (one) => type === DOMAIN_MODEL || sameName(one.name, name),
      );
      if (holder) await this.read({ type, name: holder.name });
      if (this.#names.has(lower(name))) return;
    }
  }
}

/** The server does not show module roles. If the file has none either, assume that the roles in use exist. */
function assumedRoles({ units, modules, fresh }: Reader, granted: readonly string[]): Unit[] {
  const used = new Set([...granted, ...[...fresh.values()].flatMap(rolesIn)]);
  return [...groupBy(used, moduleName)]
    .filter(([name]) => modules.has(lower(name)) && !units.has(documentKey({ type: MODULE_SECURITY, name })))
    .map(([name, roles]) => ({
      type: MODULE_SECURITY,
      name,
      folder: '',
      root: new Part({ moduleRoles: roles.map((role) => ({ name: bareName(role) })) }),
    }));
}

/**
 * Reads the current project, as far as `scope` needs it. The server supplies the documents that are about to be written
 * or were `written` earlier, and whatever the file lacks.
 */
export async function readLive(
  studio: Studio,
  disk: MendixProject | undefined,
  written: readonly UnitName[],
  scope: ReadScope,
): Promise<LiveProject> {
  const listed = await studio.modules();
  if (disk) await requireSameProject(studio, disk, listed);
  const reader = new Reader(studio, disk, listed);
  for (const document of [...scope.documents, ...(disk ? written : [])]) await reader.read(document);
  for (const { name } of written) if (name) await reader.module(moduleName(name));

  const onDisk = new Set(disk?.modules.map(({ name }) => name));
  for (const { type, module: only } of scope.listings) {
    if (type === NAVIGATION.type) {
      if (!disk && only === undefined) await reader.read(NAVIGATION);
      continue;
    }
    const modules =
      only === undefined ? [...reader.modules.values()].map(({ name }) => name) : [await reader.module(only)];
    for (const module of modules) {
      if (module === undefined || onDisk.has(module)) continue;
      for (const { name } of await reader.documentsIn(module, type)) await reader.read({ type, name });
    }
  }

  const types = [DOMAIN_MODEL, ...Object.values(DOCUMENT_TYPES)];
  for (const name of scope.names) await reader.lookUp(name, types);
  // What stays in a page, a workflow or the navigation is bound too, so all that it names must be known.
  const bound = new Set(scope.documents.filter(({ type }) => BOUND_WHOLE.includes(type)).map(documentKey));
  // The map grows while it is walked, so the types that those types use are read too.
  for (const [key, root] of reader.fresh) {
    for (const name of namesIn(JSON.stringify(root.json).replaceAll('"', ' ')))
      await reader.lookUp(name, bound.has(key) ? types : types.slice(0, 2));
  }
  const units = [...reader.units.values(), ...assumedRoles(reader, scope.roles)];
  return {
    modules: [...reader.modules.values()],
    units,
    designProperties: disk?.designProperties,
    damage: disk?.damage ?? [],
    fresh: reader.fresh,
  };
}
