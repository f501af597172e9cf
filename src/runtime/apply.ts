import { randomBytes } from 'node:crypto';
import type { Diagnostic } from '../common/diagnostic.js';
import type { ApplyReport } from '../common/results.js';
import { toDocument } from '../mdl/documents.js';
import { Domain } from '../mdl/model/domain.js';
import { describeChange, planChanges } from '../mdl/script/plan.js';
import type { Script, ScriptResult } from '../mdl/script/script.js';
import type { Connection } from '../storage/database.js';
import type { Edit } from '../workspace/documents.js';
import type { Effects, Proposal, Written } from '../workspace/write-path.js';
import { localOwner } from './caller.js';
import { migrate } from './migration/migrate.js';
import type { Schema } from './schema/schema.js';
import { withEdits } from './schema/schema-cache.js';
import { startSession } from './session.js';
import { syncDemoUsers } from './users/demo-users.js';
import { addRoleRecords, parkRoleRecords } from './users/role-records.js';

export interface ScriptOutcome extends Effects {
  readonly output: ScriptResult['output'];
  readonly warnings: readonly Diagnostic[];
}

export function reportOf(
  { change, summary, losses, warnings, output }: Written<ScriptOutcome>,
  dryRun = false,
): ApplyReport {
  return {
    change,
    dryRun,
    plan: summary,
    losses,
    warnings,
    results: output.filter((item) => typeof item !== 'string'),
  };
}

export const newElementId = (): string => randomBytes(9).toString('base64url');

/** What a script asks of the workspace: its documents, and then the tables and user records that go with them. */
export function proposeScript(tx: Connection, previous: Schema, script: Script): Proposal<ScriptOutcome> {
  const base = previous.domain.model;
  const { model, output, warnings, passwords } = script.run(base, { newId: newElementId });
  const changes = planChanges(base, model);
  const edits = changes.map(({ action, element }) => ({
    document: toDocument(element),
    removed: action === 'Dropped',
  }));

  const carryOut = async (stored: readonly Edit[], change: number): Promise<ScriptOutcome> => {
    // Every other process will build its model from the stored text, so this one does too, and nothing may be left.
    const readBack = withEdits(base, stored);
    const [left] = planChanges(model, readBack);
    if (left) throw new Error(`The stored model differs from the script's: ${describeChange(left)}`);

    const { schema, losses } = await migrate(tx, previous, new Domain(readBack), change);
    const session = startSession(tx, schema, localOwner());
    await addRoleRecords(session, changes);
    const userChanges = await syncDemoUsers(session, { previous: base, changes, passwords });
    losses.push(...(await parkRoleRecords(session, changes)));
    return { summary: [...changes.map(describeChange), ...userChanges], losses, output, warnings };
  };
  return { edits, carryOut };
}
