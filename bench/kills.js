// Whether work that outlasts a call happens exactly once, while its servers are killed. It fails if not.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startPostgres } from '../test/support/postgres-server.js';
import { runKills } from './kill-run.js';

const { SEED = '1', KILLS = '50', ENGINES = 'sqlite,postgres' } = process.env;
// Two times of the schedule fall within it.
const SIZE = { jobs: 10_000, workflows: 200, rounds: Number(KILLS), seed: SEED, leastMs: 125_000 };

const table = {};
if (ENGINES.includes('sqlite')) {
  const folder = mkdtempSync(join(tmpdir(), 'modelwright-bench-'));
  try {
    table.SQLite = await runKills(join(folder, 'kills.db'), { ...SIZE, replicas: 1 });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
if (ENGINES.includes('postgres')) {
  const postgres = await startPostgres({ isDurable: true });
  async function restartDatabase() {
    postgres.crash();
    await sleep(2000);
    postgres.start();
  }
  try {
    if (postgres) table.PostgreSQL = await runKills(postgres.url, { ...SIZE, replicas: 2, restartDatabase });
    else console.log('PostgreSQL was not tried: initdb was not found.');
  } finally {
    postgres?.stop();
  }
}
for (const [engine, counts] of Object.entries(table)) {
  console.log(`${engine}, seed ${SEED}: every effect happened once.`);
  console.table(counts);
}
