import { type Transport, transportsFor } from './tls.js';

/** What a `postgres://` URL and libpq's environment variables ask for. */
export interface Address {
  /** The URL without the parameters that are read here. */
  readonly connectionString: string;
  readonly transports: readonly Transport[];
  /** `channel_binding=require`: the server must prove, by the password, that it is the other end of the TLS channel. */
  readonly bindsChannel: boolean;
  /** From `options`. A pooler refuses those at start-up, so each transaction sets them. */
  readonly settings: ReadonlyMap<string, string>;
  readonly searchPath: string | undefined;
  /** The words of `options` that are no settings. Some hosts route a connection by them. */
  readonly routing: string;
}

/** The driver would read these in its own way, or send them at start-up. */
const KEPT_FROM_DRIVER = /^(options|ssl\w*|(statement|lock|idle_\w+)_timeout)=/;
/** `-c name=value` or `--name=value`. A backslash makes the next character literal, a space included. */
const SETTING = /(?<=^|\s)(?:-c\s*|--)([^\s=]+)=((?:\\.|[^\s\\])*)/g;

export function readUrl(url: string): Address {
  // The class URL refuses the form with no host, by which a socket is named.
  const [base = '', query = ''] = url.split(/\?(.*)/s);
  const parameters = new URLSearchParams(query);
  const options = parameters.get('options') ?? process.env.PGOPTIONS ?? '';
  const settings = new Map(
    [...options.matchAll(SETTING)].map(([, name = '', value = '']) => [
      name.toLowerCase().replaceAll('-', '_'),
      value.replace(/\\(.)/g, '$1'),
    ]),
  );
  const searchPath = settings.get('search_path');
  settings.delete('search_path');
  const rest = query.split('&').filter((pair) => !KEPT_FROM_DRIVER.test(pair));
  return {
    connectionString: `${base}?${rest.join('&')}`,
    transports: transportsFor(parameters),
    bindsChannel: (parameters.get('channel_binding') ?? process.env.PGCHANNELBINDING) === 'require',
    settings,
    searchPath,
    routing: options.replace(SETTING, '').trim(),
  };
}
