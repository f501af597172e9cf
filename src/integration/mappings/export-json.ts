import { overLimit } from '../../common/limits.js';
import type { ExportMapping, ExportNode } from '../../mdl/mappings/bound.js';
import {
  actionFailed,
  dateJson,
  isNumber,
  type LiveObject,
  linkedObjects,
  loadLinks,
  type MicroflowValue,
  objectsOf,
  toBig,
  WallClockTime,
  whenLoaded,
  withBytes,
} from '../../objects/index.js';
import type { MappingHost } from './host.js';
import { MAPPING_LIMITS } from './limits.js';
import { pathStep } from './read-values.js';
import { objectAbove, type Scope } from './scope.js';

type NodeOf<Kind> = Extract<ExportNode, { kind: Kind }>;

/** The JSON of a value. It is null if the value is empty, and undefined if the caller may not read it. */
type Written = string | null | undefined;

function jsonOf(value: MicroflowValue, { asText, type }: NodeOf<'value'>): string | null {
  if (value === null) return null;
  if (value instanceof Date) {
    // A reader of a time of day expects one at midnight too.
    const hasTime = value instanceof WallClockTime && type.kind === 'DateTime' && type.wallClock !== 'date';
    return `"${hasTime ? value.toISOString().slice(0, -1) : dateJson(value)}"`;
  }
  if (typeof value === 'string') return JSON.stringify(value);
  const text = isNumber(value) && typeof value === 'object' ? toBig(value).toFixed() : String(value);
  return asText ? `"${text}"` : text;
}

/** Leaves out the objects that the caller may not see, if entity access applies. */
async function exportable(
  { context: { lastingRights }, asCaller }: MappingHost,
  objects: readonly LiveObject[],
): Promise<readonly LiveObject[]> {
  if (!asCaller) return objects;
  await lastingRights.load(objects);
  return whenLoaded(() => objects.filter((one) => lastingRights.canReferTo(one)));
}

/** It takes one node at a time, for all objects, so that each association needs only a few queries. */
class Exporter {
  readonly #host: MappingHost;
  readonly #writesNulls: boolean;
  readonly #given: readonly LiveObject[];
  #values = 0;
  #characters = 0;

  constructor(host: MappingHost, { writesNulls }: ExportMapping, given: readonly LiveObject[]) {
    this.#host = host;
    this.#writesNulls = writesNulls;
    this.#given = given;
  }

