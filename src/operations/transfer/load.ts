import type { Diagnostic } from '../../common/diagnostic.js';
import { ModelwrightError } from '../../common/errors.js';
import type { Caller } from '../../core/index.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Session } from '../../records/index.js';
import { findObject, mayStage, refuseIfReadOnly, StagedRecords } from '../../records/index.js';
import { preferIndexes } from '../../storage/planner.js';
import type { Staging } from '../../storage/staging.js';
import { Conflict } from '../../storage/transaction.js';
import type { BulkRunner } from './bulk-runner.js';
import { type CellOptions, CellReader } from './cells/cell-reader.js';
import { type ColumnOptions, Columns } from './columns.js';
import { type Destination, LockNeeded, lockedDestination, stagedDestination } from './destination.js';
import { Diagnostics } from './diagnostics.js';
import { type FileOptions, openTable } from './files/open.js';
import type { InputFile } from './files/table.js';
import { advanceSequences, IdAssigner, type IdOptions } from './ids.js';
import type { LargeFiles } from './large-files.js';
import { Loader } from './loader.js';
import { keyNamed, type MatchOptions } from './match.js';
import type { ReferenceResolver } from './references.js';

/** After this many conflicts a load keeps other writers out, so it cannot start again for ever. */
const STAGED_ATTEMPTS = 2;

export interface LoadRequest extends FileOptions, ColumnOptions, CellOptions, IdOptions, MatchOptions {
  readonly objectName: string;
  readonly file: InputFile;
  readonly largeFiles?: LargeFiles;
  readonly dryRun?: boolean;
}

export interface LoadReport {
  readonly object: string;
  readonly created: number;
  readonly updated: number;
  /** The id of the load's call in the audit trail. Null if nothing was written. */
  readonly call: string | null;
  readonly warnings: readonly Diagnostic[];
}

/** Thrown to end a dry run's transaction. */
class DryRunEnd extends Error {
  constructor(readonly report: LoadReport) {
    super('A dry run is rolled back');
  }
}

function entityOf(session: Session, { objectName }: LoadRequest): Entity {
  const entity = findObject(session, objectName);
  refuseIfReadOnly(session, entity);
  return entity;
}

interface Loaded {
  readonly report: LoadReport;
  readonly resolver: ReferenceResolver;
}

async function loadInto(destination: Destination, entity: Entity, request: LoadRequest): Promise<Loaded> {
  const { session } = destination;
  const diagnostics = new Diagnostics(request.file.name);
  const columns = new Columns(session, entity, request, diagnostics);
  const matchKey = request.match && keyNamed(session, entity, request.match, columns, diagnostics);
  // Another writer could change or make a record with a row's key.
  if (matchKey) destination.needLock();
  const table = await openTable(request.file, request, columns, diagnostics);
  if (table.header) {
    columns.of(table.header, true);
    columns.reportUnusedFlags();
    diagnostics.stopIfAny();
  }
  const idAssigner = await IdAssigner.start(session, entity, matchKey ? { newIds: true } : request, diagnostics);
  const cellReader = new CellReader(session, table, request, diagnostics);
  const settings = {
    entity,
    table,
    columns,
    cellReader,
    diagnostics,
    keepsIds: idAssigner.keepsIds,
    update: request.update,
    matchKey,
    largeFiles: request.largeFiles,
  };
  const loader = new Loader(destination, idAssigner, settings);
  await loader.load();
  if (!table.header) columns.reportUnusedFlags();
  diagnostics.stopIfAny();
  const { created, updated } = loader.writer;
  const call = created + updated > 0 && !request.dryRun ? session.auditCall.id : null;
  const report = { object: entity.name.text, created, updated, call, warnings: diagnostics.warnings };
  return { report, resolver: loader.resolver };
}

async function loadLocked(runtime: BulkRunner, caller: Caller, request: LoadRequest): Promise<LoadReport> {
  const { dryRun } = request;
  try {
    return await runtime.writeBulk(caller, { dryRun }, async (session, inPart) => {
      const entity = entityOf(session, request);
      await preferIndexes(session.tx);
      // Once a sequence is restarted, PostgreSQL takes back what is drawn from it too, so a dry run leaves no gap.
      await advanceSequences(session, entity);
      const { report } = await loadInto(lockedDestination(session, inPart), entity, request);
      if (dryRun) throw new DryRunEnd(report);
      return report;
    });
  } catch (error) {
    if (error instanceof DryRunEnd) return error.report;
    throw error;
  }
}

/** With the roles that the user has now. Throws if the user has been blocked or deleted. */
const currentCaller = async (runtime: BulkRunner, caller: Caller): Promise<Caller> =>
  caller.kind === 'user' ? { ...caller, roleIds: (await runtime.refresh(caller)).roleIds } : caller;

/** Whether other writers have left the caller the rights that the load has used. */
async function keepsRights(runtime: BulkRunner, caller: Caller, resolver: ReferenceResolver): Promise<boolean> {
  if (caller.kind !== 'user') return true;
  const { roleIds } = await runtime.refresh(caller);
  if (!caller.roleIds.every((id) => roleIds.includes(id))) return false;
  return runtime.readBulk(caller, (session) => resolver.mayStillRefer(session));
}

/** Checks the file against a snapshot. The unique indexes and foreign keys then check the copy against what has changed since. */
async function loadStaged(
  runtime: BulkRunner,
  caller: Caller,
  request: LoadRequest,
  staging: Staging,
  attempt: number,
): Promise<LoadReport> {
  let report: LoadReport;
  try {
    const staged = await runtime.readBulk(caller, async (snapshot) => {
      const entity = entityOf(snapshot, request);
      if (!mayStage(snapshot, entity)) throw new LockNeeded();
      const records = await StagedRecords.start(snapshot, staging, entity);
      return { records, ...(await loadInto(stagedDestination(snapshot, records, attempt), entity, request)) };
    });
    report = staged.report;
    if (report.call !== null) {
      await staged.records.copy();
      await staging.keepWritersOut();
      if (!(await keepsRights(runtime, caller, staged.resolver))) throw new Conflict({ mode: 'sole write' });
    }
  } catch (error) {
    await staging.rollBack();
    // The temporary tables may be on a smaller disk than the workspace, and a load with the lock needs none.
    throw error instanceof ModelwrightError && error.code === 'STORAGE_ERROR' ? new LockNeeded() : error;
  }
  await (report.call === null ? staging.rollBack() : staging.commit());
  return report;
}

async function loadStagedOrLocked(runtime: BulkRunner, given: Caller, request: LoadRequest): Promise<LoadReport> {
  for (let attempt = 0; attempt < STAGED_ATTEMPTS; attempt++) {
    const caller = await currentCaller(runtime, given);
    const staging = await runtime.beginStaging();
    if (!staging) break;
    try {
      return await loadStaged(runtime, caller, request, staging, attempt);
    } catch (error) {
      if (error instanceof LockNeeded) break;
      if (!(error instanceof Conflict)) throw error;
    }
  }
  return loadLocked(runtime, await currentCaller(runtime, given), request);
}

/** Loads all of the file's rows or none, as one call in the audit trail. */
export async function loadFile(runtime: BulkRunner, caller: Caller, request: LoadRequest): Promise<LoadReport> {
  const report = await loadStagedOrLocked(runtime, { ...caller, tool: 'load' }, request);
  if (report.call !== null) await runtime.refreshStatistics();
  return report;
}
