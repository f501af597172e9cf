import { TLSSocket } from 'node:tls';
import type { DoctorFinding } from '../../common/finding.js';
import { raw } from '../sql.js';
import type { Client } from './client.js';
import { translate, UTF8_HINT } from './errors.js';
import { Pool } from './pool.js';
import { readServerState } from './server-state.js';
import { beginnings, FIXED_SETTINGS } from './settings.js';
import { type Address, readUrl } from './url.js';

/** Each setting as a transaction of ours has it, and as the server, the database or the role would have it. */
type Settings = ReadonlyMap<string, { readonly ours: string; readonly usual: string }>;

/** Besides the fixed ones, each transaction overrides these values. */
const OVERRIDDEN = {
  synchronous_commit: 'off',
  session_replication_role: 'replica',
};
const LOCAL_HOST = /^(\/|localhost$|127\.[\d.]+$|::1$)/;

const finding = (check: string, status: DoctorFinding['status'], detail: string): DoctorFinding => ({
  check,
  status,
  detail,
});

function checkServer(settings: Settings): DoctorFinding {
  const version = `PostgreSQL ${settings.get('server_version')?.ours}`;
  if (settings.get('in_hot_standby')?.ours === 'on')
    return finding('database', 'warning', `${version}, a standby that takes no writes`);
  return settings.get('default_transaction_read_only')?.ours === 'on'
    ? finding('database', 'warning', `${version}, which takes no writes while default_transaction_read_only is on`)
    : finding('database', 'ok', version);
}

function checkEncoding(settings: Settings): DoctorFinding {
  const encoding = settings.get('server_encoding')?.ours;
  if (encoding === 'UTF8') return finding('encoding', 'ok', encoding);
  return finding(
    'encoding',
    'failed',
    `${encoding} cannot hold and count all text. ${UTF8_HINT} Clone the workspace there.`,
  );
}

function checkTls({ connection: { stream }, host, isDirect }: Client, { transports }: Address): DoctorFinding {
  const status = LOCAL_HOST.test(host) ? 'ok' : 'warning';
  const advice = status === 'ok' ? 'the address is local' : 'use sslmode=verify-full';
  if (!(stream instanceof TLSSocket)) return finding('tls', status, `not encrypted; ${advice}`);
  const encrypted = `${stream.getProtocol()}${isDirect ? '' : ' as far as the pooler'}`;
  const tls = transports.find((transport) => transport !== false);
  if (!tls?.rejectUnauthorized) return finding('tls', status, `${encrypted}, the certificate not verified; ${advice}`);
  return finding(
    'tls',
    'ok',
    `${encrypted}, the certificate verified${tls.checkServerIdentity ? ' but not' : ' with'} its host name`,
  );
}

function checkSettings(settings: Settings): DoctorFinding {
  const fixed = Object.entries(FIXED_SETTINGS);
  const ignored = fixed.filter(([name, value]) => settings.get(name)?.ours !== value).map(([name]) => name);
  if (ignored.length > 0) return finding('settings', 'failed', `a transaction cannot set ${ignored.join(', ')}`);
  const differing = [
    ...fixed.filter(([name, value]) => settings.get(name)?.usual !== value),
    ...Object.entries(OVERRIDDEN).filter(([name, value]) => settings.get(name)?.usual === value),
  ].map(([name]) => `${name} = ${settings.get(name)?.usual}`);
  const detail = differing.length > 0 ? `each transaction overrides ${differing.join('; ')}` : 'none needs overriding';
  return finding('settings', 'ok', detail);
}

function checkDurability(settings: Settings): DoctorFinding {
  const off = ['fsync', 'full_page_writes'].filter((name) => settings.get(name)?.ours === 'off');
  if (off.length === 0) return finding('durability', 'ok', 'a write is on disk before it is answered');
  const risk = 'a power cut can lose answered writes and corrupt the database';
  return finding('durability', 'warning', `the server has ${off.join(' and ')} off, so ${risk}`);
}

/** How the server is reached and set up. It changes nothing. */
export async function examinePostgres(url: string): Promise<{ hasWorkspace: boolean; findings: DoctorFinding[] }> {
  const address = readUrl(url);
  const pool = new Pool(address, { max: 1 });
  try {
    const { schema, hasWorkspace, settings: extra } = await pool.use((client) => readServerState(client, address));
    const rows = await pool.runAlone(
      beginnings(schema, extra).read,
      raw('SELECT name, setting, reset_val FROM pg_settings'),
    );
    const settings: Settings = new Map(
      rows.map(([name, ours, usual]) => [String(name), { ours: String(ours), usual: String(usual) }]),
    );
    const findings = await pool.use(async (client) => [
      checkServer(settings),
      finding('schema', 'ok', schema),
      finding(
        'pooler',
        'ok',
        client.isDirect ? 'none, so statements are kept prepared' : 'found, so no statement is kept prepared',
      ),
      checkTls(client, address),
      checkEncoding(settings),
      checkSettings(settings),
      checkDurability(settings),
    ]);
    return { hasWorkspace, findings };
  } catch (error) {
    throw translate(error);
  } finally {
    await pool.close();
  }
}
