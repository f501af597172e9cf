import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import pg from 'pg';

const DEBIAN = '/usr/lib/postgresql';
const program = (folder, name) => join(folder, process.platform === 'win32' ? `${name}.exe` : name);

function findPrograms() {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : [];
  const folders = [...debian.reverse(), ...(process.env.PATH ?? '').split(delimiter)];
  return folders.find((folder) => ['initdb', 'pg_ctl', 'postgres'].every((name) => existsSync(program(folder, name))));
}

/** PostgreSQL refuses to run as root. */
function unprivileged() {
  if (process.getuid?.() !== 0) return {};
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

/** A new folder, and the account that owns it and runs a server there. */
export function serverFolder(name) {
  const folder = mkdtempSync(join(tmpdir(), `modelwright-${name}-`));
  const account = unprivileged();
  if (account.uid) chownSync(folder, account.uid, account.gid);
  return { folder, account };
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Runs statements one by one with the plain driver, and gives the rows of the last. */
export async function administer(url, ...statements) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    let rows;
    for (const text of statements) ({ rows } = await client.query({ text, rowMode: 'array' }));
    return rows;
  } finally {
    await client.end();
  }
}

/** Each differs from the default in a way that changes how a value is read or written. */
const GERMAN_SETTINGS = {
  DateStyle: 'German, DMY',
  TimeZone: 'Europe/Berlin',
  IntervalStyle: 'sql_standard',
  bytea_output: 'escape',
  standard_conforming_strings: 'off',
  client_encoding: 'LATIN1',
  extra_float_digits: '-15',
  array_nulls: 'off',
  transform_null_equals: 'on',
  default_transaction_isolation: 'serializable',
  synchronous_commit: 'off',
};

/** Makes a database with those settings, which sorts text as German does if the server can. It gives its URL. */
export async function createGermanDatabase(url, name) {
  const [[hasIcu]] = await administer(
    url,
    `SELECT current_setting('server_version_num')::int >= 150000 AND EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i')`,
  );
  await administer(
    url,
    `CREATE DATABASE ${name} TEMPLATE template0 ${hasIcu ? `LOCALE_PROVIDER icu ICU_LOCALE 'de-DE'` : ''}`,
    ...Object.entries(GERMAN_SETTINGS).map(([key, value]) => `ALTER DATABASE ${name} SET ${key} = '${value}'`),
  );
  return new URL(name, url).href;
}

/**
 * Starts a throwaway server on loopback. Undefined if PostgreSQL is not installed. `files` go into its data folder,
 * by name. Only one that `isDurable` syncs its commits.
 */
export async function startPostgres({ files = {}, isDurable = false } = {}) {
  const programs = findPrograms();
  if (!programs) return undefined;
  const { folder, account } = serverFolder('postgres');
  const data = join(folder, 'data');
  const run = (name, ...args) =>
    execFileSync(program(programs, name), ['-D', data, ...args], { ...account, cwd: folder, stdio: 'ignore' });

  const port = await freePort();
  run('initdb', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync');
  const addFiles = (texts) => {
    for (const [name, text] of Object.entries(texts)) {
      writeFileSync(join(data, name), text, { mode: 0o600 });
      if (account.uid) chownSync(join(data, name), account.uid, account.gid);
    }
  };
  addFiles(files);
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=${isDurable} -c autovacuum=off`;
  // A zone other than UTC shows any SQL that leans on the server's.
  const start = () =>
    run('pg_ctl', '-w', '-l', join(folder, 'log'), '-o', `${settings} -c timezone=Pacific/Auckland`, 'start');
  const crash = () => run('pg_ctl', '-w', '-m', 'immediate', 'stop');
  start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    psql: program(programs, 'psql'),
    pid: () => Number.parseInt(readFileSync(join(data, 'postmaster.pid'), 'utf8'), 10),
    addFiles,
    start,
    crash,
    stop() {
      crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
