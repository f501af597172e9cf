import { groupBy } from '../../common/collections.js';
import { assertDefined, ModelwrightError } from '../../common/errors.js';
import type { GxObject } from '../model/gx-object.js';
import { KnowledgeBase } from '../model/knowledge-base.js';
import { qualify } from '../model/names.js';
import { GUID_LENGTH, type PartName, ROOT_MODULE, typeNamed, typeWithGuid } from '../model/object-types.js';
import { decodePart } from './blob.js';
import type { KbConnection } from './connection.js';
import { failure } from './program.js';
import {
  type EntityKey,
  keyOf,
  type ObjectRow,
  selectObjects,
  selectParts,
  selectTypes,
  selectUses,
  selectVersions,
  type TypeRow,
} from './queries.js';
import { type ObjectContents, STORED_TEXTS, storedObject } from './stored-object.js';

/** Deeper than any real tree of modules and folders. It only guards against a cycle. */
const MOST_PARENTS = 100;

/** A part's type has no namespace, and can have an object type's name. */
function objectTypeOf({ name, namespace }: TypeRow): string | undefined {
  if (!namespace) return undefined;
  return typeNamed(name)?.name ?? (namespace === 'Objects' ? name : undefined);
}

/** The objects of a live KB at one moment. Type ids differ between KBs, so they are looked up by name. */
export class Catalog {
  readonly #connection: KbConnection;
  readonly #types: ReadonlyMap<number, TypeRow>;
  readonly #rows: ReadonlyMap<string, ObjectRow>;
  readonly #rowsById: ReadonlyMap<string, ObjectRow>;
  /** The KB with only the names and properties of its objects. */
  readonly outline: KnowledgeBase;

  private constructor(connection: KbConnection, types: readonly TypeRow[], rows: readonly ObjectRow[]) {
    this.#connection = connection;
    this.#types = new Map(types.map((type) => [type.typeId, type]));
    this.#rows = new Map(rows.map((row) => [keyOf(row), row]));
    const objects = rows.map((row) => ({ row, object: this.#objectOf(row) }));
    this.#rowsById = new Map(objects.map(({ row, object }) => [object.id, row]));
    this.outline = new KnowledgeBase(objects.map(({ object }) => object));
  }

  static async read(connection: KbConnection): Promise<Catalog> {
    const types = await selectTypes(connection);
    const typeIds = types.filter(objectTypeOf).map(({ typeId }) => typeId);
    if (typeIds.length === 0) throw failure(`The database ${connection.database} has no GeneXus object types.`);
    const rows = (await selectObjects(connection, typeIds)).filter(({ guid }) => guid.toLowerCase() !== ROOT_MODULE);
    return new Catalog(
      connection,
      types,
      rows.sort((a, b) => a.name.localeCompare(b.name, 'en')),
    );
  }

  rowOf({ id }: GxObject): ObjectRow | undefined {
    return this.#rowsById.get(id);
  }

  typeNameOf({ typeId }: Pick<EntityKey, 'typeId'>): string {
    const type = this.#types.get(typeId);
    return (type && (objectTypeOf(type) ?? type.name)) ?? `type ${typeId}`;
  }

  describe(entity: EntityKey): string {
    return `${this.typeNameOf(entity)} ${this.#rows.get(keyOf(entity))?.name ?? entity.id}`;
  }

  #parentOf({ parentTypeId, parentId }: ObjectRow): ObjectRow | undefined {
    return this.#rows.get(`${parentTypeId}/${parentId}`);
  }

  #moduleOf(row: ObjectRow): string {
    const modules: string[] = [];
    let parent: ObjectRow | undefined = row;
    for (let step = 0; parent && step < MOST_PARENTS; step++) {
      parent = this.#parentOf(parent);
      if (parent && this.typeNameOf(parent) === 'Module') modules.unshift(parent.name);
    }
    return modules.join('.');
  }

  #linkOf(stored: string): string | undefined {
    const type = typeWithGuid(stored.slice(0, GUID_LENGTH))?.name;
    const typeId = [...this.#types.values()].find((one) => type && objectTypeOf(one) === type)?.typeId;
    const target = this.#rows.get(`${typeId}/${stored.slice(GUID_LENGTH + 1)}`);
    return target && [`${type}:${target.name}`, this.#moduleOf(target)].filter(Boolean).join(', ');
  }

  #objectOf(row: ObjectRow, inside?: ObjectContents): GxObject {
    return storedObject({
      row,
      type: this.typeNameOf(row),
      module: this.#moduleOf(row),
      parentGuid: this.#parentOf(row)?.guid,
      linkOf: (link) => this.#linkOf(link),
      inside,
    });
  }

  async #textsOf(rows: readonly ObjectRow[], versionId?: number): Promise<(row: ObjectRow) => ObjectContents['texts']> {
    const isText = ({ name, namespace }: TypeRow): boolean =>
      !namespace && Object.values(STORED_TEXTS).some((pattern) => pattern.test(name));
    const partTypeIds = [...this.#types.values()].filter(isText).map(({ typeId }) => typeId);
    const parts = groupBy(await selectParts(this.#connection, rows, partTypeIds, versionId), keyOf);
    return (row) =>
      new Map(
        (parts.get(keyOf(row)) ?? []).flatMap(({ partTypeId, data }): [PartName, string][] => {
          const stored = this.typeNameOf({ typeId: partTypeId });
          const part = typeNamed(this.typeNameOf(row))?.parts?.find((one) => STORED_TEXTS[one]?.test(stored));
          return part ? [[part, decodePart(data, `the ${stored} part of ${this.describe(row)}`)]] : [];
        }),
      );
  }

  /** Returns the KB with the code, forms and uses of these objects loaded. */
  async withContents(objects: readonly GxObject[]): Promise<KnowledgeBase> {
    const rows = objects.flatMap((object) => (object.knownType?.parts && this.rowOf(object)) || []);
    const textsOf = await this.#textsOf(rows);
    const links = groupBy(await selectUses(this.#connection, rows), keyOf);
    const usesOf = (row: ObjectRow): string[] =>
      (links.get(keyOf(row)) ?? []).flatMap(({ toTypeId, toId }) => {
        const target = this.#rows.get(keyOf({ typeId: toTypeId, id: toId }));
        const type = target && typeNamed(this.typeNameOf(target));
        return type ? `${type.guid}-${qualify(this.#moduleOf(target), target.name)}` : [];
      });
    return overlaid(
      this.outline,
      rows.map((row) => this.#objectOf(row, { texts: textsOf(row), uses: usesOf(row) })),
    );
  }

  async withVersion(object: GxObject, versionId: number): Promise<KnowledgeBase> {
    const current = assertDefined(this.rowOf(object), `a row for ${object.label}`);
    const version = (await selectVersions(this.#connection, current)).find((one) => one.versionId === versionId);
    if (!version) throw new ModelwrightError('NOT_FOUND', `${object.label} has no version ${versionId}.`);
    const row = { ...current, ...version };
    const texts = (await this.#textsOf([row], versionId))(row);
    return overlaid(this.outline, [this.#objectOf(row, { texts, uses: [] })]);
  }
}

/** Returns the KB with these objects replacing its own versions of them. */
export function overlaid(kb: KnowledgeBase, objects: readonly GxObject[], envelopes = kb.envelopes): KnowledgeBase {
  return new KnowledgeBase(
    [...new Map([...kb.objects, ...objects].map((object) => [object.id, object])).values()],
    envelopes,
  );
}
