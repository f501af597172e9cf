import { randomUUID } from 'node:crypto';
import { quote } from '../../common/text.js';
import { cannotRun } from '../../runtime/actions/failures.js';
import { HostList } from '../../runtime/outbound/hosts.js';
import { FlowError } from '../errors.js';

const PREFIX = 'MODELWRIGHT_SECRET_';
const HIDDEN = '[secret]';

interface Secret {
  readonly value: string;
  readonly hosts: HostList;
}

function readSecret(name: string): Secret {
  const [value, hosts] = [process.env[PREFIX + name], process.env[`${PREFIX}${name}_HOSTS`]];
  const hint = `The owner sets ${PREFIX}${name} to the value, and ${PREFIX}${name}_HOSTS to the hosts that may be sent it.`;
  if (!value) throw cannotRun(new FlowError('UNKNOWN_SECRET', `There is no secret ${quote(name)}.`, { hint }));
  if (!hosts?.trim()) throw cannotRun(new FlowError('FORBIDDEN', `The secret ${name} is bound to no host.`, { hint }));
  return { value, hosts: new HostList(hosts.trim().split(/[\s,]+/)) };
}

/** The ways in which a server may echo a value. */
function spellings(value: string): string[] {
  const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
  const json = escaped(value);
  const form = new URLSearchParams({ '': value }).toString().slice(1);
  return [
    value,
    json,
    escaped(json),
    json.replaceAll('/', '\\/'),
    encodeURIComponent(value),
    form,
    Buffer.from(value).toString('base64'),
  ];
}

/**
 * A flow never holds a secret, only a mark that a request swaps for it. Marks are made anew for each run, so a
 * caller's input cannot hold one.
 */
export class Secrets {
  #key: string | undefined;
  readonly #sent = new Set<string>();

  mark(name: string): string {
    if (!/^\w+$/.test(name)) throw new FlowError('UNKNOWN_SECRET', `${quote(name)} cannot be the name of a secret.`);
    this.#key ??= randomUUID().replaceAll('-', '');
    return `secret-${name.toUpperCase().replace(PREFIX, '')}-${this.#key}`;
  }

  /** Swaps the marks in a text, and adds each one's hosts to `hosts`. */
  reveal(text: string, hosts: HostList[], encode: (value: string) => string = String): string {
    if (!this.#key) return text;
    return text.replace(new RegExp(`secret-(\\w+)-${this.#key}`, 'g'), (_, name: string) => {
      const secret = readSecret(name);
      hosts.push(secret.hosts);
      for (const spelling of spellings(secret.value)) this.#sent.add(spelling);
      return encode(secret.value);
    });
  }

  scrub(text: string): string {
    const longestFirst = [...this.#sent].sort((a, b) => b.length - a.length);
    return longestFirst.reduce((clean, spelling) => clean.replaceAll(spelling, HIDDEN), text);
  }
}
