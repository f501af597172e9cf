import { randomUUID } from 'node:crypto';
import { ModelwrightError } from '../common/errors.js';
import { Scrubber } from '../common/secrets/scrub.js';
import { escapeRegExp } from '../common/text.js';
import { notSet, SECRET_VARIABLE, Secrets } from '../core/index.js';
import type { Connection } from '../storage/database.js';
import { HostList } from './outbound/hosts.js';

/** Swaps each mark that was made with this key for what `fill` gives for its secret's name. */
export const fillMarks = (text: string, key: string, fill: (name: string) => string): string =>
  text.replace(new RegExp(`secret-(\\w+)-${key}`, 'g'), (_, name: string) => fill(name));

/**
 * The secrets as one run uses them. It never holds one that is bound to hosts, only a mark that a request swaps for
 * it. Marks are made anew for each run, so a caller's input cannot hold one.
 */
export class RunSecrets {
  #secrets: Secrets;
  #key: string | undefined;
  #scrubber: Scrubber | undefined;
  readonly #used = new Set<string>();
  /** The names of the secrets whose values the run has been given, by value. */
  readonly #names = new Map<string, string>();
  readonly #sent = new Set<string>();
  readonly #notAllowed: (error: ModelwrightError) => ModelwrightError;

  constructor(secrets: Secrets, notAllowed: (error: ModelwrightError) => ModelwrightError) {
    this.#secrets = secrets;
    this.#notAllowed = notAllowed;
  }

  /** A draft's secrets come with no change of the model, so the schema may not know them. */
  async refresh(tx: Connection): Promise<void> {
    this.#secrets = await Secrets.read(tx);
  }

  isSet(name: string): boolean {
    return this.#secrets.find(name) !== undefined;
  }

  isBound(name: string): boolean {
    return this.#secrets.require(name).hosts !== undefined;
  }

  value(name: string): string {
    const value = this.#secrets.plainValue(name);
    this.#names.set(value, name);
    return this.use(value);
  }

  /** Notes a value as one that the run must not show. */
  use(value: string): string {
    if (!this.#used.has(value)) this.#scrubber = undefined;
    this.#used.add(value);
    return value;
  }

  /** The values that the run has used and that occur in any of the texts. */
  usedIn(texts: readonly string[]): string[] {
    return [...this.#used].filter((value) => texts.some((text) => text.includes(value)));
  }

  get markKey(): string {
    this.#key ??= randomUUID().replaceAll('-', '');
    return this.#key;
  }

  mark(name: string): string {
    return `secret-${name}-${this.markKey}`;
  }

  /** Swaps the values that the run has been given for marks, in a text that is stored until a job sends it. */
  toMarks(text: string): string {
    const values = [...this.#names.keys()].filter((value) => text.includes(value)).sort((a, b) => b.length - a.length);
    if (values.length === 0) return text;
    // A short value may also occur in a mark, so marks are matched first, and kept.
    const pattern = new RegExp([`secret-\\w+-${this.markKey}`, ...values.map(escapeRegExp)].join('|'), 'g');
    return text.replace(pattern, (found) => {
      const name = this.#names.get(found);
      return name === undefined ? found : this.mark(name);
    });
  }

  /** Swaps the marks in a part of a request, and adds each one's hosts to `confinedTo`. */
  reveal(text: string, confinedTo: HostList[], encode: (value: string) => string = String): string {
    if (!this.#key) return text;
    return fillMarks(text, this.#key, (name) => {
      if (!this.isSet(name)) throw this.#notAllowed(notSet(name));
      const { value, hosts } = this.#secrets.require(name);
      if (hosts) confinedTo.push(new HostList(hosts));
      else if (this.#secrets.stored(name)?.value === undefined) {
        const hint = `The owner sets ${SECRET_VARIABLE}${name}_HOSTS to the hosts that may be sent it.`;
        throw this.#notAllowed(new ModelwrightError('FORBIDDEN', `The secret ${name} is bound to no host.`, { hint }));
      }
      return encode(this.sent(value));
    });
  }

  revealInAddress(address: string, confinedTo: HostList[]): string {
    const url = this.reveal(address, confinedTo, encodeURIComponent);
    // The client's errors name the host, so a secret must never become one.
    if (url !== address && !url.startsWith(/^[^/]*\/\/[^/?]*/.exec(address)?.[0] ?? '\n'))
      throw new ModelwrightError('FORBIDDEN', "A secret cannot be part of a request's host.");
    return url;
  }

  /** Notes a value as one that the run must not get back in an answer. */
  sent(value: string): string {
    this.#sent.add(value);
    return this.use(value);
  }

  scrubAnswer(text: string): string {
    return this.#sent.size === 0 ? text : new Scrubber(this.#sent).text(text);
  }

  /** For all that a run shows beside its result: its log, trace, messages and errors. */
  scrub<T>(json: T): T {
    this.#scrubber ??= this.#secrets.scrubber(this.#used);
    return this.#scrubber.json(json);
  }

  /** Scrubs the error in place, because its class and identity decide who may catch it. */
  scrubError(error: unknown): unknown {
    if (!(error instanceof ModelwrightError)) return error;
    const { message, hint, stack, cause } = error;
    // `--verbose` prints the stack of the cause, which repeats its message.
    this.scrubError(cause);
    const particulars = 'particulars' in error && { particulars: error.particulars };
    return Object.assign(error, this.scrub({ message, hint, stack, ...particulars }));
  }
}
