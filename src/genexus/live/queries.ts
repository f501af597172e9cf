import { chunks, groupBy } from '../../common/collections.js';
import type { KbConnection } from './connection.js';
import { selectRows, sqlNumber } from './sqlcmd.js';

// All SQL reads of a live KB. Only whole numbers are put into these queries; names are matched in JavaScript.

/** The trunk's design model. */
const MODEL = 1;
const ENTITIES_PER_QUERY = 400;
const OF_USERS = "JOIN EntityType t ON t.EntityTypeId = v.EntityTypeId AND t.EntityTypeName = 'Udm.Types.User'";

/** An id is unique only within its type, and a version only within its entity. */
export interface EntityKey {
  readonly typeId: number;
  readonly id: number;
}

export interface TypeRow {
  readonly typeId: number;
  readonly name: string;
  readonly namespace: string | null;
}

export interface VersionKey extends EntityKey {
  readonly versionId: number;
}

export interface VersionRow extends VersionKey {
  readonly name: string;
  readonly description: string | null;
  readonly properties: string | null;
  readonly timestamp: string;
  readonly userId: number | null;
}

export interface ObjectRow extends VersionRow {
  readonly guid: string;
  readonly parentTypeId: number | null;
  readonly parentId: number | null;
}

export interface PartRow extends EntityKey {
  readonly partTypeId: number;
  readonly data: string | null;
}

export interface LinkRow extends EntityKey {
  readonly toTypeId: number;
  readonly toId: number;
}

export interface CountRow extends EntityKey {
  readonly userId: number | null;
  readonly revisions: number;
}

export const keyOf = ({ typeId, id }: EntityKey): string => `${typeId}/${id}`;

const VERSION_COLUMNS = `v.EntityTypeId AS typeId, v.EntityId AS id, v.EntityVersionId AS versionId,
  v.EntityVersionName AS name, v.EntityVersionDescription AS description, v.EntityVersionProperties AS properties,
  v.EntityVersionTimestamp AS timestamp, v.UserId AS userId`;

const list = (numbers: readonly number[]): string => numbers.map(sqlNumber).join(', ');

/** Runs a query for the keys, in chunks. `query` gets a condition on `<prefix>EntityTypeId` and `<prefix>EntityId`. */
async function selectFor<Row>(
  connection: KbConnection,
  keys: readonly EntityKey[],
  query: (condition: (prefix: string) => string) => string,
): Promise<Row[]> {
  const rows: Row[][] = [];
  for (const some of chunks(keys, ENTITIES_PER_QUERY)) {
    const condition = (prefix: string): string =>
      [...groupBy(some, ({ typeId }) => typeId)]
        .map(
          ([typeId, group]) =>
            `${prefix}EntityTypeId = ${sqlNumber(typeId)} AND ${prefix}EntityId IN (${list(group.map(({ id }) => id))})`,
        )
        .join(' OR ');
    rows.push(
      await selectRows<Row>(
        connection,
        query((prefix) => `(${condition(prefix)})`),
      ),
    );
  }
  return rows.flat();
}

export const selectTypes = (connection: KbConnection): Promise<TypeRow[]> =>
  selectRows(
    connection,
    'SELECT EntityTypeId AS typeId, EntityTypeName AS name, EntityTypeNamespace AS namespace FROM EntityType',
  );

/** Selects each object's current version in the model. After a revert or in a branch, that is not the highest one. */
export const selectObjects = (connection: KbConnection, typeIds: readonly number[]): Promise<ObjectRow[]> =>
  selectRows(
    connection,
    `SELECT ${VERSION_COLUMNS}, e.EntityGuid AS guid, m.ModelParentEntityTypeId AS parentTypeId, m.ModelParentEntityId AS parentId
    FROM ModelEntityVersion m
    JOIN Entity e ON e.EntityTypeId = m.EntityTypeId AND e.EntityId = m.EntityId
    JOIN EntityVersion v ON v.EntityTypeId = m.EntityTypeId AND v.EntityId = m.EntityId AND v.EntityVersionId = m.EntityVersionId
    WHERE m.ModelId = ${MODEL} AND m.EntityTypeId IN (${list(typeIds)})`,
  );

/** Selects the parts of the objects' current versions, or of the given version. */
export function selectParts(
  connection: KbConnection,
  objects: readonly EntityKey[],
  partTypeIds: readonly number[],
  versionId?: number,
): Promise<PartRow[]> {
  const current = `SELECT m.EntityVersionId FROM ModelEntityVersion m
    WHERE m.ModelId = ${MODEL} AND m.EntityTypeId = c.CompoundEntityTypeId AND m.EntityId = c.CompoundEntityId`;
  return selectFor(
    connection,
    partTypeIds.length > 0 ? objects : [],
    (
      isOneOf,
    ) => `SELECT c.CompoundEntityTypeId AS typeId, c.CompoundEntityId AS id, p.EntityTypeId AS partTypeId, p.EntityVersionData AS data
    FROM EntityVersionComposition c
    JOIN EntityVersion p ON p.EntityTypeId = c.ComponentEntityTypeId AND p.EntityId = c.ComponentEntityId AND p.EntityVersionId = c.ComponentEntityVersionId
    WHERE ${isOneOf('c.Compound')} AND p.EntityTypeId IN (${list(partTypeIds)})
    AND c.CompoundEntityVersionId = (${versionId === undefined ? current : sqlNumber(versionId)})`,
  );
}

/** GeneXus's own index of what uses what. */
export const selectUses = (connection: KbConnection, users: readonly EntityKey[]): Promise<LinkRow[]> =>
  selectFor(
    connection,
    users,
    (
      isOneOf,
    ) => `SELECT DISTINCT FromEntityTypeId AS typeId, FromEntityId AS id, ToEntityTypeId AS toTypeId, ToEntityId AS toId
    FROM ModelCrossReference WHERE ModelId = ${MODEL} AND ${isOneOf('From')}`,
  );

export const selectComponents = (connection: KbConnection, compounds: readonly EntityKey[]): Promise<EntityKey[]> =>
  selectFor(
    connection,
    compounds,
    (isOneOf) =>
      `SELECT DISTINCT ComponentEntityTypeId AS typeId, ComponentEntityId AS id FROM EntityVersionComposition WHERE ${isOneOf('Compound')}`,
  );

export const selectVersions = (connection: KbConnection, object: EntityKey): Promise<VersionRow[]> =>
  selectFor(
    connection,
    [object],
    (isOneOf) =>
      `SELECT ${VERSION_COLUMNS} FROM EntityVersion v WHERE ${isOneOf('v.')} ORDER BY v.EntityVersionId DESC`,
  );

export const selectUsers = (connection: KbConnection): Promise<{ id: number; name: string }[]> =>
  selectRows(
    connection,
    `SELECT DISTINCT v.EntityId AS id, v.EntityVersionName AS name FROM EntityVersion v ${OF_USERS}`,
  );

/** Returns the Windows account that the server sees. Unlike an environment variable, it cannot be faked. */
export const selectLogin = async (connection: KbConnection): Promise<string | undefined> =>
  (await selectRows<{ login: string | null }>(connection, 'SELECT SUSER_SNAME() AS login'))[0]?.login ?? undefined;

export const selectRevisionCounts = (connection: KbConnection): Promise<CountRow[]> =>
  selectRows(
    connection,
    'SELECT EntityTypeId AS typeId, EntityId AS id, UserId AS userId, COUNT(*) AS revisions FROM EntityVersion GROUP BY EntityTypeId, EntityId, UserId',
  );
