// The servers that are measured. A subject says how to start its server, and how to spell a call to it.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { openWorkspace } from '../dist/index.js';
import { startServer } from './harness.js';
import { STATUSES } from './orders.js';

const [CLI, FLOOR] = ['../dist/cli.js', 'floor.js'].map((file) => fileURLToPath(new URL(file, import.meta.url)));

const MODEL = `
create enumeration Bench.Status (${STATUSES.join(', ')});
create entity Bench.Customer (Name: String(100));
create entity Bench.Order (
  Name: String(100) not null, Amount: Decimal, Status: Bench.Status, PlacedOn: DateTime, Note: String(200), owner: AutoOwner
) index (Status, Amount);
create association Bench.Order_Customer from Bench.Order to Bench.Customer;
create module role Bench.Seller;
create user role Seller (Bench.Seller);
grant read * on entity Bench.Customer to Bench.Seller;
grant create, read *, write * on entity Bench.Order to Bench.Seller where [System.owner = '[%CurrentUser%]'];`;

/** `target` is a SQLite file or a PostgreSQL URL. */
export async function prepareOurs(target, orders) {
  const workspace = await openWorkspace(target);
  await workspace.apply(MODEL);
  for (const name of ['measured', 'other']) await workspace.addUser(name, { roles: ['Seller'] });
  const { key } = await workspace.createKey('measured');
  await workspace.close();
  const lines = orders.map(({ isOwn, ...order }) => JSON.stringify({ ...order, owner: isOwn ? 'measured' : 'other' }));
  execFileSync(process.execPath, [CLI, '-p', target, 'load', 'Order', '-', '--format', 'jsonl'], {
    input: lines.join('\n'),
    stdio: 'pipe',
  });
  const start = () => startServer(CLI, ['-p', target, '--json', 'serve', '--http', '--port', '0']);
  return { start, key, objectName: 'Bench.Order' };
}

export async function prepareFloor(folder, orders) {
  const key = 'the-only-key';
  const start = () => startServer(FLOOR, [join(folder, 'floor.db'), key, String(orders.length)]);
  // It fills its database at its first start.
  await (await start()).stop();
  return { start, key, objectName: 'Order' };
}
