import type { Connection } from './database.js';

const STEPS: readonly ((tx: Connection) => Promise<void>)[] = [];

export async function createFormat7(tx: Connection): Promise<void> {
  for (const step of STEPS) await step(tx);
}
