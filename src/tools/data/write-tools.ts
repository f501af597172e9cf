import * as z from 'zod';
import { groupBy } from '../../common/collections.js';
import { LIMITS } from '../../common/limits.js';
import { inTimeZone } from '../../core/index.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Session } from '../../records/index.js';
import {
  createRecord,
  deleteRecord,
  recordAfterWrite,
  runBatch,
  updateRecord,
  type WriteResult,
} from '../../records/index.js';
import { argumentsOf, defineTool } from '../tool.js';
import { narrowReplay } from './narrow-replay.js';
import { data, fitRecord, objectName, recordId, timezone, version, withObject } from './shared.js';

function droppedFields(object: string, fields: readonly string[]): object[] {
  return fields.length > 0 ? [{ object, fields, reason: 'readonly' }] : [];
}

async function writeReply(session: Session, entity: Entity, { id, dropped }: WriteResult): Promise<object> {
  const object = entity.name.text;
  const record = fitRecord(await recordAfterWrite(session, entity, id));
  return { object, id, record, ...(dropped.length > 0 && { droppedFields: droppedFields(object, dropped) }) };
}

export const createRecordTool = defineTool({
  name: 'create_record',
  title: 'Create a record',
  toolset: 'data',
  scope: 'data:write',
  effect: 'adds',
  description: 'Creates a record. data has values by field; a reference is an id, a set a list of ids.',
  input: argumentsOf({ objectName, data, timezone }),
  narrowReplay,
  handle: ({ objectName, data, timezone }, context) =>
    withObject('write', context, { objectName, timezone }, async (session, entity) =>
      writeReply(session, entity, await createRecord(session, entity, data)),
    ),
});

export const updateRecordTool = defineTool({
  name: 'update_record',
  title: 'Update a record',
  toolset: 'data',
  scope: 'data:write',
  // With $inc, a repeat adds again, so clients must not be told that it is idempotent.
  effect: 'adds',
  description: 'Changes fields: null empties, {"$inc":n} adds. $version in data refuses a stale write.',
  input: argumentsOf({ objectName, recordId, data, timezone }),
  narrowReplay,
  handle: ({ objectName, recordId, data, timezone }, context) =>
    withObject('write', context, { objectName, timezone }, async (session, entity) =>
      writeReply(session, entity, await updateRecord(session, entity, recordId, data)),
    ),
});

export const deleteRecordTool = defineTool({
  name: 'delete_record',
  title: 'Delete a record',
  toolset: 'data',
  scope: 'data:write',
  effect: 'destroys',
  description: 'Deletes a record and what cascades. version is the $version you read.',
  input: argumentsOf({ objectName, recordId, version, timezone }),
  handle: ({ objectName, recordId, version, timezone }, context) =>
    withObject('write', context, { objectName, timezone }, async (session, entity) => ({
      object: entity.name.text,
      id: await deleteRecord(session, entity, recordId, version),
      success: true,
    })),
});

export const batchRecordsTool = defineTool({
  name: 'batch_records',
  title: 'Write many records',
  toolset: 'data',
  scope: 'data:write',
  effect: 'destroys',
  description: 'Writes in order, all or nothing. "{operation_0}" is the first one\'s id.',
  input: argumentsOf({
    operations: z
      .array(
        argumentsOf({
          op: z.enum(['create', 'update', 'delete']),
          objectName,
          recordId: recordId.optional(),
          version,
          data: data.optional(),
        }),
      )
      .min(1)
      .max(LIMITS.batchOperations),
    timezone,
  }),
  handle: ({ operations, timezone }, { runtime, caller }) =>
    runtime.write(inTimeZone(caller, timezone), async (session) => {
      const written = await runBatch(session, operations);
      // Dropped fields are gathered by object, so that a full batch still fits in a reply.
      const dropped = [...groupBy(written, ({ object }) => object)].flatMap(([object, own]) =>
        droppedFields(object, [...new Set(own.flatMap((result) => result.dropped))]),
      );
      const results = written.map(({ op, id }) => ({ op, id }));
      return { results, count: results.length, ...(dropped.length > 0 && { droppedFields: dropped }) };
    }),
});
