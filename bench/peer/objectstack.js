// Sets up ObjectStack, the peer, in a folder outside the repository, with the same model, rule, index and orders.
import { execFileSync, execSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import Sqlite from 'better-sqlite3';
import { freePort } from '../../test/support/postgres-server.js';
import { startServer } from '../harness.js';
import { STATUSES } from '../orders.js';

const VERSION = '17.4.0';
/** The CLI takes these by caret range. */
const SIBLINGS = [
  'core',
  'runtime',
  'objectql',
  'observability',
  'driver-sql',
  'driver-memory',
  'driver-mongodb',
  'driver-sqlite-wasm',
];
const PASSWORD = 'Bench-password-1';

const spell = (name) => name.toLowerCase();

const CONFIG = `import { defineStack } from '@objectstack/spec';
import { Field, ObjectSchema } from '@objectstack/spec/data';

const customer = ObjectSchema.create({
  name: 'crm_customer',
  label: 'Customer',
  sharingModel: 'public_read',
  fields: { name: Field.text({ label: 'Name', maxLength: 100 }) },
});

const order = ObjectSchema.create({
  name: 'crm_order',
  label: 'Order',
  sharingModel: 'private',
  fields: {
    name: Field.text({ label: 'Name', required: true, maxLength: 100 }),
    status: Field.select({ label: 'Status', options: ${JSON.stringify(STATUSES.map(spell))}.map((value) => ({ label: value, value })) }),
    amount: Field.number({ label: 'Amount' }),
    placed_on: Field.date({ label: 'Placed on' }),
    note: Field.text({ label: 'Note', maxLength: 200 }),
    customer: Field.lookup('crm_customer', { label: 'Customer' }),
  },
  indexes: [{ fields: ['status', 'amount'] }],
});

export default defineStack({
  manifest: { id: 'com.example.crm', namespace: 'crm', version: '1.0.0', type: 'app', name: 'CRM' },
  objects: [customer, order],
  permissions: [{ name: 'crm_seller', label: 'Seller', objects: { crm_customer: { allowRead: true }, crm_order: { allowRead: true, allowCreate: true, allowEdit: true, allowDelete: true } } }],
});
`;

const cliIn = (folder) => join(folder, 'node_modules/@objectstack/cli/bin/run.js');

function installPackages(folder, env) {
  mkdirSync(folder, { recursive: true });
  const pinned = (names) => Object.fromEntries(names.map((name) => [`@objectstack/${name}`, VERSION]));
  writeFileSync(
    join(folder, 'package.json'),
    JSON.stringify({ type: 'module', dependencies: pinned(['cli', 'spec']), overrides: pinned(SIBLINGS) }),
  );
  execSync('npm install --ignore-scripts --no-audit --no-fund --loglevel=error', {
    cwd: folder,
    env,
    stdio: 'inherit',
  });
}

/** Keeps the packages that an earlier run installed. `node` is a Node 22. */
export function installPeer({ folder, node }) {
  const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH, OS_CLOUD_URL: 'off' };
  if (!existsSync(join(folder, 'dist'))) installPackages(folder, env);
  writeFileSync(join(folder, 'objectstack.config.ts'), CONFIG);
  execFileSync(node, [cliIn(folder), 'build'], { cwd: folder, env, stdio: ['ignore', 'ignore', 'inherit'] });
}

async function untilAnswering(origin) {
  for (let attempt = 0; attempt < 12_000; attempt++) {
    if (
      await fetch(`${origin}/api/v1/discovery`).then(
        ({ ok }) => ok,
        () => false,
      )
    )
      return `${origin}/api/v1/mcp`;
    await sleep(20);
  }
  throw new Error('The peer did not start');
}

async function addSellers(origin) {
  const send = async (path, body, cookie) => {
    const headers = { 'content-type': 'application/json', origin, ...(cookie && { cookie }) };
    const response = await fetch(
      `${origin}/api/v1${path}`,
      body ? { method: 'POST', headers, body: JSON.stringify(body) } : { headers },
    );
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return {
      json: await response.json(),
      cookie: response.headers
        .getSetCookie()
        .map((one) => one.split(';')[0])
        .join('; '),
    };
  };
  const account = (name) => ({ name, email: `${name}@example.com`, password: PASSWORD });
  const { cookie: admin } = await send('/auth/sign-up/email', account('admin'));
  const { records } = (await send('/data/sys_permission_set?$top=200', undefined, admin)).json;
  const sellers = [];
  for (const name of ['measured', 'other']) {
    await send('/auth/admin/create-user', { ...account(name), mustChangePassword: false }, admin);
    const { json, cookie } = await send('/auth/sign-in/email', account(name));
    const grant = { user_id: json.user.id, permission_set_id: records.find((set) => set.name === 'crm_seller').id };
    await send('/data/sys_user_permission_set', grant, admin);
    const { key, active_organization_id: organization = null } = (await send('/keys', {}, cookie)).json.data;
    sellers.push({ id: json.user.id, key, organization });
  }
  return sellers;
}

function insertOrders(file, orders, sellers) {
  const database = new Sqlite(file);
  const insert = database.prepare(
    'INSERT INTO crm_order (id, name, amount, status, note, owner_id, organization_id) VALUES (?, ?, ?, ?, ?, ?, ?)',
  );
  database.transaction(() => {
    for (const { id, Name, Amount, Status, Note, isOwn } of orders) {
      const { id: owner, organization } = sellers[isOwn ? 0 : 1];
      insert.run(String(id), Name, Amount, spell(Status), Note, owner, organization);
    }
  })();
  database.close();
}

/** A subject like those of subjects.js. */
export async function preparePeer({ folder, node }, data, orders) {
  const [port, file] = [await freePort(), join(data, 'peer.db')];
  const origin = `http://127.0.0.1:${port}`;
  const env = {
    PATH: process.env.PATH,
    NODE_ENV: 'production',
    OS_PORT: String(port),
    OS_AUTH_URL: origin,
    OS_DATABASE_URL: `file:${file}`,
    OS_AUTH_SECRET: randomBytes(32).toString('hex'),
    OS_SECRET_KEY: randomBytes(32).toString('hex'),
    OS_HOME: data,
    OS_CLOUD_URL: 'off',
    OS_TELEMETRY_DB: '0',
    OS_DISABLE_CONSOLE: '1',
  };
  const preload = ['--require', fileURLToPath(new URL('loopback.cjs', import.meta.url))];
  const start = () =>
    startServer(cliIn(folder), ['serve'], {
      execPath: node,
      cwd: folder,
      env,
      preload,
      ready: () => untilAnswering(origin),
    });
  const first = await start();
  const sellers = await addSellers(origin).finally(first.stop);
  insertOrders(file, orders, sellers);
  return { start, key: sellers[0].key, objectName: 'crm_order', spell };
}
