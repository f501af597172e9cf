import { cached } from '../../common/collections.js';
import { InvalidValue } from '../../common/scalar.js';
import { isComputed } from '../../core/index.js';
import type { ImportMapping, ImportObject, ImportValue, ObjectSource } from '../../mdl/mappings/bound.js';
import type { Commit } from '../../mdl/microflow/tree.js';
import { isOneToOne, type Link, leadsToMany } from '../../mdl/model/domain.js';
import {
  associate,
  associateAsCaller,
  createAsCaller,
  fitDate,
  type LiveObject,
  linkedObjects,
  loadLinks,
  type MicroflowValue,
  objectsOf,
  setAsCaller,
  toStored,
  whenLoaded,
} from '../../objects/index.js';
import { FieldError } from '../../records/index.js';
import { type Key, KeyIndex } from './find-objects.js';
import type { MappingHost } from './host.js';
import { MAPPING_LIMITS } from './limits.js';
import { parseMessage, refusalFor } from './parse-message.js';
import { dataTypeOf, MessageReader, type Place, pathOf } from './read-values.js';
import { objectAbove, type Scope } from './scope.js';

export interface ImportOptions {
  readonly commit: Commit;
  /** The caller sent the message, so a fault in it is an INVALID_ARGUMENT that may quote it. */
  readonly isFromCaller?: boolean;
  /** The object for the mapping's `parameter`. */
  readonly parameter?: LiveObject | null;
  /** Refuses a message with several root objects. */
  readonly isSingle?: boolean;
  /** Only these of the root objects are imported. */
  readonly offset?: number;
  readonly limit?: number;
}

/** One JSON value that a line maps. */
interface Item {
  readonly place: Place;
  readonly outer: Scope;
  /** For each of the line's values. Undefined where the message lacks the member. */
  readonly values: readonly (MicroflowValue | undefined)[];
}

const FAULTS_SHOWN = 5;

type Mapped = Scope & { readonly place: Place; readonly object: LiveObject };

/** It takes one line of the mapping at a time, for the whole message, so that each needs only a few queries. */
class Importer {
  /** The objects that were created or changed. */
  readonly written = new Set<LiveObject>();
  readonly #host: MappingHost;
  readonly #reader: MessageReader;
  /** The last element that each object was mapped from. */
  readonly #origins = new Map<object, { line: ImportObject; place: Place }>();

  constructor(host: MappingHost, reader: MessageReader) {
    this.#host = host;
    this.#reader = reader;
  }

  /** Returns the line's own objects, and all objects with each before those that refer to it. */
  async line(
    line: ImportObject,
    parents: readonly (Scope & { readonly place: Place })[],
    range: Pick<ImportOptions, 'offset' | 'limit' | 'isSingle'> = {},
  ): Promise<{ own: LiveObject[]; all: LiveObject[] }> {
    const { run } = this.#host.context;
    const { offset = 0, limit = Infinity, isSingle } = range;
    const isPlain = line.values.some(({ keys }) => keys.length === 0);
    const items: Item[] = [];
    let count = 0;
    for (const outer of parents) {
      if (run.tick()) await run.pause();
      for (const place of this.#reader.follow(outer.place, line.path)) {
        if (run.tick()) await run.pause();
        if ((place.json === null && !isPlain) || count++ < offset) continue;
        if (items.length >= limit) break;
        if (isSingle && items.length > 0)
          throw this.#reader.refuse(`${pathOf(place)} is a second object, where only one is expected.`);
        const values: Item['values'][number][] = [];
        for (const value of line.values) values.push(await this.#read(place, value));
        items.push({ place, outer, values });
      }
    }
    const mapped = await this.#objects(line, items);
    if (line.link) await this.#link(line.link, mapped);
    const own = mapped.map(({ object }) => object);
    let all = own;
    for (const child of line.children) {
      const inner = (await this.line(child, mapped)).all;
      all = child.link?.reversed ? all.concat(inner) : inner.concat(all);
    }
    return { own, all };
  }

  /** Adds to the faults that a commit has found where they are in the message. */
  withPaths(error: unknown): unknown {
    if (!(error instanceof FieldError)) return error;
    const faults = error.faults.slice(0, FAULTS_SHOWN).map((fault) => {
      const origin = fault.subject && this.#origins.get(fault.subject);
      if (!origin) return fault;
      const keys = origin.line.values.find(({ member }) => member === fault.member)?.keys ?? [];
      return { ...fault, text: `${pathOf(this.#reader.at(origin.place, keys))}: ${fault.text}` };
    });
    return new FieldError(error.code, faults);
  }

  #read(item: Place, { keys, member, converter }: ImportValue): Item['values'][number] | Promise<MicroflowValue> {
    const place = this.#reader.at(item, keys);
    if (place.json === undefined) return undefined;
    if (!converter) return this.#reader.value(place, member.definition.type);
    return this.#host.callMicroflow(converter.microflow, [this.#reader.value(place, dataTypeOf(converter.takes))]);
  }

