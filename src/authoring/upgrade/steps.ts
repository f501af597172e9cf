import type { Transaction } from '../../storage/transaction.js';
import { upgradeIndexes } from '../migration/indexes.js';
import type { Parts } from '../parts.js';
import { schemaWith, upgradeBuiltIns } from './built-ins.js';
import { moveOldCredentials } from './credentials.js';

/**
 * The steps of an upgrade that need the model or its languages. They run after those of the stored format, in the same
 * transaction, and a workspace counts how many it has had. A released step keeps its place: append another.
 */
export const UPGRADE_STEPS: readonly ((tx: Transaction, parts: Parts) => Promise<void>)[] = [
  (tx) => upgradeBuiltIns(tx, 1),
  moveOldCredentials,
  async (tx) => upgradeIndexes(tx, await schemaWith(tx, 1)),
];