  /** Returns the node's JSON in each scope. */
  async write(node: ExportNode, scopes: readonly Scope[], path: string): Promise<Written[]> {
    switch (node.kind) {
      case 'value':
        return this.#attribute(node, scopes);
      case 'object':
        return this.#object(node, scopes, path);
      case 'array':
        return (await this.#several(node.item, scopes, `${path}[*]`)).map(
          (items) => items && `[${items.map((item) => item ?? 'null').join(',')}]`,
        );
      case 'objects':
        return (await this.#several(node, scopes, path)).map((items) => {
          if (items && items.length > 1) throw actionFailed(`${path} holds one object, but there are several.`);
          return items && (items.length > 0 ? items[0] : null);
        });
    }
  }

  /** Associations that lead back and forth can multiply a few objects into any number of values. */
  #count(values: number, characters: number): void {
    this.#values += values;
    this.#characters += characters;
    if (this.#values > MAPPING_LIMITS.values) throw overLimit('The JSON has too many values', MAPPING_LIMITS.values);
    if (this.#characters > MAPPING_LIMITS.characters)
      throw overLimit('The JSON has too many characters', MAPPING_LIMITS.characters);
    this.#host.context.run.allocate(characters);
  }

  async #attribute(node: NodeOf<'value'>, scopes: readonly Scope[]): Promise<Written[]> {
    const { context, asCaller } = this.#host;
    const { run, lastingRights } = context;
    const { member, converter } = node;
    const written: Written[] = [];
    for (const { object } of scopes) {
      if (run.tick()) await run.pause();
      if (!object || (asCaller && !(await whenLoaded(() => lastingRights.reads(object, member))))) {
        written.push(undefined);
        continue;
      }
      this.#host.onExport?.(object, member);
      let value = await context.attribute(object, member);
      if (converter) value = await this.#host.callMicroflow(converter.microflow, [value]);
      const json = jsonOf(node.type.kind === 'Binary' ? await withBytes(run, value) : value, node);
      this.#count(1, json?.length ?? 0);
      written.push(json);
    }
    return written;
  }

  async #object({ members }: NodeOf<'object'>, scopes: readonly Scope[], path: string): Promise<Written[]> {
    const { run } = this.#host.context;
    const texts = scopes.map(() => '');
    for (const [key, node] of members) {
      const name = `${JSON.stringify(key)}:`;
      for (const [index, json] of (await this.write(node, scopes, path + pathStep(key))).entries()) {
        if (run.tick()) await run.pause();
        if (json === undefined || (json === null && !this.#writesNulls)) continue;
        this.#count(0, name.length + 1);
        texts[index] += `${texts[index] && ','}${name}${json ?? 'null'}`;
      }
    }
    return texts.map((text) => `{${text}}`);
  }

  /** As `write`, where each scope gives any number of values. */
  async #several(node: ExportNode, scopes: readonly Scope[], path: string): Promise<(Written[] | undefined)[]> {
    if (node.kind !== 'objects') return (await this.write(node, scopes, path)).map((json) => [json]);
    const { context, asCaller } = this.#host;
    const groups = await this.#objects(node, scopes);
    const inner = scopes.flatMap((outer, index) => groups[index]?.map((object) => ({ object, outer })) ?? []);
    if (asCaller) await context.lastingRights.load([...new Set(inner.map(({ object }) => object))]);
    const written = await this.write(node.node, inner, path);
    let end = 0;
    return groups.map((group) => {
      end += group?.length ?? 0;
      return group && written.slice(end - group.length, end).filter((json) => json !== undefined);
    });
  }

  /** The objects in each scope. Undefined where the caller may not read the association. */
  async #objects({ from, entity }: NodeOf<'objects'>, scopes: readonly Scope[]): Promise<(LiveObject[] | undefined)[]> {
    const { context, asCaller } = this.#host;
    const { run, space, lastingRights: rights } = context;
    if (typeof from === 'object' && 'member' in from) {
      const near = [...new Set(scopes.flatMap(({ object }) => object ?? []))];
      await loadLinks(space, near, from);
      if (asCaller) await rights.load(await whenLoaded(() => near.flatMap((one) => linkedObjects(space, one, from))));
    }
    const objectsIn = async (scope: Scope): Promise<readonly LiveObject[] | undefined> => {
      const { object } = scope;
      if (from === 'given') return this.#given;
      if (from === 'same' || !object) return objectsOf(object);
      if ('microflow' in from) {
        const values = from.arguments.map((one) => (one.kind === 'parent' ? objectAbove(scope, one.levels) : null));
        return exportable(this.#host, objectsOf(await this.#host.callMicroflow(from.microflow, values)));
      }
      return whenLoaded(() => {
        if (!asCaller) return linkedObjects(space, object, from);
        const isHidden = !from.reversed && !rights.reads(object, from.member);
        return isHidden ? undefined : rights.reachable(linkedObjects(space, object, from), from);
      });
    };
    const groups: (LiveObject[] | undefined)[] = [];
    for (const scope of scopes) {
      if (run.tick()) await run.pause();
      const objects = (await objectsIn(scope))?.filter((one) => space.domain.lineage(one.entity).includes(entity));
      this.#count(objects?.length ?? 0, 3 * (objects?.length ?? 0));
      if (objects) this.#noteExported(from, scope, objects);
      groups.push(objects);
    }
    return groups;
  }

  #noteExported(from: NodeOf<'objects'>['from'], { object: near }: Scope, objects: readonly LiveObject[]): void {
    const { onExport } = this.#host;
    if (!onExport) return;
    const link = typeof from === 'object' && 'member' in from ? from : undefined;
    if (near && link && !link.reversed) onExport(near, link.member);
    for (const object of objects) onExport(object, link?.reversed ? link.member : undefined);
  }
}

/** `value` is an object, a list or empty. With entity access, what the caller may not read is left out. */
export async function exportJson(host: MappingHost, mapping: ExportMapping, value: MicroflowValue): Promise<string> {
  const shown = await exportable(host, objectsOf(value));
  const isList = mapping.holds === 'either' && Array.isArray(value);
  const root: ExportNode = isList ? { kind: 'array', item: mapping.root } : mapping.root;
  const [json] = await new Exporter(host, mapping, shown).write(root, [{ object: null }], '$');
  return json ?? 'null';
}
