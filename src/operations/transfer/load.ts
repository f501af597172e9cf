import type { Diagnostic } from '../../common/diagnostic.js';
import type { Caller } from '../../core/index.js';
import type { Session } from '../../records/index.js';
import { findObject, refuseIfView } from '../../records/index.js';
import type { InPart } from '../../run/index.js';
import type { BulkRunner } from './bulk-runner.js';
import { type ColumnOptions, Columns } from './columns.js';
import { type FileOptions, openTable } from './files/open.js';
import type { TextFile } from './files/table.js';
import { Findings } from './findings.js';
import { Identities, type IdOptions } from './identities.js';
import { Loader } from './loader.js';
import { Speller, type SpellingOptions } from './spelling/speller.js';

export interface LoadRequest extends FileOptions, ColumnOptions, SpellingOptions, IdOptions {
  readonly objectName: string;
  readonly file: TextFile;
  readonly dryRun?: boolean;
}

export interface LoadReport {
  readonly object: string;
  readonly created: number;
  readonly updated: number;
  /** In the audit trail. Null if nothing was written. */
  readonly call: string | null;
  readonly warnings: readonly Diagnostic[];
}

/** Thrown to end a dry run's transaction. */
class Rehearsed extends Error {
  constructor(readonly report: LoadReport) {
    super('A dry run is rolled back');
  }
}

async function loadIn(session: Session, inPart: InPart, request: LoadRequest): Promise<LoadReport> {
  const entity = findObject(session, request.objectName);
  refuseIfView(entity);
  const findings = new Findings(request.file.name);
  const columns = new Columns(session, entity, request, findings);
  const table = await openTable(request.file, request, columns, findings);
  if (table.header) {
    columns.of(table.header, true);
    columns.reportUnusedFlags();
    findings.stopIfAny();
  }
  const identities = await Identities.start(session, entity, request, findings);
  const speller = new Speller(session.schema.domain, session.now, table, request, findings);
  const settings = { entity, table, columns, speller, findings, keepsIds: identities.keepsIds, update: request.update };
  const loader = new Loader(session, inPart, identities, settings);
  await loader.load();
  if (!table.header) columns.reportUnusedFlags();
  findings.stopIfAny();
  const { created, updated } = loader.writer;
  const call = created + updated > 0 && !request.dryRun ? session.trail.call : null;
  return { object: entity.name.text, created, updated, call, warnings: findings.warnings };
}

/** All of the file's rows or none, as one call in the audit trail. */
export async function loadFile(runtime: BulkRunner, caller: Caller, request: LoadRequest): Promise<LoadReport> {
  const { dryRun } = request;
  try {
    return await runtime.writeBulk({ ...caller, tool: 'load' }, { dryRun }, async (session, inPart) => {
      const report = await loadIn(session, inPart, request);
      if (dryRun) throw new Rehearsed(report);
      return report;
    });
  } catch (error) {
    if (error instanceof Rehearsed) return error.report;
    throw error;
  }
}
