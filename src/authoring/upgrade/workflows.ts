import { SYSTEM } from '../../core/index.js';
import { builtInModel } from '../../mdl/built-ins.js';
import { WORKFLOWS_RUN_SINCE } from '../../mdl/model/workflow-entities.js';
import { planChanges } from '../../mdl/plan/plan.js';
import { startSession } from '../../records/index.js';
import { raw } from '../../storage/sql.js';
import type { Transaction } from '../../storage/transaction.js';
import { migrate } from '../migration/migrate.js';
import { schemaWith } from './built-ins.js';

/** Gives the System entities their tables where a workflow was stored before it could run. */
export async function addWorkflowTables(tx: Transaction): Promise<void> {
  const stored = await tx.query(
    raw(`SELECT 1 FROM sys_documents WHERE language = 'mdl' AND kind = 'workflow' LIMIT 1`),
  );
  if (stored.length === 0) return;
  const [previous, next] = [await schemaWith(tx, WORKFLOWS_RUN_SINCE - 1), await schemaWith(tx, WORKFLOWS_RUN_SINCE)];
  const changes = planChanges(builtInModel(WORKFLOWS_RUN_SINCE), next.domain.model).filter(
    ({ element }) => element.kind === 'workflow',
  );
  const { schema } = await migrate(tx, previous, next, { changes });
  const { mirrorDefinitions } = await import('../../workflows/definitions.js');
  await mirrorDefinitions(startSession(tx, schema, SYSTEM), schema.domain.model);
}
