import type { Transaction } from '../../storage/transaction.js';
import type { Parts } from '../parts.js';

/**
 * The steps of an upgrade that need the model or its languages. They run after those of the stored format, in the same
 * transaction, and a workspace counts how many it has had. A released step keeps its place: append another.
 * Each loads its own code, which most starts do not need.
 */
export const UPGRADE_STEPS: readonly ((tx: Transaction, parts: Parts) => Promise<void>)[] = [
  async (tx) => (await import('./built-ins.js')).upgradeBuiltIns(tx, 1),
  async (tx, parts) => (await import('./credentials.js')).moveOldCredentials(tx, parts),
  async (tx) =>
    (await import('../migration/indexes.js')).upgradeIndexes(
      tx,
      await (await import('./built-ins.js')).schemaWith(tx, 1),
    ),
  async (tx) => (await import('./settings.js')).setIgnoredSettingsAside(tx),
  async (tx) => {
    const { addSystemRecords, upgradeBuiltIns } = await import('./built-ins.js');
    await upgradeBuiltIns(tx, 2);
    await addSystemRecords(tx, 2);
  },
  // The indexes that sort text.
  async (tx) =>
    (await import('../migration/indexes.js')).upgradeIndexes(
      tx,
      await (await import('./built-ins.js')).schemaWith(tx, 2),
    ),
  async (tx) => (await import('./contents.js')).moveContentsToStore(tx),
  async (tx) => (await import('./workflows.js')).addWorkflowTables(tx),
  async (tx) => (await import('./published-services.js')).turnStoredServicesOff(tx),
];
