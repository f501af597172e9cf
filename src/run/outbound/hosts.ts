import { ModelwrightError } from '../../common/errors.js';
import { quote } from '../../common/text.js';

interface HostPattern {
  /** Undefined if any protocol is allowed. The same holds for `port`. */
  readonly protocol?: string;
  readonly port?: number;
  readonly hostname: string;
  readonly subdomains: boolean;
}

const DEFAULT_PORTS: Readonly<Record<string, number>> = { 'http:': 80, 'https:': 443 };
const ENTRY = /^(?:(https?:)\/\/)?(\*\.)?(\[[\da-f:.]+\]|[^\s/\\:@?#*]+)(?::(\d{1,5}))?\/?$/i;

function readPattern(entry: string): HostPattern {
  const [, scheme, wildcard, name, port] = ENTRY.exec(entry.trim()) ?? [];
  if (!name || !URL.canParse(`http://${name}:${port ?? 80}`)) {
    throw new ModelwrightError('INVALID_ARGUMENT', `${quote(entry)} names no host.`, {
      hint: 'Write api.example.com, *.example.com, localhost:8080 or https://api.example.com, without a path.',
    });
  }
  const protocol = scheme?.toLowerCase();
  return {
    protocol,
    port: port ? Number(port) : protocol ? DEFAULT_PORTS[protocol] : undefined,
    // Spelled as a request's URL will spell it: in lower case, in Punycode, and an address in its one form.
    hostname: new URL(`http://${name}`).hostname,
    subdomains: wildcard !== undefined,
  };
}

/** Hosts that the owner has named: `example.com` (any port), `example.com:8443`, `*.example.com` or an origin. */
export class HostList {
  readonly #patterns: readonly HostPattern[];

  constructor(entries: readonly string[] = []) {
    this.#patterns = entries.map(readPattern);
  }

  includes(url: URL): boolean {
    const actualPort = url.port ? Number(url.port) : DEFAULT_PORTS[url.protocol];
    return this.#patterns.some(
      ({ protocol = url.protocol, port = actualPort, hostname, subdomains }) =>
        protocol === url.protocol &&
        port === actualPort &&
        (subdomains ? url.hostname.endsWith(`.${hostname}`) : url.hostname === hostname),
    );
  }
}