  #keyOf(line: ImportObject, { place, values }: Item): Key {
    const { calendar } = this.#host.context.space.session;
    return line.values.flatMap(({ isKey, keys, member }, index) => {
      if (!isKey) return [];
      const given = values[index] ?? null;
      const value = toStored(
        member.storedAs,
        given instanceof Date ? fitDate(given, member.wallClock, calendar) : given,
      );
      const fail = (fault: string): Error =>
        this.#reader.refuse(`${pathOf(this.#reader.at(place, keys))} is a key, and ${fault}.`);
      if (value === null) throw fail('has no value');
      if (value instanceof InvalidValue) throw fail(`does not fit ${member.name}`);
      if (String(value).length > MAPPING_LIMITS.keyCharacters)
        throw fail(`has more than ${MAPPING_LIMITS.keyCharacters} characters`);
      return [value];
    });
  }

  async #objects(line: ImportObject, items: readonly Item[]): Promise<Mapped[]> {
    const { context, asCaller } = this.#host;
    const { run } = context;
    const { entity, obtain, ifNotFound } = line;
    const keyMembers = line.values.flatMap(({ isKey, member }) => (isKey ? member : []));
    const index = new KeyIndex(this.#host, entity, keyMembers);
    const keys: Key[] = [];
    for (const item of obtain === 'find' ? items : []) {
      if (run.tick()) await run.pause();
      keys.push(this.#keyOf(line, item));
    }
    if (keys.length > 0) await index.load(keys, this.written);

    const mapped: Mapped[] = [];
    for (const [position, item] of items.entries()) {
      if (run.tick()) await run.pause();
      const { place, outer } = item;
      const key = keys[position];
      const [found, other] = key ? index.find(key) : typeof obtain === 'object' ? await this.#ask(obtain, item) : [];
      if (other) throw this.#reader.refuse(`${pathOf(place)} matches several objects.`);
      if (!found && ifNotFound === 'error') throw this.#reader.refuse(`${pathOf(place)} matches no object.`);
      if (!found && ifNotFound === 'ignore') continue;
      const object = found ?? (await (asCaller ? createAsCaller(context, entity) : context.lifecycle.create(entity)));
      if (!object) continue;
      if (!found) this.written.add(object);
      if (!found && key) index.add(key, object);
      await this.#setValues(line, item, object, Boolean(found && key));
      mapped.push({ object, outer, place });
    }
    return mapped;
  }

  async #ask({ microflow, arguments: given }: ObjectSource, { place, outer }: Item): Promise<LiveObject[]> {
    const values = given.map((one) =>
      one.kind === 'parent'
        ? objectAbove(outer, one.levels)
        : this.#reader.value(this.#reader.at(place, one.keys), dataTypeOf(one.type)),
    );
    return objectsOf(await this.#host.callMicroflow(microflow, values));
  }

  async #setValues(line: ImportObject, { place, values }: Item, object: LiveObject, hasKeys: boolean): Promise<void> {
    const { context, asCaller } = this.#host;
    this.#origins.set(object, { line, place });
    for (const [index, { member, isKey }] of line.values.entries()) {
      const value = values[index];
      if (value === undefined || (isKey && hasKeys) || isComputed(member)) continue;
      if (asCaller) await setAsCaller(context, object, member, value);
      else context.space.set(object, member, value);
      this.written.add(object);
    }
  }

  /** It only adds to a set, and to the objects that refer to the parent. */
  async #link({ member, reversed }: Link, mapped: readonly Mapped[]): Promise<void> {
    const { context, asCaller } = this.#host;
    const { run, space } = context;
    const targets = new Map<LiveObject, LiveObject[]>();
    const linked = new Set<Scope>();
    for (const { object, outer, place } of mapped) {
      if (run.tick()) await run.pause();
      if (!outer?.object) continue;
      if (!leadsToMany({ member, reversed }) && linked.has(outer))
        throw this.#reader.refuse(`${pathOf(place)} is a second object, but ${member.name} leads to only one.`);
      linked.add(outer);
      const [holder, target] = reversed ? [object, outer.object] : [outer.object, object];
      cached(targets, holder, () => []).push(target);
    }
    const link = { member, reversed: false };
    const holders = [...targets.keys()];
    if (member.kind === 'set') await loadLinks(space, holders, link);
    if (isOneToOne(member)) await loadLinks(space, [...targets.values()].flat(), { member, reversed: true });
    const present = (holder: LiveObject): LiveObject[] =>
      member.kind === 'set' ? linkedObjects(space, holder, link) : [];
    if (asCaller) await context.lastingRights.load([...holders, ...(await whenLoaded(() => holders.flatMap(present)))]);
    for (const [holder, added] of targets) {
      if (run.tick()) await run.pause();
      const wanted = member.kind === 'set' ? present(holder).concat(added) : added.slice(-1);
      await (asCaller ? associateAsCaller(context, holder, link, wanted) : associate(space, holder, link, wanted));
      this.written.add(holder);
    }
  }
}

/** Returns the objects of the mapping's root line, in the order of the message. */
export async function importJson(
  host: MappingHost,
  mapping: ImportMapping,
  text: string,
  options: ImportOptions,
): Promise<LiveObject[]> {
  const { run, space, lifecycle } = host.context;
  const { commit, isFromCaller = false, parameter = null } = options;
  const refuse = refusalFor(run, isFromCaller);
  // Another system's time without an offset must mean the same for every user.
  const { calendar } = isFromCaller ? run.session : run.session.schema;
  const place = { json: await parseMessage(run, text, refuse) };
  if (isFromCaller && place.json === null) throw refuse('The JSON is empty, or null.');
  const importer = new Importer(host, new MessageReader(space.domain, calendar, refuse));
  const { own, all } = await importer.line(mapping.root, [{ object: parameter, place }], options);
  const changed = all.filter((object) => importer.written.has(object));
  if (commit !== 'no')
    await lifecycle
      .commit(changed, commit === 'with events')
      .catch((error) => Promise.reject(importer.withPaths(error)));
  return [...new Set(own)];
}
