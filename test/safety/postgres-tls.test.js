import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, inject, test, vi } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { connect } from '../../src/storage/open.ts';
import { raw } from '../../src/storage/sql.ts';
import { transact } from '../../src/storage/transaction.ts';
import { refusal } from '../support/app.js';
import { json } from '../support/command.js';
import { postgres, scratchFolder } from '../support/engines.js';
import { administer, startPostgres } from '../support/postgres-server.js';

/** Self-signed. */
function newCertificate(commonName) {
  const folder = scratchFolder();
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const subject = ['-subj', `/CN=${commonName}`, '-addext', 'subjectAltName=DNS:localhost'];
  const kind = ['-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];
  execFileSync('openssl', ['req', ...kind, ...subject, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  return { cert, key };
}

const ACCESS = `host all postgres all trust
hostssl all tls_only all trust
hostnossl all plain_only all trust
hostssl all holder all cert
hostssl all bound all scram-sha-256
`;

describe.skipIf(!inject('postgresUrl'))('sslmode', () => {
  let server;
  let own;
  let stranger;
  let holder;
  let home;

  beforeAll(async () => {
    [own, stranger, holder] = ['localhost', 'stranger', 'holder'].map(newCertificate);
    const files = {
      'server.crt': readFileSync(own.cert),
      'server.key': readFileSync(own.key),
      'clients.crt': readFileSync(holder.cert),
      'postgresql.auto.conf': `ssl = on\nssl_ca_file = 'clients.crt'\n`,
      'pg_hba.conf': ACCESS,
    };
    server = await startPostgres({ files });
    const roles = ['tls_only', 'plain_only', 'holder', 'bound'];
    await administer(server.url, ...roles.map((role) => `CREATE ROLE ${role} LOGIN SUPERUSER PASSWORD 'sesame'`));
  });
  afterAll(() => server?.stop());
  beforeEach(() => {
    home = scratchFolder();
    vi.stubEnv('HOME', home);
  });

  const at = (query, { user = 'postgres', host = '127.0.0.1' } = {}) =>
    `postgres://${user}@${host}:${new URL(server.url).port}/postgres?${query}`;

  let connections = 0;
  /** How the server saw the connection. */
  async function ours(url) {
    const name = `try${++connections}`;
    const workspace = await openWorkspace(`${url}&application_name=${name}`).catch((error) => {
      if (error.code !== 'STORAGE_ERROR') throw error;
    });
    if (!workspace) return 'refused';
    const [[isTls]] = await administer(
      `${server.url}?sslmode=disable`,
      `SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '${name}'`,
    );
    await workspace.close();
    return isTls ? 'tls' : 'plain';
  }

  function psql(url) {
    const query = 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()';
    const { stdout } = spawnSync(server.psql, ['-XAtwc', query, url], { encoding: 'utf8' });
    return { t: 'tls', f: 'plain' }[stdout.trim()] ?? 'refused';
  }

  const MODES = ['', 'disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
  const queryFor = (mode, root) =>
    `connect_timeout=60${mode && `&sslmode=${mode}`}${root ? `&sslrootcert=${root}` : ''}`;

  test.each([
    ['no root certificate', () => [], 'tls plain plain tls tls refused refused'],
    ['the right root', () => [own.cert, { host: 'localhost' }], 'tls plain plain tls tls tls tls'],
    ['the right root and another name', () => [own.cert], 'tls plain plain tls tls tls refused'],
    ['a wrong root', () => [stranger.cert], 'plain plain plain plain refused refused refused'],
    ['a role that must use TLS', () => ['', { user: 'tls_only' }], 'tls refused tls tls tls refused refused'],
    ['a role that must not', () => ['', { user: 'plain_only' }], 'plain plain plain plain refused refused refused'],
  ])('with %s, each mode connects as psql does', async (_, setting, expected) => {
    const [root, where] = setting();
    const urls = MODES.map((mode) => at(queryFor(mode, root), where));
    const seen = [];
    for (const url of urls) seen.push(await ours(url));
    expect([seen.join(' '), urls.map(psql).join(' ')]).toEqual([expected, expected]);
  });

  test("the environment and the home folder's root certificate count, and the URL comes first", async () => {
    const both = async (query) => [await ours(at(query)), psql(at(query))].join(' ');
    vi.stubEnv('PGSSLMODE', 'verify-ca');
    expect([await both(queryFor('')), await both(queryFor('disable'))]).toEqual(['refused refused', 'plain plain']);
    mkdirSync(join(home, '.postgresql'));
    copyFileSync(own.cert, join(home, '.postgresql', 'root.crt'));
    expect(await both(queryFor(''))).toBe('tls tls');
    vi.stubEnv('PGSSLROOTCERT', stranger.cert);
    expect(await both(queryFor('require'))).toBe('refused refused');
  });

  test('a client signs in by certificate, or with channel binding', async () => {
    expect(await ours(at(`sslcert=${holder.cert}&sslkey=${holder.key}`, { user: 'holder' }))).toBe('tls');
    expect(await ours(at('sslmode=require', { user: 'holder' }))).toBe('refused');
    expect(await ours(at('sslmode=require&channel_binding=require', { user: 'bound:sesame' }))).toBe('tls');
    // The server lets this role in unasked, as an impostor would.
    expect(await ours(at('sslmode=require&channel_binding=require'))).toBe('refused');
  });

  test('a failure says what to do', async () => {
    for (const [url, advice] of [
      [at('sslmode=verify-full'), /self.signed.*sslrootcert=FILE/],
      [at('sslrootcert=system'), /self.signed/],
      [at(`sslmode=verify-full&sslrootcert=${own.cert}`), /127\.0\.0\.1.*name that the certificate holds/],
      [at('sslmode=verify-ca'), /needs a root certificate.*sslrootcert=FILE/],
      [at('sslmode=require&sslrootcert=missing.pem'), /missing\.pem of sslrootcert/],
      [at('sslmode=required'), /"required".*verify-full/],
      [at('sslmode=disable', { user: 'tls_only' }), /pg_hba.*sslmode=require/],
      [at('sslmode=require', { user: 'bound:wrong' }), /password authentication failed/],
      [`${await postgres.newTarget()}&sslmode=require`, /does not support SSL.*Switch TLS on/],
    ]) {
      const { message, hint } = await refusal(openWorkspace(url));
      expect(`${message} ${hint}`).toMatch(advice);
    }
  });

  test('the doctor says how far the certificate was checked', async () => {
    const tls = async (url) => (await json(url, 'doctor')).checks.find(({ check }) => check === 'tls')?.detail;
    expect(await tls(at('sslmode=require'))).toMatch(/^TLSv1.*not verified/);
    expect(await tls(at(`sslmode=verify-ca&sslrootcert=${own.cert}`))).toMatch(/verified but not its host name/);
    const url = at(`sslmode=verify-full&sslrootcert=${own.cert}`, { host: 'localhost' });
    expect(await tls(url)).toMatch(/verified with its host name/);
  });

  test('a statement on a connection with TLS is cancelled when its caller leaves', async () => {
    const database = await connect(at('sslmode=require', { user: 'tls_only' }));
    const sleeping = () =>
      administer(`${server.url}?sslmode=disable`, `SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'`);
    const leave = new AbortController();
    const options = { mode: 'read', signal: () => leave.signal };
    const ended = refusal(transact(database, options, (tx) => tx.query(raw('SELECT pg_sleep(25)'))));
    await expect.poll(sleeping, { timeout: 10_000 }).toHaveLength(1);
    leave.abort();
    expect((await ended).code).toBe('CANCELLED');
    expect(await sleeping()).toEqual([]);
    await database.close();
  });
});
