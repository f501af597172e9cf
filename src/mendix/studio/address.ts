import { ModelwrightError } from '../../common/errors.js';
import { quote } from '../../common/text.js';

export const STUDIO_PORT = 7782;

export interface HostAndPort {
  /** The host, without brackets if it is an IPv6 address. */
  readonly host: string;
  readonly port: number;
}

/** Where Studio Pro's server is: the URL gives the path and the Host header, and `dial` the socket. */
export interface StudioAddress {
  readonly url: URL;
  readonly dial: HostAndPort;
}

export const isLocalStudioHost = (host: string): boolean => ['localhost', '127.0.0.1', '::1'].includes(host);

export const printEndpoint = ({ host, port }: HostAndPort): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`;

export function parseEndpoint(text: string, option: string): HostAndPort {
  const [, bracketed, plain, digits] = /^(?:(?:\[([\w:.%]+)\]|([\w.-]*)):)?(\d{1,5})$/.exec(text.trim()) ?? [];
  if (digits === undefined || Number(digits) > 65_535) {
    throw new ModelwrightError(
      'INVALID_ARGUMENT',
      `${option} takes HOST:PORT, such as [::1]:7782, not ${quote(text)}.`,
    );
  }
  return { host: bracketed ?? (plain || 'localhost'), port: Number(digits) };
}

export function parseAddress(text: string, dial?: string): StudioAddress {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' || url.username || url.password) {
    throw new ModelwrightError(
      'INVALID_ARGUMENT',
      "Studio Pro's server has a plain http:// address, without a login.",
      {
        hint: `For example: http://localhost:${STUDIO_PORT}/mcp`,
      },
    );
  }
  const named = { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || 80) };
  // Studio Pro only answers to the name localhost.
  if (isLocalStudioHost(named.host)) url.hostname = 'localhost';
  if (url.pathname === '/') url.pathname = '/mcp';
  return { url, dial: dial === undefined ? named : parseEndpoint(dial, '--mcp-dial') };
}
