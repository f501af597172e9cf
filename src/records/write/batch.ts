import { ModelwrightError } from '../../common/errors.js';
import { hasType } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { findObject } from '../names.js';
import { outsideRule } from '../rules/write-check.js';
import type { Session } from '../session.js';
import { createRecord } from './create.js';
import { deleteRecord } from './delete.js';
import { requireHashAllowance } from './hash.js';
import { type BatchIds, resolveBatchId } from './input.js';
import { updateRecord, type WriteResult } from './write.js';

export interface BatchOperation {
  readonly op: 'create' | 'update' | 'delete';
  readonly objectName: string;
  readonly recordId?: unknown;
  readonly version?: number;
  readonly data?: Readonly<Record<string, unknown>>;
}

export type BatchResult = WriteResult & { readonly op: BatchOperation['op']; readonly object: string };

async function runOperation(
  session: Session,
  entity: Entity,
  operation: BatchOperation,
  batchIds: BatchIds,
): Promise<WriteResult> {
  const { op, data, version } = operation;
  if (version !== undefined && op !== 'delete')
    throw new ModelwrightError('INVALID_ARGUMENT', `Only delete takes version. In an update, $version goes in data.`);
  const options = { batchIds, origin: batchIds.length };
  const recordId = resolveBatchId(operation.recordId, batchIds);
  if (op === 'create' && data && recordId === undefined) return createRecord(session, entity, data, options);
  if (op === 'update' && data && recordId !== undefined) return updateRecord(session, entity, recordId, data, options);
  if (op === 'delete' && !data && recordId !== undefined)
    return { id: await deleteRecord(session, entity, recordId, version), dropped: [] };
  const takes = { create: 'data and no recordId', update: 'recordId and data', delete: 'recordId and no data' }[op];
  throw new ModelwrightError('INVALID_ARGUMENT', `${op} takes ${takes}.`);
}

function inOperation(index: number | undefined, error: ModelwrightError): ModelwrightError {
  const { code, message, current, cause } = error;
  const hint = `No operation of the batch was applied.${error.hint ? ` ${error.hint}` : ''}`;
  return new ModelwrightError(code, index === undefined ? message : `operations[${index}]: ${message}`, {
    hint,
    current,
    cause,
  });
}

/** How many hashed values the operation sets. A field that the caller cannot use is left for the write to refuse. */
function countHashes(session: Session, entity: Entity, { data = {} }: BatchOperation): number {
  const isHashed = ([name, value]: [string, unknown]): boolean => {
    const member = typeof value === 'string' && session.schema.domain.member(entity, name);
    return Boolean(member && hasType(member, 'HashedString') && session.permissions.knows(entity, member));
  };
  return Object.entries(data).filter(isHashed).length;
}

/** Finds the operations' entities, and refuses too many hashed values before the first is hashed. */
function prepare(session: Session, operations: readonly BatchOperation[]): [BatchOperation, Entity][] {
  let hashes = 0;
  return operations.map((operation, index) => {
    try {
      const entity = findObject(session, operation.objectName);
      hashes += countHashes(session, entity, operation);
      requireHashAllowance(session, hashes);
      return [operation, entity];
    } catch (error) {
      throw error instanceof ModelwrightError ? inOperation(index, error) : error;
    }
  });
}

/** Runs the operations in order, in the session's one transaction. An error names the operation that caused it. */
export async function runBatch(session: Session, operations: readonly BatchOperation[]): Promise<BatchResult[]> {
  const results: BatchResult[] = [];
  const ids: string[] = [];
  for (const [index, [operation, entity]] of prepare(session, operations).entries()) {
    try {
      const result = await runOperation(session, entity, operation, ids);
      results.push({ ...result, op: operation.op, object: entity.name.text });
      ids.push(result.id);
    } catch (error) {
      throw error instanceof ModelwrightError ? inOperation(index, error) : error;
    }
  }
  const [outside] = await session.pendingWrites.failing(session);
  if (outside) throw inOperation(outside.origin, outsideRule(session, outside));
  return results;
}
