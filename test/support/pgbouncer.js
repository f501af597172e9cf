import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { freePort, serverFolder } from './postgres-server.js';

export const PGBOUNCER = ['/usr/sbin', ...(process.env.PATH ?? '').split(delimiter)]
  .map((folder) => join(folder, 'pgbouncer'))
  .find((file) => existsSync(file));

export const atPort = (url, port) => Object.assign(new URL(url), { port }).href;

/** A pooler in transaction mode in front of the URL's server, with few sessions to share. */
export async function startPgBouncer(url, { sessions = 4 } = {}) {
  const { folder, account } = serverFolder('pgbouncer');
  const port = await freePort();
  const settings = `[databases]
* = host=127.0.0.1 port=${new URL(url).port} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = ${sessions}
max_client_conn = 500
server_round_robin = 1
server_login_retry = 1
log_connections = 0
log_disconnections = 0
`;
  writeFileSync(join(folder, 'pgbouncer.ini'), settings, { mode: 0o644 });
  const child = spawn(PGBOUNCER, ['pgbouncer.ini'], { ...account, cwd: folder, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'close');
  let log = '';
  await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => {
      log += text;
      if (log.includes('process up')) resolve();
    });
    exited.then(() => reject(new Error(`PgBouncer ended: ${log}`)), reject);
  });
  return {
    url: atPort(url, port),
    async stop() {
      child.kill('SIGKILL');
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
