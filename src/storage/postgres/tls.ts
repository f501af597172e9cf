import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import { storageFailure } from '../failures.js';

/** One way to connect: with these TLS options, or without TLS. */
export type Transport = ConnectionOptions | false;

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
/** The driver's own parameter `ssl`, which hosts put into the URLs that they hand out. */
const MODE_BY_SSL: Readonly<Record<string, string>> = {
  true: 'verify-full',
  1: 'verify-full',
  false: 'disable',
  0: 'disable',
};

const libpqFolder = (): string =>
  process.platform === 'win32' ? join(process.env.APPDATA ?? homedir(), 'postgresql') : join(homedir(), '.postgresql');

/** The ways to connect that libpq would try, in its order. */
export function transportsFor(parameters: URLSearchParams): Transport[] {
  const given = (name: string): string | undefined =>
    parameters.get(name) || process.env[`PG${name.toUpperCase()}`] || undefined;
  const file = (name: string, usual: string): string | undefined => {
    const path = given(name) ?? join(libpqFolder(), usual);
    try {
      return given(name) || existsSync(path) ? readFileSync(path, 'utf8') : undefined;
    } catch (error) {
      throw storageFailure(
        `the file ${path} of ${name} cannot be read (${(error as NodeJS.ErrnoException).code})`,
        error,
      );
    }
  };

  const trustsSystem = given('sslrootcert') === 'system';
  const ssl = parameters.get('ssl');
  const named = ssl && !parameters.has('sslmode') ? (MODE_BY_SSL[ssl] ?? ssl) : given('sslmode');
  const mode = named ?? (trustsSystem ? 'verify-full' : 'prefer');
  if (!MODES.includes(mode)) {
    throw storageFailure(`sslmode cannot be "${mode}"`, undefined, `Use one of ${MODES.join(', ')}.`);
  }
  if (trustsSystem && mode !== 'verify-full') {
    throw storageFailure(
      `sslrootcert=system proves nothing with sslmode=${mode}`,
      undefined,
      'Use sslmode=verify-full.',
    );
  }
  if (mode === 'disable') return [false];

  const ca = trustsSystem ? undefined : file('sslrootcert', 'root.crt');
  if (mode === 'verify-ca' && ca === undefined) {
    const hint = 'Add sslrootcert=FILE to the URL, or use sslmode=verify-full for a public authority.';
    throw storageFailure('sslmode=verify-ca needs a root certificate', undefined, hint);
  }
  const cert = file('sslcert', 'postgresql.crt');
  const tls: ConnectionOptions = {
    ca,
    crl: ca && file('sslcrl', 'root.crl'),
    cert,
    key: cert && file('sslkey', 'postgresql.key'),
    passphrase: parameters.get('sslpassword') ?? undefined,
    // Given a root certificate, libpq checks the chain in every mode.
    rejectUnauthorized: mode === 'verify-full' || ca !== undefined,
    ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }),
  };
  if (mode === 'allow') return [false, tls];
  return mode === 'prefer' ? [tls, false] : [tls];
}

/** The driver's words when the server declines TLS. Its error has no code. */
export const offersNoTls = (error: Error): boolean => error.message === 'The server does not support SSL connections';

/** What to do about a failure to connect, if TLS is its cause. */
export function tlsHint(error: NodeJS.ErrnoException): string | undefined {
  const code = String(error.code);
  if (offersNoTls(error))
    return 'Switch TLS on at the server or pooler, or use sslmode=prefer on a network that you trust.';
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return 'Connect by a name that the certificate holds, or use sslmode=verify-ca.';
  if (/^CERT_(HAS_EXPIRED|NOT_YET_VALID|REVOKED)$/.test(code))
    return "Renew the server's certificate, and check this machine's clock.";
  if (/SELF_SIGNED|^UNABLE_TO_|^CERT_/.test(code)) {
    return "Name the certificate of the server's authority with sslrootcert=FILE. Without any root certificate, sslmode=require encrypts and does not verify.";
  }
  if (/^ERR_(SSL|OSSL)_/.test(code))
    return 'Check sslcert, sslkey and sslpassword, and that the server speaks TLS 1.2 or later.';
  const wantsTls = /no encryption|SSL off|SSL required/.test(error.message);
  return wantsTls ? 'If the server takes only TLS, use sslmode=require or verify-full.' : undefined;
}
