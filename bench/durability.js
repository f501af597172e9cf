// What the sync before each answer costs: creates over HTTP, beside the same server whose commits skip the sync.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { closeSync, fsyncSync, mkdtempSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { openWorkspace } from '../dist/index.js';
import { median, repeat, resultOf, round, startServer, toolCall } from './harness.js';

const here = (file) => fileURLToPath(new URL(file, import.meta.url));
// Not the system's temporary folder, which may be in memory.
const { DISK_FOLDER = here('..'), SYNC_DELAYS = '2,5', ROUNDS = '21' } = process.env;
const [WARM_UP_MS, ROUND_MS, MOST_CALLS] = [3000, 250, 200_000];

const MODEL = `
create entity Bench.Order (Title: String(100) not null, Amount: Decimal, owner: AutoOwner) index (owner, Amount);
create module role Bench.Seller;
create user role Seller (Bench.Seller);
grant create, read *, write * on entity Bench.Order to Bench.Seller where [System.owner = '[%CurrentUser%]'];`;

/** After about as many bytes as one create adds to the log. */
function syncMs(folder) {
  const file = openSync(join(folder, 'probe'), 'w');
  const times = Array.from({ length: 200 }, () => {
    writeSync(file, Buffer.alloc(32_768));
    const started = performance.now();
    fsyncSync(file);
    return performance.now() - started;
  });
  closeSync(file);
  return median(times);
}

/** A library that slows each sync down, or undefined where it cannot be built. */
function buildSlowDisk(folder) {
  if (process.platform !== 'linux') return undefined;
  const library = join(folder, 'slow-disk.so');
  try {
    execFileSync('cc', ['-shared', '-fPIC', '-o', library, here('slow-disk.c')]);
    return library;
  } catch (error) {
    if (error.code !== 'ENOENT') throw error;
  }
}

async function serve(folder, options) {
  const target = join(mkdtempSync(join(folder, 'server-')), 'bench.db');
  const workspace = await openWorkspace(target);
  await workspace.apply(MODEL);
  await workspace.addUser('seller', { roles: ['Seller'] });
  const { key } = await workspace.createKey('seller');
  await workspace.close();
  const args = ['-p', target, '--json', 'serve', '--http', '--port', '0'];
  const server = await startServer(here('../dist/cli.js'), args, options);
  const create = async (n) => {
    const data = { Title: `Order ${n}`, Amount: (((n * 7919) % 100_000) / 100).toFixed(2) };
    const reply = await server.post(toolCall('2025-11-25', key, 'create_record', { objectName: 'Order', data }));
    assert.equal(resultOf(reply).record.Title, data.Title);
  };
  const rate = async (writers, ms = ROUND_MS) => {
    const started = performance.now();
    const calls = await repeat(MOST_CALLS, writers, create, started + ms);
    return (1000 * calls) / (performance.now() - started);
  };
  return { stop: server.stop, rate };
}

/** The two servers take short turns, so that a slow moment of the machine hits both. */
async function compare(folder, env) {
  const synced = await serve(folder, { env });
  const unsynced = await serve(folder, { env, preload: ['--import', new URL('no-sync.js', import.meta.url).href] });
  const rows = [];
  try {
    for (const server of [synced, unsynced]) await server.rate(16, WARM_UP_MS);
    for (const writers of [16, 1]) {
      const rounds = [];
      while (rounds.length < Number(ROUNDS)) rounds.push([await synced.rate(writers), await unsynced.rate(writers)]);
      rows.push({
        writers,
        'calls/s': round(median(rounds.map(([own]) => own))),
        'without the sync': round(median(rounds.map(([, other]) => other))),
        ratio: round(median(rounds.map(([own, other]) => own / other)), 2),
      });
    }
  } finally {
    await Promise.all([synced.stop(), unsynced.stop()]);
  }
  return rows;
}

const folder = mkdtempSync(join(DISK_FOLDER, '.bench-'));
try {
  console.log(`A sync takes ${round(syncMs(folder), 2)} ms on this disk.`);
  const slowDisk = buildSlowDisk(folder);
  if (!slowDisk) console.log('Skipped the slower disks, which need Linux and cc.');
  const rows = [];
  for (const delay of [0, ...(slowDisk ? SYNC_DELAYS.split(',').filter(Boolean).map(Number) : [])]) {
    const env = { ...process.env, ...(delay > 0 && { LD_PRELOAD: slowDisk, SYNC_DELAY_US: String(delay * 1000) }) };
    rows.push(...(await compare(folder, env)).map((row) => ({ 'ms added to a sync': delay, ...row })));
  }
  console.table(rows);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
