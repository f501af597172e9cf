import type { Connection } from './database.js';
import { createJobTables } from './job-tables.js';
import { pauseStoredSchedules } from './schedule-pauses.js';
import { createStageTables } from './stage-tables.js';
import { createTaskRoleTable } from './task-role-table.js';
import { createWorkflowTables } from './workflow-tables.js';

const STEPS: readonly ((tx: Connection) => Promise<void>)[] = [
  createJobTables,
  createWorkflowTables,
  createTaskRoleTable,
  createStageTables,
  pauseStoredSchedules,
];

export async function createFormat7(tx: Connection): Promise<void> {
  for (const step of STEPS) await step(tx);
}
